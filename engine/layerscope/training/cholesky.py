"""A symmetric positive definite matrix, factorised. SciPy is slow to import, so it loads late."""

from functools import cache, cached_property
from typing import Any

import numpy as np

from layerscope.arrays import Array


@cache
def lapack() -> Any:
    """Call it before limiting the threads, since it brings a BLAS of its own."""
    from scipy.linalg import lapack

    return lapack


class Cholesky:
    """A = L Lᵀ, where A is `matrix` with `diagonal` added."""

    def __init__(self, matrix: Array, diagonal: Array) -> None:
        summed = matrix.copy()
        summed.ravel()[:: len(summed) + 1] += diagonal
        self._lower, failure = lapack().dpotrf(summed.T, lower=True, overwrite_a=True)
        self.exists: bool = not failure and bool(np.isfinite(self._lower.diagonal()).all())
        """False if rounding has left A without an inverse."""

    def solve(self, values: Array) -> Array:
        found: Array = lapack().dpotrs(self._lower, values, lower=True)[0]
        return found

    def inverse(self) -> Array:
        lower: Array = lapack().dpotri(self._lower, lower=True)[0]
        whole: Array = lower + np.tril(lower, -1).T
        return whole

    @cached_property
    def inverse_factor(self) -> Array:
        """L⁻¹, so that vᵀ A⁻¹ v = |L⁻¹ v|²."""
        found: Array = lapack().dtrtri(self._lower, lower=True)[0]
        return found

    @property
    def inverse_diagonal(self) -> Array:
        found: Array = np.einsum("ij,ij->j", self.inverse_factor, self.inverse_factor)
        return found
