"""The terms' values and slopes at points, from a network's outputs there.

A term is the mean of (residual / scale)². Its derivatives are central differences, so it needs the
outputs at each point's neighbours too.
"""

from collections.abc import Callable

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import Formula, Spacing, Value
from layerscope.model.preparation import Preparation
from layerscope.physics.collocation import CollocationPoints
from layerscope.physics.settings import Physics

_OF_EQUATIONS, _OF_INEQUALITIES = 10.0, 100.0
"""How much a term of weight 1 counts. An inequality pushes only where it is broken."""
HOLDS_BELOW = 0.01
"""At this value a term is broken by 1 to 3% of a target's standard deviation."""


class Terms:
    """`at` holds places in the collocation's pool. `y` is … × neighbours × places × outputs."""

    def __init__(self, physics: Physics, preparation: Preparation, dtype: str) -> None:
        self.preparation, self._inputs = preparation, len(preparation.inputs)
        self._laws = laws = [term.law(preparation) for term in physics.terms]
        # This spacing keeps both rounding and the error of the difference small.
        spacing = float(np.finfo(dtype).eps) ** (1 / (max(law.order for law in laws) + 3))
        self.collocation = CollocationPoints(physics, preparation, spacing)
        shifts = dict.fromkeys(
            step.shift
            for law in laws
            for step in law.residual.steps
            if isinstance(step, Value) and step.column >= self._inputs
        )
        limits.NEIGHBOURS.check(len(shifts), "With all its derivatives, each point")
        self.shifts = np.array(list(shifts), np.float64)
        self._places = {shift: place for place, shift in enumerate(shifts)}
        self._wanted = [law.residual.leading_to(self._inputs) for law in laws]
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
        look_up, stretch = self._reader(at, y)
        found, count = [], at.shape[-1]
        for law, scales, weight, wanted in zip(
            self._laws, self._scales, weights, self._wanted, strict=True
        ):
            values, scale = law.residual.worked(look_up), scales[at]
            violation = _finite(values[-1] / scale)
            found.append(np.vecdot(violation, violation) / count)
            if g is not None and weight:
                start = violation / scale * (2 * weight / count)
                self._add_slopes(g, law.residual.slopes(values, start, wanted))
        if g is not None:
            g[...] = _finite(g * stretch)
        return np.array(found)

    def _reader(self, at: Array, y: Array) -> tuple[Callable[[Value | Spacing], Array], Array]:
        """What a formula's leaves hold, and the slope of the targets by the network's outputs."""
        raw, stretch, collocation = (
            y * self._spreads + self._centres,
            self._spreads,
            self.collocation,
        )
        if self._logs.any():
            np.exp(raw, out=raw, where=self._logs)
            stretch = stretch * np.where(self._logs, raw, 1)

        def look_up(leaf: Value | Spacing) -> Array:
            column = leaf.column
            if isinstance(leaf, Value) and column >= self._inputs:
                found: Array = raw[..., self._places[leaf.shift], :, column - self._inputs]
            elif isinstance(leaf, Value):
                found = (
                    collocation.points[at, column]
                    + leaf.shift[column] * collocation.spacings[at, column]
                )
            else:
                found = collocation.spacings[at, column]
            return found

        return look_up, stretch

    def _add_slopes(self, g: Array, slopes: list[tuple[Value, Array]]) -> None:
        for leaf, slope in slopes:
            g[..., self._places[leaf.shift], :, leaf.column - self._inputs] += slope

    def _scale(self, text: str, difference: Formula) -> Array:
        """At each point, how far the sides part if a target moves by one unit of its scaling.

        Dividing by it makes a term the same in any units, however it is written, and tames a
        coefficient such as 1/t. The move is taken both as a level and as a wave.
        """
        collocation, targets = self.collocation, self.preparation.targets
        at, turns = (
            np.arange(len(collocation.points)),
            (self.shifts @ collocation.turns)[:, None, None],
        )
        low, high = np.array([t.to_network(np.array([t.low, t.high])) for t in targets]).T
        height = np.where(high > low, (high - low) / 2, np.abs(high) + 1)
        wave = np.sin(collocation.phases[:, None] + turns + np.arange(len(targets)))
        with np.errstate(all="ignore"):
            look_up, stretch = self._reader(at, (low + high) / 2 + height * wave)
            g, wanted = np.zeros_like(wave), difference.leading_to(self._inputs)
            values = difference.worked(look_up)
            self._add_slopes(g, difference.slopes(values, np.ones(len(at)), wanted))
            g *= stretch
            level, waved = g.sum(0), np.abs((g * np.expm1(1j * turns)).sum(0))
            sizes = np.hypot.reduce(np.hypot(level, waved), axis=-1)
        known = sizes[np.isfinite(sizes) & np.isfinite(values[-1])]
        if not len(known) or not (usual := float(np.quantile(known, 0.75))) > 0:
            raise LayerscopeError(
                f"{text} has no finite value over the range, or does not change with the targets."
            )
        scales: Array = np.fmax(sizes, usual)
        return scales


def _finite(values: Array) -> Array:
    return values if np.isfinite(values.sum()) else np.where(np.isfinite(values), values, 0)
