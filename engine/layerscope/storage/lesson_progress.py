"""Writing and reading the place and the answers in a lesson."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import asdict

from layerscope.arrays import Array
from layerscope.project.lesson_progress import Answer, LessonProgress, LessonSource, Situation
from layerscope.setup.run import Run
from layerscope.storage import schema


def pack_lesson(
    progress: LessonProgress,
    arrays: dict[str, Array],
    pack_run: Callable[[Run, str], schema.SavedProject],
) -> schema.SavedLesson:
    def situation(each: Situation | None, folder: str) -> schema.SavedSituation | None:
        if each is None:
            return None
        return schema.SavedSituation(pack_run(each.run, folder), each.probe, each.target, each.row)

    source = progress.source
    for number, content in enumerate(source.files.values()):
        arrays[f"lesson/files/{number}"] = np.frombuffer(content, np.uint8)
    answers = {
        place: schema.SavedAnswer(
            each.question,
            each.given,
            situation(each.situation, f"lesson/answers/{place}/"),
            each.tries,
            each.worked_seen,
        )
        for place, each in progress.answers.items()
    }
    sizes = {name: len(content) for name, content in source.files.items()}
    values: dict[str, Any] = vars(progress) | {
        "source": schema.SavedSource(source.name, source.text, sizes),
        "answers": answers,
        "before_practice": situation(progress.before_practice, "lesson/before_practice/"),
    }
    return schema.SavedLesson(**values)


def read_lesson(
    saved: schema.SavedLesson,
    read_array: Callable[[str, str, int], Array],
    read_run: Callable[[schema.SavedProject, str], Run],
) -> LessonProgress:
    def situation(each: schema.SavedSituation | None, folder: str) -> Situation | None:
        if each is None:
            return None
        run = read_run(each.project, folder)
        sizes = len(run.setup.preparation.inputs), run.setup.graph.outputs
        if (len(each.probe), len(each.target)) != sizes:
            raise ValueError("an answer's probe does not fit its network")
        return Situation(run, each.probe, each.target, each.row)

    files = {
        name: read_array(f"lesson/files/{number}", "uint8", size).tobytes()
        for number, (name, size) in enumerate(saved.source.files.items())
    }
    answers = {
        place: Answer(
            each.question,
            each.given,
            situation(each.situation, f"lesson/answers/{place}/"),
            each.tries,
            each.worked_seen,
        )
        for place, each in saved.answers.items()
    }
    values: dict[str, Any] = asdict(saved) | {
        "source": LessonSource(saved.source.name, saved.source.text, files),
        "answers": answers,
        "before_practice": situation(saved.before_practice, "lesson/before_practice/"),
    }
    return LessonProgress(**values)
