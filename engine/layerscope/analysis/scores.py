"""Scores in the table's own units, each with a bootstrap interval and two baselines."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from layerscope.analysis.baselines import constant_output, linear_model
from layerscope.arrays import Array
from layerscope.display import Displayed, Grid
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.names import listed
from layerscope.progress import Progress, between, unwatched
from layerscope.randomness import Purpose, stream
from layerscope.spelling import counted, significant

RESAMPLES = 400
_BLOCKS = 1000
"""Past this many rows, the bootstrap draws blocks of rows that were dealt out at random."""
SHARES = ("accuracy", "precision", "recall")
"""The scores that read as percentages."""
_CLASS_MEANS = ("precision", "recall")
_FEWEST_BLOCKS = 3
_STRETCHES = 10
"""A series is resampled in this many stretches, since its neighbouring rows are alike."""
UNKNOWN_ROWS = (
    "This model came without its training rows, so it may have been trained on these. "
    "If so, the scores flatter it."
)
_TUNED = "If that threshold was tuned on these rows, their scores flatter it."


@dataclass(frozen=True)
class Score:
    target: str
    name: str
    value: float
    low: float
    high: float
    """The middle 95% of the bootstrap, or NaN where there are too few rows or groups."""
    constant: float
    """The score of the training rows' mean or commonest class."""
    linear: float
    label: str
    """The name as it is shown, which says if it is a mean over the classes."""


@dataclass(frozen=True)
class Coverage:
    """How a target's prediction interval did."""

    target: str
    level: int
    covered: float
    """The share of the rows within it."""
    width: float
    """Its mean width, in the target's units."""
    luck: float
    """Two standard deviations of that share, from the few rows that size and test the interval."""


@dataclass(frozen=True, repr=False)
class PartScores(Displayed):
    rows: int
    scores: list[Score]
    confusion: list[list[int]] | None
    """Counts, with a row for each true class and a column for each predicted one."""
    intervals: tuple[Coverage, ...] = ()
    remarks: tuple[str, ...] = ()
    """What a reader must know in order to trust these scores."""

    def __getitem__(self, name: str) -> Score:
        """The first target's score of this name."""
        return next(score for score in self.scores if score.name == name)

    def grid(self) -> Grid:
        heads = ["target", "score", "network", "95% CI", "linear"]
        rows = [
            [
                each.target,
                each.label,
                score(each.name, each.value),
                score_interval(each),
                score(each.name, each.linear),
                score(each.name, each.constant),
            ]
            for each in self.scores
        ]
        return Grid([*heads, "commonest" if self.confusion else "mean"], rows, left=2)

    def display(self) -> list[str | Grid]:
        covered = [
            f"The {each.level}% interval of {each.target} covers {each.covered:.1%}."
            for each in self.intervals
        ]
        return [counted(self.rows, "row"), self.grid(), *self.remarks, *covered]


class Scores(Displayed, dict[str, PartScores]):
    """By part: train, validation and test."""

    def display(self) -> list[str | Grid]:
        found: list[str | Grid] = []
        for name, part in self.items():
            rows, *rest = part.display()
            found += [f"{name.capitalize()}: {rows}", *rest]
        return found


def score(name: str, value: float, digits: int = 4) -> str:
    if name == "R²" and 0.99 < value < 1:  # so that a good fit does not read as a perfect one
        digits = min(8, 2 - math.floor(math.log10(1 - value)) - 1)
    return f"{value:.1%}" if name in SHARES else significant(value, digits)


def score_interval(found: Score) -> str:
    """Empty where there are too few rows for one."""
    if math.isnan(found.low):
        return ""
    return f"{score(found.name, found.low, 3)} to {score(found.name, found.high, 3)}"


def score_parts(
    model: Model, dataset: Dataset, parts: Iterable[str], progress: Progress = unwatched
) -> dict[str, PartScores]:
    """Scoring the test rows marks them as seen."""
    parts = [part for part in parts if len(dataset.rows[part])]
    linear = linear_model(dataset, str(model.network.dtype), between(progress, 0, 0.4))
    preparation, constant, found = model.preparation, constant_output(dataset), {}
    for done, part in enumerate(parts):
        rows = dataset.rows[part]
        stretch = between(
            progress, 0.4 + 0.6 * done / len(parts), 0.4 + 0.6 * (done + 1) / len(parts)
        )
        ours, lines = (each.outputs_at(dataset, rows, stretch) for each in (model, linear))
        guess = np.broadcast_to(constant, ours.shape)
        if preparation.classes:  # the linear model has the same threshold, to be comparable
            ours, lines = preparation.chosen_classes(ours), preparation.chosen_classes(lines)
            guess = guess.argmax(1)
        found[part] = _scored(dataset, rows, ours, guess, lines, stretch)
        if remark := preparation.threshold_notice:
            remark += f" {_TUNED}" if part == "validation" else ""
            found[part] = replace(found[part], remarks=(remark, *found[part].remarks))
        if model.unknown_rows and part != "train":
            found[part] = replace(found[part], remarks=(UNKNOWN_ROWS, *found[part].remarks))
        if part == "test" and model.interval:
            covered = _coverage(model, dataset, rows, model.interval, stretch)
            found[part] = replace(found[part], intervals=covered)
    dataset.holdout.test_seen |= "test" in found
    return found


def _coverage(
    model: Model, dataset: Dataset, rows: Array, level: int, progress: Progress
) -> tuple[Coverage, ...]:
    targets, true = dataset.preparation.targets, dataset.raw_targets(rows)
    uncertainty = model.uncertainty(progress)
    raw, sigmas = dataset.raw_inputs(rows), dataset.sigmas(rows)
    low, high = model.bounds(uncertainty, raw, level, sigmas, progress).whole
    assert uncertainty is not None
    covered, widths = ((low <= true) & (true <= high)).mean(0), (high - low).mean(0)
    sizes = 1 / len(rows) + 1 / uncertainty.rows
    luck = 2 * (level * (100 - level) * sizes) ** 0.5 / 100
    return tuple(
        Coverage(target.name, level, float(covered[k]), float(widths[k]), luck)
        for k, target in enumerate(targets)
    )


def confusion(true: Array, chosen: Array, classes: int) -> Array:
    pairs = true[:, 0].astype(int) * classes + chosen
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def precision_and_recall(counts: Array) -> tuple[Array, Array]:
    """For each class of a confusion matrix; NaN where it has no rows."""
    with np.errstate(invalid="ignore"):
        return counts.diagonal() / counts.sum(0), counts.diagonal() / counts.sum(1)


def _scored(
    dataset: Dataset, rows: Array, ours: Array, constant: Array, linear: Array, progress: Progress
) -> PartScores:
    """Each of the three predictions is the targets' values, or the index of the chosen class."""
    true, sigmas, preparation = dataset.raw_targets(rows), dataset.sigmas(rows), dataset.preparation
    bootstrap, scores = _Bootstrap(_independent_units(dataset, rows)), []
    classes = len(preparation.classes or ())
    counts = confusion(true, ours, classes) if classes else None
    for index, target in enumerate(preparation.targets):
        progress(1)
        with np.errstate(all="ignore"):
            if preparation.classes:
                measured = [
                    _of_classes(bootstrap, true, each, classes) for each in (ours, constant, linear)
                ]
            else:
                sigma = None if sigmas is None else sigmas[:, index]
                measured = [
                    _of_quantities(bootstrap, true[:, index], each[:, index], sigma)
                    for each in (ours, constant, linear)
                ]
        for name, draws in measured[0].items():
            value, *baselines = (float(each[name][0]) for each in measured)
            low, high = _confidence_interval(draws[1:], bootstrap.units)
            if counts is not None and name != "precision":
                low, high = _with_rule_of_three(name, value, low, high, counts, bootstrap.units)
            label = f"mean {name}" if name in _CLASS_MEANS else name
            constant_score, linear_score = baselines
            scores.append(
                Score(target.name, name, value, low, high, constant_score, linear_score, label)
            )
    if counts is None or preparation.classes is None:
        return PartScores(len(rows), scores, None)
    remarks = []
    missed, called = (counts.diagonal() == 0) & (counts.sum(1) > 0), counts.sum(0) > 0
    for which, how in ((missed & ~called, ""), (missed & called, " rightly")):
        if names := [f"“{preparation.classes[k]}”" for k in np.flatnonzero(which)]:
            verb = "is" if len(names) == 1 else "are"
            remarks.append(f"{listed(names, 8)} {verb} never predicted{how}.")
    return PartScores(len(rows), scores, counts.tolist(), remarks=tuple(remarks))


def _confidence_interval(draws: Array, units: int) -> tuple[float, float]:
    finite = draws[np.isfinite(draws)]
    if units < _FEWEST_BLOCKS or not len(finite):
        return math.nan, math.nan
    low, high = np.percentile(finite, [2.5, 97.5])
    return float(low), float(high)


def _with_rule_of_three(
    name: str, value: float, low: float, high: float, counts: Array, units: int
) -> tuple[float, float]:
    """Resampling cannot show what never happened in n rows, whose chance may be up to 3 / n."""
    if math.isnan(low):
        return low, high
    right, rows = counts.diagonal(), counts.sum(1)
    if name == "accuracy":
        right, rows = right.sum(keepdims=True), rows.sum(keepdims=True)
    right, rows = right[rows > 0], rows[rows > 0]
    reach = np.minimum(1, 3 / (rows * units / rows.sum())) / len(rows)
    low = min(low, value - reach[right == rows].max(initial=0))
    high = max(high, value + reach[right == 0].max(initial=0))
    return max(0.0, float(low)), min(1.0, float(high))


def _independent_units(dataset: Dataset, rows: Array) -> Array:
    """For each row, the number from 0 of what is resampled whole: a group, a stretch or itself."""
    usage, own = dataset.usage, np.arange(len(rows))
    if usage.split_by == "group" and usage.group is not None:
        ids = dataset.table[usage.group].values[rows]
        units: Array = np.unique(ids, return_inverse=True, equal_nan=False)[1]
        return units
    if usage.split_by == "order" and len(rows) > _STRETCHES:
        if usage.order_by is not None:
            own = np.argsort(np.argsort(dataset.table[usage.order_by].values[rows], kind="stable"))
        return own * _STRETCHES // len(rows)
    return own


class _Bootstrap:
    """Sums over the rows as they are, then over each resample."""

    def __init__(self, units: Array) -> None:
        self.units = int(units.max()) + 1
        rng, self._blocks = stream(0, Purpose.BOOTSTRAP), min(self.units, _BLOCKS)
        self._block = (rng.permutation(self.units) % self._blocks)[units]
        drawn = rng.integers(self._blocks, size=(RESAMPLES, self._blocks))
        counts = [np.bincount(draw, minlength=self._blocks) for draw in drawn]
        self._counts = np.vstack([np.ones(self._blocks), *counts])
        self._rows = self._counts @ np.bincount(self._block)

    def mean(self, values: Array) -> Array:
        means: Array = self._counts @ np.bincount(self._block, values) / self._rows
        return means

    def tally(self, labels: Array, classes: int, where: Array | None = None) -> Array:
        per_block = np.bincount(self._block * classes + labels, where, self._blocks * classes)
        tallies: Array = self._counts @ per_block.reshape(self._blocks, classes)
        return tallies


def _of_quantities(
    bootstrap: _Bootstrap, true: Array, predicted: Array, sigma: Array | None
) -> dict[str, Array]:
    error, centred = predicted - true, true - true.mean()
    squared = bootstrap.mean(error**2)
    variance = bootstrap.mean(centred**2) - bootstrap.mean(centred) ** 2
    varies = variance > 1e-12 * bootstrap.mean(centred**2)
    found = {
        "RMSE": np.sqrt(squared),
        "MAE": bootstrap.mean(np.abs(error)),
        "R²": np.where(varies, 1 - squared / variance, np.nan),
    }
    if sigma is not None:
        found["χ²/N"] = bootstrap.mean((error / sigma) ** 2)
    return found


def _of_classes(
    bootstrap: _Bootstrap, true: Array, predicted: Array, classes: int
) -> dict[str, Array]:
    """Precision and recall are averaged over the classes that occur or are predicted."""
    actual = true[:, 0].astype(int)
    right = bootstrap.tally(actual, classes, actual == predicted)
    occurring, called = bootstrap.tally(actual, classes), bootstrap.tally(predicted, classes)
    in_play = (occurring + called > 0).sum(1)
    return {
        "accuracy": right.sum(1) / occurring.sum(1),
        "precision": (right / np.maximum(called, 1)).sum(1) / in_play,
        "recall": (right / np.maximum(occurring, 1)).sum(1) / in_play,
    }
