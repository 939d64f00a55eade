"""The plainest score that can be read off a run's curves."""

import math

from layerscope.setup.setup import Setup
from layerscope.training.history import History


def latest_scores(setup: Setup, history: History, epoch: int) -> tuple[str, dict[str, float]]:
    """Its name, and its value at `epoch` for the training and validation rows."""
    classes, (target, *others) = setup.preparation.classes, setup.preparation.targets
    ending = "_accuracy" if classes else ""
    curves = {part: history.curve(part + ending) for part in ("train", "validation")}
    values = {part: float(curve[epoch - 1]) for part, curve in curves.items() if len(curve)}
    if classes:
        return "accuracy", values
    weighted = setup.dataset is not None and setup.dataset.usage.sigmas
    changed = any(mark.epoch >= epoch and mark.new_loss for mark in history.marks)
    if setup.training.loss == "mse" and not (others or target.log or weighted or changed):
        return "RMSE", {part: target.spread * math.sqrt(loss) for part, loss in values.items()}
    return "scaled loss" if target.scaled else "loss", values
