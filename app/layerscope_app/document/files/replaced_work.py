"""Unsaved projects that other data, a lesson or a new network replaced. They can still be saved."""

from concurrent.futures import Future
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from layerscope.experiments.kept_runs import Experiments
from layerscope.project.project import Project
from layerscope.setup.setup import Setup
from layerscope_app.document.document import Document
from layerscope_app.document.files.storage import Storage
from layerscope_app.document.lesson_player import LessonPlayer


@dataclass(frozen=True, eq=False)
class ReplacedProject:
    name: str
    setup: Setup
    project: Future[Project]
    experiments: Experiments


def _is_attached(setup: Setup) -> bool:
    return setup.dataset is not None and setup.dataset.from_model


class ReplacedWork(QObject):
    changed = Signal()

    def __init__(self, document: Document, storage: Storage, lesson_player: LessonPlayer) -> None:
        super().__init__(document)
        self._document, self._storage, self._lesson_player = document, storage, lesson_player
        self.unsaved: list[ReplacedProject] = []
        self.answered: object = None
        """The version of the open project that the user last chose to save or to give up."""
        self._latest: ReplacedProject | None = None
        self._arrived: object = storage.version
        document.about_to_be_replaced.connect(self._hold)
        document.replaced.connect(self._follow)
        document.opened.connect(self._clear)

    def release(self, work: ReplacedProject) -> None:
        self.unsaved = [each for each in self.unsaved if each is not work]
        self.changed.emit()

    def forget_answer(self) -> None:
        """The project stayed open after all."""
        self.answered = None

    def _clear(self) -> None:
        self.unsaved = []
        self.changed.emit()

    def _hold(self, undoing: bool) -> None:
        document, storage = self._document, self._storage
        if storage.unsaved and storage.version != self.answered and self._is_worth_saving(undoing):
            project = document.fetch()
            self._latest = ReplacedProject(
                storage.stem, document.setup, project, document.experiments
            )
            self.unsaved.append(self._latest)

    def _is_worth_saving(self, undoing: bool) -> bool:
        """A built-in set or a lesson counts only if it has a file, experiments or answers."""
        dataset, experiments = self._document.setup.dataset, self._document.experiments
        touched = self._storage.version != self._arrived
        if self._storage.path or experiments.runs or experiments.sweep:
            return True
        if self._document.lesson and self._document.lesson.answers:
            return True
        if self._lesson_player.lesson or (dataset and dataset.untouched_sample):
            return False
        return touched or (dataset is not None and not undoing)

    def _follow(self) -> None:
        """Undo may restore a replaced project. Giving a network a table replaces nothing."""
        setup, held = self._document.setup, self.unsaved
        self.unsaved = [work for work in held if work.setup is not setup]
        self._arrived = self._storage.version if len(self.unsaved) == len(held) else None
        if self._latest and self._latest.setup.dataset is None and _is_attached(setup):
            self.release(self._latest)
        self._latest = None
        self.changed.emit()
