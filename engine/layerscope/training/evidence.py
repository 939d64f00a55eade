"""Penalties set from the training rows, by MacKay's evidence rule.

The parameters fall into groups: the first layer's weights from each input, and each layer's other
weights and its biases. A group's prior has the precision α, and the noise has the variance σ², so
its penalty beside half the sum of squares is α σ².
"""

from dataclasses import replace

import numpy as np

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT
from layerscope.network.network import Network
from layerscope.training.examples import Examples

FIRST_PENALTY = 0.01
_PRIOR_COUNT, _PRIOR_SQUARES = 0.5, 0.05
"""A weak prior on each α, without which a group that starts small is crushed for good."""


def groups_of(graph: Graph) -> Array:
    """Each parameter's group. Those of the input nodes have the nodes' numbers."""
    groups = np.empty(graph.length, np.intp)
    for index, block in enumerate(graph.blocks(groups)):
        block[:-1], block[-1] = graph.inputs + 2 * index, graph.inputs + 2 * index + 1
        if (rows := graph.sources[index].get(INPUT)) is not None:
            block[rows] = np.arange(graph.inputs)[:, None]
    return groups


def precisions(groups: Array, theta: Array, determined: Array) -> Array:
    """Each parameter's α = γ / Σw², from the shares γ that the rows, not the prior, determine."""
    counts, squares = np.bincount(groups, determined), np.bincount(groups, np.square(theta))
    found: Array = ((counts + _PRIOR_COUNT) / (squares + _PRIOR_SQUARES))[groups]
    return found


def noise_variance(squares: float, residuals: int, effective: float) -> float:
    """By generalised cross-validation. MacKay's own Σr² / (N − γ) lets a noisy table overfit."""
    return squares / residuals / max(0.05, 1 - effective / residuals) ** 2


def with_balanced_outputs(network: Network, examples: Examples, power: float = 0.5) -> Examples:
    """Each of several targets weighed by its own noise, so that a noisy one swamps no other.

    The likelihood has the power 1. In training that runs away: the target that is ahead gets all
    the weight, and so stays ahead.
    """
    weights = np.ones_like(examples.t) if examples.weights is None else examples.weights
    errors = (weights * np.square(network.predict(examples.x) - examples.t)).mean(0)
    errors = np.maximum(errors, 1e-4 * errors.max()) + 1e-30  # a constant target has none
    shares = (np.exp(np.log(errors).mean()) / errors) ** power
    return replace(examples, weights=weights * shares)
