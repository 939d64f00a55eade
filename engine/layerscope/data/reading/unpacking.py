"""A pipe or a compressed file as a plain file in a scratch folder, within the limits."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from layerscope import limits
from layerscope.data.reading.file_types import foreign_archive
from layerscope.errors import LayerscopeError
from layerscope.names import listed
from layerscope.progress import Progress

BYTES_AT_ONCE = 2**20
_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def unpacked(path: Path, folder: Path, progress: Progress) -> Path:
    """The path itself, unless it is a pipe or packed."""
    if path.is_fifo():  # it can be read only once, and a table is read several times
        with path.open("rb") as pipe:
            path = _copied(pipe, folder / "piped", progress)
    start = start_of(path)
    try:
        for magic, opener in _OPENERS.items():
            if start.startswith(magic):
                with opener(path, "rb") as packed:
                    return _copied(packed, folder / f"table{Path(path.stem).suffix}", progress)
        if start.startswith(b"PK\3\4"):
            return _from_zip(path, folder, progress)
    except _DAMAGE as error:
        raise LayerscopeError(f"It is damaged ({error}).") from None
    return path


def _from_zip(path: Path, folder: Path, progress: Progress) -> Path:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if "content.xml" in names or any(name.startswith("xl/") for name in names):
            return path  # a workbook
        if what := foreign_archive(archive):
            raise LayerscopeError(what)
        files = [
            each
            for each in archive.infolist()
            if not each.is_dir() and not PurePosixPath(each.filename).name.startswith(".")
        ]
        if len(files) != 1:
            held = listed((each.filename for each in files), 6) or "nothing"
            raise LayerscopeError(f"It is a zip archive of {held}. Unpack the one table to read.")
        limits.UNPACKED.check(files[0].file_size, "Unpacked, it")
        try:
            packed = archive.open(files[0])
        except RuntimeError:
            raise LayerscopeError("It has a password or an unusual packing. Unpack it.") from None
        with packed:
            ending = PurePosixPath(files[0].filename).suffix[:8]
            return _copied(
                packed, folder / f"table{ending if ending[1:].isalnum() else ''}", progress
            )


def _copied(source: IO[bytes], path: Path, progress: Progress) -> Path:
    """A small file may unpack to any size, so the limits are checked on the way."""
    lines = marks = 0
    with path.open("wb") as copy:
        while stretch := source.read(BYTES_AT_ONCE):
            progress(0)
            limits.UNPACKED.check(copy.tell() + len(stretch), "Unpacked, it")
            lines += count_of("\n", stretch)
            marks += sum(count_of(mark, stretch) for mark in ",;\t")
            # A cell has at most a separator, a decimal comma and a comma for the thousands.
            if max(lines, marks // 3) > limits.CELLS.most:
                raise LayerscopeError(
                    f"It unpacks to more than {limits.CELLS.most:,} cells, the limit."
                )
            if stretch.isascii() and not any(mark in stretch for mark in b"\n\r\0"):
                limits.LINE.check(len(stretch), "One of its lines")
            copy.write(stretch)
    return path


def count_of(character: str, raw: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(raw, np.uint8) == ord(character)))
