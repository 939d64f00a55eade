"""The question of a lesson's present step: answers, hints, the worked answer and new numbers."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.errors import LayerscopeError
from layerscope.project.lesson_progress import Answer, Situation
from layerscope.project.project import Project
from layerscope_app.document.document import Document

if TYPE_CHECKING:
    from layerscope.lessons.questions import Outcome, Question


class Answering(QObject):
    changed = Signal()

    def __init__(self, document: Document, then: Callable[[Callable[[], None]], None]) -> None:
        """`then` runs its argument once the window shows the edits made so far."""
        super().__init__(document)
        self._document, self._then = document, then
        self.question: Question | None = None
        self.solved: set[int] = set()
        """The steps whose answers are right."""
        self.is_open = False
        self.given = ""
        """What is typed or picked. It outlives the pane, which a new theme rebuilds."""
        self.outcome: Outcome | None = None
        self.problem = ""
        """Why the last answer could not be judged."""
        self.worked = ""
        self._place = 0

    @property
    def answer(self) -> Answer:
        progress = self._document.lesson
        assert progress
        assert self.question
        return progress.answers.get(self._place) or Answer(self.question.ask.question)

    @property
    def is_solved(self) -> bool:
        return self._place in self.solved

    @property
    def practising(self) -> bool:
        return bool(self._document.lesson and self._document.lesson.before_practice)

    def pose(self, question: "Question | None", place: int = 0) -> None:
        self._document.jobs.cancel("answer")
        self.question, self._place = question, place
        self.outcome, self.problem, self.worked = None, "", ""
        asked_afresh = question is None or self.practising
        self.given = "" if asked_afresh else self.answer.given
        self._set_open(
            question is not None
            and (self.practising or not (self.is_solved or self.answer.worked_seen))
        )

    def situation(self) -> Situation:
        """Of the network on screen. A goal is for all the members of an ensemble."""
        document = self._document
        whole = document.snapshot.run if self.question and self.question.ask.goal else None
        return Situation(
            whole or document.worksheet.project,
            tuple(document.probe.values.tolist()),
            tuple(np.nan_to_num(document.worksheet.probe_target()[0]).tolist()),
            document.probe.row,
        )

    def filled_in(self, text: str) -> str:
        """With the present value of each {{formula}}."""
        from layerscope.lessons.expressions import filled_in  # start-up does not need them
        from layerscope.lessons.quantities import Quantities

        return filled_in(text, lambda quantity: Quantities(self.situation())[quantity])

    def check(self) -> None:
        self._on_screen(self._check)

    def show_worked(self) -> None:
        self._on_screen(self._show_worked)

    def note_help(self) -> None:
        """Help that comes after the right answer does not count against it."""
        if not (self.is_solved or self.answer.worked_seen):
            self._record(worked_seen=True)

    def new_numbers(self) -> None:
        self._on_screen(self._new_numbers)

    def end_practice(self) -> None:
        """The other steps speak of the lesson's own numbers."""
        progress = self._document.lesson
        if progress and progress.before_practice:
            self._document.change_lesson(before_practice=None)
            self._enter("The lesson's numbers", progress.before_practice)

    def _on_screen(self, work: Callable[["Question", Situation], None]) -> None:
        question = self.question

        def run() -> None:
            if question is None or question is not self.question:
                return
            try:
                if self._document.snapshot.view.off and not question.ask.choices:
                    raise LayerscopeError("Switch all nodes on first.")
                self.problem = ""
                work(question, self.situation())
            except LayerscopeError as error:
                self._refuse(str(error))

        self._then(run)

    def _check(self, question: "Question", situation: Situation) -> None:
        given = self.given.strip() if question.ask.number else self.given

        def judge(_: object) -> "Outcome | str":
            try:
                return question.judge(given, situation)
            except LayerscopeError as error:
                return str(error)

        def judged(outcome: "Outcome | str") -> None:
            if isinstance(outcome, str):
                self._refuse(outcome)
                return
            self.outcome = outcome
            if not self.is_solved:  # later tries are practice, and leave the right answer alone
                if outcome.right:
                    self.solved.add(self._place)
                kept = None if question.ask.choices else situation.kept()
                self._record(given=given, situation=kept, tries=self.answer.tries + 1)
            self._set_open(self.is_open and not outcome.right)

        self._document.jobs.start("answer", "", judge, judged)

    def _show_worked(self, question: "Question", situation: Situation) -> None:
        self.worked, self.outcome = question.worked(situation), None
        self.note_help()
        self._set_open(False)

    def _new_numbers(self, question: "Question", situation: Situation) -> None:
        from layerscope.lessons.practice import with_new_numbers  # start-up does not need it

        other = with_new_numbers(question, situation, np.random.default_rng())
        if not self.practising:
            self._document.change_lesson(before_practice=situation.kept())
        self.pose(question, self._place)
        self._enter("New numbers", other)

    def _enter(self, label: str, situation: Situation) -> None:
        document, project = self._document, Project.copy_of(situation.run)
        document.begin(label, project.setup, lambda _: project)
        self._then(lambda: document.probe.put_back(situation.probe, situation.row))

    def _record(self, **changes: Any) -> None:
        assert self._document.lesson
        answers = self._document.lesson.answers | {self._place: replace(self.answer, **changes)}
        self._document.change_lesson(answers=answers)

    def _refuse(self, problem: str) -> None:
        self.problem, self.outcome = problem, None
        self.changed.emit()

    def _set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        self._document.staging.conceal(self.question.concealed if self.question and is_open else ())
        self.changed.emit()
