"""What is wrong with a network or its run, each with its evidence and a mend to try."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerscope.analysis.backward import Pass
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.graph import Graph
from layerscope.network.network import Signals
from layerscope.training.history import History
from layerscope.training.settings import Training

_FLAT = 0.05
"""A node is saturated where its slope is below this share of its steepest."""
_MANY = 0.5
_VANISHING, _EXPLODING = 1e-3, 50


@dataclass(frozen=True)
class Finding:
    name: str
    evidence: str
    mend: str
    settings: dict[str, Any]
    """The mend, as settings by name."""
    anew: bool = False
    """Whether the mend needs fresh weights."""


@dataclass(frozen=True)
class InactiveNodes:
    """For each hidden layer's id, which nodes are dead, and which saturated."""

    dead: dict[int, Array]
    saturated: dict[int, Array]

    def label(self, layer: int, node: int) -> str | None:
        for name, marks in (("dead", self.dead), ("saturated", self.saturated)):
            if layer in marks and marks[layer][node]:
                return name
        return None


def inactive_nodes(graph: Graph, signals: Signals) -> InactiveNodes:
    """Dead: no row wakes the ReLU. Saturated: 98% of the rows find the function flat."""
    found = InactiveNodes({}, {})
    for layer_id, layer, z, y in zip(
        graph.ids[1:-1], graph.layers, signals.z, signals.y, strict=False
    ):
        if layer.activation == "relu":
            found.dead[layer_id] = z.max(0) <= 0
        elif layer.activation in ("sigmoid", "tanh"):
            centred = 2 * y - 1 if layer.activation == "sigmoid" else y
            found.saturated[layer_id] = (1 - centred**2 < _FLAT).mean(0) >= 0.98
    return found


def gradient_sizes(rows: Pass) -> Array:
    """The length of each layer's ∂C/∂W."""
    with np.errstate(all="ignore"):
        return np.array([np.linalg.norm(w) for w in rows.gradient.weights], np.float64)


def histogram(values: Array, bins: int = 25) -> tuple[Array, float, float]:
    """The counts, and the two ends. A sample stands in for very many values."""
    flat = values.ravel("K")
    flat = flat[:: (len(flat) // 20_000) | 1].astype(np.float64)
    flat = flat[np.isfinite(flat)]
    low, high = (float(flat.min()), float(flat.max())) if len(flat) else (0, 0)
    places = (flat - low) / (high - low) * bins if high > low else np.full(len(flat), bins // 2)
    return np.bincount(np.minimum(places.astype(int), bins - 1), minlength=bins), low, high


def diagnose(
    graph: Graph, settings: Training, history: History, rows: Pass | None
) -> list[Finding]:
    found = [_linear_stack(graph), _overfitting(settings, history)]
    if rows:
        dead = _dead_nodes(graph, rows)
        found += [dead, None if dead else _gradient_flow(graph, rows)]
    return [finding for finding in found if finding]


def _linear_stack(graph: Graph) -> Finding | None:
    linear = [n for n, layer in enumerate(graph.layers[:-1], 1) if layer.activation == "linear"]
    if not linear:
        return None
    evidence = (
        f"Hidden {linear[0]} is linear, so with the next layer it does no more than one matrix."
    )
    return Finding("Linear stack", evidence, "Use tanh", {"activation": "tanh"})


def _overfitting(settings: Training, history: History) -> Finding | None:
    """Since the last change, validation has risen well above its best, and above training."""
    since = math.ceil(history.marks[-1].epoch if history.marks else 0)
    train, held = history.train[since:], history.validation[since:]
    if len(held) < 30 or settings.l2 is None:
        return None
    stride = 1 + len(held) // 3000
    train, held = train[::stride], held[::stride]
    tail = len(held) // 10
    best, now, fitted = (
        float(np.median(each)) for each in (np.sort(held)[:3], held[-tail:], train[-tail:])
    )
    if not (now > 1.3 * best and now > 2 * fitted and now - best > 0.08 * train[0]):
        return None
    evidence = (
        f"The validation loss has risen from {best:.3g} to {now:.3g}, while the training "
        f"loss fell to {fitted:.3g}."
    )
    l2 = 10 * (settings.l2 or 0) or 0.01
    return Finding("Overfitting", evidence, f"Set L2 to {l2:g}", {"l2": l2})


def _dead_nodes(graph: Graph, rows: Pass) -> Finding | None:
    dead = inactive_nodes(graph, rows.signals).dead
    worst = max(dead, key=lambda layer: dead[layer].mean(), default=None)
    if worst is None or dead[worst].mean() < _MANY:
        return None
    evidence = (
        f"{dead[worst].sum()} of the {len(dead[worst])} nodes of hidden "
        f"{graph.index(worst) + 1} are "
        f"silent on all {len(rows.examples):,} rows looked at, so they get no gradient."
    )
    return Finding("Dead nodes", evidence, "Use leaky ReLU", {"activation": "leaky_relu"})


def _gradient_flow(graph: Graph, rows: Pass) -> Finding | None:
    with np.errstate(all="ignore"):
        first, last = (
            float(np.linalg.norm(rows.stages[i].delta.astype(np.float64))) for i in (0, -1)
        )
    largest = float(gradient_sizes(rows).max())
    fresh = {"initialiser": "auto", "scale": 1}
    if not largest < _EXPLODING:
        evidence = (
            f"A layer's gradient has length {largest:.3g}, so one plain step would throw "
            "its weights far."
        )
        return Finding(
            "Exploding gradients", evidence, "Restart with the usual weights", fresh, True
        )
    if len(graph.layers) > 1 and first < _VANISHING * last:
        evidence = (
            f"The error signal δ reaches hidden 1 with {first / last:.2g} of the size that "
            "it has at the output."
        )
        if ACTIVATIONS[graph.layers[0].activation].bounded:
            return Finding(
                "Vanishing gradients",
                evidence,
                "Restart with ELU",
                {**fresh, "activation": "elu"},
                True,
            )
        return Finding(
            "Vanishing gradients", evidence, "Restart with the usual weights", fresh, True
        )
    return None
