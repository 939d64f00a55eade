"""A network with the preparation of its columns. It works on arrays, and without the data."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from layerscope.arrays import Array
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.preparation import Preparation
from layerscope.model.support import Support
from layerscope.model.uncertainty import Uncertainty
from layerscope.network.merging import can_merge, merged
from layerscope.network.network import Network, Signals
from layerscope.network.passes import comfortable_rows, quickest_rows
from layerscope.progress import Progress, unwatched

_MOST_IN_FLOAT64 = 100_000


@dataclass(frozen=True)
class Summary:
    """What a model keeps of its rows when it leaves them behind."""

    uncertainty: Uncertainty | None = None
    support: Support | None = None


@dataclass(frozen=True)
class Bounds:
    """Each is low and high × rows × targets, in the targets' own units."""

    whole: Array
    """To hold a new row."""
    curve: Array
    """To hold the true curve, without the noise."""


@dataclass(frozen=True)
class Predictor:
    preparation: Preparation
    network: Network
    interval: int | None = None
    """The percentage that its predictions' intervals are to cover, if they have any."""
    calibration: Dataset | Summary = field(default_factory=Summary)
    """The rows behind its intervals and flags, or what was kept of them."""
    unknown_rows: bool = False
    """Whether the weights were trained on rows that may be among the held-out ones."""
    usage: Usage | None = None
    """How the columns of its training table were used."""
    merged: bool = False
    """Whether an ensemble predicts as one wider network, from the mean of its members' z."""
    converged: bool = False
    """Whether its optimizer takes the weights near a minimum of the cost."""

    def as_one(self) -> Self:
        """A merged ensemble as the one network that it amounts to. Any other model as it is."""
        network = self.network
        if self.merged and network.members > 1 and can_merge(network.graph, network.members):
            return type(self)(self.preparation, merged(network))
        return self

    def member(self, index: int) -> Self:
        if self.network.members == 1:
            return self
        return type(self)(self.preparation, self.network.member(index))

    def signals(self, raw: Array) -> Signals:
        return self.network.forward(self.preparation.encode(raw))

    def outputs(self, raw: Array) -> Array:
        """For raw rows: the targets in their own units, or each class's probability."""
        one, stride = self.as_one(), quickest_rows(self.network.graph, self.network.members)
        raw = np.asarray(raw)
        blocks = np.array_split(raw, math.ceil(len(raw) / stride) or 1) if raw.ndim > 1 else [raw]
        return np.concatenate([one.mean_for(self.preparation.encode(each)) for each in blocks])

    def each_for(self, x: Array) -> Array:
        """Likewise for encoded rows, and for each member."""
        network = self.network
        if not self.preparation.log_softmax:
            return self.preparation.decode(network.predict_each(x))
        *hidden, output = network.layers  # from z, since a probability may round to zero
        graph = replace(network.graph, layers=(*hidden, replace(output, activation="linear")))
        z = Network.around(graph, network.parameters).predict_each(x).astype(np.float64)
        logarithms: Array = z - np.logaddexp.reduce(z, -1, keepdims=True)
        return logarithms

    def mean_for(self, x: Array) -> Array:
        each = self.as_one().each_for(x)
        found: Array = each.mean(0) if len(each) > 1 else each[0]
        return found

    def outputs_at(self, dataset: Dataset, rows: Array, progress: Progress = unwatched) -> Array:
        stride, pieces = 4 * comfortable_rows(self.network.graph, self.network.members), []
        one = self.as_one()
        for start in range(0, len(rows), stride):
            progress(start / len(rows))
            pieces.append(one.outputs(dataset.raw_inputs(rows[start : start + stride])))
        return np.concatenate(pieces)

    @property
    def support(self) -> Support | None:
        return self.calibration.support

    def uncertainty(self, progress: Progress = unwatched) -> Uncertainty | None:
        """None for classes, and where neither rows nor their summary belong to these weights."""
        source = self.calibration
        if not isinstance(source, Dataset):
            return source.uncertainty
        if self.preparation.classes:
            return None
        weights = self.network.parameters.tobytes()  # training may change them in place
        if weights not in self._uncertainties:
            found = Uncertainty.of(self.in_float64().network, source, self.converged, progress)
            self._uncertainties.clear()
            self._uncertainties[weights] = found
        return self._uncertainties[weights]

    @cached_property
    def _uncertainties(self) -> dict[bytes, Uncertainty]:
        return {}

    def summary(self, progress: Progress = unwatched) -> Summary:
        return Summary(self.uncertainty(progress), self.support)

    def bounds(
        self,
        uncertainty: Uncertainty | None,
        raw: Array,
        level: int,
        sigmas: Array | None = None,
        progress: Progress = unwatched,
        x: Array | None = None,
    ) -> Bounds:
        """Around the predictions for raw rows, with their σ and their encoding `x`, if known."""
        if uncertainty is None:
            raise LayerscopeError(
                "An interval is for a regression, and is sized on its rows. "
                "This model has none for its present weights."
            )
        preparation, exact = self.preparation, self.in_float64()
        x = preparation.encode(raw) if x is None else x
        with np.errstate(all="ignore"):
            if sigmas is not None:
                sigmas = preparation.scaled_sigmas(sigmas, exact.mean_for(x))
            remoteness = self.support.remoteness(x) if self.support else np.zeros(len(x))
            band = uncertainty.band(exact.network, x, level, remoteness, sigmas, progress)
            sides = np.array([-1, 1])[:, None, None]
            return Bounds(
                *(preparation.decode(band.centre + sides * w) for w in (band.whole, band.curve))
            )

    def for_new_rows(self) -> Self:
        """Merged once and for all. A small network runs in float64, so that rounding does not make
        a row's prediction hang on the rows around it. For a large one that doubles the time."""
        small = self.network.parameters.size <= _MOST_IN_FLOAT64
        return (self.in_float64() if small else self).as_one()

    def in_float64(self) -> Self:
        if self.network.dtype == np.float64:
            return self
        wide = Network.around(self.network.graph, self.network.parameters.astype(np.float64))
        return replace(self, network=wide)
