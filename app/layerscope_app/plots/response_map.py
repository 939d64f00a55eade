"""What the output plot shows over two inputs: classes with their border, or a surface."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from layerscope.analysis.contours import contour_lines
from layerscope.analysis.decision import balanced_at_threshold, border
from layerscope.arrays import Array
from layerscope_app.document.inspection.probe import Probe
from layerscope_app.plots.colour_bar import ColourBar
from layerscope_app.plots.curve_items import Curve
from layerscope_app.plots.map_item import MapItem
from layerscope_app.plots.output_scale import ColourScale
from layerscope_app.plots.plot import Plot
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import look


class ResponseMap:
    def __init__(self, plot: Plot, colour_bar: ColourBar, probe: Probe) -> None:
        self._bar, self._probe = colour_bar, probe
        self.picture = plot.put(MapItem())
        faint = QColor(look.colours.ink)
        faint.setAlphaF(0.35)
        self.border, self.contours = (
            plot.put(Curve(pen=pen, connect="finite"), z)
            for pen, z in ((pg.mkPen(look.colours.ink, width=1.5), 2), (pg.mkPen(faint), 0))
        )

    def hide(self) -> None:
        for item in (self.picture, self.border, self.contours):
            item.hide()

    def show_classes(self) -> None:
        shares = balanced_at_threshold(self._probe.preparation, self._probe.response.outputs)
        self._show_picture(look.colours.class_shades(shares, 0.3))
        self.border.setData(*border(*self._to_the_edges(shares)).T, connect="finite")
        self.border.show()

    def show_surface(self, values: Array, scale: ColourScale, title: str) -> None:
        self._show_picture(scale.shades(values))
        ramp = scale.shades(np.linspace(scale.low, scale.high, 128))
        self._bar.show_scale(ramp, scale.low, scale.high, title)
        levels = [at for at in self._bar.ticks() if scale.low < at < scale.high]
        lines = contour_lines(*self._to_the_edges(values), levels)
        self.contours.setData(*lines.T, connect="finite")
        self.contours.show()

    def _show_picture(self, shades: Array) -> None:
        (left, right), (bottom, top) = (self._probe.spans[axis] for axis in self._probe.axes)
        self.picture.show_picture(image(shades), QRectF(left, bottom, right - left, top - bottom))
        self.picture.show()

    def _to_the_edges(self, values: Array) -> tuple[Array, Array, Array]:
        """The values with their x and y. They are of cells' centres, where lines would end."""
        probe = self._probe
        xs, ys = (
            np.concatenate([[probe.spans[axis][0]], ticks, [probe.spans[axis][1]]])
            for axis, ticks in zip(probe.axes, probe.response.ticks, strict=True)
        )
        rows, columns = (np.arange(-1, size + 1).clip(0, size - 1) for size in values.shape[-2:])
        return values[..., rows, :][..., columns], xs, ys
