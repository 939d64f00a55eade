"""The engine against the textbook code of `reference.py`, in float64."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import layerscope as ls
from layerscope import reference

X, T = np.split(np.random.default_rng(0).normal(size=(20, 5)), [3], axis=1)


def network_and_copies(f):
    layers = [ls.Layer(size, name) for size, name in zip((5, 4, 2), f, strict=True)]
    net = ls.Network(3, layers, seed=1, dtype="float64")
    for bias in net.biases:
        bias[...] = np.random.default_rng(2).normal(0, 0.3, bias.shape)
    return net, [w.copy() for w in net.weights], [b.copy() for b in net.biases]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert_allclose(one, other, rtol=1e-10, atol=1e-13)


@pytest.mark.parametrize("activation", reference.ACTIVATIONS)
def test_the_forward_and_backward_passes(activation):
    f = [activation] * 3
    net, W, b = network_and_copies(f)
    z, y = reference.forward(X, W, b, f)
    signals = net.forward(X)
    assert_same(signals.z, z)
    assert_same(signals.y, y[1:])

    dW, db = reference.backward(z, y, T, W, f)
    gradient = ls.Trainer(net, (X, T), loss="half-squared").gradient()
    assert_same(gradient.weights, dW)
    assert_same(gradient.biases, db)


@pytest.mark.parametrize("optimizer", [ls.SGD, ls.Momentum, ls.AdaGrad, ls.RMSprop, ls.Adam])
def test_thirty_steps_of_each_optimizer(optimizer):
    f, eta = ["tanh", "sigmoid", "linear"], 0.02
    net, W, b = network_and_copies(f)
    trainer = ls.Trainer(
        net, (X, T), loss="half-squared", optimizer=optimizer(lr=eta), batch_size=None
    )
    m = [np.zeros_like(w) for w in W + b]
    s = [np.zeros_like(w) for w in W + b]
    for t in range(1, 31):
        dW, db = reference.backward(*reference.forward(X, W, b, f), T, W, f)
        for i, (w, g) in enumerate(zip(W + b, dW + db, strict=True)):
            match optimizer:
                case ls.SGD:
                    w[...] = reference.sgd(w, g, eta)
                case ls.Momentum:
                    w[...], m[i] = reference.momentum(w, g, m[i], eta)
                case ls.AdaGrad:
                    w[...], s[i] = reference.adagrad(w, g, s[i], eta)
                case ls.RMSprop:
                    w[...], s[i] = reference.rmsprop(w, g, s[i], eta)
                case ls.Adam:
                    w[...], m[i], s[i] = reference.adam(w, g, m[i], s[i], t, eta)
        trainer.step()
        assert_same([*net.weights, *net.biases], W + b)
