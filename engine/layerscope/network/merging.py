"""An ensemble as one wider network, whose last layer takes the mean of the members' sums."""

from dataclasses import replace

import numpy as np

from layerscope import limits
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT
from layerscope.network.network import Network


def can_merge(graph: Graph, members: int) -> bool:
    return members**2 * graph.length <= limits.PARAMETERS.most and all(
        layer.activation != "softmax" and layer.size * members <= limits.NODES.most
        for layer in graph.layers[:-1]
    )


def merged(ensemble: Network) -> Network:
    """Each hidden layer holds the members' nodes side by side, with no edge between members."""
    graph, members = ensemble.graph, ensemble.members
    *hidden, output = (replace(layer, cuts=()) for layer in graph.layers)
    wide = Graph(graph.inputs, (*(replace(x, size=x.size * members) for x in hidden), output))
    network = Network.around(wide, np.zeros(wide.length, ensemble.dtype))
    blocks = zip(graph.blocks(ensemble.parameters), wide.blocks(network.parameters), strict=True)
    for index, (stacked, into) in enumerate(blocks):
        last, size = index == len(hidden), graph.layers[index].size
        for member, block in enumerate(stacked / members if last else stacked):
            nodes = slice(None) if last else slice(member * size, (member + 1) * size)
            into[-1, nodes] += block[-1]
            for source, rows in graph.sources[index].items():
                first = wide.sources[index][source].start
                first += 0 if source == INPUT else member * graph.sizes[source]
                into[first : first + graph.sizes[source], nodes] += block[rows]
    return network
