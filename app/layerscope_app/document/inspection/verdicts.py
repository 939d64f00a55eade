"""The verdict on the network on screen. A job reaches it once training pauses."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from layerscope.arrays import Array
from layerscope.physics.estimates import Constant, pairs_of
from layerscope.physics.verdict import Verdict
from layerscope.progress import Progress
from layerscope.project.snapshot import Snapshot
from layerscope.setup.run import Run
from layerscope.training.history import CHI_SQUARED, CORRELATION, ERROR
from layerscope_app.document.worker.jobs import Jobs

_TOPIC = "verdict"


class Verdicts(QObject):
    changed = Signal()

    def __init__(self, snapshot: Snapshot, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._snapshot, self._jobs = snapshot, jobs
        self.verdict: Verdict | None = None
        """None unless it is of the very weights, terms and rows on screen."""
        self._asked = False
        self._failure = ""
        jobs.changed.connect(self.changed)
        QTimer.singleShot(0, self, self._ask_once)

    @property
    def can_ask(self) -> bool:
        """As after a check was cancelled."""
        return self.verdict is None and not self._obstacle and not self._busy

    @property
    def good(self) -> bool | None:
        return self.verdict.good if self.verdict else None

    @property
    def words(self) -> tuple[str, str]:
        """A headline and its reason, with a verdict or without."""
        if self.verdict:
            return self.verdict.headline, self.verdict.reason
        if self._obstacle:
            return "No verdict yet.", self._obstacle
        if self._busy:
            return "Checking…", "The terms are tried at fresh points, and from another start."
        return "Not checked.", self._failure or "The check was cancelled."

    @property
    def constants(self) -> dict[str, str]:
        """Each value with its error, where that is known. Empty before training."""
        if self.verdict and self.verdict.constants:
            return {name: str(each) for name, each in self.verdict.constants.items()}
        snapshot, found = self._snapshot, {}
        for constant, value in zip(
            snapshot.setup.physics.constants, snapshot.constants.tolist(), strict=True
        ):
            if not (snapshot.epoch and math.isfinite(value)):
                continue
            if (error := self._recorded(ERROR + constant.name)) is None:
                found[constant.name] = f"{value:.6g}"
            else:
                found[constant.name] = str(Constant(value, error if error < math.inf else None))
        return found

    @property
    def correlations(self) -> Array | None:
        """Between the constants; at least the part below the diagonal."""
        if self.verdict and self.verdict.estimate:
            return self.verdict.estimate.correlations
        names = [each.name for each in self._snapshot.setup.physics.constants]
        values = [self._recorded(CORRELATION + pair) for pair in pairs_of(names)]
        if None in values:
            return None
        matrix = np.eye(len(names))
        matrix.T[np.triu_indices(len(names), 1)] = values
        return matrix

    @property
    def chi_squared_per_row(self) -> float | None:
        if self.verdict and self.verdict.estimate:
            return self.verdict.estimate.chi_squared_per_row
        return self._recorded(CHI_SQUARED)

    def follow(self, snapshot: Snapshot) -> None:
        old, self._snapshot = self._snapshot, snapshot
        if self._asked and (self._obstacle or not same_solution(old, snapshot)):
            self.verdict, self._asked = None, False
            self._jobs.cancel(_TOPIC)
        self._ask_once()

    def ask(self) -> None:
        if (run := self._snapshot.run) and not self._obstacle:
            self._asked, self._failure = True, ""
            work = partial(_verdict_on, run)
            self._jobs.start(
                _TOPIC, "Checking the solution", work, self._take, self._fail, apart=True
            )

    def judge_at_once(self) -> None:
        """For a view that is never on screen."""
        if (run := self._snapshot.run) and not (self._obstacle or self.verdict):
            self._asked = True
            self._jobs.cancel(_TOPIC)
            self._take(run.verdict())

    @property
    def _obstacle(self) -> str:
        snapshot = self._snapshot
        if not (snapshot.setup.physics and snapshot.setup.trainable):
            return "Type an equation and its conditions."
        if snapshot.running:
            return "It follows when training stops or pauses."
        if not snapshot.epoch:
            return "Press Train."
        return "Switch every node on first." if snapshot.view.off else ""

    @property
    def _busy(self) -> bool:
        return any(job.topic == _TOPIC and not job.cancelled for job in self._jobs.pending)

    def _recorded(self, name: str) -> float | None:
        """None unless the latest epoch's solver measured it, for these weights."""
        snapshot = self._snapshot
        curve = snapshot.history.curve(name)
        measured = len(curve) and snapshot.setup.uses_curvature and snapshot.setup.ensemble == 1
        return float(curve[-1]) if measured and not snapshot.edited else None

    def _ask_once(self) -> None:
        if not self._asked:
            self.ask()

    def _take(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._failure = message
        self.changed.emit()


def same_solution(old: Snapshot, new: Snapshot) -> bool:
    """Whether the terms, rows, weights and constants are the same."""
    was, now = old.setup, new.setup
    return (
        (was.physics, was.dataset, was.preparation) == (now.physics, now.dataset, now.preparation)
        and old.predictor.network.equals(new.predictor.network)
        and np.array_equal(old.constants, new.constants, equal_nan=True)
    )


def _verdict_on(run: Run, progress: Progress) -> Verdict:
    return run.verdict(lambda: progress(0))
