"""Round numbers along an axis."""

import math


def round_ticks(low: float, high: float, most: float, least_step: float = 0) -> list[float]:
    rough = max(least_step, (high - low) / most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
