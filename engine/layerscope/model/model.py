"""A network with the preparation of its columns. It works without the data."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from layerscope.arrays import Array
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.intervals import ResidualQuantiles
from layerscope.model.preparation import Preparation
from layerscope.network.network import Network, Signals
from layerscope.network.passes import comfortable_rows
from layerscope.progress import Progress, unwatched

if TYPE_CHECKING:
    import pandas as pd

    from layerscope.data.reading.read import Source


@dataclass(frozen=True)
class Model:
    preparation: Preparation
    network: Network
    interval: int | None = None
    """The percentage that its predictions' intervals are to cover, if they have any."""
    calibration: Dataset | ResidualQuantiles | None = None
    """The rows that size an interval, or what was kept of them."""
    unknown_rows: bool = False
    """Whether the weights were trained on rows that may be among the held-out ones."""
    usage: Usage | None = None
    """How the columns of its training table were used."""

    def predict(self, rows: "Source | Array", **options: Any) -> "pd.DataFrame":
        """For a file, a data frame or an array: the targets in their own units, then flags."""
        from layerscope.model.prediction import predict_for  # pandas is slow to import

        return predict_for(self, rows, **options)

    def member(self, index: int) -> "Model":
        if self.network.members == 1:
            return self
        return Model(self.preparation, self.network.member(index))

    def signals(self, raw: Array) -> Signals:
        return self.network.forward(self.preparation.encode(raw))

    def outputs(self, raw: Array) -> Array:
        """For raw rows: the targets in their own units, or each class's probability."""
        return self.mean_for(self.preparation.encode(raw))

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
        each = self.each_for(x)
        found: Array = each.mean(0) if len(each) > 1 else each[0]
        return found

    def outputs_at(self, dataset: Dataset, rows: Array, progress: Progress = unwatched) -> Array:
        stride, pieces = 4 * comfortable_rows(self.network.graph, self.network.members), []
        for start in range(0, len(rows), stride):
            progress(start / len(rows))
            pieces.append(self.outputs(dataset.raw_inputs(rows[start : start + stride])))
        return np.concatenate(pieces)

    def residual_quantiles(self, progress: Progress = unwatched) -> ResidualQuantiles | None:
        """None for classes, and without validation rows."""
        source = self.calibration
        if not isinstance(source, Dataset):
            return source
        if self.preparation.classes or not len(rows := source.rows["validation"]):
            return None
        outputs = self.outputs_at(source, rows, progress)
        return ResidualQuantiles.of(self.preparation.targets, source.raw_targets(rows), outputs)

    def half_widths(self, progress: Progress = unwatched) -> Array | None:
        """Of each target's interval, if the model is to give any."""
        if self.interval is None:
            return None
        if (residual_quantiles := self.residual_quantiles(progress)) is None:
            raise LayerscopeError(
                "An interval is for a regression, and is sized on validation rows. "
                "This model has none for its present weights."
            )
        return residual_quantiles.at(self.interval)

    def in_float64(self) -> "Model":
        wide = Network.around(self.network.graph, self.network.parameters.astype(np.float64))
        return replace(self, network=wide)
