"""Scores that are measured within a frame, for a network that the run's curves do not describe."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.model.dataset import Dataset
from layerscope.model.model import Model

_PRODUCTS = 20_000_000
_FEWEST_ROWS, _MOST_ROWS = 32, 2000


@dataclass(frozen=True)
class QuickScores:
    name: str
    values: dict[str, float]
    """For the training and validation rows."""
    sampled: bool
    """Whether there were too many rows to use them all."""


def quick_scores(model: Model, dataset: Dataset) -> QuickScores:
    """The accuracy, or the first target's RMSE in its own units."""
    most = min(_MOST_ROWS, max(_FEWEST_ROWS, _PRODUCTS // model.network.parameters.size))
    classes, values, sampled = model.preparation.classes, {}, False
    for part in ("train", "validation"):
        rows = dataset.rows[part]
        if not len(rows):
            continue
        sampled |= len(rows) > most
        rows = rows[:: math.ceil(len(rows) / most)]
        true, outputs = dataset.raw_targets(rows)[:, 0], model.outputs_at(dataset, rows)
        with np.errstate(all="ignore"):
            if classes:
                values[part] = float(np.mean(model.preparation.chosen_classes(outputs) == true))
            else:
                values[part] = float(np.sqrt(np.mean((outputs[:, 0] - true) ** 2)))
    return QuickScores("accuracy" if classes else "RMSE", values, sampled)
