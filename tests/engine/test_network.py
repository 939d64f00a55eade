import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.editing import carry_over, reconnected
from layerscope.network.passes import Workspace
from layerscope.network.plan import Plan

X = np.random.default_rng(1).normal(size=(4, 2))


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def network(*layers, inputs=2):
    net = ls.Network(inputs, layers, dtype="float64")
    net.parameters[:] = np.random.default_rng(0).normal(size=net.parameters.shape)
    net.graph.clear_absent(net.parameters)
    return net


@pytest.mark.parametrize(("sizes", "count"), [((2, 3, 1), 13), ((3, 100, 2), 602)])
def test_parameter_count(sizes, count):
    assert (
        ls.Network(sizes[0], [ls.Layer(n, "sigmoid") for n in sizes[1:]]).parameter_count == count
    )


def test_four_rows_through_2_3_1():
    net = network(ls.Layer(3, "sigmoid"), ls.Layer(1, "sigmoid"))
    signals = net.forward(X)
    assert signals.z[0].shape == (4, 3)
    assert_allclose(signals.z[0], X @ net.weights[0] + net.biases[0])
    assert_allclose(signals.output, sigmoid(sigmoid(signals.z[0]) @ net.weights[1] + net.biases[1]))


def test_softmax_after_tanh_equals_the_formula():
    net = network(ls.Layer(5, "tanh"), ls.Layer(3, "softmax"))
    (w1, w2), (b1, b2) = net.weights, net.biases
    powers = np.exp(np.tanh(X @ w1 + b1) @ w2 + b2)
    assert_allclose(net.forward(X).output, powers / powers.sum(1, keepdims=True))


CLOSED_FORMS = {
    "linear": lambda z: z,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "relu": lambda z: z * (z > 0),
    "leaky_relu": lambda z: np.where(z > 0, z, 0.01 * z),
    "elu": lambda z: np.where(z > 0, z, np.exp(z) - 1),
    "softplus": lambda z: np.logaddexp(0, z),
    "silu": lambda z: z * sigmoid(z),
    "gelu": lambda z: z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3))),
    "gelu_erf": lambda z: z / 2 * (1 + np.vectorize(math.erf)(z / math.sqrt(2))),
    "sin": np.sin,
    "softmax": sigmoid,
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_activation_equals_its_closed_form(name):
    z = np.linspace(-6, 6, 40)
    assert_allclose(ACTIVATIONS[name].curve(z)[0], CLOSED_FORMS[name](z), atol=1e-14)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_stay_finite_far_out(name, dtype):
    y, slope = ACTIVATIONS[name].curve(np.array([-1000, 1000], dtype))
    assert np.isfinite([y, slope]).all()
    if name in ("softplus", "silu", "gelu", "gelu_erf"):
        assert (list(y), list(slope)) == ([0, 1000], [0, 1])


def test_alpha_can_be_set():
    for name, expected in (("leaky_relu", -0.6), ("elu", 0.3 * np.expm1(-2))):
        net = network(ls.Layer(1, name, alpha=0.3, bias=False), inputs=1)
        net.weights[0] = [[1]]
        assert net.predict([[-2]]) == pytest.approx(expected)


def test_weights_are_writable_and_signals_are_fresh():
    net = network(ls.Layer(1))
    first = net.forward([1, 1])
    before = first.output.copy()
    net.weights[0][:] = [[2], [3]]
    net.biases[0] += 1 - net.biases[0]
    assert net.forward([1, 1]).output == 6
    assert first.output == before
    assert not np.shares_memory(first.z[0], first.y[0])


def test_a_row_alone_and_within_many():
    net = network(ls.Layer(9, "elu"), ls.Layer(3, "softmax"))
    many = np.random.default_rng(0).normal(size=(5000, 2))
    assert_allclose(net.predict(many)[4999], net.forward(many[4999]).output[0], rtol=1e-13)


def test_a_skip_reads_its_sources_side_by_side():
    net = network(ls.Layer(3, "tanh"), ls.Layer(1, skips=[0]))
    signals = net.forward(X)
    assert_allclose(signals.output, np.hstack([signals.y[0], X]) @ net.weights[1] + net.biases[1])


@pytest.mark.parametrize(
    ("activation", "initialiser", "deviation"),
    [
        ("tanh", "auto", (2 / 500) ** 0.5),
        ("relu", "auto", 0.1),
        ("relu", "normal", 1),
        ("sin", "zeros", 0),
    ],
)
def test_initialisers(activation, initialiser, deviation):
    net = ls.Network(200, [ls.Layer(300, activation, initialiser=initialiser, scale=2)])
    assert net.weights[0].std() == pytest.approx(2 * deviation, rel=0.02)
    assert not net.biases[0].any()


def test_stacked_members_equal_single_passes_and_gradients_add():
    graph = network(ls.Layer(4, "silu"), ls.Layer(3, "softmax", skips=[0])).graph
    stack = np.stack([graph.draw(seed, "float64") for seed in range(3)])

    def gradient(parameters, passes):
        space, back = Workspace(graph, parameters, len(X)), Plan()
        found = np.zeros_like(parameters)
        space.x[...] = X
        space.backward(back, back(np.square, space.output), found, add=True)
        space.forward.run()
        for _ in range(passes):
            back.run()
        return found

    assert_allclose(gradient(stack, 2), [2 * gradient(member, 1) for member in stack])


def test_edits_keep_every_weight_that_has_a_place():
    old = network(
        ls.Layer(3, "tanh"), ls.Layer(4, "tanh"), ls.Layer(1, skips=[0], cuts=[(2, 3, 0)])
    )
    first, second, last = old.layers
    graph = reconnected(2, [ls.Layer(5, "relu", id=first.id), ls.Layer(2, id=second.id), last])
    new = ls.Network.around(graph, carry_over(old.graph, old.parameters, graph, 0, [0, 1]))
    assert_array_equal(new.weights[0][:, :3], old.weights[0])
    assert_array_equal(new.weights[1][:3], old.weights[1][:, :2])
    assert_array_equal(new.biases[1], old.biases[1][:2])
    assert_array_equal(new.weights[2], old.weights[2][[0, 1, 4, 5]])
    assert new.layers[2].cuts == ()
    assert new.weights[0][:, 3:].all()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: ls.Layer(0), "at least 1"),
        (lambda: ls.Layer(4097), "4,096"),
        (lambda: ls.Layer(2.5), "whole number"),
        (lambda: ls.Layer(2, "swish"), "one of linear"),
        (lambda: ls.Layer(2, dropout=1), "below 1"),
        (lambda: ls.Network(2, [ls.Layer(1)] * 65), "limit is 64"),
        (lambda: ls.Network(4096, [ls.Layer(4096)] * 2), "20,000,000"),
        (lambda: ls.Network(2, [ls.Layer(1, dropout=0.5)]), "hidden layers"),
        (lambda: ls.Network(2, [ls.Layer(1, skips=[3])]), "cannot skip"),
        (lambda: ls.Network(2, [ls.Layer(1, cuts=[(0, 2, 0)])]), "no edge"),
        (lambda: network(ls.Layer(1)).forward(np.zeros((4, 3))), r"\(4, 3\).*2 columns"),
        (lambda: network(ls.Layer(1)).forward([[1, np.nan]]), r"X\[0, 1\] is NaN"),
    ],
)
def test_refusals_name_the_cause(build, cause):
    with pytest.raises(ls.LayerscopeError, match=cause):
        build()
