"""The cost that training lowers: the data loss, the penalties and any extra terms.

Each part is written here once. Solvers, curves and the Backward tab all ask this module.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.network.network import Network
from layerscope.network.passes import Workspace, comfortable_rows
from layerscope.network.plan import Plan
from layerscope.training.evidence import with_balanced_outputs
from layerscope.training.examples import Examples
from layerscope.training.gauss_newton import GaussNewton
from layerscope.training.losses import LOSSES

AddExtra = Callable[[Array], float]
"""Adds the extra terms' gradient to an array, and returns their cost."""


@dataclass(frozen=True)
class Cost:
    loss: float
    penalty: float = 0.0
    extra: float = 0.0

    @property
    def total(self) -> float:
        return self.loss + self.penalty + self.extra


@dataclass(frozen=True, eq=False)
class Penalties:
    """λ₁ Σ|w| + ½ λ₂ Σw², over the weights and not the biases."""

    l1: float = 0.0
    l2: float = 0.0
    each: Array | None = None
    """In place of those, a λ₂ for every parameter, as the evidence sets them."""

    def curvature(self, graph: Graph) -> Array:
        """Each parameter's λ₂."""
        if self.each is not None:
            return self.each
        found = np.zeros(graph.length)
        for block in graph.blocks(found):
            block[:-1] = self.l2
        return found

    def value(self, network: Network) -> float:
        if self.each is not None:
            return float(np.vdot(self.each, np.square(network.parameters, dtype=np.float64))) / 2
        if not (self.l1 or self.l2):
            return 0.0
        weights = [w.astype(np.float64) for w in network.weights]
        return float(
            sum(self.l1 * np.abs(w).sum() + self.l2 / 2 * np.square(w).sum() for w in weights)
        )

    def record_gradient(self, do: Plan, network: Network, gradient: Array) -> None:
        if self.each is not None:
            do(np.add, gradient, do(np.multiply, network.parameters, self.each), out=gradient)
        if not (self.l1 or self.l2):
            return
        for w, block in zip(network.weights, network.graph.blocks(gradient), strict=True):
            g, term = block[..., :-1, :], np.empty_like(w)
            if self.l2:  # λ₂ W
                do(np.add, g, do(np.multiply, w, self.l2, out=term), out=g)
            if self.l1:  # λ₁ sign W
                do(np.sign, w, out=term)
                do(np.add, g, do(np.multiply, term, self.l1, out=term), out=g)


class DataLoss:
    """A loss between a workspace's output and the targets `t`, as a mean over `rows` rows."""

    def __init__(self, name: str, space: Workspace, t: Array, rows: int) -> None:
        self._loss, self._space, self._t, self._rows = LOSSES[name], space, t, rows

    @cached_property
    def _terms(self) -> tuple[Plan, Array]:
        do, space = Plan(), self._space
        activation = space.graph.layers[-1].activation
        return do, self._loss.terms(do, space.stages[-1].z, space.output, self._t, activation)

    def value(self, weights: Array | None, count: int | None = None) -> Array:
        """For each member, after a forward pass: the share of the first `count` rows."""
        do, terms = self._terms
        do.run()
        terms = terms[..., :count, :]
        if weights is not None:
            terms *= weights
        total: Array = terms.sum((-2, -1), np.float64)
        return total * (self._loss.factor(self._space.graph.outputs) / self._rows)

    def record_gradient(self, do: Plan, weights: Array | None, gradient: Array) -> None:
        loss, space = self._loss, self._space
        g = loss.slopes(do, space.output, self._t)
        if weights is not None:
            do(np.multiply, g, weights, out=g)
        do(np.multiply, g, loss.slope_factor * loss.factor(space.graph.outputs) / self._rows, out=g)
        space.backward(do, g, gradient, at_z=loss.at_z)


class Batch:
    """The cost and its gradient over `size` rows. Fill `rows` and `noise`, then run `plan`."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        size: int,
        loss: str,
        penalties: Penalties,
        gradient: Array,
        dropout: bool = True,
    ) -> None:
        self._network, self._penalties = network, penalties
        self.space = space = Workspace(network.graph, network.parameters, size, dropout)
        members = network.parameters.shape[:-1]
        self.rows = np.zeros((*members, size), np.intp)
        self.noise = np.zeros((*members, noise_per_row(network.graph), size), np.float32)
        self.plan = do = Plan()

        do.then(partial(examples.x_and_one.take, self.rows, 0, space.x_and_one, "clip"))
        self._loss = DataLoss(loss, space, self._gather(examples.t), size)
        self._weights = None if examples.weights is None else self._gather(examples.weights)
        self._record_masks()
        do.calls += space.forward.calls
        self._loss.record_gradient(do, self._weights, gradient)
        penalties.record_gradient(do, network, gradient)

    def cost(self) -> Cost:
        """Of a single network, once the plan has run. The training loop does not pay for it."""
        return Cost(float(self._loss.value(self._weights)), self._penalties.value(self._network))

    def _gather(self, values: Array) -> Array:
        out = self.space.buffer(values.shape[1])
        self.plan.then(partial(values.T.take, self.rows, 1, np.moveaxis(out, -1, 0), "clip"))
        return out

    def _record_masks(self) -> None:
        """Uniform noise becomes 0 for a dropped node and 1 / (1 − p) for a kept one."""
        do, start = self.plan, 0
        for layer, stage in zip(self.space.graph.layers, self.space.stages, strict=True):
            if stage.mask is not None:
                noise = self.noise[..., start : start + layer.size, :].mT
                kept = do(np.greater_equal, noise, layer.dropout, out=np.empty_like(noise, bool))
                do.copy(kept, out=stage.mask)
                do(np.multiply, stage.mask, 1 / (1 - layer.dropout), out=stage.mask)
                start += layer.size


def noise_per_row(graph: Graph) -> int:
    """Even, so that a row uses whole 64-bit draws and a stream can resume at any row."""
    nodes = sum(layer.size for layer in graph.layers if layer.dropout)
    return nodes + nodes % 2


def balances_outputs(network: Network, loss: str, penalties: Penalties) -> bool:
    """With automatic penalties, each of several quantities has a noise level of its own."""
    return penalties.each is not None and network.graph.outputs > 1 and not LOSSES[loss].at_z


class Objective:
    """One network's cost over all the training rows, as a function of its parameters θ.

    It writes each θ that it is asked about into `network`, which is therefore not the live one.
    The rows go through in blocks, so memory does not grow with them.
    """

    def __init__(
        self,
        network: Network,
        examples: Examples,
        loss: str,
        penalties: Penalties,
        add_extra: AddExtra | None = None,
        extra_curvature: Callable[[], Array] | None = None,
    ) -> None:
        self._rows = examples
        self._balances = balances_outputs(network, loss, penalties)
        if penalties.each is not None:  # `reweigh` writes into these
            penalties = replace(penalties, each=penalties.each.copy())
        if self._balances:
            examples = replace(examples, weights=np.ones_like(examples.t))
        self.network, self.examples, self.loss, self.penalties = network, examples, loss, penalties
        self._add_extra, self._extra_curvature = add_extra, extra_curvature
        self.between_blocks: Callable[[], None] | None = None
        self.passes = 0
        """How often the rows have gone forward and back."""
        self._trainable = trainable = network.graph.trainable(network.dtype)
        self.free = slice(None) if trainable is None else np.flatnonzero(trainable)
        """The parameters that training may change."""
        self._block_gradient = np.empty_like(network.parameters)
        self._batches: dict[int, Batch] = {}
        self._latest: tuple[Array, Cost, Array] | None = None

    def cost(self, theta: Array) -> Cost:
        return self._at(theta)[0]

    def cost_and_gradient(self, theta: Array) -> tuple[float, Array]:
        cost, gradient = self._at(theta)
        return cost.total, gradient

    @cached_property
    def gauss_newton(self) -> GaussNewton:
        return GaussNewton(self.network, self.examples, self.loss)

    def curvature(self, theta: Array) -> Array:
        """The Gauss–Newton matrix of the summed loss, with the extra terms in its units."""
        self.network.parameters[...] = theta
        matrix = self.gauss_newton.matrix(self.between_blocks)
        if self._extra_curvature:
            matrix += self.gauss_newton.scale * self._extra_curvature()
        return matrix

    def reweigh(self, theta: Array, penalties: Array) -> None:
        """For automatic penalties: take these, and weigh several targets by their noise at θ."""
        assert self.penalties.each is not None
        self.penalties.each[...], self._latest = penalties, None
        if self._balances and self.examples.weights is not None:
            self.network.parameters[...] = theta
            self.examples.weights[...] = with_balanced_outputs(self.network, self._rows).weights

    def _at(self, theta: Array) -> tuple[Cost, Array]:
        """A step mostly starts where the last one ended, so the latest answer is kept."""
        if self._latest is None or not np.array_equal(theta, self._latest[0]):
            self._latest = theta.copy(), *self._evaluate(theta)
        return self._latest[1:]

    def _evaluate(self, theta: Array) -> tuple[Cost, Array]:
        self.network.parameters[...] = theta
        self.passes += 1
        rows, loss, gradient = len(self.examples), 0.0, np.zeros_like(theta)
        size = math.ceil(rows / math.ceil(rows / comfortable_rows(self.network.graph)))
        for start in range(0, rows, size):
            if self.between_blocks:
                self.between_blocks()
            count = min(size, rows - start)
            batch = self._batch(count)
            batch.rows[:] = np.arange(start, start + count)
            batch.plan.run()
            cost = batch.cost()
            loss += count / rows * cost.loss
            gradient += count / rows * self._block_gradient
        extra = self._add_extra(gradient) if self._add_extra else 0.0
        if self._trainable is not None:
            gradient *= self._trainable
        return Cost(loss, cost.penalty, extra), gradient

    def _batch(self, size: int) -> Batch:
        if size not in self._batches:
            self._batches[size] = Batch(
                self.network,
                self.examples,
                size,
                self.loss,
                self.penalties,
                self._block_gradient,
                dropout=False,
            )
        return self._batches[size]
