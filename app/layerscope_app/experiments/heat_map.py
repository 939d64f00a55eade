"""A sweep's scores over its first two settings. A click on a cell adopts its settings."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from layerscope.experiments.axes import spelled, title
from layerscope.experiments.sweep import Row, Sweep
from layerscope_app.controls.widgets import elided, explained
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import font, look
from layerscope_app.words import score

_CENTRE = Qt.AlignmentFlag.AlignCenter


class HeatMap(QWidget):
    def __init__(self, adopt: Callable[[Row], None]) -> None:
        super().__init__()
        self._adopt = adopt
        self._sweep: Sweep | None = None
        self._names: tuple[str, ...] = ()
        self.rows: dict[tuple[int, ...], Row] = {}
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        explained(self, "Heat map", "The stronger the colour, the better its rank. Click to adopt.")

    def show_sweep(self, sweep: Sweep | None) -> None:
        self._sweep, self._names = sweep, tuple(sweep.axes)[:2] if sweep else ()
        self.rows = sweep.best_over(self._names) if sweep else {}
        self.update()

    def cell(self, across: int = 0, down: int = 0) -> QRectF:
        axes = self._sweep.axes if self._sweep else {}
        columns, lines, *_ = *(len(axes[name]) for name in self._names), 1, 1
        left, top = look.px(84) * (len(self._names) > 1), look.px(34)
        width = min(look.px(140), (self.width() - left) / columns)
        height = min(look.px(60), (self.height() - top - look.px(18)) / lines)
        return QRectF(left + across * width, top + down * height, width, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for place, row in self.rows.items():
            if self.cell(*place).contains(event.position()):
                self._adopt(row)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        sweep, colours, size = self._sweep, look.colours, look.px(12)
        if sweep is None:
            return

        def write(box: QRectF, text: str, colour: str) -> None:
            if box.height() >= size:
                painter.setPen(QColor(colour))
                painter.drawText(box, _CENTRE, elided(text, size, int(box.width()) - 2))

        painter.setFont(font(size, tabular=False))
        ranked = sorted(self.rows.items(), key=lambda pair: pair[1].rank_key)
        for rank, (place, row) in enumerate(ranked):
            box = self.cell(*place).adjusted(1, 1, -1, -1)
            if row.score is None:
                write(box, row.status, colours.problem)
                continue
            strength = 0.06 + 0.6 * (1 - rank / max(1, len(ranked) - 1))
            painter.fillRect(box, mixed(colours.validation, colours.paper, strength))
            done = len(row.outcomes)
            ending = f" ({done} of {row.planned})" if done < row.planned else " ★" * (rank == 0)
            write(box, score(sweep.measure, row.score, 3) + ending, colours.ink)
        first, line = self.cell(), look.px(17)
        for axis, name in enumerate(self._names):
            for number, value in enumerate(sweep.axes[name]):
                box = self.cell(0, number) if axis else self.cell(number)
                beside = QRectF(0, box.top(), first.left(), box.height())
                above = QRectF(box.left(), first.top() - line, box.width(), line)
                write(beside if axis else above, spelled(name, value), colours.ink)
            over = QRectF(first.left(), 0, first.width() * len(sweep.axes[name]), line)
            write(QRectF(0, line, first.left(), line) if axis else over, title(name), colours.muted)
        note = f"validation {sweep.measure}" + ", the best over the rest" * (len(sweep.axes) > 2)
        write(QRectF(0, self.height() - line, self.width(), line), note, colours.muted)
