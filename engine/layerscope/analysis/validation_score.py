"""One validation score by which runs can be ranked, whatever loss each was trained on."""

from dataclasses import dataclass

import numpy as np

from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.progress import Progress, unwatched


@dataclass(frozen=True)
class ValidationScore:
    name: str
    value: float
    badness: float
    """Lower is better. Between equal accuracies, it prefers the lower cross-entropy."""


def check_rankable(dataset: Dataset) -> None:
    if not len(dataset.rows["validation"]):
        raise LayerscopeError("Runs are compared on validation rows, and this split has none.")


def validation_score(
    model: Model, dataset: Dataset, progress: Progress = unwatched
) -> ValidationScore:
    """Accuracy, or the RMSE. Several targets each count in units of their own spread."""
    check_rankable(dataset)
    rows = dataset.rows["validation"]
    true, outputs = dataset.raw_targets(rows), model.outputs_at(dataset, rows, progress)
    with np.errstate(all="ignore"):
        if dataset.preparation.classes:
            classes = true[:, 0].astype(int)
            accuracy = float(np.mean(model.preparation.chosen_classes(outputs) == classes))
            likely = np.nan_to_num(outputs[np.arange(len(rows)), classes]).clip(1e-12, 1)
            return ValidationScore(
                "accuracy", accuracy, -accuracy - 1e-9 * float(np.log(likely).mean())
            )
        errors, name = outputs - true, "RMSE"
        if true.shape[1] > 1:
            spreads = dataset.raw_targets(dataset.rows["train"]).std(0)
            errors, name = errors / np.where(spreads, spreads, 1), "relative RMSE"
        value = float(np.nan_to_num(np.sqrt(np.mean(errors**2)), nan=np.finfo(float).max))
    return ValidationScore(name, value, value)
