"""The Jacobian and the curvature against finite differences, and the default for a table."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.analysis.evidence_summary import evidence_summary
from layerscope.network.jacobian import Jacobian
from layerscope.network.merging import merged
from layerscope.training.examples import Examples
from layerscope.training.gauss_newton import GaussNewton
from layerscope.training.objective import Objective, Penalties


def random_network(seed, output="linear", ensemble=1):
    rng = np.random.default_rng(seed)
    depth = rng.integers(0, 4)
    names = [*rng.choice(["tanh", "sin", "silu", "softplus", "gelu"], depth), output]
    layers = [
        ls.Layer(int(rng.integers(2, 5)), str(name), skips=np.flatnonzero(rng.random(k) < 0.5))
        for k, name in enumerate(names)
    ]
    network = ls.Network(3, layers, dtype="float64", ensemble=ensemble)
    network.parameters[:] = rng.normal(0, 0.7, network.parameters.shape)
    return network, rng.normal(size=(7, 3)), rng


def slopes(function, theta):
    nudges = 1e-6 * np.eye(len(theta))
    return np.array([(function(theta + h) - function(theta - h)) / 2e-6 for h in nudges])


def table(rows=200, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    found = pd.DataFrame(rng.uniform(-1, 1, (rows, 3)), columns=["a", "b", "idle"])
    return found.assign(y=np.sin(3 * found.a) * found.b + noise * rng.normal(size=rows))


@pytest.mark.parametrize("seed", range(8))
def test_the_jacobian_is_that_of_finite_differences(seed):
    network, x, rng = random_network(seed, ["linear", "sigmoid", "softmax"][seed % 3])
    mix = rng.normal(size=(len(x), network.graph.outputs))
    jacobian = Jacobian(network, len(x))
    next(jacobian.blocks(x))
    jacobian.forward()
    expected = slopes(
        lambda theta: np.vecdot(mix, ls.Network.around(network.graph, theta).predict(x)),
        network.parameters,
    )
    assert_allclose(jacobian.by_row(mix), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("loss", "output"),
    [
        ("mse", "tanh"),
        ("half-squared", "linear"),
        ("cross-entropy", "softmax"),
        ("cross-entropy", "sigmoid"),
    ],
)
def test_at_a_perfect_fit_the_curvature_is_the_hessian(loss, output):
    network, x, rng = random_network(2, output)
    theta = network.parameters.copy()
    rows = Examples.checked((x, network.predict(x), rng.uniform(0.5, 2, len(x))), network, "")
    objective = Objective(network, rows, loss, Penalties())
    hessian = slopes(lambda at: objective.cost_and_gradient(at)[1], theta)
    assert_allclose(objective.curvature(theta) / objective.gauss_newton.scale, hessian, atol=1e-7)


def test_the_curvature_takes_no_more_memory_for_more_rows():
    network, peaks = ls.Network(3, [ls.Layer(20, "tanh"), ls.Layer(1)], dtype="float64"), []
    for rows in (10_000, 100_000):
        examples = Examples.checked((np.ones((rows, 3)), np.ones(rows)), network, "")
        tracemalloc.start()
        GaussNewton(network, examples, "mse").matrix()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("seed", range(4))
def test_a_merged_ensemble_gives_the_mean(seed):
    network, x, _ = random_network(seed, ensemble=3)
    assert_allclose(merged(network).predict(x), network.predict(x), atol=1e-12)


def test_the_default_fits_a_noise_free_table_closely():
    new = table(500, 1, noise=0)
    predicted = ls.fit(table(noise=0), target="y").predict(new).y
    assert np.median(np.abs(predicted - new.y)) < 2e-4


def test_the_evidence_finds_the_noise_and_the_idle_input():
    project = ls.train(table(500), target="y")
    found = evidence_summary(project.model, project.dataset)
    assert found.noise["y"] == pytest.approx(0.1, rel=0.15)
    assert found.switched_off == ["idle"]
    assert 5 < found.effective_parameters < 60


def test_the_defaults_safetensors_are_one_sequential(tmp_path):
    model = ls.fit(rows := table(60), target="y", epochs=5)
    ls.export(model, path := tmp_path / "m.safetensors")
    tensors = safetensors.numpy.load_file(path)
    assert (tensors["0.weight"].shape, tensors["6.weight"].shape) == ((40, 3), (1, 32))
    assert_allclose(ls.load(path).predict(rows).y, model.predict(rows).y, atol=1e-9)


def test_poor_members_are_replaced_and_the_run_still_saves(tmp_path):
    project = ls.train(table(noise=0), target="y", epochs=40, patience=3, member_cutoff=1)
    first, *others = project.state.parameters
    for other in others:
        assert_array_equal(other, first)
    ls.save(project, path := tmp_path / "p.layerscope")
    assert ls.train(path, epochs=1).state.epoch == project.state.epoch + 1


@pytest.mark.parametrize(
    "settings",
    [
        {"lr": 0.01},
        {"batch_size": 16},
        {"schedule": "cosine"},
        {"dropout": 0.1},
        {"clip": 1},
        {"l1": 0.01},
        {"loss": "huber"},
        {"optimizer": "sgd"},
        {"hidden": [64, 64]},
    ],
)
def test_what_the_default_cannot_take_selects_a_first_order_recipe(settings):
    setup = ls.open_project(table(60), target="y", **settings).setup
    assert setup.training.optimizer.rate
    assert (setup.ensemble, setup.graph.layers[0].activation) == (1, "silu")
    going_on = ls.train(ls.train(table(60), target="y", epochs=1), epochs=1, **settings)
    assert going_on.setup.training.optimizer.rate


def test_asked_for_by_name_it_is_refused_with_the_mend():
    with pytest.raises(ls.LayerscopeError, match=r"up to 2,000 parameters.*adam or lbfgs"):
        ls.open_project(table(60), target="y", optimizer="lm", hidden=[64, 64])
    with pytest.raises(ls.LayerscopeError, match="needs the optimizer lm"):
        ls.open_project(table(60), target="y", optimizer="adam", l2="auto")
    assert ls.open_project("sine", l2="auto").setup.training.optimizer == ls.LevenbergMarquardt()


def test_automatic_penalties_resume_bit_for_bit(tmp_path):
    rows, settings = table(60).assign(z=lambda t: t.a**2), {"target": ["y", "z"], "ensemble": 1}
    whole, half = (ls.train(rows, epochs=n, **settings) for n in (14, 7))
    ls.save(half, path := tmp_path / "half.layerscope")
    assert_array_equal(ls.train(path, epochs=7).state.parameters, whole.state.parameters)
