"""The body of a file, in blocks of lines. Pandas parses; irregular blocks are tidied first."""

import codecs
import csv
import io
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from layerscope.arrays import Array
from layerscope.data.reading.cells import Marks, cleaned, is_blank, sort_of
from layerscope.data.reading.layout import Layout
from layerscope.data.reading.options import SEPARATORS
from layerscope.data.reading.records import COMMENT, Record
from layerscope.data.reading.totals import statistic_named
from layerscope.data.reading.unpacking import count_of
from layerscope.errors import LayerscopeError

_BYTES = 2**21
_TIDIED_AT_ONCE = 2**16
_PARSERS = 2
_SUBTOTAL = re.compile(r"(.+) Total|Subtotal")
_MOST_TOTALS = 12


class Blocks:
    def __init__(self, layout: Layout, marks: Marks) -> None:
        self._layout, self._marks = layout, marks
        self._width = len(layout.columns)
        self._quick = [index for index in range(self._width) if self._is_quick(index)]
        self._typed = [
            index
            for index, plan in enumerate(layout.columns)
            if plan.kind in ("number", "date") and plan.examples and not (plan.suffix or plan.clock)
        ]
        self._label_above = ""
        self.skipped: dict[str, list[int]] = defaultdict(list)
        self.short: list[int] = []
        self.last_rows: list[Record] = []
        """Held back, since only the rest of the table can tell whether they are totals."""

    def read(self, text: BinaryIO) -> Iterator[tuple[pd.DataFrame, Array]]:
        """Each block's cells, and the line of each of its rows."""
        line, last_line = self._layout.first_line, self._layout.last_line
        for _ in range(line - 1):
            text.readline()
        if last_line is not None:
            text = io.BytesIO(b"".join(text.readline() for _ in range(line, last_line + 1)))
        size = max(_BYTES, 3000 * self._width)
        ahead: deque[tuple[bytes, bool, Future[tuple[int, pd.DataFrame | None]]]] = deque()
        with ThreadPoolExecutor(_PARSERS, "layerscope-parser") as pool:  # pandas releases the GIL
            for block, last in _blocks(text, size):
                if line == 1 and not ahead:
                    block = block.removeprefix(codecs.BOM_UTF8)
                ahead.append((block, last, pool.submit(self._tried, block, last)))
                while len(ahead) > (0 if last else 2 * _PARSERS):
                    oldest, is_end, answer = ahead.popleft()
                    count, frame = answer.result()
                    if frame is None:
                        yield from self._tidied(oldest, line, is_end)
                    else:
                        yield frame, np.arange(line, line + count)
                    line += count

    def parsed(self, records: list[Record]) -> tuple[pd.DataFrame, Array]:
        self.short += [r.line for r in records if len(r.cells) < self._layout.least_cells]
        clean = io.StringIO()
        csv.writer(clean, delimiter="\t", lineterminator="\n").writerows(map(self.fitted, records))
        text = clean.getvalue().replace("\x00", "").encode(errors="replace")
        return self._parse(text, "\t"), np.array([each.line for each in records])

    def _tried(self, block: bytes, last: bool) -> tuple[int, pd.DataFrame | None]:
        """The number of lines, and the cells if the block is regular. The end may have a footer."""
        lines = count_of("\n", block)
        frame = None if last else self._regular(block, lines)
        if frame is not None and (repeated := self._layout.repeated):
            all_numbers = self._quick and all(frame[i].dtype.kind in "fiu" for i in self._quick)
            if not all_numbers and repeated.search(_as_text(block)):
                frame = None
        return lines, frame

    def _is_quick(self, index: int) -> bool:
        """Whether pandas may parse the column's numbers itself."""
        plan = self._layout.columns[index]
        return plan.kind == "number" and plan.decimal == self._layout.decimal and not plan.clock

    def _parse(self, block: bytes, separator: str) -> pd.DataFrame:
        gaps = list(self._marks.spellings - {str(code) for code in self._marks.codes})
        words = set(range(self._width)) - set(self._quick)
        # Among words, it is the collector that knows which marks are gaps.
        by_column: dict[Any, list[str]] = {
            i: [""] if i in words else gaps for i in range(self._width)
        }
        return pd.read_csv(
            io.BytesIO(block),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            dtype=dict.fromkeys(words, object),
            decimal="," if self._layout.decimal == "comma" and separator != "," else ".",
            na_values=by_column if words else gaps,
            keep_default_na=False,
            skipinitialspace=self._layout.padded,  # it slows the parser
            skip_blank_lines=False,
            low_memory=False,
        )

    def _regular(self, block: bytes, lines: int) -> pd.DataFrame | None:
        """The block as it stands, if every line is one whole row."""
        splitter = self._layout.splitter
        mark = SEPARATORS[splitter.separator]
        if splitter.starts or splitter.wide or b"\0" in block:
            return None
        if (mark == "," and self._layout.decimal == "comma") or (
            splitter.quote == "'" and b"'" in block
        ):
            return None
        if any(sign in block for sign in b"#%!") and re.search(rb"(?m)^\s*[#%!]", block):
            return None
        try:
            frame = self._parse(block, mark)
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            return None
        given = frame.shape[1]
        if len(frame) != lines or not self._layout.least_cells <= given <= self._width:
            return None
        if frame[given - 1].isna().any():
            cuts = count_of(mark, block) - (_quoted(mark, block) if b'"' in block else 0)
            if mark == " " or cuts != lines * (given - 1):
                return None
            if frame[0].isna().any() and frame.isna().all(axis=1).any():
                return None
        return frame if given == self._width else frame.reindex(columns=range(self._width))

    def _tidied(self, block: bytes, line: int, last: bool) -> Iterator[tuple[pd.DataFrame, Array]]:
        pieces = io.BytesIO(block)
        piece = block if last else _whole_records(pieces, _TIDIED_AT_ONCE)
        while piece:
            lines = _as_text(piece).split("\n")[:-1]
            records = [r for r in self._layout.splitter.records(lines, line) if self._is_row(r)]
            if last:
                records = self._without_footer(records)
            above = lines[: records[-1].line - line] if records else []
            if empty := [n for n, text in enumerate(above, line) if is_blank(text)]:
                self.skipped["empty"] += empty
            if last:
                records = self._holding_back_totals(records)
            if records:
                yield self.parsed(records)
            piece, line = (
                b"" if last else _whole_records(pieces, _TIDIED_AT_ONCE),
                line + len(lines),
            )

    def _is_row(self, record: Record) -> bool:
        layout, first = self._layout, cleaned(record.cells[0])
        if layout.repeated and layout.repeated.match(record.text):
            self.skipped["a repeat of the header"].append(record.line)
            return False
        subtotal = _SUBTOTAL.fullmatch(first)
        if subtotal and subtotal[1] in (None, self._label_above):
            self.skipped["a subtotal"].append(record.line)
            return False
        if marker := COMMENT.match(record.text):
            a_value = first != marker[0].strip() and not first.startswith(marker[0].strip() + " ")
            fits = layout.columns[0].kind != "number" or sort_of(first) == "gap"
            fits = fits and (bool(first) or "number" in record.sorts)
            if marker[0] == record.text or not (
                a_value and fits and len(record.cells) >= layout.least_cells
            ):
                self.skipped["a comment"].append(record.line)
                return False
        self._label_above = first or self._label_above
        return True

    def _without_footer(self, records: list[Record]) -> list[Record]:
        """Notes or settings may follow the last line that has the shape of a row."""
        end = len(records)
        while end and not self._has_the_shape(records[end - 1]):
            end -= 1
        # Lines that only have a typo in them are rows, so that they are asked about.
        while end < len(records) and self._is_slip(records, end):
            end += 1
        if end < len(records):
            self.skipped["notes below the table"] += [each.line for each in records[end:]]
        return records[:end]

    def _has_the_shape(self, record: Record) -> bool:
        if not self._layout.least_cells <= len(record.cells) or record.filled > self._width:
            return False
        words = [i for i in self._typed if sort_of(cleaned(record.cell(i))) == "word"]
        if 2 * len(words) >= max(1, len(self._typed)):
            return False
        prose = ":" in record.cells[0] or record.cells[0].count(" ") > 2
        return not (prose and record.filled == 1 < self._width and record.sorts[0] == "word")

    def _is_slip(self, records: list[Record], place: int) -> bool:
        record, columns = records[place], self._layout.columns
        if statistic_named(next(filter(None, record.cells))) and record.filled <= self._width:
            return True
        if place and record.line > records[place - 1].line + 1:
            return False  # set apart by a blank line or a comment
        first = cleaned(record.cells[0])
        if sort_of(first) != "word" or columns[0].examples.count(first) > 1:
            return True
        if record.filled == 1:
            return self._width == 1 and " " not in first and ":" not in first
        whole = len(record.cells) == self._width and not record.is_labelled
        if columns[0].kind in ("number", "date"):
            return whole and place == len(records) - 1 and "number" in record.sorts
        if "number" in record.sorts:
            return whole or self._layout.splitter.separator != "spaces"
        return whole and len({record.cell(index) for index in self._typed}) <= 1

    def _holding_back_totals(self, records: list[Record]) -> list[Record]:
        count = 0
        while count < min(len(records), _MOST_TOTALS):
            if not statistic_named(next(filter(None, records[-1 - count].cells))):
                break
            count += 1
        end = len(records) - max(1, count)
        self.last_rows = records[max(0, end) :]
        return records[: max(0, end)]

    def fitted(self, record: Record) -> list[str]:
        cells, width = record.cells, self._width
        if len(cells) == width:
            return cells
        if not all(map(is_blank, cells[width:])):
            raise LayerscopeError(
                f"Line {record.line:,} has {len(cells)} cells, but the table has {width} columns. "
                "A separator within a cell needs quotation marks around that cell."
            )
        return cells[:width] + [""] * (width - len(cells))


def _as_text(block: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(block), "utf-8").read()


def _quoted(mark: str, block: bytes) -> int:
    """How often the mark stands within quotation marks."""
    codes = np.frombuffer(block, np.uint8)
    quotes, marks = (np.flatnonzero(codes == ord(each)) for each in ('"', mark))
    return int((np.searchsorted(quotes, marks) % 2).sum())


def _blocks(text: BinaryIO, size: int) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last, which is kept short."""
    block = _whole_records(text, size)
    while following := _whole_records(text, size):
        yield block, False
        block = following
    if len(block) > _TIDIED_AT_ONCE:
        body = _whole_records(io.BytesIO(block), len(block) - _TIDIED_AT_ONCE // 2)
        if len(body) < len(block):
            yield body, False
            block = block[len(body) :]
    yield block, True


def _whole_records(text: BinaryIO, size: int) -> bytes:
    """About `size` bytes, up to a line's end that is not within quotation marks."""
    parts = [text.read(size), text.readline()]
    quotes = sum(count_of('"', part) for part in parts if b'"' in part)
    while quotes % 2 and len(parts) < 200 and (more := text.readline()):
        parts.append(more)
        quotes += more.count(b'"')
    block = b"".join(parts)
    return block + b"\n" if block and not block.endswith(b"\n") else block
