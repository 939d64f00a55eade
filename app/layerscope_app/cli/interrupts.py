"""Ctrl-C, a closed terminal and `kill` end the long work, but not the save that follows it."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Interrupts:
    """While it is entered, these signals are only noted."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._raising = False
        self._usual: dict[int, Any] = {}

    def __enter__(self) -> Self:
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._usual[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)

    @property
    def status(self) -> int:
        """The exit status that a shell gives for the first signal, or 0 if none came."""
        return 128 + self.received[0] if self.received else 0

    @contextmanager
    def abandoning(self) -> Iterator[None]:
        """The next signal abandons the work inside."""
        try:
            self._raising = True
            yield
        except KeyboardInterrupt:
            if not self.received:
                self.received.append(signal.SIGINT)
        finally:
            self._raising = False

    def _note(self, number: int, frame: object) -> None:
        self.received.append(number)
        if self._raising:
            self._raising = False
            raise KeyboardInterrupt
