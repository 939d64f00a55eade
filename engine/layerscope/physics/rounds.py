"""The rounds of solving an equation: when one ends, and what changes for the next.

Each round draws new points. Between rounds, these things can change:

- The law's weight beside the rows starts low, so that the rows lead. It rises tenfold at a time,
  until the law holds far more closely than the rows' noise.
- The points double where the network meets the terms at its own points and not at fresh ones.
- If the whole range fails at once and the solution unfolds from a start, the terms' reach is cut
  back and then grows step by step. A solution that starts small is otherwise lost to zero.
- Other problems that end in a poor minimum start again from other weights. The best attempt stays.

Costs here are mean squares, so 1e-6 is a residual of 0.1%.
"""

from dataclasses import asdict, dataclass, fields
from enum import Enum, auto

import numpy as np

from layerscope.arrays import Array
from layerscope.training.solvers.optimizer import SolverState

_NONE_YET = 1e300
_GOAL = 1e-14
"""Rounding in the differences leaves little to gain below this cost."""
_STEPS, _STEPS_WHILE_RAMPING = 15, 10
_MOST_WEIGHT, _MOST_DENSITY = 1e8, 4
_STRIDE = 1 / 16
_MOST_ATTEMPTS = 4
_NEGLIGIBLE = 0.01
"""In units of χ². A law whose cost is below this moves no constant by over 1% of its error."""


@dataclass(frozen=True)
class Costs:
    loss: float
    """Of the rows."""
    terms: float
    """Before the law's weight."""
    residuals: int
    """Rows × targets, and at least 1."""


class Next(Enum):
    """What the solver does with θ after a round."""

    GO_ON = auto()
    KEEP_AND_GO_ON = auto()
    """Remember it as the best attempt's."""
    KEEP_AND_REDRAW = auto()
    REDRAW = auto()
    RETURN_TO_BEST = auto()


@dataclass
class Round:
    """One network's. All are floats, since they are kept in arrays."""

    number: float = 1
    steps: float = 0
    law_weight: float = 1
    density: float = 1
    reach: float = 0
    """The share of the time that the terms cover, or 0 if they have always covered all."""
    gain: float = 0
    """By how much the latest step lowered the cost."""
    converged: float = False
    lowest: float = _NONE_YET
    idle_rounds: float = 0
    """Since the cost at fresh points last fell clearly below `lowest`."""
    law_share: float = _NONE_YET
    """The law's cost in units of χ², before its weight was last raised."""
    settled: float = False
    attempt: float = 0
    best_attempt: float = _NONE_YET
    """The cost at the end of the best earlier attempt."""

    @classmethod
    def first(cls, law_weight: float, in_steps: bool) -> "Round":
        return cls(law_weight=law_weight, reach=_STRIDE if in_steps else 0)

    @classmethod
    def read(cls, arrays: SolverState) -> "Round":
        return cls(*(arrays[each.name].item() for each in fields(cls)))

    def write(self, arrays: SolverState) -> None:
        for name, value in asdict(self).items():
            arrays[name][...] = value

    @property
    def plausible(self) -> bool:
        """For one that was read from a file."""
        within = 0 <= self.number < 2**32 and 0 <= self.reach <= 1
        return within and 0 < self.law_weight <= 1e12 and 1 <= self.density <= _MOST_DENSITY

    def ends_after(self, before: float, after: float, residuals: int) -> bool:
        """Count a step between these costs."""
        gain, self.steps = before - after, self.steps + 1
        # A small gain proves nothing while the gains still grow, as the damping falls.
        dwindles = self.steps > 1 and gain <= self.gain < 1e-3 * after / residuals
        self.gain, self.converged = gain, dwindles or after < _GOAL
        ramping = self.law_weight < 1 or 0 < self.reach < 1
        return bool(self.converged) or self.steps >= (_STEPS_WHILE_RAMPING if ramping else _STEPS)

    def begin_next(self) -> None:
        self.number += 1
        self.steps = self.gain = 0

    def ramps(self, costs: Costs) -> bool:
        """Widen the reach or raise the weight, if that is under way. Else `judge` follows."""
        if 0 < self.reach < 1:
            self.idle_rounds += 1
            if costs.terms < 1e-6 or self.idle_rounds >= 3:
                self.reach = min(1, self.reach + _STRIDE)
                self._forget_lowest()
            return True
        share = self._share(costs)
        # Once the law's cost no longer falls as its weight rises, the network is at its limit.
        gives_way = _NEGLIGIBLE < share < min(costs.residuals, self.law_share / 1.5)
        if self.law_weight < 1 or (gives_way and self.law_weight < _MOST_WEIGHT):
            self.law_share = share if self.law_weight >= 10 else _NONE_YET
            self.law_weight *= 10
            self._forget_lowest()
            return True
        return False

    def judge(self, costs: Costs, fresh: float, has_time: bool, solvable: bool) -> Next:
        """From the terms' cost at fresh points: go on as it is, try another way, or settle."""
        if fresh > max(4.0 * costs.terms, 1e-9) and self.density < _MOST_DENSITY:
            self.density, self.idle_rounds = 2 * self.density, 0
        noisy, precise = costs.loss > self.law_weight * costs.terms, fresh < 2e-12
        cost = self.law_weight * fresh + (0 if noisy else costs.loss)
        if cost < self.lowest / (4 if precise else 2 if fresh < 1e-9 else 1.5):
            self.lowest, self.idle_rounds = cost, 0
        else:
            self.idle_rounds += 1
        solved = fresh + costs.loss < 4 * _GOAL
        if self.converged and self._share(costs) <= _NEGLIGIBLE and fresh < 1e-6:
            solved = True
        if not solved and self.idle_rounds < (2 if fresh < 1e-9 else 3 if fresh < 1e-5 else 5):
            return Next.GO_ON
        self._forget_lowest()
        failed = not solved and fresh > 1e-6
        rows_pull = costs.loss > 0.01 * self.law_weight * costs.terms
        total = fresh + costs.loss
        is_best = not failed or total < self.best_attempt
        if failed and solvable and has_time and not self.reach:
            self.reach, self.best_attempt = _STRIDE, total
            return Next.KEEP_AND_GO_ON
        if failed and rows_pull and self.law_weight < 1e4:
            self.law_weight *= 10
            return Next.GO_ON
        stuck = failed and self.converged and not self.reach
        if stuck and solvable and self.attempt + 1 < _MOST_ATTEMPTS:
            self.attempt, self.best_attempt = self.attempt + 1, min(total, self.best_attempt)
            return Next.KEEP_AND_REDRAW if is_best else Next.REDRAW
        self.settled, self.best_attempt = True, _NONE_YET
        return Next.GO_ON if is_best else Next.RETURN_TO_BEST

    def _share(self, costs: Costs) -> float:
        return costs.residuals * self.law_weight * costs.terms / max(costs.loss, 1e-200)

    def _forget_lowest(self) -> None:
        self.lowest, self.idle_rounds = _NONE_YET, 0


def empty_rounds(parameters: Array, constants: int) -> SolverState:
    """The arrays that hold each member's `Round`, the θ from which it drew its points, and that
    of its best attempt."""
    *members, length = parameters.shape
    arrays = {each.name: np.zeros((*members, 1)) for each in fields(Round)}
    thetas = ("first_theta", "best_theta")
    return arrays | {name: np.zeros((*members, length + constants)) for name in thetas}
