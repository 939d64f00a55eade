"""Measures a run's curves at the end of an epoch."""

from collections.abc import Callable

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.randomness import Purpose, stream
from layerscope.training.evaluation import Evaluation
from layerscope.training.examples import Examples
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.history import CURVES, SPREADS
from layerscope.training.objective import Cost

CURVE_ROWS = 2000
"""Past this many training rows, a fixed sample stands in for the train curve."""


class EpochMetrics:
    def __init__(
        self,
        network: Network,
        train: Examples,
        validation: Examples | None,
        loss: str,
        extra: ExtraCost | None,
        threshold: float,
    ) -> None:
        if len(train) > CURVE_ROWS:
            rows = stream(0, Purpose.SAMPLE).choice(len(train), CURVE_ROWS, replace=False)
            train = train.subset(rows)
        self._without_rows = train.weightless
        """Then the train curve shows the terms."""
        self.judged_rows = "training" if validation is None else "validation"
        self._extra, self._ensemble = extra, network.members > 1
        self.names = (*CURVES, *(extra.names if extra else ()))
        self._values = np.full((len(self.names), network.members), np.nan)
        if self._ensemble:
            self.names += SPREADS
        self._parts = [
            (Evaluation(network, examples, loss, threshold), self._values[place:4:2])
            for place, examples in enumerate((train, validation))
            if examples is not None
        ]

    def measure(self, yield_control: Callable[[], None] | None) -> None:
        for evaluation, out in self._parts:
            evaluation.measure(out, yield_control)
        if self._extra:
            self._values[len(CURVES) :] = self._extra.measure()
            if self._without_rows:
                self._values[0] = self._extras(self._extra)

    def _extras(self, extra: ExtraCost) -> Array:
        found: Array = extra.weights @ self._values[len(CURVES) :][: len(extra.weights)]
        return found

    @property
    def train_losses(self) -> list[float]:
        losses: list[float] = self._values[0].tolist()
        return losses

    def scores(self, accuracy: bool) -> list[float]:
        """What an early stop lowers. Without validation rows, the training rows stand in."""
        losses, accuracies = self._parts[-1][1]
        found: Array = -accuracies if accuracy else losses
        scores: list[float] = found.tolist()
        if self._extra is None:
            return scores
        extras = self._extras(self._extra)
        return [Cost(s, extra=e).total for s, e in zip(scores, extras.tolist(), strict=True)]

    def entry(self, rates: list[float]) -> Array:
        """A value for each name. An ensemble has its members' mean, lowest and highest."""
        values = self._values
        values[CURVES.index("rate")] = rates
        if len(self._parts) > 1:
            np.fmin(values[1], np.inf, out=values[1])  # NaN would read as "not measured"
        if not self._ensemble:
            return values[:, 0]
        return np.concatenate([values.mean(1), values[:4].min(1), values[:4].max(1)])
