"""`layerscope export`: a model, a figure, the curves, an animation or a report, with no display."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from layerscope.analysis.quantities import QUANTITIES
from layerscope.atomic import same_file
from layerscope.errors import LayerscopeError
from layerscope.exchange.formats import FORMATS, format_for, write_model
from layerscope.opening import open_project
from layerscope.project.project import Project
from layerscope.storage.overwriting import loss_from_export
from layerscope.training.history import write_curves
from layerscope_app.cli.destination import add_force, refuse
from layerscope_app.cli.launch import start_qt
from layerscope_app.cli.options import Parser
from layerscope_app.plot_table import PLOTS

if TYPE_CHECKING:
    from PySide6.QtCore import QObject

_FORMATS = (*FORMATS, "svg", "pdf", "png", "csv", "gif", "html")
_VIEWS = [name for name, entry in PLOTS.items() if entry.exportable]
_EXAMPLES = """examples:
  layerscope export fit.layerscope fit.onnx
  layerscope export fit.layerscope fit.py --format torch
  layerscope export fit.layerscope network.svg
  layerscope export fit.layerscope fit.pdf --view fit
  layerscope export fit.layerscope curves.csv
  layerscope export fit.layerscope run.gif
  layerscope export fit.layerscope report.html"""


def main(arguments: list[str]) -> int:
    parser = Parser(
        "export",
        "Write a model for other programs, a figure, the curves, the run as a GIF, or a report.",
        _EXAMPLES,
    )
    parser.add_argument("model", metavar="MODEL", help="A .layerscope or .onnx file.")
    parser.add_argument("out", metavar="OUT", type=Path)
    parser.add_argument(
        "--format", choices=_FORMATS, type=str.lower, help="By default, OUT's ending."
    )
    parser.add_argument("--view", choices=_VIEWS, type=str.lower, help="neurons by default.")
    parser.add_argument(
        "--edges", choices=list(QUANTITIES), help="What the neuron view's edges show."
    )
    add_force(parser)
    values = parser.values(arguments)
    out = values["out"]
    kind = values.get("format", format_for(out) or out.suffix[1:].lower())
    if kind not in _FORMATS:
        raise LayerscopeError(
            "OUT must end in .onnx, .safetensors, .py, .svg, .pdf, .png, .csv, .gif or .html, "
            "or --format name one of those."
        )
    if same_file(out, Path(values["model"])):
        raise LayerscopeError("OUT would overwrite the project.")
    if not values.get("force"):
        refuse(loss_from_export(out, kind))
    project = open_project(values["model"])
    if kind in FORMATS:
        write_model(project.model, out, kind)
        if project.setup.interval:
            print(f"{out.name} gives the predictions without their interval.", file=sys.stderr)
    elif kind == "csv":
        write_curves(project.state.history, out)
    elif kind == "html":
        with _without_display() as application:
            from layerscope_app.export.report import write_report

            write_report(project, out, application)
    else:
        view, edges = values.get("view", "neurons"), values.get("edges", "weight")
        with _without_display() as application:
            _draw(project, out, kind, view, edges, application)
    return 0


@contextmanager
def _without_display() -> Iterator["QObject"]:
    application = start_qt(windowless=True)
    from PySide6.QtCore import QLoggingCategory

    QLoggingCategory.setFilterRules("default.warning=false")  # hides offscreen platform warnings
    try:
        yield application
    finally:
        QLoggingCategory.setFilterRules("")


def _draw(project: Project, out: Path, kind: str, view: str, edges: str, parent: "QObject") -> None:
    from layerscope_app.export import figures
    from layerscope_app.export.offscreen import OffscreenViews, write_animation

    offscreen = OffscreenViews(project, parent)
    try:
        offscreen.document.viewing.choose(edges=edges)
        if kind == "gif":
            write_animation(list(offscreen.frames()), out)
        else:
            figures.write(figures.rendered(offscreen.figure(view), kind), out)
    finally:
        offscreen.close()
