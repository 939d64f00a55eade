"""The curves of a run. A history only grows, so copies share their past."""

import copy
import csv
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerscope.arrays import Array
from layerscope.atomic import replacing
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress, unwatched

CURVES = ("train", "validation", "train_accuracy", "validation_accuracy", "rate")
SPREADS = tuple(f"{name}_{end}" for end in ("lowest", "highest") for name in CURVES[:4])
"""What an ensemble records beside the mean of its members' curves."""
TERM = "term: "
"""Begins the name of a physics term's curve. Its formula follows."""
CONSTANT, ERROR = "constant: ", "error: "
"""Begin the names of an unknown constant's value and standard error."""
CORRELATION = "correlation: "
"""Two constants follow, as in “g with k”."""
CHI_SQUARED = "chi_squared_per_row"


@dataclass(frozen=True)
class Mark:
    """A change made in mid-run."""

    epoch: float
    text: str
    new_loss: bool = False
    """Whether the curves show another loss from here on."""
    former_threshold: float | None = None
    """If the threshold changed here: the one at which accuracy was measured until now."""


class History:
    """One value an epoch for each curve, epoch 1 first. A curve that was not measured is empty."""

    def __init__(
        self,
        table: Array | None = None,
        marks: tuple[Mark, ...] = (),
        names: tuple[str, ...] = CURVES,
    ) -> None:
        self.names = names
        self._table = np.empty((len(names), 0)) if table is None else table
        self._length: int = self._table.shape[1]
        self.marks = marks
        self.lineage = object()
        """Shared by histories of which one is the beginning of the other."""
        self._shared = False

    def __len__(self) -> int:
        return self._length

    def append(self, values: Array, names: tuple[str, ...] = CURVES) -> None:
        if names != self.names:
            values = self._widened(names, values)
        if self._shared:
            self.lineage, self._shared = object(), False
        if self._length == self._table.shape[1]:
            longer = np.empty((len(self.names), max(64, 2 * self._length)))
            longer[:, : self._length] = self._table
            self._table = longer
        self._table[:, self._length] = values
        self._length += 1

    def _widened(self, names: tuple[str, ...], values: Array) -> Array:
        """Terms can come and go in mid-run. Their curves are NaN for the other epochs."""
        if new := tuple(name for name in names if name not in self.names):
            self._table = np.vstack([self.table, np.full((len(new), len(self)), np.nan)])
            self.names, self.lineage = self.names + new, object()
        given = dict(zip(names, values, strict=True))
        return np.array([given.get(name, np.nan) for name in self.names])

    def until(self, epoch: int) -> "History":
        marks = tuple(mark for mark in self.marks if mark.epoch < epoch)
        return History(self.table[:, :epoch], marks, self.names)

    def threshold_at(self, epoch: float, present: float) -> float:
        """The threshold at which that epoch's accuracy was measured."""
        later = (mark.former_threshold for mark in self.marks if mark.epoch >= epoch)
        return next(filter(None, later), present)

    def copy(self) -> "History":
        """Takes no time: the copy moves to a table of its own only if it grows."""
        other = copy.copy(self)
        other._table, other._shared = self.table, True
        return other

    @property
    def table(self) -> Array:
        """Curves × epochs, with NaN for what was not measured."""
        view = self._table[:, : self._length]
        view.flags.writeable = False
        return view

    def curve(self, name: str) -> Array:
        if name not in self.names:
            return np.empty(0)
        values: Array = self.table[self.names.index(name)]
        if name.startswith((TERM, CONSTANT, ERROR, CORRELATION, CHI_SQUARED)):
            return values
        # Only the rate can come and go, with the optimizer.
        return values[:0] if np.isnan(values if name == "rate" else values[:1]).all() else values

    @property
    def terms(self) -> dict[str, Array]:
        """Each physics term's curve, by its formula."""
        return {n.removeprefix(TERM): self.curve(n) for n in self.names if n.startswith(TERM)}

    @property
    def train(self) -> Array:
        return self.curve("train")

    @property
    def validation(self) -> Array:
        return self.curve("validation")

    @property
    def train_accuracy(self) -> Array:
        return self.curve("train_accuracy")

    @property
    def validation_accuracy(self) -> Array:
        return self.curve("validation_accuracy")

    @property
    def rate(self) -> Array:
        return self.curve("rate")

    def __repr__(self) -> str:
        return f"<History of {len(self):,} epochs>"


def curve_heading(name: str) -> str:
    return f"{name}_loss" if name in CURVES[:2] else name


def write_curves(history: History, path: Path, progress: Progress = unwatched) -> None:
    """As CSV: a row an epoch, with the measured curves at full precision."""
    if not len(history):
        raise LayerscopeError("There are no curves yet. Train first.")
    names = [name for name in history.names if len(history.curve(name))]
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["epoch", *(curve_heading(name) for name in names)])
        for start in range(0, len(history), 1000):
            progress(start / len(history))
            columns = [history.curve(name)[start : start + 1000].tolist() for name in names]
            writer.writerows(zip(itertools.count(start + 1), *columns))
