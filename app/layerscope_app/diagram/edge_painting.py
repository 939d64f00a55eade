"""Edges in a few batched calls: sign by colour, size by width and depth of colour."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import starmap

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from layerscope.analysis.node_sum import NodeRef
from layerscope.arrays import Array
from layerscope_app.diagram.edges import ONE, Bundle, Edges
from layerscope_app.diagram.layout import Layout
from layerscope_app.theme.colours import mixed
from layerscope_app.theme.look import font, look
from layerscope_app.words import significant

_LEVELS = 16
"""Steps of width from zero to the scale."""
_BEYOND = 4
"""Lines widen on, more slowly, up to this many times the scale."""
_DENSE = 320
"""Past this many edges most are hairlines, since a wide smooth pen costs five times as much."""


@dataclass(frozen=True)
class EdgeStyle:
    scale: float
    """The largest value in the legend."""
    dense: bool
    zoom: float
    faint: bool = False
    """Pale hairlines, for the many edges of tiles."""

    @classmethod
    def for_edges(cls, edges: Edges, scale: float, zoom: float) -> "EdgeStyle":
        """Edges between tiles do not count, since they are hairlines until they are lit."""
        count = sum(len(bundle.values) for bundle in edges.plain if not bundle.tiled)
        return cls(scale, count > _DENSE, min(2, max(0.6, zoom)))

    def levels(self, values: Array) -> Array:
        shares = np.nan_to_num(values.astype(np.float64) / self.scale).clip(-_BEYOND, _BEYOND)
        sizes = np.abs(shares).clip(max=1) + np.log2(np.abs(shares).clip(min=1)) / 4
        levels: Array = (np.sign(shares) * np.ceil(sizes * _LEVELS)).astype(int)
        return levels

    def pen(self, level: int, strength: float = 1.0) -> QPen:
        share, colours = abs(level) / _LEVELS, look.colours
        if self.faint:
            return _pen(colours.signed(level), colours.canvas, (0.08 + 0.26 * share) * strength, 1)
        width = 1 + 4 * max(0, share - 0.4) if self.dense else 0.4 + 5.6 * share**0.8
        depth = 0.1 + 0.9 * share**0.6 if self.dense else 0.3 + 0.6 * share**0.6
        width = 1 if width == 1 else width * self.zoom
        return _pen(colours.signed(level), colours.canvas, min(1, depth * strength), width)


@lru_cache(1024)
def _pen(colour: str, background: str, depth: float, width: float) -> QPen:
    return QPen(mixed(colour, background, depth), width, c=Qt.PenCapStyle.FlatCap)


def paint_edges(painter: QPainter, edges: Edges, style: EdgeStyle) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    strength = 0.55 if edges.highlighted else 1
    _paint(painter, [b for b in edges.plain if b.tiled], replace(style, faint=True), strength)
    _paint(painter, [b for b in edges.plain if not b.tiled], style, strength)
    painter.setPen(QPen(QColor(look.colours.muted), 1, Qt.PenStyle.DotLine))
    for bundle in edges.cut:
        painter.drawLines(_lines(bundle.segments.reshape(-1, 4)))
    _paint(painter, [b for b in edges.highlighted if not b.tiled], style, 2)


def paint_over_tiles(
    painter: QPainter, bundles: list[Bundle], style: EdgeStyle, layout: Layout, node: NodeRef
) -> None:
    """A node's edges, each with a pale rim, and a dot on the tile at its other end."""
    bundles = [bundle for bundle in bundles if bundle.tiled]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint(painter, bundles, style, 2, rim=True)
    _paint(painter, bundles, style, 2)
    for bundle in bundles:
        incoming = bundle.target == node.layer
        other = layout.columns[bundle.source if incoming else bundle.target]
        if other.tiled and ONE not in bundle.i:
            ends = bundle.points[:, 0 if incoming else -1].tolist()
            size = min(7, max(3, other.card.width / 4))
            painter.setPen(QPen(QColor(look.colours.ink), size, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(QPolygonF(list(starmap(QPointF, ends))))


def _paint(
    painter: QPainter, bundles: list[Bundle], style: EdgeStyle, strength: float, rim: bool = False
) -> None:
    if not bundles:
        return
    segments = np.concatenate([bundle.segments.reshape(-1, 4) for bundle in bundles])
    values = np.concatenate([np.repeat(b.values, b.points.shape[1] - 1) for b in bundles])
    levels = style.levels(values)
    order = np.argsort(2 * np.abs(levels) + (levels > 0), kind="stable")
    lines, levels = _lines(segments[order]), levels[order]
    starts = np.flatnonzero(np.diff(levels, prepend=levels[:1] + 1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        pen = style.pen(int(levels[start]), strength)
        painter.setPen(QPen(QColor(look.colours.paper), pen.widthF() + 2) if rim else pen)
        painter.drawLines(lines[start:end])


def _lines(segments: Array) -> list[QLineF]:
    return list(starmap(QLineF, segments.tolist()))


def paint_legend(painter: QPainter, style: EdgeStyle) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(font(look.px(11), tabular=False))
    values, width = np.array([-1, -0.25, 0.25, 1]) * style.scale, look.px(38)
    for place, (value, level) in enumerate(zip(values, style.levels(values), strict=True)):
        painter.setPen(style.pen(int(level)))
        painter.drawLine(QLineF(place * width + 5, look.px(7), (place + 1) * width - 5, look.px(7)))
        text = significant(value, 3)
        if len(text) < 6 or place in (0, 3):
            painter.setPen(QColor(look.colours.muted))
            side = (
                Qt.AlignmentFlag.AlignHCenter
                if len(text) < 6
                else Qt.AlignmentFlag.AlignRight
                if place
                else Qt.AlignmentFlag.AlignLeft
            )
            painter.drawText(
                QRectF(place * width, look.px(13), width, look.px(15)),
                side | Qt.TextFlag.TextDontClip,
                text,
            )
