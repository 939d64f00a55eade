"""Fresh weights that suit a differential equation."""

import numpy as np

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.physics.terms import Terms
from layerscope.randomness import Purpose, stream

_STEEPER = 4


def spread_over_the_range(graph: Graph, parameters: Array, terms: Terms, seed: int) -> None:
    """Make each first-layer node turn at a point of its own, and more sharply.

    With zero biases they would all turn amid the data, and be flat where only the terms reach.
    """
    first, block = graph.layers[0], graph.blocks(parameters)[0]
    if len(graph.layers) > 1 and first.bias:
        at = terms.collocation.picked(stream(seed, Purpose.WEIGHTS).random(first.size), 1)
        block[:-1] *= _STEEPER
        block[-1] = -np.vecdot(terms.preparation.encode(terms.collocation.points[at]), block[:-1].T)
