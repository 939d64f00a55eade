"""Several small plots on one widget, which paints far quicker than a pyqtgraph plot for each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array
from layerscope_app.controls.widgets import elided, explained
from layerscope_app.controls.zoom import MOST_ZOOM, ZoomGestures
from layerscope_app.theme.look import font, look

Span = tuple[float, float]
_FAR_OFF = 1e5
"""In pixels. Qt is slow to clip what lies further out."""


@dataclass
class AxisZoom:
    """The part of an axis that is in sight, in shares of its whole range."""

    start: float = 0.0
    length: float = 1.0

    def applied(self, span: Span) -> Span:
        low, extent = span[0], span[1] - span[0]
        return low + self.start * extent, low + (self.start + self.length) * extent

    def zoom(self, factor: float, fixed: float) -> None:
        length = min(1.0, max(1 / MOST_ZOOM, self.length / factor))
        self.start += fixed * (self.length - length)
        self.length = length
        self.pan(0)

    def pan(self, share: float) -> None:
        self.start = min(1 - self.length, max(0.0, self.start - share * self.length))


@dataclass(frozen=True)
class Panel:
    key: int
    box: QRectF
    across: Span
    up: Span
    zooms: tuple[AxisZoom, AxisZoom]

    def on_page(self, xs: Array | float, ys: Array | float) -> tuple[Array, Array]:
        box, (left, right), (bottom, top) = self.box, self.across, self.up
        x = box.left() + (np.asarray(xs) - left) * (box.width() / (right - left))
        y = box.bottom() - (np.asarray(ys) - bottom) * (box.height() / (top - bottom))
        return x.clip(-_FAR_OFF, _FAR_OFF), y.clip(-_FAR_OFF, _FAR_OFF)

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(*map(float, np.nan_to_num(self.on_page(x, y), nan=_FAR_OFF)))

    def polygon(self, xs: Array, ys: Array) -> QPolygonF:
        known = np.isfinite(xs) & np.isfinite(ys)
        if not known.any():
            return QPolygonF()
        found: QPolygonF = pg.functions.arrayToQPolygonF(*self.on_page(xs[known], ys[known]))
        return found

    def shares(self, place: QPointF) -> tuple[float, float]:
        """From the lower left corner, held within the box."""
        box = self.box
        x, y = (place.x() - box.left()) / box.width(), (box.bottom() - place.y()) / box.height()
        return min(1, max(0, x)), min(1, max(0, y))

    def in_data(self, place: QPointF) -> tuple[float, float]:
        (x, y), (left, right), (bottom, top) = self.shares(place), self.across, self.up
        return left + x * (right - left), bottom + y * (top - bottom)


class PanelCanvas(QWidget):
    """A subclass lays the panels out, paints them, and answers the left button."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        explained(self, name, tip)
        self._zooms: dict[Hashable, AxisZoom] = defaultdict(AxisZoom)
        self._gestures = ZoomGestures(self, self._zoom_about, self._pan, self.fit)
        self._held: int | None = None

    def lay_out(self, size: QSizeF) -> list[Panel]:
        raise NotImplementedError

    def paint_panel(self, painter: QPainter, panel: Panel) -> None:
        raise NotImplementedError

    def point(self, panel: Panel, place: QPointF, pressed: bool) -> None:
        raise NotImplementedError

    @property
    def panels(self) -> list[Panel]:
        return self.lay_out(QSizeF(self.size()))

    def panel(self, key: int, box: QRectF, across: Span, up: Span, shared: bool = False) -> Panel:
        """With `shared`, all panels zoom as one in the upward direction."""
        zooms = self._zooms[key, "across"], self._zooms["up" if shared else (key, "up")]
        return Panel(key, box, zooms[0].applied(across), zooms[1].applied(up), zooms)

    def paint_all(self, painter: QPainter, size: QSizeF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for panel in self.lay_out(size):
            self.paint_panel(painter, panel)

    def zoom_by(self, factor: float) -> None:
        for zoom in self._zooms.values():
            zoom.zoom(factor, 0.5)
        self._follow_zoom()

    def fit(self) -> None:
        self._zooms.clear()
        self._follow_zoom()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_all(painter, QSizeF(self.size()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        panel = self._panel_at(event.position())
        self._held = panel.key if panel else None
        if panel:
            self.point(panel, event.position(), True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        for panel in self.panels:
            if panel.key == self._held and event.buttons() & Qt.MouseButton.LeftButton:
                self.point(panel, event.position(), False)

    def _panel_at(self, place: QPointF) -> Panel | None:
        return next((panel for panel in self.panels if panel.box.contains(place)), None)

    def _zoom_about(self, factor: float, place: QPointF) -> None:
        if panel := self._panel_at(place):
            for zoom, fixed in zip(panel.zooms, panel.shares(place), strict=True):
                zoom.zoom(factor, fixed)
            self._follow_zoom()

    def _pan(self, began: QPointF, shift: QPointF) -> None:
        if panel := self._panel_at(began):
            panel.zooms[0].pan(shift.x() / panel.box.width())
            panel.zooms[1].pan(-shift.y() / panel.box.height())
            self._follow_zoom()

    def _follow_zoom(self) -> None:
        self._gestures.offer_fit(any(zoom.length < 1 for zoom in self._zooms.values()))
        self.update()


@contextmanager
def inside(painter: QPainter, box: QRectF) -> Iterator[None]:
    """Paint within a panel, and then frame it."""
    painter.save()
    painter.setClipRect(box)
    yield
    painter.restore()
    painter.setPen(QPen(QColor(look.colours.line), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    size: int = 12,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignHCenter,
    colour: str = "",
    bold: bool = False,
) -> None:
    """One line, shortened to fit."""
    painter.setPen(QColor(colour or look.colours.muted))
    painter.setFont(font(look.px(size), bold, tabular=False))
    text = elided(text, look.px(size), int(box.width()), bold)
    painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter, text)


def paint_ring(painter: QPainter, centre: QPointF, filled: bool = False) -> None:
    """The mark of the probe."""
    painter.setPen(QPen(QColor(look.colours.ink), 2 * look.zoom))
    painter.setBrush(QColor(look.colours.paper) if filled else Qt.BrushStyle.NoBrush)
    radius = look.px(4.5 if filled else 6.5)
    painter.drawEllipse(centre, radius, radius)
