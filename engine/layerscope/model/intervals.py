"""Prediction intervals, sized on validation residuals (split conformal prediction)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.model.variable import Variable
from layerscope.settings import Spec

LEVELS = range(50, 100)
INTERVAL = Spec(
    "Interval, %",
    "Gives each prediction an interval that holds this percentage of new rows like the training "
    "rows. It is sized on the validation residuals, and the test score reports what it covers.",
    int,
    least=LEVELS[0],
    most=LEVELS[-1],
    blank="off",
)


@dataclass(frozen=True)
class ResidualQuantiles:
    rows: int
    half_widths: tuple[tuple[float, ...], ...]
    """For each level that the rows allow, and each target as the network gives it."""

    @classmethod
    def of(cls, targets: Sequence[Variable], true: Array, predicted: Array) -> "ResidualQuantiles":
        with np.errstate(all="ignore"):
            misses = np.abs(_scaled(targets, true) - _scaled(targets, predicted))
        ranked = np.sort(np.nan_to_num(misses, nan=np.finfo(float).max), axis=0)
        ranks = (-(-(len(true) + 1) * level // 100) for level in LEVELS)
        return cls(len(true), tuple(tuple(ranked[r - 1].tolist()) for r in ranks if r <= len(true)))

    def at(self, level: int) -> Array:
        if LEVELS.index(level) >= len(self.half_widths):
            raise LayerscopeError(too_few_rows(level, self.rows))
        return np.array(self.half_widths[LEVELS.index(level)])


def rows_needed(level: int) -> int:
    return -(-level // (100 - level))


def too_few_rows(level: int, rows: int) -> str:
    return f"A {level}% interval needs {rows_needed(level)} validation rows, and there are {rows}."


def bounds(targets: Sequence[Variable], predicted: Array, half_widths: Array) -> Array:
    """Low and high × rows × targets. For a target fitted as a log, they are factors."""
    with np.errstate(all="ignore"):
        ends = _scaled(targets, predicted) + np.array([-1, 1])[:, None, None] * half_widths
    return np.stack([t.from_network(ends[..., k]) for k, t in enumerate(targets)], -1)


def _scaled(targets: Sequence[Variable], raw: Array) -> Array:
    return np.column_stack([target.to_network(raw[:, k]) for k, target in enumerate(targets)])
