"""Typing or pasting X, the targets, and a layer's W and b."""

from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QWidget

from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.data.blocks_of_text import as_text, from_text
from layerscope.errors import LayerscopeError
from layerscope_app.controls.widgets import Popup, button, column, explained, label, row
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

_MOST_SHOWN = 2000
_TIP = (
    "A line for each row, with spaces or tabs between the numbers. Values are as the "
    "network sees them, after any scaling."
)


def ask_for_numbers(document: Document, index: int, anchor: QWidget) -> None:
    network, (x, t) = document.snapshot.model.network, document.worksheet.typed
    present = {"X": x, "T": t, "W": network.weights[index], "b": network.biases[index][None]}
    grid, boxes = QGridLayout(), {}
    for place, (name, values) in enumerate(present.items()):
        boxes[name] = box = explained(
            QPlainTextEdit(tabChangesFocus=True), f"Numbers of {name}", _TIP
        )
        box.setPlainText(
            as_text(values.round(6)).replace("\t", "  ") if values.size <= _MOST_SHOWN else ""
        )
        box.setFixedSize(look.px(250), look.px(92))
        shape = (
            f"N × {values.shape[1]}"
            if name in "XT"
            else f"{len(values)} × {values.shape[1]}, of layer {index + 1}"
        )
        grid.addLayout(column(label(f"{name}: {shape}", "note"), box, spacing=2), *divmod(place, 2))
    before = {name: box.toPlainText() for name, box in boxes.items()}
    message = label(role="problem", wrap=True)

    def apply() -> None:
        """Every box is checked before anything changes."""
        try:
            typed = {
                n: from_text(box.toPlainText())
                for n, box in boxes.items()
                if box.toPlainText() != before[n]
            }
            for name in typed.keys() & {"W", "b"}:
                if typed[name].shape != present[name].shape:
                    raise LayerscopeError("{} must be {} × {}.".format(name, *present[name].shape))
            if typed.keys() & {"X", "T"}:
                document.worksheet.type_rows(typed.get("X", x), typed.get("T"))
            node = NodeRef(network.graph.ids[index + 1], 0)
            for name, source in (("W", source_of(network.graph, index, 0)), ("b", None)):
                if name in typed:
                    document.set_value(Parameter(node, source), typed[name], gesture=typed)
        except LayerscopeError as error:
            message.setText(str(error))
        else:
            popup.close()

    popup = Popup(
        anchor, column(grid, row(message, button("Apply", "Use these numbers.", apply, "primary")))
    )
    popup.open_under(anchor)
