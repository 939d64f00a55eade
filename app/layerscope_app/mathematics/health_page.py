"""For each layer: histograms of z, y, weights and gradients, and the gradient's size over time."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from layerscope.analysis.health import Finding, InactiveNodes, histogram
from layerscope.arrays import Array
from layerscope.names import listed
from layerscope.network.graph import Graph
from layerscope_app.controls.throttle import Throttle
from layerscope_app.controls.widgets import (
    Readout,
    Slot,
    column,
    explained,
    holding,
    label,
    notice_line,
)
from layerscope_app.document.document import Document
from layerscope_app.theme.look import font, look
from layerscope_app.words import layer_name, moment, significant

_TITLES = ("z", "y", "weights", "gradients", "|gradient| by epoch")
_LINE, _HEAD, _NAME = 46, 18, 74
_FLAGS = Qt.AlignmentFlag


class Charts(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.names: list[str] = []
        self._titles: tuple[str, ...] = ()
        self.histograms: list[list[tuple[Array, float, float]]] = []
        self.epochs: Array = np.zeros(0)
        self.sizes: Array = np.zeros((0, 0))
        tip = (
            "Each histogram spans its own range. The gradient's length is on one "
            "logarithmic scale for all layers."
        )
        explained(self, "Health charts", tip)

    def refresh(self) -> None:
        snapshot, viewing = self._document.snapshot, self._document.viewing
        rows, network = viewing.training_pass, snapshot.model.network
        signals = viewing.sampled_signals
        self.names = [layer_name(network.graph, each) for each in network.graph.ids[1:]]
        values = [signals.z, signals.y, network.weights, *([rows.gradient.weights] if rows else [])]
        self.histograms = [[*map(histogram, layer)] for layer in zip(*values, strict=True)]
        self._titles = _TITLES if rows else _TITLES[:3]
        if rows:
            self.epochs, self.sizes = viewing.gradient_history()
        self.setFixedHeight(look.px(_HEAD + _LINE * len(self.names)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = look.colours, look.px(_LINE)
        unit = (self.width() - look.px(_NAME)) / (5.6 if self._titles == _TITLES else 3)
        with QPainter(self) as painter:
            painter.setFont(font(look.px(10), tabular=False))
            for layer, name in enumerate(self.names):
                top = look.px(_HEAD) + layer * line
                if top + line < event.rect().top() or top - line > event.rect().bottom():
                    continue
                painter.setPen(QColor(colours.ink))
                painter.drawText(
                    QRectF(0, top, look.px(_NAME), line * 0.7), _FLAGS.AlignVCenter, name
                )
                for place, title in enumerate(self._titles):
                    box = QRectF(
                        look.px(_NAME) + place * unit,
                        top + 2,
                        unit * (1.6 if place == 4 else 1) - 14,
                        line - look.px(19),
                    )
                    ends = (
                        self._bars(painter, box, *self.histograms[layer][place])
                        if place < 4
                        else self._line(painter, box, layer)
                    )
                    painter.setPen(QColor(colours.muted))
                    for text, side in zip(ends, (_FLAGS.AlignLeft, _FLAGS.AlignRight), strict=True):
                        painter.drawText(box.translated(0, box.height() + 1), side, text)
                    if not layer:
                        painter.drawText(
                            QRectF(box.left(), 0, box.width(), look.px(_HEAD)),
                            _FLAGS.AlignCenter,
                            title,
                        )

    def _bars(
        self, painter: QPainter, box: QRectF, counts: Array, low: float, high: float
    ) -> tuple[str, str]:
        width = box.width() / len(counts)
        painter.fillRect(box, QColor(look.colours.canvas))
        for place, share in enumerate((counts / max(1, counts.max())).tolist()):
            if share:
                height, value = (
                    max(1, share * box.height()),
                    low + (place + 0.5) / len(counts) * (high - low),
                )
                bar = QRectF(box.left() + place * width, box.bottom() - height, width, height)
                if low < 0 and abs(value) <= (high - low) / len(counts) / 2:
                    value = 0  # the bar that holds zero has no sign
                painter.fillRect(bar, QColor(look.colours.signed(value)))
        ends = significant(low, 2), significant(high, 2)
        crowded = painter.fontMetrics().horizontalAdvance("  ".join(ends)) > box.width()
        return (significant(low, 1), significant(high, 1)) if crowded else ends

    def _line(self, painter: QPainter, box: QRectF, layer: int) -> tuple[str, str]:
        logs = np.log10(np.nan_to_num(self.sizes).clip(1e-20, 1e20))
        low, high = logs.min() - 0.2, logs.max() + 0.2
        first, last = self.epochs[0], self.epochs[-1]
        xs = box.left() + (self.epochs - first) / max(1, last - first) * box.width()
        points = list(
            map(
                QPointF,
                xs.tolist(),
                (box.bottom() - (logs[:, layer] - low) / (high - low) * box.height()).tolist(),
            )
        )
        painter.fillRect(box, QColor(look.colours.canvas))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(look.colours.ink), 1))
        painter.drawPolyline(points)
        painter.drawEllipse(points[-1], 1.5, 1.5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        return f"{first:,}", f"{significant(self.sizes[-1, layer], 2)} at {last:,}"


class HealthPage(QScrollArea):
    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self._document = document
        self.findings: list[Finding] = []
        self._notices, self._caption = Slot(), Readout(12, colour=look.colours.muted)
        self.charts, self.inactive = Charts(document), label(wrap=True)
        self.setWidget(
            holding(
                column(self._notices, self._caption, self.inactive, self.charts, None, spacing=4)
            )
        )
        self.setAccessibleName("Health")
        self._throttle = Throttle(self, document, self._refresh)
        self._more = QTimer(self, singleShot=True, interval=30)
        self._more.timeout.connect(self._throttle.request)
        document.frame.connect(self._throttle.request)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        snapshot, rows, findings = (
            document.snapshot,
            document.viewing.training_pass,
            document.viewing.findings,
        )
        if findings != self.findings and not self._notices.underMouse():
            lines = [
                notice_line(
                    f"{each.name}. {each.evidence}", True, [(each.mend, partial(self._mend, each))]
                )
                for each in findings
            ]
            self._notices.fill(column(*lines, spacing=2))
            self.findings = findings
        inactive_lines = _inactive_lines(
            snapshot.setup.graph, document.viewing.inactive, sure=rows is not None
        )
        self.inactive.setText("\n".join(inactive_lines))
        self.inactive.setVisible(bool(inactive_lines))
        if rows:
            total = snapshot.setup.train_rows
            sampled = f" of the {total:,}" if len(rows.examples) < total else ""
            caption = f"Over {len(rows.examples):,}{sampled} training rows, at {moment(snapshot)}."
            if not (findings or inactive_lines):
                caption += " Nothing looks wrong."
        else:
            count = len(document.viewing.sampled_signals.x)
            caption = f"Over {count:,} random inputs in the sliders' ranges. A table tells more."
        self._caption.setText(caption)
        self.charts.refresh()
        if rows and document.viewing.gradients_pending:
            self._more.start()

    def _mend(self, finding: Finding) -> None:
        self._notices.fill(column())
        self.findings = []
        with self._document.notices.refusing():
            self._document.configure(finding.mend, finding.settings, finding.anew)


def _inactive_lines(graph: Graph, inactive: InactiveNodes | None, sure: bool) -> list[str]:
    kinds = {"dead": inactive.dead, "saturated": inactive.saturated} if inactive else {}
    return [
        f"{layer_name(graph, layer)}, {marks.sum():,} of {len(marks):,} "
        + f"{'' if sure else 'may be '}{kind}: node "
        + listed((str(node + 1) for node in np.flatnonzero(marks)), 30)
        for kind, layers in kinds.items()
        for layer, marks in layers.items()
        if marks.any()
    ][:8]
