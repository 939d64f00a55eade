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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once it is on the disk."""
    target = path.resolve()
    draft = target.with_name(f".{target.name[:80]}.{uuid.uuid4().hex[:8]}.part")
    try:
        _sweep_up(target)
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise LayerscopeError(f"{path.name} was not saved: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _sweep_up(target: Path) -> None:
    """Drafts that a kill left behind. A fresh one may belong to another program's save."""
    for draft in target.parent.glob(f".{glob.escape(target.name[:80])}.????????.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > 3600:
                draft.unlink()


def check_writable(path: Path) -> None:
    """For before long work whose result goes there."""
    folder = path.resolve().parent
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise LayerscopeError(
            f"{path} cannot be written: it is a folder, or its folder is missing or locked."
        )
