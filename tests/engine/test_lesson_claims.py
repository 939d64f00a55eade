"""Each effect that a lesson claims is checked. `--stress` repeats that with other seeds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from layerscope.analysis import demonstrations
from layerscope.analysis.backward import backpropagate, training_sample
from layerscope.analysis.health import diagnose
from layerscope.lessons.lesson import Action, load_lesson
from layerscope.project.project import Project
from layerscope.setup.options import configured


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize(
            "seed", [None, 1, 2] if metafunc.config.getoption("stress") else [None]
        )


def played(name, seed):
    """The project after each step's changes of settings and its training."""
    lesson = load_lesson(name, seed)
    project = lesson.prepared()
    for step in lesson.contents.step:
        action = step.action or Action()
        if action.project:
            project = lesson.prepared(action.project)
        setup = configured(project.setup, **action.set or {})
        project = Project.begin(setup) if action.restart else project.edited(setup)
        if action.epochs:
            project.trainer.run(action.epochs)
        yield project


def sliders(name):
    return [step.action.sliders for step in load_lesson(name).contents.step]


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


def test_dying_relus(seed):
    assert training_pass(load_lesson("dying-relus", seed).prepared()).stages[0].y.all()
    relu, dead, leaky, deep, exploding, he = played("dying-relus", seed)
    assert (training_pass(relu).stages[0].y == 0).mean() > 0.2
    assert max(accuracy(dead), accuracy(deep)) < 0.7
    assert accuracy(leaky) > 0.85
    assert accuracy(he) > 0.95
    assert findings(dead) == ["Dead nodes"]
    assert findings(deep) == ["Vanishing gradients"]
    assert findings(exploding) == ["Exploding gradients"]
    assert findings(he) == []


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
    for regularised in (l2.state.history, dropout.state.history):
        assert regularised.train[-1] > 2 * plain.train[-1]
        assert regularised.validation[-1] < plain.validation[-1] / 2
    best = stopped.state.history.validation[stopped.state.kept_epoch - 1]
    assert best < plain.validation[-1] / 3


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
