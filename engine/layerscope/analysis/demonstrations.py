"""The mathematics of the lessons' figures. Every number comes from a real network."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.analysis.backward import Pass
from layerscope.arrays import Array
from layerscope.errors import DivergedError, LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.preparation import Preparation
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.network.network import Network
from layerscope.network.passes import Workspace
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES
from layerscope.training.settings import Training
from layerscope.training.solvers import OPTIMIZERS
from layerscope.training.trainer import Trainer

RACERS = ("sgd", "momentum", "adagrad", "rmsprop", "adam")
RACE_STEPS = 80
TRIES, TRY_EPOCHS = 50, 10
_MOST_TRIED = 200_000
"""Parameters times rows, for which all the tries take a moment."""


def collapsed(network: Network) -> Array:
    """The one block [W; b] that gives the last z of a network whose hidden layers are linear."""
    if any(layer.activation != "linear" for layer in network.layers[:-1]):
        raise LayerscopeError("No single matrix can stand in for these layers: one is not linear.")
    z = network.forward(np.vstack([np.eye(network.inputs), np.zeros(network.inputs)])).z[-1]
    return np.vstack([z[:-1] - z[-1], z[-1]])


def _one_hidden_layer(network: Network) -> tuple[Array, Array]:
    layers = network.layers
    if len(layers) != 2 or layers[1].activation != "linear" or layers[1].skips:
        raise LayerscopeError("This figure needs one hidden layer under a linear output.")
    return network.weights[1][:, 0], network.biases[1][0]


def small_signal_line(network: Network) -> tuple[float, Array]:
    """k₀ and the kᵢ of y ≈ k₀ + Σ kᵢxᵢ, from sigmoid(z) ≈ ½ + z/4."""
    w2, b2 = _one_hidden_layer(network)
    if network.layers[0].activation != "sigmoid":
        raise LayerscopeError("This figure needs a hidden layer of sigmoids.")
    return float(b2 + w2 @ (2 + network.biases[0]) / 4), network.weights[0] @ w2 / 4


def along_first_input(
    preparation: Preparation, probe: Array, span: tuple[float, float]
) -> tuple[Array, Array]:
    """Values of the first input, and the network's inputs there, with the rest at the probe."""
    raw = np.tile(probe, (120, 1))
    raw[:, 0] = np.linspace(min(span[0], probe[0]), max(span[1], probe[0]), len(raw))
    return raw[:, 0], preparation.encode(raw)


def through(block: Array, x: Array) -> Array:
    """x W + b, for a block of W over b."""
    z: Array = x @ block[:-1] + block[-1]
    return z


def density(sample: Array, span: tuple[float, float]) -> tuple[Array, Array]:
    """The edges and heights of a histogram whose area is the share of the sample within it."""
    counts, edges = np.histogram(sample, 40, span)
    return edges, counts / len(sample) / (edges[1] - edges[0])


def contributions(network: Network, x: Array) -> tuple[Array, Array]:
    """Each hidden node's w·y for the rows, and the output that they add up to with the bias."""
    w2, _ = _one_hidden_layer(network)
    signals = network.forward(x)
    return signals.y[0] * w2, signals.output[:, 0]


@dataclass(frozen=True)
class ExpectedSignal:
    """Sigmoid nodes with standard normal weights and biases of spread s, fed an x of length |x|."""

    length: float
    spread: float

    @property
    def sigma(self) -> float:
        return math.hypot(self.length, self.spread)

    def sample(self, seed: int = 0) -> tuple[Array, Array]:
        network = Network(2, [Layer(4096, "sigmoid", initialiser="normal")], seed, "float64")
        network.biases[0] = self.spread * stream(seed, Purpose.DATA).standard_normal(4096)
        signals = network.forward([0.6 * self.length, 0.8 * self.length])
        return signals.z[0][0], signals.y[0][0]

    def density_of_z(self, z: Array) -> Array:
        density: Array = np.exp(-((z / self.sigma) ** 2) / 2) / (
            self.sigma * math.sqrt(2 * math.pi)
        )
        return density

    def density_of_y(self, y: Array) -> Array:
        """For 0 < y < 1."""
        density: Array = self.density_of_z(np.log(y) - np.log1p(-y)) / (y * (1 - y))
        return density


def race(start: Network, train: Examples, settings: Training) -> dict[str, Array]:
    """Each optimizer's path. Their good rates are scaled as the settings' own rate is."""
    if start.graph.length != 2:
        raise LayerscopeError("This figure needs a network of one weight and one bias.")
    optimizer, paths = settings.optimizer, {}
    boldness = (optimizer.rate or 1) / (optimizer.usual().rate or 1)
    for name in RACERS:
        network, rate = start.copy(), boldness * (OPTIMIZERS[name].usual().rate or 1)
        chosen = settings.changed(
            optimizer=OPTIMIZERS[name](), lr=min(1e6, rate), epochs=None, early_stop="off"
        )
        trainer, path = Trainer(network, train, settings=chosen), [network.parameters.copy()]
        try:
            for _ in range(RACE_STEPS):
                trainer.advance(1)
                path.append(network.parameters.copy())
        except DivergedError:
            pass
        paths[name] = np.array(path)
    return paths


def cost_surface(network: Network, train: Examples, loss: str, ws: Array, bs: Array) -> Array:
    """The training loss for every b (rows) and w (columns), as stacked networks in one pass."""
    rows = train.subset(np.arange(min(len(train), 300)))
    stack = np.stack(np.meshgrid(ws, bs), axis=2).reshape(-1, 2).astype(network.dtype)
    space = Workspace(network.graph, stack, len(rows))
    space.x_and_one[...] = rows.x_and_one
    last, activation = space.stages[-1], network.layers[-1].activation
    terms = LOSSES[loss].terms(
        space.forward, last.z, last.y, np.broadcast_to(rows.t, last.y.shape), activation
    )
    space.forward.run()
    surface: Array = terms.mean((1, 2)).reshape(len(bs), len(ws)) * LOSSES[loss].factor(1)
    return surface


def error_signal_sizes(rows: Pass) -> Array:
    """The length of each layer's δ, over all the rows."""
    with np.errstate(all="ignore"):
        sizes = [np.linalg.norm(stage.delta.astype(np.float64)) for stage in rows.stages]
    return np.nan_to_num(np.array(sizes))


def tried_seeds(graph: Graph, dataset: Dataset, settings: Training) -> tuple[Array, Array]:
    """The test and the validation accuracy of a short run from each seed. It uses the test rows."""
    if dataset.preparation.classes is None or graph.outputs != 1:
        raise LayerscopeError("This figure needs two classes.")
    if graph.length * len(dataset.table) > _MOST_TRIED or settings.optimizer.rate is None:
        raise LayerscopeError("This figure needs a small network, and an optimizer with a rate.")
    train, test, validation = (
        dataset.examples(part, "float64") for part in ("train", "test", "validation")
    )
    if not (train and test and validation):
        raise LayerscopeError("This figure needs validation and test rows.")
    stack = Network(graph.inputs, graph.layers, 0, "float64", ensemble=TRIES)
    chosen = settings.changed(seed=0, epochs=None, early_stop="off")
    Trainer(stack, train, settings=chosen).run(TRY_EPOCHS)
    dataset.holdout.test_seen = True

    def accuracies(rows: Examples) -> Array:
        outputs = (stack.member(seed).predict(rows.x) for seed in range(TRIES))
        return np.array([((y > 0.5) == rows.t).mean() for y in outputs])

    return accuracies(test), accuracies(validation)


def best_so_far(scores: Array) -> Array:
    """After each try, the place of the first one with the highest score."""
    return np.array([scores[: last + 1].argmax() for last in range(len(scores))])
