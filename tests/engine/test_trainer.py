import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.analysis.buckets import Buckets
from layerscope.training.examples import Examples
from layerscope.training.objective import Batch

RNG = np.random.default_rng(0)
X, XV = RNG.normal(size=(103, 2)), RNG.normal(size=(30, 2))
T, TV = np.sin(X[:, :1]), np.sin(XV[:, :1])


def trainer(dropout=0.0, validation=(XV, TV), **settings):
    net = ls.Network(2, [ls.Layer(7, "tanh", dropout=dropout), ls.Layer(1)], dtype="float64")
    return ls.Trainer(net, (X, T), validation=validation, **{"batch_size": 10, **settings})


def test_every_row_is_used_once_an_epoch_in_a_new_order():
    net = ls.Network(103, [ls.Layer(1, initialiser="zeros", bias=False)])
    run = ls.Trainer(net, (np.eye(103), np.ones(103)), optimizer=ls.SGD(0.1), batch_size=10)
    epochs = []
    for _ in range(2):
        batches = []
        for _ in range(11):
            before = net.parameters.copy()
            run.step()
            batches.append(np.flatnonzero(net.parameters != before))
        assert [len(batch) for batch in batches] == [10] * 10 + [3]
        epochs.append(np.concatenate(batches))
        assert sorted(epochs[-1]) == list(range(103))
    assert list(epochs[0]) != list(epochs[1])
    assert len(run.history) == 2


def test_a_run_does_not_depend_on_how_it_is_cut_up():
    settings = {"dropout": 0.2, "schedule": "plateau", "schedule_length": 2}
    whole, halves = trainer(**settings), trainer(**settings)
    whole.run(20)
    halves.run(9)
    for _ in range(4):
        halves.step()
    state = halves.state.copy()
    net = ls.Network.around(halves.network.graph, state.parameters)
    history = ls.Trainer(net, (X, T), (XV, TV), settings=halves.settings, state=state).run(11)
    assert_array_equal(net.parameters, whole.network.parameters)
    assert_array_equal(history.table, whole.history.table)
    assert len(halves.history) == 9


def test_the_curves_are_comparable():
    run = trainer(dropout=0.5, l1=0.1, l2=0.5, validation=(X, T))
    history = run.run(3)
    assert_array_equal(history.train, history.validation)
    assert history.train[-1] == pytest.approx(((run.network.predict(X) - T) ** 2).mean())


def test_many_rows_are_scored_in_parts():
    x = np.random.default_rng(1).normal(size=(5001, 2))
    run = trainer(validation=(x, x[:, 0]))
    assert run.run(1).validation[0] == pytest.approx(
        ((run.network.predict(x) - x[:, :1]) ** 2).mean()
    )


def test_validation_rows_do_not_shape_the_weights():
    runs = [
        trainer(validation=v, schedule="plateau") for v in (None, (XV, TV), (XV * 1e9, TV * 1e200))
    ]
    for run in runs:
        run.run(60)
        assert_array_equal(run.network.parameters, runs[0].network.parameters)
    assert len(runs[0].history.validation) == 0


def test_dropout_keeps_the_mean_output():
    net = ls.Network(1, [ls.Layer(50, "sigmoid", dropout=0.1), ls.Layer(1)], dtype="float64")
    examples = Examples.checked((np.ones(4000), np.ones(4000)), net, "training")
    batch = Batch(
        net, examples, 4000, "mse", ls.Training().penalties(), np.empty_like(net.parameters)
    )
    batch.noise[:] = np.random.default_rng(0).random(batch.noise.shape)
    batch.plan.run()
    passed_on = batch.space.stages[1].read[:, :-1]
    assert (passed_on == 0).mean() == pytest.approx(0.1, abs=0.005)
    assert passed_on.mean() == pytest.approx(net.forward([1]).y[0].mean(), rel=0.005)


def passing_by(best_epoch, **settings):
    """w = 1 − 0.98ⁿ meets the validation target at `best_epoch`, then leaves it behind."""
    net = ls.Network(1, [ls.Layer(1, initialiser="zeros", bias=False)], dtype="float64")
    held = [[1]], [[1 - 0.98**best_epoch]]
    return ls.Trainer(net, ([[1]], [[1]]), held, optimizer=ls.SGD(0.01), **settings)


@pytest.mark.parametrize(("limit", "ran"), [(40, 40), (100, 42), (None, 42)])
def test_early_stopping_keeps_the_best_weights(limit, ran):
    run = passing_by(37, early_stop="loss", patience=5)
    assert len(run.run(limit)) == ran
    assert run.network.weights[0].item() == pytest.approx(1 - 0.98**37)


def test_nothing_stops_early_unless_asked():
    run = passing_by(3, epochs=50)
    assert len(run.run()) == 50
    assert run.network.weights[0].item() == pytest.approx(1 - 0.98**50)


def test_accuracy_can_stop_a_run():
    net = ls.Network(2, [ls.Layer(1, "sigmoid")])
    run = ls.Trainer(
        net,
        (X, T > 0),
        (XV, TV > 0),
        loss="cross-entropy",
        lr=0.1,
        early_stop="accuracy",
        patience=4,
    )
    accuracy = run.run().validation_accuracy
    assert len(accuracy) == accuracy.argmax() + 1 + 4
    assert ((net.predict(XV) > 0.5) == (TV > 0)).mean() == accuracy.max()


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ("constant", [1] * 7),
        ("step", [1, 1, 1, 0.5, 0.5, 0.5, 0.25]),
        ("cosine", [1, 0.75, 0.25, 0.25, 0.25, 0.25, 0.25]),
        ("plateau", [1, 1, 1, 1, 0.5, 0.5, 0.5]),
    ],
)
def test_schedules(schedule, shares):
    history = trainer(optimizer=ls.SGD(1e-9), schedule=schedule, schedule_length=3).run(7)
    assert_allclose(history.rate, 1e-9 * np.array(shares))


def test_balanced_classes_pull_equally():
    t = np.arange(100) < 10
    for weights, probability in (("equal", 0.1), ("balanced", 0.5)):
        net = ls.Network(1, [ls.Layer(1, "sigmoid")])
        settings = {"loss": "cross-entropy", "optimizer": ls.SGD(2), "batch_size": None}
        ls.Trainer(net, (np.zeros(100), t), class_weights=weights, **settings).run(200)
        assert net.predict([0]).item() == pytest.approx(probability, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"lr": 1}, "learning rate 1 is"), ({"lr": 0.3, "l2": 10}, "L2 penalty 10")],
)
@pytest.mark.parametrize("rows", [4, 200])
def test_divergence_keeps_finite_weights_and_names_the_cause(settings, cause, rows):
    x = np.random.default_rng(0).uniform(-6, 6, (rows, 2))
    net = ls.Network(2, [ls.Layer(4), ls.Layer(1)])
    run = ls.Trainer(net, (x, x[:, 0]), optimizer=ls.SGD(), batch_size=1, **settings)
    with pytest.raises(ls.DivergedError, match=cause):
        run.run(500)
    assert np.isfinite(net.predict(x)).all()
    assert np.isfinite(run.history.train).all()


def test_memory_behind_dead_nodes_never_turns_denormal():
    net = ls.Network(2, [ls.Layer(4, "relu"), ls.Layer(1)])
    run = ls.Trainer(net, (X, T), batch_size=10)
    run.run(1)
    net.biases[0] = -100
    run.run(150)
    sizes = np.abs([*run.state.solver.values()])
    assert sizes[sizes > 0].min() >= np.finfo("float32").tiny


@pytest.mark.parametrize(
    ("output", "data", "settings", "cause"),
    [
        (ls.Layer(1), (X, T[:5]), {}, "103 rows and its T has 5"),
        (ls.Layer(2), (X, T), {}, "rows of 2 columns"),
        (ls.Layer(1), (X, np.where(T > 0.9, np.nan, T)), {}, r"training T\[\d+, 0\] is NaN"),
        (ls.Layer(1), (X * 1e50, T), {}, "too large for float32"),
        (ls.Layer(1), X, {}, "a pair"),
        (ls.Layer(1), (X, T), {"loss": "cross-entropy"}, "needs probabilities"),
        (ls.Layer(1, "sigmoid"), (X, T), {"loss": "cross-entropy"}, "between 0 and 1"),
        (ls.Layer(1, "softmax"), (X, T), {}, "always 1"),
        (ls.Layer(3, "softmax"), (X, np.arange(103)), {}, "from 0 to 2"),
        (ls.Layer(1), (X, T), {"loss": "accuracy"}, "one of mse"),
        (ls.Layer(1), (X, T), {"batch_size": 0}, "at least 1"),
        (ls.Layer(1), (X, T), {"lr": float("nan")}, "Learning rate"),
        (ls.Layer(1), (X, T), {"momentum": 0.5}, "Adam has no setting"),
        (ls.Layer(1), (X, T), {"early_stop": "accuracy"}, "classes"),
    ],
)
def test_bad_input_names_its_cause(output, data, settings, cause):
    with pytest.raises(ls.LayerscopeError, match=cause):
        ls.Trainer(ls.Network(2, [output]), data, **settings)


def test_buckets_keep_the_extremes_of_a_growing_history():
    history, buckets = ls.History(), Buckets()
    values = np.random.default_rng(0).random(5000)
    values[[1234, 4999]] = 7, -1
    for count, value in enumerate(values, 1):
        history.append((value, np.inf, value, value, 1))
        if count % 333 == 0:
            buckets.points(history.copy())
    epochs, curves = buckets.points(history.copy())
    assert len(epochs) <= 1030
    assert (epochs[0], epochs[-1]) == (1, 5000)
    assert (curves["train"].min(), curves["train"].max()) == (-1, 7)
    assert abs(epochs[curves["train"].argmax()] - 1235) < 16
    assert_array_equal(curves["train"], Buckets().points(history)[1]["train"])
    assert np.isnan(curves["validation"]).all()
