"""Mouse and keyboard handling for the canvas."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QMenu

from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.arrays import Array
from layerscope.network.layer import INPUT
from layerscope_app.controls.parameter_box import type_parameter
from layerscope_app.controls.widgets import menu_item
from layerscope_app.controls.zoom import Pinch, finger_shift
from layerscope_app.diagram.canvas import Canvas
from layerscope_app.document.document import Document
from layerscope_app.document.edits.layer_edits import toggle_cut

_VALUE_A_PIXEL = 0.01


@dataclass(eq=False)
class _Drag:
    origin: QPointF
    parameter: Parameter | None
    start: float
    """The parameter's value, or else the pan, when the button went down."""
    moved: bool = False


class InteractiveCanvas(Canvas):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._drag: _Drag | None = None
        self._wheel = 0.0
        Pinch(self, lambda factor, place: self.zoom_by(factor, place.x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        hit, pan = self.scene.hit(event.position()), self.scene.layout.pan
        parameter = hit.parameter if hit else None
        start = parameter.value(self.scene.snapshot.model.network) if parameter else pan
        self._drag = _Drag(event.position(), parameter, start)
        if hit:
            self._document.select(hit.node, parameter)
            if hit.folded:
                self.reveal(hit.node)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag, point = self._drag, event.position()
        if drag is None:
            hit = self.scene.hit(point)
            self.point_at(hit, point)
            shapes = Qt.CursorShape
            over = shapes.SizeVerCursor if hit and hit.parameter else shapes.PointingHandCursor
            self.setCursor(over if hit else shapes.ArrowCursor)
            return
        moved = point - drag.origin
        drag.moved |= moved.manhattanLength() > 4
        if drag.moved and drag.parameter:
            value = round(drag.start - moved.y() * _VALUE_A_PIXEL, 2)
            with self._document.notices.refusing():
                self._document.set_value(drag.parameter, value, gesture=drag)
        elif drag.moved:
            self.pan_to(drag.start - moved.x())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag and not drag.moved and not drag.parameter and not self.scene.hit(drag.origin):
            self._document.select(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if hit := self.scene.hit(event.position()):
            self._type_value(hit.parameter or Parameter(hit.node), event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        hit, point = self.scene.hit(QPointF(event.pos())), QPointF(event.pos())
        if hit is None:
            return
        edge, ablation = hit.parameter, self._document.ablation
        if not ((edge and edge.source) or ablation.can_switch(hit.node)):
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if edge and edge.source:
            cut = edge.is_cut(self.scene.snapshot.setup.graph)
            typing = menu_item(menu, "Type its weight…", lambda: self._type_value(edge, point))
            typing.setEnabled(not cut)
            menu_item(
                menu,
                "Restore this edge" if cut else "Cut this edge",
                lambda: toggle_cut(self._document, edge),
            )
        else:
            text = "Switch this node on" if hit.node in ablation.off else "Switch this node off"
            menu_item(menu, text, lambda: ablation.toggle(hit.node))
        menu.popup(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, x, layout = event.angleDelta(), event.position().x(), self.scene.layout
        column = min(layout.columns.values(), key=lambda each: abs(each.x - x))
        over_fold = column.folds and column.shown and column.left <= x <= column.right
        fingers = finger_shift(event)
        if abs(turn.x()) > abs(turn.y()):
            self.pan_to(layout.pan - (turn if fingers is None else fingers).x())
        elif over_fold and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            nodes, self._wheel = divmod(self._wheel - turn.y() * len(column.shown) / 480, 1)
            self.scroll_layer(column.id, int(nodes))
        elif fingers is None:
            self.zoom_by(1.15 ** (turn.y() / 120), x)
        self.point_at(None, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        document, keys, key = self._document, Qt.Key, event.key()
        graph, node = self.scene.snapshot.setup.graph, document.selected_node
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if shifted and key in (keys.Key_Up, keys.Key_Down) and node and node.layer != INPUT:
            edge, index = document.selected_parameter, graph.index(node.layer)
            row = (edge.row(graph) if edge else -1) + (1 if key == keys.Key_Down else -1)
            document.select(
                node, Parameter(node, source_of(graph, index, row % graph.fan_ins[index]))
            )
        elif moved := moved_selection(document, key, document.viewing.orders):
            document.select(moved)
        elif key == keys.Key_O and not event.modifiers():
            document.ablation.toggle(document.pointed_node or node)
        elif key == keys.Key_Escape:
            document.select(None)
        elif key in (keys.Key_Return, keys.Key_Enter) and node:
            column = self.scene.layout.columns[node.layer]
            place = QPointF(column.xs[node.node], column.y[node.node])
            self._type_value(document.selected_parameter or Parameter(node), place)
        else:
            super().keyPressEvent(event)

    def _type_value(self, parameter: Parameter, point: QPointF) -> None:
        type_parameter(self._document, parameter, self, point)


def moved_selection(document: Document, key: int, orders: dict[int, Array]) -> NodeRef | None:
    """The node that a key leads to, with each layer's nodes in the order shown."""
    graph, node, keys = document.snapshot.setup.graph, document.selected_node, Qt.Key
    moves: dict[int, tuple[int, int]] = {
        keys.Key_Left: (-1, 0),
        keys.Key_Right: (1, 0),
        keys.Key_Up: (0, -1),
        keys.Key_Down: (0, 1),
        keys.Key_PageUp: (0, -100),
        keys.Key_PageDown: (0, 100),
        keys.Key_Home: (0, -graph.nodes),
        keys.Key_End: (0, graph.nodes),
    }
    if key not in moves:
        return None
    across, down = moves[key] if node else (1, 0)
    node = node or NodeRef(INPUT, 0)
    layer = graph.ids[min(len(graph.layers), max(0, graph.ids.index(node.layer) + across))]
    before, after = (
        list(orders.get(each, range(graph.sizes[each]))) for each in (node.layer, layer)
    )
    return NodeRef(layer, int(after[min(len(after) - 1, max(0, before.index(node.node) + down))]))
