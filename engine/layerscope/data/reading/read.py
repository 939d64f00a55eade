"""From a file, pasted cells or a data frame to a table, with what was understood and doubted."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.reading.blocks import Blocks
from layerscope.data.reading.cells import Marks
from layerscope.data.reading.collectors import Collector, as_days, collector_for
from layerscope.data.reading.gap_codes import suspected_gaps
from layerscope.data.reading.layout import (
    ColumnPlan,
    Layout,
    distinct_names,
    find_layout,
    kind_of_cells,
)
from layerscope.data.reading.options import Answer, Doubt, DoubtError, Pasted, Reading
from layerscope.data.reading.outliers import suspected_typos
from layerscope.data.reading.sources import Opened, opened
from layerscope.data.table import Column, Table, listed
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress, between, unwatched

Source = str | os.PathLike[str] | Pasted | pd.DataFrame
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 400, 100_000


@dataclass(frozen=True)
class Found:
    table: Table
    understood: Reading
    """The options, with each guess filled in."""
    doubts: list[Doubt]
    sheets: list[str] = field(default_factory=list)

    def open_doubts(self, used: Iterable[str]) -> list[Doubt]:
        names = set(used)
        return [doubt for doubt in self.doubts if doubt.concerns(names)]

    def check_kinds(self, asked: Reading | None = None) -> None:
        for name, _ in (asked or self.understood).kinds:
            self.table[name]  # refuses a name that the table lacks

    def check_settled(self, used: Iterable[str], training: bool = True) -> None:
        for doubt in self.open_doubts(used):
            if training or not doubt.only_for_training:
                raise DoubtError(doubt)


def read(
    source: Source,
    reading: Reading | None = None,
    progress: Progress = unwatched,
    expected: Iterable[str] = (),
) -> Found:
    """`expected` names columns that the header should have, which helps to find it."""
    reading = reading or Reading()
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, reading)
    if not isinstance(source, str | os.PathLike | Pasted):
        raise LayerscopeError("A table must be a file's path or a pandas DataFrame.")
    origin = source if isinstance(source, Pasted) else Path(source)
    try:
        with opened(origin, reading.sheet, progress) as file:
            return _from_text(origin.name, file, reading, progress, expected)
    except LayerscopeError as error:
        raise LayerscopeError(f"{origin.name} cannot be read. {error}") from None


def _from_text(
    name: str, file: Opened, reading: Reading, progress: Progress, expected: Iterable[str]
) -> Found:
    if file.sheet is None and reading.sheet is not None:
        raise LayerscopeError("Only a workbook has sheets.")
    wanted = replace(reading, separator="tab") if file.sheet else reading
    layout = find_layout(_first_lines(file, reading.header or 0), wanted, expected, progress)
    limits.CELLS.check((file.lines - layout.head.first_line + 1) * len(layout.columns), "It")

    file.text.seek(0)
    marks, rows = Marks(reading), 0
    blocks = Blocks(layout, marks)
    collectors = [collector_for(plan, reading, marks, file.lines + 1) for plan in layout.columns]
    row_lines = []
    for frame, lines in blocks.read(file.text):
        row_lines.append(lines)
        rows += len(frame)
        limits.CELLS.check(rows * layout.least_cells, "It")
        share = 0.9 * min(1, file.position() / file.size)
        for collector, (_, cells) in zip(collectors, frame.items(), strict=True):
            progress(share)
            collector.add(cells, lines)
    if not rows:
        raise LayerscopeError("It has no rows of data.")

    found = _finished(
        name,
        layout.columns,
        collectors,
        reading,
        np.concatenate(row_lines),
        between(progress, 0.9, 1),
    )
    notices = (*_layout_notices(layout, blocks, file), *found.table.notices)
    if blocks.short and reading.short_rows != "fill":
        more = f", and so have {len(blocks.short) - 1:,} more" * (len(blocks.short) > 1)
        said = f"Line {blocks.short[0]:,} has fewer cells than the table has columns{more}."
        found.doubts.insert(
            0, Doubt(said, (Answer("Their last cells are gaps", "short_rows", "fill"),))
        )
    if layout.earlier_table is not None and layout.head.names:
        starts = layout.earlier_table, layout.head.names.line
        answers = tuple(Answer(f"Start at line {line:,}", "header", line) for line in starts)
        said = f"There seem to be two tables, one above line {starts[1]:,} and one from there on."
        found.doubts.insert(0, Doubt(said, answers))
    understood = replace(
        wanted,
        sheet=file.sheet,
        header=layout.head.names.line if layout.head.names else 0,
        separator=layout.cutter.separator,
        decimal=layout.decimal or "point",
    )
    return Found(replace(found.table, notices=notices), understood, found.doubts, file.sheets)


def _first_lines(file: Opened, header: int) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < header + _SAMPLE_LINES and (
        size < _SAMPLE_CHARACTERS or len(lines) < header + 12
    ):
        if not (line := file.text.readline(limits.LINE.most + 1)):
            break
        limits.LINE.check(len(line), f"Line {len(lines) + 1:,}")
        lines.append(line.removesuffix("\n"))
        size += len(line)
    return lines


def _finished(
    name: str,
    plans: list[ColumnPlan],
    collectors: list[Collector],
    reading: Reading,
    lines: Array,
    progress: Progress,
) -> Found:
    columns: list[Column] = []
    for plan, collector in zip(plans, collectors, strict=True):
        progress(0.5 * len(columns) / len(plans))
        column = collector.finish()
        if plan.named or column.missing < len(column.values):
            columns.append(
                column if plan.named else replace(column, name=f"column {len(columns) + 1}")
            )
    if not columns:
        raise LayerscopeError("It has no values.")
    names = distinct_names([column.name for column in columns])
    columns = [
        replace(c, name=new) if c.name != new else c for c, new in zip(columns, names, strict=True)
    ]
    totalled = _ends_in_totals(columns)
    if totalled:
        columns = [replace(column, values=column.values[:-1]) for column in columns]
    doubts = [doubt for collector in collectors for doubt in collector.doubts]
    codes = suspected_gaps(columns, reading.keep, between(progress, 0.5, 1))
    settled = (*reading.keep, *(doubt.answers[0].value for doubt in codes))
    doubts += [*codes, *suspected_typos(columns, lines, settled)]
    notices = [notice for collector in collectors for notice in collector.notices]
    notices[6:] = [f"So were {len(notices) - 6:,} more spellings."] * (len(notices) > 6)
    notices += ["The last row was skipped: it holds the sum or the mean of the rest."] * totalled
    named = any(plan.named for plan in plans)
    table = Table(name, tuple(columns), tuple(notices), named, reading.missing, reading.keep)
    return Found(table, reading, doubts)


def _ends_in_totals(columns: list[Column]) -> bool:
    """A spreadsheet's =SUM or =AVERAGE row may have no label."""
    filled = [column for column in columns if not np.isnan(column.values[-1])]
    if not (
        filled and 5 < len(filled[0].values) < 10**5 and all(c.kind == "number" for c in filled)
    ):
        return False
    rests = [(column.values[-1], column.known(slice(-1))) for column in filled]
    varying = [
        (last, rest) for last, rest in rests if len(rest) and rest.min() < rest.max() and last
    ]
    return len(varying) > 1 and any(
        all(abs(last - summary(rest)) < 2e-4 * abs(last) for last, rest in varying)
        for summary in (np.sum, np.mean)
    )


def _layout_notices(layout: Layout, blocks: Blocks, file: Opened) -> list[str]:
    notices = []
    if len(file.sheets) > 1:
        notices.append(f"The sheet “{file.sheet}” was read, of {listed(file.sheets, 6)}.")
    if layout.skipped:
        notices.append(f"Lines skipped above the table: {layout.skipped:,}.")
    if layout.head.names is None:
        notices.append("No header was found, so the columns are numbered.")
    if layout.head.units:
        notices.append(f"Line {layout.head.units.line:,} was read as units.")
    for what, lines in blocks.skipped.items():
        notices.append(f"Skipped as {what}: line {listed((f'{n:,}' for n in lines), 3)}.")
    return notices


def _from_frame(frame: pd.DataFrame, reading: Reading) -> Found:
    limits.COLUMNS.check(frame.shape[1], "The data frame")
    limits.CELLS.check(frame.size, "The data frame")
    if frame.empty:
        raise LayerscopeError("The data frame is empty.")
    marks, lines = Marks(reading), np.arange(1, len(frame) + 1)
    plans, collectors, dates = [], [], set()
    for number, (name, (_, cells)) in enumerate(
        zip(distinct_names(list(map(str, frame))), frame.items(), strict=True), 1
    ):
        if cells.dtype.kind == "M":
            cells = pd.Series(as_days(cells))
            dates.add(name)
        examples = [] if cells.dtype.kind in "fiu" else list(map(str, cells.dropna()[:400]))
        known = [text for text in examples if not marks.among_numbers(text)]
        declared = "category" if isinstance(cells.dtype, pd.CategoricalDtype) else None
        kind = reading.kind_of(name, number) or declared or kind_of_cells(known)
        kind = "number" if name in dates else kind  # they are days by now
        plans.append(plan := ColumnPlan(name, True, "", kind, "point", known))
        collectors.append(collector_for(plan, reading, marks, len(frame)))
        collectors[-1].add(cells, lines)
    found = _finished("the data frame", plans, collectors, reading, lines, unwatched)
    columns = tuple(replace(c, kind="date") if c.name in dates else c for c in found.table.columns)
    return replace(found, table=replace(found.table, columns=columns))
