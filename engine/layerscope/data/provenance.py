"""Which rows shaped the weights that a run starts from, so that none of them becomes a test row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.data.equal_rows import first_equal, hashed, row_hashes
from layerscope.data.split import NO_PART
from layerscope.data.table import Column
from layerscope.names import plain


@dataclass(frozen=True, eq=False)
class Provenance:
    parts: Array
    """For each row of the table, the part that it had for those weights, or `NO_PART`."""
    absent_hashes: Array
    absent_parts: Array
    """The rows of earlier tables that this one lacks. A later table may have them again."""
    complete: bool
    """False if the weights were also trained on rows of which nothing is known."""

    @classmethod
    def empty(cls, rows: int, complete: bool) -> "Provenance":
        return cls(
            np.full(rows, NO_PART, np.int8), np.empty(0, np.uint64), np.empty(0, np.int8), complete
        )


@dataclass(frozen=True)
class RawRows:
    """A table's columns as one model reads them."""

    inputs: Sequence[Array]
    targets: Sequence[Array]
    group: Column | None

    @property
    def hashes(self) -> Array:
        """Of 40 bits of each number, since a spreadsheet keeps only 15 digits."""
        mantissas = (np.frexp(values) for values in (*self.inputs, *self.targets))
        return row_hashes([np.ldexp(np.round(m * 2**40), e) for m, e in mantissas])


def traced(
    old: RawRows, parts: Array, before: Provenance | None, new: RawRows, complete: bool
) -> Provenance:
    """For the `new` rows, of weights that were trained on the `old` ones, split into `parts`."""
    old_count, hashes = len(parts), old.hashes
    if before is not None:
        hashes = np.concatenate([hashes, before.absent_hashes])
        parts = np.concatenate([parts, before.absent_parts])
    match = _matched(hashes, new.hashes)

    # A row whose target was corrected, or whose numbers were rounded, is still the same row.
    lost, unmatched = np.setdiff1d(np.arange(old_count), match), np.flatnonzero(match < 0)
    if len(lost) and len(unmatched):
        pairs = [
            _rounded_alike(ours[lost], theirs[unmatched])
            for ours, theirs in zip(old.inputs, new.inputs, strict=True)
        ]
        again = _matched(*(row_hashes(side) for side in zip(*pairs, strict=True)))
        match[unmatched] = np.where(again < 0, -1, lost[again])

    found = np.where(match < 0, NO_PART, parts[match]).astype(np.int8)
    if old.group is not None and new.group is not None:
        of_group = _group_parts(old.group, parts[:old_count], new.group)
        found = np.where(found == NO_PART, of_group, found)
    absent = (parts == 0) | (parts == 1)
    absent[match[match >= 0]] = False
    return Provenance(found, hashes[absent], parts[absent], complete)


def _matched(old: Array, new: Array) -> Array:
    """For each new hash, its place among the old ones, or −1. Equal ones pair off in order."""
    old, new = (each + hashed(_occurrences(each), 1) for each in (old, new))
    order = np.argsort(old)
    places = order[np.searchsorted(old, new, sorter=order).clip(max=len(old) - 1)]
    return np.where(old[places] == new, places, -1)


def _occurrences(values: Array) -> Array:
    """How many equal values come before each."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values))
    counts[order] = np.arange(len(values)) - first_equal(values[order])
    return counts


def _rounded_alike(a: Array, b: Array) -> tuple[Array, Array]:
    """Both as coarse as the coarser one: in decimals, or else in significant digits."""
    for digits in range(13):
        for rounded in (np.round, _to_significant):
            if any(_keeps(rounded(each[:200], digits), each[:200]) for each in (a, b)):
                return _to_significant(rounded(a, digits), 7), _to_significant(
                    rounded(b, digits), 7
                )
    return _to_significant(a, 7), _to_significant(b, 7)


def _to_significant(values: Array, digits: int) -> Array:
    with np.errstate(all="ignore"):
        unit = 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
        return np.where(values == 0, 0, np.round(values / unit) * unit)


def _keeps(rounded: Array, values: Array) -> bool:
    return bool(np.allclose(rounded, values, rtol=1e-14, atol=0, equal_nan=True))


def _group_parts(old: Column, parts: Array, new: Column) -> Array:
    """For each new row, the least held-out part of the old rows of its group."""
    old, new = old.as_categories(), new.as_categories()
    lowest = np.full(len(old.labels), np.inf)
    known = ~np.isnan(old.values) & (parts != NO_PART)
    np.minimum.at(lowest, old.values[known].astype(np.intp), parts[known])
    by_label = {plain(label): part for label, part in zip(old.labels, lowest, strict=True)}
    found = new.looked_up([by_label.get(plain(label), np.inf) for label in new.labels], np.inf)
    return np.where(np.isinf(found), NO_PART, found).astype(np.int8)
