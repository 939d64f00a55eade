"""The action that leads from one project to another, for a lesson that is being recorded.

Actions are proposed from the plainest on, and each is replayed. The first that gives the very same
weights is taken. If none does, the lesson needs the project as a file.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layerscope.analysis.node_sum import Parameter
from layerscope.errors import LayerscopeError
from layerscope.lessons.contents import MOST_STEPS_OF_TRAINING, Contents
from layerscope.lessons.lesson import Lesson
from layerscope.network.layer import Layer
from layerscope.progress import Progress
from layerscope.project.lesson_progress import LessonSource
from layerscope.project.project import Project
from layerscope.settings import specs, values_of
from layerscope.setup.changes import Effect, effect_of
from layerscope.setup.description import differing
from layerscope.setup.options import configured
from layerscope.setup.setup import Setup
from layerscope.training.settings import Training

Keys = dict[str, Any]
"""A table of a lesson file."""
_MOST_WRITTEN_WEIGHTS = 200


@dataclass(frozen=True)
class Change:
    action: Keys
    result: Project
    file: Project | None = None
    """To be saved beside the lesson, and named as the data of the action's project."""


def change_between(
    before: Project | None, after: Project, selected: Parameter | None, progress: Progress
) -> Change:
    """`selected` is the weight or bias that the action may set."""
    for change in _proposals(before, after, selected):
        if not _same_setup(change.result.setup, after.setup):
            continue
        training = _training_between(change.result, after)
        if training is None:
            continue
        result = _trained(change.result, training, progress)
        if _same_point(result, after):
            return Change(change.action | training, result, change.file)
    return _as_file(after)


def _proposals(
    before: Project | None, after: Project, selected: Parameter | None
) -> Iterator[Change]:
    """Each without its training."""
    if before and same_rows(before.setup, after.setup):
        for restart in (False, True):
            with suppress(LayerscopeError):
                change = _reconfigured(before, after.setup, restart)
                yield change
                if selected and selected.exists(change.result.setup.graph):
                    yield _with_value(change, after, selected)
    with suppress(LayerscopeError):
        yield from _described(after)
    if after.state.started:
        yield _as_file(after.reset())


def _reconfigured(before: Project, wanted: Setup, restart: bool) -> Change:
    settings = _settings_between(before.setup, wanted)
    setup = configured(before.setup, **settings)
    action: Keys = {"set": settings} if settings else {}
    if restart:
        setup = replace(setup, pretrained=False)
        return Change(action | {"restart": True}, before.after(Effect.REDRAWS, setup))
    return Change(action, before.after(effect_of(before.setup, setup), setup))


def _with_value(change: Change, after: Project, selected: Parameter) -> Change:
    """If training followed, the value that was typed is known only for the start of a run."""
    from_start = not change.result.state.started
    parameters = np.atleast_2d(after.start if from_start else after.state.parameters)[0]
    value = float(str(parameters[selected.place(after.setup.graph)]))  # 0.1, not 0.10000000149
    return Change(change.action | {"value": value}, change.result.with_value(selected, value))


def _described(after: Project) -> Iterator[Change]:
    """A built-in set or a network without data can be written out, with its weights if need be."""
    setup, keys = after.setup, Keys()
    if setup.dataset is None:
        sizes = setup.graph.inputs, *(layer.size for layer in setup.graph.layers)
        keys["sizes"] = "-".join(map(str, sizes))
    elif sample := setup.dataset.untouched_sample:
        keys["data"] = sample.name
        usual = values_of(type(sample)(sample.name))
        keys |= {name: value for name, value in values_of(sample).items() if value != usual[name]}
    else:
        return
    keys |= _settings_between(_prepared(keys).setup, setup)
    yield Change({"project": keys}, _prepared(keys))
    if setup.ensemble == 1 and setup.graph.length <= _MOST_WRITTEN_WEIGHTS:
        blocks = setup.graph.blocks(after.start.astype(str).astype(float))
        layers = [{"W": block[:-1].tolist(), "b": block[-1].tolist()} for block in blocks]
        keys = keys | {"layers": layers}
        yield Change({"project": keys}, _prepared(keys))


def _prepared(keys: Keys) -> Project:
    return Lesson(Contents("", keys, []), LessonSource("", "", {})).prepared()


def _as_file(project: Project) -> Change:
    """The optimizer is named, since a lesson's project otherwise takes Adam."""
    keys = {"optimizer": project.setup.training.optimizer.name}
    return Change({"project": keys}, project, project)


def _named_settings(setup: Setup) -> Keys:
    *hidden, output = setup.graph.layers
    found: Keys = {"hidden": [each.size for each in hidden], "output_activation": output.activation}
    if activations := [each.activation for each in hidden]:
        found["activation"] = activations if len(set(activations)) > 1 else activations[0]
        found |= {name: getattr(hidden[0], name) for name in ("alpha", "dropout")}
    found |= {name: getattr(output, name) for name in ("initialiser", "scale")}
    found |= setup.training.as_values() | values_of(setup)
    known = specs(Layer) | specs(Training) | specs(type(setup.training.optimizer)) | specs(Setup)
    return {name: known[name].blank if value is None else value for name, value in found.items()}


def _settings_between(old: Setup, new: Setup) -> Keys:
    """One setting can move another, as an optimizer does the rate, so it takes a few rounds."""
    wanted, settings, now = _named_settings(new), Keys(), old
    for _ in range(3):
        present = _named_settings(now)
        missing = {name: value for name, value in wanted.items() if present.get(name) != value}
        settings |= {"optimizer": missing["optimizer"]} if "optimizer" in missing else missing
        now = configured(old, **settings)
    return settings


def same_rows(one: Setup, other: Setup) -> bool:
    if one.dataset is None or other.dataset is None:
        return one.dataset is other.dataset and one.preparation.inputs == other.preparation.inputs
    sample = one.dataset.untouched_sample
    return one.dataset is other.dataset or (
        sample is not None
        and sample == other.dataset.untouched_sample
        and one.dataset.usage == other.dataset.usage
    )


def _same_setup(one: Setup, other: Setup) -> bool:
    return (
        same_rows(one, other)
        and one.graph.length == other.graph.length
        and (one.interval, one.physics, one.merged) == (other.interval, other.physics, other.merged)
        and not differing([one, other])
    )


def _same_point(one: Project, other: Project) -> bool:
    return (one.state.epoch, one.state.row) == (other.state.epoch, other.state.row) and (
        np.array_equal(one.state.parameters, other.state.parameters, equal_nan=True)
    )


def _training_between(before: Project, after: Project) -> Keys | None:
    """None if training cannot lead there."""
    epochs, steps = after.state.epoch - before.state.epoch, after.state.steps - before.state.steps
    if (epochs, steps) == (0, 0):
        return {}
    if after.state.row:
        return {"steps": steps} if 0 < steps <= MOST_STEPS_OF_TRAINING else None
    return {"epochs": epochs} if epochs > 0 else None


def _trained(project: Project, training: Keys, progress: Progress) -> Project:
    if not training:
        return project
    project = project.copy()
    state, last = project.state, project.state.epoch + training.get("epochs", 0)
    with suppress(LayerscopeError), project.trainer.threads():  # a run may end by diverging
        trainer = project.trainer
        trainer.yield_control = lambda: progress(state.epoch / max(1, last))
        for _ in range(training.get("steps", 0)):
            trainer.advance(1)
            trainer.yield_control()
        while state.epoch < last:
            trainer.advance(8)
            trainer.yield_control()
            if trainer.stopped:
                break
    return project.copy()
