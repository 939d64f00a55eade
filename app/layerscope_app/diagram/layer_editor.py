"""The controls above the columns: add, remove, move and resize layers, and pick activations."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from layerscope.network.layer import INPUT
from layerscope_app.controls.widgets import button, column, holding, row
from layerscope_app.diagram.layer_popups import layer_field, open_derived_inputs, open_layer_options
from layerscope_app.diagram.layout import Layout
from layerscope_app.document.document import Document
from layerscope_app.document.edits.layer_edits import insert_layer
from layerscope_app.theme.look import look
from layerscope_app.words import layer_name

_SIDE_BY_SIDE, _STACKED, _NAMED = 156, 104, 22
"""The least pitch for each arrangement."""


class LayerEditor(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._built: object = None
        self._placed: object = None
        self._heads: dict[int, QWidget] = {}
        self._titles: dict[int, QPushButton] = {}
        self._adders: list[QPushButton] = []

    def follow(self, layout: Layout) -> None:
        graph = self._document.snapshot.setup.graph
        pitch = layout.pitch / look.zoom
        room = next((least for least in (_SIDE_BY_SIDE, _STACKED, _NAMED) if pitch >= least), 0)
        if self._built != (graph.ids, room):
            self._built, self._placed = (graph.ids, room), None
            self._build(room)
        xs = [each.x for each in layout.columns.values()]
        if self._placed == (xs, graph):
            return
        self._placed = xs, graph
        for (layer_id, head), x in zip(self._heads.items(), xs, strict=False):
            self._titles[layer_id].setText(self._title(layer_id, room))
            head.move(round(x - head.width() / 2), look.px(6))
        for adder, left, right in zip(self._adders, xs, xs[1:], strict=False):
            adder.move(round((left + right - adder.width()) / 2), look.px(6))

    def _build(self, room: int) -> None:
        if (focused := self.window().focusWidget()) and self.isAncestorOf(focused):
            focused.clearFocus()  # else the focus jumps to another field
        for old in (*self._heads.values(), *self._adders):
            old.hide()
            old.deleteLater()
        graph = self._document.snapshot.setup.graph
        self._heads = {layer_id: self._head(layer_id, room) for layer_id in graph.ids if room}
        self._adders = [
            self._adder(index) for index in range(len(graph.layers)) if room >= _STACKED
        ]
        for widget in (*self._heads.values(), *self._adders):
            widget.setParent(self)
            widget.adjustSize()
            widget.show()
        self.setFixedHeight(
            look.px(8) + max((head.height() for head in self._heads.values()), default=0)
        )

    def _head(self, layer_id: int, room: int) -> QWidget:
        document, graph = self._document, self._document.snapshot.setup.graph
        name = layer_name(graph, layer_id)

        def open_popup() -> None:
            if layer_id == INPUT:
                open_derived_inputs(document, self, title)
            elif layer_id in document.setup.graph.ids:
                open_layer_options(document, layer_id, self, title)

        tip = "Move or remove this layer, and set its dropout, skips and initialiser."
        if layer_id == INPUT:
            tip = "Add inputs such as x₁² or sin x₁, worked out from the others."
        title = self._titles[layer_id] = button("", tip, open_popup, "title", f"{name} options")
        title.setFixedWidth(
            look.px(92 if room == _SIDE_BY_SIDE else 78 if room == _STACKED else 22)
        )
        if room < _STACKED:
            return holding(column(title))
        if layer_id == INPUT:
            controls: list[QWidget] = [button("+ derived", tip, open_popup, name="Derived inputs")]
        else:
            names = ["activation"] if layer_id == graph.ids[-1] else ["size", "activation"]
            controls = [layer_field(document, layer_id, each) for each in names]
            for control, setting in zip(controls, names, strict=True):
                control.setAccessibleName(f"{name} {setting}")
                narrow = setting == "size" and room == _SIDE_BY_SIDE
                control.setFixedWidth(look.px(54 if narrow else 99))
        arranged = (row if room == _SIDE_BY_SIDE else column)(*controls, spacing=3)
        return holding(column(row(None, title, None, spacing=0), arranged, spacing=2))

    def _title(self, layer_id: int, room: int) -> str:
        graph = self._document.snapshot.setup.graph
        if room < _STACKED:
            return str(graph.index(layer_id) + 1)
        name = layer_name(graph, layer_id)
        if layer_id == INPUT:
            return name
        index = graph.index(layer_id)
        return f"Frozen {index + 1} ⋯" if graph.layers[index].frozen else f"{name} ⋯"

    def _adder(self, index: int) -> QPushButton:
        adder = button(
            "+",
            "Add a hidden layer here.",
            partial(self._insert, index),
            "small",
            f"Add layer {index + 1}",
        )
        adder.setFixedWidth(look.px(24))
        return adder

    def _insert(self, index: int) -> None:
        with self._document.notices.refusing():
            insert_layer(self._document, index)
