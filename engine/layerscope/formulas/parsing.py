"""Reading formulas such as `sin(2*t)` and laws such as `d(x,t) = -x`. None is run as code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn, Self

import numpy as np

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import FUNCTIONS, Apply, Constant, Derivative, Formula, Node, Value
from layerscope.names import NameIndex, listed

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
_SIGN = 3
_DEEPEST = 100
_ORDERS = (1, 2, 3, 4)
_SPELLINGS = {"−": "-", "×": "*", "·": "*", "**": "^", "==": "=", "ln": "log"} | {
    spelling: sign for sign, rest in ((">", "≥"), ("<", "≤")) for spelling in (f"{sign}=", rest)
}
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf'|(?P<name>{_NAME}|"(?:[^"]|"")*")|\*\*|[<>=]=|\S'
)


class FormulaError(LayerscopeError):
    place = 0
    """Of the mistake, in characters from the start."""

    @classmethod
    def at(cls, text: str, place: int, problem: str) -> Self:
        marked = f"{text[max(0, place - 30) : place]}▸{text[place : place + 30]}"
        error = cls(f"In the formula {marked}, at character {place + 1}: {problem}.")
        error.place = place
        return error


@dataclass(frozen=True)
class Law:
    """Its columns are the inputs and then the targets."""

    text: str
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
    """Each method appends nodes, and returns the place of the last."""

    def __init__(self, text: str, names: Sequence[str | None], inputs: int | None) -> None:
        limits.FORMULA.check(len(text), "The formula")
        self._text, self._inputs = text, inputs
        self._tokens = list(_TOKEN.finditer(text))[::-1]
        self._columns = {name: index for index, name in enumerate(names) if name is not None}
        self._index = NameIndex(self._columns)
        self._nodes: list[Node] = []
        self._order = self._highest = 0

    def formula(self) -> Formula:
        self._expression(0, 0)
        self._end()
        return Formula(tuple(self._nodes))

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
            difference = difference if violations else Formula(tuple(self._nodes))
            if sign == "=":
                violations.append(gap)
            else:
                violations.append(self._apply("max", gap, self._add(Constant(0.0))))
            left = right
        self._end()
        for violation in violations[:-1]:
            self._apply("+", len(self._nodes) - 1, violation)
        if not difference.dependent_nodes(self._inputs or 0):
            self._fail("no target appears, so it says nothing about the network")
        return Law(self._text, Formula(tuple(self._nodes)), difference, sign == "=", self._highest)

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
            node: Node = Constant(float(word.replace("−", "-")))
        elif word in ("pi", "π") and self._index.find(word) is None:
            node = Constant(np.pi)
        else:
            node = Value(self._column())
        self._tokens.pop()
        return self._add(node)

    def _derivative(self, depth: int) -> int:
        position = self._tokens[-1].start()
        del self._tokens[-2:]
        outer, self._order = self._order, 0
        operand = self._expression(0, depth)
        self._expect(",", "a comma and an input are missing, as in d(x,t)")
        if (column := self._column()) >= (self._inputs or 0):
            self._fail("a derivative is taken by an input, and this is a target")
        self._tokens.pop()
        order = 1
        if self._next == ",":
            self._tokens.pop()
            if self._next not in map(str, _ORDERS):
                self._fail("the order must be 1, 2, 3 or 4")
            order = int(self._tokens.pop()[0])
        if self._order + order > max(_ORDERS):
            self._fail("derivatives go up to the fourth order")
        self._expect(")", "a closing bracket is missing")
        self._order = max(outer, self._order + order)
        self._highest = max(self._highest, self._order)
        return self._add(Derivative(operand, column, order, position))

    def _column(self) -> int:
        word = self._tokens[-1][0] if self._tokens else ""
        name = word[1:-1].replace('""', '"') if word.startswith('"') else word
        found = self._index.find(name)
        if found is None:
            expected, functions = "a number input", list(FUNCTIONS)
            if self._inputs is not None:
                expected += " or a target"
                functions.insert(0, "d(x,t)")
            self._fail(
                f"“{name}” is not {expected}. Use {listed(map(quoted, self._columns), 8)}, "
                f"and the functions {', '.join(functions)}"
            )
        return list(self._columns.values())[found]

    def _add(self, node: Node) -> int:
        self._nodes.append(node)
        return len(self._nodes) - 1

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
        raise FormulaError.at(self._text, place, problem)
