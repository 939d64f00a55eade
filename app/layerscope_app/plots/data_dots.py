"""The data rows on the output plot: by class, by value on a map, or by part under a curve.

Validation rows are smaller and lighter than the training rows, which are what the network fits.
"""

from typing import Any

import numpy as np
import pyqtgraph as pg

from layerscope.analysis.decision import misclassified
from layerscope.analysis.points import Points
from layerscope.arrays import Array
from layerscope.project.snapshot import Snapshot
from layerscope_app.plots.plot import Plot, shape_of
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import look

_PRODUCTS = 30_000_000
"""The multiplications that finding the wrong rows may take in each frame of a run."""


def dot_size(rows: int, side: float) -> float:
    """For a plot whose shorter side has this many pixels."""
    growth = 1.4 if side > look.px(440) else 1 if side > look.px(240) else 0.8
    return growth * look.px(9 if rows <= 60 else 7.5 if rows <= 600 else 5.5)


def as_classes(points: Points, size: float) -> dict[str, Any]:
    colours = look.colours
    inks = [colours.of_class(int(each)) for each in points.target]
    light = {ink: mixed(ink, colours.paper, 0.12).name() for ink in {*inks}}
    pairs = list(zip(inks, points.held, strict=True))
    fills = [light[ink] if held else ink for ink, held in pairs]
    rims = [(ink, 0.9) if held else (colours.paper, 0.5) for ink, held in pairs]
    return _spots(points, size, fills, rims, [shape_of(int(each)) for each in points.target])


def as_values(points: Points, size: float, shades: Array) -> dict[str, Any]:
    """In the map's own colours. Validation rows are squares."""
    fills = [f"#{pixel & 0xFFFFFF:06x}" for pixel in shades]
    shapes = ["s" if held else "o" for held in points.held]
    return _spots(points, 0.9 * size, fills, [(look.colours.muted, 0.7)] * len(fills), shapes)


def as_parts(points: Points, size: float) -> dict[str, Any]:
    colours = look.colours
    fills = [colours.paper if held else colours.faded_train for held in points.held]
    rims = [(colours.validation, 1.0) if held else (colours.paper, 0.5) for held in points.held]
    return _spots(points, 0.9 * size, fills, rims)


def _spots(
    points: Points,
    size: float,
    fills: list[str],
    rims: list[tuple[str, float]],
    shapes: object = "o",
) -> dict[str, Any]:
    """The arguments of a scatter plot's `setData`. Equal pens are shared, which is far quicker."""
    pens = {rim: pg.mkPen(rim[0], width=rim[1]) for rim in {*rims}}
    brushes = {fill: pg.mkBrush(fill) for fill in {*fills}}
    return {
        "x": points.x,
        "y": points.y,
        "size": np.where(points.held, 0.72 * size, size),
        "symbol": shapes,
        "pen": [pens[rim] for rim in rims],
        "brush": [brushes[fill] for fill in fills],
    }


class WrongRows:
    """A ring around each row that is put in another class than its own."""

    def __init__(self, plot: Plot) -> None:
        pen = pg.mkPen(look.colours.problem, width=1.1)
        self.rings = plot.put(pg.ScatterPlotItem(pen=pen, brush=None), 2)
        self._points: Points | None = None
        self._x: Array | None = None
        self._wrong: Array | None = None
        self._size = 0.0

    def watch(self, points: Points | None, size: float) -> None:
        self._points, self._size, self._x, self._wrong = points, 1.6 * size, None, None

    def mark(self, snapshot: Snapshot) -> list[tuple[str, str, str]]:
        """Returns the key. Random weights get no marks, which would only hide the rows."""
        points, model, dataset = self._points, snapshot.predictor, snapshot.setup.dataset
        if not (points and dataset and len(points.rows)):
            self.rings.hide()
            return []
        shaped = snapshot.epoch or snapshot.row or snapshot.edited or snapshot.setup.pretrained
        costly = len(points.rows) * model.network.parameters.size > _PRODUCTS
        if not shaped or (costly and snapshot.running):
            self.rings.hide()
            return []
        if self._x is None:
            self._x = model.preparation.encode(dataset.raw_inputs(points.rows))
        wrong = misclassified(model, self._x, points.target)
        if self._wrong is None or (wrong != self._wrong).any():
            self._wrong = wrong
            self.rings.setData(points.x[wrong], points.y[wrong], size=self._size)
        self.rings.show()
        return [(f"{wrong.sum():,} wrong", look.colours.problem, "o?")]
