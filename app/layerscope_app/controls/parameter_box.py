"""A field for one weight or bias, which follows it through training."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import Parameter
from layerscope.settings import Spec
from layerscope_app.controls.fields import NumberBox
from layerscope_app.controls.widgets import Popup, form
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look
from layerscope_app.words import fixed


class _FieldPopup(Popup):
    tabbed = Signal()

    def focusNextPrevChild(self, forward: bool) -> bool:
        if forward:
            self.tabbed.emit()
        return True


def parameter_box(
    document: Document, name: str, which: Callable[[], Parameter | None]
) -> NumberBox:
    def read() -> float:
        parameter, network = which(), document.snapshot.model.network
        return parameter.value(network) if parameter and parameter.exists(network.graph) else 0.0

    def write(value: float) -> None:
        if parameter := which():
            document.set_value(parameter, value)

    spec = Spec(name, "Type a value, or drag it up and down in the diagram.")
    box = NumberBox(document, spec, read, write, 0.1, lambda value: fixed(value, 4))
    box.setFixedWidth(look.px(90))
    document.frame.connect(box.refresh)
    return box


def type_parameter(
    document: Document,
    parameter: Parameter,
    owner: QWidget,
    point: QPointF,
    onward: Callable[[], None] | None = None,
) -> None:
    """A field that opens at a point of the owner. Tab closes it, and goes `onward`."""
    if not parameter.exists(document.snapshot.setup.graph):
        return
    box = parameter_box(document, "Weight" if parameter.source else "Bias", lambda: parameter)
    popup = _FieldPopup(owner, form(box))
    box.editingFinished.connect(popup.close)
    popup.tabbed.connect(box.editingFinished)
    if onward:
        popup.tabbed.connect(onward)
    popup.move(owner.mapToGlobal(point.toPoint()))
    popup.show()
    box.setFocus()
    box.selectAll()
