"""The matrix view's canvas: zoom and pan, a block of selected cells, editing, copy and paste."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.data.blocks_of_text import as_text, from_text
from layerscope.errors import LayerscopeError
from layerscope_app.controls.parameter_box import type_parameter
from layerscope_app.controls.zoom import Pinch, finger_shift
from layerscope_app.diagram.matrix_layout import MatrixLayout, Patch, arrange_matrices
from layerscope_app.diagram.matrix_painting import MatrixPainter, Scales, cell_box
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look
from layerscope_app.theme.scales import steady_scale, weight_scale

_Key = QKeySequence.StandardKey


@dataclass(frozen=True)
class Cursor:
    """The cell last chosen, and the opposite corner of the block."""

    layer: int
    part: str
    cell: tuple[int, int]
    corner: tuple[int, int]

    @property
    def block(self) -> tuple[slice, slice]:
        rows, columns = (
            slice(min(pair), max(pair) + 1) for pair in zip(self.cell, self.corner, strict=True)
        )
        return rows, columns


class MatrixCanvas(QAbstractScrollArea):
    rearranged = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._zoom, self.scales = 1.0, Scales()
        self.compact = False
        self.cursor_cells: Cursor | None = None
        self._grabbed: QPointF | None = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Matrices")
        self.arranged: MatrixLayout = arrange_matrices(
            document.snapshot.setup.graph, 800, 500, 1, 1
        )
        document.frame.connect(self._rearrange)
        document.selection_changed.connect(self._follow_selection)
        document.probe.moved.connect(self._rearrange)
        self.viewport().setMouseTracking(True)
        Pinch(self.viewport(), self.zoom_by)

    @property
    def visible_rect(self) -> QRectF:
        return QRectF(self.viewport().rect()).translated(
            self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        )

    @property
    def matrices(self) -> MatrixPainter:
        return MatrixPainter(
            self._document.snapshot.model.network,
            self._document.probe.signals,
            self.arranged,
            self.scales,
            self._document.staging.concealed,
        )

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        """The cell under the pointer, or else the selected one, stays where it is."""
        visible_rect, cursor = self.visible_rect, self.cursor_cells
        point = visible_rect.center() if around is None else around + visible_rect.topLeft()
        if around is None and cursor:
            point = cell_box(self.arranged.find(cursor.layer, cursor.part), *cursor.cell).center()
        patch = self.arranged.nearest(point.x(), point.y())
        row, column = np.clip(patch.place_of(point.x(), point.y()), 0, (patch.rows, patch.columns))
        before = QPointF(
            patch.left + column * patch.cell_width, patch.top + row * patch.cell_height
        )
        self._zoom = max(1, self._zoom * min(factor, max(1, look.px(110) / patch.cell_width)))
        self._rearrange()
        patch = self.arranged.find(patch.layer, patch.part)
        after = QPointF(patch.left + column * patch.cell_width, patch.top + row * patch.cell_height)
        self._scroll_to(visible_rect.topLeft() + after - before)

    def fit(self) -> None:
        self._zoom = 1
        self._rearrange()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize):
            self._rearrange()
            self._follow_selection()
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide):
            self._document.point_at(None)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self.cursor_cells is not None and event.matches(_Key.Paste))
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(look.colours.canvas))
            painter.translate(-self.visible_rect.topLeft())
            self.matrices.paint(painter, self.visible_rect)
            if cursor := self.cursor_cells:
                rows, columns = cursor.block
                patch = self.arranged.find(cursor.layer, cursor.part)
                painter.setPen(QPen(QColor(look.colours.ink), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(
                    cell_box(
                        patch,
                        rows.start,
                        columns.start,
                        rows.stop - rows.start,
                        columns.stop - columns.start,
                    )
                )

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (shift := finger_shift(event)) is not None:
            self._scroll_to(self.visible_rect.topLeft() - shift)
        elif event.angleDelta().x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().wheelEvent(event)
        else:
            self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position() + self.visible_rect.topLeft()
        patch = self.arranged.nearest(point.x(), point.y())
        inside = event.button() == Qt.MouseButton.LeftButton and not patch.distance(
            point.x(), point.y()
        )
        self._grabbed = None if inside else point
        if inside:
            self._move(patch, *patch.place_of(point.x(), point.y()), _shifted(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            self._point_at(event.position() + self.visible_rect.topLeft())
        elif self._grabbed is not None:
            self._scroll_to(self._grabbed - event.position())
        elif cursor := self.cursor_cells:
            patch, point = (
                self.arranged.find(cursor.layer, cursor.part),
                event.position() + self.visible_rect.topLeft(),
            )
            self._move(patch, *patch.place_of(point.x(), point.y()), extend=True)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._grabbed is None:
            self._edit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, cursor = Qt.Key, self.cursor_cells or Cursor(0, "W", (0, 0), (0, 0))
        patch, (row, column) = self.arranged.find(cursor.layer, cursor.part), cursor.cell
        moves: dict[int, tuple[int, int]] = {
            keys.Key_Left: (0, -1),
            keys.Key_Right: (0, 1),
            keys.Key_Up: (-1, 0),
            keys.Key_Down: (1, 0),
        }
        if event.key() in moves:
            down, across = moves[event.key()]
            self._move(patch, row + down, column + across, _shifted(event))
        elif event.key() in (keys.Key_PageUp, keys.Key_PageDown):
            place = self.arranged.patches.index(patch) + (
                1 if event.key() == keys.Key_PageDown else -1
            )
            self._move(self.arranged.patches[place % len(self.arranged.patches)], 0, column, False)
        elif event.matches(_Key.SelectAll):
            self._move(patch, patch.rows, patch.columns, False)
            self._move(patch, 0, 0, True)
        elif event.matches(_Key.Copy):
            QApplication.clipboard().setText(as_text(self.matrices.values(patch)[cursor.block]))
        elif event.matches(_Key.Paste):
            with self._document.notices.refusing():
                self._paste(cursor)
        elif event.key() in (keys.Key_Return, keys.Key_Enter, keys.Key_F2):
            self._edit()
        else:
            super().keyPressEvent(event)

    def _node_of(self, patch: Patch, column: int) -> NodeRef:
        graph = self._document.snapshot.setup.graph
        if patch.part == "read":
            return source_of(graph, patch.layer, column)
        return NodeRef(graph.ids[patch.layer + 1], column)

    def _point_at(self, point: QPointF) -> None:
        """A cell of y or z stands for its node."""
        patch, node = self.arranged.nearest(point.x(), point.y()), None
        if patch.part not in ("W", "b") and not patch.distance(point.x(), point.y()):
            column = int(patch.place_of(point.x(), point.y())[1])
            node = self._node_of(patch, min(column, patch.columns - 1))
        self._document.point_at(node)

    def _parameter(self, cursor: Cursor, row: int, column: int) -> Parameter | None:
        graph = self._document.snapshot.setup.graph
        node = NodeRef(graph.ids[cursor.layer + 1], column)
        parameter = Parameter(
            node, source_of(graph, cursor.layer, row) if cursor.part == "W" else None
        )
        return parameter if cursor.part in ("W", "b") and parameter.exists(graph) else None

    def _move(self, patch: Patch, row: float, column: float, extend: bool) -> None:
        cell = int(np.clip(row, 0, patch.rows - 1)), int(np.clip(column, 0, patch.columns - 1))
        old = self.cursor_cells
        if extend and old and (old.layer, old.part) == (patch.layer, patch.part):
            cursor = replace(old, cell=cell)
        else:
            cursor = Cursor(patch.layer, patch.part, cell, cell)
        node = self._node_of(patch, cell[1])
        self._document.select(node, self._parameter(cursor, *cell))
        self._show(cursor)

    def _edit(self) -> None:
        cursor = self.cursor_cells
        if cursor and (parameter := self._parameter(cursor, *cursor.cell)):
            box = cell_box(self.arranged.find(cursor.layer, cursor.part), *cursor.cell)
            place = box.bottomLeft() - self.visible_rect.topLeft()
            type_parameter(
                self._document, parameter, self, place, partial(self._edit_after, cursor)
            )

    def _edit_after(self, cursor: Cursor) -> None:
        """In reading order, through each layer's W and b."""
        patches = [each for each in self.arranged.patches if each.part in ("W", "b")]
        patch, (row, column) = self.arranged.find(cursor.layer, cursor.part), cursor.cell
        cell = divmod(row * patch.columns + column + 1, patch.columns)
        if cell[0] == patch.rows:
            if patch is patches[-1]:
                return
            patch, cell = patches[patches.index(patch) + 1], (0, 0)
        self._move(patch, *cell, extend=False)
        self._edit()

    def _paste(self, cursor: Cursor) -> None:
        rows, columns = cursor.block
        if (corner := self._parameter(cursor, rows.start, columns.start)) is None:
            raise LayerscopeError(
                "Only W and b take pasted numbers; the rest follow from the probe."
            )
        self._document.set_value(corner, from_text(QApplication.clipboard().text()))

    def _follow_selection(self) -> None:
        node, parameter = self._document.selected_node, self._document.selected_parameter
        if not self.isVisible():
            return
        graph, cursor = self._document.snapshot.setup.graph, None
        if node and node.layer == graph.ids[0]:
            cursor = Cursor(0, "read", (0, node.node), (0, node.node))
        elif node:
            part = "z" if parameter is None else "W" if parameter.source else "b"
            cell = max(0, parameter.row(graph)) if parameter else 0, node.node
            cursor = Cursor(graph.index(node.layer), part, cell, cell)
        self.cursor_cells = cursor
        self._repaint()

    def _show(self, cursor: Cursor) -> None:
        self.cursor_cells, visible_rect = cursor, self.visible_rect
        box = cell_box(self.arranged.find(cursor.layer, cursor.part), *cursor.cell).adjusted(
            -8, -8, 8, 8
        )
        left = min(max(visible_rect.left(), box.right() - visible_rect.width()), box.left())
        self._scroll_to(
            QPointF(
                left, min(max(visible_rect.top(), box.bottom() - visible_rect.height()), box.top())
            )
        )
        self._repaint()

    def _scroll_to(self, corner: QPointF) -> None:
        self.horizontalScrollBar().setValue(round(corner.x()))
        self.verticalScrollBar().setValue(round(corner.y()))

    def _rearrange(self) -> None:
        if not self.isVisible():
            return
        network, old = self._document.snapshot.model.network, self.arranged
        self.arranged = new = arrange_matrices(
            network.graph,
            self.width() - 10,
            self.height() - 10,
            self._zoom,
            look.zoom,
            self.compact,
        )
        if [(p.rows, p.columns) for p in old.patches] != [(p.rows, p.columns) for p in new.patches]:
            self._follow_selection()
        largest = max(float(np.abs(y).max()) for y in self._document.probe.signals.columns)
        signals = steady_scale(max(1, largest), self.scales.signals)
        self.scales = Scales(weight_scale(network.graph), signals)
        for bar, size, room in (
            (self.horizontalScrollBar(), new.width, self.width()),
            (self.verticalScrollBar(), new.height, self.height()),
        ):
            bar.setRange(0, round(size - room + 9) if size > room else 0)
            bar.setPageStep(room)
            bar.setSingleStep(20)
        self._repaint()
        self.rearranged.emit()

    def _repaint(self) -> None:
        self.viewport().update()


def _shifted(event: QMouseEvent | QKeyEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
