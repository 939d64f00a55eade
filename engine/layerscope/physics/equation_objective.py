"""The cost of a solved problem, as a sum of squares in θ: the weights, and then the constants.

C = the rows' mean loss + the penalties + the law's weight × Σ weight × mean (residual / scale)².
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from layerscope.arrays import Array, evenly_spaced
from layerscope.network.graph import Graph
from layerscope.network.network import Network
from layerscope.physics.residuals import Residuals, finite
from layerscope.physics.terms import Region, Terms
from layerscope.training.evidence import with_balanced_outputs
from layerscope.training.examples import Examples
from layerscope.training.objective import Objective, Penalties

_MOST_ROW_POINTS = 100
_OF_CONDITIONS = 10.0
"""Conditions count more than equations, so that they are met first."""
_CANDIDATES = 12
"""Points are drawn from this many times as many."""
_MOST_SIGNALS = 40_000
"""Points × neighbours in one region."""


@dataclass(frozen=True)
class Linearisation:
    """The cost about one θ."""

    theta: Array
    loss: float
    terms: float
    """With their own weights, and before the law's."""
    cost: float
    gradient: Array
    curvature: Array
    of_rows: Array | None
    """The rows' part of the curvature."""


class EquationObjective:
    """It has a network of its own, into which it writes each θ that it is asked about."""

    def __init__(
        self,
        terms: Terms,
        graph: Graph,
        dtype: str,
        rows: Examples | None,
        l2: float = 0.0,
        density: float = 1,
    ) -> None:
        self.terms, self.rows, self._l2 = terms, rows, l2
        self.network = Network.around(graph, np.zeros(graph.length, dtype))
        self.law_weight, self.density = 1.0, density
        self.fresh = 0.0
        """The terms' cost on the even points from which `place` last drew its own."""
        self.between_blocks: Callable[[], None] | None = None
        self.row_objective: Objective | None = None
        self.length = graph.length + len(terms.physics.constants)
        trainable = graph.trainable(dtype)
        self.free = np.ones(self.length, bool)
        """What training may change."""
        self.free[: graph.length] = True if trainable is None else trainable
        self.free[graph.length :][terms.held_constants] = False
        self.units = np.ones(self.length)
        """For each part of θ, a change that moves the terms by about 1."""
        self._row_points = np.empty((0, len(terms.preparation.inputs)))
        if rows is not None:
            some = evenly_spaced(len(rows), _MOST_ROW_POINTS)
            points = terms.points_of(rows.subset(some))
            self._row_points = points[terms.domain.holds(points)]
        self._candidates, self._parts = [], []
        for region in terms.regions:
            count = self._count(region, density)
            candidates = int(_CANDIDATES / density**0.5 * count) if count > 1 else 1
            extra = 0 if region.at else len(self._row_points)
            self._candidates.append(Residuals(terms, region, self.network, candidates + extra))
            self._parts.append(Residuals(terms, region, self.network, count + extra))
        self._ends = np.cumsum([0, *(part.size for part in self._parts)])
        self._jacobian = np.empty((self._ends[-1], self.length))
        self._residuals = np.empty(self._ends[-1])
        self._latest: Linearisation | None = None
        self._latest_values: tuple[Array, Array] | None = None

    def _count(self, region: Region, density: float) -> int:
        """Enough points that the network cannot slip between them."""
        free, parameters = len(self.terms.domain.free_inputs(region.at)), self.network.graph.length
        if not free:
            return 1
        if region.at:
            share = 0.1 if free == 1 else 0.3
        else:
            share = (0.7 if free == 1 else 1.5) / len(self.terms.spreads) ** 0.7
        return min(
            max(int(density * share * parameters), 40), _MOST_SIGNALS // len(region.stencil.shifts)
        )

    def place(
        self,
        theta: Array,
        law_weight: float,
        rng: np.random.Generator,
        reach: float = 0,
    ) -> None:
        """Draw new points, more densely where θ leaves a large residual or is steep.

        With a `reach`, they cover only that share of the time, and each residual is scaled by the
        solution's size at its own point, so that a solution can grow by many decades.
        """
        terms, constants, self.fresh = self.terms, self._take(theta), 0.0
        self.law_weight, self._latest, self._latest_values = law_weight, None, None
        reaches = np.ones(len(terms.preparation.inputs))
        if reach:
            reaches[terms.time] = reach
        growth = np.ones(len(terms.spreads))
        for candidates, part in zip(self._candidates, self._parts, strict=True):
            self._yield()
            region = part.region
            extra = self._row_points[: 0 if region.at else None]
            even_ones = candidates.count - len(extra)
            points = np.vstack([terms.domain.sample(even_ones, region.at, rng, reaches), extra])
            candidates.place(points, np.ones(len(region.terms)))
            derivatives, solution = candidates.derivatives(), None
            if reach:
                sizes = np.hypot(1, (derivatives[:, 0].T - terms.centres) / terms.spreads)
                growth = np.maximum(growth, sizes.max(0) / 2)
                solution = derivatives, (sizes * terms.spreads).T
            weights = terms.weights[region.terms, None] * (_OF_CONDITIONS if region.at else 1)
            factors = np.sqrt(weights) / terms.scales(region, points, constants, solution)
            candidates.factors = factors
            residuals, parts = (
                each[:even_ones] for each in candidates.sizes(constants, derivatives)
            )
            self.fresh += float(np.square(residuals).mean())
            densities = 1 + finite(residuals / residuals.mean()) / 2 + finite(parts / parts.mean())
            chosen = _drawn(densities, part.count - len(extra), rng)
            # Where points crowd, each counts less, so that the cost is still a mean over the range.
            factors[:, :even_ones] /= np.sqrt(densities / densities.mean())
            chosen = np.concatenate([chosen, even_ones + np.arange(len(extra))])
            part.place(points[chosen], factors[:, chosen] / np.sqrt(part.count))
        self.network.graph.blocks(self.units)[-1][...] = growth
        if len(constants):
            squares = sum(np.square(p.linearised(constants)[2]).sum((0, 2)) for p in self._parts)
            self.units[-len(constants) :] = np.where(squares > 0, squares**-0.5, 1)
        self._weigh_rows()

    def _weigh_rows(self) -> None:
        """Under a law that holds, each of several targets shows its own noise."""
        rows = self.rows
        if rows is None:
            return
        if rows.weights is None and rows.t.shape[1] > 1 and self.law_weight > 1:
            rows = with_balanced_outputs(self.network, rows, power=1)
            assert rows.weights is not None
            rows = replace(rows, weights=rows.weights / rows.weights.mean())
        elif self.row_objective and self.row_objective.examples is rows:
            return
        self.row_objective = Objective(self.network, rows, "mse", Penalties())

    def cost(self, theta: Array) -> float:
        loss, terms = self.parts(theta)
        return loss + self._penalty(theta) + self.law_weight * terms

    def parts(self, theta: Array) -> tuple[float, float]:
        """The rows' loss, and the terms' cost before the law's weight."""
        self._yield()
        residuals, loss = self._values(theta), 0.0
        if self.row_objective:
            loss = self.row_objective.cost(theta[: self.network.graph.length]).loss
        return loss, float(residuals @ residuals)

    def linearised(self, theta: Array) -> Linearisation:
        if self._latest is not None and np.array_equal(theta, self._latest.theta):
            return self._latest
        constants, weights = self._take(theta), slice(self.network.graph.length)
        for part, start, end in zip(self._parts, self._ends, self._ends[1:], strict=False):
            self._yield()
            self._residuals[start:end] = part.jacobian(constants, self._jacobian[start:end]).ravel()
        self._yield()
        residuals, jacobian, twice = self._residuals, self._jacobian, 2 * self.law_weight
        gradient, curvature = twice * (residuals @ jacobian), jacobian.T @ jacobian
        curvature *= twice
        loss, of_rows = 0.0, None
        if rows := self.row_objective:
            loss, of_loss = rows.cost_and_gradient(theta[weights])
            of_rows = rows.gauss_newton.matrix(self.between_blocks) / rows.gauss_newton.scale
            gradient[weights] += of_loss
            curvature[weights, weights] += of_rows
        if self._l2:
            penalties = Penalties(l2=self._l2).curvature(self.network.graph)
            gradient[weights] += penalties * theta[weights]
            curvature[weights, weights] += np.diag(penalties)
        terms = float(residuals @ residuals)
        cost = loss + self._penalty(theta) + self.law_weight * terms
        self._latest = Linearisation(theta.copy(), loss, terms, cost, gradient, curvature, of_rows)
        return self._latest

    def bend(self, theta: Array, step: Array) -> Array:
        """2 Jᵀ r″, where r″ is the second derivative of the residuals along `step`."""
        self.linearised(theta)
        beyond_linear = self._values(theta + step) - self._residuals - self._jacobian @ step
        found: Array = 4 * self.law_weight * (beyond_linear @ self._jacobian)
        if rows := self.row_objective:
            weights = slice(self.network.graph.length)
            gauss_newton = rows.gauss_newton
            found[weights] += gauss_newton.bend(theta[weights], step[weights]) / gauss_newton.scale
        return found

    def _values(self, theta: Array) -> Array:
        """A point that has lost its value since the linearisation would look like a gain."""
        if self._latest_values is not None and np.array_equal(theta, self._latest_values[0]):
            return self._latest_values[1]
        constants = self._take(theta)
        values = np.concatenate([part.values(constants, np.nan).ravel() for part in self._parts])
        lost = np.isnan(values)
        values[lost] = np.where(self._residuals[lost] == 0, 0, np.inf)
        self._latest_values = theta.copy(), values
        return values

    def _penalty(self, theta: Array) -> float:
        self._take(theta)
        return Penalties(l2=self._l2).value(self.network)

    def _take(self, theta: Array) -> Array:
        """Returns the constants."""
        length = self.network.graph.length
        self.network.parameters[...] = theta[:length]
        return theta[length:]

    def _yield(self) -> None:
        if self.between_blocks:
            self.between_blocks()


def _drawn(densities: Array, count: int, rng: np.random.Generator) -> Array:
    """Systematic sampling, which leaves no large gaps. No point is drawn twice."""
    for _ in range(10):
        densities = np.minimum(densities, densities.sum() / count)
    shares = np.cumsum(densities) / densities.sum()
    places = np.searchsorted(shares, (np.arange(count) + rng.random()) / count)
    found: Array = places.clip(0, len(densities) - 1)
    return found
