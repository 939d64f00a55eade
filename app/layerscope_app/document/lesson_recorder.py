"""The lesson that is being recorded: taking the window's state as a step, trying out and saving."""

import filecmp
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTemporaryDir, Signal

from layerscope.analysis.node_sum import Parameter
from layerscope.atomic import NO_FILE, Stamp, replacing, stamp_of
from layerscope.errors import LayerscopeError
from layerscope.lessons.lesson import Lesson, load_lesson
from layerscope.lessons.recorded_actions import Keys
from layerscope.lessons.recording import NO_NODE, RecordedStep, Recording, WindowState
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.document.notices import Notice


class LessonRecorder(QObject):
    changed = Signal()
    would_lose = Signal(str, object)
    """What a save would destroy, and a call that saves anyway."""

    def __init__(
        self,
        document: Document,
        scoring: Scoring,
        lesson_player: LessonPlayer,
        front_plot: Callable[[], str | None],
    ) -> None:
        super().__init__(document)
        self._document, self._scoring, self._lesson_player = document, scoring, lesson_player
        self._front_plot = front_plot
        self.recording = self._saved = Recording()
        self.place = 0
        """The step that is picked, after which a new one goes."""
        self.path: Path | None = None
        self._written: set[Stamp] = set()
        self._tried: QTemporaryDir | None = None
        self._waiting: Callable[[WindowState], object] | None = None
        document.frame_shown.connect(self._capture_when_still)

    @property
    def unsaved(self) -> bool:
        return bool(self.recording.steps) and self.recording is not self._saved

    def capture(self, then: Callable[[WindowState], object]) -> None:
        """Pauses, and hands over the window's state once it is still."""
        self._waiting = then
        self._document.connection.pause()

    def rename(self, title: str) -> None:
        self.recording = replace(self.recording, title=title)

    def pick(self, place: int) -> None:
        self.place = place
        self.changed.emit()

    def put(
        self,
        step: RecordedStep,
        instead: bool,
        done: Callable[[], object],
        failed: Callable[[str], None],
    ) -> None:
        """After the picked step or instead of it, if the lesson then opens."""
        steps = list(self.recording.steps)
        place = self.place if instead or not steps else self.place + 1
        steps[place : place + instead] = [step]

        def adopt(*_: object) -> None:
            self._set_steps(steps, place)
            done()

        self._build(self.recording.with_steps(steps), "lesson.toml", adopt, failed)

    def move(self, direction: int) -> None:
        steps = list(self.recording.steps)
        steps.insert(self.place + direction, steps.pop(self.place))
        self._set_steps(steps, self.place + direction)

    def remove(self) -> None:
        steps, place = list(self.recording.steps), self.place
        removed = steps.pop(place)

        def put_back() -> None:
            self._set_steps([*steps[:place], removed, *steps[place:]], place)

        self._set_steps(steps, max(0, place - 1))
        notice = Notice(f"Step {place + 1} was removed.", mends=(("Put it back", put_back),))
        self._document.notices.post("recording", notice)

    def try_out(self) -> None:
        def play(lesson: Lesson, folder: QTemporaryDir) -> None:
            self._tried = folder  # the lesson reads its files as it goes
            self._lesson_player.open(lesson)

        self._build(self.recording, "lesson.toml", play)

    def save(self, path: Path, then: Callable[[], object]) -> None:
        """The file dialog has asked about `path` itself. This asks about the files beside it."""
        recording = self.recording

        def check(_: Lesson, folder: QTemporaryDir) -> None:
            beside = sorted(set(Path(folder.path()).iterdir()) - {Path(folder.filePath(path.name))})
            write = partial(self._copy_out, recording, folder, beside, path, then)
            if lost := [f.name for f in beside if self._would_lose(f, path.with_name(f.name))]:
                text = f"The lesson's own files would replace {', '.join(lost)} in that folder."
                self.would_lose.emit(text, write)
            else:
                write()

        self._build(recording, path.name, check)

    def cancel_check(self) -> None:
        self._document.jobs.cancel("recording")

    def clear(self) -> None:
        self.cancel_check()
        self.recording, self.path, self._waiting = Recording(), None, None
        self._written = set()
        self._set_steps([], 0)

    def _would_lose(self, new: Path, old: Path) -> bool:
        if stamp_of(old) in (NO_FILE, *self._written):
            return False
        return not (old.is_file() and filecmp.cmp(new, old, shallow=False))

    def _copy_out(
        self,
        recording: Recording,
        folder: QTemporaryDir,
        beside: list[Path],
        path: Path,
        then: Callable[[], object],
    ) -> None:
        def copy(_: Progress) -> None:
            for name in (*(each.name for each in beside), path.name):
                with replacing(path.with_name(name)) as draft:
                    shutil.copyfile(folder.filePath(name), draft)
                self._written.add(stamp_of(path.with_name(name)))

        def done(_: None) -> None:
            self._saved, self.path = recording, path
            text = f"The lesson was saved as {path.name}."
            if beside:
                text += f" Hand it out with {', '.join(each.name for each in beside)}."
            self._document.notices.post("recording", Notice(text))
            then()

        self._document.jobs.start("save lesson", "Saving the lesson", copy, done, cancellable=False)

    def _build(
        self,
        recording: Recording,
        name: str,
        done: Callable[[Lesson, QTemporaryDir], object],
        failed: Callable[[str], None] | None = None,
    ) -> None:
        """In a temporary folder, so that a lesson that cannot be opened replaces nothing."""
        folder = QTemporaryDir()

        def work(progress: Progress) -> Lesson:
            path = Path(folder.filePath(name))
            try:
                recording.write(path, progress)
            except OSError as error:
                raise LayerscopeError(f"The lesson was not written: {error.strerror}.") from None
            return load_lesson(path)

        def finish(lesson: Lesson) -> None:
            done(lesson, folder)

        self._document.jobs.start("recording", "Checking the lesson", work, finish, failed)

    def _set_steps(self, steps: list[RecordedStep], place: int) -> None:
        self._document.notices.clear("recording")
        self.recording = self.recording.with_steps(steps)
        self.pick(place)

    def _capture_when_still(self) -> None:
        connection, run = self._document.connection, self._document.snapshot.run
        if not (self._waiting and run and connection.settled):
            return
        steps = self.recording.steps
        before = steps[self.place].state.project.state.epoch if steps else 0
        stuck = self._document.snapshot.problem
        if run.state.row and run.state.epoch not in (0, before) and not stuck:
            connection.play(1, paced=False)  # a lesson trains for whole epochs
        elif not self._document.snapshot.running:
            then, self._waiting = self._waiting, None
            then(self._state_of(Project.copy_of(run)))

    def _state_of(self, project: Project) -> WindowState:
        document = self._document
        node = document.selected_node
        return WindowState(
            project,
            self._shown(),
            document.probe.values.tolist(),
            document.selected_parameter or (Parameter(node) if node else None),
            document.worksheet.walk or 0,
            self._scoring.test is not None,
        )

    def _shown(self) -> Keys:
        document = self._document
        viewing, graph = document.viewing, document.snapshot.setup.graph
        names = ("view", "panel", "edges", "bias_node")
        show = {name: getattr(viewing.choices, name) for name in names}
        show |= {"centre": viewing.centre or "diagram", "node": NO_NODE}
        if plot := self._front_plot():
            show["plot"] = plot
        if node := document.selected_node:
            show["node"] = [graph.ids.index(node.layer), node.node + 1]
        if (edge := document.selected_parameter) and edge.source:
            show["edge"] = edge.row(graph) + 1
        if document.worksheet.source("matrix") == "typed":
            show["x"], show["t"] = (rows.tolist() for rows in document.worksheet.typed)
        return show
