"""Commands that change the layers."""

from dataclasses import replace
from typing import Any

from layerscope.analysis.node_sum import Parameter
from layerscope.network.layer import Layer
from layerscope.settings import differences
from layerscope_app.document.document import Document
from layerscope_app.words import layer_name


def layer_of(document: Document, layer_id: int) -> Layer:
    graph = document.setup.graph
    return graph.layers[graph.index(layer_id)]


def change_layer(document: Document, layer_id: int, what: str = "", **values: Any) -> None:
    old = layer_of(document, layer_id)
    what = what or ", ".join(differences(old, replace(old, **values)))
    label = f"{layer_name(document.setup.graph, layer_id)}: {what}"
    document.reshape(label, document.setup.with_layer(layer_id, **values))


def insert_layer(document: Document, index: int) -> None:
    """The new layer is like its hidden neighbour."""
    graph = document.setup.graph
    hidden = graph.layers[:-1]
    index = min(index, len(hidden))  # the button may be a frame behind
    like = hidden[max(0, index - 1)] if hidden else Layer(4, "tanh")
    layers = list(graph.layers)
    layers.insert(index, Layer(like.size, like.activation, id=max(graph.ids) + 1))
    document.reshape("Add a layer", document.setup.with_layers(layers))


def remove_layer(document: Document, layer_id: int) -> None:
    setup = document.setup
    layers = [layer for layer in setup.graph.layers if layer.id != layer_id]
    document.reshape(f"Remove {layer_name(setup.graph, layer_id)}", setup.with_layers(layers))


def move_layer(document: Document, layer_id: int, direction: int) -> None:
    setup = document.setup
    layers, index = list(setup.graph.layers), setup.graph.index(layer_id)
    layers.insert(index + direction, layers.pop(index))
    document.reshape(f"Move {layer_name(setup.graph, layer_id)}", setup.with_layers(layers))


def set_skip(document: Document, layer_id: int, source: int, wanted: bool) -> None:
    skips = {*layer_of(document, layer_id).skips, source} - (set() if wanted else {source})
    what = (
        f"{'Add' if wanted else 'Remove'} the skip from {layer_name(document.setup.graph, source)}"
    )
    change_layer(document, layer_id, what, skips=tuple(skips))


def toggle_cut(document: Document, edge: Parameter) -> None:
    if not edge.exists(document.setup.graph):
        return
    cuts = set(layer_of(document, edge.to.layer).cuts)
    what = "Restore an edge" if edge.as_cut in cuts else "Cut an edge"
    change_layer(document, edge.to.layer, what, cuts=tuple(cuts ^ {edge.as_cut}))
