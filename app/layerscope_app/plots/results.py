"""The right column: views of the fit above, and the curves and scores below."""

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from layerscope.errors import LayerscopeError
from layerscope_app.controls.widgets import Slot, column, row, tab_bar
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.confusion import Confusion
from layerscope_app.plots.curves import Curves
from layerscope_app.plots.fit_plot import FitPlot
from layerscope_app.plots.response_plot import ResponsePlot
from layerscope_app.plots.score_line import ScoreLine
from layerscope_app.plots.score_table import ScoreTable
from layerscope_app.theme.look import look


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
        self.response, self.curves = (
            ResponsePlot(document),
            Curves(document, experiment_commands.keep),
        )
        self.scores = ScoreLine(document, scoring)
        self._slot = Slot()
        self.figure: QWidget | None = None
        self.pages: dict[str, QWidget] = {
            "Output": self.response,
            "Fit": FitPlot(document, scoring, residuals=False),
            "Residuals": FitPlot(document, scoring, residuals=True),
            "Confusion": Confusion(document, scoring),
            "Scores": ScoreTable(document, scoring),
            "Figure": self._slot,
        }
        self.tabs, stack = (
            tab_bar("Output", "Ways to look at the fit.", list(self.pages)),
            _Pages(),
        )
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
        self._kind: object = None
        document.probe.columns_changed.connect(self._offer_tabs)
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

    def show_page(self, name: str) -> None:
        if not self.tabs.isTabVisible(list(self.pages).index(name)):
            raise LayerscopeError(
                f"This project has no {name.lower()} view: it needs data of another task."
            )
        self.tabs.setCurrentIndex(list(self.pages).index(name))

    def _offer_tabs(self) -> None:
        setup = self._document.snapshot.setup
        data, classes = setup.dataset is not None, setup.preparation.classes is not None
        title = self.response.title
        for part in (self.curves, self.scores):
            part.setVisible(data or self.figure is None)
        if self._kind != (data, classes, title, self.figure):
            self._kind = data, classes, title, self.figure
            for index, offered in enumerate(
                (True, *[data and not classes] * 2, data and classes, data, self.figure is not None)
            ):
                self.tabs.setTabVisible(index, offered)
            self.tabs.setTabText(0, title)  # last, since this is what lays the tabs out again
            # A slice says little about a fit with many inputs.
            many = data and len(setup.preparation.inputs) > 4
            usual = "Output" if not many else "Confusion" if classes else "Fit"
            self.show_page("Figure" if self.figure else usual)
