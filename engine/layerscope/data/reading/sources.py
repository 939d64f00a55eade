"""Where a table comes from, opened as text."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np

from layerscope import limits
from layerscope.data.reading import workbook
from layerscope.data.reading.options import Pasted
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress

_BYTES = 2**20


@dataclass(frozen=True)
class Opened:
    text: TextIO
    size: int
    lines: int
    position: Callable[[], int]
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)


@contextmanager
def opened(source: Path | Pasted, sheet: str | None, progress: Progress) -> Iterator[Opened]:
    try:
        if isinstance(source, Pasted):
            text = io.StringIO(source.text, newline=None)
            yield Opened(text, len(source.text), source.text.count("\n"), text.tell)
        elif source.is_fifo():  # a pipe can be read only once, and a table is read several times
            with tempfile.TemporaryDirectory() as folder:
                _copy_pipe(source, path := Path(folder, source.name), progress)
                with opened(path, sheet, progress) as copied:
                    yield copied
        elif source.suffix.lower() in workbook.ENDINGS and source.stat().st_size:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "sheet.tsv")
                sheet, sheets = workbook.convert(source, sheet, path, progress)
                with path.open("rb") as raw, io.TextIOWrapper(raw, "utf-8") as file:
                    yield Opened(file, path.stat().st_size, 0, raw.tell, sheet, sheets)
        else:
            encoding, lines = _survey(source, progress)
            with source.open("rb") as raw, io.TextIOWrapper(raw, encoding) as file:
                yield Opened(file, source.stat().st_size, lines, raw.tell)
    except UnicodeError:
        raise LayerscopeError("It mixes text encodings. Save it again as UTF-8.") from None
    except OSError as error:
        raise LayerscopeError(f"{error.strerror}.") from None
    except zipfile.BadZipFile as error:
        raise LayerscopeError(f"It is damaged ({error}).") from None


def _copy_pipe(pipe: Path, path: Path, progress: Progress) -> None:
    with pipe.open("rb") as source, path.open("wb") as copy:
        while stretch := source.read(_BYTES):
            progress(0)
            limits.UNPACKED.check(copy.tell() + len(stretch), "It")
            copy.write(stretch)


def _survey(path: Path, progress: Progress) -> tuple[str, int]:
    """The encoding, from the first stretch that is not plain ASCII, and the number of lines."""
    telling, lines = b"", 0
    with path.open("rb") as file:
        while stretch := file.read(_BYTES):
            progress(0)
            lines += count_of("\n", stretch)
            if not telling and not stretch.isascii():
                telling = stretch + (b"" if b"\0" in stretch else file.readline(_BYTES))
    match = charset_normalizer.from_bytes(
        telling, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    ).best()
    if match is None or "\0\0\0" in str(match)[:200] or str(match).startswith(("PK\3\4", "%PDF")):
        raise LayerscopeError("It is not text in UTF-8, UTF-16 or Windows encoding.")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding, lines


def count_of(character: str, raw: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(raw, np.uint8) == ord(character)))
