"""Loss and accuracy over fixed rows, with dropout off and without penalties."""

import math
from collections.abc import Callable

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.network.passes import Workspace, comfortable_rows
from layerscope.training.examples import EVEN_ODDS, Examples, classes_of
from layerscope.training.objective import DataLoss


class Evaluation:
    def __init__(
        self, network: Network, examples: Examples, loss: str, threshold: float = EVEN_ODDS
    ) -> None:
        self._examples, self._threshold = examples, threshold
        parts = math.ceil(len(examples) / comfortable_rows(network.graph, network.members))
        self._space = space = Workspace(
            network.graph, network.parameters, math.ceil(len(examples) / parts)
        )
        self._t = space.buffer(network.graph.outputs)
        self._loss = DataLoss(loss, space, self._t, len(examples))
        self._loaded = -1

    def measure(self, out: Array, yield_control: Callable[[], None] | None = None) -> None:
        """Write each member's loss into out[0], and if the targets are classes its accuracy."""
        examples, space = self._examples, self._space
        total: Array | float = 0.0
        right = 0.0
        for start in range(0, len(examples), space.rows):
            if start and yield_control:
                yield_control()
            count = min(space.rows, len(examples) - start)
            part = slice(start, start + count)
            if start != self._loaded:
                self._loaded = start
                space.x_and_one[..., :count, :] = examples.x_and_one[part]
                self._t[..., :count, :] = examples.t[part]
            space.forward.run()
            weights = None if examples.weights is None else examples.weights[part]
            total += self._loss.value(weights, count)
            if examples.classes is not None:
                chosen = classes_of(space.output[..., :count, :], self._threshold)
                right += (chosen == examples.classes[part]).sum(-1)
        out[0] = total
        if examples.classes is not None:
            out[1] = right / len(examples)
