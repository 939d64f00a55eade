"""Long work other than training: one job at a time, on a thread, with progress and Cancel."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from layerscope.errors import CancelledError, LayerscopeError
from layerscope.progress import Progress
from layerscope.project.worker import TURN
from layerscope_app.document.worker.time_slicing import TimeSlicer

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    topic: str
    label: str
    """Shown beside the progress bar. A job without one runs unseen."""
    done: Callable[[Any], None]
    failed: Callable[[str], None]
    cancellable: bool
    share: float = 0.0
    cancelled: bool = False


class Jobs(QObject):
    changed = Signal()
    _finished = Signal(object, object)

    def __init__(self, slicer: TimeSlicer, failed: Callable[[str], None], parent: QObject) -> None:
        super().__init__(parent)
        self._slicer, self._failed = slicer, failed
        self._pools = defaultdict[str, ThreadPoolExecutor](
            lambda: ThreadPoolExecutor(1, "layerscope-job")
        )
        self.pending: list[Job] = []
        self._closed = False
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        topic: str,
        label: str,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        failed: Callable[[str], None] | None = None,
        cancellable: bool = True,
        apart: bool = False,
    ) -> None:
        """Replaces earlier work on the same topic. `done` and `failed` run on the GUI thread.

        Work that nobody waits for, or that only waits for other processes, goes `apart`: to a
        thread of its topic's own, where it holds up no other job.
        """
        if self._closed:  # a timer may still fire while the window goes
            return
        self.cancel(topic)
        job = Job(topic, label, done, failed or self._failed, cancellable)
        self.pending.append(job)
        future = self._pools[topic if apart else ""].submit(self._run, job, work)
        future.add_done_callback(lambda finished: self._finished.emit(job, finished))
        self.changed.emit()

    def cancel(self, topic: str | None = None) -> None:
        self.drop(topic)
        self.changed.emit()

    def drop(self, topic: str | None, *_: object) -> None:
        """Cancel without a signal, for a view that is being destroyed."""
        for job in self.pending:
            job.cancelled |= job.cancellable and topic in (None, job.topic)

    def close(self) -> None:
        self._closed = True
        self.cancel()
        for pool in self._pools.values():
            pool.shutdown()

    def _run(self, job: Job, work: Callable[[Progress], T]) -> T:
        rested = 0.0

        def progress(share: float) -> None:
            nonlocal rested
            job.share = share
            if time.perf_counter() - rested > TURN:
                self._slicer.hand_over()
                rested = time.perf_counter()
            if job.cancelled:
                raise CancelledError

        progress(0)
        return work(progress)

    def _finish(self, job: Job, future: Future[Any]) -> None:
        self.pending.remove(job)
        self.changed.emit()
        if job.cancelled:
            return
        try:
            job.done(future.result())
        except (LayerscopeError, MemoryError) as error:
            job.failed(str(error) or "The memory ran out.")
