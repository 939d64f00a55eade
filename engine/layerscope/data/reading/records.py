"""Cutting lines into cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from layerscope.data.reading.cells import cleaned, is_blank, masked, sort_of
from layerscope.data.reading.options import SEPARATORS
from layerscope.errors import LayerscopeError

COMMENT = re.compile(
    r"\s*(?:#+|!+(?=[\w\s]|$)|%+(?![,;\t])|//|```|sep=(?=.$)|[|+ ]*[-=:]{3,}[-=:|+ ]*$)"
)
WIDE_SPACE = re.compile(r"\s{2,}|\t")
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_SENTENCE_WORDS = re.compile(r"(?i)\b(?:the|this|these|is|are|was|were|we|us|our|please|see)\b")
_STARS = re.compile(r"\*{2,}")
_GLUED_MINUS = re.compile(r"(?<=\d)(?=-\d*\.\d)")


@dataclass(frozen=True)
class Record:
    line: int
    """From 1."""
    cells: list[str]
    text: str
    """Its first line as it stands in the file."""

    @cached_property
    def commented(self) -> bool:
        return COMMENT.match(self.text) is not None

    @cached_property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)

    @cached_property
    def masked(self) -> list[str]:
        return [masked(cell) for cell in self.cells]

    @cached_property
    def sorts(self) -> list[str]:
        """For each cell, "gap", "word", or "number" for any quantity."""
        return [sort if sort in ("gap", "word") else "number" for sort in map(sort_of, self.masked)]

    @property
    def is_labelled(self) -> bool:
        """As `Gain: 2` is."""
        return len(self.cells) > 1 and self.cells[0].endswith((":", "="))

    @property
    def reads_as_prose(self) -> bool:
        needed = 1 if self.text.rstrip().endswith(".") else 2
        return len(_SENTENCE_WORDS.findall(self.text)) >= needed

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def sort(self, index: int) -> str:
        return self.sorts[index] if index < len(self.cells) else "gap"


@dataclass(frozen=True)
class Splitter:
    separator: str
    quote: str = '"'
    wide: bool = False
    """Whether it takes two spaces to part cells, since the cells have spaces in them."""
    starts: tuple[int, ...] = ()
    """Where each column begins, for a table whose alignment alone tells its cells apart."""
    width: int = 0
    """The usual number of cells, by which a line can be mended whose cells have run together."""

    def records(self, lines: Sequence[str], first: int = 1) -> Iterator[Record]:
        """A quoted cell may span lines. Blank records are left out."""
        cut: Iterator[Record]
        if self.separator == "spaces":
            cut = (Record(n, self._by_spaces(text), text) for n, text in enumerate(lines, first))
        else:
            cut = self._delimited(lines, first)
        return (record for record in cut if not all(map(is_blank, record.cells)))

    def _by_spaces(self, text: str) -> list[str]:
        if self.starts and all(" " in text[at - 1 : at + 1].ljust(2) for at in self.starts[1:]):
            return [text[a:b].strip().strip('"') for a, b in pairwise((*self.starts, None))]
        if self.wide:
            return WIDE_SPACE.split(text.strip())
        if '"' in text:
            return [quoted or bare for quoted, bare in _WORD.findall(text)]
        cells = text.split()
        return _parted(text, self.width) or cells if len(cells) < self.width else cells

    def _delimited(self, lines: Sequence[str], first: int) -> Iterator[Record]:
        mark, done = SEPARATORS[self.separator], 0
        reader = csv.reader(
            (text + "\n" for text in lines),
            delimiter=mark,
            quotechar=self.quote,
            escapechar="\\" if self.quote == "'" else None,
            skipinitialspace=True,
        )
        try:
            for cells in reader:
                spanned = lines[done : reader.line_num]
                if len(spanned) > 1:
                    all_rows = all(text.count(mark) == len(cells) - 1 > 0 for text in spanned)
                    if all_rows or sum(text.count(self.quote) for text in spanned) % 2:
                        raise csv.Error
                yield Record(first + done, cells, lines[done])
                done = reader.line_num
        except csv.Error:
            raise LayerscopeError(
                f"Line {first + done:,} opens a quotation mark that runs on into the rows below, "
                "or has a cell too long to be part of a table."
            ) from None


def _parted(text: str, width: int) -> list[str] | None:
    """Fortran fills a field with stars where a number overflows it, and a minus may fill the gap
    before a number. One run of stars may be several fields."""
    cells = _STARS.sub(" *** ", _GLUED_MINUS.sub(" ", text)).split()
    if cells.count("***") == 1 and len(cells) < width:
        at = cells.index("***")
        if max(map(len, _STARS.findall(text))) >= 4 * (width - len(cells) + 1):
            cells[at:at] = ["***"] * (width - len(cells))
    return cells if len(cells) == width else None


def sample_records(splitter: Splitter, lines: Sequence[str]) -> list[Record]:
    """For guessing. A stray quotation mark among the notes ends nothing."""
    found: list[Record] = []
    start = 0
    for _ in range(20):
        try:
            found.extend(splitter.records(lines[start:], start + 1))
            break
        except LayerscopeError:
            start = max(start + 1, found[-1].line if found else 0)
    return [Record(each.line, [cleaned(cell) for cell in each.cells], each.text) for each in found]


def aligned_starts(texts: Sequence[str]) -> tuple[int, ...]:
    """Where the columns begin, if upright runs of spaces part the lines."""
    inked = np.zeros(max(map(len, texts)), bool)
    for text in texts:
        inked[: len(text)] |= np.frombuffer(text.encode("ascii", "replace"), np.uint8) > ord(" ")
    ends = np.flatnonzero(inked[:-1] & ~inked[1:]) + 1
    return (0, *ends.tolist())
