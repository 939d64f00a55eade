"""First values for the unknown constants, in any units.

The rows are fitted without the terms. The constants that suit that fit best are then found by
least squares, from many guesses over many decades.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array, evenly_spaced
from layerscope.formulas.parsing import Law
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.network.network import Network
from layerscope.physics.residuals import Residuals, finite
from layerscope.physics.start import suit_to_terms, wavenumbers_of_rows
from layerscope.physics.terms import Region, Terms
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples
from layerscope.training.solvers import LevenbergMarquardt
from layerscope.training.trainer import Trainer

_MOST_ROWS, _MOST_POINTS = 400, 96
_FITTING_STEPS = 40
_GUESSES = 4096
_STAGES = ((256, 8), (64, 16), (16, 60))
"""How many guesses go on, and for how many steps."""


@dataclass(frozen=True)
class _Sample:
    """A term that has constants, with what is known of the targets at some points."""

    law: Law
    region: Region
    points: Array
    derivatives: Array

    @property
    def weight(self) -> float:
        """A condition's constant can fit it exactly, and must not outweigh the rest."""
        return 0.01 if self.law.at else 1


def starting_constants(
    terms: Terms, rows: Examples, yield_control: Callable[[], None] | None
) -> Array:
    """Those that the user gave a start keep it."""
    given = np.array([each.start for each in terms.physics.constants], np.float64)
    given[terms.held_constants] = np.nan_to_num(given[terms.held_constants], nan=1)
    free = np.isnan(given)
    if not free.any():
        return given
    known = None if terms.physics.standalone else rows
    samples = _samples(terms, known, yield_control)
    rng = stream(0, Purpose.PHYSICS)
    guesses = np.where(free, _guesses(terms, known, rng), given)
    with np.errstate(all="ignore"):
        linear = _linear(terms, samples, guesses[:64], free)
        guesses, misfits = _best(terms, samples, guesses, free, linear, yield_control)
        # No one guess gets many constants right at once. So keep most of the best, and redraw some.
        for _ in range(min(5, int((free & ~linear).sum()) - 1)):
            redrawn = free & (rng.random((_GUESSES, len(free))) < 0.3)
            mixed = np.where(
                redrawn, _guesses(terms, known, rng), rng.choice(guesses, len(redrawn))
            )
            mixed[: len(guesses)] = guesses
            guesses, misfits = _best(terms, samples, mixed, free, linear, yield_control)
        # Where several fit alike, as ±s in exp(−x²/s²) or the aliases of a frequency, people mean
        # the positive and the small one.
        alike = guesses[misfits <= misfits[0] + 1e-3]
        sizes = np.nansum(np.abs(alike) / np.median(np.abs(alike), axis=0), axis=1)
    best: Array = alike[np.lexsort((sizes, (alike < 0).sum(1)))[0]]
    return best


def _best(
    terms: Terms,
    samples: list[_Sample],
    guesses: Array,
    free: Array,
    linear: Array,
    yield_control: Callable[[], None] | None,
) -> tuple[Array, Array]:
    """The few guesses that end best, best first, and their misfits."""
    misfits = np.empty(len(guesses))
    for some, out in zip(np.split(guesses, 16), np.split(misfits, 16), strict=True):
        if yield_control:
            yield_control()
        for _ in range(2):  # the second step mends the first's rounding, from a guess far off
            some += _steps(terms, samples, some, linear, np.full(len(some), 1e-10))
        out[...] = _misfits(terms, samples, some)
    for count, steps in _STAGES:
        best, damping = np.argsort(misfits, kind="stable")[:count], np.full(count, 1e-3)
        guesses, misfits = guesses[best], misfits[best]
        for _ in range(steps):
            if yield_control:
                yield_control()
            moved = guesses + _steps(terms, samples, guesses, free, damping)
            better = (after := _misfits(terms, samples, moved)) < misfits
            guesses[better], misfits[better] = moved[better], after[better]
            damping = np.where(better, damping / 10, damping * 10).clip(1e-12, 1e6)
    order = np.argsort(misfits, kind="stable")
    return guesses[order], misfits[order]


def improved_constants(parts: list[Residuals], constants: Array, held: list[int]) -> Array:
    """After a Gauss–Newton step with the network held, if that lowers the terms."""
    with np.errstate(all="ignore"):
        linearised = [part.linearised(constants) for part in parts]
        residuals = np.concatenate([each[0].ravel() for each in linearised])
        slopes = np.hstack([np.hstack(list(each[2])) for each in linearised]).T
        slopes[:, held] = 0
        norms = np.linalg.norm(slopes, axis=0)
        moved: Array = constants - finite(
            np.linalg.lstsq(finite(slopes / norms), residuals, rcond=1e-8)[0] / norms
        )
        after = sum(np.square(part.values(moved)).sum() for part in parts)
        return moved if 0 < after < residuals @ residuals else constants


def _samples(
    terms: Terms, rows: Examples | None, yield_control: Callable[[], None] | None
) -> list[_Sample]:
    """Without rows, the trial solution stands in for their fit."""
    network, found = None, []
    for region, pool in zip(terms.regions, terms.pools, strict=True):
        laws = [terms.laws[place] for place in region.terms]
        for law in (law for law in laws if law.constants and law.equation):
            points = _some(pool, _MOST_POINTS)
            if rows is None:
                derivatives = terms.trial_derivatives(region, points, lead=0)
            elif not (law.order or law.at):  # a plain law needs no fit
                some = rows.subset(_some(np.arange(len(rows)), 2 * _MOST_POINTS))
                points = terms.points_of(some)
                derivatives = np.zeros((len(terms.spreads), len(region.stencil.orders), len(some)))
                derivatives[:, 0] = (some.t * terms.spreads + terms.centres).T
            else:
                network = network or _fitted(terms, rows, yield_control)
                points = _some(terms.points_of(rows), _MOST_POINTS)
                points[:, list(region.at)] = list(region.at.values())
                residuals = Residuals(terms, region, network, len(points))
                residuals.place(points, np.ones(len(laws)))
                derivatives = residuals.derivatives()
            found.append(_Sample(law, region, points, derivatives[:, :, None]))
    return found


def _some(values: Array, most: int) -> Array:
    return values[evenly_spaced(len(values), most)]


def _fitted(terms: Terms, rows: Examples, yield_control: Callable[[], None] | None) -> Network:
    inputs, targets = rows.x.shape[1], rows.t.shape[1]
    graph = Graph(inputs, (Layer(16, "sin"), Layer(8, "tanh"), Layer(targets)))
    network = Network.around(graph, graph.draw(0, "float64"))
    rows = rows.subset(_some(np.arange(len(rows)), _MOST_ROWS))
    suit_to_terms(graph, network.parameters, terms, rows, 0)
    trainer = Trainer(network, rows.as_type("float64"), optimizer=LevenbergMarquardt(), l2=None)
    trainer.yield_control = yield_control
    trainer.run(_FITTING_STEPS)
    return network


def _guesses(terms: Terms, rows: Examples | None, rng: np.random.Generator) -> Array:
    """Guesses × constants. Each is drawn as one of the kinds of constant that laws have."""
    preparation, shape = terms.preparation, (_GUESSES, len(terms.physics.constants))
    inputs = [each for each in preparation.inputs if each.categories is None]
    ends = np.array([(each.low, each.high) for each in inputs] or [(0, 1)], np.float64)
    low, high = np.moveaxis(rng.choice(ends, shape), -1, 0)
    width = np.where(high > low, high - low, np.maximum(np.abs(high), 1))

    def decades(middle: float, spread: float) -> Array:
        return 10 ** rng.normal(middle, spread, shape)

    # In general, its units are those of the inputs and targets to some powers, so its size is too.
    lengths = np.where(rng.random(shape) < 0.5, width, np.maximum(width, np.abs(high)))
    heights = [size for v in preparation.targets for size in (v.high - v.low, abs(v.high)) if size]
    general = lengths ** rng.integers(-2, 3, shape) * rng.choice([1, 1, 1, -1], shape)
    general *= rng.choice(heights or [1.0], shape) ** rng.choice([-1, 0, 0, 1], shape)
    kinds = [
        *(general * decades(0, 1) for _ in range(3)),
        low + rng.random(shape) * width,  # a place on an axis, as a peak's is
        width * decades(-1, 0.4),  # a peak's width, or a lifetime
        decades(0.3, 0.4) / width,  # a rate
        rng.normal(1, 1, shape),  # a power or a phase
    ]
    wavenumbers = wavenumbers_of_rows(rows) / [node.variable.spread for node in preparation.nodes]
    if wavenumbers.any():  # a frequency or a period that the rows show
        k = rng.choice(wavenumbers[wavenumbers > 0], shape) * rng.normal(1, 0.02, shape)
        kinds.append(np.choose(rng.integers(4, size=shape), [k, k, k / (2 * np.pi), 2 * np.pi / k]))
    guesses: Array = np.choose(rng.integers(len(kinds), size=shape), kinds)
    return guesses


def _linear(terms: Terms, samples: list[_Sample], guesses: Array, free: Array) -> Array:
    """Free constants in which the terms are jointly linear, so that one step solves for them."""

    def slopes(constants: Array) -> Array:
        at = constants.T[..., None]
        found = (
            terms.by_constants(each.law.residual, each.region, each.points, each.derivatives, at)[1]
            for each in samples
        )
        return finite(np.concatenate([np.zeros((*at.shape[:2], 0)), *found], axis=-1))

    linear, before = np.zeros_like(free), slopes(guesses)
    for place in np.flatnonzero(free):
        linear[place] = True
        after = slopes(np.where(linear, 2 * guesses, guesses))
        linear[place] = np.allclose(after[linear], before[linear], rtol=1e-9, atol=0)
    return linear


def _misfits(terms: Terms, samples: list[_Sample], guesses: Array) -> Array:
    """The sum of the logarithms of the terms' mean squares, in which their units drop out."""
    total = np.zeros(len(guesses))
    for each in samples:
        look_up = terms.reader(each.region, each.points, each.derivatives, guesses.T[..., None])
        squares = np.square(each.law.residual.evaluate(look_up)[-1]).mean(-1)
        total += each.weight * np.log(squares + 1e-300)
    return np.where(np.isnan(total), np.inf, total)


def _steps(
    terms: Terms, samples: list[_Sample], guesses: Array, free: Array, damping: Array
) -> Array:
    """A Levenberg–Marquardt step from each guess."""
    count, unknowns = guesses.shape
    curvature, gradient = np.zeros((count, unknowns, unknowns)), np.zeros((count, unknowns, 1))
    for each in samples:
        residuals, slopes = terms.by_constants(
            each.law.residual, each.region, each.points, each.derivatives, guesses.T[..., None]
        )
        norms = np.linalg.norm(residuals, axis=-1, keepdims=True) / each.weight**0.5
        jacobian = finite(slopes / norms).swapaxes(0, 1) * free[:, None]
        curvature += jacobian @ jacobian.mT
        gradient += jacobian @ finite(residuals / norms)[..., None]
    units = finite(np.diagonal(curvature, axis1=1, axis2=2)[..., None] ** -0.5)
    scaled = finite(curvature * units * units.mT) + damping[:, None, None] * np.eye(unknowns)
    found: Array = -(units * np.linalg.solve(scaled, finite(units * gradient)))[..., 0]
    return found
