"""Whether a table's last lines sum it up. A row is dropped only on real evidence."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from layerscope.arrays import Array
from layerscope.data.reading.cells import cleaned, number
from layerscope.data.reading.column_plans import ColumnPlan

Statistic = Callable[[Array], float]
_LABELS: dict[str, Statistic] = {
    r"(grand )?totals?|sum|summe|gesamt": np.sum,
    r"mean|average|avg|mittelwert": np.mean,
    r"median": np.median,
    r"sd|std\.?|st\.? ?dev\.?": lambda values: values.std(ddof=1),
    r"sem": lambda values: values.std(ddof=1) / len(values) ** 0.5,
    r"variance": lambda values: values.var(ddof=1),
    r"cv ?%?": lambda values: 100 * values.std(ddof=1) / (values.mean() or 1),
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|n": len,
}
_UNMISTAKABLE = re.compile(r"(?i)(grand )?totals?:?|summe?:?|mittelwert:?")


def statistic_named(cell: str) -> Statistic | None:
    label = cleaned(cell).rstrip(":")
    return next((f for words, f in _LABELS.items() if re.fullmatch(words, label, re.I)), None)


def may_be_total(cells: Sequence[str], rows: int) -> bool:
    """Totals without a label come from spreadsheets, which are not huge."""
    return rows < 100_000 or statistic_named(next(filter(None, cells))) is not None


def classify_line(
    cells: Sequence[str], plans: Sequence[ColumnPlan], above: dict[int, Array], labelled_only: bool
) -> str:
    """ "total", "row" or "unclear". `above` has the known values of each column of numbers."""
    cells = [cleaned(cell) for cell in cells]
    values = {
        index: value
        for index, rest in above.items()
        if len(rest) > 1 and (value := number(cells[index], plans[index].decimal or "point"))
    }
    first = next((index for index, cell in enumerate(cells) if cell), 0)
    statistic = statistic_named(cells[first])
    if statistic is None or plans[first].examples.count(cells[first]) > 1:
        is_total = not labelled_only and _is_unlabelled_total(cells, plans, values, above)
        return "total" if is_total else "row"
    if plans[first].kind in ("number", "date"):
        return "total"  # the label cannot be a value of this column
    agreeing = [i for i in values if _agrees(cells[i], values[i], statistic(above[i]))]
    if statistic in (np.min, np.max, np.median, len):  # Max and N are names, and may well agree
        return "total" if len(agreeing) == len(values) > 1 else "row"
    if agreeing:
        return "total"
    return "unclear" if _UNMISTAKABLE.fullmatch(cells[first]) else "row"


def _is_unlabelled_total(
    cells: list[str], plans: Sequence[ColumnPlan], values: dict[int, float], above: dict[int, Array]
) -> bool:
    """Every column must agree, and the line must look unlike a row."""
    varying = [index for index in values if np.ptp(above[index]) > 0]
    has_words = any(cell and index not in above for index, cell in enumerate(cells))
    if has_words or len(varying) < 2 or min(len(above[index]) for index in varying) < 4:
        return False
    if all(_agrees(cells[i], values[i], float(above[i].sum())) for i in varying):
        return any(abs(values[i]) > 2.01 * np.abs(above[i]).max() for i in varying)
    # The centre of a designed experiment is a mean too, but has no more digits than other rows.
    longer = any(
        _decimals(cells[i]) > max(map(_decimals, plans[i].examples[:-1] or [""])) for i in varying
    )
    lacks_a_label = not cells[0] and plans[0].kind != "number"
    means = all(
        _agrees(cells[i], values[i], float(above[i].mean()))
        and abs(values[i] - above[i].mean()) < 0.01 * above[i].std()
        for i in varying
    )
    return means and (longer or lacks_a_label)


def _agrees(cell: str, value: float, wanted: float) -> bool:
    """To the digits that the cell shows."""
    return abs(value - wanted) <= 0.501 * 10.0 ** -_decimals(cell) + 1e-12 * abs(wanted)


def _decimals(cell: str) -> int:
    found = re.search(r"[.,](\d+)\D*$", cell)
    return len(found[1]) if found else 0
