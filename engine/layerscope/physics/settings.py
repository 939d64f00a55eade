"""The terms, ranges and unknown constants as the user gave them."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.formulas.differentiation import Partial, differentiated
from layerscope.formulas.formula import Apply, Derivative, Formula, Value
from layerscope.formulas.parsing import Law, parse, parse_law
from layerscope.model.preparation import Preparation
from layerscope.names import NameIndex, listed, plain
from layerscope.settings import Settings, Spec, setting

_FARTHEST_END = 1e150
"""As for a table's numbers: its square is still finite."""


@dataclass(frozen=True)
class Term(Settings):
    formula: str
    weight: float = setting(
        1.0,
        Spec(
            "Weight",
            "How much the term counts beside the data. It is scaled so that 1 suits any units. "
            "At 0 it is only measured.",
            least=0,
            most=1e6,
            option="physics-weight",
        ),
    )


@dataclass(frozen=True)
class Range:
    name: str
    low: float
    high: float

    def __post_init__(self) -> None:
        if not (self.low <= self.high and math.isfinite(self.high - self.low)):
            raise LayerscopeError(f"The range of “{self.name}” must run from low to high.")
        if max(-self.low, self.high) > _FARTHEST_END:
            raise LayerscopeError(f"The range of “{self.name}” must lie within ±{_FARTHEST_END:g}.")

    @classmethod
    def parse(cls, text: str) -> "Range":
        name, _, ends = str(text).rpartition("=")
        try:
            low, high = map(_number, re.split(r":|\.\.| to ", ends))
        except (ValueError, LayerscopeError):
            name = ""
        if not name.strip():
            raise LayerscopeError(
                f"A range is an input and two numbers, as in t=0:8; not {text!r}."
            )
        return cls(name.strip().strip('"'), low, high)

    def __str__(self) -> str:
        return f"{self.name}={self.low:.12g}:{self.high:.12g}"


@dataclass(frozen=True)
class UnknownConstant:
    name: str
    start: float | None = None

    def __post_init__(self) -> None:
        if not self.name.strip() or not math.isfinite(self.start or 0):
            raise LayerscopeError("A constant has a name, and a finite start if any, as in k=0.5.")

    @classmethod
    def parse(cls, text: str) -> "UnknownConstant":
        name, equals, start = str(text).partition("=")
        try:
            return cls(name.strip().strip('"'), _number(start) if equals else None)
        except LayerscopeError:
            raise LayerscopeError(
                f"A constant is a name, or a name and a start, as in k=0.5; not {text!r}."
            ) from None

    def __str__(self) -> str:
        return self.name if self.start is None else f"{self.name}={self.start:.12g}"


def _number(text: str) -> float:
    """Such as 0.5, or 2*pi."""
    with np.errstate(all="ignore"):
        return float(parse(text, ())(np.empty((1, 0))).item())


@dataclass(frozen=True)
class Physics:
    terms: tuple[Term, ...] = ()
    ranges: tuple[Range, ...] = ()
    """Where the terms hold. Any other input keeps the range of the training rows."""
    constants: tuple[UnknownConstant, ...] = ()
    standalone: bool = False
    """Whether the terms alone define the solution, with no table."""

    def __post_init__(self) -> None:
        limits.TERMS.check(len(self.terms), "The cost")
        limits.UNKNOWNS.check(len(self.constants), "The cost")
        if len({term.formula for term in self.terms}) < len(self.terms):
            raise LayerscopeError("That term is already there.")
        if len({plain(each.name) for each in self.ranges}) < len(self.ranges):
            raise LayerscopeError("An input can have only one range.")
        if len({each.name for each in self.constants}) < len(self.constants):
            raise LayerscopeError("That constant is already there.")

    def __bool__(self) -> bool:
        return bool(self.terms)

    def laws(self, preparation: Preparation) -> list[Law]:
        """The terms, parsed, and with their derivatives carried out."""
        inputs = tuple(v.name if v.categories is None else None for v in preparation.inputs)
        targets = tuple((target.name, target.log) for target in preparation.targets)
        constants = tuple(each.name for each in self.constants)
        return [_law(term.formula, inputs, targets, constants) for term in self.terms]

    def check(self, preparation: Preparation) -> None:
        if self.terms and preparation.classes:
            raise LayerscopeError("Physics terms are for quantities, and this task has classes.")
        columns = (*preparation.inputs, *preparation.targets)
        for constant in self.constants:
            if any(constant.name == column.name for column in columns):
                raise LayerscopeError(f"“{constant.name}” is a column, so it cannot be a constant.")
        laws = self.laws(preparation)
        for place, constant in enumerate(self.constants):
            if not any(place in law.constants for law in laws):
                raise LayerscopeError(f"The constant “{constant.name}” appears in no term.")
        for law in laws:
            for column, value in law.at:
                if columns[column].log and value <= 0:
                    raise LayerscopeError(
                        f"“{columns[column].name}” goes in as a log, so must stay above 0."
                    )
        self.bounds(preparation)

    def order(self, preparation: Preparation) -> int:
        """Of the highest derivative."""
        return max((law.order for law in self.laws(preparation)), default=0)

    def to_solve(self, preparation: Preparation) -> bool:
        """Whether the terms define the solution. Bounds, trends and the like only guide a fit."""
        if self.standalone or self.constants:
            return bool(self.terms)
        return any(law.equation and law.order and not law.at for law in self.laws(preparation))

    def solved_ranges(self, preparation: Preparation) -> tuple[tuple[float, float], ...]:
        """The bounds, if the terms define the solution and no equation is only measured."""
        pairs = zip(self.terms, self.laws(preparation), strict=True)
        if self.to_solve(preparation) and all(term.weight for term, law in pairs if law.equation):
            return tuple((float(low), float(high)) for low, high in self.bounds(preparation))
        return ()

    def bounds(self, preparation: Preparation) -> list[tuple[float, float]]:
        """For each input. The terms reach from the rows to any condition beyond them."""
        inputs = preparation.inputs
        found = [(variable.low, variable.high) for variable in inputs]
        held = [pair for law in self.laws(preparation) for pair in law.at]
        for column, value in held:
            found[column] = min(found[column][0], value), max(found[column][1], value)
        index = NameIndex(variable.name for variable in inputs) if self.ranges else None
        for each in self.ranges:
            place = index.find(each.name) if index else None
            if place is None or inputs[place].categories is not None:
                names = listed(v.name for v in inputs if v.categories is None)
                raise LayerscopeError(f"“{each.name}” has no range: the number inputs are {names}.")
            if inputs[place].log and each.low <= 0:
                raise LayerscopeError(f"“{each.name}” goes in as a log, so must stay above 0.")
            slack = 1e-4 * (each.high - each.low)  # as for 0:3.14159 and at x=pi
            for column, value in held:
                if column == place and not each.low - slack <= value <= each.high + slack:
                    raise LayerscopeError(
                        f"A condition at {each.name}={value:g} lies outside the range {each}."
                    )
            found[place] = each.low, each.high
        return found


@lru_cache(256)
def _law(
    text: str,
    inputs: tuple[str | None, ...],
    targets: tuple[tuple[str, bool], ...],
    constants: tuple[str, ...],
) -> Law:
    """`targets` are names, each with whether it is fitted as a logarithm."""
    names, logs = zip(*targets, strict=True)
    law = parse_law(text, inputs, names, constants)
    nodes = law.residual.nodes
    logged = [nodes[n.operands[0]] for n in nodes if isinstance(n, Apply) and n.operation == "log"]
    for column, (name, log) in enumerate(targets, len(inputs)):
        if Value(column) in logged and not log:
            raise LayerscopeError(
                f"The network's “{name}” could fall below zero, where it has no log. "
                "Fit it as a log: with --log, or Log under Columns."
            )
    law = _relative_to_logged_target(law, len(inputs), logs)
    residual, difference = (
        differentiated(formula, len(inputs), logs) for formula in (law.residual, law.difference)
    )
    if not any(isinstance(node, Partial) for node in difference.nodes):
        raise LayerscopeError(f"{text} does not change with the targets.")
    return replace(law, residual=residual, difference=difference)


def _relative_to_logged_target(law: Law, inputs: int, logs: tuple[bool, ...]) -> Law:
    """Divided by a target that it differentiates and that is fitted as a logarithm.

    Such a target spans decades. Undivided, y′ − y could be made small just by shrinking y.
    """
    nodes = law.difference.nodes
    logged = [Value(column) for column, log in enumerate(logs, inputs) if log]
    for node in nodes:
        operand = nodes[node.operand] if isinstance(node, Derivative) else None
        if operand is not None and operand in logged:
            residual, difference = (
                Formula((*each, operand, Apply("/", (len(each) - 1, len(each)))))
                for each in (law.residual.nodes, nodes)
            )
            return replace(law, residual=residual, difference=difference)
    return law
