"""Rows for a network that is already there. It keeps its weights and its preparation."""

from dataclasses import replace
from typing import Any

import numpy as np

from layerscope.data.builtin import Sample
from layerscope.data.dependence import with_chosen_split
from layerscope.data.provenance import RawRows, traced
from layerscope.data.roles import guess_usage
from layerscope.data.split import PARTS
from layerscope.data.table import Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.preparation import Preparation, by_position
from layerscope.model.variable import Variable
from layerscope.names import listed, plain
from layerscope.progress import Progress, unwatched
from layerscope.setup.setup import Setup


def usage_for(setup: Setup, table: Table, **given: Any) -> Usage:
    """A model that was fitted here remembers its targets, their σ and the way of splitting."""
    former = setup.dataset.usage if setup.dataset else setup.former_usage
    settings: dict[str, Any] = {"target": []}
    if setup.preparation.from_data:
        settings["target"] = [target.name for target in setup.preparation.targets]
        settings["use"] = [each.name for each in setup.preparation.inputs if table.get(each.name)]
    if former is None:
        return guess_usage(table, **settings | given)
    settings |= {name: getattr(former, name) for name in ("shares", "split_seed", "equal_rows")}
    if all(map(table.get, former.sigmas)):
        settings["sigma"] = former.sigmas
    if not given.keys() & {"group", "split_by"}:
        if former.split_by == "group" and former.group and table.get(former.group):
            settings |= {"group": former.group, "split_guessed": former.split_guessed}
        elif former.split_by == "order":
            clock = table.get(former.order_by or "")
            settings |= {"split_by": "order", "split_guessed": former.split_guessed}
            settings["order_by"] = clock.name if clock else None
        elif former.split_by == "random" and not former.split_guessed:
            settings["split_by"] = "random"
    return guess_usage(table, **settings | given)


def fitted_to(
    setup: Setup,
    table: Table,
    usage: Usage,
    progress: Progress = unwatched,
    sample: Sample | None = None,
) -> Dataset | None:
    """The rows as this network reads them, or None if they do not fit it."""
    own = setup.preparation
    logged = {plain(variable.name) for variable in (*own.inputs, *own.targets) if variable.log}
    if (setup.imported or own.from_data) and {*map(plain, usage.logs)} - logged:
        raise LayerscopeError(
            "This model keeps the way it reads its columns, so it takes no new log."
        )
    if not own.from_data:
        return _for_a_stranger(setup, table, usage, progress, sample)
    inputs, targets = ([table.get(v.name) for v in each] for each in (own.inputs, own.targets))
    if None in inputs or [c and c.name for c in targets] != list(usage.targets):
        return None
    categories = {column for column in inputs if column and column.kind == "text"}
    columns = [each.as_categories() if each in categories else each for each in table.columns]
    table = replace(table, columns=tuple(columns)) if categories else table
    usage = replace(
        usage,
        inputs=tuple(column.name for column in own.input_columns(table)),
        if_varying=(),
        task="classes" if own.classes else "regression",
        logs=(),
        derived=tuple(each.name for each in own.derived),
    )
    old = setup.dataset
    if old is None:
        return Dataset.prepare(table, usage, progress, sample, own)
    usage = with_chosen_split(table, usage)
    rows = RawRows(
        own.read_inputs(table),
        [target.read(table[target.name]) for target in own.targets],
        table[usage.group] if usage.group else None,
    )
    provenance = traced(old.raw_rows, old.split.part, old.provenance, rows, not setup.unknown_rows)
    dataset = Dataset.prepare(table, usage, progress, sample, own, provenance)
    if (provenance.parts == PARTS.index("test")).any():
        return replace(dataset, holdout=old.holdout)
    return dataset


def misfit(setup: Setup, table: Table, usage: Usage) -> str:
    own = setup.preparation
    inputs = (
        listed((v.name for v in own.inputs), 12)
        if own.from_data or own.named
        else f"{len(own.inputs):,}"
    )
    return (
        f"{table.name} does not have the inputs and targets of this model. The model's inputs are "
        f"{inputs}, and its outputs {setup.graph.outputs:,}. The table offers "
        f"{len(usage.inputs):,} "
        f"inputs, to predict {listed(usage.targets, 12)}."
    )


def _for_a_stranger(
    setup: Setup, table: Table, usage: Usage, progress: Progress, sample: Sample | None
) -> Dataset | None:
    """A network that was built by hand or imported. The table gives it names and ranges."""
    own, graph = setup.preparation, setup.graph
    inputs = _input_names(own, table, usage)
    if inputs is None:
        return None
    kinds = len(np.unique(table[usage.targets[0]].known()))
    classes = own.classes or (len(usage.targets) == 1 < graph.outputs)
    if classes and (len(usage.targets) > 1 or usage.sigmas or kinds > max(2, graph.outputs)):
        return None
    derived = usage.derived or tuple(each.name for each in own.derived if table.get("x1"))
    task = "classes" if classes else usage.task
    usage = replace(usage, inputs=inputs, if_varying=(), task=task, scaled=False, derived=derived)
    dataset = Dataset.prepare(table, usage, progress, sample)
    learned, targets = dataset.preparation, dataset.preparation.targets
    if learned.classes:
        labels = own.classes or _class_labels(learned.classes, graph.outputs)
        targets = (replace(targets[0], categories=labels, typical=0, high=len(labels) - 1),)
    elif len(targets) == len(own.targets):
        targets = tuple(map(_scaled_like, targets, own.targets))
    variables = learned.inputs
    if any(each.scaled or each.categories for each in own.inputs):
        pairs = zip(variables, own.inputs, strict=False)
        if len(variables) != len(own.inputs) or any(
            v.categories and not o.categories for v, o in pairs
        ):
            return None
        variables = tuple(map(_scaled_like, variables, own.inputs))
    wide = bool(learned.classes) and graph.outputs == 2
    preparation = replace(learned, inputs=variables, targets=targets, node_for_each_class=wide)
    if (len(preparation.nodes), len(preparation.output_names)) != (graph.inputs, graph.outputs):
        return None
    if not setup.imported and preparation == learned:
        return dataset
    if table.named and not own.named:
        table = replace(table, notices=(*table.notices, by_position(inputs)))
    dataset = replace(dataset, table=table, preparation=preparation, from_model=True)
    dataset.check()
    return dataset


def _input_names(own: Preparation, table: Table, usage: Usage) -> tuple[str, ...] | None:
    """By name if the model has names. Else by position, with unused columns if it needs them."""
    if own.named and table.named:
        names = tuple(column.name for v in own.inputs if (column := table.get(v.name)))
        return names if len(names) == len(own.inputs) and not {*names} & {*usage.targets} else None
    taken = {*usage.columns} - {*usage.inputs}
    every = tuple(name for name in table.names if name not in taken)
    return every if len(usage.inputs) < len(every) == len(own.inputs) else usage.inputs


def _class_labels(found: tuple[str, ...], outputs: int) -> tuple[str, ...]:
    """Numbers from 0 name the outputs, even where the table lacks some."""
    numbers = tuple(map(str, range(max(2, outputs))))
    return numbers if {*map(plain, found)} <= {*map(plain, numbers)} else found


def _scaled_like(variable: Variable, own: Variable) -> Variable:
    if own.categories is not None:
        return replace(own, name=variable.name)
    fill = own.typical if own.typical != own.centre else variable.typical
    return replace(variable, centre=own.centre, spread=own.spread, typical=fill)
