"""A setup with the state of its training: enough to predict, to score and to train on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.model.predictor import Summary
from layerscope.network.network import Network
from layerscope.physics.cost import PhysicsCost
from layerscope.physics.equation_solver import EquationSolver
from layerscope.physics.rounds import Round
from layerscope.physics.second_start import Solved
from layerscope.physics.verdict import Verdict, verdict_on_bounds, verdict_on_solution
from layerscope.setup.equations import check_extents
from layerscope.setup.setup import Setup
from layerscope.training.cholesky import lapack
from layerscope.training.examples import Examples
from layerscope.training.state import TrainingState
from layerscope.training.threads import blas_threads
from layerscope.training.trainer import Trainer


@dataclass(frozen=True, eq=False)
class Run:
    setup: Setup
    state: TrainingState
    start: Array
    """The parameters that the run started from."""

    @classmethod
    def begin(cls, setup: Setup, start: Array | None = None) -> Self:
        """At epoch 0, from the given parameters or from fresh ones of the setup's seed."""
        if start is None:
            setup = replace(setup, pretrained=False) if setup.pretrained else setup
            start = setup.fresh_parameters()
        start = start.astype(setup.dtype, copy=False)
        state = TrainingState.begin(start.copy(), setup.training)
        state.constants = setup.starting_constants()
        return cls(setup, state, start)

    @classmethod
    def copy_of(cls, run: "Run") -> Self:
        return cls(run.setup, run.state.copy(), run.start)

    def copy(self) -> Self:
        """Without the trainer's buffers, and unaffected by further training."""
        return replace(self, state=self.state.copy())

    @property
    def model(self) -> Model:
        """The live model: training changes it in place."""
        setup = self.setup
        return Model(
            setup.preparation,
            Network.around(setup.graph, self.state.parameters),
            setup.interval,
            setup.dataset or Summary(),
            setup.unknown_rows,
            setup.dataset.usage if setup.dataset else setup.former_usage,
            setup.merged,
            setup.uses_curvature,
        )

    @property
    def dataset(self) -> Dataset:
        if self.setup.physics.standalone:
            raise LayerscopeError("This needs rows, and an equation has none.")
        if self.setup.dataset is None:
            raise LayerscopeError("This network has no data to train on. Give it a table.")
        return self.setup.dataset

    @cached_property
    def trainer(self) -> Trainer:
        setup = self.setup
        network, make_extra, make_solver = self.model.network, None, None
        if setup.physics:
            make_extra = partial(PhysicsCost, setup.terms, self.state.constants)
        if setup.equations and setup.uses_curvature:
            make_solver = partial(EquationSolver, setup.terms, setup.given_noise)
        if not setup.physics.standalone:
            train, validation = self.dataset.for_training(setup.dtype)
        elif setup.physics:
            train, validation = Examples.none(network), None
        else:
            raise LayerscopeError("There is nothing to solve yet. Give an equation.")
        trainer = Trainer(
            network,
            train,
            validation,
            settings=setup.training,
            state=self.state,
            make_extra=make_extra,
            make_solver=make_solver,
            threshold=setup.threshold,
        )
        trainer.keeps_checkpoints = True
        return trainer

    @property
    def constants(self) -> dict[str, float]:
        """The unknown constants' values; in an ensemble, the mean. NaN before training."""
        names = [each.name for each in self.setup.physics.constants]
        return dict(zip(names, np.atleast_2d(self.state.constants).mean(0).tolist(), strict=True))

    def verdict(self, go_on: Callable[[], None] | None = None) -> Verdict:
        """On the physics terms. It solves the problem again, and calls `go_on` meanwhile."""
        setup, network, state = self.setup, self.model.network, self.state
        if not (setup.physics and setup.trainable):
            raise LayerscopeError(
                "A verdict needs physics terms, and any rows that went with them."
            )
        check_extents(setup)
        lapack()
        terms = setup.terms_in("float64")
        with blas_threads(0, 0):
            if not setup.equations:
                return verdict_on_bounds(terms, network)
            constants = np.array(list(self.constants.values()))
            solved = Solved(network, constants)
            if state.rounds and setup.ensemble == 1 and setup.dtype == "float64":
                solved = replace(solved, round=Round.read(state.rounds))
            rows = setup.dataset.examples("train", "float64") if setup.dataset else None
            return verdict_on_solution(
                terms, solved, rows, setup.given_noise, setup.training.seed, go_on
            )
