"""The rows, and a grid over the inputs, as each layer sees them: flattened onto a plane.

A layer of two nodes is its own plane. A wider one is shown on its two main directions, found by
subspace iteration from those of the frame before, so that the picture neither flips nor jumps.
The last plane holds the output's weights where it can, which makes its straight border exact.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from layerscope.analysis.backward import random_inputs
from layerscope.analysis.points import plotted_rows
from layerscope.analysis.quantities import read_by
from layerscope.arrays import Array
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT, Layer
from layerscope.network.network import Network, Signals
from layerscope.randomness import Purpose, stream

MOST_SPACES = 6
_MOST_ROWS, _PRODUCTS = 700, 80_000_000
_LINES, _POINTS_A_LINE = 11, 61
_FIRST_ITERATIONS, _MOST_ITERATIONS = 40, 20
_WORTH_TURNING = 1e-3
"""A plane turns on only while it gains this share of the spread in a step."""
_MOST_TURN = 0.1
"""In one update, in radians."""

Kind = Literal["exact", "main", "border"]


@dataclass(frozen=True)
class Plane:
    centre: Array
    basis: Array
    """Nodes × 2, with orthonormal columns. For a single node, the second is zero."""
    kind: Kind
    share: float
    """Of the rows' variance."""
    turning: bool = False
    """Whether further updates would turn it to hold more, even with the same weights."""

    def flatten(self, values: Array) -> Array:
        found: Array = (values - self.centre) @ self.basis
        return found

    def lift(self, points: Array) -> Array:
        found: Array = self.centre + points @ self.basis.T
        return found


@dataclass(frozen=True)
class Space:
    layer: int
    """The layer's id."""
    plane: Plane
    rows: Array
    grid: Array
    """Lines × points × 2."""
    last: bool
    """Whether this is what the output layer reads."""

    @property
    def nodes(self) -> int:
        return len(self.plane.centre)


class Spaces:
    """For one layout of layers and rows. `update` takes new weights."""

    def __init__(
        self, model: Model, dataset: Dataset | None, spans: list[tuple[float, float]]
    ) -> None:
        graph, preparation = model.network.graph, model.preparation
        most = max(100, min(_MOST_ROWS, _PRODUCTS // graph.length))
        self.rows = plotted_rows(dataset.open_rows, most) if dataset else None
        """Their numbers in the table. Without a table, random inputs stand in."""
        if dataset and self.rows is not None:
            raw = dataset.raw_inputs(self.rows)
            self.raw = np.where(np.isnan(raw), preparation.typical, raw)
        else:
            self.raw = random_inputs(preparation, min(most, 200))
        self.in_own_units = len(spans) <= 2 and not any(v.categories for v in preparation.inputs)
        """Whether the first space is the table's own one or two columns."""
        x = preparation.encode(self.raw)
        inputs = self.raw if self.in_own_units else x
        self._input = _main_plane(inputs, None)
        flat = self._input.flatten(inputs)
        limits = np.array(spans) if self.in_own_units else np.c_[flat.min(0), flat.max(0)]
        grid = _grid(limits[: inputs.shape[1]])
        self._input_space = Space(INPUT, self._input, flat, grid, len(graph.layers) == 1)
        self._x = np.vstack([x, self._encoded(model, grid.reshape(-1, 2))])
        hidden = graph.ids[1:-1]
        chosen = np.unique(
            np.linspace(0, len(hidden) - 1, min(len(hidden), MOST_SPACES - 1)).round()
        )
        self._layers = [hidden[int(place)] for place in chosen]
        self.left_out = len(hidden) - len(self._layers)
        self.spaces: list[Space] = []
        self.update(model)

    def update(self, model: Model) -> None:
        self._model, count = model, len(self.raw)
        before = {space.layer: space.plane.basis for space in self.spaces}
        self.spaces = [self._input_space]
        with np.errstate(all="ignore"):
            signals = model.network.forward(self._x)
            for layer in self._layers:
                last, values = layer == self._layers[-1], self._values(signals, layer)
                decisive = _decisive(model) if last else None
                plane = _main_plane(values[:count], before.get(layer), decisive)
                flat = plane.flatten(values)
                grid = flat[count:].reshape(self._input_space.grid.shape)
                self.spaces.append(Space(layer, plane, flat[:count], grid, last))

    def place(self, probe: Array) -> list[Array]:
        """Where a raw row lies in each space."""
        signals = self._model.signals(probe[None])
        first = self._input.flatten(probe[None] if self.in_own_units else signals.x)
        later = [s.plane.flatten(self._values(signals, s.layer)) for s in self.spaces[1:]]
        return [each[0] for each in (first, *later)]

    def shades(self, space: Space) -> bool:
        """Whether the output is worth showing behind this space."""
        return space.last or (space.layer == INPUT and space.nodes == 2)

    def outputs(self, space: Space, points: Array) -> Array:
        """The prediction at points of the first or the last plane."""
        model = self._model
        if space.layer == INPUT:
            return model.preparation.decode(model.network.predict(self._encoded(model, points)))
        output, graph = model.network.layers[-1], model.network.graph
        block = graph.blocks(model.network.parameters)[-1]
        weights = np.vstack([space.plane.basis.T @ block[:-1], space.plane.centre @ block[:-1]])
        weights[-1] += block[-1]
        flat = Graph(2, (Layer(output.size, output.activation, alpha=output.alpha),))
        return model.preparation.decode(Network.around(flat, weights.ravel()).predict(points))

    def _encoded(self, model: Model, points: Array) -> Array:
        lifted = self._input.lift(points)
        return model.preparation.encode(lifted) if self.in_own_units else lifted

    def _values(self, signals: Signals, layer: int) -> Array:
        network = self._model.network
        if layer == self._layers[-1]:  # with any skip connections into the output
            values = read_by(network, signals, len(network.layers) - 1)
        else:
            values = signals.y[network.graph.index(layer)]
        finite: Array = np.nan_to_num(values.astype(np.float64)).clip(-1e30, 1e30)
        return finite


def _grid(limits: Array) -> Array:
    """Lines along each of two ranges, or the one line of a single range."""
    if len(limits) == 1:
        line = np.linspace(limits[0, 0], limits[0, 1], _LINES * _POINTS_A_LINE)
        return np.column_stack([line, np.zeros_like(line)])[None]
    along, apart = np.meshgrid(np.linspace(0, 1, _POINTS_A_LINE), np.linspace(0, 1, _LINES))
    shares = np.concatenate([np.stack([along, apart], -1), np.stack([apart, along], -1)])
    found: Array = limits[:, 0] + shares * (limits[:, 1] - limits[:, 0])
    return found


def _decisive(model: Model) -> Array | None:
    """The directions, if there are at most two, that alone decide the prediction."""
    weights: Array = np.nan_to_num(model.network.weights[-1].astype(np.float64))
    if model.network.layers[-1].activation == "softmax":  # only differences count
        weights = weights[:, 1:] - weights[:, :1]
    return weights if 0 < weights.shape[1] <= 2 and weights.any() else None


def _main_plane(values: Array, before: Array | None, decisive: Array | None = None) -> Plane:
    nodes = values.shape[1]
    if nodes <= 2:
        return Plane(np.zeros(nodes), np.eye(nodes, 2), "exact", 1.0)
    centre = values.mean(0)
    centred = values - centre
    total = float(np.vdot(centred, centred)) or 1.0
    fixed = np.empty((nodes, 0)) if decisive is None else decisive
    basis = stream(0, Purpose.SAMPLE).standard_normal((nodes, 2)) if before is None else before
    share = float(np.square(centred @ basis).sum()) / total
    for _ in range(_FIRST_ITERATIONS if before is None else _MOST_ITERATIONS):
        free = basis[:, fixed.shape[1] :]
        # The small term holds a direction still where the rows have no spread along it.
        turned = centred.T @ (centred @ free) / total + 1e-9 * free
        basis = _orthonormal(np.hstack([fixed, turned]))
        old, share = share, float(np.square(centred @ basis).sum()) / total
        if before is not None and share - old < _WORTH_TURNING:
            break
    kind: Kind = "main" if decisive is None else "border"
    if before is None:
        return Plane(centre, basis, kind, share)
    basis = _nearest(basis, before, may_rotate=fixed.shape[1] != 1)
    turn = (basis - before)[:, fixed.shape[1] :]
    angle = np.linalg.norm(turn, axis=0).max(initial=0)
    if angle <= _MOST_TURN:
        return Plane(centre, basis, kind, share)
    basis[:, fixed.shape[1] :] -= (1 - _MOST_TURN / angle) * turn
    basis = _orthonormal(basis)
    share = float(np.square(centred @ basis).sum()) / total
    return Plane(centre, basis, kind, share, turning=True)


def _orthonormal(directions: Array) -> Array:
    """Gram–Schmidt: each column keeps its sign."""
    q, r = np.linalg.qr(directions)
    found: Array = q * np.where(np.diag(r) < 0, -1, 1)
    return found


def _nearest(basis: Array, before: Array, may_rotate: bool) -> Array:
    """The same plane, with the axes that differ least from the earlier ones (Procrustes)."""
    overlap = basis.T @ before
    if may_rotate:
        u, _, vt = np.linalg.svd(overlap)
        rotated: Array = basis @ u @ vt
        return rotated
    mirrored: Array = basis * np.where(np.diag(overlap) < 0, -1, 1)
    return mirrored
