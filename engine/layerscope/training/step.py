"""One training step in two parts: the gradient of a batch, and the update that applies it."""

import math
from functools import partial

import numpy as np

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.network.network import Network
from layerscope.network.passes import Workspace
from layerscope.network.plan import Plan
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState

_CACHED_VALUES = 2**15
"""The update works through the parameters in parts that stay in the processor's cache."""


class Batch:
    """The gradient of the cost over `size` rows. Fill `rows` and `noise`, then run `plan`."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        size: int,
        settings: Training,
        gradient: Array,
        dropout: bool = True,
    ) -> None:
        graph, loss = network.graph, LOSSES[settings.loss]
        self.space = space = Workspace(graph, network.parameters, size, dropout)
        members = network.parameters.shape[:-1]
        self.rows = np.zeros((*members, size), np.intp)
        self.noise = np.zeros((*members, noise_per_row(graph), size), np.float32)
        self.plan = do = Plan()

        do.then(partial(examples.x_and_one.take, self.rows, 0, space.x_and_one, "clip"))
        t = self._gather(examples.t)
        self._record_masks()
        do.calls += space.forward.calls

        g = loss.slopes(do, space.output, t)
        if examples.weights is not None:
            do(np.multiply, g, self._gather(examples.weights), out=g)
        do(np.multiply, g, loss.slope_factor * loss.factor(graph.outputs) / size, out=g)
        space.backward(do, g, gradient, at_z=loss.at_z)
        self._record_penalties(network, settings, gradient)

    def _gather(self, values: Array) -> Array:
        out = self.space.buffer(values.shape[1])
        self.plan.then(partial(values.T.take, self.rows, 1, np.moveaxis(out, -1, 0), "clip"))
        return out

    def _record_masks(self) -> None:
        """Uniform noise becomes 0 for a dropped node and 1 / (1 − p) for a kept one."""
        do, start = self.plan, 0
        for layer, stage in zip(self.space.graph.layers, self.space.stages, strict=True):
            if stage.mask is not None:
                noise = self.noise[..., start : start + layer.size, :].mT
                kept = do(np.greater_equal, noise, layer.dropout, out=np.empty_like(noise, bool))
                do.copy(kept, out=stage.mask)
                do(np.multiply, stage.mask, 1 / (1 - layer.dropout), out=stage.mask)
                start += layer.size

    def _record_penalties(self, network: Network, settings: Training, gradient: Array) -> None:
        if not (settings.l1 or settings.l2):
            return
        do = self.plan
        for w, block in zip(network.weights, network.graph.blocks(gradient), strict=True):
            g, term = block[..., :-1, :], np.empty_like(w)
            if settings.l2:  # λ₂ W
                do(np.add, g, do(np.multiply, w, settings.l2, out=term), out=g)
            if settings.l1:  # λ₁ sign W
                do(np.sign, w, out=term)
                do(np.add, g, do(np.multiply, term, settings.l1, out=term), out=g)


def noise_per_row(graph: Graph) -> int:
    """Even, so that a row uses whole 64-bit draws and a stream can resume at any row."""
    nodes = sum(layer.size for layer in graph.layers if layer.dropout)
    return nodes + nodes % 2


class Update:
    """Applies `gradient` to the state. Fill `coefficients`, then run `plan`."""

    def __init__(
        self, graph: Graph, state: TrainingState, settings: Training, gradient: Array
    ) -> None:
        optimizer, w = settings.optimizer, state.parameters
        self.coefficients = np.array(optimizer.coefficients(optimizer.lr, 1), w.dtype)
        k = [self.coefficients[index, ...] for index in range(len(self.coefficients))]
        self.shares = np.ones((*w.shape[:-1], 1), w.dtype)
        """Each member's share of the rate, where `settings` can make them differ."""
        self.apart = w.ndim > 1 and (settings.schedule == "plateau" or settings.early_stop != "off")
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
            optimizer.change(do, weights, gradient[..., part], state.memory[..., part], k, change)
            if self.apart:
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


def flush_tiny(state: TrainingState) -> None:
    """Zero what is decaying toward the denormal numbers, on which processors are slow."""
    floor = np.finfo(state.parameters.dtype).tiny * 1e8
    for values in (state.parameters, state.memory):
        values *= np.abs(values) > floor
