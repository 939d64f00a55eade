"""What each ONNX operator does to rows. A method `on_name` takes its operands and attributes."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from layerscope.arrays import Array
from layerscope.data.table import spelled
from layerscope.exchange.assembly import Assembly
from layerscope.exchange.curve import LONGEST, Curve
from layerscope.exchange.onnx_file import FLOATS, WHOLE
from layerscope.exchange.onnx_values import (
    COMPARISONS,
    ELEMENTWISE,
    REARRANGING,
    Gaps,
    IntegerInput,
    PredictedLabel,
    Rows,
    Size,
    TextInput,
)
from layerscope.exchange.signal import Signal
from layerscope.model.variable import GAP, Variable


class UnfitError(Exception):
    """The operator is known, but not used as a feed-forward network uses it."""


def need(condition: object) -> None:
    if not condition:
        raise UnfitError


class Operators:
    def __init__(self, assembly: Assembly, rows: int) -> None:
        self.assembly, self._rows = assembly, rows
        self.map_keys: tuple[str, ...] | None = None
        """The names that a ZipMap gives to the outputs."""

    def signal(self, value: Any) -> Signal:
        need(isinstance(value, Rows) and not value.logarithm)
        need(self._rows == 1 or value.shape[:1] == (self._rows,))
        found: Signal = value.curve.settled(self.assembly)
        return found

    def rows(self, signal: Signal, shape: tuple[int, ...] | None = None) -> Rows:
        return Rows(Curve(signal), shape or (self._rows, signal.width))

    def elementwise(self, name: str, *operands: Any, **attributes: Any) -> Any:
        first: Any = next(each for each in operands if not isinstance(each, np.ndarray | None))
        if isinstance(first, Gaps) and name == "Where" and operands[2] is first.of:
            return self.on_Imputer(first.of, operands[1], math.nan)
        need(all(isinstance(each, Rows | np.ndarray | None) for each in operands))
        if name == "Celu":  # α ELU(z / α), in steps, so that the weights can take in the 1 / α
            alpha = np.array(attributes["alpha"])
            elu = self.elementwise("Elu", self.elementwise("Div", first, alpha), alpha=1.0)
            return self.elementwise("Mul", elu, alpha)
        if (
            name in ("Log", "Exp")
            and first.logarithm == (name == "Exp")
            and self._is_softmax(first)
        ):
            return replace(first, logarithm=name == "Log")
        given = [each for each in operands if each is not None]
        need(not any(isinstance(each, Rows) and each.logarithm for each in given))
        shape = np.broadcast_shapes(*(each.shape for each in given))
        need(all(_fits(each.shape, shape, self._rows) for each in given if isinstance(each, Rows)))
        parts = [each.curve if isinstance(each, Rows) else _lone(each) for each in operands]
        if name == "Clip":
            parts = [x if x is not None else (-np.inf, np.inf)[k - 1] for k, x in enumerate(parts)]
        curves = [each for each in parts if isinstance(each, Curve)]
        if len({each.base for each in curves}) == 1 and all(
            isinstance(x, Curve | float) for x in parts
        ):
            function = partial(ELEMENTWISE[name], **attributes)
            curve = Curve(curves[0].base, name, function, tuple(parts))
            if len(curve.chain) <= LONGEST:
                return Rows(curve, shape)
        return self.rows(self._arithmetic(name, operands, shape), shape)

    def _arithmetic(self, name: str, operands: tuple[Any, ...], shape: tuple[int, ...]) -> Signal:
        need(name in ("Add", "Sub", "Mul", "Div"))
        (left, right), sign = operands, -1 if name == "Sub" else 1
        if isinstance(left, Rows) and isinstance(right, Rows):
            need(name in ("Add", "Sub"))
            return self.assembly.total(self.signal(left), self.signal(right).affine(sign, 0))
        if isinstance(right, Rows):
            need(name != "Div")
            signal, values = self.signal(right).affine(sign, 0), self._per_node(left, shape)
            return signal.affine(values, 0) if name == "Mul" else signal.affine(1, values)
        signal, values = self.signal(left), self._per_node(right, shape)
        if name in ("Add", "Sub"):
            return signal.affine(1, sign * values)
        return signal.affine(values if name == "Mul" else 1 / values, 0)

    def _per_node(self, constant: Any, shape: tuple[int, ...]) -> Array:
        """Fails for a constant that differs from row to row."""
        row = shape if self._rows == 1 else (1, *shape[1:])
        need(
            isinstance(constant, np.ndarray | list)
            and np.broadcast_shapes(np.shape(constant), row) == row
        )
        return np.broadcast_to(np.asarray(constant, np.float64), row).ravel()

    def _is_softmax(self, value: Rows) -> bool:
        return value.curve.line == (1, 0) and self.assembly.gives(value.curve.base) == "softmax"

    def _across(self, value: Any, axis: int) -> Signal:
        """The signal, if this axis runs over a whole row."""
        signal = self.signal(value)
        need(value.shape[axis] == signal.width and (axis % len(value.shape) or self._rows == 1))
        return signal

    def reshaped(self, name: str, value: Any, *operands: Any, **attributes: Any) -> Any:
        if isinstance(value, TextInput | PredictedLabel):
            return value
        need(isinstance(value, Rows))
        operands = tuple(each.values if isinstance(each, Size) else each for each in operands)
        weightless = np.broadcast_to(False, value.shape)
        return replace(value, shape=REARRANGING[name](weightless, *operands, **attributes).shape)

    def picked(self, name: str, value: Any, *operands: Any, **attributes: Any) -> Any:
        """Gather and Slice, along the nodes."""
        need(all(isinstance(each, np.ndarray | None) for each in operands))
        if isinstance(value, TextInput):
            need(
                name == "Gather" and attributes.get("axis") and operands[0].ravel().tolist() == [0]
            )
            return value
        signal, single = self.assembly.plain(self.signal(value)), self._rows == 1
        along: Any = [attributes.get("axis", 0)]
        if name == "Slice":
            along = [*operands, None, None, None][2]
            along = attributes.get("axes", [0]) if along is None else along
        need(single or all(axis % len(value.shape) for axis in along))
        places = np.arange(signal.width).reshape(value.shape if single else (1, *value.shape[1:]))
        need(name == "Slice" or operands[0].size <= signal.width)
        columns = REARRANGING[name](places, *operands, **attributes)
        need(columns.size)
        shape = columns.shape if single else (self._rows, *columns.shape[1:])
        return self.rows(signal.picked(columns.ravel()), shape)

    def on_Identity(self, value: Any) -> Any:
        return value

    def on_Dropout(
        self, value: Any, _: Any = None, training: Any = None, *, is_test: int = 1
    ) -> Any:
        need(is_test)  # only opsets below 7 have it
        need(training is None or (isinstance(training, np.ndarray) and not training.any()))
        return value

    def on_Cast(self, value: Any, to: int) -> Any:
        if isinstance(value, PredictedLabel):
            whole = all(label.removeprefix("-").isdecimal() for label in value.labels or ())
            need(to == TensorProto.STRING or (to in WHOLE and whole))
            return value
        if to in WHOLE and self.assembly.is_one_input(self.signal(value)):
            return IntegerInput(value)
        truth = isinstance(value, Rows) and value.curve.operator in COMPARISONS
        need(isinstance(value, Rows) and (to in FLOATS or (truth and to == TensorProto.BOOL)))
        return value

    def on_CastLike(self, value: Any, like: Any) -> Any:
        need(isinstance(value, Rows) and type_of(like).kind == "f")
        return value

    def on_Shape(self, value: Any, start: int = 0, end: int | None = None) -> Size:
        need(isinstance(value, Rows))
        return Size(np.array(value.shape[start:end]))

    def on_MatMul(self, value: Any, matrix: Any) -> Rows:
        signal = self._across(value, -1)
        need(isinstance(matrix, np.ndarray) and matrix.ndim < 3 and len(matrix) == signal.width)
        product = self.assembly.product(signal, matrix.reshape(len(matrix), -1))
        return self.rows(product, (*value.shape[:-1], *matrix.shape[1:]))

    def on_Gemm(
        self,
        value: Any,
        matrix: Any,
        bias: Any = None,
        *,
        alpha: float,
        beta: float,
        transB: int,
    ) -> Rows:
        need(isinstance(matrix, np.ndarray) and matrix.ndim == 2)
        matrix = matrix.T if transB else matrix
        product = self.on_MatMul(value, matrix if alpha == 1 else alpha * matrix.astype(np.float64))
        if bias is None:
            return product
        need(beta == 1 or isinstance(bias, np.ndarray))
        operands = product, bias if beta == 1 else beta * bias.astype(np.float64)
        need(not isinstance(bias, Rows) or bias.shape == product.shape)
        return self.rows(self._arithmetic("Add", operands, product.shape), product.shape)

    def on_Sum(self, *operands: Any) -> Any:
        return reduce(partial(self.elementwise, "Add"), operands)

    def on_BatchNormalization(
        self, value: Any, *constants: Any, epsilon: float, is_test: int = 1
    ) -> Rows:
        signal = self.signal(value)
        need(is_test and all(isinstance(each, np.ndarray) for each in constants))
        need(value.shape[0] == self._rows)
        gain, offset, mean, variance = (
            self._per_node(each.reshape(-1, *[1] * (len(value.shape) - 2)), value.shape)
            for each in constants
        )
        factor = gain / np.sqrt(variance + epsilon)
        return self.rows(signal.affine(factor, offset - mean * factor), value.shape)

    def on_Scaler(self, value: Any, offset: Any = None, scale: Any = None) -> Rows:
        signal = self._across(value, -1)
        shift, factor = (
            self._per_node(each, value.shape) for each in (offset or [0], scale or [1])
        )
        return self.rows(signal.affine(factor, -shift * factor), value.shape)

    def on_IsNaN(self, value: Any) -> Gaps:
        self.signal(value)
        return Gaps(value)

    def on_Imputer(
        self, value: Any, imputed_value_floats: Any, replaced_value_float: float
    ) -> Rows:
        signal = self.signal(value)
        fills = self._per_node(imputed_value_floats, value.shape)
        filled = self.assembly.fill_gaps(signal, fills)
        if filled is None or not math.isnan(replaced_value_float):
            raise UnfitError
        return self.rows(filled, value.shape)

    def _one_hot(self, value: Any, texts: Any, numbers: Any) -> Signal:
        """An input becomes one of categories, which are either texts or numbers."""
        labels = tuple(texts or (GAP if math.isnan(n) else spelled(n) for n in numbers))
        need(labels and len({*labels}) == len(labels))
        variable = Variable("", categories=labels, low=0, high=len(labels) - 1)
        if texts:
            need(isinstance(value, TextInput))
            return self.assembly.take([replace(variable, name=value.name)], value.place)
        column = self.signal(value.of if isinstance(value, IntegerInput) else value)
        need(self.assembly.is_one_input(column))
        return self.assembly.as_categories(column, variable)

    def on_OneHotEncoder(self, value: Any, cats_strings: Any = (), cats_int64s: Any = ()) -> Rows:
        signal = self._one_hot(value, cats_strings, cats_int64s)
        return self.rows(signal, (self._rows, 1, signal.width))

    def on_LabelEncoder(
        self,
        value: Any,
        *,
        keys_strings: Any = (),
        keys_int64s: Any = (),
        keys_floats: Any = (),
        values_int64s: Any = (),
        values_floats: Any = (),
        default_int64: int,
        default_float: float,
    ) -> Rows:
        """A number for each category is a weighted sum of its one-hot nodes."""
        as_typed = [float(str(np.float32(key))) for key in keys_floats]  # 0.1, not 0.100000001
        hot = self._one_hot(value, keys_strings, keys_int64s or as_typed)
        values = np.array(values_int64s or values_floats, np.float64)
        default = default_int64 if values_int64s else default_float
        need(len(values) == hot.width)
        rows = self.rows(hot.affine(values - default, 0).summed().affine(1, default))
        return replace(rows, whole=bool(values_int64s))

    def on_Concat(self, *parts: Any, axis: int) -> Rows:
        signals = [self._across(part, axis) for part in parts]
        joined, shape = self.assembly.joined(signals), list(parts[0].shape)
        shape[axis] = joined.width
        return self.rows(joined, tuple(shape))

    def on_FeatureVectorizer(self, *parts: Any, inputdimensions: list[int]) -> Rows:
        signals = [self.signal(part) for part in parts]
        need([signal.width for signal in signals] == inputdimensions)
        return self.rows(self.assembly.joined(signals))

    def on_Softmax(self, value: Any, axis: int) -> Rows:
        signal = self._across(value, axis)
        return self.rows(self.assembly.activated(signal, "softmax"), value.shape)

    def on_LogSoftmax(self, value: Any, axis: int) -> Rows:
        return replace(self.on_Softmax(value, axis), logarithm=True)

    def on_ArgMax(self, value: Any, axis: int) -> PredictedLabel:
        need(isinstance(value, Rows))
        width = self._across(replace(value, logarithm=False), axis).width
        return PredictedLabel(value, tuple(map(str, range(width))))

    def on_Binarizer(self, value: Any, threshold: float) -> PredictedLabel:
        need(threshold == 0.5 and self.assembly.gives(self.signal(value)) == "sigmoid")
        return PredictedLabel(value, None)

    def on_ArrayFeatureExtractor(self, value: Any, indices: Any) -> Any:
        if not isinstance(indices, PredictedLabel):
            need(isinstance(indices, np.ndarray))
            return self.picked("Gather", value, indices.ravel(), axis=-1)
        need(isinstance(value, np.ndarray) and indices.labels == tuple(map(str, range(value.size))))
        need(value.shape[-1] == value.size)
        return replace(indices, labels=tuple(map(str, value.ravel().tolist())))

    def on_ZipMap(
        self, value: Any, classlabels_int64s: Any = (), classlabels_strings: Any = ()
    ) -> Any:
        self.map_keys = tuple(map(str, classlabels_strings or classlabels_int64s))
        return value

    def method_for(self, name: str) -> Callable[..., Any] | None:
        return getattr(self, f"on_{name}", None)


def type_of(value: Any) -> np.dtype[Any]:
    """For rows, the widest type of their kind."""
    if isinstance(value, Rows):
        return np.dtype(np.int64 if value.whole else np.float64)
    values = value.values if isinstance(value, Size) else value
    need(isinstance(values, np.ndarray))
    return np.dtype(values.dtype)


def _lone(constant: Array | None) -> Any:
    """One number, if that is all that the constant holds."""
    if constant is None or not constant.size or (constant != constant.flat[0]).any():
        return constant
    return float(constant.flat[0])


def _fits(own: tuple[int, ...], shape: tuple[int, ...], rows: int) -> bool:
    """Whether broadcasting leaves the rows' numbers as they are."""
    return math.prod(own) == math.prod(shape) and (rows == 1 or own == shape)
