"""Prediction intervals: the weights' uncertainty, the spread of the members, and the noise.

Their sum gives each row a width of its own. How many such widths make a 90% interval is counted on
residuals of rows that the fit had not seen. All is in the scaled units of the network's outputs.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.noise import Noise
from layerscope.model.posterior import Posterior, fit_posterior
from layerscope.network.network import Network
from layerscope.progress import Progress, between, unwatched
from layerscope.randomness import Purpose, stream
from layerscope.settings import Spec
from layerscope.training.cholesky import lapack
from layerscope.training.examples import Examples
from layerscope.training.threads import blas_threads

LEVELS = range(50, 100)
USUAL_LEVEL = 90
INTERVAL = Spec(
    "Interval, %",
    "Gives each prediction an interval that holds this percentage of new rows like the training "
    "rows. The test score reports what it covers.",
    int,
    least=LEVELS[0],
    most=LEVELS[-1],
    blank="off",
)
_MOST_ROWS = 10_000
_MOST_PARAMETERS = 1000
_MOST_FACTOR_VALUES = 4_200_000
_MOST_LEVERAGE = 0.99


@dataclass(frozen=True)
class Calibration:
    """Of one target."""

    noise: Noise
    multipliers: tuple[float, ...]
    """For each level, how many standard deviations an interval reaches."""


@dataclass(frozen=True)
class Band:
    """Rows × targets, as the network gives them."""

    centre: Array
    whole: Array
    """The half-width that is to hold a new row."""
    curve: Array
    """The half-width without the noise: that of the curve itself."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """It is made of sums over the rows, and holds none of them."""

    posteriors: tuple[Posterior, ...]
    """One for each member, or none where even the last layer is too large."""
    learnt: tuple[Calibration, ...]
    given: tuple[Calibration, ...] = ()
    """For rows that come with their σ. The noise is then a multiple of σ²."""
    rows: int = 0
    """How many residuals were counted."""
    effective: float | None = None
    """The number of parameters that the training rows determine, on average over the members."""

    def band(
        self,
        network: Network,
        x: Array,
        level: int,
        sigmas: Array | None = None,
        progress: Progress = unwatched,
    ) -> Band:
        """`sigmas` are scaled as the targets are, with NaN where a row has none."""
        place = LEVELS.index(level)
        if place >= len(self.learnt[0].multipliers):
            raise LayerscopeError(
                f"This model was saved with too few rows for a {level}% interval. Train it again."
            )
        centre, curve = _predicted(network, self.posteriors, x, progress)
        whole, own = np.empty_like(centre), np.empty_like(centre)
        for k, learnt in enumerate(self.learnt):
            columns = np.column_stack([x, centre[:, k]])
            noise = learnt.noise.variances(columns)
            multiplier = np.full(len(x), learnt.multipliers[place])
            variance = curve[:, k] if self.given else _local(curve[:, k], noise, learnt.noise.mean)
            if self.given and sigmas is not None:
                known, given = sigmas[:, k] > 0, self.given[k]
                noise = np.where(known, given.noise.mean * sigmas[:, k] ** 2, noise)
                multiplier[known] = given.multipliers[place]
            whole[:, k] = multiplier * np.sqrt(noise + variance)
            own[:, k] = multiplier * np.sqrt(variance)
        return Band(centre, whole, own)

    @classmethod
    def of(
        cls, network: Network, dataset: Dataset, converged: bool, progress: Progress = unwatched
    ) -> "Uncertainty":
        """`converged` says that the weights are near a minimum of the cost, as Laplace assumes."""
        lapack()
        with blas_threads(0, 0), np.errstate(all="ignore"):
            return _Residuals(network, dataset, converged, progress).uncertainty()


class _Residuals:
    """Those of the validation rows, and those that the training rows would have if left out."""

    def __init__(
        self, network: Network, dataset: Dataset, converged: bool, progress: Progress
    ) -> None:
        graph, self._dataset = network.graph, dataset
        train, held = (_sample(dataset, part) for part in ("train", "validation"))
        assert train is not None
        whole = converged and graph.length <= _MOST_PARAMETERS
        length = graph.length if whole else (graph.fan_ins[-1] + 1) * graph.outputs
        members = [network.member(index) for index in range(network.members)]
        errors = train.t - network.predict_each(train.x)
        curves, self._effective = np.zeros_like(errors), None
        self._posteriors: tuple[Posterior, ...] = ()
        if len(members) * length**2 <= _MOST_FACTOR_VALUES:
            effective = []
            for index, member in enumerate(members):
                part = between(progress, index / len(members), (index + 1) / len(members))
                fitted = fit_posterior(member, train, not whole, part)
                variances = fitted.posterior.variances(member, train.x, between(part, 1, 1))
                rest = 1 - np.minimum(variances * fitted.precisions, _MOST_LEVERAGE)
                errors[index], curves[index] = errors[index] / rest, variances / rest
                self._posteriors += (fitted.posterior,)
                effective.append(fitted.effective)
            self._effective = float(np.mean(effective))
        parts = [(train, errors.mean(0), curves.mean(0) + errors.var(0))]
        self._counted = slice(None)
        if held is not None:
            centre, curve = _predicted(network, self._posteriors, held.x, between(progress, 1, 1))
            parts.append((held, held.t - centre, curve))
            # Leaving one row out says too little if its neighbours stay, or the fit is unfinished.
            trusted = whole and dataset.usage.split_by == "random"
            if not trusted and len(held) >= 9:
                self._counted = slice(len(train), None)
        self._x, self._t = (np.vstack([getattr(p[0], n) for p in parts]) for n in ("x", "t"))
        self._errors = np.nan_to_num(np.vstack([p[1] for p in parts]), False, 1e99, 1e99, -1e99)
        self._curves = np.nan_to_num(np.vstack([p[2] for p in parts]), False, 0, 0)
        self._sigmas = None
        if train.weights is not None:
            weights = np.vstack([p[0].weights for p in parts if p[0].weights is not None])
            self._sigmas = 1 / np.sqrt(weights * dataset.mean_precision)

    def uncertainty(self) -> Uncertainty:
        targets = range(self._t.shape[1])
        given = () if self._sigmas is None else tuple(map(self._given, targets))
        learnt, rows = tuple(map(self._learnt, targets)), len(self._t[self._counted])
        return Uncertainty(self._posteriors, learnt, given, rows, self._effective)

    def _learnt(self, k: int) -> Calibration:
        errors, curve = self._errors[:, k], self._curves[:, k]
        columns = np.column_stack([self._x, self._t[:, k] - errors])
        rows = self._counted
        squares = errors**2 * _noise_share(errors**2, curve, np.ones(len(errors)))
        noise = Noise.learnt(columns[rows], squares[rows])
        variances = noise.variances(columns)
        if self._sigmas is None:
            curve = _local(curve, variances, noise.mean)
        return Calibration(noise, _multipliers((errors / np.sqrt(variances + curve))[rows]))

    def _given(self, k: int) -> Calibration:
        assert self._sigmas is not None
        rows = self._counted
        errors, curve, sigmas = (a[rows, k] for a in (self._errors, self._curves, self._sigmas))
        squares = errors**2 * _noise_share(errors**2, curve, sigmas**2)
        level = float((squares / sigmas**2).mean()) + 1e-300
        scores = errors / np.sqrt(level * sigmas**2 + curve)
        return Calibration(Noise(level, math.log(level)), _multipliers(scores))


def _sample(dataset: Dataset, part: str) -> Examples | None:
    rows = dataset.examples(part, "float64")
    if rows is None or len(rows) <= _MOST_ROWS:
        return rows
    return rows.subset(stream(0, Purpose.SAMPLE).choice(len(rows), _MOST_ROWS, replace=False))


def _predicted(
    network: Network, posteriors: tuple[Posterior, ...], x: Array, progress: Progress
) -> tuple[Array, Array]:
    """The members' mean, and its variance."""
    each = network.predict_each(x)
    variance = np.zeros_like(each[0])
    for index, posterior in enumerate(posteriors):
        variance += posterior.variances(network.member(index), x, progress) / len(posteriors)
    return each.mean(0), variance + each.var(0) if posteriors else variance


def _noise_share(squares: Array, curve: Array, shape: Array) -> Array:
    """Of each squared residual, the share that is noise and not the curve's own error."""
    share = np.ones(len(squares))
    for _ in range(2):
        noise = shape * (share * squares / shape).mean() + 1e-300
        share = noise / (noise + curve)
    return share


def _local(curve: Array, noise: Array, mean_noise: float) -> Array:
    """Laplace took the noise as even. Among the rows, the curve is as sure as they are there."""
    leverage = curve / mean_noise
    found: Array = curve * (noise / mean_noise + leverage) / (1 + leverage)
    return found


def _multipliers(scores: Array) -> tuple[float, ...]:
    """The k-th smallest of n holds a new one k / (n + 1) of the time. Past n, the tail is normal."""
    ranked, count = np.sort(np.nan_to_num(np.abs(scores))), len(scores)

    def normal(share: float) -> float:
        return NormalDist().inv_cdf((1 + share) / 2)

    ranks = np.array(LEVELS) / 100 * (count + 1)
    beyond = [max(1, normal(level / 100) / normal(count / (count + 1))) for level in LEVELS]
    return tuple((np.interp(ranks, np.arange(1, count + 1), ranked) * beyond).tolist())
