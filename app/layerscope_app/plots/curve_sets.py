"""The lines of each tab of the training curves."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from layerscope.analysis.buckets import Buckets
from layerscope.arrays import Array
from layerscope.experiments.kept_runs import KeptRun
from layerscope.physics.estimates import pairs_of
from layerscope.training.examples import EVEN_ODDS
from layerscope.training.history import CHI_SQUARED, CONSTANT, CORRELATION, ERROR, TERM, History
from layerscope.training.losses import LOSSES
from layerscope.training.metrics import CURVE_ROWS
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

PARTS = ("train", "validation")
_OF_TERMS = (
    "A term's cost is its mean squared residual. A small one does not show that the solution is "
    "right, since a collapsed solution has one too: see Verdict."
)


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
    """By a line's label: epochs, and the lower and upper edge of its band at each."""
    remarks: list[str] = field(default_factory=list)
    percent: bool = False
    """Whether the values are shares, which get a linear axis in percent."""
    name: str = "Values"
    """What they measured at the epoch on show."""
    tip: str = (
        "Both curves are measured at each epoch's end, with dropout off and without penalties."
    )
    settling: bool = False
    """Whether they settle at any value, of either sign. The axis then fits the later ones."""
    choices: list[str] = field(default_factory=list)
    """The lines that can be shown alone."""


class CurveSource:
    """The histories of the open run and of the kept ones, thinned to what a plot can show."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._buckets = Buckets()
        self._kept: dict[KeptRun, Buckets] = {}
        self.span: tuple[float, float] | None = None
        """The epochs of a plot that is zoomed in, which then gets their detail."""

        self.alone = ""
        """The one of a set's `choices` to show, or else all."""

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
    if setup.physics.standalone:
        made = _train_and_validation(source, "")
        return replace(made, name="Sum of the terms", tip=_OF_TERMS)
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
    return CurveSet(lines, name="Physics terms", tip=_OF_TERMS)


def constants(source: CurveSource) -> CurveSet:
    epochs, curves = source.points()
    unmeasured = np.full(len(epochs), np.nan)
    names = [each.name for each in source.document.snapshot.setup.physics.constants]
    lines, bands = [], {}
    for place, name in enumerate(names):
        if source.alone == name or source.alone not in names:
            values, errors = (curves.get(kind + name, unmeasured) for kind in (CONSTANT, ERROR))
            lines.append(Line(name, look.colours.of_class(place), epochs, values, CONSTANT + name))
            bands[name] = epochs, values - errors, values + errors
    banded = any(np.isfinite(low).any() for _, low, _ in bands.values())
    return CurveSet(
        lines,
        bands,
        ["± 1 standard error"] if banded else [],
        name="Constants",
        tip="Each unknown constant, within one standard error where the rows and terms give one.",
        settling=True,
        choices=names if len(names) > 1 else [],
    )


def correlations(source: CurveSource) -> CurveSet:
    epochs, curves = source.points()
    pairs = pairs_of(each.name for each in source.document.snapshot.setup.physics.constants)
    lines = []
    for place, pair in enumerate(pairs):
        if source.alone == pair or source.alone not in pairs:
            values = curves.get(CORRELATION + pair, np.full(len(epochs), np.nan))
            colour = look.colours.of_class(place)
            lines.append(Line(pair, colour, epochs, values, CORRELATION + pair))
    return CurveSet(
        lines,
        name="Correlations",
        tip="Near ±1, a change of one constant can be made up for by the other.",
        settling=True,
        choices=pairs if len(pairs) > 1 else [],
    )


def chi_squared(source: CurveSource) -> CurveSet:
    epochs, curves = source.points()
    values = curves.get(CHI_SQUARED, np.full(len(epochs), np.nan))
    tip = "The mean of (residual / σ)² over the training rows. Noise alone gives about 1."
    return CurveSet(
        [Line("χ²/N", look.colours.train, epochs, values, CHI_SQUARED)], name="Misfit", tip=tip
    )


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
