"""A training step worked out in full, without taking it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from layerscope.analysis.backward import Pass, backpropagate
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.network import Network
from layerscope.network.plan import Plan
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState
from layerscope.training.step import Update

NUDGE = 1e-6
AddPhysics = Callable[[Network, Array], float]


@dataclass(frozen=True)
class Chain:
    """One row's way back to a node: δ = g · f′(z)."""

    g: float
    slope: float | None
    """None for softmax, whose nodes hang together."""
    delta: float
    y: float
    readers: list[tuple[float, float]]
    """(δ, w) for every node that reads this one."""
    mask: float | None


@dataclass(frozen=True)
class Change:
    """What the optimizer does to one parameter."""

    gradient: float
    """After clipping."""
    remembered: dict[str, tuple[float, float]]
    """The optimizer's own quantities, before and after."""
    old: float
    new: float


@dataclass(frozen=True)
class TracedStep:
    network: Network
    settings: Training
    rows: Pass
    noise: Array | None
    add_physics: AddPhysics | None
    physics: float
    physics_gradient: Network
    """The terms' share of the cost and of its gradient."""

    @classmethod
    def of(
        cls,
        network: Network,
        examples: Examples,
        settings: Training,
        noise: Array | None = None,
        add_physics: AddPhysics | None = None,
    ) -> "TracedStep":
        rows = backpropagate(network, examples, settings, noise)
        share = Network.around(network.graph, np.zeros_like(network.parameters))
        cost = add_physics(network, share.parameters) if add_physics else 0.0
        rows.gradient.parameters += share.parameters
        return cls(network, settings, rows, noise, add_physics, cost, share)

    @property
    def cost(self) -> float:
        return self.loss + self.penalty + self.physics

    @property
    def loss(self) -> float:
        loss, last, examples = LOSSES[self.settings.loss], self.rows.stages[-1], self.rows.examples
        do = Plan()
        terms = loss.terms(do, last.z, last.y, examples.t, self.network.layers[-1].activation)
        do.run()
        weighted = terms if examples.weights is None else terms * examples.weights
        return float(weighted.sum(dtype=np.float64)) * loss.factor(last.y.shape[1]) / len(examples)

    @property
    def penalty(self) -> float:
        l1, l2 = self.settings.l1, self.settings.l2
        weights = [w.astype(np.float64) for w in self.network.weights] if l1 or l2 else []
        return float(sum(l2 / 2 * np.square(w).sum() + l1 * np.abs(w).sum() for w in weights))

    def chain(self, node: NodeRef, row: int) -> Chain:
        graph, j = self.network.graph, node.node
        index = graph.index(node.layer)
        stage, layer = self.rows.stages[index], graph.layers[index]
        readers = [
            (float(delta), float(weight))
            for later, sources in zip(self.rows.stages, graph.sources, strict=True)
            if node.layer in sources
            for delta, weight in zip(
                later.delta[row], later.block[sources[node.layer].start + j], strict=True
            )
        ]
        slope = None
        if layer.activation != "softmax":
            slope = float(
                ACTIVATIONS[layer.activation].curve(stage.z[row, j : j + 1], layer.alpha)[1][0]
            )
        mask = None if stage.mask is None else float(stage.mask[row, j])
        g, delta, y = (float(each[row, j]) for each in (stage.g, stage.delta, stage.y))
        return Chain(g, slope, delta, y, readers, mask)

    def factors(self, parameter: Parameter) -> tuple[Array, Array]:
        """For each row, the signal into the weight and the δ of its node."""
        graph = self.network.graph
        stage = self.rows.stages[graph.index(parameter.to.layer)]
        return stage.read[:, parameter.row(graph)], stage.delta[:, parameter.to.node]

    def finite_difference(self, parameter: Parameter) -> float:
        """(C(w + h) − C(w − h)) / 2h in float64, over the same rows and dropout mask."""
        graph, examples, costs = self.network.graph, self.rows.examples, []
        wide = {
            name: a.astype(np.float64)
            for name in ("x_and_one", "t", "weights")
            if (a := getattr(examples, name)) is not None
        }
        for nudge in (NUDGE, -NUDGE):
            parameters = self.network.parameters.astype(np.float64)
            parameter.block(graph, parameters, (1, 1))[...] += nudge
            nudged = TracedStep.of(
                Network.around(graph, parameters),
                replace(examples, **wide),
                self.settings,
                self.noise,
                self.add_physics,
            )
            costs.append(nudged.cost)
        return (costs[0] - costs[1]) / (2 * NUDGE)

    def stepped(self, state: TrainingState, rate: float) -> tuple[TrainingState, Array]:
        """A copy of the state after the trainer's own update, and the gradient after clipping."""
        after, gradient = state.copy(), self.rows.gradient.parameters.copy()
        after.steps += 1
        update = Update(self.network.graph, after, self.settings, gradient)
        update.coefficients[...] = self.settings.optimizer.coefficients(rate, after.steps)
        update.plan.run()
        return after, gradient

    def change(self, parameter: Parameter, state: TrainingState, rate: float) -> Change:
        graph, optimizer = self.network.graph, self.settings.optimizer
        after, gradient = self.stepped(state, rate)

        def at(flat: Array) -> float:
            return parameter.among(graph, graph.blocks(flat))

        old, new = (
            optimizer.remembered([at(row) for row in each.memory], each.steps)
            for each in (state, after)
        )
        remembered = {name: (old[name], new[name]) for name in new}
        return Change(at(gradient), remembered, at(state.parameters), at(after.parameters))
