"""One small plot for each input: the prediction along it, through the probe."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from layerscope.analysis.effects import Effect, effects, with_bands
from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.data.table import spelled
from layerscope.model.variable import Variable
from layerscope_app.document.document import Document
from layerscope_app.plots.panel_canvas import Panel, PanelCanvas, Span, inside, paint_ring, write
from layerscope_app.plots.plot import paint_key
from layerscope_app.plots.ticks import log_ticks, round_ticks
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import look
from layerscope_app.words import pretty, significant, within

_TIP = (
    "Each plot moves one input and holds the others at the probe. Drag in one, and all the others "
    "follow. The marks along the bottom are the rows; grey lies beyond them. Click a padlock to "
    "keep Find inputs from moving that input."
)
_LEFT, _TOP, _BELOW, _GAP, _LOCK, _KEY = 46, 6, 42, 12, 14, 18
_RUG_ROWS = 120
_SHAPE = 1.15
"""The best width of a panel, over its height."""


class EffectsCanvas(PanelCanvas):
    def __init__(self, document: Document) -> None:
        super().__init__("Effects", _TIP)
        self._document, self._probe = document, document.probe
        self.inputs: list[int] = []
        """Those on show, in order."""
        self.output = 0
        self.locked: set[int] = set()
        self._effects: dict[int, Effect] = {}
        self._worked_for: object = None
        self._levels: Span | None = None
        self._rugs: Array | None = None
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def start_afresh(self) -> None:
        """For other rows or another target."""
        dataset = self._document.snapshot.setup.dataset
        self._rugs = (
            dataset.raw_inputs(plotted_rows(dataset.open_rows, _RUG_ROWS)) if dataset else None
        )
        self._levels = None
        self.fit()

    def outdate(self) -> None:
        self._worked_for = None
        self.update()

    @property
    def effects(self) -> dict[int, Effect]:
        """Over the ranges in sight."""
        spans = {
            i: self.panel(i, QRectF(), self._probe.spans[i], (0, 1), True).across
            for i in self.inputs
        }
        if spans != self._worked_for:
            self._worked_for, model = spans, self._document.snapshot.predictor
            with np.errstate(all="ignore"):
                found = effects(model, self._probe.values, spans)
                found = with_bands(
                    found, model, self._probe.values, self._document.intervals.bounds
                )
            self._effects = {effect.index: effect for effect in found}
            self._levels = self._levels_for(found)
        return self._effects

    @property
    def logarithmic(self) -> bool:
        """For a target that is fitted by its logarithm, where a factor should look like a shift."""
        preparation = self._probe.preparation
        return not preparation.classes and preparation.targets[self.output].log

    def _heights(self, outputs: Array) -> Array:
        return np.log10(outputs.clip(1e-30, 1e30)) if self.logarithmic else outputs

    def lay_out(self, size: QSizeF) -> list[Panel]:
        if not (self.inputs and self.effects and self._levels):
            return []
        left, top, below, gap = map(look.px, (_LEFT, _TOP, _BELOW, _GAP))
        if self._key():
            top += look.px(_KEY)

        def size_for(columns: int) -> tuple[float, float]:
            lines = math.ceil(len(self.inputs) / columns)
            width = (size.width() - left - 2 + gap) / columns - gap
            return max(10, width), max(10, (size.height() - top) / lines - below)

        def room(columns: int) -> float:
            width, height = size_for(columns)
            return min(width, _SHAPE * height)

        columns = max(range(1, len(self.inputs) + 1), key=room)
        width, height = size_for(columns)
        height, panels = min(height, 1.5 * width), []
        for place, index in enumerate(self.inputs):
            line, column = divmod(place, columns)
            x, y = left + column * (width + gap), top + line * (height + below)
            box = QRectF(round(x), round(y), int(width), int(height))
            panels.append(self.panel(index, box, self._probe.spans[index], self._levels, True))
        return panels

    def paint_all(self, painter: QPainter, size: QSizeF) -> None:
        super().paint_all(painter, size)
        left = look.px(_LEFT)
        paint_key(painter, self._key(), QRectF(left, 0, size.width() - left, look.px(_KEY)))
        if painter.device() is self:  # a figure has no controls
            for panel in self.lay_out(size):
                _paint_lock(painter, self.lock_box(panel), panel.key in self.locked)

    def paint_panel(self, painter: QPainter, panel: Panel) -> None:
        probe, effect = self._probe, self._effects[panel.key]
        variable = probe.preparation.inputs[panel.key]
        height = self._heights(probe.mean_prediction)[self.output]
        ring = panel.point(probe.values[panel.key], height)
        with inside(painter, panel.box):
            if variable.categories is None:
                self._paint_rows(painter, panel, variable)
                self._paint_curves(painter, panel, effect, bool(self._key()))
            else:
                self._paint_bars(painter, panel, effect)
            box = panel.box
            painter.setPen(QPen(QColor(look.colours.muted), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(ring.x(), box.top(), ring.x(), box.bottom()))
            painter.drawLine(QLineF(box.left(), ring.y(), box.right(), ring.y()))
            paint_ring(painter, ring, filled=True)
        self._paint_labels(painter, panel, variable)

    def point(self, panel: Panel, place: QPointF, pressed: bool) -> None:
        self._probe.move({panel.key: panel.in_data(place)[0]}, snap=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        for panel in self.panels:
            if self.lock_box(panel).adjusted(-4, -4, 4, 4).contains(event.position()):
                self.locked ^= {panel.key}
                self.update()

    def lock_box(self, panel: Panel) -> QRectF:
        side = look.px(_LOCK)
        return QRectF(panel.box.right() - side, panel.box.bottom() + look.px(19), side, side)

    def _key(self) -> list[tuple[str, str, str]]:
        """Of more than two classes, each has a curve."""
        classes = self._probe.preparation.classes or ()
        if len(classes) <= 2:
            return []
        return [(name, self._ink(k), "-") for k, name in enumerate(classes)]

    def _levels_for(self, found: list[Effect]) -> Span:
        """The range of the output. It moves in jumps, so that curves move and the axis does not."""
        preparation = self._probe.preparation
        if preparation.classes:
            return -0.08, 1.04
        values = np.concatenate([effect.outputs[:, self.output] for effect in found])
        values = self._heights(np.nan_to_num(values).clip(-1e30, 1e30))
        low, high = float(values.min()), float(values.max())
        if preparation.from_data:
            target = preparation.targets[self.output]
            least, most = self._heights(np.array([target.low, target.high])).tolist()
            extent = most - least or 1
            low, high = max(low, least - extent), min(high, most + extent)
            low, high = min(low, least), max(high, most)
        extent, old = high - low or max(1, abs(low) / 10), self._levels
        if old and old[0] <= low and high <= old[1] and old[1] - old[0] < 2 * extent:
            return old
        return low - 0.12 * extent, high + 0.08 * extent

    def _paint_rows(self, painter: QPainter, panel: Panel, variable: Variable) -> None:
        box, colours = panel.box, look.colours
        if self._probe.preparation.from_data:
            low, high = (panel.point(end, 0).x() for end in (variable.low, variable.high))
            for left, right in ((box.left(), low), (high, box.right())):
                beyond = QRectF(left, box.top(), max(0, right - left), box.height())
                painter.fillRect(beyond, mixed(colours.line, colours.paper, 0.45))
        if self._rugs is not None:
            xs = panel.on_page(self._rugs[:, panel.key], 0)[0]
            bottom, top = box.bottom() - 1, box.bottom() - look.px(6)
            painter.setPen(QPen(QColor(colours.faded_train), 1))
            painter.drawLines(
                [
                    QLineF(x, bottom, x, top)
                    for x in np.unique(xs[np.isfinite(xs)].round() + 0.5).tolist()
                ]
            )

    def _paint_curves(self, painter: QPainter, panel: Panel, effect: Effect, all_: bool) -> None:
        xs = effect.values
        if effect.band is not None:
            low, high = self._heights(effect.band[:, :, self.output])
            veil = QColor(look.colours.validation)
            veil.setAlphaF(0.2)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(veil)
            painter.drawPolygon(panel.polygon(np.r_[xs, xs[::-1]], np.r_[low, high[::-1]]))
        others = [k for k in range(effect.outputs.shape[1]) if all_ and k != self.output]
        for k in (*others, self.output):
            painter.setPen(QPen(QColor(self._ink(k)), 2 * look.zoom if k == self.output else 1))
            painter.drawPolyline(panel.polygon(xs, self._heights(effect.outputs[:, k])))

    def _paint_bars(self, painter: QPainter, panel: Panel, effect: Effect) -> None:
        colours, chosen = look.colours, round(self._probe.values[panel.key])
        base = panel.up[0] if self.logarithmic else min(max(0, panel.up[0]), panel.up[1])
        for place, value in enumerate(self._heights(effect.outputs[:, self.output]).tolist()):
            bar = QRectF(panel.point(place - 0.36, value), panel.point(place + 0.36, base))
            strength = 0.6 if place == chosen else 0.28
            painter.fillRect(
                bar.normalized(), mixed(self._ink(self.output), colours.paper, strength)
            )
            if effect.band is not None:
                low, high = self._heights(effect.band[:, place, self.output])
                painter.setPen(QPen(QColor(colours.validation), 2 * look.zoom))
                painter.drawLine(panel.point(place, low), panel.point(place, high))

    def _ink(self, output: int) -> str:
        classes = self._probe.preparation.classes
        return look.colours.of_class(output) if classes else look.colours.ink

    def _ticks_up(self, panel: Panel) -> list[tuple[float, str]]:
        (low, high), most = panel.up, max(2.5, panel.box.height() / look.px(30))
        if self.logarithmic:
            return [(tick, significant(10**tick)) for tick in log_ticks(low, high, most)]
        return [(tick, within(tick, high - low)) for tick in round_ticks(low, high, most)]

    def _paint_labels(self, painter: QPainter, panel: Panel, variable: Variable) -> None:
        box, line, colours = panel.box, look.px(16), look.colours
        for x, width, text in _ticks_across(panel, variable):
            write(painter, QRectF(x - width / 2, box.bottom() + 2, width, line), text, 10)
        if box.left() <= look.px(_LEFT):
            for tick, text in self._ticks_up(panel):
                room = QRectF(0, panel.point(0, tick).y() - line / 2, box.left() - 5, line)
                write(painter, room, text, 10, Qt.AlignmentFlag.AlignRight)
        lock = self.lock_box(panel)
        title = f"{pretty(variable.name)} = {_spelled(variable, self._probe.values[panel.key])}"
        room = QRectF(box.left() - 4, lock.top(), box.width() - lock.width() + 4, lock.height())
        write(painter, room, title, 12, colour=colours.ink)


def _spelled(variable: Variable, value: float, extent: float | None = None) -> str:
    if variable.categories is not None:
        return variable.labels[round(value)] if value >= 0 else "(unseen)"
    if variable.date:
        return spelled(value, "date")[:10]
    return within(value, extent or variable.high - variable.low)


def _ticks_across(panel: Panel, variable: Variable) -> list[tuple[float, float, str]]:
    """Each label's middle, its room and its text."""
    box, (low, high) = panel.box, panel.across
    if variable.categories is not None:
        width = box.width() / (high - low)
        ticks = [
            float(k) for k in range(len(variable.labels)) if low < k < high and width > look.px(16)
        ]
    else:
        least = look.px(76 if variable.date else 40)
        ticks = round_ticks(low, high, max(1.5, box.width() / least))
        if len(ticks) < 2 and not variable.date:  # one tick gives no scale
            ticks = round_ticks(low, high, 4)[:: 2 if len(round_ticks(low, high, 4)) > 2 else 1]
        width = 2 * least
    xs = [panel.point(tick, 0).x() for tick in ticks]
    return [
        (x, width, _spelled(variable, tick, high - low))
        for x, tick in zip(xs, ticks, strict=True)
        if box.left() + 3 <= x <= box.right() - 3
    ]


def _paint_lock(painter: QPainter, box: QRectF, locked: bool) -> None:
    colours, unit = look.colours, box.width() / 14
    ink = QColor(colours.ink) if locked else mixed(colours.muted, colours.paper, 0.55)
    painter.save()
    painter.translate(box.topLeft())
    painter.scale(unit, unit)
    painter.setPen(QPen(ink, 1.1))
    painter.setBrush(ink if locked else Qt.BrushStyle.NoBrush)
    painter.drawArc(QRectF(4.5 if locked else 8, 2, 5, 9), 0, 180 * 16)
    painter.drawRoundedRect(QRectF(3, 6.5, 8, 6), 1, 1)
    painter.restore()
