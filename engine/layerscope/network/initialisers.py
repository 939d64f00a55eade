"""The table of ways to draw a layer's first weights. Biases start at zero unless adjusted."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array


@dataclass(frozen=True)
class Initialiser:
    label: str
    draw: Callable[[np.random.Generator, int, int], Array]
    adjust: Callable[[np.random.Generator, Array, int], None] | None = None
    """Changes the drawn block of W and b in place, given the seed."""


def _glorot(rng: np.random.Generator, n: int, m: int) -> Array:
    return rng.uniform(-1, 1, (n, m)) * math.sqrt(6 / (n + m))


def _spread(rng: np.random.Generator, block: Array, seed: int) -> None:
    """For scaled inputs: each node turns at a point of its own among the rows.

    Seeds in a row differ in steepness, so an ensemble tries both smooth and fine detail.
    """
    steepest = 4 if len(block) <= 3 else 2  # few inputs can show finer detail
    block[:-1] *= (1, 2, 1, steepest)[seed % 4]
    block[-1] = -(rng.uniform(-1.7, 1.7, block[:-1].shape) * block[:-1]).sum(0)


INITIALISERS = {
    "glorot": Initialiser("Glorot", _glorot),
    "he": Initialiser("He", lambda rng, n, m: rng.standard_normal((n, m)) * math.sqrt(2 / n)),
    "normal": Initialiser("standard normal", lambda rng, n, m: rng.standard_normal((n, m))),
    "spread": Initialiser("spread", _glorot, _spread),
    "zeros": Initialiser("zeros", lambda rng, n, m: np.zeros((n, m))),
}
