"""Scales that hold still while their values change."""

import math


def steady_scale(largest: float, old: float | None) -> float:
    """A round number at least `largest`. It keeps `old` if it can, to avoid flicker."""
    if not 1e-300 < largest < 1e300:
        return old or 1.0
    if old and old / 2.6 < largest <= old:
        return old
    power = 10.0 ** math.floor(math.log10(largest))
    return next((m * power for m in (1, 2, 4, 6) if m * power >= largest), 10 * power)
