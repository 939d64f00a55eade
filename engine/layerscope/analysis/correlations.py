"""Which inputs go together so closely that a network can use either."""

from dataclasses import dataclass

import numpy as np

from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.model.dataset import Dataset
from layerscope.model.variable import Variable

STRONG = 0.8
_MOST_ROWS = 1000
_ROWS_A_CATEGORY = 10
"""With fewer, a column would seem to explain any other by chance."""


@dataclass(frozen=True)
class Correlation:
    first: int
    second: int
    """Places among the inputs."""
    strength: float
    """|r| for two numbers, the correlation ratio for a number and a category, else Cramér's V."""


def strong_correlations(dataset: Dataset) -> list[Correlation]:
    """Each input with its closest partner on the training rows, if close; strongest first.

    Each input becomes orthonormal columns Q. All three measures are then
    ‖Q₁ᵀQ₂‖ / √(the smaller number of columns).
    """
    raw = dataset.raw_inputs(plotted_rows(dataset.rows["train"], _MOST_ROWS))
    bases = [_basis(v, raw[:, place]) for place, v in enumerate(dataset.preparation.inputs)]
    places = [place for place, basis in enumerate(bases) if basis.shape[1]]
    if len(places) < 2:
        return []
    widths = np.array([bases[place].shape[1] for place in places])
    columns, starts = np.hstack(bases).astype(np.float32), np.cumsum(widths) - widths
    shared = np.add.reduceat(np.add.reduceat((columns.T @ columns) ** 2, starts), starts, axis=1)
    np.fill_diagonal(shared, 0)
    found = {}
    for i, row in enumerate(shared):
        strengths = np.sqrt(row / np.minimum(widths, widths[i]))
        j = int(strengths.argmax())
        if strengths[j] >= STRONG:
            found[places[min(i, j)], places[max(i, j)]] = min(1.0, float(strengths[j]))
    pairs = [Correlation(*pair, strength) for pair, strength in found.items()]
    return sorted(pairs, key=lambda pair: -pair.strength)


def _basis(variable: Variable, raw: Array) -> Array:
    """Centred, orthonormal columns; none if the input is constant or has too few rows."""
    values = np.where(np.isnan(raw), variable.typical, raw)
    kinds = np.unique(values)
    width = 1 if variable.categories is None else len(kinds) - 1
    if len(kinds) < 2 or len(values) < _ROWS_A_CATEGORY * width:
        return np.empty((len(values), 0))
    if variable.categories is None:
        columns = variable.to_network(values)[:, None]
    else:
        columns = (values[:, None] == kinds[1:]).astype(np.float64)
    basis: Array = np.linalg.qr(columns - columns.mean(0)).Q
    return basis
