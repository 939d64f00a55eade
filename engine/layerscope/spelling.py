"""How numbers and names are spelled for people, in results that print and in the window."""

import math
import re


def fixed(value: float, decimals: int = 2) -> str:
    """With a true minus sign, and in powers of ten where it would grow wide."""
    value = float(value)  # NumPy's own numbers are far slower to compare and to print
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "∞" if value > 0 else "−∞"
    size = abs(value)
    if size >= 1e5:
        return (
            f"{value:.{max(0, decimals - 2)}e}".replace("e+0", "e")
            .replace("+", "")
            .replace("-", "−")
        )
    if decimals <= 2:  # a card has room for three digits
        decimals = 0 if size >= 99.95 else 1 if size >= 9.995 else decimals
    return f"{value:z.{decimals}f}".replace("-", "−")


def significant(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else fixed(value)
    if 10**digits <= abs(value) < 1e7:
        return f"{value:.0f}".replace("-", "−")
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:z.{digits}g}").replace("-", "−")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Without control characters, which a terminal would act on."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
