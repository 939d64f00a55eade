"""The Help menu: the manual, the tour, the list of keys, and the credits."""

import html
from collections.abc import Callable, Iterator
from importlib.metadata import version

from PySide6.QtWidgets import QMainWindow, QMenu, QTextBrowser

from layerscope_app.controls.key_names import native_name, with_native_keys
from layerscope_app.controls.widgets import Popup, column, menu_item
from layerscope_app.theme.look import look
from layerscope_resources import FOLDER

_IN_VIEWS = {
    "Anywhere": [
        ("Tab, Shift+Tab", "Next or previous control"),
        ("Enter", "Press the button or tick the box"),
    ],
    "Neurons and blocks": [
        ("Arrows", "Select a neighbouring node"),
        ("Page Up, Page Down, Home, End", "Go far within a layer"),
        ("Shift+Up, Shift+Down", "Select an incoming edge"),
        ("Enter", "Type the weight or bias, or edit the block"),
    ],
    "Matrices": [
        ("Arrows, with Shift", "Select a cell, or a block"),
        ("Page Up, Page Down", "Previous or next matrix"),
        ("Enter, Ctrl+A, Ctrl+C, Ctrl+V", "Edit, select all, copy, paste"),
    ],
}


def _keys(menu: QMenu) -> Iterator[tuple[str, str]]:
    for action in menu.actions():
        if isinstance(inner := action.menu(), QMenu):
            yield from _keys(inner)
        elif not action.shortcut().isEmpty():
            yield native_name(action.shortcut()), action.text().split(":")[0]


def _show(window: QMainWindow, name: str) -> QTextBrowser:
    page = QTextBrowser()
    page.setAccessibleName(name)
    page.setFrameShape(QTextBrowser.Shape.NoFrame)
    page.setFixedSize(look.px(620), min(look.px(620), window.height() - 140))
    Popup(window, column(page)).open_under(window)
    return page


def help_menu(window: QMainWindow, menus: list[QMenu], take_tour: Callable[[], None]) -> QMenu:
    def show_keys() -> None:
        groups = {each.title().replace("&", ""): list(_keys(each)) for each in menus}
        for title, pairs in _IN_VIEWS.items():
            groups[title] = [(with_native_keys(keys), text) for keys, text in pairs]
        lines = [
            f"<tr><td colspan=2 style='padding-top:8px'><b>{title}</b></td></tr>"
            + "".join(
                f"<tr><td>{html.escape(keys)}</td><td>{html.escape(text)}</td></tr>"
                for keys, text in pairs
            )
            for title, pairs in groups.items()
        ]
        _show(window, "Shortcuts").setHtml(f"<table width=100%>{''.join(lines)}</table>")

    def show_credits() -> None:
        credits = (FOLDER / "CREDITS.md").read_text("utf-8")
        _show(window, "About").setMarkdown(f"# Layerscope {version('layerscope')}\n\n#{credits}")

    def show_manual() -> None:
        from layerscope_app.panels.manual import Manual  # not for start-up

        manual = window.findChild(Manual) or Manual(window)
        manual.show()
        manual.raise_()
        manual.activateWindow()

    menu = QMenu("&Help")
    menu_item(menu, "Manual", show_manual, ["Shift+F1"])
    menu_item(menu, "Take the tour", take_tour)
    menu_item(menu, "Shortcuts", show_keys, ["F1"])
    menu_item(menu, "About", show_credits)
    return menu
