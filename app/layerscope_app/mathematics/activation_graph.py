"""The selected node's activation, with the point (z, y) and the tangent there."""

from typing import Any

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import NodeRef, activation_around
from layerscope.network.layer import INPUT
from layerscope_app.controls.widgets import explained
from layerscope_app.document.document import Document
from layerscope_app.theme.look import font, look
from layerscope_app.words import UNKNOWN, fixed, significant


class ActivationGraph(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.node = NodeRef(INPUT, 0)
        self.set_large(False)
        explained(
            self,
            "Activation graph",
            "y = f(z), with this node's point and the tangent, whose slope is f′(z).",
        )

    def set_large(self, large: bool) -> None:
        self._type_size = look.px(13 if large else 10)
        self.setMinimumWidth(look.px(124))
        self.setMaximumWidth(look.px(480 if large else 124))

    def paintEvent(self, event: QPaintEvent) -> None:
        network, colours = self._document.snapshot.model.network, look.colours
        if self.node.layer == INPUT or not self.node.exists(network.graph):
            return
        zs, ys, (z, y, slope) = activation_around(network, self._document.probe.signals, self.node)
        low, high = min(0, float(ys.min())), max(0.1, float(ys.max()))
        box = QRectF(self.rect()).adjusted(2, 4, -2, -1.5 * self._type_size)
        if not np.isfinite([z, y, slope, low, high]).all():
            return

        left, bottom = box.left(), box.bottom()
        across, up = box.width() / float(zs[-1] - zs[0]), box.height() / (high - low)

        def in_box(z: Any, y: Any) -> tuple[Any, Any]:
            return left + across * (z - zs[0]), bottom - up * (y - low)

        def place(z: float, y: float) -> QPointF:
            return QPointF(*in_box(z, y))

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.muted))
            painter.setFont(font(self._type_size))
            flags = Qt.AlignmentFlag
            concealed, layer = (
                self._document.staging.concealed,
                network.graph.index(self.node.layer) + 1,
            )
            text = UNKNOWN if concealed.slope(layer) else fixed(slope, 4)
            painter.drawText(self.rect(), flags.AlignBottom | flags.AlignLeft, f"f′ = {text}")
            if not concealed.signal(layer):  # the range follows z
                text = f"z ±{significant(zs[-1], 2)}"
                painter.drawText(self.rect(), flags.AlignBottom | flags.AlignRight, text)
            painter.setClipRect(box.adjusted(-2, -4, 2, 3))
            painter.setPen(QColor(colours.line))
            painter.drawLines(
                [QLineF(place(zs[0], 0), place(zs[-1], 0)), QLineF(place(0, low), place(0, high))]
            )
            painter.setPen(QPen(QColor(colours.ink), 1.5))
            painter.drawPolyline(arrayToQPolygonF(*in_box(zs, ys)))
            if concealed.signal(layer):
                return
            reach = 0.45 * zs[-1]
            painter.setPen(QPen(QColor(colours.validation), 1.5))
            painter.drawLine(
                place(z - reach, y - slope * reach), place(z + reach, y + slope * reach)
            )
            painter.setBrush(QColor(colours.validation))
            painter.drawEllipse(place(z, y), 2.5, 2.5)
