"""The data rows on the output plot: by class, by value on a map, or by part under a curve."""

from typing import Any

import pyqtgraph as pg

from layerscope.analysis.points import Points
from layerscope.arrays import Array
from layerscope_app.plots.plot import shape_of
from layerscope_app.theme.look import look


def as_classes(points: Points) -> dict[str, Any]:
    """Validation rows are hollow."""
    colours = look.colours
    fills = [colours.of_class(int(each)) for each in points.target]
    pairs = list(zip(fills, points.held, strict=True))
    rims = [(fill, 1.4) if held else (colours.paper, 0.6) for fill, held in pairs]
    shapes = [shape_of(int(each)) for each in points.target]
    return _spots(points, [colours.paper if held else fill for fill, held in pairs], rims, shapes)


def as_values(points: Points, shares: Array) -> dict[str, Any]:
    """In the map's own colours, for shares from −1 to 1. Validation rows have a dark rim."""
    colours = look.colours
    fills = [f"#{pixel & 0xFFFFFF:06x}" for pixel in colours.shades(shares)]
    rims = [(colours.ink, 1.4) if held else (colours.muted, 0.9) for held in points.held]
    return _spots(points, fills, rims)


def as_parts(points: Points) -> dict[str, Any]:
    colours = look.colours
    fills = [colours.validation if held else colours.faded_train for held in points.held]
    return _spots(points, fills, [(colours.paper, 0.9)] * len(fills))


def _spots(
    points: Points, fills: list[str], rims: list[tuple[str, float]], shapes: object = "o"
) -> dict[str, Any]:
    """The arguments of a scatter plot's `setData`. Equal pens are shared, which is far quicker."""
    pens = {rim: pg.mkPen(rim[0], width=rim[1]) for rim in {*rims}}
    brushes = {fill: pg.mkBrush(fill) for fill in {*fills}}
    return {
        "x": points.x,
        "y": points.y,
        "size": look.px(7 if len(fills) <= 600 else 5),
        "symbol": shapes,
        "pen": [pens[rim] for rim in rims],
        "brush": [brushes[fill] for fill in fills],
    }
