"""A model as an ONNX graph: the table's own units go in, and come out."""

from collections.abc import Callable
from importlib.metadata import version
from itertools import count
from typing import Any

import msgspec
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from layerscope.exchange.card import KEY, card_of, model_from, tensor_name, tensors
from layerscope.exchange.category_patterns import Patterns, category_patterns
from layerscope.exchange.onnx_file import OnnxFile
from layerscope.formulas.formula import OPERATIONS, Apply, Constant, Formula, Value
from layerscope.model.model import Model
from layerscope.model.preparation import FARTHEST, REWEIGHTED
from layerscope.model.variable import Variable
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import INPUT
from layerscope.training.examples import EVEN_ODDS

_KINDS = {"float32": TensorProto.FLOAT, "float64": TensorProto.DOUBLE}
_PATTERNS_KEY = "category_patterns"
_FINEST = 1e-3
"""A column that varies by less than this share of its size needs doubles."""
# onnxruntime has these operators for floats only.
_FOR_DOUBLES: dict[str, Callable[..., str]] = {
    "Tan": lambda op, z: op("Div", op("Sin", z), op("Cos", z)),
    "LeakyRelu": lambda op, z, alpha: op("Where", op("Greater", z, 0), z, op("Mul", z, alpha)),
    "Elu": lambda op, z, alpha: op(
        "Add", op("Relu", z), op("Mul", op("Sub", op("Exp", op("Min", z, 0)), 1), alpha)
    ),
    "Softplus": lambda op, z: op(
        "Add", op("Relu", z), op("Log", op("Add", op("Exp", op("Neg", op("Abs", z))), 1))
    ),
}


def content(model: Model) -> bytes:
    return bytes(_Writer(model, category_patterns(model.preparation)).proto().SerializeToString())


def own_model(file: OnnxFile) -> Model | None:
    """The model on the file's card, if writing that model gives this very graph."""
    graph = file.proto.graph
    metadata = {each.key: each.value for each in file.proto.metadata_props}
    if KEY not in metadata:
        return None
    stored = {tensor.name.lstrip("_"): tensor for tensor in graph.initializer}
    try:
        model = model_from(metadata[KEY], lambda name: file.array(stored[name]))
        patterns = msgspec.json.decode(metadata.get(_PATTERNS_KEY, "{}"), type=dict[str, Patterns])
    except (ValueError, KeyError, msgspec.DecodeError):
        return None
    ours = _Writer(model, patterns).proto().graph
    parts = ("node", "initializer", "input", "output")
    return model if all(getattr(ours, part) == getattr(graph, part) for part in parts) else None


def _needs_doubles(variable: Variable) -> bool:
    size, width = max(abs(variable.low), abs(variable.high)), (variable.high - variable.low) / 4
    fine = 0 < width < _FINEST * size
    return variable.categories is None and (fine or size > 1e30 or 0 < size < 1e-30)


class _Writer:
    """Columns are prepared in doubles, and the network runs in its own type."""

    def __init__(self, model: Model, patterns: dict[str, Patterns]) -> None:
        """Categories without patterns match exactly, as in the files of version 0.2."""
        self._model, self._preparation, self._patterns = model, model.preparation, patterns
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._numbers, self._dtype = count(), "float64"
        inputs = self._preparation.inputs
        self._columns = {v.name for v in inputs} if any(v.categories for v in inputs) else set()
        underscores = (len(name) - len(name.lstrip("_")) for name in self._columns)
        self._prefix = "_" * (max(underscores, default=-1) + 1)  # so that no column has such a name
        self._given = "float64" if any(map(_needs_doubles, inputs)) else "float32"

    def proto(self) -> onnx.ModelProto:
        network, preparation = self._model.network, self._preparation
        self._constants += [
            numpy_helper.from_array(view, self._prefix + name) for name, view in tensors(network)
        ]
        x = self._cast(self._encoded(), str(network.dtype))
        each = [self._decoded(self._network(x, member)) for member in range(network.members)]
        mean = self.op("Div", self.op("Sum", *each), len(each)) if len(each) > 1 else each[0]
        wide = any(map(_needs_doubles, preparation.targets))
        mean = self._cast(mean, "float64" if wide else self._given)
        if classes := preparation.classes:
            chosen = self._chosen_classes(mean)
            labels = self.op("Gather", self._constant(np.array(classes, object)), chosen)
            outputs = [
                self._output("predictions", labels, TensorProto.STRING, ["N"]),
                self._output("probabilities", mean, _KINDS[self._dtype], ["N", len(classes)]),
            ]
        else:
            shape: list[str | int] = ["N", len(preparation.targets)]
            outputs = [self._output("predictions", mean, _KINDS[self._dtype], shape)]
        graph = helper.make_graph(self._nodes, "layerscope", self._inputs, outputs, self._constants)
        # RegexFullMatch came with opset 20.
        domains = [("", 20), ("ai.onnx.ml", 1)] if self._columns else [("", 17)]
        proto = helper.make_model(
            graph,
            ir_version=9 if self._columns else 8,
            opset_imports=[helper.make_opsetid(*domain) for domain in domains],
            producer_name="layerscope",
            producer_version=version("layerscope"),
        )
        if preparation.reweighted:
            proto.doc_string = REWEIGHTED
        names = {"inputs": preparation.inputs, "targets": preparation.targets}
        lists = {
            k: msgspec.json.encode([v.name for v in each]).decode() for k, each in names.items()
        }
        if self._patterns:
            lists[_PATTERNS_KEY] = msgspec.json.encode(self._patterns).decode()
        helper.set_model_props(proto, {**lists, KEY: card_of(self._model)})
        return proto

    def op(self, name: str, *operands: Any, **attributes: Any) -> str:
        """Operands that are not names become constants of the present type."""
        if self._dtype == "float64" and name in _FOR_DOUBLES:
            return _FOR_DOUBLES[name](self.op, *operands, **attributes)
        if self._dtype == "float64" and name == "Erf":  # for floats only, and no others spell it
            return self._cast(self.op(name, self._cast(operands[0], "float32")), "float64")
        names = [
            x if isinstance(x, str) else self._constant(np.array(x, self._dtype)) for x in operands
        ]
        out = f"{self._prefix}{name.lower()}_{next(self._numbers)}"
        domain = "ai.onnx.ml" if name == "OneHotEncoder" else None
        self._nodes.append(helper.make_node(name, names, [out], out, domain=domain, **attributes))
        return out

    def _constant(self, values: Any) -> str:
        name = f"{self._prefix}constant_{next(self._numbers)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def _cast(self, value: str, dtype: str) -> str:
        was, self._dtype = self._dtype, dtype
        return value if was == dtype else self.op("Cast", value, to=_KINDS[dtype])

    def _output(self, name: str, value: str, kind: int, shape: list[Any]) -> onnx.ValueInfoProto:
        name = self._prefix + name if name in self._columns else name
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        return helper.make_tensor_value_info(name, kind, shape)

    def _picked(self, value: str, columns: list[int]) -> str:
        return self.op("Gather", value, self._constant(np.array(columns, np.int64)), axis=1)

    def _joined(self, parts: list[str]) -> str:
        return self.op("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]

    def _chosen_classes(self, probabilities: str) -> str:
        """As `Preparation.chosen_classes`."""
        if self._preparation.threshold == EVEN_ODDS:
            return self.op("ArgMax", probabilities, axis=1, keepdims=0)
        second = self.op("Gather", probabilities, self._constant(np.array(1, np.int64)), axis=1)
        above = self.op("Greater", second, self._preparation.output_threshold)
        return self.op("Cast", above, to=TensorProto.INT64)

    def _encoded(self) -> str:
        preparation, inputs = self._preparation, self._preparation.inputs
        numbers = [variable for variable in inputs if variable.categories is None]
        for name, kind, width in (
            [
                (v.name, TensorProto.STRING if v.categories else _KINDS[self._given], 1)
                for v in inputs
            ]
            if self._columns
            else [("input", _KINDS[self._given], len(inputs))]
        ):
            self._inputs.append(helper.make_tensor_value_info(name, kind, ["N", width]))
        parts, order = [], [v.name for v in (*numbers, *preparation.derived)]
        if numbers:
            self._dtype = self._given
            raw = self._joined([v.name for v in numbers]) if self._columns else "input"
            parts.append(self._scaled(self._cast(raw, "float64"), numbers))
        places = {name: [place] for place, name in enumerate(order)}
        width = len(order)
        for variable in inputs:
            if variable.categories:
                hot = self._one_hot(variable.name, variable.categories)
                parts.append(self.op("Cast", self.op("Flatten", hot), to=TensorProto.DOUBLE))
                places[variable.name] = list(
                    range(width, width := width + len(variable.categories))
                )
        x = self._joined(parts)
        columns = [p for v in (*inputs, *preparation.derived) for p in places[v.name]]
        return x if columns == sorted(columns) else self._picked(x, columns)

    def _one_hot(self, name: str, categories: tuple[str, ...]) -> str:
        if name not in self._patterns:
            return self.op("OneHotEncoder", name, cats_strings=categories, zeros=1)
        patterns, places = zip(*self._patterns[name], strict=True)
        matches = self._joined([self.op("RegexFullMatch", name, pattern=p) for p in patterns])
        first = self.op("ArgMax", self.op("Cast", matches, to=TensorProto.FLOAT), axis=1)
        place = self.op("Gather", self._constant(np.array(places, np.int64)), first)
        return self.op("OneHotEncoder", place, cats_int64s=range(len(categories)), zeros=1)

    def _scaled(self, raw: str, numbers: list[Variable]) -> str:
        preparation = self._preparation
        gaps = self.op("IsNaN", raw)
        for code in preparation.missing_codes:
            with np.errstate(over="ignore"):
                gaps = self.op("Or", gaps, self.op("Equal", raw, np.array(code, self._given)))
        values = self.op("Where", gaps, [v.typical for v in numbers], raw)
        columns = np.cumsum([v.categories is None for v in preparation.inputs]) - 1
        derived = [self._formula(each, values, columns.tolist()) for each in preparation.formulas]
        values, variables = self._joined([values, *derived]), [*numbers, *preparation.derived]
        if any(logs := [variable.log for variable in variables]):
            values = self.op(
                "Where", self._constant(np.array(logs)), self.op("Log", values), values
            )
        if any(variable.scaled for variable in variables):
            values = self.op("Sub", values, [variable.centre for variable in variables])
            values = self.op("Div", values, [variable.spread for variable in variables])
        if derived:  # as in `Preparation.encode`
            values = self.op("Where", self.op("IsNaN", values), 0, values)
            values = self.op("Clip", values, -FARTHEST, FARTHEST)
        return values

    def _formula(self, formula: Formula, values: str, columns: list[int]) -> str:
        names: list[Any] = []
        for node in formula.nodes:
            if isinstance(node, Apply):
                operands = (names[place] for place in node.operands)
                names.append(self.op(OPERATIONS[node.operation].onnx, *operands))
            elif isinstance(node, Value):
                names.append(self._picked(values, [columns[node.column]]))
            else:
                assert isinstance(node, Constant)  # only laws have derivatives
                names.append(node.value)
        if any(isinstance(node, Value) for node in formula.nodes):
            return str(names[-1])
        return self.op("Add", names[-1], self.op("Mul", self._picked(values, [0]), 0))

    def _network(self, x: str, member: int) -> str:
        network = self._model.network
        graph, sent, self._dtype = network.graph, {INPUT: x}, str(network.dtype)
        for index, (layer, sources) in enumerate(zip(graph.layers, graph.sources, strict=True)):
            name = self._prefix + tensor_name(network, member, index)
            read = self._joined([sent[source] for source in sources])
            bias = [f"{name}.bias"] if layer.bias else []
            z = self.op("Gemm", read, f"{name}.weight", *bias, transB=1)
            if layer is graph.layers[-1] and self._preparation.log_softmax:
                return self.op("LogSoftmax", z, axis=1)
            write = ACTIVATIONS[layer.activation].exported.onnx
            sent[graph.ids[index + 1]] = write(self.op, z, float(layer.effective_alpha))
        return sent[graph.ids[-1]]

    def _decoded(self, y: str) -> str:
        preparation, targets = self._preparation, self._preparation.targets
        y = self._cast(y, "float64")
        if preparation.classes:
            return (
                self._joined([self.op("Sub", 1, y), y]) if len(preparation.output_names) == 1 else y
            )
        if any(target.scaled for target in targets):
            y = self.op("Mul", y, [target.spread for target in targets])
            y = self.op("Add", y, [target.centre for target in targets])
        if any(logs := [target.log for target in targets]):
            y = self.op("Where", self._constant(np.array(logs)), self.op("Exp", y), y)
        return y
