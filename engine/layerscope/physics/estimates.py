"""The unknown constants' standard errors and correlations, from the cost's curvature.

The weights are unknowns too. So the constants' covariance is their block of the inverse of the
whole curvature, which allows for all that the law leaves open, such as initial values.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.physics.equation_objective import EquationObjective
from layerscope.training.cholesky import Cholesky
from layerscope.training.history import CHI_SQUARED, CORRELATION, ERROR

_UNDETERMINED = 1e8
"""A variance beyond this many times that of a constant on its own is rounding error."""
_MOST_DIGITS_WITH_ONE_POWER = 6
"""With more, an error that shares the value's power of ten is mostly zeros."""


@dataclass(frozen=True)
class Constant:
    value: float
    error: float | None
    """The standard error. None if the rows and terms do not determine it."""

    def __str__(self) -> str:
        if self.error is None:
            return f"{self.value:.4g} (not determined)"
        if not self.error > 0 or not self.value:
            return f"{self.value:.6g} ± {self.error:.2g}"
        digits = math.floor(math.log10(abs(self.value))) - math.floor(math.log10(self.error)) + 2
        value = f"{self.value:#.{min(12, max(digits, 1))}g}".replace(".e", "e").rstrip(".")
        text = f"{value} ± {f'{self.error:#.2g}'.rstrip('.')}"
        if "e" in text and 2 <= digits <= _MOST_DIGITS_WITH_ONE_POWER:
            power = math.floor(math.log10(abs(self.value)))
            value, error = (f"{x / 10**power:.{digits - 1}f}" for x in (self.value, self.error))
            return f"({value} ± {error})e{power}"
        return text


@dataclass(frozen=True, eq=False)
class Estimate:
    constants: dict[str, Constant]
    correlations: Array
    """Between the constants, in their order."""
    residuals: int
    """Training rows × targets."""
    degrees_of_freedom: float
    """The residuals, less the numbers that the rows had to settle."""
    variance: float
    """Of the noise of a row of weight 1, in the network's units."""
    chi_squared: float | None
    """None without a σ column."""

    @property
    def chi_squared_per_row(self) -> float | None:
        return None if self.chi_squared is None else self.chi_squared / self.residuals

    @property
    def undetermined(self) -> list[str]:
        return [name for name, each in self.constants.items() if each.error is None]

    def as_values(self) -> dict[str, Any]:
        names = list(self.constants)
        return {
            "constants": {name: vars(each) for name, each in self.constants.items()},
            "correlations": {
                name: dict(zip(names, row, strict=True))
                for name, row in zip(names, self.correlations.tolist(), strict=True)
            },
            "chi_squared": self.chi_squared,
            "chi_squared_per_row": self.chi_squared_per_row,
            "degrees_of_freedom": self.degrees_of_freedom if self.residuals else None,
        }


def factorised(objective: EquationObjective, theta: Array) -> tuple[Cholesky, float]:
    """Half the curvature in the objective's units, under the weakest prior that rounding allows.

    That prior's precision is returned too. What training may not change is held by a strong one.
    """
    units = objective.units
    matrix = objective.linearised(theta).curvature * np.outer(units, units / 2)
    if not np.abs(matrix).max() < 1e200:  # nothing is known
        matrix = np.zeros_like(matrix)
    prior = 1e-14 * max(np.trace(matrix), 1e-100) / math.sqrt(len(matrix))
    while not (factor := Cholesky(matrix, np.where(objective.free, prior, 1e30 * prior))).exists:
        prior *= 30
    return factor, prior


def estimate_from(objective: EquationObjective, theta: Array, noise: float | None) -> Estimate:
    """`noise` is the variance of a row of weight 1, if a σ column gives it."""
    here, (factor, prior) = objective.linearised(theta), factorised(objective, theta)
    length = objective.network.graph.length
    count = 0 if objective.rows is None else objective.rows.t.size
    freedom, variance = 0.0, 0.0
    if here.of_rows is not None:
        inverse = factor.inverse()[:length, :length]
        freedom = max(0.0, count - float(np.vdot(inverse, here.of_rows)) / 2)
        variance = noise or count * here.loss / max(freedom, 0.5)
    block = factor.solve(np.eye(len(theta))[:, length:])[length:]
    spreads = np.sqrt(np.abs(np.diagonal(block)))
    # What is left of the terms' residuals could also have moved the constants.
    level = variance / max(count, 1) + min(1, objective.law_weight) * here.terms
    errors = spreads * objective.units[length:] * math.sqrt(level)
    unknown = np.square(spreads) > min(_UNDETERMINED, 0.003 / prior)
    for places in objective.terms.common_factors:
        unknown[places] = True
    if count and noise is None and freedom < 0.5:  # nothing is left over to show the noise
        errors[...] = np.nan
    constants = {
        each.name: Constant(float(value), None if lost or not error < math.inf else float(error))
        for each, value, error, lost in zip(
            objective.terms.physics.constants, theta[length:], errors, unknown, strict=True
        )
    }
    correlations = np.nan_to_num(block / np.outer(spreads, spreads)).clip(-1, 1)
    chi_squared = count * here.loss / noise if noise else None
    return Estimate(constants, correlations, count, freedom, variance, chi_squared)


def pairs_of(names: Iterable[str]) -> list[str]:
    return [f"{first} with {second}" for first, second in itertools.combinations(names, 2)]


def curves_of(estimate: Estimate) -> dict[str, float]:
    found = {
        ERROR + name: math.nan if each.error is None else each.error
        for name, each in estimate.constants.items()
    }
    above = estimate.correlations[np.triu_indices(len(estimate.constants), 1)].tolist()
    for pair, value in zip(pairs_of(estimate.constants), above, strict=True):
        found[CORRELATION + pair] = value
    if estimate.chi_squared_per_row is not None:
        found[CHI_SQUARED] = estimate.chi_squared_per_row
    return found
