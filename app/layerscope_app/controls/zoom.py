"""Zooming and panning: the wheel or a pinch zooms, and the right button or two fingers pan."""

import math
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QWheelEvent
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


def finger_shift(event: QWheelEvent) -> QPointF | None:
    """How far two fingers scrolled, in pixels. None for a wheel, and with Ctrl, which zooms.

    Only fingers scroll in phases. On a Mac, a wheel reports pixels too.
    """
    zooming = event.modifiers() & Qt.KeyboardModifier.ControlModifier
    if zooming or event.phase() == Qt.ScrollPhase.NoScrollPhase:
        return None
    return QPointF(event.pixelDelta())


class Pinch(QObject):
    """Calls `zoom` with a factor and its fixed point, as two fingers pinch over a widget."""

    def __init__(self, surface: QWidget, zoom: Callable[[float, QPointF], None]) -> None:
        super().__init__(surface)
        self._surface, self._zoom = surface, zoom
        surface.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QNativeGestureEvent):
            return False
        if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            # Its local position is the window's, and not this widget's.
            self._zoom(math.exp(event.value()), self._surface.mapFromGlobal(event.globalPosition()))
        return True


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
        Pinch(surface, zoom)
        surface.installEventFilter(self)

    def offer_fit(self, zoomed: bool) -> None:
        self._fit.adjustSize()
        self._fit.move(self._surface.width() - self._fit.width() - look.px(14), look.px(10))
        self._fit.setVisible(zoomed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            self._scroll(event)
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

    def _scroll(self, event: QWheelEvent) -> None:
        shift = finger_shift(event)
        if shift is None:
            if turn := event.angleDelta().y():
                self._zoom(_A_NOTCH ** (turn / 120), event.position())
        elif self._fit.isHidden():
            event.ignore()  # all of the plot is in view, so what holds it may scroll
        else:
            self._pan(event.position(), shift)
