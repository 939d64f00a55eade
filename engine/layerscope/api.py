"""The short way from a table to a fitted model, its scores and its file."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from layerscope.analysis.importance import Importance, importance
from layerscope.analysis.scores import Scores, score_parts
from layerscope.data.roles import unused_notice
from layerscope.data.split import PARTS
from layerscope.errors import LayerscopeError
from layerscope.exchange.formats import chosen_format, format_for, write_model
from layerscope.experiments.kept_runs import Experiments
from layerscope.experiments.sweep import OF_THE_ROWS, Sweep
from layerscope.experiments.sweeping import outcomes
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.model.preparation import Preparation
from layerscope.network.network import Network
from layerscope.opening import (
    NamedSettings,
    is_project,
    load_any,
    open_equation,
    open_project,
    reopened,
)
from layerscope.physics.verdict import Verdict
from layerscope.project.project import Project
from layerscope.settings import specs
from layerscope.setup.description import physics_settings
from layerscope.setup.equations import check_extents
from layerscope.setup.options import stopping_by_itself
from layerscope.setup.physics_options import Ranges, all_train_notice
from layerscope.training.threads import blas_threads

if TYPE_CHECKING:
    from layerscope.data.reading.read import Source

_SCORED_AT_ONCE = 256


def data_notices(dataset: Dataset) -> list[str]:
    unused = unused_notice(dataset.table, dataset.usage)
    return [*dataset.notices, *map(str, dataset.split_choices), *filter(None, [unused])]


def asks_no_training(settings: dict[str, Any]) -> bool:
    """Whether they hold epochs=0. That is no setting of a run, so it is taken out."""
    if found := settings.get("epochs") == 0:
        del settings["epochs"]
    return bool(found)


def ready_to_run(source: "Source | Project | Model", **settings: Any) -> tuple[Project, list[str]]:
    """A project that will stop by itself, and what its user should hear first."""
    if isinstance(source, Project | Model):
        table = settings.pop("table", None)
        project = reopened(source, table, NamedSettings.sorted_from(**settings))
    else:
        project = open_project(source, **settings)
    setup = project.setup
    check_extents(setup)
    notices = [] if setup.physics.standalone else data_notices(project.dataset)
    if (
        settings
        and not project.state.started
        and (is_project(source) or isinstance(source, Project))
    ):
        notices.append("This is a new run, from epoch 0.")
    optimizer = setup.training.optimizer
    if ignored := sorted(optimizer.ignores & settings.keys()):
        notices.append(f"{optimizer.label} does not use {', '.join(ignored)}.")
    if settings.get("physics") and setup.dtype == "float64":
        notices.append(physics_settings(setup))
    return project.edited(stopping_by_itself(setup, project.state.epoch)), notices


def train(source: "Source | Project | Model", **settings: Any) -> Project:
    """Train as `layerscope train` does, and return the whole project. `epochs=0` trains none."""
    untrained = asks_no_training(settings)
    project, notices = ready_to_run(source, **settings)
    for notice in filter(None, [*notices, all_train_notice(project.setup)]):
        logging.getLogger("layerscope").warning(notice)
    if not untrained:
        project.trainer.run()
    return project


def fit(source: "Source | Project | Model", **settings: Any) -> Model:
    """Train as `layerscope train` does, and return the model."""
    return train(source, **settings).model


def solve(target: str | Iterable[str], range: Ranges, **settings: Any) -> Project:
    """Solve equations from their conditions, as `layerscope solve` does.

    It does not judge the solution, which can take as long again: `verdict` does.
    """
    unsolved = asks_no_training(settings)
    project = ready_to_solve(target, range, **settings)
    if not unsolved:
        project.trainer.run()
    return project


def ready_to_solve(target: str | Iterable[str], range: Ranges, **settings: Any) -> Project:
    project = open_equation(target, range, **settings)
    if not project.setup.physics:
        raise LayerscopeError('Give the equations, as in --physics "d(u,x) = -u".')
    check_extents(project.setup)
    return project.edited(stopping_by_itself(project.setup, 0))


def verdict(project: Project) -> Verdict:
    """Whether the physics terms hold and the solution can be trusted, with any constants."""
    if not isinstance(project, Project):
        raise LayerscopeError("A verdict needs a project: train and solve give one.")
    return project.verdict()


def planned_sweep(
    source: "Source | Project", grid: Mapping[str, Iterable[Any]], **settings: Any
) -> tuple[Project, Sweep]:
    counts = {name: settings.pop(name) for name in specs(Sweep) if name in settings}
    varied = NamedSettings.sorted_from(**dict.fromkeys(grid, ()))
    if held := [name for name in grid if name not in (*varied.setup, *OF_THE_ROWS)]:
        raise LayerscopeError(
            f"A sweep compares runs on the same rows and task, so it cannot vary {held[0]}."
        )
    fixed = NamedSettings.sorted_from(**settings).setup
    fixed = {name: fixed[name] for name in fixed if name not in ("table", "restore", "rewind")}
    if not isinstance(source, Project):
        first = {name: next(iter(grid[name])) for name in OF_THE_ROWS if name in grid}
        source = open_project(
            source, **{n: v for n, v in settings.items() if n not in fixed} | first
        )
    elif unused := settings.keys() - fixed.keys():
        raise LayerscopeError(f"A project keeps its rows, so {unused.pop()} cannot be set.")
    if source.setup.physics.standalone:
        raise LayerscopeError("A sweep ranks runs on rows, and this equation has none.")
    axes = {
        name: [
            each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in values
        ]
        for name, values in grid.items()
    }
    start = source.start if source.setup.pretrained else None
    sweep = Sweep(source.setup, axes, fixed, start=start, **counts)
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
    setup = sweep.adopted(sweep.rows[0])
    project = Project.begin(setup, sweep.start_of(setup))
    project.trainer.run()
    return replace(project, experiments=Experiments(sweep=sweep))


def scores(project: Project, test: bool = False) -> Scores:
    if not isinstance(project, Project):
        raise LayerscopeError(
            "Scores need a project with its rows. For a model, "
            "train(model, table=…, target=…, epochs=0) gives one."
        )
    if project.setup.physics.standalone:
        raise LayerscopeError("An equation has no rows to score. Its verdict says how good it is.")
    parts = PARTS if test else PARTS[:2]
    with blas_threads(project.setup.graph.length, _SCORED_AT_ONCE):
        return Scores(score_parts(project.model, project.dataset, parts))


def importance_of(project: Project) -> Importance:
    with blas_threads(0, 0):  # its many small passes gain nothing from a second thread
        return importance(project.model, project.setup.dataset)


def explain(what: Any, table: "Source | None" = None, **settings: Any) -> dict[str, Any]:
    """Which inputs matter, as `layerscope explain --json` gives it.

    It takes a file, a project, or anything that `convert` takes.
    """
    return importance_of(opened_model(what, table, **settings)).as_values()


def opened_model(what: Any, table: "Source | None" = None, **settings: Any) -> Project:
    """With `table`, or else with the rows that it was trained on, if it still has them."""
    if isinstance(what, str | os.PathLike):
        what = load_any(Path(what))
    elif not isinstance(what, Project):
        what = convert(what)
    project = reopened(what, table, NamedSettings.sorted_from(**settings))
    if table is None and isinstance(what, Model) and isinstance(what.calibration, Dataset):
        setup = replace(project.setup, dataset=what.calibration, pretrained=what.unknown_rows)
        return replace(project, setup=setup)
    return project


def as_project(what: Any) -> Project:
    if isinstance(what, Project):
        return what
    return Project.around(convert(what))


def convert(what: Any) -> Model:
    """A fitted scikit-learn MLP, Regressor or Classifier, or a torch.nn.Sequential, as a model."""
    from layerscope.exchange.objects import converted  # start-up does not need it

    if isinstance(what, Network):
        return Model(Preparation.plain(what.inputs, what.graph.outputs), what)
    if isinstance(what, Project):
        return what.model
    return what if isinstance(what, Model) else converted(what)


def save(what: Any, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """A project, or anything that `convert` takes, as a project file.

    It needs `force` to drop kept runs or the model's own rows, or to replace another kind of file.
    """
    # Start-up does not need their library.
    from layerscope.storage.overwriting import is_project_of, loss_from_save
    from layerscope.storage.saving import save_project

    path = Path(path)
    if format_for(path):
        raise LayerscopeError(f"save writes a project. For {path.name}, use export.")
    project = as_project(what)
    if not force:
        setup = project.setup
        drops_own_rows = setup.dataset is None and is_project_of(path, setup.preparation)
        _refuse(loss_from_save(path, project.experiments.runs, drops_own_rows))
    save_project(project, path)


def export(
    what: Any, path: str | os.PathLike[str], format: str | None = None, *, force: bool = False
) -> None:
    """As onnx, safetensors, numpy or torch; by default, as the path's ending says.

    It needs `force` to replace a file that Layerscope did not write in that format.
    """
    from layerscope.storage.overwriting import loss_from_export  # start-up does not need it

    path = Path(path)
    format = chosen_format(path, format)
    if not force:
        _refuse(loss_from_export(path, format))
    model = convert(what)
    write_model(model, path, format)
    if model.interval:
        logging.getLogger("layerscope").warning(f"{path.name} has no interval, only predictions.")


def _refuse(loss: str | None) -> None:
    if loss:
        raise LayerscopeError(f"{loss} Choose another name, or pass force=True.")


def load(path: str | os.PathLike[str]) -> Model:
    """The model in a project, ONNX or safetensors file."""
    return load_any(Path(path)).model


def show(
    what: Any, table: "Source | None" = None, wait: bool | None = None, **settings: Any
) -> None:
    """Open the window on a copy. By default a script waits for it, and a prompt does not."""
    from layerscope.showing import show_project  # start-up does not need it

    if isinstance(what, str | os.PathLike):
        show_project(open_project(what, table, **settings), wait)
    else:
        source = what if isinstance(what, Project) else convert(what)
        show_project(reopened(source, table, NamedSettings.sorted_from(**settings)), wait)
