"""The terms' residuals and slopes at points, from the targets' derivatives there.

A term's cost is the mean of (residual / scale)². Terms that hold in the same place share points.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.formulas.differentiation import Partial
from layerscope.formulas.formula import Formula, Value
from layerscope.formulas.parsing import Law
from layerscope.model.preparation import Preparation
from layerscope.physics.collocation import Domain
from layerscope.physics.finite_differences import Stencil
from layerscope.physics.settings import Physics
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples

_POOL, _POOL_CELLS = 8192, 2**20

Solution = tuple[Array, Array]
"""The targets' derivatives at some points, and each target's spread: one, or one a point."""


@dataclass(frozen=True, eq=False)
class Region:
    """The whole range, or the part of it that an `at` names."""

    at: dict[int, float]
    terms: list[int]
    """The places of the terms that hold here."""
    stencil: Stencil


class Terms:
    """The physics terms of one setup.

    `derivatives` always has the shape targets × the stencil's orders × … × points. They are in the
    table's units, and of its logarithm for a target that is fitted as one.
    """

    def __init__(self, physics: Physics, preparation: Preparation, dtype: str) -> None:
        self.physics, self.preparation = physics, preparation
        self.laws = physics.laws(preparation)
        self.weights = np.array([term.weight for term in physics.terms])
        self.domain = Domain(physics, preparation)
        self._inputs, targets = len(preparation.inputs), preparation.targets
        self.centres, self.spreads = np.array([(t.centre, t.spread) for t in targets]).T
        self.regions: list[Region] = []
        for at in dict.fromkeys(law.at for law in self.laws):
            places = [place for place, law in enumerate(self.laws) if law.at == at]
            nodes = (node for place in places for node in self.laws[place].residual.nodes)
            orders = [node.orders for node in nodes if isinstance(node, Partial)]
            stencil = Stencil([(0,) * self._inputs, *orders], dtype)
            self.regions.append(Region(dict(at), places, stencil))

    def check(self) -> None:
        """Refuse a term that has no value. One with constants is judged once they have values."""
        for region, points in zip(self.regions, self.pools, strict=True):
            with np.errstate(all="ignore"):
                if not np.isfinite(self.wavenumbers(region, points)).all():
                    raise LayerscopeError("A range is too short for these derivatives.")
            scales = self.scales(region, points, np.full(len(self.physics.constants), np.nan))
            for place, scale in zip(region.terms, scales, strict=True):
                if not (law := self.laws[place]).constants and np.isnan(scale).all():
                    raise LayerscopeError(
                        f"{law.text} has no finite value over the range, or does not change with "
                        "the targets."
                    )

    @cached_property
    def time(self) -> int | None:
        """The input, if any, along which the solution unfolds from its start."""
        for column in self.domain.free_inputs({}):
            places = [region.at[column] for region in self.regions if column in region.at]
            orders = [each[column] for region in self.regions for each in region.stencil.orders]
            if any(orders) and self.domain.starts_at(column, places):
                return column
        return None

    @cached_property
    def common_factors(self) -> list[list[int]]:
        """The constants of each equation that would hold whatever the solution if all were 0.

        Only their ratios matter, as with m, c and k in m x″ + c x′ + k x = 0.
        """
        zeros, found = np.zeros(len(self.physics.constants)), []
        for region, pool in zip(self.regions, self.pools, strict=True):
            points = pool[:: max(1, len(pool) // 16)]
            look_up = self.reader(region, points, self.trial_derivatives(region, points), zeros)
            for law in (self.laws[place] for place in region.terms):
                others = (other.constants for other in self.laws if other is not law)
                with np.errstate(all="ignore"):
                    vanishes = not law.difference.evaluate(look_up)[-1].any()
                if vanishes and law.constants and all(map(law.constants.isdisjoint, others)):
                    found.append(sorted(law.constants))
        return found

    @property
    def held_constants(self) -> list[int]:
        """One of each such set keeps its start, or all would shrink to 0."""
        return [each[0] for each in self.common_factors]

    @cached_property
    def pools(self) -> list[Array]:
        """Fixed points for each region, sorted by their distance from the training rows."""
        count, rng = min(_POOL, _POOL_CELLS // self._inputs), stream(0, Purpose.SAMPLE)
        pools = [self.domain.sample(count, region.at, rng) for region in self.regions]
        return [pool[np.lexsort((pool[:, 0], self.domain.distances(pool)))] for pool in pools]

    def reader(
        self, region: Region, points: Array, derivatives: Array, constants: Array
    ) -> Callable[[Value], Array]:
        """The look-up with which a law's formulas are evaluated."""

        def look_up(leaf: Value) -> Array:
            found: Array
            if isinstance(leaf, Partial):
                order = region.stencil.orders.index(leaf.orders)
                found = derivatives[leaf.column - self._inputs, order]
            elif leaf.column < self._inputs:
                found = points[..., leaf.column]
            else:
                found = constants[leaf.column - self._inputs - len(self.spreads)]
            return found

        return look_up

    def linearised(
        self, formula: Formula, region: Region, points: Array, derivatives: Array, constants: Array
    ) -> tuple[Array, Array, Array]:
        """The formula's value, its slope by each derivative, and its slope by each constant."""
        values = formula.evaluate(self.reader(region, points, derivatives, constants))
        shape = np.broadcast_shapes(derivatives.shape[2:], values[-1].shape)
        by_derivative = np.zeros((*derivatives.shape[:2], *shape))
        by_constant = np.zeros((len(constants), *shape))
        wanted = formula.dependent_nodes(self._inputs)
        for leaf, slope in formula.slopes(values, np.ones(()), wanted):
            if isinstance(leaf, Partial):
                order = region.stencil.orders.index(leaf.orders)
                by_derivative[leaf.column - self._inputs, order] = slope
            else:
                by_constant[leaf.column - self._inputs - len(self.spreads)] = slope
        return np.broadcast_to(values[-1], shape), by_derivative, by_constant

    def by_constants(
        self, formula: Formula, region: Region, points: Array, derivatives: Array, constants: Array
    ) -> tuple[Array, Array]:
        """The formula's value, and its slope by each constant alone."""
        values = formula.evaluate(self.reader(region, points, derivatives, constants))
        # The constants may have dropped out of the formula, as k does from d(u + k,x).
        shape = np.broadcast_shapes(values[-1].shape, constants.shape[1:])
        first, found = self._inputs + len(self.spreads), np.zeros((len(constants), *shape))
        for leaf, slope in formula.slopes(values, np.ones(()), formula.dependent_nodes(first)):
            found[leaf.column - first] = slope
        return values[-1], found

    def points_of(self, rows: Examples) -> Array:
        """Rows × inputs, in the table's units."""
        points = np.zeros((len(rows), self._inputs))
        for node, x in zip(self.preparation.nodes, rows.x.T, strict=True):
            if node.variable.categories is not None:
                points[:, node.column] += x * node.variable.labels.index(
                    node.name.removeprefix(f"{node.variable.name} = ")
                )
            elif node.column < self._inputs:
                points[:, node.column] = node.variable.from_network(x)
        return points

    def wavenumbers(self, region: Region, points: Array) -> Array:
        """Orders × points: each derivative's size, for a unit wave of half a period an extent."""
        along = np.pi / self.domain.lengths(points)
        return np.array([(along**orders).prod(-1) for orders in region.stencil.orders])

    def trial_derivatives(self, region: Region, points: Array, lead: float = 0.3) -> Array:
        """Of a stand-in for the unknown solution: such a wave over each target's range."""
        targets = self.preparation.targets
        low, high = np.array([t.to_network(np.array([t.low, t.high])) for t in targets]).T
        heights = np.where(high > low, (high - low) / 2, 1) * self.spreads
        turns = np.pi / 2 * np.sum(region.stencil.orders, axis=1)[:, None]
        phases = self.domain.phases(points).sum(1) + turns + lead
        waves = np.array([h * np.sin(phases + k) for k, h in enumerate(heights)])
        waves *= self.wavenumbers(region, points)
        waves[:, 0] += ((low + high) / 2 * self.spreads + self.centres)[:, None]
        return waves

    def responses(
        self,
        law: Law,
        region: Region,
        points: Array,
        constants: Array,
        solution: Solution | None = None,
    ) -> Array:
        """Targets × orders × points: the parts of the scale that `scales` describes."""
        derivatives, spreads = solution or (self.trial_derivatives(region, points), self.spreads)
        with np.errstate(all="ignore"):
            value, slopes, _ = self.linearised(
                law.difference, region, points, derivatives, constants
            )
            slopes *= spreads.reshape(len(spreads), 1, -1) * self.wavenumbers(region, points)
        return np.where(np.isfinite(value), slopes, np.nan)

    def scales(
        self, region: Region, points: Array, constants: Array, solution: Solution | None = None
    ) -> Array:
        """Terms × points: how much a residual changes if the targets are off by their spread.

        The residual r = left side − right side has arbitrary units: multiplying a law by 1,000, or
        measuring time in milliseconds, changes it. Divided by this scale, r is instead about the
        error in the network's outputs that would cause it, which the data loss measures too.

        The error is taken to be a wave of wavenumber ω, with half a period in each extent. For
        r = a u + b u′ + c u″ and a spread σ, the scale is σ √(a² + (b ω)² + (c ω²)²). The parts
        add as squares, since they would cancel where the wave happens to solve the law.

        In a nonlinear law a, b and c depend on u. Unless a `solution` is given they are taken at
        a trial solution, so that the scale does not change in training. Lastly, no point's scale is
        less than the upper quartile of all. So a point where a coefficient such as 1/t is huge is
        scaled down, but one where the coefficients vanish is not scaled up.
        """
        found = np.full((len(region.terms), len(points)), np.nan)
        local = solution is not None and solution[1].ndim > 1
        for out, place in zip(found, region.terms, strict=True):
            responses = self.responses(self.laws[place], region, points, constants, solution)
            sizes = np.hypot.reduce(responses.reshape(-1, len(points)), axis=0, initial=0)
            known = sizes[np.isfinite(sizes)]
            if known.any():
                out[...] = np.fmax(
                    sizes, np.quantile(known, 0.05 if local else 0.75) or known.max()
                )
        return found
