"""What a quantity comes to after a common mistake, and the hint for that mistake."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from layerscope.lessons.quantities import Quantities, Quantity
from layerscope.network.network import Network

Mistakes = Iterator[tuple[float, str]]
_NO_SLOPE = (
    "A factor is missing: on its way back through a node, the signal is multiplied by f′(z)."
)


def known_mistakes(quantity: Quantity, values: Quantities) -> Mistakes:
    """The likeliest first."""
    name = quantity.name
    if name == "parameters":
        yield from _in_counting(quantity, values)
    elif name == "weights":
        yield values[quantity.as_("parameters")], "That counts the biases too."
    elif name == "layers":
        yield values[quantity] + 1, "The inputs do not count as a layer."
    elif name in ("z", "y", "slope"):
        yield from _at_a_node(quantity, values)
    elif name in ("new_w", "new_b"):
        yield from _in_the_update(quantity, values)
    elif name in ("g", "delta", "dw", "db"):
        yield from _on_the_way_back(quantity, values)
    if name in ("z", "y", "slope", "loss", "g", "delta", "dw", "db"):
        for network, hint in _misread(values.network):
            yield Quantities(values.situation, network)[quantity], hint
    if name in ("loss", "g", "delta", "dw", "db"):
        for factor in (2, 0.5):
            yield factor * values[quantity], "That is off by a factor of 2. Does the loss have a ½?"
    if name in ("z", "y", "delta"):
        layer = quantity.indices[0]
        for node in range(1, 1 + min(8, values.graph.layers[layer - 1].size)):
            yield values[Quantity(name, (layer, node))], f"That belongs to node {node}."


def _in_counting(quantity: Quantity, values: Quantities) -> Mistakes:
    weights, graph = values[quantity.as_("weights")], values.graph
    yield weights, "Those are the weights alone. Each node also has a bias."
    layers = 1 if quantity.indices else len(graph.layers)
    yield weights + layers, "Each *node* has a bias of its own, not each layer."
    if not quantity.indices:
        yield values[quantity] + graph.inputs, "The inputs have no biases."
        yield values[quantity] - graph.outputs, "The output nodes have biases too."
        yield graph.parameter_counts[0], "That is the first layer alone."
        yield graph.nodes, "Those are the nodes. Each *edge* has a weight."


def _at_a_node(quantity: Quantity, values: Quantities) -> Mistakes:
    z, y = values[quantity.as_("z")], values[quantity.as_("y")]
    activation = values.graph.layers[quantity.indices[0] - 1].activation
    if quantity.name == "z":
        yield y, "That is y = f(z). The question asks for the sum, before the activation."
    elif quantity.name == "y":
        yield z, "That is the sum z. It still has to pass through the activation: y = f(z)."
        if activation == "softmax":
            yield float(np.exp(min(z, 700))), "Divide that by its sum over the layer's nodes."
        if activation == "sigmoid":
            yield 1 - y, "Mind the sign in the exponent: $1 / (1 + e^{-z})$."
    else:
        yield y, "That is f(z) itself, and not its slope."
        if activation == "sigmoid":
            yield z * (1 - z), "A sigmoid's slope is y(1 − y): it takes y, and not z."


def _on_the_way_back(quantity: Quantity, values: Quantities) -> Mistakes:
    chain = values.chain(quantity)
    if quantity.name == "g":
        yield chain.delta, "That is δ = ∂C/∂z. The question stops before the factor f′(z)."
        return
    signal = values.signal_into(quantity) if quantity.name == "dw" else 1
    yield signal * chain.g, _NO_SLOPE
    if chain.readers and chain.slope is not None:
        yield (
            signal * chain.slope * sum(delta for delta, _ in chain.readers),
            "On its way back, δ is multiplied by the weight of the edge that it crosses.",
        )
    if quantity.name == "dw":
        yield chain.delta, "That is the node's δ. Multiply it by the signal that enters the weight."
        yield chain.delta * chain.y, "Take the signal that *enters* the weight, not the node's y."
        yield (
            chain.delta * values[quantity.as_("w")],
            "Multiply δ by the signal that enters the weight, and not by the weight.",
        )


def _in_the_update(quantity: Quantity, values: Quantities) -> Mistakes:
    kind, rate = quantity.name[-1], values[Quantity("rate")]
    old, gradient = values[quantity.as_(kind)], values[quantity.as_(f"d{kind}")]
    yield old + rate * gradient, "That step goes uphill. *Subtract* the rate times the gradient."
    yield old - gradient, "Multiply the gradient by the learning rate first."
    yield -rate * gradient, "That is the change. Add it to the old value."
    for wrong, hint in _on_the_way_back(quantity.as_(f"d{kind}"), values):
        yield old - rate * wrong, hint


def _misread(network: Network) -> Iterator[tuple[Network, str]]:
    """The networks that a student works out after a slip in the forward pass."""
    graph, every = network.graph, range(len(network.layers))
    for indices, factor, hint in (
        (every, 0, "Did you forget the bias? It is added to the weighted sum."),
        *(([i], 0, f"Did you forget the bias in layer {i + 1}?") for i in every),
        (every, -1, "The bias is added to the sum, not subtracted."),
    ):
        wrong = network.copy()
        for index in indices:
            graph.blocks(wrong.parameters)[index][-1] *= factor
        yield wrong, hint
    for index in every:
        if graph.fan_ins[index] == graph.layers[index].size:
            wrong = network.copy()
            wrong.weights[index] = network.weights[index].T
            yield wrong, "W is transposed there. The weights into node j are its *column* j."
    *hidden, output = graph.layers
    linear = replace(graph, layers=(*(replace(h, activation="linear") for h in hidden), output))
    yield (
        Network.around(linear, network.parameters),
        "A hidden node passes on y = f(z), and not its sum z.",
    )
