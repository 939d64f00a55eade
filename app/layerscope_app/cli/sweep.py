"""`layerscope sweep`: a grid of settings, ranked on validation rows."""

import json
import signal
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from layerscope.api import best_of, data_notices, planned_sweep
from layerscope.errors import LayerscopeError
from layerscope.experiments.sweep import Sweep
from layerscope.experiments.sweeping import JOBS, outcomes
from layerscope.opening import ENDING
from layerscope.project.project import Project
from layerscope.settings import specs
from layerscope_app.cli.destination import Destination, add_force
from layerscope_app.cli.interrupts import Interrupts
from layerscope_app.cli.options import Parser, Varied, add_settings, add_spec
from layerscope_app.cli.summary import as_json, print_table, tell

_EXAMPLES = """examples:
  layerscope sweep spiral --hidden 8 --hidden 8,8 --lr 0.01 --lr 0.03 --repeats 3
  layerscope sweep table.csv --target y --l2 0 --l2 0.001 --folds 5 --out best.layerscope

A setting that is given more than once is an axis of the grid, unless it is marked as repeatable.
Ctrl-C stops the sweep, and reports the finished runs."""


def main(arguments: list[str]) -> int:
    parser = Parser("sweep", "Train every combination of settings, and rank them.", _EXAMPLES)
    parser.add_argument("data", metavar="DATA", help="A table, a project or a built-in set.")
    parser.add_argument("--json", action="store_true", help="Report as JSON.")
    parser.add_argument(
        "--out",
        type=Path,
        metavar=f"F{ENDING}",
        help="Save the best settings, trained, with the sweep.",
    )
    add_force(parser)
    for name, spec in (specs(Sweep) | {"jobs": JOBS}).items():
        add_spec(parser, name, spec)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    parser.collect_repeats()
    add_settings(parser)
    values = parser.values(arguments)
    wants_json, out = values.pop("json", False), values.pop("out", None)
    where = values.pop("jobs", None), values.pop("scheduler", None)
    force, source = values.pop("force", False), values.pop("data")
    destination = Destination(out, force) if out else None
    if len(values.get("sigma", ())) > 1 == len(values.get("target", ())):
        values["sigma"] = Varied(values["sigma"])
    axes = {name: list(values.pop(name)) for name in [*values] if isinstance(values[name], Varied)}
    project, sweep = planned_sweep(source, axes, **values)
    if destination:
        destination.check(project, source)
    tell(*data_notices(project.dataset))
    with Interrupts() as interrupts:
        sweep = _run(sweep, interrupts, *where)
        scored = bool(sweep.rows and sweep.rows[0].score is not None)
        if destination:
            best = _trained_best(sweep, interrupts) if scored else None
            experiments = replace(project.experiments, sweep=sweep)
            destination.save(
                replace(best or project, experiments=experiments, lesson=project.lesson)
            )
    if wants_json:
        print(json.dumps(as_json(_report(sweep))))
    else:
        _print(sweep)
    if destination:
        destination.confirm()
    if interrupts.status or len(sweep.outcomes) < sweep.planned:
        return interrupts.status or 130
    return 0 if scored else 1


def _trained_best(sweep: Sweep, interrupts: Interrupts) -> Project | None:
    """One Ctrl-C ends only the sweep. After any other signal, there may be no time to train."""
    if interrupts.received in ([], [signal.SIGINT]):
        try:
            with interrupts.abandoning():
                return best_of(sweep)
        except (LayerscopeError, MemoryError) as error:
            tell(f"layerscope: {str(error) or 'the memory ran out.'}")
    tell("The best settings were not trained, so the sweep is saved without that run.")
    return None


def _run(sweep: Sweep, interrupts: Interrupts, jobs: int | None, scheduler: str | None) -> Sweep:
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
    task, found = bar.add_task("Sweeping", total=sweep.planned), {}
    try:
        with bar, interrupts.abandoning(), closing(outcomes(sweep, jobs, scheduler)) as results:
            for number, outcome in results:
                found[number] = outcome
                bar.advance(task)
    except LayerscopeError as error:
        if not found:
            raise
        tell(f"layerscope: {error}")
    return sweep.having(found)


def _report(sweep: Sweep) -> dict[str, Any]:
    runs = [
        {
            "settings": row.values,
            "score": row.score,
            "deviation": row.deviation,
            "scores": row.scores,
            "epochs": row.epochs,
            "seconds": sum(each.seconds for each in row.outcomes),
            "status": row.status,
            "problem": row.problem,
        }
        for row in sweep.rows
    ]
    counts = {"planned": sweep.planned, "finished": len(sweep.outcomes)}
    return {
        "measure": sweep.measure,
        "repeats": sweep.repeats,
        "folds": sweep.folds,
        **counts,
        "runs": runs,
    }


def _print(sweep: Sweep) -> None:
    print(sweep.headline, end="\n\n")
    print_table(*sweep.ranking)
    tell(*sweep.failures)
