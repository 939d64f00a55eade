"""Text formats whose first lines declare their columns, so that nothing needs guessing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from layerscope.data.reading.column_plans import Heading
from layerscope.data.reading.records import Splitter, sample_records
from layerscope.errors import LayerscopeError


@dataclass(frozen=True)
class Declaration:
    format: str
    splitter: Splitter
    headings: list[Heading]
    header_line: int
    first_line: int
    decimal: str = "point"
    repeated: re.Pattern[str] | None = None
    """Matches lines among the rows that are not rows."""


def declaration_in(lines: Sequence[str]) -> Declaration | None:
    for reader in (_arff, _labview, _campbell, _orange):
        if declaration := reader(lines):
            return declaration
    return None


def _cells(line: str, splitter: Splitter) -> list[str]:
    return [cell for each in sample_records(splitter, [line]) for cell in each.cells]


_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:'(.*?)(?<!\\)'|"(.*?)"|([^\s{]+))\s*(\{|\w+)""")
_ARFF_KINDS = {"{": "category", "string": "text", "date": "date"} | dict.fromkeys(
    ("numeric", "real", "integer"), "number"
)


def _arff(lines: Sequence[str]) -> Declaration | None:
    """Weka's format. Its rows are CSV, so only the declarations are read here."""
    statements = [
        (number, text.strip())
        for number, text in enumerate(lines, 1)
        if text.strip() and not text.lstrip().startswith("%")
    ]
    if not (statements and statements[0][1].lower().startswith("@relation")):
        return None
    headings = []
    for place, (number, text) in enumerate(statements):
        if attribute := _ATTRIBUTE.match(text):
            name = (attribute[1] or attribute[2] or attribute[3] or "").replace("\\'", "'")
            if attribute[4].lower() not in _ARFF_KINDS:
                raise LayerscopeError(
                    f"“{name}” is of the type {attribute[4]}, which is no column."
                )
            headings.append(Heading(name, kind=_ARFF_KINDS[attribute[4].lower()]))
        elif text.lower().startswith("@data") and headings:
            rows = "\n".join(text for _, text in statements[place + 1 :])
            if rows.startswith("{"):
                raise LayerscopeError("It is sparse ARFF. In Weka, apply SparseToNonSparse first.")
            quote = re.search(r"""(?m)(?:^|,)\s*(['"])""", rows)
            separator = "comma" if "," in rows or len(headings) == 1 else "spaces"
            splitter = Splitter(separator, quote[1] if quote else "'")
            return Declaration("ARFF", splitter, headings, 0, number + 1)
    return Declaration("ARFF", Splitter("comma"), headings or [Heading()], 0, len(lines) + 1)


def _labview(lines: Sequence[str]) -> Declaration | None:
    """Each segment has settings, with a cell for each channel, and then the names."""
    if not (lines and lines[0].startswith("LabVIEW Measurement")):
        return None
    splitter = Splitter("comma" if "," in lines[0] else "tab")
    settings: dict[str, list[str]] = {}
    decimal = "auto"
    for number, line in enumerate(lines, 1):
        cells = _cells(line, splitter) or [""]
        if cells[0] == "Decimal_Separator":
            decimal = "comma" if line[len(cells[0]) + 1 :].startswith(",") else "point"
        if cells[0] == "X_Value":
            units = ["", *settings.get("Y_Unit_Label", [])][: len(cells)]
            headings = [Heading(*each) for each in zip_longest(cells, units, fillvalue="")]
            settings_line = re.compile(r"(?m)^(?!NaN|Inf)[A-Za-z*].*$")
            return Declaration(
                "LabVIEW", splitter, headings, number, number + 1, decimal, settings_line
            )
        settings[cells[0]] = cells[1:]
    return None


def _campbell(lines: Sequence[str]) -> Declaration | None:
    """A data logger's TOA5: the station, names, units, and how each value was sampled."""
    if len(lines) < 4 or not re.match(r'"?TOA5"?,', lines[0]):
        return None
    names, units = (_cells(line, Splitter("comma")) for line in lines[1:3])
    headings = [Heading(*each) for each in zip_longest(names, units[: len(names)], fillvalue="")]
    return Declaration("TOA5", Splitter("comma"), headings, 2, 5)


_ORANGE_KINDS = {"continuous": "number", "discrete": "category", "string": "text", "time": None}
_ORANGE_ROLES = {"class": "target", "meta": "unused", "ignore": "unused", "weight": "unused"}
_ORANGE_PREFIX = re.compile(r"([cmiCDST]{1,2})#(.*)")


def _orange(lines: Sequence[str]) -> Declaration | None:
    """Names, types and roles on three lines, or on one as in `cD#species`."""
    splitter = Splitter("tab" if lines and "\t" in lines[0] else "comma")
    names, types, flags = (_cells(line, splitter) for line in [*lines[:3], "", "", ""][:3])
    kinds = _ORANGE_KINDS | {word[0]: kind for word, kind in _ORANGE_KINDS.items()}
    roles = _ORANGE_ROLES | {word[0]: role for word, role in _ORANGE_ROLES.items()}
    prefixes = [_ORANGE_PREFIX.fullmatch(name) for name in names]
    if any(prefix and re.search("[CDST]", prefix[1]) and prefix[2] for prefix in prefixes[1:]):
        headings = []
        for name, prefix in zip(names, prefixes, strict=True):
            letters = prefix[1] if prefix else ""
            kind = next((kinds[each.lower()] for each in letters if each.isupper()), None)
            role = next((roles[each] for each in letters if each.islower()), "")
            headings.append(Heading(prefix[2] if prefix else name, "", kind, role))
        return Declaration("Orange's table", splitter, headings, 1, 2, "auto")

    typed = sum(each in kinds for each in types)
    listed_values = sum(" " in each for each in types)
    words = [word for each in flags for word in each.split()]
    if len(lines) < 3 or len(types) > len(names) or not typed or len(flags) > len(names):
        return None
    if typed + listed_values < sum(map(bool, types)) or not all(
        w in roles or "=" in w for w in words
    ):
        return None
    # Single letters may be units, or a row of a table of words.
    spelled_out = any(len(word) > 1 for word in (*words, *filter(kinds.__contains__, types)))
    if not (spelled_out or ("c" in types and splitter.separator == "tab")):
        return None
    headings = []
    for name, kind, flag in zip_longest(names, types, flags, fillvalue=""):
        role = next((roles[word] for word in flag.split() if word in roles), "")
        headings.append(Heading(name, "", "category" if " " in kind else kinds.get(kind), role))
    return Declaration("Orange's table", splitter, headings, 1, 4, "auto")
