"""The matrix form and the backward pass, each with its choice of rows."""

from functools import partial

from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import Parameter, source_of
from layerscope.errors import LayerscopeError
from layerscope.network.layer import INPUT
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox, NumberBox, TickBox
from layerscope_app.controls.formula import Lines, remark
from layerscope_app.controls.sheet import Sheet
from layerscope_app.controls.widgets import button, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits.training_edits import steps_by_hand
from layerscope_app.document.inspection.worksheet import SOURCES
from layerscope_app.mathematics.backward_lines import chain_lines, loss_lines, update_lines
from layerscope_app.mathematics.forward import shown_node
from layerscope_app.mathematics.matrix_form import matrix_form
from layerscope_app.mathematics.typing_box import ask_for_numbers
from layerscope_app.theme.look import look
from layerscope_app.words import counted, layer_name, moment

_MOST_WORK = 8e8
"""The products in a step of Levenberg–Marquardt that one frame can afford."""
_ROWS = Spec(
    "Rows to work",
    "The coming mini-batch, with its dropout mask, is what Step takes next.",
    choices=SOURCES,
)


def shown_layer(document: Document) -> int:
    return max(0, document.snapshot.setup.graph.index(shown_node(document).layer))


class RowsPage(QWidget):
    def __init__(self, document: Document, page: str, name: str, *extras: QWidget) -> None:
        super().__init__()
        self._document, self._worksheet = document, document.worksheet
        self._source = partial(self._worksheet.source, page)
        chooser = ChoiceBox(document, _ROWS, self._source, partial(self._worksheet.choose, page))
        chooser.setFixedWidth(look.px(156))
        self._worksheet.changed.connect(chooser.refresh)
        document.probe.columns_changed.connect(chooser.refresh)
        tip = "Type or paste X, the targets, and this layer's W and b."
        typing = button(
            "Type…", tip, lambda: ask_for_numbers(document, shown_layer(document), typing)
        )
        self.sheet = Sheet(document, name, self._write)
        layout = column(row(chooser, typing, *extras, None), self.sheet, spacing=4)
        layout.setStretchFactor(self.sheet, 1)
        self.setLayout(layout)

    def lines(self) -> Lines:
        return self.sheet.lines()

    def wanted_height(self) -> int:
        return self.sheet.wanted_height + look.px(34)

    def _write(self) -> Lines:
        raise NotImplementedError


class MatrixPage(RowsPage):
    def __init__(self, document: Document) -> None:
        worksheet = document.worksheet
        spec = Spec("Column form", "Write vectors as columns, as in y = f(Wᵀx + b).", bool)
        columns = TickBox(document, spec, lambda: worksheet.columns, worksheet.set_columns)
        columns.setText("column form")
        super().__init__(document, "matrix", "Matrix form", columns)

    def _write(self) -> Lines:
        snapshot, index = self._document.snapshot, shown_layer(self._document)
        traced_step, graph = self._worksheet.traced_step(self._source()), snapshot.setup.graph
        title = (
            f"{layer_name(graph, graph.ids[index + 1])}, at {moment(snapshot)}. Select a "
            "node to see its layer."
        )
        width = max(3, min(8, self.width() // look.px(128)))
        return [*matrix_form(traced_step, index, self._worksheet.columns, width), remark(title)]


class BackwardPage(RowsPage):
    def __init__(self, document: Document) -> None:
        worksheet = document.worksheet
        spec = Spec("Row", "The row whose δ and chain of factors are shown.", int, least=1)
        number = NumberBox(document, spec, lambda: worksheet.row + 1, self._choose_row)
        number.setFixedWidth(look.px(58))
        worksheet.changed.connect(number.refresh)
        super().__init__(document, "backward", "Backward pass", label("row", "muted"), number)

    def _choose_row(self, number: int) -> None:
        count = len(self._worksheet.traced_step(self._source()).rows.examples)
        if number > count:
            raise LayerscopeError(f"There is no such row among {counted(count, 'row')}.")
        self._worksheet.set_row(number - 1)

    def _write(self) -> Lines:
        document, source = self._document, self._source()
        traced_step, project = self._worksheet.traced_step(source), self._worksheet.project
        graph, node, count = (
            project.setup.graph,
            shown_node(document),
            len(traced_step.rows.examples),
        )
        place = min(self._worksheet.row, count - 1)
        title = f"At {moment(document.snapshot)}, over N = {counted(count, 'row')}."
        if count > 1:
            title += f" x, y, t, g and δ are those of row {place + 1}."
        lines = loss_lines(traced_step, place, max(3, self.width() // look.px(84)))
        if node.layer == INPUT:
            return [*lines, remark(f"{title} Select an edge, or a later node, to see its chain.")]
        parameter = document.selected_parameter or Parameter(
            node, source_of(graph, graph.index(node.layer), 0)
        )
        rate = project.setup.training.optimizer.rate
        if rate and project.setup.trainable:
            rate = project.trainer.rate
        chain = chain_lines(traced_step, parameter, place)
        if project.setup.uses_curvature and project.setup.equations:
            solver = (
                "The equation's solver steps on points and weights of its own, not on this cost."
            )
            return [*lines, *chain, remark(f"{title} {solver}")]
        if project.setup.uses_curvature and (count + graph.length) * graph.length**2 > _MOST_WORK:
            return [*lines, *chain, remark(f"{title} The step is too much to work out here.")]
        change = traced_step.change(parameter, project.state, rate)
        real = source == "batch" or steps_by_hand(document)
        update = update_lines(traced_step, parameter, change, rate, project.state.steps + 1, real)
        return [*lines, *chain, *update, remark(title)]
