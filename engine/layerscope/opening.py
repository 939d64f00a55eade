"""From a source, and settings given by name, to a project."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from layerscope.data.builtin import SETS, Sample
from layerscope.data.reading.options import Reading
from layerscope.data.roles import guess_usage
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.exchange.formats import READERS, read_model
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.progress import Progress, unwatched
from layerscope.project.project import Project
from layerscope.settings import Spec, specs
from layerscope.setup.attaching import fitted_to, misfit, usage_for
from layerscope.setup.changes import Effect, effect_of
from layerscope.setup.options import configured, configured_afresh
from layerscope.setup.physics_options import Ranges, parse_ranges, usage_under_physics
from layerscope.setup.setup import Setup

if TYPE_CHECKING:
    from layerscope.data.reading.read import Source

ENDING = ".layerscope"
_REPEATED = ("target", "ignore", "use", "sigma", "log", "derived", "missing", "keep")
_USAGE = (
    "target",
    "ignore",
    "use",
    "sigma",
    "log",
    "derived",
    "group",
    "shares",
    "scaled",
    *specs(Usage),
)
REWIND = Spec("Rewind", "Go back to the checkpoint nearest to this epoch.", int, least=0)


@dataclass(frozen=True)
class NamedSettings:
    """Settings given by name, sorted by the step that takes them."""

    reading: dict[str, Any]
    drawing: dict[str, Any]
    usage: dict[str, Any]
    setup: dict[str, Any]

    @classmethod
    def sorted_from(cls, **settings: Any) -> "NamedSettings":
        for name in settings.keys() & _REPEATED:
            one = isinstance(settings[name], str | int | float)
            settings[name] = (settings[name],) if one else tuple(settings[name])
        groups = [each.name for each in fields(Reading)], ("rows", "noise"), _USAGE
        reading, drawing, usage = (
            {n: settings.pop(n) for n in names if n in settings} for names in groups
        )
        return cls(reading, drawing, usage, settings)


def is_project(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ENDING


def is_model(source: object) -> bool:
    """Whether it names a file from another program, such as ONNX."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in READERS


def load_any(path: Path, progress: Progress = unwatched) -> Project:
    from layerscope.storage.loading import load_project  # start-up does not need its library

    return Project.around(read_model(path)) if is_model(path) else load_project(path, progress)


def is_built_in(source: object) -> bool:
    return isinstance(source, str) and source.lower() in SETS


def open_project(source: "Source", table: "Source | None" = None, **settings: Any) -> Project:
    """`source` is a built-in set's name, a table, or a project. `table` is for a saved model."""
    named = NamedSettings.sorted_from(**settings)
    sample = Sample(str(source), **named.drawing) if is_built_in(source) else None
    if named.drawing and not (sample and sample.toy):
        raise LayerscopeError("Rows and noise can be set only for the built-in toy sets.")
    if is_project(source) or is_model(source):
        return reopened(load_any(Path(str(source))), table, named)
    if named.setup.keys() & {"restore", "rewind"}:
        raise LayerscopeError("Only a saved project has a run to restore or rewind.")
    if table is not None:
        raise LayerscopeError("A table can be attached only to a saved model.")
    if sample and named.reading:
        raise LayerscopeError(
            f"{sample.name} is built in, so it has no {', '.join(named.reading)} to set."
        )
    dataset = _from_sample(sample, named) if sample else _from_table(source, named)
    return Project.begin(configured_afresh(Setup.for_data(dataset), **named.setup))


def open_equation(target: str | Iterable[str], range: Ranges, **settings: Any) -> Project:
    """A project without a table. The targets are the unknown functions, and the ranges name the
    inputs. The settings are those of `open_project`."""
    named = NamedSettings.sorted_from(target=target, **settings)
    targets, logs = (tuple(map(str, named.usage.pop(name, ()))) for name in ("target", "log"))
    if given := [*named.reading, *named.drawing, *named.usage]:
        raise LayerscopeError(f"An equation has no table, so {given[0]} cannot be set.")
    setup = Setup.for_equation(targets, parse_ranges(range), logs)
    return Project.begin(configured(setup, **named.setup))


def _from_sample(sample: Sample, named: NamedSettings) -> Dataset:
    """A built-in set knows its columns and its task, so terms can change only its split."""
    table, usage = sample.load(**named.usage)
    if usage.task == "regression":
        brought = usage_under_physics(table, named.setup, {**named.usage, "target": usage.targets})
        usage = replace(usage, shares=brought.get("shares", usage.shares))
    return Dataset.prepare(table, usage, sample=sample)


def _from_table(source: "Source", named: NamedSettings, model: Setup | None = None) -> Dataset:
    from layerscope.data.reading.read import read  # pandas is slow to import

    if isinstance(source, str) and not Path(source).exists():
        raise LayerscopeError(
            f"{source} is no file, nor one of the built-in sets: {', '.join(SETS)}."
        )
    reading = Reading(**named.reading)
    own = model.preparation if model and model.preparation.from_data else None
    found = read(source, own.like_training(reading) if own else reading)
    found.check_kinds(reading)
    if model is None:
        given = usage_under_physics(found.table, named.setup, {"target": [], **named.usage})
        usage = guess_usage(found.table, **given)
        found.check_settled(usage.columns)
        return Dataset.prepare(found.table, usage)
    usage = usage_for(model, found.table, **named.usage)
    found.check_settled(usage.columns)
    if own:
        own.input_columns(found.table)  # names the inputs that the table lacks
    if fitted := fitted_to(model, found.table, usage):
        return fitted
    raise LayerscopeError(misfit(model, found.table, usage))


def reopened(source: Project | Model, table: "Source | None", named: NamedSettings) -> Project:
    project = source if isinstance(source, Project) else Project.around(source)
    settings = dict(named.setup)
    if "restore" in settings:
        project = project.restored(settings.pop("restore"))
    if "rewind" in settings:
        project = project.rewound(REWIND.check(settings.pop("rewind")))
    if table is not None:
        known = project.setup
        if isinstance(source, Model) and isinstance(source.calibration, Dataset):
            known = replace(known, dataset=source.calibration, pretrained=source.unknown_rows)
        project = project.with_rows(_from_table(table, named, known))
    elif given := [*named.reading, *named.usage]:
        raise LayerscopeError(
            f"A project keeps its columns and its split, so {given[0]} cannot be set."
        )
    return continued(project, **settings)


def continued(project: Project, **settings: Any) -> Project:
    """Under other settings: the same run if it can go on, and else a new one."""
    if not settings:
        return project
    setup = configured(project.setup, **settings)
    asked = [name for name, value in settings.items() if value is not False]
    effect = effect_of(project.setup, setup, asked)
    if effect is Effect.GOES_ON and settings.get("epochs"):
        setup = setup.with_training(epochs=settings["epochs"] + project.state.epoch)
    return project.after(effect, setup)
