"""Levenberg–Marquardt, with geodesic acceleration (Transtrum and Sethna, 2012)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.network.graph import Graph
from layerscope.training import evidence
from layerscope.training.cholesky import Cholesky, lapack
from layerscope.training.losses import LOSSES
from layerscope.training.objective import Objective
from layerscope.training.solvers.optimizer import FullBatch, SolverState

_MOST_TRIALS = 12
_LEAST_DAMPING, _MOST_DAMPING = 1e-14, 1e12
_EVIDENCE_EVERY = 3
_HANDFUL = 35


@dataclass(frozen=True)
class LevenbergMarquardt(FullBatch):
    name = "lm"
    label = "Levenberg–Marquardt"
    formula = (
        "v = −(H + μ I)⁻¹ G\nH is the curvature JᵀJ with the penalties\n"
        "w ← w + v + ½ a\na corrects for the bend of the path\nμ rises until the cost falls"
    )
    patience = 20
    sets_penalties = True

    def check(self, graph: Graph, loss: str) -> None:
        if graph.length > (most := limits.CURVATURE.most):
            raise LayerscopeError(
                f"{self.label} takes up to {most:,} parameters, and this network has "
                f"{graph.length:,}. Use smaller layers, or the optimizer adam or lbfgs."
            )
        if not LOSSES[loss].has_curvature:
            raise LayerscopeError(f"{self.label} cannot take the loss {loss}. Use adam or lbfgs.")

    def load(self) -> None:
        lapack()

    def empty_state(self, parameters: Array) -> SolverState:
        members = parameters.shape[:-1]
        return {
            "damping": np.ones((*members, 1)),
            "steps": np.zeros((*members, 1)),
            "step_length": np.zeros((*members, 1)),
            "last_cost": np.zeros((*members, 1)),
            "scale": np.ones((*members, 1)),
            "penalties": np.zeros(parameters.shape),
        }

    def shown(self, state: SolverState) -> dict[str, float]:
        damping = state["damping"].item() / state["scale"].item()
        return {"μ": damping, "|Δw|": state["step_length"].item()}

    def step(self, objective: Objective, theta: Array, state: SolverState) -> None:
        """It works on the summed loss, in whose units the damping is kept."""
        automatic = objective.penalties.each is not None
        scale = state["scale"][...] = objective.gauss_newton.scale
        if automatic:
            if not state["steps"].item():
                state["penalties"][...] = evidence.FIRST_PENALTY / scale
            objective.reweigh(theta, state["penalties"])
        free = objective.free
        cost, gradient = objective.cost_and_gradient(theta)
        state["step_length"][...] = 0
        if state["damping"].item() >= _MOST_DAMPING:  # no step lowered the cost last time
            if cost == state["last_cost"].item():
                return
            state["damping"][...] = 1  # but an edit has changed the problem
        state["last_cost"][...] = cost
        penalties = scale * objective.penalties.curvature(objective.network.graph)
        state["steps"] += 1
        found = damped_step(
            _TableProblem(objective),
            StepRule(),
            theta,
            cost,
            scale * gradient,
            objective.curvature(theta),
            free,
            state["damping"].item(),
            penalties=penalties,
        )
        state["damping"][...] = found.damping
        if found.factor is None:
            return
        state["step_length"][...] = np.linalg.norm(found.theta - theta)
        theta[...] = found.theta
        if automatic and _evidence_is_due(objective, state["steps"].item()):
            determined = 1 - (penalties[free] + found.damping_used) * found.factor.inverse_diagonal
            state["penalties"][free] = _penalties(objective, theta, determined) / scale


@dataclass(frozen=True)
class StepRule:
    up: float = 4
    down: float = 5
    """What the damping is multiplied by after a trial that fails, and divided by after a step."""
    most_acceleration: float = 0.75
    """As a share of the step. Beyond it the second-order correction is not trusted."""
    corrections: int = 1
    """The first is the geodesic acceleration. Each further one is worked out along the corrected
    step, with the same matrix. Where the residuals can reach zero, they halve the steps needed."""


class LeastSquares(Protocol):
    def cost(self, theta: Array) -> float: ...

    def bend(self, theta: Array, step: Array) -> Array:
        """Jᵀ r″, where r″ is the residuals' second derivative along `step`."""


@dataclass(frozen=True)
class _TableProblem:
    objective: Objective

    def cost(self, theta: Array) -> float:
        return self.objective.cost(theta).total

    def bend(self, theta: Array, step: Array) -> Array:
        return self.objective.gauss_newton.bend(theta, step)


@dataclass(frozen=True)
class Step:
    theta: Array
    cost: float
    damping: float
    """For the next step."""
    damping_used: float = 0.0
    factor: Cholesky | None = None
    """None if no trial lowered the cost, and θ has stayed."""


def damped_step(
    problem: LeastSquares,
    rule: StepRule,
    theta: Array,
    cost: float,
    gradient: Array,
    curvature: Array,
    free: Array | slice,
    damping: float,
    stiffness: Array | float = 1.0,
    penalties: Array | float = 0.0,
) -> Step:
    """The matrix is the curvature, with penalties + damping × stiffness on its diagonal."""
    curvature, gradient = curvature[free][:, free], gradient[free]
    weights = np.broadcast_to(stiffness, theta.shape)[free]
    for _ in range(_MOST_TRIALS if len(gradient) else 0):
        diagonal = np.broadcast_to(penalties, theta.shape)[free] + damping * weights
        if (factor := Cholesky(curvature, diagonal)).exists:
            step, best, lowest, last = np.zeros(len(theta)), theta, cost, np.inf
            step[free] = velocity = -factor.solve(gradient)
            for _ in range(rule.corrections):
                acceleration = -factor.solve(problem.bend(theta, step)[free])
                trusted = weights @ acceleration**2 < rule.most_acceleration**2 * (
                    weights @ velocity**2
                )
                if trusted:
                    step[free] = velocity + acceleration / 2
                moved = (theta + step).astype(theta.dtype)
                before, last = last, problem.cost(moved)
                if last < lowest:
                    best, lowest = moved, last
                if not (trusted and last < 0.9 * before):
                    break
            if lowest < cost:
                return Step(best, lowest, max(_LEAST_DAMPING, damping / rule.down), damping, factor)
        damping *= rule.up
    return Step(theta, cost, damping)


def _evidence_is_due(objective: Objective, step: float) -> bool:
    """With far fewer residuals than parameters, a few steps would fit all the noise.

    With a mere handful, though, the evidence at every step takes the signal for noise as well.
    """
    hurried = _HANDFUL < objective.examples.t.size < objective.network.graph.length / 2
    return hurried or not step % _EVIDENCE_EVERY


def _penalties(objective: Objective, theta: Array, determined: Array) -> Array:
    """By the evidence. What the damping still holds back counts as not yet determined."""
    graph, free, determined = objective.network.graph, objective.free, determined.clip(0, 1)
    groups = evidence.groups_of(graph)[free]
    found = evidence.precisions(groups, theta[free], determined)
    if LOSSES[objective.loss].at_z:  # probabilities have no noise level to find
        return found
    squares = 2 * objective.gauss_newton.scale * objective.cost(theta).loss
    return found * evidence.noise_variance(squares, objective.examples.t.size, determined.sum())
