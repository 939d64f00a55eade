"""The layers and settings that a run starts with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from layerscope.model.dataset import Dataset
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.settings import specs
from layerscope.training.losses import LOSSES
from layerscope.training.settings import Training
from layerscope.training.solvers import OPTIMIZER_SETTINGS, Adam, LevenbergMarquardt


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[Layer, ...]
    training: Training
    dtype: str = "float32"
    ensemble: int = 1
    """Several members are merged: they predict as one wider network."""


TO_WATCH = Recipe(
    (Layer(5, "tanh"), Layer(4, "tanh")), Training(optimizer=Adam(Adam.good_rate), batch_size=25)
)
"""For the built-in sets: small enough to read, and it trains until paused."""

TO_FIT = Recipe(
    (Layer(32, "silu"), Layer(32, "silu")),
    Training(
        optimizer=Adam(0.02, beta2=0.99), batch_size=64, schedule="plateau", early_stop="loss"
    ),
)
"""For large tables and images, and for settings that TO_FIT_CLOSELY cannot take."""

TO_FIT_CLOSELY = Recipe(
    (Layer(10, "sin", initialiser="spread"), Layer(8, "tanh"), Layer(8, "silu")),
    Training(
        optimizer=LevenbergMarquardt(),
        l2=None,
        early_stop="loss",
        member_cutoff=2,
    ),
    "float64",
    ensemble=4,
)
"""For users' tables. Sines follow periods, tanh steps and SiLU trends."""
_MOST_PARAMETERS = 1000
_FEWEST_EPOCHS, _MOST_EPOCHS = 60, 250
_FEW_ROWS = 200
"""Steps are cheap below this, and exact rows need more of them to find a smooth curve."""
_MOST_WORK, _WORK_OF_A_RUN = 2e9, 4.5e10
"""In the units of `_work`, of which one core does some 3e10 a second."""

TO_TUNE = TO_FIT.training.changed(lr=0.001)
"""For weights that are already trained, which a high rate would spoil."""

_SOLVING_STEPS = 10_000


def to_solve_slowly(rows: int, batch: int | None = 64, epochs: int | None = None) -> Training:
    """For an equation under a first-order optimizer. Validation rows say nothing of the range
    beyond the data, so there is no early stop."""
    steps = math.ceil(rows / batch) if rows and batch else 1
    epochs = epochs or math.ceil(_SOLVING_STEPS / steps)
    return Training(
        optimizer=Adam(0.01, beta2=0.99),
        batch_size=batch,
        schedule="cosine",
        schedule_length=epochs,
        epochs=epochs,
    )


def kind_of_recipe(dataset: Dataset | None) -> Recipe:
    if dataset is None or (dataset.sample and dataset.sample.to_watch):
        return TO_WATCH
    if dataset.sample is None:
        return TO_FIT
    return replace(TO_FIT, training=replace(TO_WATCH.training, batch_size=64))


def recipe_for(dataset: Dataset) -> Recipe:
    """From the task and the table's size alone."""
    recipe, preparation = TO_FIT_CLOSELY, dataset.preparation
    outputs = Layer(len(preparation.output_names))
    graph = Graph(len(preparation.nodes), (*recipe.hidden, outputs))
    rows = len(dataset.rows["train"])
    if (
        kind_of_recipe(dataset) is TO_WATCH
        or preparation.picture_side
        or not affordable(graph, rows)
    ):
        return first_order_recipe(dataset)
    return replace(recipe, training=replace(recipe.training, epochs=epoch_limit(graph, rows)))


def epoch_limit(graph: Graph, rows: int) -> int:
    """For TO_FIT_CLOSELY, so that a table of a few thousand rows takes seconds."""
    most = 2 * _MOST_EPOCHS if rows < _FEW_ROWS else _MOST_EPOCHS
    return min(most, max(_FEWEST_EPOCHS, int(_WORK_OF_A_RUN / _work(graph, rows))))


def needs_first_order(values: Mapping[str, Any]) -> bool:
    """Whether settings, given by name, hold one that Levenberg–Marquardt cannot take."""
    if "optimizer" in values:
        return getattr(values["optimizer"], "name", str(values["optimizer"]).lower()) != "lm"
    if "loss" in values and not LOSSES[specs(Training)["loss"].check(values["loss"])].has_curvature:
        return True
    return bool(values.keys() & {*OPTIMIZER_SETTINGS, *LevenbergMarquardt.ignores})


def affordable(graph: Graph, rows: int) -> bool:
    """Whether Levenberg–Marquardt suits as a default."""
    return graph.length <= _MOST_PARAMETERS and _work(graph, rows) <= _MOST_WORK


def _work(graph: Graph, rows: int) -> float:
    """Of one step: forming JᵀJ, and factorising it."""
    return (rows * graph.outputs + graph.length) * graph.length**2


def first_order_recipe(dataset: Dataset) -> Recipe:
    """A large table gets large batches: its thousands of steps an epoch would be noise."""
    recipe = kind_of_recipe(dataset)
    batch = 2 ** int(math.log2(min(1024, max(1, len(dataset.rows["train"]) // 100))))
    if dataset.sample is None and batch > 64:
        return replace(recipe, training=replace(recipe.training, batch_size=batch))
    return recipe
