"""A data frame as a table. Its columns have types, so only its text needs a guess."""

from dataclasses import replace

import numpy as np
import pandas as pd

from layerscope import limits
from layerscope.data.reading.cells import Marks, cleaned
from layerscope.data.reading.collectors import as_days, collector_for
from layerscope.data.reading.column_plans import Heading, column_plans
from layerscope.data.reading.found import ReadResult, assembled
from layerscope.data.reading.options import Reading
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress, between


def from_frame(
    name: str, frame: pd.DataFrame, reading: Reading, progress: Progress, training: bool = True
) -> ReadResult:
    limits.COLUMNS.check(frame.shape[1], "The data frame")
    limits.CELLS.check(frame.size, "The data frame")
    if frame.empty:
        raise LayerscopeError("The table is empty.")
    headings, samples, columns, dated = [], [], [], []
    for label, cells in frame.items():
        heading = Heading(str(label))
        dated.append(cells.dtype.kind == "M")
        if cells.dtype.kind == "M":
            cells = pd.Series(as_days(cells))
        elif cells.dtype.kind == "m":
            cells, heading = cells.dt.total_seconds(), replace(heading, unit="s")
        elif isinstance(cells.dtype, pd.CategoricalDtype):
            heading = replace(heading, kind="category")
        examples = [] if cells.dtype.kind in "fiu" else list(cells.dropna()[:400])
        headings.append(heading)
        samples.append([cleaned(str(each)) for each in examples])
        columns.append(cells)
    plans, _ = column_plans(headings, samples, reading)
    marks, lines, collectors = Marks(reading), np.arange(1, len(frame) + 1), []
    for place, (plan, cells) in enumerate(zip(plans, columns, strict=True)):
        progress(0.5 * place / len(plans))
        kind = "number" if dated[place] else plan.kind  # they are days by now
        plans[place] = plan = replace(plan, kind=kind, decimal=plan.decimal or "point")
        collectors.append(collector_for(plan, reading, marks, len(frame)))
        collectors[-1].add(cells, lines)
    found = assembled(name, plans, collectors, reading, lines, between(progress, 0.5, 1), training)
    dates = {plan.name for plan, is_date in zip(plans, dated, strict=True) if is_date}
    typed = tuple(replace(c, kind="date") if c.name in dates else c for c in found.table.columns)
    return replace(found, table=replace(found.table, columns=typed))
