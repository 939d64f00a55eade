"""The terms' values and slopes at points, from a network's outputs there.

A term is the mean of (residual / scale)². Its derivatives are central differences, so it needs the
outputs at each point's neighbours too.
"""

from collections.abc import Callable

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import Formula, Value
from layerscope.model.preparation import Preparation
from layerscope.physics.collocation import CollocationPoints
from layerscope.physics.finite_differences import ShiftedValue, discretise
from layerscope.physics.settings import Physics

_OF_EQUATIONS, _OF_INEQUALITIES = 10.0, 100.0
"""The factors on a term of weight 1. An inequality's is larger because its residual is zero
wherever it holds, so that few points add to its mean."""
HOLDS_BELOW = 0.01
"""A term below this counts as satisfied. With the factors above, that is a root-mean-square error
of 3% of a target's standard deviation for an equation, and 1% for an inequality."""


class Terms:
    """The physics terms of one setup.

    In every method, `at` holds indices of collocation points, and `y` the network's outputs at
    their neighbours, with the shape … × neighbours × points × outputs.
    """

    def __init__(self, physics: Physics, preparation: Preparation, dtype: str) -> None:
        self.preparation, self._inputs = preparation, len(preparation.inputs)
        self._laws = laws = [
            discretise(term.law(preparation), self._inputs) for term in physics.terms
        ]
        # A difference of order n has a truncation error of h² and a rounding error of ε / hⁿ.
        # They balance at h = ε^(1 / (n + 2)); a somewhat larger h keeps clear of rounding noise.
        spacing = float(np.finfo(dtype).eps) ** (1 / (max(law.order for law in laws) + 3))
        self.collocation = CollocationPoints(physics, preparation, spacing)
        shifts = dict.fromkeys(
            node.shift
            for law in laws
            for node in law.residual.nodes
            if isinstance(node, ShiftedValue) and node.column >= self._inputs
        )
        limits.NEIGHBOURS.check(len(shifts), "With all its derivatives, each point")
        self.shifts = np.array(list(shifts), np.float64)
        self._places = {shift: place for place, shift in enumerate(shifts)}
        self._wanted = [law.residual.dependent_nodes(self._inputs) for law in laws]
        targets = preparation.targets
        self._logs = np.array([target.log for target in targets])
        self._centres, self._spreads = np.array([(t.centre, t.spread) for t in targets]).T
        self._scales = [
            self._scale(term.formula, law.difference)
            / (_OF_EQUATIONS if law.equation else _OF_INEQUALITIES) ** 0.5
            for term, law in zip(physics.terms, laws, strict=True)
        ]

    def inputs(self, at: Array) -> Array:
        """What the network reads at each neighbour of each point, one after the other."""
        collocation, at = self.collocation, at[..., None, :]
        around = collocation.points[at] + self.shifts[:, None] * collocation.spacings[at]
        return self.preparation.encode(around.reshape(-1, self._inputs))

    def costs(self, at: Array, y: Array, weights: Array, g: Array | None = None) -> Array:
        """Each term's mean square. `g` receives the slope of their weighted sum by `y`.

        A point at which a term has no finite value or slope is left out.
        """
        look_up, target_slopes = self._reader(at, y)
        found, count = [], at.shape[-1]
        for law, scales, weight, wanted in zip(
            self._laws, self._scales, weights, self._wanted, strict=True
        ):
            values, scale = law.residual.evaluate(look_up), scales[at]
            violation = _finite(values[-1] / scale)
            found.append(np.vecdot(violation, violation) / count)
            if g is not None and weight:
                start = violation / scale * (2 * weight / count)
                self._add_slopes(g, law.residual.slopes(values, start, wanted))
        if g is not None:
            g[...] = _finite(g * target_slopes)
        return np.array(found)

    def _reader(self, at: Array, y: Array) -> tuple[Callable[[Value], Array], Array]:
        """A look-up of a formula's values in the table's units, and ∂target/∂y for each output."""
        raw, target_slopes, collocation = (
            y * self._spreads + self._centres,
            self._spreads,
            self.collocation,
        )
        if self._logs.any():
            np.exp(raw, out=raw, where=self._logs)
            target_slopes = target_slopes * np.where(self._logs, raw, 1)

        def look_up(leaf: Value) -> Array:
            column = leaf.column
            if isinstance(leaf, ShiftedValue) and column >= self._inputs:
                found: Array = raw[..., self._places[leaf.shift], :, column - self._inputs]
            elif isinstance(leaf, ShiftedValue):
                found = (
                    collocation.points[at, column]
                    + leaf.shift[column] * collocation.spacings[at, column]
                )
            else:
                found = collocation.spacings[at, column]
            return found

        return look_up, target_slopes

    def _add_slopes(self, g: Array, slopes: list[tuple[Value, Array]]) -> None:
        for leaf, slope in slopes:
            assert isinstance(leaf, ShiftedValue)
            g[..., self._places[leaf.shift], :, leaf.column - self._inputs] += slope

    def _scale(self, text: str, difference: Formula) -> Array:
        """At each point, how much the residual changes if the targets are off by one unit.

        The residual r = left side − right side has arbitrary units: multiplying a law by 1,000, or
        measuring time in milliseconds, changes it. Divided by this scale, r is instead about the
        error in the network's outputs y that would cause it, which the data loss measures too.
        One unit of y is one unit of the target's scaling, quartilely its standard deviation.

        1. r depends on y at the neighbours xₖ of a point. To first order, an error e(x) in y
           changes it by Σ gₖ e(xₖ), where gₖ = ∂r/∂y(xₖ).
        2. A constant error e = 1 changes it by A = Σ gₖ. Derivatives do not respond to that.
        3. So take also a slow wave e = exp(iφ), with half a period across the training rows. If
           its phase is θₖ further on at neighbour k, it changes r by Σ gₖ exp(iθₖ). Less the
           part A that is already counted, this has the size B = |Σ gₖ (exp(iθₖ) − 1)|.
        4. The scale is √(A² + B²), with the squares summed over the targets. A and B are kept
           apart because they would cancel where the wave happens to solve the law.

        For r = a u + b u′ + c u″, with u = σ y and rows that span a length L, this gives A = σ a
        and B = σ |i b ω − c ω²|, where ω = π / L.

        In a nonlinear law gₖ depends on y. It is taken at a trial solution, a sine wave over each
        target's range, so the scale does not change in training. Lastly, no point's scale is less
        than the upper quartile of all. So a point where a coefficient such as 1/t is huge is
        scaled down, but one where the coefficients vanish is not scaled up.
        """
        collocation, targets = self.collocation, self.preparation.targets
        at = np.arange(len(collocation.points))
        theta = (self.shifts @ collocation.phase_steps)[:, None, None]
        low, high = np.array([t.to_network(np.array([t.low, t.high])) for t in targets]).T
        height = np.where(high > low, (high - low) / 2, np.abs(high) + 1)
        wave = np.sin(collocation.phases[:, None] + theta + np.arange(len(targets)))
        with np.errstate(all="ignore"):
            look_up, target_slopes = self._reader(at, (low + high) / 2 + height * wave)
            g, wanted = np.zeros_like(wave), difference.dependent_nodes(self._inputs)
            values = difference.evaluate(look_up)
            self._add_slopes(g, difference.slopes(values, np.ones(len(at)), wanted))
            g *= target_slopes
            constant_response, wave_response = g.sum(0), np.abs((g * np.expm1(1j * theta)).sum(0))
            sizes = np.hypot.reduce(np.hypot(constant_response, wave_response), axis=-1)
        known = sizes[np.isfinite(sizes) & np.isfinite(values[-1])]
        if not len(known) or not (quartile := float(np.quantile(known, 0.75))) > 0:
            raise LayerscopeError(
                f"{text} has no finite value over the range, or does not change with the targets."
            )
        scales: Array = np.fmax(sizes, quartile)
        return scales


def _finite(values: Array) -> Array:
    return values if np.isfinite(values.sum()) else np.where(np.isfinite(values), values, 0)
