"""Finding the data: the longest run of lines of one shape, under any way of cutting them.

Two lines have one shape if they have as many cells, with numbers and words in the same places. A
line counts for more the more of it is numbers, so a page of prose does not outweigh a short table.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from layerscope.data.reading.cells import sort_of
from layerscope.data.reading.options import SEPARATORS
from layerscope.data.reading.records import (
    WIDE_SPACE,
    Record,
    Splitter,
    aligned_starts,
    sample_records,
)
from layerscope.progress import Progress

_CUT_WRONGLY = re.compile(r"[\t;|]|^[-+.,\d]+[ ,]+[-+.,\d eEdD]*$|\S,\S|^[-+.\d]+[,;]$")
_ASSIGNS = re.compile(r"\D:(\s|$|[,;])|=")
_BRIDGED = 4
"""A run goes on across fewer than this many other lines, such as a row with a typo in it."""
_NEAR = 0.85


@dataclass(eq=False)
class Run:
    splitter: Splitter
    sample: list[Record]
    """All the sampled lines as this splitter cuts them."""
    records: list[Record] = field(default_factory=list)

    @cached_property
    def width(self) -> int:
        return Counter(len(each.cells) for each in self.records).most_common(1)[0][0]

    @cached_property
    def _sorts(self) -> list[Counter[str]]:
        spread = self.records[:: max(1, len(self.records) // 50)]
        return [Counter(each.sort(index) for each in spread) for index in range(self.width)]

    @cached_property
    def used(self) -> list[int]:
        """The columns that hold anything."""
        return [i for i, sorts in enumerate(self._sorts) if sorts["gap"] < sorts.total()]

    @cached_property
    def typed(self) -> list[int]:
        """The columns of numbers. Sparse ones count only if there are no others."""
        numbers = [i for i, n in enumerate(self._sorts) if n["number"] >= max(1, n["word"])]
        return [
            i for i in numbers if 2 * self._sorts[i]["gap"] <= self._sorts[i].total()
        ] or numbers

    @cached_property
    def line_score(self) -> float:
        """Of an average line: 1 if it is all numbers, and less for words."""
        spread = self.records[:: max(1, len(self.records) // 50)]
        spaces = self.splitter.separator == "spaces" and not self.splitter.wide
        used = self.used[:60] or [0]
        lines = (
            sum(_cell_score(each.masked[i], spaces) if i < len(each.cells) else 1 for i in used)
            for each in spread
        )
        line_score = sum(lines) / len(used) / len(spread)
        if spaces and not {",", ";", "|"}.isdisjoint(self.records[0].cells):
            line_score /= 2  # that mark is the separator
        # A separator within one of several cells may well have been quoted.
        return max(line_score, -0.5) + 0.01 if self.width > 1 else line_score

    @property
    def weight(self) -> float:
        return (
            self.line_score * len(self.records)
            if self.line_score > 0
            else self.line_score / len(self.records)
        )

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.typed) and self.line_score > 0.3

    @cached_property
    def _labels(self) -> dict[int, Counter[str]]:
        return {
            index: Counter(each.cell(index) for each in self.records)
            for index in self.used
            if index not in self.typed
        }

    def repeats_a_category(self, record: Record) -> bool:
        """A name does not come again among its column's values."""
        copies = sum(each.cells == record.cells for each in self.records) if self.typed else 1
        return any(
            record.sort(index) == "word" and labels[record.cell(index)] > max(1, copies)
            for index, labels in self._labels.items()
        )

    def is_row(self, record: Record) -> bool:
        """Whether the line has the shape of this run's rows."""
        if record.commented or len(record.cells) < self.width or record.filled > self.width:
            return False
        if record.is_labelled != self.records[0].is_labelled:
            return False
        if 2 * record.filled <= min(each.filled for each in self.records[:20]):
            return False
        sorts = Counter(record.sort(index) for index in self.typed)
        if sorts["word"] or not self.typed:
            return self.repeats_a_category(record) or (not self.typed and record in self.records)
        return any(record.cell(index).strip("-") for index in self.typed)  # a number, or NA

    def may_be_row(self, record: Record) -> bool:
        """Whether it has some of a row's shape: it may be short, or have a word among numbers."""
        if record.commented or record.is_labelled:
            return False
        spaced_words = self.splitter.separator == "spaces" and len(self.typed) < len(self.used)
        if record.filled > self.width and (record.reads_as_prose or not spaced_words):
            return False
        return "word" not in record.sorts or "number" in record.sorts

    @cached_property
    def likelihood(self) -> int:
        """Of being the table: 3 for numbers, 2 if they may be settings such as `Gain,2`, 1 for
        settings such as `Gain: 2` or `b1 = 500`, and 0 for words."""
        if not self.is_numeric:
            return 0
        if 0 in self._labels and all(_ASSIGNS.search(each.text) for each in self.records[:3]):
            return 1
        own_labels = 0 in self._labels and max(self._labels[0].values()) == 1
        return 2 if own_labels and len(self.typed) == 1 else 3

    @property
    def is_settings(self) -> bool:
        return self.likelihood in (1, 2)


@lru_cache(2**14)
def _cell_score(cell: str, between_spaces: bool) -> float:
    if sort_of(cell) != "word":
        return 1
    if _CUT_WRONGLY.search(cell):
        return -1
    return 0.2 if between_spaces else 0.25  # spaces also part the words of any sentence


def best_runs(lines: Sequence[str], separator: str, after: int, progress: Progress) -> list[Run]:
    """The best-scoring run below line `after`, then near ties from other splitters."""
    runs: list[Run] = []
    for splitter in _cutters(lines, separator):
        progress(0)
        found = runs_of(splitter, sample_records(splitter, lines), after)
        runs += found
        if splitter == Splitter("spaces") and found:
            best = max(found, key=lambda run: (run.likelihood > 1, run.weight))
            for mended in _fallback_splitters(best) if best.typed else ():
                runs += runs_of(mended, sample_records(mended, lines), after)
    numeric = [run for run in runs if run.is_numeric]
    weights = {run: run.weight * (0.001 if _is_preamble(run, numeric) else 1) for run in runs}
    if not weights:
        return []
    most = max(weights.values())
    heaviest = {run.splitter: run for run in sorted(runs, key=lambda run: weights[run])}
    # Uncut, 1,2 is one number, and such a run goes on where names would end another.
    uncut = max(weights, key=lambda run: weights[run]).splitter.separator == "none"
    least = most * (_NEAR / 3 if uncut else _NEAR)
    near = [run for run in runs if heaviest[run.splitter] is run and weights[run] >= least]
    # Among equals the splitters keep their order, in which the likelier come first.
    return sorted(near, key=lambda run: -round(weights[run] / most, 1)) or [
        max(runs, key=lambda run: weights[run])
    ]


def _is_preamble(run: Run, numeric: list[Run]) -> bool:
    """Prose or settings, if a likelier table follows."""
    if run.weight < 0 or run.likelihood == 3:
        return False
    end = run.records[-1].line
    for other in numeric:
        is_a_table = len(other.records) > 1 or (other.line_score > 0.9 and other.width > 1)
        if not is_a_table or other.likelihood <= run.likelihood:
            continue
        if other.records[0].line > end and (other.likelihood == 3 or len(other.records) > 2):
            return True
        # Cut in the wrong way, a table's own lines are words too.
        covers_the_end = other.records[0].line <= end <= other.records[-1].line + _BRIDGED
        cut_better = other.splitter != run.splitter and (run.width == 1 or other.likelihood == 3)
        if covers_the_end and cut_better and not run.is_numeric:
            return True
    return False


def _cutters(lines: Sequence[str], separator: str) -> Iterator[Splitter]:
    text = "\n".join(lines)
    for name, mark in SEPARATORS.items():
        if name == separator or (separator == "auto" and (name == "none" or mark in text)):
            yield Splitter(name)


def _fallback_splitters(run: Run) -> Iterator[Splitter]:
    """For columns between spaces, where cells are blank, hold spaces or have run together."""
    places = [run.sample.index(each) for each in (run.records[0], run.records[-1])]
    for end, step in ((0, -1), (1, 1)):
        while 0 <= (at := places[end] + step) < len(run.sample) and run.may_be_row(run.sample[at]):
            places[end] = at
    near = [each for each in run.sample[places[0] : places[1] + 1] if run.may_be_row(each)]
    widths = {len(each.cells) for each in near}
    if len(widths) > 1:
        yield Splitter(
            "spaces", width=max(run.width, sorted(widths)[-1] if len(widths) == 2 else 0)
        )
        starts = aligned_starts([each.text for each in near])
        if len(starts) >= min(widths):
            yield Splitter("spaces", starts=starts)
    first = run.records[0].text.strip()
    if WIDE_SPACE.search(first) and any(re.search(r"\S \S", each.text) for each in near):
        yield Splitter("spaces", wide=True)


def runs_of(splitter: Splitter, sample: list[Record], after: int = 0) -> list[Run]:
    body = [each for each in sample if each.line > after]
    runs: list[Run] = []
    ends: dict[Run, int] = {}
    """For each run that is still open, the place of its last record."""
    first_seen: dict[tuple[str, ...], int] = {}
    for place, record in enumerate([each for each in body if not each.commented] or body):
        if record.filled < 2 and splitter.separator != "none" and len(record.cells) < 2:
            continue
        seen = first_seen.setdefault(tuple(record.cells), record.line)
        for run, end in list(ends.items()):
            is_repeat = seen < run.records[0].line
            if is_repeat and "number" not in record.sorts and "number" in run.records[-1].sorts:
                ends[run] += 1
            elif place - end > _BRIDGED or _begins_a_table(record, run.records[-1]):
                del ends[run]
        alike = [run for run in ends if _have_one_shape(run.records[-1], record)]
        if not alike:
            runs.append(Run(splitter, sample))
        run = max(alike or runs[-1:], key=lambda each: len(each.records))
        run.records.append(record)
        ends[run] = place
    return runs


def _have_one_shape(a: Record, b: Record) -> bool:
    if len(a.cells) != len(b.cells) and a.filled != b.filled:
        return False
    if a.is_labelled != b.is_labelled:
        return False
    if 2 * min(a.filled, b.filled) <= max(a.filled, b.filled) and a.sorts != b.sorts:
        return False
    if a.sorts == b.sorts:
        return True
    pairs = Counter(zip(a.sorts, b.sorts, strict=False))
    conflicts = pairs["number", "word"] + pairs["word", "number"]
    if "number" in a.sorts or "number" in b.sorts:
        return pairs["number", "number"] > 2 * conflicts
    return True


def _begins_a_table(record: Record, before: Record) -> bool:
    """Different words, in two or more places where the line before has numbers."""
    if "number" in record.sorts or len(record.cells) != len(before.cells):
        return False
    pairs = zip(record.cells, record.sorts, before.sorts, strict=True)
    words = [cell for cell, ours, theirs in pairs if (ours, theirs) == ("word", "number")]
    shared = any(a == b != "" for a, b in zip(record.cells, before.cells, strict=True))
    return len(set(words)) == len(words) > 1 and not shared
