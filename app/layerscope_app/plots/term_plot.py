"""A physics term's residual over its range, as a curve or a map, with the worst place marked."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QShowEvent

from layerscope.analysis.residual_map import ResidualMap, residual_map
from layerscope.arrays import Array
from layerscope.model.variable import Variable
from layerscope.progress import Progress, unwatched
from layerscope.project.snapshot import Snapshot
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox
from layerscope_app.controls.widgets import Readout, Slot, as_tip, column
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.document.inspection.verdicts import same_solution
from layerscope_app.plots.colour_bar import ColourBar
from layerscope_app.plots.map_item import MapItem
from layerscope_app.plots.plot import Axis, Key, Plot
from layerscope_app.plots.plot_frame import PlotFrame
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import look
from layerscope_app.words import moment, percent, pretty, significant

_TOPIC, _REST = "term residuals", 400
_SIDE, _SIDE_WHILE_TRAINING = 96, 40
_TITLE = "residual, % of the spread"
_TIP = (
    "By how much the term fails, at points that training did not use. 1% is what an error of 1% "
    "of the solution's spread would cause. With more than two inputs, the map passes through the "
    "worst place. Small residuals alone do not make a solution good: see Verdict."
)


class TermPlot(PlotFigure):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, colours = document, look.colours
        self.plot, self.key, self._chooser = Plot("Term residuals"), Key(), Slot()
        self.plot.setToolTip(as_tip(_TIP))
        self.colour_bar = self._bar = ColourBar(self.plot)
        self._frame, self._caption = (
            PlotFrame(self.plot, self._bar),
            Readout(11, colour=colours.muted),
        )
        self.picture = self.plot.put(MapItem())
        dashes = pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)
        self._zero = self.plot.put(pg.PlotCurveItem(pen=dashes))
        line = pg.mkPen(colours.positive, width=1.5)
        self.curve = self.plot.put(pg.PlotCurveItem(pen=line, antialias=True, connect="finite"), 1)
        self.curve.setSegmentedLineMode("on")  # far quicker than stroking one jagged path
        rim = pg.mkPen(colours.ink, width=2)
        self.worst = self.plot.put(pg.ScatterPlotItem(size=look.px(12), pen=rim, brush=None), 2)
        self.shown: ResidualMap | None = None
        self._formulas: list[str] = []
        self._formula = ""
        self._asked: tuple[Snapshot, str] | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(self._refresh)
        self._clear()
        layout = column(self._chooser, self.key, self._frame, self._caption, spacing=2)
        layout.setStretchFactor(self._frame, 1)
        self.setLayout(layout)
        document.frame.connect(self._refresh)
        self.destroyed.connect(partial(document.jobs.drop, _TOPIC))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def fill_at_once(self) -> None:
        self._document.jobs.cancel(_TOPIC)
        self._offer_terms()
        snapshot = self._document.snapshot
        self._draw(snapshot, _map_of(snapshot, self._formula, unwatched))

    def _choose(self, formula: str) -> None:
        self._formula = formula
        self._refresh()

    def _offer_terms(self) -> None:
        formulas = [term.formula for term in self._document.snapshot.setup.physics.terms]
        if formulas != self._formulas:
            self._formulas = formulas
            self._formula = self._formula if self._formula in formulas else formulas[0]
            spec = Spec("Term", "The term to show.", choices={each: each for each in formulas})
            self._chooser.fill(ChoiceBox(self._document, spec, lambda: self._formula, self._choose))
            self._clear()

    def _refresh(self) -> None:
        snapshot, jobs = self._document.snapshot, self._document.jobs
        if not (self.isVisible() and snapshot.setup.physics and snapshot.setup.trainable):
            return
        self._offer_terms()
        if self._asked and self._asked[1] == self._formula:
            busy = any(job.topic == _TOPIC and not job.cancelled for job in jobs.pending)
            waits = snapshot.running and (busy or self._rest.isActive())
            then = self._asked[0]
            same = then.running == snapshot.running and same_solution(then, snapshot)
            if waits or (same and (busy or self.shown)):
                return
        self._asked = snapshot, self._formula
        work = partial(_map_of, snapshot, self._formula)
        jobs.start(_TOPIC, "", work, partial(self._draw, snapshot))

    def _clear(self) -> None:
        self.shown = None
        for item in (self.picture, self.curve, self._zero, self.worst, self._bar):
            item.hide()
        self.key.show_entries([])
        self._caption.setText("")

    def _draw(self, snapshot: Snapshot, found: ResidualMap) -> None:
        self._clear()
        self.shown, term, inputs = found, found.term, snapshot.setup.preparation.inputs
        if snapshot.running:
            self._rest.start()
        if np.isnan(term.worst):
            waiting = np.isnan(snapshot.constants).any()
            self.note = "Train, to give the constants values." if waiting else "It has no value."
            self._caption.setText(self.note)
            return
        values = 100 * found.values.clip(-1e100, 1e100)
        reach = max(float(np.abs(np.nan_to_num(values)).max()), 1e-12)
        if len(found.axes) == 2:
            self._draw_map(found, inputs, values, reach)
        else:
            self._draw_curve(found, inputs, values, reach, snapshot.setup.spans)
        self._frame.arrange()
        self.worst.show()
        place = ", ".join(f"{pretty(name)} = {significant(x, 3)}" for name, x in term.where.items())
        self.key.show_entries(
            [(f"worst {percent(term.worst)}", look.colours.ink, "o?"), (f"at {place}", "", "")]
        )
        caption = f"{percent(term.mean)} on average at {moment(snapshot)}"
        self._caption.setText(caption)
        self.note = f"{term.formula}: {caption}"

    def _draw_map(
        self, found: ResidualMap, inputs: tuple[Variable, ...], values: Array, reach: float
    ) -> None:
        spans, worst = [], []
        for axis, k, ticks in zip(
            (self.plot.across, self.plot.up), found.axes, found.ticks, strict=True
        ):
            low, high, place = _along(axis, inputs[k], np.r_[ticks[[0, -1]], found.worst_place[k]])
            half_cell = (high - low) / (len(ticks) - 1) / 2
            spans.append((low - half_cell, high + half_cell))
            worst.append([place])
        (left, right), (bottom, top) = spans
        picture = image(look.colours.shades(np.nan_to_num(values) / reach))
        self.picture.show_picture(picture, QRectF(left, bottom, right - left, top - bottom))
        self._bar.show_scale(look.colours.shades(np.linspace(-1, 1, 128)), -reach, reach, _TITLE)
        self.worst.setData(*worst)
        self.plot.show_range(*spans)
        self.picture.show()
        self._bar.show()

    def _draw_curve(
        self,
        found: ResidualMap,
        inputs: tuple[Variable, ...],
        values: Array,
        reach: float,
        spans: list[tuple[float, float]],
    ) -> None:
        """A condition at a point is one mark, on the axis of the first input."""
        k = found.axes[0] if found.axes else 0
        along = partial(_along, self.plot.across, inputs[k])
        places = along(found.ticks[0] if found.axes else found.worst_place[:1])
        ends = along(np.array(spans[k]))
        worst = along(found.worst_place[[k]])
        values = np.atleast_1d(values)
        height = np.copysign(100 * found.term.worst, values[np.abs(places - worst).argmin()])
        reach = 1.15 * max(reach, abs(float(height)))
        self.plot.up.decades = False
        self.plot.up.name(_TITLE)
        self.curve.setData(places, values, connect="finite")
        self._zero.setData(ends, np.zeros(2))
        self.worst.setData(worst, [height])
        self.plot.show_range(ends.tolist(), (-reach, reach))
        self.curve.setVisible(bool(found.axes))
        self._zero.show()


def _along(axis: Axis, variable: Variable, values: Array) -> Array:
    """The values' places on the axis, which is given to this input."""
    axis.decades = variable.log
    axis.name(pretty(variable.title))
    places: Array = np.log10(np.maximum(values, 1e-300)) if variable.log else values
    return places


def _map_of(snapshot: Snapshot, formula: str, progress: Progress) -> ResidualMap:
    setup = snapshot.setup
    place = [term.formula for term in setup.physics.terms].index(formula)
    with np.errstate(all="ignore"):
        return residual_map(
            setup.terms_in("float64"),
            snapshot.predictor.network,
            snapshot.constants,
            place,
            _SIDE_WHILE_TRAINING if snapshot.running else _SIDE,
            progress,
        )
