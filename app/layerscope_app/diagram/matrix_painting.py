"""Each layer's matrices as heat maps, with numbers where the cells have room."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from layerscope.analysis.concealment import Concealment
from layerscope.analysis.quantities import read_by
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.network import Network, Signals
from layerscope_app.controls.formula import Atom, Group, Typesetter, symbol
from layerscope_app.diagram.matrix_layout import PARTS, SIGNS, MatrixLayout, Patch
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import font, look
from layerscope_app.words import UNKNOWN, fixed, significant

_STRENGTH = 0.8
"""Short of full colour, so that numbers can be read on every cell."""


@dataclass(frozen=True)
class Scales:
    """The values that get the full colour."""

    weights: float = 1.0
    signals: float = 1.0

    def of(self, patch: Patch) -> float:
        return self.weights if patch.part in ("W", "b") else self.signals


@dataclass(frozen=True)
class MatrixPainter:
    network: Network
    signals: Signals
    layout: MatrixLayout
    scales: Scales
    concealed: Concealment

    def is_concealed(self, patch: Patch) -> bool:
        if patch.part in ("W", "b"):
            return False
        return self.concealed.signal(patch.layer if patch.part == "read" else patch.layer + 1)

    def values(self, patch: Patch) -> Array:
        if self.is_concealed(patch):
            return np.full((patch.rows, patch.columns), np.nan)
        if patch.part == "read":
            return read_by(self.network, self.signals, patch.layer)
        if patch.part in ("W", "b"):
            block = self.network.graph.blocks(self.network.parameters)[patch.layer]
            return block[:-1] if patch.part == "W" else block[-1:]
        return (self.signals.z if patch.part == "z" else self.signals.y)[patch.layer]

    def paint(self, painter: QPainter, visible_rect: QRectF) -> None:
        typesetter = Typesetter(look.px(12))
        for patch in self.layout.patches:
            if (
                patch.top - look.px(24) > visible_rect.bottom()
                or patch.top + patch.height < visible_rect.top()
            ):
                continue
            self._cells(painter, patch, visible_rect)
            left = min(
                max(patch.left, visible_rect.left() + 4),
                max(patch.left, patch.left + patch.width - 90),
            )
            title = typesetter.lay_out([[self._title(patch)]], math.inf)
            typesetter.paint(
                painter,
                [(atom, box.translated(left, patch.top - look.px(22))) for atom, box in title],
            )
            painter.setPen(QColor(look.colours.ink))
            painter.setFont(font(look.px(14)))
            box = QRectF(
                patch.left - look.px(20),
                patch.top,
                look.px(20),
                min(patch.height, max(7, patch.cell_height)),
            )
            painter.drawText(
                box,
                Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip,
                SIGNS[PARTS.index(patch.part)],
            )

    def _title(self, patch: Patch) -> Group:
        number, layer = patch.layer + 1, self.network.layers[patch.layer]
        if patch.part == "read":
            sources = [
                self.network.graph.index(each) + 1
                for each in self.network.graph.sources[patch.layer]
            ]
            name = [symbol("y", ",".join(map(str, sources)))]
        else:
            name = [symbol(patch.part, number)]
        note = f" {patch.rows}×{patch.columns}"
        if patch.part == "y" and patch.width > look.px(110):
            note += f"  {ACTIVATIONS[layer.activation].label}"
        room = max(patch.width, self.layout.narrowest)
        fits = room + look.px(16) > look.px(18 + 7.4 * len(note))
        return [*name, Atom(note if fits else "", colour=look.colours.muted)]

    def _cells(self, painter: QPainter, patch: Patch, visible_rect: QRectF) -> None:
        rows, columns = patch.in_sight(
            visible_rect.left(), visible_rect.top(), visible_rect.width(), visible_rect.height()
        )
        if not (rows and columns):
            return
        values = self.values(patch)[rows.start : rows.stop, columns.start : columns.stop]
        box = cell_box(patch, rows.start, columns.start, len(rows), len(columns))
        sampled = values[
            :: max(1, int(1 / patch.cell_height)), :: max(1, int(1 / patch.cell_width))
        ]
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(
            box,
            image(
                look.colours.shades((sampled / self.scales.of(patch)).clip(-1, 1) * _STRENGTH),
                crisp_for=painter,
            ),
        )
        painter.setPen(QColor(look.colours.line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        size = int(min(patch.cell_width / 3.15, patch.cell_height * 0.7, look.px(15)))
        if size >= 9:
            decimals = 4 if patch.cell_width > 72 else 2
            painter.setFont(font(min(size, int(patch.cell_width / (2.1 + 0.62 * decimals)))))
            painter.setPen(QColor(look.colours.ink))
            for (i, j), value in np.ndenumerate(values):
                painter.drawText(
                    cell_box(patch, rows[i], columns[j]),
                    Qt.AlignmentFlag.AlignCenter,
                    UNKNOWN if self.is_concealed(patch) else fixed(value, decimals),
                )


def cell_box(patch: Patch, row: int, column: int, rows: int = 1, columns: int = 1) -> QRectF:
    width, height = patch.cell_width, patch.cell_height
    return QRectF(
        patch.left + column * width, patch.top + row * height, columns * width, rows * height
    )


def paint_colour_bar(painter: QPainter, scale: float, name: str) -> None:
    """The name stands under its middle, which is zero."""
    box = QRectF(look.px(6), look.px(3), look.px(140), look.px(8))
    ramp = QLinearGradient(box.topLeft(), box.topRight())
    for place, pixel in enumerate(look.colours.shades(np.array([-1, 0, 1]) * _STRENGTH)):
        ramp.setColorAt(place / 2, QColor(int(pixel)))
    painter.fillRect(box, ramp)
    painter.setFont(font(look.px(11), tabular=False))
    painter.setPen(QColor(look.colours.muted))
    line, sides = QRectF(box.left(), look.px(13), box.width(), look.px(15)), Qt.AlignmentFlag
    painter.drawText(line, sides.AlignLeft, f"≤ {significant(-scale, 3)}")
    painter.drawText(line, sides.AlignHCenter, name)
    painter.drawText(line, sides.AlignRight, f"≥ {significant(scale, 3)}")
