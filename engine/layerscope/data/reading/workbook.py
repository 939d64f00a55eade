"""One sheet of a workbook as tab-separated text.

A child process does the work. The workbook library cannot be interrupted, and it aborts on a sheet
that needs too much memory; a child can be killed, and capped.
"""

import csv
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from layerscope import child, limits
from layerscope.data.reading.cells import sort_of
from layerscope.errors import LayerscopeError
from layerscope.names import NameIndex, listed
from layerscope.progress import Progress

STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
"""Of a zip archive, and of an old Office file."""
_UNREADABLE = f"It is damaged, or a sheet spans more than the limit of {limits.CELLS.most:,} cells"
_UNMERGED = (".xlsb", ".ods")
"""The library knows no merged cells in these."""
_MEMORY = 3 * 2**30
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")


def convert(path: Path, sheet: str | None, out: Path, progress: Progress) -> tuple[str, list[str]]:
    """Returns the sheet that was read, and those that hold anything."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.UNPACKED.check(
                sum(each.file_size for each in archive.infolist()), "Unpacked, it"
            )
    work = partial(_converted, str(path.resolve()), str(out), sheet)
    return child.result_of(work, progress, f"{_UNREADABLE}.", _MEMORY)


def _converted(path: str, out: str, wanted: str | None) -> tuple[str, list[str]]:
    from python_calamine import CalamineError

    try:
        return _write_sheet(path, out, wanted)
    except (CalamineError, OSError) as error:
        raise LayerscopeError(f"{_UNREADABLE} ({error}).") from None


def _write_sheet(path: str, out: str, wanted: str | None) -> tuple[str, list[str]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    book, merging = CalamineWorkbook.from_path(path), not path.lower().endswith(_UNMERGED)
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        index = NameIndex(names).find(wanted)
        if index is None and not (wanted.isdecimal() and 1 <= int(wanted) <= len(names)):
            raise LayerscopeError(f"It has no sheet “{wanted}”. Its sheets are {listed(names)}.")
        wanted = names[int(wanted) - 1 if index is None else index]
    chosen, most, filled = None, -1, []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merging)
        if sheet.end:
            filled.append(name)
            rows = sheet.to_python(nrows=100)
            numbers = sum(sort_of(_text(cell)) == "number" for row in rows for cell in row[:100])
            # The first sheet with a real table wins over notes, and over later tables.
            if name == wanted or (wanted is None and numbers > 3 * most + 1):
                chosen, most = sheet, numbers
    if chosen is None or chosen.end is None or chosen.start is None:
        raise LayerscopeError(
            "It is empty." if wanted is None else f"The sheet “{wanted}” is empty."
        )
    limits.CELLS.check((chosen.end[0] + 1) * (chosen.end[1] + 1), f"The sheet “{chosen.name}”")
    with Path(out).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerows([_text(cell) for cell in row] for row in _rows(chosen, merging))
    return chosen.name, filled


def _rows(sheet: Any, merging: bool) -> Iterator[list[object]]:
    """A cell merged downward holds its value in each of its rows."""
    rows: list[list[object]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (sheet.merged_cell_ranges or ()) if merging else ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return iter(rows)


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return " ".join(str(cell).splitlines())  # so that a line is a row
    text = repr(cell).removesuffix(".0")
    return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text
