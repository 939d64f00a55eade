"""Curves, and what is drawn on and behind them: marks at epochs, and bands."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF, QTransform

from layerscope.arrays import Array
from layerscope.training.history import Mark
from layerscope_app.theme.look import font, look


class _Overlay(pg.GraphicsObject):  # type: ignore[misc]
    """It fills the plot, and paints in the units of the screen or the page."""

    def boundingRect(self) -> QRectF:
        area: QRectF = self.viewRect() or QRectF()
        return area

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_screen = painter.transform()
        painter.setTransform(QTransform())
        self.paint_on_page(painter, to_screen, to_screen.mapRect(self.boundingRect()))


class Curve(pg.PlotCurveItem):  # type: ignore[misc]
    """A line that changes in every frame. It claims the whole plot, to save measuring it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(antialias=True, **options)
        self._stroke: tuple[str, float] | None = None

    def set_stroke(self, colour: str, width: float) -> None:
        if (colour, width) != self._stroke:
            self._stroke = colour, width
            self.setPen(colour, width=width)

    def boundingRect(self) -> QRectF:
        area: QRectF = self.viewRect() or QRectF()
        return area

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()


class Band(_Overlay):
    def __init__(self, colour: str, opacity: float = 0.18) -> None:
        super().__init__()
        self._colour, self._outline = QColor(colour), QPolygonF()
        self._colour.setAlphaF(opacity)
        self.hide()

    def set_colour(self, colour: str) -> None:
        opacity, self._colour = self._colour.alphaF(), QColor(colour)
        self._colour.setAlphaF(opacity)

    def show_between(self, xs: Array, low: Array, high: Array) -> None:
        known = np.isfinite(low) & np.isfinite(high)
        if not known.any():  # as for the validation curve of a run without such rows
            self.hide()
            return
        xs, low, high = xs[known], low[known], high[known]
        self._outline = pg.functions.arrayToQPolygonF(np.r_[xs, xs[::-1]], np.r_[low, high[::-1]])
        self.show()
        self.update()

    def paint_on_page(self, painter: QPainter, to_screen: QTransform, box: QRectF) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._colour)
        painter.save()
        painter.setClipRect(box, Qt.ClipOperation.IntersectClip)  # a zoomed band passes the axes
        painter.drawPolygon(to_screen.map(self._outline))
        painter.restore()


class MarksItem(_Overlay):
    """Upright lines with labels. A label that would cover a later one is left to the tooltip."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: tuple[Mark, ...] = ()
        self.best: int | None = None
        self.rewound: int | None = None

    def paint_on_page(self, painter: QPainter, to_screen: QTransform, box: QRectF) -> None:
        colours = look.colours
        face = font(look.px(10), tabular=False)
        metrics, taken = QFontMetricsF(face), math.inf
        veil = QColor(colours.paper)
        veil.setAlphaF(0.75)
        painter.setFont(face)
        for mark in self.marks[:-200:-1]:
            x = round(to_screen.map(QPointF(mark.epoch, 0)).x())
            if not box.left() - 1 <= x <= box.right() + 1:
                continue
            painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
            if x < taken - metrics.height():
                taken = x
                painter.save()
                painter.translate(
                    x - 3 if x > box.left() + 12 else x + metrics.ascent() + 1, box.top() + 16
                )
                painter.rotate(-90)
                text = metrics.elidedText(mark.text, Qt.TextElideMode.ElideRight, box.height() - 20)
                width = metrics.horizontalAdvance(text)
                painter.fillRect(QRectF(-width, -metrics.ascent(), width, metrics.height()), veil)
                painter.drawText(QPointF(-width, 0), text)
                painter.restore()
        if self.rewound is not None:
            x = round(to_screen.map(QPointF(self.rewound, 0)).x())
            veil.setAlphaF(0.65)
            start = min(max(x, box.left()), box.right())
            painter.fillRect(QRectF(start, box.top(), box.right() - start, box.height()), veil)
            if abs(start - x) <= 1:
                painter.setPen(QPen(QColor(colours.ink), 1.5))
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
        if self.best and box.left() <= to_screen.map(QPointF(self.best, 0)).x() <= box.right():
            x, text = round(to_screen.map(QPointF(self.best, 0)).x()), f"best {self.best:,}"
            painter.setPen(QPen(QColor(colours.validation), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
            width = metrics.horizontalAdvance(text)
            left = x + 4 if x + 4 + width < box.right() else x - 4 - width
            painter.drawText(QPointF(left, box.top() + metrics.ascent()), text)


class Handle(_Overlay):
    """A ring that can be dragged, with its value on the side that has more room."""

    def __init__(self) -> None:
        super().__init__()
        self.place, self.text = QPointF(), ""

    def show_at(self, x: float, y: float, text: str) -> None:
        self.place, self.text = QPointF(x, y), text
        self.show()
        self.update()

    def paint_on_page(self, painter: QPainter, to_screen: QTransform, box: QRectF) -> None:
        centre, radius = to_screen.map(self.place), 5.5 * look.zoom
        if not box.contains(centre):
            return
        face, colours = font(look.px(12), bold=True, tabular=False), look.colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.ink), 2 * look.zoom))
        painter.setBrush(QColor(colours.paper))
        painter.drawEllipse(centre, radius, radius)
        metrics = QFontMetricsF(face)
        width, gap = metrics.horizontalAdvance(self.text), 1.6 * radius
        x = gap if centre.x() <= box.center().x() else -gap - width
        y = gap + metrics.capHeight() if centre.y() < box.center().y() else -gap
        start, height = centre + QPointF(x, y), metrics.capHeight()
        behind = QRectF(start.x(), start.y() - height, width, height).adjusted(-3, -3, 3, 3)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.drawRoundedRect(behind, 4, 4)
        painter.setPen(QColor(colours.ink))
        painter.setFont(face)
        painter.drawText(start, self.text)
