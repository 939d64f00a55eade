"""The solver for first-order optimizers: a recorded step, replayed on shuffled mini-batches."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.network.plan import Plan
from layerscope.randomness import Purpose
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.objective import Batch, noise_per_row
from layerscope.training.random_streams import RandomStreams
from layerscope.training.settings import Training
from layerscope.training.solver import Problem, Solver
from layerscope.training.solvers.first_order import FirstOrder
from layerscope.training.state import TrainingState

RAMP_STEPS = 5000
"""An extra cost ramps up over half the epoch limit, and without a limit over these steps."""
_FLUSH_EVERY = 128
_CACHED_VALUES = 2**15
"""The update works through the parameters in parts that stay in the processor's cache."""


class MiniBatchSolver(Solver):
    def __init__(self, problem: Problem, optimizer: FirstOrder) -> None:
        super().__init__(problem)
        network = problem.network
        self._optimizer = optimizer
        self._extra = problem.make_extra(network) if problem.make_extra else None
        self._gradient = np.zeros_like(network.parameters)
        self._update = Update(network.graph, problem.state, problem.settings, self._gradient)
        self._batches: dict[int, Batch] = {}
        self._batch(self.batch_size)
        self._draws: RandomStreams | None = None

    def advance(
        self, steps: int, rates: list[float], yield_control: Callable[[], None] | None
    ) -> None:
        state, rows = self.problem.state, len(self.problem.train)
        if self._draws is None or state.row == 0:
            self._draws = self._coming_draws()
        whole = min(steps, (rows - state.row) // self.batch_size)
        self._descend(self._draws, rates, self.batch_size, whole)
        if whole < steps and state.row < rows:
            self._descend(self._draws, rates, rows - state.row, 1)

    def _descend(self, draws: RandomStreams, rates: list[float], size: int, steps: int) -> None:
        """The hot loop: every name is local."""
        if not steps:
            return
        state, batch, update = self.problem.state, self._batch(size), self._update
        rate, order, rows, k = max(rates), draws.order, batch.rows, update.coefficients
        if update.has_shares:
            pairs = zip(rates, state.members, strict=True)
            update.shares[:, 0] = [0 if s.stopped_early else r / (rate or 1) for r, s in pairs]
        calls = list(batch.plan.calls)
        if draws.noise:
            calls.insert(0, partial(draws.fill, batch.noise))
        if self._extra:
            calls.append(partial(self._apply_extra, self._extra, draws))
        calls += update.plan.calls
        coefficients = self._optimizer.coefficients
        for start in range(state.row, state.row + steps * size, size):
            state.row = end = start + size
            state.steps = step = state.steps + 1
            rows[...] = order[..., start:end]
            k[...] = coefficients(rate, step)
            for call in calls:
                call()
            if not step % _FLUSH_EVERY:
                _flush_tiny(state)

    def _batch(self, size: int) -> Batch:
        if size not in self._batches:
            problem, settings = self.problem, self.problem.settings
            self._batches[size] = Batch(
                problem.network,
                problem.train,
                size,
                settings.loss,
                settings.penalties(),
                self._gradient,
            )
        self._latest = self._batches[size]
        return self._latest

    def _apply_extra(self, extra: ExtraCost, draws: RandomStreams) -> None:
        state, epochs = self.problem.state, self.problem.settings.epochs
        extra.add_gradient(self._gradient, draws.points, state.ramp)
        steps_per_epoch = math.ceil(len(self.problem.train) / self.batch_size)
        steps = epochs * steps_per_epoch / 2 if epochs else RAMP_STEPS
        state.ramp = min(1.0, state.ramp + 1 / steps)

    def add_extra(self, extra: ExtraCost, gradient: Array) -> float:
        points = self._coming_draws().points
        return float(extra.add_gradient(gradient, points, self.problem.state.ramp).sum())

    def coming_rows(self) -> Array:
        return self._coming_draws().order[self.problem.state.row :][: self.batch_size]

    def coming_noise(self, noise: Array) -> Array | None:
        draws = self._coming_draws()
        return draws.fill(noise) if draws.noise else None

    def last_masks(self, member: int) -> list[Array | None]:
        masks = (stage.mask for stage in self._latest.space.stages)
        return [m if m is None else np.atleast_2d(m[..., 0, :])[member].copy() for m in masks]

    def _coming_draws(self) -> RandomStreams:
        problem, state, used = self.problem, self.problem.state, {}
        if noise := noise_per_row(problem.network.graph):
            used[Purpose.DROPOUT] = state.row * noise // 2
        if self._extra:
            used[Purpose.PHYSICS] = state.row // self.batch_size * self._extra.draws
        return RandomStreams(
            problem.settings.seed, problem.network.members, state.epoch, len(problem.train), used
        )


class Update:
    """Applies `gradient` to the state. Fill `coefficients`, then run `plan`."""

    def __init__(
        self, graph: Graph, state: TrainingState, settings: Training, gradient: Array
    ) -> None:
        optimizer, w = settings.optimizer, state.parameters
        assert isinstance(optimizer, FirstOrder)
        self.coefficients = np.array(optimizer.coefficients(optimizer.lr, 1), w.dtype)
        k = {name: self.coefficients[i, ...] for i, name in enumerate(optimizer.coefficient_names)}
        self.shares = np.ones((*w.shape[:-1], 1), w.dtype)
        """Each member's share of the rate, where `settings` can make them differ."""
        may_differ = settings.schedule == "plateau" or settings.early_stop != "off"
        self.has_shares = w.ndim > 1 and may_differ
        self.plan = do = Plan()
        trainable = graph.trainable(w.dtype)
        if trainable is not None:
            do(np.multiply, gradient, trainable, out=gradient)
        if settings.clip is not None:
            for member in np.atleast_2d(gradient):
                do.then(partial(_shorten, member, settings.clip))
        stride = _CACHED_VALUES // len(self.shares)
        scratch = np.empty_like(w[..., :stride])
        for start in range(0, w.shape[-1], stride):
            part = slice(start, start + stride)
            weights = w[..., part]
            change = scratch[..., : weights.shape[-1]]
            moments = {name: values[..., part] for name, values in state.solver.items()}
            optimizer.change(do, weights, gradient[..., part], moments, k, change)
            if self.has_shares:
                do(np.multiply, change, self.shares, out=change)
            if trainable is not None:
                do(np.multiply, change, trainable[part], out=change)
            do(np.subtract, weights, change, out=weights)


def _shorten(gradient: Array, most: float) -> None:
    length = math.sqrt(gradient.dot(gradient))
    if length == math.inf:  # the squares overflowed float32
        length = float(np.linalg.norm(gradient.astype(np.float64)))
    length += 1e-6  # as PyTorch has it
    if length > most:
        gradient *= most / length


def _flush_tiny(state: TrainingState) -> None:
    """Zero what is decaying toward the denormal numbers, on which processors are slow."""
    floor = np.finfo(state.parameters.dtype).tiny * 1e8
    for values in (state.parameters, *state.solver.values()):
        values *= np.abs(values) > floor
