"""One snapshot laid out in a viewport: what to paint, and what lies under the pointer."""

import itertools
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.analysis.quantities import QUANTITIES
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import INPUT
from layerscope_app.diagram.edge_painting import EdgeStyle, paint_edges, paint_over_tiles
from layerscope_app.diagram.edges import ONE, Bundle, choose_edges, edges_of, route
from layerscope_app.diagram.layout import MOST_CARDS, Viewport, arrange
from layerscope_app.diagram.node_painting import (
    NodePainter,
    line_boxes,
    paint_outline,
    paint_pill,
    pill_box,
)
from layerscope_app.diagram.node_text import NodeText, name_lengths
from layerscope_app.diagram.thumbnails import Thumbnails
from layerscope_app.diagram.tile_painting import node_box
from layerscope_app.diagram.walk import Walk
from layerscope_app.document.document import Document
from layerscope_app.theme.look import font, look
from layerscope_app.theme.scales import steady_scale, weight_scale
from layerscope_app.words import fixed, layer_name, pretty, significant, worked

_LEAST_PITCH_FOR_NOTES = 160
"""The pitch from which each gap has room to say how many of its edges are drawn."""


@dataclass(frozen=True)
class Hit:
    node: NodeRef
    parameter: Parameter | None = None
    folded: bool = False


class Scene:
    def __init__(self, document: Document, view: Viewport, scale: float | None = None) -> None:
        """`scale` is the previous scene's. Gradients and changes keep it while they fit it."""
        self._probe, self.view = document.probe, view
        self.snapshot = snapshot = document.snapshot
        self._node, self._parameter = document.selected_node, document.selected_parameter
        self._network = network = snapshot.model.network
        choices, self._quantity = document.viewing.choices, document.viewing.edges
        self._concealed = document.staging.concealed
        self._values = document.viewing.edge_values
        lengths = name_lengths(snapshot.model)
        graph, side = network.graph, snapshot.model.preparation.picture_side
        self._off = snapshot.view.off
        self.layout = arrange(
            graph, view, lengths, document.viewing.orders, choices.bias_node, side
        )
        self.edges = choose_edges(
            graph, self._values, self.layout, view.width, self._node, choices.threshold, self._off
        )
        self._largest = max(
            (float(np.abs(b.values).max(initial=0)) for b in self.edges.plain), default=0
        )
        if self._quantity in ("weight", "signal"):
            scale = weight_scale(graph)
        else:
            scale = steady_scale(self._largest, scale)
        self.style = EdgeStyle.for_edges(self.edges, scale, self.layout.zoom)
        self._viewing, self.walk = document.viewing, Walk.of(document)
        self._thumbnails: Thumbnails | None = None
        self._pills = self._place_pills()

    @property
    def text(self) -> NodeText:
        probe = self._probe
        return NodeText(
            self.snapshot.model,
            probe.signals,
            probe.values,
            probe.prediction,
            self.walk,
            self._concealed,
        )

    @property
    def omissions(self) -> list[str]:
        """What is left out, where the picture has no room to say so itself."""
        left_out = sum(bundle.left_out for bundle in self.edges.plain)
        crowded = not self._room_for_notes or self.layout.lanes or self.layout.ones
        notes = [f"{left_out:,} weaker edges not drawn"] if left_out and crowded else []
        if self._quantity != self._viewing.choices.edges:
            notes.append("weights, until you answer")
        if self.snapshot.masks and any(mask is not None for mask in self.snapshot.masks):
            notes.append("dropped: for the last batch's first row")
        return notes

    @property
    def _room_for_notes(self) -> bool:
        return self.layout.pitch >= _LEAST_PITCH_FOR_NOTES * look.zoom and not self.view.compact

    def paint_titles(self, painter: QPainter, height: float) -> None:
        """For figures, which have no layer editor."""
        graph, size = self._network.graph, look.px(12)
        painter.setPen(QColor(look.colours.ink))
        painter.setFont(font(size, bold=True, tabular=False))
        for index, column in enumerate(self.layout.columns.values()):
            activation = (
                ACTIVATIONS[graph.layers[index - 1].activation].label if index else "inputs"
            )
            full, short = f"{len(column.y):,} {activation}", f"{len(column.y):,}"
            text = next((t for t in (full, short) if len(t) * size * 0.62 < self.layout.pitch), "")
            painter.drawText(
                QRectF(column.x - 100, 4, 200, height - 4), Qt.AlignmentFlag.AlignCenter, text
            )

    def paint_edges(self, painter: QPainter) -> None:
        paint_edges(painter, self.edges, self.style)
        painter.setPen(QColor(look.colours.muted))
        painter.setFont(font(look.px(11)))
        for bundle in self.edges.plain if self._room_for_notes else ():
            if (
                bundle.left_out
                and ONE not in bundle.i[:1]
                and (bundle.source, bundle.target) not in self.layout.lanes
            ):
                x = (
                    self.layout.columns[bundle.source].x + self.layout.columns[bundle.target].x
                ) / 2
                drawn = len(bundle.values)
                text = f"strongest {drawn} of {drawn + bundle.left_out:,}"
                box = QRectF(x - 200, self.view.height - look.px(18), 400, look.px(16))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def paint_nodes(self, painter: QPainter, hover: Hit | None = None) -> None:
        """Over tiles go the edges of the node under the pointer, or else of the selected one."""
        response = self._probe.response
        if self._thumbnails is None or self._thumbnails.response is not response:
            self._thumbnails = Thumbnails(self.snapshot.model, response)
        nodes = NodePainter(
            painter,
            self.layout,
            self.text,
            self._thumbnails,
            self.snapshot.masks,
            self._node,
            self._viewing.inactive,
            self._off,
        )
        nodes.paint(self.view.width)
        pointed = hover.node if hover and not hover.parameter else None
        lit = self.lit_edges(pointed) if pointed and pointed != self._node else []
        if pointed and lit:
            paint_over_tiles(painter, lit, self.style, self.layout, pointed)
            paint_outline(painter, self.layout.columns[pointed.layer], pointed.node)
        elif self._node:
            paint_over_tiles(painter, self.edges.highlighted, self.style, self.layout, self._node)
        for index, layer in enumerate(self._network.layers):
            if self.layout.ones is not None and layer.bias:
                centre = QPointF(
                    self.layout.columns[self._network.graph.ids[index]].x, self.layout.ones
                )
                paint_pill(
                    painter,
                    "1",
                    pill_box("1", centre, look.px(12)),
                    look.px(12),
                    look.colours.ink,
                    True,
                )
        for parameter, (text, box) in () if lit else self._pills.items():
            colour = look.colours.signed(self._shown(parameter))
            paint_pill(
                painter, text, box, self.layout.card.text, colour, parameter == self._parameter
            )

    def lit_edges(self, node: NodeRef) -> list[Bundle]:
        """Those of a node's edges that are faint until it is pointed at."""
        graph, width = self._network.graph, self.view.width
        bundles = edges_of(node, graph, self._values, self.layout, width, self._off)
        return [bundle for bundle in bundles if bundle.tiled]

    def paint_signals(self, painter: QPainter, share: float) -> None:
        if self.walk and self._quantity == "weight":
            ids, columns = self._network.graph.ids, self._probe.signals.columns
            sent = self.walk.deltas or {place: y[0] for place, y in enumerate(columns)}
            self.walk.paint_signals(
                painter, self.edges, {ids[n]: each for n, each in sent.items()}, share
            )

    def paint_hover(self, painter: QPainter, hit: Hit, pointer: QPointF) -> None:
        if hit.parameter and hit.parameter.source and hit.parameter not in self._pills:
            points = self._route(hit.parameter)
            level = self.style.levels(np.array([self._shown(hit.parameter)]))[0]
            pen = self.style.pen(int(level), 9)
            painter.setPen(pen)
            painter.drawLines([QLineF(a, b) for a, b in itertools.pairwise(points)])
        size, text = look.px(12), self.describe(hit)
        column = self.layout.columns[hit.node.layer]
        if not (hit.folded or (hit.parameter and hit.parameter.source)):
            top = node_box(column, column.shown[0] if column.tiled else hit.node.node).top()
            pointer = QPointF(pointer.x(), top + 0.8 * size)
        box = pill_box(text, pointer + QPointF(0, -1.7 * size), size)
        box.moveLeft(max(2, min(box.left(), self.view.width - box.width() - 2)))
        box.moveTop(max(1, box.top()) if column.tiled or box.top() > 0 else pointer.y() + 20)
        paint_pill(painter, text, box, size, look.colours.ink, bold=True)

    def describe(self, hit: Hit) -> str:
        graph, node, parameter = self._network.graph, hit.node, hit.parameter
        if parameter:
            name = (
                f"weight {parameter.source.node + 1} → {node.node + 1}"
                if parameter.source
                else "bias"
            )
            if parameter.source in self._off:
                return f"{name}:  its node is off"
            value = "cut" if parameter.is_cut(graph) else worked(parameter.value(self._network))
            said = f"{name}:  {value}"
            if self._quantity != "weight":
                said += f"   {QUANTITIES[self._quantity].label}:  {worked(self._shown(parameter))}"
            return said
        column, text = graph.index(node.layer) + 1, self.text
        if node.layer == INPUT:
            name = pretty(text.model.preparation.nodes[node.node].name)[:60]
            return f"{name}:  {worked(text.signals.x[0, node.node])}"
        z, y = (
            worked(values[column - 1][0, node.node], text.is_unknown(column))
            for values in (text.signals.z, text.signals.y)
        )
        name = f"{layer_name(graph, node.layer)}, node {node.node + 1}"
        if node in self._off:
            return f"{name}:  off"
        return f"{name}:  y {y}" if self.view.compact else f"{name}:  z {z}   y {y}"

    def hit(self, point: QPointF) -> Hit | None:
        for parameter, (_, box) in self._pills.items():
            if box.contains(point):
                return Hit(parameter.to, parameter)
        if found := self.layout.node_at(point.x(), point.y()):
            layer, index, folded = found
            node, card = NodeRef(layer, index), self.layout.columns[layer].card
            if card.numbered and not folded and Parameter(node).exists(self._network.graph):
                box = node_box(self.layout.columns[layer], index)
                if line_boxes(card, box)[2].contains(point):
                    return Hit(node, Parameter(node))
            return Hit(node, folded=folded)
        edge = self.edges.nearest(point.x(), point.y())
        return Hit(edge.to, edge) if edge else None

    def _shown(self, parameter: Parameter) -> float:
        return parameter.among(self._network.graph, self._values)

    def _route(self, edge: Parameter) -> list[QPointF]:
        assert edge.source is not None
        for bundle in self.edges.highlighted:  # these go on to their tiles
            for place, drawn in enumerate(bundle.points.tolist()):
                if bundle.parameter(place) == edge:
                    return [QPointF(*point) for point in drawn]
        ends = np.array([edge.source.node]), np.array([edge.to.node])
        points = route(self.layout, edge.source.layer, edge.to.layer, *ends)[0]
        return [QPointF(*point) for point in points.tolist()]

    def _place_pills(self) -> dict[Parameter, tuple[str, QRectF]]:
        """The selected node's weights, strongest first, wherever they cover no other."""
        pills: dict[Parameter, tuple[str, QRectF]] = {}
        for bundle in self.edges.highlighted if self.layout.card.numbered else ():
            if self._node is None or bundle.target != self._node.layer:
                continue
            for edge in range(len(bundle.values) - 1, -1, -1)[: 2 * MOST_CARDS]:
                value, points = float(bundle.values[edge]), bundle.points[edge]
                text = fixed(value) if self._largest > 0.1 else significant(value, 2)
                box = pill_box(text, QPointF(), self.layout.card.text)
                start = self.layout.columns[bundle.source].right
                end = self.layout.columns[bundle.target].left
                x = start + max(box.width() / 2 + 3, min(0.3 * (end - start), 70))
                box.moveCenter(QPointF(x, np.interp(x, *points.T)))
                if box.right() < end and not any(box.intersects(b) for _, b in pills.values()):
                    pills[bundle.parameter(edge)] = text, box
        return pills
