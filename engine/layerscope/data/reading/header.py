"""Looking upward from the data for its first row, its names and its units."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate

from layerscope.data.reading.cells import is_blank
from layerscope.data.reading.names import (
    ROW_NAMES,
    are_names,
    are_names_with_numbers,
    fitted,
    with_row_names,
)
from layerscope.data.reading.records import COMMENT, Record
from layerscope.data.reading.runs import Run
from layerscope.data.reading.units import are_types, are_units
from layerscope.errors import LayerscopeError
from layerscope.names import plain

_MOST_HEADER_LINES = 8
_SETTING = re.compile(
    r"(?i).*[:=]|(?:operator|user|instrument|title|comments?|author|project|file|serial|device"
    r"|notes?|experiment|gain|version|description)(?: name)?"
)


@dataclass(frozen=True)
class Head:
    first_line: int
    """Of the data."""
    names: Record | None = None
    units: Record | None = None
    notes: tuple[int, ...] = ()
    """Other lines between the names and the data."""

    @property
    def fits_exactly(self) -> bool:
        return self.names is not None and self.names.cells[0] != ROW_NAMES


def guessed_head(run: Run, expected: set[str]) -> Head:
    """`expected` has plain names that the header is known to hold."""
    top = _first_row(run)
    above = [each for each in run.sample if each.line < top.line]
    if expected:
        for record in [*reversed(above), top]:
            names = _as_names(record, run)
            if names and expected <= {plain(cell) for cell in names.cells}:
                return _below(names, run)
    if not run.typed:
        return _among_words(top, above, run)
    block = _header_lines(above, run)
    if names := _chosen_names(block, above, run):
        return _below(names, run, block)
    if above and _belongs_on_top(above, top, run):
        top = above[-1]
    if are_names_with_numbers(top, run):
        return _below(top, run)
    return Head(top.line)


def _belongs_on_top(above: list[Record], top: Record, run: Run) -> bool:
    """Whether the line over the first sure row is a row with a typo, or names with numbers."""
    record = above[-1]
    wide_enough = len(record.cells) >= max(2, run.width - 1) or run.width == 1
    adjoins = record.line == top.line - 1
    return (
        adjoins
        and wide_enough
        and run.may_be_row(record)
        and not _is_setting(record, above[:-1], run)
    )


def head_at(line: int, run: Run) -> Head:
    """With the names of the line that the user chose, or none for line 0."""
    if not line:
        return Head(_first_row(run).line)
    record = next((each for each in run.sample if each.line == line), None)
    if record is None:
        return Head(line + 1)
    names = _as_names(record, run)
    if names is None and run.splitter.separator != "spaces" and not record.commented:
        names = record  # with separators, each name stands over its own column
    if names is None:
        raise LayerscopeError(
            f"Line {line:,} does not have one name for each of the {run.width:,} columns. "
            "To number the columns instead: --header=0."
        )
    return _below(names, run, _header_lines([e for e in run.sample if e.line <= line], run))


def _as_names(record: Record, run: Run) -> Record | None:
    return fitted(record, run) or with_row_names(record, run)


def _first_row(run: Run) -> Record:
    """A run may have begun late, after rows with gaps or typos in them."""
    top = next((each for each in run.records if run.is_row(each)), run.records[0])
    above = [each for each in run.sample if each.line < top.line and not each.commented]
    for place in reversed(range(len(above))):
        record = above[place]
        if run.is_row(record):
            top = record
        elif not run.may_be_row(record) and all(
            each.cells != record.cells for each in above[:place]
        ):
            break
    return top


def _among_words(top: Record, above: list[Record], run: Run) -> Head:
    """Where all is words, the first line has the names, unless its words come again below."""
    if are_names(top, run):
        comment = _as_names(above[-1], run) if above and above[-1].commented else None
        if comment is None or len(set(top.cells)) == len(top.cells):
            return _below(top, run)
    names = _as_names(above[-1], run) if above else None
    return _below(names, run) if names and are_names(names, run) else Head(top.line)


def _header_lines(above: list[Record], run: Run) -> list[Record]:
    """The lines without numbers that stand over the data and fit it, from the top down."""
    block: list[Record] = []
    skipped = 0
    # A comment can name the columns only if no plain line does.
    for commented in (False, True):
        for record in reversed(above):
            if record.commented and not (commented and re.search(r"\w", record.text)):
                continue
            names = _as_names(record, run)
            words = COMMENT.sub("", record.text, count=1).split()
            if names and ("number" not in names.sorts or are_names(names, run)):
                if block and names.line < block[0].line - 2:
                    break
                block.insert(0, names)
            elif run.may_be_row(record) and not block:
                continue
            elif are_units(record.cells if names else words) and skipped < 2:
                skipped += 1
            else:
                break
            if len(block) == _MOST_HEADER_LINES:
                break
        if any(are_names(each, run) and not are_units(each.cells) for each in block):
            break
        plain_block, block = block, []
        if commented or not any(each.commented for each in above):
            return plain_block
    return block


def _chosen_names(block: list[Record], above: list[Record], run: Run) -> Record | None:
    """Of several lines that fit, the names come before notes and units, and after group names."""
    fitting = [
        each
        for each in block
        if are_names(each, run)
        and not _is_setting(each, [e for e in above if e.line < each.line], run, block)
    ]
    worded = [each for each in fitting if not (are_units(each.cells) or are_types(each.cells))]
    if not worded:
        return fitting[0] if fitting else None  # names such as T and V are units too
    if fitting[0] is not worded[0] and _name_score(fitting[0], run) > _name_score(worded[0], run):
        return fitting[0]
    # Lines that a blank line or a ruler sets apart from the rest are titles.
    together = worded[-1:]
    for record in reversed(worded[:-1]):
        between = [each for each in block if record.line <= each.line < together[0].line]
        adjoins = len(between) == together[0].line - record.line
        if adjoins and not record.commented and not _is_a_title(record, together[0]):
            together.insert(0, record)
    if run.splitter.separator == "spaces":  # any title of as many words fits, so the lowest wins
        together.reverse()
    return max(together, key=lambda each: _name_score(each, run))


def _is_a_title(record: Record, below: Record) -> bool:
    """`Results, first draft` has a space after its comma, and the line below has none."""
    return ", " in record.text and ", " not in below.text and '"' not in record.text


def _name_score(record: Record, run: Run) -> tuple[int, int]:
    """How many different names a line gives, and then how few of them are phrases."""
    names = {record.cell(index) for index in run.used} - {""}
    return len(names), -sum(len(re.sub(r"[(\[].*", "", name).split()) > 1 for name in names)


def _is_setting(
    record: Record, above: list[Record], run: Run, block: list[Record] | None = None
) -> bool:
    """`Operator,night shift` fits a table of two columns, and is no header."""
    if record.filled != 2:
        return False
    follows_one = bool(above) and above[-1].line == record.line - 1 and above[-1].filled == 2
    if block is None:
        return follows_one or _SETTING.fullmatch(record.cells[0]) is not None
    later = [each for each in block if each.line > record.line and not are_units(each.cells)]
    in_a_list = follows_one and all(each.line != above[-1].line for each in block)
    return bool(later) and (in_a_list or _SETTING.fullmatch(record.cells[0]) is not None)


def _below(names: Record, run: Run, block: list[Record] | None = None) -> Head:
    """The head with these names. Lines of units, types or notes may follow them."""
    upper = next((each for each in block or () if each.line == names.line - 1), None)
    after = [each for each in run.sample if each.line > names.line][:_MOST_HEADER_LINES]
    lower = fitted(after[0], run) if after and after[0].line == names.line + 1 else None
    if joined := _joined(upper, names, run):
        names = joined
    elif joined := _joined(names, lower, run):
        names, after = joined, after[1:]
    if joined and after and _is_index_name(after[0], names):
        names = replace(names, cells=[after[0].cells[0], *names.cells[1:]])
        return Head(after[0].line + 1, names)

    head = Head(names.line + 1, names)
    for record in after if run.typed else ():
        if run.is_row(record) and not are_units(record.cells):
            break
        cut = fitted(record, run) or _under_names(record, names, run)
        if cut and head.units is None and _is_units_line(cut, run):
            head = replace(head, units=cut, first_line=record.line + 1)
        elif record.commented:
            continue
        elif "number" not in record.sorts and _is_note(cut or record, run):
            head = replace(head, notes=(*head.notes, record.line), first_line=record.line + 1)
        else:
            break
    return head


def _under_names(record: Record, names: Record, run: Run) -> Record | None:
    """Between spaces, a line that gives only some units puts each under its column's name."""
    spans = [each.span() for each in re.finditer(r"\S+", names.text)][-run.width :]
    if run.splitter.separator != "spaces" or len(spans) != run.width:
        return None
    cells = [""] * run.width
    for word in re.finditer(r"[^\s#]+", record.text):
        under = [
            i for i, (start, end) in enumerate(spans) if start < word.end() > word.start() < end
        ]
        if len(under) != 1 or cells[under[0]]:
            return None
        cells[under[0]] = word[0]
    return Record(record.line, cells, record.text)


def _is_units_line(record: Record, run: Run) -> bool:
    if set(record.cells) - {""} == {"-"}:
        return True
    sorts = {record.sort(index) for index in run.typed if record.cell(index) != "1"}
    over_numbers = [record.cell(index) for index in run.typed]
    is_units = are_units(record.cells) or are_units(over_numbers)
    return (
        "word" in sorts
        and "number" not in sorts
        and is_units
        and not run.repeats_a_category(record)
    )


def _is_note(record: Record, run: Run) -> bool:
    """A row may have one word among its numbers, or the same word in several, but no more."""
    if "number" in record.sorts or run.repeats_a_category(record):
        return False
    words = {record.cell(index) for index in run.typed if record.sort(index) == "word"}
    return len(words) > 1 or (bool(words) and (are_types(record.cells) or are_units(record.cells)))


def _joined(upper: Record | None, lower: Record | None, run: Run) -> Record | None:
    """Two header lines as one, where only together they tell the columns apart."""
    if not (upper and lower and are_names(lower, run)) or len(upper.cells) != len(lower.cells):
        return None
    if "number" in upper.sorts or upper.filled < 2 or are_units(lower.cells):
        return None
    groups = accumulate(upper.cells, _latest_filled)
    pairs = zip(groups, upper.cells, lower.cells, strict=True)
    cells = [f"{group} {name}".strip() if own or name else "" for group, own, name in pairs]
    alone = ([each for each in line.cells if not is_blank(each)] for line in (upper, lower))
    enough = any(len(set(names)) >= len(run.used) for names in alone)
    repeats = len({*filter(None, lower.cells)}) < lower.filled
    if enough or not repeats or len({*filter(None, cells)}) < sum(map(bool, cells)):
        return None
    return Record(lower.line, cells, lower.text)


def _latest_filled(before: str, cell: str) -> str:
    return cell or before


def _is_index_name(record: Record, names: Record) -> bool:
    """Under two header lines, pandas gives the name of the index a line of its own."""
    return record.filled == 1 and record.sorts[0] == "word" and not names.cells[0]
