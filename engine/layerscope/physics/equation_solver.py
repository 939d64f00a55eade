"""Levenberg–Marquardt on an equation, in rounds.

A round has its own points, and its own weight of the law beside the rows. That weight starts low,
so that the rows lead, and rises until the law holds far more closely than the rows' noise.
"""

from collections.abc import Callable

import numpy as np

from layerscope.arrays import Array
from layerscope.physics.constant_starts import starting_constants
from layerscope.physics.equation_objective import EquationObjective, Linearisation
from layerscope.physics.estimates import curves_of, estimate_from
from layerscope.physics.terms import Terms
from layerscope.randomness import Purpose, member_seeds, stream
from layerscope.training.cholesky import lapack
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.settings import Training
from layerscope.training.solver import Problem, Solver
from layerscope.training.solvers.levenberg_marquardt import LevenbergMarquardt, damped_step
from layerscope.training.solvers.optimizer import SolverState
from layerscope.tune import T

TO_SOLVE = Training(optimizer=LevenbergMarquardt(), early_stop="loss", epochs=1000)
"""The settings that a run starts with. The early stop is then this solver's own."""
_MOST_WEIGHT = 1e8
_MOST_DENSITY = T('DENS', 4)
_NEGLIGIBLE = 0.01
"""In units of χ². A law whose cost is below this moves no constant by more than 1% of its error."""


def empty_rounds(parameters: Array, constants: int) -> SolverState:
    """What the solver keeps, beside the optimizer's damping."""
    *members, length = parameters.shape
    numbers = "round", "steps", "law_weight", "gain", "settled"
    numbers += "lowest", "idle_rounds", "law_share", "density", "reach"
    return {"first_theta": np.zeros((*members, length + constants))} | {
        name: np.zeros((*members, 1)) for name in numbers
    }


class EquationSolver(Solver):
    def __init__(
        self, terms: Terms, noise: float | None, problem: Problem, with_errors: bool = True
    ) -> None:
        """`noise` is the variance of a row of weight 1, if a σ column gives it."""
        super().__init__(problem)
        lapack()
        self._terms, self._noise, self._with_errors = terms, noise, with_errors
        self._rows = None if terms.physics.standalone else problem.train
        self._objectives: dict[int, EquationObjective] = {}
        self._placed: dict[int, float] = {}
        self._yield_control: Callable[[], None] | None = None
        self._seeds = member_seeds(problem.settings.seed, problem.network.members)

    def begin_epoch(self, extra: ExtraCost, yield_control: Callable[[], None] | None) -> None:
        state = self.problem.state
        if np.isnan(state.constants).any():
            state.constants[...] = starting_constants(
                self._terms, self.problem.train, yield_control
            )

    def advance(
        self, steps: int, rates: list[float], yield_control: Callable[[], None] | None
    ) -> None:
        state = self.problem.state
        if not state.rounds:
            state.rounds = empty_rounds(state.parameters, state.constants.shape[-1])
        waits = self.problem.settings.early_stop != "off" and not self.settled
        for index in range(len(state.members)):
            rounds = state.rounds_of(index)
            if not (waits and rounds["settled"].item()):
                self._step(index, rounds, yield_control)
        state.steps += 1
        state.row, state.ramp = len(self.problem.train), 1.0

    @property
    def settled(self) -> bool:
        rounds = self.problem.state.rounds
        return bool(rounds) and bool(rounds["settled"].all())

    def _theta(self, index: int) -> Array:
        state = self.problem.state
        weights = np.atleast_2d(state.parameters)[index]
        return np.concatenate([weights, state.constants_of(index)], dtype=np.float64)

    def _step(
        self, index: int, rounds: SolverState, yield_control: Callable[[], None] | None
    ) -> None:
        state, theta = self.problem.state, self._theta(index)
        optimizer, self._yield_control = state.solver_of(index), yield_control
        rounds["settled"][...] = 0
        if not rounds["round"].item():
            rounds["law_weight"][...] = 1 if self._rows is None else T("W0", 0.01)
            rounds["lowest"][...] = rounds["law_share"][...] = 1e300
            rounds["density"][...] = 1
            optimizer["damping"][...] = T("DAMP", 0.1)
            self._begin_round(index, rounds)
        objective = self._objective(index, rounds)

        before, free = objective.linearised(theta), objective.free.copy()
        if rounds["round"].item() == 1:
            free[self.problem.network.graph.length :] = (
                False  # the network first follows the starts
            )
        found = damped_step(
            objective,
            theta,
            before.cost,
            before.gradient,
            before.curvature,
            slice(None) if free.all() else np.flatnonzero(free),
            optimizer["damping"].item(),
            objective.units**-2,
        )
        optimizer["damping"][...] = min(found.damping, 1e3 * objective.law_weight)
        optimizer["step_length"][...] = np.linalg.norm((found.theta - theta) / objective.units)
        optimizer["steps"] += 1
        length = self.problem.network.graph.length
        np.atleast_2d(state.parameters)[index] = found.theta[:length]
        state.constants_of(index)[...] = found.theta[length:]

        rounds["steps"] += 1
        after = objective.linearised(self._theta(index))
        converged = self._converged(rounds, before, after)
        if converged or rounds["steps"].item() >= self._round_length(rounds):
            self._end_round(index, rounds, after, converged)

    def _round_length(self, rounds: SolverState) -> int:
        return T("RAMP", 10) if rounds["law_weight"].item() < 1 or 0 < rounds["reach"].item() < 1 else T("ROUND", 15)

    @property
    def _residual_count(self) -> int:
        return 1 if self._rows is None else self._rows.t.size

    def _converged(self, rounds: SolverState, before: Linearisation, after: Linearisation) -> bool:
        """A small gain proves nothing while the gains still grow, as the damping falls."""
        gain, earlier = before.cost - after.cost, rounds["gain"].item()
        rounds["gain"][...] = gain
        small = T("GAIN", 1e-3) * after.cost / self._residual_count
        return (gain <= earlier < small and rounds["steps"].item() > 1) or after.cost < self._goal

    @property
    def _goal(self) -> float:
        return float(T("GOAL", 1e-7) ** 2)

    def _end_round(
        self, index: int, rounds: SolverState, last: Linearisation, converged: bool
    ) -> None:
        weight, reach = rounds["law_weight"].item(), rounds["reach"].item()
        noisy = last.loss > weight * last.terms
        law_share = self._residual_count * weight * last.terms / max(last.loss, 1e-300)
        first = rounds["round"].item() == 1 and bool(self._terms.physics.constants)
        if T("LOG", 0):
            print(f"  step {self.problem.state.steps+1} w {weight:g} reach {reach:.2f} loss {last.loss:.2e} terms {last.terms**.5:.1e} q {law_share:.2g} damp {self.problem.state.solver_of(index)['damping'].item():.1e}", self.problem.state.constants)
        self._begin_round(index, rounds)
        if 0 < reach < 1:
            rounds["idle_rounds"] += 1
            if last.terms < T("MARCH", 1e-6) or rounds["idle_rounds"].item() >= 3:
                rounds["reach"][...] = min(1, reach + T("STRIDE", 0.0625))
                self._start_afresh(rounds)
            return
        still_giving = _NEGLIGIBLE < law_share < rounds["law_share"].item() / 1.5
        if weight < 1 or (noisy and still_giving and weight < _MOST_WEIGHT):
            rounds["law_weight"] *= 10
            rounds["law_share"][...] = law_share if weight >= 10 else 1e300
            self._start_afresh(rounds)
            return
        fresh = self._objective(index, rounds).fresh
        if fresh > max(4 * last.terms, 1e-9) and rounds["density"].item() < _MOST_DENSITY:
            rounds["density"] *= 2  # the network has slipped between the points
            rounds["idle_rounds"][...] = 0
        if first:
            return
        cost = weight * fresh + (0 if noisy else last.loss)
        if cost < rounds["lowest"].item() / (3 if fresh < 4e-12 else T("IDLEGAIN", 1.5)):
            rounds["lowest"][...], rounds["idle_rounds"][...] = cost, 0
        else:
            rounds["idle_rounds"] += 1
        solved = fresh + last.loss < 4 * self._goal
        solved |= noisy and converged and law_share <= _NEGLIGIBLE
        patience = 1 if fresh < 4e-12 else 3 if fresh < 1e-6 else T("IDLE2", 5)
        if not (solved or rounds["idle_rounds"].item() >= patience):
            return
        self._start_afresh(rounds)
        failed = not solved and fresh > 1e-8
        if failed and not reach and self._terms.time is not None:
            rounds["reach"][...] = T("STRIDE", 0.0625)
            self._begin_round(index, rounds)
        elif failed and last.loss > 0.01 * weight * last.terms and weight < 1e4:
            rounds["law_weight"] *= 10  # the rows are pulling the solution away from the law
            self._begin_round(index, rounds)
        else:
            rounds["settled"][...] = 1

    def _start_afresh(self, rounds: SolverState) -> None:
        rounds["lowest"][...], rounds["idle_rounds"][...] = 1e300, 0

    def _begin_round(self, index: int, rounds: SolverState) -> None:
        rounds["round"] += 1
        rounds["first_theta"][...] = self._theta(index)
        rounds["steps"][...] = rounds["gain"][...] = 0

    def _objective(self, index: int, rounds: SolverState) -> EquationObjective:
        """The points follow from the round's state, so a saved run finds them again."""
        number, density = rounds["round"].item(), rounds["density"].item()
        objective = self._objectives.get(index)
        if objective is None or objective.density != density:
            network, l2 = self.problem.network, self.problem.settings.l2 or 0.0
            self._objectives[index] = objective = EquationObjective(
                self._terms, network.graph, str(network.dtype), self._rows, l2, density
            )
            self._placed.pop(index, None)
        objective.between_blocks = self._yield_control
        if self._placed.get(index) != number:
            rng = stream(self._seeds[index], Purpose.PHYSICS, int(number) % 2**32)
            objective.place(rounds["first_theta"], rounds["law_weight"].item(), rng, reach=rounds["reach"].item())
            self._placed[index] = number
        return objective

    def own_curves(self) -> dict[str, float]:
        if not (self._with_errors and self._terms.physics.constants):
            return {}
        objective = self._objective(0, self.problem.state.rounds_of(0))
        return curves_of(estimate_from(objective, self._theta(0), self._noise))

    def add_extra(self, extra: ExtraCost, gradient: Array) -> float:
        return float(extra.add_fixed_gradient(gradient).sum())

    def coming_rows(self) -> Array:
        return np.arange(len(self.problem.train))
