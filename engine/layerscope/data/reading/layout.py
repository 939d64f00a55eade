"""How a table lies in its file: as the file declares, or else as its first lines show."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from layerscope import limits
from layerscope.data.reading.cells import is_blank
from layerscope.data.reading.column_plans import ColumnPlan, Heading, column_plans
from layerscope.data.reading.declared import Declaration
from layerscope.data.reading.header import Head, guessed_head, head_at
from layerscope.data.reading.options import SEPARATORS, Reading
from layerscope.data.reading.records import Record, Splitter, sample_records
from layerscope.data.reading.runs import Run, best_runs, runs_of
from layerscope.data.reading.units import bare_unit
from layerscope.errors import LayerscopeError
from layerscope.names import plain
from layerscope.progress import Progress


@dataclass(frozen=True)
class Layout:
    splitter: Splitter
    first_line: int
    columns: list[ColumnPlan]
    decimal: str | None
    least_cells: int
    """A row with fewer cells is short. Columns beyond are padding, or hold rare remarks."""
    sampled_rows: int
    header_line: int = 0
    repeated: re.Pattern[str] | None = None
    """Matches the lines of the header, which may come again among the rows."""
    last_line: int | None = None
    """Where another table follows."""
    tables: tuple[int, ...] = ()
    """The header line of each table, if there seem to be several."""
    separators: tuple[str, ...] = ()
    """Those that fit about equally well, if no header decides between them."""
    padded: bool = True
    """Whether cells begin with spaces."""
    declared: bool = False
    notices: tuple[str, ...] = ()


def declared_layout(declaration: Declaration, lines: Sequence[str], reading: Reading) -> Layout:
    headings, repeated = declaration.headings, declaration.repeated
    limits.COLUMNS.check(len(headings), "The table")
    rows = [
        each
        for each in sample_records(declaration.splitter, lines[declaration.first_line - 1 :])
        if not (each.commented or (repeated and repeated.match(each.text)))
    ]
    if reading.decimal == "auto":
        reading = replace(reading, decimal=declaration.decimal)
    plans, decimal = column_plans(headings, _samples(rows, len(headings)), reading)
    return Layout(
        declaration.splitter,
        declaration.first_line,
        plans,
        decimal,
        _least_cells(plans, rows),
        len(rows),
        declaration.header_line,
        repeated,
        declared=True,
        notices=(f"It was read as {declaration.format}.",),
    )


def guessed_layout(
    lines: Sequence[str], reading: Reading, expected: Iterable[str], progress: Progress
) -> Layout:
    runs = best_runs(lines, reading.separator, reading.header or 0, progress)
    if not runs:
        raise LayerscopeError("It has no rows of data." if any(lines) else "It is empty.")
    limits.COLUMNS.check(runs[0].records[-1].filled, "The table")
    run, head = _with_head(runs, reading.header, {plain(name) for name in expected})
    tables, last_line = _tables_like(run), None
    if reading.header in tables and reading.header != max(tables):
        last_line = run.records[-1].line
    rows = [
        each
        for each in run.sample
        if head.first_line <= each.line <= (last_line or len(lines)) and not each.commented
    ]
    rows = [each for each in rows if run.is_row(each) or run.may_be_row(each)] or rows
    if not rows:
        raise LayerscopeError("It has no rows of data.")

    names = head.names.cells if head.names else []
    limits.COLUMNS.check(sum(not is_blank(name) for name in names), "The table")
    width = max(run.width, len(names))
    units = [bare_unit(cell) for cell in head.units.cells] if head.units else []
    pairs = list(zip_longest(names, units, range(width), fillvalue=""))[:width]
    headings = [Heading(str(name), str(unit)) for name, unit, _ in pairs]
    plans, decimal = column_plans(headings, _samples(rows, width), reading)
    above = [each for each in run.sample if each.line < head.first_line]
    return Layout(
        replace(run.splitter, width=run.width),
        head.first_line,
        plans,
        decimal,
        _least_cells(plans, rows),
        len(run.records) if _is_surely_a_table(run) else 0,
        head.names.line if head.names else 0,
        _any_of([each for each in above[-20:] if not run.is_row(each) or each is head.names]),
        last_line,
        tables=tuple(tables) if reading.header is None and len(tables) > 1 else (),
        separators=() if head.names else _ambiguous_separators(run, runs),
        padded=any(re.search(r"(?:^|[,;|\t]) ", each.text) for each in rows),
        notices=_notices(head, above),
    )


def _with_head(runs: list[Run], header: int | None, expected: set[str]) -> tuple[Run, Head]:
    """Where two ways of cutting do about as well, the one under which names fit is right."""
    found, refusals = [], []
    for run in runs:
        run = _tables_like(run).get(header, run) if header else run
        try:
            head = guessed_head(run, expected) if header is None else head_at(header, run)
        except LayerscopeError as error:
            refusals.append(error)
            continue
        found.append((run, head))
    if not found:
        raise refusals[0]
    for run, head in sorted(found, key=lambda each: each[0].splitter.separator == "none"):
        if run.typed and head.names and head.fits_exactly and len(head.names.cells) >= run.width:
            separator = run.splitter.separator
            if separator in ("spaces", "none") or SEPARATORS[separator] in head.names.text:
                return run, head
    # 1,05 is no pair of whole numbers.
    if found[0][0].splitter.separator == "comma" and found[0][1].names is None:
        padded = any(re.fullmatch(r"0\d+", each.cells[-1]) for each in found[0][0].records)
        single = [each for each in found if each[0].splitter.separator == "none"]
        if padded and single:
            return single[0]
    return found[0]


def _is_surely_a_table(run: Run) -> bool:
    """Prose and settings can fill a whole sample too."""
    if run.is_numeric:
        return not run.is_settings
    return run.splitter.separator not in ("spaces", "none") and not run.records[0].reads_as_prose


def _ambiguous_separators(run: Run, runs: list[Run]) -> tuple[str, ...]:
    """`plot 1,25` is a label and a whole number, or a word and a number with a decimal comma."""
    splitters = {each.splitter for each in runs if each.is_numeric}
    pair = Splitter("comma"), Splitter("spaces")
    if ", " in run.records[0].text:
        return ()
    return ("comma", "spaces") if run.splitter in pair and splitters.issuperset(pair) else ()


def _tables_like(run: Run) -> dict[int, Run]:
    """By their header lines, the runs of numbers that have names of their own and are not tiny."""
    if len(run.typed) < 2:
        return {}
    tables: dict[int, Run] = {}
    seen = set()
    for other in runs_of(run.splitter, run.sample):
        sizeable = len(other.records) >= max(3, len(run.records) // 10) and len(other.typed) > 1
        if not (sizeable or other.records[0] is run.records[0]) or other.is_settings:
            continue
        names = guessed_head(other, set()).names
        if names and tuple(names.cells) not in seen and "number" not in names.sorts:
            seen.add(tuple(names.cells))
            tables[names.line] = other
    return tables


def _samples(rows: list[Record], width: int) -> list[list[str]]:
    return [[each.cells[i] for each in rows if i < len(each.cells)] for i in range(width)]


def _least_cells(plans: list[ColumnPlan], rows: list[Record]) -> int:
    """Last columns that most rows lack are optional, if they are empty or hold words."""
    usual = Counter(len(each.cells) for each in rows).most_common(1)[0][0] if rows else 0
    needed = [
        count
        for count, plan in enumerate(plans, 1)
        if (plan.examples and plan.kind == "number")
        or (count <= usual and (plan.named or plan.examples))
    ]
    return max(needed, default=1)


def _any_of(records: list[Record]) -> re.Pattern[str] | None:
    texts = {r"[ \t]+".join(map(re.escape, each.text.split())) for each in records}
    short = sorted(text for text in texts if len(text) < 50_000)
    return re.compile(rf"(?m)^[ \t\f]*(?:{'|'.join(short)})[ \t]*$") if short else None


def _notices(head: Head, above: list[Record]) -> tuple[str, ...]:
    notices = []
    top = head.names.line if head.names else head.first_line
    if skipped := sum(each.line < top for each in above):
        notices.append(f"Lines skipped above the table: {skipped:,}.")
    if head.names is None:
        notices.append("No header was found, so the columns are numbered.")
    if head.units:
        notices.append(f"Line {head.units.line:,} was read as units.")
    notices += [f"Line {line:,} was skipped as a note on the columns." for line in head.notes]
    return tuple(notices)
