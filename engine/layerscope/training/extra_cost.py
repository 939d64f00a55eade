"""What a trainer needs from terms of the cost that come from no rows, such as physics."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from layerscope.arrays import Array


class ExtraCost(Protocol):
    """It is made for one network, and reads that network's live parameters."""

    names: tuple[str, ...]
    """Of the terms' curves."""
    weights: Array
    draws: int
    """How many random numbers a step takes for each member."""
    ramps: bool
    """Whether it is ramped up over the first steps."""

    def add_gradient(
        self, gradient: Array, streams: Sequence[np.random.Generator], ramp: float
    ) -> Array:
        """At points drawn from each member's stream. Returns each member's cost there."""

    def measure(self) -> Array:
        """Terms × members: each term before its weight, at fixed points."""
