"""The network's output over one input (a curve) or two (a map), with the data and the probe."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import NodeRef
from layerscope.analysis.points import Points, are_alike, plotted_points
from layerscope.arrays import Array
from layerscope.network.layer import INPUT
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox
from layerscope_app.controls.target_box import target_box
from layerscope_app.controls.widgets import Slot, as_tip, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots import data_dots
from layerscope_app.plots.colour_bar import ColourBar
from layerscope_app.plots.drawing_tools import DrawingTools
from layerscope_app.plots.output_scale import ColourScale, output_range
from layerscope_app.plots.plot import Key, Plot, shape_of
from layerscope_app.plots.plot_frame import PlotFrame
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.plots.response_curves import ResponseCurves
from layerscope_app.plots.response_map import ResponseMap
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import look
from layerscope_app.theme.scales import steady_scale
from layerscope_app.words import layer_name, pretty, significant

Entries = list[tuple[str, str, str]]


class ResponsePlot(PlotFigure):
    colour_bar: ColourBar

    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, self._probe, colours = document, document.probe, look.colours
        self.plot, self.key, self._choosers = Plot("Output plot"), Key(), Slot()
        self.plot.setToolTip(
            as_tip(
                "Drag to move the probe. Click a point to probe its row. Around a curve, the light "
                "band is to hold new rows, and the dark one the true curve, without the noise."
            )
        )
        self.plot.setCursor(Qt.CursorShape.CrossCursor)
        self.colour_bar = ColourBar(self.plot)
        self._frame = PlotFrame(self.plot, self.colour_bar)
        self.drawing = DrawingTools(document, self.plot)
        self.map = ResponseMap(self.plot, self.colour_bar, self._probe)
        self.curves = ResponseCurves(self.plot, document)
        bars = pg.PlotCurveItem(pen=mixed(colours.train, colours.paper, 0.6))
        self.sigma_bars = self.plot.put(bars, cached=True)
        self._dots = self.plot.put(pg.ScatterPlotItem(), 1, cached=True)
        self.wrong = data_dots.WrongRows(self.plot)
        pen = QPen(QColor(colours.ink), 1, Qt.PenStyle.DotLine)
        pen.setCosmetic(True)
        self._hairs = [self.plot.put(pg.InfiniteLine(angle=angle, pen=pen), 3) for angle in (90, 0)]
        ring = pg.mkPen(colours.ink, width=2)
        self.ring = self.plot.put(
            pg.ScatterPlotItem([0], [0], size=look.px(13), pen=ring, brush=None), 4
        )
        self._output = 0
        self._points: Points | None = None
        self._dot_size = 0.0
        self._drawn: object = None
        self._drawn_node: NodeRef | None = None
        self._stale, self._equal = True, False
        self._heading = column(self._choosers, row(self.key, self.drawing.toggle), self.drawing)
        self._heading.setSpacing(2)
        self.key.setSizePolicy(self._frame.sizePolicy())
        layout = column(self._heading, self._frame, spacing=2)
        layout.setStretchFactor(self._frame, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._point)
        self._frame.arranged.connect(self._follow_frame)
        self._probe.columns_changed.connect(self._invalidate)
        document.frame.connect(self._refresh)
        self._probe.moved.connect(self._refresh)
        document.viewing.changed.connect(self._redraw)
        document.intervals.changed.connect(self._redraw)
        document.pointed_node_changed.connect(self._redraw)

    @property
    def _has_validation(self) -> bool:
        return self._points is not None and bool(self._points.held.any())

    @property
    def _side(self) -> float:
        return float(min(self.plot.box.width(), self.plot.box.height()))

    @property
    def _node(self) -> NodeRef | None:
        """The hidden node under the pointer."""
        node, graph = self._document.pointed_node, self._document.snapshot.setup.graph
        hidden = node and node.exists(graph) and node.layer not in (INPUT, graph.ids[-1])
        # Whoever has just switched a node off still points at it, and wants the map without it.
        return node if hidden and node not in self._document.snapshot.view.off else None

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def paint_figure(self, painter: QPainter) -> None:
        """With dots that suit the page, however large the plot is on screen."""
        self._resize_dots(look.px(360))
        super().paint_figure(painter)
        self._follow_frame()

    def _invalidate(self) -> None:
        self._stale = True

    def _redraw(self) -> None:
        self._drawn = None
        self._refresh()

    def _choose_output(self, index: int) -> None:
        self._output, self._stale = index, True
        self._refresh()

    def _follow_frame(self) -> None:
        """The key stays near a map that leaves room beside it, and dots grow with the plot."""
        spare = max(0, min(self.plot.x(), (self._frame.width() - look.px(440)) // 2))
        if spare != self._heading.contentsMargins().left():
            self._heading.setContentsMargins(spare, 0, spare, 0)
        self._resize_dots(self._side)

    def _resize_dots(self, side: float) -> None:
        if not self._stale and self._dot_size != self._dot_size_for(side):
            self._place_dots(side)
            self._draw(self._node, afresh=True)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        if self._stale:
            self._drawn = None
            self._rebuild()
            self._stale = False
        probe, node = self._probe, self._node
        if probe.response is not self._drawn:
            afresh, self._drawn = self._drawn is None or node != self._drawn_node, probe.response
            self._drawn_node = node
            self._draw(node, afresh)
        place = [float(probe.values[axis]) for axis in probe.axes]
        if len(place) == 1:
            if node:
                height = probe.signals.columns[self._column_of(node)][0, node.node]
            else:
                height = probe.mean_prediction[self._output]
            place.append(float(np.nan_to_num(height).clip(-1e30, 1e30)))
        for hair, value in zip(self._hairs, place, strict=True):
            hair.setValue(value)
        self.ring.setPos(*place)

    def _rebuild(self) -> None:
        probe, dataset = self._probe, self._document.snapshot.setup.dataset
        preparation, two = probe.preparation, len(probe.axes) == 2
        classes, inputs = preparation.classes, [preparation.inputs[i] for i in probe.axes]
        self._output = len(classes) - 1 if classes else self._output % len(preparation.targets)
        self._build_choosers()
        self.drawing.follow_data()
        for axis, variable in zip((self.plot.across, self.plot.up), inputs, strict=False):
            axis.name(pretty(variable.title), variable.labels)
        self.note = ""
        if len(preparation.inputs) > 2:
            self.note = "A slice: the other inputs are held at the probe, the ring."
        self.colour_bar.setVisible(two and not classes)
        lengths = [high - low for low, high in (probe.spans[axis] for axis in probe.axes)]
        self._equal = two and are_alike(*inputs)
        self._frame.keep_aspect(lengths[0] / lengths[1] if self._equal else None)
        self._points = plotted_points(dataset, probe.axes, self._output) if dataset else None
        self._place_dots(self._side)

    def _dot_size_for(self, side: float) -> float:
        rows = len(self._points.rows) if self._points else 0
        return data_dots.dot_size(rows, side)

    def _place_dots(self, side: float) -> None:
        points, classes = self._points, self._probe.preparation.classes
        self._dot_size = size = self._dot_size_for(side)
        self.wrong.watch(points if classes else None, size)
        self._dots.clear()
        self.sigma_bars.setData([], [])
        if points is None or not len(points.rows):
            return
        if classes:
            self._dots.setData(**data_dots.as_classes(points, size))
        elif len(self._probe.axes) == 2:
            shades = self._colour_scale().shades(points.target)
            self._dots.setData(**data_dots.as_values(points, size, shades))
        else:
            self._dots.setData(**data_dots.as_parts(points, size))
            if points.sigmas is not None:
                ends = points.y[:, None] + points.sigmas[:, None] * [-1, 1]
                self.sigma_bars.setData(points.x.repeat(2), ends.ravel(), connect="pairs")

    def _build_choosers(self) -> None:
        document, probe, preparation = self._document, self._probe, self._probe.preparation
        boxes: list[QWidget] = []
        if len(preparation.inputs) > 2:
            names = {str(i): pretty(variable.name) for i, variable in enumerate(preparation.inputs)}
            for position, (arrow, name) in enumerate((("→", "Across"), ("↑", "Up"))):
                spec = Spec(
                    name,
                    "The input along this axis. The others are held at the probe.",
                    choices=names,
                )
                read = partial(
                    lambda at: str(probe.axes[at]) if at < len(probe.axes) else "", position
                )
                write = partial(lambda at, index: probe.set_axis(at, int(index)), position)
                boxes += [label(arrow, "muted"), ChoiceBox(document, spec, read, write)]
        if len(preparation.targets) > 1:
            boxes.append(target_box(document, lambda: self._output, self._choose_output))
        self._choosers.fill(row(*boxes, spacing=4))
        self._choosers.setVisible(bool(boxes))

    def _output_range(self, spare: float) -> tuple[float, float]:
        values = self._probe.response.outputs[self._output]
        return output_range(self._document.snapshot.setup, self._output, values, spare)

    def _colour_scale(self) -> ColourScale:
        return ColourScale.covering(*self._output_range(spare=0))

    def _column_of(self, node: NodeRef) -> int:
        return self._document.snapshot.setup.graph.index(node.layer) + 1

    def _draw(self, node: NodeRef | None, afresh: bool) -> None:
        """Unless `afresh`, only the weights have changed, and the same items stay in view."""
        probe, points = self._probe, self._points
        two, classes = len(probe.axes) == 2, probe.preparation.classes
        if afresh:
            for part in (self.map, self.curves, self.wrong.rings):
                part.hide()
        # A node's values are not in the target's units, so only classes on a map stay with it.
        self._dots.setVisible(node is None or bool(two and classes))
        self.sigma_bars.setVisible(node is None and len(self.sigma_bars.getData()[0]) > 0)
        if two:
            across, up = (probe.spans[axis] for axis in probe.axes)
            self.plot.show_range(across, up, equal=self._equal)
        entries = self._draw_node(node) if node else self._draw_map() if two else self._draw_curve()
        if points and points.left_out and not node:
            shown = len(points.rows)
            entries = [(f"{shown:,} of {shown + points.left_out:,} rows", "", ""), *entries]
        self.key.show_entries(entries)

    def _draw_node(self, node: NodeRef) -> Entries:
        probe, colours = self._probe, look.colours
        layer = layer_name(self._document.snapshot.setup.graph, node.layer)
        name = f"{layer}, node {node.node + 1}"
        values = probe.response.columns[self._column_of(node)][node.node].astype(np.float64)
        reach = max(1, steady_scale(float(np.abs(values).max()), None))
        low = -reach if values.min() < 0 else 0
        if len(probe.axes) == 1:
            margin = 0.06 * (reach - low)
            self.curves.show_curves(values[None], [colours.positive], low, reach)
            self.plot.up.name("output of the node")
            self.plot.show_range(probe.spans[probe.axes[0]], (low - margin, reach + margin))
            return [(name, colours.positive, "-")]
        self.map.show_surface(values, ColourScale(low, reach, 0), "output of the node")
        entries = [(name, "", "")]
        if self.colour_bar.isHidden():  # showing it now would push the map aside
            for value in sorted({low, 0, reach}):
                entries.append((significant(value), colours.signed(value), "s" if value else "s?"))
        return entries

    def _draw_map(self) -> Entries:
        preparation, colours = self._probe.preparation, look.colours
        if preparation.classes:
            self.map.show_classes()
            return self._mark_classes()
        title = pretty(preparation.targets[self._output].title)
        values = self._probe.response.outputs[self._output]
        self.map.show_surface(values, self._colour_scale(), title)
        entries = [("train", colours.muted, "o?")] if self._points else []
        if self._has_validation:
            entries.append(("validation", colours.muted, "s?"))
        return entries

    def _draw_curve(self) -> Entries:
        probe, colours, k = self._probe, look.colours, self._output
        response, classes = probe.response, probe.preparation.classes
        low, high = (-0.08, 1.08) if classes else self._output_range(spare=0.07)
        shown: Array = response.outputs if classes else response.outputs[[k]]
        inks = [colours.of_class(i) for i in range(len(classes))] if classes else [colours.ink]
        self.curves.show_curves(shown, inks, low, high)
        self.plot.up.name("probability" if classes else pretty(probe.preparation.targets[k].title))
        self.plot.show_range(probe.spans[probe.axes[0]], (low, high))
        extras = self.curves.show_extras(k, low, high)
        if classes:
            return [*self._mark_classes(), *extras]
        members = len(response.members)
        entries = [(f"mean of {members}" if members > 1 else "network", colours.ink, "-"), *extras]
        if self._points:
            name = "train" if self._points.sigmas is None else "train ± σ"
            entries.append((name, colours.faded_train, "o"))
        if self._has_validation:
            entries.append(("validation", colours.validation, "o?"))
        return entries

    def _mark_classes(self) -> Entries:
        colours, classes = look.colours, self._probe.preparation.classes or ()
        entries = [(name, colours.of_class(i), shape_of(i)) for i, name in enumerate(classes)]
        entries += self.wrong.mark(self._document.snapshot)
        if self._has_validation:
            entries.append(("validation", colours.muted, "o?"))
        return entries

    def _point(self, x: float, y: float, pressed: bool) -> None:
        points = self._points
        if self.drawing.active:
            self.drawing.point(x, y, pressed)
        elif pressed and points and (at := self.plot.nearest(points.x, points.y, x, y)) is not None:
            self._probe.pick(int(points.rows[at]))
        else:
            self._probe.move(dict(zip(self._probe.axes, (x, y), strict=False)), snap=True)
