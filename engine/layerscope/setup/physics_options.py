"""Physics terms given by name, and the defaults that change with them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from layerscope import limits
from layerscope.data.table import Table
from layerscope.errors import LayerscopeError
from layerscope.formulas.parsing import names_in
from layerscope.names import NameIndex
from layerscope.network.editing import reconnected
from layerscope.physics.equation_solver import TO_SOLVE
from layerscope.physics.settings import Physics, Range, Term, UnknownConstant
from layerscope.physics.start import hidden_layers
from layerscope.setup.recipes import first_order_recipe, recipe_for
from layerscope.setup.setup import Setup

Ranges = str | Iterable[str] | Mapping[str, Sequence[float]]
Constants = str | Iterable[str] | Mapping[str, float | None]
ALL_TRAIN = (100, 0, 0)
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
        texts = [str(text).strip() for text in _several(formulas) if text != "none"]
        terms = tuple(known.get(text) or Term(text) for text in texts)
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
    if isinstance(constants, Mapping):
        constants = [n if v is None else f"{n}={float(v)!r}" for n, v in constants.items()]
    if constants is None:
        unknown = tuple(each for each in old.constants if _is_named(each.name, terms))
    else:
        unknown = tuple(map(UnknownConstant.parse, _several(constants)))
    return Physics(terms, new_ranges, unknown, old.standalone)


def parse_ranges(ranges: Ranges) -> tuple[Range, ...]:
    if isinstance(ranges, Mapping):
        ranges = [f"{name}={':'.join(map(str, ends))}" for name, ends in ranges.items()]
    return tuple(map(Range.parse, _several(ranges)))


def _is_named(constant: str, terms: Iterable[Term]) -> bool:
    """A constant goes with the last term that names it."""
    return any(NameIndex(names_in(term.formula)).find(constant) is not None for term in terms)


def _several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def suited_to(physics: Physics, setup: Setup) -> Setup:
    """With these terms, and with the defaults that the first of their kind brings."""
    new, dataset = setup.with_physics(physics), setup.dataset
    if physics.order(new.preparation) > setup.physics.order(setup.preparation):
        new = replace(new, dtype="float64")  # central differences need the digits
    if dataset is None or setup.equations or not new.equations:
        return new
    graph = new.graph
    usual = [recipe.hidden for recipe in (recipe_for(dataset), first_order_recipe(dataset))]
    sizes = [layer.size for layer in graph.layers[:-1]]
    if not dataset.from_model and sizes in ([x.size for x in hidden] for hidden in usual):
        hidden = hidden_layers(graph.inputs, graph.outputs)
        output = replace(graph.layers[-1], id=None, skips=(), cuts=(), initialiser="auto")
        graph = reconnected(graph.inputs, [*hidden, output])
    training = replace(TO_SOLVE, seed=new.training.seed)
    if graph.length > limits.CURVATURE.most:
        training = new.first_order_training
    ensemble = 1 if new.merged else new.ensemble
    return replace(
        new, graph=graph, training=training, dtype="float64", ensemble=ensemble, merged=False
    )


def usage_under_physics(
    table: Table, settings: Mapping[str, Any], usage: dict[str, Any]
) -> dict[str, Any]:
    """The settings of a table's usage that terms bring, unless they were given.

    A column that a term names is an input, whatever it looks like.
    """
    texts = [str(text) for text in _several(settings["physics"])]
    named = [column for text in texts for name in names_in(text) if (column := table.get(name))]
    taken = {
        table[key].name for part in ("target", "sigma", "ignore") for key in usage.get(part, ())
    }
    use = [column.name for column in named if column.name not in taken and not column.coded]
    found = usage | {"use": (*usage.get("use", ()), *use)}
    if not any(table[key].coded for key in usage["target"]):
        found.setdefault("task", "regression")
    differential = any(
        re.search(r"\bd\s*\(", text) and not re.search("[<>≤≥]", text) for text in texts
    )
    if every_row_trains(bool(settings.get("constant")), differential, len(table)):
        found.setdefault("shares", ALL_TRAIN)
    return found


def every_row_trains(constants: bool, differential: bool, rows: int) -> bool:
    """Constants are measured on all the rows, and a few rows are conditions that none can spare."""
    return constants or (differential and rows < 20)
