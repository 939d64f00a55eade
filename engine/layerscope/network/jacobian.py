"""Each row's derivatives by the parameters, from the one backward pass."""

from collections.abc import Iterator

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.network.passes import Workspace
from layerscope.network.plan import Plan

_VALUES_AT_ONCE = 2**19


class Jacobian:
    """For one network's live parameters, over blocks of at most `rows` rows.

    With `at_z`, the output layer's z is differentiated, and not its y. With `last_layer`, only
    that layer's parameters count.
    """

    def __init__(
        self, network: Network, rows: int, at_z: bool = False, last_layer: bool = False
    ) -> None:
        graph = network.graph
        self._first = len(graph.layers) - 1 if last_layer else 0
        self.length = sum(each.size for each in graph.blocks(network.parameters)[self._first :])
        most = max(32, _VALUES_AT_ONCE // max(self.length, graph.nodes))
        size = -(-rows // -(-rows // most))  # blocks of equal size
        self._space = space = Workspace(graph, network.parameters, size)
        self.output = space.stages[-1].z if at_z else space.output
        self.y = space.output
        self._seed, self._gradient = space.buffer(graph.outputs), np.empty_like(network.parameters)
        self._back = Plan()
        space.backward(self._back, self._seed, self._gradient, at_z=at_z)
        self._matrix = np.empty((self.length, size))

    def blocks(self, x: Array) -> Iterator[tuple[slice, int]]:
        """Load each block of `x` in turn. Gives its rows, and how many they are."""
        space = self._space
        for start in range(0, len(x), space.rows):
            part = x[start : start + space.rows]
            space.x[: len(part)] = part
            yield slice(start, start + len(part)), len(part)

    def forward(self) -> None:
        self._space.forward.run()

    def summed(self, seed: Array) -> Array:
        """Σ over the rows of ∂(seed · output)/∂θ, after `forward`. `seed` is rows × outputs."""
        self._seed[: len(seed)], self._seed[len(seed) :] = seed, 0
        self._back.run()
        return self._gradient

    def by_row(self, seed: Array) -> Array:
        """Parameters × rows: the same before the sum. The next call overwrites it."""
        self.summed(seed)
        start = 0
        for stage in self._space.stages[self._first :]:
            block = self._matrix[start : start + stage.block.size].reshape(*stage.block.shape, -1)
            np.multiply(stage.read.T[:, None], stage.delta.T, out=block)  # ∂/∂wᵢⱼ = yᵢ δⱼ
            start += stage.block.size
        return self._matrix[:, : len(seed)]
