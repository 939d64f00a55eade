"""Predictions beside the truth, for as many of a part's rows as can be worked out every frame."""

from dataclasses import dataclass

import numpy as np

from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.model.variable import Variable

_PRODUCTS = 100_000_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2
"""The fractions of its multiples cover 0 to 1 evenly."""


@dataclass(frozen=True)
class PartRows:
    """The rows themselves, which stay while the weights change."""

    rows: Array
    of: int
    raw: Array
    x: Array
    true: Array
    sigmas: Array | None

    @classmethod
    def chosen(cls, dataset: Dataset, part: str, work: int, most: int) -> "PartRows":
        """`work` is the number of the model's parameters."""
        every = dataset.rows[part]
        rows = plotted_rows(every, min(most, max(100, _PRODUCTS // work)))
        raw = dataset.raw_inputs(rows)
        x = dataset.preparation.encode(raw)
        return cls(rows, len(every), raw, x, dataset.raw_targets(rows), dataset.sigmas(rows))

    def along(self, index: int, variable: Variable) -> Array:
        """Each row's place along an input. Rows of one category are spread out, to be seen."""
        values = np.nan_to_num(self.raw[:, index], nan=variable.typical)
        if variable.categories is None:
            return values
        spread: Array = values + 0.5 * (self.rows * _GOLDEN_RATIO % 1 - 0.5)
        return spread

    def predicted(self, model: Model) -> Array:
        return model.mean_for(self.x)

    def residuals(self, predicted: Array, as_pulls: bool) -> Array:
        """True minus predicted, in units of σ for pulls."""
        residuals: Array = self.true - predicted
        return residuals / self.sigmas if as_pulls and self.sigmas is not None else residuals


def visible_parts(dataset: Dataset) -> list[str]:
    """The test rows join once their score was asked for."""
    parts = ["train", "validation", *["test"] * dataset.holdout.test_seen]
    return [part for part in parts if len(dataset.rows[part])]
