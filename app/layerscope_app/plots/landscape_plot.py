"""Landscape: the cost on a plane of weights, with the path that training took."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QHideEvent, QShowEvent

from layerscope.analysis.contours import contour_lines
from layerscope.analysis.node_sum import Parameter, parameters_of
from layerscope.arrays import Array
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox
from layerscope_app.controls.widgets import Readout, Slot, as_tip, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.document.inspection.landscapes import Landscapes, Picture, trained_parameters
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.colour_bar import ColourBar
from layerscope_app.plots.map_item import MapItem
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.colours import channels, image, mixed, pixels
from layerscope_app.theme.look import look
from layerscope_app.words import counted, moment, parameter_name

_PLANE = Spec(
    "Plane",
    "The path's plane goes through the run's last weights, and holds as much of the path as a "
    "plane can. Along two weights, all the others are held. Select an edge to put it across.",
    choices={"path": "The path's plane", "weights": "Two weights"},
)
_TIP = (
    "The cost that training lowers, at every point of this plane. Where the path leaves the plane, "
    "its cost is not that of the colour beneath it. Drag along the path to rewind, or on the plane "
    "of two weights to set them."
)
_BANDS, _MOST_DECADES, _MOST_LISTED, _FINE = 14, 6, 300, 448


class LandscapePlot(PlotFigure):
    shows_training = True

    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, colours = document, look.colours
        self.landscapes = Landscapes(document, self)
        self.plot, self.key, self._choosers = Plot("Landscape"), Key(), Slot()
        self.plot.setToolTip(as_tip(_TIP))
        self.colour_bar = self._bar = ColourBar(self.plot)
        self.caption = Readout(11, colour=colours.muted)
        self._map = self.plot.put(MapItem())
        self._lines = self._put_line(mixed(colours.muted, colours.paper, 0.55).name(), 1, 1)
        self.path = self._put_line(colours.negative, 2.2, 3)
        self._kept: list[Any] = []
        rim = pg.mkPen(colours.paper)
        self._start = self.plot.put(
            pg.ScatterPlotItem(size=look.px(10), brush=colours.negative, pen=rim), 4
        )
        ring = pg.mkPen(colours.ink, width=2)
        self.now = self.plot.put(
            pg.ScatterPlotItem([0], [0], size=look.px(13), pen=ring, brush=colours.paper), 5
        )
        self._plane = "path"
        self.weights: list[Parameter] = []
        self._offered: object = None
        self._gesture = object()
        self._trail = np.empty((0, 2))
        head = row(self._choosers, 8, self.key)
        head.setStretchFactor(self.key, 1)
        beside = row(self.plot, self._bar, spacing=0)
        layout = column(head, beside, self.caption, spacing=2)
        layout.setStretchFactor(beside, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._point)
        self.landscapes.changed.connect(self._draw)
        document.frame.connect(self._refresh)
        document.experiments_changed.connect(self._refresh)
        document.selection_changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.landscapes.stop()

    def fill_at_once(self) -> None:
        self.landscapes.fill_at_once()

    def _put_line(self, colour: str, width: float, depth: int) -> Any:
        pen = pg.mkPen(colour, width=width * look.zoom if width > 1 else 1)
        return self.plot.put(pg.PlotCurveItem(pen=pen, antialias=True, connect="finite"), depth)

    @property
    def _along_weights(self) -> bool:
        """Also before there is a path."""
        return self._plane == "weights" or len(self._document.snapshot.checkpoints.entries) < 2

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        graph = self._document.snapshot.setup.graph
        if not (self.weights and all(each.exists(graph) for each in self.weights)):
            self.weights = list(islice(parameters_of(graph), 2))
        if len(self.weights) < 2:
            self.caption.setText("A landscape needs two parameters, and this network has one.")
            return
        if self._offered != (offered := (graph, self._along_weights, [*self.weights])):
            self._offered = offered
            self._build_choosers()
        first, second = self.weights
        self.landscapes.follow((first, second) if self._along_weights else None)
        self._draw_run()

    def _build_choosers(self) -> None:
        document, graph = self._document, self._document.snapshot.setup.graph
        plane = ChoiceBox(
            document,
            _PLANE,
            lambda: "weights" if self._along_weights else "path",
            self._choose_plane,
        )
        plane.setFixedWidth(look.px(140))
        line = row(plane, spacing=4)
        listed = list(dict.fromkeys([*islice(parameters_of(graph), _MOST_LISTED), *self.weights]))
        names = {str(place): parameter_name(graph, each) for place, each in enumerate(listed)}
        axes = (("→", "Across"), ("↑", "Up")) if self._along_weights else ()
        for axis, (arrow, name) in enumerate(axes):
            spec = Spec(f"Weight {name.lower()}", "The parameter along this axis.", choices=names)
            write = partial(lambda at, place: self._choose_weight(at, listed[int(place)]), axis)
            box = ChoiceBox(document, spec, partial(str, listed.index(self.weights[axis])), write)
            box.setFixedWidth(look.px(80))
            line.addWidget(label(arrow, "muted"))
            line.addWidget(box)
        self._choosers.fill(line)

    def _choose_plane(self, plane: str) -> None:
        self._plane = plane
        if plane == "path" and self._along_weights:
            self._document.notices.refuse("There is no path yet. Train first.")
        self._refresh()

    def _choose_weight(self, axis: int, parameter: Parameter) -> None:
        if parameter in self.weights:
            self.weights[self.weights.index(parameter)] = self.weights[axis]
        self.weights[axis], self._plane = parameter, "weights"
        self._refresh()

    def _follow_selection(self) -> None:
        chosen = self._document.selected_parameter
        if chosen and self.isVisible() and self._along_weights and chosen not in self.weights:
            self.weights.reverse()
            self._choose_weight(0, chosen)

    def _draw(self) -> None:
        picture = self.landscapes.shown
        assert picture is not None
        landscape, request, colours = picture.landscape, picture.request, look.colours
        names = ["first direction", "second direction"]
        if request.weights:
            names = [parameter_name(request.snapshot.setup.graph, each) for each in request.weights]
        self.plot.across.name(names[0])
        self.plot.up.name(names[1])
        self.plot.show_range(landscape.across, landscape.up)
        self._draw_costs(*landscape.grid)
        for item in self._kept:
            self.plot.drop(item)
        self._kept = []
        entries = [
            ("start", colours.negative, "o"),
            ("path", colours.negative, "-"),
            ("now", colours.ink, "o?"),
        ]
        for place, run in enumerate(request.kept):
            if run.name in picture.kept:
                self._kept.append(self._put_line(colours.of_class(place), 1.8, 2))
                self._kept[-1].setData(*picture.kept[run.name].T)
                entries.append((run.name, colours.of_class(place), "-"))
        self.key.show_entries(entries)
        self._start.setData(*picture.path[:1].T)
        self._trail = picture.path
        self.note = self._caption(picture)
        self.caption.setText(self.note)
        self._draw_run()

    def _draw_costs(self, costs: Array, xs: Array, ys: Array) -> None:
        """In bands of equal ratio. The lowest is the colour of the paper."""
        colours, finite = look.colours, costs[np.isfinite(costs) & (costs > 0)]
        high = float(finite.max()) if finite.size else 1.0
        low = min(max(float(finite.min(initial=high)), high / 10**_MOST_DECADES), high / 1.001)
        costs = np.nan_to_num(costs, nan=high).clip(low, high)
        heights = _finer(np.log(costs / low) / np.log(high / low) * _BANDS)
        paper, ink = (
            channels(colours.paper),
            channels(mixed(colours.positive, colours.train, 0.3).name()),
        )
        bands = pixels(paper + np.linspace(0, 0.85, _BANDS)[:, None] * (ink - paper))
        area = QRectF(xs[0], ys[0], xs[-1] - xs[0], ys[-1] - ys[0])
        self._map.show_picture(image(bands[heights.astype(int).clip(0, _BANDS - 1)]), area)
        xs, ys = (np.linspace(each[0], each[-1], _FINE)[::3] for each in (xs, ys))
        lines = contour_lines(heights[::3, ::3], xs, ys, [*range(1, _BANDS)])
        self._lines.setData(*lines.T, connect="finite")
        self._bar.show_scale(bands, low, high, "training cost", log=True)

    def _draw_run(self) -> None:
        """The weights on screen, which the landscape may lag behind."""
        picture, snapshot = self.landscapes.shown, self._document.snapshot
        for item in self.plot.items_put:
            item.setVisible(picture is not None)
        if picture is None:
            return
        place = picture.landscape.plane.flatten(trained_parameters(snapshot))
        self.now.setPos(*np.nan_to_num(place).clip(-1e30, 1e30))
        if snapshot.running:
            self._trail = np.vstack([self._trail, place])
        self.path.setData(*self._trail.T)

    def _caption(self, picture: Picture) -> str:
        request = picture.request
        parts = [f"2 of {request.snapshot.setup.graph.parameter_count:,} directions"]
        if np.ptp(picture.path, axis=0).any():
            parts[0] += f", {picture.share:.0%} of the path"
        if request.weights or request.snapshot.view.rewound is None:
            parts.append(f"through {moment(request.snapshot)}")
        if sample := picture.landscape.cost.sample:
            parts.append(f"on {sample:,} rows")
        if absent := len(request.kept) - len(picture.kept):
            parts.append(f"{counted(absent, 'kept run')} off this plane")
        return " · ".join(parts)

    def _point(self, x: float, y: float, pressed: bool) -> None:
        picture, document = self.landscapes.shown, self._document
        if picture is None:
            return
        if pressed:
            self._gesture = object()
        with document.notices.refusing():
            if picture.request.weights:
                for parameter, value in zip(picture.request.weights, (x, y), strict=True):
                    document.set_value(parameter, value, self._gesture, "Move two weights")
            else:
                snapshot = picture.request.snapshot
                epochs = [*snapshot.checkpoints.epochs, len(snapshot.whole_history)]
                rewind(document, epochs[int(np.hypot(*(picture.path - [x, y]).T).argmin())])


def _finer(values: Array) -> Array:
    """Interpolated along both axes, so that the edges of the bands are smooth."""
    coarse, fine = np.linspace(0, 1, len(values)), np.linspace(0, 1, _FINE)
    weights = np.maximum(0, 1 - np.abs(fine[:, None] - coarse) * (len(values) - 1))
    found: Array = weights @ values @ weights.T
    return found
