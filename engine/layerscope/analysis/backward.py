"""One forward and backward pass over some rows, with every intermediate kept for reading."""

from dataclasses import dataclass

import numpy as np

from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.model.preparation import Preparation
from layerscope.network.graph import Graph
from layerscope.network.network import Network, Signals
from layerscope.network.passes import Stage
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples
from layerscope.training.objective import Batch
from layerscope.training.settings import Training
from layerscope.training.solvers.optimizer import SolverState

_PRODUCTS = 40_000_000
_SIGNALS = 150_000
_CLOSER = 8


@dataclass(frozen=True)
class Pass:
    examples: Examples
    batch: Batch
    gradient: Network
    """∂C/∂W and ∂C/∂b, with the penalties."""

    @property
    def stages(self) -> list[Stage]:
        return self.batch.space.stages

    @property
    def signals(self) -> Signals:
        return Signals(self.examples.x, [s.z for s in self.stages], [s.y for s in self.stages])


def backpropagate(
    network: Network,
    examples: Examples,
    settings: Training,
    noise: Array | None = None,
    solver: SolverState | None = None,
) -> Pass:
    """Dropout is off unless `noise` is given."""
    gradient = np.empty_like(network.parameters)
    batch = Batch(
        network,
        examples,
        len(examples),
        settings.loss,
        settings.penalties(solver),
        gradient,
        dropout=noise is not None,
    )
    batch.rows[:] = np.arange(len(examples))
    if noise is not None:
        batch.noise[:] = noise
    batch.plan.run()
    return Pass(examples, batch, Network.around(network.graph, gradient))


def training_sample(dataset: Dataset, network: Network, settings: Training) -> Examples:
    """All the training rows, or as many as can be passed every frame."""
    train, sample = _training_rows(dataset, network)
    return sample.balanced_like(train) if settings.class_weights == "balanced" else sample


def second_look(model: Model, dataset: Dataset | None) -> Signals:
    """Over more rows than a frame affords, so that a node that seldom fires is not called dead."""
    if dataset is None:
        return random_signals(model, _CLOSER)
    _, sample = _training_rows(dataset, model.network, _CLOSER)
    return model.network.forward(sample.x)


def random_signals(model: Model, times: int = 1) -> Signals:
    return model.signals(random_inputs(model.preparation, times * _affordable(model.network.graph)))


def random_inputs(preparation: Preparation, count: int) -> Array:
    """For a network without data: raw rows within the ranges of its sliders.

    With many inputs, even draws all lie at one distance from the middle and average to it. So each
    row also has a size and a common level of its own.
    """
    inputs = preparation.inputs
    low, high = np.array([variable.span for variable in inputs]).T
    rng = stream(0, Purpose.SAMPLE)
    size = rng.choice([1, 1, 0.4, 0.15], (count, 1))
    level = (1 - size) * rng.triangular(-1, 0, 1, (count, 1)) * rng.choice([0, 1], (count, 1))
    shares = level + size * rng.uniform(-1, 1, (count, len(inputs)))
    raw: Array = low + (high - low) * (shares + 1) / 2
    return raw


def _training_rows(dataset: Dataset, network: Network, times: int = 1) -> tuple[Examples, Examples]:
    """All of them, and a fixed sample."""
    train = dataset.examples("train", str(network.dtype))
    assert train is not None
    most = times * _affordable(network.graph)
    return train, train.subset(plotted_rows(np.arange(len(train)), most))


def _affordable(graph: Graph) -> int:
    return max(32, min(1000, _PRODUCTS // graph.length, _SIGNALS // graph.nodes))
