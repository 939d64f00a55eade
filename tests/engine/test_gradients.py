"""Every gradient against finite differences of a cost that is written out again here."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import layerscope as ls
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.graph import Graph
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES
from layerscope.training.objective import Batch

ROWS = 5


def plain_loss(name, y, t, activation, weights=1):
    error = np.abs(y - t)
    if name == "cross-entropy":
        terms = -t * np.log(y) - (0 if activation == "softmax" else (1 - t) * np.log1p(-y))
        return (weights * terms).sum(1).mean()
    if name == "half-squared":
        return (weights * error**2 / 2).sum(1).mean()
    terms = {"mse": error**2, "mae": error, "huber": np.where(error < 1, error**2 / 2, error - 0.5)}
    return (weights * terms[name]).mean()


def plain_cost(net, x, t, weights, masks, training):
    sent = [x]
    for layer, w, b, mask in zip(net.layers, net.weights, net.biases, masks, strict=True):
        z = np.hstack([sent[-1], *(sent[source] for source in layer.skips)]) @ w + b
        if layer.activation == "softmax":
            y = np.exp(z) / np.exp(z).sum(1, keepdims=True)
        else:
            y = ACTIVATIONS[layer.activation].curve(z.ravel(), layer.alpha)[0].reshape(z.shape)
        sent.append(y if mask is None else y * mask)
    penalty = sum(training.l2 / 2 * (w**2).sum() + training.l1 * abs(w).sum() for w in net.weights)
    return plain_loss(training.loss, sent[-1], t, layer.activation, weights) + penalty


def problem(layers, inputs, loss, seed):
    rng = np.random.default_rng(seed)
    net = ls.Network(inputs, layers, dtype="float64")
    net.parameters[:] = rng.normal(0, 0.6, net.parameters.shape)
    t = rng.normal(0, 1.5, (ROWS, layers[-1].size))
    if loss == "cross-entropy":
        t = rng.dirichlet(np.ones(t.shape[1]), ROWS) if t.shape[1] > 1 else rng.random(t.shape)
    return net, rng.normal(size=(ROWS, inputs)), t, rng


def check(layers, inputs, training, seed=0, weighted=False):
    net, x, t, rng = problem(layers, inputs, training.loss, seed)
    weights = rng.uniform(0.5, 2, (ROWS, 1)) if weighted else 1
    examples = Examples.checked((x, t, weights) if weighted else (x, t), net, "training")
    gradient = np.empty_like(net.parameters)
    batch = Batch(net, examples, ROWS, training.loss, training.penalties(), gradient)
    batch.rows[:] = range(ROWS)
    batch.noise[:] = rng.random(batch.noise.shape)
    batch.plan.run()
    masks = [stage.mask for stage in batch.space.stages]

    expected = np.empty_like(gradient)
    for place, value in enumerate(net.parameters.copy()):
        costs = []
        for nudge in (1e-6, -1e-6):
            net.parameters[place] = value + nudge
            costs.append(plain_cost(net, x, t, weights, masks, training))
        net.parameters[place] = value
        expected[place] = (costs[0] - costs[1]) / 2e-6
    assert_allclose(gradient, expected, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_and_loss(activation, loss):
    output = ls.Layer(3, activation)
    if not LOSSES[loss].suits(output):
        output = ls.Layer(3, "softmax")
    check([ls.Layer(3, activation), output], 2, ls.Training(loss=loss))


@st.composite
def graphs(draw):
    depth, layers = draw(st.integers(1, 4)), []
    loss = draw(st.sampled_from(list(LOSSES)))
    for index in range(depth):
        last = index == depth - 1
        names = ["sigmoid", "softmax"] if last and loss == "cross-entropy" else list(ACTIVATIONS)
        name = draw(st.sampled_from(names))
        layer = ls.Layer(
            draw(st.integers(2 if name == "softmax" else 1, 3)),
            name,
            alpha=draw(st.sampled_from([None, 0.3, 1.7])),
            dropout=0 if last else draw(st.sampled_from([0, 0.1, 0.5])),
            skips=draw(st.sets(st.integers(0, index - 1))) if index else (),
        )
        layers.append(layer)
    penalty = st.sampled_from([0, 0.3])
    training = ls.Training(loss=loss, l1=draw(penalty), l2=draw(penalty))
    return Graph(draw(st.integers(1, 3)), tuple(layers)), training


@settings(max_examples=120)
@given(graphs(), st.integers(0, 1000), st.booleans())
def test_random_graphs(drawn, seed, weighted):
    graph, training = drawn
    check(graph.layers, graph.inputs, training, seed, weighted)


@pytest.mark.parametrize(
    ("loss", "output"), [*((name, "sigmoid") for name in LOSSES), ("cross-entropy", "softmax")]
)
def test_the_curve_is_the_loss_written_out(loss, output):
    net, x, t, _ = problem([ls.Layer(3, output)], 2, loss, 0)
    history = ls.Trainer(net, (x, t), loss=loss).run(1)
    assert history.train[0] == pytest.approx(plain_loss(loss, net.predict(x), t, output), rel=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cross_entropy_is_computed_from_z(dtype):
    net = ls.Network(1, [ls.Layer(2, "softmax")], dtype=dtype)
    net.weights[0] = [[1000, -1000]]
    trainer = ls.Trainer(net, ([[1]], [[0, 1]]), loss="cross-entropy", optimizer=ls.SGD(1e-30))
    assert list(trainer.gradient().biases[0]) == [1, -1]
    assert trainer.run(1).train[0] == 2000


def test_the_penalty_does_not_depend_on_the_batch():
    net, x, t, _ = problem([ls.Layer(2)], 2, "mse", 0)
    for rows in ([0], [0, 1, 2, 3]):
        plain, heavy = (ls.Trainer(net, (x, t), l2=l2).gradient(rows) for l2 in (0, 1))
        assert_allclose(heavy.weights[0] - plain.weights[0], net.weights[0])
        assert_allclose(heavy.biases[0], plain.biases[0])
