"""Where the training rows lie, so that a row far from them can be flagged.

The rows are summed up as a few ellipsoids, each the mean and covariance of several rows. A row is
far if it lies further from all of them than nearly every held-out row does.
"""

from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.randomness import Purpose, stream

MOST_ROWS = 3000
_FEWEST_ROWS = 10
_MOST_DIRECTIONS = 30
_MOST_CLUSTERS, _ROWS_A_CLUSTER, _SMALLEST_CLUSTER = 16, 20, 5
_FOLDS = 4
_THINNEST = 0.05
"""The least width of an ellipsoid, as a share of a column's standard deviation."""


@dataclass(frozen=True, eq=False)
class Support:
    rows: int
    projection: Array
    """From the input nodes to standardised columns or, if they are many, their main directions."""
    centres: Array
    whitening: Array
    """For each centre, the matrix that makes its ellipsoid a unit ball."""
    reach: float

    @classmethod
    def of(cls, x: Array) -> "Support | None":
        """For at most MOST_ROWS encoded rows. None if they are too few to hide among."""
        if len(x) < _FEWEST_ROWS:
            return None
        rng = stream(0, Purpose.SAMPLE)
        projection = _projection(x, rng)
        points = rng.permutation(x @ projection)
        folds = np.arange(len(x)) % _FOLDS
        held_out = np.concatenate(
            [
                _distances(points[folds == fold], *_ellipsoids(points[folds != fold]))
                for fold in range(_FOLDS)
            ]
        )
        reach = max(3.0, float(np.quantile(held_out, 0.99)) * (1.1 + 6 / len(x)))
        return cls(len(x), projection, *_ellipsoids(points), reach)

    def remoteness(self, x: Array) -> Array:
        """0 for an ordinary row. It rises to 1 at twice the distance at which a row is far."""
        with np.errstate(all="ignore"):
            distances = _distances(x @ self.projection, self.centres, self.whitening)
        found: Array = np.nan_to_num(distances / self.reach - 1).clip(0, 1)
        return found


def _projection(x: Array, rng: np.random.Generator) -> Array:
    spreads = x.std(0)
    if len(spreads) <= _MOST_DIRECTIONS:
        return np.diag(1 / np.where(spreads, spreads, 1))
    centred = x - x.mean(0)
    directions = rng.standard_normal((len(spreads), _MOST_DIRECTIONS))
    for _ in range(3):  # subspace iteration
        directions = np.linalg.qr(centred.T @ (centred @ directions))[0]
    found: Array = directions / ((centred @ directions).std() or 1)
    return found


def _clusters(points: Array) -> Array:
    """By k-means, from the first rows. A cluster too small to hide a row joins the others."""
    centres = points[: np.clip(len(points) // _ROWS_A_CLUSTER, 2, _MOST_CLUSTERS)]
    for round_ in range(8 + _MOST_CLUSTERS):
        labels: Array = (np.square(centres).sum(1) - 2 * points @ centres.T).argmin(1)
        members = labels == np.unique(labels)[:, None]
        counts = members.sum(1)
        centres = members @ points / counts[:, None]
        if round_ >= 7:
            if counts.min() >= _SMALLEST_CLUSTER or len(centres) == 1:
                break
            centres = np.delete(centres, counts.argmin(), 0)
    return labels


def _ellipsoids(points: Array) -> tuple[Array, Array]:
    labels, width = _clusters(points), points.shape[1]
    groups = [points[labels == label] for label in np.unique(labels)]
    centres = np.array([group.mean(0) for group in groups])
    scatters = np.array([(g - c).T @ (g - c) for g, c in zip(groups, centres, strict=True)])
    counts = np.array([len(group) for group in groups])[:, None, None]
    pooled, borrowed = scatters.sum(0) / len(points), width + 2  # few rows give no covariance alone
    covariances = (scatters + borrowed * pooled) / (counts + borrowed)
    return centres, np.linalg.inv(np.linalg.cholesky(covariances + _THINNEST**2 * np.eye(width))).mT


def _distances(points: Array, centres: Array, whitening: Array) -> Array:
    pairs = zip(centres, whitening, strict=True)
    found: Array = np.min([np.linalg.norm((points - c) @ w, axis=1) for c, w in pairs], axis=0)
    return found
