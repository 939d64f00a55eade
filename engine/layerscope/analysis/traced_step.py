"""A training step worked out in full, without taking it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from layerscope.analysis.backward import Pass, backpropagate
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.network import Network
from layerscope.training.evidence import with_balanced_outputs
from layerscope.training.examples import Examples
from layerscope.training.mini_batches import Update
from layerscope.training.objective import Cost, Objective, balances_outputs
from layerscope.training.settings import Training
from layerscope.training.solvers.first_order import FirstOrder
from layerscope.training.solvers.optimizer import FullBatch, SolverState
from layerscope.training.state import TrainingState
from layerscope.training.threads import blas_threads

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
    quantities: dict[str, tuple[float, float]]
    """The optimizer's own quantities, before and after."""
    old: float
    new: float


@dataclass(frozen=True)
class TracedStep:
    network: Network
    settings: Training
    examples: Examples
    """As given. Those of `rows` may be weighted further."""
    rows: Pass
    noise: Array | None
    add_physics: AddPhysics | None
    solver: SolverState | None
    cost: Cost
    physics_gradient: Network
    """The terms' share of the gradient."""

    @classmethod
    def of(
        cls,
        network: Network,
        examples: Examples,
        settings: Training,
        noise: Array | None = None,
        add_physics: AddPhysics | None = None,
        solver: SolverState | None = None,
    ) -> "TracedStep":
        weighted = examples
        if balances_outputs(network, settings.loss, settings.penalties(solver)):
            weighted = with_balanced_outputs(network, examples)
        rows = backpropagate(network, weighted, settings, noise, solver)
        share, cost = _with_physics(network, rows, add_physics)
        rows.gradient.parameters += share.parameters
        return cls(network, settings, examples, rows, noise, add_physics, solver, cost, share)

    def l2_of(self, parameter: Parameter) -> float:
        graph = self.network.graph
        each = self.settings.penalties(self.solver).curvature(graph)
        return parameter.among(graph, graph.blocks(each))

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
            nudged = Network.around(graph, parameters)
            rows = backpropagate(
                nudged, replace(examples, **wide), self.settings, self.noise, self.solver
            )
            costs.append(_with_physics(nudged, rows, self.add_physics)[1].total)
        return (costs[0] - costs[1]) / (2 * NUDGE)

    def stepped(self, state: TrainingState, rate: float | None) -> tuple[TrainingState, Array]:
        """A copy of the state after the trainer's own update, and the gradient after clipping."""
        after, gradient = state.copy(), self.rows.gradient.parameters.copy()
        after.steps += 1
        optimizer = self.settings.optimizer
        if isinstance(optimizer, FirstOrder):
            update = Update(self.network.graph, after, self.settings, gradient)
            update.coefficients[...] = optimizer.coefficients(rate or 0, after.steps)
            update.plan.run()
        elif isinstance(optimizer, FullBatch):
            trial, settings = self.network.copy(), self.settings
            add_extra = partial(self.add_physics, trial) if self.add_physics else None
            objective = Objective(
                trial, self.examples, settings.loss, settings.penalties(after.solver), add_extra
            )
            optimizer.load()
            with blas_threads(trial.graph.length, len(self.examples)), np.errstate(all="ignore"):
                optimizer.step(objective, after.parameters, after.solver)
        return after, gradient

    def change(self, parameter: Parameter, state: TrainingState, rate: float | None) -> Change:
        graph, optimizer = self.network.graph, self.settings.optimizer
        after, gradient = self.stepped(state, rate)

        def at(flat: Array) -> float:
            return parameter.among(graph, graph.blocks(flat))

        def shown(each: TrainingState) -> dict[str, float]:
            if isinstance(optimizer, FullBatch):
                return optimizer.shown(each.solver)
            assert isinstance(optimizer, FirstOrder)
            return optimizer.shown({name: at(a) for name, a in each.solver.items()}, each.steps)

        old, new = shown(state), shown(after)
        quantities = {name: (old[name], new[name]) for name in new}
        return Change(at(gradient), quantities, at(state.parameters), at(after.parameters))


def _with_physics(
    network: Network, rows: Pass, add_physics: AddPhysics | None
) -> tuple[Network, Cost]:
    """The terms' share of the gradient, and the whole cost."""
    share = Network.around(network.graph, np.zeros_like(network.parameters))
    extra = add_physics(network, share.parameters) if add_physics else 0.0
    return share, replace(rows.batch.cost(), extra=extra)
