"""One forward and backward pass over some rows, with every intermediate kept for reading."""

from dataclasses import dataclass

import numpy as np

from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.data.dataset import Dataset
from layerscope.data.model import Model
from layerscope.network.graph import Graph
from layerscope.network.network import Network, Signals
from layerscope.network.passes import Stage
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples
from layerscope.training.settings import Training
from layerscope.training.step import Batch

_PRODUCTS = 40_000_000
_SIGNALS = 150_000


@dataclass(frozen=True)
class Pass:
    examples: Examples
    stages: list[Stage]
    gradient: Network
    """∂C/∂W and ∂C/∂b, with the penalties."""

    @property
    def signals(self) -> Signals:
        return Signals(self.examples.x, [s.z for s in self.stages], [s.y for s in self.stages])


def backpropagate(
    network: Network, examples: Examples, settings: Training, noise: Array | None = None
) -> Pass:
    """Dropout is off unless `noise` is given."""
    gradient = np.empty_like(network.parameters)
    batch = Batch(network, examples, len(examples), settings, gradient, dropout=noise is not None)
    batch.rows[:] = np.arange(len(examples))
    if noise is not None:
        batch.noise[:] = noise
    batch.plan.run()
    return Pass(examples, batch.space.stages, Network.around(network.graph, gradient))


def training_sample(dataset: Dataset, network: Network, settings: Training) -> Examples:
    """All the training rows, or as many as can be passed every frame."""
    train, graph = dataset.examples("train", str(network.dtype)), network.graph
    assert train is not None
    sample = train.subset(plotted_rows(np.arange(len(train)), _affordable(graph)))
    return sample.balanced_like(train) if settings.class_weights == "balanced" else sample


def random_signals(model: Model) -> Signals:
    """For a network without data: inputs drawn evenly over the ranges of its sliders."""
    inputs, count = model.preparation.inputs, _affordable(model.network.graph)
    low, high = np.array([variable.span for variable in inputs]).T
    return model.signals(stream(0, Purpose.SAMPLE).uniform(low, high, (count, len(inputs))))


def _affordable(graph: Graph) -> int:
    return max(32, min(1000, _PRODUCTS // graph.length, _SIGNALS // graph.nodes))
