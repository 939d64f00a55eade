"""Loss, accuracy and the physics terms by epoch. Dragging along them rewinds the window."""

import math
from collections.abc import Callable
from itertools import chain, pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent

from layerscope.arrays import Array
from layerscope.settings import Spec
from layerscope.training.history import Mark
from layerscope_app.controls.fields import ChoiceBox, TickBox
from layerscope_app.controls.tabs import Tabs
from layerscope_app.controls.widgets import Slot, as_tip, button, column, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.plot_table import plots_at
from layerscope_app.plots.curve_items import Band, Curve, MarksItem
from layerscope_app.plots.curve_sets import PARTS, CurveSet, CurveSource, Line
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.look import look

_TIP = "Drag along the curves to see the network at an earlier epoch."
_LOG = Spec("Log scale", "A logarithmic axis shows a small loss as clearly as a large one.", bool)
_KEEP = "Keep this run, to overlay its curve on later ones and to restore it."
_LEAST_DECADES = 0.3
"""A log axis spans a factor of two or more, so that a loss that hardly moves looks flat."""
_OFF_THE_PLOT = 10
"""Lines are cut this many plot heights away, since a far longer one is slow to draw."""


class Curves(PlotFigure):
    drawn = Signal(CurveSet)
    shows_training = True

    def __init__(self, document: Document, keep: Callable[[], None]) -> None:
        super().__init__()
        self._document, self._source = document, CurveSource(document)
        self._entries = plots_at("curves")
        self.plot, self.key = Plot("Training curves"), Key()
        self.plot.across.whole = True
        self.plot.across.name("epoch")
        self.plot.setCursor(Qt.CursorShape.SizeHorCursor)
        self.curves: dict[str, Any] = {}
        """By their labels."""
        self.bands = {part: self.plot.put(Band(look.colours.of_part(part))) for part in PARTS}
        """By their lines' labels."""
        self.marks = self.plot.put(MarksItem(), 3)
        self.tabs = Tabs("Curve", _TIP)
        self.tabs.chosen.connect(self._show_plot)
        self._offer_tabs()
        self._logarithmic = True
        self._log = TickBox(document, _LOG, lambda: self._logarithmic, self._set_log)
        self._log.setText("log")
        self._keep = button("Keep", _KEEP, keep, name="Keep the run")
        self._drawn: object = None
        self._heights: tuple[float, float] | None = None
        self._setting_limits = False
        self.header = row(self.tabs, self._keep, spacing=4)
        self._chooser = Slot()
        self._chooser.hide()
        self._choices: list[str] = []
        self._tip = ""
        legend = row(self.key, self._chooser, self._log, spacing=4)
        legend.setStretchFactor(self.key, 1)
        layout = column(self.header, legend, self.plot, spacing=2)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._point)
        self.plot.box.sigRangeChanged.connect(self._follow_zoom)
        document.frame.connect(self._refresh)
        document.experiments_changed.connect(self._refresh)
        document.viewing.plot_requested.connect(self._show_plot)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _show_plot(self, name: str) -> None:
        if name in self._entries:
            self._offer_tabs(name)
            self._redraw()

    def _offer_tabs(self, wanted: str = "") -> None:
        setup = self._document.snapshot.setup
        titles = {n: e.title_for(setup) for n, e in self._entries.items() if e.offered(setup)}
        current = next(name for name in (wanted, self.tabs.current, *titles) if name in titles)
        self.tabs.offer(titles, current)

    def _point(self, epoch: float) -> None:
        rewind(self._document, epoch)

    def _set_log(self, on: bool) -> None:
        self._logarithmic = on
        self._redraw()

    def _show_alone(self, label: str) -> None:
        self._source.alone = label
        self._redraw()

    def _offer_choices(self, choices: list[str]) -> None:
        if choices != self._choices:
            self._choices, source = choices, self._source
            tip = "One alone gets an axis that suits it."
            spec = Spec("Shown alone", tip, choices={"": "all"} | {each: each for each in choices})
            box = ChoiceBox(
                self._document,
                spec,
                lambda: source.alone if source.alone in choices else "",
                self._show_alone,
            )
            self._chooser.fill(box)
            self._chooser.setVisible(bool(choices))

    def _redraw(self) -> None:
        self._drawn = self._heights = self.plot.up.picture = None
        self.plot.fit()
        self._refresh()

    def _follow_zoom(self) -> None:
        if not self._setting_limits:
            self._drawn = None
            self._refresh()

    def _made(self, span: tuple[float, float] | None = None) -> CurveSet:
        self._source.span = span
        made: CurveSet = self._entries[self.tabs.current].make(self._source)
        return made

    def _refresh(self) -> None:
        snapshot, runs = self._document.snapshot, self._document.experiments.runs
        history, setup = snapshot.whole_history, snapshot.setup
        marks = history.marks, snapshot.best_epoch, snapshot.view.rewound
        state = history.lineage, len(history), marks, snapshot.kept_epoch, id(setup), runs
        if state == self._drawn or not self.isVisible():
            return
        self._drawn = state
        self._offer_tabs()
        self._keep.setEnabled(bool(len(history)))
        shown = self._made()
        self._offer_choices(shown.choices)
        self._log.setEnabled(not shown.percent)
        self._log.setHidden(shown.settling)
        self.plot.up.decades = self._logarithmic and not (shown.percent or shown.settling)
        self.plot.up.percent = shown.percent
        self.plot.up.text = self.tabs.titles[self.tabs.current]  # for exported figures
        last = self._set_limits(shown)
        left, right = self.plot.box.viewRange()[0]
        self._draw(self._made((left, right)) if left > 1 or right < last else shown)
        changes = _marks_to_show(history.marks, shown.percent, right - left)
        if changes != self.marks.marks or shown.tip != self._tip:
            self._tip = shown.tip
            texts = [f"Epoch {mark.epoch:,.0f}: {mark.text}" for mark in changes[-12:]]
            self.plot.setToolTip(as_tip("\n".join([shown.tip, _TIP, *texts])))
        self.marks.marks, self.marks.best, self.marks.rewound = changes, *marks[1:]
        self.marks.update()
        self.drawn.emit(shown)

    def _set_limits(self, shown: CurveSet) -> float:
        """Those of the plot when it is not zoomed. Returns the last epoch of any line."""
        spreads = chain.from_iterable(ends for _, *ends in shown.ranges.values())
        curves = [*(line.values for line in shown.lines), *spreads]
        if shown.settling:  # the first values and errors can be far off
            later = [line.values[len(line.values) // 4 :] for line in shown.lines]
            curves = [*later, *(each[-1:] for each in curves[len(later) :])]
        heights = self._range(np.concatenate([[], *map(self._on_axis, curves)]), shown.settling)
        last = max((float(line.epochs[-1]) for line in shown.lines if len(line.epochs)), default=0)
        self._setting_limits = True
        self.plot.show_range((0, _room_for(last)), heights)
        self._setting_limits = False
        return last

    def _draw(self, shown: CurveSet) -> None:
        lines, (low, high) = shown.lines, self.plot.box.viewRange()[1]
        for band in self.bands.values():
            band.hide()
        for line in lines:
            if line.recorded_as and line.label in shown.ranges:
                if line.label not in self.bands:
                    self.bands[line.label] = self.plot.put(Band(line.colour))
                band, (epochs, *ends) = self.bands[line.label], shown.ranges[line.label]
                band.set_colour(line.colour)
                band.show_between(epochs, *(self._on_axis(each).clip(low, high) for each in ends))
        for label in self.curves.keys() - {line.label for line in lines}:
            self.plot.drop(self.curves.pop(label))
        beyond = _OFF_THE_PLOT * (high - low)
        for line in lines:
            self._trace(line, self._on_axis(line.values).clip(low - beyond, high + beyond))
        entries = [(line.label, line.colour, "-") for line in lines]
        self.key.show_entries([*entries, *((f" ({remark})", "", "") for remark in shown.remarks)])

    def _trace(self, line: Line, heights: Array) -> None:
        if line.label not in self.curves:
            depth = 2 if line.label in PARTS else 1  # the open run lies over the kept ones
            item = self.plot.put(Curve(), depth)
            item.setSegmentedLineMode("on")  # far quicker than stroking one jagged path
            self.curves[line.label] = item
        item, epochs = self.curves[line.label], line.epochs
        if len(epochs) == 1:  # a short dash, since a line needs two points
            epochs, heights = epochs + np.array([-0.1, 0.1]), heights.repeat(2)
        # A wide pen is slow on a long, jagged line, so long runs get a thin one.
        item.set_stroke(line.colour, 1.6 * look.zoom if len(epochs) < 400 else 1)
        item.setData(epochs, heights, connect="finite")

    def _on_axis(self, values: Array) -> Array:
        """On a log scale, a loss of zero sits just below the smallest other one."""
        if not self.plot.up.decades:
            return values
        heights: Array = np.log10(np.maximum(values, values[values > 0].min(initial=1) / 2))
        return heights

    def _range(self, values: Array, settling: bool) -> tuple[float, float]:
        """The axis limits. They move in jumps, to save redrawing, and cut off a diverging loss."""
        values, log, accuracy = (
            values[np.isfinite(values)],
            self.plot.up.decades,
            self.plot.up.percent,
        )
        if not len(values):
            return (-2, 0.2) if log else (0, 1.03)
        low, high = float(values.min()), float(values.max())
        from_zero = not (log or accuracy or settling)
        if from_zero:
            low, high = 0, min(high, 3 * max(float(values[0]), float(np.median(values))) or high)
        if log:
            room = max(0, _LEAST_DECADES - (high - low)) / 2
            low, high = low - room, high + room
        if settling:
            room = max(0.2 * (high - low), 1e-7 * abs(high))
            low, high = low - room, high + room
        extent, old = (high - low) or 0.1, self._heights
        if not (old and old[0] <= low and high <= old[1] and old[1] - old[0] < 1.6 * extent):
            below = 0 if from_zero else 0.15 * extent
            top = 1 + 0.04 * (1 - low or 1) if accuracy else high + 0.1 * extent
            self._heights = old = low - below, top
        return old


def _marks_to_show(marks: tuple[Mark, ...], accuracy: bool, extent: float) -> tuple[Mark, ...]:
    """A threshold matters only to accuracy, and of a drag's many marks only the last is shown."""
    thresholds = [mark for mark in marks if mark.former_threshold]
    hidden = set(thresholds)
    if accuracy:
        hidden = {a for a, b in pairwise(thresholds) if b.epoch - a.epoch < extent / 40}
    return tuple(mark for mark in marks if mark not in hidden)


def _room_for(epochs: float) -> float:
    return math.ceil(12 * 1.25 ** math.ceil(math.log(max(1, epochs / 11.7), 1.25)))
