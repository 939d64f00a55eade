"""The one forward and the one backward pass, recorded as plans over a caller's workspace.

The bias is a weight from a fixed input of 1: what a layer reads ends in a column of ones and its
block of parameters ends in the row b, so one product gives yW + b and another both gradients.
Every array may have a leading axis of ensemble members.
"""

from dataclasses import dataclass, field

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS, Back
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT
from layerscope.network.plan import Plan


@dataclass
class Stage:
    """One layer's signals for a batch."""

    block: Array
    read: Array
    z: Array
    y: Array
    mask: Array | None
    back: Back
    g: Array = field(init=False)
    delta: Array = field(init=False)
    """`g` and `delta` exist once the backward pass is recorded."""


class Workspace:
    """Buffers for `rows` rows. Fill `x`, and `masks` if dropout is on, then run `forward`."""

    def __init__(self, graph: Graph, parameters: Array, rows: int, dropout: bool = False) -> None:
        members = len(np.atleast_2d(parameters))
        limits.SIGNALS.check(members * rows * graph.nodes, f"A batch of {rows:,} rows")
        self.graph = graph
        self.rows = rows
        self._parameters = parameters
        self.x_and_one = np.ones((*parameters.shape[:-1], rows, graph.inputs + 1), parameters.dtype)
        self.x = self.x_and_one[..., :-1]
        self.stages: list[Stage] = []
        self.forward = self._record_forward(dropout)

    @property
    def output(self) -> Array:
        return self.stages[-1].y

    def buffer(self, nodes: int) -> Array:
        """Rows × nodes, stored node by node so that y stays contiguous beside its ones."""
        by_node = np.ones((nodes, *self._parameters.shape[:-1], self.rows), self._parameters.dtype)
        return by_node.T if by_node.ndim == 2 else by_node.transpose(1, 2, 0)

    def _record_forward(self, dropout: bool) -> Plan:
        do, graph = Plan(), self.graph
        sent = {INPUT: self.x_and_one}
        for index, block in enumerate(graph.blocks(self._parameters)):
            layer = graph.layers[index]
            read = self._side_by_side(do, sent, index)
            sent[graph.ids[index + 1]] = y_and_one = self.buffer(layer.size + 1)
            mask = self.buffer(layer.size) if dropout and layer.dropout else None
            y = y_and_one[..., :-1] if mask is None else self.buffer(layer.size)
            z = y if layer.activation == "linear" else self.buffer(layer.size)

            do.product(read, block, out=z)  # zˡ = yˡ⁻¹ Wˡ + bˡ
            back = ACTIVATIONS[layer.activation].rule(do, z, y, layer.effective_alpha)  # yˡ = f(zˡ)
            if mask is not None:
                do(np.multiply, y, mask, out=y_and_one[..., :-1])
            self.stages.append(Stage(block, read, z, y, mask, back))
        return do

    def _side_by_side(self, do: Plan, sent: dict[int, Array], index: int) -> Array:
        sources = self.graph.sources[index]
        if len(sources) == 1:
            return sent[self.graph.ids[index]]
        read = self.buffer(self.graph.fan_ins[index] + 1)
        for source, columns in sources.items():
            do.copy(sent[source][..., :-1], out=read[..., columns])
        return read

    def backward(
        self, do: Plan, start: Array, gradient: Array, *, at_z: bool = False, add: bool = False
    ) -> None:
        """Record ∂C/∂W and ∂C/∂b into the flat `gradient`, or on top of it with `add`.

        `start` is the output layer's g = ∂C/∂y, or its δ = ∂C/∂z with `at_z`.
        """
        graph = self.graph
        into = np.empty_like(gradient) if add else gradient
        blocks = graph.blocks(into)
        g = {graph.ids[-1]: start}
        for index, stage in reversed(list(enumerate(self.stages))):
            mine = g[graph.ids[index + 1]]
            if stage.mask is not None:
                do(np.multiply, mine, stage.mask, out=mine)
            delta = mine if at_z and mine is start else stage.back(do, mine)  # δˡ = gˡ ⊙ f′(zˡ)
            stage.g, stage.delta = mine, delta
            do.product(stage.read.mT, delta, out=blocks[index])  # ∂C/∂Wˡ = (yˡ⁻¹)ᵀ δˡ

            for source, rows in graph.sources[index].items():  # g = δ Wᵀ, summed over the readers
                if source != INPUT:
                    share = self.buffer(graph.sizes[source])
                    do.product(delta, stage.block[..., rows, :].mT, out=share)
                    g[source] = do(np.add, g[source], share, out=share) if source in g else share
        if add:
            do(np.add, gradient, into, out=gradient)


def comfortable_rows(graph: Graph, members: int = 1) -> int:
    """How many rows to pass at once where any number would do: quick, and a few megabytes."""
    return max(32, min(2048, min(2**19 // graph.nodes, 2**29 // graph.length) // members))


def quickest_rows(graph: Graph, members: int = 1) -> int:
    """Likewise, where only speed counts. BLAS rearranges the weights for every product, which
    takes a large network's time unless each product has many rows."""
    return max(comfortable_rows(graph, members), min(1024, 2**23 // graph.nodes) // members)
