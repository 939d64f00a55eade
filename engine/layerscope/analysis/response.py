"""How every node responds along one or two inputs, with the others held at the probe."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.model.model import Model

_PRODUCTS = 60_000_000
_SIGNALS = 250_000
"""The work that one response may take, in multiplications and in values. It sets the grid."""


@dataclass(frozen=True)
class Response:
    axes: tuple[int, ...]
    ticks: tuple[Array, ...]
    """The raw values along each axis: the centres of the cells."""
    columns: list[Array]
    """For the input and each layer, y as nodes × [second axis ×] first axis, rising."""
    outputs: Array
    """Likewise for the targets in their own units, or for each class's probability."""
    members: Array
    """The same for each member of an ensemble, of which `outputs` is the mean."""
    raw: Array
    """The rows of the grid."""


def respond(
    model: Model, member: int, probe: Array, axes: tuple[int, ...], spans: list[tuple[float, float]]
) -> Response:
    graph, members = model.network.graph, model.network.members
    points = min(_PRODUCTS // graph.length, _SIGNALS // graph.nodes) // math.isqrt(members)
    side = min(72, max(8, math.isqrt(points))) if len(axes) == 2 else min(240, max(48, points))
    ticks = []
    for axis in axes:
        low, high = spans[axis]
        ticks.append(low + (np.arange(side) + 0.5) * ((high - low) / side))
    raw = np.empty((side ** len(axes), len(probe)), order="F")
    raw[:] = probe
    for axis, values in zip(axes, np.meshgrid(*ticks), strict=True):
        raw[:, axis] = values.ravel()

    def on_grid(values: Array) -> Array:
        return values.T.reshape(-1, *[side] * len(axes))

    signals = model.member(member).signals(raw)
    decoded = (
        model.each_for(signals.x) if members > 1 else [model.preparation.decode(signals.output)]
    )
    each = np.array([on_grid(values) for values in decoded])
    with np.errstate(all="ignore"):
        mean = on_grid(model.mean_for(signals.x)) if model.merged else each.mean(0)
        return Response(axes, tuple(ticks), [on_grid(y) for y in signals.columns], mean, each, raw)
