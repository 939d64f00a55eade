"""The ranges of the inputs, and points that lie evenly over them."""

from collections.abc import Mapping

import numpy as np

from layerscope.arrays import Array
from layerscope.model.preparation import Preparation
from layerscope.physics.settings import Physics

_FEW_INPUTS = 5
_OVERHANG = 0.01
"""Points are spread over this much more than the range, and those beyond land on its edge."""


class Domain:
    """An input that the network reads as a logarithm is measured here by its logarithm too."""

    def __init__(self, physics: Physics, preparation: Preparation) -> None:
        inputs = preparation.inputs
        self._logs = np.array([variable.log for variable in inputs])
        self._coded = np.array([variable.categories is not None for variable in inputs])
        self._rows = self._even(np.array([(each.low, each.high) for each in inputs], np.float64).T)
        self._whole = self._even(np.array(physics.bounds(preparation), np.float64).T)
        self.widths: Array = np.ptp(self._whole, axis=0)
        extents = np.maximum(np.ptp(self._rows, axis=0), self.widths / 4)
        self.extents: Array = np.where(extents > 0, extents, 1)
        """The length over which a solution is taken to change: mostly that of the rows."""

    def free_inputs(self, at: Mapping[int, float]) -> list[int]:
        return [k for k in np.flatnonzero(self.widths).tolist() if k not in at]

    def sample(
        self,
        count: int,
        at: Mapping[int, float],
        rng: np.random.Generator,
        reach: Array | float = 1.0,
    ) -> Array:
        """Points × inputs, with the inputs of `at` held. If none is free, it is one point.

        `reach` is the share of each range, from its low end, that they cover.
        """
        free = self.free_inputs(at)
        shares = np.zeros((count if free else 1, len(self.widths)))
        if free:
            shares[:, free] = _even_shares(count, len(free), rng)
        if len(free) < _FEW_INPUTS:
            shares = ((shares - 0.5) * (1 + 2 * _OVERHANG) + 0.5).clip(0, 1)
        # Categories are whole numbers: widen their range by one, and round down.
        points: Array = self._whole[0] + reach * shares * (self.widths + self._coded)
        points[:, self._coded] = np.minimum(points // 1, self._whole[1])[:, self._coded]
        np.exp(points, out=points, where=self._logs)
        for column, value in at.items():
            points[:, column] = value
        return points

    def starts_at(self, column: int, conditions: list[float]) -> bool:
        """Whether the conditions, or else the rows, lie only at the low end of an input's range."""
        if not conditions:
            return bool(self._rows[1, column] < self._whole[1, column] - self.widths[column] / 4)
        last = np.log(max(conditions)) if self._logs[column] else max(conditions)
        return bool(last <= self._whole[0, column] + 1e-3 * self.widths[column])

    def holds(self, points: Array) -> Array:
        """Whether each point lies within the ranges."""
        even = self._even(points)
        inside: Array = ((even >= self._whole[0]) & (even <= self._whole[1])).all(1)
        return inside

    def distances(self, points: Array) -> Array:
        """From the range of the training rows, in extents."""
        even = self._even(points)
        found: Array = (np.abs(even - even.clip(*self._rows)) / self.extents).max(1)
        return found

    def phases(self, points: Array) -> Array:
        """Points × inputs: those of a wave with half a period in each extent."""
        found: Array = np.pi * (self._even(points) - self._rows[0]) / self.extents
        return found

    def lengths(self, points: Array) -> Array:
        """Points × inputs: the extents in the inputs' own units."""
        found: Array = self.extents * np.where(self._logs, points, 1)
        return found

    def _even(self, points: Array) -> Array:
        found: Array = np.log(points, out=points.copy(), where=self._logs)
        return found


def _even_shares(count: int, inputs: int, rng: np.random.Generator) -> Array:
    """In the unit cube: a shifted lattice for few inputs, and else a Latin hypercube."""
    if inputs >= _FEW_INPUTS:
        return np.array([rng.permutation(count) + 0.5 for _ in range(inputs)]).T / count
    ratio = 2.0  # becomes the golden ratio, or its like for more inputs (Roberts, 2018)
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / max(2, inputs))
    steps = [1 / count, *(ratio**-power for power in range(1, inputs))]
    shares: Array = (np.arange(count)[:, None] * steps + rng.random(inputs)) % 1
    return shares
