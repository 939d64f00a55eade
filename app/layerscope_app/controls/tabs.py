"""Tabs by name. Rare ones, and those for which there is no room, wait in a menu."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from layerscope_app.controls.widgets import button, menu_item, row, tab_bar
from layerscope_app.theme.look import font, look


class Tabs(QWidget):
    chosen = Signal(str)
    """Only when the user chooses."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.titles: dict[str, str] = {}
        self.current = ""
        self._rare: Collection[str] = ()
        self._in_bar: dict[str, str] = {}
        self.bar, self.menu = tab_bar(name, tip), QMenu(self)
        self._more = button("More ▾", "The other views.", self._open_menu, "quiet", f"More: {name}")
        self.bar.currentChanged.connect(lambda index: self.chosen.emit(list(self._in_bar)[index]))
        self.setLayout(row(self.bar, self._more, None, spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def offer(self, titles: dict[str, str], current: str, rare: Collection[str] = ()) -> None:
        if (titles, current, rare) != (self.titles, self.current, self._rare):
            self.titles, self.current, self._rare = titles, current, rare
            self.updateGeometry()
            self._arrange()

    def sizeHint(self) -> QSize:
        """There is always room for the current tab, and for the menu of the others."""
        needed = self._width_of([self.current]) if self.current in self.titles else 0
        return QSize(max(look.px(120), needed), look.px(27))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _width_of(self, names: list[str]) -> int:
        metrics = QFontMetrics(font(look.px(13), bold=True, tabular=False))
        width = sum(metrics.horizontalAdvance(self.titles[name]) + look.px(17) for name in names)
        return width + (self._more.sizeHint().width() if len(names) < len(self.titles) else 0)

    def _fitting(self) -> list[str]:
        names = [name for name in self.titles if name == self.current or name not in self._rare]
        while True:
            others = [name for name in names if name != self.current]
            if self._width_of(names) <= self.width() or not others:
                return names
            names.remove(others[-1])

    def _arrange(self) -> None:
        in_bar = {name: self.titles[name] for name in self._fitting()}
        with QSignalBlocker(self.bar):
            if list(in_bar.items()) != list(self._in_bar.items()):
                while self.bar.count():
                    self.bar.removeTab(0)
                for title in in_bar.values():
                    self.bar.addTab(title)
            if self.current in in_bar:
                self.bar.setCurrentIndex(list(in_bar).index(self.current))
        self._in_bar = in_bar
        self._more.setVisible(len(in_bar) < len(self.titles))

    def _open_menu(self) -> None:
        self.menu.clear()
        for name, title in self.titles.items():
            if name not in self._in_bar:
                menu_item(self.menu, title, partial(self.chosen.emit, name))
        self.menu.popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))
