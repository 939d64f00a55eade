"""What a tensor of an ONNX graph can stand for, and the operators that treat each number alone."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.exchange.curve import Curve
from layerscope.network.activations import ACTIVATIONS


@dataclass(frozen=True, eq=False)
class Rows:
    """Numbers that depend on the input. In order, they are one row's after another."""

    curve: Curve
    shape: tuple[int, ...]
    logarithm: bool = False
    """Whether it is the log of a softmax, which may only be the output."""
    whole: bool = False
    """Whether the tensor's type is an integer."""


@dataclass(frozen=True, eq=False)
class Size:
    """Worked out from a shape, so it may count the rows. It can only go to a Reshape."""

    values: Array


@dataclass(frozen=True, eq=False)
class TextInput:
    """An input of text."""

    name: str
    place: int


@dataclass(frozen=True, eq=False)
class IntegerInput:
    """A column of the input, cast to integers. It can only go to an encoder of categories."""

    of: Rows


@dataclass(frozen=True, eq=False)
class PredictedLabel:
    """The label of the largest of some scores; without labels, whether each is above a half."""

    scores: Rows
    labels: tuple[str, ...] | None


@dataclass(frozen=True, eq=False)
class Gaps:
    """Where these rows are NaN."""

    of: Rows


Value = Rows | Size | TextInput | IntegerInput | PredictedLabel | Gaps | np.ndarray[Any, Any] | None


def _activation_values(name: str, z: Array, alpha: float | None = None) -> Array:
    return ACTIVATIONS[name].curve(np.ravel(z).astype(np.float64), alpha)[0].reshape(np.shape(z))


def _erf(z: Array) -> Array:
    found: Array = np.vectorize(math.erf, otypes=[float])(z)
    return found


def _gelu(z: Array, approximate: str) -> Array:
    return _activation_values("gelu" if approximate == "tanh" else "gelu_erf", z)


def _clip(z: Array, low: Any = None, high: Any = None, **ends: float) -> Array:
    low, high = ends.get("min", low), ends.get("max", high)
    found: Array = np.clip(z, -np.inf if low is None else low, np.inf if high is None else high)
    return found


def _folding(function: np.ufunc) -> Callable[..., Array]:
    return lambda *operands: functools.reduce(function, operands)


# The operands come first, and the attributes by name, with their defaults filled in.
ELEMENTWISE: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Neg": np.negative,
    "Pow": np.power,
    "Sqrt": np.sqrt,
    "Reciprocal": lambda z: 1 / z,
    "Exp": np.exp,
    "Log": np.log,
    "Abs": np.absolute,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tanh": np.tanh,
    "Erf": _erf,
    "Max": _folding(np.maximum),
    "Min": _folding(np.minimum),
    "Clip": _clip,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Not": np.logical_not,
    "Where": np.where,
    "Sigmoid": lambda z: _activation_values("sigmoid", z),
    "Softplus": lambda z: _activation_values("softplus", z),
    "Relu": lambda z: np.maximum(z, 0),
    "LeakyRelu": lambda z, alpha: np.where(z > 0, z, alpha * z),
    "PRelu": lambda z, slope: np.where(z > 0, z, slope * z),
    "Elu": lambda z, alpha: _activation_values("elu", z, alpha),
    "Celu": lambda z, alpha: alpha * _activation_values("elu", z / alpha),
    "Selu": lambda z, alpha, gamma: gamma * _activation_values("elu", z, alpha),
    "Swish": lambda z, alpha: z * _activation_values("sigmoid", alpha * z),
    "Gelu": _gelu,
}
COMPARISONS = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not")


def _sliced(values: Array, *given: Any, **named: Any) -> Array:
    """`given` holds the starts, ends, axes and steps, which old versions have as attributes."""
    parts: list[Any] = [*given] or [named.get(name) for name in ("starts", "ends", "axes")]
    parts += [None, None]
    starts, ends, axes, steps = parts[:4]
    index = [slice(None)] * values.ndim
    for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
        step = 1 if steps is None else steps[place]
        axis = place if axes is None else axes[place]
        index[axis] = slice(max(start, -values.shape[axis]), end, step)  # ONNX clamps the start
    return values[tuple(index)]


def _axes(given: Any, named: Any) -> tuple[int, ...] | None:
    axes = named if given is None else given
    return None if axes is None else tuple(np.ravel(axes).tolist())


def _reshaped(values: Array, shape: Array, allowzero: int = 0) -> Array:
    sizes = [n or (0 if allowzero else values.shape[axis]) for axis, n in enumerate(shape.tolist())]
    return values.reshape(sizes)


# These move numbers about.
REARRANGING: dict[str, Callable[..., Array]] = {
    "Reshape": _reshaped,
    "Flatten": lambda values, axis: values.reshape(math.prod(values.shape[:axis]), -1),
    "Squeeze": lambda values, given=None, axes=None: values.squeeze(_axes(given, axes)),
    "Unsqueeze": lambda values, given=None, axes=None: np.expand_dims(
        values, _axes(given, axes) or ()
    ),
    "Transpose": lambda values, perm=None: values.transpose(perm),
    "Gather": lambda values, indices, axis: values.take(indices, axis),
    "Slice": _sliced,
}
RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")
