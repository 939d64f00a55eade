"""Turning the cells of one column, block by block, into a `Column` and the questions about it."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from layerscope.arrays import Array
from layerscope.data.reading import cells
from layerscope.data.reading.column_plans import ColumnPlan
from layerscope.data.reading.options import Answer, Question, Reading
from layerscope.data.table import Column, is_ordinary_word

Cells = Any
"""A pandas Series."""
_LARGEST = 1e150
"""Squares must fit float64. Anything beyond is a placeholder, like infinity."""
_MOST_CATEGORIES = 500
_REMARKS = re.compile(r"comments?|notes?|remarks?|description", re.IGNORECASE)


class Collector(ABC):
    def __init__(self, plan: ColumnPlan, reading: Reading, marks: cells.Marks, rows: int) -> None:
        """`rows` is how many are expected."""
        self._plan, self._marks = plan, marks
        self._values, self._count = np.empty(rows), 0
        self._odd_cells: list[tuple[int, str]] = []
        self.questions: list[Question] = []
        self.notices: list[str] = []

    def __len__(self) -> int:
        return self._count

    @abstractmethod
    def add(self, block: Cells, lines: Array) -> None: ...

    @abstractmethod
    def finish(self) -> Column: ...

    def _append(self, values: Array) -> Array:
        """Returns where they now lie."""
        start, self._count = self._count, self._count + len(values)
        if self._count > len(self._values):
            self._values = np.resize(self._values, 2 * self._count)
        self._values[start : self._count] = values
        return self._values[start : self._count]

    def _joined(self) -> Array:
        values = self._values[: self._count]
        return values if self._count > 0.9 * len(self._values) else values.copy()

    def _ask_about_strays(self, what: str) -> None:
        if self._odd_cells:
            name, (line, text) = self._plan.name, self._odd_cells[0]
            others = len(self._odd_cells) - 1
            noun = "cell" if others == 1 else "cells"
            more = f", and {others:,} more such {noun} below" if others else ""
            answers = (
                Answer("It is a gap", "missing", text),
                Answer("The column holds categories", "kinds", (name, "category")),
            )
            said = f"“{name}” holds {what}, but line {line:,} has “{text[:60]}”{more}."
            self.questions.append(Question(said, answers, (name,)))


def _odd_cells(odd: Array, codes: Array, texts: list[str], lines: Array) -> list[tuple[int, str]]:
    """The line and text of each cell whose distinct text is marked as `odd`."""
    rows = np.flatnonzero(np.append(odd, False)[codes])
    return [(int(lines[row]), texts[codes[row]]) for row in rows]


def _distinct(block: Cells) -> tuple[Array, list[str]]:
    """Each cell's place among the distinct texts, with −1 for a gap."""
    codes, texts = pd.factorize(block)
    return codes, [cells.cleaned(str(text)) for text in texts]


class Numbers(Collector):
    _two_ways: tuple[int, str] | None = None

    def add(self, block: Cells, lines: Array) -> None:
        parsed = block.dtype.kind in "fiu"
        values = self._append(
            block.to_numpy(np.float64) if parsed else self._from_text(block, lines)
        )
        if (infinite := np.abs(values) > _LARGEST).any():
            spelled = [(int(lines[row]), str(values[row])) for row in np.flatnonzero(infinite)]
            self._odd_cells += [each for each in spelled if not self._is_marked(each[1])]
            values[infinite] = np.nan
        for code in self._marks.codes:
            values[values == code] = np.nan

    def known(self) -> Array:
        values = self._values[: self._count]
        found: Array = values[~np.isnan(values)]
        return found

    def _is_marked(self, text: str) -> bool:
        return text in self._marks.spellings or float(text) in self._marks.codes

    def _from_text(self, block: Cells, lines: Array) -> Array:
        codes, texts = _distinct(block)
        decimal = self._plan.decimal
        if self._plan.clock:
            found = [cells.seconds(text) for text in texts]
        else:
            suffix = self._plan.suffix
            found = [cells.number(text.removesuffix(suffix), decimal or "point") for text in texts]
        percent = "%" in self._plan.unit and any("%" in text for text in texts)
        odd = [
            not self._marks.among_numbers(text)
            and (n is None or (n != 0 and ("%" in text) != percent))
            for n, text in zip(found, texts, strict=True)
        ]
        self._odd_cells += _odd_cells(np.array(odd, bool), codes, texts, lines)
        for code, text in enumerate(texts) if decimal is None and not self._two_ways else ():
            if len(cells.readings(text)) == 2 and ("," in text or self._plan.among_commas):
                self._two_ways = int(lines[np.argmax(codes == code)]), text
                break
        kept = [
            None if bad or text in self._marks.spellings else n
            for n, bad, text in zip(found, odd, texts, strict=True)
        ]
        values: Array = np.array([*kept, None], np.float64)[codes]
        return values

    def finish(self) -> Column:
        name = self._plan.name
        what = "percentages" if self._plan.unit == "%" else "numbers"
        self._ask_about_strays("times" if self._plan.clock else what)
        if self._two_ways:
            line, text = self._two_ways
            answers = (
                Answer("The decimal mark is the comma", "decimal", "comma"),
                Answer("It is the point", "decimal", "point"),
            )
            said = f"In “{name}”, line {line:,} has {text}, which can be read in two ways."
            self.questions.append(Question(said, answers, (name,)))
        return Column(name, "number", self._joined(), unit=self._plan.unit)


class Dates(Collector):
    """Tries every format that fits the first cells, and keeps the one that fails least."""

    def __init__(self, plan: ColumnPlan, reading: Reading, marks: cells.Marks, rows: int) -> None:
        super().__init__(plan, reading, marks, rows)
        formats = [f for text in plan.examples[:5] for f in cells.date_formats(text, reading.dates)]
        self._tries: dict[str, tuple[list[Array], list[tuple[int, str]]]] = {
            each: ([], []) for each in formats or ["ISO8601"]
        }
        self._first_line = 0

    def add(self, block: Cells, lines: Array) -> None:
        codes, texts = _distinct(block)
        self._first_line = self._first_line or int(lines[0])
        for layout, (pieces, odd_cells) in self._tries.items():
            days = as_days(
                pd.to_datetime(
                    pd.Series(texts, dtype=object), format=layout, errors="coerce", utc=True
                )
            )
            odd = np.isnan(days)
            odd[odd] = [not self._marks.among_numbers(texts[i]) for i in np.flatnonzero(odd)]
            odd_cells += _odd_cells(odd, codes, texts, lines)
            pieces.append(np.append(days, np.nan)[codes])

    def finish(self) -> Column:
        name = self._plan.name
        fewest = min(len(odd_cells) for _, odd_cells in self._tries.values())
        best = [each for each in self._tries.values() if len(each[1]) == fewest]
        self._odd_cells = best[0][1]
        self._ask_about_strays("dates")
        values, *others = (np.concatenate(pieces) for pieces, _ in best)
        if any(not np.array_equal(values, other, equal_nan=True) for other in others):
            answers = (
                Answer("The day is first", "dates", "day-first"),
                Answer("The month is first", "dates", "month-first"),
            )
            said = f"From line {self._first_line:,}, the dates in “{name}” read in two ways."
            self.questions.append(Question(said, answers, (name,)))
        return Column(name, "date", values, unit="days since 1970")


def as_days(times: Cells) -> Array:
    since = times.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64("1970-01-01")
    days: Array = since / np.timedelta64(1, "D")
    return days


class Words(Collector):
    def __init__(self, plan: ColumnPlan, reading: Reading, marks: cells.Marks, rows: int) -> None:
        super().__init__(plan, reading, marks, rows)
        self._codes: dict[str, int] = {}
        self._na_is_a_code = "NA" not in reading.missing and _are_region_codes(set(plan.examples))

    def _is_gap(self, text: str) -> bool:
        return self._marks.among_words(text) and not (text == "NA" and self._na_is_a_code)

    def add(self, block: Cells, lines: Array) -> None:
        codes, texts = _distinct(block)
        known, is_gap = self._codes, self._is_gap
        own = [np.nan if is_gap(text) else known.setdefault(text, len(known)) for text in texts]
        self._append(np.array([*own, np.nan])[codes])

    def finish(self) -> Column:
        plan = self._plan
        column = Column(plan.name, "text", self._joined(), tuple(self._codes), plan.unit)
        if self._na_is_a_code and "NA" in self._codes and "NA" not in self._marks.kept:
            self.notices.append(f"In “{plan.name}”, NA was read as a code like the others.")
        counts = np.bincount(column.known().astype(np.intp), minlength=len(column.labels))
        if plan.kind == "text" or (plan.kind != "category" and _is_free_text(column, counts)):
            return column
        meant = self._merge_spellings(column.labels, counts)
        labels = sorted(set(meant), key=_natural_order)
        places = {label: place for place, label in enumerate(labels)}
        values = column.looked_up([places[label] for label in meant], np.nan)
        return Column(plan.name, "category", values, tuple(labels), plan.unit)

    def _merge_spellings(self, labels: tuple[str, ...], counts: Array) -> list[str]:
        """male, Male and MALE are one category. Short codes such as AA and Aa are not."""
        groups = defaultdict(list)
        for place, label in enumerate(labels):
            if is_ordinary_word(label) and label not in self._marks.kept:
                groups[label.removesuffix(".").casefold()].append(place)
        meant = list(labels)
        for group in groups.values():
            usual = labels[max(group, key=lambda place: counts[place])]
            for place in group:
                if labels[place] != usual:
                    meant[place] = usual
                    self.notices.append(
                        f"In “{self._plan.name}”, “{labels[place]}” was read as “{usual}”."
                    )
        return meant


def _are_region_codes(labels: set[str]) -> bool:
    """Among EU and AS, NA is North America or Namibia."""
    short = {label for label in labels if len(label) == 2} - {"NO", "OK", "ON"}
    in_capitals = all(re.fullmatch("[A-Z]{2,5}", label) for label in labels)
    return in_capitals and (len(short) > 1 or not labels.isdisjoint(("EU", "EMEA", "APAC")))


def _is_free_text(column: Column, counts: Array) -> bool:
    distinct, rows = len(counts), int(counts.sum())
    if distinct > min(_MOST_CATEGORIES, max(12, 0.4 * rows)) or distinct == rows > 4:
        return True
    wordy = sum(len(label.split()) for label in column.labels) >= 4 * distinct
    return _REMARKS.fullmatch(column.name) is not None or (
        wordy and 3 * int((counts == 1).sum()) > distinct > 3
    )


def _natural_order(label: str) -> tuple[bool, float, str]:
    value = cells.number(label, "point")
    return value is None, value or 0, label


def collector_for(plan: ColumnPlan, reading: Reading, marks: cells.Marks, rows: int) -> Collector:
    kind = Numbers if plan.kind == "number" else Dates if plan.kind == "date" else Words
    return kind(plan, reading, marks, rows)
