"""Whether a probability of 80% comes true 80% of the time."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from layerscope.analysis.class_curves import Reliability, bins_for, reliability
from layerscope.arrays import Array
from layerscope.data.split import PARTS
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.class_plot import ClassPlot, Predicted
from layerscope_app.plots.curve_items import Handle
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import look

_TIP = (
    "Rows are grouped by their predicted probability, and each point shows how often the class "
    "came true in its group. Honest probabilities lie on the dashed line. Larger points hold more "
    "rows, bars are 95% intervals, and the ticks at the top and bottom are the rows themselves. "
    "The Brier score is the mean squared error of the probabilities."
)
_SHAPES = {"train": "o", "validation": "s", "test": "d"}
_TICK = 0.035
_RUG_PLACES = 400


class CalibrationPlot(ClassPlot):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__(document, scoring, "Calibration plot", _TIP)
        plot, colours = self.plot, look.colours
        dashes = pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)
        plot.put(pg.PlotCurveItem([0, 1], [0, 1], pen=dashes, antialias=True))
        self._rugs = [plot.put(pg.PlotCurveItem()) for _ in range(2)]
        self._bars = plot.put(pg.PlotCurveItem(), 1)
        self._inks = {part: colours.of_part(part) for part in PARTS}
        self._lines, self._dots = dict[str, Any](), dict[str, Any]()
        for z, (part, ink) in enumerate(self._inks.items()):
            pen = pg.mkPen(ink, width=(2 if part == "validation" else 1) * look.zoom)
            rim = pg.mkPen(colours.paper, width=0.8)
            self._lines[part] = plot.put(pg.PlotCurveItem(pen=pen, antialias=True), 2 + 2 * z)
            dots = pg.ScatterPlotItem(symbol=_SHAPES[part], pen=rim, brush=ink)
            self._dots[part] = plot.put(dots, 3 + 2 * z)
        self._upright = plot.put(pg.PlotCurveItem(pen=pg.mkPen(colours.ink)), 1)
        self.handle = plot.put(Handle(), 9)
        self.found: dict[str, Reliability] = {}

    def all_classes_title(self) -> str | None:
        return "Chosen class"

    def draw(self, parts: dict[str, Predicted], threshold: float | None) -> list[str]:
        rows = {part: self._outcomes(each) for part, each in parts.items()}
        bins = bins_for(len(parts[self.tuning_part].classes))
        self.found = {part: reliability(*each, bins) for part, each in rows.items()}
        for part in PARTS:
            self._show_part(part, self.found.get(part))
        self._show_rows(*rows[self.tuning_part])
        entries = [
            (f"{part} {found.brier:.3f}", self._inks[part], _SHAPES[part])
            for part, found in self.found.items()
        ]
        self.key.show_entries([("Brier", "", ""), *entries])
        reweighted = self._document.snapshot.setup.preparation.reweighted
        self._name_axes(reweighted)
        for item in (self._upright, self.handle):
            item.setVisible(threshold is not None)
        if threshold is not None:
            self._upright.setData([threshold, threshold], [-_TICK, 1 + _TICK])
            self.handle.show_at(threshold, 0.88 if threshold < 0.75 else 0.12, f"{threshold:g}")
        return ["Reweighted, as if all classes were equally common."] if reweighted else []

    def threshold_near(self, x: float, y: float) -> float | None:
        return min(0.99, max(0.01, round(x, 2)))

    def _outcomes(self, rows: Predicted) -> tuple[Array, Array]:
        """For each row: whether the class came true, and its probability."""
        if self.shown_class is not None:
            return rows.against_the_rest(self.shown_class)
        chosen = self._document.snapshot.setup.preparation.chosen_classes(rows.probabilities)
        return chosen == rows.classes, rows.probabilities[np.arange(len(chosen)), chosen]

    def _name_axes(self, reweighted: bool) -> None:
        index = self.shown_class
        name = "the chosen class" if index is None else f"“{self.names[index]}”"
        self.plot.across.name(
            f"{'reweighted' if reweighted else 'predicted'} probability of {name}"
        )
        self.plot.up.name("share that is right" if index is None else "observed share")
        if len(self.names) == 2:
            self.summary.setText(f"for {name}")
        else:
            self.summary.setText("in each row" if index is None else "against the rest")

    def _show_part(self, part: str, found: Reliability | None) -> None:
        for item in (self._lines[part], self._dots[part]):
            item.setVisible(found is not None)
        if found is None:
            return
        sizes = np.round((5 + 8 * np.sqrt(found.rows / found.rows.sum())) * look.zoom)
        self._lines[part].setData(found.predicted, found.observed)
        self._dots[part].setData(found.predicted, found.observed, size=sizes)
        if part == self.tuning_part:
            self._bars.setPen(mixed(self._inks[part], look.colours.paper, 0.5), width=look.zoom)
            ends = np.column_stack([found.low, found.high]).ravel()
            self._bars.setData(found.predicted.repeat(2), ends, connect="pairs")

    def _show_rows(self, positive: Array, probabilities: Array) -> None:
        """Those of the class along the top, and the others along the bottom."""
        colours = look.colours
        inks = [colours.muted, colours.muted]
        if self.shown_class is not None:
            inks[1] = colours.of_class(self.shown_class)
        if len(self.names) == 2:
            inks[0] = colours.of_class(0)
        for outcome, ends in enumerate(([-_TICK, 0], [1, 1 + _TICK])):
            places = np.unique(np.round(probabilities[positive == outcome] * _RUG_PLACES))
            rug = self._rugs[outcome]
            rug.setVisible(bool(len(places)))
            rug.setPen(inks[outcome])
            rug.setData(places.repeat(2) / _RUG_PLACES, np.tile(ends, len(places)), connect="pairs")
