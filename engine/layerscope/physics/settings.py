"""The terms and ranges as the user gave them."""

import math
import re
from dataclasses import dataclass

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import Apply, Value
from layerscope.formulas.parsing import Law, parse_law
from layerscope.model.preparation import Preparation
from layerscope.names import NameIndex, listed, plain
from layerscope.physics.finite_differences import discretise
from layerscope.settings import Settings, Spec, setting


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

    def law(self, preparation: Preparation) -> Law:
        inputs = [v.name if v.categories is None else None for v in preparation.inputs]
        return parse_law(self.formula, inputs, [target.name for target in preparation.targets])


@dataclass(frozen=True)
class Range:
    name: str
    low: float
    high: float

    def __post_init__(self) -> None:
        if not (self.low <= self.high and math.isfinite(self.high - self.low)):
            raise LayerscopeError(f"The range of “{self.name}” must run from low to high.")

    @classmethod
    def parse(cls, text: str) -> "Range":
        name, _, ends = str(text).rpartition("=")
        try:
            low, high = map(float, re.split(r":|\.\.| to ", ends.replace("−", "-")))
        except ValueError:
            name = ""
        if not name.strip():
            raise LayerscopeError(
                f"A range is an input and two numbers, as in t=0:8; not {text!r}."
            )
        return cls(name.strip().strip('"'), low, high)

    def __str__(self) -> str:
        return f"{self.name}={self.low:.12g}:{self.high:.12g}"


@dataclass(frozen=True)
class Physics:
    terms: tuple[Term, ...] = ()
    ranges: tuple[Range, ...] = ()
    """Where the terms hold. For any other input, that is the range of the training rows."""

    def __post_init__(self) -> None:
        limits.TERMS.check(len(self.terms), "The cost")
        if len({term.formula for term in self.terms}) < len(self.terms):
            raise LayerscopeError("That term is already there.")
        if len({plain(each.name) for each in self.ranges}) < len(self.ranges):
            raise LayerscopeError("An input can have only one range.")

    def __bool__(self) -> bool:
        return bool(self.terms)

    def check(self, preparation: Preparation) -> None:
        if self.terms and preparation.classes:
            raise LayerscopeError("Physics terms are for quantities, and this task has classes.")
        columns = (*preparation.inputs, *preparation.targets)
        for term in self.terms:
            # Discretising also refuses a law that grows too long.
            nodes = discretise(term.law(preparation), len(preparation.inputs)).residual.nodes
            logged = (
                nodes[node.operands[0]]
                for node in nodes
                if isinstance(node, Apply) and node.operation == "log"
            )
            for column in (each.column for each in logged if isinstance(each, Value)):
                if column >= len(preparation.inputs) and not columns[column].log:
                    raise LayerscopeError(
                        f"The network's “{columns[column].name}” could fall below zero, "
                        "where it has "
                        "no log. Fit it as a log: with --log, or Log under Columns."
                    )
        self.bounds(preparation)

    def order(self, preparation: Preparation) -> int:
        """Of the highest derivative."""
        return max((term.law(preparation).order for term in self.terms), default=0)

    def differential(self, preparation: Preparation) -> list[str]:
        """The terms that are differential equations."""
        return [t.formula for t in self.terms if (law := t.law(preparation)).equation and law.order]

    def bounds(self, preparation: Preparation) -> list[tuple[float, float]]:
        """For each input."""
        inputs = preparation.inputs
        found = [(variable.low, variable.high) for variable in inputs]
        index = NameIndex(variable.name for variable in inputs) if self.ranges else None
        for each in self.ranges:
            place = index.find(each.name) if index else None
            if place is None or inputs[place].categories is not None:
                names = listed(v.name for v in inputs if v.categories is None)
                raise LayerscopeError(f"“{each.name}” has no range: the number inputs are {names}.")
            if inputs[place].log and each.low <= 0:
                raise LayerscopeError(f"“{each.name}” goes in as a log, so must stay above 0.")
            found[place] = each.low, each.high
        return found
