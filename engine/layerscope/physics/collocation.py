"""The points at which the terms are enforced."""

import numpy as np

from layerscope.arrays import Array
from layerscope.model.preparation import Preparation
from layerscope.physics.settings import Physics
from layerscope.randomness import Purpose, stream

_POOL = 8192
_POOL_CELLS = 2**20


class CollocationPoints:
    """A fixed pool of points over the ranges, in the order of their distance from the data.

    They lie evenly along each input, or along its logarithm if it goes in as one.
    """

    def __init__(self, physics: Physics, preparation: Preparation, spacing: float) -> None:
        """`spacing` is that of central differences, as a share of each input's extent."""
        inputs = preparation.inputs
        logs = np.array([variable.log for variable in inputs])
        coded = np.array([variable.categories is not None for variable in inputs])
        data, whole = (
            np.log(ends, out=ends, where=logs)
            for ends in (
                np.array([(variable.low, variable.high) for variable in inputs], np.float64).T,
                np.array(physics.bounds(preparation), np.float64).T,
            )
        )
        widths = np.array([np.ptp(data, axis=0), np.ptp(whole, axis=0), np.ones(len(inputs))])
        extents = np.choose((widths > 0).argmax(0), widths)
        count, rng = min(_POOL, _POOL_CELLS // len(inputs)), stream(0, Purpose.SAMPLE)
        shares = np.array([rng.permutation(count) + 0.5 for _ in inputs]).T / count
        even = whole[0] + shares * (widths[1] + coded)
        even[:, coded] //= 1
        distances = (np.abs(even - even.clip(*data)) / extents).max(1)
        even = even[np.lexsort((*even.T[:1], distances))]
        self.phases: Array = np.pi * ((even - data[0]) / extents).sum(1)
        """Of a wave with half a period across the training rows in each input."""
        self.points: Array = np.exp(even, out=even, where=logs)
        # A power of two is added without rounding, however far from zero an input lies.
        steps = 2 ** np.round(np.log2(spacing * extents))
        self.spacings: Array = steps * np.where(logs, self.points, 1)
        self.turns: Array = np.pi * steps / extents
        """How far that wave moves on in one spacing."""
        self._near = max(count // 50, int((distances == 0).sum()))

    def picked(self, shares: Array, grown: float) -> Array:
        """One point from each of equal stretches of the pool, as far out as it has grown."""
        count, reach = shares.shape[-1], self._near + grown * (len(self.points) - self._near)
        places: Array = ((np.arange(count) + shares) * (reach / count)).astype(np.intp)
        return places
