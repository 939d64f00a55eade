"""How far a solution could be from the true one, from the problem linearised about it."""

from collections.abc import Callable

import numpy as np

from layerscope.arrays import Array
from layerscope.network.jacobian import Jacobian
from layerscope.physics.equation_objective import EquationObjective
from layerscope.physics.estimates import estimate_from, factorised
from layerscope.physics.fresh_residuals import FreshResiduals
from layerscope.physics.rounds import Round
from layerscope.physics.second_start import Solved
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples

_ALONG_THE_WORST = 0.1
"""Residuals oscillate, so no more than this share lies along the direction amplified most."""


class LinearAnalysis:
    """What the linearised problem says of a solution, as shares of the solution's spread.

    A change δ of θ changes the outputs by Φδ and the residuals by Jδ. With JᵀJ = LLᵀ, the most
    that the outputs can change for a unit change of the residuals is the norm of ΦL⁻ᵀ.
    """

    def __init__(
        self,
        fresh: FreshResiduals,
        solved: Solved,
        rows: Examples | None,
        noise: float | None,
        go_on: Callable[[], None] | None,
    ) -> None:
        terms, graph = fresh.terms, solved.network.graph
        round = solved.round or Round()
        objective = EquationObjective(terms, graph, "float64", rows, density=max(2, round.density))
        objective.between_blocks = go_on
        theta = np.concatenate([solved.network.parameters, solved.constants])
        objective.place(
            theta,
            max(1, round.law_weight),
            stream(1, Purpose.PHYSICS, 2**32 - 1),
            reach=float(round.reach > 0),
        )
        here, (factor, _) = objective.linearised(theta), factorised(objective, theta)
        self.units = objective.units[graph.length :]
        """For each constant, a change that moves the terms by about 1."""
        self.estimate = estimate_from(objective, theta, noise)

        x = terms.preparation.encode(fresh.points[:: max(1, len(fresh.points) // 400)])
        jacobian, by_output = Jacobian(objective.network, len(x)), []
        objective.network.parameters[...] = solved.network.parameters
        for _, count in jacobian.blocks(x):
            jacobian.forward()
            for seed in np.eye(graph.outputs) / fresh.sizes / np.sqrt(len(x)):
                by_output.append(jacobian.by_row(np.tile(seed, (count, 1))).copy())
        amplified = (factor.inverse_factor * objective.units)[:, : graph.length] @ np.hstack(
            by_output
        )
        norm = _spectral_norm(amplified)
        self.gain = norm if round.reach else norm * float(fresh.sizes.min())
        """The change of the outputs for a unit change of the residuals, at most."""
        remaining = factor.inverse_factor @ (here.gradient * objective.units / 2)
        self.correction = float(np.linalg.norm(remaining @ amplified))
        """How far one more undamped step would move the outputs."""
        self.bound = norm * float(np.sqrt(here.terms)) * _ALONG_THE_WORST
        """The error that the residuals could cause."""
        noise_level = np.sqrt(self.estimate.variance / max(1, self.estimate.residuals))
        self.from_noise = float(noise_level * np.linalg.norm(amplified) / np.sqrt(graph.outputs))
        """The standard error of the outputs, from the rows' noise."""


def _spectral_norm(matrix: Array) -> float:
    """By power iteration, since a full decomposition takes ten times as long."""
    vector = matrix[:, np.square(matrix).sum(0).argmax()]
    for _ in range(20):
        vector = matrix @ (vector @ matrix) / np.linalg.norm(vector)
    return float(np.sqrt(np.linalg.norm(vector)))
