"""Keeps a costly view from slowing the frames of a run."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from layerscope_app.document.document import Document

_SHARE = 0.06
"""The share of the time that one view may take while training."""


class Throttle(QObject):
    """Refreshes a visible view: at once while paused, and now and then while training.

    The view may lag behind the run, so it must say which epoch it shows.
    """

    def __init__(self, view: QWidget, document: Document, work: Callable[[], None]) -> None:
        super().__init__(view)
        self._view, self._link, self._work = view, document.connection, work
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._run)
        self._cost = 0.0

    def request(self) -> None:
        if not self._view.isVisible():
            return
        if not self._link.snapshot.running or self._link.pace == "slow":
            self._run()
        elif not self._timer.isActive():
            self._timer.start(round(1000 * max(0.15, self._cost / _SHARE)))

    def _run(self) -> None:
        self._timer.stop()
        if self._view.isVisible():
            began = time.perf_counter()
            self._work()
            self._cost = time.perf_counter() - began
