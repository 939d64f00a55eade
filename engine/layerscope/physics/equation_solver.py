"""Levenberg–Marquardt on an equation. Its unknowns θ are the weights, and then the constants."""

from collections.abc import Callable

import numpy as np

from layerscope.arrays import Array
from layerscope.physics.conflicts import conflict_in
from layerscope.physics.constant_starts import starting_constants
from layerscope.physics.equation_objective import EquationObjective
from layerscope.physics.estimates import curves_of, estimate_from
from layerscope.physics.rounds import Costs, Next, Round, empty_rounds
from layerscope.physics.start import suit_to_terms
from layerscope.physics.terms import Terms
from layerscope.randomness import Purpose, member_seeds, stream
from layerscope.training.cholesky import lapack
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.history import Mark
from layerscope.training.settings import Training
from layerscope.training.solver import Problem, Solver
from layerscope.training.solvers.levenberg_marquardt import (
    LevenbergMarquardt,
    StepRule,
    damped_step,
)

TO_SOLVE = Training(optimizer=LevenbergMarquardt(), early_stop="loss", epochs=2000)
"""The settings that a run starts with. The early stop is then this solver's own."""
_MARKS = {
    Next.KEEP_AND_GO_ON: "Following the solution from its start",
    Next.KEEP_AND_REDRAW: "Trying other weights",
    Next.REDRAW: "Trying other weights",
    Next.RETURN_TO_BEST: "Back to the best attempt",
}
_STEEPNESS = 1, 0.15, 4
"""Of the first layer, in turn: a further attempt tries a smoother or a sharper start."""
_FIRST_DAMPING = 0.1
_RULE = StepRule(up=3, down=3, most_acceleration=2, corrections=5)


class EquationSolver(Solver):
    def __init__(
        self,
        terms: Terms,
        noise: float | None,
        problem: Problem,
        with_errors: bool = True,
        in_steps: bool = False,
    ) -> None:
        """`noise` is the variance of a row of weight 1, if a σ column gives it.

        `in_steps` has the terms' reach grow from the first round on.
        """
        super().__init__(problem)
        lapack()
        self._terms, self._noise = terms, noise
        self._with_errors, self._in_steps = with_errors, in_steps
        self._solvable = conflict_in(terms) is None
        self._rows = None if terms.physics.standalone else problem.train
        self._objectives: dict[int, tuple[tuple[float, ...], EquationObjective]] = {}
        self._yield_control: Callable[[], None] | None = None
        self._seeds = member_seeds(problem.settings.seed, problem.network.members)

    def begin_epoch(self, extra: ExtraCost, yield_control: Callable[[], None] | None) -> None:
        constants = self.problem.state.constants
        if np.isnan(constants).any():
            constants[...] = starting_constants(self._terms, self.problem.train, yield_control)

    def advance(
        self, steps: int, rates: list[float], yield_control: Callable[[], None] | None
    ) -> None:
        state, self._yield_control = self.problem.state, yield_control
        if not state.rounds:
            self._begin()
        settled_ones_wait = self.problem.settings.early_stop != "off" and not self.settled
        for member in range(len(state.members)):
            round = Round.read(state.rounds_of(member))
            if not (settled_ones_wait and round.settled):
                round.settled = False
                self._step(member, round)
                round.write(state.rounds_of(member))
        state.steps += 1
        state.row, state.ramp = len(self.problem.train), 1.0

    @property
    def settled(self) -> bool:
        rounds = self.problem.state.rounds
        return bool(rounds) and bool(rounds["settled"].all())

    def _begin(self) -> None:
        state, law_weight = self.problem.state, 1.0
        if self._rows is not None:
            # A plain law cannot pull the fit to zero, and under a low weight it would fit noise.
            law_weight = 0.01 if any(law.order for law in self._terms.laws if law.equation) else 100
        state.rounds = empty_rounds(state.parameters, state.constants.shape[-1])
        state.solver["damping"][...] = _FIRST_DAMPING * max(1, law_weight)
        self._objectives.clear()
        for member in range(len(state.members)):
            Round.first(law_weight, self._in_steps).write(state.rounds_of(member))
            state.rounds_of(member)["first_theta"][...] = self._theta(member)

    def _step(self, member: int, round: Round) -> None:
        state, length = self.problem.state, self.problem.network.graph.length
        theta, optimizer = self._theta(member), state.solver_of(member)
        objective = self._objective(member, round)
        before, free = objective.linearised(theta), objective.free.copy()
        # The network first follows the constants' starts, which so pick among several solutions.
        holds_constants = round.number == 1 and len(theta) > length
        if holds_constants:
            free[length:] = False
        step = damped_step(
            objective,
            _RULE,
            theta,
            before.cost,
            before.gradient,
            before.curvature,
            slice(None) if free.all() else np.flatnonzero(free),
            optimizer["damping"].item(),
            objective.units**-2,
        )
        optimizer["damping"][...] = min(step.damping, 1e3 * round.law_weight)
        optimizer["step_length"][...] = np.linalg.norm((step.theta - theta)[:length])
        optimizer["steps"] += 1
        self._set_theta(member, step.theta)

        residuals = 1 if self._rows is None else self._rows.t.size
        if round.ends_after(before.cost, step.cost, residuals):
            costs = Costs(*objective.parts(step.theta), residuals)
            round.begin_next()
            state.rounds_of(member)["first_theta"][...] = self._theta(member)
            if not (round.ramps(costs) or holds_constants):
                fresh = self._objective(member, round).fresh
                has_time = self._terms.time is not None
                self._follow(round.judge(costs, fresh, has_time, self._solvable), member, round)

    def _follow(self, next: Next, member: int, round: Round) -> None:
        state, theta = self.problem.state, self._theta(member)
        arrays = state.rounds_of(member)
        if next in (Next.KEEP_AND_GO_ON, Next.KEEP_AND_REDRAW):
            arrays["best_theta"][...] = theta
        if next in (Next.KEEP_AND_REDRAW, Next.REDRAW):
            graph, attempt = self.problem.network.graph, int(round.attempt)
            seed, steepness = (self._seeds[member] + 77 * attempt) % 2**32, _STEEPNESS[attempt % 3]
            weights = graph.draw(seed, "float64")
            suit_to_terms(graph, weights, self._terms, self._rows, seed, steepness=steepness)
            free = self._objective(member, round).free[: graph.length]
            np.copyto(theta[: graph.length], weights, where=free)
            state.solver_of(member)["damping"][...] = _FIRST_DAMPING
        elif next is Next.RETURN_TO_BEST:
            theta = arrays["best_theta"]
        if next is not Next.GO_ON:
            round.begin_next()
            arrays["first_theta"][...] = theta
            self._set_theta(member, theta)
            if len(state.members) == 1:
                state.history.marks += (Mark(state.epoch + 1, _MARKS[next]),)

    def _set_theta(self, member: int, theta: Array) -> None:
        state, length = self.problem.state, self.problem.network.graph.length
        np.atleast_2d(state.parameters)[member] = theta[:length]
        state.constants_of(member)[...] = theta[length:]

    def _theta(self, member: int) -> Array:
        state = self.problem.state
        weights = np.atleast_2d(state.parameters)[member]
        return np.concatenate([weights, state.constants_of(member)], dtype=np.float64)

    def _objective(self, member: int, round: Round) -> EquationObjective:
        """The points follow from the round's state, so a saved run finds them again."""
        wanted = round.number, round.density, round.law_weight, round.reach
        placed, objective = self._objectives.get(member, (None, None))
        if objective is None or objective.density != round.density:
            network, l2 = self.problem.network, self.problem.settings.l2 or 0.0
            objective = EquationObjective(
                self._terms, network.graph, str(network.dtype), self._rows, l2, round.density
            )
        objective.between_blocks = self._yield_control
        if placed != wanted:
            self._objectives.pop(member, None)
            theta = self.problem.state.rounds_of(member)["first_theta"]
            rng = stream(self._seeds[member], Purpose.PHYSICS, int(round.number))
            objective.place(theta, round.law_weight, rng, reach=round.reach)
            self._objectives[member] = wanted, objective
        return objective

    def own_curves(self) -> dict[str, float]:
        if not (self._with_errors and self._terms.physics.constants):
            return {}
        objective = self._objective(0, Round.read(self.problem.state.rounds_of(0)))
        return curves_of(estimate_from(objective, self._theta(0), self._noise))

    def add_extra(self, extra: ExtraCost, gradient: Array) -> float:
        return float(extra.add_fixed_gradient(gradient).sum())

    def coming_rows(self) -> Array:
        return np.arange(len(self.problem.train))
