"""The training cost on a plane through the space of weights."""

from dataclasses import dataclass, replace

import numpy as np

from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.physics.constant_starts import starting_constants
from layerscope.physics.cost import PhysicsCost
from layerscope.progress import Progress, unwatched
from layerscope.setup.setup import Setup
from layerscope.training.evaluation import Evaluation
from layerscope.training.evidence import with_balanced_outputs
from layerscope.training.examples import Examples
from layerscope.training.objective import Cost, balances_outputs
from layerscope.training.solvers.optimizer import SolverState

Span = tuple[float, float]
SIDES = (9, 17, 33, 65)
"""Each grid holds every point of the one before."""
_PRODUCTS_A_POINT, _FEWEST_ROWS = 30_000_000, 100
_PRODUCTS_A_GRID = 6e10
_OVERHEAD = 500_000
"""What a point costs beside its products, as so many products."""
_PRODUCTS_A_PORTION = 1.5e9


@dataclass(frozen=True, eq=False)
class WeightPlane:
    """The weights origin + u · basis[0] + v · basis[1], for u across and v up."""

    origin: Array
    basis: Array

    @classmethod
    def of_path(cls, path: Array, before: "WeightPlane | None" = None) -> "WeightPlane":
        """Through the path's last weights, along the two directions that hold most of it."""
        offsets = path - path[-1]
        _, vectors = np.linalg.eigh(offsets @ offsets.T)  # far smaller than weights × weights
        basis = np.linalg.qr((vectors[:, :-3:-1].T @ offsets).T)[0].T
        if before is not None and before.basis.shape == basis.shape:
            sides = (basis * before.basis).sum(1)
        else:  # from the upper left, as one reads
            sides = offsets[0] @ basis.T * [-1, 1]
        return cls(path[-1], basis * np.where(sides < 0, -1, 1)[:, None])

    @classmethod
    def of_weights(cls, theta: Array, first: int, second: int) -> "WeightPlane":
        """Its coordinates are those two parameters. All others are held."""
        origin, basis = theta.copy(), np.zeros((2, len(theta)))
        origin[[first, second]] = 0
        basis[[0, 1], [first, second]] = 1
        return cls(origin, basis)

    def flatten(self, path: Array) -> Array:
        found: Array = (path - self.origin) @ self.basis.T
        return found

    def share_of(self, path: Array, end: Array) -> float:
        """How much of the path's squared distance from `end`, a point of the plane, lies in it."""
        offsets = path - end
        total = float(np.vdot(offsets, offsets))
        return float(np.square(offsets @ self.basis.T).sum()) / total if total else 1.0


class TrainingCost:
    """The cost that training lowers, with dropout off: the loss, the penalties and the physics."""

    def __init__(
        self, setup: Setup, theta: Array, solver: SolverState | None, constants: Array | None = None
    ) -> None:
        """`constants` are held at these values, or else where training would start them."""
        training = setup.training
        self._network = network = Network.around(setup.graph, theta.astype(setup.dtype))
        train = setup.dataset.for_training(setup.dtype)[0] if setup.dataset else None
        self._penalties = training.penalties(solver)
        self.sample: int | None = None
        """How many rows stand in for all, if they are too many."""
        self.products = _OVERHEAD
        self._loss: Evaluation | None = None
        self._physics: PhysicsCost | None = None
        if train is not None:
            most = max(_FEWEST_ROWS, _PRODUCTS_A_POINT // setup.graph.length)
            rows = train.subset(plotted_rows(np.arange(len(train)), most))
            if training.class_weights == "balanced":
                rows = rows.balanced_like(train)
            if balances_outputs(network, training.loss, self._penalties):
                rows = with_balanced_outputs(network, rows)
            self.sample = len(rows) if len(rows) < len(train) else None
            self.products += len(rows) * setup.graph.length
            self._loss = Evaluation(network, rows, training.loss)
        if setup.physics:
            if constants is None:
                constants = np.full(len(setup.physics.constants), np.nan)
            if np.isnan(constants).any():
                known = Examples.none(network) if train is None else train
                constants = starting_constants(setup.terms, known, None)
            self._physics = PhysicsCost(setup.terms, constants, network)

    def __call__(self, theta: Array) -> float:
        loss, extra = np.zeros((2, 1)), 0.0
        with np.errstate(all="ignore"):
            self._network.parameters[...] = theta
            if self._loss:
                self._loss.measure(loss)
            if physics := self._physics:
                extra = float(physics.weights @ physics.measure()[: len(physics.weights), 0])
            return Cost(float(loss[0, 0]), self._penalties.value(self._network), extra).total


@dataclass(frozen=True, eq=False)
class Landscape:
    """A grid of costs, which is filled in a portion at a time, ever finer."""

    cost: TrainingCost
    plane: WeightPlane
    across: Span
    up: Span
    values: Array
    """On the finest grid, indexed [up, across]."""
    known: Array

    @classmethod
    def around(cls, cost: TrainingCost, plane: WeightPlane, points: Array) -> "Landscape":
        """With room around these points of the plane."""
        low, high = points.min(0), points.max(0)
        extents = high - low
        margins = 0.3 * np.maximum(extents, 0.8 * extents.max()) if extents.any() else np.ones(2)
        across, up = (
            (float(a), float(b)) for a, b in zip(low - margins, high + margins, strict=True)
        )
        affordable = [side for side in SIDES if side**2 * cost.products <= _PRODUCTS_A_GRID]
        shape = (max(affordable, default=SIDES[0]),) * 2
        return cls(cost, plane, across, up, np.full(shape, np.nan), np.zeros(shape, bool))

    @property
    def side(self) -> int:
        """Of the finest grid that is complete, or 0."""
        return max((s for s in self._sides if self.known[self._every(s)].all()), default=0)

    @property
    def finished(self) -> bool:
        return bool(self.known.all())

    @property
    def grid(self) -> tuple[Array, Array, Array]:
        """The finest complete grid: its costs, and its places across and up."""
        side = self.side
        xs, ys = (np.linspace(*span, side) for span in (self.across, self.up))
        return self.values[self._every(side)], xs, ys

    def holds(self, points: Array) -> bool:
        low, high = np.array([self.across, self.up]).T
        return bool(((low <= points) & (points <= high)).all())

    def filled_further(self, progress: Progress = unwatched) -> "Landscape":
        values, known = self.values.copy(), self.known.copy()
        wanted = np.zeros_like(known)
        wanted[self._every(next(side for side in self._sides if side > self.side))] = True
        xs, ys = (np.linspace(*span, len(values)) for span in (self.across, self.up))
        portion = max(1, int(_PRODUCTS_A_PORTION // self.cost.products))
        for done, (row, column) in enumerate(np.argwhere(wanted & ~known)[:portion]):
            progress(done / portion)
            theta = self.plane.origin + np.array([xs[column], ys[row]]) @ self.plane.basis
            values[row, column], known[row, column] = self.cost(theta), True
        return replace(self, values=values, known=known)

    @property
    def _sides(self) -> list[int]:
        return [side for side in SIDES if side <= len(self.values)]

    def _every(self, side: int) -> tuple[slice, slice]:
        every = slice(None, None, (len(self.values) - 1) // (side - 1))
        return every, every
