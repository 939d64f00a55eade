"""Whether a line names a run's columns. It must give each column one name, and shift none."""

import re
from collections.abc import Iterator
from itertools import pairwise

from layerscope.data.reading.cells import is_blank, number, numbers_among
from layerscope.data.reading.records import COMMENT, WIDE_SPACE, Record, Splitter, sample_records
from layerscope.data.reading.runs import Run

ROW_NAMES = "row names"
_LABEL = re.compile(r"\s*(?:[^\W\d][\w ]{0,24}(?::(?=\s|$)|\s=\s)|[*;](?=\s))\s*")
_LABEL_OF_NAMES = re.compile(r"(?i)data|col|field|name|variable|header|label|format|^\W+$")
_NAME_AND_UNIT = re.compile(r"[^\s(\[]+(?:\s*[(\[].*?[)\]])?")
_PROSE = re.compile(
    r"(?i)(?:^|\s)(?:the|this|these|is|are|was|were|we|our|please|see|by|and|with|for|of)(?:\s|$)"
    r"|\w{4}[.!]$|://|©"
)
"""Names may hold such words, but are then not parted by single spaces."""


def _is_a_sentence(record: Record, run: Run) -> bool:
    """Its commas are followed by spaces. The questions of a survey are names all the same."""
    tightly_cut = run.width > 1 and re.search(r'[,;|]\S|\t|"[,;]', record.text)
    return not tightly_cut and record.reads_as_prose


def fitted(record: Record, run: Run) -> Record | None:
    """The line with one cell for each column, if some way of cutting it gives that."""
    if _is_a_sentence(record, run):
        return None
    for cells in _ways_to_cut(record, run):
        while len(cells) > run.width and is_blank(cells[-1]):
            cells = cells[:-1]
        if len(cells) == run.width or _differs_only_in_padding(cells, record, run):
            return Record(record.line, cells, record.text)
    return None


def _ways_to_cut(record: Record, run: Run) -> Iterator[list[str]]:
    splitter, spaced = run.splitter, run.splitter.separator == "spaces"
    if not (record.commented or spaced):
        labelled = record.cells[0].endswith(":") and len(record.cells) == run.width + 1
        yield record.cells[1:] if labelled else record.cells
        if len(record.cells) == 1:
            yield WIDE_SPACE.split(record.cells[0].strip())
        return
    if not (spaced or record.cells[0]):
        yield record.cells  # the comment sign is a name or a unit, as in "#" for a count
    text = COMMENT.sub("", record.text, count=1) if record.commented else record.text
    if not re.search(r"[\w%°]", text):
        return
    if (label := _LABEL.match(text)) and not re.search(r":(\s|$)", text[label.end() :]):
        text = text[label.end() :]
        is_phrase = run.width < 4 and re.search(r"\w{3} \w{3}|=", text)
        if is_phrase and not _LABEL_OF_NAMES.search(label[0]):
            return  # a setting, such as "Operator: night shift"
    for name in dict.fromkeys(("tab", "semicolon", "comma", splitter.separator)):
        if name != "spaces":
            for each in sample_records(Splitter(name), [text.strip(" ") if spaced else text]):
                if len(each.cells) > 1 or run.width == 1:
                    yield [each.cells[0] or ("#" if record.commented else ""), *each.cells[1:]]
    yield [name.strip('"') for name in WIDE_SPACE.split(text.strip())]
    if not _PROSE.search(text.strip()):
        yield from (each.cells for each in sample_records(Splitter("spaces"), [text]))
        yield _NAME_AND_UNIT.findall(text)
    if splitter.starts and not record.commented:
        yield record.cells


def _differs_only_in_padding(cells: list[str], record: Record, run: Run) -> bool:
    """Rows may end in a separator, or lack a last column that is empty throughout."""
    if len(cells) < run.width:
        return bool(run.used) and len(cells) > run.used[-1]
    delimited = not record.commented and run.splitter.separator not in ("spaces", "none")
    extra = len(cells) - run.width
    as_cut = len(record.cells) >= len(cells)
    return delimited and as_cut and extra < run.width and not _PROSE.search(record.text)


def with_row_names(record: Record, run: Run) -> Record | None:
    """R and pandas give the first column no name. It then holds row numbers or labels."""
    firsts = [each.cells[0] for each in run.records]
    if record.commented or len(record.cells) != run.width - 1 or len(set(firsts)) < len(firsts):
        return None
    if _is_a_sentence(record, run):
        return None
    quoted = record.text.lstrip().startswith('"') and run.records[0].text.startswith('"')
    numbers = [int(text) for text in firsts if text.isdecimal() and len(text) < 10]
    row_numbers = len(numbers) == len(firsts) and min(numbers) <= 10 + len(firsts) // 10
    if run.splitter.separator == "spaces" and not quoted:
        indented = record.text[0].isspace() or (row_numbers and len(record.cells) > 1)
        if not indented or _PROSE.search(record.text) or _LABEL.match(record.text):
            return None
    if not (quoted or row_numbers or 0 not in run.typed) or (run.width < 3 and not quoted):
        return None
    return Record(record.line, [ROW_NAMES, *record.cells], record.text)


def are_names(record: Record, run: Run) -> bool:
    """Words stand where the rows have numbers, and most columns have one."""
    named = sum(not is_blank(record.cell(index)) for index in run.used)
    columns = len(run.used)
    if columns == 2 and is_blank(record.cell(0)):  # a column of row labels needs no name
        columns = 1
    if 2 * named <= columns:
        return False
    sorts = {record.sort(index) for index in run.typed}
    if run.typed and ("word" not in sorts or "number" in sorts):
        return False
    odd_number = r"^[<>~≈]|(^|\s)[-\d.,]+($|\s)"
    if len(run.typed) == 1 and record.line > 1 and re.search(odd_number, record.cell(run.typed[0])):
        return False
    return not run.repeats_a_category(record)


def are_names_with_numbers(record: Record, run: Run) -> bool:
    """For the top line of the data. Names may be numbers, such as years or wavelengths."""
    others = [each for each in run.records if each is not record]
    if not others or len(record.cells) < run.width or record.filled > run.width:
        return False
    if run.repeats_a_category(record):
        return False
    cells = [record.cell(index) for index in run.typed]
    values = numbers_among(cells)
    rising = len(values) > 1 and all(a < b for a, b in pairwise(values))
    falling = len(values) > 1 and all(a > b for a, b in pairwise(values))
    words = [cell for i, cell in zip(run.typed, cells, strict=True) if record.sort(i) == "word"]
    if any(not re.search(r"\d", word) for word in words):
        return True
    if is_blank(record.cells[0]) and all(each.cells[0] for each in others):
        return rising or falling  # the empty corner above an axis
    last = [number(others[-1].cell(index), "point") or 0 for index in run.typed[:3]]
    if rising and values == list(range(len(values))):
        return any(value % 1 for value in last)  # as pandas numbers its columns
    if len(values) == len(cells) > 2 and (rising or falling):
        columns = (numbers_among(each.cell(index) for each in others) for index in run.typed)
        if all(map(_stands_apart, values, columns)):
            return True
    steps = {round(b - a, 9) for a, b in pairwise(values)}
    years = all(value.is_integer() and value >= 200 for value in values)
    labelled = 0 not in run.typed
    rows_like_it = len({round(b - a, 9) for a, b in pairwise(last)}) == 1
    stepped = len(values) > 2 and len(steps) == 1 and (rising or falling)
    return stepped and not rows_like_it and (years or labelled)


def _stands_apart(value: float, rest: list[float]) -> bool:
    return len(rest) > 4 and value - max(rest) > 3 * (max(rest) - min(rest)) > 0
