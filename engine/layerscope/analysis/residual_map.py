"""One term's residual over the range in which it should hold."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.physics.fresh_residuals import FreshResiduals, TermResidual
from layerscope.physics.terms import Terms
from layerscope.progress import Progress, unwatched

_ALONG_A_CURVE, _SIGNALS = 600, 4_000_000


@dataclass(frozen=True, eq=False)
class ResidualMap:
    term: TermResidual
    axes: list[int]
    """The inputs that vary: two for a map, one for a curve, none for a condition at a point."""
    ticks: list[Array]
    values: Array
    """Signed shares of the solution's spread, indexed [up, across]. NaN where there is none."""
    worst_place: Array
    """A value for each input. Those beyond `axes` are held there."""


def residual_map(
    terms: Terms,
    network: Network,
    constants: Array,
    place: int,
    side: int,
    progress: Progress = unwatched,
) -> ResidualMap:
    """Of the term at `place`. A map has at most `side` points along each axis."""
    fresh, inputs = FreshResiduals(terms, network, constants), terms.preparation.inputs
    term = fresh.of_terms()[place]
    progress(0.5)
    region = next(each for each in terms.regions if place in each.terms)
    axes = [k for k in terms.domain.free_inputs(region.at) if inputs[k].categories is None][:2]
    affordable = _SIGNALS // (len(region.stencil.shifts) * network.graph.nodes * network.members)
    count = min(side, math.isqrt(affordable)) if len(axes) > 1 else min(_ALONG_A_CURVE, affordable)
    bounds = terms.physics.bounds(terms.preparation)
    ticks = [
        (np.geomspace if inputs[k].log else np.linspace)(*bounds[k], max(16, count)) for k in axes
    ]
    worst_place = np.array(list(term.where.values()))
    shape = [len(each) for each in ticks]
    points = np.tile(worst_place, (math.prod(shape), 1))
    for axis, grid in zip(axes, np.meshgrid(*ticks), strict=True):
        points[:, axis] = grid.ravel()
    values = fresh.at(region, points)[region.terms.index(place)]
    return ResidualMap(term, axes, ticks, values.reshape(shape), worst_place)
