"""The layers and settings that a run starts with."""

import math
from dataclasses import dataclass, replace

from layerscope.model.dataset import Dataset
from layerscope.network.layer import Layer
from layerscope.training.settings import Training
from layerscope.training.solvers import Adam


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[Layer, ...]
    training: Training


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
"""For users' tables: it fits well with no tuning, and stops by itself."""

TO_TUNE = TO_FIT.training.changed(lr=0.001)
"""For weights that are already trained, which a high rate would spoil."""

TO_SOLVE = Recipe(
    (Layer(32, "sin"), Layer(32, "tanh")),
    Training(optimizer=Adam(0.01, beta2=0.99), batch_size=64, schedule="cosine"),
)
"""For a differential equation. Sines keep an oscillation going where tanh lets it die, and
validation rows say nothing of the range beyond the data."""
SOLVING_STEPS = 10_000


def kind_of_recipe(dataset: Dataset | None) -> Recipe:
    if dataset is None or (dataset.sample and dataset.sample.to_watch):
        return TO_WATCH
    if dataset.sample is None:
        return TO_FIT
    return replace(TO_FIT, training=replace(TO_WATCH.training, batch_size=64))


def recipe_for(dataset: Dataset) -> Recipe:
    """A large table gets large batches: its thousands of steps an epoch would be noise."""
    recipe = kind_of_recipe(dataset)
    batch = 2 ** int(math.log2(min(1024, max(1, len(dataset.rows["train"]) // 100))))
    if dataset.sample is None and batch > 64:
        return replace(recipe, training=replace(recipe.training, batch_size=batch))
    return recipe
