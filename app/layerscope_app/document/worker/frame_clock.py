"""When the next frame is due. Training waits while a frame is painted."""

from layerscope.project.worker import NextFrame

_SHORTEST_FRAME = 1 / 75
_LEAST_REST = 1 / 8
"""However slow the painting, training gets this much of a frame's cost before the next."""
_SHORTEST_AT_MAX, _SMOOTH_AT_MAX = 1 / 32, 1 / 21
_USUAL_SHARE, _GREATEST_SHARE = 0.2, 0.29
"""Painting's share of the time at Max pace. It takes the greater only for the smooth rate."""
_LONGEST_AT_MAX = 1.0
_NEWEST = 0.25
"""The newest frame's weight in the average cost, so that one slow frame causes no long gap."""


class FrameClock:
    """`now` is the time in seconds, and `used` the processor time of the painting thread."""

    def __init__(self) -> None:
        self._due = self._began = self._used = 0.0
        self._duration = self._work = 0.0

    def begin(self, now: float, used: float) -> None:
        self._began, self._used = now, used

    def end(self, now: float, used: float, pace: str | None) -> NextFrame:
        """`pace` is None while nothing trains."""
        if pace is None:
            return NextFrame()
        duration = now - self._began
        self._duration += _NEWEST * (duration - self._duration)
        self._work += _NEWEST * (used - self._used - self._work)
        length = _length_at_max(self._duration) if pace == "max" else _SHORTEST_FRAME
        # A frame that began a little late does not delay those after it.
        on_time = max(min(self._due, self._began), self._began - length / 4)
        self._due = max(on_time + length, now + _LEAST_REST * duration)
        return NextFrame(self._due, self._work * (1 / _GREATEST_SHARE - 1))


def _length_at_max(duration: float) -> float:
    usual = max(_SHORTEST_AT_MAX, min(duration / _USUAL_SHARE, _SMOOTH_AT_MAX))
    return min(max(usual, duration / _GREATEST_SHARE), _LONGEST_AT_MAX)
