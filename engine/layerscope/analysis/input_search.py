"""Inputs that give a wanted output, or the highest or the lowest, without leaving the data."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from layerscope.analysis.backward import random_inputs
from layerscope.analysis.points import plotted_rows
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.predictor import Predictor
from layerscope.progress import Progress, unwatched
from layerscope.randomness import Purpose, stream

Goal = float | Literal["highest", "lowest"]
_STARTS, _POPULATION, _GENERATIONS, _PRODUCTS = 1000, 48, 250, 2e10
_FAR = 1e3
"""The cost of leaving the rows, in units of the output's spread."""
_NEAR_THE_PROBE = 0.02
"""Many inputs may give a wanted value. This small cost picks those that move least."""
_REACHED = 0.005


@dataclass(frozen=True)
class FoundInputs:
    values: Array
    output: float
    reached: bool
    """False if no inputs within the data were found to give a wanted value."""


def find_inputs(
    model: Predictor,
    probe: Array,
    goal: Goal,
    output: int = 0,
    locked: Collection[int] = (),
    progress: Progress = unwatched,
) -> FoundInputs:
    """By differential evolution, from the best training rows. `output` is a target or a class.

    Each input stays within its training range, and together they stay where `predict` would not
    flag them as far from the rows.
    """
    from scipy.optimize import differential_evolution  # start-up does not need it

    inputs = model.preparation.inputs
    free = [i for i, each in enumerate(inputs) if i not in locked and each.low < each.high]
    if not free:
        raise LayerscopeError("Every input is locked. Unlock one.")
    low, high = np.array([(inputs[i].low, inputs[i].high) for i in free]).T
    whole = np.array([inputs[i].categories is not None for i in free])

    def filled(points: Array) -> Array:
        raw = np.tile(probe, (len(points), 1))
        raw[:, free] = points
        return raw

    starts = np.vstack([probe, _starting_rows(model)])[:, free].clip(low, high)
    spread = float(np.nan_to_num(model.outputs(filled(starts))[:, output]).std()) or 1.0

    def cost(columns: Array) -> Array:
        points = columns.T.reshape(-1, len(free))
        x = model.preparation.encode(filled(points))
        y = model.mean_for(x)[:, output]
        if isinstance(goal, str):
            total = (-y if goal == "highest" else y) / spread
        else:
            moved = np.where(whole, points != probe[free], (points - probe[free]) / (high - low))
            total = np.abs(y - goal) / spread + _NEAR_THE_PROBE * np.square(moved).mean(1)
        if model.support:
            total += _FAR * model.support.remoteness(x)
        return np.nan_to_num(total, nan=np.inf)

    generations = int(
        np.clip(_PRODUCTS / _POPULATION / model.network.parameters.size, 20, _GENERATIONS)
    )
    first = _population(starts, cost(starts.T), (high - low) * ~whole).clip(low, high)
    result = differential_evolution(
        cost,
        list(zip(low, high, strict=True)),
        init=first,
        maxiter=generations,
        tol=0,
        atol=1e-6,
        seed=stream(0, Purpose.SAMPLE),
        callback=lambda intermediate_result: progress(intermediate_result.nit / generations),
        polish=False,
        updating="deferred",
        integrality=whole,
        vectorized=True,
    )
    values = filled(result.x[None])[0]
    found = float(model.outputs(values[None])[0, output])
    return FoundInputs(
        values, found, isinstance(goal, str) or abs(found - goal) <= _REACHED * spread
    )


def _starting_rows(model: Predictor) -> Array:
    dataset, preparation = model.calibration, model.preparation
    if not isinstance(dataset, Dataset):
        return random_inputs(preparation, _STARTS)
    raw = dataset.raw_inputs(plotted_rows(dataset.rows["train"], _STARTS))
    return np.where(np.isnan(raw), preparation.typical, raw)


def _population(starts: Array, costs: Array, extents: Array) -> Array:
    """The probe and the best rows. All but two are jittered, since equal rows cannot evolve."""
    chosen = starts[np.resize([0, *np.argsort(costs)], _POPULATION)]
    chosen[2:] += 0.01 * extents * stream(0, Purpose.SAMPLE).standard_normal(chosen[2:].shape)
    return chosen
