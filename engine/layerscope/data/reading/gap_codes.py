"""Numbers such as −200 or −9999 that probably stand for a missing value."""

import re
from collections.abc import Sequence

import numpy as np

from layerscope.data.reading.cells import number
from layerscope.data.reading.options import Answer, Question
from layerscope.data.table import Column, spelled
from layerscope.names import listed

_NINES = re.compile(r"-?99+(\.9+|\.25)?|-?3276[78]|65535|-?[\d.]+e\+[23]\d")


def suspected_gaps(columns: Sequence[Column], kept: Sequence[str]) -> list[Question]:
    ends: dict[float, list[Column]] = {}
    suspects = set()
    settled = {0, *(number(text, "point") for text in kept)}
    for column in columns:
        if column.kind != "number" or column.missing == len(column.values):
            continue
        for end in set(column.ends) - settled:
            ends.setdefault(end, []).append(column)
            if end not in suspects and _is_code(end, column):
                suspects.add(end)
    return [_question(code, ends[code]) for code in sorted(suspects)]


def _is_code(value: float, column: Column) -> bool:
    nines = _NINES.fullmatch(spelled(value)) is not None
    if not (nines or value.is_integer()):
        return False
    known = column.known()
    rest = known[known != value]
    if len(known) - len(rest) < (1 if nines and abs(value) >= 999 else 2) or len(rest) < 3:
        return False
    low, high = float(rest.min()), float(rest.max())
    distance, extent = max(low - value, value - high), high - low
    if value <= -9 and low >= 0:  # impossible, and not merely large
        return (
            distance > 2 * float(np.median(np.abs(np.diff(np.unique(rest[:5000])))))
            if extent
            else nines
        )
    if nines and abs(value) >= 999 and len(known) - len(rest) > 2:
        return distance > 0.05 * extent
    if nines:
        return distance > 2 * extent and (extent > 0 or abs(value) >= 999)
    # A dose of 1, 10, 100 or 1,000 has few values, and is no code.
    return distance > (2 if value < 0 else 10) * extent and len(np.unique(rest[:5000])) > 12


def _question(code: float, columns: list[Column]) -> Question:
    text, names = spelled(code), tuple(column.name for column in columns)
    count = sum(int((column.values == code).sum()) for column in columns)
    often = f"{count:,} times" if count > 1 else "once"
    return Question(
        f"{text} appears {often}, far outside the rest of "
        f"{listed((f'“{name}”' for name in names), 3)}. Does it mark a missing value?",
        (Answer("It is a gap", "missing", text), Answer("It is a real value", "keep", text)),
        names,
    )
