"""How well probabilities tell one class from the rest, and whether they can be taken as they are.

Each function takes `positive`, whether each row is of the class, and the rows' probabilities of it.
"""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array

_Z = 1.959964
"""A normal variable lies within this many standard deviations 95% of the time."""
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class ClassCurve:
    """A point for each cut through the rows, from choosing none of them to choosing all."""

    across: Array
    up: Array
    cuts: Array
    """Point k chooses the rows whose probability is at least cuts[k]."""
    area: float
    """NaN, as the points are, where the rows lack the class or the rest."""

    def place_of(self, threshold: float) -> int:
        """The point that chooses the rows above this threshold."""
        return int(np.count_nonzero(self.cuts > threshold)) - 1

    def threshold_at(self, place: int) -> float:
        """A short decimal between 0 and 1 that gives this point, or else comes closest."""
        high = float(np.clip(self.cuts[place], 0, 1))
        low = float(np.clip(self.cuts[place + 1], 0, 1)) if place + 1 < len(self.cuts) else 0.0
        for decimals in range(1, _MOST_DECIMALS + 1):
            threshold = round((low + high) / 2, decimals)
            if low < threshold < high:
                return threshold
        least = 10.0**-_MOST_DECIMALS
        return min(max(threshold, least), 1 - least)


def _counts(positive: Array, probabilities: Array) -> tuple[Array, Array, Array]:
    """The cuts, with the true and the false positives at each. Equal rows are cut together."""
    order = np.argsort(-probabilities)
    falling = probabilities[order]
    ends = np.append(np.flatnonzero(np.diff(falling)), len(falling) - 1)
    true = np.cumsum(positive[order])[ends]
    return np.r_[np.inf, falling[ends]], np.r_[0, true], np.r_[0, ends + 1 - true]


def roc_curve(positive: Array, probabilities: Array) -> ClassCurve:
    """The true positive rate against the false positive rate."""
    cuts, true, false = _counts(positive, probabilities)
    with np.errstate(invalid="ignore"):
        across, up = false / false[-1], true / true[-1]
    return ClassCurve(across, up, cuts, float(np.diff(across) @ (up[1:] + up[:-1]) / 2))


def precision_recall_curve(positive: Array, probabilities: Array) -> ClassCurve:
    """Its area is the average precision: a sum of steps, since straight lines would flatter it."""
    cuts, true, false = _counts(positive, probabilities)
    with np.errstate(invalid="ignore"):
        recall, precision = true / true[-1], true / (true + false)
    precision[0] = precision[1]  # choosing no row has no precision, so the first step is level
    return ClassCurve(recall, precision, cuts, float(np.diff(recall) @ precision[1:]))


@dataclass(frozen=True)
class Reliability:
    """A value for each bin of probabilities that has rows."""

    predicted: Array
    """The mean probability."""
    observed: Array
    """The share of the rows that are of the class."""
    low: Array
    high: Array
    """Wilson's 95% interval for that share."""
    rows: Array
    brier: float
    """The mean of (probability − outcome)² over all rows."""


def bins_for(rows: int) -> int:
    """Few rows get few bins, or each share would be mostly luck."""
    return min(10, max(4, math.isqrt(rows) // 2))


def reliability(positive: Array, probabilities: Array, bins: int) -> Reliability:
    """In bins of equal width from 0 to 1."""
    places = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probabilities)
    rows = np.bincount(places)
    used = rows > 0
    rows = rows[used]
    predicted = np.bincount(places, probabilities)[used] / rows
    observed = np.bincount(places, positive)[used] / rows
    shrink = 1 + _Z**2 / rows
    centre = (observed + _Z**2 / (2 * rows)) / shrink
    reach = _Z * np.sqrt(observed * (1 - observed) / rows + (_Z / (2 * rows)) ** 2) / shrink
    brier = float(np.mean((probabilities - positive) ** 2))
    return Reliability(predicted, observed, centre - reach, centre + reach, rows, brier)
