"""Results for a terminal or for another program."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from layerscope.analysis.importance import Importance
from layerscope.analysis.scores import PartScores
from layerscope_app.export.physics_facts import RESIDUALS, constants_in_words, term_cells
from layerscope_app.export.report_facts import evidence_in_words
from layerscope_app.words import (
    counted,
    coverage_in_full,
    printable,
    significant,
)


def as_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def tell(*notices: str | None) -> None:
    for notice in filter(None, notices):
        print(printable(notice), file=sys.stderr)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """The first `left` columns hold words, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, head in enumerate(heads):
        table.add_column(
            Text(printable(head)), justify="left" if place < left else "right", overflow="fold"
        )
    for cells in rows:
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console = Console()
    console.width = console.width if console.is_terminal else 240
    console.print(table)


def print_importance(found: Importance) -> None:
    rows = f"over {found.rows_in_words} and {found.repeats} shuffles"
    print(printable(f"The {found.title}, {rows}:"), end="\n\n")
    print_table(
        ("input", "importance", "spread"),
        ((e.name, significant(e.value, 3), significant(e.spread, 2)) for e in found.inputs),
    )
    for remark in found.remarks:
        print(f"\n{printable(remark)}")


def print_summary(report: dict[str, Any], parts: dict[str, PartScores]) -> None:
    network, settings = "-".join(map(str, report["network"])), report["settings"]
    rate = f" at {settings['lr']:g}" if "lr" in settings else ""
    targets = [column["name"] for column in report["columns"] if column["role"] == "target"]
    subject = report["data"] or f"Solving for {', '.join(targets)}"
    loss = f"{settings['loss']}, " if parts else ""
    print(
        f"{printable(subject)}: {network}, {counted(report['parameters'], 'parameter')}, "
        f"{loss}{settings['optimizer']}{rate}, seed {settings['seed']}"
    )
    epochs = counted(report["epochs"], "epoch")
    print(f"Stopped after {epochs} and {report['seconds']:.1f} s: {report['stopped']}.")
    if parts:
        _print_scores(report, parts)
    if report["physics"]:
        _print_physics(report)


def _print_physics(report: dict[str, Any]) -> None:
    """It comes last, so that the verdict stays in sight."""
    verdict = report["verdict"]
    if verdict:
        print()
        print_table(
            ("term", "at worst", "mean", "worst", ""), map(term_cells, report["physics"]), 2
        )
        print(f"\n{RESIDUALS}")
    if lines := constants_in_words(report):
        print("", *map(printable, lines), sep="\n")
    unjudged = "There is no verdict, since the run was cut short."
    print(f"\n{printable(verdict['text']) if verdict else unjudged}")


def _print_scores(report: dict[str, Any], parts: dict[str, PartScores]) -> None:
    seen = " The test set was already seen." if report["test_seen_before"] else ""
    weights = f"the weights of epoch {report['kept_epoch']:,}"
    if report["ensemble"] > 1:
        weights = f"the mean of {report['ensemble']} members"
        if report["settings"]["early_stop"] != "off":
            weights += ", each at its best epoch"
    print(f"The scores are for {weights}.{seen}")
    if notice := report["split"]["notice"]:
        print(notice)
    if evidence := report.get("evidence"):
        print(printable(evidence_in_words(evidence, report["parameters"])))
    print()
    classes = report["classes"]
    name, last = list(parts.items())[-1]
    print_table(
        ("rows", *last.grid().heads),
        (
            ("" if place else f"{label} ({part.rows:,})", *cells)
            for label, part in parts.items()
            for place, cells in enumerate(part.grid().rows)
        ),
        left=3,
    )
    if classes:
        print("\nPrecision and recall are means over the classes, each counting alike.")
    for remark in last.remarks:
        print(f"\nOn the {name} rows: {printable(remark)}")
    for found in last.intervals:
        print(f"\n{printable(found.target)}, on the test rows: {coverage_in_full(found)}")
    if last.confusion and len(classes) <= 12:
        print(f"\nThe {name} rows of each true class, by predicted class:\n")
        print_table(
            ("", *classes),
            (
                (true, *map(str, counts))
                for true, counts in zip(classes, last.confusion, strict=True)
            ),
        )
