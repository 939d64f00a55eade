"""Layers and fresh weights that suit an equation."""

import math

import numpy as np

from layerscope.arrays import Array, evenly_spaced
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.physics.terms import Terms
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples

_MOST_ROWS = 1000


def hidden_layers(inputs: int, targets: int) -> tuple[Layer, ...]:
    """Along one input, sines keep an oscillation going. Over several, tanh makes sharper fronts."""
    if inputs > 1:
        width = 12 if targets == 1 else 16
        return Layer(width + 2, "tanh"), Layer(width, "tanh"), Layer(width, "tanh")
    width = 16 if targets == 1 else 20
    return Layer(width, "sin"), Layer(width, "tanh")


def suit_to_terms(
    graph: Graph,
    parameters: Array,
    terms: Terms,
    rows: Examples | None,
    seed: int,
    bold: bool = False,
    steepness: float = 1,
) -> None:
    """Give the first layer's nodes the steepnesses that the solution may need.

    Each also turns at a point of its own. With zero biases, all would turn in the middle.
    The output starts near its centre, unless `bold`: then the run ends elsewhere if it can.
    """
    first, blocks = graph.layers[0], graph.blocks(parameters)
    if len(blocks) == 1:
        return
    rng = stream(seed, Purpose.WEIGHTS)
    needed = np.maximum(_wavenumbers_of_terms(terms), wavenumbers_of_rows(rows))
    steepest = np.clip(1.2 * needed, 3 if graph.inputs == 1 else 1.5 / np.sqrt(graph.inputs), 60.0)
    shares = np.array([rng.permutation(first.size) + rng.random(first.size) for _ in steepest])
    signs = rng.choice([-1, 1], shares.shape)
    blocks[0][:-1] = (
        steepness * first.scale * signs * steepest[:, None] * (shares / first.size) ** 1.5
    )
    if first.bias:
        points = rng.choice(terms.domain.sample(first.size, {}, rng), first.size)
        blocks[0][-1] = -np.vecdot(terms.preparation.encode(points), blocks[0][:-1].T)
    blocks[-1] *= 1 if bold else 0.1
    graph.clear_absent(parameters)


def _wavenumbers_of_terms(terms: Terms) -> Array:
    """For each input node: at which its highest derivative balances the rest of an equation."""
    nodes = terms.preparation.nodes
    found = np.zeros(len(nodes))
    starts = np.array([each.start for each in terms.physics.constants], np.float64)
    for region, pool in zip(terms.regions, terms.pools, strict=True):
        points, orders = pool[:: max(1, len(pool) // 128)], np.array(region.stencil.orders)
        for law in (terms.laws[place] for place in region.terms if not region.at):
            responses = terms.responses(law, region, points, starts)
            sizes = np.nan_to_num(np.hypot.reduce(np.median(np.abs(responses), -1), 0, initial=0))
            for place, node in enumerate(nodes[: len(nodes) - len(terms.preparation.derived)]):
                own = orders[:, node.column] * (sizes > 0)
                elsewhere = (orders.sum(1) * (sizes > 0))[own == 0]
                # Beside a lower derivative by another input, as in diffusion, it only smooths.
                if (highest := np.max(own)) and not ((elsewhere > 0) & (elsewhere < highest)).any():
                    leading = own == highest
                    ratio = math.hypot(*sizes[~leading]) / math.hypot(*sizes[leading])
                    slow = np.pi * node.variable.spread / terms.domain.extents[node.column]
                    found[place] = max(found[place], slow * ratio ** (1 / highest))
    return found


def wavenumbers_of_rows(rows: Examples | None) -> Array:
    """For each input node: where the targets' periodogram peaks, if it clearly does."""
    if rows is None or len(rows) < 8:
        return np.zeros(1)
    some = rows.subset(evenly_spaced(len(rows), _MOST_ROWS))
    t = some.t - some.t.mean(0)
    found = np.zeros(some.x.shape[1])
    for place, x in enumerate(some.x.T if len(found) <= 4 else ()):
        if (distinct := len(np.unique(x))) > 4:
            wavenumbers = np.pi / np.ptp(x) * np.arange(1, min(distinct - 1, 100), 0.5)
            power = np.abs(np.exp(1j * np.outer(wavenumbers, x)) @ t) ** 2
            clear = power.max(0) > np.square(t).sum(0) * min(10, len(t) / 6)
            found[place] = wavenumbers[power.argmax(0)][clear].max(initial=0)
    return found
