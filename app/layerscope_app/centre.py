"""The middle column. It starts with the diagram, and any plot or panel can take its place."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from layerscope_app.controls.tabs import Tabs
from layerscope_app.controls.widgets import Place, button, column, holding, row
from layerscope_app.controls.zoom import Zoomable
from layerscope_app.diagram.stack import Diagrams
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.viewing import VIEWS
from layerscope_app.mathematics.panel import MathematicsPanel
from layerscope_app.plot_table import CURVES, MATHEMATICS, plots_at
from layerscope_app.plots.results import Results
from layerscope_app.theme.look import look

_TIP = "Three pictures of the network, and three of what it has learnt."


class Centre(QWidget):
    def __init__(
        self,
        document: Document,
        diagrams: Diagrams,
        results: Results,
        mathematics: MathematicsPanel,
        bars: list[QWidget],
    ) -> None:
        super().__init__()
        self._document, self._viewing = document, document.viewing
        self._diagrams, self._results, self._mathematics = diagrams, results, mathematics
        self.tabs = Tabs("View", _TIP)
        self._leave = button(
            "×",
            "Give the centre back to the diagram.",
            lambda: self._viewing.put_in_centre(None),
            "small",
            "Back to the diagram",
        )
        self._main, self.mathematics_place = Place(), Place()
        self._main.setMinimumHeight(look.px(140))
        self._main.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.beneath = holding(column(self.mathematics_place))
        """It holds the mathematics, and gives way to the experiments."""
        head = row(self.tabs, self._leave)
        head.setContentsMargins(16, 6, 14, 0)
        self.column = column(head, self._main, *bars, self.beneath, spacing=0)
        self.column.setStretchFactor(self._main, 1)
        self.setLayout(self.column)
        # While pages change places their heights add up for a moment, which would grow the window.
        self.setMinimumHeight(look.px(400))
        self.tabs.chosen.connect(self._choose)
        self._viewing.centre_changed.connect(self._arrange)
        document.staging.concealment_changed.connect(self._show_page)
        for signal in (self._viewing.changed, results.titles_changed):
            signal.connect(self._offer_tabs)
        self._arrange()

    @property
    def shown(self) -> QWidget:
        name = self._viewing.centre
        if name is None:
            return self._diagrams.shown
        return self._results.shown if name in self._results.titles else self._page(name)

    def zoom_by(self, factor: float) -> None:
        if zoomable := self._zoomable():
            zoomable.zoom_by(factor)

    def fit(self) -> None:
        if zoomable := self._zoomable():
            zoomable.fit()

    def _zoomable(self) -> Zoomable | None:
        parts = [self.shown, *self.shown.findChildren(QWidget)]
        return next(
            (each for each in parts if each.isVisible() and isinstance(each, Zoomable)), None
        )

    def _page(self, name: str) -> QWidget:
        return self._mathematics if name == MATHEMATICS else self._results.page(name)

    def _choose(self, name: str) -> None:
        with self._document.notices.refusing():
            self._viewing.show_plot(name)

    def _offer_tabs(self) -> None:
        setup, name = self._document.snapshot.setup, self._viewing.centre
        own = {
            key: entry.title for key, entry in plots_at("centre").items() if entry.offered(setup)
        }
        guests = {CURVES: "Curves", MATHEMATICS: "Mathematics", **self._results.titles}
        if name and name not in own | guests:  # the new project has no such plot
            self._viewing.put_in_centre(None)
            return
        guest = {name: guests[name]} if name in guests else {}
        self.tabs.offer(VIEWS | own | guest, name or self._viewing.choices.view)

    def _show_page(self) -> None:
        name = self._viewing.centre
        self._main.show_only(self._page(name) if name else self._diagrams)

    def _arrange(self) -> None:
        self._offer_tabs()
        name = self._viewing.centre
        self._results.take_in(self._diagrams if name else None)
        self._show_page()
        margin = look.px(14) if name and name != MATHEMATICS else 0
        self._main.setContentsMargins(margin, look.px(4), margin, margin // 2)
        self._mathematics.set_large(name == MATHEMATICS)
        self.mathematics_place.show_only(None if name else self._mathematics)
        self._leave.setVisible(name is not None)
        self.shown.setFocus()
