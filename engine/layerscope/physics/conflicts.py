"""Conditions that ask for two values where they meet, as at a hot rod's cold ends."""

import itertools

import numpy as np

from layerscope.arrays import Array
from layerscope.formulas.parsing import Law
from layerscope.physics.terms import Region, Terms
from layerscope.randomness import Purpose, stream


def conflict_in(terms: Terms) -> str | None:
    """In words. A network is continuous, so it can meet neither near there."""
    conditions = [
        (region, law)
        for region in terms.regions
        for law in (terms.laws[place] for place in region.terms if terms.weights[place])
        if law.at and law.equation and not (law.order or law.constants)
    ]
    for first, second in itertools.combinations(conditions, 2):
        both = first[0].at | second[0].at
        if both != second[0].at | first[0].at:
            continue
        points = terms.domain.sample(16, both, stream(0, Purpose.SAMPLE))
        gaps = _value_asked(terms, *first, points) - _value_asked(terms, *second, points)
        if (np.abs(gaps) > 0.01).any():
            inputs = terms.preparation.inputs
            place = ", ".join(f"{inputs[k].name} = {value:g}" for k, value in sorted(both.items()))
            return f"{first[1].text} and {second[1].text} ask for different values at {place}."
    return None


def _value_asked(terms: Terms, region: Region, law: Law, points: Array) -> Array:
    """Targets × points, in the network's units. NaN unless the law is about that target alone."""
    derivatives = np.zeros((len(terms.centres), len(region.stencil.orders), len(points)))
    derivatives[:, 0] = terms.centres[:, None]
    unknown = np.full(len(terms.physics.constants), np.nan)
    with np.errstate(all="ignore"):
        for _ in range(20):  # Newton's method, for a target that is fitted as a logarithm
            value, slopes, _ = terms.linearised(law.residual, region, points, derivatives, unknown)
            alone = (slopes[:, 0] != 0) & (np.count_nonzero(slopes[:, 0], axis=0) == 1)
            derivatives[:, 0] -= np.where(alone, value / slopes[:, 0], 0)
    return np.where(alone, derivatives[:, 0] / terms.spreads[:, None], np.nan)
