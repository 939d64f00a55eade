"""A spare copy of unsaved work, offered at the next start if the program was killed."""

import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from layerscope.experiments.kept_runs import Experiments
from layerscope.opening import ENDING
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope_app.document.document import Document
from layerscope_app.document.files.preferences import home
from layerscope_app.document.files.replaced_work import ReplacedProject, ReplacedWork
from layerscope_app.document.files.storage import Storage
from layerscope_app.document.notices import Notice

_SOONEST = 3000
"""Milliseconds from a change to its copy. Large projects wait longer, so copying stays cheap."""


def _new_path() -> Path:
    return home() / "recovery" / f"{uuid.uuid4().hex}{ENDING}"


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only if its process died
    return lock


class Recovery(QObject):
    def __init__(
        self,
        document: Document,
        storage: Storage,
        replaced: ReplacedWork,
        leaving: Callable[[Callable[[], None]], None],
    ) -> None:
        """`leaving` runs an action once the open project may be given up."""
        super().__init__(document)
        self._document, self._storage, self._leaving = document, storage, leaving
        self._replaced = replaced
        self._replaced_copies: dict[ReplacedProject, tuple[Path, QLockFile]] = {}
        self.path = _new_path()
        self._lock = _lock_of(self.path)
        self._copied: object = None
        self._timer = QTimer(self, singleShot=True, interval=_SOONEST)
        self._timer.timeout.connect(self.copy)
        storage.changed.connect(self._follow)
        replaced.changed.connect(self._follow_replaced)
        self._offer()

    def copy(self) -> None:
        running, began = self._document.connection.running, time.perf_counter()
        self._copied = None if running else self._storage.version

        def done() -> None:
            self._timer.setInterval(max(_SOONEST, round(50_000 * (time.perf_counter() - began))))
            self._follow()

        document = self._document
        self._write(self.path, self._lock, document.fetch(), document.experiments, done)

    def close(self) -> None:
        """The work was saved, or given up on purpose."""
        self._timer.stop()
        for path, lock in ((self.path, self._lock), *self._replaced_copies.values()):
            path.unlink(missing_ok=True)
            lock.unlock()

    def _write(
        self,
        path: Path,
        lock: QLockFile,
        fetched: Future[Project],
        experiments: Experiments,
        done: Callable[[], None],
    ) -> None:
        try:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            text = f"Work cannot be recovered after a crash: {path.parent}: {error.strerror}."
            self._document.notices.post("recovery", Notice(text, alarming=True))
            return
        if not lock.isLocked():
            lock.tryLock(0)

        def work(progress: Progress) -> None:
            from layerscope.storage.saving import save_project  # start-up does not need it

            save_project(replace(fetched.result(), experiments=experiments), path, progress)

        self._document.jobs.start("save", "", work, lambda _: done(), cancellable=False)

    def _follow_replaced(self) -> None:
        """Each replaced project has a copy of its own, for as long as it is unsaved."""
        for work in self._replaced.unsaved:
            if work not in self._replaced_copies:
                path = _new_path()
                self._replaced_copies[work] = path, (lock := _lock_of(path))
                self._write(path, lock, work.project, work.experiments, self._drop_stale_copies)
        self._drop_stale_copies()

    def _drop_stale_copies(self) -> None:
        for work, (path, lock) in list(self._replaced_copies.items()):
            if work not in self._replaced.unsaved and path.exists():  # else it is being written
                path.unlink()
                lock.unlock()
                del self._replaced_copies[work]

    def _follow(self) -> None:
        if not self._storage.unsaved:
            self._timer.stop()
            self._copied = None
            if self._lock.isLocked():
                self.path.unlink(missing_ok=True)
        elif self._copied != self._storage.version and not self._timer.isActive():
            self._timer.start()

    def _offer(self) -> None:
        notices = self._document.notices
        notices.clear("recovery")
        copies = sorted(self.path.parent.glob(f"*{ENDING}"), key=lambda path: -path.stat().st_mtime)
        orphan = next((path for path in copies if _lock_of(path).tryLock(0)), None)
        if orphan is None:
            return

        def adopt() -> None:
            self._lock.tryLock(0)
            orphan.replace(self.path)
            self._offer()

        def discard() -> None:
            orphan.unlink(missing_ok=True)
            self._offer()

        def recover() -> None:
            self._leaving(lambda: self._storage.open(orphan, recovered=adopt))

        when = datetime.fromtimestamp(orphan.stat().st_mtime)
        text = f"Layerscope ended without saving its work of {when:%d %B, %H:%M}."
        notices.post("recovery", Notice(text, mends=(("Recover", recover), ("Discard", discard))))
