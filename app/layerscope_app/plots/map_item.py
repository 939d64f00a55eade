"""A picture that covers an area of a plot."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

_PIXELS_A_UNIT = 2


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
        """Only the part in view is drawn, so a zoomed map stays sharp and its file small."""
        shown = page.mapRect(self._area).intersected(box)
        part = QImage((shown.size() * _PIXELS_A_UNIT).toSize(), QImage.Format.Format_ARGB32)
        if part.isNull():
            return
        part.fill(0)
        with QPainter(part) as cutter:
            cutter.scale(part.width() / shown.width(), part.height() / shown.height())
            cutter.translate(-shown.topLeft())
            cutter.setTransform(page, combine=True)
            self.paint(cutter)
        painter.drawImage(shown, part)
