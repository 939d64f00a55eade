"""Carrying out a formula's derivatives by the chain rule, until only the targets' are left."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import (
    OPERATIONS,
    Apply,
    Constant,
    Derivative,
    Formula,
    Node,
    Value,
)

_MOST_NODES = 3000
_NAMES = {operation.function: name for name, operation in OPERATIONS.items()}


@dataclass(frozen=True)
class Partial(Value):
    """A partial derivative of a target, or of its logarithm if it is fitted as one."""

    orders: tuple[int, ...]
    """For each input. With all at 0 it is the value itself."""


def differentiated(formula: Formula, inputs: int, logs: tuple[bool, ...]) -> Formula:
    """Without `Derivative` nodes. Its targets, one for each of `logs`, become `Partial` nodes."""
    builder, places = _Builder(), list[int]()
    for node in formula.nodes:
        if isinstance(node, Derivative):
            place = places[node.operand]
            for _ in range(node.order):
                place = builder.derivative(place, node.column)
        elif isinstance(node, Apply):
            place = builder.apply(node.operation, *(places[each] for each in node.operands))
        elif isinstance(node, Value) and 0 <= node.column - inputs < len(logs):
            place = builder.add(Partial(node.column, (0,) * inputs))
            if logs[node.column - inputs]:
                place = builder.apply("exp", place)
        else:
            place = builder.add(node)
        places.append(place)
    return builder.formula(places[-1])


class _Builder:
    """Keeps each subexpression once. Methods take and return places among its nodes."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._places: dict[Node, int] = {}
        self._derivatives: dict[tuple[int, int], int] = {}
        self._zero, self._one = self.add(Constant(0.0)), self.add(Constant(1.0))

    def add(self, node: Node) -> int:
        if node not in self._places:
            if len(self._nodes) >= _MOST_NODES:
                raise LayerscopeError(
                    f"With its derivatives written out, a term passes {_MOST_NODES:,} steps."
                )
            self._places[node] = len(self._nodes)
            self._nodes.append(node)
        return self._places[node]

    def apply(self, operation: str, *operands: int) -> int:
        numbers = [n.value for each in operands if isinstance(n := self._nodes[each], Constant)]
        if len(numbers) == len(operands):
            with np.errstate(all="ignore"):
                return self.add(Constant(float(OPERATIONS[operation].function(*numbers))))
        first, last = operands[0], operands[-1]
        if operation == "*" and self._zero in operands:
            return self._zero
        if (operation, first) in (("*", self._one), ("+", self._zero)):
            return last
        if (operation, last) in (("*", self._one), ("^", self._one), ("+", self._zero)):
            return first
        if (operation, last) == ("^", self._zero):
            return self._one
        inner = self._nodes[first]
        if operation == "log" and isinstance(inner, Apply) and inner.operation == "exp":
            return inner.operands[0]
        return self.add(Apply(operation, operands))

    def derivative(self, place: int, column: int) -> int:
        # In order, and not by recursion: a long sum would nest too deep.
        for each in self._needed(place):
            if (each, column) not in self._derivatives:
                self._derivatives[each, column] = self._chain_rule(each, column)
        return self._derivatives[place, column]

    def _chain_rule(self, place: int, column: int) -> int:
        node = self._nodes[place]
        if isinstance(node, Partial):
            orders = list(node.orders)
            orders[column] += 1
            return self.add(replace(node, orders=tuple(orders)))
        if not isinstance(node, Apply):
            return self._one if node == Value(column) else self._zero
        total, symbols = self._zero, [_Symbol(self, each) for each in (place, *node.operands)]
        for operand, rule in zip(node.operands, OPERATIONS[node.operation].slopes, strict=True):
            if (inner := self._derivatives[operand, column]) != self._zero:
                share = self.apply("*", self.place_of(rule(*symbols)), inner)
                total = self.apply("+", total, share)
        return total

    def place_of(self, value: Any) -> int:
        return value.place if isinstance(value, _Symbol) else self.add(Constant(float(value)))

    def _needed(self, result: int) -> list[int]:
        """The nodes that `result` is made from, in order."""
        needed = {result}
        for place in range(result, -1, -1):
            if place in needed and isinstance(node := self._nodes[place], Apply):
                needed.update(node.operands)
        return sorted(needed)

    def formula(self, result: int) -> Formula:
        moved = {old: new for new, old in enumerate(self._needed(result))}
        nodes = [self._nodes[place] for place in moved]
        for place, node in enumerate(nodes):
            if isinstance(node, Apply):
                nodes[place] = replace(node, operands=tuple(moved[k] for k in node.operands))
        return Formula(tuple(nodes))


class _Symbol(NDArrayOperatorsMixin):
    """Stands in for an array in an operation's rule of derivation, which so builds nodes."""

    def __init__(self, builder: _Builder, place: int) -> None:
        self._builder, self.place = builder, place

    def __array_ufunc__(self, function: np.ufunc, method: Any, *operands: Any, **_: Any) -> Any:
        builder = self._builder
        return _Symbol(builder, builder.apply(_NAMES[function], *map(builder.place_of, operands)))
