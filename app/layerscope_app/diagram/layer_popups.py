"""What opens under a column's title: a layer's rarer settings, or the derived inputs."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from layerscope.formulas.formula import FUNCTIONS
from layerscope.formulas.parsing import quoted
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import Layer
from layerscope.settings import Spec, specs
from layerscope_app.controls.fields import Field, field
from layerscope_app.controls.widgets import (
    Item,
    Popup,
    as_caption,
    button,
    column,
    explained,
    form,
    label,
    row,
)
from layerscope_app.document.document import Document
from layerscope_app.document.edits import layer_edits
from layerscope_app.document.edits.data_edits import toggle_derived
from layerscope_app.words import layer_name, pretty


def _layer(document: Document, layer_id: int) -> Layer:
    """A control may outlive its layer by a frame."""
    present = layer_id in document.setup.graph.ids
    return layer_edits.layer_of(document, layer_id) if present else Layer(1)


def layer_field(document: Document, layer_id: int, name: str) -> Field:
    def read() -> object:
        layer = _layer(document, layer_id)
        return layer.effective_alpha if name == "alpha" else getattr(layer, name)

    def write(value: object) -> None:
        if layer_id in document.setup.graph.ids:
            layer_edits.change_layer(document, layer_id, "", **{name: value})

    return field(document, specs(Layer)[name], read, write)


def _tick(
    document: Document, text: str, tip: str, read: Callable[[], bool], write: Callable[[bool], None]
) -> QWidget:
    box = field(document, Spec(text, tip, bool), read, write)
    box.setProperty("text", as_caption(text))
    return box


def open_layer_options(document: Document, layer_id: int, owner: QWidget, anchor: QWidget) -> None:
    graph = document.setup.graph
    index, hidden = graph.index(layer_id), layer_id != graph.ids[-1]
    names = [name for name in specs(Layer) if hidden or name not in ("size", "dropout")]
    names = [name for name in names if name not in document.setup.training.optimizer.ignores]
    fields = {name: layer_field(document, layer_id, name) for name in names}
    settings = form(*fields.values())

    def show_alpha() -> None:
        has_alpha = ACTIVATIONS[_layer(document, layer_id).activation].alpha is not None
        settings.setRowVisible(fields["alpha"], has_alpha)

    def closing(edit: Callable[[], None]) -> Callable[[], None]:
        def act() -> None:
            popup.close()
            with document.notices.refusing():
                edit()

        return act

    items: list[Item] = [label(layer_name(graph, layer_id), "heading"), settings]
    if index:
        skips = QGridLayout()
        for place, source in enumerate(graph.ids[:index]):
            tick = _tick(
                document,
                layer_name(graph, source),
                "A skip connection: this layer reads that one too, beside the layer before it.",
                partial(lambda source: source in _layer(document, layer_id).skips, source),
                partial(layer_edits.set_skip, document, layer_id, source),
            )
            skips.addWidget(tick, *divmod(place, 2 if index < 20 else 6))
        items += [4, label("Skip connections from", "muted"), skips]
    add = closing(partial(layer_edits.insert_layer, document, index))
    buttons = [button("Add before", "Add a hidden layer before this one.", add)]
    if hidden:
        for arrow, way, direction in (("←", "left", -1), ("→", "right", 1)):
            move = closing(partial(layer_edits.move_layer, document, layer_id, direction))
            buttons.append(button(arrow, f"Move this layer {way}.", move, "small", f"Move {way}"))
            buttons[-1].setEnabled(0 <= index + direction < len(graph.layers) - 1)
        remove = closing(partial(layer_edits.remove_layer, document, layer_id))
        buttons.append(button("Remove", "Remove this layer. Undo brings it back.", remove))
    popup = Popup(owner, column(*items, 4, row(*buttons)))
    popup.close_when(document.setup_changed, lambda: document.setup.graph.ids != graph.ids)
    fields["activation"].activated.connect(show_alpha)  # type: ignore[union-attr]
    show_alpha()
    popup.open_under(anchor)


def open_derived_inputs(document: Document, owner: QWidget, anchor: QWidget) -> None:
    preparation = document.setup.preparation

    def present() -> list[str]:
        return [variable.name for variable in document.setup.preparation.derived]

    inputs = [
        preparation.inputs[axis] for axis in document.probe.axes if axis < len(preparation.inputs)
    ]
    names = [quoted(variable.name) for variable in inputs if variable.categories is None]
    offered = [f"{name}^2" for name in names] + [f"{a}*{b}" for a, b in combinations(names, 2)]
    offered += [f"sin({name})" for name in names]
    ticks = [
        _tick(
            document,
            pretty(formula)[:60],
            "One more input node, worked out from the others.",
            partial(lambda formula: formula in present(), formula),
            partial(lambda formula, _: toggle_derived(document, formula), formula),
        )
        for formula in dict.fromkeys(offered + present())
    ]
    tip = (
        f"Use + - * / ^ and {', '.join(FUNCTIONS)}. "
        'Put a name with spaces in double quotes, as in "body mass".'
    )
    typed = explained(QLineEdit(placeholderText="or type a formula"), "Formula", tip)

    def add() -> None:
        formula = typed.text().strip()
        with document.notices.refusing():
            if formula and formula not in present():
                document.setup.preparation.deriving((formula,), None, scaled=False)  # a dry run
                toggle_derived(document, formula)
            popup.close()

    typed.returnPressed.connect(add)
    popup = Popup(owner, column(label("Derived inputs", "heading"), *ticks, 4, typed))
    popup.open_under(anchor)
