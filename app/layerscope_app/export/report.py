"""The report: one HTML page that holds its own figures, and needs no network."""

import base64
from pathlib import Path

import jinja2
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from layerscope.api import data_notices, scores
from layerscope.atomic import replacing
from layerscope.data.table import titled
from layerscope.names import listed
from layerscope.network.activations import ACTIVATIONS
from layerscope.project.project import Project
from layerscope.setup.description import training_described
from layerscope_app import words
from layerscope_app.controls.application import drawing_platform
from layerscope_app.export.figures import as_vectors
from layerscope_app.export.offscreen import OffscreenViews
from layerscope_app.export.physics_facts import (
    RESIDUALS,
    constants_in_words,
    physics_facts,
    term_cells,
)
from layerscope_app.export.report_facts import (
    evidence_facts,
    evidence_in_words,
    result_facts,
    run_facts,
)
from layerscope_app.plot_table import PLOTS
from layerscope_app.theme.colours import LIGHT
from layerscope_app.theme.look import apply_theme
from layerscope_resources import FOLDER

_MOST_NODES_DRAWN = 24
"""A network with more is drawn as blocks."""
_FONTS = {400: "Inter-Regular.otf", 600: "Inter-SemiBold.otf"}
"""By weight. The figures are laid out for this typeface, so the page brings it along."""


def write_report(project: Project, path: Path, parent: QObject) -> None:
    setup, dataset = project.setup, project.setup.dataset
    verdict = project.verdict() if setup.physics and setup.trainable else None
    facts = run_facts(project) | evidence_facts(project) | physics_facts(project, verdict)
    found = scores(project, test=facts["test_seen_before"]) if dataset else {}
    views = OffscreenViews(project, parent)
    try:
        views.document.importance.compute_at_once()
        ranking = views.document.importance.latest
        assert ranking is not None
        pictures = {name: _picture(views, name) for name in _figure_names(project)}
    finally:
        views.close()
    page = _template().render(
        facts=facts | result_facts(project, found, ranking.importance, verdict),
        verdict=verdict,
        standalone=setup.physics.standalone,
        scores=found,
        importance=ranking.importance,
        notices=data_notices(dataset) if dataset else [],
        settings=training_described(setup),
        pictures=pictures,
        fonts={weight: _font(name) for weight, name in _FONTS.items()},
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")


def write_report_alone(project: Project, path: Path) -> None:
    """For a child process, which has no Qt application yet."""
    application = QApplication(["layerscope", "-platform", drawing_platform()])
    apply_theme(application)
    write_report(project, path, application)


def _figure_names(project: Project) -> list[str]:
    setup = project.setup
    inputs = len(setup.preparation.inputs)
    wanted = ["neurons" if sum(setup.graph.sizes.values()) <= _MOST_NODES_DRAWN else "blocks"]
    if project.state.epoch:
        wanted += ["physics", "constants", "terms"]
        if not setup.physics.standalone:
            wanted.append("loss")
    wanted += ["fit", "residuals", "confusion", "roc", "calibration", "effects"]
    if inputs <= 2:
        wanted.append("map")
    if inputs > 1:
        wanted.append("importance")
    return [name for name, entry in PLOTS.items() if name in wanted and entry.offered(setup)]


def _picture(views: OffscreenViews, name: str) -> str:
    """An <svg> element, in which Qt has escaped the text."""
    probe = views.document.probe
    if name == "effects":  # a reader cannot know the row that the probe starts on
        probe.move_all(probe.preparation.typical.copy())
    svg = as_vectors(views.figure(name), "svg").decode()
    for mark in (' id="', '"url(#'):  # all figures share the page's ids
        svg = svg.replace(mark, f"{mark}{name}-")
    return svg[svg.index("<svg") :].replace("<title>Layerscope</title>", "")


def _font(name: str) -> str:
    return base64.b64encode((FOLDER / "fonts" / name).read_bytes()).decode()


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("layerscope_app", "export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        words=words,
        listed=listed,
        evidence_in_words=evidence_in_words,
        constants_in_words=constants_in_words,
        on_residuals=RESIDUALS,
        titled=titled,
        activations=ACTIVATIONS,
        colours=LIGHT,
    )
    environment.filters["term_cells"] = term_cells
    return environment.get_template("report.html")
