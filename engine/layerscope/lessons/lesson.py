"""A lesson: a TOML file with a prepared project and a few steps. docs/lessons.md has the format."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from layerscope import limits
from layerscope.arrays import finite_numbers
from layerscope.data.builtin import SETS
from layerscope.errors import LayerscopeError
from layerscope.lessons.attachments import check_pictures, read_attachments
from layerscope.lessons.contents import Action, Contents
from layerscope.lessons.expressions import PLACEHOLDER, Expression
from layerscope.lessons.files import lesson_files
from layerscope.lessons.quantities import Quantities, Quantity
from layerscope.lessons.questions import Question
from layerscope.opening import open_project
from layerscope.project.lesson_progress import LessonSource, Situation
from layerscope.project.project import Project
from layerscope.setup.options import configured
from layerscope.setup.setup import Setup

_FAULTS = (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError)


@dataclass(frozen=True)
class Lesson:
    contents: Contents
    source: LessonSource
    seed: int | None = None
    """Takes the place of the file's own seeds."""

    def prepared(self, values: dict[str, Any] | None = None) -> Project:
        """The lesson's first project, or the one that a step describes. Both run in float64."""
        settings = dict(values or self.contents.project)
        data, sizes, layers = (settings.pop(key, None) for key in ("data", "sizes", "layers"))
        if self.seed is not None:
            settings["seed"] = self.seed
        settings.setdefault("optimizer", "adam")  # a lesson reads the same whatever the default
        if sizes:
            project = Project.begin(configured(Setup.from_sizes(str(sizes)), **settings))
        elif data in SETS:
            project = open_project(data, **{"dtype": "float64", **settings})
        elif data in self.source.files and Path(data).name == data:
            with TemporaryDirectory() as folder:  # the readers take paths
                (path := Path(folder, data)).write_bytes(self.source.files[data])
                project = replace(open_project(str(path), **settings), lesson=None)
        else:
            raise LayerscopeError(
                "A project needs sizes, or as data a built-in set or a file beside the lesson."
            )
        if layers is None:
            return project
        graph, start = project.setup.graph, project.start.copy()
        blocks = [finite_numbers([*each["W"], each["b"]], start.dtype, "layers") for each in layers]
        if [block.shape for block in blocks] != [block.shape for block in graph.blocks(start)]:
            raise LayerscopeError(f"The layers' W and b do not fit a {graph} network.")
        start[:] = np.concatenate([block.ravel() for block in blocks])
        graph.clear_absent(start)
        return Project.begin(project.setup, start)

    def settings_by_step(self) -> Iterator[Project]:
        """Untrained, as each step leaves it once all before it are done."""
        return (left for _, left in self._found_and_left())

    def settings_at_start_of(self, place: int) -> Project:
        return next(islice(self._found_and_left(), place, None))[0]

    def _found_and_left(self) -> Iterator[tuple[Project, Project]]:
        project = self.prepared()
        for step in self.contents.step:
            found = self._after(step.start or Action(), project)
            project = self._after(step.action or Action(), found)
            yield found, project

    def _after(self, action: Action, project: Project) -> Project:
        project = self.prepared(action.project) if action.project else project
        return project.restarted(configured(project.setup, **action.set)) if action.set else project

    @cached_property
    def questions(self) -> dict[int, Question]:
        """By step. Finding them tries out every step's settings and formulas."""
        found = {}
        for place, (step, (before, after)) in enumerate(
            zip(self.contents.step, self._found_and_left(), strict=True)
        ):
            try:
                formulas = [each for text in step.texts for each in PLACEHOLDER.findall(text)]
                if step.ask:
                    formulas += [each.number for each in step.ask.mistakes]
                named = [each for text in formulas for each in Expression.of(text).quantities]
                if step.ask:
                    # A goal's action is one way to meet it, so it does not set the task.
                    task = after if step.action and step.action.project else before
                    found[place] = Question.of(step.ask, task.setup)
                    named += found[place].quantities
                _check_exist(named, before, after)
            except LayerscopeError as error:
                raise LayerscopeError(f"Step {place + 1}: {error}") from None
        return found


def _check_exist(quantities: list[Quantity], before: Project, after: Project) -> None:
    def values(project: Project) -> Quantities:
        setup = project.setup
        target = np.eye(1, setup.graph.outputs)[0]
        return Quantities(Situation(project, tuple(setup.preparation.typical), tuple(target)))

    for quantity in quantities:
        try:
            values(before)[quantity]
        except LayerscopeError:
            values(after)[quantity]


@contextmanager
def _opening(name: str) -> Iterator[None]:
    try:
        yield
    except (*_FAULTS, LayerscopeError, OSError) as error:
        raise LayerscopeError(f"The lesson {name} cannot be opened: {error}") from None


def contents_of(source: LessonSource) -> Contents:
    with _opening(source.name):
        limits.LESSON.check(len(source.text), "It")
        return msgspec.convert(tomllib.loads(source.text), Contents)


def lesson_from(source: LessonSource, seed: int | None = None) -> Lesson:
    """Every step's settings, questions and pictures are checked."""
    lesson = Lesson(contents_of(source), source, seed)
    with _opening(source.name):
        check_pictures(lesson.contents, source.files)
        _ = lesson.questions
    return lesson


def load_lesson(name: str | Path, seed: int | None = None) -> Lesson:
    """A bundled lesson by its name, or any by its path."""
    path = lesson_files().get(str(name).lower(), Path(name))
    try:
        size = path.stat().st_size
    except OSError as error:
        names = ", ".join(lesson_files())
        raise LayerscopeError(
            f"{name}: {error.strerror}. The bundled lessons are {names}."
        ) from None
    with _opening(path.name):
        limits.LESSON.check(size, "It")
        source = LessonSource(path.name, path.read_text("utf-8-sig"), {})
    contents = contents_of(source)
    with _opening(path.name):
        source = replace(source, files=read_attachments(contents, path.parent))
    return lesson_from(source, seed)
