"""The terms as an extra cost beside the rows' loss, for any optimizer."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.physics.constant_starts import improved_constants, starting_constants
from layerscope.physics.residuals import Residuals
from layerscope.physics.terms import Region, Terms
from layerscope.training.examples import Examples
from layerscope.training.history import CONSTANT, TERM

POINTS = 64
"""Drawn afresh for each step of a mini-batch optimizer."""
_FIXED_POINTS = 512
"""A full-batch optimizer compares costs, so it needs the same points at every step."""
OF_EQUATIONS, _OF_INEQUALITIES = 10.0, 100.0
"""The factors on a term of weight 1. An inequality's is larger because its residual is zero
wherever it holds, so that few points add to its mean."""


class PhysicsCost:
    """`constants` is the run's live array. An ensemble's members share its mean here."""

    def __init__(self, terms: Terms, constants: Array, network: Network) -> None:
        self._terms, self._constants, self._network = terms, constants, network
        physics = terms.physics
        self.names = (
            *(TERM + term.formula for term in physics.terms),
            *(CONSTANT + constant.name for constant in physics.constants),
        )
        self.weights, self.draws = terms.weights, POINTS
        self.ramps = physics.to_solve(terms.preparation)
        self._shares = np.empty((*network.parameters.shape[:-1], POINTS))
        self._scaled_for: Array | None = None
        self._factors: list[Array] = []
        self._residuals: dict[tuple[Region, int], Residuals] = {}

    def begin_epoch(
        self, rows: Examples, ramp: float, yield_control: Callable[[], None] | None
    ) -> None:
        """Start the constants. A first-order optimizer then has them follow by least squares."""
        if np.isnan(self._constants).any():
            self._constants[...] = starting_constants(self._terms, rows, yield_control)
        elif self._constants.size and ramp > 0.25:
            parts = self._of_first_member._placed(np.full(POINTS, 0.5), ramp, self.weights)
            self._constants[...] = improved_constants(
                parts, self._values, self._terms.held_constants
            )

    def add_gradient(
        self, gradient: Array, streams: Sequence[np.random.Generator], ramp: float
    ) -> Array:
        """Zero solves many equations, and at full weight they would pull a fresh network there.

        So they start weak and at the rows, and `ramp` brings them to their weight and range.
        """
        for each, out in zip(streams, np.atleast_2d(self._shares), strict=True):
            each.random(out=out)
        ramp = ramp if self.ramps else 1
        weights = self.weights * min(1, 1e-4 + (4 * ramp) ** 2)
        return self._add(self._placed(self._shares, ramp, weights), gradient)

    def add_fixed_gradient(self, gradient: Array) -> Array:
        return self._add(self._fixed, gradient)

    def curvature(self) -> Array:
        length = self._network.graph.length
        total = np.zeros((length, length))
        for part in self._fixed:
            jacobian = np.empty((part.size, length + len(self._values)))
            with np.errstate(all="ignore"):
                violated = part.jacobian(self._values, jacobian).ravel() != 0
            rows = jacobian[violated, :length]
            total += rows.T @ rows
        return 2 * total

    def measure(self) -> Array:
        found = np.empty((len(self.names), self._network.members))
        with np.errstate(all="ignore"):
            for part in self._placed(np.full(POINTS, 0.5), 1, np.ones_like(self.weights)):
                squares = np.square(part.values(self._values)).sum(-1)
                found[part.region.terms] = squares.reshape(len(squares), -1)
        found[len(self.weights) :] = self._values[:, None]
        return found

    @cached_property
    def _of_first_member(self) -> "PhysicsCost":
        return PhysicsCost(self._terms, self._constants, self._network.member(0))

    @property
    def _values(self) -> Array:
        values: Array = np.atleast_2d(self._constants).mean(0)
        return values

    @property
    def _fixed(self) -> list[Residuals]:
        return self._placed(np.full(_FIXED_POINTS, 0.5), 1, self.weights)

    def _add(self, parts: list[Residuals], gradient: Array) -> Array:
        with np.errstate(all="ignore"):
            costs = [part.add_gradient(self._values, gradient) for part in parts]
        return np.atleast_1d(np.sum(costs, axis=0))

    def _placed(self, shares: Array, ramp: float, weights: Array) -> list[Residuals]:
        """At a stratified sample of each region's pool.

        The points in use are cut into equal strata, one for each of `shares`, which says from 0
        to 1 where in its stratum to pick. As `ramp` goes from 0 to 1, the points in use widen
        from those near the training rows to the whole pool.
        """
        self._update_factors()
        terms, found = self._terms, []
        for region, pool, factors, near in zip(
            terms.regions, terms.pools, self._factors, self._near, strict=True
        ):
            count = min(shares.shape[-1], len(pool))
            reach = near + ramp * (len(pool) - near)
            at = ((np.arange(count) + shares[..., :count]) * (reach / count)).astype(np.intp)
            if (region, count) not in self._residuals:
                self._residuals[region, count] = Residuals(terms, region, self._network, count)
            found.append(self._residuals[region, count])
            roots = np.sqrt(weights[region.terms] / count)
            found[-1].place(pool[at], (factors[:, at].T * roots).T)
        return found

    @cached_property
    def _near(self) -> list[int]:
        """How many of each pool lie within the range of the training rows; at least 2%."""
        distances = map(self._terms.domain.distances, self._terms.pools)
        return [max(len(each) // 50, int((each == 0).sum())) for each in distances]

    def _update_factors(self) -> None:
        """The scales depend on the constants, to the nearest power of two."""
        if self._factors and not self._constants.size:
            return
        with np.errstate(all="ignore"):
            rounded = np.sign(self._values) * 2 ** np.round(np.log2(np.abs(self._values)))
        if self._scaled_for is not None and np.array_equal(rounded, self._scaled_for, True):
            return
        terms, self._scaled_for, self._factors = self._terms, rounded, []
        for region, pool in zip(terms.regions, terms.pools, strict=True):
            kinds = [terms.laws[place].equation for place in region.terms]
            roots = np.sqrt(np.where(kinds, OF_EQUATIONS, _OF_INEQUALITIES))
            self._factors.append(roots[:, None] / terms.scales(region, pool, rounded))
