"""Physics terms given by name, and the defaults that change with them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from layerscope.errors import LayerscopeError
from layerscope.physics.settings import Physics, Range, Term
from layerscope.setup.recipes import SOLVING_STEPS, TO_SOLVE, first_order_recipe
from layerscope.setup.setup import Setup

Ranges = str | Iterable[str] | Mapping[str, Sequence[float]]


def physics_from(
    old: Physics,
    formulas: str | Iterable[str] | None,
    weights: float | Sequence[float] | None,
    ranges: Ranges | None,
) -> Physics:
    """What is None stays as it is."""
    terms = old.terms
    if formulas is not None:
        known = {term.formula: term for term in terms}
        texts = [str(text).strip() for text in _several(formulas) if text != "none"]
        terms = tuple(known.get(text) or Term(text) for text in texts)
    if not terms and (weights is not None or ranges):
        raise LayerscopeError("A range or a weight is for physics terms, and there are none.")
    if weights is not None:
        each = list(weights) if isinstance(weights, Iterable) else [weights]
        if len(each) not in (1, len(terms)):
            raise LayerscopeError("Give one physics weight for all terms, or one for each.")
        terms = tuple(replace(t, weight=each[k % len(each)]) for k, t in enumerate(terms))
    if not terms:
        return Physics()
    if isinstance(ranges, Mapping):
        ranges = [f"{name}={':'.join(map(str, ends))}" for name, ends in ranges.items()]
    return Physics(
        terms, old.ranges if ranges is None else tuple(map(Range.parse, _several(ranges)))
    )


def _several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def defaults(setup: Setup, physics: Physics, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the first such term brings, unless they were given."""
    preparation, dataset, found = setup.preparation, setup.dataset, dict[str, Any]()
    if physics.order(preparation) > setup.physics.order(preparation):
        found["dtype"] = "float64"  # central differences need the digits
    if dataset is None or setup.equations or not physics.differential(preparation):
        return found
    training, hidden = TO_SOLVE.training, setup.graph.layers[:-1]
    batch = given.get("batch_size", setup.training.in_effect.batch_size) or setup.train_rows
    epochs = given.get("epochs") or math.ceil(SOLVING_STEPS / math.ceil(setup.train_rows / batch))
    found |= {"schedule": training.schedule, "schedule_length": epochs, "epochs": epochs}
    found["early_stop"] = "loss" if "patience" in given else "off"
    if "optimizer" not in given and type(setup.training.optimizer) is type(training.optimizer):
        found["optimizer"] = training.optimizer
    if not dataset.from_model and given.get("hidden", hidden):
        found["activation"] = [layer.activation for layer in TO_SOLVE.hidden]
        if [x.size for x in hidden] == [x.size for x in first_order_recipe(dataset).hidden]:
            found["hidden"] = [layer.size for layer in TO_SOLVE.hidden]
    return found
