"""Physics terms given by name, and the defaults that change with them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from layerscope.data.table import Table
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import Derivative, Value
from layerscope.formulas.parsing import Law, names_in, parse_law
from layerscope.names import NameIndex
from layerscope.physics.settings import Physics, Range, Term, UnknownConstant
from layerscope.setup.setup import Setup

Ranges = str | Iterable[str] | Mapping[str, Sequence[float]]
Constants = str | Iterable[str] | Mapping[str, float | None]
ALL_TRAIN = (100, 0, 0)
_FEW_ROWS = 20
NAMES = ("physics", "physics_weight", "range", "constant")
"""The settings that `physics_from` takes, in its order."""


def physics_from(
    old: Physics,
    formulas: str | Iterable[str] | None,
    weights: float | Sequence[float] | None,
    ranges: Ranges | None,
    constants: Constants | None,
) -> Physics:
    """What is None stays as it is."""
    terms = old.terms
    if formulas is not None:
        known = {term.formula: term for term in terms}
        terms = tuple(known.get(text) or Term(text) for text in _formulas(formulas))
    if not terms and (weights is not None or constants or (ranges and not old.standalone)):
        raise LayerscopeError(
            "A range, a weight or a constant is for physics terms, and there are none."
        )
    if weights is not None:
        each = list(weights) if isinstance(weights, Iterable) else [weights]
        if len(each) not in (1, len(terms)):
            raise LayerscopeError("Give one physics weight for all terms, or one for each.")
        terms = tuple(replace(t, weight=each[k % len(each)]) for k, t in enumerate(terms))
    if not terms and not old.standalone:
        return Physics()
    new_ranges = old.ranges if ranges is None else parse_ranges(ranges)
    if old.standalone:  # they name the inputs, so none can be dropped
        new_ranges = tuple({each.name: each for each in (*old.ranges, *new_ranges)}.values())
    if constants is None:
        unknown = tuple(each for each in old.constants if _is_named(each.name, terms))
    else:
        unknown = _parse_constants(constants)
    return Physics(terms, new_ranges, unknown, old.standalone)


def parse_ranges(ranges: Ranges) -> tuple[Range, ...]:
    if isinstance(ranges, Mapping):
        ranges = [f"{name}={':'.join(map(str, ends))}" for name, ends in ranges.items()]
    return tuple(map(Range.parse, _several(ranges)))


def _parse_constants(constants: Constants) -> tuple[UnknownConstant, ...]:
    if isinstance(constants, Mapping):
        constants = [name if v is None else f"{name}={v}" for name, v in constants.items()]
    return tuple(map(UnknownConstant.parse, _several(constants)))


def _formulas(texts: str | Iterable[str]) -> list[str]:
    return [str(text).strip() for text in _several(texts) if text != "none"]


def _is_named(constant: str, terms: Iterable[Term]) -> bool:
    """A constant goes with the last term that names it."""
    return any(NameIndex(names_in(term.formula)).find(constant) is not None for term in terms)


def _several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def usage_under_physics(
    table: Table, settings: Mapping[str, Any], usage: Mapping[str, Any]
) -> dict[str, Any]:
    """The settings of a table's usage, with those that terms bring unless they were given.

    A target is a quantity, and a column that a term names is an input, whatever they look like.
    """
    found, formulas = dict(usage), _formulas(settings.get("physics") or ())
    targets = [table[key] for key in usage.get("target", ())]
    if not (formulas and targets) or any(target.coded for target in targets):
        return found
    constants = [each.name for each in _parse_constants(settings.get("constant") or ())]
    taken = {table[key].name for key in (*usage.get("sigma", ()), *usage.get("ignore", ()))}
    taken |= {*constants, *(target.name for target in targets)}
    inputs = [each.name for each in table.columns if not (each.coded or each.name in taken)]
    laws = [parse_law(text, inputs, [t.name for t in targets], constants) for text in formulas]
    named = [inputs[place] for law in laws for place in _columns_of(law) if place < len(inputs)]
    found["use"] = (*usage.get("use", ()), *named)
    found.setdefault("task", "regression")
    rows = len(table) - max(target.missing for target in targets)
    if why_all_train(bool(constants), laws, rows):
        found.setdefault("shares", ALL_TRAIN)
    return found


def _columns_of(law: Law) -> set[int]:
    nodes = [node for node in law.residual.nodes if isinstance(node, Value | Derivative)]
    return {node.column for node in nodes} | {column for column, _ in law.at}


def why_all_train(constants: bool, laws: Iterable[Law], rows: int) -> str | None:
    if constants:
        return "a constant is measured best on all of them"
    if rows < _FEW_ROWS and any(law.equation and law.order and not law.at for law in laws):
        return f"under {_FEW_ROWS} rows serve as the equation's conditions, and none can be spared"
    return None


def all_train_notice(setup: Setup) -> str | None:
    """That no rows are held back, and why, where the terms are the reason."""
    if setup.dataset is None or tuple(setup.dataset.usage.shares) != ALL_TRAIN:
        return None
    physics = setup.physics
    why = why_all_train(bool(physics.constants), physics.laws(setup.preparation), setup.train_rows)
    return why and f"Every row trains, since {why}. --split holds some back."
