"""Partial derivatives as central differences.

With a spacing h, d(u,t) is about (u(t + h) − u(t − h)) / 2h. A term then needs only the network's
outputs at neighbouring points, and its gradient comes from the ordinary backward pass.
"""

import itertools
import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from layerscope import limits

Orders = tuple[int, ...]
"""How often a target is differentiated by each input."""


class Stencil:
    """The neighbours of a point, and the weights that turn their values into derivatives."""

    def __init__(self, wanted: Iterable[Orders], dtype: str) -> None:
        self.orders = list(dict.fromkeys(wanted))
        highest = max(map(sum, self.orders))
        # An error of h⁴ takes twice the neighbours, which along several inputs costs too much.
        several = np.count_nonzero(np.any(self.orders, axis=0)) > 1
        accuracy = 2 if several and highest <= 2 else 4
        each = [_weights_by_shift(orders, accuracy) for orders in self.orders]
        shifts = list(dict.fromkeys(itertools.chain(*each)))
        limits.NEIGHBOURS.check(len(shifts), "With all its derivatives, each point")
        self.shifts = np.array(shifts, np.float64)
        """Neighbours × inputs, in spacings."""
        self.weights = np.array([[own.get(shift, 0) for shift in shifts] for own in each])
        """Derivatives × neighbours, for a spacing of 1."""
        # The truncation error hᵃ and the rounding error ε / hⁿ balance at h = ε^(1 / (n + a)).
        balanced = float(np.finfo(dtype).eps) ** (1 / (highest + accuracy))
        self.spacing = balanced * max(highest / 8, 1 / accuracy)
        """As a share of an input's extent."""


def _weights_by_shift(orders: Orders, accuracy: int) -> dict[Orders, float]:
    along = [_central_difference(order, accuracy).items() for order in orders]
    return {
        tuple(shift for shift, _ in pairs): math.prod(weight for _, weight in pairs)
        for pairs in itertools.product(*along)
    }


@cache
def _central_difference(order: int, accuracy: int) -> dict[int, float]:
    """The wₖ in u⁽ⁿ⁾(t) ≈ Σ wₖ u(t + k h) / hⁿ, which make it exact for low polynomials."""
    reach = (order + accuracy - 1) // 2 if order else 0
    shifts = np.arange(-reach, reach + 1)
    moments = math.factorial(order) * (np.arange(len(shifts)) == order)
    exact_in_whole_numbers = 48
    weights = np.linalg.solve(np.vander(shifts, increasing=True).T, moments)
    weights = (weights * exact_in_whole_numbers).round() / exact_in_whole_numbers
    return {k: w for k, w in zip(shifts.tolist(), weights.tolist(), strict=True) if w}
