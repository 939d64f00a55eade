"""A model as users hold it: a predictor that also takes and gives tables."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from layerscope.arrays import Array
from layerscope.display import Displayed, Grid
from layerscope.model.predictor import Predictor
from layerscope.names import listed
from layerscope.network.activations import ACTIVATIONS
from layerscope.spelling import counted

if TYPE_CHECKING:
    import pandas as pd

    from layerscope.data.reading.read import Source


@dataclass(frozen=True)
class Model(Predictor, Displayed):
    __repr__ = Displayed.__repr__

    def predict(self, rows: "Source | Array", **options: Any) -> "pd.DataFrame":
        """For a file, a data frame or an array: the targets in their own units, then flags."""
        from layerscope.model.prediction import predict_for  # pandas is slow to import

        return predict_for(self, rows, **options)

    def display(self) -> list[str | Grid]:
        network, preparation = self.network, self.preparation
        targets = listed((target.title for target in preparation.targets), 8)
        if preparation.classes:
            targets += f" ({listed(preparation.classes, 8)})"
        size = f"{network.graph}, {counted(network.parameter_count, 'parameter')}"
        if network.members > 1:
            size = f"{network.members} networks, each {size}"
        inputs = listed((each.title for each in (*preparation.inputs, *preparation.derived)), 8)
        rows = [
            [str(number), ACTIVATIONS[layer.activation].label, f"{layer.size:,}"]
            for number, layer in enumerate(network.layers, 1)
        ]
        return [
            f"Model of {targets}: {size}, {network.dtype}",
            f"Inputs: {inputs}",
            *filter(None, [preparation.threshold_notice]),
            Grid(["layer", "activation", "nodes"], rows, left=2),
        ]
