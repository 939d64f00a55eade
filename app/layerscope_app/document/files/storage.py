"""The project's file: opening, saving, and whether there is unsaved work."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from layerscope import child
from layerscope.atomic import NO_FILE, Stamp, same_file, stamp_of
from layerscope.exchange.formats import read_model, write_model
from layerscope.experiments.kept_runs import Experiments
from layerscope.model.model import Model
from layerscope.opening import is_model, is_project, load_any
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope_app.document.document import Document
from layerscope_app.document.files.preferences import remember_file
from layerscope_app.document.notices import Notice

_MODEL_MEMORY = 4 * 2**30


class Storage(QObject):
    changed = Signal()
    would_lose = Signal(str, object, object)
    """What a save would destroy, a call that saves anyway, and one that saves to another path."""

    def __init__(self, document: Document, path: Path | None = None) -> None:
        super().__init__(document)
        self._document = document
        self.origin = path
        """The file that was opened. Save writes to it only if it is a project."""
        self._saved: object = self.version
        self._opened = 0
        self._stamps: set[Stamp] = {NO_FILE, stamp_of(path)} if path else {NO_FILE}
        """Of each file as this window read or wrote it."""
        self._runs_on_file = document.experiments.runs
        """If the open project lacks one of these, its user removed it on purpose."""
        for signal in (
            document.setup_changed,
            document.connection.running_changed,
            document.connection.stepped,
            document.experiments_changed,
            document.lesson_changed,
        ):
            signal.connect(self.changed)
        document.replaced.connect(self._forget_path)

    @property
    def path(self) -> Path | None:
        return self.origin if is_project(self.origin) else None

    @property
    def stem(self) -> str:
        setup = self._document.setup
        if self.origin:
            return self.origin.stem
        if setup.dataset:
            return Path(setup.dataset.table.name).stem
        return "equation" if setup.physics.standalone else "network"

    @property
    def version(self) -> tuple[object, ...]:
        dataset = self._document.setup.dataset
        seen = bool(dataset and dataset.holdout.test_seen)
        document = self._document
        return document.connection.changes, seen, document.experiments, document.lesson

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
            self._stamps.add(stamp_of(path))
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
                self._runs_on_file = project.experiments.runs
                remember_file(path)
            self.changed.emit()

        self._document.jobs.start("data", f"Opening {path.name}", load, adopt)

    def save(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        connection, experiments = self._document.connection, self._document.experiments
        version = None if connection.running else self.version  # training outdates it
        opened, fetched = self._opened, self._document.fetch()

        def done(path: Path) -> None:
            if opened == self._opened:
                self.origin, self._saved, self._runs_on_file = path, version, experiments.runs
            if connection.view.rewound is not None:
                text = "The whole run was saved, so it reopens at its end."
                self._document.notices.post("done", Notice(text))
            remember_file(path)
            self.changed.emit()
            then()

        self.write(path, fetched, experiments, done)

    def save_model(self, path: Path) -> None:
        def done(path: Path) -> None:
            text = f"The model was saved to {path.name}, without its data."
            self._document.notices.post("done", Notice(text))

        self.write(path, self._document.connection.fetch_shown(), None, done)

    def export_model(self, path: Path, name: str) -> None:
        """The network on screen, for another program."""
        document = self._document
        shown = document.snapshot.intact
        without_rows = Model(shown.preparation, shown.network, merged=shown.merged)
        write = partial(write_model, without_rows, path, name)
        caveat = ", without the interval" if shown.interval else ""
        done = f"{path.name} was written{caveat}."
        document.jobs.start(
            f"export {path}",
            f"Writing {path.name}",
            lambda progress: child.result_of(write, progress, f"{path.name} was not written."),
            lambda _: document.notices.post("done", Notice(done)),
            cancellable=False,
        )

    def write(
        self,
        path: Path,
        fetched: Future[Project],
        experiments: Experiments | None,
        done: Callable[[Path], object],
        agreed: Stamp | None = None,
    ) -> None:
        """Without `experiments`, the model alone. It asks first if that would lose something.

        `agreed` is the stamp of a file that the user has agreed to replace.
        """
        own = self.path is not None and same_file(path, self.path)
        whole = experiments is not None
        safe_runs = experiments.runs if experiments else ()
        if own and whole:
            safe_runs += self._runs_on_file

        def loss_at(stamp: Stamp) -> str:
            from layerscope.storage.overwriting import loss_from_save  # start-up does not need it

            losses = []
            if own and stamp not in self._stamps:
                losses.append(f"{path.name} has changed on disk, and those changes would be lost.")
            drops_own_rows = own and not whole
            if loss := loss_from_save(path, safe_runs, drops_own_rows):
                losses.append(loss)
            return " ".join(losses)

        def work(progress: Progress) -> tuple[str, Stamp] | None:
            from layerscope.storage.saving import save_project, without_data

            stamp = stamp_of(path)
            if stamp != agreed and (loss := loss_at(stamp)):
                return loss, stamp
            if experiments is None:
                project = without_data(fetched.result(), progress)
            else:
                project = replace(fetched.result(), experiments=experiments)
            save_project(project, path, progress, expected=stamp)
            self._stamps.add(stamp_of(path))
            return None

        def finish(question: tuple[str, Stamp] | None) -> None:
            if question:
                loss, stamp = question
                save_to = partial(self.write, fetched=fetched, experiments=experiments, done=done)
                self.would_lose.emit(loss, partial(save_to, path, agreed=stamp), save_to)
                return
            if own:  # the file no longer holds the open project, unless `done` says that it does
                self._saved = None
            done(path)
            self.changed.emit()

        self._document.jobs.start("save", f"Saving {path.name}", work, finish, cancellable=False)

    def _forget_path(self) -> None:
        """So that Save never writes one project over another."""
        self.origin = None
        self._opened += 1
        self.changed.emit()
