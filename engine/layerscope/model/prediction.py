"""Predictions for new rows, with a flag on those that the training rows do not cover."""

import csv
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TextIO

import numpy as np
import pandas as pd

from layerscope.arrays import Array
from layerscope.data.reading.options import Reading
from layerscope.data.reading.read import Source, read
from layerscope.data.table import Table, spelled
from layerscope.errors import LayerscopeError
from layerscope.model.flags import flags_for
from layerscope.model.predictor import Predictor
from layerscope.model.preparation import REWEIGHTED, Preparation, by_position
from layerscope.model.uncertainty import INTERVAL
from layerscope.model.variable import UNSEEN
from layerscope.network.passes import quickest_rows
from layerscope.progress import Progress, between, unwatched
from layerscope.training.settings import checked_threshold

_WITHOUT_EQUATIONS = (
    "The interval is sized on the rows alone, without the equations. "
    "With few rows, and beyond them, it is far wider than need be."
)
_RUNS_AS_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?")


def predict_for(
    model: Predictor,
    source: Source | Array | list[Any],
    progress: Progress = unwatched,
    spread: bool = False,
    ignore: Iterable[str | int] = (),
    **options: Any,
) -> pd.DataFrame:
    level = INTERVAL.check(options.pop("interval", model.interval))
    if spread and model.network.members == 1:
        raise LayerscopeError("Only an ensemble has a spread between seeds.")
    preparation = model.preparation
    if "threshold" in options:
        threshold = checked_threshold(options.pop("threshold"), preparation.two_classes)
        model = replace(model, preparation=replace(preparation, threshold=threshold))
    names = [variable.name for variable in preparation.inputs]
    if isinstance(source, np.ndarray | list):
        source = _as_frame(source, names)
    reading = preparation.like_training(Reading(**options))
    found = read(source, reading, between(progress, 0, 0.6), names)
    dropped = {found.table[key] for key in ([ignore] if isinstance(ignore, str | int) else ignore)}
    columns = tuple(column for column in found.table.columns if column not in dropped)
    table = replace(found.table, columns=columns)
    used = [column.name for column in preparation.input_columns(table)]
    found.check_settled(used, training=False)
    if table.named and not all(map(table.get, names)):
        table = replace(table, notices=(*table.notices, by_position(used)))
    return predict_table(model, table, between(progress, 0.6, 1), spread, level)


def _as_frame(rows: Array | list[Any], names: list[str]) -> pd.DataFrame:
    try:
        return pd.DataFrame(rows, columns=names, copy=False)
    except ValueError:
        raise LayerscopeError(f"The rows must be N × {len(names):,}, as the inputs are.") from None


def predict_table(
    model: Predictor, table: Table, progress: Progress, spread: bool, level: int | None
) -> pd.DataFrame:
    preparation, network, one = model.preparation, model.network, model.for_new_rows()
    members = model.in_float64() if spread or level else model
    uncertainty = model.uncertainty(between(progress, 0, 0)) if level else None
    sigmas = _sigmas(model, table) if level else None
    # One row without a logarithm gets no prediction, and must not cost the others theirs.
    pairs = zip(preparation.inputs, preparation.input_columns(table), strict=True)
    columns = [(replace(v, log=False) if v.log else v).read(column) for v, column in pairs]
    logs = np.array([variable.log for variable in preparation.inputs])
    stride = quickest_rows(network.graph, network.members)
    outputs, deviations, flags, ends = [], [], [], []
    for start in range(0, len(table), stride):
        progress(start / len(table))
        raw = np.array([values[start : start + stride] for values in columns]).T
        x, blank = preparation.encode(raw), np.where((raw[:, logs] <= 0).any(1), np.nan, 0)[:, None]
        outputs.append(one.mean_for(x) + blank)
        if spread:
            deviations.append(members.each_for(x).std(0, ddof=1) + blank)
        if level:
            own = None if sigmas is None else sigmas[start : start + stride]
            ends.append(members.bounds(uncertainty, raw, level, own, x=x).whole + blank)
        flags.append(flags_for(preparation, model.support, raw, x))
    values = np.concatenate(outputs)
    names = quantities = [target.name for target in preparation.targets]
    found = list(values.T)
    if classes := preparation.classes:
        quantities = [f"P({each})" for each in classes]
        names = [*names, *quantities]
        labels = np.array(classes, object)[preparation.chosen_classes(values)]
        found.insert(0, np.where(np.isnan(values[:, 0]), "", labels))
    if level:
        names = names + [f"{n} {level}% {end}" for n in names for end in ("low", "high")]
        found += list(np.concatenate(ends, 1).transpose(2, 0, 1).reshape(-1, len(values)))
    if spread:
        names = names + [f"{name} spread between seeds" for name in quantities]
        found += list(np.concatenate(deviations).T)
    all_flags = np.concatenate(flags)
    _flag_changed_constants(preparation, table, all_flags)
    flag_name = "flags" if "flags" not in names else "flags of the row"
    frame = pd.DataFrame(dict(zip([*names, flag_name], [*found, all_flags], strict=True)))
    frame.attrs["notices"] = (*table.notices, *_class_notices(preparation))
    if level and preparation.solved_ranges:
        frame.attrs["notices"] += (_WITHOUT_EQUATIONS,)
    return frame


def _class_notices(preparation: Preparation) -> list[str]:
    notices = [preparation.threshold_notice] if preparation.threshold_notice else []
    return [*notices, REWEIGHTED] if preparation.reweighted else notices


def _sigmas(model: Predictor, table: Table) -> Array | None:
    """The new table's own, where it has the columns that gave them in training."""
    columns = [table.get(name) for name in (model.usage.sigmas if model.usage else ())]
    if not any(columns):
        return None
    missing = np.full(len(table), np.nan)
    return np.column_stack([c.as_numbers().values if c else missing for c in columns])


def _flag_changed_constants(preparation: Preparation, table: Table, flags: Array) -> None:
    for constant in preparation.constants:
        if (column := table.get(constant.name)) is None:
            continue
        if column.coded or constant.categories:
            labels = constant.categories or (spelled(constant.low),)
            differs = replace(constant, categories=labels).read(column) == UNSEEN
        else:
            differs = ~np.isclose(column.values, constant.low, rtol=1e-9, atol=0)
        rows = differs & ~np.isnan(column.values)
        flags[rows & (flags != "")] += "; "
        flags[rows] += f"differs from its constant value in training: {constant.name}"


def flag_notice(predictions: pd.DataFrame) -> str | None:
    flagged = int((predictions.iloc[:, -1] != "").sum())
    return (
        f"Rows flagged in the last column: {flagged:,} of {len(predictions):,}."
        if flagged
        else None
    )


def as_text_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if _RUNS_AS_FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, file: TextIO, progress: Progress = unwatched) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(as_text_cell(name) for name in frame.columns)
    stride = max(1, 10_000 // frame.shape[1])
    columns = [cells.to_numpy() for _, cells in frame.items()]
    for start in range(0, len(frame), stride):
        progress(start / len(frame))
        part = [_as_cells(values[start : start + stride]) for values in columns]
        writer.writerows(zip(*part, strict=True))


def _as_cells(values: Array) -> list[Any]:
    if isinstance(values[0], str):
        return [as_text_cell(text) for text in values]
    cells: list[Any] = values.tolist()
    for row in np.flatnonzero(pd.isna(values)):
        cells[row] = ""
    return cells
