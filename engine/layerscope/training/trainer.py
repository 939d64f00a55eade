"""A run's epochs: a solver takes the steps, and each epoch's end is measured and judged."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NoReturn

import numpy as np

from layerscope.arrays import Array, finite_numbers
from layerscope.errors import LayerscopeError
from layerscope.network.network import Network
from layerscope.settings import specs
from layerscope.training.divergence import diverged
from layerscope.training.examples import EVEN_ODDS, Examples, Rows
from layerscope.training.full_batch import FullBatchSolver
from layerscope.training.history import History
from layerscope.training.losses import LOSSES, check_pairing
from layerscope.training.metrics import EpochMetrics
from layerscope.training.mini_batches import MiniBatchSolver
from layerscope.training.objective import Batch, noise_per_row
from layerscope.training.settings import Training, checked_threshold
from layerscope.training.solver import MakeExtra, Problem, Solver
from layerscope.training.solvers.first_order import FirstOrder
from layerscope.training.solvers.optimizer import FullBatch, Optimizer
from layerscope.training.state import TrainingState
from layerscope.training.stopping import Stopping
from layerscope.training.threads import blas_threads


class Trainer:
    """Trains a network in place. The keywords are the fields of `Training` and of its optimizer."""

    def __init__(
        self,
        network: Network,
        train: Rows | Examples,
        validation: Rows | Examples | None = None,
        *,
        settings: Training | None = None,
        state: TrainingState | None = None,
        make_extra: MakeExtra | None = None,
        make_solver: Callable[[Problem], Solver] | None = None,
        threshold: float = EVEN_ODDS,
        **values: Any,
    ) -> None:
        self.network, self._make_extra = network, make_extra
        self._make_solver = make_solver or solver_for
        self._threshold = checked_threshold(threshold, network.graph.outputs <= 2)
        settings = (settings or Training()).changed(**values)
        self._rows = [
            rows if isinstance(rows, Examples) else Examples.checked(rows, network, name)
            for name, rows in (("training", train), ("validation", validation))
            if rows is not None or name == "training"
        ]
        self.state = state or TrainingState.begin(network.parameters, settings)
        self.keeps_checkpoints = False
        self.yield_control: Callable[[], None] | None = None
        """Called now and then during long work on many rows."""
        self._settings = settings
        self._build(settings)

    @property
    def settings(self) -> Training:
        return self._settings

    @property
    def optimizer(self) -> Optimizer:
        return self._settings.optimizer

    def change(self, **values: Any) -> None:
        """Go on with other settings, as in `change(lr=0.001)`."""
        self._build(self._settings.changed(**values))

    def _build(self, settings: Training) -> None:
        network, in_effect = self.network, settings.in_effect
        self._train, validation = _prepared(network, self._rows, settings)
        settings.optimizer.check(network.graph, settings.loss)
        self.state.adapt(self._settings, settings, len(self._train))
        self._settings = settings
        self.solver = self._make_solver(
            Problem(network, self._train, in_effect, self.state, self._make_extra)
        )
        self.batch_size = self.solver.batch_size
        self.steps_per_epoch = math.ceil(len(self._train) / self.batch_size)
        self._stopping = Stopping(in_effect, self.state, self.steps_per_epoch)
        self._epoch_start = self.state.without_past()
        self._extra = extra = self._make_extra(network) if self._make_extra else None
        self._ramps = extra is not None and extra.ramps
        self._metrics = EpochMetrics(
            network, self._train, validation, settings.loss, extra, self._threshold
        )

    @property
    def history(self) -> History:
        return self.state.history

    @property
    def rate(self) -> float:
        """The learning rate of the epoch under way; in an ensemble, the highest."""
        return max(self._stopping.rates())

    @property
    def stopped(self) -> str | None:
        """Why the last epoch ended the run, if it did."""
        return self._stopping.stopped

    @property
    def epochs_left(self) -> float:
        return self._stopping.epochs_left

    def threads(self) -> AbstractContextManager[object]:
        """The context in which `advance` repeats bit for bit."""
        return blas_threads(self.network.graph.length, self.batch_size)

    def run(self, epochs: int | None = None, go_on: Callable[[], bool] | None = None) -> History:
        """Train for `epochs` more, or until the settings stop the run. Returns the whole history.

        `go_on` is asked many times a second. If it says no, the run pauses where it is.
        """
        state = self.state
        epochs = 0 if epochs == 0 else specs(Training)["epochs"].check(epochs)
        if epochs is None and self.epochs_left == math.inf:
            raise LayerscopeError("Nothing would stop this run. Give epochs, or set early_stop.")
        finite_numbers(state.parameters, self.network.dtype, "The network's parameters")
        end = math.inf if epochs is None else state.epoch + epochs
        self._stopping.stopped = None
        steps = max(1, min(2048, 10**9 // (state.parameters.size * self.batch_size)))
        with self.threads():
            while state.epoch < end and not self.stopped:
                if go_on and not go_on():
                    return self.history.copy()
                self.advance(steps)
        self._stopping.keep_best()
        return self.history.copy()

    def step(self) -> None:
        """Train on one mini-batch."""
        with self.threads():
            self.advance(1)

    def gradient(self, rows: Array | None = None) -> Network:
        """∂C/∂W and ∂C/∂b over some training rows, or all, as a network's weights and biases."""
        chosen = np.arange(len(self._train))[slice(None) if rows is None else rows]
        network, settings = self.network, self.settings
        gradient = np.empty_like(network.parameters)
        penalties = settings.penalties(self.state.solver)
        dropout = "dropout" not in settings.optimizer.ignores
        batch = Batch(
            network, self._train, len(chosen), settings.loss, penalties, gradient, dropout
        )
        batch.rows[:] = chosen
        self.solver.coming_noise(batch.noise)
        batch.plan.run()
        self.add_extra(network, gradient)
        return Network.around(network.graph, gradient)

    def add_extra(self, network: Network, gradient: Array) -> float:
        """The coming step's extra terms, for these weights or others. Returns their cost."""
        if self._make_extra is None:
            return 0.0
        return self.solver.add_extra(self._make_extra(network), gradient)

    def coming_batch(self) -> tuple[Examples, Array | None]:
        """A single network's rows for the next step, and the noise behind its dropout masks."""
        rows = self.solver.coming_rows()
        noise = np.empty((noise_per_row(self.network.graph), len(rows)), np.float32)
        return self._train.subset(rows), self.solver.coming_noise(noise)

    def advance(self, steps: int) -> None:
        """Take up to `steps` steps, but none past the epoch's end. Call it inside `threads`."""
        state = self.state
        self._stopping.go_on()
        if self.keeps_checkpoints and not (state.started or state.checkpoints.entries):
            state.keep_checkpoint(self.settings)
        if state.row == 0:
            if self._extra:
                self.solver.begin_epoch(self._extra, self.yield_control)
            self.network.graph.clear_absent(state.parameters)
            self._epoch_start.return_to(state)
        with np.errstate(all="ignore"):
            self.solver.advance(steps, self._stopping.rates(), self.yield_control)
            if not np.isfinite(state.parameters).all():
                self._give_up()
            if state.row == len(self._train):
                self._finish_epoch()

    def _finish_epoch(self) -> None:
        state, metrics, rates = self.state, self._metrics, self._stopping.rates()
        metrics.measure(self.yield_control)
        if not math.isfinite(sum(metrics.train_losses)):
            self._give_up()
        if (settled := self.solver.settled) is None:
            some_stopped = self._stopping.judge(metrics, ramping=self._ramps and state.ramp < 1)
        else:
            some_stopped = False
            self._stopping.follow_solver(settled)
        if some_stopped and self.network.members > 1:
            # Members went back to different epochs, which no point of the curves has measured.
            metrics.measure(self.yield_control)
        if self._stopping.replace_poor_members(metrics):
            metrics.measure(self.yield_control)
        entry, names = metrics.entry(rates), metrics.names
        if self._extra and (own := self.solver.own_curves()):
            entry, names = np.append(entry, list(own.values())), (*names, *own)
        state.history.append(entry, names)
        state.row, state.edited = 0, False
        if self.keeps_checkpoints:
            state.keep_checkpoint(self.settings)

    def _give_up(self) -> NoReturn:
        self.state.return_to(self._epoch_start)
        self.solver = self._make_solver(self.solver.problem)  # its random streams had moved on
        raise diverged(self.settings, self.rate, self._train, self.state)


def solver_for(problem: Problem) -> Solver:
    optimizer = problem.settings.optimizer
    if isinstance(optimizer, FullBatch):
        return FullBatchSolver(problem, optimizer)
    assert isinstance(optimizer, FirstOrder)
    return MiniBatchSolver(problem, optimizer)


def _prepared(
    network: Network, parts: list[Examples], settings: Training
) -> tuple[Examples, Examples | None]:
    check_pairing(settings.loss, network.layers[-1])
    for examples in parts:
        if LOSSES[settings.loss].at_z:
            examples.check_probabilities(network.layers[-1].activation)
        if settings.early_stop == "accuracy" and examples.classes is None:
            raise LayerscopeError("Stopping on accuracy needs targets that are classes.")
    if settings.class_weights == "balanced":
        parts = [examples.balanced_like(parts[0]) for examples in parts]
    return parts[0], parts[1] if len(parts) > 1 else None
