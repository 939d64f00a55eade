"""A quantity worked out from the network, as lines of Markdown."""

from layerscope.analysis.node_sum import node_sum
from layerscope.lessons.expressions import written
from layerscope.lessons.quantities import Quantities, Quantity
from layerscope.network.activations import ACTIVATIONS
from layerscope.training.losses import LOSSES

_MOST_TERMS = 6


def worked_out(quantity: Quantity, values: Quantities) -> list[str]:
    """Each line uses only what is given, or what the lines before it found."""
    name, result = quantity.name, f"{symbol(quantity)} = {written(values[quantity])}"
    if name in ("z", "y"):
        return [*_earlier_layers(quantity, values), _forward(quantity, values)]
    if name == "slope":
        return [_forward(quantity.as_("y"), values), _slope(quantity, values)]
    if name in ("g", "delta"):
        return _backward(quantity, values)
    if name in ("dw", "db"):
        delta = quantity.of_node("delta")
        product = f"{_factor(values.signal_into(quantity))} · {_factor(values[delta])}"
        if penalty := round(values[quantity] - values.signal_into(quantity) * values[delta], 6):
            product += f" + {_factor(penalty)} from the penalty"
        line = f"{symbol(quantity)} = signal · δ = {product} = {written(values[quantity])}"
        return [*_backward(delta, values), line]
    if name in ("new_w", "new_b"):
        old, gradient = quantity.as_(name[-1]), quantity.as_(f"d{name[-1]}")
        step = f"{written(values[Quantity('rate')])} · {_factor(values[gradient])}"
        line = f"{symbol(old)} ← {written(values[old])} − {step} = {written(values[quantity])}"
        return [*worked_out(gradient, values), line]
    if name == "loss":
        return [_loss(values), result]
    if name in ("parameters", "weights"):
        return [*_counts(quantity, values), result]
    return [result]


def symbol(quantity: Quantity) -> str:
    name, indices = quantity.name, quantity.indices
    if name in ("x", "t"):
        return f"${name}_{{{indices[0]}}}$"
    if len(indices) < 2:
        return "$C$" if name == "loss" else str(quantity).replace("_", " ")
    place = f"^{{{indices[0]}}}_{{{','.join(map(str, indices[1:]))}}}"
    if name in ("dw", "db"):
        return rf"$\partial C/\partial {name[1]}{place}$"
    if name == "slope":
        return f"$f'(z{place})$"
    letter = r"\delta" if name == "delta" else name[-1]
    return f"${letter}{place}$"


def _factor(value: float) -> str:
    return f"({written(value)})" if value < 0 else written(value)


def _earlier_layers(quantity: Quantity, values: Quantities) -> list[str]:
    """Unless they have too many nodes to read."""
    layers = values.graph.layers[: quantity.indices[0] - 1]
    if sum(layer.size for layer in layers) > _MOST_TERMS:
        return []
    return [
        _forward(Quantity("y", (number, node + 1)), values)
        for number, layer in enumerate(layers, 1)
        for node in range(layer.size)
    ]


def _forward(quantity: Quantity, values: Quantities) -> str:
    found = node_sum(values.network, values.signals, values.node(quantity), _MOST_TERMS)
    terms = [f"{_factor(term.weight)} · {_factor(term.signal)}" for term in found.terms]
    if found.left_out:
        terms.append(f"{_factor(found.rest)} from {found.left_out:,} more")
    if found.bias is not None:
        terms.append(_factor(found.bias))
    line = f"{symbol(quantity.as_('z'))} = {' + '.join(terms)} = {written(found.z)}"
    if quantity.name == "z":
        return line
    index = quantity.indices[0] - 1
    activation = values.graph.layers[index].activation
    applied = f"{ACTIVATIONS[activation].label.lower()}({written(found.z)}) = "
    if activation == "linear":
        applied = ""
    elif activation == "softmax":
        powers = [f"exp({written(z)})" for z in values.signals.z[index][0, :_MOST_TERMS]]
        if values.graph.layers[index].size > _MOST_TERMS:
            powers.append("…")
        applied = f"exp({written(found.z)}) / ({' + '.join(powers)}) = "
    return f"{line}, so {symbol(quantity)} = {applied}{written(found.y)}"


def _slope(quantity: Quantity, values: Quantities) -> str:
    y = _factor(values[quantity.as_("y")])
    rule = {
        "sigmoid": f"$y(1 - y)$ = {y} · (1 − {y}) = ",
        "tanh": f"$1 - y^2$ = 1 − {y}² = ",
    }.get(values.graph.layers[quantity.indices[0] - 1].activation, "")
    return f"{symbol(quantity)} = {rule}{written(values[quantity])}"


def _loss(values: Quantities) -> str:
    y, t = (
        ", ".join(map(written, row)) for row in (values.signals.output[0], values.situation.target)
    )
    return f"The loss is {LOSSES[values.setup.training.loss].formula}, with y = {y} and t = {t}."


def _backward(quantity: Quantity, values: Quantities) -> list[str]:
    chain, g = values.chain(quantity), symbol(quantity.as_("g"))
    if chain.readers:
        terms = [f"{_factor(delta)} · {_factor(w)}" for delta, w in chain.readers[:_MOST_TERMS]]
        if len(chain.readers) > _MOST_TERMS:
            terms.append("…")
        lines = [rf"{g} = $\sum \delta w$ = {' + '.join(terms)} = {written(chain.g)}"]
        if len(chain.readers) == values.graph.outputs == 1:
            lines[:0] = _backward(Quantity("delta", (quantity.indices[0] + 1, 1)), values)
    else:
        lines = [_loss(values), rf"{g} = $\partial C/\partial y$ = {written(chain.g)}"]
    if quantity.name == "delta" and chain.slope is None:
        lines.append(f"Back through the softmax, {symbol(quantity)} = {written(chain.delta)}")
    elif quantity.name == "delta" and chain.slope is not None:
        lines.append(_slope(quantity.as_("slope"), values))
        product = f"{_factor(chain.g)} · {_factor(chain.slope)}"
        lines.append(f"{symbol(quantity)} = $g f'(z)$ = {product} = {written(chain.delta)}")
    return lines


def _counts(quantity: Quantity, values: Quantities) -> list[str]:
    graph, lines = values.graph, []
    for number in quantity.indices or range(1, len(graph.layers) + 1):
        layer = graph.layers[number - 1]
        text = f"Layer {number}: {graph.fan_ins[number - 1]} × {layer.size} weights"
        if layer.cuts:
            text += f" − {len(layer.cuts)} cut"
        if layer.bias and quantity.name == "parameters":
            text += f" + {layer.size} {'bias' if layer.size == 1 else 'biases'}"
        lines.append(f"{text} = {written(values[Quantity(quantity.name, (number,))])}")
    return lines
