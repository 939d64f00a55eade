"""The intervals and flags of the network on screen. A job sizes them once training pauses."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.model.flags import flags_for
from layerscope.model.predictor import Bounds, Summary
from layerscope.model.uncertainty import USUAL_LEVEL
from layerscope.progress import Progress, unwatched
from layerscope.project.snapshot import Snapshot
from layerscope_app.document.worker.jobs import Jobs

_TOPIC = "intervals"


class Intervals(QObject):
    changed = Signal()

    def __init__(self, snapshot: Snapshot, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._snapshot, self._jobs = snapshot, jobs
        self._summary = Summary()
        self._asked = False
        QTimer.singleShot(0, self, self._ask)

    @property
    def level(self) -> int | None:
        """A table has a band from its first epoch on, and a toy set only if one is asked for."""
        setup = self._snapshot.setup
        if setup.preparation.classes:
            return None
        if setup.dataset:
            sample = setup.dataset.sample
            usual = not (sample and sample.toy) and not setup.equations
            usual = usual and bool(self._snapshot.epoch or setup.pretrained)
        else:
            usual = self._summary.uncertainty is not None
        return setup.interval or (USUAL_LEVEL if usual else None)

    def bounds(self, raw: Array) -> Bounds | None:
        """None until they are sized for the very weights on screen."""
        if self.level is None or self._summary.uncertainty is None:
            return None
        try:
            return self._snapshot.predictor.bounds(self._summary.uncertainty, raw, self.level)
        except LayerscopeError:  # a model without its rows had too few for this level
            return None

    def flag(self, values: Array) -> str:
        """As `predict` would flag this row."""
        if self._summary.support is None:
            return ""
        preparation = self._snapshot.setup.preparation
        return str(flags_for(preparation, self._summary.support, values[None])[0])

    def follow(self, snapshot: Snapshot) -> None:
        old, old_level, self._snapshot = self._snapshot, self.level, snapshot
        was, now = old.predictor, snapshot.predictor
        same_rows = was.calibration is now.calibration
        same_weights = was.network.equals(now.network)
        if not (same_rows and same_weights) or (self.level and not old_level):
            self._summary = Summary(support=self._summary.support if same_rows else None)
            if self._asked:
                self._jobs.cancel(_TOPIC)
            self._asked = False
        self._ask()

    def size_at_once(self) -> None:
        """For a view that is never on screen."""
        self._take(_summary_of(self._snapshot, self.level, unwatched))

    def _ask(self) -> None:
        snapshot, dataset = self._snapshot, self._snapshot.setup.dataset
        toy = bool(dataset and dataset.sample and dataset.sample.toy)
        wanted = self.level or (self._summary.support is None and not toy)
        if wanted and not (self._asked or snapshot.running):
            self._asked = True
            self._jobs.start(_TOPIC, "", partial(_summary_of, snapshot, self.level), self._take)

    def _take(self, summary: Summary) -> None:
        self._summary = summary
        self.changed.emit()


def _summary_of(snapshot: Snapshot, level: int | None, progress: Progress) -> Summary:
    model = snapshot.predictor
    if level or snapshot.setup.dataset is None:
        return model.summary(progress)
    return Summary(support=model.support)
