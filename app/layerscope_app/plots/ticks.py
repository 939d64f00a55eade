"""Round numbers along an axis."""

import math


def round_ticks(low: float, high: float, most: float, least_step: float = 0) -> list[float]:
    rough = max(least_step, (high - low) / most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def log_ticks(low: float, high: float, most: float) -> list[float]:
    """On an axis whose positions, like these ends, are logarithms to base 10."""
    if high - low <= 0.7:
        ticks = [math.log10(tick) for tick in round_ticks(10**low, 10**high, most)]
    elif high - low < most / 2.5:
        powers = range(math.floor(low), math.ceil(high) + 1)
        ticks = [power + math.log10(m) for power in powers for m in (1, 2, 5)]
    else:
        ticks = round_ticks(low, high, most, 1)
        if sum(low < tick < high for tick in ticks) < 2:  # one tick gives no scale
            ticks = round_ticks(low, high, 2 * most, 1)
    return [tick for tick in ticks if low <= tick <= high]
