"""Backpropagation and five optimizers as a textbook prints them. The engine gives the same numbers.

Signals are rows, so a batch X has one row for each example. The lists W, b and f hold each layer's
weights, biases and activation, and count from 0: W[0] is W¹. The cost over N rows with targets T is
the `half-squared` loss, C = ½ Σ(y − t)² / N.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Function = Callable[[Array], Array]

# Each activation f(z), and its derivative f′(z).
ACTIVATIONS: dict[str, tuple[Function, Function]] = {
    "linear": (lambda z: z, lambda z: np.ones_like(z)),
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda z: np.exp(-z) / (1 + np.exp(-z)) ** 2),
    "tanh": (lambda z: np.tanh(z), lambda z: 1 - np.tanh(z) ** 2),
    "relu": (lambda z: np.maximum(z, 0), lambda z: np.where(z > 0, 1.0, 0.0)),
}


def forward(
    X: Array, W: list[Array], b: list[Array], f: list[str]
) -> tuple[list[Array], list[Array]]:
    """The preactivations [z¹, z², …] and the outputs [y⁰, y¹, y², …], where y⁰ = X."""
    z, y = [], [X]
    for layer in range(len(W)):
        activation, _ = ACTIVATIONS[f[layer]]
        z.append(y[layer] @ W[layer] + b[layer])  # zˡ = yˡ⁻¹ Wˡ + bˡ
        y.append(activation(z[layer]))  # yˡ = fˡ(zˡ)
    return z, y


def backward(
    z: list[Array], y: list[Array], T: Array, W: list[Array], f: list[str]
) -> tuple[list[Array], list[Array]]:
    """∂C/∂W and ∂C/∂b for each layer, from the signals of the forward pass."""
    dW: list[Array] = []
    db: list[Array] = []
    g = (y[-1] - T) / len(T)  # g = ∂C/∂y at the output
    for layer in reversed(range(len(W))):
        _, derivative = ACTIVATIONS[f[layer]]
        delta = g * derivative(z[layer])  # δˡ = gˡ ⊙ f′(zˡ)
        dW.insert(0, y[layer].T @ delta)  # ∂C/∂Wˡ = (yˡ⁻¹)ᵀ δˡ
        db.insert(0, delta.sum(axis=0))  # ∂C/∂bˡ = δˡ summed over the rows
        g = delta @ W[layer].T  # gˡ⁻¹ = δˡ (Wˡ)ᵀ
    return dW, db


# An optimizer takes one step for an array w of weights or biases, with G = ∂C/∂w and the learning
# rate η. It returns the new w and its new state (v, m, s), which starts at zero.


def sgd(w: Array, G: Array, eta: float) -> Array:
    return w - eta * G


def momentum(w: Array, G: Array, v: Array, eta: float, mu: float = 0.9) -> tuple[Array, Array]:
    v = mu * v + G
    return w - eta * v, v


def adagrad(w: Array, G: Array, s: Array, eta: float, eps: float = 1e-10) -> tuple[Array, Array]:
    s = s + G**2
    return w - eta * G / (np.sqrt(s) + eps), s


def rmsprop(
    w: Array, G: Array, s: Array, eta: float, rho: float = 0.99, eps: float = 1e-8
) -> tuple[Array, Array]:
    s = rho * s + (1 - rho) * G**2
    return w - eta * G / (np.sqrt(s) + eps), s


def adam(
    w: Array,
    G: Array,
    m: Array,
    s: Array,
    n: int,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
) -> tuple[Array, Array, Array]:
    """n counts the steps from 1."""
    m = beta1 * m + (1 - beta1) * G
    s = beta2 * s + (1 - beta2) * G**2
    M = m / (1 - beta1**n)  # m and s start at zero; these two lines correct for that bias
    S = s / (1 - beta2**n)
    return w - eta * M / (np.sqrt(S) + eps), m, s
