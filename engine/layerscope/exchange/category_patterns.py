"""Regular expressions with which an ONNX graph finds a cell's category, as `predict` does.

ONNX cannot trim text, and its operator for letter case needs a locale that many machines lack.
The syntax is RE2's, as RegexFullMatch has it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from layerscope.data.reading.cells import Marks
from layerscope.data.reading.options import Reading
from layerscope.data.table import spelled
from layerscope.model.preparation import Preparation
from layerscope.model.variable import GAP, UNSEEN, Variable, category_key

Patterns = list[tuple[str, int]]
"""Each with a place among the categories. The first that matches a whole cell wins."""
_SPACE = r"[\s\p{Z}\x{0}\x{200b}\x{feff}]"
_TO_FULL_WIDTH = 0xFEE0


def category_patterns(preparation: Preparation) -> dict[str, Patterns]:
    marks = Marks(Reading(missing=preparation.missing_marks, keep=preparation.kept_values))
    return {each.name: _patterns(each, marks) for each in preparation.inputs if each.categories}


def _patterns(variable: Variable, marks: Marks) -> Patterns:
    categories, gap = variable.categories or (), variable.place_of(GAP)
    gaps = sorted(marks.spellings)
    keys = Counter(map(category_key, (*categories, *gaps)))
    exact, loose = [], []
    for place, label in enumerate(categories):
        if label == GAP:
            continue
        key = category_key(label)
        if keys[key] > 1:
            exact.append((_any_of(map(_literal, _unicode_forms(label))), place))
        if variable.loose_places.get(key) == place:
            loose.append((_any_of(_loose_forms(label)), place))
    marked = _any_of([*map(_literal, gaps), rf"(?:{_SPACE}|[,;])*"])
    # onnxruntime turns Python's None into its name, and pandas turns -200 into -200.0.
    converted = _any_of(["None", *map(_number, marks.codes)])
    return [*exact, (marked, gap), *loose, (converted, gap), ("(?s).*", UNSEEN)]


def _any_of(patterns: Iterable[str]) -> str:
    return f"{_SPACE}*(?:{'|'.join(dict.fromkeys(patterns))}){_SPACE}*"


def _unicode_forms(text: str) -> list[str]:
    return [text, unicodedata.normalize("NFD", text)]


def _loose_forms(label: str) -> list[str]:
    key = category_key(label)
    words = _unicode_forms(label.strip().removesuffix(".") or label) + _unicode_forms(key)
    forms = [rf"(?i:{f'{_SPACE}+'.join(map(_literal, word.split()))})\.?" for word in words]
    try:
        return [*forms, _number(float(key))]
    except ValueError:
        return forms


def _number(value: float) -> str:
    """With any zeros before and after it."""
    parts = re.fullmatch(r"(-?)(\d+)\.?(\d*)", spelled(value))
    if parts is None:
        return _literal(repr(value))
    sign, whole, fraction = parts.groups()
    start = (sign or r"\+?") + "0*"
    if fraction:
        return rf"{start}{whole.lstrip('0')}\.{fraction}0*"
    return rf"{start}{whole}(?:\.0*)?"


def _literal(text: str) -> str:
    """The reader takes a full-width letter for the ordinary one."""
    parts = []
    for letter in text:
        own = letter if letter.isascii() and letter.isalnum() else rf"\x{{{ord(letter):x}}}"
        wide = chr(ord(letter) + _TO_FULL_WIDTH) if "!" <= letter <= "~" else ""
        parts.append(f"[{own}{wide}]")
    return "".join(parts)
