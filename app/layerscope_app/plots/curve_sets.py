"""The lines of each tab of the training curves."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from layerscope.analysis.buckets import Buckets
from layerscope.arrays import Array
from layerscope.experiments.kept_runs import KeptRun
from layerscope.training.examples import EVEN_ODDS
from layerscope.training.history import TERM, History
from layerscope.training.losses import LOSSES
from layerscope.training.metrics import CURVE_ROWS
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

PARTS = ("train", "validation")


@dataclass(frozen=True)
class Line:
    label: str
    colour: str
    epochs: Array
    values: Array
    recorded_as: str = ""
    """Its name in the open run's history, from which its number is read."""


@dataclass(frozen=True)
class CurveSet:
    lines: list[Line]
    ranges: dict[str, tuple[Array, Array, Array]] = field(default_factory=dict)
    """For each of `PARTS`: epochs, and an ensemble's lowest and highest value at each."""
    remarks: list[str] = field(default_factory=list)
    percent: bool = False
    """Whether the values are shares, which get a linear axis in percent."""
    name: str = "Values"
    """What they measured at the epoch on show."""


class CurveSource:
    """The histories of the open run and of the kept ones, thinned to what a plot can show."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._buckets = Buckets()
        self._kept: dict[KeptRun, Buckets] = {}
        self.span: tuple[float, float] | None = None
        """The epochs of a plot that is zoomed in, which then gets their detail."""

    def points(self) -> tuple[Array, dict[str, Array]]:
        """The epochs, and each recorded curve by its name."""
        return self._thinned(self._buckets, self.document.snapshot.whole_history)

    def _thinned(self, buckets: Buckets, history: History) -> tuple[Array, dict[str, Array]]:
        if self.span is None:
            return buckets.points(history)
        start, end = max(0, math.floor(self.span[0]) - 1), max(0, math.ceil(self.span[1]))
        epochs, curves = Buckets().points(History(history.table[:, start:end], (), history.names))
        return epochs + start, curves

    def kept_lines(self, suffix: str) -> list[Line]:
        """The validation curve of each kept run that can be compared with the open one."""
        runs, now = self.document.experiments.runs, self.document.snapshot.setup
        self._kept = {run: self._kept.get(run) or Buckets() for run in runs}
        lines = []
        for place, run in enumerate(runs):
            then = run.setup
            if then.subject == now.subject and (suffix or then.training.loss == now.training.loss):
                epochs, curves = self._thinned(self._kept[run], run.state.history)
                part, colour = "validation" if run.score else "train", look.colours.of_class(place)
                lines.append(Line(run.name, colour, epochs, curves[part + suffix]))
        return lines


def loss(source: CurveSource) -> CurveSet:
    snapshot = source.document.snapshot
    setup, epoch = snapshot.setup, snapshot.kept_epoch or snapshot.epoch
    name = LOSSES[setup.training.loss].label
    if any(mark.new_loss and mark.epoch >= epoch for mark in snapshot.history.marks):
        name = "The former loss"
    elif setup.preparation.reweighted:
        name = "Weighted loss"
    elif any(target.scaled for target in setup.preparation.targets):
        name = "Scaled loss"
    return replace(_train_and_validation(source, ""), name=name)


def accuracy(source: CurveSource) -> CurveSet:
    snapshot = source.document.snapshot
    present, epoch = snapshot.setup.threshold, snapshot.kept_epoch or snapshot.epoch
    then = snapshot.whole_history.threshold_at(epoch, present)
    name = "Accuracy" if then == present == EVEN_ODDS else f"Accuracy for threshold {then:g}"
    return replace(_train_and_validation(source, "_accuracy"), percent=True, name=name)


def physics(source: CurveSource) -> CurveSet:
    epochs, curves = source.points()
    unmeasured = np.full(len(epochs), np.nan)
    lines = []
    for place, term in enumerate(source.document.snapshot.setup.physics.terms):
        name, colour = TERM + term.formula, look.colours.of_class(place)
        lines.append(Line(term.formula, colour, epochs, curves.get(name, unmeasured), name))
    return CurveSet(lines, name="Physics terms")


def _train_and_validation(source: CurveSource, suffix: str) -> CurveSet:
    """In the history, a curve's name is its part followed by `suffix`."""
    setup = source.document.snapshot.setup
    epochs, curves = source.points()
    parts = PARTS if setup.dataset and len(setup.dataset.rows["validation"]) else ("train",)
    lines = [
        Line(part, look.colours.of_part(part), epochs, curves[part + suffix], part + suffix)
        for part in parts
    ]
    ranges = {
        part: (epochs, curves[f"{part}{suffix}_lowest"], curves[f"{part}{suffix}_highest"])
        for part in PARTS
        if f"{part}{suffix}_lowest" in curves
    }
    kept = source.kept_lines(suffix)
    remarks = []
    if setup.ensemble > 1:
        remarks.append(f"mean and range of {setup.ensemble}")
    if setup.train_rows > CURVE_ROWS:
        remarks.append(f"train: a fixed {CURVE_ROWS:,} rows")
    if left_out := len(source.document.experiments.runs) - len(kept):
        remarks.append(f"{left_out} for another loss or target")
    return CurveSet(lines + kept, ranges, remarks)
