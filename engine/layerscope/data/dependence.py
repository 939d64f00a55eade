"""Choosing a split for rows that are not independent: repeated subjects, and series in time.

A row that resembles a training row for such a reason would inflate the test score.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerscope.arrays import Array
from layerscope.data.equal_rows import FEW_VALUES, first_equal
from layerscope.data.roles import holds_sample_codes, named_like_a_time, named_like_an_id
from layerscope.data.table import Column, Table
from layerscope.data.usage import Usage

_MOST_PAIRS, _MOST_COLUMNS = 5000, 32
_CLOSE = 0.8
"""The correlation of neighbours that shows a series where no date does."""


def with_chosen_split(table: Table, usage: Usage) -> Usage:
    """The usage with an automatic split made definite."""
    if usage.split_by != "auto":
        return usage
    usage = replace(usage, split_by="random", group=None, order_by=None, split_guessed=True)
    unused = [column for column in table.columns if column.name not in usage.columns]
    group = _subject_column(table, usage, unused)
    # An id that hardly ever repeats must not hide a series.
    if group is None or len(_same_id_pairs(group)[0]) < 0.05 * len(table):
        is_series, order_by = _series(table, usage, unused)
        if is_series:
            return replace(usage, split_by="order", order_by=order_by)
    return usage if group is None else replace(usage, split_by="group", group=group.name)


def _subject_column(table: Table, usage: Usage, unused: Sequence[Column]) -> Column | None:
    """The id that repeats. Of several, the one whose rows are most alike."""
    used = [table[name] for name in (*usage.targets, *usage.inputs)][:_MOST_COLUMNS]
    classes = len(np.unique(used[0].known())) if usage.task == "classes" and unused else 0
    likeness, groups = {}, {}
    for column in unused:
        named = named_like_an_id(column) or holds_sample_codes(column, table)
        if not (named or _holds_codes(column)):
            continue
        sizes = np.unique(column.known(), return_counts=True)[1]
        if len(sizes) < max(3, classes + 1) or not 1 < sizes.max() <= len(table) / 2:
            continue
        pairs = _same_id_pairs(column)
        alike = [_correlation(each, each.values, *pairs) for each in used]
        if (named and len(sizes) >= 5) or max(alike) > _beyond_chance(len(pairs[0])):
            likeness[column] = float(np.mean(alike)) * len(pairs[0])
            groups[column] = len(sizes)
    if not likeness:
        return None
    best = max(likeness, key=lambda column: likeness[column])
    # Samples within patients: the wider group keeps both together.
    earlier, later = _same_id_pairs(best)
    wider = [
        column
        for column in likeness
        if groups[column] >= 10 and np.array_equal(column.values[earlier], column.values[later])
    ]
    return min([best, *wider], key=lambda column: groups[column])


def _holds_codes(column: Column) -> bool:
    """Many short labels, as P017 or a person's name is, and as a remark is not."""
    labels = column.labels[:200]
    short = all(len(label.split()) <= 3 for label in labels)
    return len(labels) > FEW_VALUES and short and 2 * column.missing < len(column.values)


def _same_id_pairs(column: Column) -> tuple[Array, Array]:
    """Each row that repeats an id, and the row before it with that id."""
    order = np.argsort(column.values, kind="stable")
    same = np.diff(column.values[order]) == 0
    return order[:-1][same], order[1:][same]


def _series(table: Table, usage: Usage, unused: Sequence[Column]) -> tuple[bool, str | None]:
    """Whether the rows are a series, and the column to sort them by if the file's order is not."""
    inputs = [table[name] for name in usage.inputs][:_MOST_COLUMNS]
    targets = [table[name] for name in usage.targets][:_MOST_COLUMNS]
    for clock in filter(_is_a_clock, unused):
        order = time_order(clock)
        if any(_is_sorted(each.values[order]) and _is_varied(each) for each in inputs):
            break  # an input tells the time as well
        if _drifts(inputs, targets, order):
            return True, None if _direction(clock.values) > 0 else clock.name

    sorted_by = [each for each in (*inputs, *targets) if _is_sorted(each.values)]
    clocks = [each for each in sorted_by if each in inputs and _is_a_clock(each)]
    if sorted_by and not clocks:
        return False, None  # a table sorted by a column has close neighbours too
    others = [each for each in inputs if each not in sorted_by and _is_measured(each)]
    rows = np.arange(len(table))
    least = max(_CLOSE, _beyond_chance(len(table)))
    for columns in (targets, others):
        if not any(_correlation(c, c.values, rows[:-1], rows[1:]) > least for c in columns):
            return False, None
    backward = bool(clocks) and _direction(clocks[0].values) < 0
    return True, clocks[0].name if backward else None


def time_order(clock: Column) -> Array:
    """The rows from the earliest to the latest. Rows without a time come first."""
    return np.argsort(np.nan_to_num(clock.values, nan=-np.inf), kind="stable")


def _is_a_clock(column: Column) -> bool:
    if column.kind == "date":
        return len(np.unique(column.known(_spread_rows(column)))) > 2
    return column.kind == "number" and named_like_a_time(column) and _is_sorted(column.values)


def _drifts(inputs: Sequence[Column], targets: Sequence[Column], order: Array) -> bool:
    """Whether neighbours in time share their targets, or their departure from a linear fit."""
    stride = -(-len(order) // _MOST_PAIRS)
    rows = np.concatenate([order[:-1][::stride], order[1:][::stride]])
    earlier, later = np.arange(len(rows)).reshape(2, -1)
    least = _beyond_chance(len(earlier))
    numbers = [_ranks(each.values[rows]) for each in inputs if not each.coded]
    design = np.column_stack([np.ones(len(rows)), *numbers])
    for target in targets:
        values = target.values[rows]
        if _correlation(target, values, earlier, later) > least:
            return True
        ranks = _ranks(values)
        residuals = ranks - design @ np.linalg.lstsq(design, ranks)[0]
        # The product with an input drifts where the slope along that input does.
        for each in (design * residuals[:, None]).T:
            if _pearson(each[earlier], each[later]) > least:
                return True
    return False


def _correlation(column: Column, values: Array, earlier: Array, later: Array) -> float:
    """Between the two rows of each pair: of ranks, or for categories Cohen's kappa."""
    stride = max(1, len(earlier) // _MOST_PAIRS)
    pairs = np.array([values[earlier[::stride]], values[later[::stride]]])
    pairs = pairs[:, ~np.isnan(pairs).any(0)]
    if pairs.shape[1] < 3:
        return 0.0
    if not column.coded:
        return _pearson(*_ranks(pairs.ravel()).reshape(2, -1))
    by_chance = float(((np.unique(pairs, return_counts=True)[1] / pairs.size) ** 2).sum())
    agreement = float((pairs[0] == pairs[1]).mean())
    return (agreement - by_chance) / (1 - by_chance) if by_chance < 1 else 0.0


def _ranks(values: Array) -> Array:
    """From −½ to ½, and 0 for a gap. Equal values share their mean rank."""
    known = ~np.isnan(values)
    _, inverse, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = np.zeros(len(values))
    ranks[known] = (np.cumsum(counts) - counts / 2)[inverse] / max(1, known.sum()) - 0.5
    return ranks


def _pearson(a: Array, b: Array) -> float:
    spread = float(a.std() * b.std())
    return float(np.mean((a - a.mean()) * (b - b.mean()))) / spread if spread > 1e-12 else 0.0


def _beyond_chance(pairs: int) -> float:
    """A correlation that matters, and is 3.7 standard errors from none."""
    return max(0.15, 3.7 / max(1, min(pairs, _MOST_PAIRS)) ** 0.5)


def _spread_rows(column: Column) -> slice:
    return slice(None, None, max(1, len(column.values) // _MOST_PAIRS))


def _direction(values: Array) -> int:
    """1 if the values never fall, −1 if they never rise, and else 0."""
    steps = np.diff(values[~np.isnan(values)])
    return int(bool((steps > 0).any())) - int(bool((steps < 0).any()))


def _is_sorted(values: Array) -> bool:
    """Rising, falling, or with each of a few values in one run, as a table sorted by class is."""
    values = values[:: max(1, len(values) // _MOST_PAIRS)]
    values = values[~np.isnan(values)]
    runs, distinct = 1 + int(np.count_nonzero(np.diff(values))), len(np.unique(values))
    return _direction(values) != 0 or 1 < runs == distinct <= len(values) / 3


def _is_varied(column: Column) -> bool:
    known = column.known(_spread_rows(column))
    return len(np.unique(known)) > len(known) / 2


def _is_measured(column: Column) -> bool:
    """Not set by an experimenter, who holds a value for many rows or steps through a grid."""
    known = column.known(slice(_MOST_PAIRS))
    if column.coded or len(known) < 3:
        return False
    counts = np.bincount(first_equal(known))
    counts = counts[counts > 0]
    on_a_grid = counts.min() > 1 and np.ptp(counts) <= 1
    return len(counts) > FEW_VALUES and not on_a_grid and (np.diff(known) != 0).mean() > 0.5
