"""Scaling the inputs and targets for an equation, which may reach far beyond any rows."""

import math
from dataclasses import replace

import numpy as np

from layerscope.arrays import Array
from layerscope.model.preparation import Preparation
from layerscope.model.variable import Variable
from layerscope.physics.settings import Physics
from layerscope.physics.terms import Terms


def scaled_for(physics: Physics, preparation: Preparation) -> Preparation:
    """Inputs are scaled by their ranges. A target that no rows scale is sized from the terms."""
    inputs = []
    for variable, ends in zip(preparation.inputs, physics.bounds(preparation), strict=True):
        low, high = map(math.log, ends) if variable.log else ends
        if physics.standalone:
            middle = math.exp((low + high) / 2) if variable.log else (low + high) / 2
            variable = replace(variable, low=ends[0], high=ends[1], typical=middle)
        if variable.categories is None and high > low and not preparation.picture_side:
            variable = replace(variable, centre=(low + high) / 2, spread=(high - low) / 12**0.5)
        inputs.append(variable)
    preparation = replace(preparation, inputs=tuple(inputs))
    targets = list(preparation.targets)
    unsized = [physics.standalone or target.low == target.high for target in targets]
    if physics and any(unsized):
        with np.errstate(all="ignore"):
            centres, sizes = _sizes(Terms(physics, preparation, "float64"), np.array(unsized))
        for place in np.flatnonzero(unsized).tolist():
            centre, size = float(centres[place]), float(sizes[place])
            targets[place] = _sized(targets[place], centre, size, physics.standalone)
    return replace(preparation, targets=tuple(targets))


def _sized(target: Variable, centre: float, size: float, standalone: bool) -> Variable:
    target = replace(target, centre=centre, spread=size)
    if not standalone:
        return target
    low, typical, high = target.from_network(np.array([-1, 0, 1])).clip(-1e300, 1e300).tolist()
    return replace(target, low=low, typical=typical, high=high)


def _sizes(terms: Terms, unsized: Array) -> tuple[Array, Array]:
    """Each target's centre, and roughly how far it strays from there."""
    centres = np.where(unsized & terms.physics.standalone, 0, terms.centres)
    sizes = np.where(unsized, 0, terms.spreads)
    given = [[] if terms.physics.standalone else [centre] for centre in centres]
    for value, responses, orders in _at_rest(terms, centres, with_derivatives=False):
        if len(named := np.flatnonzero(responses.any((1, 2)))) == 1 and not orders.any():
            target = int(named[0])
            given[target].extend(_finite(centres[target] - value / responses[target, 0]))
    for target, values in enumerate(given):
        if values and unsized[target]:
            centres[target], sizes[target] = (max(values) + min(values)) / 2, np.ptp(values) / 2

    # Held at their centres, the targets leave a term unbalanced. How far must one move to mend it?
    terms_at_rest = []
    for value, responses, orders in _at_rest(terms, centres, with_derivatives=True):
        strengths = np.array([_rms(np.hypot.reduce(each, 0, initial=0)) for each in responses])
        if strengths.any():
            terms_at_rest.append(
                (_rms(value), strengths, (orders == orders.max()) & (strengths > 0))
            )
    for imbalance, strengths, leading in terms_at_rest:
        np.fmax(sizes, imbalance / strengths, out=sizes, where=leading & unsized)
    for only_leading in [True] * len(sizes) + [False] * len(sizes):  # or to balance the others
        for _, strengths, leading in terms_at_rest:
            waiting = (sizes == 0) & (leading if only_leading else strengths > 0)
            sizes = np.where(waiting, strengths @ sizes / strengths, sizes)
    sizes = np.where(sizes > 1e-12 * np.abs(centres), sizes, np.abs(centres))
    return centres, np.where((sizes > 0) & np.isfinite(sizes), sizes, 1)


def _at_rest(
    terms: Terms, centres: Array, with_derivatives: bool
) -> list[tuple[Array, Array, Array]]:
    """For each equation, with the targets held at `centres`: its residuals, its responses to a
    unit of each target, and the order of each target's highest derivative."""
    starts = np.array([each.start for each in terms.physics.constants], np.float64)
    found = []
    for region, pool in zip(terms.regions, terms.pools, strict=True):
        points = pool[:: max(1, len(pool) // 256)]
        derivatives = np.zeros((len(centres), len(region.stencil.orders), len(points)))
        derivatives[:, 0] = centres[:, None]
        for law in (terms.laws[place] for place in region.terms):
            if law.equation and (with_derivatives or not law.order):
                value, slopes, _ = terms.linearised(
                    law.residual, region, points, derivatives, starts
                )
                slopes = np.where(np.isfinite(slopes), slopes, 0)
                orders = (slopes.any(-1) * np.sum(region.stencil.orders, axis=1)).max(1)
                found.append((value, slopes * terms.wavenumbers(region, points), orders))
    return found


def _finite(values: Array) -> list[float]:
    found: list[float] = values[np.isfinite(values)].tolist()
    return found


def _rms(values: Array) -> float:
    """Of the lower nine tenths, so that a singular point does not decide."""
    known = np.sort(np.abs(_finite(values)))
    known = known[: math.ceil(0.9 * len(known))] if known[: len(known) // 2].any() else known
    return float(np.hypot.reduce(known, initial=0) / math.sqrt(max(1, len(known))))
