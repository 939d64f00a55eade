"""When the next frame is due. Training waits while a frame is painted."""

_SHORTEST_FRAME = 1 / 75
_LEAST_REST = 1 / 8
"""However slow the painting, training gets this much of a frame's cost before the next."""
_SHORTEST_AT_MAX, _SMOOTH_AT_MAX = 1 / 32, 1 / 21
_USUAL_SHARE, _GREATEST_SHARE = 0.2, 0.29
"""Painting's share of the time at Max pace. It takes the greater only for the smooth rate."""
_LONGEST_AT_MAX = 1.0


class FrameClock:
    """Times are in seconds, on any one clock."""

    def __init__(self) -> None:
        self.due = self._began = 0.0

    def begin(self, now: float) -> None:
        self._began = now

    def end(self, now: float, pace: str | None) -> None:
        """`pace` is None while nothing trains."""
        if pace is None:
            self.due = now
            return
        cost = now - self._began
        length = _length_at_max(cost) if pace == "max" else _SHORTEST_FRAME
        # A frame that began a little late does not delay those after it.
        on_time = max(min(self.due, self._began), self._began - length / 4)
        self.due = max(on_time + length, now + _LEAST_REST * cost)


def _length_at_max(cost: float) -> float:
    usual = max(_SHORTEST_AT_MAX, min(cost / _USUAL_SHARE, _SMOOTH_AT_MAX))
    return min(max(usual, cost / _GREATEST_SHARE), _LONGEST_AT_MAX)
