"""The prediction along each input, with the others held at the probe."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from layerscope.arrays import Array
from layerscope.model.predictor import Bounds, Predictor

_MOST_POINTS, _FEWEST_POINTS, _PRODUCTS = 61, 13, 100_000_000
_BAND_STRIDE = 4
"""A band costs far more than a prediction, so its width is worked out at every fourth point."""


@dataclass(frozen=True)
class Effect:
    index: int
    """The input's place."""
    values: Array
    """Raw: a rising series of numbers, or every category."""
    outputs: Array
    """Values × targets, or values × classes."""
    band: Array | None = None
    """Low and high × values × targets."""


def effects(model: Predictor, probe: Array, spans: dict[int, tuple[float, float]]) -> list[Effect]:
    """For each input of `spans`, over that range."""
    work = model.network.parameters.size * len(spans)
    points = max(_FEWEST_POINTS, min(_MOST_POINTS, _PRODUCTS // work))
    along = {}
    for index, (low, high) in spans.items():
        variable = model.preparation.inputs[index]
        if variable.categories is not None:
            along[index] = np.arange(len(variable.categories), dtype=float)
        else:
            spaced = np.geomspace if variable.log else np.linspace
            along[index] = spaced(low, high, points)
    outputs = _split(model.outputs(_rows(probe, along)), along)
    return [Effect(index, values, outputs[index]) for index, values in along.items()]


def with_bands(
    found: list[Effect], model: Predictor, probe: Array, bounds: Callable[[Array], Bounds | None]
) -> list[Effect]:
    """`bounds` gives the intervals of raw rows, if there are any."""
    places = {}
    for effect in found:
        count = len(effect.values)
        stride = 1 if model.preparation.inputs[effect.index].categories else _BAND_STRIDE
        places[effect.index] = np.unique([*range(0, count, stride), count - 1])
    along = {effect.index: effect.values[places[effect.index]] for effect in found}
    sized = bounds(_rows(probe, along))
    if sized is None:
        return found
    ends, result = _split(sized.whole.transpose(1, 0, 2), along), []
    for effect in found:
        known, everywhere = places[effect.index], np.arange(len(effect.values))
        margins = (ends[effect.index] - effect.outputs[known, None]).transpose(1, 2, 0)
        spread = np.array([[np.interp(everywhere, known, m) for m in side] for side in margins])
        result.append(replace(effect, band=effect.outputs + spread.mT))
    return result


def _rows(probe: Array, along: dict[int, Array]) -> Array:
    blocks = []
    for index, values in along.items():
        block = np.tile(probe, (len(values), 1))
        block[:, index] = values
        blocks.append(block)
    return np.vstack(blocks)


def _split(stacked: Array, along: dict[int, Array]) -> dict[int, Array]:
    ends = np.cumsum([len(values) for values in along.values()])
    return dict(zip(along, np.split(stacked, ends[:-1]), strict=True))
