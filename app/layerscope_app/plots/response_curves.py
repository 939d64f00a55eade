"""What the output plot shows over one input: curves, with their bands and the truth."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from layerscope.arrays import Array
from layerscope_app.document.document import Document
from layerscope_app.plots.curve_items import Band
from layerscope_app.plots.plot import Plot
from layerscope_app.theme.look import look


class ResponseCurves:
    def __init__(self, plot: Plot, document: Document) -> None:
        self._plot, self._document, colours = plot, document, look.colours
        self._curves: dict[tuple[int, str], Any] = {}
        self.interval = plot.put(Band(colours.validation))
        self.curve_band = plot.put(Band(colours.ink))
        self.spread = plot.put(Band(colours.classes[0], 0.3))
        dashes = pg.mkPen(colours.classes[0], width=1.5, style=Qt.PenStyle.DashLine)
        self.truth = plot.put(pg.PlotCurveItem(pen=dashes, antialias=True), 2, cached=True)

    def hide(self) -> None:
        for item in (self.interval, self.curve_band, self.spread, self.truth):
            item.hide()
        for curve in self._curves.values():
            curve.hide()

    def show_curves(self, values: Array, inks: list[str], low: float, high: float) -> None:
        (xs,) = self._document.probe.response.ticks
        for key, heights in zip(enumerate(inks), values, strict=True):
            if key not in self._curves:
                curve = pg.PlotCurveItem(pen=pg.mkPen(key[1], width=2), antialias=True)
                self._curves[key] = self._plot.put(curve, 2)
            self._curves[key].setData(xs, _near(heights, low, high), connect="finite")
            self._curves[key].show()

    def show_extras(self, output: int, low: float, high: float) -> list[tuple[str, str, str]]:
        """The bands, the spread between seeds and the true curve. Returns their key."""
        document, colours, entries = self._document, look.colours, []
        setup, response = document.snapshot.setup, document.probe.response
        (xs,) = response.ticks
        for band in (self.interval, self.curve_band, self.spread):
            band.hide()
        if bounds := document.intervals.bounds(response.raw):
            self.interval.show_between(xs, *bounds.whole[:, :, output].clip(low, high))
            self.curve_band.show_between(xs, *bounds.curve[:, :, output].clip(low, high))
            entries.append((f"{document.intervals.level}%", colours.validation, "s?"))
            entries.append(("curve", colours.ink, "s?"))
        if setup.ensemble > 1 and document.viewing.choices.spread:
            each = response.members[:, output].clip(low, high)
            self.spread.show_between(xs, each.min(0), each.max(0))
            entries.append(("spread between seeds", colours.classes[0], "s?"))
        if setup.dataset and (truth := setup.dataset.truth):
            with np.errstate(all="ignore"):
                heights = _near(truth(xs), low, high)
            if not np.array_equal(self.truth.getData(), (xs, heights), equal_nan=True):
                self.truth.setData(xs, heights, connect="finite")
            self.truth.show()
            entries.append(("truth", colours.classes[0], "-"))
        return entries


def _near(values: Array, low: float, high: float) -> Array:
    """Qt takes long to draw a line that goes far beyond the plot."""
    reach = 4 * (high - low)
    return values.clip(low - reach, high + reach)
