"""A pyqtgraph plot in the program's look, with a legend line above it."""

import html
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QGraphicsItem, QWidget

from layerscope.arrays import Array
from layerscope_app.controls.zoom import MOST_ZOOM, ZoomGestures
from layerscope_app.plots.ticks import log_ticks, round_ticks
from layerscope_app.theme.look import font, look
from layerscope_app.words import significant, within

_LEAST_ZOOM = 0.25
SHAPES = ("t1", "o", "s", "d", "t", "p", "star", "h", "t2", "t3")
"""Classes differ in shape as well as in colour."""


def shape_of(index: int) -> str:
    return SHAPES[index % len(SHAPES)]


class Axis(pg.AxisItem):  # type: ignore[misc]
    """Few ticks, plainly spelled. With `decades`, positions are logarithms."""

    renamed = Signal()

    def __init__(self, orientation: str) -> None:
        super().__init__(orientation, pen=look.colours.line, textPen=look.colours.muted)
        self.decades = self.percent = self.whole = False
        self.text = ""
        self.names: Sequence[str] = ()
        self.setStyle(tickFont=font(look.px(11), tabular=False), tickLength=4, maxTickLevel=0)
        self.enableAutoSIPrefix(False)

    def name(self, text: str, names: Sequence[str] = ()) -> None:
        """`names` stand in for the whole numbers, on an axis of categories."""
        if (text, names) == (self.text, self.names):
            return
        self.text, self.names, self.picture = text, names, None
        self.renamed.emit()
        style = {"color": look.colours.muted, "font-size": f"{look.px(12)}px"}
        self.setLabel(html.escape(text[:48]), **style)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        if not 0 < high - low < math.inf:
            return []
        if self.orientation != "bottom":
            return [(1, self._ticks(low, high, max(2, size / look.px(34))))]
        most = max(2, size / look.px(64))
        ticks = self._ticks(low, high, most)
        if self.names or self._widest(ticks, self.style["tickFont"]) <= look.px(28):
            return [(1, ticks)]
        for finer in (1, 2, 4):
            ticks = self._with_room(self._ticks(low, high, finer * most), low, high, size)
            if len(ticks) > 1:  # one tick gives no scale
                break
        return [(1, ticks)]

    def _with_room(self, ticks: list[float], low: float, high: float, size: float) -> list[float]:
        """The ticks whose labels stay within the axis and do not overlap."""
        pixels = self._widest(ticks, self.style["tickFont"]) * 1.1  # a figure's type is larger
        width = (pixels + look.px(4)) / max(size, 1) * (high - low)
        inside = [tick for tick in ticks if low + width / 2 <= tick <= high - width / 2]
        apart = min((b - a for a, b in pairwise(inside)), default=width)
        return inside[:: math.ceil(width / apart)] if apart > 0 else inside[:1]

    def label_width(self, length: float, face: QFont) -> float:
        """Of the widest tick label, on an axis of this length."""
        levels = self.tickValues(self.range[0], self.range[1], length)
        return self._widest([tick for _, ticks in levels for tick in ticks], face)

    def _widest(self, ticks: list[float], face: QFont) -> float:
        return max(
            map(QFontMetricsF(face).horizontalAdvance, self.tickStrings(ticks, 1, 1)), default=0
        )

    def _ticks(self, low: float, high: float, most: float) -> list[float]:
        if self.decades:
            return log_ticks(low, high, most)
        whole = self.whole or bool(self.names)
        ticks = round_ticks(low, high, 2 * most if self.names else most, whole)
        if sum(low < tick < high for tick in ticks) < 2:  # one tick gives no scale
            ticks = round_ticks(low, high, 2 * most, whole)
        return [tick for tick in ticks if low <= tick <= high]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.names:
            return [self.names[int(v)][:9] if 0 <= v < len(self.names) else "" for v in values]
        if self.decades:
            return [
                significant(10**value, 3 if abs(self.range[1] - self.range[0]) > 0.05 else 6)
                for value in values
            ]
        if self.percent:
            return [f"{100 * value:.4g}%" for value in values]
        if self.whole:
            return [f"{value:,.0f}" for value in values]
        return [within(value, abs(self.range[1] - self.range[0])) for value in values]


class Plot(pg.PlotWidget):  # type: ignore[misc]
    pointed = Signal(float, float, bool)
    """Where the button is held, in data units, and whether it has just gone down."""

    def __init__(self, name: str) -> None:
        axes = {side: Axis(side) for side in ("bottom", "left")}
        super().__init__(background=look.colours.paper, axisItems=axes, enableMenu=False)
        self.across, self.up = axes["bottom"], axes["left"]
        self.up.setWidth(look.px(52))
        self.box = self.getViewBox()
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(0, 7, 10, 0)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(130)
        self._limits: tuple[tuple[float, ...], tuple[float, ...], bool] | None = None
        self.items_put: list[Any] = []
        self.box.sigResized.connect(self._make_room_for_labels)
        self._zoom: float | None = None
        """None while the plot shows the range that its view asks for."""
        self._gestures = ZoomGestures(self.viewport(), self._zoom_about, self._pan, self.fit)
        for axis in axes.values():
            axis.renamed.connect(self.fit)  # a zoom means nothing on another quantity

    def put(self, item: Any, z: int = 0, cached: bool = False) -> Any:
        """`cached` suits an item that stays while those around it change."""
        item.setZValue(z)
        if cached:
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.box.addItem(item, ignoreBounds=True)
        self.items_put.append(item)
        return item

    def drop(self, item: Any) -> None:
        self.items_put.remove(item)
        self.box.removeItem(item)

    def show_range(
        self, across: Iterable[float], up: Iterable[float], *, equal: bool = False
    ) -> None:
        """`equal` gives a unit the same length on both axes, by showing more along one."""
        limits = tuple(across), tuple(up), equal
        if limits != self._limits:
            self._limits = limits
            if self._zoom is None:
                self.fit()

    def fit(self) -> None:
        self._zoom = None
        if self._limits:
            across, up, equal = self._limits
            self.box.setAspectLocked(equal)
            self.box.setRange(xRange=across, yRange=up, padding=0)
        self._follow_zoom()

    def zoom_by(self, factor: float) -> None:
        self._zoom_about(factor, QPointF(self.mapFromScene(self.box.sceneBoundingRect().center())))

    def _zoom_about(self, factor: float, place: QPointF) -> None:
        old = self._zoom or 1.0
        self._zoom = min(MOST_ZOOM, max(_LEAST_ZOOM, old * factor))
        self.box.scaleBy((old / self._zoom, old / self._zoom), self._in_data(place))
        self._follow_zoom()

    def _pan(self, began: QPointF, shift: QPointF) -> None:
        self._zoom = self._zoom or 1.0
        self.box.translateBy(self._in_data(began) - self._in_data(began + shift))
        self._follow_zoom()

    def _follow_zoom(self) -> None:
        self._gestures.offer_fit(self._zoom is not None)
        self._make_room_for_labels()

    def _in_data(self, place: QPointF) -> QPointF:
        found: QPointF = self.box.mapSceneToView(self.mapToScene(place.toPoint()))
        return found

    def _make_room_for_labels(self) -> None:
        labels = self.up.label_width(self.box.height(), self.up.style["tickFont"])
        title = look.px(18) if self.up.label.isVisible() else 0
        width = max(look.px(52), math.ceil(labels) + title + look.px(12))
        if width != self.up.fixedWidth:
            self.up.setWidth(width)

    def nearest(self, xs: Array, ys: Array, x: float, y: float) -> int | None:
        """The point within a few pixels of (x, y), if there is one."""
        across, up = self.box.viewPixelSize()
        distances = ((xs - x) / across) ** 2 + ((ys - y) / up) ** 2
        return int(distances.argmin()) if len(xs) and distances.min() <= 25 else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._point(event, True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(event, False)
        super().mouseMoveEvent(event)

    def _point(self, event: QMouseEvent, pressed: bool) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            place = self._in_data(event.position())
            (left, right), (bottom, top) = self.box.viewRange()
            self.pointed.emit(
                min(right, max(left, place.x())), min(top, max(bottom, place.y())), pressed
            )


class Key(QWidget):
    """A legend in a line or two. Each entry is (text, colour, shape); shape "-" is a line."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, str, str]] = []
        self.setFixedHeight(look.px(18))

    def show_entries(self, entries: list[tuple[str, str, str]]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_key(painter, self.entries, QRectF(self.rect()))


def paint_key(painter: QPainter, entries: list[tuple[str, str, str]], box: QRectF) -> None:
    """A shape that ends in "?" is hollow. What does not fit is counted."""
    face, unit = font(look.px(11), tabular=False), look.px(14)
    metrics, x, middle = QFontMetricsF(face), box.left(), box.center().y()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(face)
    for done, (text, colour, shape) in enumerate(entries):
        text = metrics.elidedText(
            text,
            Qt.TextElideMode.ElideRight,
            box.width() / (min(3, len(entries)) - 0.5 if shape else 1),
        )
        indent = unit if shape else 0
        width = indent + metrics.horizontalAdvance(text)
        room_for_count = look.px(18) if done < len(entries) - 1 else 0
        last = x + width + room_for_count > box.right()
        if last:
            hidden = sum(bool(shape) for _, _, shape in entries[done:])
            text = f"+{hidden}" if hidden else ""
            indent = 0
        elif shape == "-":
            painter.setPen(QPen(QColor(colour), 2))
            painter.drawLine(QPointF(x + 1, middle), QPointF(x + unit - 4, middle))
        elif shape:
            painter.setPen(QPen(QColor(colour), 1.2))
            painter.setBrush(QColor(look.colours.paper if shape.endswith("?") else colour))
            placing = QTransform().translate(x + unit * 0.4, middle).scale(unit * 0.55, unit * 0.55)
            painter.drawPath(
                placing.map(pg.graphicsItems.ScatterPlotItem.Symbols[shape.rstrip("?")])
            )
        painter.setPen(QColor(look.colours.muted))
        painter.drawText(QPointF(x + indent, middle + unit * 0.29), text)
        if last:
            return
        x += width + unit * 0.4
