"""A plot as plain lines, shapes and text in page units.

pyqtgraph's own export keeps data units and hairline pens, which other programs draw wrongly.
"""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QTransform
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array
from layerscope_app.plots.colour_bar import ColourBar
from layerscope_app.plots.plot import Key, Plot, paint_key
from layerscope_app.theme.look import font, look

_FLAGS = Qt.TextFlag.TextDontClip


class PlotFigure(QWidget):
    """A view made of a plot and its key."""

    plot: Plot
    key: Key
    ring: Any = None
    """It marks the probe."""
    colour_bar: ColourBar | None = None
    note = ""
    """A caption for exported figures, which lack the context of the window."""

    def figure_size(self) -> QSize:
        return QSize(look.px(520), look.px(458 if self.note else 440))

    def paint_figure(self, painter: QPainter) -> None:
        unexplained = None if self.note else self.ring
        size = QSize(look.px(520), look.px(440))
        paint_plot(painter, self.plot, self.key, size, unexplained, self.colour_bar)
        painter.setPen(QColor(look.colours.muted))
        painter.setFont(font(look.px(11), tabular=False))
        painter.drawText(look.px(66), look.px(450), self.note)


def paint_plot(
    painter: QPainter,
    plot: Plot,
    key: Key,
    size: QSize,
    without: object = None,
    colour_bar: ColourBar | None = None,
) -> None:
    box = QRectF(0, 0, size.width(), size.height()).adjusted(*map(look.px, (66, 30, -16, -46)))
    labels = plot.up.label_width(box.height(), _tick_font())
    box.setLeft(max(box.left(), labels + look.px(30)))
    if colour_bar and not colour_bar.isHidden():
        width = colour_bar.width_for(box.height())
        box.setRight(box.right() - width)
        beside = QRectF(box.right() + look.px(10), box.top(), width, box.height())
        colour_bar.paint_in(painter, beside)
    (left, right), (bottom, top) = plot.box.viewRange()
    page = QTransform().translate(box.left(), box.bottom())
    page.scale(box.width() / (right - left), -box.height() / (top - bottom)).translate(
        -left, -bottom
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    paint_key(painter, key.entries, QRectF(box.left(), look.px(6), box.width(), look.px(18)))
    for item in sorted(plot.items_put, key=lambda each: each.zValue()):
        if item.isVisible() and item is not without:
            painter.save()
            _paint_item(painter, item, page, box)
            painter.restore()
    _paint_axes(painter, plot, page, box)


def _tick_font() -> QFont:
    return font(look.px(12), tabular=False)


def _on_page(page: QTransform, xs: Array, ys: Array) -> Array:
    return np.column_stack([xs * page.m11() + page.dx(), ys * page.m22() + page.dy()])


def _solid(pen: QPen) -> QPen:
    result = QPen(pen)
    result.setCosmetic(False)
    result.setWidthF(pen.widthF() or 1)
    result.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return result


def _paint_item(painter: QPainter, item: Any, page: QTransform, box: QRectF) -> None:
    if isinstance(item, pg.PlotCurveItem):
        painter.setPen(_solid(item.opts["pen"]))
        points = _on_page(page, *item.getData()).clip(
            (box.left(), box.top()), (box.right(), box.bottom())
        )
        gaps = np.flatnonzero(~np.isfinite(points).all(1))
        pieces = (
            points.reshape(-1, 2, 2) if item.opts["connect"] == "pairs" else np.split(points, gaps)
        )
        for piece in pieces:
            painter.drawPolyline([QPointF(x, y) for x, y in piece.tolist() if np.isfinite(y)])
    elif isinstance(item, pg.ScatterPlotItem):
        for spot in item.points():
            place = page.map(spot.pos() + item.pos())
            if box.adjusted(-1, -1, 1, 1).contains(place):
                painter.setPen(_solid(spot.pen()))
                painter.setBrush(spot.brush())
                placing = (
                    QTransform().translate(place.x(), place.y()).scale(spot.size(), spot.size())
                )
                painter.drawPath(
                    placing.map(pg.graphicsItems.ScatterPlotItem.Symbols[spot.symbol()])
                )
    elif not isinstance(item, pg.InfiniteLine):  # the probe's ring is enough on paper
        item.paint_on_page(painter, page, box)


def _paint_axes(painter: QPainter, plot: Plot, page: QTransform, box: QRectF) -> None:
    align, (across, up) = Qt.AlignmentFlag, plot.box.viewRange()
    painter.setPen(QPen(QColor(look.colours.ink), 0.8))
    painter.drawLines(
        [QLineF(box.topLeft(), box.bottomLeft()), QLineF(box.bottomLeft(), box.bottomRight())]
    )
    painter.setFont(_tick_font())
    for axis, span, length in ((plot.across, across, box.width()), (plot.up, up, box.height())):
        values = [
            value for _, level in axis.tickValues(span[0], span[1], length) for value in level
        ]
        for value, text in zip(values, axis.tickStrings(values, 1, 1), strict=True):
            place = page.map(QPointF(value, value))
            if axis is plot.across:
                painter.drawLine(QLineF(place.x(), box.bottom(), place.x(), box.bottom() + 4))
                painter.drawText(
                    QRectF(place.x() - 40, box.bottom() + 6, 80, 16),
                    align.AlignHCenter | _FLAGS,
                    text,
                )
            else:
                painter.drawLine(QLineF(box.left() - 4, place.y(), box.left(), place.y()))
                painter.drawText(
                    QRectF(0, place.y() - 10, box.left() - 7, 20),
                    align.AlignRight | align.AlignVCenter | _FLAGS,
                    text,
                )
    painter.setFont(font(look.px(13), tabular=False))
    painter.drawText(
        QRectF(box.left(), box.bottom() + look.px(22), box.width(), look.px(20)),
        align.AlignCenter,
        plot.across.text,
    )
    painter.save()
    painter.translate(2, box.bottom())
    painter.rotate(-90)
    painter.drawText(QRectF(0, 0, box.height(), look.px(18)), align.AlignCenter, plot.up.text)
    painter.restore()
