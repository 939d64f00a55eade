"""`layerscope train`: a run without a window."""

import json
import sys
import time
from pathlib import Path

from rich import progress
from rich.console import Console

from layerscope.api import asks_no_training, importance_of, ready_to_run, scores
from layerscope.data.builtin import SETS
from layerscope.errors import DivergedError, LayerscopeError
from layerscope.opening import ENDING
from layerscope.project.project import Project
from layerscope_app.cli.destination import Destination, add_force
from layerscope_app.cli.interrupts import Interrupts
from layerscope_app.cli.options import Parser, add_settings
from layerscope_app.cli.summary import as_json, print_summary, tell
from layerscope_app.export.physics_facts import physics_facts
from layerscope_app.export.report_facts import evidence_facts, result_facts, run_facts
from layerscope_app.words import significant

_EXAMPLES = """examples:
  layerscope train circle
  layerscope train spiral --hidden 16,16 --activation relu --epochs 500 --json
  layerscope train sine --optimizer nesterov --lr 0.02 --schedule cosine --skip 0:3
  layerscope train measurements.csv --target strength --test --out fit.layerscope
  layerscope train decay.csv --target n --physics "d(n,t) = -k*n" --constant k
  layerscope train fit.layerscope --epochs 100 --out fit.layerscope

Without --epochs, training stops when the validation loss no longer improves, and keeps the
best weights; --epochs 0 only scores. Ctrl-C stops it and reports the run so far."""
INTERRUPTED = "it was interrupted"


def main(arguments: list[str]) -> int:
    parser = Parser("train", "Train a network without a window, and report its scores.", _EXAMPLES)
    parser.add_argument("data", metavar="DATA", help=f"A file, or one of {', '.join(SETS)}.")
    parser.add_argument("--test", action="store_true", help="Also score the test rows.")
    parser.add_argument("--json", action="store_true", help="Report as JSON.")
    parser.add_argument("--out", type=Path, metavar=f"F{ENDING}", help="Save the project.")
    parser.add_argument("--no-data", action="store_true", help="Save the model without its rows.")
    parser.add_argument("--keep-run", metavar="NAME", help="Keep the run in the saved project.")
    add_force(parser)
    add_settings(parser)
    values = parser.values(arguments)
    test = values.pop("test", False)
    wants_json = values.pop("json", False)

    out, no_data = values.pop("out", None), values.pop("no_data", False)
    keep = values.pop("keep_run", None)
    force, source = values.pop("force", False), values.pop("data")
    destination = Destination(out, force, with_data=not no_data) if out else None
    if keep is not None and (no_data or not out):
        raise LayerscopeError("--keep-run needs --out, and the rows.")

    only_scoring = asks_no_training(values)
    project, notices = ready_to_run(source, **values)
    if destination:
        destination.check(project, source)
    tell(*notices)
    if test and not len(project.dataset.rows["test"]):
        raise LayerscopeError("The split has no test rows to score. --split gives it some.")
    if keep is not None:
        project.experiments.check_room(keep)
    return train_and_report(project, destination, wants_json, only_scoring, test, keep)


def train_and_report(
    project: Project,
    destination: Destination | None,
    wants_json: bool,
    only_scoring: bool,
    test: bool = False,
    keep: str | None = None,
) -> int:
    """Returns the exit status."""
    dataset = project.setup.dataset
    began, diverged = time.perf_counter(), False
    with Interrupts() as interrupts:
        try:
            stopped = "no training was asked for" if only_scoring else _train(project, interrupts)
        except DivergedError as error:
            tell(f"layerscope: {error}")
            stopped, diverged = "it diverged", True
        report = run_facts(project) | {"stopped": stopped, "seconds": time.perf_counter() - began}
        if destination:
            if dataset:
                dataset.holdout.test_seen |= test  # the report is about to show them
            keeping = keep is not None and project.state.epoch
            destination.save(project.keep(keep or "") if keeping else project)
    found, verdict = scores(project, test) if dataset else {}, None
    if not diverged:
        report |= evidence_facts(project)
        if project.setup.physics and not interrupts.received:  # it solves the problem again
            verdict = project.verdict()
    report |= physics_facts(project, verdict)
    if wants_json:
        results = result_facts(project, found, importance_of(project), verdict)
        print(json.dumps(as_json(report | results)))
    else:
        print_summary(report, found)
    if destination:
        destination.confirm()
    return 1 if diverged else interrupts.status


def _train(project: Project, interrupts: Interrupts) -> str:
    """Returns why the run ended."""
    trainer, state = project.trainer, project.state
    early = trainer.settings.early_stop != "off"
    bar = progress.Progress(
        progress.TextColumn("Epoch {task.completed:,.0f}"),
        progress.BarColumn(),
        progress.TextColumn("{task.description}"),
        progress.TextColumn("at least" if early else ""),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        disable=not sys.stderr.isatty(),
    )
    task, shown = bar.add_task(""), 0.0

    def go_on() -> bool:
        nonlocal shown
        if time.perf_counter() - shown > 0.1:
            shown = time.perf_counter()
            curves = {"train": state.history.train, "validation": state.history.validation}
            losses = [f"{name} {significant(c[-1], 3)}" for name, c in curves.items() if len(c)]
            done = state.epoch + state.row / max(1, project.setup.train_rows)
            total = state.epoch + trainer.epochs_left
            bar.update(
                task, completed=done, total=total, description="  ".join(losses), refresh=True
            )
        return not interrupts.received

    with bar:
        trainer.run(go_on=go_on)
    return trainer.stopped or INTERRUPTED
