"""The solver for optimizers that take one step an epoch, on all the training rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from layerscope.arrays import Array
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.objective import Objective
from layerscope.training.solver import Problem, Solver
from layerscope.training.solvers.optimizer import FullBatch


class FullBatchSolver(Solver):
    def __init__(self, problem: Problem, optimizer: FullBatch) -> None:
        super().__init__(problem)
        self._optimizer = optimizer
        optimizer.load()
        trial, settings = problem.network.member(0).copy(), problem.settings
        extra = problem.make_extra(trial) if problem.make_extra else None
        self.objective = Objective(
            trial,
            problem.train,
            settings.loss,
            settings.penalties(problem.state.solver_of(0)),
            partial(self.add_extra, extra) if extra else None,
            extra.curvature if extra else None,
        )

    def advance(
        self, steps: int, rates: list[float], yield_control: Callable[[], None] | None
    ) -> None:
        state = self.problem.state
        self.objective.between_blocks = yield_control
        for index, member in enumerate(state.members):
            if not member.stopped_early:
                theta = np.atleast_2d(state.parameters)[index]
                self._optimizer.step(self.objective, theta, state.solver_of(index))
        state.steps += 1
        state.row, state.ramp = len(self.problem.train), 1.0

    def add_extra(self, extra: ExtraCost, gradient: Array) -> float:
        return float(extra.add_fixed_gradient(gradient).sum())

    def coming_rows(self) -> Array:
        return np.arange(len(self.problem.train))
