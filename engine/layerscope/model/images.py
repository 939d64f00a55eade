"""Inputs that are the pixels of a square picture, row by row."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerscope.arrays import Array
from layerscope.model.variable import Variable


def picture_side(inputs: Sequence[Variable]) -> int | None:
    """They are if their number is a square, they are numbered, and they share one range."""
    side = math.isqrt(len(inputs))
    if side < 6 or side**2 != len(inputs) or any(v.kind != "number" or v.log for v in inputs):
        return None
    numbered = len({re.sub(r"\d+", "", variable.name) for variable in inputs}) == 1
    lows, highs = np.array([(variable.low, variable.high) for variable in inputs]).T
    shared = (lows == lows.min()).mean() > 0.8 and (highs == highs.max()).mean() > 0.3
    return side if numbered and shared else None


def scaled_alike(pixels: Sequence[Variable]) -> list[Variable]:
    """One spread for all. With its own, a pixel that is seldom inked would outshout the rest."""
    spread = math.sqrt(np.mean([v.spread**2 * (v.low < v.high) for v in pixels]))
    return [replace(variable, spread=spread or 1.0) for variable in pixels]


def inked(picture: Array, x: float, y: float, strength: float) -> Array:
    """A picture of shares from 0 to 1, after a soft dab at (x, y) in pixels. Below 0 erases."""
    rows, columns = np.indices(picture.shape) + 0.5
    radius = 0.5 + len(picture) / 16
    dab = (1.5 * (1 - np.hypot(columns - x, rows - y) / radius)).clip(0, 1)
    result: Array = np.maximum(picture, dab) if strength > 0 else np.minimum(picture, 1 - dab)
    return result
