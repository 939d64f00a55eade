"""Loss, accuracy and the physics terms by epoch. Dragging along them rewinds the window."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent

from layerscope.analysis.buckets import Buckets
from layerscope.arrays import Array
from layerscope.experiments.kept_runs import KeptRun
from layerscope.settings import Spec
from layerscope.training.history import TERM
from layerscope.training.losses import LOSSES
from layerscope.training.metrics import CURVE_ROWS
from layerscope_app.controls.fields import TickBox
from layerscope_app.controls.widgets import as_tip, button, column, row, tab_bar
from layerscope_app.document.document import Document
from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.plots.curve_items import Band, MarksItem
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.look import look

TABS = ("loss", "accuracy", "physics")
_PARTS = ("train", "validation")
_TIP = (
    "Both curves are measured at each epoch's end, with dropout off and without penalties. "
    "Drag along them to see the network at an earlier epoch."
)
_LOG = Spec("Log scale", "A logarithmic axis shows a small loss as clearly as a large one.", bool)
_KEEP = "Keep this run, to overlay its curve on later ones and to restore it."


@dataclass(frozen=True)
class _Line:
    label: str
    colour: str
    epochs: Array
    values: Array


class Curves(PlotFigure):
    def __init__(self, document: Document, keep: Callable[[], None]) -> None:
        super().__init__()
        self._document, self._buckets = document, Buckets()
        self._kept: dict[KeptRun, Buckets] = {}
        self.plot, self.key = Plot("Training curves"), Key()
        self.plot.across.whole = True
        self.plot.across.name("epoch")
        self.plot.setCursor(Qt.CursorShape.SizeHorCursor)
        self.curves: dict[str, Any] = {}
        """By their labels."""
        self.bands = {part: self.plot.put(Band(look.colours.of_part(part))) for part in _PARTS}
        self.marks = self.plot.put(MarksItem(), 3)
        self.tabs = tab_bar("Curve", _TIP, [name.capitalize() for name in TABS])
        self.tabs.currentChanged.connect(self._redraw)
        self._logarithmic = True
        self._log = TickBox(document, _LOG, lambda: self._logarithmic, self._set_log)
        self._log.setText("log")
        self._keep = button("Keep", _KEEP, keep, name="Keep the run")
        self._drawn: object = None
        self._heights: tuple[float, float] | None = None
        head = row(self.tabs, None, self._log, self._keep, spacing=4)
        layout = column(head, self.key, self.plot, spacing=2)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._point)
        document.frame.connect(self._refresh)
        document.experiments_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _point(self, epoch: float) -> None:
        rewind(self._document, epoch)

    def _set_log(self, on: bool) -> None:
        self._logarithmic = on
        self._redraw()

    def _redraw(self) -> None:
        self._drawn = self._heights = self.plot.up.picture = None
        self._refresh()

    def _refresh(self) -> None:
        snapshot, runs = self._document.snapshot, self._document.experiments.runs
        history, setup = snapshot.whole_history, snapshot.setup
        marks = history.marks, snapshot.best_epoch, snapshot.view.rewound
        state = history.lineage, len(history), marks, id(setup), runs
        if state == self._drawn or not self.isVisible():
            return
        self._drawn = state
        self.tabs.setTabVisible(1, setup.preparation.classes is not None)
        self.tabs.setTabVisible(2, bool(setup.physics))
        self.tabs.setTabText(0, LOSSES[setup.training.loss].label if not setup.physics else "Loss")
        self._keep.setEnabled(bool(len(history)))
        tab = TABS[self.tabs.currentIndex()]
        self._log.setEnabled(tab != "accuracy")
        self.plot.up.decades = self._logarithmic and tab != "accuracy"
        self.plot.up.percent = tab == "accuracy"
        self.plot.up.text = self.tabs.tabText(self.tabs.currentIndex())  # on screen the tab says it
        self._draw(tab)
        if history.marks != self.marks.marks or not history.marks:
            changes = [f"Epoch {mark.epoch:,.0f}: {mark.text}" for mark in history.marks[-12:]]
            self.plot.setToolTip(as_tip("\n".join([_TIP, *changes])))
        self.marks.marks, self.marks.best, self.marks.rewound = marks
        self.marks.update()

    def _draw(self, tab: str) -> None:
        snapshot, colours = self._document.snapshot, look.colours
        setup, ending = snapshot.setup, "_accuracy" * (tab == "accuracy")
        epochs, curves = self._buckets.points(snapshot.whole_history)
        unmeasured = np.full(len(epochs), np.nan)
        if tab == "physics":
            lines = [
                _Line(
                    t.formula, colours.of_class(k), epochs, curves.get(TERM + t.formula, unmeasured)
                )
                for k, t in enumerate(setup.physics.terms)
            ]
            remarks = []
        else:
            held = bool(setup.dataset and len(setup.dataset.rows["validation"]))
            lines = [
                _Line(part, colours.of_part(part), epochs, curves[part + ending])
                for part in _PARTS[: 1 + held]
            ]
            kept, left_out = self._kept_lines(ending)
            lines += kept
            remarks = [
                *[f"mean and range of {setup.ensemble}"] * (setup.ensemble > 1),
                *[f"train: a fixed {CURVE_ROWS:,} rows"] * (setup.train_rows > CURVE_ROWS),
                *[f"{left_out} for another loss or target"] * bool(left_out),
            ]
        spreads = {
            part: [self._raised(curves[name]) for name in names]
            for part in _PARTS
            if (names := [f"{part}{ending}_{end}" for end in ("lowest", "highest")])[0] in curves
            and tab != "physics"
        }
        heights = [self._raised(line.values) for line in lines]
        low, high = self._range(
            np.concatenate([[], *heights, *chain.from_iterable(spreads.values())])
        )
        last = max((line.epochs[-1] for line in lines if len(line.epochs)), default=0)
        self.plot.show_range((0, _room_for(last)), (low, high))
        for part, band in self.bands.items():
            band.hide()
            if part in spreads:
                band.show_between(epochs, *(each.clip(low, high) for each in spreads[part]))
        for label in self.curves.keys() - {line.label for line in lines}:
            self.plot.drop(self.curves.pop(label))
        for line, values in zip(lines, heights, strict=True):
            self._trace(line, values.clip(low, 2 * high - low))
        entries = [(line.label, line.colour, "-") for line in lines]
        self.key.show_entries([*entries, *((f" ({remark})", "", "") for remark in remarks)])

    def _kept_lines(self, ending: str) -> tuple[list[_Line], int]:
        """Each kept run's validation curve, and how many cannot be compared on this one."""
        runs, now = self._document.experiments.runs, self._document.snapshot.setup
        self._kept = {run: self._kept.get(run) or Buckets() for run in runs}
        lines = []
        for place, run in enumerate(runs):
            then = run.project.setup
            if then.subject == now.subject and (ending or then.training.loss == now.training.loss):
                epochs, curves = self._kept[run].points(run.project.state.history)
                part, colour = "validation" if run.merit else "train", look.colours.of_class(place)
                lines.append(_Line(run.name, colour, epochs, curves[part + ending]))
        return lines, len(runs) - len(lines)

    def _trace(self, line: _Line, heights: Array) -> None:
        if line.label not in self.curves:
            item = self.plot.put(pg.PlotCurveItem(antialias=True), 1 + (line.label in _PARTS))
            item.setSegmentedLineMode("on")  # far quicker than stroking one jagged path
            self.curves[line.label] = item
        item, epochs = self.curves[line.label], line.epochs
        if len(epochs) == 1:  # a short dash, since a line needs two points
            epochs, heights = epochs + np.array([-0.1, 0.1]), heights.repeat(2)
        # A wide pen costs by the length of the line, and a long run's is very jagged.
        item.setPen(line.colour, width=1.6 * look.zoom if len(epochs) < 400 else 1)
        item.setData(epochs, heights, connect="finite")

    def _raised(self, values: Array) -> Array:
        """On a log scale, a loss of zero sits just below the smallest other one."""
        if not self.plot.up.decades:
            return values
        heights: Array = np.log10(np.maximum(values, values[values > 0].min(initial=1) / 2))
        return heights

    def _range(self, values: Array) -> tuple[float, float]:
        """It moves in jumps, so the axis is seldom redrawn. A blow-up does not flatten the rest."""
        values, log, accuracy = (
            values[np.isfinite(values)],
            self.plot.up.decades,
            self.plot.up.percent,
        )
        if not len(values):
            return (-2, 0.2) if log else (0, 1.03)
        low, high = float(values.min()), float(values.max())
        if not (log or accuracy):
            low, high = 0, min(high, 3 * max(float(values[0]), float(np.median(values))) or high)
        extent, old = (high - low) or 0.1, self._heights
        if not (old and old[0] <= low and high <= old[1] and old[1] - old[0] < 1.6 * extent):
            below = 0 if not (log or accuracy) else 0.15 * extent
            top = 1 + 0.04 * (1 - low or 1) if accuracy else high + 0.1 * extent
            self._heights = old = low - below, top
        return old


def _room_for(epochs: float) -> float:
    return math.ceil(12 * 1.25 ** math.ceil(math.log(max(1, epochs / 11.7), 1.25)))
