"""What every full-batch optimizer owes, and L-BFGS against SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import layerscope as ls
from layerscope.training.solvers import OPTIMIZERS

FULL_BATCH = [name for name, kind in OPTIMIZERS.items() if kind().rate is None]


def wavy(seed, rows=120):
    x = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return x, np.sin(3 * x[:, :1]) * x[:, 1:]


def trainer_for(name, seed=0, ensemble=1, **settings):
    layers = [ls.Layer(8, "tanh"), ls.Layer(1)]
    network = ls.Network(2, layers, seed, "float64", ensemble)
    return ls.Trainer(network, wavy(0), optimizer=name, **settings)


@pytest.mark.parametrize("name", FULL_BATCH)
def test_a_linear_network_reaches_the_ridge_solution(name):
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(3000, 4)), rng.normal(size=(3000, 1))
    network = ls.Network(4, [ls.Layer(1)], dtype="float64")
    ls.Trainer(network, (x, t), optimizer=name, l2=0.3).run(40)
    read = np.column_stack([x, np.ones(len(x))])
    exact = np.linalg.solve(read.T @ read + np.diag([0.15 * len(x)] * 4 + [0]), read.T @ t)
    assert_allclose(network.parameters, exact.ravel(), atol=1e-7)


@pytest.mark.parametrize("name", FULL_BATCH)
def test_it_resumes_and_rewinds_bit_for_bit(name, tmp_path):
    whole, half = (ls.train("sine", optimizer=name, ensemble=2, epochs=n) for n in (24, 12))
    ls.save(half, path := tmp_path / "half.layerscope")
    assert_array_equal(ls.train(path, epochs=12).state.parameters, whole.state.parameters)
    again = ls.train(path, rewind=8, epochs=16)
    assert_array_equal(again.state.parameters, whole.state.parameters)
    assert_array_equal(again.state.history.train, whole.state.history.train)


@pytest.mark.parametrize("name", FULL_BATCH)
def test_members_run_as_they_would_alone(name):
    together, alone = trainer_for(name, ensemble=2), trainer_for(name, seed=1)
    together.run(10)
    alone.run(10)
    assert_array_equal(together.network.parameters[1], alone.network.parameters)


@pytest.mark.parametrize("name", FULL_BATCH)
def test_frozen_layers_and_cut_edges_stay(name):
    project = ls.train("sine", optimizer=name, freeze=[1], cut=[(2, 1, 1)], epochs=10)
    before = ls.Network.around(project.setup.graph, project.start)
    assert_array_equal(project.model.network.weights[0], before.weights[0])
    assert project.model.network.weights[1][0, 0] == 0
    assert project.state.history.train[-1] < project.state.history.train[0]


def test_settings_that_mean_nothing_change_nothing_and_are_named(caplog):
    plain = ls.train("sine", optimizer="lbfgs", epochs=5)
    other = ls.train("sine", optimizer="lbfgs", epochs=5, batch_size=3, clip=0.01, dropout=0.5)
    assert_array_equal(plain.state.parameters, other.state.parameters)
    assert "L-BFGS does not use batch_size, clip, dropout." in caplog.text


def test_lbfgs_lowers_a_physics_term():
    project = ls.train("sine", optimizer="lbfgs", physics="y <= 0.2", epochs=60)
    assert project.model.outputs(np.linspace(-3, 3, 50)[:, None]).max() < 0.35


def test_lbfgs_needs_about_as_many_passes_as_scipys():
    ratios = []
    for seed in range(5):
        trainer = trainer_for(ls.LBFGS(), seed, l2=1e-4)
        objective = trainer.solver.objective
        peer = minimize(
            objective.cost_and_gradient,
            trainer.network.parameters.copy(),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": 100},
        )
        objective.passes = 0
        while objective.cost_and_gradient(trainer.network.parameters)[0] > peer.fun:
            trainer.step()
            assert objective.passes < 1000
        ratios.append(objective.passes / peer.nfev)
    assert np.exp(np.log(ratios).mean()) < 1.5
