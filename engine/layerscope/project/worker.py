"""The thread that owns the live project. It takes messages, and publishes snapshots.

A NumPy loop starves other Python threads, so the worker works for a few milliseconds and then
calls `hand_over`, which blocks until the window has had its turn.
"""

import math
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from layerscope.arrays import Array
from layerscope.errors import CancelledError, LayerscopeError
from layerscope.project.project import Project
from layerscope.project.snapshot import Activity, Snapshot, View
from layerscope.settings import Spec
from layerscope.training.stopping import AT_THE_LIMIT
from layerscope.training.threads import blas_threads

TURN = 0.008
"""Seconds of work between hand-overs."""
_MOST_DELAY = 0.5


@dataclass(frozen=True)
class Pace:
    label: str
    steps: float
    """The most steps in one beat. A beat never goes past the end of an epoch."""
    beat: float
    """Seconds from one beat to the next."""


PACES = {
    "slow": Pace("Slow", 1, 0.4),
    "watch": Pace("Watch", math.inf, 1 / 60),
    "max": Pace("Max", math.inf, 0),
}
PACE = Spec(
    "Pace",
    "Slow takes one mini-batch at a time, Watch about 60 epochs a second, and Max all it can. "
    "The pace never changes the result.",
    choices=PACES,
)


@dataclass(frozen=True)
class NextFrame:
    due: float = 0.0
    """On the clock of `time.perf_counter`."""
    work: float = 0.0
    """Seconds of the processor that training gets first, so a busy machine has fewer frames."""


class Worker:
    """Every public method returns at once, but `close`, which waits for the step under way."""

    def __init__(
        self, project: Project, published: Callable[[], None], hand_over: Callable[[], None]
    ) -> None:
        self._project, self._published, self._hand_over = project, published, hand_over
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.sent = self._handled = 0
        self._pace = PACES["watch"]
        self._running = self._closing = False
        self._last_epoch, self._paced = math.inf, True
        self._due = self._last_yield = 0.0
        self._step_time = TURN
        self._masks: list[Array | None] | None = None
        self._stopped: str | None = None
        self._problem: str | None = None
        self._view = View()
        self.next_frame = NextFrame()
        """The window sets it. At Max pace no snapshot comes sooner, except to answer a message."""
        self._worked = 0.0
        self.latest = self._snapshot()
        self._thread = threading.Thread(target=self._work, name="layerscope-worker", daemon=True)
        self._thread.start()

    def edit(self, change: Callable[[Project], Project]) -> None:
        def apply() -> None:
            self._project = change(self._project)
            self._masks = self._stopped = self._problem = None

        self._send(apply)

    def look_at(self, view: View) -> None:
        def apply() -> None:
            self._view, self._masks, self._stopped = view, None, None

        self._send(apply)

    def fetch(self, epoch: int | None = None, **changes: Any) -> Future[Project]:
        """A copy of the project with these fields, once the earlier messages are handled."""
        answer: Future[Project] = Future()

        def apply() -> None:
            try:
                project = self._project
                copy = project.copy() if epoch is None else project.rewound(epoch)
                answer.set_result(replace(copy, **changes))
            except MemoryError as error:
                answer.set_exception(error)

        self._send(apply)
        return answer

    def set_pace(self, pace: str) -> None:
        def apply() -> None:
            self._pace, self._due = PACES[pace], 0

        self._send(apply)

    def play(self, epochs: float = math.inf, paced: bool = True, until: float = math.inf) -> None:
        """For so many more epochs, but not past the epoch `until`."""

        def apply() -> None:
            self._running, self._due, self._paced = True, 0, paced
            self._last_epoch = min(self._project.state.epoch + epochs, until)
            self._stopped = self._problem = None

        self._send(apply)

    def pause(self) -> None:
        self._send(self._halt)

    def step(self) -> None:
        def apply() -> None:
            self._running, self._problem = False, None
            with self._project.trainer.threads():
                self._advance(1, show_masks=True)

        self._send(apply)

    def close(self) -> None:
        self._closing = True
        self.pause()
        self._thread.join()

    def _send(self, message: Callable[[], None]) -> None:
        self.sent += 1
        self._inbox.put(message)

    def _halt(self) -> None:
        self._running = False

    def _work(self) -> None:
        while not self._closing:
            try:
                self._take_a_turn()
            except CancelledError:
                return
            except Exception as error:  # the thread must live on, or the work could not be saved
                self._running, self._problem = False, str(error) or "The memory ran out."
                if not isinstance(error, LayerscopeError | MemoryError):
                    sys.excepthook(type(error), error, error.__traceback__)
            if self._snapshot_is_wanted():
                self.latest, self._worked = self._snapshot(), time.thread_time()
                self._published()
            # On a busy machine, each of the window's products would wait long for a second thread.
            with blas_threads(0, 0):
                self._hand_over()

    def _snapshot_is_wanted(self) -> bool:
        """A snapshot copies the weights, so none is made that no frame would show."""
        if not self._running or self._pace.beat or self.latest.revision != self._handled:
            return True
        return self._time_to_frame() <= 0

    def _time_to_frame(self) -> float:
        until_due = self.next_frame.due - time.perf_counter()
        work_left = self.next_frame.work - (time.thread_time() - self._worked)
        return min(max(until_due, work_left), until_due + _MOST_DELAY)

    def _take_a_turn(self) -> None:
        with suppress(queue.Empty):
            wait = max(0, self._due - time.perf_counter()) if self._running else None
            message = self._inbox.get(timeout=wait)
            while True:
                self._handled += 1
                message()
                message = self._inbox.get_nowait()
        limit = self._project.setup.training.epochs or math.inf
        if self._running and self._last_epoch == math.inf and self._project.state.epoch >= limit:
            self._running, self._stopped = False, AT_THE_LIMIT
        if self._running and time.perf_counter() >= self._due:
            with self._project.trainer.threads():
                turn = min(TURN, max(TURN / 4, self._time_to_frame()))
                self._train(until=time.perf_counter() + turn)

    def _train(self, until: float) -> None:
        state = self._project.state
        pace = self._pace if self._paced else PACES["max"]
        while self._running and self._due <= (now := time.perf_counter()) < until:
            steps = int(min(pace.steps, max(1, (until - now) / self._step_time)))
            before = state.steps
            self._advance(steps, show_masks=pace.steps == 1)
            self._step_time = max(1e-6, time.perf_counter() - now) / max(1, state.steps - before)
            if pace.steps == 1 or state.row == 0:
                self._due = max(self._due, now - pace.beat / 2) + pace.beat

    def _advance(self, steps: int, show_masks: bool) -> None:
        trainer = self._project.trainer
        trainer.yield_control = self._yield_control
        self._last_yield = time.perf_counter()
        trainer.advance(steps)
        self._masks = (
            trainer.solver.last_masks(min(self._view.member, trainer.network.members - 1))
            if show_masks
            else None
        )
        self._stopped = trainer.stopped
        if trainer.stopped or trainer.state.epoch >= self._last_epoch:
            self._running = False

    def _yield_control(self) -> None:
        if self._closing:
            raise CancelledError
        if time.perf_counter() - self._last_yield > TURN:
            self._hand_over()
            self._last_yield = time.perf_counter()

    def _snapshot(self) -> Snapshot:
        activity = Activity(self._handled, self._running, self._masks, self._stopped, self._problem)
        hurried = self._running and self._pace.steps > 1
        return Snapshot.of(self._project, self._view, activity, hurried)
