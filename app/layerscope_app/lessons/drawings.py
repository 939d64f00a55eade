"""Lesson figures that are drawn or typeset, and grow to fill their place."""

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from layerscope_app.controls.formula import Atom, Group, Lines, Typesetter, remark, symbol
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.theme.look import look
from layerscope_resources import FOLDER


class Drawing(QWidget):
    def __init__(self, name: str, size: QSizeF) -> None:
        super().__init__()
        self._size = size
        self.setAccessibleName(name)

    def draw(self, painter: QPainter, page: QRectF) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        fitted = self._size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        scale = fitted.width() / self._size.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(
                (self.width() - fitted.width()) / 2, (self.height() - fitted.height()) / 2
            )
            painter.scale(scale, scale)
            self.draw(painter, QRectF(0, 0, self._size.width(), self._size.height()))


class Neuron(Drawing):
    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        source = (FOLDER / "lessons" / "neuron.svg").read_text("utf-8")
        self._picture = QSvgRenderer(source.replace("currentColor", look.colours.ink).encode())
        super().__init__("A nerve cell beside a node", self._picture.viewBoxF().size())

    def draw(self, painter: QPainter, page: QRectF) -> None:
        self._picture.render(painter, page)


class NestedSum(Drawing):
    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        self._typesetter = Typesetter(20)
        self._placed = self._typesetter.lay_out(_nested_sum(), 1000)
        boxes = [box for _, box in self._placed]
        size = QSizeF(max(box.right() for box in boxes), max(box.bottom() for box in boxes))
        super().__init__("The nested sum", size)

    def draw(self, painter: QPainter, page: QRectF) -> None:
        self._typesetter.paint(painter, self._placed, None)


def _nested_sum() -> Lines:
    indices, x = ("i", "j", "k", "m"), symbol("x", under="i")
    separate: Lines = []
    nested: Group = [x]
    for layer in (1, 2, 3):
        source, node = indices[layer - 1 : layer + 1]
        read = x if layer == 1 else symbol("y", layer - 1, source)
        left: Group = [symbol("y", layer, node), Atom(" = ")]
        separate.append([left + _layer_sum(layer, source, node, [read])])
        nested = _layer_sum(layer, source, node, nested)
    return [remark("Layer by layer:"), *separate, [], remark("All in one:"), [left + nested]]


def _layer_sum(layer: int, source: str, node: str, read: Group) -> Group:
    """f(b + Σ w·read), in the layer's own colour."""
    colour = look.colours.of_class(layer - 1)
    return [
        Atom("f", italic=True, colour=colour),
        Atom(" (", colour=colour),
        Atom("b", str(layer), node, italic=True, colour=colour),
        Atom(" + ", colour=colour),
        Atom("Σ", under=source, colour=colour),
        Atom(" w", str(layer), source + node, italic=True, colour=colour),
        Atom(" "),
        *read,
        Atom(")", colour=colour),
    ]
