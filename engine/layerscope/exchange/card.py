"""What an exported file says about its model, so that it opens here again as it was."""

from collections.abc import Callable, Iterator
from typing import Literal

import msgspec
import numpy as np

from layerscope.arrays import Array
from layerscope.model.model import Model
from layerscope.model.preparation import Preparation
from layerscope.network.graph import Graph
from layerscope.network.network import Network
from layerscope.settings import ENSEMBLE

KEY = "layerscope"


class _Card(msgspec.Struct):
    graph: Graph
    preparation: Preparation
    dtype: Literal["float32", "float64"]
    ensemble: int


def card_of(model: Model) -> str:
    network = model.network
    card = _Card(network.graph, model.preparation, str(network.dtype), network.members)  # type: ignore[arg-type]
    return msgspec.json.encode(card).decode()


def tensors(network: Network) -> Iterator[tuple[str, Array]]:
    """Views of the parameters, as a torch.nn.Sequential of layers and activations has them."""
    for member in range(network.members):
        blocks = network.graph.blocks(network.member(member).parameters)
        for index, (layer, block) in enumerate(zip(network.layers, blocks, strict=True)):
            name = tensor_name(network, member, index)
            yield f"{name}.weight", block[:-1].T
            if layer.bias:
                yield f"{name}.bias", block[-1]


def tensor_name(network: Network, member: int, index: int) -> str:
    prefix = f"{member}." if network.members > 1 else ""
    return f"{prefix}{2 * index}"


def model_from(text: str, tensor: Callable[[str], Array]) -> Model:
    """Raises ValueError or KeyError if the card and the tensors do not fit."""
    card = msgspec.json.decode(text, type=_Card)
    graph, members = card.graph, ENSEMBLE.check(card.ensemble)
    graph.check_members(members)
    card.preparation.check(graph)
    shape = (members, graph.length) if members > 1 else (graph.length,)
    network = Network.around(graph, np.zeros(shape, card.dtype))
    for name, view in tensors(network):
        values = tensor(name)
        if values.shape != view.shape or not np.isfinite(values).all():
            raise ValueError(f"{name} has the wrong shape, or is not finite")
        view[...] = values
    return Model(card.preparation, network)
