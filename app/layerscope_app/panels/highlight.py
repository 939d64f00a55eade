"""Outlines the control that a lesson's step names, and brings it into sight."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea, QTabBar, QWidget
from shiboken6 import delete, isValid

from layerscope_app.controls.control_group import ControlGroup
from layerscope_app.controls.widgets import Fold
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look
from layerscope_app.words import pretty


class Outline(QWidget):
    """A child of its control, so that it scrolls, hides and goes with it."""

    def __init__(self, control: QWidget, label: str) -> None:
        super().__init__(control)
        self.control, self._label = control, label
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(control.size())
        control.installEventFilter(self)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QWidget) and event.type() == QEvent.Type.Resize:
            self.resize(watched.size())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(_tab_called(self.control, self._label) or self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(look.colours.validation), 3))
            painter.drawRoundedRect(box.adjusted(1.5, 1.5, -1.5, -1.5), 5, 5)


class Highlight(QObject):
    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._window = document, window
        self._outline: Outline | None = None
        self._new = False
        # It waits for the layouts, and for the controls that a step's other changes bring.
        self._soon = QTimer(self, singleShot=True, interval=50)
        self._soon.timeout.connect(self._place)
        document.staging.highlight_changed.connect(self.renew)
        for signal in (
            document.frame,
            document.viewing.changed,
            document.selection_changed,
            document.connection.running_changed,
        ):
            signal.connect(self._look_again)

    def renew(self) -> None:
        self._new = True
        self._soon.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A scroll area shrinks when the lesson's text above it grows."""
        if event.type() == QEvent.Type.Resize:
            self._soon.start()
        return False

    def _look_again(self) -> None:
        """Panels rebuild their controls, and the outline goes with the old ones."""
        outline, document = self._outline, self._document
        in_sight = outline and isValid(outline) and outline.isVisible()
        if document.staging.highlighted and not (in_sight or document.connection.running):
            self._soon.start()

    def _place(self) -> None:
        staging, outline = self._document.staging, self._outline
        if outline and isValid(outline):
            delete(outline)
        self._outline = None
        label = pretty(staging.highlighted).casefold()
        control = _control_called(self._window, label) if label else None
        if control is None:
            return
        self._outline = Outline(control, label)
        for part in _ancestors(control):
            if self._new and isinstance(part, ControlGroup) and not staging.shows(part.name):
                staging.show_controls({*(staging.controls or ()), part.name})
            elif self._new and isinstance(part, Fold) and not control.isVisibleTo(part):
                part.unfold()
            elif isinstance(part, QScrollArea) and (content := part.widget()):
                content.installEventFilter(self)
                part.installEventFilter(self)
                part.ensureWidgetVisible(control, 0, look.px(12))
        self._new = False


def _control_called(window: QWidget, label: str) -> QWidget | None:
    """One in sight is best, then one that only a fold or its group hides."""
    found = [
        each
        for each in window.findChildren(QWidget)
        if (pretty(each.accessibleName()).casefold() == label or _tab_called(each, label))
        and not any(_is_put_away(part) for part in (each, *_ancestors(each)))
    ]
    return max(
        found,
        key=lambda each: (each.isVisible(), each.focusPolicy() != Qt.FocusPolicy.NoFocus),
        default=None,
    )


def _is_put_away(part: QWidget) -> bool:
    can_return = isinstance(part, ControlGroup) or isinstance(part.parent(), Fold)
    return part.isHidden() and not can_return


def _tab_called(widget: QWidget, label: str) -> QRect | None:
    if isinstance(widget, QTabBar):
        for index in range(widget.count()):
            if widget.isTabVisible(index) and widget.tabText(index).casefold() == label:
                return widget.tabRect(index)
    return None


def _ancestors(widget: QWidget) -> Iterator[QWidget]:
    while parent := widget.parentWidget():
        yield parent
        widget = parent
