"""A lesson: a TOML file with a prepared project and a few steps. docs/lessons.md has the format."""

import tomllib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from layerscope import limits
from layerscope.arrays import finite_numbers
from layerscope.data.builtin import SETS
from layerscope.errors import LayerscopeError
from layerscope.lessons.contents import Action, Contents
from layerscope.lessons.files import lesson_files
from layerscope.opening import open_project
from layerscope.project.project import Project
from layerscope.setup.options import configured
from layerscope.setup.setup import Setup


@dataclass(frozen=True)
class Lesson:
    contents: Contents
    folder: Path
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
        elif isinstance(data, str) and Path(data).name == data:
            project = open_project(str(self.folder / data), **settings)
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
        project = self.prepared()
        for step in self.contents.step:
            for action in (step.start or Action(), step.action or Action()):
                project = self.prepared(action.project) if action.project else project
                if action.set:
                    project = project.restarted(configured(project.setup, **action.set))
            yield project


def load_lesson(name: str | Path, seed: int | None = None) -> Lesson:
    """A bundled lesson by its name, or any by its path. Every step's settings are tried out."""
    path = lesson_files().get(str(name).lower(), Path(name))
    try:
        limits.LESSON.check(path.stat().st_size, "It")
        contents = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Contents)
        lesson = replace(Lesson(contents, path.parent), seed=seed)
        deque(lesson.settings_by_step(), maxlen=0)
    except OSError as error:
        names = ", ".join(lesson_files())
        raise LayerscopeError(
            f"{name}: {error.strerror}. The bundled lessons are {names}."
        ) from None
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError) as error:
        raise LayerscopeError(f"The lesson {path.name} cannot be opened: {error}") from None
    return lesson
