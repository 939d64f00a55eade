"""What a trainer needs from terms of the cost that come from no rows, such as physics."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from layerscope.arrays import Array
from layerscope.training.examples import Examples


class ExtraCost(Protocol):
    """It is made for one network, and reads that network's live parameters."""

    names: tuple[str, ...]
    """Of the terms' curves, and then of any unknown constants'."""
    weights: Array
    """Of the terms."""
    draws: int
    """How many random numbers a step takes for each member."""
    ramps: bool
    """Whether it is ramped up over the first steps."""

    def begin_epoch(
        self, rows: Examples, ramp: float, yield_control: Callable[[], None] | None
    ) -> None:
        """Give the unknown constants their values, if the solver does not."""

    def add_gradient(
        self, gradient: Array, streams: Sequence[np.random.Generator], ramp: float
    ) -> Array:
        """At points drawn from each member's stream. Returns each member's cost there."""

    def add_fixed_gradient(self, gradient: Array) -> Array:
        """The same at fixed points, for a full-batch optimizer."""

    def curvature(self) -> Array:
        """The Gauss–Newton matrix of a single network's cost at the fixed points."""

    def measure(self) -> Array:
        """Names × members: each term before its weight, and each constant."""
