"""Telling a line of units, or of types, from a line of names."""

import re
from collections.abc import Sequence

from layerscope.data.reading.cells import is_blank

_PREFIXED = (
    r"[pnuµμmcdhkMGT]?(?:m|g|s|Hz|N|Pa|J|W|Wh|V|A|Ah|K|T|C|F|Ω|[Oo]hm|eV|[lL]|mol|M|bar|rad|S|B)"
)
_NAMED = (
    r"%|°\w?|deg\w*|sec\w*|min|h|hr|yr|ppm|ppb|ppt|rpm|psi|psu|atm|dB|fm|Å|in|ft|lbs?|mph|kt"
    r"|a\.u\.|units?|USD|EUR|[$€£]|1|-|n/a|mmHg|cal|kcal|hours|hrs|days|years|yrs|minutes|counts|#|bits"
    r"|(?i:deg|volts?|amps?|watts?|met(?:er|re)s?|celsius|kelvin|newtons?|percent|lit(?:er|re)s?)"
)
_FACTOR = rf"(?:{_PREFIXED}|{_NAMED})(?:\^?-?\d|[²³]|⁻[¹²³])?"
_UNIT = re.compile(rf"[\[(].*[\])]|{_FACTOR}(?:[/*·. ]{_FACTOR})*")
_TYPE = re.compile(
    r"(?i)(?:u?int|float)\d*|integer|real|double|numeric|number|string|text|char|bool(?:ean)?"
    r"|\d+[sdn]|avg|smp"
)


def are_units(cells: Sequence[str]) -> bool:
    return _mostly(_UNIT, cells)


def are_types(cells: Sequence[str]) -> bool:
    return _mostly(_TYPE, cells)


def _mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return 3 * sum(pattern.fullmatch(cell) is not None for cell in filled) >= 2 * len(filled)


def bare_unit(cell: str) -> str:
    unit = cell.strip("[]() ")
    return "" if unit in ("-", "1") else unit
