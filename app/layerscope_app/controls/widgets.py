"""Labels, buttons and layouts. Users' text always stays plain text in them."""

import html
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, SignalInstance
from PySide6.QtGui import (
    QAction,
    QColor,
    QFontMetricsF,
    QHelpEvent,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabBar,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from layerscope_app.theme.look import ICONS, font, look

W = TypeVar("W", bound=QWidget)
Item = QWidget | QLayout | int | None
"""In a row or column, a number is a space and None a stretch."""


def as_tip(text: str) -> str:
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def as_caption(text: str) -> str:
    """For buttons and menus, where & would mark a shortcut."""
    return " ".join(text.replace("&", "&&").split())


@lru_cache(4096)
@lru_cache(4096)
def elided(text: str, size: int, width: int, bold: bool = False) -> str:
    """The text, shortened to `width`. In "name = value", only the name is shortened."""
    metrics, text = QFontMetricsF(font(size, bold, tabular=False)), " ".join(text.split())
    value = text[text.rfind(" = ") :] if " = " in text else ""
    if metrics.horizontalAdvance(value) >= 0.8 * width:
        value = ""
    room = width - metrics.horizontalAdvance(value)
    return metrics.elidedText(text.removesuffix(value), Qt.TextElideMode.ElideRight, room) + value


def explained(widget: W, name: str, tip: str) -> W:
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    widget.setToolTip(as_tip(tip))
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setText(text)
    result.setProperty("role", role)
    return result


def concealed_note() -> QLabel:
    """In place of a view that would give away an open question's answer."""
    note = label("This view is hidden until you answer the question.", "muted", wrap=True)
    note.setAlignment(Qt.AlignmentFlag.AlignCenter)
    note.setMargin(look.px(16))
    return note


class _Button(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter presses it, since Space is for training."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(
    text: str, tip: str, action: Callable[[], object], role: str = "", name: str = ""
) -> QPushButton:
    result = explained(_Button(as_caption(text)), name or text, tip)
    result.setProperty("role", role)
    result.setAutoDefault(False)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if role == "small":
        result.setFixedWidth(look.px(27))
    result.clicked.connect(lambda: action())
    return result


def enlarge_button(subject: str, action: Callable[[], object]) -> QPushButton:
    tip = f"Give the centre to the {subject}. The diagram moves aside."
    result = button("", tip, action, "icon", f"Enlarge the {subject}")
    result.setIcon(QIcon(str(ICONS / "enlarge.svg")))
    result.setIconSize(QSize(look.px(12), look.px(12)))
    result.setFixedWidth(look.px(22))
    return result


def menu_item(
    menu: QMenu,
    text: str,
    action: Callable[[], object],
    keys: Sequence[str | QKeySequence.StandardKey] = (),
    checked: bool | None = None,
) -> QAction:
    item = menu.addAction(text)
    item.setShortcuts([QKeySequence(key) for key in keys])
    if text not in ("About", "Quit"):  # by its name, macOS would move "Settings panel" away too
        item.setMenuRole(QAction.MenuRole.NoRole)
    item.setCheckable(checked is not None)
    item.setChecked(bool(checked))
    item.triggered.connect(lambda: action())
    return item


def tab_bar(name: str, tip: str, titles: Sequence[str] = ()) -> QTabBar:
    bar = explained(QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), name, tip)
    for title in titles:
        bar.addTab(title)
    return bar


def _filled(layout: QBoxLayout, items: Sequence[Item], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(look.px(spacing))
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, int):
            layout.addSpacing(look.px(item))
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def form(*fields: QWidget) -> QFormLayout:
    """Each field beside its accessible name."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(look.px(6))
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for field in fields:
        name = label(field.accessibleName())
        name.setToolTip(field.toolTip())
        layout.addRow(name, field)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def notice_line(
    text: str, alarming: bool, actions: Iterable[tuple[str, Callable[[], object]]]
) -> QFrame:
    words, line = label(text, wrap=True), QFrame()
    buttons = [button(name, name, action) for name, action in actions]
    layout = row(8, words, *buttons, margin=6)
    layout.setStretchFactor(words, 1)
    line.setProperty("role", "alarm" if alarming else "notice")
    line.setLayout(layout)
    return line


class Slot(QWidget):
    """A place whose content is rebuilt as a whole."""

    def __init__(self) -> None:
        super().__init__()
        self._box = column()
        self.setLayout(self._box)
        self._content: QWidget | None = None

    def fill(self, content: QWidget | QLayout) -> None:
        if self._content:
            self._content.hide()
            self._content.deleteLater()
        self._content = content if isinstance(content, QWidget) else holding(content)
        self._box.addWidget(self._content)


class Place(QWidget):
    """Shows one widget at a time, which may come from another place. The others stay, hidden."""

    def __init__(self) -> None:
        super().__init__()
        self._box = column()
        self.setLayout(self._box)

    def hasHeightForWidth(self) -> bool:
        """A page with wrapped text would otherwise crowd out its neighbours."""
        return False

    def keep(self, content: QWidget) -> None:
        if content.parent() is not self:
            content.hide()
            self._box.addWidget(content)

    def show_only(self, content: QWidget | None) -> None:
        for child in self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if child is not content:
                child.hide()
        if content:
            self.keep(content)
            content.show()


class Readout(QWidget):
    """One line of text that may change every frame. It elides, and never moves its neighbours."""

    def __init__(self, size: int = 13, bold: bool = False, colour: str = "") -> None:
        super().__init__()
        self.setFont(font(look.px(size), bold))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._colour = QColor(colour or look.colours.ink)
        self._text = ""

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip():
            QToolTip.showText(event.globalPos(), as_tip(self._text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setPen(self._colour)
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text
            )


class Fold(QWidget):
    """Rare settings, folded away behind a line."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self._title, self._content = title, holding(content)
        self._button = button("", "Show or hide these settings.", self.toggle, "quiet", title)
        self.setLayout(column(self._button, self._content, spacing=2))
        self._show(False)

    def toggle(self) -> None:
        self._show(self._content.isHidden())

    def unfold(self) -> None:
        self._show(True)

    def _show(self, shown: bool) -> None:
        self._content.setVisible(shown)
        self._button.setText(f"{'−' if shown else '+'}  {self._title}")


class Popup(QFrame):
    """Opens under a widget, and goes away on a click elsewhere."""

    def __init__(self, owner: QWidget, content: QLayout) -> None:
        super().__init__(owner, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self.setLayout(column(content, margin=12))
        self.addActions(owner.window().actions())

    def close_when(self, changed: SignalInstance, outdated: Callable[[], bool]) -> None:
        """Close it if its subject disappears, as it can through Undo."""
        self._outdated = outdated
        changed.connect(self._close_if_outdated)

    def _close_if_outdated(self) -> None:
        if self._outdated():
            self.close()

    def open_under(self, anchor: QWidget) -> None:
        """If the widget is a whole window, it opens near the top instead."""
        self.adjustSize()
        place = anchor.mapToGlobal(
            QPoint(
                (anchor.width() - self.width()) // 2,
                90 if anchor.isWindow() else anchor.height() + 2,
            )
        )
        screen = anchor.screen().availableGeometry()
        if (
            place.y() + self.height() > anchor.window().geometry().bottom()
            and not anchor.isWindow()
        ):
            place.setY(max(0, place.y() - anchor.height() - self.height() - 4))
        self.move(
            max(screen.left(), min(place.x(), screen.right() - self.width())),
            max(screen.top(), min(place.y(), screen.bottom() - self.height())),
        )
        self.show()
        self.focusNextChild()
