"""Single weights and biases by name, and a node's sum term by term."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from layerscope.analysis.quantities import read_by
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT
from layerscope.network.network import Network, Signals


@dataclass(frozen=True)
class NodeRef:
    layer: int
    """The layer's id."""
    node: int

    def exists(self, graph: Graph) -> bool:
        return self.node < graph.sizes.get(self.layer, 0)


@dataclass(frozen=True)
class Parameter:
    """The weight from `source` to `to`, or the bias of `to` if there is no source."""

    to: NodeRef
    source: NodeRef | None = None

    def exists(self, graph: Graph) -> bool:
        if self.to.layer == INPUT or not self.to.exists(graph):
            return False
        index = graph.index(self.to.layer)
        if self.source is None:
            return graph.layers[index].bias
        return graph.has_edge(index, self.source.layer, self.source.node, self.to.node)

    @property
    def as_cut(self) -> tuple[int, int, int] | None:
        return (self.source.layer, self.source.node, self.to.node) if self.source else None

    def is_cut(self, graph: Graph) -> bool:
        return self.as_cut in graph.layers[graph.index(self.to.layer)].cuts

    def row(self, graph: Graph) -> int:
        """Its row in the layer's W, or −1 for the bias."""
        if self.source is None:
            return -1
        rows = graph.sources[graph.index(self.to.layer)][self.source.layer]
        return int(rows.start) + self.source.node

    def place(self, graph: Graph) -> int:
        """In the flat array of parameters."""
        return int(self.among(graph, graph.blocks(np.arange(graph.length))))

    def block(self, graph: Graph, flat: Array, shape: tuple[int, ...]) -> Array:
        """The view of W or b in a flat array that starts here, cut off at the matrix's edges."""
        whole, (rows, columns) = graph.blocks(flat)[graph.index(self.to.layer)], shape
        matrix = whole[self.row(graph) : -1] if self.source else whole[-1:]
        return matrix[:rows, self.to.node : self.to.node + columns]

    def among(self, graph: Graph, blocks: Sequence[Array]) -> float:
        return float(blocks[graph.index(self.to.layer)][self.row(graph), self.to.node])

    def value(self, network: Network) -> float:
        return self.among(network.graph, network.graph.blocks(network.parameters))


@dataclass(frozen=True)
class Summand:
    parameter: Parameter
    weight: float
    signal: float


@dataclass(frozen=True)
class NodeSum:
    """z = Σ weight · signal + rest + bias, for the first row of some signals."""

    terms: list[Summand]
    left_out: int
    rest: float
    bias: float | None
    z: float
    y: float


def node_sum(network: Network, signals: Signals, node: NodeRef, most: int) -> NodeSum:
    """Past `most` terms, the largest are kept and the rest added up."""
    graph = network.graph
    index = graph.index(node.layer)
    weights = network.weights[index][:, node.node].astype(np.float64)
    read = read_by(network, signals, index)[0]
    order = np.argsort(-np.abs(weights * np.nan_to_num(read).clip(-1e30, 1e30)), kind="stable")
    terms = [
        Summand(
            Parameter(node, source_of(graph, index, row)), float(weights[row]), float(read[row])
        )
        for row in sorted(order[:most].tolist())
    ]
    with np.errstate(all="ignore"):
        rest = float(weights[order[most:]] @ read[order[most:]])
    return NodeSum(
        terms,
        len(order[most:]),
        rest,
        float(network.biases[index][node.node]) if graph.layers[index].bias else None,
        float(signals.z[index][0, node.node]),
        float(signals.y[index][0, node.node]),
    )


def source_of(graph: Graph, index: int, row: int) -> NodeRef:
    """The node that feeds a row of a layer's W."""
    return next(
        NodeRef(source, row - rows.start)
        for source, rows in graph.sources[index].items()
        if row < rows.stop
    )


def parameters_of(graph: Graph) -> Iterator[Parameter]:
    """From the output layer back: each node's weights, and then its bias."""
    for index in reversed(range(len(graph.layers))):
        for node in range(graph.layers[index].size):
            to = NodeRef(graph.ids[index + 1], node)
            sources = (source_of(graph, index, row) for row in range(graph.fan_ins[index]))
            for each in map(partial(Parameter, to), chain(sources, [None])):
                if each.exists(graph) and not each.is_cut(graph):
                    yield each


def strongest(weights: Array, most: int) -> Array:
    """The flat places of the `most` largest weights by size, weakest first."""
    flat = weights.ravel()
    places = np.arange(flat.size) if flat.size <= 64 * most else _candidates(flat, most)
    if len(places) > most:
        places = places[np.argpartition(np.abs(flat[places]), -most)[-most:]]
    found: Array = places[np.argsort(np.abs(flat[places]), kind="stable")]
    return found


def _candidates(flat: Array, most: int) -> Array:
    """A sample's `most`-th largest is no larger than the whole's, and far quicker to find."""
    sampled = np.argpartition(np.abs(flat[::61]), -most)[-most:] * 61
    floor, stride = np.abs(flat[sampled]).min(), 2**16
    starts = range(0, flat.size, stride)
    above = [
        start + np.flatnonzero(np.abs(flat[start : start + stride]) > floor) for start in starts
    ]
    return np.concatenate([sampled[np.abs(flat[sampled]) == floor], *above])


def activation_around(
    network: Network, signals: Signals, node: NodeRef
) -> tuple[Array, Array, tuple[float, float, float]]:
    """A node's f over a range of z about zero, and its own z, y and f′(z).

    Under softmax the layer's other nodes keep their z.
    """
    index = network.graph.index(node.layer)
    layer, row = network.layers[index], signals.z[index][0].astype(np.float64)
    z, others = float(row[node.node]), np.delete(row, node.node)
    with np.errstate(all="ignore"):
        shift = np.logaddexp.reduce(others, initial=-1e3) if layer.activation == "softmax" else 0
        zs = np.linspace(-1, 1, 81) * np.ceil(max(4, 1.2 * abs(z)))
    ys, slopes = ACTIVATIONS[layer.activation].curve(np.append(zs, z) - shift, layer.alpha)
    return zs, ys[:-1], (z, float(ys[-1]), float(slopes[-1]))
