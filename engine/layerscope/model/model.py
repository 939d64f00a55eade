"""A model as users hold it: a predictor that also takes and gives tables."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from layerscope.arrays import Array
from layerscope.model.predictor import Predictor

if TYPE_CHECKING:
    import pandas as pd

    from layerscope.data.reading.read import Source


@dataclass(frozen=True)
class Model(Predictor):
    def predict(self, rows: "Source | Array", **options: Any) -> "pd.DataFrame":
        """For a file, a data frame or an array: the targets in their own units, then flags."""
        from layerscope.model.prediction import predict_for  # pandas is slow to import

        return predict_for(self, rows, **options)
