"""The named numbers of a network that a question can ask for, such as `y[2,1]`."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerscope.analysis.backward import second_look
from layerscope.analysis.health import inactive_nodes
from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.analysis.traced_step import Chain, TracedStep
from layerscope.errors import LayerscopeError
from layerscope.names import listed
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.network import Network, Signals
from layerscope.project.lesson_progress import Situation
from layerscope.training.evaluation import Evaluation
from layerscope.training.examples import Examples

COUNTS = ("parameters", "weights", "biases", "nodes", "layers")
SCORES = tuple(
    f"{part}_{score}"
    for part in ("train", "validation")
    for score in ("loss", "accuracy", "rmse", "mae", "r2")
)
BACKWARD = ("loss", "g", "delta", "dw", "db", "new_w", "new_b")
_INDICES = {
    **dict.fromkeys(("x", "t", "constant"), ("[i]",)),
    **dict.fromkeys(("z", "y", "slope", "b", "g", "delta", "db", "new_b"), ("[l,j]",)),
    **dict.fromkeys(("w", "dw", "new_w"), ("[l,i,j]",)),
    **dict.fromkeys(("parameters", "weights", "biases", "nodes"), ("", "[l]")),
    **dict.fromkeys(("layers", "loss", "rate", "epochs", "dead_nodes", *SCORES), ("",)),
}


@dataclass(frozen=True)
class Quantity:
    name: str
    indices: tuple[int, ...] = ()
    """Layers and nodes count from 1."""

    @classmethod
    def named(cls, text: str) -> "Quantity":
        name = text.partition("[")[0].strip()
        if name not in _INDICES:
            raise LayerscopeError(f"“{name}” is no quantity. Use {listed(_INDICES)}.")
        indices = tuple(map(int, re.findall(r"-?\d+", text.partition("[")[2])))
        if len(indices) not in [len(re.findall(r"\w", form)) for form in _INDICES[name]]:
            forms = " or ".join(name + form for form in _INDICES[name])
            raise LayerscopeError(f"Write {forms}, not {text}.")
        return cls(name, indices)

    def __str__(self) -> str:
        return f"{self.name}[{','.join(map(str, self.indices))}]" if self.indices else self.name

    def as_(self, name: str) -> "Quantity":
        """Another quantity at the same place."""
        return Quantity(name, self.indices)

    def of_node(self, name: str) -> "Quantity":
        """A quantity of this node, or of the node that this weight feeds."""
        return Quantity(name, (self.indices[0], self.indices[-1]))


class Quantities:
    """Their values in one situation. `network` stands in for the run's own."""

    def __init__(self, situation: Situation, network: Network | None = None) -> None:
        self.situation, self.setup = situation, situation.run.setup
        self.network = network or situation.run.model.network.member(0)
        self.graph = self.network.graph

    def __getitem__(self, quantity: Quantity) -> float:
        with np.errstate(all="ignore"):
            return float(self._value(quantity))

    @cached_property
    def signals(self) -> Signals:
        return self.network.forward(self.setup.preparation.encode(np.array([self.situation.probe])))

    @cached_property
    def step(self) -> TracedStep:
        rows = self.signals.x, np.array([self.situation.target])
        examples = Examples.checked(rows, self.network, "probe's")
        return TracedStep.of(self.network, examples, self.setup.training)

    def node(self, quantity: Quantity) -> NodeRef:
        layer = self._checked(quantity, 0, len(self.graph.layers))
        number = self._checked(quantity, -1, self.graph.layers[layer].size)
        return NodeRef(self.graph.ids[layer + 1], number)

    def parameter(self, quantity: Quantity) -> Parameter:
        node, index = self.node(quantity), quantity.indices[0] - 1
        if len(quantity.indices) == 2:
            return Parameter(node)
        row = self._checked(quantity, 1, self.graph.fan_ins[index])
        return Parameter(node, source_of(self.graph, index, row))

    def chain(self, quantity: Quantity) -> Chain:
        return self.step.chain(self.node(quantity), 0)

    def signal_into(self, quantity: Quantity) -> float:
        """What the weight multiplies, or 1 for a bias."""
        return float(self.step.factors(self.parameter(quantity))[0][0])

    def _checked(self, quantity: Quantity, position: int, count: int) -> int:
        """One of its indices, counted from 0."""
        if not 1 <= quantity.indices[position] <= count:
            raise LayerscopeError(f"This {self.graph} network has no {quantity}.")
        return quantity.indices[position] - 1

    def _value(self, quantity: Quantity) -> float:
        graph, run = self.graph, self.situation.run
        match quantity.name:
            case "x":
                return float(self.signals.x[0, self._checked(quantity, 0, graph.inputs)])
            case "t":
                return self.situation.target[self._checked(quantity, 0, graph.outputs)]
            case "z" | "y" | "slope":
                return self._forward(quantity)
            case "w" | "b":
                return self.parameter(quantity).value(self.network)
            case "loss":
                return self.step.cost.loss
            case "g":
                return self.chain(quantity).g
            case "delta":
                return self.chain(quantity).delta
            case "dw" | "db":
                return self.parameter(quantity).value(self.step.rows.gradient)
            case "new_w" | "new_b":
                old = quantity.as_(quantity.name[-1])
                return self[old] - self[Quantity("rate")] * self[old.as_(f"d{old.name}")]
            case "rate":
                optimizer = self.setup.training.optimizer
                if optimizer.rate is None:
                    raise LayerscopeError(f"{optimizer.label} has no learning rate.")
                return optimizer.rate
            case "layers":
                return len(graph.layers)
            case "epochs":
                return run.state.epoch
            case "dead_nodes":
                signals = second_look(run.model.member(0), run.dataset)
                return sum(int(each.sum()) for each in inactive_nodes(graph, signals).dead.values())
            case "constant":
                return list(run.constants.values())[self._checked(quantity, 0, len(run.constants))]
        return self._count(quantity) if quantity.name in COUNTS else self._score(quantity)

    def _forward(self, quantity: Quantity) -> float:
        j, index = self.node(quantity).node, quantity.indices[0] - 1
        layer, z, y = self.graph.layers[index], self.signals.z[index][0], self.signals.y[index][0]
        if quantity.name != "slope":
            return float(z[j] if quantity.name == "z" else y[j])
        if layer.activation == "softmax":
            return float(y[j] * (1 - y[j]))
        return float(ACTIVATIONS[layer.activation].curve(z, layer.alpha)[1][j])

    def _count(self, quantity: Quantity) -> int:
        """Every member of an ensemble counts, or a goal could be met with many small networks."""
        graph = self.graph
        if quantity == Quantity("nodes", (0,)):
            return graph.inputs
        biases = np.array([layer.size if layer.bias else 0 for layer in graph.layers])
        each = {
            "parameters": np.array(graph.parameter_counts),
            "weights": np.array(graph.parameter_counts) - biases,
            "biases": biases,
            "nodes": np.array([layer.size for layer in graph.layers]),
        }[quantity.name]
        count = each[self._checked(quantity, 0, len(each))] if quantity.indices else each.sum()
        return int(count) * self.setup.ensemble

    def _score(self, quantity: Quantity) -> float:
        (part, score), setup = quantity.name.split("_"), self.setup
        dataset, model = self.situation.run.dataset, self.situation.run.model
        rows, classes = dataset.rows[part], bool(setup.preparation.classes)
        if not len(rows):
            raise LayerscopeError(f"There are no {part} rows to take {quantity} from.")
        if score == "loss":
            examples, measured = dataset.examples(part, setup.dtype), np.zeros((2, setup.ensemble))
            assert examples is not None
            Evaluation(model.network, examples, setup.training.loss).measure(measured)
            return float(measured[0].mean())
        if classes != (score == "accuracy"):
            raise LayerscopeError(f"These targets have no {quantity}.")
        true, outputs = dataset.raw_targets(rows), model.outputs_at(dataset, rows)
        if classes:
            return float(np.mean(model.preparation.chosen_classes(outputs) == true[:, 0]))
        errors = outputs - true
        if score == "r2":
            return float(np.mean(1 - (errors**2).mean(0) / true.var(0)))
        return float(np.sqrt(np.mean(errors**2)) if score == "rmse" else np.abs(errors).mean())
