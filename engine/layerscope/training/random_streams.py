"""An epoch's chance, for each member: the order of the rows, dropout and physics points."""

import numpy as np

from layerscope.arrays import Array
from layerscope.randomness import Purpose, member_seeds, stream


class RandomStreams:
    """Its streams start where the run stands, so a run can resume in the midst of an epoch."""

    def __init__(
        self, seed: int, members: int, epoch: int, rows: int, used: dict[Purpose, int]
    ) -> None:
        """`used` has the 64-bit draws already taken, for each purpose that the run needs."""
        seeds = member_seeds(seed, members)
        orders = np.empty((members, rows), np.intp)
        orders[:] = np.arange(rows)
        for each, order in zip(seeds, orders, strict=True):
            stream(each, Purpose.SHUFFLE, epoch).shuffle(order)
        self.order: Array = orders if members > 1 else orders[0]
        self.noise, self.points = (
            [stream(each, purpose, epoch, used[purpose]) for each in seeds]
            if purpose in used
            else []
            for purpose in (Purpose.DROPOUT, Purpose.PHYSICS)
        )

    def fill(self, noise: Array) -> Array:
        """With the numbers behind the next batch's dropout masks."""
        for each, out in zip(self.noise, noise if noise.ndim > 2 else [noise], strict=False):
            each.random(dtype=np.float32, out=out)
        return noise
