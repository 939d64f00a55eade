"""Whether a solution can be trusted.

A small mean residual does not show that, since a collapsed solution has one too. So these must all
be true:

1. Every term holds at fresh points, in the worst place as well as on average.
2. The rows, if any, miss the solution by no more than noise.
3. No other solution lies nearby: the terms and rows resist every change of the outputs.
4. What is left of the residuals could not cause an error of 1%, however it is amplified.
5. A run from other starting weights arrives at the same solution.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.display import Displayed, Grid
from layerscope.names import listed
from layerscope.network.network import Network
from layerscope.physics.conflicts import conflict_in
from layerscope.physics.estimates import Constant, Estimate
from layerscope.physics.fresh_residuals import FreshResiduals, TermResidual
from layerscope.physics.linear_analysis import LinearAnalysis
from layerscope.physics.row_misfit import exceeds_given_noise, systematic_misfit
from layerscope.physics.second_start import Solved, second_start
from layerscope.physics.terms import Terms
from layerscope.spelling import significant
from layerscope.training.examples import Examples

HEADLINES = {
    "good": "The solution is good.",
    "holds": "The terms hold.",
    "violated": "A term does not hold.",
    "unsolved": "The equations are not solved.",
    "contradicted": "The rows contradict the law.",
    "open": "The solution is left open.",
    "uncertain": "The solution is not confirmed.",
}
_MOST_MEAN, _MOST_WORST = 0.003, 0.05
_OF_A_BOUND = 0.01
_MOST_ERROR = 0.005
"""Half of the 1% that is promised, since each measure of the error is only an estimate."""
_MOST_MISFIT, _MOST_FROM_NOISE = 0.007, 0.1
_MOST_GAIN = 30_000
_SHIFT = 0.03
"""The other start's constants differ by what moves the terms this much, and have to come back."""


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    status: str
    """One of `HEADLINES`. Bounds and trends, which define no solution, hold or are violated."""
    reason: str
    terms: list[TermResidual]
    estimate: Estimate | None = None
    error: float | None = None
    """Of a good solution: about how far it is from the exact one, as a share of its spread."""

    @property
    def good(self) -> bool:
        return self.status in ("good", "holds")

    @property
    def headline(self) -> str:
        return HEADLINES[self.status]

    @property
    def constants(self) -> dict[str, Constant]:
        return self.estimate.constants if self.estimate else {}

    def holds(self, term: TermResidual) -> bool:
        """An equation is never said to hold beside a solution that cannot be trusted."""
        return self.good or (self.status == "violated" and _bound_holds(term))

    def __str__(self) -> str:
        constants = [f"{name} = {each}" for name, each in self.constants.items()]
        return "\n".join([f"{self.headline} {self.reason}", *constants])

    def display(self) -> list[str | Grid]:
        rows = [[t.formula, significant(t.mean, 2), significant(t.worst, 2)] for t in self.terms]
        return [*str(self).splitlines(), Grid(["term", "mean residual", "worst"], rows)]

    def as_values(self) -> dict[str, Any]:
        return {
            "verdict": {
                "status": self.status,
                "good": self.good,
                "text": f"{self.headline} {self.reason}",
                "error": self.error,
            },
            **(self.estimate.as_values() if self.estimate else {"constants": {}}),
        }


def verdict_on_bounds(terms: Terms, network: Network) -> Verdict:
    residuals = FreshResiduals(terms, network, np.empty(0)).of_terms()
    if broken := [each for each in residuals if not _bound_holds(each)]:
        return Verdict("violated", _worst_place(broken), residuals)
    return Verdict("holds", "They were checked at fresh points over the whole range.", residuals)


def _bound_holds(term: TermResidual) -> bool:
    return term.mean <= _OF_A_BOUND and term.worst <= _MOST_WORST


def verdict_on_solution(
    terms: Terms,
    solved: Solved,
    rows: Examples | None,
    noise: float | None,
    seed: int,
    go_on: Callable[[], None] | None = None,
) -> Verdict:
    """`noise` is the variance of a row of weight 1, if a σ column gives it."""
    fresh = FreshResiduals(terms, solved.network, solved.constants)
    residuals = fresh.of_terms()
    if np.isnan(solved.constants).any():
        return Verdict("unsolved", "Training has not begun.", residuals)
    with np.errstate(all="ignore"):
        return _Judge(fresh, residuals, solved, rows, noise, seed, go_on).verdict()


@dataclass
class _Judge:
    fresh: FreshResiduals
    residuals: list[TermResidual]
    solved: Solved
    rows: Examples | None
    noise: float | None
    seed: int
    go_on: Callable[[], None] | None

    def verdict(self) -> Verdict:
        solved, terms = self.solved, self.fresh.terms
        # The analysis needs a minimum of the very cost that it differentiates. So the result of
        # another optimizer is judged by its distance from one.
        reference = solved if solved.round else self._other_start(solved, 1)
        local = LinearAnalysis(self.fresh, reference, self.rows, self.noise, self.go_on)
        estimate = _moved(local.estimate, solved.constants)
        found = Verdict("good", "", self.residuals, estimate)
        judged = self.residuals
        if reference is not solved:
            judged = FreshResiduals(terms, reference.network, reference.constants).of_terms()
        enforced = [each for each, w in zip(judged, terms.weights, strict=True) if w]
        failing = [t for t in enforced if not (t.mean <= _MOST_MEAN and t.worst <= _MOST_WORST)]
        if self.fresh.is_zero and not any(each.mean > _MOST_MEAN for each in enforced):
            return replace(found, status="open", reason=_ZERO)
        if failing:
            reason = f"{_worst_place(failing)} {_UNSOLVED}"
            if conflict := conflict_in(terms):
                reason = f"{conflict} A network cannot jump, so smooth one of them there."
            return replace(found, status="unsolved", reason=reason)
        if how := self._contradiction(reference, estimate):
            return replace(found, status="contradicted", reason=how)
        if how := self._openness(local, estimate):
            return replace(found, status="open", reason=how)
        error = max(local.correction, local.bound)
        if not error <= _MOST_ERROR:
            reason = (
                f"The residuals are small, but here they could cause an error of {_percent(error)}."
            )
            return replace(found, status="uncertain", reason=f"{reason} {_UNSOLVED}")
        if reference is not solved:
            if not (apart := self._apart(reference, solved)) <= 1.6 * _MOST_ERROR:
                reason = (
                    f"A run of Levenberg–Marquardt meets the terms, and ends {_percent(apart)} "
                    "away. Train further, or use that optimizer."
                )
                return replace(found, status="unsolved", reason=reason)
            error = max(error, apart)
        return self._confirmed(replace(found, error=error), reference, local)

    def _confirmed(self, found: Verdict, reference: Solved, local: LinearAnalysis) -> Verdict:
        """By other starts. One that fails to solve it says nothing, so a second follows."""
        assert found.estimate is not None
        terms, shifts = self.fresh.terms, _SHIFT * local.units * min(1, self.fresh.sizes.min())
        for number in (2, 3):
            shifted = replace(reference, constants=reference.constants + (-1) ** number * shifts)
            other = self._other_start(shifted, number, until_near=reference)
            if (apart := self._apart(other, reference)) <= _MOST_ERROR:
                return self._good(found, local)
            residuals = FreshResiduals(terms, other.network, other.constants).of_terms()
            if all(each.mean <= _MOST_MEAN / 10 for each in residuals) and self._fits_as_well(
                other, reference
            ):
                moved = np.abs(other.constants - reference.constants) > shifts / 10
                constants = {
                    name: replace(each, error=None) if lost else each
                    for (name, each), lost in zip(found.constants.items(), moved, strict=True)
                }
                reason = (
                    f"A run from other starting weights meets the terms as well, and ends "
                    f"{_percent(apart)} away. Add a condition that picks one solution."
                )
                estimate = replace(found.estimate, constants=constants)
                return Verdict("open", reason, self.residuals, estimate)
        reason = (
            f"Runs from other starting weights end {_percent(apart)} away, and fit less well. "
            "This solution may be right, but nothing confirms it."
        )
        return replace(found, status="uncertain", reason=reason, error=None)

    def _fits_as_well(self, other: Solved, reference: Solved) -> bool:
        if (rows := self.rows) is None:
            return True
        weights = 1 if rows.weights is None else rows.weights
        theirs, ours = (
            float((weights * np.square(each.network.predict(rows.x) - rows.t)).mean())
            for each in (other, reference)
        )
        return theirs < ours * (1 + 4 / rows.t.size) + 1e-10

    def _good(self, found: Verdict, local: LinearAnalysis) -> Verdict:
        error = found.error or 0.0
        reason = (
            "The terms hold at fresh points, and a run from other starting weights agrees. "
            f"The numerical error is about {_percent(error)} of the solution's spread, or less."
        )
        if local.from_noise > max(error, 1e-4):
            reason += f" The rows' noise leaves it uncertain by {_percent(local.from_noise)}."
        return replace(found, reason=reason)

    def _contradiction(self, reference: Solved, estimate: Estimate) -> str | None:
        if self.rows is None:
            return None
        otherwise = "the fit has missed a better solution"
        if exceeds_given_noise(estimate):
            return (
                f"χ²/N is {estimate.chi_squared_per_row:.3g}, where noise alone would give about "
                f"{estimate.degrees_of_freedom / estimate.residuals:.2g}. Either the law is wrong, "
                f"σ is too small, or {otherwise}."
            )
        fitted = estimate.residuals - estimate.degrees_of_freedom
        sizes = np.maximum(self.fresh.sizes, 1e-3 * self.rows.t.std(0))
        misfit = float((systematic_misfit(reference.network, self.rows, fitted) / sizes).max())
        if misfit > _MOST_MISFIT:
            return (
                f"They miss the solution by {_percent(misfit)} of its spread, in a pattern that "
                f"noise does not make. Either the law is wrong, or {otherwise}."
            )
        return None

    def _openness(self, local: LinearAnalysis, estimate: Estimate) -> str | None:
        given = "conditions" if self.rows is None else "rows and conditions"
        if names := estimate.undetermined:
            quoted = listed(f"“{name}”" for name in names)
            if len(names) == 1:
                return f"The {given} do not determine {quoted}."
            return f"The {given} cannot tell these constants apart, or determine them: {quoted}."
        if not local.gain <= _MOST_GAIN:
            return (
                f"Other functions meet the terms just as well. Either the {given} are too few, or "
                "the problem is chaotic or unstable over this range."
            )
        if not local.from_noise <= _MOST_FROM_NOISE:
            return f"The rows' noise leaves it uncertain by {_percent(local.from_noise)}."
        return None

    def _other_start(self, like: Solved, number: int, until_near: Solved | None = None) -> Solved:
        def agrees(other: Solved) -> bool:
            if self.go_on:
                self.go_on()
            return until_near is not None and self._apart(other, until_near, 8) < _MOST_ERROR / 2

        seed = (self.seed + 1000 * number) % 2**32
        return second_start(self.fresh.terms, like, self.rows, seed, agrees, self.go_on)

    def _apart(self, other: Solved, solved: Solved, every: int = 1) -> float:
        x = self.fresh.terms.preparation.encode(self.fresh.points[::every])
        own = solved.network.predict(x)
        misses = other.network.predict(x) - (own.mean(0) if own.ndim > 2 else own)
        return float((np.sqrt(np.square(misses).mean(0)) / self.fresh.sizes).max())


def _moved(estimate: Estimate, values: Array) -> Estimate:
    """To the run's own values. If they are not the best ones, the gap adds to their errors."""
    constants = {
        name: Constant(
            value, None if best.error is None else float(np.hypot(best.error, value - best.value))
        )
        for (name, best), value in zip(estimate.constants.items(), values.tolist(), strict=True)
    }
    return replace(estimate, constants=constants)


_ZERO = (
    "It is zero everywhere, which meets the terms. To find another, fix its size with a condition, "
    "such as its value at one point."
)
_UNSOLVED = "Train further, or try more nodes or a shorter range. The terms may also conflict."


def _worst_place(failing: list[TermResidual]) -> str:
    term = max(failing, key=lambda each: np.nan_to_num(each.worst, nan=np.inf))
    if np.isnan(term.worst):
        return f"{term.formula} has no value anywhere."
    place = listed((f"{name} = {value:.4g}" for name, value in term.where.items()), 4)
    return (
        f"{term.formula} is off by {_percent(term.mean)} on average, and by "
        f"{_percent(term.worst)} at {place}."
    )


def _percent(share: float) -> str:
    if not share < 10:
        return "over 1,000%"
    return f"{np.format_float_positional(100 * max(share, 1e-9), 2, fractional=False, trim='-')}%"
