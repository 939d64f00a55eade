"""A long history thinned to the lowest and highest value of each stretch of epochs."""

import numpy as np

from layerscope.arrays import Array
from layerscope.training.history import History

_MOST = 512


class Buckets:
    """Follows a growing history, and reads only what was added since the last call."""

    def __init__(self) -> None:
        self._restart(History())

    def _restart(self, history: History) -> None:
        self._lineage, self._width = history.lineage, 1
        self._low = self._high = np.empty((len(history.names), 0))

    def points(self, history: History) -> tuple[Array, dict[str, Array]]:
        """Epochs, and each curve's values there. What is not finite comes back as NaN."""
        if history.lineage is not self._lineage or len(history) < self._low.shape[1] * self._width:
            self._restart(history)
        while len(history) > _MOST * self._width:
            self._low, self._high = _bounds(self._low, self._high, 2)
            self._width *= 2
        width, table = self._width, history.table
        added = _finite(table[:, self._low.shape[1] * width :])
        low, high = _bounds(added, added, width)
        self._low, self._high = np.hstack([self._low, low]), np.hstack([self._high, high])

        if width == 1:
            epochs, values = np.arange(1.0, len(history) + 1), self._low
        else:
            tail = added[:, low.shape[1] * width :]
            low, high = _bounds(tail, tail, max(1, tail.shape[1]))
            pairs = np.stack([np.hstack([self._high, high]), np.hstack([self._low, low])], axis=2)
            starts = np.arange(pairs.shape[1]) * width + 1.0
            epochs = np.column_stack([starts, np.minimum(starts + width - 1, len(history))]).ravel()
            values = pairs.reshape(len(table), -1)
            for row in map(history.names.index, ("train_accuracy", "validation_accuracy")):
                values[row] = pairs[row, :, ::-1].ravel()  # these rise, so the low comes first
        return epochs, dict(zip(history.names, values, strict=True))


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _bounds(low: Array, high: Array, width: int) -> tuple[Array, Array]:
    """The bounds of each whole stretch of `width` columns."""
    count = low.shape[1] // width
    shape = len(low), count, width
    return (
        np.fmin.reduce(low[:, : count * width].reshape(shape), axis=2),
        np.fmax.reduce(high[:, : count * width].reshape(shape), axis=2),
    )
