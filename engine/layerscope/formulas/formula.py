"""A formula as a list of steps, which can be worked out, differentiated or translated."""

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
    "max": _entry(np.maximum, "Max", lambda r, a, b: a > b, lambda r, a, b: a <= b),
}

Shift = tuple[int, ...]
"""For each column, how many spacings away from the point a value is taken."""


@dataclass(frozen=True)
class Value:
    column: int
    shift: Shift


@dataclass(frozen=True)
class Spacing:
    """The distance between the points of a central difference along a column."""

    column: int


@dataclass(frozen=True)
class Apply:
    operation: str
    operands: tuple[int, ...]
    """The places of earlier steps."""


Step = float | Value | Spacing | Apply


@dataclass(frozen=True)
class Formula:
    steps: tuple[Step, ...]
    """The last gives the result."""

    def __call__(self, rows: Array) -> Array:
        """For rows × columns, a value for each row."""
        return np.broadcast_to(self.worked(lambda leaf: rows[:, leaf.column])[-1], len(rows))

    def worked(self, look_up: Callable[[Value | Spacing], Array]) -> list[Array]:
        """The value of every step."""
        values: list[Array] = []
        for step in self.steps:
            if isinstance(step, Apply):
                operands = [values[place] for place in step.operands]
                values.append(OPERATIONS[step.operation].function(*operands))
            else:
                values.append(np.array(step) if isinstance(step, float) else look_up(step))
        return values

    def leading_to(self, first_column: int) -> set[int]:
        """The places of the steps that hang on a column from `first_column` on."""
        found: set[int] = set()
        for place, step in enumerate(self.steps):
            if isinstance(step, Apply):
                if not found.isdisjoint(step.operands):
                    found.add(place)
            elif isinstance(step, Value) and step.column >= first_column:
                found.add(place)
        return found

    def slopes(
        self, values: list[Array], start: Array, wanted: set[int]
    ) -> list[tuple[Value, Array]]:
        """The chain rule, from `start` at the result back through the `wanted` steps."""
        back, found = {len(values) - 1: start}, []
        for place in sorted(wanted, reverse=True):
            step, slope = self.steps[place], back.get(place)
            if slope is not None and isinstance(step, Value):
                found.append((step, slope))
            elif slope is not None and isinstance(step, Apply):
                operands = [values[each] for each in step.operands]
                rules = OPERATIONS[step.operation].slopes
                for each, rule in zip(step.operands, rules, strict=True):
                    if each in wanted:
                        share = slope * rule(values[place], *operands)
                        back[each] = back[each] + share if each in back else share
        return found
