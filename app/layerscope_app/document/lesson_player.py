"""The lesson under way: which step it is at, and what its steps do to the document."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.errors import LayerscopeError
from layerscope.project.lesson_progress import LessonProgress
from layerscope.project.project import Project
from layerscope.setup.description import differing
from layerscope.setup.options import configured
from layerscope_app.document.answering import Answering
from layerscope_app.document.document import Document
from layerscope_app.document.finished_lessons import note_answers
from layerscope_app.document.inspection.scoring import Scoring

if TYPE_CHECKING:
    from layerscope.lessons.contents import Action, LessonStep, Show
    from layerscope.lessons.lesson import Lesson


class LessonPlayer(QObject):
    changed = Signal()
    shown = Signal()
    """The window has been arranged for the step."""
    slid = Signal(list)
    """A step moves its figure's sliders."""

    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__(document)
        self._document, self._scoring = document, scoring
        self.lesson: Lesson | None = None
        self.place = 0
        self.figure = "none"
        self.sliders: dict[str, float] = {}
        """The figures' sliders by name. They outlive the figures, which a new theme rebuilds."""
        self.answering = Answering(document, self._then)
        self._waiting: list[Callable[[], None]] = []
        document.frame_shown.connect(self._go_on)
        document.replaced.connect(self._follow_project)
        self.answering.changed.connect(self._note_answers)
        document.connection.about_to_train.connect(self._limit_training)
        self._follow_project()

    @property
    def step(self) -> "LessonStep":
        assert self.lesson is not None
        return self.lesson.contents.step[self.place]

    @property
    def action_meets_goal(self) -> bool:
        ask, action = self.step.ask, self.step.action
        return bool(ask and ask.goal and action and (action.set or action.value is not None))

    @property
    def _progress(self) -> LessonProgress:
        assert self._document.lesson is not None
        return self._document.lesson

    def open(self, lesson: "Lesson") -> None:
        """Undo leads back to the project before."""
        self._begin(lesson.prepared(), replacing=True)
        self._document.lesson = LessonProgress(lesson.source)
        self._start_with(lesson, set())
        self.go_to(0)

    def resume(self) -> None:
        """Go on with the project's lesson, at its place."""
        document, progress = self._document, self._progress

        def load(_: object) -> tuple["Lesson", set[int]]:
            from layerscope.lessons.lesson import lesson_from  # start-up does not need it

            lesson, answers = lesson_from(progress.source), progress.answers
            questions = lesson.questions.items()
            return lesson, {
                p for p, q in questions if p in answers and q.is_answered_by(answers[p])
            }

        def go_on(loaded: tuple["Lesson", set[int]]) -> None:
            if progress.closed:
                document.change_lesson(closed=False)
            self._start_with(*loaded)
            steps = loaded[0].contents.step[: progress.place + 1]
            self._arrive(len(steps) - 1)
            self._then(lambda: self._show_again(steps))
            self._then(lambda: document.probe.put_back(progress.probe, progress.row))

        document.jobs.start("lesson", "Opening the lesson", load, go_on)

    def close(self) -> None:
        """The project keeps its place and its answers."""
        if self.lesson:
            probe = self._document.probe
            self._document.change_lesson(
                closed=True, probe=tuple(probe.values.tolist()), row=probe.row
            )
        self._put_away()

    def go_to(self, place: int) -> None:
        """Going back shows what the steps up to there asked for."""
        assert self.lesson is not None
        document, steps = self._document, self.lesson.contents.step[: place + 1]
        is_new, is_back, step = place > self._progress.reached, place < self.place, steps[-1]
        self.answering.end_practice()
        document.change_lesson(place=place, reached=max(place, self._progress.reached))
        start = step.start if is_new else None
        with document.notices.refusing():
            if start:
                self._prepare(start, place)
            if not (start and start.project):
                self._return_to_project_of(place)
        self._arrive(place)
        self._then(lambda: self._show_again(steps) if is_back else self._show(step.show))
        if start:
            self._then(lambda: self._finish(start))

    def act(self) -> None:
        action = self.step.action
        if not (action and self.lesson):
            return
        if self.action_meets_goal:
            self.answering.note_help()
        with self._document.notices.refusing():
            if not action.project:
                self._catch_up(self.lesson, action)
            self._prepare(action, self.place)
            self._document.change_lesson(acted=self.place)
            if action.project or action.set:  # the step's node may exist only now
                self._then(lambda: self._select(self.step.show))
            self._then(lambda: self._finish(action))

    def _follow_project(self) -> None:
        self._put_away()
        if self._document.lesson and not self._document.lesson.closed:
            self.resume()

    def _put_away(self) -> None:
        self._document.jobs.cancel("lesson")
        self.lesson, self.figure, self._waiting = None, "none", []
        self._document.connection.stop_at = math.inf
        self.answering.pose(None)
        self._document.staging.clear()
        self.changed.emit()

    def _start_with(self, lesson: "Lesson", solved: set[int]) -> None:
        document = self._document
        document.worksheet.forget()
        document.viewing.choose(
            view="neurons", panel="forward", edges="weight", bias_node=False, sort=False
        )
        document.viewing.put_in_centre(None)
        document.select(None)
        self._then(document.probe.restart)
        self.lesson, self.place, self.sliders, self.answering.solved = lesson, 0, {}, solved

    def _arrive(self, place: int) -> None:
        assert self.lesson is not None
        steps = self.lesson.contents.step[: place + 1]
        self.place = place
        self.figure = next((s.show.figure for s in reversed(steps) if s.show.figure), "none")
        self._document.connection.stop_at = math.inf
        self.answering.pose(self.lesson.questions.get(place), place)
        self.changed.emit()  # before the step is shown, since `plot` may ask for a new figure's tab

    def _note_answers(self) -> None:
        if self.lesson and self.answering.solved:
            lesson = self.lesson
            note_answers(lesson.source.name, len(self.answering.solved), len(lesson.questions))

    def _limit_training(self) -> None:
        """Play stops after the step's epochs, however often it is paused on the way."""
        connection, epoch = self._document.connection, self._document.snapshot.epoch
        epochs = self.step.action.epochs if self.lesson and self.step.action else 0
        if not epochs:
            connection.stop_at = math.inf
        elif not connection.stop_at - epochs <= epoch < connection.stop_at:
            connection.stop_at = epoch + epochs

    def _prepare(self, action: "Action", place: int) -> None:
        assert self.lesson is not None
        if action.project:
            self._begin(self.lesson.prepared(action.project))
            self._document.change_lesson(origin=place, before_practice=None)
        if action.set or action.restart:
            self._document.configure("Lesson step", action.set or {}, action.restart)

    def _return_to_project_of(self, place: int) -> None:
        """A question is about its own network, which a step since may have replaced."""
        assert self.lesson is not None
        steps, origin = self.lesson.contents.step, self._progress.origin
        starts = {i for i, step in enumerate(steps) if step.start and step.start.project}
        actions = {i for i, step in enumerate(steps[:place]) if step.action and step.action.project}
        wanted = max((i for i in starts | actions if i <= place), default=-1)
        if origin not in (wanted, place) and (steps[place].ask or starts & {origin, wanted}):
            self._begin(self.lesson.settings_at_start_of(place))
            self._document.change_lesson(origin=wanted)

    def _catch_up(self, lesson: "Lesson", action: "Action") -> None:
        """A step's claims rest on the settings of those before it, which may have been skipped."""
        acted = self._progress.acted
        passed = lesson.contents.step[acted + 1 : self.place]
        if self.place < acted or any(
            s.action and (s.action.set or s.action.project) for s in passed
        ):
            wanted = next(islice(lesson.settings_by_step(), self.place, None))
            if differing([wanted.setup, configured(self._document.setup, **action.set or {})]):
                self._begin(wanted)

    def _begin(self, project: Project, replacing: bool = False) -> None:
        self._document.jobs.cancel("data")
        self._document.begin("Lesson", project.setup, lambda _: project, replacing)

    def _then(self, work: Callable[[], None]) -> None:
        """Run `work` once the window shows the edits made so far."""
        self._waiting.append(work)
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting and self._document.connection.settled:
            with self._document.notices.refusing():
                self._waiting.pop(0)()

    def _show_again(self, steps: list["LessonStep"]) -> None:
        """What a step leaves out stays as the steps before it had it."""
        self._document.staging.show_controls(None)
        self._document.viewing.put_in_centre(None)
        for step in steps[:-1]:
            with suppress(LayerscopeError):  # it may be about another network
                self._show(step.show)
        self._show(steps[-1].show)

    def _show(self, show: "Show") -> None:
        document = self._document
        names = ("view", "panel", "edges", "bias_node")
        document.viewing.choose(
            **{n: value for n in names if (value := getattr(show, n)) is not None}
        )
        document.staging.highlight(show.highlight)
        if show.controls is not None:
            document.staging.show_controls(show.controls)
        if show.x:
            document.worksheet.type_rows(
                np.array(show.x, object), np.array(show.t, object) if show.t else None
            )
        if show.probe:
            self._move_probe(show.probe)
        self._select(show)
        if show.plot is not None:
            document.viewing.show_plot(show.plot)
        if show.centre is not None:
            document.viewing.give_centre_to(show.centre)
        self.shown.emit()

    def _select(self, show: "Show") -> None:
        document, graph = self._document, self._document.snapshot.setup.graph
        if show.node == (0, 0):
            document.select(None)
        elif show.node:
            layer, number = show.node
            node = NodeRef(graph.ids[min(layer, len(graph.layers))], max(0, number - 1))
            edge = None
            if show.edge and layer and show.edge <= graph.fan_ins[graph.index(node.layer)]:
                edge = Parameter(node, source_of(graph, graph.index(node.layer), show.edge - 1))
            if node.exists(graph):
                document.select(node, edge)

    def _move_probe(self, values: list[float]) -> None:
        probe = self._document.probe
        if len(values) != len(probe.values) or not np.isfinite(values).all():
            raise LayerscopeError("This step's probe does not fit the network's inputs.")
        probe.move(dict(enumerate(values)))

    def _finish(self, action: "Action") -> None:
        document = self._document
        if action.value is not None and document.selected_node:
            document.set_value(
                document.selected_parameter or Parameter(document.selected_node), action.value
            )
        if action.probe:
            self._move_probe(action.probe)
        if action.sliders:
            self.slid.emit(action.sliders)
        if action.walk:
            document.worksheet.walk_to(action.walk)
        for _ in range(action.steps):
            document.connection.step()
        if action.epochs and action is self.step.action and not action.steps:
            document.connection.play()  # to where Play would stop
        elif action.epochs:
            document.connection.play(action.epochs)
            document.connection.stop_at = math.inf
        if action.test:
            self._scoring.reveal_test()
