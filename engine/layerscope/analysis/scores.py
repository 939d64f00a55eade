"""Scores in the table's own units, each with a bootstrap interval and two baselines."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from layerscope.analysis.baselines import constant_output, linear_model
from layerscope.arrays import Array
from layerscope.data.dataset import Dataset
from layerscope.data.intervals import bounds
from layerscope.data.model import Model
from layerscope.progress import Progress, between, unwatched
from layerscope.randomness import Purpose, stream

RESAMPLES = 400
_BLOCKS = 1000
"""Past this many rows, the bootstrap draws blocks of rows that were dealt out at random."""
SHARES = ("accuracy", "precision", "recall")
"""The scores that read as percentages."""


@dataclass(frozen=True)
class Score:
    target: str
    name: str
    value: float
    low: float
    high: float
    """The middle 95% of the bootstrap."""
    constant: float
    """The score of the training rows' mean or commonest class."""
    linear: float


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


@dataclass(frozen=True)
class PartScores:
    rows: int
    scores: list[Score]
    confusion: list[list[int]] | None
    """Counts, with a row for each true class and a column for each predicted one."""
    intervals: tuple[Coverage, ...] = ()

    def __getitem__(self, name: str) -> Score:
        """The first target's score of this name."""
        return next(score for score in self.scores if score.name == name)


def score_parts(
    model: Model, dataset: Dataset, parts: Iterable[str], progress: Progress = unwatched
) -> dict[str, PartScores]:
    """Scoring the test rows marks them as seen."""
    parts = [part for part in parts if len(dataset.rows[part])]
    linear = linear_model(dataset, str(model.network.dtype), between(progress, 0, 0.4))
    constant, found = constant_output(dataset), {}
    for done, part in enumerate(parts):
        rows = dataset.rows[part]
        stretch = between(
            progress, 0.4 + 0.6 * done / len(parts), 0.4 + 0.6 * (done + 1) / len(parts)
        )
        ours, lines = (each.outputs_at(dataset, rows, stretch) for each in (model, linear))
        found[part] = _scored(
            dataset, rows, ours, np.broadcast_to(constant, ours.shape), lines, stretch
        )
        if part == "test" and (widths := model.half_widths(stretch)) is not None:
            covered = _coverage(dataset, rows, ours, widths, model.interval or 0)
            found[part] = replace(found[part], intervals=covered)
    dataset.secrecy.test_seen |= "test" in found
    return found


def _coverage(
    dataset: Dataset, rows: Array, predicted: Array, half_widths: Array, level: int
) -> tuple[Coverage, ...]:
    targets, true = dataset.preparation.targets, dataset.raw_targets(rows)
    low, high = bounds(targets, predicted, half_widths)
    covered, widths = ((low <= true) & (true <= high)).mean(0), (high - low).mean(0)
    sizes = 1 / len(rows) + 1 / len(dataset.rows["validation"])
    luck = 2 * (level * (100 - level) * sizes) ** 0.5 / 100
    return tuple(
        Coverage(target.name, level, float(covered[k]), float(widths[k]), luck)
        for k, target in enumerate(targets)
    )


def confusion(true: Array, outputs: Array) -> Array:
    classes = outputs.shape[1]
    pairs = true[:, 0].astype(int) * classes + outputs.argmax(1)
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def precision_and_recall(counts: Array) -> tuple[Array, Array]:
    """For each class of a confusion matrix; NaN where it has no rows."""
    with np.errstate(invalid="ignore"):
        return counts.diagonal() / counts.sum(0), counts.diagonal() / counts.sum(1)


def _scored(
    dataset: Dataset, rows: Array, ours: Array, constant: Array, linear: Array, progress: Progress
) -> PartScores:
    true, sigmas, preparation = dataset.raw_targets(rows), dataset.sigmas(rows), dataset.preparation
    bootstrap, scores = _Bootstrap(len(rows)), []
    for index, target in enumerate(preparation.targets):
        progress(1)
        with np.errstate(all="ignore"):
            if preparation.classes:
                measured = [_of_classes(bootstrap, true, each) for each in (ours, constant, linear)]
            else:
                sigma = None if sigmas is None else sigmas[:, index]
                measured = [
                    _of_quantities(bootstrap, true[:, index], each[:, index], sigma)
                    for each in (ours, constant, linear)
                ]
        for name, draws in measured[0].items():
            finite = draws[1:][np.isfinite(draws[1:])]
            low, high = np.percentile(finite, [2.5, 97.5]) if len(finite) else (np.nan, np.nan)
            if name in SHARES and low == 1:  # no error to resample: the rule of three
                low = max(0, 1 - 3 / len(rows))
            value, *baselines = (float(each[name][0]) for each in measured)
            scores.append(Score(target.name, name, value, float(low), float(high), *baselines))
    counts = confusion(true, ours).tolist() if preparation.classes else None
    return PartScores(len(rows), scores, counts)


class _Bootstrap:
    """Sums over the rows as they are, then over each resample."""

    def __init__(self, rows: int) -> None:
        rng, self._blocks = stream(0, Purpose.BOOTSTRAP), min(rows, _BLOCKS)
        self._block = rng.permutation(rows) % self._blocks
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


def _of_classes(bootstrap: _Bootstrap, true: Array, outputs: Array) -> dict[str, Array]:
    """Precision and recall are averaged over the classes that occur or are predicted."""
    actual, predicted, classes = true[:, 0].astype(int), outputs.argmax(1), outputs.shape[1]
    right = bootstrap.tally(actual, classes, actual == predicted)
    occurring, called = bootstrap.tally(actual, classes), bootstrap.tally(predicted, classes)
    in_play = (occurring + called > 0).sum(1)
    return {
        "accuracy": right.sum(1) / occurring.sum(1),
        "precision": (right / np.maximum(called, 1)).sum(1) / in_play,
        "recall": (right / np.maximum(occurring, 1)).sum(1) / in_play,
    }
