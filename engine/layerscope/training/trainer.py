"""Epochs of shuffled mini-batches, with their curves, schedule and stop."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NoReturn

import numpy as np

from layerscope.arrays import Array, finite_numbers
from layerscope.errors import LayerscopeError
from layerscope.network.network import Network
from layerscope.randomness import Purpose
from layerscope.settings import specs
from layerscope.training.divergence import diverged
from layerscope.training.examples import Examples, Rows
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.history import History
from layerscope.training.losses import LOSSES, check_pairing
from layerscope.training.metrics import EpochMetrics
from layerscope.training.optimizers import Optimizer
from layerscope.training.random_streams import RandomStreams
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState
from layerscope.training.step import Batch, Update, flush_tiny, noise_per_row
from layerscope.training.stopping import Stopping
from layerscope.training.threads import blas_threads

GROWING_STEPS = 5000
"""An extra cost comes in over half the epoch limit, and without a limit over these steps."""
_FLUSH_EVERY = 128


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
        extra: ExtraCost | None = None,
        **values: Any,
    ) -> None:
        self.network, self.extra = network, extra
        settings = (settings or Training()).changed(**values)
        self._rows = [
            rows if isinstance(rows, Examples) else Examples.checked(rows, network, name)
            for name, rows in (("training", train), ("validation", validation))
            if rows is not None or name == "training"
        ]
        self.state = state or TrainingState.begin(network.parameters, settings)
        self.keeps_checkpoints = False
        """Whether to keep checkpoints."""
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
        network = self.network
        self._train, self._validation = _prepared(network, self._rows, settings)
        self.state.adapt(self._settings, settings)
        self.state.mark(", ".join(settings.differences_from(self._settings)), len(self._train))
        self._settings = settings
        self.batch_size = min(settings.batch_size or len(self._train), len(self._train))
        self.steps_per_epoch = math.ceil(len(self._train) / self.batch_size)
        self._referee = Stopping(settings, self.state, self.steps_per_epoch)
        self.yield_control: Callable[[], None] | None = None
        """Called now and then while many rows are scored."""

        self._gradient = np.zeros_like(network.parameters)
        self._update = Update(network.graph, self.state, settings, self._gradient)
        self._batches: dict[int, Batch] = {}
        self._batch(self.batch_size)
        self._draws: RandomStreams | None = None
        self._safe = self.state.copy()
        self._gauge = EpochMetrics(
            network, self._train, self._validation, settings.loss, self.extra
        )

    @property
    def history(self) -> History:
        return self.state.history

    @property
    def rate(self) -> float:
        """The learning rate of the epoch under way; in an ensemble, the highest."""
        return max(self._referee.rates())

    @property
    def stopped(self) -> str | None:
        """Why the last epoch ended the run, if it did."""
        return self._referee.stopped

    @property
    def epochs_left(self) -> float:
        return self._referee.epochs_left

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
        self._referee.stopped = None
        steps = max(1, min(2048, 10**9 // (state.parameters.size * self.batch_size)))
        with self.threads():
            while state.epoch < end and not self.stopped:
                if go_on and not go_on():
                    return self.history.copy()
                self.advance(steps)
        self._referee.keep_best()
        return self.history.copy()

    def step(self) -> None:
        """Train on one mini-batch."""
        with self.threads():
            self.advance(1)

    def gradient(self, rows: Array | None = None) -> Network:
        """∂C/∂W and ∂C/∂b over some training rows, or all, as a network's weights and biases."""
        chosen = np.arange(len(self._train))[slice(None) if rows is None else rows]
        gradient = np.empty_like(self._gradient)
        batch = Batch(self.network, self._train, len(chosen), self.settings, gradient)
        batch.rows[:] = chosen
        self._coming_draws().fill(batch.noise)
        batch.plan.run()
        self.add_extra_gradient(gradient, self.extra)
        return Network.around(self.network.graph, gradient)

    def add_extra_gradient(self, gradient: Array, extra: ExtraCost | None) -> float:
        """At the coming step's points. Returns the cost there, summed over the members."""
        if extra is None:
            return 0.0
        return float(
            extra.add_gradient(gradient, self._coming_draws().points, self.state.grown).sum()
        )

    def coming_batch(self) -> tuple[Examples, Array | None]:
        """A single network's rows for the next step, and the noise behind its dropout masks."""
        draws = self._coming_draws()
        rows = draws.order[self.state.row :][: self.batch_size]
        noise = np.empty((noise_per_row(self.network.graph), len(rows)), np.float32)
        return self._train.subset(rows), draws.fill(noise) if draws.noise else None

    def last_masks(self, member: int = 0) -> list[Array | None]:
        """For each layer with dropout, the mask of the first row of the latest batch."""
        masks = (stage.mask for stage in self._latest.space.stages)
        return [m if m is None else np.atleast_2d(m[..., 0, :])[member].copy() for m in masks]

    def _coming_draws(self) -> RandomStreams:
        state, used = self.state, {}
        if noise := noise_per_row(self.network.graph):
            used[Purpose.DROPOUT] = state.row * noise // 2
        if self.extra:
            used[Purpose.PHYSICS] = state.row // self.batch_size * self.extra.draws
        return RandomStreams(
            self.settings.seed, self.network.members, state.epoch, len(self._train), used
        )

    def advance(self, steps: int) -> None:
        """Take up to `steps` steps, but none past the epoch's end. Call it inside `threads`."""
        state, rows = self.state, len(self._train)
        self._referee.go_on()
        if self.keeps_checkpoints and not (state.started or state.film.checkpoints):
            state.film = state.film.after(state, self.settings)
        if state.row == 0:
            self.network.graph.clear_absent(state.parameters)
            np.copyto(self._safe.parameters, state.parameters)
            np.copyto(self._safe.memory, state.memory)
            self._safe.steps, self._safe.row, self._safe.grown = state.steps, 0, state.grown
        draws = self._draws = self._draws or self._coming_draws()
        with np.errstate(all="ignore"):
            whole = min(steps, (rows - state.row) // self.batch_size)
            self._descend(draws, self.batch_size, whole)
            if whole < steps and state.row < rows:
                self._descend(draws, rows - state.row, 1)
            if not np.isfinite(state.parameters).all():
                self._give_up()
            if state.row == rows:
                self._finish_epoch()

    def _descend(self, draws: RandomStreams, size: int, steps: int) -> None:
        """The hot loop: every name is local."""
        if not steps:
            return
        state, batch, update = self.state, self._batch(size), self._update
        rates, order = self._referee.rates(), draws.order
        rate, rows, k = max(rates), batch.rows, update.coefficients
        if update.apart:
            pairs = zip(rates, state.members, strict=True)
            update.shares[:, 0] = [0 if s.resting else r / (rate or 1) for r, s in pairs]
        calls: list[Callable[[], object]] = [
            *[partial(draws.fill, batch.noise)] * bool(draws.noise),
            *batch.plan.calls,
            *[partial(self._apply_extra, draws)] * bool(self.extra),
            *update.plan.calls,
        ]
        coefficients = self.settings.optimizer.coefficients
        for start in range(state.row, state.row + steps * size, size):
            state.row = end = start + size
            state.steps = step = state.steps + 1
            rows[...] = order[..., start:end]
            k[...] = coefficients(rate, step)
            for call in calls:
                call()
            if not step % _FLUSH_EVERY:
                flush_tiny(state)

    def _batch(self, size: int) -> Batch:
        if size not in self._batches:
            self._batches[size] = Batch(
                self.network, self._train, size, self.settings, self._gradient
            )
        self._latest = self._batches[size]
        return self._latest

    def _apply_extra(self, draws: RandomStreams) -> None:
        state, extra, epochs = self.state, self.extra, self.settings.epochs
        assert extra is not None
        extra.add_gradient(self._gradient, draws.points, state.grown)
        steps = epochs * self.steps_per_epoch / 2 if epochs else GROWING_STEPS
        state.grown = min(1.0, state.grown + 1 / steps)

    def _finish_epoch(self) -> None:
        state, gauge, rates = self.state, self._gauge, self._referee.rates()
        gauge.measure(self.yield_control)
        if not math.isfinite(sum(gauge.train_losses)):
            self._give_up()
        growing = self.extra is not None and self.extra.grows and state.grown < 1
        if self._referee.judge(gauge, growing) and self.network.members > 1:
            gauge.measure(
                self.yield_control
            )  # members go back to different epochs, which no curve has
        state.history.append(gauge.entry(rates), gauge.names)
        state.row, state.edited, self._draws = 0, False, None
        if self.keeps_checkpoints:
            state.film = state.film.after(state, self.settings)

    def _give_up(self) -> NoReturn:
        state, safe = self.state, self._safe
        state.parameters[...], state.memory[...] = safe.parameters, safe.memory
        state.steps, state.row, state.grown, self._draws = safe.steps, safe.row, safe.grown, None
        raise diverged(self.settings, self.rate, self._train, state)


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
