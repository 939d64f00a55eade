"""What one cell's text means: a gap, a number, a date or a word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from layerscope.data.reading.options import Reading

_GAPS = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>", "\\N"}
GAPS_AMONG_NUMBERS = {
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
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


NUMBERS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_TO_PYTHON = {
    "point": str.maketrans("", "", ",'’ "),
    "comma": str.maketrans(",", ".", ".'’ "),
}
RESPELLINGS = (
    (r"^\(([\d.,][^()]*)\)$", r"-\1"),  # an accountant's negative
    (r"^([\d.,]*\d)-$", r"-\1"),
    (r"^([-+]?\d*[.,]\d*)[dD]([-+]?\d+)$", r"\1e\2"),  # Fortran's double precision
    (r"^([-+]?\d+)[dD]([-+]\d+)$", r"\1e\2"),
    (r"^([-+]?\d?\.\d{3,})([-+]\d{3})$", r"\1e\2"),  # it drops the E from a long exponent
)
_RESPELLED = re.compile("|".join(pattern for pattern, _ in RESPELLINGS))
CLOCK = re.compile(
    r"(?i)(?P<sign>-)?(?:(?P<days>\d{1,6}) ?d(?:ays?)?,? ?)?(?P<first>\d{1,6}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?(?: ?(?P<half>[ap])m)?",
    re.ASCII,
)
DURATION = re.compile(
    r"(?i)(?=PT|.*\d\D+\d)(?:PT)?(?:(\d{1,6}) ?h(?:rs?)? ?)?(?:(\d{1,6}) ?m(?:in)? ?)?"
    r"(?:(\d{1,6}(?:\.\d+)?) ?s(?:ec)?)?(?<=[a-z])(?<!T)",
    re.ASCII,
)
_DIGITS_ALIKE = str.maketrans("023456789", "1" * 9)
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
    if _RESPELLED.match(text):
        for pattern, plainly in RESPELLINGS:
            text = re.sub(pattern, plainly, text)
    return {
        mark: float(text.translate(_TO_PYTHON[mark]))
        for mark, pattern in NUMBERS.items()
        if pattern.fullmatch(text)
    }


def number(text: str, decimal: str) -> float | None:
    found = readings(text)
    return found.get(decimal, next(iter(found.values()), None))


def seconds(text: str) -> float | None:
    """Of a clock time or a duration. 12:30 is in hours and minutes, but 12:30.5 is not."""
    if found := DURATION.fullmatch(text):
        return sum(float(n or 0) * s for n, s in zip(found.groups(), (3600, 60, 1), strict=True))
    if not (found := CLOCK.fullmatch(text.replace(".", ":") if text.count(".") == 2 else text)):
        return None
    hours, minutes, rest = (int(found[name] or 0) for name in ("first", "second", "third"))
    if found["fraction"] and not found["third"]:
        hours, minutes, rest = 0, hours, minutes
    if found["half"]:
        hours = hours % 12 + (12 if found["half"].lower() == "p" else 0)
    total = ((int(found["days"] or 0) * 24 + hours) * 60 + minutes) * 60 + rest
    total_seconds = total + float((found["fraction"] or "0").replace(",", "."))
    return -total_seconds if found["sign"] else total_seconds


def masked(text: str) -> str:
    """With every digit a 1, so that what is worked out for one cell serves for many."""
    return text if text.startswith("#") else text.translate(_DIGITS_ALIKE)  # but #DIV/0! stays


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
    """ "gap", "number", "date", "clock" or "word"."""
    if not text.strip("*") or is_blank(text) or text.lower() in GAPS_AMONG_NUMBERS:
        return "gap"
    if readings(text) or text.lower().lstrip("+-") in ("inf", "infinity"):
        return "number"
    if CLOCK.fullmatch(text) or DURATION.fullmatch(text):
        return "clock"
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
    """Which cells are gaps, by convention or by the user's choice."""

    def __init__(self, reading: Reading) -> None:
        self.kept = set(reading.keep)
        self.spellings = (_GAPS | set(reading.missing)) - self.kept
        self.codes = numbers_among(reading.missing)

    def among_words(self, text: str) -> bool:
        return text in self.spellings or is_blank(text)

    def among_numbers(self, text: str) -> bool:
        return text in self.spellings or (sort_of(masked(text)) == "gap" and text not in self.kept)
