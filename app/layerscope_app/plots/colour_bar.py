"""The scale of a map's colours, to the right of its plot."""

import math

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array
from layerscope_app.plots.plot import Axis, Plot
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import font, look


def _face() -> QFont:
    return font(look.px(11), tabular=False)


class ColourBar(QWidget):
    """Put it in a row after its plot. As a `PlotFigure`'s `colour_bar`, it is exported too."""

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self._plot, self._axis = plot, Axis("right")
        self._scale: object = None
        self._pixels: Array | None = None
        self.title = ""
        self.setAccessibleName("Colour scale")
        plot.box.sigResized.connect(self._follow_plot)

    def show_scale(
        self, pixels: Array, low: float, high: float, title: str = "", log: bool = False
    ) -> None:
        """`pixels` are equal bands from `low` to `high`. With `log`, equal in the logarithm."""
        scale = pixels.tobytes(), low, high, title, log
        if scale != self._scale:
            self._scale, self._pixels, self.title = scale, pixels, title
            self._axis.decades = log
            self._axis.range = [math.log10(low), math.log10(high)] if log else [low, high]
            self._follow_plot()

    def ticks(self, height: float = math.inf) -> dict[float, str]:
        """The labels by their places, which on a log scale are logarithms."""
        (low, high), height = self._axis.range, min(height, look.px(400))
        places = [each for _, level in self._axis.tickValues(low, high, height) for each in level]
        return dict(zip(places, self._axis.tickStrings(places, 1, 1), strict=True))

    def width_for(self, height: float) -> int:
        labels = max(look.px(24), self._label_width(height))
        return look.px(19) + labels + (look.px(16) if self.title else 0)

    def _label_width(self, height: float) -> int:
        advance = QFontMetricsF(_face()).horizontalAdvance
        return math.ceil(max(map(advance, self.ticks(height).values()), default=0))

    def _follow_plot(self) -> None:
        self.setFixedWidth(self.width_for(self._plot.box.height()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self._plot.box.geometry()
        top = self._plot.y() - self.y() + area.top()
        with QPainter(self) as painter:
            self.paint_in(painter, QRectF(1, top, self.width() - 1, area.height()))

    def paint_in(self, painter: QPainter, box: QRectF) -> None:
        if self._pixels is None:
            return
        bar = QRectF(box.left(), box.top(), look.px(11), box.height())
        low, high = self._axis.range
        align = Qt.AlignmentFlag
        painter.save()
        painter.drawImage(bar, image(self._pixels[::-1, None], crisp_for=painter))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(look.colours.line), 1))
        painter.drawRect(bar)
        painter.setPen(QPen(QColor(look.colours.muted), 1))
        painter.setFont(_face())
        line = QFontMetricsF(_face()).height()
        for place, text in self.ticks(box.height()).items():
            y = bar.bottom() - (place - low) / (high - low) * bar.height()
            painter.drawLine(QLineF(bar.right(), y, bar.right() + 3, y))
            room = QRectF(bar.right() + look.px(6), y - line / 2, box.width(), line)
            painter.drawText(room, align.AlignLeft | align.AlignVCenter, text)
        painter.translate(bar.right() + look.px(9) + self._label_width(box.height()), box.bottom())
        painter.rotate(-90)
        title = QFontMetricsF(_face()).elidedText(
            self.title, Qt.TextElideMode.ElideRight, box.height()
        )
        painter.drawText(QRectF(0, 0, box.height(), line), align.AlignCenter, title)
        painter.restore()
