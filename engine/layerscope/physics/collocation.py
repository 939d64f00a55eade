"""The points at which the terms are enforced."""

import numpy as np

from layerscope.arrays import Array
from layerscope.model.preparation import Preparation
from layerscope.physics.settings import Physics
from layerscope.randomness import Purpose, stream

_POOL = 8192
_POOL_CELLS = 2**20


class CollocationPoints:
    """A fixed pool of points over the ranges, sorted by their distance from the training rows.

    They form a Latin hypercube sample: evenly spaced along each input, or along its logarithm if
    the network reads that, and paired at random between inputs.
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
        # An input's extent is the first of these widths that is not zero.
        widths = np.array([np.ptp(data, axis=0), np.ptp(whole, axis=0), np.ones(len(inputs))])
        extents = np.choose((widths > 0).argmax(0), widths)
        count, rng = min(_POOL, _POOL_CELLS // len(inputs)), stream(0, Purpose.SAMPLE)
        shares = np.array([rng.permutation(count) + 0.5 for _ in inputs]).T / count
        # Categories are whole numbers: widen their range by one, and round down.
        even = whole[0] + shares * (widths[1] + coded)
        even[:, coded] //= 1
        distances = (np.abs(even - even.clip(*data)) / extents).max(1)
        even = even[np.lexsort((*even.T[:1], distances))]
        self.phases: Array = np.pi * ((even - data[0]) / extents).sum(1)
        """At each point, the phase of the wave by which `Terms` scales residuals. It has half a
        period across the training rows in each input."""
        self.points: Array = np.exp(even, out=even, where=logs)
        # Spacings are powers of two, so that x ± h is rarely rounded, even where x is large.
        steps = 2 ** np.round(np.log2(spacing * extents))
        self.spacings: Array = steps * np.where(logs, self.points, 1)
        self.phase_steps: Array = np.pi * steps / extents
        """For each input, how much that phase grows over one spacing."""
        self._near = max(count // 50, int((distances == 0).sum()))
        """How many points lie within the range of the training rows; at least 2% of the pool."""

    def picked(self, shares: Array, ramp: float) -> Array:
        """Indices of a stratified sample of the pool.

        The points in use are cut into equal strata, one for each of `shares`, which says from 0
        to 1 where in its stratum to pick. As `ramp` goes from 0 to 1, the points in use widen
        from those near the training rows to the whole pool.
        """
        count, reach = shares.shape[-1], self._near + ramp * (len(self.points) - self._near)
        places: Array = ((np.arange(count) + shares) * (reach / count)).astype(np.intp)
        return places
