"""What each column holds, and how its numbers are spelled, worked out from the first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from layerscope.data.reading import cells
from layerscope.data.reading.options import Reading

_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_])[\w./ -]+")
_LIKE_A_POWER = re.compile(r"\d+[eE]\d+")
_DOTTED_CLOCK = re.compile(r"[0-2]?\d\.[0-5]\d\.[0-5]\d")


@dataclass(frozen=True)
class Heading:
    """What a file says of a column, above its cells."""

    name: str = ""
    unit: str = ""
    kind: str | None = None
    role: str = ""


@dataclass(frozen=True)
class ColumnPlan:
    name: str
    named: bool
    unit: str
    kind: str
    """Number or date, or a kind that was chosen or declared, or else "word"."""
    decimal: str | None
    """None where no cell tells."""
    examples: list[str]
    suffix: str = ""
    """A unit that the cells spell out."""
    among_commas: bool = False
    """Whether the file's decimal mark is the comma."""
    clock: bool = False
    """Whether the cells are clock times or durations."""
    role: str = ""


def column_plans(
    headings: Sequence[Heading], samples: Sequence[list[str]], reading: Reading
) -> tuple[list[ColumnPlan], str | None]:
    """Also the decimal mark of the file, if any cell tells."""
    chosen = None if reading.decimal == "auto" else reading.decimal
    votes = [_decimal_votes(sample[:100]) for sample in samples]
    decimal = chosen or _most_common(sum(votes, Counter[str]()))
    has_points = any(_most_common(each) == "point" for each in votes)
    marks, plans = cells.Marks(reading), []
    numbers = _column_numbers(headings, samples)
    names = _distinct_names([heading.name for heading in headings], numbers)
    for index, (name, heading, sample) in enumerate(zip(names, headings, samples, strict=True)):
        known = [cell for cell in sample if not marks.among_numbers(cell)]
        suffix = cells.shared_unit(known[:50])
        if suffix:
            known = [cell.removesuffix(suffix).strip() for cell in known]
        clock = _holds_clocks(name, known[:50])
        kind = reading.kind_of(name, numbers[index]) or heading.kind
        kind = kind or ("number" if clock else kind_of_cells(known))
        unit = heading.unit
        if kind == "number" and known and not unit:
            unit = "s" if clock else suffix or max(map(cells.affix, known[:50]), key=len)
        own_vote = _most_common(_decimal_votes(known[:100]) if suffix else votes[index])
        own_mark = chosen or own_vote or decimal
        # Among decimal commas, 1.250 is a thousand only if nothing speaks for the point.
        if not chosen and own_mark == "comma" and (has_points or own_vote is None):
            two_ways = any("." in text and len(cells.readings(text)) == 2 for text in known[:100])
            own_mark = None if two_ways else own_mark
        plans.append(
            ColumnPlan(
                name,
                not cells.is_blank(heading.name),
                unit,
                kind,
                own_mark,
                known,
                suffix,
                among_commas=decimal == "comma" or (own_mark is None and has_points),
                clock=clock and kind == "number",
                role=heading.role,
            )
        )
    return plans, decimal


def _column_numbers(headings: Sequence[Heading], samples: Sequence[list[str]]) -> list[int]:
    """From 1. What seems to be padding comes last, so that it moves no other column's number."""
    is_padding = [
        all(map(cells.is_blank, (heading.name, *sample)))
        for heading, sample in zip(headings, samples, strict=True)
    ]
    order = sorted(range(len(headings)), key=is_padding.__getitem__)
    numbers = {index: number for number, index in enumerate(order, 1)}
    return [numbers[index] for index in range(len(headings))]


def _decimal_votes(texts: Iterable[str]) -> Counter[str]:
    marked = (text for text in texts if "." in text or "," in text)
    return Counter(next(iter(found)) for text in marked if len(found := cells.readings(text)) == 1)


def _most_common(votes: Counter[str]) -> str | None:
    return votes.most_common(1)[0][0] if votes else None


def _holds_clocks(name: str, known: list[str]) -> bool:
    """Without a name to say so, 18.05.00 could as well be a date."""
    if known and re.search("(?i)time|zeit|ora", name) and all(map(_DOTTED_CLOCK.fullmatch, known)):
        return True
    return 2 * sum(cells.sort_of(text) == "clock" for text in known) > len(known)


def kind_of_cells(known: list[str]) -> str:
    if not known:  # only marks such as "-" or "none", or nothing yet
        return "number"
    by_sort: dict[str, list[str]] = {"number": [], "date": [], "word": [], "clock": [], "gap": []}
    for text in known:
        by_sort[cells.sort_of(cells.masked(text))].append(text)
    if 2 * len(by_sort["date"]) > len(known):
        return "date"
    if _are_codes(by_sort["number"], by_sort["word"]):
        return "word"
    measured = {text for text in by_sort["number"] if not text.isdecimal()}
    if len(set(by_sort["word"])) == 1 and len(measured) > 2:
        return "number"  # the word is likely a mark for a gap, and is asked about
    return "number" if 2 * len(by_sort["number"]) > len(known) else "word"


def _are_codes(numbers: list[str], words: list[str]) -> bool:
    """Tickets such as 113803 and A/5 21171, or wells such as 1E1 and 1F1."""
    codes = {word for word in words if _CODE.fullmatch(word)}
    if codes and all(map(_LIKE_A_POWER.fullmatch, numbers)):
        return True
    whole = all(text.isdecimal() or _LIKE_A_POWER.fullmatch(text) for text in numbers)
    labelled = [code for code in codes if not code[0].isdecimal() or code[-1].isdecimal()]
    return whole and len(labelled) > 1 and len(words) >= 0.05 * len(numbers)


def _distinct_names(names: list[str], numbers: list[int]) -> list[str]:
    found: dict[str, None] = {}
    for number, name in zip(numbers, names, strict=True):
        name = f"column {number}" if cells.is_blank(name) else name
        while name in found:
            name = f"{name} ({number})"
        found[name] = None
    return list(found)
