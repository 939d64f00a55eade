"""What a change of setup does to a run: whether it goes on, and from which weights."""

from collections.abc import Collection
from enum import Enum, auto

import numpy as np

from layerscope.arrays import Array
from layerscope.network.editing import carry_over
from layerscope.randomness import member_seeds
from layerscope.setup.setup import Setup

REDRAWING = ("hidden", "initialiser", "scale")
"""The settings that only fresh weights can follow."""


class Effect(Enum):
    GOES_ON = auto()
    RESTARTS = auto()
    """At epoch 0, from the weights that `restart_from` gives."""
    REDRAWS = auto()
    """At epoch 0, from fresh weights."""


def effect_of(old: Setup, new: Setup, asked: Collection[str] = ()) -> Effect:
    """`asked` names the settings of a command that describes a run, and does not edit one."""
    if any(name in asked for name in ("new_weights", *REDRAWING)):
        return Effect.REDRAWS
    if "seed" in asked or "dtype" in asked or _fixed_in_a_run(old) != _fixed_in_a_run(new):
        return Effect.RESTARTS
    return Effect.GOES_ON


def _fixed_in_a_run(setup: Setup) -> tuple[object, ...]:
    return setup.dtype, setup.ensemble, setup.equations, setup.training.seed


def restart_from(start: Array, old: Setup, new: Setup) -> Array | None:
    """Weights that were imported or typed stay the start where they fit. None is fresh ones."""
    if old.pretrained:
        return start_for(new, old, start)
    if _draw_of(old) == _draw_of(new) and not np.array_equal(start, old.fresh_parameters()):
        return start
    return None


def _draw_of(setup: Setup) -> tuple[object, ...]:
    """What decides a setup's fresh weights."""
    equations = setup.equations if setup.trainable else ()
    return setup.graph, setup.ensemble, setup.training.seed, equations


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
