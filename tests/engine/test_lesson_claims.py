"""Each effect that a lesson claims is checked. `--stress` repeats that with other seeds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from layerscope.analysis import demonstrations
from layerscope.analysis.backward import backpropagate, training_sample
from layerscope.analysis.health import diagnose
from layerscope.lessons.contents import Action
from layerscope.lessons.lesson import load_lesson
from layerscope.project.lesson_progress import Situation
from layerscope.project.project import Project
from layerscope.setup.options import configured


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize(
            "seed", [None, 1, 2] if metafunc.config.getoption("stress") else [None]
        )


def carried_out(action, lesson, project):
    if action.project:
        project = lesson.prepared(action.project)
    setup = configured(project.setup, **action.set or {})
    project = Project.begin(setup) if action.restart else project.edited(setup)
    if action.epochs:
        project.trainer.run(action.epochs)
    return project


def played(name, seed):
    """The project after each step. A goal must be open before its step's action, and met after."""
    lesson = load_lesson(name, seed)
    project = lesson.prepared()
    for place, step in enumerate(lesson.contents.step):
        project = carried_out(step.start or Action(), lesson, project)
        goal = lesson.questions[place] if step.ask and step.ask.goal else None
        assert not (goal and meets(project, goal))
        project = carried_out(step.action or Action(), lesson, project)
        assert not goal or meets(project, goal)
        yield project


def meets(project, goal):
    return goal.judge("", Situation(project, (), ())).right


def sliders(name):
    steps = load_lesson(name).contents.step
    return [step.action.sliders for step in steps if step.action]


def training_pass(project):
    network, training = project.model.network, project.setup.training
    return backpropagate(network, training_sample(project.dataset, network, training), training)


def findings(project):
    setup = project.setup
    found = diagnose(setup.graph, setup.training, project.state.history, training_pass(project))
    return [finding.name for finding in found]


def accuracy(project):
    return project.state.history.validation_accuracy[-1]


def test_why_nonlinearity(seed):
    untrained, linear, tanh = played("why-nonlinearity", seed)
    network = untrained.model.network
    assert_allclose(
        demonstrations.collapsed(network)[:-1], np.linalg.multi_dot(list(network.weights))
    )
    assert linear.state.history.train[-1] > 0.67
    assert findings(linear) == ["Linear stack"]
    assert accuracy(tanh) > 0.95


def test_small_signals():
    x, gaps = np.column_stack([np.linspace(-3, 3, 50), np.full(50, 0.7)]), []
    for (scale,) in sliders("small-signals"):
        net = load_lesson("small-signals").prepared().model.network
        net.graph.blocks(net.parameters)[0] *= scale
        (w1, w2), (b1, b2) = net.weights, net.biases
        k0, k = b2[0] + (w2[:, 0] * (2 + b1)).sum() / 4, (w1 * w2[:, 0]).sum(1) / 4
        assert_allclose(np.hstack(demonstrations.small_signal_line(net)), [k0, *k])
        gaps.append(np.abs(net.predict(x)[:, 0] - k0 - x @ k).max())
    assert gaps[0] < 0.02 < 1 < gaps[2]
    assert gaps[0] / gaps[1] == pytest.approx(8, rel=0.1)


def test_the_expected_signal(seed):
    for values, peaks in zip(sliders("expected-signal"), (1, 2, 2), strict=True):
        signal = demonstrations.ExpectedSignal(*values)
        z, y = signal.sample(seed or 0)
        assert z.var() == pytest.approx(values[0] ** 2 + values[1] ** 2, rel=0.08)
        grid = np.linspace(0.1, 0.9, 801)
        density = signal.density_of_y(grid)
        assert np.trapezoid(density, grid) == pytest.approx(
            ((y > 0.1) & (y < 0.9)).mean(), abs=0.03
        )
        assert (density.argmax() == 400) == (peaks == 1)
        assert y.mean() == pytest.approx(0.5, abs=0.03)
    assert y.std() == pytest.approx(0.5, abs=0.02)
    assert np.isfinite(signal.density_of_y(np.array([1e-300, 1 - 1e-16]))).all()
    for length, dips in ((0.99, False), (1.01, True)):
        beside, middle = demonstrations.ExpectedSignal(length, 1).density_of_y(
            np.array([0.49, 0.5])
        )
        assert (beside > middle) == dips


def test_any_curve(seed):
    narrow, wide, _ = played("any-curve", seed)
    assert narrow.state.history.validation[-1] > 0.3
    assert wide.state.history.validation[-1] < 0.02
    network = wide.model.network
    parts, total = demonstrations.contributions(network, np.linspace(-3, 3, 9)[:, None])
    assert_allclose(parts.sum(1) + network.biases[1], total)
    far = network.predict(np.linspace(8, 11.14, 20))
    assert (np.diff(np.sign(np.diff(far[:, 0]))) != 0).sum() < 2


def test_softmax(seed):
    _, early, late = (project.state.history for project in played("softmax", seed))
    assert early.train_accuracy[-1] > late.train_accuracy[-1] - 0.03 > 0.9
    assert late.train[-1] < early.train[-1] / 4


def test_untangling(seed):
    narrow, deep, small = played("untangling", seed)
    assert accuracy(narrow) < 0.7
    assert accuracy(deep) > 0.95
    assert [each.model.network.parameter_count for each in (deep, small)] == [117, 58]


def test_outliers(seed):
    clean, tilted, _, robust = (
        each.model.network.weights[0].item() for each in played("outliers", seed)
    )
    assert clean == pytest.approx(0.5, abs=0.03)
    assert tilted / clean == pytest.approx(0.5, abs=0.05)
    assert robust == pytest.approx(clean, abs=0.03)


def test_the_landscape(seed):
    crawling, bouncing, second_order, _ = played("landscape", seed)
    dataset = crawling.dataset
    rows = dataset.examples("train", "float64")
    best = np.linalg.lstsq(rows.x_and_one.reshape(-1, 2), rows.t)[1].item() / len(rows)
    assert second_order.state.history.train[-1] == pytest.approx(best, rel=0.01)
    assert min(each.state.history.train[-1] for each in (crawling, bouncing)) > 2 * best
    path = [each.state.parameters[0] for each in bouncing.state.checkpoints.spread_out()[:6]]
    assert (np.diff(np.sign(np.diff(path))) != 0).all()
    lesson = load_lesson("landscape", seed)
    adam = lesson.prepared(lesson.contents.step[-1].start.project)
    assert adam.trainer.run(60).train[-1] > 0.1


def test_dying_relus(seed):
    relu, dead, leaky, deep, exploding, he = played("dying-relus", seed)
    assert (training_pass(relu).stages[0].y == 0).mean() > 0.2
    assert max(accuracy(dead), accuracy(deep)) < 0.7
    assert accuracy(leaky) > 0.85
    assert min(accuracy(relu), accuracy(he)) > 0.95
    assert findings(dead) == ["Dead nodes"]
    assert findings(deep) == ["Vanishing gradients"]
    assert findings(exploding) == ["Exploding gradients"]
    assert findings(he) == []
    assert min(deep.state.history.train) > 0.69
    shrinking, growing, steady = (
        demonstrations.error_signal_sizes(training_pass(each)) for each in (deep, exploding, he)
    )
    assert (shrinking[:-1] < shrinking[1:] / 2).all()
    assert growing[0] > 1000 * growing[-1]
    assert 0.1 < steady[0] / steady[-1] < 100


def test_the_optimizers_race(seed):
    def race(project):
        setup = project.setup
        train = project.dataset.examples("train", setup.dtype)
        return demonstrations.race(project.model.network, train, setup.training)

    def distance(path):
        return np.hypot(*(path[-1] - [2, 0]))

    def jitter(path):
        return np.abs(np.diff(path[-20:], 2, axis=0)).mean()

    usual, slow, fast, noisy = map(race, load_lesson("optimizers", seed).settings_by_step())
    assert distance(usual["sgd"]) < 0.1
    assert usual["momentum"][:, 0].max() > usual["momentum"][-1, 0] + 0.1
    for name in ("adagrad", "rmsprop", "adam"):
        assert np.abs(np.divide(*(usual[name][1] - usual[name][0]))) == pytest.approx(1, abs=1e-3)
    assert min(map(distance, slow.values())) > 0.5
    assert jitter(fast["sgd"]) > 0.3
    assert jitter(noisy["sgd"]) > 50 * jitter(usual["sgd"])


def test_overfitting(seed):
    unchecked, l2, dropout, stopped, _ = played("overfitting", seed)
    assert "1,185" in load_lesson("overfitting").contents.step[0].text
    assert unchecked.model.network.parameter_count == 1185
    assert findings(unchecked) == ["Overfitting"]
    plain = unchecked.state.history
    bottom = np.argmin(plain.validation)
    assert 50 < bottom < 300
    assert plain.validation[0] > 1.3 * plain.validation[bottom]
    for regularised in (l2.state.history, dropout.state.history):
        assert regularised.train[-1] > 2 * plain.train[-1]
        assert regularised.validation[-1] < plain.validation[-1] / 2
    best = stopped.state.history.validation[stopped.state.kept_epoch - 1]
    assert stopped.state.epoch < 500
    assert best < plain.validation[-1] / 2


def test_tuning_on_the_test_set():
    first, _, winner = played("test-set", None)
    setup = first.setup
    test, validation = demonstrations.tried_seeds(setup.graph, first.dataset, setup.training)
    best = demonstrations.best_so_far(test)[-1]
    assert first.dataset.holdout.test_seen
    assert (best, test[best]) == (winner.setup.training.seed, 0.75)
    assert (validation[best], validation[0]) == (accuracy(winner), accuracy(first))
    assert [test[0], test.mean(), validation[best]] == pytest.approx([0.5] * 3, abs=0.06)
    assert [len(first.dataset.rows[part]) for part in ("validation", "test")] == [320, 20]


def test_error_bars(seed):
    few, many, *_ = played("error-bars", seed)
    x = np.linspace(-2.5, 2.5, 4000)[:, None]

    def bounds(project, x):
        predictor = project.model
        return predictor.bounds(predictor.summary().uncertainty, x, 90)

    def width(band):
        return (band[1] - band[0]).mean()

    wide, narrow, far = bounds(few, x), bounds(many, x), bounds(many, np.array([[6.0]]))
    assert width(narrow.curve) < width(wide.curve) / 3
    assert width(narrow.whole) == pytest.approx(2 * 1.645 * 0.2, rel=0.2)
    fresh = np.sin(2 * x) + np.random.default_rng(0).normal(0, 0.2, x.shape)
    for low, high in (wide.whole, narrow.whole):
        assert ((low < fresh) & (fresh < high)).mean() == pytest.approx(0.9, abs=0.04)
    assert width(far.whole) > 3 * width(narrow.whole)
    assert abs(many.model.outputs(np.array([[6.0]])).item() - np.sin(12)) > 0.3


def test_measuring_a_constant(seed):
    few, many, greedy = (each.verdict().constants for each in played("constants", seed))
    assert abs(few["k"].value - 4) < 2 * few["k"].error
    assert 1.5 < few["k"].error / many["k"].error < 2.8
    assert [each.error for each in greedy.values()] == [None, None]


def test_physics(seed):
    t, errors, losses, good = np.linspace(8 / 3, 8, 50)[:, None], [], [], []
    for project in played("physics", seed):
        errors.append(np.std(project.model.outputs(t) - project.dataset.sample.truth(t)))
        losses.append(project.state.history.validation[-1])
        good.append((verdict := project.verdict()).good)
    assert max(errors[1], errors[3]) < min(errors[0], errors[2]) / 20
    assert losses[2] > 3 * losses[1]
    assert good == [False, True, False, True]
    assert abs(verdict.constants["k"].value - 4) < 3 * verdict.constants["k"].error < 0.2
