"""Reading formulas such as `sin(2*t)` and laws such as `d(x,t) = -x`. None is run as code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import FUNCTIONS, Apply, Formula, Spacing, Step, Value
from layerscope.names import NameIndex, listed

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
_SIGN = 3
_DEEPEST = 100
_MOST_STEPS = 3000
_SPELLINGS = {"−": "-", "×": "*", "·": "*", "**": "^", "==": "=", "ln": "log"} | {
    spelling: sign for sign, rest in ((">", "≥"), ("<", "≤")) for spelling in (f"{sign}=", rest)
}
_CENTRAL_DIFFERENCES = {
    1: {-1: -0.5, 1: 0.5},
    2: {-1: 1.0, 0: -2.0, 1: 1.0},
    3: {-2: -0.5, -1: 1.0, 1: -1.0, 2: 0.5},
    4: {-2: 1.0, -1: -4.0, 0: 6.0, 1: -4.0, 2: 1.0},
}
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf'|(?P<name>{_NAME}|"(?:[^"]|"")*")|\*\*|[<>=]=|\S'
)


class FormulaError(LayerscopeError):
    place = 0
    """Of the mistake, in characters from the start."""


@dataclass(frozen=True)
class Law:
    """Its columns are the inputs and then the targets."""

    residual: Formula
    """Zero where the law holds."""
    difference: Formula
    """Between its first two sides."""
    equation: bool
    order: int
    """Of its highest derivative."""


def quoted(name: str) -> str:
    """A column's name as a formula spells it."""
    return name if re.fullmatch(_NAME, name) else '"' + name.replace('"', '""') + '"'


def parse(text: str, names: Sequence[str | None]) -> Formula:
    """`names` has None for each column that a formula may not use."""
    return _Parser(text, names, None).formula()


def parse_law(text: str, inputs: Sequence[str | None], targets: Sequence[str]) -> Law:
    return _Parser(text, [*inputs, *targets], len(inputs)).law()


class _Parser:
    """Each method appends steps, and returns the place of the last."""

    def __init__(self, text: str, names: Sequence[str | None], inputs: int | None) -> None:
        limits.FORMULA.check(len(text), "The formula")
        self._text, self._inputs, self._here = text, inputs, (0,) * (inputs or 0)
        self._tokens = list(_TOKEN.finditer(text))[::-1]
        self._columns = {name: index for index, name in enumerate(names) if name is not None}
        self._index = NameIndex(self._columns)
        self._steps: list[Step] = []
        self._order = self._highest = 0

    def formula(self) -> Formula:
        self._expression(0, 0)
        self._end()
        return Formula(tuple(self._steps))

    def law(self) -> Law:
        left, sign = self._expression(0, 0), self._next
        if sign not in ("=", "<", ">"):
            self._end()
            self._fail("=, >= or <= is missing")
        violations, difference = list[int](), Formula(())
        while self._next == sign and not (violations and sign == "="):  # as in 0 <= y <= 1
            self._tokens.pop()
            right = self._expression(0, 0)
            gap = self._apply("-", *((right, left) if sign == ">" else (left, right)))
            difference = difference if violations else Formula(tuple(self._steps))
            violations.append(gap if sign == "=" else self._apply("max", gap, self._add(0.0)))
            left = right
        self._end()
        for violation in violations[:-1]:
            self._apply("+", len(self._steps) - 1, violation)
        if not difference.leading_to(self._inputs or 0):
            self._fail("no target appears, so it says nothing about the network")
        return Law(Formula(tuple(self._steps)), difference, sign == "=", self._highest)

    def _end(self) -> None:
        if self._next in ("'", "′"):
            self._fail("write a derivative as d(x,t), and a second one as d(x,t,2)")
        if self._next == "(" and self._inputs is not None:
            self._fail(
                "* is missing; for a value at one point, such as x(0), add a row to the table"
            )
        if self._next in ("=", "<", ">", ")", ","):
            self._fail(f"“{self._tokens[-1][0]}” has no place here")
        if self._tokens:
            self._fail("an operator such as + or * is missing")

    def _expression(self, tighter_than: int, depth: int) -> int:
        if depth > _DEEPEST:
            self._fail(f"it nests more than {_DEEPEST} deep")
        left = self._operand(depth + 1)
        while _BINDING.get(operator := self._next, 0) > tighter_than:
            self._tokens.pop()
            right = self._expression(_BINDING[operator] - (operator == "^"), depth + 1)
            left = self._apply(operator, left, right)
        return left

    def _operand(self, depth: int) -> int:
        word = self._next
        if word in ("-", "+"):
            self._tokens.pop()
            inner = self._expression(_SIGN, depth)
            return self._apply("minus", inner) if word == "-" else inner
        if word == "(":
            self._tokens.pop()
            inner = self._expression(0, depth)
            self._expect(")", "a closing bracket is missing")
            return inner
        token = self._tokens[-1] if self._tokens else None
        if token is None or token.lastgroup is None:
            self._fail("a number, a column or a bracket is missing")
        if len(self._tokens) > 1 and self._tokens[-2][0] == "(":
            if word in FUNCTIONS:
                self._tokens.pop()
                return self._apply(word, self._operand(depth))
            if word == "d" and self._inputs is not None:
                return self._derivative(depth)
        if token.lastgroup == "number":
            step: Step = float(word.replace("−", "-"))
        elif word in ("pi", "π") and self._index.find(word) is None:
            step = np.pi
        else:
            step = Value(self._column(), self._here)
        self._tokens.pop()
        return self._add(step)

    def _derivative(self, depth: int) -> int:
        del self._tokens[-2:]
        start, outer, self._order = len(self._steps), self._order, 0
        self._expression(0, depth)
        self._expect(",", "a comma and an input are missing, as in d(x,t)")
        if (column := self._column()) >= len(self._here):
            self._fail("a derivative is taken by an input, and this is a target")
        self._tokens.pop()
        order = 1
        if self._next == ",":
            self._tokens.pop()
            if self._next not in map(str, _CENTRAL_DIFFERENCES):
                self._fail("the order must be 1, 2, 3 or 4")
            order = int(self._tokens.pop()[0])
        if self._order + order > max(_CENTRAL_DIFFERENCES):
            self._fail("derivatives go up to the fourth order")
        self._expect(")", "a closing bracket is missing")
        self._order = max(outer, self._order + order)
        self._highest = max(self._highest, self._order)
        return self._central_difference(start, column, order)

    def _central_difference(self, start: int, column: int, order: int) -> int:
        """Replaces the steps from `start` on by a weighted sum of shifted copies."""
        inner, total = self._steps[start:], None
        del self._steps[start:]
        for away, weight in _CENTRAL_DIFFERENCES[order].items():
            moved = len(self._steps) - start
            for step in inner:
                if isinstance(step, Value):
                    shift = (n + away * (i == column) for i, n in enumerate(step.shift))
                    step = replace(step, shift=tuple(shift))
                elif isinstance(step, Apply):
                    step = replace(step, operands=tuple(each + moved for each in step.operands))
                self._add(step)
            term = self._apply("*", len(self._steps) - 1, self._add(weight))
            total = term if total is None else self._apply("+", total, term)
        power = self._apply("^", self._add(Spacing(column)), self._add(float(order)))
        return self._apply("/", total or 0, power)

    def _column(self) -> int:
        word = self._tokens[-1][0] if self._tokens else ""
        name = word[1:-1].replace('""', '"') if word.startswith('"') else word
        found = self._index.find(name)
        if found is None:
            law = self._inputs is not None
            self._fail(
                f"“{name}” is not a number input{' or a target' * law}. "
                f"Use {listed(map(quoted, self._columns), 8)}, "
                f"and the functions {'d(x,t), ' * law}{', '.join(FUNCTIONS)}"
            )
        return list(self._columns.values())[found]

    def _add(self, step: Step) -> int:
        if len(self._steps) >= _MOST_STEPS:
            self._fail(f"with its derivatives written out, it passes {_MOST_STEPS:,} steps")
        self._steps.append(step)
        return len(self._steps) - 1

    def _apply(self, operation: str, *operands: int) -> int:
        return self._add(Apply(operation, operands))

    def _expect(self, word: str, problem: str) -> None:
        if self._next != word:
            self._fail(problem)
        self._tokens.pop()

    @property
    def _next(self) -> str:
        word = self._tokens[-1][0].lower() if self._tokens else ""
        return _SPELLINGS.get(word, word)

    def _fail(self, problem: str) -> NoReturn:
        place = self._tokens[-1].start() if self._tokens else len(self._text)
        marked = f"{self._text[max(0, place - 30) : place]}▸{self._text[place : place + 30]}"
        error = FormulaError(f"In the formula {marked}, at character {place + 1}: {problem}.")
        error.place = place
        raise error
