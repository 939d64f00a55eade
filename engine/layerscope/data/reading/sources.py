"""Where a table comes from, opened as text or as a data frame."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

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
    utf8: BinaryIO
    size: int
    lines: int
    encoding: str | None = None
    """Of the file that it came from."""
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)


@contextmanager
def opened(
    source: Path | Pasted, reading: Reading, progress: Progress
) -> Iterator[Opened | pd.DataFrame]:
    if isinstance(source, Pasted):
        raw = io.StringIO(source.text, newline=None).read().encode(errors="replace")
        yield Opened(io.BytesIO(raw), len(raw), count_of("\n", raw))
        return
    encoding, sheet, sheets, lines = None, None, list[str](), 0
    try:
        with tempfile.TemporaryDirectory() as folder:
            path, text = unpacked(source, Path(folder), progress), Path(folder, "text")
            start = start_of(path)
            if what := foreign_file(start):
                raise LayerscopeError(what)
            if (frame := array_file(path, start)) is not None:
                yield frame
                return
            if start.startswith(workbook.STARTS):
                sheet, sheets = workbook.convert(path, reading.sheet, text, progress)
            else:
                telling, lines = _scan_lines(path, progress)
                encoding = reading.encoding or _detected(telling)
                if encoding == "utf-8" and lines > 1:
                    text = path
                else:  # this also mends line ends that are a lone carriage return
                    _write_as_utf8(path, encoding, text, progress)
            with text.open("rb") as file:
                yield Opened(file, text.stat().st_size, lines, encoding, sheet, sheets)
    except UnicodeError:
        raise LayerscopeError(
            f"Not all of it is {encoding}. Name another with --encoding, or save it as UTF-8."
        ) from None
    except OSError as error:
        raise LayerscopeError(f"{error.strerror or error}.") from None


def _detected(telling: bytes) -> str:
    encoding = chardet.detect(telling, include_encodings=_DETECTED, compat_names=False)["encoding"]
    if encoding is None:
        raise LayerscopeError("It is neither text nor a kind of table that Layerscope reads.")
    return encoding


def _write_as_utf8(path: Path, encoding: str, out: Path, progress: Progress) -> None:
    with path.open(encoding=encoding) as source, out.open("wb") as copy:
        while stretch := source.read(BYTES_AT_ONCE):
            progress(0)
            copy.write(stretch.encode())


def _scan_lines(path: Path, progress: Progress) -> tuple[bytes, int]:
    """The lines that are not plain ASCII, which alone tell the encoding, and the count of all."""
    telling, lines = b"", 0
    with path.open("rb") as file:
        is_wide = count_of("\0", start := file.read(400)) > len(start) // 8
        file.seek(0)
        while stretch := file.read(BYTES_AT_ONCE // 4):
            progress(0)
            if is_wide:  # UTF-16 cannot be cut at a line feed
                telling = telling or stretch[:_TELLING_BYTES]
            elif len(telling) < _TELLING_BYTES and not stretch.isascii():
                stretch += file.readline(BYTES_AT_ONCE)
                telling += b"".join(e for e in stretch.splitlines(keepends=True) if not e.isascii())
            lines += count_of("\n", stretch)
    return telling, lines
