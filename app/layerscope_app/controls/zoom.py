"""Zooming and panning, as all plots do it: the wheel zooms, and the right button drags."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from layerscope_app.controls.widgets import button
from layerscope_app.theme.look import look

MOST_ZOOM = 1e4
_PANNING = Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton
_A_NOTCH = 1.25


@runtime_checkable
class Zoomable(Protocol):
    def zoom_by(self, factor: float) -> None: ...

    def fit(self) -> None: ...


class ZoomGestures(QObject):
    """Watches a widget's mouse, and keeps a Fit button in its corner for when it is zoomed."""

    def __init__(
        self,
        surface: QWidget,
        zoom: Callable[[float, QPointF], None],
        pan: Callable[[QPointF, QPointF], None],
        fit: Callable[[], None],
    ) -> None:
        """`zoom` takes a factor and its fixed point; `pan`, where the drag began and a shift."""
        super().__init__(surface)
        self._surface, self._zoom, self._pan = surface, zoom, pan
        self._began = self._last = QPointF()
        self._fit = button("Fit", "Show the whole plot again.", fit, name="Fit the plot")
        self._fit.setParent(surface)
        self._fit.setCursor(Qt.CursorShape.ArrowCursor)
        self._fit.hide()
        surface.installEventFilter(self)

    def offer_fit(self, zoomed: bool) -> None:
        self._fit.adjustSize()
        self._fit.move(self._surface.width() - self._fit.width() - look.px(14), look.px(10))
        self._fit.setVisible(zoomed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            self._zoom(_A_NOTCH ** (event.angleDelta().y() / 120), event.position())
            return True
        if isinstance(event, QMouseEvent) and event.buttons() & _PANNING:
            if event.type() == QEvent.Type.MouseMove:
                self._pan(self._began, event.position() - self._last)
            else:
                self._began = event.position()
            self._last = event.position()
            return True
        if event.type() == QEvent.Type.Resize:
            self.offer_fit(not self._fit.isHidden())
        return False
