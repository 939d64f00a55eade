"""The network's output over one input (a curve) or two (a map), with the data and the probe."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QShowEvent, QTransform
from PySide6.QtWidgets import QWidget

from layerscope.analysis.points import Points, plotted_points
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox
from layerscope_app.controls.target_box import target_box
from layerscope_app.controls.widgets import Slot, as_tip, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots import data_dots
from layerscope_app.plots.curve_items import Band
from layerscope_app.plots.plot import Key, Plot, shape_of
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import look
from layerscope_app.words import pretty, within


class MapItem(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.picture, self._area = QImage(), QRectF()

    def show_picture(self, picture: QImage, area: QRectF) -> None:
        """The picture's first row is at the lowest value of the second axis."""
        if area != self._area:
            self.prepareGeometryChange()
        self.picture, self._area = picture, area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self._area, self.picture)

    def paint_on_page(self, painter: QPainter, page: QTransform, box: QRectF) -> None:
        smooth = self.picture.scaled(
            box.size().toSize() * 2, mode=Qt.TransformationMode.SmoothTransformation
        )
        painter.drawImage(box, smooth.flipped(Qt.Orientation.Vertical))


class ResponsePlot(PlotFigure):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, self._probe = document, document.probe
        self.plot, self.key, self._choosers = Plot("Output plot"), Key(), Slot()
        self.plot.setToolTip(
            as_tip(
                "Drag to move the probe. Click a point to probe its row. Around a curve, the light "
                "band is to hold new rows, and the dark one the true curve, without the noise."
            )
        )
        self.plot.setCursor(Qt.CursorShape.CrossCursor)
        self.map = self.plot.put(MapItem())
        self._dots = self.plot.put(pg.ScatterPlotItem(), 1, cached=True)
        self._curves: list[Any] = []
        self.interval = self.plot.put(Band(look.colours.validation))
        self.curve_band = self.plot.put(Band(look.colours.ink))
        self.spread = self.plot.put(Band(look.colours.classes[0], 0.3))
        dashes = pg.mkPen(look.colours.muted, width=1.4, style=Qt.PenStyle.DashLine)
        self._truth = self.plot.put(pg.PlotCurveItem(pen=dashes, antialias=True), 2)
        pen = QPen(QColor(look.colours.ink), 1, Qt.PenStyle.DotLine)
        pen.setCosmetic(True)
        self._hairs = [self.plot.put(pg.InfiniteLine(angle=angle, pen=pen), 3) for angle in (90, 0)]
        ring = pg.mkPen(look.colours.ink, width=2)
        self.ring = self.plot.put(
            pg.ScatterPlotItem([0], [0], size=look.px(13), pen=ring, brush=None), 4
        )
        self._output = 0
        self._points: Points | None = None
        self._drawn: object = None
        self._stale = True
        layout = column(self._choosers, self.key, self.plot, spacing=2)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._point)
        self._probe.columns_changed.connect(self._invalidate)
        document.frame.connect(self._refresh)
        self._probe.moved.connect(self._refresh)
        document.viewing.changed.connect(self._redraw)
        document.intervals.changed.connect(self._redraw)

    @property
    def _has_validation(self) -> bool:
        return self._points is not None and bool(self._points.held.any())

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _invalidate(self) -> None:
        self._stale = True

    def _redraw(self) -> None:
        self._drawn = None
        self._refresh()

    def _choose_output(self, index: int) -> None:
        self._output, self._stale = index, True
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        if self._stale:
            self._stale, self._drawn = False, None
            self._rebuild()
        probe = self._probe
        if probe.response is not self._drawn:
            self._drawn = probe.response
            for item in (self.interval, self.curve_band, self.spread, self._truth):
                item.hide()
            if len(probe.axes) == 2:
                self._draw_map()
            else:
                self._draw_curves()
        place = [float(probe.values[axis]) for axis in probe.axes]
        if len(place) == 1:
            place.append(
                float(np.nan_to_num(probe.mean_prediction[self._output]).clip(-1e30, 1e30))
            )
        for hair, value in zip(self._hairs, place, strict=True):
            hair.setValue(value)
        self.ring.setPos(*place)

    def _rebuild(self) -> None:
        probe, dataset = self._probe, self._document.snapshot.setup.dataset
        preparation, colours = probe.preparation, look.colours
        classes, two = preparation.classes, len(probe.axes) == 2
        self._output = len(classes) - 1 if classes else self._output % len(preparation.targets)
        self._build_choosers()
        for axis, index in zip((self.plot.across, self.plot.up), probe.axes, strict=False):
            axis.name(pretty(preparation.inputs[index].title), preparation.inputs[index].labels)
        if not two:
            self.plot.up.name(
                "probability" if classes else pretty(preparation.targets[self._output].title)
            )
        for curve in self._curves:
            self.plot.drop(curve)
        inks = [colours.of_class(i) for i in range(len(classes))] if classes else [colours.ink]
        self._curves = [
            self.plot.put(pg.PlotCurveItem(pen=pg.mkPen(ink, width=2), antialias=True), 2)
            for ink in inks
            if not two
        ]
        self.map.setVisible(two)

        self._points = points = (
            plotted_points(dataset, probe.axes, self._output) if dataset else None
        )
        self._dots.clear()
        if points and classes:
            self._dots.setData(**data_dots.as_classes(points))
        elif points and two:
            self._dots.setData(**data_dots.as_values(points, self._shares(points.target)))
        elif points:
            self._dots.setData(**data_dots.as_parts(points))

    def _build_choosers(self) -> None:
        document, probe, preparation = self._document, self._probe, self._probe.preparation
        boxes: list[QWidget] = []
        if len(preparation.inputs) > 2:
            names = {str(i): pretty(variable.name) for i, variable in enumerate(preparation.inputs)}
            for position, (arrow, name) in enumerate((("→", "Across"), ("↑", "Up"))):
                spec = Spec(
                    name,
                    "The input along this axis. The others are held at the probe.",
                    choices=names,
                )
                read = partial(
                    lambda at: str(probe.axes[at]) if at < len(probe.axes) else "", position
                )
                write = partial(lambda at, index: probe.set_axis(at, int(index)), position)
                boxes += [label(arrow, "muted"), ChoiceBox(document, spec, read, write)]
        if len(preparation.targets) > 1:
            boxes.append(target_box(document, lambda: self._output, self._choose_output))
        self._choosers.fill(row(*boxes, spacing=4))
        self._choosers.setVisible(bool(boxes))

    def _levels(self, spare: float = 0.07) -> tuple[float, float]:
        """The range of the plotted output: the data's, or without data the response's own."""
        setup = self._document.snapshot.setup
        span = setup.preparation.targets[self._output].span
        if setup.dataset and not setup.physics.ranges:
            return span
        values = np.nan_to_num(self._probe.response.outputs[self._output]).clip(-1e30, 1e30)
        low, high = float(values.min()), float(values.max())
        if setup.dataset:  # the range may grow beyond the data, in jumps that keep the axis still
            jump = (span[1] - span[0]) / 2
            below, above = (
                max(0, math.ceil(far / jump)) for far in (span[0] - low, high - span[1])
            )
            return span[0] - below * jump, span[1] + above * jump
        margin = spare * (high - low) if high > low else max(1, abs(low) / 10)
        return low - margin, high + margin

    def _ends(self) -> tuple[float, float, float]:
        """The values at the ends of the colours, and the one that is blank."""
        low, high = self._levels(spare=0)
        if low < 0 < high and min(-low, high) > 0.1 * (high - low):
            return -max(-low, high), max(-low, high), 0
        return low, high, low if low + high > 0 else high

    def _shares(self, values: Any) -> Any:
        low, high, blank = self._ends()
        return (values - blank) / max(high - blank, blank - low)

    def _draw_map(self) -> None:
        probe, colours = self._probe, look.colours
        outputs, preparation = probe.response.outputs, probe.preparation
        (left, right), (bottom, top) = spans = [probe.spans[axis] for axis in probe.axes]
        if preparation.classes:
            shades, entries = colours.class_shades(outputs, 0.36), self._class_entries()
        else:
            shades = colours.shades(self._shares(outputs[self._output]))
            low, high, blank = self._ends()
            entries = [(pretty(preparation.targets[self._output].name), "", "")]
            for value in sorted({low, blank, high}):
                colour = colours.signed(value - blank)
                entries.append(
                    (within(value, 10 * (high - low)), colour, "s" if value != blank else "s?")
                )
            if self._has_validation:
                entries.append(("validation", colours.ink, "o?"))
        self.map.show_picture(image(shades), QRectF(left, bottom, right - left, top - bottom))
        self.plot.show_range(*spans)
        self.note = ""
        if len(probe.values) > 2:
            self.note = "A slice: the other inputs are held at the probe, the ring."
        self._show_key(entries)

    def _draw_curves(self) -> None:
        probe, colours = self._probe, look.colours
        response, classes = probe.response, probe.preparation.classes
        low, high = (-0.08, 1.08) if classes else self._levels()
        shown = response.outputs if classes else response.outputs[[self._output]]
        for curve, values in zip(self._curves, shown, strict=True):
            curve.setData(
                response.ticks[0], values.clip(2 * low - high, 2 * high - low), connect="finite"
            )
        self.plot.show_range(probe.spans[probe.axes[0]], (low, high))
        parts = [
            (part, ink, "o")
            for part, ink in (("train", colours.faded_train), ("validation", colours.validation))
            if self._points
        ]
        members, extras = len(response.members), self._draw_extras(low, high)
        name = f"mean of {members}" if members > 1 else "network"
        own = self._class_entries() if classes else [(name, colours.ink, "-"), *parts]
        self._show_key([own[0], *extras, *own[1:]])

    def _draw_extras(self, low: float, high: float) -> list[tuple[str, str, str]]:
        """The bands, the spread between seeds and the true curve. Returns their key."""
        probe, setup, colours = self._probe, self._document.snapshot.setup, look.colours
        response, k, entries = probe.response, self._output, []
        (xs,) = response.ticks
        intervals = self._document.intervals
        if bounds := intervals.bounds(response.raw):
            self.interval.show_between(xs, *bounds.whole[:, :, k].clip(low, high))
            self.curve_band.show_between(xs, *bounds.curve[:, :, k].clip(low, high))
            entries.append((f"{intervals.level}%", colours.validation, "s?"))
            entries.append(("curve", colours.ink, "s?"))
        if setup.ensemble > 1 and self._document.viewing.choices.spread:
            each = response.members[:, k].clip(low, high)
            self.spread.show_between(xs, each.min(0), each.max(0))
            entries.append(("spread between seeds", colours.classes[0], "s?"))
        sample = setup.dataset.sample if setup.dataset else None
        if sample and sample.truth and setup.physics.ranges:
            self._truth.setData(xs, sample.truth(xs))
            self._truth.show()
            entries.append(("truth", colours.muted, "-"))
        return entries

    def _class_entries(self) -> list[tuple[str, str, str]]:
        colours, classes = look.colours, self._probe.preparation.classes or ()
        entries = [(name, colours.of_class(i), shape_of(i)) for i, name in enumerate(classes)]
        if self._has_validation:
            entries.append(("validation", colours.muted, "o?"))
        return entries

    def _show_key(self, entries: list[tuple[str, str, str]]) -> None:
        if self._points and self._points.left_out:
            shown = len(self._points.rows)
            entries = [(f"{shown:,} of {shown + self._points.left_out:,} rows", "", ""), *entries]
        self.key.show_entries(entries)

    def _point(self, x: float, y: float, pressed: bool) -> None:
        points = self._points
        if pressed and points and (near := self.plot.nearest(points.x, points.y, x, y)) is not None:
            self._probe.pick(int(points.rows[near]))
        else:
            self._probe.move(dict(zip(self._probe.axes, (x, y), strict=False)), snap=True)
