"""For inputs that are pixels: a pad to draw the probe on, beside the classes' probabilities."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array
from layerscope.model.images import inked
from layerscope_app.controls.labels import LEFT, RIGHT, Labels, face
from layerscope_app.controls.widgets import elided, explained
from layerscope_app.document.document import Document
from layerscope_app.theme.colours import channels, image, pixels
from layerscope_app.theme.look import look

_SIDE = 128
_MOST_BARS = 10


class Pad(QWidget):
    def __init__(self, document: Document, side: int) -> None:
        super().__init__()
        self._probe, self._staging, self._side = document.probe, document.staging, side
        preparation = document.probe.preparation
        first = preparation.inputs[0]
        self._low, self._high = 0.0, 1.0 if first.centre else first.spread
        if preparation.from_data:
            self._low = min(variable.low for variable in preparation.inputs)
            self._high = max(variable.high for variable in preparation.inputs)
        self._last = QPointF()
        self.setFixedHeight(look.px(_SIDE) + 1)
        self.setCursor(Qt.CursorShape.CrossCursor)
        explained(self, "Drawing pad", "Draw with the left button, and erase with the right.")
        document.frame.connect(self._repaint)
        self._probe.moved.connect(self._repaint)

    def clear(self) -> None:
        self._show(np.zeros(self._side**2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        picture, start, end = self._picture(), self._last, event.position()
        strength = -1 if event.buttons() & Qt.MouseButton.RightButton else 1
        for share in np.linspace(0, 1, 2 + int((end - start).manhattanLength() / 3)):
            point = (start + (end - start) * share) * self._side / look.px(_SIDE)
            picture = inked(picture, point.x(), point.y(), strength)
        self._last = end
        self._show(picture.ravel())

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self._probe.values) != self._side**2:
            return
        colours, box = look.colours, QRectF(0, 0, look.px(_SIDE), look.px(_SIDE))
        paper = channels(colours.paper)
        with QPainter(self) as painter:
            painter.drawImage(
                box,
                image(pixels(paper + self._picture()[..., None] * (channels(colours.ink) - paper))),
            )
            painter.setPen(QColor(colours.line))
            painter.drawRect(box)
            if not self._staging.concealed.output:
                self._paint_bars(painter, box)

    def _paint_bars(self, painter: QPainter, pad: QRectF) -> None:
        preparation, values, colours = (
            self._probe.preparation,
            self._probe.mean_prediction,
            look.colours,
        )
        names = preparation.classes or preparation.output_names
        chosen = preparation.chosen_classes(values) if preparation.classes else values.argmax()
        values = np.exp(values) if preparation.log_softmax else values
        likeliest = np.sort(np.argsort(-values)[:_MOST_BARS])
        size, left, height = look.px(10), pad.right() + 8, pad.height() / _MOST_BARS
        name_width = look.px(12 if max(map(len, names)) < 3 else 34)
        room = self.width() - left - name_width - look.px(30)
        labels, small = Labels(), face(size)
        for place, index in enumerate(likeliest.tolist()):
            line = QRectF(left, place * height, self.width() - left, height)
            share = float(np.nan_to_num(values[index]).clip(0, 1))
            painter.fillRect(
                QRectF(left + name_width, line.top() + 2, max(1, room * share), height - 4),
                QColor(colours.of_class(index)),
            )
            colour = colours.ink if index == chosen else colours.muted
            labels.within(line, LEFT, elided(names[index], size, name_width), small, colour)
            labels.within(line, RIGHT, f"{values[index]:.2f}", small, colour)
        labels.paint(painter)

    def _picture(self) -> Array:
        shares: Array = (self._probe.values - self._low) / (self._high - self._low)
        return shares.clip(0, 1).reshape(self._side, self._side)

    def _show(self, shares: Array) -> None:
        self._probe.move_all((self._low + shares * (self._high - self._low)).round(3))

    def _repaint(self) -> None:
        self.update()
