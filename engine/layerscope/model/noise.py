"""A target's noise, learnt from residuals as it varies with the inputs or with the prediction."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array

_MOST_TRENDS = 3
_CANDIDATES = 4
_ROWS_A_KNOT = 25
_KNOTS = (2, 3, 5, 8)


@dataclass(frozen=True)
class Trend:
    """One column's part in the log of the variance: straight between knots, and level beyond."""

    column: int
    low: float
    high: float
    values: tuple[float, ...]
    """At evenly spaced knots."""

    def at(self, columns: Array) -> Array:
        knots = np.linspace(self.low, self.high, len(self.values))
        found: Array = np.interp(columns[:, self.column], knots, self.values)
        return found


@dataclass(frozen=True)
class Noise:
    mean: float
    """The mean variance over the rows."""
    log_level: float
    trends: tuple[Trend, ...] = ()

    def variances(self, columns: Array) -> Array:
        logs = sum((trend.at(columns) for trend in self.trends), np.zeros(len(columns)))
        found: Array = np.exp(self.log_level + logs)
        return found

    @classmethod
    def learnt(cls, columns: Array, squares: Array) -> "Noise":
        """From squared residuals. A trend is taken only where chance would not explain it."""
        mean = float(squares.mean()) + 1e-300
        squares, trends = squares / mean + 1e-9, list[Trend]()
        logs = np.zeros(len(squares))
        while len(trends) < _MOST_TRENDS and (
            trend := _best_trend(columns, squares / np.exp(logs))
        ):
            trends.append(trend)
            logs += trend.at(columns)
        return cls(mean, math.log(mean), tuple(trends))


def _best_trend(columns: Array, squares: Array) -> Trend | None:
    rows, best, best_gain = len(squares), None, 0.0
    for column in _promising(columns, squares):
        low, high = float(columns[:, column].min()), float(columns[:, column].max())
        for count in (n for n in _KNOTS if low < high and n * _ROWS_A_KNOT <= rows):
            places = (columns[:, column] - low) / (high - low) * (count - 1)
            basis = np.maximum(0, 1 - np.abs(places[:, None] - np.arange(count)))
            values = _fit_log_variance(basis, squares)
            ratios = squares / np.exp(basis @ values)
            # Twice the gain in log-likelihood, less for heavy tails, against the BIC's price.
            gain = squares.sum() - ratios.sum() - (basis @ values).sum()
            gain /= max(1, float(ratios.var()) / 2)
            gain -= (count - 1) * math.log(rows) + 2 * math.log(columns.shape[1])
            if gain > best_gain:
                best, best_gain = Trend(int(column), low, high, tuple(values.tolist())), gain
    return best


def _promising(columns: Array, squares: Array) -> Array:
    """The columns along which the residuals' size changes most, evenly or toward both ends."""
    sizes = np.sqrt(squares) - np.sqrt(squares).mean()
    centred = columns - columns.mean(0)
    distances = np.abs(centred) - np.abs(centred).mean(0)
    scores = sum((sizes @ a) ** 2 / (np.square(a).sum(0) + 1e-30) for a in (centred, distances))
    return np.argsort(-scores)[:_CANDIDATES]


def _fit_log_variance(basis: Array, squares: Array) -> Array:
    """Fisher scoring. A slight stiffness holds a knot that has few rows to its neighbours."""
    differences = np.diff(np.eye(basis.shape[1]), axis=0)
    stiffness = 0.5 * differences.T @ differences
    inverse, values = np.linalg.inv(basis.T @ basis + stiffness), np.zeros(basis.shape[1])
    for _ in range(25):
        slope = basis.T @ (squares / np.exp(basis @ values) - 1) - stiffness @ values
        step = (inverse @ slope).clip(-1, 1)
        values += step
        if np.abs(step).max() < 0.01:
            break
    return values
