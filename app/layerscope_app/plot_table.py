"""The table of plots, from which the tabs, `layerscope export --view` and lessons follow.

A new plot is its own module and one entry here. This module imports no Qt, so the command line
can list the plots without loading it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from layerscope.analysis.concealment import Concealment
from layerscope.errors import LayerscopeError
from layerscope.setup.setup import Setup
from layerscope.training.losses import LOSSES

Place = Literal["diagram", "centre", "output", "curves"]
CURVES, MATHEMATICS, LESSON_FIGURE = "curves", "mathematics", "figure"
"""Beside the plots of the table, these can take the centre."""


def _always(setup: Setup) -> bool:
    return True


def _has_data(setup: Setup) -> bool:
    return setup.dataset is not None


def _has_classes(setup: Setup) -> bool:
    return setup.preparation.classes is not None


def _has_classification_data(setup: Setup) -> bool:
    return _has_data(setup) and _has_classes(setup)


def _has_regression_data(setup: Setup) -> bool:
    return _has_data(setup) and not _has_classes(setup)


def _has_physics(setup: Setup) -> bool:
    return bool(setup.physics) and setup.trainable


def _has_constants(setup: Setup) -> bool:
    return bool(setup.physics.constants) and setup.trainable


def _has_correlations(setup: Setup) -> bool:
    return _has_constants(setup) and setup.uses_curvature and len(setup.physics.constants) > 1


def _has_chi_squared(setup: Setup) -> bool:
    return _has_constants(setup) and setup.uses_curvature and setup.given_noise is not None


def _is_trainable(setup: Setup) -> bool:
    return setup.trainable


def _map_title(setup: Setup) -> str:
    return {1: "Curve", 2: "Map"}.get(len(setup.preparation.inputs), "Slice")


def _loss_title(setup: Setup) -> str:
    return (
        "Loss" if setup.physics or setup.physics.standalone else LOSSES[setup.training.loss].label
    )


def _tells_output_or_loss(concealed: Concealment, setup: Setup) -> bool:
    return concealed.output or concealed.loss


def _map_tells(concealed: Concealment, setup: Setup) -> bool:
    """A curve's height can be read off its axis, but a map's colour is too rough."""
    return concealed.output and len(setup.preparation.inputs) == 1


def _landscape_tells(concealed: Concealment, setup: Setup) -> bool:
    return concealed.loss or concealed.parameter_count


@dataclass(frozen=True)
class PlotEntry:
    title: str
    place: Place
    maker: str
    """The "module:name" of a class or function in this package, imported when first used.

    diagram: from the `Document`, it makes a `DiagramView`.
    centre, output: from the `Document` and its `Scoring`, it makes a widget.
    curves: from a `CurveSource`, it makes the `CurveSet` to draw now.
    """
    offered: Callable[[Setup], bool] = _always
    project_title: Callable[[Setup], str] | None = None
    """For a tab whose title depends on the project."""
    exportable: bool = True
    """False for a page of text, which is no `Figure`."""
    rare: bool = False
    """Whether its tab waits in the More menu."""
    beside: str = ""
    """The output plot that comes to the front when this one takes the centre."""
    tells: Callable[[Concealment, Setup], bool] = _tells_output_or_loss
    """Whether it would give a concealed number away, and so must be hidden. A diagram never is."""

    def make(self, *arguments: object) -> Any:
        return resolve_name(f"layerscope_app.{self.maker}")(*arguments)

    def title_for(self, setup: Setup) -> str:
        return self.project_title(setup) if self.project_title else self.title


PLOTS = {
    "neurons": PlotEntry("Neurons", "diagram", "diagram.neurons:NeuronView"),
    "matrices": PlotEntry("Matrices", "diagram", "diagram.matrices:MatrixView"),
    "blocks": PlotEntry("Blocks", "diagram", "diagram.blocks:BlockView"),
    "spaces": PlotEntry("Spaces", "centre", "plots.spaces_view:SpacesView"),
    "effects": PlotEntry(
        "Effects", "centre", "plots.effects_view:EffectsView", beside="importance"
    ),
    "landscape": PlotEntry(
        "Landscape",
        "centre",
        "plots.landscape_plot:LandscapePlot",
        _is_trainable,
        tells=_landscape_tells,
    ),
    "map": PlotEntry(
        "Output",
        "output",
        "plots.response_plot:ResponsePlot",
        project_title=_map_title,
        tells=_map_tells,
    ),
    "verdict": PlotEntry("Verdict", "output", "plots.verdict_page:VerdictPage", _has_physics),
    "terms": PlotEntry("Terms", "output", "plots.term_plot:TermPlot", _has_physics),
    "fit": PlotEntry("Fit", "output", "plots.fit_plot:FitPlot", _has_regression_data),
    "residuals": PlotEntry(
        "Residuals", "output", "plots.fit_plot:residual_plot", _has_regression_data
    ),
    "confusion": PlotEntry(
        "Confusion", "output", "plots.confusion:Confusion", _has_classification_data
    ),
    "scores": PlotEntry(
        "Scores", "output", "plots.score_table:ScoreTable", _has_data, exportable=False
    ),
    "importance": PlotEntry(
        "Importance", "output", "plots.importance_plot:ImportancePlot", rare=True
    ),
    "roc": PlotEntry(
        "ROC", "output", "plots.class_curves:roc_plot", _has_classification_data, rare=True
    ),
    "precision-recall": PlotEntry(
        "Precision–recall",
        "output",
        "plots.class_curves:precision_recall_plot",
        _has_classification_data,
        rare=True,
    ),
    "calibration": PlotEntry(
        "Calibration",
        "output",
        "plots.calibration_plot:CalibrationPlot",
        _has_classification_data,
        rare=True,
    ),
    "loss": PlotEntry("Loss", "curves", "plots.curve_sets:loss", project_title=_loss_title),
    "accuracy": PlotEntry("Accuracy", "curves", "plots.curve_sets:accuracy", _has_classes),
    "physics": PlotEntry("Physics", "curves", "plots.curve_sets:physics", _has_physics),
    "constants": PlotEntry("Constants", "curves", "plots.curve_sets:constants", _has_constants),
    "chi-squared": PlotEntry("χ²/N", "curves", "plots.curve_sets:chi_squared", _has_chi_squared),
    "correlations": PlotEntry(
        "Correlations", "curves", "plots.curve_sets:correlations", _has_correlations
    ),
}
"""By name, in the order of their tabs."""


def plots_at(place: Place) -> dict[str, PlotEntry]:
    return {name: entry for name, entry in PLOTS.items() if entry.place == place}


def offered_plot(name: str, setup: Setup) -> PlotEntry:
    """The entry of this name, or an error if the project has no such plot."""
    if name not in PLOTS:
        raise LayerscopeError(f"The plot must be one of {', '.join(PLOTS)}, not {name!r}.")
    entry = PLOTS[name]
    if entry.offered(setup):
        return entry
    if entry.place == "curves":
        raise LayerscopeError(f"This project has no {name} curves.")
    needs = "data of another task" if setup.dataset else "data"
    if entry.offered is _has_physics and not setup.physics:
        needs = "physics terms"
    raise LayerscopeError(f"This project has no {name} view: it needs {needs}.")
