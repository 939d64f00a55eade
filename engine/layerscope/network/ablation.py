"""A network with some of its nodes switched off."""

from collections.abc import Iterable

from layerscope.network.network import Network


def ablated(network: Network, nodes: Iterable[tuple[int, int]], member: int = 0) -> Network:
    """A copy in which no layer hears these (layer id, node): their outgoing weights are zero."""
    result = network.copy()
    weights = result.member(member).weights
    for layer, node in nodes:
        for index, sources in enumerate(network.graph.sources):
            if layer in sources:
                weights[index][sources[layer]][node] = 0
    return result
