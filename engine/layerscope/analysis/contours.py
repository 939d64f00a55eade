"""The lines along which a surface has one value."""

import numpy as np
from contourpy import LineType, contour_generator

from layerscope.arrays import Array


def contour_lines(values: Array, xs: Array, ys: Array, level: float | list[float]) -> Array:
    """n × 2 points, with a row of NaN between lines. `values` is indexed [y, x].

    There may be several levels. Lines end where the values are not finite.
    """
    generator = contour_generator(xs, ys, values, line_type=LineType.ChunkCombinedNan)
    found = (generator.lines(each)[0][0] for each in np.atleast_1d(level))
    return joined([np.asarray(points) for points in found if points is not None])


def joined(lines: list[Array]) -> Array:
    """Several results of `contour_lines` as one."""
    gap = np.full((1, 2), np.nan)
    pieces = [piece for line in lines if len(line) for piece in (gap, line)]
    return np.concatenate(pieces[1:]) if pieces else np.empty((0, 2))
