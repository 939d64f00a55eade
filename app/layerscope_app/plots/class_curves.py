"""The ROC and the precision–recall curve, with the threshold as a point that can be dragged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from layerscope.analysis.class_curves import ClassCurve, precision_recall_curve, roc_curve
from layerscope.arrays import Array
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.class_plot import ClassPlot, Predicted
from layerscope_app.plots.curve_items import Band, Handle
from layerscope_app.theme.look import look

_GRID = 500
"""Points that share a cell of a grid this fine are drawn as one."""


@dataclass(frozen=True)
class _Kind:
    name: str
    tip: str
    across: str
    up: str
    curve: Callable[[Array, Array], ClassCurve]
    stepped: bool
    chance: Callable[[float], tuple[float, float]]
    """From the class's share of the rows: the height of guessing, at the left and the right."""
    reading: str
    """A point in words."""


_ROC = _Kind(
    "ROC curve",
    "For every threshold: the share of the class that is found, against the share of the other "
    "rows that are taken for it. The area is the chance that a row of the class gets a higher "
    "probability than another row. Guessing gives the dashed line.",
    "false positive rate",
    "true positive rate",
    roc_curve,
    stepped=False,
    chance=lambda share: (0, 1),
    reading="finds {up:.0%}, with {across:.0%} false alarms",
)
_PRECISION_RECALL = _Kind(
    "Precision–recall curve",
    "For every threshold: the share of the chosen rows that are right, against the share of the "
    "class that is found. The area is the average precision. Guessing gives the dashed line.",
    "recall",
    "precision",
    precision_recall_curve,
    stepped=True,
    chance=lambda share: (share, share),
    reading="recall {across:.0%}, precision {up:.0%}",
)


class ClassCurves(ClassPlot):
    def __init__(self, document: Document, scoring: Scoring, kind: _Kind) -> None:
        super().__init__(document, scoring, kind.name, kind.tip)
        self._kind, colours = kind, look.colours
        self.plot.across.name(kind.across)
        self.plot.up.name(kind.up)
        self._area = self.plot.put(Band(colours.validation, 0.1))
        dashes = pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)
        self._chance = self.plot.put(pg.PlotCurveItem(pen=dashes, antialias=True), 1)
        self.handle = self.plot.put(Handle(), 5)
        self.curves: dict[str, ClassCurve] = {}
        """By part, or by class where all classes are shown."""
        self._lines: list[Any] = []

    def all_classes_title(self) -> str | None:
        return "All classes" if len(self.names) <= len(look.colours.classes) else None

    def draw(self, parts: dict[str, Predicted], threshold: float | None) -> list[str]:
        kind, index, tuning = self._kind, self.shown_class, parts[self.tuning_part]
        if index is None:
            rows = {name: tuning.against_the_rest(k) for k, name in enumerate(self.names)}
            inks = [look.colours.of_class(k) for k in range(len(rows))]
        else:
            rows = {part: each.against_the_rest(index) for part, each in parts.items()}
            inks = [look.colours.of_part(part) for part in parts]
        self.curves = {name: kind.curve(*each) for name, each in rows.items()}
        self._trace(inks)
        self._show_key(inks)
        self._area.hide()
        self.handle.hide()
        share = 1 / len(self.names) if index is None else float(np.mean(tuning.classes == index))
        self._chance.setData([0, 1], list(kind.chance(share)))
        if index is None:
            areas = [each.area for each in self.curves.values() if not math.isnan(each.area)]
            mean = _area(sum(areas) / len(areas) if areas else math.nan)
            self.summary.setText("against the rest")
            return [f"Mean area {mean}, on the {self.tuning_part} rows."]
        name, curve = self.names[index], self.curves[self.tuning_part]
        self.summary.setText("against the rest" if threshold is None else f"for “{name}”")
        if math.isnan(curve.area):
            return [f"The {self.tuning_part} rows lack a class, so they have no curve."]
        across, up = self._outline(curve)
        self._area.show_between(across, np.zeros_like(up), up)
        if threshold is None:
            return [f"“{name}” against the rest."]
        return [f"“{name}” above {threshold:g}: {self._mark(curve, threshold)}."]

    def _show_key(self, inks: list[str]) -> None:
        lines = zip(self.curves.items(), inks, strict=True)
        if self.shown_class is None:  # there is room only for the names
            self.key.show_entries([(name, ink, "-") for (name, _), ink in lines])
            return
        entries = [(f"{part} {_area(curve.area)}", ink, "-") for (part, curve), ink in lines]
        self.key.show_entries([("Area", "", ""), *entries])

    def _mark(self, curve: ClassCurve, threshold: float) -> str:
        place = curve.place_of(threshold)
        across, up = float(curve.across[place]), float(curve.up[place])
        self.handle.show_at(across, up, f"{threshold:g}")
        if place == 0:
            return "no row is chosen"
        return self._kind.reading.format(across=across, up=up)

    def threshold_near(self, x: float, y: float) -> float | None:
        curve = self.curves[self.tuning_part]
        if math.isnan(curve.area):
            return None
        wide, high = self.plot.box.viewPixelSize()
        distances = np.hypot((curve.across - x) / wide, (curve.up - y) / high)
        return curve.threshold_at(int(distances.argmin()))

    def _trace(self, inks: list[str]) -> None:
        while len(self._lines) > len(inks):
            self.plot.drop(self._lines.pop())
        while len(self._lines) < len(inks):
            self._lines.append(self.plot.put(pg.PlotCurveItem(antialias=True), 2))
            self._lines[-1].setSegmentedLineMode("on")  # far quicker than stroking a jagged path
        for line, ink, (name, curve) in zip(self._lines, inks, self.curves.items(), strict=True):
            leads = self.shown_class is not None and name == self.tuning_part
            line.setVisible(not math.isnan(curve.area))
            if line.isVisible():
                line.setPen(ink, width=(2.2 if leads else 1.4) * look.zoom)
                line.setData(*self._outline(curve))

    def _outline(self, curve: ClassCurve) -> tuple[Array, Array]:
        """Without the points inside a level or upright stretch, which are most of them."""
        across, up = curve.across, curve.up
        if self._kind.stepped:
            across, up = across.repeat(2)[:-1], up.repeat(2)[1:]
        cells = np.round(np.array([across, up]) * _GRID)
        kept = np.r_[True, np.diff(cells).any(0)]
        across, up, cells = across[kept], up[kept], cells[:, kept]
        turns = np.ones(len(across), bool)
        turns[1:-1] = (cells[:, 2:] != cells[:, :-2]).all(0)
        return across[turns], up[turns]


def _area(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.3f}"


def roc_plot(document: Document, scoring: Scoring) -> ClassCurves:
    return ClassCurves(document, scoring, _ROC)


def precision_recall_plot(document: Document, scoring: Scoring) -> ClassCurves:
    return ClassCurves(document, scoring, _PRECISION_RECALL)
