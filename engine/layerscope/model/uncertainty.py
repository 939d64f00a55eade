"""Prediction intervals: the weights' uncertainty, the spread of the members, and the noise.

Their sum gives each row a width of its own. How many such widths make a 90% interval is counted on
residuals of rows that the fit had not seen. All is in the scaled units of the network's outputs.
"""

import math
from collections.abc import Sequence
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
_MOST_LEVERAGE = 0.95


@dataclass(frozen=True)
class Calibration:
    """Of one target."""

    noise: Noise
    multipliers: tuple[float, ...]
    """For each level, how many standard deviations an interval reaches."""
    spread: float = 0.0
    """The target's standard deviation."""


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
    all_layers: bool = True
    """False if only the last layer's weights count as uncertain."""

    def band(
        self,
        network: Network,
        x: Array,
        level: int,
        remoteness: Array,
        sigmas: Array | None = None,
        progress: Progress = unwatched,
    ) -> Band:
        """`sigmas` are scaled as the targets are, with NaN where a row has none.

        A last layer cannot tell what the others make up far from the rows. So where `remoteness`
        goes from 0 to 1, the variance of the target itself is added.
        """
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
            if not self.all_layers:
                variance = variance + remoteness**2 * learnt.spread**2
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
        train, held = (_sample(dataset, part) for part in ("train", "validation"))
        assert train is not None
        self._whole = converged and network.graph.length <= _MOST_PARAMETERS
        self._posteriors = list[Posterior]()
        self._effective: float | None = None
        errors, curve = self._left_out(network, train, progress)
        self._counted = slice(None)
        if held is None:
            parts = [(train, errors, curve)]
        else:
            centre, own = _predicted(network, self._posteriors, held.x, between(progress, 1, 1))
            seen = held.t - centre
            if (share := _share_borne_out(own, seen)) < 1:
                for posterior in self._posteriors:
                    posterior.factor[...] *= share**0.5
                own = _predicted(network, self._posteriors, held.x, between(progress, 1, 1))[1]
                curve = curve * share
            parts = [(train, errors, curve)]
            # Leaving one row out says too little if its neighbours stay, or the fit is unfinished.
            if not (self._whole and dataset.usage.split_by == "random") and len(held) >= 4:
                self._counted, seen = slice(len(train), None), seen * _optimism(len(held))
            elif len(held) >= 4:
                correction = _correction(errors, seen)
                parts = [(train, errors * correction, curve * np.minimum(1, correction) ** 2)]
            parts.append((held, seen, own))
        self._x, self._t = (np.vstack([getattr(p[0], n) for p in parts]) for n in ("x", "t"))
        self._errors = np.nan_to_num(np.vstack([p[1] for p in parts]), False, 1e99, 1e99, -1e99)
        self._curves = np.nan_to_num(np.vstack([p[2] for p in parts]), False, 0, 0)
        self._sigmas = None
        if train.weights is not None:
            weights = np.vstack([p[0].weights for p in parts if p[0].weights is not None])
            self._sigmas = 1 / np.sqrt(weights * dataset.mean_precision)

    def _left_out(
        self, network: Network, train: Examples, progress: Progress
    ) -> tuple[Array, Array]:
        """Each row's residual r / (1 − h) at its leverage h, and the curve's variance there."""
        graph, members = network.graph, network.members
        length = graph.length if self._whole else (graph.fan_ins[-1] + 1) * graph.outputs
        errors = train.t - network.predict_each(train.x)
        variances, leverages = np.zeros_like(errors), np.zeros_like(errors)
        if members * length**2 > _MOST_FACTOR_VALUES:
            return errors.mean(0), variances[0]
        self._effective = 0.0
        for index in range(members):
            member = network.member(index)
            part = between(progress, index / members, (index + 1) / members)
            fitted = fit_posterior(member, train, "mse", not self._whole, part)
            variances[index] = fitted.posterior.variances(member, train.x, between(part, 1, 1))
            leverages[index] = variances[index] * fitted.precisions
            self._posteriors.append(fitted.posterior)
            self._effective += fitted.effective / members
        rest = 1 - np.minimum(leverages.mean(0), _MOST_LEVERAGE)
        return errors.mean(0) / rest, (variances.mean(0) + errors.var(0)) / rest

    def uncertainty(self) -> Uncertainty:
        targets = range(self._t.shape[1])
        given = () if self._sigmas is None else tuple(map(self._given, targets))
        learnt, rows = tuple(map(self._learnt, targets)), len(self._t[self._counted])
        return Uncertainty(
            tuple(self._posteriors), learnt, given, rows, self._effective, self._whole
        )

    def _learnt(self, k: int) -> Calibration:
        errors, curve = self._errors[:, k], self._curves[:, k]
        columns = np.column_stack([self._x, self._t[:, k] - errors])
        rows = self._counted
        squares = errors**2 * _noise_share(errors**2, curve, np.ones(len(errors)))
        noise = Noise.learnt(columns[rows], squares[rows])
        variances = noise.variances(columns)
        if self._sigmas is None:
            curve = _local(curve, variances, noise.mean)
        multipliers = _multipliers((errors / np.sqrt(variances + curve))[rows])
        return Calibration(noise, multipliers, float(self._t[:, k].std()))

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


def _optimism(rows: int) -> float:
    """How much larger errors are on new rows than on the few that chose the weights, as counted."""
    return 1 + 0.6 / math.sqrt(rows) + 2.4 / rows


def _share_borne_out(curve: Array, validation: Array) -> float:
    """The curve's variance cannot be more than the whole error on held-out rows."""
    allowed = np.square(validation).mean(0) * (1 + 2 / math.sqrt(len(validation)))
    return float(np.nan_to_num(allowed / np.median(curve, 0), nan=1, posinf=1).max())


def _correction(left_out: Array, validation: Array) -> Array:
    """For each target, what brings leave-one-out residuals within chance of the validation rows'.

    They rest on a linear approximation, which overstates them where a fit nearly interpolates.
    """
    chance = 0.7 / math.sqrt(len(validation))
    expected = np.abs(validation).mean(0) * (1 + chance)
    found = np.abs(left_out).mean(0)
    allowed = found.clip(expected * math.exp(-3 * chance), expected * math.exp(chance))
    return np.where(found > 0, allowed / found, 1)


def _predicted(
    network: Network, posteriors: Sequence[Posterior], x: Array, progress: Progress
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
    """The k-th smallest of n holds a new one k / (n + 1) of the time. Beyond, a normal tail."""
    ranked, count = np.sort(np.nan_to_num(np.abs(scores))), len(scores)

    def normal(share: float) -> float:
        return NormalDist().inv_cdf((1 + share) / 2)

    ranks = np.array(LEVELS) / 100 * (count + 1)
    beyond = [max(1, normal(level / 100) / normal(count / (count + 1))) for level in LEVELS]
    return tuple((np.interp(ranks, np.arange(1, count + 1), ranked) * beyond).tolist())
