"""The curvature of the data loss, from first derivatives alone: JᵀJ for a sum of squares.

All is for the loss summed over the rows, and halved if it is a square: `scale` times the mean loss.
"""

from collections.abc import Callable

import numpy as np

from layerscope.arrays import Array
from layerscope.network.jacobian import Jacobian
from layerscope.network.network import Network
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES

_NUDGE = 0.1
"""Of a step, for the second derivative along it."""


class GaussNewton:
    def __init__(
        self, network: Network, examples: Examples, loss: str, last_layer: bool = False
    ) -> None:
        self._network, self._examples, self._loss = network, examples, LOSSES[loss]
        self.jacobian = Jacobian(network, len(examples), self._loss.at_z, last_layer)
        factor = self._loss.slope_factor * self._loss.factor(network.graph.outputs)
        self.scale = len(examples) / factor

    def matrix(self, between_blocks: Callable[[], None] | None = None) -> Array:
        """At the network's parameters. It is summed in blocks, so the rows cost no memory."""
        jacobian = self.jacobian
        total = np.zeros((jacobian.length, jacobian.length))
        for rows, count in jacobian.blocks(self._examples.x):
            jacobian.forward()
            for root in self._roots(rows, count):
                if between_blocks:
                    between_blocks()
                by_row = jacobian.by_row(root)
                total += by_row @ by_row.T
        return total

    def bend(self, theta: Array, step: Array) -> Array:
        """Jᵀ r″, where r″ is the second derivative of the outputs along `step`."""
        jacobian, total = self.jacobian, np.zeros(len(theta))
        for rows, count in jacobian.blocks(self._examples.x):
            second = np.zeros(jacobian.output[:count].shape)
            for nudge, weight in ((_NUDGE, 1), (-_NUDGE, 1), (0, -2)):
                self._network.parameters[...] = theta + nudge * step
                jacobian.forward()
                second += weight / _NUDGE**2 * jacobian.output[:count]
            roots = self._roots(rows, count)
            total += jacobian.summed(np.sum([r * np.vecdot(r, second)[:, None] for r in roots], 0))
        return total

    def _roots(self, rows: slice, count: int) -> list[Array]:
        activation, weights = self._network.layers[-1].activation, self._examples.weights
        roots = self._loss.curvature_roots(self.jacobian.y[:count], activation)
        return roots if weights is None else [root * np.sqrt(weights[rows]) for root in roots]
