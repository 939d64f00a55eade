"""Dividing rows into training, validation and test rows."""

from dataclasses import dataclass, replace

import numpy as np

from layerscope.arrays import Array
from layerscope.data.dependence import time_order
from layerscope.data.equal_rows import first_equal, first_equal_row, without_chance
from layerscope.data.table import Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress, unwatched
from layerscope.randomness import Purpose, stream

PARTS = ("train", "validation", "test")
NO_PART = -1


@dataclass(frozen=True, eq=False)
class Split:
    part: Array
    """Each row's place in `PARTS`, or `NO_PART` for a row without a target."""
    crossing: int = 0
    """Held-out rows that are copies of a training row."""
    copies: int = 0
    """Rows that are taken for copies of an earlier row."""
    equal_by_chance: int = 0
    """The other rows that equal an earlier row."""

    def rows(self, part: str) -> Array:
        return np.flatnonzero(self.part == PARTS.index(part))


def split_rows(
    table: Table, usage: Usage, progress: Progress, earlier: Array | None = None
) -> Split:
    """`earlier` has the part that each row had for the starting weights, or `NO_PART`."""
    has_target = np.ones(len(table), bool)
    for name in usage.targets:
        has_target &= ~np.isnan(table[name].values)
    bounds = np.cumsum(usage.shares)[:2] / 100
    return _assign_parts(table, usage, np.flatnonzero(has_target), bounds, progress, earlier)


def fold(
    table: Table, usage: Usage, split: Split, index: int, folds: int, earlier: Array | None
) -> Split:
    """The split with one fold of its training and validation rows held out for validation."""
    free = (split.part == 0) | (split.part == 1)
    if earlier is not None:
        free &= earlier != 0
    rows = np.flatnonzero(free)
    held = np.zeros(len(rows), bool)
    if len(rows):
        held = _assign_parts(table, usage, rows, np.arange(1, folds) / folds).part[rows] == index
    if held.all() or not held.any():
        raise LayerscopeError(f"There are too few distinct rows or groups for {folds} folds.")
    part = split.part.copy()
    part[rows] = held
    return replace(split, part=part, crossing=0)


def _assign_parts(
    table: Table,
    usage: Usage,
    rows: Array,
    bounds: Array,
    progress: Progress = unwatched,
    earlier: Array | None = None,
) -> Split:
    """`bounds` are the shares of the rows at which one part ends and the next begins."""
    inputs, targets = ([table[name] for name in names] for names in (usage.inputs, usage.targets))
    own = np.arange(len(rows))
    equal = first_equal_row([*inputs, *targets], rows)
    progress(0.4)
    if usage.equal_rows == "auto":
        copied = without_chance(equal, inputs, targets, rows)
    else:
        copied = equal if usage.equal_rows == "together" else own
    progress(0.6)

    # Rows of one unit go to one part, and the units are assigned in the order of their keys.
    if usage.split_by == "order":
        units, keys = own, own
        if usage.order_by is not None:
            keys = np.argsort(time_order(table[usage.order_by]))[rows]
    else:
        units = copied
        if usage.split_by == "group" and usage.group is not None:
            units = _groups(table[usage.group].values[rows], copied)
        # A row's key depends on its place alone, so changing one row moves no other.
        keys = stream(usage.split_seed, Purpose.SPLIT).permutation(len(table))[rows[units]]
    progress(0.8)

    classes = targets[0].values[rows] if usage.task == "classes" else None
    if earlier is None:
        chosen = _parts(keys, units, classes, bounds, usage.split_by == "order")
    else:
        chosen = _parts_as_before(keys, units, classes, bounds, usage, earlier[rows])

    part = np.full(len(table), NO_PART, np.int8)
    part[rows] = chosen
    copies = int((copied != own).sum())
    crossing = int((_lowest_in_unit(chosen, copied)[chosen > 0] == 0).sum()) if copies else 0
    return Split(part, crossing, copies, int((equal != own).sum()) - copies)


def _groups(ids: Array, copied: Array) -> Array:
    """Each row's unit: the first row of its group. Groups that share a copy are joined."""
    groups = np.where(np.isnan(ids), np.arange(len(ids)), first_equal(ids))
    joined = groups
    for _ in range(20):
        before = joined
        for units in (copied, groups):
            joined = _lowest_in_unit(joined, units)
        if np.array_equal(joined, before):
            break
    # Copies that chain most groups together leave nothing to hold out. They are reported instead.
    return joined if np.bincount(joined).max() <= len(ids) / 3 else groups


def _lowest_in_unit(values: Array, units: Array) -> Array:
    lowest = values.copy()
    np.minimum.at(lowest, units, values)
    found: Array = lowest[units]
    return found


def _parts(
    keys: Array, units: Array, classes: Array | None, bounds: Array, in_order: bool
) -> Array:
    """Each class gets the shares, unless the split is in order and trains on all without that."""
    if classes is None or in_order:
        chosen = _cut(keys, np.round(bounds * len(keys)))
        if classes is None or np.isin(classes, classes[chosen == 0]).all():
            return _with_every_part(chosen, keys, bounds)
    strata = classes[units]
    chosen = np.empty(len(keys), np.int8)
    order = np.argsort(strata, kind="stable")
    dealt = 0
    for members in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        # Rounding the running total keeps the classes' rounding errors from adding up.
        ends = np.round(bounds * (dealt + len(members))) - np.round(bounds * dealt)
        chosen[members] = _cut(keys[members], np.maximum.accumulate(ends))
        dealt += len(members)
    chosen = _with_every_part(chosen, keys, bounds)
    for untrained in np.setdiff1d(classes, classes[chosen == 0]):  # it lies within one group
        chosen[units == units[np.argmax(classes == untrained)]] = 0
    return chosen


def _parts_as_before(
    keys: Array, units: Array, classes: Array | None, bounds: Array, usage: Usage, earlier: Array
) -> Array:
    """No row may move to a part that is more held out than the one it had."""
    unknown = len(PARTS)
    before = _lowest_in_unit(np.where(earlier == NO_PART, unknown, earlier), units)
    new = before == unknown
    ends = np.round(bounds * len(keys))
    if usage.split_by == "order":
        in_order: Array = np.minimum(before, _cut(keys, ends))
        return in_order
    chosen = before.copy()
    if new.any():
        renumbered = (np.cumsum(new) - 1)[units[new]]
        own_classes = None if classes is None else classes[new]
        chosen[new] = _parts(keys[new], renumbered, own_classes, bounds, in_order=False)
    # Where the shares ask for clearly more training rows than before, held-out rows join them.
    if (ends - np.cumsum(np.bincount(chosen, minlength=2)[:2]) > 0.05 * len(keys) + 1).any():
        by_part = keys + chosen.astype(np.intp) * (keys.max() + 1)
        chosen = np.minimum(chosen, _with_every_part(_cut(by_part, ends), by_part, bounds))
    return chosen


def _cut(keys: Array, ends: Array) -> Array:
    """Parts in the order of the keys. Equal keys go together, where the middle one falls."""
    sizes = np.bincount(keys)
    middles = np.cumsum(sizes) - sizes / 2
    parts: Array = np.searchsorted(ends, middles, "right").astype(np.int8)[keys]
    parts[keys == keys.min()] = 0
    return parts


def _with_every_part(chosen: Array, keys: Array, bounds: Array) -> Array:
    """A few large units can leave a part empty. It then takes the last unit of the fullest."""
    for part in np.flatnonzero(np.diff([0, *bounds, 1]) * len(keys) >= 1):
        if not (chosen == part).any():
            fullest = keys[chosen == np.bincount(chosen).argmax()]
            if fullest.min() < fullest.max():
                chosen[keys == fullest.max()] = part
    return chosen
