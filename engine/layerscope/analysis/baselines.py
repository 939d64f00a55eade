"""Simple models that a network should beat. They are fitted to the training rows."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from layerscope.arrays import Array
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.network.layer import Layer
from layerscope.network.network import Network
from layerscope.progress import Progress
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples
from layerscope.training.solvers import Adam
from layerscope.training.trainer import Trainer

_CELLS_AT_ONCE = 2**19
_LOGISTIC_STEPS, _LOGISTIC_BATCH = 600, 256
_linear: WeakKeyDictionary[Dataset, Model] = WeakKeyDictionary()


def constant_output(dataset: Dataset) -> Array:
    """Each target's mean, or each class's share."""
    true = dataset.raw_targets(dataset.rows["train"])
    if classes := dataset.preparation.classes:
        return np.bincount(true[:, 0].astype(int), minlength=len(classes)) / len(true)
    mean: Array = true.mean(0)
    return mean


def linear_model(dataset: Dataset, dtype: str, progress: Progress) -> Model:
    """Least squares, or logistic regression for classes, on the network's own inputs."""
    if dataset not in _linear:
        train = dataset.examples("train", dtype, progress)
        assert train is not None
        fit = _logistic if dataset.preparation.classes else _least_squares
        _linear[dataset] = Model(dataset.preparation, fit(train, progress))
    return _linear[dataset]


def _least_squares(train: Examples, progress: Progress) -> Network:
    width, outputs = train.x_and_one.shape[1], train.t.shape[1]
    network = Network(width - 1, [Layer(outputs)], dtype="float64")
    (block,) = network.graph.blocks(network.parameters)
    together = [slice(None)] if train.weights is None else [slice(k, k + 1) for k in range(outputs)]
    stride = _CELLS_AT_ONCE // width
    for targets in together:
        gram, moment = np.zeros((width, width)), np.zeros_like(block[:, targets])
        for start in range(0, len(train), stride):
            progress(start / len(train))
            rows = slice(start, start + stride)
            x = train.x_and_one[rows].astype(np.float64)
            weighted = x if train.weights is None else x * train.weights[rows, targets]
            gram += weighted.T @ x
            moment += weighted.T @ train.t[rows, targets]
        # One-hot inputs are collinear with the bias, so a trace of ridge picks one solution.
        gram[np.diag_indices(width)] += 1e-10 * gram.diagonal().max()
        block[:, targets] = np.linalg.solve(gram, moment)
    return network


def _logistic(train: Examples, progress: Progress) -> Network:
    inputs, outputs = train.x.shape[1], train.t.shape[1]
    output = Layer(outputs, "sigmoid" if outputs == 1 else "softmax", initialiser="zeros")
    network = Network(inputs, [output], dtype=train.t.dtype)
    batch = min(len(train), _LOGISTIC_BATCH)
    if len(train) > _LOGISTIC_STEPS * batch // 8:  # the rate needs some epochs in which to fall
        rng = stream(0, Purpose.SAMPLE)
        train = train.subset(rng.choice(len(train), _LOGISTIC_STEPS * batch // 8, replace=False))
    epochs = _LOGISTIC_STEPS // math.ceil(len(train) / batch)
    trainer = Trainer(
        network,
        train,
        loss="cross-entropy",
        optimizer=Adam(min(0.1, 2 / inputs), beta2=0.99),
        batch_size=batch,
        l2=1 / len(train),
        schedule="cosine",
        schedule_length=epochs,
    )
    while trainer.state.epoch < epochs:
        progress(trainer.state.epoch / epochs)
        trainer.advance(16)
    return network
