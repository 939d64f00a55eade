"""Says why a run stopped or diverged, with the mend beside it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from layerscope.project.project import Project
from layerscope.training.stopping import AT_THE_LIMIT
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice


class StopNotices(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._told: str | None = None
        document.frame.connect(self._follow)
        document.connection.about_to_train.connect(self._forget)

    def _forget(self) -> None:
        """So that a run that stops at once says why again."""
        self._told = None
        self._document.notices.clear("run", "mended", "done")

    def _follow(self) -> None:
        document, snapshot = self._document, self._document.snapshot
        if not document.connection.settled or (snapshot.problem or snapshot.stopped) == self._told:
            return
        self._told, setup = snapshot.problem or snapshot.stopped, snapshot.setup
        if snapshot.problem:
            mends: tuple[tuple[str, Callable[[], None]], ...] = ()
            if setup.trainable and (rate := setup.training.optimizer.rate):
                mends = (("Reset with a tenth of the rate", partial(self._retry_at, rate / 10)),)
            document.notices.post("run", Notice(snapshot.problem, True, mends))
        elif snapshot.stopped:
            text = f"Training stopped at epoch {snapshot.epoch:,} because {snapshot.stopped}."
            if snapshot.kept_epoch:
                text += f" The weights are those of epoch {snapshot.kept_epoch:,}, the best."
            elif setup.ensemble > 1 and setup.training.early_stop != "off":
                text += " Each member has the weights of its own best epoch."
            mends = (("Train on", self._lift_limit),) if snapshot.stopped == AT_THE_LIMIT else ()
            document.notices.post("run", Notice(text, mends=mends))
        else:
            document.notices.clear("run")

    def _lift_limit(self) -> None:
        self._document.set_training(epochs=None)
        self._document.connection.play()

    def _retry_at(self, rate: float) -> None:
        setup = self._document.setup.with_training(lr=rate)
        self._document.begin("Reset", setup, lambda project: Project.begin(setup, project.start))
