"""The range of a plotted quantity, and its colours on a map."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.setup.setup import Setup
from layerscope_app.theme.look import look


def output_range(setup: Setup, output: int, values: Array, spare: float) -> tuple[float, float]:
    """The data's range, or without data that of the `values`, with a `spare` share around it."""
    span = setup.preparation.targets[output].span
    if setup.dataset and not (setup.physics.ranges or setup.equations):
        return span
    values = np.nan_to_num(values).clip(-1e30, 1e30)
    low, high = float(values.min()), float(values.max())
    if setup.dataset:  # the range may grow beyond the data, in jumps that keep the axis still
        jump = (span[1] - span[0]) / 2
        below, above = (max(0, math.ceil(far / jump)) for far in (span[0] - low, high - span[1]))
        return span[0] - below * jump, span[1] + above * jump
    margin = spare * (high - low) if high > low else max(1, abs(low) / 10)
    return low - margin, high + margin


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float
    blank: float
    """The value that has no colour. Above it is blue, and below it orange."""

    @classmethod
    def covering(cls, low: float, high: float) -> "ColourScale":
        if low < 0 < high and min(-low, high) > 0.1 * (high - low):
            return cls(-max(-low, high), max(-low, high), 0)
        return cls(low, high, low if low + high > 0 else high)

    def shades(self, values: Array) -> Array:
        reach = max(self.high - self.blank, self.blank - self.low)
        return look.colours.shades((values - self.blank) / reach)
