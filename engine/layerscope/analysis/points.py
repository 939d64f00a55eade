"""The data rows that a plot shows. Test rows are never among them."""

from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.model.dataset import MOST_POINTS, Dataset
from layerscope.model.variable import Variable
from layerscope.names import plain
from layerscope.randomness import Purpose, stream


@dataclass(frozen=True)
class Points:
    rows: Array
    x: Array
    y: Array
    target: Array
    held: Array
    """Whether each is a validation row."""
    left_out: int
    sigmas: Array | None


def plotted_rows(rows: Array, most: int = MOST_POINTS) -> Array:
    """All the rows, or a fixed sample."""
    if len(rows) <= most:
        return rows
    return np.sort(stream(0, Purpose.SAMPLE).choice(rows, most, replace=False))


def plotted_points(dataset: Dataset, axes: tuple[int, ...], output: int) -> Points:
    """Along two inputs, or along one with the target upward. Rows with a gap there are left out."""
    rows, classes = plotted_rows(dataset.open_rows), dataset.preparation.classes
    along = dataset.raw_inputs(rows)[:, axes]
    whole = np.isfinite(along).all(1)
    rows, along = rows[whole], along[whole]
    target = dataset.raw_targets(rows)[:, 0 if classes else output]
    up = along[:, 1] if len(axes) == 2 else target / (len(classes) - 1) if classes else target
    held = dataset.split.part[rows] == 1
    left_out, sigmas = len(dataset.open_rows) - len(rows), dataset.sigmas(rows)
    own_sigmas = None if sigmas is None else sigmas[:, output]
    return Points(rows, along[:, 0], up, target, held, left_out, own_sigmas)


def are_alike(a: Variable, b: Variable) -> bool:
    """Whether distances along two inputs compare.

    They must be plain numbers in one unit, of which neither spans more than twice the other.
    Without a unit, their ranges must also overlap.
    """
    if any(each.kind != "number" or each.log for each in (a, b)) or plain(a.unit) != plain(b.unit):
        return False
    shorter, longer = sorted(each.span[1] - each.span[0] for each in (a, b))
    return longer <= 2 * shorter and (bool(a.unit) or max(a.low, b.low) < min(a.high, b.high))
