"""Every random stream derives from (seed, purpose, index), so none depends on another."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    WEIGHTS = 1
    SHUFFLE = 2
    DROPOUT = 3
    SAMPLE = 4
    SPLIT = 5
    DATA = 6
    BOOTSTRAP = 7
    PHYSICS = 8
    IMPORTANCE = 9


def stream(seed: int, purpose: Purpose, index: int = 0, skip: int = 0) -> np.random.Generator:
    """The stream of one epoch or layer, with its first `skip` 64-bit draws left out."""
    bits = np.random.PCG64(np.array((seed, purpose, index), np.uint32))
    return np.random.Generator(bits.advance(skip) if skip else bits)


def member_seeds(seed: int, members: int) -> list[int]:
    """An ensemble's members take this seed and the next ones."""
    return [(seed + member) % 2**32 for member in range(members)]
