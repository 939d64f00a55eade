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
from layerscope.randomness import Purpose, member_seeds, stream
from layerscope.settings import specs
from layerscope.training.divergence import diverged
from layerscope.training.examples import Examples, Rows
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.gauge import Gauge
from layerscope.training.history import History
from layerscope.training.losses import LOSSES, check_pairing
from layerscope.training.optimizers import Optimizer
from layerscope.training.schedules import SCHEDULES
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState
from layerscope.training.step import Batch, Update, flush_tiny, noise_per_row
from layerscope.training.threads import blas_threads

AT_THE_LIMIT = "it reached the epoch limit"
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
        self.filming = False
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
        self.stopped: str | None = None
        """Why the last epoch ended the run, if it did."""
        self.breathe: Callable[[], None] | None = None
        """Called now and then while many rows are scored."""

        self._gradient = np.zeros_like(network.parameters)
        self._update = Update(network.graph, self.state, settings, self._gradient)
        self._batches: dict[int, Batch] = {}
        self._batch(self.batch_size)
        self._order: Array | None = None
        self._noise: list[np.random.Generator] = []
        self._points: list[np.random.Generator] = []
        self._safe = self.state.copy()
        self._gauge = Gauge(network, self._train, self._validation, settings.loss, self.extra)
        self._span = max(10, math.ceil(200 / self.steps_per_epoch))
        self._patience = settings.patience or 6 * self._span
        self._schedule_length = (
            settings.schedule_length or SCHEDULES[settings.schedule].length or self._span
        )

    @property
    def history(self) -> History:
        return self.state.history

    @property
    def rate(self) -> float:
        """The learning rate of the epoch under way; in an ensemble, the highest."""
        return max(self._rates())

    def _rates(self) -> list[float]:
        settings = self.settings
        share, lr = SCHEDULES[settings.schedule].share, settings.optimizer.lr
        length, factor = self._schedule_length, settings.schedule_factor
        return [lr * share(each.schedule, length, factor) for each in self.state.standings]

    @property
    def epochs_left(self) -> float:
        """Until the settings stop the run, should the validation score never improve again."""
        settings, state = self.settings, self.state
        to_limit = (settings.epochs or 0) - state.epoch
        waited = min(each.waited for each in state.standings if not each.resting)
        to_stop = math.inf if settings.early_stop == "off" else self._patience - waited
        return min(to_limit if to_limit > 0 else math.inf, to_stop)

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
        self.stopped = None
        steps = max(1, min(2048, 10**9 // (state.parameters.size * self._rows_a_step)))
        with self.threads():
            while state.epoch < end and not self.stopped:
                if go_on and not go_on():
                    return self.history.copy()
                self.advance(steps)
        self._keep_best()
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
        _fill(batch.noise, self._dropout_streams())
        batch.plan.run()
        self.add_extra_gradient(gradient, self.extra)
        return Network.around(self.network.graph, gradient)

    def add_extra_gradient(self, gradient: Array, extra: ExtraCost | None) -> float:
        """At the coming step's points. Returns the cost there, summed over the members."""
        if extra is None:
            return 0.0
        grown = self.state.grown if extra.grows else 1
        return float(extra.add_gradient(gradient, self._point_streams(), grown).sum())

    def coming_batch(self) -> tuple[Examples, Array | None]:
        """A single network's rows for the next step, and the noise behind its dropout masks."""
        rows, noise = self._shuffled()[self.state.row :][: self.batch_size], self._dropout_streams()
        shape = noise_per_row(self.network.graph), len(rows)
        return self._train.subset(rows), noise[0].random(shape, np.float32) if noise else None

    def last_masks(self, member: int = 0) -> list[Array | None]:
        """For each layer with dropout, the mask of the first row of the latest batch."""
        masks = (stage.mask for stage in self._latest.space.stages)
        return [m if m is None else np.atleast_2d(m[..., 0, :])[member].copy() for m in masks]

    @property
    def _rows_a_step(self) -> int:
        return self.batch_size + (self.extra.draws if self.extra else 0)

    def _streams(self, purpose: Purpose, skip: int = 0) -> list[np.random.Generator]:
        seeds = member_seeds(self.settings.seed, self.network.members)
        return [stream(seed, purpose, self.state.epoch, skip) for seed in seeds]

    def _shuffled(self) -> Array:
        orders = np.empty((self.network.members, len(self._train)), np.intp)
        orders[:] = np.arange(len(self._train))
        for each, order in zip(self._streams(Purpose.SHUFFLE), orders, strict=True):
            each.shuffle(order)
        return orders if len(orders) > 1 else orders[0]

    def _dropout_streams(self) -> list[np.random.Generator]:
        draws = noise_per_row(self.network.graph) // 2
        return self._streams(Purpose.DROPOUT, self.state.row * draws) if draws else []

    def _point_streams(self) -> list[np.random.Generator]:
        steps = self.state.row // self.batch_size
        return self._streams(Purpose.PHYSICS, steps * self.extra.draws) if self.extra else []

    def advance(self, steps: int) -> None:
        """Take up to `steps` steps, but none past the epoch's end. Call it inside `threads`."""
        state, rows = self.state, len(self._train)
        self.stopped = None
        for standing in state.standings:
            standing.kept_epoch = standing.kept_epoch if standing.resting else None
        if self.filming and not (state.started or state.film.checkpoints):
            state.film = state.film.after(state, self.settings)
        if state.row == 0:
            self.network.graph.clear_absent(state.parameters)
            np.copyto(self._safe.parameters, state.parameters)
            np.copyto(self._safe.memory, state.memory)
            self._safe.steps, self._safe.row, self._safe.grown = state.steps, 0, state.grown
        if self._order is None:
            self._order = self._shuffled()
            self._noise, self._points = self._dropout_streams(), self._point_streams()
        with np.errstate(all="ignore"):
            whole = min(steps, (rows - state.row) // self.batch_size)
            self._descend(self._order, self.batch_size, whole)
            if whole < steps and state.row < rows:
                self._descend(self._order, rows - state.row, 1)
            if not np.isfinite(state.parameters).all():
                self._give_up()
            if state.row == rows:
                self._finish_epoch()

    def _descend(self, order: Array, size: int, steps: int) -> None:
        """The hot loop: every name is local."""
        if not steps:
            return
        state, batch, update, rates = self.state, self._batch(size), self._update, self._rates()
        rate, rows, k = max(rates), batch.rows, update.coefficients
        if update.apart:
            pairs = zip(rates, state.standings, strict=True)
            update.shares[:, 0] = [0 if s.resting else r / (rate or 1) for r, s in pairs]
        calls: list[Callable[[], object]] = [
            *[partial(_fill, batch.noise, self._noise)] * bool(self._noise),
            *batch.plan.calls,
            *[self._apply_extra] * bool(self.extra),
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

    def _apply_extra(self) -> None:
        state, extra, epochs = self.state, self.extra, self.settings.epochs
        assert extra is not None
        extra.add_gradient(self._gradient, self._points, state.grown if extra.grows else 1)
        steps = epochs * self.steps_per_epoch / 2 if epochs else GROWING_STEPS
        state.grown = min(1.0, state.grown + 1 / steps)

    def _finish_epoch(self) -> None:
        state, gauge, rates = self.state, self._gauge, self._rates()
        gauge.measure(self.breathe)
        if not math.isfinite(sum(gauge.train_losses)):
            self._give_up()
        if self._judge(state.epoch + 1) and self.network.members > 1:
            gauge.measure(self.breathe)  # members go back to different epochs, which no curve has
        state.history.append(gauge.entry(rates), gauge.names)
        state.row, state.edited, self._order = 0, False, None
        if self.filming:
            state.film = state.film.after(state, self.settings)

    def _judge(self, epoch: int) -> bool:
        """Follow each member's schedule and patience. Returns whether any of them stopped."""
        state, settings, gauge = self.state, self.settings, self._gauge
        early, at_the_limit = settings.early_stop != "off", epoch == settings.epochs
        growing = self.extra is not None and self.extra.grows and state.grown < 1
        margin, stops = 0 if settings.patience else 1e-3, False
        for standing, parameters, loss, score in zip(
            state.standings,
            np.atleast_2d(state.parameters),
            gauge.train_losses,
            gauge.scores(settings.early_stop == "accuracy"),
            strict=True,
        ):
            if standing.resting or (growing and settings.schedule == "plateau"):
                continue
            standing.schedule.observe(loss, self._schedule_length)
            if not growing:
                standing.judge(epoch, score, parameters, margin)
            if early and standing.waited >= self._patience:
                standing.resting, standing.waited = True, 0
            if early and (standing.resting or at_the_limit):
                standing.keep_best(epoch, parameters)
                stops = True
        if stops and all(standing.resting for standing in state.standings):
            rows = "training" if self._validation is None else "validation"
            self.stopped = f"the {rows} {settings.early_stop} stopped improving"
            for standing in state.standings:
                standing.resting = False
        elif at_the_limit:
            self.stopped = AT_THE_LIMIT
        return stops

    def _keep_best(self) -> None:
        state = self.state
        if self.settings.early_stop != "off":
            for standing, each in zip(
                state.standings, np.atleast_2d(state.parameters), strict=True
            ):
                standing.keep_best(state.epoch, each)

    def _give_up(self) -> NoReturn:
        state, safe = self.state, self._safe
        state.parameters[...], state.memory[...] = safe.parameters, safe.memory
        state.steps, state.row, state.grown, self._order = safe.steps, safe.row, safe.grown, None
        raise diverged(self.settings, self.rate, self._train, state)


def _fill(noise: Array, streams: list[np.random.Generator]) -> None:
    for each, out in zip(streams, noise if noise.ndim > 2 else [noise], strict=False):
        each.random(dtype=np.float32, out=out)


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
