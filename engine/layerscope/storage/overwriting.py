"""What a write would destroy. The window asks about it, and elsewhere it needs `force`.

A file is recognised by its content, and may be replaced by a new one of its kind.
"""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from layerscope import limits
from layerscope.experiments.kept_runs import KeptRun
from layerscope.model.flags import FAR
from layerscope.model.preparation import Preparation
from layerscope.names import listed
from layerscope.training.history import CURVES, SPREADS, TERM, curve_heading

_HEAD = 2**16
_UNREADABLE = (OSError, ValueError, KeyError, EOFError, RuntimeError, msgspec.DecodeError)
_NO_PROJECT = (*_UNREADABLE, zipfile.BadZipFile, zlib.error)


def loss_from_export(path: Path, kind: str) -> str | None:
    """`kind` is the format of a model or a figure, "csv" for curves, "html" or "predictions"."""
    if not _has_content(path):
        return None
    name, is_ours = _KINDS[kind]
    try:
        if is_ours(path):
            return None
    except (*_UNREADABLE, csv.Error):
        pass
    return _foreign(path, name)


def loss_from_save(path: Path, runs: Iterable[KeptRun], drops_own_rows: bool) -> str | None:
    """`runs` are the kept runs that are safe. `drops_own_rows` says that a model without its
    data goes to the file of the project that is being worked on."""
    if not _has_content(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            saved = _contents(archive)
            dropped = _dropped_runs(archive, saved, list(runs))
    except _NO_PROJECT:
        return _foreign(path, "a project")
    lost = []
    if drops_own_rows and saved.data is not None:
        lost.append("its rows")
    if drops_own_rows and saved.lesson and saved.lesson.answers:
        lost.append("its answers to a lesson")
    if dropped:
        noun = "run" if len(dropped) == 1 else "runs"
        lost.append(f"its kept {noun} {listed((f'“{name}”' for name in dropped), 5)}")
    return f"{path.name} would lose {' and '.join(lost)}." if lost else None


def is_project_of(path: Path, preparation: Preparation) -> bool:
    """Whether a model's columns were scaled on the rows of the project in this file."""
    if not _has_content(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            saved = msgspec.json.decode(_contents(archive).preparation, type=Preparation)
    except _NO_PROJECT:
        return False
    saved = replace(saved, threshold=preparation.threshold, reweighted=preparation.reweighted)
    return msgspec.json.encode(saved) == msgspec.json.encode(preparation)


class _Kept(msgspec.Struct):
    name: str


class _Lesson(msgspec.Struct):
    answers: dict[str, msgspec.Raw]


class _Contents(msgspec.Struct):
    """The part of project.json that says what a file holds, in any version of the format."""

    format: str
    preparation: msgspec.Raw
    data: dict[str, msgspec.Raw] | None
    kept: tuple[_Kept, ...] = ()
    lesson: _Lesson | None = None


def _contents(archive: zipfile.ZipFile) -> _Contents:
    limits.DESCRIPTION.check(archive.getinfo("project.json").file_size, "Its description")
    saved = msgspec.json.decode(archive.read("project.json"), type=_Contents)
    if saved.format != "layerscope":
        raise ValueError("another program's archive")
    return saved


def _dropped_runs(archive: zipfile.ZipFile, saved: _Contents, runs: list[KeptRun]) -> list[str]:
    """Two projects may each have a "Run 1", so the weights are compared as well as the names."""

    def holds(entry: str, run: KeptRun) -> bool:
        weights = run.state.parameters
        portable = weights.astype(weights.dtype.newbyteorder("<"), copy=False)
        with archive.open(entry) as file:
            np.lib.format.read_magic(file)
            np.lib.format.read_array_header_1_0(file)
            return file.read(portable.nbytes + 1) == portable.tobytes()

    return [
        kept.name
        for number, kept in enumerate(saved.kept)
        if not any(holds(f"kept/{number}/parameters.npy", r) for r in runs if r.name == kept.name)
    ]


def _has_content(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:  # the write itself will say what is wrong with the path
        return False


def _foreign(path: Path, name: str) -> str:
    return f"{path.name} is not {name} that Layerscope wrote, and would be lost."


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _begins(pattern: bytes) -> Callable[[Path], bool]:
    return lambda path: re.match(pattern, _head(path), re.DOTALL) is not None


def _is_weights_file(path: Path) -> bool:
    """The header is JSON, after its length, and our card is in its metadata."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        limits.MODEL_FILE.check(length, "Its header")
        header = msgspec.json.decode(file.read(length), type=dict[str, dict[str, msgspec.Raw]])
    return "layerscope" in header["__metadata__"]


def _is_animation(path: Path) -> bool:
    """Our frames last 12 hundredths of a second, and the last one 200."""
    if not _head(path).startswith(b"GIF89a"):
        return False
    found = re.findall(rb"(?s)\x21\xf9\x04.(..).\x00\x2c", path.read_bytes())
    delays = [int.from_bytes(each, "little") for each in found]
    return delays[-1:] == [200] and set(delays[:-1]) <= {12}


def _is_curves(path: Path) -> bool:
    first, *names = next(csv.reader([_head(path).partition(b"\n")[0].decode()])) or [""]
    known = {curve_heading(name) for name in (*CURVES, *SPREADS)}
    all_known = all(name in known or name.startswith(TERM) for name in names)
    return first == "epoch" and "train_loss" in names and all_known and len(names) > 1


def _is_predictions(path: Path) -> bool:
    """The last column holds flags, most of which are a cause, a colon and some columns."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = file.readlines(_HEAD)
    if lines and lines[0].endswith("\r\n"):  # a spreadsheet saved it
        return False
    heading, *flags = [row[-1] for row in csv.reader(lines) if row]
    as_written = all(re.match(f"$|{FAR}|[a-z ]+: ", flag) for flag in flags)
    return heading in ("flags", "flags of the row") and as_written


_PDF_TITLE = b"\xfe\xff" + "Layerscope".encode("utf-16-be")
_SOURCE = "a model's source code", _begins(rb'"""[^\n]* from Layerscope\. It needs only ')
_KINDS: dict[str, tuple[str, Callable[[Path], bool]]] = {
    # The first two fields of an ONNX file are its version and its producer.
    "onnx": ("an ONNX model", _begins(rb"\x08.\x12\x0alayerscope")),
    "safetensors": ("a safetensors model", _is_weights_file),
    "numpy": _SOURCE,
    "torch": _SOURCE,
    "svg": ("an SVG figure", _begins(rb"<\?xml[^>]*>\s*<svg[^>]*>\s*<title>Layerscope</title>")),
    "pdf": ("a PDF figure", _begins(rb"%PDF.{0,200}/Title \(" + _PDF_TITLE + rb"\)")),
    # 8-bit RGB at 288 dots an inch, which is 11,339 a metre, and no other metadata.
    "png": (
        "a PNG figure",
        _begins(rb"\x89PNG.{8}IHDR.{8}\x08\x02.{11}pHYs(\x00\x00\x2c\x4b){2}\x01.{8}IDAT"),
    ),
    "gif": ("an animation", _is_animation),
    "html": ("a report", _begins(rb'<!DOCTYPE html>.{0,40}"generator" content="Layerscope ')),
    "csv": ("a file of curves", _is_curves),
    "predictions": ("a file of predictions", _is_predictions),
}
