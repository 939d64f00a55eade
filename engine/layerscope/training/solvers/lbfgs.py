"""Limited-memory BFGS with a strong-Wolfe line search (Nocedal and Wright, 3.5 and 7.2)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from layerscope.arrays import Array
from layerscope.settings import Spec, setting
from layerscope.training.objective import Objective
from layerscope.training.solvers.optimizer import FullBatch, SolverState

_SUFFICIENT_DECREASE, _CURVATURE = 1e-4, 0.9
_MOST_TRIALS = 20


@dataclass(frozen=True)
class LBFGS(FullBatch):
    label = "L-BFGS"
    formula = (
        "d = −H G\nH estimates the inverse curvature from the last m steps\n"
        "w ← w + α d\nα comes from a line search"
    )
    patience = 100

    memory: int = setting(
        10,
        Spec("Memory m", "How many past steps estimate the curvature.", int, least=1, most=100),
    )

    def empty_state(self, parameters: Array) -> SolverState:
        *members, length = parameters.shape
        return {
            "steps": np.zeros((*members, self.memory, length), parameters.dtype),
            "gradient_changes": np.zeros((*members, self.memory, length), parameters.dtype),
            "pairs": np.zeros((*members, 1)),
            "step_length": np.zeros((*members, 1)),
        }

    def shown(self, state: SolverState) -> dict[str, float]:
        return {"α": state["step_length"].item()}

    def step(self, objective: Objective, theta: Array, state: SolverState) -> None:
        cost, gradient = objective.cost_and_gradient(theta)
        pairs = int(np.clip(state["pairs"].item(), 0, self.memory))
        steps, changes = state["steps"], state["gradient_changes"]
        direction = -_inverse_curvature_times(gradient, steps[:pairs], changes[:pairs])

        def trial(length: float) -> _Trial:
            cost, gradient = objective.cost_and_gradient(theta + length * direction)
            return _Trial(length, cost, float(gradient @ direction), gradient)

        start = found = _Trial(0.0, cost, float(gradient @ direction), gradient)
        if start.slope < 0:
            found = _line_search(trial, start, 1.0 if pairs else 1 / math.sqrt(-start.slope))
        state["step_length"][...] = found.length
        if not found.length:  # the estimate misled, so the next step is down the gradient
            state["pairs"][...] = 0
            return
        step, change = found.length * direction, found.gradient - gradient
        theta += step
        if step @ change > np.finfo(theta.dtype).eps * (change @ change):
            for past, newest in ((steps, step), (changes, change)):
                past[1:] = past[:-1]
                past[0] = newest
            state["pairs"][...] = min(pairs + 1, self.memory)


def _inverse_curvature_times(gradient: Array, steps: Array, changes: Array) -> Array:
    """H G by the two-loop recursion. The newest pair is first."""
    result, shares = gradient.copy(), []
    curvatures = np.vecdot(steps, changes)
    for step, change, curvature in zip(steps, changes, curvatures, strict=True):
        shares.append(step @ result / curvature)
        result -= shares[-1] * change
    if len(steps):
        result *= curvatures[0] / (changes[0] @ changes[0])
    for k in reversed(range(len(steps))):
        result += (shares[k] - changes[k] @ result / curvatures[k]) * steps[k]
    return result


class _Trial(NamedTuple):
    length: float
    cost: float
    slope: float
    """Of the cost along the direction."""
    gradient: Array


def _line_search(trial: Callable[[float], _Trial], start: _Trial, length: float) -> _Trial:
    """A point that is lower and flatter than `start`; failing that, the lowest that was found."""
    best, beyond = start, None  # once there is a `beyond`, a minimum lies between the two
    for _ in range(_MOST_TRIALS):
        new = trial(length)
        low_enough = new.cost <= start.cost + _SUFFICIENT_DECREASE * length * start.slope
        if not (low_enough and new.cost < best.cost and math.isfinite(new.slope)):
            beyond = new
        elif abs(new.slope) <= -_CURVATURE * start.slope:
            return new
        else:
            if new.slope * (new.length - best.length) > 0:
                beyond = best
            best = new
        length = 4 * length if beyond is None else _between(best, beyond)
        if length == best.length:
            break
    return best


def _between(a: _Trial, b: _Trial) -> float:
    """The minimum of the cubic through both, kept a tenth of the way from either."""
    width, share = b.length - a.length, 0.1
    if width and math.isfinite(b.cost + b.slope):
        bend = a.slope + b.slope - 3 * (b.cost - a.cost) / width
        root = math.copysign(math.sqrt(max(0, bend * bend - a.slope * b.slope)), width)
        if below := b.slope - a.slope + 2 * root:
            share = 1 - (b.slope + root - bend) / below
    return a.length + width * min(0.9, max(0.1, share))
