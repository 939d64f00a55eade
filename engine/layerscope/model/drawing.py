"""Rows that are added, moved or removed by hand.

Each edit gives a new data set. Every other row keeps its part of the split, and the preparation of
the columns stays, so a network can go on training.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from layerscope.arrays import Array
from layerscope.data.provenance import Provenance
from layerscope.data.split import NO_PART, PARTS, Split
from layerscope.data.table import Column
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import DRAWING, MOST_POINTS, Dataset
from layerscope.model.variable import Variable

_EDITED = "edited "
_TRAIN = PARTS.index("train")


def can_draw(dataset: Dataset) -> bool:
    """Whether a place on the map or the curve says all that there is to say of a row's inputs."""
    inputs, targets = dataset.preparation.inputs, dataset.preparation.targets
    numbers = all(variable.categories is None for variable in inputs)
    few_rows = len(dataset.open_rows) <= MOST_POINTS
    return numbers and len(inputs) <= 2 and len(targets) == 1 and few_rows


def with_row_added(dataset: Dataset, inputs: Sequence[float], target: float) -> Dataset:
    """It is the last row, and a training row. `target` is a value, or the place of a class.

    Its σ is the median of the training rows', and its unused columns are gaps.
    """
    if len(dataset.open_rows) >= MOST_POINTS:
        raise LayerscopeError(f"A drawing has room for {MOST_POINTS:,} rows.")
    table, train, classes = dataset.table, dataset.rows["train"], dataset.preparation.classes
    columns = tuple(replace(each, values=np.append(each.values, np.nan)) for each in table.columns)
    split = replace(dataset.split, part=np.append(dataset.split.part, np.int8(_TRAIN)))
    known = dataset.provenance
    longer = replace(
        dataset,
        table=replace(table, columns=columns),
        split=split,
        provenance=known and replace(known, parts=np.append(known.parts, np.int8(NO_PART))),
    )
    cells = _cells(longer, inputs, None if classes else target)
    for name in dataset.usage.sigmas:
        sigma = longer.table[name].as_numbers()
        cells[sigma] = float(np.median(sigma.values[train]))
    if classes:
        alike = train[dataset.raw_targets(train)[:, 0] == target]
        if not len(alike):
            raise LayerscopeError(f"No training row is of the class “{classes[int(target)]}”.")
        column = longer.table[dataset.usage.targets[0]]
        cells[column] = column.values[alike[0]]
    return _with_cells(longer, len(table), cells)


def with_row_moved(
    dataset: Dataset, row: int, inputs: Sequence[float], target: float | None = None
) -> Dataset:
    """Without a `target`, the row keeps its own."""
    _require_open(dataset, row)
    return _with_cells(_remembering(dataset, np.array([row])), row, _cells(dataset, inputs, target))


def with_row_removed(dataset: Dataset, row: int) -> Dataset:
    _require_open(dataset, row)
    train = dataset.rows["train"]
    kinds = _kinds(dataset, train)
    if row in train and kinds[train == row][0] not in kinds[train != row]:
        kind = " of its class" if dataset.preparation.classes else ""
        raise LayerscopeError(f"That is the last training row{kind}. Add another one first.")
    return _with_only(dataset, np.delete(np.arange(len(dataset.table)), row), _name(dataset))


def cleared(dataset: Dataset) -> Dataset:
    """A table to draw from the start. Training needs a row, so one of each class stays."""
    train = dataset.rows["train"]
    _, first = np.unique(_kinds(dataset, train), return_index=True)
    few = _with_only(dataset, np.sort(train[first]), DRAWING)
    return replace(
        few,
        table=replace(few.table, notices=()),
        usage=replace(few.usage, shares=(100, 0, 0)),
        split=Split(few.split.part),
    )


def _remembering(dataset: Dataset, rows: Array) -> Dataset:
    """These rows are about to go. If a later table has them again, they must not be test rows."""
    rows = np.intersect1d(rows, dataset.open_rows)
    known = dataset.provenance or Provenance.empty(len(dataset.table), not dataset.from_model)
    remembered = replace(
        known,
        absent_hashes=np.append(known.absent_hashes, dataset.raw_rows.hashes[rows]),
        absent_parts=np.append(known.absent_parts, dataset.split.part[rows]),
    )
    return replace(dataset, provenance=remembered)


def _kinds(dataset: Dataset, rows: Array) -> Array:
    """Each row's class. In a regression all rows are of one kind."""
    return dataset.raw_targets(rows)[:, 0] if dataset.preparation.classes else np.zeros(len(rows))


def _require_open(dataset: Dataset, row: int) -> None:
    if row not in dataset.open_rows:
        raise LayerscopeError("Only training and validation rows can be moved or removed.")


def _name(dataset: Dataset) -> str:
    """Scores and reports name the table, and must not pass it off as the original."""
    name = dataset.table.name
    return name if name == DRAWING or name.startswith(_EDITED) else _EDITED + name


def _cells(dataset: Dataset, inputs: Sequence[float], target: float | None) -> dict[Column, float]:
    preparation, table = dataset.preparation, dataset.table
    given: list[tuple[Variable, Column, float]] = list(
        zip(preparation.inputs, preparation.input_columns(table), inputs, strict=True)
    )
    if target is not None:
        given.append((preparation.targets[0], table[dataset.usage.targets[0]], target))
    for variable, _, value in given:
        if variable.log and value <= 0:
            raise LayerscopeError(f"“{variable.name}” is taken as a log, so it must be above zero.")
    return {column.as_numbers(): value for _, column, value in given}


def _with_cells(dataset: Dataset, row: int, cells: dict[Column, float]) -> Dataset:
    changed = {}
    for column, value in cells.items():
        values = column.values.copy()
        values[row] = value
        changed[column.name] = replace(column, values=values)
    columns = tuple(changed.get(each.name, each) for each in dataset.table.columns)
    return replace(dataset, table=replace(dataset.table, name=_name(dataset), columns=columns))


def _with_only(dataset: Dataset, rows: Array, name: str) -> Dataset:
    dataset = _remembering(dataset, np.setdiff1d(dataset.open_rows, rows))
    columns = tuple(replace(each, values=each.values[rows]) for each in dataset.table.columns)
    known = dataset.provenance
    return replace(
        dataset,
        table=replace(dataset.table, name=name, columns=columns),
        split=replace(dataset.split, part=dataset.split.part[rows]),
        provenance=known and replace(known, parts=known.parts[rows]),
    )
