"""A graph together with its weights."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from layerscope.arrays import Array, rows_of
from layerscope.errors import LayerscopeError
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.network.passes import Workspace, quickest_rows
from layerscope.settings import ENSEMBLE, SEED


@dataclass(frozen=True)
class Signals:
    """Every preactivation and output for a batch. The lists follow the network's layers."""

    x: Array
    z: list[Array]
    y: list[Array]

    @property
    def output(self) -> Array:
        return self.y[-1]

    @property
    def columns(self) -> list[Array]:
        """y⁰ = x, y¹, y² and so on."""
        return [self.x, *self.y]


class Views(Sequence[Array]):
    """Views of the parameters. Assigning to an item writes into the network."""

    def __init__(self, views: list[Array]) -> None:
        self._views = views

    def __len__(self) -> int:
        return len(self._views)

    def __getitem__(self, index: Any) -> Any:
        return self._views[index]

    def __setitem__(self, index: int, values: ArrayLike) -> None:
        view = self._views[index]
        if np.shape(values) not in ((), view.shape):
            raise LayerscopeError(f"Shape {np.shape(values)} does not fit shape {view.shape}.")
        view[...] = values

    def __repr__(self) -> str:
        return repr(self._views)


class Network:
    """A feed-forward network. `weights` and `biases` are views of the flat `parameters`.

    With `ensemble`, it is that many networks, and its arrays have a leading axis of members.
    """

    def __init__(
        self,
        inputs: int,
        layers: Sequence[Layer],
        seed: int = 0,
        dtype: DTypeLike = "float32",
        ensemble: int = 1,
    ) -> None:
        if dtype not in ("float32", "float64", np.float32, np.float64):
            raise LayerscopeError(f"dtype must be float32 or float64, not {dtype!r}.")
        self.graph = Graph(inputs, tuple(layers) if isinstance(layers, Iterable) else ())
        self.parameters = self.graph.draw(SEED.check(seed), dtype, ENSEMBLE.check(ensemble))

    @classmethod
    def around(cls, graph: Graph, parameters: Array) -> Self:
        """A network that uses `parameters` without copying them."""
        network = cls.__new__(cls)
        network.graph, network.parameters = graph, parameters
        return network

    def copy(self) -> Self:
        return self.around(self.graph, self.parameters.copy())

    def equals(self, other: "Network") -> bool:
        """Whether both have the same layers and the same weights."""
        return self.graph == other.graph and np.array_equal(self.parameters, other.parameters)

    @property
    def members(self) -> int:
        return len(self.parameters) if self.parameters.ndim > 1 else 1

    def member(self, index: int) -> Self:
        """One network of an ensemble, which shares its parameters."""
        return self.around(self.graph, np.atleast_2d(self.parameters)[index])

    @property
    def inputs(self) -> int:
        return self.graph.inputs

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.graph.layers

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.parameters.dtype

    @property
    def parameter_count(self) -> int:
        return self.graph.parameter_count

    @property
    def weights(self) -> Views:
        return Views([block[..., :-1, :] for block in self.graph.blocks(self.parameters)])

    @property
    def biases(self) -> Views:
        """A layer without bias has read-only zeros."""
        rows = [block[..., -1, :] for block in self.graph.blocks(self.parameters)]
        for layer, row in zip(self.layers, rows, strict=True):
            row.flags.writeable &= layer.bias
        return Views(rows)

    def forward(self, x: ArrayLike) -> Signals:
        """Every z and y for the rows of `x`, in fresh arrays."""
        rows = self._accept(x)
        space = Workspace(self.graph, self.parameters, len(rows))
        space.x[...] = rows
        space.forward.run()
        z = [stage.z.copy() if stage.z is stage.y else stage.z for stage in space.stages]
        return Signals(space.x, z, [stage.y for stage in space.stages])

    def predict(self, x: ArrayLike) -> Array:
        """The output alone, for any number of rows. An ensemble gives its members' mean."""
        each = self.predict_each(x)
        found: Array = each.mean(0) if self.members > 1 else each[0]
        return found

    def predict_each(self, x: ArrayLike) -> Array:
        """Members × rows × outputs."""
        rows = self._accept(x)
        output = np.empty((self.members, len(rows), self.graph.outputs), self.dtype)
        blocks = math.ceil(len(rows) / quickest_rows(self.graph, self.members))
        size = math.ceil(len(rows) / blocks) if blocks else 1  # so that the last is nearly full
        space = Workspace(self.graph, self.parameters, size)
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            space.x[..., : len(part), :] = part
            space.forward.run()
            output[:, start : start + size] = space.output[..., : len(part), :]
        return output

    def _accept(self, x: ArrayLike) -> Array:
        self.graph.clear_absent(self.parameters)  # in case `weights` was written over a cut edge
        return rows_of(x, self.inputs, self.dtype, "X")

    def __repr__(self) -> str:
        times = f"{self.members} × " if self.members > 1 else ""
        return f"<Network {times}{self.graph}, {self.parameter_count:,} parameters, {self.dtype}>"
