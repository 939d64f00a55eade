"""Many equal marks, painted quickly where there is no pyqtgraph plot to do it."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array

Mark = tuple[str, str, str]
"""A fill, a rim and a shape."""


def paint_marks(painter: QPainter, mark: Mark, size: int, xs: Array, ys: Array) -> None:
    """On screen as copies of one picture, and in a figure as shapes."""
    device = painter.device()
    if isinstance(device, QWidget):
        sprite, shift = _sprite(mark, size, device.devicePixelRatioF()), (size + 1) / 2
        for x, y in (np.c_[xs, ys] - shift).astype(int).tolist():
            painter.drawPixmap(x, y, sprite)
    else:
        for x, y in np.c_[xs, ys].tolist():
            _paint_mark(painter, mark, size, x, y)


def _paint_mark(painter: QPainter, mark: Mark, size: int, x: float, y: float) -> None:
    fill, rim, shape = mark
    painter.setPen(QPen(QColor(rim), 0.6))
    painter.setBrush(QColor(fill))
    placing = QTransform().translate(x, y).scale(size, size)
    painter.drawPath(placing.map(pg.graphicsItems.ScatterPlotItem.Symbols[shape]))


@lru_cache(128)
def _sprite(mark: Mark, size: int, ratio: float) -> QPixmap:
    sprite = QPixmap(QSize(size + 2, size + 2) * ratio)
    sprite.setDevicePixelRatio(ratio)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_mark(painter, mark, size, size / 2 + 1, size / 2 + 1)
    return sprite
