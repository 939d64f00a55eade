"""Scales that hold still while their values change."""

import math
from statistics import fmean

from layerscope.network.graph import Graph


def weight_scale(graph: Graph) -> float:
    """A round number some times larger than fresh weights, whose size Glorot's rule gives.

    It depends on the layers' sizes alone, so weights that grow are seen to grow.
    """
    sizes = zip(graph.fan_ins, graph.layers, strict=True)
    return steady_scale(3 * fmean(math.sqrt(6 / (n + layer.size)) for n, layer in sizes), None)


def steady_scale(largest: float, old: float | None) -> float:
    """A round number at least `largest`. It keeps `old` if it can, to avoid flicker."""
    if not 1e-300 < largest < 1e300:
        return old or 1.0
    if old and old / 2.6 < largest <= old:
        return old
    power = 10.0 ** math.floor(math.log10(largest))
    return next((m * power for m in (1, 2, 4, 6) if m * power >= largest), 10 * power)
