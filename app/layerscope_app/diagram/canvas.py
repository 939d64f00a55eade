"""The widget that shows the scene, and its zoom, pan and folds."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import (
    QColor,
    QHideEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import NodeRef
from layerscope_app.diagram.layout import Viewport
from layerscope_app.diagram.scene import Hit, Scene
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

_ZOOMS = 0.04, 3.0


class Canvas(QWidget):
    rearranged = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._view = Viewport(800, 500, type_size=look.zoom)
        self.scene = Scene(document, self._view)
        self._scale: float | None = self.scene.style.scale
        self._edge_picture: QPixmap | None = None
        self._selected = document.selected_node
        self.hover: Hit | None = None
        self._pointer = QPointF()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Network diagram")
        document.frame.connect(self._rebuild)
        document.selection_changed.connect(self._show_selection)
        document.probe.moved.connect(self._follow_probe)
        document.viewing.changed.connect(self._rescale)
        document.worksheet.walked.connect(self._walk)
        self._travel = QVariantAnimation(self)
        self._travel.setStartValue(0.0)
        self._travel.setEndValue(1.0)
        self._travel.setDuration(1100)
        self._travel.valueChanged.connect(lambda: self.update())

    def fresh_scene(self) -> Scene:
        return Scene(self._document, self._view, self._scale)

    def showEvent(self, event: QShowEvent) -> None:
        self._look(width=self.width(), height=self.height())

    def hideEvent(self, event: QHideEvent) -> None:
        self.point_at(None, QPointF())

    def set_compact(self, compact: bool) -> None:
        self._look(compact=compact)

    def point_at(self, hit: Hit | None, pointer: QPointF) -> None:
        if hit or self.hover:
            self.hover, self._pointer = hit, pointer
            on_an_edge = hit and hit.parameter and hit.parameter.source
            self._document.point_at(hit.node if hit and not on_an_edge else None)
            self.update()

    def zoom_by(self, factor: float, around: float | None = None) -> None:
        layout, x = self.scene.layout, self.width() / 2 if around is None else around
        zoom = min(_ZOOMS[1], max(_ZOOMS[0], layout.zoom * factor))
        share = (layout.pan + x) / (self.width() + layout.overflow)
        self._look(zoom=zoom)
        self._look(pan=share * (self.width() + self.scene.layout.overflow) - x)

    def fit(self) -> None:
        self._look(zoom=None, pan=0)

    def pan_to(self, pan: float) -> None:
        self._look(pan=pan)

    def scroll_layer(self, layer_id: int, nodes: int) -> None:
        first = self.scene.layout.columns[layer_id].first + nodes
        self._look(first={**self._view.first, layer_id: first})

    def reveal(self, node: NodeRef) -> None:
        column = self.scene.layout.columns[node.layer]
        if column.shown and node.node not in column.shown:
            place = int((column.y < column.y[node.node]).sum())
            self.scroll_layer(node.layer, place - len(column.shown) // 2 - column.first)
        if column.left < 0 or column.right > self.width():
            self.pan_to(self.scene.layout.pan + column.x - self.width() / 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._look(width=self.width(), height=self.height())

    def leaveEvent(self, event: QEvent) -> None:
        self.point_at(None, QPointF())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._document.connection.running:
                self._paint_edges(painter)
            else:
                painter.drawPixmap(0, 0, self._cached_edges())
            self.scene.paint_nodes(painter, self.hover)
            if self._travel.state() == QVariantAnimation.State.Running:
                self.scene.paint_signals(painter, self._travel.currentValue())
            if self.hover:
                self.scene.paint_hover(painter, self.hover, self._pointer)

    def _cached_edges(self) -> QPixmap:
        """The edges stay as a picture while only the probe or the pointer moves."""
        ratio = self.devicePixelRatioF()
        if self._edge_picture is None or self._edge_picture.devicePixelRatio() != ratio:
            self._edge_picture = QPixmap(self.size() * ratio)
            self._edge_picture.setDevicePixelRatio(ratio)
            with QPainter(self._edge_picture) as painter:
                self._paint_edges(painter)
        return self._edge_picture

    def _paint_edges(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(look.colours.canvas))
        self.scene.paint_edges(painter)

    def _look(self, **changes: object) -> None:
        self._view = replace(self._view, **changes)  # type: ignore[arg-type]
        self._rebuild()

    def _show_selection(self) -> None:
        self._rebuild()
        node = self._document.selected_node
        if (
            self.isVisible()
            and node
            and node != self._selected
            and self._document.selected_parameter is None
        ):
            self.reveal(node)
        self._selected = node

    def _walk(self) -> None:
        self._rebuild()
        self._travel.stop()
        if self.scene.walk:
            self._travel.start()

    def _rescale(self) -> None:
        self._scale = None
        self._rebuild()

    def _rebuild(self) -> None:
        if not self.isVisible():
            return
        self.scene = self.fresh_scene()
        self._scale = self.scene.style.scale
        graph, hover = self.scene.snapshot.setup.graph, self.hover
        if hover and not (hover.parameter or hover.node).exists(graph):
            self.hover = None
        self._edge_picture = None
        self.update()
        self.rearranged.emit()

    def _follow_probe(self) -> None:
        if self._document.viewing.edges == "signal" or self.scene.walk:
            self._rebuild()
        self.update()
