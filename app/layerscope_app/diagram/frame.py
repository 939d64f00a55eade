"""What the diagrams share: the background, the footer's zoom buttons and the legend strip."""

from collections.abc import Callable

from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QLayout, QWidget

from layerscope_app.controls.widgets import Item, button, explained, row
from layerscope_app.theme.look import look

LEGEND_HEIGHT = 28


class DiagramView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.Window, QColor(look.colours.canvas))
        self.setPalette(palette)
        self.setAutoFillBackground(True)

    def zoom_by(self, factor: float) -> None:
        raise NotImplementedError

    def fit(self) -> None:
        raise NotImplementedError

    def footer(self, *items: Item) -> QLayout:
        layout = row(
            *items,
            button("−", "Zoom out.", lambda: self.zoom_by(1 / 1.3), "small", "Zoom out"),
            button("+", "Zoom in.", lambda: self.zoom_by(1.3), "small", "Zoom in"),
            button("Fit", "Show the whole network.", self.fit),
        )
        layout.setContentsMargins(14, 2, 14, 8)
        return layout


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
