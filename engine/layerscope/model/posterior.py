"""How far the training rows pin a network's weights down, by Laplace's approximation.

Around the fitted weights the posterior is taken as normal, with the covariance σ² A⁻¹ for
A = JᵀJ + the penalties. An output with the derivatives j then has the variance σ² jᵀ A⁻¹ j.
"""

from dataclasses import dataclass

import numpy as np

from layerscope.arrays import Array
from layerscope.network.jacobian import Jacobian
from layerscope.network.network import Network
from layerscope.progress import Progress, unwatched
from layerscope.training import evidence
from layerscope.training.cholesky import Cholesky
from layerscope.training.examples import Examples
from layerscope.training.gauss_newton import GaussNewton
from layerscope.training.losses import LOSSES

_EVIDENCE_ROUNDS = 3
_ROUNDING = 1e-16
"""Times the size of the matrix and its largest entry, this much is lost in the factorisation."""


@dataclass(frozen=True, eq=False)
class Posterior:
    factor: Array
    """F, with FᵀF = σ² A⁻¹. It covers all the parameters, or the last layer's."""

    def variances(self, network: Network, x: Array, progress: Progress = unwatched) -> Array:
        """Rows × outputs."""
        outputs, last_layer = network.graph.outputs, len(self.factor) < network.graph.length
        jacobian, found = Jacobian(network, len(x), False, last_layer), np.empty((len(x), outputs))
        for rows, count in jacobian.blocks(x):
            jacobian.forward()
            for k, unit in enumerate(np.eye(outputs)):
                progress(rows.start / len(x))
                whitened = self.factor @ jacobian.by_row(np.broadcast_to(unit, (count, outputs)))
                found[rows, k] = np.einsum("ij,ij->j", whitened, whitened)
        return found


@dataclass(frozen=True, eq=False)
class Fitted:
    """A posterior, with what it says of the training rows."""

    posterior: Posterior
    effective: float
    """The number of parameters that the rows determine."""
    precisions: Array
    """Rows × outputs: the weight of each training row over σ². Times a variance, its leverage."""


def fit_posterior(
    network: Network,
    train: Examples,
    loss: str,
    last_layer: bool = False,
    progress: Progress = unwatched,
) -> Fitted:
    """The penalties come from the evidence at these weights, however they were trained."""
    graph = network.graph
    has_noise = not LOSSES[loss].at_z
    if has_noise and graph.outputs > 1:
        train = evidence.with_balanced_outputs(network, train, power=1)
    matrix = GaussNewton(network, train, loss, last_layer).matrix(lambda: progress(0))
    own = slice(graph.length - len(matrix), None)
    theta, groups = network.parameters[own], evidence.groups_of(graph)[own]
    weights = np.ones_like(train.t) if train.weights is None else train.weights
    squares = float((weights * np.square(network.predict(train.x) - train.t)).sum()) + 1e-30
    determined = np.full(len(theta), min(0.5, weights.size / len(theta) / 4))
    least = _ROUNDING * len(matrix) * matrix.diagonal().max()
    for done in range(_EVIDENCE_ROUNDS):
        progress(done / _EVIDENCE_ROUNDS)
        noise = (
            evidence.noise_variance(squares, weights.size, determined.sum()) if has_noise else 1.0
        )
        penalties = noise * evidence.precisions(groups, theta, determined) + least
        factor = Cholesky(matrix, penalties)
        if not factor.exists:  # the outputs are not finite
            return Fitted(Posterior(np.zeros_like(matrix)), 0.0, np.zeros_like(weights))
        determined = (1 - penalties * factor.inverse_diagonal).clip(0, 1)
    noise *= max(0.05, 1 - determined.sum() / weights.size)  # it had the curve's error in it too
    posterior = Posterior(noise**0.5 * factor.inverse_factor)
    return Fitted(posterior, float(determined.sum()), weights / noise)
