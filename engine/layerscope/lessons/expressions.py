"""Formulas over a network's quantities, and numbers as students type them. None is run as code."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import FUNCTIONS, Formula
from layerscope.formulas.parsing import names_in, parse
from layerscope.lessons.quantities import Quantity

LookUp = Callable[[Quantity], float]
PLACEHOLDER = re.compile(r"\{\{([^{}\\]+)\}\}")
_INDEXED = re.compile(r"\b[a-z_]+ ?\[[-\d, ]*\]")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s]\d{3})+")
_COMPARISONS = {">=": "≥", "<=": "≤"}


@dataclass(frozen=True)
class Expression:
    formula: Formula
    quantities: tuple[Quantity, ...]

    @classmethod
    def of(cls, text: str) -> "Expression":
        text = _INDEXED.sub(r'"\g<0>"', text)  # in quotes, the parser takes any name for a column
        known = (*FUNCTIONS, "ln", "pi", "π")
        names = [name for name in dict.fromkeys(names_in(text)) if name not in known]
        quantities = tuple(map(Quantity.named, names))
        return cls(parse(text, names), quantities)

    def value(self, look_up: LookUp) -> float:
        row = np.array([[look_up(each) for each in self.quantities]])
        with np.errstate(all="ignore"):
            return float(self.formula(row)[0])

    @property
    def single(self) -> Quantity | None:
        """The quantity, if the formula is nothing more."""
        return self.quantities[0] if self.quantities and len(self.formula.nodes) == 1 else None


@dataclass(frozen=True)
class Condition:
    """A part of a goal, such as `parameters <= 60`."""

    subject: str
    left: Expression
    sign: str
    right: Expression

    @classmethod
    def of(cls, text: str) -> "Condition":
        parts = [part.strip() for part in re.split(r"(>=|<=|[≥≤<>])", text)]
        if len(parts) != 3:
            raise LayerscopeError(f"The goal “{text}” needs one comparison, with >= or <=.")
        left, sign, right = parts
        return cls(left, Expression.of(left), _COMPARISONS.get(sign, sign), Expression.of(right))

    def holds(self, look_up: LookUp) -> bool:
        gap = self.left.value(look_up) - self.right.value(look_up)
        return {"≥": gap >= 0, "≤": gap <= 0, ">": gap > 0, "<": gap < 0}[self.sign]


def typed_number(text: str, is_count: bool = False) -> float:
    """It may be a sum or a percentage. In a count, 1,202 is over a thousand."""
    text = text.strip().replace("–", "-")
    if is_count and _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    try:
        formula = parse(text.replace(",", ".").replace("%", "/100"), [])
    except LayerscopeError:
        value = math.nan
    else:
        value = Expression(formula, ()).value(lambda _: math.nan)
    if not math.isfinite(value):
        raise LayerscopeError("Type a number, such as −0.25, 0,5 or 1/3.")
    return value


def written(value: float) -> str:
    """To four decimals, or to four digits where that would hide it."""
    if value and not 1e-3 <= abs(value) < 1e9:
        return f"{value:.4g}".replace("-", "−")
    return f"{value:z.4f}".rstrip("0").removesuffix(".").replace("-", "−")


def filled_in(text: str, look_up: LookUp) -> str:
    """With the value of each {{formula}}, or "?" where the network has no such quantity."""

    def value(match: re.Match[str]) -> str:
        try:
            return written(Expression.of(match[1]).value(look_up))
        except LayerscopeError:
            return "?"

    return PLACEHOLDER.sub(value, text)
