"""Where a table comes from, opened as text or as a data frame."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import chardet
import pandas as pd

from layerscope.data.reading import workbook
from layerscope.data.reading.array_files import array_file
from layerscope.data.reading.file_types import foreign_file
from layerscope.data.reading.options import Pasted, Reading
from layerscope.data.reading.unpacking import BYTES_AT_ONCE, count_of, start_of, unpacked
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress

_DETECTED = ("utf-8", "utf-16", "utf-16-le", "cp1250", "cp1251", "cp1252", "cp932", "gb18030")
_TELLING_BYTES = 20_000


@dataclass(frozen=True)
class Opened:
    text: TextIO
    size: int
    lines: int
    position: Callable[[], int]
    encoding: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)


@contextmanager
def opened(
    source: Path | Pasted, reading: Reading, progress: Progress
) -> Iterator[Opened | pd.DataFrame]:
    if isinstance(source, Pasted):
        text = io.StringIO(source.text, newline=None)
        yield Opened(text, len(source.text), source.text.count("\n"), text.tell)
        return
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = unpacked(source, Path(folder), progress)
            start = start_of(path)
            if what := foreign_file(start):
                raise LayerscopeError(what)
            if (frame := array_file(path, start)) is not None:
                yield frame
            elif start.startswith(workbook.STARTS):
                cells = Path(folder, "sheet.tsv")
                sheet, sheets = workbook.convert(path, reading.sheet, cells, progress)
                with cells.open("rb") as raw, io.TextIOWrapper(raw, "utf-8") as file:
                    yield Opened(file, cells.stat().st_size, 0, raw.tell, None, sheet, sheets)
            else:
                with _as_text(path, reading.encoding, progress) as text_file:
                    yield text_file
    except OSError as error:
        raise LayerscopeError(f"{error.strerror or error}.") from None


@contextmanager
def _as_text(path: Path, encoding: str | None, progress: Progress) -> Iterator[Opened]:
    telling, lines = _survey(path, progress)
    encoding = (
        encoding
        or (chardet.detect(telling, include_encodings=_DETECTED, compat_names=False)["encoding"])
    )
    if encoding is None:
        raise LayerscopeError("It is neither text nor a kind of table that Layerscope reads.")
    try:
        with path.open("rb") as raw, io.TextIOWrapper(raw, encoding) as file:
            yield Opened(file, path.stat().st_size, lines, raw.tell, encoding)
    except UnicodeError:
        raise LayerscopeError(
            f"Not all of it is {encoding}. Name another with --encoding, or save it as UTF-8."
        ) from None


def _survey(path: Path, progress: Progress) -> tuple[bytes, int]:
    """The lines that are not plain ASCII, which alone tell the encoding, and the count of all."""
    telling, lines = b"", 0
    with path.open("rb") as file:
        while stretch := file.read(BYTES_AT_ONCE) + file.readline(BYTES_AT_ONCE):
            progress(0)
            if not lines and count_of("\0", stretch[:400]) > len(stretch[:400]) // 8:
                telling = stretch[:_TELLING_BYTES]  # UTF-16 cannot be cut at a line feed
            elif len(telling) < _TELLING_BYTES and not (stretch.isascii() or b"\0" in telling):
                odd = (line for line in stretch.splitlines(keepends=True) if not line.isascii())
                telling += b"".join(odd)
            lines += count_of("\n", stretch)
    return telling, lines
