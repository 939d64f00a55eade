"""What the diagrams share: the background, the footer's zoom buttons and the legend strip."""

from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from layerscope_app.controls.widgets import Item, button, explained, holding, row
from layerscope_app.theme.look import look

LEGEND_HEIGHT = 28
_LEAST_FOR_CONTROLS = QSize(460, 180)


class DiagramView(QWidget):
    """In a small place it is compact: the whole network, without the controls around it."""

    def __init__(self) -> None:
        super().__init__()
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.Window, QColor(look.colours.canvas))
        self.setPalette(palette)
        self.setAutoFillBackground(True)
        self.compact = False
        self._footer: QWidget | None = None

    def minimumSizeHint(self) -> QSize:
        return QSize(240, 120)

    def resizeEvent(self, event: QResizeEvent) -> None:
        least = _LEAST_FOR_CONTROLS
        compact = self.width() < least.width() or self.height() < least.height()
        if compact != self.compact:
            self.set_compact(compact)

    def set_compact(self, compact: bool) -> None:
        self.compact = compact
        if self._footer:
            self._footer.setVisible(not compact)
        if compact:
            self.fit()

    def zoom_by(self, factor: float) -> None:
        raise NotImplementedError

    def fit(self) -> None:
        raise NotImplementedError

    def footer(self, *items: Item) -> QWidget:
        layout = row(
            *items,
            button("−", "Zoom out.", lambda: self.zoom_by(1 / 1.3), "small", "Zoom out"),
            button("+", "Zoom in.", lambda: self.zoom_by(1.3), "small", "Zoom in"),
            button("Fit", "Show the whole network.", self.fit),
        )
        layout.setContentsMargins(14, 2, 14, 8)
        self._footer = holding(layout)
        return self._footer


class Legend(QWidget):
    def __init__(self, tip: str, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint = paint
        self._shown: object = None
        self.setFixedSize(look.px(152), look.px(LEGEND_HEIGHT))
        explained(self, "Legend", tip)

    def show_for(self, state: object) -> None:
        if state != self._shown:
            self._shown = state
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter)
