"""Checking a handed-in project again, from the networks that its answers hold."""

from dataclasses import dataclass, field
from pathlib import Path

from layerscope.errors import LayerscopeError
from layerscope.lessons.lesson import Lesson, contents_of
from layerscope.lessons.questions import Question
from layerscope.project.lesson_progress import Answer
from layerscope.storage.loading import load_project


@dataclass(frozen=True)
class Mark:
    result: str
    """"right", "wrong" or "unanswered"."""
    answer: Answer


@dataclass(frozen=True)
class Marks:
    status: str
    """"marked", "unreadable", "no lesson" or "other lesson"."""
    remark: str = ""
    by_step: dict[int, Mark] = field(default_factory=dict)

    @property
    def right(self) -> int:
        return sum(mark.result == "right" for mark in self.by_step.values())


def mark_file(lesson: Lesson, path: Path) -> Marks:
    """The questions are those of `lesson`, never those of the copy in the file."""
    try:
        progress = load_project(path).lesson
        if progress is None:
            return Marks("no lesson", "This project was not saved from a lesson.")
        title = contents_of(progress.source).title
    except LayerscopeError as error:
        return Marks("unreadable", str(error))
    if title != lesson.contents.title:
        return Marks("other lesson", f"It is from “{title}”.")
    remarks, by_step = [], {}
    if progress.source.text.split() != lesson.source.text.split():
        remarks.append("It is from another version of this lesson.")
    for place, question in lesson.questions.items():
        answer, result = _answer_to(question, place, lesson, progress.answers), "unanswered"
        if answer.tries or answer.given or answer.situation:
            try:
                right = question.judge(answer.given, answer.situation).right
            except LayerscopeError as error:
                right = False
                remarks.append(f"Step {place + 1}: {error}")
            result = "right" if right else "wrong"
        by_step[place] = Mark(result, answer)
    return Marks("marked", " ".join(remarks), by_step)


def _answer_to(
    question: Question, place: int, lesson: Lesson, answers: dict[int, Answer]
) -> Answer:
    """Since the lesson was handed out, a step may have moved or a question been reworded."""
    text, here = question.ask.question, answers.get(place)
    asked = [each.ask.question for each in lesson.questions.values()]
    if here and (here.question == text or here.question not in asked):
        return here
    moved = [each for each in answers.values() if each.question == text]
    return moved[0] if moved and asked.count(text) == 1 else Answer(text)
