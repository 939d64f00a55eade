"""Dividing rows into training, validation and test rows."""

from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.data.table import Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress, unwatched
from layerscope.randomness import Purpose, stream

PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Split:
    part: Array
    """Each row's place in `PARTS`, or −1 for a row without a target."""
    crossing: int = 0
    """Held-out rows that equal a training row."""

    def rows(self, part: str) -> Array:
        return np.flatnonzero(self.part == PARTS.index(part))


def split_rows(table: Table, usage: Usage, progress: Progress) -> Split:
    has_target = np.ones(len(table), bool)
    for name in usage.targets:
        has_target &= ~np.isnan(table[name].values)
    bounds = np.cumsum(usage.shares)[:2] / 100
    return _dealt(table, usage, np.flatnonzero(has_target), bounds, progress)


def fold(table: Table, usage: Usage, split: Split, index: int, folds: int) -> Split:
    """The split with one fold of its training and validation rows held out for validation."""
    rows = np.flatnonzero((split.part == 0) | (split.part == 1))
    held = _dealt(table, usage, rows, np.arange(1, folds) / folds, unwatched).part[rows] == index
    if held.all() or not held.any():
        raise LayerscopeError(f"There are too few distinct rows or groups for {folds} folds.")
    part = split.part.copy()
    part[rows] = held
    return Split(part)


def _dealt(table: Table, usage: Usage, rows: Array, bounds: Array, progress: Progress) -> Split:
    """`bounds` are the shares of the rows at which one part ends and the next begins."""
    twins = _first_equal(_fingerprints(table, usage, progress)[rows])

    progress(0.6)
    if usage.split_by == "order":
        keys = np.arange(len(rows))
    else:
        # A row's key hangs on its place alone, so changing one row moves no other.
        keys = stream(usage.split_seed, Purpose.SPLIT).permutation(len(table))[rows]
        if usage.split_by == "group" and usage.group is not None:
            keys = keys[_first_equal(_bits(table[usage.group].values[rows]))]
        else:
            keys = keys[twins]
    progress(0.8)

    strata = np.zeros(len(rows))
    if usage.task == "classes" and usage.split_by == "random":
        strata = table[usage.targets[0]].values[rows]
    chosen = np.empty(len(rows), np.int8)
    order = np.argsort(strata, kind="stable")
    dealt = 0
    for members in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        # Rounding the running total keeps the classes' rounding errors from adding up.
        ends = np.round(bounds * (dealt + len(members))) - np.round(bounds * dealt)
        chosen[members] = _cut(keys[members], np.maximum.accumulate(ends))
        dealt += len(members)

    trained = np.zeros(len(rows), bool)
    trained[twins[chosen == 0]] = True
    part = np.full(len(table), -1, np.int8)
    part[rows] = chosen
    return Split(part, int((trained[twins] & (chosen > 0)).sum()))


def _cut(keys: Array, ends: Array) -> Array:
    """Parts in the order of the keys. Equal keys go together, where the middle one falls."""
    sizes = np.bincount(keys)
    parts = np.searchsorted(ends, (np.cumsum(sizes) - sizes / 2)[keys], "right")
    parts[keys == keys.min()] = 0
    return parts


def _bits(values: Array) -> Array:
    """Equal for equal numbers, and for any two gaps."""
    return np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)


def _fingerprints(table: Table, usage: Usage, progress: Progress) -> Array:
    """A 64-bit hash of each row's used columns."""
    names = (*usage.inputs, *usage.targets)
    hashes = np.zeros(len(table), np.uint64)
    for done, name in enumerate(names):
        progress(0.5 * done / len(names))
        hashes ^= _bits(table[name].values)
        for odd in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(odd)
    return hashes


def _first_equal(values: Array) -> Array:
    """For each value, the place of the first one that equals it."""
    order = np.argsort(values)
    starts = np.flatnonzero(np.diff(values[order], prepend=~values[order[:1]]))
    first = np.empty(len(values), np.intp)
    first[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    return first
