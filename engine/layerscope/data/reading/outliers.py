"""Single cells so far from the rest of their column that they would ruin a fit."""

from collections.abc import Sequence

import numpy as np

from layerscope.arrays import Array
from layerscope.data.reading.cells import numbers_among
from layerscope.data.reading.options import Answer, Question
from layerscope.data.table import Column, spelled

_SPREADS = 100
_MOST_SUSPECTS = 5
_LOG_ODDS = 9
"""A tail like the column's own makes the jump to a suspect about once in e⁹ columns."""


def suspected_typos(
    columns: Sequence[Column], lines: Array, settled: Sequence[str]
) -> list[Question]:
    """`lines` has each row's line, and `settled` the values that need no question."""
    answered, questions = numbers_among(settled), []
    for column in columns:
        if column.kind != "number":
            continue
        for value in _far_values(column):
            if value not in answered:
                questions.append(_question(column, value, lines))
    return questions


def _far_values(column: Column) -> list[float]:
    """Those that are far in standard deviations, and also too far for a heavy tail.

    In a power-law tail, the logarithms of the largest distances from the median are spaced
    exponentially, with a mean that Hill's estimator gives. A lighter tail spaces them closer.
    """
    known_count = len(column.values) - column.missing
    sample = np.sort(column.known(slice(None, None, max(1, known_count // 2000))))
    if len(sample) < 8:
        return []
    median, bulk = sample[len(sample) // 2], sample[_MOST_SUSPECTS:-_MOST_SUSPECTS]
    reach = max(column.ends[1] - median, median - column.ends[0])
    if len(bulk) > 20 and reach < _SPREADS * bulk.std():
        return []
    known = column.known()
    distances = np.abs(known - median)
    count = min(int(np.count_nonzero(distances)), max(15, min(200, len(known) // 10)))
    if count < 6:
        return []
    rows = np.argpartition(-distances, count - 1)[:count]
    rows = rows[np.argsort(-distances[rows])][: max(6, len(known) // 2)]
    logs = np.log(distances[rows])
    for suspects in range(min(_MOST_SUSPECTS, max(1, len(known) // 20), len(rows) - 5), 0, -1):
        jump, tail_index = logs[suspects - 1] - logs[suspects], (logs[suspects:] - logs[-1]).mean()
        if jump < max(np.log(5), _LOG_ODDS * tail_index):
            continue
        if distances[rows[suspects - 1]] > _SPREADS * np.delete(known, rows[:suspects]).std():
            return list(dict.fromkeys(known[rows[:suspects]].tolist()))
    return []


def _question(column: Column, value: float, lines: Array) -> Question:
    text, line = spelled(value), lines[np.argmax(column.values == value)]
    return Question(
        f"Line {line:,} has {text} in “{column.name}”, far outside the rest of that column. "
        "One such cell can ruin a fit. Is it a mistake?",
        (Answer("Take it as a gap", "missing", text), Answer("It is a real value", "keep", text)),
        (column.name,),
        only_for_training=True,
    )
