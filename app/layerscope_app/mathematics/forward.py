"""The selected node's sum, and fields for its weights and bias."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.errors import LayerscopeError
from layerscope.network.layer import INPUT
from layerscope.settings import Spec
from layerscope_app.controls.fields import NumberBox
from layerscope_app.controls.formula import Atom, Lines, Typesetter
from layerscope_app.controls.parameter_box import parameter_box
from layerscope_app.controls.widgets import Readout, button, column, holding, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits.layer_edits import toggle_cut
from layerscope_app.mathematics.activation_graph import ActivationGraph
from layerscope_app.mathematics.worked_sum import worked_sum
from layerscope_app.theme.look import look
from layerscope_app.words import layer_name, pretty

_TERMS, _TERMS_WHEN_LARGE = 12, 40
_TERM_WIDTH = 10.3
"""In units of the type's size."""


def shown_node(document: Document) -> NodeRef:
    """The selection, or else the first output."""
    return document.selected_node or NodeRef(document.snapshot.setup.graph.ids[-1], 0)


def _sum_lines(document: Document, most_terms: int) -> Lines:
    model, probe, concealed = document.snapshot.model, document.probe, document.staging.concealed
    return worked_sum(
        model, probe.signals, probe.values, shown_node(document), most_terms, concealed
    )


class Equation(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._typesetter = Typesetter(look.px(13))
        self._large = False
        self._most_terms = _TERMS
        self.setAccessibleName("Equation")
        for signal in (document.frame, document.selection_changed, document.probe.moved):
            signal.connect(self._refresh)

    def set_large(self, large: bool) -> None:
        self._large, self._typesetter = large, Typesetter(look.px(16 if large else 13))
        self._refresh()

    def placed(self) -> list[tuple[Atom, QRectF]]:
        """With as many terms as there is room for."""
        while True:
            lines = _sum_lines(self._document, self._most_terms)
            placed = self._typesetter.lay_out(lines, self.width())
            if placed[-1][1].bottom() <= self.height() or self._most_terms == 1:
                return placed
            self._most_terms -= 1

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._typesetter.paint(painter, self.placed(), self._document.selected_parameter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for atom, box in self.placed():
            if isinstance(atom.link, Parameter) and box.contains(event.position()):
                self._document.select(atom.link.to, atom.link)

    def _refresh(self) -> None:
        """The height follows the network and not the selection, so clicks cause no jumps."""
        most_terms, most_lines, spare = (_TERMS_WHEN_LARGE, 8, 3) if self._large else (_TERMS, 3, 1)
        terms = min(most_terms, max(self._document.snapshot.setup.graph.fan_ins))
        size = self._typesetter.size
        a_line = max(1, (self.width() - 2 * size) // round(_TERM_WIDTH * size))
        lines = spare + min(most_lines, -(-(terms + 3) // a_line))
        self.setFixedHeight(max(3, lines) * self._typesetter.line_height)
        if not self._document.connection.running:
            self._most_terms = most_terms
        self.update()


class ForwardPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._title = Readout(13, bold=True)
        self.equation = Equation(document)
        spec = Spec(
            "From node", "The row i of W: which incoming weight the next field edits.", int, least=1
        )
        self._source = NumberBox(document, spec, self._source_number, self._choose_source)
        self._source.setFixedWidth(look.px(52))
        self._weight = parameter_box(document, "Weight", self._edge)
        self._bias = parameter_box(document, "Bias", lambda: Parameter(shown_node(document)))
        self._cut = button("Cut", "A cut edge stays at zero, in training too.", self._toggle_cut)
        self._editors = holding(
            row(
                label("w from", "muted"),
                self._source,
                self._weight,
                self._cut,
                6,
                label("b", "muted"),
                self._bias,
            )
        )
        self._editors.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self._editors.setMinimumWidth(look.px(330))
        self._title.setFixedHeight(look.px(27))  # as the editors, so that nothing jumps
        self._graph = ActivationGraph(document)
        self._body = row(self.equation, self._graph)
        layout = column(row(self._title, self._editors), self._body, spacing=2)
        layout.setStretchFactor(self._body, 1)
        self.setLayout(layout)
        document.probe.moved.connect(self._redraw_graph)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        document.frame.connect(self._refresh)
        document.selection_changed.connect(self._refresh)
        self._refresh()

    def set_large(self, large: bool) -> None:
        """With the centre to itself, it has larger type, and the graph goes below the sum."""
        directions = QBoxLayout.Direction
        self._body.setDirection(directions.TopToBottom if large else directions.LeftToRight)
        self.equation.set_large(large)
        self._graph.set_large(large)

    def lines(self) -> Lines:
        return _sum_lines(self._document, 64)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _redraw_graph(self) -> None:
        self._graph.update()

    def _edge(self) -> Parameter | None:
        node, chosen = shown_node(self._document), self._document.selected_parameter
        graph = self._document.snapshot.setup.graph
        if chosen and chosen.source:
            return chosen
        return (
            None
            if node.layer == INPUT
            else Parameter(node, source_of(graph, graph.index(node.layer), 0))
        )

    def _source_number(self) -> int:
        edge = self._edge()
        return edge.row(self._document.snapshot.setup.graph) + 1 if edge else 1

    def _choose_source(self, number: int) -> None:
        node, graph = shown_node(self._document), self._document.snapshot.setup.graph
        index = graph.index(node.layer)
        if number > graph.fan_ins[index]:
            raise LayerscopeError(f"This node has only {graph.fan_ins[index]:,} incoming weights.")
        self._document.select(node, Parameter(node, source_of(graph, index, number - 1)))

    def _toggle_cut(self) -> None:
        if edge := self._edge():
            toggle_cut(self._document, edge)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._graph.node = shown_node(self._document)
        self._graph.update()
        model, node, edge = self._document.snapshot.model, shown_node(self._document), self._edge()
        graph = model.network.graph
        title = f"{layer_name(graph, node.layer)}, node {node.node + 1}"
        if node.layer == INPUT:
            title += f": {pretty(model.preparation.nodes[node.node].name)}"
        self._title.setText(title)
        self._editors.setVisible(bool(edge and self._document.selected_node))
        if edge:
            self._cut.setText("Restore" if edge.is_cut(graph) else "Cut")
            self._weight.setEnabled(not edge.is_cut(graph))
            self._bias.setEnabled(Parameter(node).exists(graph))
            for box in (self._source, self._weight, self._bias):
                box.refresh()
