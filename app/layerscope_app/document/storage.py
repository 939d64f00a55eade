"""The project's file: opening, saving, and whether there is unsaved work."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from layerscope import child
from layerscope.data.model import Model
from layerscope.exchange.formats import read_model, write_model
from layerscope.progress import Progress
from layerscope.project.opening import is_model, is_project, load_any
from layerscope.project.project import Project
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice
from layerscope_app.document.preferences import remember_file

_MODEL_MEMORY = 4 * 2**30


class Storage(QObject):
    changed = Signal()

    def __init__(self, document: Document, path: Path | None = None) -> None:
        super().__init__(document)
        self._document = document
        self.origin = path
        """The file that was opened. Save writes to it only if it is a project."""
        self._saved: object = self.version
        self._opened = 0
        for signal in (
            document.setup_changed,
            document.link.running_changed,
            document.link.stepped,
            document.experiments_changed,
        ):
            signal.connect(self.changed)
        document.replaced.connect(self._forget_path)

    @property
    def path(self) -> Path | None:
        return self.origin if is_project(self.origin) else None

    @property
    def version(self) -> tuple[object, ...]:
        dataset = self._document.setup.dataset
        seen = bool(dataset and dataset.secrecy.test_seen)
        return self._document.link.changes, seen, self._document.experiments

    @property
    def unsaved(self) -> bool:
        return self.version != self._saved

    def open(self, path: Path, recovered: Callable[[], None] | None = None) -> None:
        """A file that cannot be opened leaves the open project as it was."""

        def load(progress: Progress) -> Project:
            if is_model(path):  # importing its library here would stall the window
                failure = f"{path.name} cannot be opened. It is damaged, or needs too much memory."
                read = partial(read_model, path)
                return Project.around(child.result_of(read, progress, failure, _MODEL_MEMORY))
            project = load_any(path, progress)
            if project.setup.dataset:
                project.dataset.for_training(project.setup.dtype, progress)
            return project

        def adopt(project: Project) -> None:
            self._document.open(project)
            if recovered:
                recovered()
            else:
                self.origin, self._saved = path, self.version
                remember_file(path)
            self.changed.emit()

        self._document.jobs.start("data", f"Opening {path.name}", load, adopt)

    def save(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        version = None if self._document.link.running else self.version  # training outdates it
        opened = self._opened

        def done() -> None:
            if opened == self._opened:
                self.origin, self._saved = path, version
            if self._document.link.view.rewound is not None:
                text = "The whole run was saved, so it reopens at its end."
                self._document.notices.post("done", Notice(text))
            remember_file(path)
            self.changed.emit()
            then()

        self.write(path, f"Saving {path.name}", done)

    def save_model(self, path: Path) -> None:
        notice = Notice(f"The model was saved to {path.name}, without its data.")
        self.write(
            path, f"Saving {path.name}", lambda: self._document.notices.post("done", notice), False
        )

    def export_model(self, path: Path, name: str) -> None:
        """The network on screen, for another program."""
        document = self._document
        shown = document.snapshot.predictor
        write = partial(write_model, Model(shown.preparation, shown.network), path, name)
        done = f"{path.name} was written" + ", without the interval" * bool(shown.interval) + "."
        document.jobs.start(
            f"export {path}",
            f"Writing {path.name}",
            lambda progress: child.result_of(write, progress, f"{path.name} was not written."),
            lambda _: document.notices.post("done", Notice(done)),
            cancellable=False,
        )

    def write(
        self, path: Path, label: str, done: Callable[[], None], with_data: bool = True
    ) -> None:
        link, experiments = self._document.link, self._document.experiments
        fetched = link.worker.fetch() if with_data else link.fetch_shown()

        def work(progress: Progress) -> None:
            from layerscope.project.saving import save_project, without_data

            project = replace(fetched.result(), experiments=experiments)
            save_project(project if with_data else without_data(project, progress), path, progress)

        self._document.jobs.start("save", label, work, lambda _: done(), cancellable=False)

    def _forget_path(self) -> None:
        """So that Save never writes one project over another."""
        self.origin = None
        self._opened += 1
        self.changed.emit()
