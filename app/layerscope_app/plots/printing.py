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
_PAGE = 520, 440


class PlotFigure(QWidget):
    """A view made of a plot and its key."""

    plot: Plot
    key: Key
    ring: Any = None
    """It marks the probe."""
    colour_bar: ColourBar | None = None
    note = ""
    """A caption for exported figures, which lack the context of the window."""
    shows_training = False
    """Whether it shows the run, on which a node that is switched off has no effect."""

    def figure_size(self) -> QSize:
        """A wide map of equal scales needs less height."""
        page = QSize(*map(look.px, _PAGE))
        bottom = round(_plot_box(self.plot, page, self.colour_bar).bottom())
        return QSize(page.width(), bottom + look.px(64 if self.note else 46))

    def paint_figure(self, painter: QPainter) -> None:
        unexplained = None if self.note else self.ring
        page = QSize(*map(look.px, _PAGE))
        paint_plot(painter, self.plot, self.key, page, unexplained, self.colour_bar)
        painter.setPen(QColor(look.colours.muted))
        painter.setFont(font(look.px(11), tabular=False))
        painter.drawText(look.px(66), self.figure_size().height() - look.px(8), self.note)


def _plot_box(plot: Plot, size: QSize, colour_bar: ColourBar | None) -> QRectF:
    """The area within the axes, on a page of this size."""
    box = QRectF(0, 0, size.width(), size.height()).adjusted(*map(look.px, (66, 30, -16, -46)))
    labels = plot.up.label_width(box.height(), _tick_font())
    box.setLeft(max(box.left(), labels + look.px(30)))
    if colour_bar and not colour_bar.isHidden():
        box.setRight(box.right() - colour_bar.width_for(box.height()))
    if plot.box.state["aspectLocked"]:
        shape = plot.box.viewRect().size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
        box.translate((box.width() - shape.width()) / 2, 0)
        box.setSize(shape)
    return box


def paint_plot(
    painter: QPainter,
    plot: Plot,
    key: Key,
    size: QSize,
    without: object = None,
    colour_bar: ColourBar | None = None,
) -> None:
    box = _plot_box(plot, size, colour_bar)
    key_box = QRectF(box.left(), look.px(6), size.width() - box.left() - look.px(16), look.px(18))
    if colour_bar and not colour_bar.isHidden():
        width = colour_bar.width_for(box.height())
        colour_bar.paint_in(
            painter, QRectF(box.right() + look.px(10), box.top(), width, box.height())
        )
    (left, right), (bottom, top) = plot.box.viewRange()
    page = QTransform().translate(box.left(), box.bottom())
    page.scale(box.width() / (right - left), -box.height() / (top - bottom)).translate(
        -left, -bottom
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    paint_key(painter, key.entries, key_box)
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


def lines_within(points: Array, box: QRectF, pairs: bool = False) -> list[Array]:
    """The pieces of a line that lie in the box, by Liang and Barsky's rule. NaN breaks a line."""
    starts, ends = (points[::2], points[1::2]) if pairs else (points[:-1], points[1:])
    low, high = np.array([[box.left(), box.top()], [box.right(), box.bottom()]])
    with np.errstate(all="ignore"):
        steps = ends - starts
        crossings = np.stack([low - 1e-6 - starts, high + 1e-6 - starts]) / steps
        enters = crossings.min(0).max(1).clip(min=0)
        leaves = crossings.max(0).min(1).clip(max=1)
    kept = np.flatnonzero((enters <= leaves) & np.isfinite(steps).all(1))
    breaks = (np.diff(kept) > 1) | (leaves[kept[:-1]] < 1) | pairs
    return [
        np.vstack(
            [
                starts[run[0]] + enters[run[0]] * steps[run[0]],
                starts[run] + leaves[run, None] * steps[run],
            ]
        )
        for run in np.split(kept, np.flatnonzero(breaks) + 1)
        if len(run)
    ]


def _solid(pen: QPen) -> QPen:
    result = QPen(pen)
    result.setCosmetic(False)
    result.setWidthF(pen.widthF() or 1)
    result.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return result


def _paint_item(painter: QPainter, item: Any, page: QTransform, box: QRectF) -> None:
    if isinstance(item, pg.PlotCurveItem):
        painter.setPen(_solid(item.opts["pen"]))
        points = _on_page(page, *item.getData())
        for line in lines_within(points, box, item.opts["connect"] == "pairs"):
            painter.drawPolyline([QPointF(x, y) for x, y in line.tolist()])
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
    beside = max(look.px(64), plot.up.label_width(box.height(), _tick_font()) + look.px(28))
    painter.translate(box.left() - beside, box.bottom())
    painter.rotate(-90)
    painter.drawText(QRectF(0, 0, box.height(), look.px(18)), align.AlignCenter, plot.up.text)
    painter.restore()
