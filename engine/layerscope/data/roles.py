"""First guesses at what the columns are for."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.data.equal_rows import FEW_VALUES
from layerscope.data.table import Column, Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.names import listed
from layerscope.progress import Progress, unwatched

CONSTANT = "it is constant"
_INDEX = "it numbers the rows, as a row index does"
_MOST_SETTINGS = 100
_NO_NAME = ("column 1", "row names", "#")
_ID_WORDS = {"id", "ids", "index", "idx", "uuid", "serial", "rowid", "rownames", "unnamed"}
_SUBJECT_WORDS = {"subject", "subj", "patient", "participant", "donor", "animal", "individual"}
_GLUED_ID = re.compile(rf"(?:{'|'.join(_SUBJECT_WORDS)}|user|sample|person|customer|p|s)id")
_TIME_WORDS = {"t", "time", "timestamp", "date", "datetime", "day", "hour", "year", "elapsed"}
_COUNTER_WORDS = {"no", "nr", "num", "number", "row", "sample", "n", "record", "obs"}
_ERROR_WORDS = {"err", "error", "errors", "sigma", "σ", "unc", "uncertainty", "stderr", "sem"}
_SPREAD_WORDS = {"sd", "std", "stdev", "stddev", "se", "delta"}
_TARGET_WORDS = {"target", "label", "class", "y", "output", "outcome", "species", "response"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def reason_unused(column: Column, table: Table) -> str | None:
    """Why a column does not start as an input, if it does not."""
    known, words = column.known(), set(_words(column.name))
    if not len(known):
        return "it is empty"
    if column.role == "unused":
        return "its file says so"
    if not varies(column):
        return CONSTANT
    if _holds_settings(column, table):
        return "it holds settings beside the data"
    if column.kind == "number" and _names_an_error_bar(column.name, table):
        return "it is named like an error bar"
    if named_like_an_id(column):
        return "it is named like an id"
    if _is_an_index(column, table) and not _is_the_only_input(column, table):
        return _INDEX
    if holds_sample_codes(column, table):
        return "it has no name, and looks like sample codes"
    if column.kind == "text":
        return "it is free text or an id"
    serial = "date" in words and column.kind == "number" and known.min() > 10_000
    return "it is a date" if column.kind == "date" or serial else None


def varies(column: Column, rows: Array | slice = slice(None)) -> bool:
    """Among categories, a gap is a value of its own."""
    first = column.values[:1000] if isinstance(rows, slice) else column.values[rows[:1000]]
    if np.fmin.reduce(first) < np.fmax.reduce(first):
        return True
    values = column.values[rows]
    known = values[~np.isnan(values)]
    if column.coded and 0 < len(known) < len(values):
        return True
    return bool(len(known) and known.min() < known.max())


def named_like_an_id(column: Column) -> bool:
    words = set(_words(column.name))
    is_id = bool(words & _ID_WORDS) or any(map(_GLUED_ID.fullmatch, words))
    is_subject = bool(words) and words - _COUNTER_WORDS - {"code", "name"} <= _SUBJECT_WORDS
    if not (is_id or (is_subject and words & _SUBJECT_WORDS)):
        return False
    known = column.known()
    if column.coded:  # a school subject is no id, and S01 is
        return is_id or len(column.labels) > FEW_VALUES or bool(re.search(r"\d", column.labels[0]))
    return bool(len(known) and (known == known.round()).mean() > 0.8)


def named_like_a_time(column: Column) -> bool:
    return not _TIME_WORDS.isdisjoint(_words(column.name)) and column.name != "T"


def _is_an_index(column: Column, table: Table) -> bool:
    known, words = column.known(slice(10_000)), set(_words(column.name))
    if words <= _COUNTER_WORDS or words & (_COUNTER_WORDS - {"n"}):
        return _counts(known)
    if column is not table.columns[0] or column.name not in _NO_NAME or len(known) < 2:
        return False
    steps = np.diff(known)
    from_the_start = known[0] in (0, 1) and bool((steps == 1).mean() > 0.9)
    if from_the_start or column.coded or not table.named:
        return from_the_start or (table.named and _are_ids(known))
    is_an_axis = np.ptp(steps) == 0 and column.name != "row names"
    return _are_ids(known) and not is_an_axis


def _is_the_only_input(index: Column, table: Table) -> bool:
    others = (each for each in table.columns if each is not index and varies(each))
    return not index.coded and len(list(islice(others, 2))) < 2


def holds_sample_codes(column: Column, table: Table) -> bool:
    """Long whole numbers in a first column without a name, which step like no axis."""
    if column is not table.columns[0] or column.name != "column 1" or column.kind != "number":
        return False
    known = column.known(slice(10_000))
    if len(known) < 5 or np.median(known) < 1e5 or (known != known.round()).mean() > 0.1:
        return False
    steps = np.diff(known)
    steady = np.abs(np.diff(steps)) <= 0.3 * np.abs(steps[1:])
    a_clock = known.min() > 6e8 and (steps >= 0).all()  # seconds since 1970
    is_axis = a_clock or (steps.all() and steady.mean() > 0.8)
    return not is_axis and (known % 10 == 0).mean() < 0.5


def _holds_settings(column: Column, table: Table) -> bool:
    """An oscilloscope lists its settings in the top rows: a label, then a value and its unit."""
    if not column.missing:
        return False
    place = table.columns.index(column)
    for labels in table.columns[max(0, place - 2) : place + 1]:
        count = len(table) - labels.missing
        if not (
            labels.coded and 2 <= count == len(labels.labels) <= min(_MOST_SETTINGS, len(table) / 2)
        ):
            continue
        rows, own = (np.flatnonzero(~np.isnan(each.values)) for each in (labels, column))
        if rows[0] == 0 and rows[-1] < 2 * count + 2 and np.isin(own, rows).all():
            return True
    return False


def _are_ids(values: Array) -> bool:
    whole = bool((values == values.round()).mean() > 0.8)
    return whole and len(np.unique(values)) > 0.45 * len(values)


def _counts(values: Any) -> bool:
    """Whether the values nearly always go up by one."""
    return len(values) > 4 and bool((np.diff(values) == 1).mean() > 0.9)


def _names_an_error_bar(name: str, table: Table) -> bool:
    words = _words(name)
    if _ERROR_WORDS.intersection(words) or "±" in name or "+/-" in name:
        return True
    if _SPREAD_WORDS.intersection(words):
        rest = [word for word in words if word not in _SPREAD_WORDS]
        if not rest:
            return words != ["delta"]
        return any(_words(other) == rest for other in table.names)
    glued = re.fullmatch(r"(?:d|e|Δ|δ|sig|err)_?(.+)|(.+?)_?(?:err|sig)", name)
    return glued is not None and table.get(glued[1] or glued[2]) is not None


def reasons_unused(table: Table, progress: Progress = unwatched) -> dict[str, str | None]:
    reasons: dict[str, str | None] = {}
    for column in table.columns:
        progress(len(reasons) / len(table.columns))
        reasons[column.name] = reason_unused(column, table)
    return reasons


def guess_target(table: Table, reasons: dict[str, str | None]) -> str:
    if declared := [column for column in table.columns if column.role == "target"]:
        return declared[0].name
    usable = [column for column in table.columns if not reasons[column.name]]
    named = [column for column in usable if _TARGET_WORDS.intersection(_words(column.name))]
    return (named or usable or table.columns)[-1].name


def guess_task(targets: list[Column]) -> str:
    """A lone target of text or of two values is a class."""
    column = targets[0]
    known = column.known()
    two_values = varies(column) and ((known == known.min()) | (known == known.max())).all()
    return "classes" if len(targets) == 1 and (column.coded or two_values) else "regression"


def task_notice(table: Table, usage: Usage) -> str | None:
    if usage.task == "classes" or len(usage.targets) > 1:
        return None
    known = table[usage.targets[0]].known()
    if (
        (known == known.round()).all()
        and len(np.unique(known[:1000])) <= FEW_VALUES
        and 2 < (count := len(np.unique(known))) <= FEW_VALUES
    ):
        return (
            f"“{usage.targets[0]}” takes only {count} whole values. It is fitted as a quantity; "
            "if they name kinds, change the task to classes."
        )
    return None


def guess_usage(
    table: Table,
    target: Iterable[str | int],
    *,
    ignore: Iterable[str | int] = (),
    use: Iterable[str | int] = (),
    sigma: Iterable[str | int] = (),
    log: Iterable[str | int] = (),
    group: str | int | None = None,
    reasons: dict[str, str | None] | None = None,
    **settings: Any,
) -> Usage:
    """The usage for the given targets. Every other column is an input unless it has a reason."""

    def names(keys: Iterable[str | int]) -> tuple[str, ...]:
        return tuple(table[key].name for key in keys)

    targets, sigmas, wanted = names(target), names(sigma), names(use)
    if not targets:
        raise LayerscopeError(
            f"Name the column of {table.name} to predict, with --target. {table.listing()}"
        )
    taken = {*targets, *sigmas, *names(ignore)}
    if group is not None:
        settings.update(group=table[group].name, split_by="group")
        taken.add(settings["group"])
    wanted += names(log)
    reasons = {
        name: why for name, why in (reasons or reasons_unused(table)).items() if name not in taken
    }
    inputs = tuple(name for name, reason in reasons.items() if name in wanted or not reason)
    inputs = inputs or tuple(name for name, reason in reasons.items() if reason == _INDEX)[:1]
    if not inputs and reasons:
        unused = listed(f"“{name}” because {reason}" for name, reason in reasons.items())
        raise LayerscopeError(f"No column is left as an input. Unused: {unused}.")
    settings.setdefault("task", guess_task([table[name] for name in targets]))
    return Usage(
        inputs=inputs,
        targets=targets,
        sigmas=sigmas,
        logs=names(log),
        if_varying=tuple(name for name in inputs if name not in wanted),
        **settings,
    )


def with_varying_inputs(table: Table, usage: Usage, train: Array) -> Usage:
    """Only the training rows decide whether a column is worth an input."""
    idle = {name for name in usage.if_varying if not varies(table[name], train)}
    if {*usage.if_varying} - idle == {*usage.if_varying} & {*usage.inputs}:
        return usage
    wanted = {*usage.inputs, *usage.if_varying} - idle
    if not wanted:
        raise LayerscopeError("No input varies in the training rows, so nothing can be learned.")
    return replace(usage, inputs=tuple(name for name in table.names if name in wanted))


def describe_column(column: Column, table: Table) -> dict[str, Any]:
    known = column.known()
    return {
        "name": column.name,
        "kind": column.kind,
        "missing": column.missing,
        "mean": float(known.mean()) if column.kind == "number" and len(known) else None,
        "unit": column.unit,
        "unused": reason_unused(column, table),
    }


def unused_notice(table: Table, usage: Usage) -> str | None:
    others = [column for column in table.columns if column.name not in usage.columns]
    reasons = []
    for column in others:
        if why := reason_unused(column, table):
            reasons.append(f"“{column.name}” ({why})")
        elif column.name in usage.if_varying:
            reasons.append(f"“{column.name}” ({CONSTANT} in the training rows)")
    return f"Not used: {listed(reasons, 12)}." if reasons else None
