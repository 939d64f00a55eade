"""Array types, and the check that every array from a user passes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from layerscope.errors import LayerscopeError

Array = NDArray[Any]


def finite_numbers(values: ArrayLike, dtype: DTypeLike, name: str) -> Array:
    """The values as `dtype`, or an error that names the first one that does not fit."""
    try:
        with np.errstate(over="ignore"):
            numbers = np.asarray(values, dtype)
    except (TypeError, ValueError) as error:
        raise LayerscopeError(f"{name} must be a rectangular array of numbers: {error}") from None
    finite = np.isfinite(numbers)
    if not finite.all():
        place = tuple(int(index) for index in np.argwhere(~finite)[0])
        value = float(np.asarray(values, np.float64)[place])
        cause = "NaN" if np.isnan(value) else f"{value:g}, which is too large for {numbers.dtype}"
        raise LayerscopeError(f"{name}{list(place)} is {cause}. Fill or remove that row.")
    return numbers


def rows_of(values: ArrayLike, columns: int, dtype: DTypeLike, name: str) -> Array:
    """The values as an N × `columns` matrix. A flat list is one row, or the only column."""
    numbers = finite_numbers(values, dtype, name)
    if numbers.ndim < 2 and columns in (1, numbers.size):
        return numbers.reshape(-1, columns)
    if numbers.ndim != 2 or numbers.shape[1] != columns:
        noun = "column" if columns == 1 else "columns"
        raise LayerscopeError(
            f"{name} has shape {numbers.shape}, but the network needs rows of {columns} {noun}."
        )
    return numbers


def evenly_spaced(count: int, most: int) -> Array:
    """At most `most` indices below `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
