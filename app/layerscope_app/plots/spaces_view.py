"""Spaces: the rows, the probe and a warped grid, as each layer sees them."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen, QShowEvent

from layerscope.analysis.decision import balanced_at_threshold, border
from layerscope.analysis.spaces import Space, Spaces
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import INPUT
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.marks import Mark, paint_marks
from layerscope_app.plots.panel_canvas import Panel, PanelCanvas, Span, inside, paint_ring, write
from layerscope_app.plots.plot import paint_key, shape_of
from layerscope_app.theme.colours import image, mixed
from layerscope_app.theme.look import look
from layerscope_app.words import counted, layer_name, pretty, significant, within

_TIP = (
    "The same rows and the same grid, after each layer. Hidden layers bend the plane until the "
    "output layer, which can only draw a straight line, can do its job. Click a row to probe it."
)
_KEY, _TITLE, _CAPTION, _GAP = 22, 24, 24, 26
_BACKGROUND_SIDE, _BACKGROUND_PRODUCTS = 60, 30_000_000
_SHADES = 15
_NEAR = 14
_FRAME_MILLISECONDS = 16


class SpacesView(PanelCanvas):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__("Spaces", _TIP)
        self._document = document
        self._spaces: Spaces | None = None
        self._made_for: object = None
        self._shown: object = None
        self._marks: dict[Mark, Array] = {}
        """The rows that each mark stands for."""
        self._probe_places: list[Array] = []
        self._turn = QTimer(self, singleShot=True, interval=_FRAME_MILLISECONDS)
        self._turn.timeout.connect(self._turn_on)
        self.setCursor(Qt.CursorShape.CrossCursor)
        document.frame.connect(self.update)
        document.probe.moved.connect(self.update)

    @property
    def spaces(self) -> Spaces:
        """For the weights on screen."""
        snapshot = self._document.snapshot
        setup = snapshot.setup
        layout = setup.graph, id(setup.dataset), setup.preparation.nodes, setup.spans
        if self._spaces is None or layout != self._made_for:
            self._spaces, self._made_for = (
                Spaces(snapshot.model, setup.dataset, setup.spans),
                layout,
            )
            self._marks = self._marks_of_rows(self._spaces)
        elif snapshot is not self._shown:
            self._spaces.update(snapshot.model)
        self._shown = snapshot
        if any(space.plane.turning for space in self._spaces.spaces) and not self._turn.isActive():
            self._turn.start()
        return self._spaces

    def _turn_on(self) -> None:
        self._shown = None
        self.update()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # planes that last saw other weights would be a poor start
            self._spaces = None

    def figure_size(self) -> QSize:
        count = len(self.spaces.spaces)
        columns = count if count <= 4 else 3
        height = math.ceil(count / columns) * (260 + _TITLE + _CAPTION) + _KEY + 12
        return QSize(look.px(columns * (260 + _GAP)), look.px(height))

    def paint_figure(self, painter: QPainter) -> None:
        painter.translate(look.px(_GAP / 2), look.px(6))
        self.paint_all(painter, QSizeF(self.figure_size() - QSize(look.px(_GAP), look.px(12))))

    def lay_out(self, size: QSizeF) -> list[Panel]:
        spaces = self.spaces.spaces
        top, text, gap = look.px(_KEY), look.px(_TITLE + _CAPTION), look.px(_GAP)

        def side_for(columns: int) -> float:
            lines = math.ceil(len(spaces) / columns)
            across = (size.width() - 2 - gap * (columns - 1)) / columns
            return max(20, min(across, (size.height() - top) / lines - text))

        columns = max(range(len(spaces), 0, -1), key=side_for)
        side, lines = int(side_for(columns)), math.ceil(len(spaces) / columns)
        width = min(1.4 * side, (size.width() - 2 - gap * (columns - 1)) / columns)
        left = (size.width() - columns * (width + gap) + gap) / 2
        top += int(size.height() - top - lines * (side + text)) // 3
        panels = []
        for place, space in enumerate(spaces):
            line, column = divmod(place, columns)
            x, y = left + column * (width + gap), top + line * (side + text) + look.px(_TITLE)
            box = QRectF(round(x), y, int(width), side)
            panels.append(self.panel(place, box, *self._limits(space, box)))
        return panels

    def paint_all(self, painter: QPainter, size: QSizeF) -> None:
        self._probe_places = self.spaces.place(self._document.probe.values)
        super().paint_all(painter, size)
        paint_key(painter, self._key(), QRectF(0, 0, size.width(), look.px(18)))

    def paint_panel(self, painter: QPainter, panel: Panel) -> None:
        space, box, colours = self.spaces.spaces[panel.key], panel.box, look.colours
        with inside(painter, box):
            borders = self._paint_output(painter, panel, space) if self.spaces.shades(space) else []
            painter.setPen(QPen(mixed(colours.muted, colours.paper, 0.4), 1))
            for xs, ys in zip(*panel.on_page(space.grid[..., 0], space.grid[..., 1]), strict=True):
                painter.drawPolyline(pg.functions.arrayToQPolygonF(xs, ys))
            painter.setPen(QPen(QColor(colours.ink), 1.5 * look.zoom))
            for line in borders:
                painter.drawPolyline(panel.polygon(*line.T))
            size = look.px(7 if box.height() > look.px(230) else 6)
            for mark, rows in self._marks.items():
                paint_marks(painter, mark, size, *panel.on_page(*space.rows[rows].T))
            paint_ring(painter, panel.point(*self._probe_places[panel.key]))
        above = QRectF(box.left(), box.top() - look.px(_TITLE), box.width(), look.px(_TITLE))
        write(painter, above, self.title(space), 13, Qt.AlignmentFlag.AlignLeft, colours.ink, True)
        gap = look.px(_GAP)
        below = QRectF(box.left() - gap / 2, box.bottom(), box.width() + gap, look.px(_CAPTION))
        write(painter, below, self.caption(space), 11)
        if panel.key and box.left() > box.width() * 0.9:
            write(painter, QRectF(box.left() - gap, box.top(), gap, box.height()), "→", 15)

    def point(self, panel: Panel, place: QPointF, pressed: bool) -> None:
        spaces, probe = self.spaces, self._document.probe
        xs, ys = panel.on_page(*spaces.spaces[panel.key].rows.T)
        distances = np.hypot(xs - place.x(), ys - place.y())
        nearest, movable = int(distances.argmin()), panel.key == 0 and spaces.in_own_units
        if movable and not (pressed and distances[nearest] <= 5):
            values = panel.in_data(place)[: len(probe.values)]
            probe.move(dict(enumerate(np.clip(values, *np.array(probe.spans).T))), snap=True)
        elif distances[nearest] > look.px(_NEAR):
            return
        elif spaces.rows is None:
            probe.move_all(spaces.raw[nearest])
        else:
            probe.pick(int(spaces.rows[nearest]))

    def title(self, space: Space) -> str:
        graph = self._document.snapshot.setup.graph
        if space.layer == INPUT:
            return "Input"
        layer = graph.layers[graph.index(space.layer)]
        if space.nodes != layer.size:
            return "What the output layer reads"
        activation = ACTIVATIONS[layer.activation].label
        return f"{layer_name(graph, space.layer)} · {layer.size:,} {activation}"

    def caption(self, space: Space) -> str:
        if space.plane.kind != "exact":
            return f"2 of {space.nodes:,} directions, {space.plane.share:.0%} of the spread"
        names = ["y₁", "y₂"][: space.nodes]
        if space.layer == INPUT:
            preparation = self._document.probe.preparation
            inputs = preparation.inputs if self.spaces.in_own_units else preparation.nodes
            names = [pretty(each.name) for each in inputs]
        return f"{' and '.join(names)}, exactly"

    def _limits(self, space: Space, box: QRectF) -> tuple[Span, Span]:
        """A unit has the same length both ways, except among the table's own columns."""
        points = np.vstack([space.rows, space.grid.reshape(-1, 2)])
        low, high = points.min(0), points.max(0)
        middle, halves = (low + high) / 2, (high - low) / 2
        if space.layer == INPUT and self.spaces.in_own_units:
            halves = np.where(halves, halves, 1)
        else:
            sides = np.array([box.width(), box.height()])
            least = 1e-6 * max(1, np.abs(middle).max())
            halves = sides * max(1.08 * (halves / sides).max(), least / box.width())
        across, up = ((float(m - h), float(m + h)) for m, h in zip(middle, halves, strict=True))
        return across, up

    def _paint_output(self, painter: QPainter, panel: Panel, space: Space) -> list[Array]:
        """The prediction as a background. Returns the borders between classes."""
        setup, colours = self._document.snapshot.setup, look.colours
        side = _BACKGROUND_SIDE
        if space.layer == INPUT:
            side = max(8, min(side, math.isqrt(_BACKGROUND_PRODUCTS // setup.graph.length)))
        xs, ys = (np.linspace(*span, side) for span in (panel.across, panel.up))
        points = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
        with np.errstate(all="ignore"):
            outputs = self.spaces.outputs(space, points).T.reshape(-1, side, side)
        if setup.preparation.classes:
            shares = balanced_at_threshold(setup.preparation, outputs)
            pixels, lines = colours.class_shades(shares, 0.25), border(shares, xs, ys)
        else:
            pixels, lines = (
                colours.shades(0.45 * self._shares(outputs[0]).clip(-1, 1)),
                np.empty((0, 2)),
            )
        half = panel.box.size() / (2 * side - 2)  # each pixel's centre is on its point
        area = panel.box.adjusted(-half.width(), -half.height(), half.width(), half.height())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, image(pixels[::-1]))
        return np.split(lines, np.flatnonzero(np.isnan(lines[:, 0])))

    def _shares(self, values: Array) -> Array:
        target = self._document.probe.preparation.targets[0]
        low, high = target.low, target.high
        if target.log:
            values, (low, high) = np.log(values.clip(min=1e-30)), np.log([low, high])
        found: Array = (2 * values - low - high) / (high - low or 1)
        return found

    def _marks_of_rows(self, spaces: Spaces) -> dict[Mark, Array]:
        dataset, colours = self._document.snapshot.setup.dataset, look.colours
        if dataset is None or spaces.rows is None:
            return {(colours.faded_train, colours.paper, "o"): np.arange(len(spaces.raw))}
        targets = dataset.raw_targets(spaces.rows)[:, 0]
        if dataset.preparation.classes:
            groups = targets.astype(int)
            marks = {
                k: (colours.of_class(k), colours.paper, shape_of(k)) for k in {*groups.tolist()}
            }
        else:
            groups = (self._shares(targets).clip(-1, 1) * _SHADES).round().astype(int)
            marks = {k: (_shade(k / _SHADES), colours.muted, "o") for k in {*groups.tolist()}}
        found: dict[Mark, Array] = {}
        for group, mark in marks.items():  # past ten classes, marks repeat
            found[mark] = np.union1d(found.get(mark, np.arange(0)), np.flatnonzero(groups == group))
        return found

    def _key(self) -> list[tuple[str, str, str]]:
        setup, spaces, colours = self._document.snapshot.setup, self.spaces, look.colours
        target, remarks = setup.preparation.targets[0], []
        if setup.dataset is None:
            remarks.append("random inputs")
        elif len(spaces.raw) < (rows := len(setup.dataset.open_rows)):
            remarks.append(f"{len(spaces.raw):,} of {rows:,} rows")
        if spaces.left_out:
            remarks.append(f"{counted(spaces.left_out, 'layer')} left out")
        if classes := setup.preparation.classes:
            entries = [(name, colours.of_class(k), shape_of(k)) for k, name in enumerate(classes)]
            if spaces.spaces[-1].plane.kind == "main":
                remarks.append("the borders hold on the plane, and rows lie off it")
        else:
            extent = 10 * (target.high - target.low)
            ends = target.low, target.high
            low, high = (significant(end, 2) if target.log else within(end, extent) for end in ends)
            if target.log:
                remarks.append("log scale")
            entries = [
                (pretty(target.name), "", ""),
                (low, _shade(-1), "o"),
                (high, _shade(1), "o"),
            ]
        return [*entries, *((f"({remark})", "", "") for remark in remarks)]


def _shade(share: float) -> str:
    return QColor.fromRgb(int(look.colours.shades(np.array(share)))).name()
