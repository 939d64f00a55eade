"""For regression: predicted against true, or the residuals. With σ, error bars and pulls."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from layerscope.analysis.fit import PartRows, visible_parts
from layerscope.arrays import Array
from layerscope.data.split import PARTS
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox, TickBox
from layerscope_app.controls.target_box import target_box
from layerscope_app.controls.widgets import Slot, as_tip, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import look
from layerscope_app.theme.scales import steady_scale
from layerscope_app.words import pretty

_SHAPES = {"train": "o", "validation": "s", "test": "d"}
_MOST = 700
_PREDICTED = ""
_PULLS = Spec("Pulls", "Residuals in units of σ. For a good fit they scatter by about 1.", bool)


class FitPlot(PlotFigure):
    def __init__(self, document: Document, scoring: Scoring, residuals: bool = False) -> None:
        super().__init__()
        self._document, self._residuals = document, residuals
        self.plot, self.key, self._choosers = (
            Plot("Residuals" if residuals else "Fit"),
            Key(),
            Slot(),
        )
        self.plot.setToolTip(as_tip("Click a point to probe its row."))
        colours = look.colours
        self._inks = {part: colours.of_part(part) for part in PARTS}
        self._inks["train"] = colours.faded_train
        self._inks["test"] = colours.classes[0]
        guide = pg.mkPen(colours.ink, style=Qt.PenStyle.DashLine)
        self._guide = self.plot.put(pg.PlotCurveItem(pen=guide, antialias=True), 5)
        self._bars, self.dots = dict[str, Any](), dict[str, Any]()
        for z, (part, ink) in enumerate(self._inks.items()):
            self._bars[part] = self.plot.put(pg.PlotCurveItem(pen=mixed(ink, colours.paper, 0.5)))
            rim = pg.mkPen(colours.paper, width=0.5)
            size = look.px(5 if part == "validation" else 6)  # a square looks larger than a disc
            dots = pg.ScatterPlotItem(size=size, symbol=_SHAPES[part], pen=rim, brush=ink)
            self.dots[part] = self.plot.put(dots, 1 + z)
        ring = pg.ScatterPlotItem(size=look.px(14), pen=pg.mkPen(colours.ink, width=2), brush=None)
        self.ring = self.plot.put(ring, 6)
        self._parts: dict[str, PartRows] = {}
        self._shown: tuple[Array, Array, Array] | None = None
        self._built: object = None
        self._output, self._pulls = 0, True
        self._against = _PREDICTED
        """Or the name of the input that the residuals are plotted against."""
        self._reach: float | None = None
        layout = column(self._choosers, self.key, self.plot, spacing=2)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._pick)
        document.frame.connect(self._refresh)
        scoring.changed.connect(self._refresh)
        document.probe.moved.connect(self._ring_probe)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _choose(self, name: str, value: object) -> None:
        setattr(self, name, value)
        self._reach = None
        self._refresh()

    def _refresh(self) -> None:
        snapshot = self._document.snapshot
        dataset, work = snapshot.setup.dataset, snapshot.predictor.network.parameters.size
        if dataset is None or dataset.preparation.classes or not self.isVisible():
            return
        parts = visible_parts(dataset)
        if self._built != (dataset, parts, work):
            self._built = dataset, parts, work
            self._parts = {part: PartRows.chosen(dataset, part, work, _MOST) for part in parts}
            self._output %= len(dataset.preparation.targets)
            if self._against not in [each.name for each in dataset.preparation.inputs]:
                self._against = _PREDICTED
            self._build_choosers(bool(dataset.usage.sigmas))
        target, k = dataset.preparation.targets[self._output], self._output
        pulls = self._residuals and self._pulls and bool(dataset.usage.sigmas)
        inputs = dataset.preparation.inputs
        along = next((i for i, each in enumerate(inputs) if each.name == self._against), None)
        shown = []
        for part in PARTS:
            rows = self._parts.get(part)
            self.dots[part].setVisible(rows is not None)
            self._bars[part].setVisible(rows is not None and rows.sigmas is not None and not pulls)
            if rows is None:
                continue
            predicted = np.nan_to_num(rows.predicted(snapshot.predictor)).clip(-1e100, 1e100)
            across, up = (
                (predicted, rows.residuals(predicted, pulls))
                if self._residuals
                else (rows.true, predicted)
            )
            places = across[:, k] if along is None else rows.along(along, inputs[along])
            shown.append((rows.rows, places, up[:, k]))
        every_row, all_across, all_up = map(np.concatenate, zip(*shown, strict=True))
        self._shown = every_row, all_across, all_up
        span = target.span
        if self._residuals:
            largest = max(float(np.abs(up).max()) for _, _, up in shown)
            self._reach = steady_scale(largest, self._reach)
            heights = -1.05 * self._reach, 1.05 * self._reach
            if along is not None:
                span = _widened(inputs[along].span, self._shown[1])
        else:
            span = heights = _widened(span, self._shown[1])
        self._draw(shown, span, heights)
        self._guide.setData(np.array(span), np.zeros(2) if self._residuals else np.array(span))
        self.plot.show_range(span, heights)
        title = pretty(target.title)
        if along is None:
            self.plot.across.name(f"{'predicted' if self._residuals else 'true'} {title}")
        else:
            self.plot.across.name(pretty(inputs[along].title), inputs[along].labels)
        self.plot.up.name(
            "pull: residual / σ"
            if pulls
            else "true − predicted"
            if self._residuals
            else "predicted"
        )
        self.key.show_entries(
            [
                (_counted(part, rows), self._inks[part], _SHAPES[part])
                for part, rows in self._parts.items()
            ]
        )
        self._ring_probe()

    def _draw(
        self,
        shown: list[tuple[Array, Array, Array]],
        span: tuple[float, float],
        heights: tuple[float, float],
    ) -> None:
        """A point beyond the plot is drawn at its edge."""
        for (part, rows), (_, across, up) in zip(self._parts.items(), shown, strict=True):
            across, up = across.clip(*span), up.clip(*heights)
            self.dots[part].setData(across, up)
            if rows.sigmas is not None:
                ends = (rows.sigmas[:, self._output, None] * [-1, 1]).ravel()
                if self._residuals:
                    bars = across.repeat(2), up.repeat(2) + ends
                else:
                    bars = across.repeat(2) + ends, up.repeat(2)
                self._bars[part].setData(*bars, connect="pairs")

    def _build_choosers(self, has_sigma: bool) -> None:
        document, targets = self._document, self._document.snapshot.setup.preparation.targets
        boxes: list[QWidget] = []
        if len(targets) > 1:
            boxes.append(
                target_box(document, lambda: self._output, lambda k: self._choose("_output", k))
            )
        if self._residuals:
            inputs = document.snapshot.setup.preparation.inputs
            spec = Spec(
                "Residuals against",
                "A trend or a funnel along an input shows what the network has missed there. "
                "A gap in that input is drawn at the value that fills it.",
                choices={_PREDICTED: "the prediction"} | {v.name: pretty(v.name) for v in inputs},
            )
            choose = partial(self._choose, "_against")
            against = ChoiceBox(document, spec, lambda: self._against, choose)
            boxes += [label("against", "muted"), against]
        if has_sigma and self._residuals:
            boxes.append(
                tick := TickBox(
                    document, _PULLS, lambda: self._pulls, lambda on: self._choose("_pulls", on)
                )
            )
            tick.setText("pulls")
        self._choosers.fill(row(*boxes))
        self._choosers.setVisible(bool(boxes))

    def _ring_probe(self) -> None:
        if self._shown and self.isVisible():
            rows, across, up = self._shown
            picked = rows == self._document.probe.row
            self.ring.setData(across[picked], up[picked])

    def _pick(self, x: float, y: float, pressed: bool) -> None:
        if (
            self._shown
            and pressed
            and (near := self.plot.nearest(*self._shown[1:], x, y)) is not None
        ):
            self._document.probe.pick(int(self._shown[0][near]))


def _widened(span: tuple[float, float], values: Array) -> tuple[float, float]:
    """So that it also holds values from beyond the training rows."""
    low, high = span
    margin = 0.03 * (high - low)
    return min(low, float(values.min()) - margin), max(high, float(values.max()) + margin)


def _counted(part: str, rows: PartRows) -> str:
    return part if len(rows.rows) == rows.of else f"{part} {len(rows.rows)} of {rows.of:,}"


def residual_plot(document: Document, scoring: Scoring) -> FitPlot:
    return FitPlot(document, scoring, residuals=True)
