"""Writing a file so that a kill or a full disk leaves the old one whole."""

import glob
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from layerscope.errors import LayerscopeError

Stamp = tuple[int, ...]
"""It differs once a file has been written again."""
NO_FILE: Stamp = ()
_PAUSES = (0.02, 0.05, 0.1, 0.3, 0.5, 1.0)
"""Seconds between tries to replace a file that is held open."""


class FileChangedError(LayerscopeError):
    """Something else wrote the file, which was left as it is."""


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return NO_FILE
    return status.st_ino, status.st_size, status.st_mtime_ns


def same_file(one: Path, other: Path) -> bool:
    """Names may differ in letter case, or be links, and still mean one file."""
    try:
        return one.samefile(other)
    except OSError:
        return False


@contextmanager
def replacing(path: Path, expected: Stamp | None = None) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once it is on the disk.

    With `expected`, a file that has another stamp by then is not replaced.
    """
    target = path.resolve()
    draft = _draft_of(target)
    try:
        _begin(draft, target)
        _sweep_up(target)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        _replace(draft, target, expected)
    except OSError as error:
        raise LayerscopeError(f"{path.name} was not saved: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _draft_of(target: Path) -> Path:
    return target.parent / f".{target.name[:80]}.{uuid.uuid4().hex[:8]}.part"


def _begin(draft: Path, target: Path) -> None:
    """Only making a file shows that a folder takes one: on Windows, `os.access` says so of all."""
    if target.exists() and not target.is_file():
        raise OSError("it is a folder, a pipe or a device")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError("it is read-only")
    if not target.parent.is_dir():
        raise OSError("its folder is missing")
    draft.touch()


def _replace(draft: Path, target: Path, expected: Stamp | None) -> None:
    """Windows replaces no open file, and a virus scanner opens each new one for a moment."""
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        if expected is not None and stamp_of(target) not in (expected, NO_FILE):
            raise FileChangedError(f"{target.name} was not saved: it changed on disk meanwhile.")
        with suppress(PermissionError):
            draft.replace(target)
            return
    raise OSError("it is locked. If another program has it open, close it there and try again")


def _sweep_up(target: Path) -> None:
    """Drafts that a kill left behind. A fresh one may belong to another program's save."""
    for draft in target.parent.glob(f".{glob.escape(target.name[:80])}.????????.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > 3600:
                draft.unlink()


def check_writable(path: Path) -> None:
    """For before long work whose result goes there."""
    target = path.resolve()
    draft = _draft_of(target)
    try:
        _begin(draft, target)
    except OSError as error:
        raise LayerscopeError(f"{path} cannot be written: {error.strerror or error}.") from None
    with suppress(OSError):
        draft.unlink()
