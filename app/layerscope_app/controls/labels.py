"""Short texts that are drawn in every frame. Each is shaped once, and then only placed."""

from collections import defaultdict
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QStaticText

from layerscope_app.theme.look import font

Face = tuple[int, bool, bool, bool]
"""The arguments of `font`: size, bold, italic and tabular."""
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


def face(size: int, bold: bool = False, italic: bool = False, tabular: bool = True) -> Face:
    return size, bold, italic, tabular


class Labels:
    """Collects texts, and paints them with one change of pen and font for each style."""

    def __init__(self) -> None:
        self._texts = defaultdict[tuple[Face, str], list[tuple[float, float, str]]](list)

    def at(self, x: float, baseline: float, text: str, face: Face, colour: str) -> None:
        if text:
            self._texts[face, colour].append((x, baseline, text))

    def within(self, box: QRectF, side: float, text: str, face: Face, colour: str) -> None:
        """At LEFT, CENTRE or RIGHT, and halfway down."""
        left = box.left() + side * (box.width() - advance(text, face))
        ascent, height = _heights(face)
        self.at(left, box.center().y() - height / 2 + ascent, text, face, colour)

    def paint(self, painter: QPainter) -> None:
        for (face, colour), texts in self._texts.items():
            painter.setFont(font(*face))
            painter.setPen(QColor(colour))
            ascent, _ = _heights(face)
            for x, baseline, text in texts:
                painter.drawStaticText(QPointF(x, baseline - ascent), _shaped(text, face))
        self._texts.clear()


@lru_cache(8192)
def advance(text: str, face: Face) -> float:
    return _metrics(face).horizontalAdvance(text)


@lru_cache(8192)
def _shaped(text: str, face: Face) -> QStaticText:
    """It keeps its glyphs as long as it is drawn in one font, so each face has its own."""
    shaped = QStaticText(text)
    shaped.setTextFormat(Qt.TextFormat.PlainText)
    return shaped


@cache
def _metrics(face: Face) -> QFontMetricsF:
    return QFontMetricsF(font(*face))


@cache
def _heights(face: Face) -> tuple[float, float]:
    return _metrics(face).ascent(), _metrics(face).height()
