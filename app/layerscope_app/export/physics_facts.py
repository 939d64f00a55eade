"""The terms, the constants and the verdict, for the report and the command line. No Qt."""

from dataclasses import asdict
from itertools import combinations
from typing import Any

from layerscope.names import listed
from layerscope.physics.estimates import Constant
from layerscope.physics.verdict import Verdict
from layerscope.project.project import Project
from layerscope.training.history import TERM
from layerscope_app.words import significant

RESIDUALS = (
    "The residuals are at fresh points. One of 0.01 is what an error of 1% of the solution's "
    "spread would cause."
)


def physics_facts(project: Project, verdict: Verdict | None) -> dict[str, Any]:
    """Without a verdict, nothing is said to hold and the constants have no errors."""
    state, terms = project.state, []
    kept = state.kept_epoch or state.epoch
    for term in project.setup.physics.terms:
        curve = state.history.curve(TERM + term.formula)
        terms.append({**asdict(term), "value": float(curve[kept - 1]) if len(curve) else None})
    if not terms:
        return {"physics": []}
    constants = {name: {"value": v, "error": None} for name, v in project.constants.items()}
    if verdict is None:
        return {"physics": terms, "verdict": None, "constants": constants}
    for facts, residual in zip(terms, verdict.terms, strict=True):
        facts |= {**asdict(residual), "holds": verdict.holds(residual)}
    found = {"physics": terms, **verdict.as_values()}
    return found | {"constants": found["constants"] or constants}


def term_cells(term: dict[str, Any]) -> tuple[str, ...]:
    """Its formula, its worst place, its mean and worst residual, and whether it holds."""
    place = listed((f"{name} = {value:.4g}" for name, value in term["where"].items()), 4)
    residuals = (significant(term[name], 2) for name in ("mean", "worst"))
    return (
        term["formula"],
        place if term["worst"] else "",
        *residuals,
        "holds" if term["holds"] else "",
    )


def constants_in_words(facts: dict[str, Any]) -> list[str]:
    """A line for each constant, one for their correlations, and one for χ²/N."""
    constants = facts["constants"]
    if "correlations" not in facts:  # no errors were estimated
        return [f"{name} = {significant(each['value'], 4)}" for name, each in constants.items()]
    lines = [f"{name} = {Constant(**each)}" for name, each in constants.items()]
    determined = [name for name, each in constants.items() if each["error"] is not None]
    pairs = [(facts["correlations"][a][b], a, b) for a, b in combinations(determined, 2)]
    if pairs:
        pairs.sort(key=lambda pair: -abs(pair[0]))
        lines.append(
            f"Correlations: {listed((f'{a} with {b} {r:+.3f}' for r, a, b in pairs), 10)}."
        )
    freedom = facts["degrees_of_freedom"]
    if facts["chi_squared"] is not None:
        lines.append(
            f"χ²/N = {significant(facts['chi_squared_per_row'], 3)}, with {freedom:.0f} degrees "
            "of freedom. σ is taken as absolute."
        )
    elif determined and freedom:
        lines.append("There is no σ column, so the errors take the noise from the residuals.")
    return lines
