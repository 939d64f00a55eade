"""Checked rows of inputs and targets, laid out for the passes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from layerscope.arrays import Array, finite_numbers, rows_of
from layerscope.errors import LayerscopeError
from layerscope.network.network import Network

Rows = tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, ArrayLike]
"""(X, T), or (X, T, weights) with a weight for each row or for each row and output."""
EVEN_ODDS = 0.5
"""The threshold at which the likelier of two classes is chosen."""


@dataclass(frozen=True)
class Examples:
    x_and_one: Array
    t: Array
    weights: Array | None = None
    """Multiplies each term of the loss. It has the shape of `t`."""

    @classmethod
    def checked(cls, rows: Rows | None, network: Network, name: str) -> "Examples":
        if not isinstance(rows, tuple | list) or len(rows) not in (2, 3):
            raise LayerscopeError(f"The {name} data must be a pair (X, T).")
        x = rows_of(rows[0], network.inputs, network.dtype, f"The {name} X")
        t = _targets(rows[1], len(x), network, f"The {name} T")
        if len(x) != len(t) or not len(x):
            raise LayerscopeError(
                f"The {name} X has {len(x):,} rows and its T has {len(t):,}; "
                "they need the same number, and at least one."
            )
        weights = _weights(rows[2], t, f"The {name} weights") if len(rows) == 3 else None
        x_and_one = np.ones((len(x), network.inputs + 1), network.dtype)
        x_and_one[:, :-1] = x
        return cls(x_and_one, np.array(t, order="F"), weights)

    @classmethod
    def none(cls, network: Network) -> "Examples":
        """For training without a table: one row that has no weight, so an epoch is one step."""
        t = np.zeros((1, network.graph.outputs), network.dtype)
        return cls(np.ones((1, network.inputs + 1), network.dtype), t + 0.5, t)

    def as_type(self, dtype: str) -> "Examples":
        weights = None if self.weights is None else self.weights.astype(dtype)
        return Examples(self.x_and_one.astype(dtype), self.t.astype(dtype), weights)

    @property
    def weightless(self) -> bool:
        return self.weights is not None and not self.weights.any()

    def __len__(self) -> int:
        return len(self.t)

    @property
    def x(self) -> Array:
        return self.x_and_one[:, :-1]

    @cached_property
    def classes(self) -> Array | None:
        """Each row's class, if the targets are one 0 or 1, or one-hot."""
        if not ((self.t == 0) | (self.t == 1)).all():
            return None
        return None if self.t.shape[1] > 1 and (self.t.sum(1) != 1).any() else classes_of(self.t)

    def subset(self, rows: Array) -> "Examples":
        weights = None if self.weights is None else np.asfortranarray(self.weights[rows])
        return Examples(self.x_and_one[rows], np.asfortranarray(self.t[rows]), weights)

    def balanced_like(self, train: "Examples") -> "Examples":
        """Weighted so that every class has the same total weight in `train`."""
        if self.classes is None or train.classes is None:
            raise LayerscopeError("Class weights need targets that are classes.")
        counts = np.bincount(train.classes, minlength=max(2, self.t.shape[1]))
        per_class = len(train) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        weights = np.ones_like(self.t) if self.weights is None else self.weights.copy("F")
        weights *= per_class[self.classes, None]
        return replace(self, weights=weights)

    def check_probabilities(self, activation: str) -> None:
        softmax = activation == "softmax"
        if self.classes is None and (self.t.min() < 0 or self.t.max() > 1):
            raise LayerscopeError("Cross-entropy needs targets between 0 and 1.")
        if softmax and self.classes is None and np.abs(self.t.sum(1) - 1).max() > 1e-4:
            raise LayerscopeError("Under softmax, each row of targets must sum to 1.")
        if softmax and self.weights is not None and np.ptp(self.weights, axis=1).any():
            raise LayerscopeError("Under softmax, cross-entropy takes one weight a row.")


def classes_of(outputs: Array, threshold: float = EVEN_ODDS) -> Array:
    """The likeliest class of each row; of two, the second where its output passes `threshold`."""
    if outputs.shape[-1] > 1 and threshold == EVEN_ODDS:
        likeliest: Array = outputs.argmax(-1)
        return likeliest
    return (outputs[..., -1] > threshold).view(np.int8)


def _targets(values: ArrayLike, rows: int, network: Network, name: str) -> Array:
    """The targets as a matrix. Class numbers for several outputs become one-hot rows."""
    outputs = network.graph.outputs
    t = finite_numbers(values, network.dtype, name)
    gives_classes = network.layers[-1].activation == "softmax"
    if gives_classes and outputs > 1 and t.shape == (rows,):
        if not np.isin(t, np.arange(outputs)).all():
            raise LayerscopeError(f"{name} must hold class numbers from 0 to {outputs - 1}.")
        t = (t[:, None] == np.arange(outputs)).astype(network.dtype)
    return rows_of(t, outputs, network.dtype, name)


def _weights(values: ArrayLike, t: Array, name: str) -> Array:
    weights = finite_numbers(values, t.dtype, name)
    if weights.shape not in (t.shape, (len(t),), (len(t), 1)) or weights.min() < 0:
        raise LayerscopeError(f"{name} must be {len(t):,} numbers of 0 or more, one a row.")
    return np.array(np.broadcast_to(weights.reshape(len(t), -1), t.shape), order="F")
