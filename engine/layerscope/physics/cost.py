"""The terms at work on one network: a trainer's extra cost."""

from collections.abc import Sequence

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.network.passes import Workspace
from layerscope.network.plan import Plan
from layerscope.physics.settings import Physics
from layerscope.physics.terms import Terms
from layerscope.training.history import TERM

POINTS = 64
"""Drawn afresh for each step."""


class PhysicsCost:
    def __init__(self, physics: Physics, terms: Terms, network: Network) -> None:
        self._terms, self.draws = terms, POINTS
        self.names = tuple(TERM + term.formula for term in physics.terms)
        self.weights = np.array([term.weight for term in physics.terms])
        self.ramps = bool(physics.differential(terms.preparation))
        self._shares = np.empty((network.members, POINTS))
        self._fixed = terms.collocation.picked(np.full_like(self._shares, 0.5), 1)
        self._fixed_inputs = terms.inputs(self._fixed)
        self._space = Workspace(network.graph, network.parameters, POINTS * len(terms.shifts))
        self._g = self._space.buffer(network.graph.outputs)
        self._gradient, self._back = np.empty_like(network.parameters), Plan()
        self._space.backward(self._back, self._g, self._gradient)

    def add_gradient(
        self, gradient: Array, streams: Sequence[np.random.Generator], ramp: float
    ) -> Array:
        """Zero solves many equations. So as not to fall there, the terms start weak and near
        the data, and come in from there."""
        for each, out in zip(streams, self._shares, strict=True):
            each.random(out=out)
        ramp = ramp if self.ramps else 1
        at = self._terms.collocation.picked(self._shares, ramp)
        weights = self.weights * min(1, 1e-4 + (4 * ramp) ** 2)
        y = self._outputs(self._terms.inputs(at))
        g = np.zeros(y.shape)
        with np.errstate(all="ignore"):
            costs: Array = weights @ self._terms.costs(at, y, weights, g)
        self._g[...] = g.reshape(self._g.shape)
        self._back.run()
        gradient += self._gradient
        return costs

    def measure(self) -> Array:
        with np.errstate(all="ignore"):
            return self._terms.costs(self._fixed, self._outputs(self._fixed_inputs), self.weights)

    def _outputs(self, inputs: Array) -> Array:
        space = self._space
        space.x[...] = inputs.reshape(space.x.shape)
        space.forward.run()
        return space.output.reshape(len(self._shares), len(self._terms.shifts), POINTS, -1)
