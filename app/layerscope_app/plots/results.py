"""The right column: the output plots above, and the curves and scores below."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerscope_app.controls.tabs import Tabs
from layerscope_app.controls.widgets import (
    Place,
    Slot,
    column,
    concealed_note,
    enlarge_button,
    holding,
    row,
)
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plot_table import CURVES, LESSON_FIGURE, PLOTS, plots_at
from layerscope_app.plots.curves import Curves
from layerscope_app.plots.score_line import ScoreLine
from layerscope_app.theme.look import look

_NETWORK = "network"


class Pages(dict[str, QWidget]):
    """Each is made when it is first asked for, so a view that is never opened costs nothing."""

    def __init__(self, make: Callable[[str], QWidget]) -> None:
        super().__init__()
        self._make = make

    def __missing__(self, name: str) -> QWidget:
        self[name] = self._make(name)
        return self[name]


class Results(QWidget):
    titles_changed = Signal()

    def __init__(
        self, document: Document, scoring: Scoring, experiment_commands: ExperimentCommands
    ) -> None:
        super().__init__()
        self._document, self._viewing = document, document.viewing
        self.curves = Curves(document, experiment_commands.keep)
        self.scores = ScoreLine(document, scoring)
        self.curves.drawn.connect(self.scores.follow)
        self._enlarge_curves = enlarge_button("curves", lambda: self._viewing.toggle_centre(CURVES))
        self.curves.header.addWidget(self._enlarge_curves)
        self.figure: QWidget | None = None
        self._figure_slot = Slot()
        self.pages = Pages(lambda name: PLOTS[name].make(document, scoring))
        self.pages[LESSON_FIGURE], self.pages[CURVES] = self._figure_slot, self.curves
        self._notes = Pages(lambda _: concealed_note())
        self.titles: dict[str, str] = {}
        """Of the output plots that this project has."""
        self._front = self._own_front = "map"
        """`_own_front` comes back when the diagram has the centre again."""
        self._diagram: QWidget | None = None
        self.tabs = Tabs("Output", "Ways to look at the fit.")
        self._upper, self._lower = Place(), Place()
        self._upper.keep(self._figure_slot)
        self._lower.keep(self.curves)
        for place in (self._upper, self._lower):
            place.setMinimumHeight(look.px(150))
            place.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        head = holding(row(self.tabs, enlarge_button("plot", self.enlarge), spacing=0))
        layout = column(head, self._upper, self._lower, self.scores, spacing=4)
        layout.setContentsMargins(12, 6, 12, 8)
        layout.setStretchFactor(self._upper, 6)
        layout.setStretchFactor(self._lower, 5)
        self.setLayout(layout)
        self.setMinimumWidth(look.px(330))
        self._offered: object = None
        self._setup = document.snapshot.setup
        self.tabs.chosen.connect(self._show_plot)
        document.frame.connect(self._follow_setup)  # by then, every page knows of new columns
        document.staging.concealment_changed.connect(self._arrange)
        self._viewing.plot_requested.connect(self._show_plot)
        self._offer_tabs()

    @property
    def shown(self) -> QWidget:
        """The output plot in the centre, or else the one in front here."""
        centre = self._viewing.centre
        name = centre if centre in self.titles else self._front
        if name == LESSON_FIGURE and self.figure:
            return self.figure
        return self.page(name if name in self.titles else "map")

    def page(self, name: str) -> QWidget:
        """A plot, or a note in its place while it would give an answer away."""
        entry, document = PLOTS.get("loss" if name == CURVES else name), self._document
        hidden = entry and entry.tells(document.staging.concealed, document.snapshot.setup)
        return self._notes[name] if hidden else self.pages[name]

    @property
    def front_plot(self) -> str | None:
        """The output plot in front here, unless the diagram or a lesson's figure is."""
        return self._front if self._front in plots_at("output") else None

    def show_figure(self, figure: QWidget | None) -> None:
        """A lesson's figure gets a tab of its own."""
        self.figure = figure
        self._figure_slot.fill(figure or QWidget())
        self._offer_tabs()

    def enlarge(self) -> None:
        """The tab in front takes the centre."""
        self._viewing.put_in_centre(None if self._front == _NETWORK else self._front)

    def take_in(self, diagram: QWidget | None) -> None:
        """The diagram, while something else has the centre, or None once it has gone back."""
        self._diagram, centre = diagram, self._viewing.centre
        if centre in (None, CURVES):
            self._front = self._own_front
        else:
            beside = PLOTS[centre].beside if centre in PLOTS else ""
            self._front = beside or _NETWORK
        self._arrange()

    def _show_plot(self, name: str) -> None:
        if name in self._tab_titles():
            self._front = name
            self._own_front = self._own_front if name == _NETWORK else name
            self._arrange()

    def _tab_titles(self) -> dict[str, str]:
        centre = self._viewing.centre
        titles = {name: title for name, title in self.titles.items() if name != centre}
        return {_NETWORK: "Network", **titles} if self._diagram and centre != CURVES else titles

    def _arrange(self) -> None:
        titles, centre = self._tab_titles(), self._viewing.centre
        if self._front not in titles:
            self._front = next(iter(titles))
        self.tabs.offer(titles, self._front, [name for name, each in PLOTS.items() if each.rare])
        self._upper.show_only(self._diagram if self._front == _NETWORK else self.page(self._front))
        self._lower.show_only(self._diagram if centre == CURVES else self.page(CURVES))
        self._enlarge_curves.setVisible(centre != CURVES)

    def _follow_setup(self) -> None:
        if self._document.snapshot.setup is not self._setup:
            self._setup = self._document.snapshot.setup
            self._offer_tabs()

    def _offer_tabs(self) -> None:
        setup = self._document.snapshot.setup
        has_data = setup.dataset is not None
        for part in (self._lower, self.scores):
            part.setVisible(setup.trainable or self.figure is None)
        entries = plots_at("output").items()
        titles = {name: entry.title_for(setup) for name, entry in entries if entry.offered(setup)}
        if self.figure:
            titles = {LESSON_FIGURE: "Figure", **titles}
        if self._offered == (titles, self.figure):
            return
        self._offered, self.titles = (titles, self.figure), titles
        if self.figure:
            self._front = LESSON_FIGURE
        elif has_data and len(setup.preparation.inputs) > 4:  # a slice would say little
            self._front = "fit" if setup.preparation.classes is None else "confusion"
        else:
            self._front = "map"
        self._own_front = self._front
        self._arrange()
        self.titles_changed.emit()
