"""What an edge can show. Each gives a block for every layer, with the bias as its last row."""

from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network, Signals


@dataclass(frozen=True)
class Quantity:
    label: str
    note: str


QUANTITIES = {
    "weight": Quantity("weight", "The weight w itself."),
    "signal": Quantity("signal w·y", "What the edge adds to its node's sum at the probe."),
    "gradient": Quantity(
        "gradient", "∂C/∂w over the training rows, or a fixed sample, without physics."
    ),
    "change": Quantity("change", "The weight now, minus the weight at the start of the run."),
}


def read_by(network: Network, signals: Signals, index: int) -> Array:
    """A layer's sources side by side: its yˡ⁻¹."""
    graph = network.graph
    return np.hstack([signals.columns[graph.index(source) + 1] for source in graph.sources[index]])


def carried(network: Network, signals: Signals) -> list[Array]:
    """w·y for the first row. The bias carries itself."""
    blocks = network.graph.blocks(network.parameters)
    with np.errstate(all="ignore"):
        return [
            block * np.append(read_by(network, signals, index)[0], block.dtype.type(1))[:, None]
            for index, block in enumerate(blocks)
        ]


def by_activity(network: Network, signals: Signals) -> dict[int, Array]:
    """Each hidden layer's nodes, from the largest mean |y| down."""
    hidden = zip(network.graph.ids[1:-1], signals.y, strict=False)
    return {layer: np.argsort(-np.abs(y).mean(0), kind="stable") for layer, y in hidden}
