"""Named columns of float64. Categories and text are codes into a list of labels; a gap is NaN."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.names import NameIndex, listed

KINDS = ("number", "category", "date", "text")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: str
    values: Array
    """A date is the number of days since 1970."""
    labels: tuple[str, ...] = ()
    unit: str = ""
    role: str = ""
    """ "target" or "unused", where its file says so."""

    @property
    def coded(self) -> bool:
        return self.kind in ("category", "text")

    @cached_property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest value, or NaN if there is none."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    def known(self, rows: Array | slice = slice(None)) -> Array:
        """The values in `rows`, without the gaps."""
        values = self.values[rows]
        return values[~np.isnan(values)] if self.missing else values

    def as_categories(self) -> "Column":
        if self.coded:
            return replace(self, kind="category")
        distinct = np.unique(self.known())
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(distinct, self.values))
        labels = tuple(spelled(value, self.kind) for value in distinct.tolist())
        return replace(self, kind="category", values=codes, labels=labels)

    def as_numbers(self) -> "Column":
        """Labels such as "1" and "2" become 1 and 2, whatever their codes were."""
        if not self.coded:
            return self
        numbers = []
        for label in self.labels:
            try:
                numbers.append(float(label))
            except ValueError:
                raise LayerscopeError(
                    f"The column “{self.name}” must hold numbers, but it holds “{label}”."
                ) from None
        if not np.isfinite(numbers).all():
            raise LayerscopeError(f"The column “{self.name}” holds a number that is not finite.")
        return replace(self, kind="number", values=self.looked_up(numbers, np.nan), labels=())

    @property
    def title(self) -> str:
        return titled(self.name, self.unit)

    def as_kind(self, kind: str) -> "Column":
        if kind in ("category", "text"):
            return replace(self.as_categories(), kind=kind)
        if kind == "date" and self.kind != "date":
            raise LayerscopeError(f"To read “{self.name}” as dates, open its file again.")
        return replace(self.as_numbers(), kind=kind)

    def looked_up(self, per_label: Sequence[float], gap: float) -> Array:
        codes = np.nan_to_num(self.values, nan=-1).astype(np.intp)
        found: Array = np.array([*per_label, gap], np.float64)[codes]
        return found

    def text(self, row: int, digits: int = 17) -> str:
        value = float(f"{self.values[row]:.{digits if self.kind == 'number' else 17}g}")
        if np.isnan(value):
            return ""
        return self.labels[int(value)] if self.coded else spelled(value, self.kind)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    notices: tuple[str, ...] = ()
    """What the reader skipped or changed."""
    named: bool = True
    """Whether the file had a header."""
    missing_marks: tuple[str, ...] = ()
    kept_values: tuple[str, ...] = ()
    """The user's choice of which values are gaps, and which are not."""

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.names)

    def get(self, name: str) -> Column | None:
        """The column of this name, in any letter case."""
        index = self._index.find(name)
        return None if index is None else self.columns[index]

    def __getitem__(self, key: str | int) -> Column:
        """The column of this name, or of this number from 1."""
        key = str(key)
        if column := self.get(key):
            return column
        if key.isdecimal() and 1 <= int(key) <= len(self.columns):
            return self.columns[int(key) - 1]
        raise LayerscopeError(f"{self.name} has no column “{key}”. {self.listing()}")

    def listing(self) -> str:
        return "Its columns are: " + listed(f"{n} {name}" for n, name in enumerate(self.names, 1))


def is_ordinary_word(label: str) -> bool:
    """Whether its letter case means nothing, unlike that of a code such as Aa or mRNA."""
    word = label.removesuffix(".")
    usual_case = word in (word.lower(), word.upper(), word.title(), word.capitalize())
    return usual_case and (len(word) > 2 or word.lower() == "no")


def spelled(value: float, kind: str = "number") -> str:
    if kind == "date":
        return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00")
    return repr(value).removesuffix(".0")


def titled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
