"""The menu bar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from layerscope.project.worker import PACES
from layerscope_app.controls.widgets import as_caption, menu_item
from layerscope_app.document.document import Document
from layerscope_app.document.edits import training_edits
from layerscope_app.plot_table import CURVES, MATHEMATICS, plots_at


class EditMenu(QMenu):
    def __init__(self, document: Document) -> None:
        super().__init__("&Edit")
        self._steps = document.steps
        self._undo = menu_item(self, "Undo", document.undo, ["Ctrl+Z"])
        self._redo = menu_item(self, "Redo", document.redo, ["Ctrl+Shift+Z", "Ctrl+Y"])
        self._steps.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        at_the_end = "Undo" if self._steps.complete else "Undo (older steps took too much memory)"
        for action, verb, steps in (
            (self._undo, "Undo", self._steps.done),
            (self._redo, "Redo", self._steps.undone),
        ):
            action.setEnabled(bool(steps))
            action.setText(
                as_caption(f"{verb}: {steps[-1].label[:50]}")
                if steps
                else verb.replace("Undo", at_the_end)
            )


def train_menu(document: Document) -> QMenu:
    menu, connection = QMenu("&Train"), document.connection
    menu_item(menu, "Train or pause", document.toggle_training, ["Space"]).setAutoRepeat(False)
    menu_item(menu, "Step one mini-batch", partial(training_edits.step, document), ["Ctrl+."])
    menu_item(menu, "Step one epoch", lambda: connection.play(1, paced=False), ["Ctrl+E"])
    menu.addSeparator()
    menu_item(menu, "Reset", document.reset, ["Ctrl+R"])
    menu_item(menu, "New weights", document.new_weights, ["Ctrl+Shift+R"])
    menu.addSeparator()
    for number, (name, pace) in enumerate(PACES.items(), 1):
        menu_item(menu, f"{pace.label} pace", partial(connection.set_pace, name), [f"Alt+{number}"])
    return menu


def view_menu(
    document: Document,
    enlarge: Callable[[], None],
    zoom: Callable[[float], None],
    fit: Callable[[], None],
) -> QMenu:
    menu, viewing = QMenu("&View"), document.viewing

    def show(name: str) -> None:
        with document.notices.refusing():
            viewing.show_plot(name)

    entries = plots_at("diagram") | plots_at("centre")
    items: dict[str, Callable[[], None]] = {
        **{entry.title: partial(show, name) for name, entry in entries.items()},
        "Enlarge the plot": enlarge,
        "Enlarge the curves": partial(viewing.toggle_centre, CURVES),
        "Enlarge the mathematics": partial(viewing.toggle_centre, MATHEMATICS),
    }
    for number, (title, action) in enumerate(items.items(), 1):
        menu_item(menu, title, action, [f"Ctrl+{number}"] if number < 10 else [])
    menu.addSeparator()
    menu_item(menu, "Zoom in", partial(zoom, 1.3), ["Ctrl++", "Ctrl+="])
    menu_item(menu, "Zoom out", partial(zoom, 1 / 1.3), ["Ctrl+-"])
    menu_item(menu, "Fit", fit, ["Ctrl+0"])
    menu.addSeparator()
    return menu
