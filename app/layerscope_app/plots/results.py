"""The right column: views of the fit above, and the curves and scores below."""

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from layerscope_app.controls.widgets import Slot, column, row, tab_bar
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plot_table import plots_at
from layerscope_app.plots.curves import Curves
from layerscope_app.plots.score_line import ScoreLine
from layerscope_app.theme.look import look

_LESSON_FIGURE = "figure"


def _there(entry) -> bool:  # type: ignore[no-untyped-def]
    from importlib.util import find_spec

    return find_spec("layerscope_app." + entry.maker.split(":")[0]) is not None


class _Pages(QStackedWidget):
    def hasHeightForWidth(self) -> bool:
        """A page with wrapped text would otherwise crowd out the curves."""
        return False


class Results(QWidget):
    def __init__(
        self, document: Document, scoring: Scoring, experiment_commands: ExperimentCommands
    ) -> None:
        super().__init__()
        self._document = document
        self.curves = Curves(document, experiment_commands.keep)
        self.scores = ScoreLine(document, scoring)
        self._slot = Slot()
        self.figure: QWidget | None = None
        self._entries = plots_at("output")
        self.pages: dict[str, QWidget] = {
            name: entry.make(document, scoring)
            for name, entry in self._entries.items()
            if _there(entry)
        }
        self._entries = {name: self._entries[name] for name in self.pages}
        self.pages[_LESSON_FIGURE] = self._slot
        titles = [entry.title for entry in self._entries.values()]
        self.tabs = tab_bar("Output", "Ways to look at the fit.", [*titles, "Figure"])
        stack = _Pages()
        for page in self.pages.values():
            stack.addWidget(page)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        stack.setMinimumHeight(look.px(150))
        stack.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        layout = column(row(self.tabs, None), stack, self.curves, self.scores, spacing=4)
        layout.setContentsMargins(12, 6, 12, 8)
        layout.setStretchFactor(stack, 6)
        layout.setStretchFactor(self.curves, 5)
        self.curves.setSizePolicy(stack.sizePolicy())
        self.setLayout(layout)
        self.setMinimumWidth(look.px(330))
        self._offered: object = None
        document.probe.columns_changed.connect(self._offer_tabs)
        document.viewing.plot_requested.connect(self._show_plot)
        self._offer_tabs()

    @property
    def shown(self) -> QWidget:
        page = list(self.pages.values())[self.tabs.currentIndex()]
        return self.figure if page is self._slot and self.figure else page

    def show_figure(self, figure: QWidget | None) -> None:
        """A lesson's figure gets a tab of its own."""
        self.figure = figure
        self._slot.fill(figure or QWidget())
        self._offer_tabs()

    def _show_plot(self, name: str) -> None:
        if name in self.pages:
            self.tabs.setCurrentIndex(list(self.pages).index(name))

    def _offer_tabs(self) -> None:
        setup = self._document.snapshot.setup
        has_data = setup.dataset is not None
        for part in (self.curves, self.scores):
            part.setVisible(has_data or self.figure is None)
        offered = [entry.offered(setup) for entry in self._entries.values()]
        titles = [entry.title_for(setup) for entry in self._entries.values()]
        if self._offered == (offered, titles, self.figure):
            return
        self._offered = offered, titles, self.figure
        for index, visible in enumerate([*offered, self.figure is not None]):
            self.tabs.setTabVisible(index, visible)
        # Titles come last, since setting one is what lays the tabs out again.
        for index, title in enumerate(titles):
            self.tabs.setTabText(index, title)
        if self.figure:
            self._show_plot(_LESSON_FIGURE)
        elif has_data and len(setup.preparation.inputs) > 4:  # a slice would say little
            self._show_plot("fit" if setup.preparation.classes is None else "confusion")
        else:
            self._show_plot("map")
