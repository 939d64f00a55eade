"""The panel's tabs, and the Experiments menu. While open, it stands in for the mathematics."""

from functools import partial

from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from layerscope_app.controls.widgets import button, column, menu_item, row, tab_bar
from layerscope_app.document.document import Document
from layerscope_app.document.edits import rewinding
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.experiments.runs_page import RunsPage
from layerscope_app.experiments.sweep_page import SweepPage
from layerscope_app.theme.look import look

_PAGES = {"runs": "Kept runs", "sweep": "Sweep"}
_HEIGHTS = {"runs": 170, "sweep": 250}


class ExperimentsPanel(QWidget):
    """Its pages are built when it first opens."""

    def __init__(
        self, document: Document, experiment_commands: ExperimentCommands, in_place_of: QWidget
    ) -> None:
        super().__init__()
        self._document, self._experiment_commands, self._in_place_of = (
            document,
            experiment_commands,
            in_place_of,
        )
        self._tabs = tab_bar(
            "Experiments", "Compare runs, or search settings.", list(_PAGES.values())
        )
        self._tabs.currentChanged.connect(
            lambda index: experiment_commands.show(list(_PAGES)[index])
        )
        self._stack = QStackedWidget()
        tip = "Back to the mathematics. A sweep goes on."
        close = button(
            "×", tip, partial(experiment_commands.show, None), "small", "Close the experiments"
        )
        layout = column(row(self._tabs, None, close), self._stack, spacing=4)
        layout.setContentsMargins(16, 4, 14, 8)
        self.setLayout(layout)
        experiment_commands.opened.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        page = self._experiment_commands.page
        self._in_place_of.setHidden(page is not None)
        self.setHidden(page is None)
        if page is None:
            return
        if not self._stack.count():
            self.runs = RunsPage(self._document, self._experiment_commands)
            self.sweep = SweepPage(self._document, self._experiment_commands)
            self._stack.addWidget(self.runs)
            self._stack.addWidget(self.sweep)
        self.setFixedHeight(look.px(_HEIGHTS[page]))
        for part in (self._tabs, self._stack):
            part.setCurrentIndex(list(_PAGES).index(page))


def experiments_menu(document: Document, experiment_commands: ExperimentCommands) -> QMenu:
    menu = QMenu("E&xperiments")
    menu_item(menu, "Keep this run", experiment_commands.keep, ["Ctrl+K"])
    menu_item(menu, "Kept runs", partial(experiment_commands.show, "runs"), ["Ctrl+Shift+K"])
    menu_item(menu, "Sweep", partial(experiment_commands.show, "sweep"), ["Ctrl+G"])
    menu.addSeparator()
    menu_item(
        menu, "Rewind to the checkpoint before", partial(rewinding.step, document, -1), ["Ctrl+["]
    )
    menu_item(menu, "On to the next checkpoint", partial(rewinding.step, document, 1), ["Ctrl+]"])
    return menu
