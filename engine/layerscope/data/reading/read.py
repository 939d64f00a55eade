"""From a file, pasted cells or a data frame to a table, with its guesses and open questions."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.reading import totals
from layerscope.data.reading.blocks import Blocks
from layerscope.data.reading.cells import Marks
from layerscope.data.reading.collectors import Collector, Numbers, collector_for
from layerscope.data.reading.declared import declaration_in
from layerscope.data.reading.found import ReadResult, assembled
from layerscope.data.reading.frames import from_frame
from layerscope.data.reading.layout import Layout, declared_layout, guessed_layout
from layerscope.data.reading.options import Answer, Pasted, Question, Reading
from layerscope.data.reading.sources import Opened, opened
from layerscope.errors import LayerscopeError
from layerscope.names import listed
from layerscope.progress import Progress, between, unwatched

Source = str | os.PathLike[str] | Pasted | pd.DataFrame
_SAMPLES = ((400, 60_000), (3000, 600_000), (12_000, 2_000_000))
"""Lines and characters to guess from. A larger sample follows one with too few rows."""
_ENOUGH = 0.5
"""The share of a sample that must be rows of numbers, since settings can fill many lines too."""


def read(
    source: Source,
    reading: Reading | None = None,
    progress: Progress = unwatched,
    expected: Iterable[str] = (),
) -> ReadResult:
    """`expected` names columns that the header should have, which helps to find it.

    It is for a table to predict for, which therefore loses no row without a label that says why.
    """
    reading, expected = reading or Reading(), list(expected)
    if isinstance(source, pd.DataFrame):
        return from_frame("the data frame", source, reading, progress, training=not expected)
    if not isinstance(source, str | os.PathLike | Pasted):
        raise LayerscopeError("A table must be a file's path or a pandas DataFrame.")
    origin = source if isinstance(source, Pasted) else Path(source)
    try:
        with opened(origin, reading, progress) as file:
            if reading.sheet is not None and not (isinstance(file, Opened) and file.sheet):
                raise LayerscopeError("Only a workbook has sheets.")
            if isinstance(file, pd.DataFrame):
                return from_frame(origin.name, file, reading, progress, training=not expected)
            return _from_text(origin.name, file, reading, progress, expected)
    except LayerscopeError as error:
        raise LayerscopeError(f"{origin.name} cannot be read. {error}") from None


def _from_text(
    name: str, file: Opened, reading: Reading, progress: Progress, expected: list[str]
) -> ReadResult:
    wanted = replace(reading, separator="tab") if file.sheet else reading
    layout = _layout_of(file, wanted, expected, progress)
    limits.CELLS.check((file.lines - layout.first_line + 1) * len(layout.columns), "It")

    file.utf8.seek(0)
    marks = Marks(reading)
    blocks = Blocks(layout, marks)
    collectors = [collector_for(plan, reading, marks, file.lines + 1) for plan in layout.columns]
    row_lines: list[Array] = []

    def collect(frame: pd.DataFrame, lines: Array) -> None:
        row_lines.append(lines)
        limits.CELLS.check(sum(map(len, row_lines)) * layout.least_cells, "It")
        share = 0.9 * min(1, file.utf8.tell() / file.size)
        for collector, (_, cells) in zip(collectors, frame.items(), strict=True):
            progress(share)
            collector.add(cells, lines)

    for frame, lines in blocks.read(file.utf8):
        collect(frame, lines)
    questions = _settle_last_rows(blocks, layout, collectors, reading, labelled_only=bool(expected))
    if blocks.last_rows:
        collect(*blocks.parsed(blocks.last_rows))
    if not row_lines:
        raise LayerscopeError("It has no rows of data.")

    stretch = between(progress, 0.9, 1)
    found = assembled(
        name, layout.columns, collectors, reading, np.concatenate(row_lines), stretch, not expected
    )
    understood = replace(
        wanted,
        sheet=file.sheet,
        encoding=file.encoding,
        header=layout.header_line,
        separator=layout.splitter.separator,
        decimal=layout.decimal or "point",
    )
    notices = (*_layout_notices(layout, blocks, file), *found.table.notices)
    questions = [*_layout_questions(layout, blocks, reading), *questions, *found.questions]
    return ReadResult(replace(found.table, notices=notices), understood, questions, file.sheets)


def _layout_of(file: Opened, reading: Reading, expected: list[str], progress: Progress) -> Layout:
    lines: list[str] = []
    size, header = 0, reading.header or 0
    for most_lines, most_characters in _SAMPLES:
        is_whole = False
        while len(lines) < header + most_lines and (
            size < most_characters or len(lines) < header + 12
        ):
            raw = file.utf8.readline(4 * limits.LINE.most + 4)
            if is_whole := not raw:
                break
            line = raw.decode(errors="strict" if raw.endswith(b"\n") else "ignore")
            line = line.replace("\r\n", "\n")  # so that the limit is the same on Windows
            limits.LINE.check(len(line), f"Line {len(lines) + 1:,}")
            lines.append(line.rstrip("\r\n").removeprefix("\ufeff"))
            size += len(line)
        declaration = declaration_in(lines) if reading.header is None else None
        if declaration and reading.separator in ("auto", declaration.splitter.separator):
            layout = declared_layout(declaration, lines, reading)
            is_sure = layout.sampled_rows > 0
        else:
            layout = guessed_layout(lines, reading, expected, progress)
            is_sure = layout.sampled_rows >= _ENOUGH * (len(lines) - header)
        if is_whole or is_sure:
            break
    return layout


def _settle_last_rows(
    blocks: Blocks,
    layout: Layout,
    collectors: list[Collector],
    reading: Reading,
    labelled_only: bool,
) -> list[Question]:
    """Takes totals out of the rows that `blocks` held back."""
    if layout.declared or reading.totals == "keep" or not blocks.last_rows:
        return []
    if not any(totals.may_be_total(r.cells, max(map(len, collectors))) for r in blocks.last_rows):
        return []
    above = {i: each.known() for i, each in enumerate(collectors) if isinstance(each, Numbers)}
    verdicts = [
        totals.classify_line(blocks.fitted(r), layout.columns, above, labelled_only)
        for r in blocks.last_rows
    ]
    if reading.totals == "skip":
        verdicts = ["total" if each == "unclear" else each for each in verdicts]
    if "total" in verdicts:  # the lines below one total are more of them
        start = verdicts.index("total")
        blocks.skipped["a total"] += [each.line for each in blocks.last_rows[start:]]
        del blocks.last_rows[start:]
    elif "unclear" in verdicts:
        line = blocks.last_rows[verdicts.index("unclear")].line
        answers = Answer("Skip it", "totals", "skip"), Answer("It is a row", "totals", "keep")
        return [
            Question(f"Line {line:,} is called a total, but the rows do not add up to it.", answers)
        ]
    return []


def _layout_questions(layout: Layout, blocks: Blocks, reading: Reading) -> list[Question]:
    questions = []
    if starts := layout.tables[:4]:
        answers = tuple(Answer(f"Start at line {line:,}", "header", line) for line in starts)
        count = "two" if len(layout.tables) == 2 else "several"
        lines = listed(f"{line:,}" for line in starts)
        questions.append(
            Question(f"There seem to be {count} tables, with names on lines {lines}.", answers)
        )
    if layout.separators:
        answers = tuple(Answer(f"By {each}", "separator", each) for each in layout.separators)
        questions.append(Question("The lines can be cut into cells in two ways.", answers))
    if blocks.short and reading.short_rows != "fill":
        said = f"Line {blocks.short[0]:,} has fewer cells than the table has columns"
        if len(blocks.short) > 1:
            said += f", and so have {len(blocks.short) - 1:,} more"
        questions.append(
            Question(f"{said}.", (Answer("Their last cells are gaps", "short_rows", "fill"),))
        )
    return questions


def _layout_notices(layout: Layout, blocks: Blocks, file: Opened) -> list[str]:
    notices = list(layout.notices)
    if len(file.sheets) > 1:
        notices.insert(0, f"The sheet “{file.sheet}” was read, of {listed(file.sheets, 6)}.")
    for what, lines in blocks.skipped.items():
        notices.append(f"Skipped as {what}: line {listed((f'{n:,}' for n in sorted(lines)), 3)}.")
    return notices
