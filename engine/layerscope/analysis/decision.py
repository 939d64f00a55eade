"""Where a classifier changes its mind, and which rows it gets wrong."""

import numpy as np

from layerscope.analysis.contours import contour_lines, joined
from layerscope.arrays import Array
from layerscope.model.model import Model
from layerscope.model.preparation import Preparation

_LEAST = 1e-9
"""It stands in for a probability that has rounded to zero."""


def balanced_at_threshold(preparation: Preparation, outputs: Array) -> Array:
    """Probabilities, as classes × …, rescaled so that the chosen class has the greatest."""
    shares = np.nan_to_num(np.exp(outputs) if preparation.log_softmax else outputs).clip(_LEAST)
    if len(shares) == 2:
        threshold = preparation.threshold
        shares = np.stack([shares[0] * threshold, shares[1] * (1 - threshold)]).clip(_LEAST**2)
    balanced: Array = shares / shares.sum(0)
    return balanced


def border(probabilities: Array, xs: Array, ys: Array) -> Array:
    """The lines between the likeliest classes, for probabilities indexed [class, y, x]."""
    # Logarithms are nearly linear between grid points, where probabilities jump from 0 to 1.
    scores = np.log(probabilities)
    if len(scores) == 2 and (scores[0] < scores[1]).any():  # the usual case, and far quicker
        return contour_lines(scores[0] - scores[1], xs, ys, 0)
    likeliest = np.flatnonzero(np.bincount(scores.argmax(0).ravel()))
    leads = (scores[k] - np.delete(scores, k, 0).max(0) for k in likeliest[:-1])
    return joined([contour_lines(lead, xs, ys, 0) for lead in leads])


def misclassified(model: Model, x: Array, classes: Array) -> Array:
    """For each encoded row, whether the model chooses another class than its own."""
    wrong: Array = model.preparation.chosen_classes(model.mean_for(x)) != classes
    return wrong
