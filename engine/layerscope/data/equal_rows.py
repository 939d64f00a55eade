"""Rows that are equal: copies of one measurement, or equal by chance.

A copy among the test rows would be scored as if it were new, so copies stay in one part of a split.
In a table of categories most rows are equal by chance, as new rows will be, and keeping those
together would hold out whole kinds of row.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from layerscope.arrays import Array
from layerscope.data.table import Column

FEW_VALUES = 12
_SALT = 0x9E3779B9
"""Times a column's place, so that swapping two cells changes the hash of a row."""
_BUCKETS = 2**18
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 20_000, 64
_MORE_THAN_CHANCE = 2.0
"""Equal pairs are copies once there are this many times as many as chance explains."""


def hashed(values: Array, salt: int = 0) -> Array:
    """64 well-mixed bits that are equal for equal numbers, and for any two gaps."""
    bits: Array = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    bits += np.uint64(salt)
    for odd in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(odd)
    bits ^= bits >> np.uint64(32)
    return bits


def row_hashes(columns: Sequence[Array], rows: Array | slice = slice(None)) -> Array:
    total = hashed(columns[0][rows])
    for place, values in enumerate(columns[1:], 1):
        total += hashed(values[rows], place * _SALT)
    return total


def first_equal(values: Array) -> Array:
    """For each value, the place of the first one that equals it."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    places: Array = first[inverse]
    return places


def first_equal_row(columns: Sequence[Column], rows: Array) -> Array:
    """For each of `rows`, the place among them of the first one that equals it."""
    # Two varied columns tell most rows apart, so only the rest are compared in full.
    varied = sorted(columns, key=lambda column: -len(np.unique(column.values[rows[:500]])))
    rough = row_hashes([column.values for column in varied[:2]], rows)
    ordered = np.sort(rough)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    # A table of the hashes' last bits finds them much sooner than a search would.
    marked = np.zeros(_BUCKETS, bool)
    marked[repeated & np.uint64(_BUCKETS - 1)] = True
    suspects = np.flatnonzero(marked[(rough & np.uint64(_BUCKETS - 1)).view(np.int64)])
    first = np.arange(len(rows))
    first[suspects] = suspects[first_equal(row_hashes([c.values for c in columns], rows[suspects]))]
    return first


def without_chance(
    first: Array, inputs: Sequence[Column], targets: Sequence[Column], rows: Array
) -> Array:
    """`first_equal_row` for the copies alone: a row that is equal by chance stands for itself."""
    own = np.arange(len(rows))
    if np.array_equal(first, own):
        return first
    common = _common_rows(first, [*inputs, *targets], rows)
    if _chance_explains(inputs, targets, rows[~common]):
        return own
    if common.any() and _chance_explains(inputs, targets, rows):
        return own
    return np.where(common, own, first)


def _common_rows(first: Array, columns: Sequence[Column], rows: Array) -> Array:
    """Large sets of equal rows of round values, such as the zeros of a solar panel at night."""
    sizes = np.bincount(first, minlength=len(first))
    large = np.flatnonzero(sizes >= max(10, 0.02 * len(rows)))
    is_common = np.zeros(len(first), bool)
    is_common[large] = True
    for column in columns:
        values = np.nan_to_num(column.values[rows[large]])
        is_common[large] &= values == values.round()
    found: Array = is_common[first]
    return found


def _chance_explains(inputs: Sequence[Column], targets: Sequence[Column], rows: Array) -> bool:
    """Compares the number of equal pairs of rows with estimates of what chance would give."""
    if len(rows) < 2:
        return True
    rows = np.random.default_rng(0).permutation(rows)[:_SAMPLE_ROWS]
    columns = [*inputs, *targets]
    whole = row_hashes([column.values for column in columns], rows)
    equal, pairs = _equal_pairs(whole), len(rows) * (len(rows) - 1) / 2
    if equal in (0, pairs):
        return False

    # Targets that follow from the inputs add nothing to a coincidence.
    determined = _equal_pairs(row_hashes([column.values for column in inputs], rows)) == equal
    if_independent, estimates = pairs, []
    varying: list[tuple[Array, int]] = []
    for place, column in enumerate(columns):
        cells = hashed(column.values[rows], place * _SALT)
        agreeing = _equal_pairs(cells)
        if agreeing == pairs:
            continue
        if column.coded or len(np.unique(cells)) <= FEW_VALUES:
            agreement = agreeing / pairs
        else:  # the equal rows themselves are no evidence that such values recur
            agreement = (agreeing - equal) / (pairs - equal)
        if place < len(inputs) or not determined:
            if_independent *= agreement
        # Chance also leaves pairs that differ in this column alone, and copying does not.
        if len(varying) < _SAMPLE_COLUMNS and agreement < 0.9:
            near_misses = _equal_pairs(whole - cells) - equal
            estimates.append(near_misses * agreement / (1 - agreement))
            varying.append((cells, near_misses))
    expected = max(if_independent, _extrapolated(whole, equal, varying), *estimates)
    return bool(equal <= _MORE_THAN_CHANCE * expected + 2 * expected**0.5)


def _extrapolated(whole: Array, equal: int, varying: list[tuple[Array, int]]) -> float:
    """Equal pairs, from those that differ in one column and in two. Columns may be correlated.

    If nₐ pairs differ only in a, n_b only in b, and nₐ_b in just those two, then nₐ n_b / nₐ_b
    differ in neither, as in a capture–recapture count.
    """
    products, differing_in_two = 0, 1
    for (a, only_a), (b, only_b) in pairwise(varying):
        products += only_a * only_b
        differing_in_two += _equal_pairs(whole - a - b) - only_a - only_b - equal
    return products / differing_in_two


def _equal_pairs(hashes: Array) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1)).sum()) // 2
