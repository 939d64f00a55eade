"""Which inputs matter to the network on screen, worked out by a job when a view wants it."""

import time
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from layerscope.analysis.importance import Importance, importance
from layerscope.project.snapshot import Snapshot
from layerscope_app.document.inspection.probe import Probe
from layerscope_app.document.worker.jobs import Jobs

_TOPIC = "importance"
_SHARE = 0.3
"""The share of the time for which its job may take turns with training."""
_SHORTEST_REST = 0.4
_MOST_INPUTS_UNASKED = 100
"""Ranking more takes seconds, for which other jobs should not wait just to choose two axes."""


@dataclass(frozen=True)
class Ranking:
    snapshot: Snapshot
    importance: Importance


class InputRanking(QObject):
    """A visible view calls `request` when shown, on each frame and on `changed`.

    When a trained network is opened and when training stops, it also proposes the slice's axes.
    """

    changed = Signal()

    def __init__(self, snapshot: Snapshot, jobs: Jobs, probe: Probe, parent: QObject) -> None:
        super().__init__(parent)
        self._snapshot, self._jobs, self._probe = snapshot, jobs, probe
        self.latest: Ranking | None = None
        """It may lag behind the weights on screen, but is always of their columns and rows."""
        self._resting_until = 0.0
        self._axes_due = True
        self._rank_for_axes()

    @property
    def order(self) -> list[int]:
        """The inputs' places, greatest first; as in the table until there is a result."""
        if self.latest:
            return self.latest.importance.order
        return list(range(len(self._snapshot.setup.preparation.inputs)))

    @property
    def is_current(self) -> bool:
        network = self._snapshot.predictor.network
        return self.latest is not None and self.latest.snapshot.predictor.network.equals(network)

    def request(self) -> None:
        """Cheap to call often: one job runs at a time, and training gets rests between them."""
        snapshot = self._snapshot
        busy = any(job.topic == _TOPIC and not job.cancelled for job in self._jobs.pending)
        resting = snapshot.running and time.perf_counter() < self._resting_until
        if not (busy or resting or self.is_current):
            work = partial(importance, snapshot.predictor, snapshot.setup.dataset)
            self._jobs.start(_TOPIC, "", work, partial(self._take, snapshot, time.perf_counter()))

    def compute_at_once(self) -> None:
        """For a view that is never on screen."""
        if not self.is_current:
            self._jobs.cancel(_TOPIC)
            snapshot, began = self._snapshot, time.perf_counter()
            self._take(snapshot, began, importance(snapshot.predictor, snapshot.setup.dataset))

    def follow(self, snapshot: Snapshot) -> None:
        """Views hear of it through the document's `frame`."""
        old, new, self._snapshot = self._snapshot.setup, snapshot.setup, snapshot
        if (
            not old.preparation.shares_columns_with(new.preparation)
            or old.dataset is not new.dataset
        ):
            self._jobs.cancel(_TOPIC)
            self.latest, self._resting_until, self._axes_due = None, 0.0, True
        self._axes_due |= snapshot.running
        self._rank_for_axes()

    def _take(self, snapshot: Snapshot, began: float, found: Importance) -> None:
        now = time.perf_counter()
        self._resting_until = now + max(_SHORTEST_REST, (now - began) * (1 / _SHARE - 1))
        self.latest = Ranking(snapshot, found)
        self._rank_for_axes()
        self.changed.emit()

    def _rank_for_axes(self) -> None:
        snapshot = self._snapshot
        if not self._axes_due or snapshot.running:
            return
        trained = snapshot.epoch or snapshot.setup.pretrained
        few = len(snapshot.setup.preparation.inputs) <= _MOST_INPUTS_UNASKED
        if not (trained and few and self._probe.axes_are_free):
            self._axes_due = False
        elif self.latest and self.is_current:
            self._axes_due = False
            self._probe.propose_axes(self.latest.importance)
        else:
            self.request()
