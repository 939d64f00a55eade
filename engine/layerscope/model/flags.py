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


def flags_for(
    preparation: Preparation, support: Support | None, raw: Array, x: Array | None = None
) -> Array:
    """A text for each raw row, which is empty for an ordinary one. `x` is their encoding."""
    inputs = preparation.inputs
    coded = np.array([variable.categories is not None for variable in inputs])
    logs = np.array([variable.log for variable in inputs])
    causes, solved = {}, np.zeros(len(raw), bool)
    if preparation.solved_ranges:
        unsolved = _outside(preparation, preparation.solved_ranges, _OF_A_SOLVED_RANGE, raw)
        among_rows = ~_outside(preparation, [(v.low, v.high) for v in inputs], 0, raw)
        solved = ~(unsolved & ~coded).any(1)
        if preparation.from_data:
            causes["outside the range of the equations"] = unsolved & ~among_rows & ~coded
    elif preparation.from_data:
        outside = _well_outside(preparation, support.rows if support else _ROWS_IF_UNKNOWN, raw)
        causes["outside the training range"] = outside & ~coded
    if coded.any():
        causes["unseen category"] = coded & (raw == UNSEEN)
    causes["gap filled"] = np.isnan(raw)
    if logs.any():
        causes["no logarithm and so no prediction"] = logs & (raw <= 0)
    flags = np.full(len(raw), "", object)
    if support:  # a cause that names its column says more, and takes this one's place below
        x = preparation.encode(raw) if x is None else x
        flags[(support.remoteness(x) > 0) & ~solved] = FAR
    marked = np.flatnonzero(np.any([which.any(1) for which in causes.values()], axis=0))
    marks = np.stack([which[marked] for which in causes.values()], axis=1)
    texts: dict[bytes, str] = {}
    for row, own in zip(marked, marks, strict=True):
        key = own.tobytes()
        if key not in texts:
            texts[key] = "; ".join(
                f"{cause}: {listed((inputs[i].name for i in np.flatnonzero(which)), 5)}"
                for cause, which in zip(causes, own, strict=True)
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
        low, high = np.where(logs, np.log(ends), ends)
        values = np.where(logs, np.log(raw), raw) if logs.any() else raw
    margin = share * (high - low) + 1e-9 * np.abs(high)
    found: Array = (values < low - margin) | (values > high + margin)
    return found
