"""Background threads take turns with the GUI thread, which never waits for them."""

import gc
import threading
from collections import deque

from PySide6.QtCore import QAbstractEventDispatcher, QObject

_LONGEST_WAIT = 0.1
"""Work goes on, slowly, even where the event loop never sleeps, as under a native dialog."""


class TimeSlicer(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: deque[threading.Event] = deque()
        self._closed = False
        self.painting = False
        """Nobody is released meanwhile, though Qt may say that it is about to sleep."""
        self._dispatcher = QAbstractEventDispatcher.instance()
        self._dispatcher.aboutToBlock.connect(self._idle)
        # Left alone, Python would collect cycles, and destroy widgets, on whichever thread runs.
        gc.disable()

    def hand_over(self) -> None:
        """Block the calling thread until the event loop is about to sleep again."""
        gate = threading.Event()
        self._waiting.append(gate)
        if not self._closed:
            self._dispatcher.wakeUp()
            gate.wait(_LONGEST_WAIT)

    def close(self) -> None:
        self._closed = True
        self._release()

    def _idle(self) -> None:
        if self.painting:
            return
        counts, thresholds = gc.get_count(), gc.get_threshold()
        if counts[0] > thresholds[0]:
            gc.collect(2 if counts[2] > 10 else 1 if counts[1] > 10 else 0)
        self._release()

    def _release(self) -> None:
        while self._waiting:
            self._waiting.popleft().set()
