"""A wide layer as a block of tiles, in a few batched calls."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array
from layerscope_app.diagram.layout import Column
from layerscope_app.diagram.thumbnails import Thumbnails
from layerscope_app.theme.look import look

_SMALLEST_WITH_A_DOT = 24


def node_box(column: Column, node: int) -> QRectF:
    """Of a card or a tile."""
    width, height = column.card.width, column.card.height
    x, y = column.xs.item(node), column.y.item(node)
    return QRectF(round(x - width / 2), y - height / 2, round(width), height)


def mosaic(pictures: Array, across: int, gap: int) -> QImage:
    """Nodes × side × side pixels as one image, in reading order, with clear gaps."""
    count, side, _ = pictures.shape
    rows, pitch = -(-count // across), side + gap
    cells = np.zeros((rows * across, pitch, pitch), np.uint32)
    cells[:count, :side, :side] = pictures
    whole = cells.reshape(rows, across, pitch, pitch).swapaxes(1, 2).reshape(rows * pitch, -1)
    whole = np.ascontiguousarray(whole)
    height, width = whole.shape
    return QImage(whole.data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()


def paint_tiles(
    painter: QPainter, column: Column, index: int, thumbnails: Thumbnails, probe: Array, y: Array
) -> None:
    """`index` is the column's place, and `y` its nodes' outputs at the probe."""
    card, nodes = column.card, column.shown
    boxes = [node_box(column, node) for node in nodes]
    density = _pixel_density(painter)
    side = int(card.width) * density
    if index:
        pictures = thumbnails.tiles(index, nodes, side)
    else:  # the inputs are pixels: unscaled, so that the picture can be recognised
        shades = look.colours.shades(probe / (np.abs(probe).max() or 1))
        pictures = np.broadcast_to(shades[:, None, None], (len(y), side, side))
    block = mosaic(pictures, column.across, int(card.gap) * density)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.drawImage(QRectF(boxes[0].topLeft(), block.size().toSizeF() / density), block)
    painter.setPen(QColor(look.colours.line))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRects([box.adjusted(0, 0, -1, -1) for box in boxes])
    painter.restore()
    if thumbnails.shows_weights(index):
        _paint_bars(painter, boxes, thumbnails.shares(index, y)[nodes])
    elif index and card.width >= _SMALLEST_WITH_A_DOT and len(thumbnails.response.axes) == 2:
        across, up = np.clip(thumbnails.place_of(probe), 0.08, 0.92)
        offset = QPointF(across * card.width, -up * card.height)
        painter.setPen(QPen(QColor(look.colours.ink), card.width / 12, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(QPolygonF([box.bottomLeft() + offset for box in boxes]))


def _paint_bars(painter: QPainter, boxes: list[QRectF], shares: Array) -> None:
    """A picture of weights does not show the node's y, so a bar along its foot does."""
    lengths = np.abs(np.nan_to_num(shares)).clip(0, 1).tolist()
    height = max(2, boxes[0].height() // 11)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(look.colours.ink))
    painter.drawRects(
        [
            QRectF(box.left(), box.bottom() - height, box.width() * length, height)
            for box, length in zip(boxes, lengths, strict=True)
        ]
    )


def _pixel_density(painter: QPainter) -> int:
    """Image pixels to each unit of length. Figures get more, since they are enlarged."""
    device = painter.device()
    if isinstance(device, QWidget):
        return math.ceil(device.devicePixelRatioF())
    return 3
