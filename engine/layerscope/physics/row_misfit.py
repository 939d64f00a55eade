"""Whether the rows miss a solution by more than their noise."""

import numpy as np

from layerscope.arrays import Array, evenly_spaced
from layerscope.network.network import Network
from layerscope.physics.estimates import Estimate
from layerscope.training.examples import Examples

_BY_CHANCE = 0.001
"""How seldom the rows of a true law may look so bad."""
_MOST_ROWS = 2000


def exceeds_given_noise(estimate: Estimate) -> bool:
    """By the χ² test, where a σ column gives the noise."""
    from scipy.special import chdtrc

    if estimate.chi_squared is None:
        return False
    return bool(chdtrc(max(1, estimate.degrees_of_freedom), estimate.chi_squared) < _BY_CHANCE)


def systematic_misfit(network: Network, rows: Examples, fitted: float) -> Array:
    """For each target, the size of any smooth pattern in the residuals that chance cannot explain.

    The residuals are regressed on ever more smooth functions of the inputs, and each regression
    is put to an F-test. `fitted` is how many numbers the rows have settled already.
    """
    from scipy.special import fdtrc

    rows = rows.subset(evenly_spaced(len(rows), _MOST_ROWS))
    roots = np.ones_like(rows.t) if rows.weights is None else np.sqrt(rows.weights)
    residuals = (rows.t - network.predict(rows.x)) * roots
    free = len(rows) - fitted / rows.t.shape[1]
    counts = sorted(
        {k for k in (3, 5, 8, 14, 25, 50, 100, int(0.7 * free)) if 1 < k <= min(100, 0.7 * free)}
    )
    found, total = np.zeros(rows.t.shape[1]), np.square(residuals).sum(0)
    if not counts:
        return found
    parts = np.square(_smooth_functions(rows.x)[:, : counts[-1]].T @ residuals)
    for count in counts:
        explained = parts[:count].sum(0)
        noise = np.maximum(total - explained, 1e-300) / (free - count)
        real = fdtrc(count, free - count, explained / count / noise) < _BY_CHANCE / len(counts)
        size = np.sqrt(np.maximum(explained - count * noise, 0) / len(rows))
        np.maximum(found, size, out=found, where=real)
    return found


def _smooth_functions(x: Array) -> Array:
    """Orthonormal over the rows, smoothest first: the leading eigenvectors of a kernel.

    With one input they are polynomials.
    """
    from scipy.spatial.distance import cdist

    x = (x - x.mean(0)) / np.where(x.std(0) > 0, x.std(0), 1)
    if x.shape[1] == 1:
        ranks = np.unique(x[:, 0], return_inverse=True)[1]
        columns = np.polynomial.chebyshev.chebvander(
            2 * ranks / max(1, ranks.max()) - 1, min(100, ranks.max())
        )
    else:
        kernel = np.exp(-cdist(x, x[evenly_spaced(len(x), 200)]) / 2)
        columns = np.linalg.svd(kernel, full_matrices=False)[0]
    found: Array = np.linalg.qr(columns)[0]
    return found
