"""What matters: a bar for each input, as long as the harm that shuffling it does."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QHelpEvent, QPainter, QPen, QShowEvent, QTransform
from PySide6.QtWidgets import QSizePolicy, QToolTip

from layerscope.analysis.importance import Importance, InputImportance
from layerscope_app.controls.widgets import Readout, as_tip, column, label
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.plot import Axis, Key, Plot
from layerscope_app.plots.printing import PlotFigure, paint_plot
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import font, look
from layerscope_app.words import moment, pretty, significant

_LEAST_ROW, _THICKEST_BAR, _ROW_ON_PAPER = 16, 26, 26
"""In pixels."""
_MOST_ON_PAPER = 20
_TIP = (
    "How much worse the network does when one input is shuffled among the rows. "
    "The line spans one standard deviation between shuffles, each way."
)


def _bar_colour(importance: Importance, correlated: bool) -> QColor:
    colours = look.colours
    colour = colours.validation if importance.part == "validation" else colours.test
    return mixed(colour, colours.paper, 0.5 if correlated else 1)


def _range_of(inputs: Sequence[InputImportance]) -> tuple[float, float]:
    ends = np.array([0, *(e.value + side * e.spread for e in inputs for side in (-1, 1))])
    ends = ends[np.isfinite(ends)]
    low, high = float(ends.min()), float(ends.max())
    margin = 0.04 * (high - low) or 1
    return low - margin, high + margin


class _NameAxis(Axis):
    """The input of rank k, from 0, is named at −k."""

    room = 0
    """The pixels that a name may take."""

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        ranks = range(max(0, math.ceil(-high)), min(len(self.names), math.floor(-low) + 1))
        step = max(1, math.ceil((high - low) * look.px(12) / max(size, 1)))
        return [(1, [-rank for rank in ranks[::step]])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        metrics = QFontMetricsF(self.style["tickFont"])
        return [
            metrics.elidedText(self.names[round(-value)], Qt.TextElideMode.ElideMiddle, self.room)
            for value in values
        ]


class _Bars(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._importance: Importance | None = None
        self._area = QRectF()

    def show_bars(self, importance: Importance | None, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._importance, self._area = importance, area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: Any) -> None:
        page = painter.transform()
        painter.resetTransform()
        self.paint_on_page(painter, page, page.mapRect(self.getViewBox().viewRect()))

    def paint_on_page(self, painter: QPainter, page: QTransform, box: QRectF) -> None:
        if (importance := self._importance) is None:
            return
        paired = {i for pair in importance.correlated for i in (pair.first, pair.second)}
        half = min(0.66 * abs(page.m22()), look.px(_THICKEST_BAR)) / 2

        def across(value: float) -> float:
            return min(box.right(), max(box.left(), page.dx() + value * page.m11()))

        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(look.colours.line), 1))
        painter.drawLine(QLineF(across(0), box.top(), across(0), box.bottom()))
        painter.setPen(QPen(QColor(look.colours.ink), 1.2))
        for rank, each in enumerate(importance.inputs):
            y = page.dy() - rank * page.m22()
            if not (box.top() < y < box.bottom() and math.isfinite(each.value + each.spread)):
                continue
            bar = QRectF(across(0), y - half, across(each.value) - across(0), 2 * half)
            painter.fillRect(bar.normalized(), _bar_colour(importance, each.index in paired))
            low, high = across(each.value - each.spread), across(each.value + each.spread)
            caps = [QLineF(x, y - 0.35 * half, x, y + 0.35 * half) for x in (low, high)]
            painter.drawLines([QLineF(low, y, high, y), *caps])


class ImportancePlot(PlotFigure):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._ranking = document.importance
        self.plot, self.key = Plot("Importance plot"), Key()
        self.plot.setAccessibleDescription(_TIP)
        self.plot.up = self._names = _NameAxis("left")
        self._names.setTextPen(look.colours.ink)
        self._names.setStyle(hideOverlappingLabels=False)
        self.plot.plotItem.setAxisItems({"left": self._names})
        self._bars = self.plot.put(_Bars())
        # The axis would cut its own title short where long names leave it little room.
        self._title = label(role="muted")
        self._title.setFont(font(look.px(12), tabular=False))
        self._title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.pairs = Readout(11, colour=look.colours.muted)
        self.shown: Importance | None = None
        self._fitting = 1
        layout = column(self.key, self.plot, self._title, self.pairs, spacing=2)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.viewport().installEventFilter(self)
        self.plot.box.sigResized.connect(self._fit_to_screen)
        document.frame.connect(self._refresh)
        self._ranking.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return False
        rank = round(-self.plot.box.mapSceneToView(self.plot.mapToScene(event.pos())).y())
        lines = [_TIP, *(self.shown.remarks if self.shown else ())]
        if self.shown and 0 <= rank < len(self.shown.inputs):
            each = self.shown.inputs[rank]
            amount = f"{significant(each.value, 3)} ± {significant(each.spread, 2)}"
            lines.insert(0, f"{each.name}: {amount} {self.shown.unit}")
        QToolTip.showText(event.globalPos(), as_tip("\n\n".join(lines)), self)
        return True

    def figure_size(self) -> QSize:
        plot = self._plot_on_paper()
        return QSize(plot.width(), plot.height() + (look.px(22) if self.pairs.text() else 0))

    def paint_figure(self, painter: QPainter) -> None:
        size = self._plot_on_paper()
        self._fit(_MOST_ON_PAPER, self._widest_name() + 1)
        self._show_key(with_epoch=True)
        paint_plot(painter, self.plot, self.key, size)
        self._fit_to_screen()
        painter.setPen(QColor(look.colours.muted))
        painter.setFont(font(look.px(11), tabular=False))
        room = size.width() - look.px(32)
        text = painter.fontMetrics().elidedText(
            self.pairs.text(), Qt.TextElideMode.ElideRight, room
        )
        painter.drawText(look.px(16), size.height() + look.px(12), text)

    def _plot_on_paper(self) -> QSize:
        rows = min(_MOST_ON_PAPER, max(2, len(self._names.names)))
        width = look.px(450) + max(look.px(70), round(1.1 * self._widest_name()))
        return QSize(width, look.px(76 + _ROW_ON_PAPER * rows))

    def _widest_name(self) -> int:
        metrics = QFontMetricsF(self._names.style["tickFont"])
        widths = map(metrics.horizontalAdvance, self._names.names[:_MOST_ON_PAPER])
        return min(look.px(400), math.ceil(max(widths, default=0)))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._ranking.request()
        latest = self._ranking.latest
        importance = latest.importance if latest else None
        if importance is not self.shown:
            self.shown = importance
            self._draw(importance)
        self._show_key(with_epoch=not self._ranking.is_current)

    def _draw(self, importance: Importance | None) -> None:
        inputs = importance.inputs if importance else ()
        self._names.name("", [pretty(each.name) for each in inputs])
        self._names.update()
        self.plot.across.text = importance.title if importance else ""
        self._title.setText(self.plot.across.text)
        low, high = _range_of(inputs)
        self._bars.show_bars(importance, QRectF(low, 0.5 - len(inputs), high - low, len(inputs)))
        pairs = importance.pairs_in_words(3) if importance else ""
        self.pairs.setText(f"Correlated: {pairs}" if pairs else "")
        self.pairs.setVisible(bool(pairs))
        self._fit_to_screen()

    def _fit_to_screen(self) -> None:
        self._fit(int(self.plot.box.height() / look.px(_LEAST_ROW)), self.plot.width() // 2)
        spare = self.plot.width() - self._title.fontMetrics().horizontalAdvance(self._title.text())
        self._title.setContentsMargins(max(0, min(round(self._names.width()), spare - 8)), 0, 0, 0)
        self._show_key(with_epoch=not self._ranking.is_current)

    def _fit(self, most_bars: int, room_for_names: int) -> None:
        self._fitting = max(1, min(most_bars, len(self._names.names)))
        self._names.room, self._names.picture = room_for_names, None
        across = _range_of(self.shown.inputs[: self._fitting] if self.shown else ())
        self.plot.show_range(across, (0.5 - self._fitting, 0.5))

    def _show_key(self, with_epoch: bool) -> None:
        latest = self._ranking.latest
        if latest is None:
            self.key.show_entries([("Shuffling…", "", "")])
            return
        importance, words = latest.importance, []
        if with_epoch and importance.part != "random":
            words.append(moment(latest.snapshot))
        if self._fitting < len(importance.inputs):
            words.append(f"top {self._fitting} of {len(importance.inputs):,}")
        entries = [(" · ".join([*words, importance.rows_in_words]), "", "")]
        if importance.correlated:
            entries.append(("correlated", _bar_colour(importance, True).name(), "s"))
        self.key.show_entries(entries)
