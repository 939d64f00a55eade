"""The block view: one block a layer, and the formula of the whole network."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea, QWidget

from layerscope.analysis.node_sum import NodeRef
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.graph import Graph
from layerscope_app.controls.formula import Atom, Group, Typesetter, symbol
from layerscope_app.controls.widgets import column, explained
from layerscope_app.diagram.frame import LEGEND_HEIGHT, DiagramView, Legend
from layerscope_app.diagram.layer_popups import open_layer_options
from layerscope_app.diagram.matrix_painting import paint_colour_bar
from layerscope_app.diagram.pointer import moved_selection
from layerscope_app.document.document import Document
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import font, look
from layerscope_app.words import parameters_counted

_PITCH, _COMPACT_PITCH = 104, 24
_SHOWN = "y at probe"
_CENTRE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def nested_formula(graph: Graph) -> list[Group]:
    """A skip refers to its source by name."""
    groups: list[Group] = [[symbol("x")]]
    for number, layer in enumerate(graph.layers, 1):
        if layer.skips:
            names = [symbol("y", graph.index(s) + 1) if s else symbol("x") for s in layer.skips]
            groups.insert(0, [Atom("[")])
            groups += [[Atom(", "), name] for name in names]
            groups.append([Atom("]")])
        groups.append([Atom(" "), symbol("W", number)])
        if layer.bias:
            groups[-1] += [Atom(" + "), symbol("b", number)]
        if layer.activation != "linear" or number < len(graph.layers):
            name = "" if layer.activation == "linear" else ACTIVATIONS[layer.activation].label
            groups = [[Atom(f"{name}(")], *groups[:-1], [*groups[-1], Atom(")")]]
    return [[symbol("y", len(graph.layers)), Atom(" = ")], *groups]


class BlockCanvas(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.zoom, self.compact = 1.0, False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        explained(
            self,
            "Blocks",
            "A block's stripes are its nodes' y at the probe. Double-click one to edit its layer.",
        )
        for signal in (document.frame, document.selection_changed, document.probe.moved):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        pitch = look.px((_COMPACT_PITCH if self.compact else _PITCH) * self.zoom)
        self.setMinimumWidth(pitch * len(self._document.snapshot.setup.graph.ids))
        self.update()

    def boxes(self) -> dict[int, QRectF]:
        """A block's height grows with the logarithm of its size."""
        graph = self._document.snapshot.setup.graph
        pitch = min(self.width() / len(graph.ids), look.px(220 * self.zoom))
        left, middle = (self.width() - pitch * len(graph.ids)) / 2, self.height() * 0.45
        width, unit = (
            min(look.px(46), pitch * 0.3),
            self.height() * 0.4 / math.log(2 + max(graph.sizes.values())),
        )
        heights = [unit * math.log(2 + size) for size in graph.sizes.values()]
        return {
            layer: QRectF(
                left + (place + 0.5) * pitch - width / 2, middle - height / 2, width, height
            )
            for place, (layer, height) in enumerate(zip(graph.ids, heights, strict=True))
        }

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(look.colours.canvas))
            self.paint(painter, QRectF(event.rect()), self._document.selected_node)

    def paint(self, painter: QPainter, visible_rect: QRectF, selected: NodeRef | None) -> None:
        graph, boxes, colours = self._document.snapshot.setup.graph, self.boxes(), look.colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._arrows(painter, graph, boxes)
        for place, (layer_id, box) in enumerate(boxes.items()):
            if not box.adjusted(-200, 0, 200, 0).intersects(visible_rect):
                continue
            y = self._document.probe.signals.columns[place][0]
            painter.drawImage(
                box, image(colours.shades(y.clip(-1, 1)[:, None] * 0.8), crisp_for=painter)
            )
            chosen = selected is not None and selected.layer == layer_id
            painter.setPen(
                QPen(QColor(colours.ink if chosen else colours.muted), 2 if chosen else 1)
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box)
            if selected and chosen:
                level = box.top() + (selected.node + 0.5) / len(y) * box.height()
                painter.drawLine(QLineF(box.left() - 6, level, box.left(), level))
            self._words(painter, [f"{len(y):,}"], box.center().x(), box.top() - look.px(22), 15)
            captions = _captions(graph, place, self._document.staging.concealed.parameter_count)
            if self.compact:
                captions = captions[:1] if self.width() / len(boxes) > look.px(56) else []
            self._words(painter, captions, box.center().x(), box.bottom() + 5, 13)
        if not self.compact:
            self._formula(painter, graph, visible_rect)

    def _formula(self, painter: QPainter, graph: Graph, visible_rect: QRectF) -> None:
        typesetter = Typesetter(look.px(15))
        placed = typesetter.lay_out([nested_formula(graph)], self.width() - 40)
        left = (self.width() - max(box.right() for _, box in placed)) / 2
        top = min(self.height() * 0.84, self.height() - placed[-1][1].bottom())
        moved = [(atom, box.translated(left, top)) for atom, box in placed]
        typesetter.paint(painter, [each for each in moved if each[1].intersects(visible_rect)])

    def _words(self, painter: QPainter, lines: list[str], x: float, top: float, size: int) -> None:
        for place, text in enumerate(lines):
            painter.setPen(QColor(look.colours.muted if place else look.colours.ink))
            painter.setFont(font(look.px(11 if place else size), bold=not place, tabular=False))
            painter.drawText(
                QRectF(x - 50, top + place * look.px(17), 100, look.px(18)), _CENTRE, text
            )

    def _arrows(self, painter: QPainter, graph: Graph, boxes: dict[int, QRectF]) -> None:
        typesetter, ceiling = (
            Typesetter(look.px(13)),
            min(box.top() for box in boxes.values()) - look.px(34),
        )
        skips = sorted(
            (
                (index - graph.index(s), s, index)
                for index, layer in enumerate(graph.layers)
                for s in layer.skips
            )
        )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for index, layer in enumerate(graph.layers):
            start, end = boxes[graph.ids[index]], boxes[graph.ids[index + 1]]
            path, y = QPainterPath(), end.center().y()
            path.moveTo(start.right() + 4, y)
            path.lineTo(end.left() - 4, y)
            for dy in (-4, 4):
                path.moveTo(end.left() - 11, y + dy)
                path.lineTo(end.left() - 4, y)
            painter.setPen(QPen(QColor(look.colours.muted), 1.4))
            painter.drawPath(path)
            shape = Atom(f" {graph.fan_ins[index]}×{layer.size}", colour=look.colours.muted)
            for atoms in ([symbol("W", index + 1), shape], [symbol("W", index + 1)]):
                placed = typesetter.lay_out([[[*atoms]]], math.inf)
                if placed[-1][1].right() < end.left() - start.right() - 16:
                    break
            left = (start.right() + end.left() - placed[-1][1].right()) / 2
            typesetter.paint(painter, [(atom, box.translated(left, y + 3)) for atom, box in placed])
        painter.setPen(QPen(QColor(look.colours.muted), 1.4))
        for lane, (_, source, index) in enumerate(skips):
            start, end = boxes[source], boxes[graph.ids[index + 1]]
            level, y = ceiling * (1 - 0.85 * lane / len(skips)), end.center().y()
            out, back = start.right() + 18, end.left() - 24
            path = QPainterPath(QPointF(start.right() + 4, y))
            path.cubicTo(out, y, start.right() + 4, level, out + 16, level)
            path.lineTo(back - 16, level)
            path.cubicTo(back + 8, level, back - 12, y, end.left() - 8, y)
            painter.drawPath(path)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._document.select(self._node_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._document.point_at(self._node_at(event.position()))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide):
            self._document.point_at(None)
        return super().event(event)

    def _node_at(self, point: QPointF) -> NodeRef | None:
        graph = self._document.snapshot.setup.graph
        nodes = [
            NodeRef(
                layer,
                int(
                    np.clip((point.y() - box.top()) / box.height(), 0, 0.9999) * graph.sizes[layer]
                ),
            )
            for layer, box in self.boxes().items()
            if box.contains(point)
        ]
        return nodes[0] if nodes else None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._edit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._edit()
        elif node := moved_selection(self._document, event.key(), {}):
            self._document.select(node)
        else:
            super().keyPressEvent(event)

    def _edit(self) -> None:
        node = self._document.selected_node
        if node and node.layer in self._document.setup.graph.ids[1:]:
            open_layer_options(self._document, node.layer, self, self.window())


def _captions(graph: Graph, place: int, count_concealed: bool) -> list[str]:
    if not place:
        return ["input"]
    layer = graph.layers[place - 1]
    notes = []
    if layer.dropout:
        notes.append(f"dropout {layer.dropout:g}")
    if layer.frozen:
        notes.append("frozen")
    return [
        ACTIVATIONS[layer.activation].label,
        parameters_counted(graph.parameter_counts[place - 1], count_concealed),
        *notes,
    ]


class BlockView(DiagramView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.canvas, area = BlockCanvas(document), QScrollArea(widgetResizable=True)
        area.setWidget(self.canvas)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        legend = Legend(
            "Values past ±1 get the full colour.",
            lambda painter: paint_colour_bar(painter, 1, _SHOWN),
        )
        self.setLayout(column(area, self.footer(legend, None), spacing=0))
        self.setFocusProxy(self.canvas)

    def zoom_by(self, factor: float) -> None:
        self.canvas.zoom = min(3, max(1, self.canvas.zoom * factor))
        self.canvas.refresh()

    def fit(self) -> None:
        self.zoom_by(0)

    def set_compact(self, compact: bool) -> None:
        self.canvas.compact = compact
        self.canvas.refresh()
        super().set_compact(compact)

    def figure_size(self) -> QSize:
        return self.canvas.size() + QSize(0, look.px(LEGEND_HEIGHT + 4))

    def paint_figure(self, painter: QPainter) -> None:
        self.canvas.paint(painter, QRectF(self.canvas.rect()), None)
        painter.translate(look.px(6), self.canvas.height())
        paint_colour_bar(painter, 1, _SHOWN)
