"""The table of activations. A new one is one decorated function here.

Each function records y = f(z) and returns its backward rule: a function that records the error
signal δ = g ⊙ f′(z) from g = ∂C/∂y.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import add, divide, exp, maximum, minimum, multiply, negative, square, subtract

from layerscope.arrays import Array
from layerscope.network.plan import Plan

Back = Callable[[Plan, Array], Array]
Rule = Callable[[Plan, Array, Array, float], Back]


@dataclass(frozen=True)
class ExportForms:
    """The same function for exported models."""

    numpy: str
    torch: str
    onnx: Callable[[Callable[..., str], str, float], str]
    """From a maker of operators, z and α."""


@dataclass(frozen=True)
class Activation:
    label: str
    formula: str
    note: str
    exported: ExportForms
    rule: Rule
    initialiser: str
    alpha: float | None
    """The default of α, for the functions that have one."""
    bounded: bool
    """Whether y stays within ±1."""

    def curve(self, z: Array, alpha: float | None = None) -> tuple[Array, Array]:
        """f(z) and f′(z) of one node. Softmax is shown beside a second node held at z = 0."""
        pair = np.column_stack([z, np.zeros_like(z)])
        y, g = np.empty_like(pair), np.zeros_like(pair)
        g[:, 0] = 1
        do = Plan()
        slope = self.rule(do, pair, y, (self.alpha or 0) if alpha is None else alpha)(do, g)
        do.run()
        return y[:, 0], slope[:, 0]


ACTIVATIONS: dict[str, Activation] = {}


def _activation(
    label: str,
    formula: str,
    note: str,
    exported: ExportForms,
    initialiser: str = "glorot",
    alpha: float | None = None,
    bounded: bool = False,
) -> Callable[[Rule], Rule]:
    def enter(rule: Rule) -> Rule:
        entry = Activation(label, formula, note, exported, rule, initialiser, alpha, bounded)
        ACTIVATIONS[rule.__name__] = entry
        return rule

    return enter


def _times_slope(slope: Callable[[Plan], Array]) -> Back:
    """The backward rule of an elementwise function. `slope` gives a spare buffer."""

    def back(do: Plan, g: Array) -> Array:
        delta = slope(do)
        return do(multiply, g, delta, out=delta)

    return back


def _one_plus_exp(do: Plan, exponent: Array) -> Array:
    do(exp, exponent, out=exponent)
    return do(add, exponent, 1, out=exponent)


def _logistic(do: Plan, z: Array, out: Array | None = None) -> Array:
    return do(divide, 1, _one_plus_exp(do, do(negative, z)), out=out)


@_activation(
    "linear",
    "z",
    "Passes z on. A stack of linear layers is only one matrix.",
    ExportForms("z", "nn.Identity()", lambda op, z, alpha: z),
)
def linear(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    do.copy(z, out=y)
    return lambda do, g: g


@_activation(
    "sigmoid",
    "1 / (1 + e⁻ᶻ)",
    "Squashes z to a probability in 0…1.",
    ExportForms(
        "np.exp(-np.logaddexp(0, -z))", "nn.Sigmoid()", lambda op, z, alpha: op("Sigmoid", z)
    ),
    bounded=True,
)
def sigmoid(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    _logistic(do, z, out=y)
    return _times_slope(lambda do: do(multiply, y, do(subtract, 1, y)))


@_activation(
    "tanh",
    "tanh z",
    "Squashes z to −1…1, centred on zero.",
    ExportForms("np.tanh(z)", "nn.Tanh()", lambda op, z, alpha: op("Tanh", z)),
    bounded=True,
)
def tanh(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    do(np.tanh, z, out=y)
    return _times_slope(lambda do: do(subtract, 1, do(square, y)))


@_activation(
    "ReLU",
    "max(0, z)",
    "Silent below zero, where it passes no gradient.",
    ExportForms("np.maximum(z, 0)", "nn.ReLU()", lambda op, z, alpha: op("Relu", z)),
    "he",
)
def relu(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    do(maximum, z, 0, out=y)
    return _times_slope(lambda do: do.positive(z))


@_activation(
    "leaky ReLU",
    "z if z > 0, else αz",
    "Keeps a small slope below zero.",
    ExportForms(
        "np.where(z > 0, z, {alpha} * z)",
        "nn.LeakyReLU({alpha})",
        lambda op, z, alpha: op("LeakyRelu", z, alpha=alpha),
    ),
    "he",
    0.01,
)
def leaky_relu(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    slope = do.positive(z)
    do(multiply, slope, 1 - alpha, out=slope)
    do(add, slope, alpha, out=slope)
    do(multiply, slope, z, out=y)
    return lambda do, g: do(multiply, g, slope)


@_activation(
    "ELU",
    "z if z > 0, else α(eᶻ − 1)",
    "Levels off smoothly at −α.",
    ExportForms(
        "np.maximum(z, 0) + {alpha} * np.expm1(np.minimum(z, 0))",
        "nn.ELU({alpha})",
        lambda op, z, alpha: op("Elu", z, alpha=alpha),
    ),
    "he",
    1.0,
)
def elu(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    below = do(minimum, z, 0)
    do(np.expm1, below, out=below)
    do(multiply, below, alpha, out=below)
    do(add, do(maximum, z, 0, out=y), below, out=y)

    def slope(do: Plan) -> Array:  # 1 above zero, and α(eᶻ − 1) + α below
        out = do.positive(z)
        do(multiply, out, 1 - alpha, out=out)
        do(add, out, alpha, out=out)
        return do(add, out, below, out=out)

    return _times_slope(slope)


@_activation(
    "softplus",
    "ln(1 + eᶻ)",
    "A smooth ReLU that is always positive.",
    ExportForms("np.logaddexp(0, z)", "nn.Softplus()", lambda op, z, alpha: op("Softplus", z)),
    "he",
)
def softplus(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    tail = do(np.absolute, z)  # max(0, z) + ln(1 + e^−|z|) cannot overflow
    for function in (negative, exp, np.log1p):
        do(function, tail, out=tail)
    do(add, do(maximum, z, 0, out=y), tail, out=y)
    return _times_slope(lambda do: _logistic(do, z))


@_activation(
    "SiLU",
    "z · sigmoid(z)",
    "A smooth ReLU. Good for fitting smooth curves.",
    ExportForms(
        "z * np.exp(-np.logaddexp(0, -z))",
        "nn.SiLU()",
        lambda op, z, alpha: op("Mul", z, op("Sigmoid", z)),
    ),
    "he",
)
def silu(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    denominator = _one_plus_exp(do, do(negative, z))
    do(divide, z, denominator, out=y)

    def slope(do: Plan) -> Array:  # (1 + z − y) · sigmoid(z)
        out = do(subtract, z, y)
        do(add, out, 1, out=out)
        return do(divide, out, denominator, out=out)

    return _times_slope(slope)


def _gelu_in_onnx(op: Callable[..., str], z: str, alpha: float) -> str:
    inner = op("Mul", op("Add", z, op("Mul", op("Pow", z, 3), 0.044715)), math.sqrt(2 / math.pi))
    return op("Mul", op("Mul", z, 0.5), op("Add", op("Tanh", inner), 1))


@_activation(
    "GELU (tanh)",
    "½z (1 + tanh(√(2/π) (z + 0.044715z³)))",
    "A quicker form of GELU, within 0.0005 of the exact one.",
    ExportForms(
        "z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))",
        'nn.GELU(approximate="tanh")',
        _gelu_in_onnx,
    ),
    "he",
)
def gelu(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    a = 2 * math.sqrt(2 / math.pi)  # the formula equals z · sigmoid(u), with u = az + bz³
    b = a * 0.044715
    z_squared = do(square, z)
    minus_u = do(multiply, z_squared, -b)
    do(subtract, minus_u, a, out=minus_u)
    denominator = _one_plus_exp(do, do(multiply, minus_u, z, out=minus_u))
    do(divide, z, denominator, out=y)

    def slope(do: Plan) -> Array:  # (1 + (z − y) u′) · sigmoid(u)
        out = do(multiply, z_squared, 3 * b)
        do(add, out, a, out=out)
        do(multiply, out, do(subtract, z, y), out=out)
        do(add, out, 1, out=out)
        return do(divide, out, denominator, out=out)

    return _times_slope(slope)


def _gelu_erf_in_onnx(op: Callable[..., str], z: str, alpha: float) -> str:
    return op("Mul", op("Mul", z, 0.5), op("Add", op("Erf", op("Div", z, math.sqrt(2))), 1))


@_activation(
    "GELU (erf)",
    "½z (1 + erf(z / √2))",
    "The smooth ReLU of transformers, as PyTorch and Keras have it.",
    ExportForms(
        "z / 2 * (1 + np.vectorize(math.erf, otypes=[z.dtype])(z / math.sqrt(2)))",
        "nn.GELU()",
        _gelu_erf_in_onnx,
    ),
    "he",
)
def gelu_erf(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    from scipy.special import ndtr  # slow to import

    cdf = do(ndtr, z)  # the formula equals z Φ(z), with Φ the normal distribution function
    do(multiply, z, cdf, out=y)

    def slope(do: Plan) -> Array:  # Φ(z) + z exp(−z²/2) / √(2π)
        out = do(square, z)
        do(multiply, out, -0.5, out=out)
        do(exp, out, out=out)
        do(multiply, out, z, out=out)
        do(divide, out, math.sqrt(2 * math.pi), out=out)
        return do(add, out, cdf, out=out)

    return _times_slope(slope)


@_activation(
    "sin",
    "sin z",
    "Repeats itself, so it suits waves.",
    ExportForms("np.sin(z)", "Apply(torch.sin)", lambda op, z, alpha: op("Sin", z)),
    bounded=True,
)
def sin(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    do(np.sin, z, out=y)
    return _times_slope(lambda do: do(np.cos, z))


@_activation(
    "softmax",
    "eᶻ / Σ eᶻ",
    "Turns a layer into probabilities that sum to 1.",
    ExportForms(
        "np.exp(z - np.logaddexp.reduce(z, axis=1, keepdims=True))",
        "nn.Softmax(dim=1)",
        lambda op, z, alpha: op("Softmax", z, axis=1),
    ),
    bounded=True,
)
def softmax(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    do(subtract, z, do.across(maximum, z), out=y)
    do(exp, y, out=y)
    do(divide, y, do.across(add, y), out=y)

    def back(do: Plan, g: Array) -> Array:  # δ = y ⊙ (g − g·y)
        delta = do(multiply, g, y)
        do(subtract, g, do.across(add, delta), out=delta)
        return do(multiply, y, delta, out=delta)

    return back
