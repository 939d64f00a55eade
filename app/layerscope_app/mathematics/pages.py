"""The matrix form and the backward pass, each with its choice of rows."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import Parameter, source_of
from layerscope.analysis.traced_step import TracedStep
from layerscope.errors import LayerscopeError
from layerscope.network.layer import INPUT
from layerscope.settings import Spec
from layerscope.setup.setup import Setup
from layerscope_app.controls.fields import ChoiceBox, NumberBox, TickBox
from layerscope_app.controls.formula import Lines, remark
from layerscope_app.controls.sheet import Sheet
from layerscope_app.controls.widgets import button, column, holding, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits.training_edits import steps_by_hand
from layerscope_app.document.inspection.worksheet import SOURCES
from layerscope_app.mathematics.backward_lines import (
    chain_lines,
    deltas_line,
    finite_difference_line,
    loss_line,
    update_lines,
)
from layerscope_app.mathematics.forward import shown_node
from layerscope_app.mathematics.matrix_form import matrix_form
from layerscope_app.mathematics.typing_box import ask_for_numbers
from layerscope_app.theme.look import look
from layerscope_app.words import counted, layer_name, moment

_MOST_WORK = 8e8
"""The products in a step of Levenberg–Marquardt that one frame can afford."""
_ROWS = Spec(
    "Rows to work",
    "The probe is the row that the diagram shows. The coming mini-batch, with its dropout mask, "
    "is what Step takes next.",
    choices=SOURCES,
)
_FOLDS = {
    "Every δ": "Show or hide the δ of all nodes.",
    "Finite difference": "Show or hide a check of the gradient, made by nudging the weight.",
    "Update": "Show or hide what the optimizer makes of the gradient.",
}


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
        self._column = column(row(chooser, typing, *extras, None), self.sheet, spacing=4)
        self._column.setStretchFactor(self.sheet, 1)
        self.setLayout(self._column)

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
        columns, concealed = self._worksheet.columns, self._document.staging.concealed
        return [*matrix_form(traced_step, index, columns, width, concealed), remark(title)]


class BackwardPage(RowsPage):
    def __init__(self, document: Document) -> None:
        worksheet = document.worksheet
        spec = Spec("Row", "The row whose δ and chain of factors are shown.", int, least=1)
        number = NumberBox(document, spec, lambda: worksheet.row + 1, self._choose_row)
        number.setFixedWidth(look.px(58))
        worksheet.changed.connect(number.refresh)
        row_choice = holding(row(label("row", "muted"), number, None))
        super().__init__(document, "backward", "Backward pass", row_choice)
        self._row_choice = row_choice
        self._folds = {
            name: button("", tip, partial(worksheet.toggle_fold, name), "quiet", name)
            for name, tip in _FOLDS.items()
        }
        self._column.addLayout(row(*self._folds.values(), None, spacing=14))
        for signal in (worksheet.changed, document.probe.columns_changed):
            signal.connect(self._refresh)
        self._refresh()

    def wanted_height(self) -> int:
        return super().wanted_height() + look.px(31)

    def _refresh(self) -> None:
        self._row_choice.setVisible(self._source() != "probe")
        for name, fold in self._folds.items():
            fold.setText(f"{'−' if name in self._worksheet.unfolded else '+'}  {name}")

    def _choose_row(self, number: int) -> None:
        count = len(self._worksheet.traced_step(self._source()).rows.examples)
        if number > count:
            raise LayerscopeError(f"There is no such row among {counted(count, 'row')}.")
        self._worksheet.set_row(number - 1)

    def _write(self) -> Lines:
        document, unfolded = self._document, self._worksheet.unfolded
        traced_step, concealed = (
            self._worksheet.traced_step(self._source()),
            document.staging.concealed,
        )
        graph, node = traced_step.network.graph, shown_node(document)
        count = len(traced_step.rows.examples)
        place = min(self._worksheet.row, count - 1)
        lines = [remark(self._title(count, place)), loss_line(traced_step, place, concealed)]
        parameter = None
        if node.layer == INPUT:
            lines.append(remark("Select an edge, or a later node, to see its chain."))
        else:
            first = Parameter(node, source_of(graph, graph.index(node.layer), 0))
            parameter = document.selected_parameter or first
            lines += chain_lines(traced_step, parameter, place, concealed)
        if "Every δ" in unfolded:
            per_line = max(3, self.width() // look.px(84))
            lines.append(deltas_line(traced_step, place, per_line, concealed))
        if parameter and "Finite difference" in unfolded:
            lines.append(finite_difference_line(traced_step, parameter, concealed))
        if parameter and "Update" in unfolded:
            lines += self._update(traced_step, parameter)
        return lines

    def _title(self, count: int, place: int) -> str:
        snapshot, picked = self._document.snapshot, self._document.probe.row
        if self._source() != "probe":
            title = f"At {moment(snapshot)}, over N = {counted(count, 'row')}."
            return f"{title} x, y, t, g and δ are those of row {place + 1}." if count > 1 else title
        title = f"For the probe alone (N = 1), at {moment(snapshot)}."
        if picked is not None:
            return f"{title} It is on row {picked + 1:,}."
        if snapshot.setup.dataset:
            return f"{title} Pick a data row for a true t."
        return title

    def _update(self, traced_step: TracedStep, parameter: Parameter) -> Lines:
        document, project = self._document, self._worksheet.project
        setup, count = project.setup, len(traced_step.rows.examples)
        if setup.uses_curvature and setup.equations:
            solver = (
                "The equation's solver steps on points and weights of its own, not on this cost."
            )
            return [remark(solver)]
        if (
            setup.uses_curvature
            and (count + setup.graph.length) * setup.graph.length**2 > _MOST_WORK
        ):
            return [remark("The step is too much to work out here.")]
        rate = setup.training.optimizer.rate
        if rate and setup.trainable:
            rate = project.trainer.rate
        change = traced_step.change(parameter, project.state, rate)
        real = (
            self._source() == "batch" or steps_by_hand(document) or _is_only_row(traced_step, setup)
        )
        step, concealed = project.state.steps + 1, document.staging.concealed
        return update_lines(traced_step, parameter, change, rate, step, real, concealed)


def _is_only_row(traced_step: TracedStep, setup: Setup) -> bool:
    """Whether the worked row is all that a step trains on, as in a textbook's example."""
    dropout = any(layer.dropout for layer in setup.graph.layers)
    if not setup.dataset or setup.train_rows != 1 or setup.physics or dropout:
        return False
    worked, trained = traced_step.examples, setup.dataset.examples("train", setup.dtype)
    assert trained is not None
    return np.array_equal(worked.x, trained.x) and np.array_equal(worked.t, trained.t)
