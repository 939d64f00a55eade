"""Builds a model from a foreign network's operations, in whatever order they come.

Scaling that a weight matrix can take in is folded into it. Scaling at the very start and end
becomes the preparation of the columns, so that the original units go in and come out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.exchange.signal import Signal
from layerscope.model.model import Model
from layerscope.model.preparation import Preparation
from layerscope.model.variable import Variable
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT, Layer
from layerscope.network.network import Network


@dataclass
class _Inputs:
    """A group of input nodes. Its source number is below zero."""

    place: int
    variables: list[Variable]
    centres: Array
    spreads: Array
    fills: Array
    settled: Array
    """Whether a node's scaling is fixed, because a weight already depends on it."""
    encoded: dict[int, int] = field(default_factory=dict)
    """For each node that turned out to hold categories, the group that takes its place."""


class Assembly:
    def __init__(self) -> None:
        self._inputs: dict[int, _Inputs] = {}
        self._layers: list[tuple[Layer, dict[int, Array], Array]] = []
        self._made: dict[object, Signal] = {}
        self._sizes: dict[int, int] = {}
        self._parameters = 0

    def take(self, variables: list[Variable], place: int = 0) -> Signal:
        """Number inputs, or one category input. Groups are put in the order of their places."""
        source, size = -1 - len(self._inputs), len(variables[0].labels) or len(variables)
        self._sizes[source] = size
        limits.NODES.check(sum(n for s, n in self._sizes.items() if s < 0), "The input layer")
        coded = np.full(size, variables[0].categories is not None)
        fills = np.full(size, np.nan)
        self._inputs[source] = _Inputs(
            place, variables, np.zeros(size), np.ones(size), fills, coded
        )
        return Signal.of(source, size)

    def is_one_input(self, signal: Signal) -> bool:
        """Whether it is one number input, just as it came."""
        if signal.width != 1 or len(signal.projections) != 1 or signal.shift[0]:
            return False
        (projection,) = signal.projections
        group = self._inputs.get(projection.source)
        is_number = group is not None and group.variables[0].categories is None
        return is_number and projection.factors.tolist() == [1] and not projection.filled

    def as_categories(self, column: Signal, variable: Variable) -> Signal:
        """The one-hot nodes that replace a signal which `is_one_input`."""
        (projection,) = column.projections
        group, node = self._inputs[projection.source], int(projection.nodes[0])
        if node in group.encoded:
            raise LayerscopeError("It uses OneHotEncoder or LabelEncoder twice on one input.")
        signal = self.take([replace(variable, name=group.variables[node].name)], group.place)
        group.encoded[node] = signal.projections[0].source
        return signal

    def fill_gaps(self, signal: Signal, values: Array) -> Signal | None:
        """None unless the signal is plain inputs, and each is left with one value for its gaps."""
        projections = signal.lone_projections()
        if (
            sum(len(projection.columns) for projection in projections if projection.source < 0)
            != signal.width
        ):
            return None
        for projection in projections:
            if projection.filled or not len(projection.nodes):
                continue
            raw = (values - signal.shift)[projection.columns] / projection.factors
            fills = self._inputs[projection.source].fills
            fills[projection.nodes] = np.where(
                np.isnan(fills[projection.nodes]), raw, fills[projection.nodes]
            )
            if not (np.isfinite(raw).all() and np.allclose(fills[projection.nodes], raw, 1e-6, 0)):
                return None
        return replace(
            signal,
            projections=tuple(
                replace(projection, filled=True) for projection in signal.projections
            ),
        )

    def product(self, signal: Signal, matrix: Array) -> Signal:
        """`signal @ matrix`"""
        limits.NODES.check(matrix.shape[1], "A layer")
        signal = self.plain(signal)
        self._learn_scaling(signal)
        sources = {projection.source for projection in signal.projections}
        self._count(sum(self._sizes[source] for source in sources) * matrix.shape[1])
        weights = {source: np.zeros((self._sizes[source], matrix.shape[1])) for source in sources}
        shift = signal.shift.copy()
        for projection in signal.projections:
            factors = projection.factors
            if group := self._inputs.get(projection.source):  # x = spread · node + centre
                shift[projection.columns] += factors * group.centres[projection.nodes]
                factors = factors * group.spreads[projection.nodes]
            rows = factors[:, None] * matrix[projection.columns]
            if len(np.unique(projection.nodes)) == len(projection.nodes):
                weights[projection.source][projection.nodes] += rows
            else:
                np.add.at(weights[projection.source], projection.nodes, rows)
        shift[np.abs(shift) <= 1e-15 * np.abs(signal.shift)] = 0
        return Signal(np.zeros(matrix.shape[1]), (), weights, shift @ matrix)

    def total(self, first: Signal, second: Signal) -> Signal:
        if not (first.weights or second.weights):
            limits.LINKS.check(len(projections := first.projections + second.projections), "A sum")
            return Signal(first.shift + second.shift, projections)
        (weights, bias), (more, other) = self._folded(first), self._folded(second)
        self._count(sum(each.size for each in more.values()))
        weights |= {source: weights.get(source, 0) + each for source, each in more.items()}
        return Signal(np.zeros(first.width), (), weights, bias + other)

    def joined(self, parts: Sequence[Signal]) -> Signal:
        limits.NODES.check(sum(part.width for part in parts) // limits.LAYERS.most, "A join")
        limits.LINKS.check(sum(len(part.projections) for part in parts), "A join")
        return Signal.joined([self.plain(part) for part in parts])

    def plain(self, signal: Signal) -> Signal:
        """The signal without weights. If it has any, they become a linear layer."""
        return self.activated(signal, "linear") if signal.weights else signal

    def activated(
        self,
        signal: Signal,
        activation: str,
        alpha: float | None = None,
        inner: tuple[float, float] = (1, 0),
    ) -> Signal:
        """The outputs of a layer whose z is the signal, scaled and shifted by `inner`."""
        key = signal, activation, alpha, inner
        if key not in self._made:
            limits.LAYERS.check(len(self._layers) + 1, "The network")
            weights, bias = self._folded(signal.affine(*inner))
            self._layers.append((Layer(signal.width, activation, alpha=alpha), weights, bias))
            self._sizes[len(self._layers)] = signal.width
            self._made[key] = Signal.of(len(self._layers), signal.width)
        return self._made[key]

    def gives(self, signal: Signal) -> str | None:
        """The last layer's activation, if the signal is that layer's outputs as they are."""
        scale = self._output_scale(signal)
        plain = scale is not None and np.all(scale == 1) and not signal.shift.any()
        return self._layers[-1][0].activation if plain else None

    def model(
        self,
        output: Signal,
        dtype: str,
        *,
        named: bool = False,
        classes: Sequence[str] | None = None,
        log_softmax: bool = False,
    ) -> Model:
        """With `classes`, the output must be their probabilities, or that of the second of two."""
        if output.weights and np.all(output.scale > 0):
            bare = replace(output, scale=1.0, shift=np.zeros(output.width))
            output = self.activated(bare, "linear").affine(output.scale, output.shift)
        if (spreads := self._output_scale(output)) is None:
            output, spreads = self.activated(output, "linear"), np.ones(output.width)
        plain = Preparation.plain(1, output.width).targets
        targets = tuple(map(_scaled, plain, output.shift.tolist(), spreads.tolist()))
        if classes is not None:
            if len({*classes}) < len(classes) or len(classes) != max(2, output.width):
                raise LayerscopeError("Its class labels do not fit its outputs.")
            targets = (Variable("class", categories=tuple(classes), low=0, high=len(classes) - 1),)
        inputs, places = self._input_layer()
        if not named:
            inputs = [replace(each, name=f"x{number}") for number, each in enumerate(inputs, 1)]
        preparation = Preparation(
            tuple(inputs),
            targets,
            from_data=False,
            named=named,
            node_for_each_class=classes is not None and output.width == 2,
            log_softmax=log_softmax,
        )
        return Model(preparation, self._network(places, dtype))

    def _input_layer(self) -> tuple[list[Variable], dict[int, Array]]:
        """The inputs in order, and each group's places in the layer; −1 for a replaced node."""
        replacing = {source for group in self._inputs.values() for source in group.encoded.values()}
        places = {source: np.full(self._sizes[source], -1) for source in self._inputs}
        inputs, start = [], 0
        for source in sorted(self._inputs, key=lambda source: self._inputs[source].place):
            group = self._inputs[source]
            if source in replacing:
                continue
            if group.settled[list(group.encoded)].any():
                raise LayerscopeError("It uses one input both as a number and as categories.")
            for node, variable in enumerate(_variables(group)):
                owner, first = (group.encoded[node], 0) if node in group.encoded else (source, node)
                inputs.append(variable if owner == source else self._inputs[owner].variables[0])
                size = len(inputs[-1].labels) or 1
                places[owner][first : first + size] = np.arange(start, start + size)
                start += size
        return inputs, places

    def _network(self, places: dict[int, Array], dtype: str) -> Network:
        layers = []
        for number, (layer, weights, _) in enumerate(self._layers, 1):
            skips = {max(source, INPUT) for source in weights} - {number - 1}
            layers.append(replace(layer, skips=tuple(skips)))
        graph = Graph(sum(int((each >= 0).sum()) for each in places.values()), tuple(layers))
        network = Network.around(graph, np.zeros(graph.length, dtype))
        for (_, weights, bias), sources, block in zip(
            self._layers, graph.sources, graph.blocks(network.parameters), strict=True
        ):
            block[-1] = bias
            for source, values in weights.items():
                rows = block[sources[max(source, INPUT)]]
                if source in places:
                    kept = places[source] >= 0
                    rows[places[source][kept]] = values[kept]
                else:
                    rows[...] = values
        if not np.isfinite(network.parameters).all():
            raise LayerscopeError("Some of its weights are not finite numbers.")
        return network

    def _output_scale(self, signal: Signal) -> Array | None:
        """If the signal is the last layer's nodes in order, each times a positive factor."""
        last = len(self._layers)
        if len(signal.projections) != 1 or (projection := signal.projections[0]).source != last:
            return None
        every = np.arange(self._sizes[last])
        whole = all(np.array_equal(each, every) for each in (projection.nodes, projection.columns))
        return (
            projection.factors
            if whole and signal.width == len(every) and projection.factors.min() > 0
            else None
        )

    def _folded(self, signal: Signal) -> tuple[dict[int, Array], Array]:
        if not signal.weights:
            limits.NODES.check(signal.width, "A layer")
            signal = self.product(signal, np.eye(signal.width))
        scaled = not np.all(signal.scale == 1)
        weights = {s: each * signal.scale if scaled else each for s, each in signal.weights.items()}
        return weights, signal.bias * signal.scale + signal.shift

    def _learn_scaling(self, signal: Signal) -> None:
        """An input takes the scaling with which weights first read it."""
        for projection in signal.lone_projections():
            if group := self._inputs.get(projection.source):
                fresh = ~group.settled[projection.nodes] & (projection.factors > 1e-300)
                nodes, factors = projection.nodes[fresh], projection.factors[fresh]
                group.centres[nodes] = 0.0 - signal.shift[projection.columns[fresh]] / factors
                group.spreads[nodes] = 1 / factors
        for projection in signal.projections:
            if group := self._inputs.get(projection.source):
                group.settled[projection.nodes] = True

    def _count(self, weights: int) -> None:
        self._parameters += weights
        limits.PARAMETERS.check(self._parameters, "The network")


def _scaled(variable: Variable, centre: float, spread: float) -> Variable:
    low, high = centre - 3 * spread, centre + 3 * spread
    if not (np.isfinite(high - low) and low < high):
        raise LayerscopeError("Its scaling is not finite, or leaves an input or output constant.")
    return replace(variable, centre=centre, spread=spread, typical=centre, low=low, high=high)


def _variables(group: _Inputs) -> list[Variable]:
    if group.variables[0].categories is not None:
        return group.variables
    scaled = map(_scaled, group.variables, group.centres.tolist(), group.spreads.tolist())
    pairs = zip(scaled, group.fills.tolist(), strict=True)
    return [replace(each, typical=fill) if np.isfinite(fill) else each for each, fill in pairs]
