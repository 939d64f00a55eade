"""Finding the names, the units and the first row of data among titles and notes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from layerscope.data.reading.cells import is_blank, number, numbers_among, sort_of
from layerscope.data.reading.records import COMMENT, Cutter, Record, sample_records
from layerscope.data.table import plain

_PREFIXED = (
    r"[pnuµμmcdhkMGT]?(?:m|g|s|Hz|N|Pa|J|W|Wh|V|A|Ah|K|T|C|F|Ω|[Oo]hm|eV|[lL]|mol|M|bar|rad|S|B)"
)
_NAMED = (
    r"%|°\w?|deg\w*|sec\w*|min|h|hrs?|hours?|days?|y(?:ea)?rs?|ppm|ppb|rpm|psi|atm|dB|fm|Å|in|ft|lbs?"
    r"|mph|a\.u\.|counts?|units?|USD|EUR|[$€£]|1|-|n/a|text|date|mmHg|cal|kcal"
)
_FACTOR = rf"(?:{_PREFIXED}|{_NAMED})(?:\^?-?\d|[²³]|⁻[¹²³])?"
_UNIT = re.compile(rf"[\[(].*[\])]|{_FACTOR}(?:[/*·. ]{_FACTOR})*")


@dataclass(frozen=True)
class Head:
    names: Record | None
    units: Record | None
    first_line: int


class HeadFinder:
    def __init__(self, records: list[Record], cutter: Cutter, width: int) -> None:
        self._cutter, self._width = cutter, width
        self._rows = rows = [record for record in records if not record.commented] or records
        self._comments = [record for record in records if record.commented]
        fitting = [record for record in rows if len(record.cells) >= width] or rows
        tail = fitting[len(fitting) // 2 :][-60:]
        sorts = [Counter(sort_of(_cell(record, i)) for record in tail) for i in range(width)]
        self._typed = [
            i for i, n in enumerate(sorts) if n["number"] + n["date"] >= max(1, n["word"])
        ]
        self._used = [i for i, n in enumerate(sorts) if n["gap"] < len(tail)]
        self._usual_fill = sorted(record.filled for record in tail)[len(tail) // 2]
        self._words = {
            i: Counter(_cell(record, i) for record in rows)
            for i in self._used
            if i not in self._typed
        }

    def at_line(self, line: int) -> Head:
        if not line:
            return self._headless()
        names = next((each for each in (*self._rows, *self._comments) if each.line == line), None)
        if names is None:
            return Head(None, None, line + 1)
        return self._under(self._recut(names) or names)

    def guess(self, expected: set[str]) -> Head:
        """`expected` has plain names that the header is known to hold."""
        if self._rows[0].cells[0] == "TOA5" and len(self._rows) > 4:  # a Campbell data logger
            return Head(self._rows[1], self._rows[2], self._rows[4].line)
        for record in self._rows[:100] if expected else ():
            if expected <= {plain(cell) for cell in record.cells}:
                return self._under(record)
        if names := self._among_rows():
            return self._under(names)
        data = self._headless()
        above = [self._recut(c) for c in self._comments if c.line < data.first_line]
        if named := [each for each in above if each and self._is_header(each)]:
            return self._under(self._names_or_units(named, len(named) - 1))
        first = next(record for record in self._rows if record.line >= data.first_line)
        return self._under(first) if self._is_partly_header(first) else data

    def _among_rows(self) -> Record | None:
        rows = [self._recut(record) or record for record in self._rows]
        places, seen = [], set()
        for place, record in enumerate(rows):
            if self._is_header(record) and tuple(record.cells) not in seen:
                seen.add(tuple(record.cells))
                places.append(place)
        data = [self._is_data(record) and place not in places for place, record in enumerate(rows)]
        start = data.index(True) if True in data else len(rows)
        runs = {place: sum(data[place:after]) for place, after in pairwise([*places, len(rows)])}
        # Below rows of data, a line of words is a header only if those rows are a few settings.
        runs = {
            p: run
            for p, run in runs.items()
            if p < start or (len(self._typed) > 1 and run > p - start)
        }
        if not runs:
            return None
        if not self._typed:
            return rows[min(runs)]
        return self._names_or_units(rows, max(runs, key=lambda place: (runs[place], place)))

    def _names_or_units(self, rows: list[Record], place: int) -> Record:
        last, before = rows[place], rows[max(0, place - 1)]
        complete = before.filled >= last.filled and not before.cells[0].endswith(":")
        if before.line == last.line - 1 and complete and self._is_header(before):
            names, others = (self._named(each) for each in (before, last))
            if _are_units(last) or len(set(others)) < len(set(names)) == len(names):
                return before
        return last

    def _joined(self, upper: Record | None, lower: Record | None) -> Record | None:
        """Two header lines as one, where only together they tell the columns apart."""
        if not (
            upper and lower and self._is_header(lower) and len(upper.cells) == len(lower.cells)
        ):
            return None
        groups: Iterator[str] = accumulate(upper.cells, _latest_filled)
        cells = [f"{group} {name}".strip() for group, name in zip(groups, lower.cells, strict=True)]
        joined, names = Record(lower.line, cells, lower.text), self._named(lower)
        words = all(sort_of(cell) != "number" for cell in upper.cells)
        needed = len({*names}) < len(names) and not _are_units(lower) and upper.filled > 1
        return joined if words and needed and len({*cells}) == len(cells) else None

    def _under(self, names: Record) -> Head:
        by_line = {each.line: each for each in self._rows}
        if joined := self._joined(by_line.get(names.line - 1), names):
            index = by_line.get(names.line + 1)  # pandas gives the index's name a line of its own
            if (
                index
                and index.filled == 1
                and index.cells[0]
                and not joined.cells[0]
                and not self._is_data(index)
            ):
                return Head(
                    replace(joined, cells=[index.cells[0], *joined.cells[1:]]), None, index.line + 1
                )
            return Head(joined, None, names.line + 1)
        after = [each for each in (*self._rows, *self._comments) if each.line == names.line + 1]
        if after and self._typed:
            units = self._recut(after[0]) or after[0]
            if set(units.cells) - {""} == {"-"}:
                return Head(names, units, units.line + 1)
            sorts = Counter(sort_of(_cell(units, i)) for i in self._typed if _cell(units, i) != "1")
            if (
                sorts["word"]
                and not sorts["number"] + sorts["date"]
                and len(units.cells) <= len(names.cells)
            ):
                sure = _are_units(units) or (sorts["word"] > 1 and not units.commented)
                if sure and not self._repeats_a_category(units):
                    return Head(names, units, units.line + 1)
        return Head(names, None, names.line + 1)

    def _headless(self) -> Head:
        first = next((record for record in self._rows if self._is_data(record)), self._rows[0])
        return Head(None, None, first.line)

    def _is_data(self, record: Record) -> bool:
        sorts = Counter(sort_of(_cell(record, i)) for i in self._typed)
        full = len(record.cells) >= self._width and 2 * record.filled > self._usual_fill
        return full and (
            not self._typed or sorts["number"] + sorts["date"] >= max(1, sorts["word"])
        )

    def _is_header(self, record: Record) -> bool:
        """Words stand where the rows have numbers, and most columns have one."""
        if not len(self._used) * 0.5 < len(self._named(record)) or record.filled > self._width + 1:
            return False
        cells = [_cell(record, i) for i in self._typed]
        sorts = {sort_of(cell) for cell in cells}
        if self._typed and ("word" not in sorts or sorts & {"number", "date"}):
            return False
        one_odd_number = len(cells) == 1 and re.search(r"^[<>~≈]|(^|\s)[-\d.,]+($|\s)", cells[0])
        return not (self._repeats_a_category(record) or (one_odd_number and record.line > 1))

    def _is_partly_header(self, record: Record) -> bool:
        """Some names may be numbers, such as years or wavelengths."""
        cells = [_cell(record, i) for i in self._typed]
        if self._repeats_a_category(record) or len(self._rows) < 2:
            return False
        values = numbers_among(cells)
        steps = {round(b - a, 9) for a, b in pairwise(values)}
        wordy = any(sort_of(cell) == "word" and not re.search(r"\d", cell) for cell in cells)
        second = [number(_cell(self._rows[-1], i), "point") for i in self._typed[:3]]
        ordinary = None in second or len({b - a for a, b in pairwise(second)}) > 1  # type: ignore[operator]
        if (
            len(values) > 1
            and values == list(range(len(values)))
            and any(n and n % 1 for n in second)
        ):
            return True  # as pandas names its columns
        if len(values) == len(cells) > 2 and all(map(self._stands_apart, self._typed, values)):
            return values == sorted({*values})  # such as wavelengths, over readings of another size
        return wordy or (len(values) > 2 and len(steps) == 1 and min(steps) > 0 and ordinary)

    def _stands_apart(self, index: int, value: float) -> bool:
        rest = numbers_among(_cell(each, index) for each in self._rows[1:])
        return len(rest) > 4 and value - max(rest) > 3 * (max(rest) - min(rest)) > 0

    def _repeats_a_category(self, record: Record) -> bool:
        copies = sum(each.cells == record.cells for each in self._rows) if self._typed else 1
        return any(
            words[_cell(record, i)] > max(1, copies) and sort_of(_cell(record, i)) == "word"
            for i, words in self._words.items()
        )

    def _named(self, record: Record) -> list[str]:
        return [cell for i in self._used if not is_blank(cell := _cell(record, i))]

    def _recut(self, record: Record) -> Record | None:
        """The line as one name for each column, if some way of cutting it gives that many."""
        if not record.commented and (
            self._cutter.separator != "spaces" or len(record.cells) == self._width
        ):
            return record
        text = COMMENT.sub("", record.text, count=1) if record.commented else record.text
        ways = [
            r.cells
            for name in (self._cutter.separator, "spaces", "comma", "tab")
            for r in sample_records(Cutter(name), [text])
        ]
        ways += [
            re.split(r"\s{2,}|\t", text.strip()),
            re.findall(r"[^\s(\[]+(?:\s*[(\[].*?[)\]])?", text),
        ]
        for cells in ways:
            if len(cells) == self._width and re.search(r"\w", text):
                return Record(record.line, [cells[0] or "#", *cells[1:]], record.text)
        return None


def _latest_filled(before: str, cell: str) -> str:
    return cell or before


def _cell(record: Record, index: int) -> str:
    return record.cells[index] if index < len(record.cells) else ""


def _are_units(record: Record) -> bool:
    cells = [cell for cell in record.cells if not is_blank(cell)]
    return 3 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) >= 2 * len(cells)
