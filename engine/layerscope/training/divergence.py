"""Naming the likely cause of a run that left the finite numbers."""

import numpy as np

from layerscope.errors import DivergedError
from layerscope.training.examples import Examples
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState


def diverged(
    settings: Training, rate: float, train: Examples, state: TrainingState
) -> DivergedError:
    decay = getattr(settings.optimizer, "weight_decay", 0)
    largest = max(float(np.abs(train.x).max()), float(np.abs(train.t).max()))
    heaviest = float(np.abs(state.parameters).max())
    if state.edited and heaviest > 1e4:
        cause = f"A weight or bias of {heaviest:.3g} is too large to train from."
    elif settings.optimizer.rate is None:
        cause = "The cost is not finite. Scale the data, or start from new weights."
    elif rate * (settings.l2 or 0) >= 2:
        cause = (
            f"The L2 penalty {settings.l2:g} is too strong for the learning rate {rate:g}, so each "
            "step overshoots zero. Lower the penalty or the rate."
        )
    elif rate * decay >= 2:
        cause = f"The weight decay {decay:g} is too strong for the learning rate {rate:g}."
    elif largest > 1e3:
        cause = (
            f"The data reach {largest:.3g}, which is too large for the learning rate {rate:g}. "
            "Scale the data, or lower the rate."
        )
    else:
        cause = f"The learning rate {rate:g} is probably too high. Lower it, or clip the gradient."
    return DivergedError(
        f"Training diverged in epoch {state.epoch + 1:,}, "
        f"and the last finite weights were kept. {cause}"
    )
