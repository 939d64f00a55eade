"""A network's shape: its layers, who reads whom, and where each weight lies in the flat array."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count
from numbers import Integral

import numpy as np
from numpy.typing import DTypeLike

from layerscope import limits
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.initialisers import INITIALISERS
from layerscope.network.layer import INPUT, Layer
from layerscope.randomness import Purpose, member_seeds, stream


@dataclass(frozen=True)
class Graph:
    inputs: int
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        if not isinstance(self.inputs, Integral) or self.inputs < 1:
            raise LayerscopeError(f"A network needs one input or more, not {self.inputs!r}.")
        if not self.layers or not all(isinstance(layer, Layer) for layer in self.layers):
            raise LayerscopeError("A network needs a list of one Layer or more.")
        limits.NODES.check(self.inputs, "The input layer")
        limits.LAYERS.check(len(self.layers), "The network")
        object.__setattr__(self, "layers", with_ids(self.layers))
        if len(set(self.ids)) < len(self.ids) or min(self.ids) < INPUT:
            raise LayerscopeError("Layer ids must be positive and differ from each other.")
        if self.layers[-1].dropout:
            raise LayerscopeError("Dropout is for hidden layers; the output layer cannot have it.")
        for index in range(len(self.layers)):
            self._check_connections(index)
        limits.PARAMETERS.check(self.parameter_count, "The network")

    def _check_connections(self, index: int) -> None:
        layer = self.layers[index]
        for source in layer.skips:
            if source not in self.ids[:index]:
                raise LayerscopeError(
                    f"Layer {index + 1} cannot skip from {source}: a skip starts at the input (0) "
                    "or a layer earlier than the one before it."
                )
        for source, i, j in layer.cuts:
            if not self.has_edge(index, source, i, j):
                raise LayerscopeError(f"Layer {index + 1} has no edge {source, i, j} to cut.")

    @cached_property
    def ids(self) -> tuple[int, ...]:
        """The id of each column, the input first."""
        return (INPUT, *(layer.id or INPUT for layer in self.layers))

    @cached_property
    def sizes(self) -> dict[int, int]:
        sizes = (self.inputs, *(layer.size for layer in self.layers))
        return dict(zip(self.ids, sizes, strict=True))

    @cached_property
    def sources(self) -> tuple[dict[int, slice], ...]:
        """For each layer, the rows of its W that each source feeds; the layer before is first."""
        found = []
        for before, layer in zip(self.ids, self.layers, strict=False):
            ids = (before, *layer.skips)
            ends = accumulate(self.sizes[source] for source in ids)
            found.append(
                {s: slice(end - self.sizes[s], end) for s, end in zip(ids, ends, strict=True)}
            )
        return tuple(found)

    @cached_property
    def fan_ins(self) -> tuple[int, ...]:
        return tuple(sum(self.sizes[source] for source in rows) for rows in self.sources)

    @cached_property
    def _offsets(self) -> tuple[int, ...]:
        lengths = ((n + 1) * layer.size for n, layer in zip(self.fan_ins, self.layers, strict=True))
        return (0, *accumulate(lengths))

    @property
    def length(self) -> int:
        """The length of the flat array, which also has places for absent biases and cut edges."""
        return self._offsets[-1]

    @cached_property
    def parameter_counts(self) -> tuple[int, ...]:
        counts = []
        for fan_in, layer in zip(self.fan_ins, self.layers, strict=True):
            biases = layer.size if layer.bias else 0
            counts.append(fan_in * layer.size - len(layer.cuts) + biases)
        return tuple(counts)

    @cached_property
    def parameter_count(self) -> int:
        return sum(self.parameter_counts)

    @property
    def outputs(self) -> int:
        return self.layers[-1].size

    @property
    def nodes(self) -> int:
        return sum(self.sizes.values())

    def index(self, layer_id: int) -> int:
        """A layer's place in `layers`; the input is at −1."""
        return self.ids.index(layer_id) - 1

    def has_edge(self, index: int, source: int, i: int, j: int) -> bool:
        return (
            source in self.sources[index]
            and 0 <= i < self.sizes[source]
            and 0 <= j < self.layers[index].size
        )

    def blocks(self, flat: Array) -> list[Array]:
        """Each layer's part of a flat array, as W with b for its last row."""
        return [
            flat[..., start:end].reshape(*flat.shape[:-1], -1, layer.size)
            for layer, start, end in zip(
                self.layers, self._offsets, self._offsets[1:], strict=False
            )
        ]

    def clear_absent(self, flat: Array) -> None:
        """Zero the places of cut edges and of biases that are switched off."""
        if self.parameter_count == self.length:
            return
        for layer, rows, block in zip(self.layers, self.sources, self.blocks(flat), strict=True):
            if not layer.bias:
                block[..., -1, :] = 0
            for source, i, j in layer.cuts:
                block[..., rows[source].start + i, j] = 0

    def trainable(self, dtype: DTypeLike) -> Array | None:
        """1 for each place that training may change, else 0. None if it may change all."""
        if not any(layer.frozen or layer.cuts or not layer.bias for layer in self.layers):
            return None
        mask = np.ones(self.length, dtype)
        self.clear_absent(mask)
        for layer, block in zip(self.layers, self.blocks(mask), strict=True):
            if layer.frozen:
                block[...] = 0
        return mask

    def draw(self, seed: int, dtype: DTypeLike, members: int = 1) -> Array:
        """Fresh parameters, with a row for each member if there are several."""
        if members > 1:
            self.check_members(members)
            return np.stack([self.draw(each, dtype) for each in member_seeds(seed, members)])
        flat = np.zeros(self.length, dtype)
        for layer_id, layer, block in zip(
            self.ids[1:], self.layers, self.blocks(flat), strict=True
        ):
            name = layer.initialiser
            draw = INITIALISERS[
                ACTIVATIONS[layer.activation].initialiser if name == "auto" else name
            ]
            rng = stream(seed, Purpose.WEIGHTS, layer_id)
            block[:-1] = layer.scale * draw.draw(rng, len(block) - 1, layer.size)
            if draw.adjust:
                draw.adjust(rng, block, seed)
        self.clear_absent(flat)
        return flat

    def check_members(self, members: int) -> None:
        limits.PARAMETERS.check(members * self.parameter_count, f"An ensemble of {members:,}")

    def __str__(self) -> str:
        return "-".join(str(size) for size in self.sizes.values())


def with_ids(layers: Iterable[Layer]) -> tuple[Layer, ...]:
    """The layers, with the lowest free ids given in order to those that have none."""
    layers = tuple(layers)
    taken = {layer.id for layer in layers}
    free = (number for number in count(1) if number not in taken)
    return tuple(replace(each, id=next(free)) if each.id is None else each for each in layers)
