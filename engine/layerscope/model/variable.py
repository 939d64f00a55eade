"""One column as a model knows it: its categories, or its scaling, from the training rows."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.table import Column, is_ordinary_word, titled
from layerscope.errors import LayerscopeError
from layerscope.names import plain

GAP = ""
"""The category of a missing value."""
_GAP_OR_CODE = (GAP, "NA")
"""Which of them NA is read as hangs on the other cells of its table."""
UNSEEN = -1
"""The code of a category that no training row has."""


def category_key(label: str) -> str:
    """One spelling for male, MALE and male., or for 1 and 1.0."""
    text = plain(label)
    return plain(text.removesuffix(".")) or text


@dataclass(frozen=True)
class Variable:
    """Its *raw* values are numbers in the table's units, or places in `categories`."""

    name: str
    unit: str = ""
    categories: tuple[str, ...] | None = None
    date: bool = False
    log: bool = False
    centre: float = 0.0
    spread: float = 1.0
    typical: float = 0.0
    """The raw value that fills a gap and starts the probe: the mean, or the commonest category."""
    low: float = -3.0
    high: float = 3.0

    @classmethod
    def of_numbers(cls, column: Column, rows: Array | slice, log: bool, scaled: bool) -> "Variable":
        known = column.known(rows)
        if not len(known):
            raise LayerscopeError(f"“{column.name}” has no value in any training row.")
        low, high = float(known.min()), float(known.max())
        values = np.log(known) if log else known
        first, extent = float(values[0]), float(np.ptp(values)) if log else high - low
        unit_sized = (values - first) / (extent or 1)  # so that squares neither vanish nor overflow
        mean = first + extent * float(unit_sized.mean())
        spread = extent * float(unit_sized.std()) or 1.0
        return cls(
            column.name,
            column.unit,
            date=column.kind == "date",
            log=log,
            centre=mean if scaled else 0.0,
            spread=spread if scaled else 1.0,
            typical=math.exp(mean) if log else mean,
            low=low,
            high=high,
        )

    @classmethod
    def of_categories(cls, column: Column, rows: Array) -> "Variable":
        labels = (*column.labels, GAP)
        codes = np.nan_to_num(column.values[rows], nan=len(column.labels)).astype(np.intp)
        counts = np.bincount(codes, minlength=len(labels))
        present = np.flatnonzero(counts)
        limits.NODES.check(len(present), f"With one for each category, “{column.name}”")
        return cls(
            column.name,
            categories=tuple(labels[code] for code in present),
            typical=float(counts[present].argmax()),
            low=0,
            high=len(present) - 1,
        )

    @property
    def kind(self) -> str:
        return "category" if self.categories is not None else "date" if self.date else "number"

    @property
    def title(self) -> str:
        return titled(self.name, self.unit)

    @property
    def labels(self) -> list[str]:
        return [category or "(missing)" for category in self.categories or ()]

    @property
    def scaled(self) -> bool:
        return self.log or (self.centre, self.spread) != (0, 1)

    @property
    def span(self) -> tuple[float, float]:
        """The range that sliders and plots show: a little more than the training rows cover."""
        if self.categories is not None:
            return -0.499, len(self.categories) - 0.501
        margin = 0.07 * (self.high - self.low) or abs(self.low) or 1
        return max(self.low - margin, 0.9 * self.low if self.log else -math.inf), self.high + margin

    def read(self, column: Column) -> Array:
        """The raw values of a table's column."""
        if self.categories is None:
            if self.unit and column.unit and plain(self.unit) != plain(column.unit):
                raise LayerscopeError(
                    f"“{self.name}” is in {column.unit}, but the model was fitted in {self.unit}."
                )
            values = column.as_numbers().values
            if self.log and (bad := np.flatnonzero(values <= 0)).size:
                raise LayerscopeError(
                    f"“{self.name}” has no log: row {bad[0] + 1:,} holds {column.text(bad[0])}."
                )
            return values
        column = column.as_categories()
        return column.looked_up([*map(self.place_of, column.labels)], self.place_of(GAP))

    def place_of(self, label: str) -> int:
        """The category that is spelled just so, or else the one with the same key."""
        if label in self._places:
            return self._places[label]
        if label in _GAP_OR_CODE:
            return max(self._places.get(each, UNSEEN) for each in _GAP_OR_CODE)
        return self.loose_places.get(category_key(label), UNSEEN)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.categories or ())}

    @cached_property
    def loose_places(self) -> dict[str, int]:
        """By `category_key`. A key that categories share goes to the only ordinary word, if any."""
        groups = defaultdict(list)
        for label in self._places:
            groups[category_key(label)].append(label)
        found = {}
        for key, labels in groups.items():
            owners = labels if len(labels) == 1 else [*filter(is_ordinary_word, labels)]
            if len(owners) == 1:
                found[key] = self._places[owners[0]]
        return found

    def to_network(self, raw: Array) -> Array:
        scaled: Array = ((np.log(raw) if self.log else raw) - self.centre) / self.spread
        return scaled

    def from_network(self, values: Array) -> Array:
        raw = values.astype(np.float64) * self.spread + self.centre
        with np.errstate(over="ignore"):
            return np.exp(raw) if self.log else raw
