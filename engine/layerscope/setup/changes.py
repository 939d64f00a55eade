"""Weights that a network already has, laid out for another setup."""

import numpy as np

from layerscope.arrays import Array
from layerscope.network.editing import carry_over
from layerscope.randomness import member_seeds
from layerscope.setup.setup import Setup


def carried(parameters: Array, old: Setup, new: Setup) -> Array:
    """Each weight that still has a place keeps it. The number of members is that of `new`."""
    was = new.preparation.places_in(old.preparation)
    members = np.atleast_2d(parameters)
    each = [
        carry_over(old.graph, members[number % len(members)], new.graph, seed, was)
        for number, seed in enumerate(member_seeds(new.training.seed, new.ensemble))
    ]
    return np.stack(each) if len(each) > 1 else each[0]


def start_for(new: Setup, old: Setup, start: Array | None) -> Array | None:
    """What a run of `new` starts from, where `old` starts from `start`. None is fresh weights."""
    if start is None or not new.pretrained:
        return None
    return carried(start, old, new)
