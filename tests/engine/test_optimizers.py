from math import sqrt

import numpy as np
import pytest

import layerscope as ls
from layerscope.data.builtin import Sample
from layerscope.model.dataset import Dataset
from layerscope.project.project import Project
from layerscope.setup.setup import Setup
from layerscope.training import solvers

FIRST_ORDER = {name: kind for name, kind in solvers.OPTIMIZERS.items() if kind().rate}


def one_weight(optimizer, w, target, **settings):
    """The cost is ½ (w − target)², so the gradient is w − target."""
    net = ls.Network(1, [ls.Layer(1, bias=False)], dtype="float64")
    net.weights[0] = w
    data = [[1]], [[target]]
    return ls.Trainer(net, data, loss="half-squared", optimizer=optimizer, **settings)


def adam_second_step(g):
    """After a first gradient of 1."""
    return 0.1 * ((0.09 + 0.1 * g) / 0.19) / sqrt((0.000999 + 0.001 * g**2) / 0.001999)


HAND_WORKED = {
    "sgd": (0.9, 0.81),
    "momentum": (0.9, 0.9 - 0.1 * (0.9 + 0.9)),
    "nesterov": (0.81, 0.81 - 0.1 * (0.81 + 0.9 * (0.9 + 0.81))),
    "adagrad": (0.9, 0.9 - 0.1 * 0.9 / sqrt(1.81)),
    "rmsprop": (0.5, 0.5 - 0.05 * 0.5 / sqrt(0.0099 + 0.0025)),
    "adam": (0.9, 0.9 - adam_second_step(0.9)),
    "adamw": (0.899, 0.899 * 0.999 - adam_second_step(0.899)),
}


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_two_steps_by_hand(name):
    trainer = one_weight(FIRST_ORDER[name](lr=0.05 if name == "rmsprop" else 0.1), 1, 0)
    for expected in HAND_WORKED[name]:
        trainer.step()
        assert trainer.network.weights[0].item() == pytest.approx(expected, rel=1e-6)


def test_adams_first_step_is_its_rate():
    trainer = one_weight(ls.Adam(lr=0.001), 0, -1)
    trainer.step()
    assert trainer.network.weights[0].item() == pytest.approx(-0.001, rel=1e-7)


@pytest.mark.parametrize(("clip", "expected"), [(2, 9.8), (20, 9)])
def test_clipping_shortens_only_a_long_gradient(clip, expected):
    trainer = one_weight(ls.SGD(0.1), 10, 0, clip=clip)
    trainer.step()
    assert trainer.network.weights[0].item() == pytest.approx(expected)


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_l2_changes_the_weights(name):
    found = []
    for l2 in (0, 1):
        trainer = one_weight(FIRST_ORDER[name](lr=0.1), 1, 1.5, l2=l2)
        trainer.run(5)
        found.append(trainer.network.weights[0].item())
    assert found[1] < found[0] - 0.01


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_frozen_absent_and_cut_parameters_stay(name):
    layers = [ls.Layer(3, "tanh", frozen=True), ls.Layer(2, bias=False, cuts=[(1, 2, 0)])]
    net = ls.Network(2, layers)
    before, rng = net.copy(), np.random.default_rng(0)
    data = rng.normal(size=(20, 2)), rng.normal(size=(20, 2))
    ls.Trainer(net, data, optimizer=FIRST_ORDER[name](), l1=0.1, l2=0.1).run(3)
    assert net.parameter_count == 9 + 5
    assert (net.weights[0] == before.weights[0]).all()
    assert not net.biases[0].any()
    assert not net.biases[1].any()
    assert net.weights[1][2, 0] == 0
    assert (net.weights[1] != before.weights[1]).sum() == 5


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_each_good_rate_learns_the_circle(name):
    setup = Setup.for_data(Dataset.built_in(Sample("circle"))).with_training(optimizer=name)
    assert Project.begin(setup).trainer.run(150).validation_accuracy[-1] >= 0.95
