"""From an ONNX graph to a model that computes the same, or to a refusal that names the operator."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, inliner

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.exchange.assembly import Assembly
from layerscope.exchange.onnx_attributes import attributes_of
from layerscope.exchange.onnx_file import FLOATS, WHOLE, OnnxFile, unsupported_type
from layerscope.exchange.onnx_operators import Operators, UnfitError, need, type_of
from layerscope.exchange.onnx_values import (
    COMPARISONS,
    ELEMENTWISE,
    REARRANGING,
    RESHAPING,
    PredictedLabel,
    Rows,
    Size,
    TextInput,
    Value,
)
from layerscope.exchange.onnx_writing import own_model
from layerscope.model.model import Model
from layerscope.model.variable import Variable
from layerscope.names import listed

_ANY_ROWS = 1_000_003
"""Stands for a number of rows that the graph leaves open. No layer is as wide."""
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_ROUNDING = ("Div", "Pow", "Gemm")
"""On integers these drop a fraction, which no layer does."""
_LEAVING_INTEGERS = (
    "Cast",
    "CastLike",
    "Scaler",
    "FeatureVectorizer",
    "OneHotEncoder",
    *COMPARISONS,
)
_DAMAGE = (
    *(DecodeError, onnx.checker.ValidationError, UnfitError, ValueError, TypeError),
    *(LookupError, ArithmeticError, AttributeError, RuntimeError),
)


def read(path: Path) -> Model:
    try:
        with np.errstate(all="ignore"):
            file = OnnxFile(path)
            return own_model(file) or _GraphReader(file).model()
    except LayerscopeError:
        raise
    except _DAMAGE as error:
        raise LayerscopeError(f"It is cut short, damaged or not an ONNX model ({error}).") from None


class _GraphReader:
    def __init__(self, file: OnnxFile) -> None:
        self._file, self._assembly, self._worked = file, Assembly(), 0
        proto = inliner.inline_local_functions(file.proto) if file.proto.functions else file.proto
        self._graph = graph = proto.graph
        limits.OPERATORS.check(len(graph.node), "It")
        given = {tensor.name for tensor in graph.initializer}
        self._inputs = [each for each in graph.input if each.name not in given]
        counts = {_shape(each)[0] for each in self._inputs}
        if len(counts) != 1:
            raise LayerscopeError(
                f"Its inputs ({listed((each.name for each in self._inputs), 6)}) differ in their "
                "number of rows. If some are constants, the exporter left their values out."
            )
        self._operators = Operators(self._assembly, counts.pop())
        self._nodes = self._needed()
        self._refuse_strangers()
        self._values: dict[str, Value] = {x.name: file.array(x) for x in graph.initializer}
        self._values[""] = None

    def _refuse_strangers(self) -> None:
        known = {*ELEMENTWISE, *REARRANGING, "Constant"}
        strangers = dict.fromkeys(
            node.op_type
            for node in self._nodes
            if node.domain not in _DOMAINS
            or not (node.op_type in known or self._operators.method_for(node.op_type))
        )
        if strangers:
            raise LayerscopeError(
                f"It uses {listed(strangers, 8)}, which Layerscope cannot show. It opens "
                "feed-forward networks of dense layers."
            )

    def _needed(self) -> list[onnx.NodeProto]:
        wanted, nodes = {each.name for each in self._graph.output}, []
        for node in reversed(self._graph.node):
            if not wanted.isdisjoint(filter(None, node.output)):
                wanted.update(node.input)
                nodes.append(node)
        return nodes[::-1]

    def model(self) -> Model:
        for place, each in enumerate(self._inputs):
            self._values[each.name] = self._input(each, place)
        for node in self._nodes:
            operands = [self._values[name] for name in node.input]
            whole = any(isinstance(each, Rows) and each.whole for each in operands)
            if whole and node.op_type in _ROUNDING:
                raise LayerscopeError(
                    f"It uses {node.op_type} on integers, where fractions are dropped. No network "
                    "of dense layers does."
                )
            try:
                need(node.op_type == "Dropout" or len([*filter(None, node.output)]) == 1)
                found = self._apply(node.op_type, operands, attributes_of(node, self._file))
            except (UnfitError, TypeError):
                raise LayerscopeError(
                    f"It uses {node.op_type} in a way that no network of dense layers does."
                ) from None
            whole = whole and node.op_type not in _LEAVING_INTEGERS
            if isinstance(found, Rows) and found.whole != whole and node.op_type != "LabelEncoder":
                found = replace(found, whole=whole)
            self._values[node.output[0]] = found
        return self._finish([self._values[each.name] for each in self._graph.output])

    def _input(self, value: onnx.ValueInfoProto, place: int) -> Value:
        (rows, *shape), kind = _shape(value), value.type.tensor_type.elem_type
        width = math.prod(shape) // rows
        limits.NODES.check(width, "The input layer")
        if kind == TensorProto.STRING and width == 1:
            return TextInput(value.name, place)
        if kind == TensorProto.STRING:
            raise LayerscopeError(
                f"Its input “{value.name}” holds several columns of text. Export it with one input "
                "for each column, as skl2onnx does when given a data frame."
            )
        if kind not in (*FLOATS, *WHOLE):
            raise LayerscopeError(unsupported_type(kind))
        names = [value.name] if width == 1 else [f"{value.name} {n + 1}" for n in range(width)]
        signal = self._assembly.take([Variable(name) for name in names], place)
        return replace(self._operators.rows(signal, tuple(shape)), whole=kind in WHOLE)

    def _apply(self, name: str, operands: list[Any], attributes: dict[str, Any]) -> Any:
        operators = self._operators
        if name == "Constant":
            (constant,) = attributes.values()
            return np.asarray(constant)
        if name == "CastLike" and isinstance(operands[0], np.ndarray | Size):
            to = onnx.helper.np_dtype_to_tensor_dtype(type_of(operands[1]))
            return self._apply("Cast", operands[:1], {"to": to})
        if all(isinstance(each, np.ndarray | Size | None) for each in operands):
            plain = [each.values if isinstance(each, Size) else each for each in operands]
            found = self._constant(name, plain, attributes)
            return Size(found) if any(isinstance(each, Size) for each in operands) else found
        if name in ELEMENTWISE:
            return operators.elementwise(name, *operands, **attributes)
        if name in RESHAPING:
            return operators.reshaped(name, *operands, **attributes)
        if name == "Gather" and isinstance(operands[1], PredictedLabel):
            need(np.ndim(operands[0]) == 1)
            return operators.on_ArrayFeatureExtractor(*operands)
        if name in ("Gather", "Slice"):
            return operators.picked(name, *operands, **attributes)
        if (method := operators.method_for(name)) is None:
            raise UnfitError
        return method(*operands, **attributes)

    def _constant(self, name: str, operands: list[Any], attributes: dict[str, Any]) -> Any:
        shapes = [each.shape for each in operands if each is not None]
        size = sum(map(math.prod, shapes))
        if name in ELEMENTWISE:
            size = math.prod(np.broadcast_shapes(*shapes))
        elif name == "Gather":
            size = (
                operands[1].size * operands[0].size // max(1, shapes[0][attributes.get("axis", 0)])
            )
        self._worked += size
        limits.CONSTANTS.check(self._worked, "Worked out, it")
        if name == "Cast":
            return operands[0].astype(onnx.helper.tensor_dtype_to_np_dtype(attributes["to"]))
        if name == "Concat":
            return np.concatenate(operands, attributes["axis"])
        if name == "Shape":
            return np.array(shapes[0])[attributes.get("start", 0) : attributes.get("end")]
        if name == "Identity":
            return np.asarray(operands[0])
        need(name in ELEMENTWISE or name in REARRANGING)
        found = np.asarray((ELEMENTWISE | REARRANGING)[name](*operands, **attributes))
        return found.astype(operands[0].dtype) if name in _ROUNDING else found

    def _finish(self, outputs: list[Value]) -> Model:
        assembly = self._assembly
        predicted = next((each for each in outputs if isinstance(each, PredictedLabel)), None)
        numbers = list(dict.fromkeys(each for each in outputs if isinstance(each, Rows)))
        understood = len(numbers) + 1 if predicted else len(numbers)
        if understood < len({*map(id, outputs)}) or not outputs:
            raise LayerscopeError("One of its outputs is neither a network's numbers nor a label.")
        only_labels = not numbers
        if predicted and (only_labels or predicted.labels is None):
            numbers = [predicted.scores]
        logarithm = len(numbers) == 1 and numbers[0].logarithm
        if not logarithm and any(each.logarithm for each in numbers):
            raise LayerscopeError("It uses LogSoftmax for one of several outputs.")
        signals = [each.curve.settled(assembly) for each in numbers]
        output, classes = signals[0] if len(signals) == 1 else assembly.joined(signals), None
        if predicted and predicted.labels and predicted.scores.curve.settled(assembly) is output:
            second = (
                output.picked(np.array([1])) if output.width == 2 and not output.weights else output
            )
            if _complement(output) and assembly.gives(second) == "sigmoid":
                output, classes = second, predicted.labels
            elif assembly.gives(output) == "softmax" and (only_labels or not logarithm):
                classes, logarithm = predicted.labels, False
            elif only_labels:
                output, classes = assembly.activated(output, "softmax"), predicted.labels
        if classes and self._operators.map_keys not in (None, classes):
            raise LayerscopeError("It uses ZipMap with other labels than those that it predicts.")
        kinds = {each.type.tensor_type.elem_type for each in self._inputs}
        kinds |= {tensor.data_type for tensor in self._graph.initializer}
        dtype = "float64" if TensorProto.DOUBLE in kinds else "float32"
        named = len(self._inputs) > 1 and all(
            math.prod(s[1:]) == s[0] for s in map(_shape, self._inputs)
        )
        model = assembly.model(output, dtype, named=named, classes=classes, log_softmax=logarithm)
        if len({each.name for each in model.preparation.inputs}) < len(model.preparation.inputs):
            raise LayerscopeError("It uses OneHotEncoder or LabelEncoder twice on one input.")
        return model


def _complement(signal: Any) -> bool:
    """Whether it is (1 − p, p)."""
    projections = signal.projections
    parts = [
        (projection.source, projection.nodes.tolist(), projection.factors.tolist())
        for projection in projections
    ]
    source = projections[0].source if projections else 0
    return parts == [(source, [0], [-1]), (source, [0], [1])] and signal.shift.tolist() == [1, 0]


def _shape(value: onnx.ValueInfoProto) -> tuple[int, ...]:
    """The number of rows, and then the whole shape."""
    sizes = [max(0, each.dim_value) for each in value.type.tensor_type.shape.dim]
    if not sizes or not all(sizes[1:]):
        raise LayerscopeError(f"The size of its input “{value.name}” is not given.")
    if len(sizes) == 1 and sizes[0]:
        return 1, *sizes
    return sizes[0] or _ANY_ROWS, sizes[0] or _ANY_ROWS, *sizes[1:]
