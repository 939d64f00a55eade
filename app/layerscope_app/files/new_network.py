"""File ▸ New network: a line that asks for the sizes."""

from PySide6.QtWidgets import QLineEdit, QWidget

from layerscope.errors import LayerscopeError
from layerscope_app.controls.widgets import Popup, button, column, explained, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits import data_edits


def ask_for_sizes(document: Document, anchor: QWidget) -> None:
    tip = "The number of inputs, then of nodes in each layer, such as 3-100-2. It needs no data."
    sizes = explained(QLineEdit("2-3-1"), "Sizes", tip)
    message = label(tip, "muted", wrap=True)
    message.setFixedWidth(330)

    def create() -> None:
        try:
            data_edits.new_network(document, sizes.text())
        except LayerscopeError as error:
            message.setText(str(error))
            popup.adjustSize()
        else:
            popup.close()

    sizes.returnPressed.connect(create)
    create_button = button(
        "Create", "Replace the network. Undo brings the old one back.", create, "primary"
    )
    popup = Popup(
        anchor, column(label("New network", "heading"), row(sizes, create_button), message)
    )
    popup.open_under(anchor)
    sizes.selectAll()
