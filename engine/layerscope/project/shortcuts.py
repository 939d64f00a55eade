"""The short way from a table to a fitted model, its scores and its file."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from layerscope.analysis.scores import PartScores, score_parts
from layerscope.data.dataset import Dataset
from layerscope.data.model import Model
from layerscope.data.roles import unused_notice
from layerscope.errors import LayerscopeError
from layerscope.project.description import physics_settings
from layerscope.project.experiments import Experiments
from layerscope.project.opening import Wishes, continued, open_project
from layerscope.project.options import stopping_by_itself
from layerscope.project.project import Project
from layerscope.project.recipes import TO_FIT
from layerscope.project.setup import Setup
from layerscope.project.sweep import OF_THE_ROWS, Sweep
from layerscope.project.sweeping import outcomes
from layerscope.settings import specs

if TYPE_CHECKING:
    from layerscope.data.reading.read import Source


def data_notices(dataset: Dataset) -> list[str]:
    return [*dataset.notices, *filter(None, [unused_notice(dataset.table, dataset.usage)])]


def ready_to_run(source: "Source | Project", **settings: Any) -> tuple[Project, list[str]]:
    """A project that will stop by itself, and what its user should hear first."""
    if isinstance(source, Project):
        project = continued(source, **settings)
    else:
        project = open_project(source, **settings)
    setup, notices = project.setup, data_notices(project.dataset)
    if settings.get("physics") and setup.dtype == "float64":
        notices.append(physics_settings(setup))
    return project.edited(stopping_by_itself(setup, project.state.epoch)), notices


def train(source: "Source | Project", **settings: Any) -> Project:
    """Train as `layerscope train` does, and return the whole project."""
    project, notices = ready_to_run(source, **settings)
    for notice in notices:
        logging.getLogger("layerscope").warning(notice)
    project.trainer.run()
    return project


def fit(source: "Source | Project", **settings: Any) -> Model:
    """Train as `layerscope train` does, and return the model."""
    return train(source, **settings).model


def planned_sweep(
    source: "Source | Project", grid: Mapping[str, Iterable[Any]], **settings: Any
) -> tuple[Project, Sweep]:
    counts = {name: settings.pop(name) for name in specs(Sweep) if name in settings}
    varied = Wishes.sorted_from(**dict.fromkeys(grid, ()))
    if held := [name for name in grid if name not in (*varied.setup, *OF_THE_ROWS)]:
        raise LayerscopeError(
            f"A sweep compares runs on the same rows and task, so it cannot vary {held[0]}."
        )
    fixed = Wishes.sorted_from(**settings).setup
    fixed = {name: fixed[name] for name in fixed if name not in ("table", "restore", "rewind")}
    if not isinstance(source, Project):
        first = {name: next(iter(grid[name])) for name in OF_THE_ROWS if name in grid}
        source = open_project(
            source, **{n: v for n, v in settings.items() if n not in fixed} | first
        )
    elif unused := settings.keys() - fixed.keys():
        raise LayerscopeError(f"A project keeps its rows, so {unused.pop()} cannot be set.")
    axes = {
        name: [
            each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in values
        ]
        for name, values in grid.items()
    }
    sweep = Sweep(source.setup, axes, fixed, **counts)
    sweep.check()
    return source, sweep


def sweep(
    source: "Source | Project",
    grid: Mapping[str, Iterable[Any]],
    jobs: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Sweep:
    """Sweep as `layerscope sweep` does. Ctrl-C returns the finished runs."""
    (_, planned), found = planned_sweep(source, grid, **settings), {}
    with suppress(KeyboardInterrupt), closing(outcomes(planned, jobs, scheduler)) as results:
        for number, outcome in results:
            found[number] = outcome
    return planned.having(found)


def best_of(sweep: Sweep) -> Project:
    """The best settings of a sweep, trained on the project's own split."""
    if not sweep.rows or sweep.rows[0].score is None:
        raise LayerscopeError("No run of this sweep has a score.")
    project = Project.begin(stopping_by_itself(sweep.setup_at(sweep.rows[0].values), 0))
    project.trainer.run()
    return replace(project, experiments=Experiments(sweep=sweep))


def scores(project: Project, test: bool = False) -> dict[str, PartScores]:
    return score_parts(project.model, project.dataset, ["train", "validation", *["test"] * test])


def save(what: Project | Model, path: str | os.PathLike[str]) -> None:
    from layerscope.project.saving import save_project  # start-up does not need its library

    if isinstance(what, Model):
        network = what.network
        setup = Setup(what.preparation, network.graph, TO_FIT.training, None, str(network.dtype))
        setup = replace(setup, ensemble=network.members, interval=what.interval)
        what = replace(Project.begin(setup, network.parameters), margins=what.margins())
    save_project(what, Path(path))


def load(path: str | os.PathLike[str]) -> Model:
    """The model in a project file."""
    from layerscope.project.loading import load_project

    return load_project(Path(path)).model
