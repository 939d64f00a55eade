"""Why a prediction for a row should not be trusted as the others are."""

from collections.abc import Sequence

import numpy as np

from layerscope.arrays import Array
from layerscope.model.preparation import Preparation
from layerscope.model.support import Support
from layerscope.model.variable import UNSEEN
from layerscope.names import listed

FAR = "far from the training rows"
_ROWS_IF_UNKNOWN = 40
_OF_A_SOLVED_RANGE = 0.01


def flags_for(preparation: Preparation, support: Support | None, raw: Array) -> Array:
    """A text for each raw row, which is empty for an ordinary one."""
    inputs = preparation.inputs
    coded = np.array([variable.categories is not None for variable in inputs])
    outside = _well_outside(preparation, support.rows if support else _ROWS_IF_UNKNOWN, raw)
    beyond, solved = "outside the training range", np.zeros(len(raw), bool)
    if preparation.solved_ranges:
        unsolved = _outside(preparation, preparation.solved_ranges, _OF_A_SOLVED_RANGE, raw)
        among_rows = ~_outside(preparation, [(v.low, v.high) for v in inputs], 0, raw)
        beyond, outside = "outside the range of the equations", unsolved & ~among_rows
        solved = ~(unsolved & ~coded).any(1)
    causes = {
        beyond: outside & ~coded & preparation.from_data,
        "unseen category": coded & (raw == UNSEEN),
        "gap filled": np.isnan(raw),
        "no logarithm and so no prediction": (raw <= 0) & [variable.log for variable in inputs],
    }
    marks, flags = np.stack(list(causes.values()), axis=1), np.full(len(raw), "", object)
    if support:  # a cause that names its column says more, and takes this one's place below
        flags[(support.remoteness(preparation.encode(raw)) > 0) & ~solved] = FAR
    texts: dict[bytes, str] = {}
    for row in np.flatnonzero(marks.any((1, 2))):
        key = marks[row].tobytes()
        if key not in texts:
            texts[key] = "; ".join(
                f"{cause}: {listed((inputs[i].name for i in np.flatnonzero(which)), 5)}"
                for cause, which in zip(causes, marks[row], strict=True)
                if which.any()
            )
        flags[row] = texts[key]
    return flags


def _well_outside(preparation: Preparation, rows: int, raw: Array) -> Array:
    """Ordinary new rows pass the ends too, and further where the training rows were few."""
    inputs = preparation.inputs
    share = (0.1 + 8 / rows) * len(inputs) ** 0.25
    return _outside(preparation, [(each.low, each.high) for each in inputs], share, raw)


def _outside(
    preparation: Preparation, ranges: Sequence[tuple[float, float]], share: float, raw: Array
) -> Array:
    """Rows × inputs: whether a value is past its range by more than this share of it."""
    logs = np.array([variable.log for variable in preparation.inputs])
    ends = np.array(ranges, float).T
    with np.errstate(all="ignore"):
        (low, high), values = (np.where(logs, np.log(each), each) for each in (ends, raw))
    margin = share * (high - low) + 1e-9 * np.abs(high)
    found: Array = (values < low - margin) | (values > high + margin)
    return found
