"""Whether a student's project still has the task that the lesson set."""

from collections.abc import Iterable

import numpy as np

from layerscope.data.table import Column
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.names import listed
from layerscope.network.layer import Layer
from layerscope.settings import specs
from layerscope.setup.description import described
from layerscope.setup.setup import Setup


def check_rows(setup: Setup, task: Setup) -> None:
    ours, theirs = setup.dataset, task.dataset
    if ours is None and theirs is None:
        return
    if ours is None or theirs is None or not _same_table(ours, theirs):
        raise LayerscopeError("That counts only on the lesson's own data, which was changed.")
    if not np.array_equal(ours.split.part, theirs.split.part):
        raise LayerscopeError("That counts only on the lesson's own split, which was changed.")
    if (ours.usage.targets, ours.usage.task) != (theirs.usage.targets, theirs.usage.task) or not (
        set(ours.usage.inputs) <= set(theirs.usage.inputs)
    ):
        raise LayerscopeError("That counts only with the lesson's own inputs and targets.")


def check_loss(setup: Setup, task: Setup) -> None:
    """Another loss, or targets on another scale, would give a smaller number for the same fit."""

    def measure(each: Setup) -> tuple[object, ...]:
        usage = each.dataset and each.dataset.usage
        return each.training.loss, usage and (usage.scaled, usage.logs, usage.sigmas)

    if measure(setup) != measure(task):
        raise LayerscopeError("That counts only with the lesson's own loss and scaling.")


def check_settings(setup: Setup, task: Setup, names: Iterable[str]) -> None:
    ours, theirs = described(setup), described(task)
    labels = {label.lower().replace(" ", "_"): label for label in theirs}
    for kind in (Layer, Setup, type(task.training), type(task.training.optimizer)):
        labels |= {name: s.label for name, s in specs(kind).items() if s.label in theirs}
    for name in names:
        if (label := labels.get(name)) is None:
            raise LayerscopeError(f"“{name}” is no setting to keep. Use {listed(labels)}.")
        if ours.get(label) != theirs[label]:
            raise LayerscopeError(f"That counts only with “{label}” left at {theirs[label]}.")


def _same_table(ours: Dataset, theirs: Dataset) -> bool:
    def same(a: Column, b: Column) -> bool:
        """A built-in set's last digits may differ between machines."""
        return a.name == b.name and np.allclose(a.values, b.values, 1e-9, 1e-12, equal_nan=True)

    a, b = ours.table, theirs.table
    return (len(a), len(a.columns)) == (len(b), len(b.columns)) and all(
        map(same, a.columns, b.columns)
    )
