"""Replacing a law's derivatives by central differences.

With a spacing h, d(u,t) becomes (u(t + h) − u(t − h)) / 2h. A law then needs only the network's
outputs at neighbouring points, and its gradient comes from the ordinary backward pass.
"""

from dataclasses import dataclass, replace

from layerscope.formulas.formula import Apply, Constant, Derivative, Formula, Node, Value
from layerscope.formulas.parsing import FormulaError, Law

_STENCILS = {
    1: {-1: -0.5, 1: 0.5},
    2: {-1: 1.0, 0: -2.0, 1: 1.0},
    3: {-2: -0.5, -1: 1.0, 1: -1.0, 2: 0.5},
    4: {-2: 1.0, -1: -4.0, 0: 6.0, 1: -4.0, 2: 1.0},
}
"""For each order n, the weights wₖ in u⁽ⁿ⁾(t) ≈ Σ wₖ u(t + k h) / hⁿ. The error goes as h²."""
_MOST_NODES = 3000


@dataclass(frozen=True)
class ShiftedValue(Value):
    """A column's value at a neighbour of the point."""

    shift: tuple[int, ...]
    """For each input, how many spacings the neighbour lies from the point."""


@dataclass(frozen=True)
class Spacing(Value):
    """The distance h between neighbours along an input."""


def discretise(law: Law, inputs: int) -> Law:
    """The law without `Derivative` nodes. Each `Value` is a `ShiftedValue` or a `Spacing`."""
    return replace(
        law,
        residual=_Expansion(law.text, inputs).of(law.residual),
        difference=_Expansion(law.text, inputs).of(law.difference),
    )


class _Expansion:
    """Builds one new formula. A method that appends nodes returns the place of the last."""

    def __init__(self, text: str, inputs: int) -> None:
        self._text, self._inputs = text, inputs
        self._nodes: list[Node] = []
        self._position = 0
        """In the text, of the latest derivative."""

    def of(self, formula: Formula) -> Formula:
        # For each old node, where its subexpression starts and ends among the new nodes.
        starts: list[int] = []
        ends: list[int] = []
        for node in formula.nodes:
            if isinstance(node, Derivative):
                start = starts[node.operand]
                end = self._central_difference(node, start)
            elif isinstance(node, Apply):
                start = min(starts[each] for each in node.operands)
                end = self._apply(node.operation, *(ends[each] for each in node.operands))
            elif isinstance(node, Value):
                start = end = self._add(ShiftedValue(node.column, (0,) * self._inputs))
            else:
                start = end = self._add(node)
            starts.append(start)
            ends.append(end)
        return Formula(tuple(self._nodes))

    def _central_difference(self, derivative: Derivative, start: int) -> int:
        """Replaces the operand, the nodes from `start` on, by a weighted sum of shifted copies."""
        self._position = derivative.position
        operand = self._nodes[start:]
        del self._nodes[start:]
        total = None
        for spacings, weight in _STENCILS[derivative.order].items():
            offset = len(self._nodes) - start
            for node in operand:
                self._add(_shifted(node, derivative.column, spacings, offset))
            term = self._apply("*", len(self._nodes) - 1, self._add(Constant(weight)))
            total = term if total is None else self._apply("+", total, term)
        assert total is not None
        spacing = self._add(Spacing(derivative.column))
        power = self._apply("^", spacing, self._add(Constant(float(derivative.order))))
        return self._apply("/", total, power)

    def _apply(self, operation: str, *operands: int) -> int:
        return self._add(Apply(operation, operands))

    def _add(self, node: Node) -> int:
        if len(self._nodes) >= _MOST_NODES:
            problem = f"with its derivatives written out, it passes {_MOST_NODES:,} steps"
            raise FormulaError.at(self._text, self._position, problem)
        self._nodes.append(node)
        return len(self._nodes) - 1


def _shifted(node: Node, column: int, spacings: int, offset: int) -> Node:
    """The node for a copy `offset` places later, which reads `spacings` further along `column`."""
    if isinstance(node, ShiftedValue):
        shift = list(node.shift)
        shift[column] += spacings
        return replace(node, shift=tuple(shift))
    if isinstance(node, Apply):
        return replace(node, operands=tuple(each + offset for each in node.operands))
    return node
