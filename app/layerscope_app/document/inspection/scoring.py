"""Scores of the network on screen, worked out by a job when they are wanted."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from layerscope.analysis.scores import PartScores, score_parts
from layerscope.model.model import Model
from layerscope.project.snapshot import Snapshot
from layerscope_app.document.document import Document


@dataclass(frozen=True)
class Scored:
    snapshot: Snapshot
    parts: dict[str, PartScores]
    test_seen_before: bool

    def is_of(self, now: Snapshot) -> bool:
        then, shown = (_scored_model(each, "test" in self.parts) for each in (self.snapshot, now))
        same_threshold = self.snapshot.setup.threshold == now.setup.threshold
        return same_threshold and then.network.equals(shown.network)


def _scored_model(snapshot: Snapshot, test: bool) -> Model:
    """The test rows are kept for the real network, whichever nodes are switched off."""
    return snapshot.intact if test else snapshot.predictor


class Scoring(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.test: Scored | None = None
        self.latest: Scored | None = None
        """For the training and validation rows."""
        document.frame.connect(self._follow)

    def reveal_test(self) -> None:
        self._score("test", "Scoring the test rows", ["test"])

    def refresh(self) -> None:
        busy = any(job.topic == "latest" for job in self._document.jobs.pending)
        if not (busy or (self.latest and self.latest.is_of(self._document.snapshot))):
            self._score("latest", "" if self.latest else "Scoring", ["train", "validation"])

    def _score(self, which: str, label: str, parts: list[str]) -> None:
        snapshot = self._document.snapshot
        dataset = snapshot.setup.dataset
        if dataset is None:
            return
        seen, model = dataset.holdout.test_seen, _scored_model(snapshot, "test" in parts)

        def show(found: dict[str, PartScores]) -> None:
            setattr(self, which, Scored(snapshot, found, seen))
            self._follow()
            self.changed.emit()

        self._document.jobs.start(
            which,
            label,
            lambda progress: score_parts(model, dataset, parts, progress),
            show,
        )

    def _follow(self) -> None:
        """Scores leave the screen when their run does, and the test score on an edit too."""
        now = self._document.snapshot
        for which, scored in (("test", self.test), ("latest", self.latest)):
            if scored is None:
                continue
            then = scored.snapshot
            changed = now.edited or now.setup.threshold != then.setup.threshold
            edited = which == "test" and changed and not scored.is_of(now)
            if edited or now.setup.dataset is not then.setup.dataset or now.epoch < then.epoch:
                setattr(self, which, None)
                self.changed.emit()
