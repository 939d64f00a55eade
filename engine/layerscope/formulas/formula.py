"""A formula as a list of nodes, which can be evaluated, differentiated or translated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array


@dataclass(frozen=True)
class Operation:
    function: np.ufunc
    onnx: str
    slopes: tuple[Callable[..., Array | float], ...]
    """The derivative by each operand, from the result and the operands."""


def _entry(function: np.ufunc, onnx: str, *slopes: Callable[..., Array | float]) -> Operation:
    return Operation(function, onnx, slopes)


FUNCTIONS = {
    "sin": _entry(np.sin, "Sin", lambda r, a: np.cos(a)),
    "cos": _entry(np.cos, "Cos", lambda r, a: -np.sin(a)),
    "tan": _entry(np.tan, "Tan", lambda r, a: 1 + r * r),
    "tanh": _entry(np.tanh, "Tanh", lambda r, a: 1 - r * r),
    "exp": _entry(np.exp, "Exp", lambda r, a: r),
    "log": _entry(np.log, "Log", lambda r, a: 1 / a),
    "sqrt": _entry(np.sqrt, "Sqrt", lambda r, a: 0.5 / r),
    "abs": _entry(np.absolute, "Abs", lambda r, a: np.sign(a)),
}
OPERATIONS = FUNCTIONS | {
    "+": _entry(np.add, "Add", lambda r, a, b: 1, lambda r, a, b: 1),
    "-": _entry(np.subtract, "Sub", lambda r, a, b: 1, lambda r, a, b: -1),
    "*": _entry(np.multiply, "Mul", lambda r, a, b: b, lambda r, a, b: a),
    "/": _entry(np.divide, "Div", lambda r, a, b: 1 / b, lambda r, a, b: -r / b),
    "^": _entry(np.power, "Pow", lambda r, a, b: b * a ** (b - 1), lambda r, a, b: r * np.log(a)),
    "minus": _entry(np.negative, "Neg", lambda r, a: -1),
    "sign": _entry(np.sign, "Sign", lambda r, a: 0),
    "max": _entry(np.maximum, "Max", lambda r, a, b: a > b, lambda r, a, b: a <= b),
}


@dataclass(frozen=True)
class Constant:
    value: float


@dataclass(frozen=True)
class Value:
    """A number that the caller supplies for a column."""

    column: int


@dataclass(frozen=True)
class Apply:
    operation: str
    operands: tuple[int, ...]
    """The places of earlier nodes."""


@dataclass(frozen=True)
class Derivative:
    operand: int
    """The place of an earlier node."""
    column: int
    """The input by which it is taken."""
    order: int


Node = Constant | Value | Apply | Derivative


@dataclass(frozen=True)
class Formula:
    nodes: tuple[Node, ...]
    """In postfix order: each follows its operands, and the last gives the result."""

    def __call__(self, rows: Array) -> Array:
        """For rows × columns, a value for each row."""
        return np.broadcast_to(self.evaluate(lambda leaf: rows[:, leaf.column])[-1], len(rows))

    def evaluate(self, look_up: Callable[[Value], Array]) -> list[Array]:
        """The value of every node. Derivatives must first be replaced by arithmetic."""
        values: list[Array] = []
        for node in self.nodes:
            if isinstance(node, Apply):
                operands = [values[place] for place in node.operands]
                values.append(OPERATIONS[node.operation].function(*operands))
            elif isinstance(node, Constant):
                values.append(np.array(node.value))
            else:
                assert isinstance(node, Value)
                values.append(look_up(node))
        return values

    def dependent_nodes(self, first_column: int) -> set[int]:
        """The places of the nodes that depend on a column from `first_column` on."""
        found: set[int] = set()
        for place, node in enumerate(self.nodes):
            if isinstance(node, Apply):
                depends = not found.isdisjoint(node.operands)
            elif isinstance(node, Derivative):
                depends = node.operand in found
            else:
                depends = isinstance(node, Value) and node.column >= first_column
            if depends:
                found.add(place)
        return found

    def slopes(
        self, values: list[Array], start: Array, wanted: set[int]
    ) -> list[tuple[Value, Array]]:
        """The chain rule, from `start` at the result back through the `wanted` nodes."""
        back, found = {len(values) - 1: start}, []
        for place in sorted(wanted, reverse=True):
            node, slope = self.nodes[place], back.get(place)
            if slope is not None and isinstance(node, Value):
                found.append((node, slope))
            elif slope is not None and isinstance(node, Apply):
                operands = [values[each] for each in node.operands]
                rules = OPERATIONS[node.operation].slopes
                for each, rule in zip(node.operands, rules, strict=True):
                    if each in wanted:
                        share = slope * rule(values[place], *operands)
                        back[each] = back[each] + share if each in back else share
        return found
