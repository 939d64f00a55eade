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
_CLOSING = {"(": ")", "[": "]"}
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf'|(?P<name>{_NAME}|"(?:[^"]|"")*")|\*\*|[<>=]=|\S'
)


class FormulaError(LayerscopeError):
    place = 0
    """Of the mistake, in characters from the start."""
    unknown_name: str | None = None
    """If the mistake is a name that could be an unknown constant."""

    @classmethod
    def at(cls, text: str, place: int, problem: str) -> Self:
        marked = f"{text[max(0, place - 30) : place]}▸{text[place : place + 30]}"
        error = cls(f"In the formula {marked}, at character {place + 1}: {problem}.")
        error.place = place
        return error


@dataclass(frozen=True)
class Law:
    """Its columns are the inputs, then the targets, and then the unknown constants."""

    text: str
    residual: Formula
    """Zero where the law holds."""
    difference: Formula
    """Between its first two sides."""
    equation: bool
    order: int
    """Of its highest derivative."""
    at: tuple[tuple[int, float], ...]
    """For a condition: the inputs that it holds fixed, with their values."""
    constants: frozenset[int]
    """The places of the unknown constants that it names."""


def quoted(name: str) -> str:
    """A column's name as a formula spells it."""
    return name if re.fullmatch(_NAME, name) else '"' + name.replace('"', '""') + '"'


def names_in(text: str) -> list[str]:
    """Of columns, constants and functions alike."""
    return [_unquoted(token[0]) for token in _TOKEN.finditer(text) if token.lastgroup == "name"]


def _unquoted(word: str) -> str:
    return word[1:-1].replace('""', '"') if word.startswith('"') else word


def parse(text: str, names: Sequence[str | None]) -> Formula:
    """`names` has None for each column that a formula may not use."""
    return _Parser(text, names, None).formula()


def parse_law(
    text: str, inputs: Sequence[str | None], targets: Sequence[str], constants: Sequence[str] = ()
) -> Law:
    return _Parser(text, [*inputs, *targets, *constants], len(inputs)).law(len(targets))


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

    def law(self, targets: int) -> Law:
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
        for violation in violations[:-1]:
            self._apply("+", len(self._nodes) - 1, violation)
        residual, at = Formula(tuple(self._nodes)), self._place()
        self._end()
        inputs = self._inputs or 0
        named = {node.column - inputs for node in residual.nodes if isinstance(node, Value)}
        if named.isdisjoint(range(targets)):
            self._fail("no target appears, so it says nothing about the network")
        constants = frozenset(column - targets for column in named if column >= targets)
        return Law(self._text, residual, difference, sign == "=", self._highest, at, constants)

    def _place(self) -> tuple[tuple[int, float], ...]:
        """What follows `at`, as in `at x=0, t=pi/2`."""
        found: dict[int, float] = {}
        while self._next in ((",", "and") if found else ("at",)):
            self._tokens.pop()
            if not self._tokens or (column := self._column()) >= (self._inputs or 0):
                self._fail("after “at” comes an input and its value, as in at t=0")
            if column in found:
                self._fail("that input is already fixed; for a second place, write a second term")
            self._tokens.pop()
            self._expect("=", "= and a value are missing, as in at t=0")
            self._nodes, before = [], list(self._tokens)
            self._expression(0, 0)
            found[column] = np.nan
            if all(isinstance(node, Constant | Apply) for node in self._nodes):
                with np.errstate(all="ignore"):
                    found[column] = Formula(tuple(self._nodes))(np.empty((1, 0))).item()
            if not np.isfinite(found[column]):
                self._tokens = before
                self._fail("a condition's place must be a number")
        return tuple(sorted(found.items()))

    def _end(self) -> None:
        if self._next in ("'", "′"):
            self._fail("write a derivative as d(x,t), and a second one as d(x,t,2)")
        if self._next == "(" and self._inputs is not None:
            self._fail("* is missing; for a value such as x(0) = 1, write x = 1 at t=0")
        if self._next in ("=", "<", ">", ")", "]", ","):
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
        if word in _CLOSING:
            self._tokens.pop()
            inner = self._expression(0, depth)
            self._expect(_CLOSING[word], "a closing bracket is missing")
            return inner
        token = self._tokens[-1] if self._tokens else None
        if token is None or token.lastgroup is None:
            self._fail("a number, a column or a bracket is missing")
        if self._is_called:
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
            node = Value(self._column(may_be_constant=self._inputs is not None))
        self._tokens.pop()
        return self._add(node)

    def _derivative(self, depth: int) -> int:
        closing = _CLOSING[self._tokens[-2][0]]
        del self._tokens[-2:]
        outer, self._order = self._order, 0
        operand = self._expression(0, depth)
        self._expect(",", "a comma and an input are missing, as in d(x,t)")
        if (column := self._column()) >= (self._inputs or 0):
            self._fail("a derivative is taken by an input, and this is a target or a constant")
        self._tokens.pop()
        order = 1
        if self._next == ",":
            self._tokens.pop()
            if self._next not in map(str, _ORDERS):
                self._fail("the order must be 1, 2, 3 or 4")
            order = int(self._tokens.pop()[0])
        if self._order + order > max(_ORDERS):
            self._fail("derivatives go up to the fourth order")
        self._expect(closing, "a closing bracket is missing")
        self._order = max(outer, self._order + order)
        self._highest = max(self._highest, self._order)
        return self._add(Derivative(operand, column, order))

    def _column(self, may_be_constant: bool = False) -> int:
        word = self._tokens[-1][0] if self._tokens else ""
        name = _unquoted(word)
        found = self._index.find(name)
        if found is None:
            expected, functions = "a number input", list(FUNCTIONS)
            if self._inputs is not None:
                expected += " or a target"
                functions.insert(0, "d(x,t)")
            problem = (
                f"“{name}” is not {expected}. Use {listed(map(quoted, self._columns), 8)}, "
                f"and the functions {', '.join(functions)}"
            )
            if may_be_constant and not self._is_called:
                self._fail(f"{problem}. If it is to be measured, make it an unknown constant", name)
            self._fail(problem)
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
    def _is_called(self) -> bool:
        """Whether a bracket follows the next word."""
        return len(self._tokens) > 1 and self._tokens[-2][0] in _CLOSING

    @property
    def _next(self) -> str:
        word = self._tokens[-1][0].lower() if self._tokens else ""
        return _SPELLINGS.get(word, word)

    def _fail(self, problem: str, unknown_name: str | None = None) -> NoReturn:
        place = self._tokens[-1].start() if self._tokens else len(self._text)
        error = FormulaError.at(self._text, place, problem)
        error.unknown_name = unknown_name
        raise error
