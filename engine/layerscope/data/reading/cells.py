"""What one cell's text means: a gap, a number, a date or a word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from layerscope.data.reading.options import Reading

_GAPS = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>", "\\N"}
_GAPS_AMONG_NUMBERS = {
    *("na", "n.a.", "n.a", "nd", "n.d.", "n/d", "-nan", "none", "nil", "missing", "unknown", "nat"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "*", "??", "#div/0!", "#value!", "#num!"),
    *("#ref!", "#name?", "#null!", "#nv", *(gap.lower() for gap in _GAPS)),
}
"""Among words these could be meant, as with a treatment called "none"."""
_PADDING = re.compile(r"[\s,;\x00]*")
_WITH_UNIT = re.compile(r"([-+−]?[\d.,]+)(?: |(?=°))([^\d\s.,+-]\S{0,7})")
_AFFIXES = "%$€£ "


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’ ]\d{{3}})+)"
    return re.compile(
        rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?", re.ASCII
    )


_NUMBERS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_TO_PYTHON = {
    "point": str.maketrans("dD", "ee", ",'’ "),
    "comma": str.maketrans("dD,", "ee.", ".'’ "),
}
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"),
    *("%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
)
_TIMES = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})([ T]\d\d?:\d\d.*)?"
)


def cleaned(text: str) -> str:
    """Without padding, and with one spelling for accents, spaces and full-width letters."""
    if text.isascii():
        return text.strip(" \t\n\x00")
    narrow = re.sub(
        "[\u00a0\u202f\uff01-\uff5e]", lambda m: unicodedata.normalize("NFKC", m[0]), text
    )
    return unicodedata.normalize("NFC", narrow).strip().strip("\ufeff\u200b\x00")


def is_blank(text: str) -> bool:
    return _PADDING.fullmatch(text) is not None


def readings(text: str) -> dict[str, float]:
    """The number that the text spells under each decimal mark that fits it."""
    text = text.replace("−", "-").replace("–", "-").strip(_AFFIXES)
    return {
        mark: float(text.translate(_TO_PYTHON[mark]))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(text)
    }


def number(text: str, decimal: str) -> float | None:
    found = readings(text)
    return found.get(decimal, next(iter(found.values()), None))


def numbers_among(texts: Iterable[str]) -> list[float]:
    return [n for text in texts if (n := number(text, "point")) is not None]


def shared_unit(texts: list[str]) -> str:
    """The unit that most of the cells spell after their number, as in "39.1 mm"."""
    found = Counter(m[2] for text in texts if (m := _WITH_UNIT.fullmatch(text)) and readings(m[1]))
    unit, count = found.most_common(1)[0] if found else ("", 0)
    return unit if 2 * count > len(texts) else ""


def affix(text: str) -> str:
    """The percent or currency sign of a number."""
    return "".join(sign for sign in _AFFIXES.strip() if sign in text)


@lru_cache(2**16)
def sort_of(text: str) -> str:
    """ "gap", "number", "date" or "word"."""
    if is_blank(text) or text.lower() in _GAPS_AMONG_NUMBERS:
        return "gap"
    if readings(text) or text.lower().lstrip("+-") in ("inf", "infinity"):
        return "number"
    return "date" if _DATE.fullmatch(text) else "word"


def date_formats(text: str, order: str) -> list[str]:
    """Every way in which the text is a date."""
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return ["ISO8601"]
    excluded = {"day-first": "%m", "month-first": "%d/"}.get(order, "none")
    found = []
    for day in _DAYS:
        for time in _TIMES if ":" in text else _TIMES[:1]:
            try:
                datetime.strptime(text, day + time)
            except ValueError:
                continue
            if not day.replace("%d-%m", "%d/").startswith(excluded):
                found.append(day + time)
    return found


class Marks:
    """Which cells are gaps, by custom or by the user's word."""

    def __init__(self, reading: Reading) -> None:
        self.kept = set(reading.keep)
        self.spellings = (_GAPS | set(reading.missing)) - self.kept
        self.codes = numbers_among(reading.missing)

    def among_words(self, text: str) -> bool:
        return text in self.spellings or is_blank(text)

    def among_numbers(self, text: str) -> bool:
        return text in self.spellings or (sort_of(text) == "gap" and text not in self.kept)
