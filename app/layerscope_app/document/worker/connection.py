"""The GUI's end of the worker: it sends orders, and takes the latest snapshot once a frame."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from layerscope.project.project import Project
from layerscope.project.snapshot import Snapshot, View
from layerscope.project.worker import Worker
from layerscope_app.document.worker.frame_clock import FrameClock
from layerscope_app.document.worker.time_slicing import TimeSlicer

_FIRST_PASS, _SECOND_PASS = (QEvent.Type(QEvent.registerEventType()) for _ in range(2))
_AFTER_PAINTING = Qt.EventPriority.LowEventPriority.value - 1
"""Qt posts its requests to paint at low priority. A timer could fire before them."""


class WorkerConnection(QObject):
    frame = Signal()
    running_changed = Signal()
    stepped = Signal()
    about_to_train = Signal()
    view_changed = Signal()
    _published = Signal()

    def __init__(self, project: Project, slicer: TimeSlicer, parent: QObject) -> None:
        super().__init__(parent)
        self.running = False
        self.pace = "watch"
        self.view = View()
        self.stop_at = math.inf
        """The epoch at which a lesson's step ends training."""
        self.changes = 0
        """How many orders so far have changed the project."""
        self._oldest_wanted = 0
        self._slicer, self._clock = slicer, FrameClock()
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._take)
        self._published.connect(self._schedule, Qt.ConnectionType.QueuedConnection)
        self.worker = Worker(project, self._published.emit, slicer.hand_over)
        self.snapshot = self.worker.latest

    @property
    def settled(self) -> bool:
        """Whether the snapshot shows every order given so far."""
        return self.snapshot.revision == self.worker.sent

    def edit(self, change: Callable[[Project], Project], new_run: bool = False) -> None:
        self.worker.edit(change)
        self.changes += 1
        if new_run:
            self._oldest_wanted = self.worker.sent

    def play(self, epochs: float = math.inf, paced: bool = True) -> None:
        self.about_to_train.emit()
        self.worker.play(epochs, paced, self.stop_at if epochs == math.inf else math.inf)
        self.changes += 1
        self._set_running(True)

    def pause(self) -> None:
        self.worker.pause()
        self._set_running(False)

    def step(self) -> None:
        self.about_to_train.emit()
        self.worker.step()
        self.changes += 1
        self._set_running(False)
        self.stepped.emit()

    def look_at(self, **changes: Any) -> None:
        if (view := replace(self.view, **changes)) != self.view:
            self.view = view
            self.worker.look_at(view)
            self.view_changed.emit()

    def fetch_shown(self) -> Future[Project]:
        """At the epoch that the window shows."""
        return self.worker.fetch(self.view.rewound)

    def set_pace(self, pace: str) -> None:
        self.pace = pace
        self.worker.set_pace(pace)
        self.running_changed.emit()

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.frame.emit()

    def close(self) -> None:
        self.worker.close()
        self._oldest_wanted = self.worker.sent + 1

    def _set_running(self, running: bool) -> None:
        if running != self.running:
            self.running = running
            self.running_changed.emit()

    def _schedule(self) -> None:
        """The answer to an order is shown at once, however slow the frames are."""
        wait = self.worker.next_frame.due - time.perf_counter()
        if wait <= 0 or not self.running or self.worker.latest.revision != self.snapshot.revision:
            self._timer.stop()
            self._take()
        elif not self._timer.isActive():
            self._timer.start(round(1000 * wait))

    def _take(self) -> None:
        latest = self.worker.latest
        if latest is self.snapshot or latest.revision < self._oldest_wanted:
            return
        self._clock.begin(time.perf_counter(), time.thread_time())
        self._slicer.painting = True
        try:
            self.show(latest)
            if self.settled:
                self._set_running(latest.running)
        finally:
            QCoreApplication.postEvent(self, QEvent(_FIRST_PASS), _AFTER_PAINTING)

    def customEvent(self, event: QEvent) -> None:
        """Ends the frame. A plot whose axes have moved asks for a second pass of painting."""
        if event.type() == _FIRST_PASS:
            QCoreApplication.postEvent(self, QEvent(_SECOND_PASS), _AFTER_PAINTING)
            return
        self._slicer.painting = False
        pace = self.pace if self.running else None
        self.worker.next_frame = self._clock.end(time.perf_counter(), time.thread_time(), pace)
