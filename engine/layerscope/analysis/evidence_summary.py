"""What automatic penalties made of a table: its noise, and how much of the network it uses."""

import math
from dataclasses import dataclass

import numpy as np

from layerscope.analysis.points import plotted_rows
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.model.posterior import fit_posterior
from layerscope.training.threads import blas_threads

_OF_THE_NOISE, _OF_THE_SPREAD, _OF_A_PROBABILITY = 0.25, 1e-3, 0.01
"""An input is switched off if holding it fixed moves the predictions by less than this."""


@dataclass(frozen=True)
class EvidenceSummary:
    noise: dict[str, float]
    """Each target's standard deviation about the curve, in its units or in its logarithm."""
    effective_parameters: float | None
    """How many of one network's parameters the training rows determine."""
    switched_off: list[str]


def evidence_summary(model: Model, dataset: Dataset) -> EvidenceSummary:
    preparation, model = model.preparation, model.in_float64()
    if uncertainty := model.uncertainty():
        scaled = [math.sqrt(each.noise.mean) for each in uncertainty.learnt]
        noise = {
            f"log {target.name}" if target.log else target.name: level * target.spread
            for target, level in zip(preparation.targets, scaled, strict=True)
        }
        effective = uncertainty.effective
        spreads = np.array([each.spread for each in uncertainty.learnt])
        least = np.maximum(_OF_THE_NOISE * np.array(scaled), _OF_THE_SPREAD * spreads)
    else:
        noise, least = {}, np.array(_OF_A_PROBABILITY)
        train, _ = dataset.for_training("float64")
        with blas_threads(0, 0):
            effective = fit_posterior(model.network.member(0), train, "cross-entropy").effective
    raw = dataset.raw_inputs(plotted_rows(dataset.rows["train"], 500))
    predicted, off = model.network.predict(preparation.encode(raw)), []
    for place, variable in enumerate(preparation.inputs):
        held = raw.copy()
        held[:, place] = variable.typical
        moved = model.network.predict(preparation.encode(held)) - predicted
        if (np.sqrt(np.square(moved).mean(0)) < least).all():
            off.append(variable.name)
    return EvidenceSummary(noise, effective, off)
