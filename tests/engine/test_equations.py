"""Solving equations, measuring constants, and the verdict on both."""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import curve_fit

import layerscope as ls

_spec = importlib.util.spec_from_file_location(
    "equation_problems", Path(__file__).parents[1] / "benchmarks" / "equation_problems.py"
)
problems = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(problems)

EVERY = {
    each.name: each
    for each in (*problems.TARGETS, *problems.UNITS, *problems.OTHERS, *problems.UNTUNED)
}
QUICK = {
    "pair, milliseconds and unlike sizes": "good",
    "predator and prey": "good",
    "heat": "good",
    "decay constant of 1e-07": "good",
    "straight line from two rows": "good",
    "robin condition": "good",
    "box's second energy level": "good",
    "second order, one condition": "open",
    "eigenfunction, no normalisation": "open",
    "slightly contradictory conditions": "unsolved",
    "first-order law, second-order rows": "contradicted",
}
SPRING = {"physics": "d(x,t,2) + g*d(x,t) + k*x = 0", "constant": ["g", "k"], "target": "x"}


@pytest.mark.parametrize("name", EVERY)
def test_the_error_and_the_verdict(name, stress):
    if not (stress or name in QUICK):
        pytest.skip("with --stress")
    problem = EVERY[name]
    settings = {"target": problem.targets, "range": problem.ranges, "physics": problem.physics}
    settings["constant"] = problem.constants
    if problem.rows:
        project = ls.train(pd.DataFrame(problem.rows()), sigma=problem.sigma or (), **settings)
    else:
        project = ls.solve(**settings)
    verdict = ls.verdict(project)
    assert verdict.status == QUICK.get(name, verdict.status)
    assert problem.expect in ("either", "good" if verdict.good else "not good")
    if verdict.good:
        predicted = project.model.outputs(problems.check_points(problem))
        assert problems.solution_error(problem, predicted) < (problem.goal or 0.01)
        if problem.true_constants:
            assert problems.constant_error(problem, project.constants) < (problem.goal or 0.02)


def test_a_solution_that_starts_small_is_not_lost_to_zero():
    project = ls.solve("y", "t=0:10", physics=["d(y,t) = y*(1 - y)", "y = 0.01 at t=0"])
    t = np.linspace(0, 10, 50)
    assert_allclose(project.model.outputs(t[:, None])[:, 0], 1 / (1 + 99 * np.exp(-t)), atol=1e-4)


def test_a_collapsed_solution_is_not_called_good():
    project = ls.solve("y", "t=0:15", physics=["d(y,t) = y*(1 - y)", "y = 0.001 at t=0"], epochs=40)
    assert project.model.outputs([[15.0]]).item() < 0.1
    assert not ls.verdict(project).good


def damped(t, g, k, a, b):
    w = np.sqrt(k - g**2 / 4)
    return np.exp(-g * t / 2) * (a * np.cos(w * t) + b * np.sin(w * t))


@pytest.mark.parametrize("given", [True, False])
def test_constants_and_errors_are_those_of_a_fit_to_the_closed_form(given):
    t = np.linspace(0, 10, 60)
    sigma = 0.03 + 0.004 * t * given
    x = damped(t, 0.4, 4, 1, 0.1) + np.random.default_rng(1).normal(0, sigma)
    table = pd.DataFrame({"t": t, "x": x, "sigma": sigma})
    verdict = ls.verdict(ls.train(table, sigma="sigma" if given else (), **SPRING))
    best, covariance = curve_fit(damped, t, x, (0.4, 4, 1, 0), sigma, absolute_sigma=given)
    errors = np.sqrt(np.diag(covariance))
    assert verdict.good
    for found, value, error in zip(verdict.constants.values(), best, errors, strict=False):
        assert found.value == pytest.approx(value, abs=0.05 * error)
        assert found.error == pytest.approx(error, rel=0.02)
    correlation = covariance[0, 1] / errors[0] / errors[1]
    assert verdict.estimate.correlations[0, 1] == pytest.approx(correlation, abs=0.02)
    assert verdict.estimate.degrees_of_freedom == pytest.approx(56, abs=0.2)
    if given:
        chi_squared = np.square((x - damped(t, *best)) / sigma).mean()
        assert verdict.estimate.chi_squared_per_row == pytest.approx(chi_squared, rel=0.01)


def test_value_and_error_hold_the_truth_two_times_in_three(stress):
    if not stress:
        pytest.skip("with --stress")
    tables, t, held, good = 100, np.linspace(0, 8, 30), 0, 0
    for seed in range(tables):
        n = 50 * np.exp(-0.3 * t) + np.random.default_rng(seed).normal(0, 1, len(t))
        table = pd.DataFrame({"t": t, "n": n})
        verdict = ls.verdict(ls.train(table, target="n", physics="d(n,t) = -k*n", constant="k"))
        held += abs(verdict.constants["k"].value - 0.3) < verdict.constants["k"].error
        good += verdict.good
    print(f"held {held} of {tables}, and {good} were good")
    assert abs(held - 0.68 * tables) < 2.5 * np.sqrt(0.68 * 0.32 * tables)
    assert good >= 0.97 * tables


def test_a_plain_law_needs_no_start_in_any_units():
    t = np.linspace(0, 4e-6, 40)
    y = 3e8 * np.exp(-((t - 2.5e-6) ** 2) / (2 * 4e-7**2)) + 2e7
    law = "y = a*exp(-(t - m)^2/(2*s^2)) + b"
    project = ls.train(pd.DataFrame({"t": t, "y": y}), target="y", physics=law, constant=[*"amsb"])
    assert_allclose(list(project.constants.values()), [3e8, 2.5e-6, 4e-7, 2e7], rtol=1e-4)


@pytest.mark.parametrize(
    ("law", "lost"), [("y = a*b*x + c", ["a", "b"]), ("a*d(y,x) + b*x*0 = c + b", ["a", "b", "c"])]
)
def test_constants_that_cannot_be_told_apart_are_named(law, lost):
    x = np.linspace(0, 1, 20)
    table = pd.DataFrame({"x": x, "y": 6 * x + 1 + np.random.default_rng(0).normal(0, 0.02, 20)})
    verdict = ls.verdict(ls.train(table, target="y", physics=law, constant=[*"abc"]))
    assert (verdict.status, verdict.estimate.undetermined) == ("open", lost)
    assert "“a”, “b”" in verdict.reason


@pytest.mark.parametrize(("start", "level"), [(None, 1), (45, 2), (230, 5)])
def test_a_start_picks_the_energy_level(start, level):
    physics = ["-d(u,x,2) = E*u", "u = 0 at x=0", "u = 0 at x=1", "d(u,x) = 1 at x=0"]
    project = ls.solve("u", "x=0:1", physics=physics, constant={"E": start})
    assert project.constants["E"] == pytest.approx((level * np.pi) ** 2, rel=1e-6)


@pytest.mark.parametrize("ensemble", [1, 2])
def test_a_run_repeats_across_a_save_and_a_rewind(tmp_path, ensemble):
    t = np.linspace(0, 10, 40)
    table = pd.DataFrame({"t": t, "x": damped(t, 0.4, 4, 1, 0) + 0.02 * np.sin(999 * t)})
    whole = ls.train(table, epochs=30, ensemble=ensemble, **SPRING)
    ls.save(whole.rewound(13), tmp_path / "a.layerscope")
    resumed = ls.train(tmp_path / "a.layerscope")
    assert_array_equal(resumed.state.parameters, whole.state.parameters)
    assert resumed.constants == whole.constants


@pytest.mark.parametrize(
    ("physics", "constant"),
    [(["d(y,t) = -k*y", "y = 1 at t=0"], ["k"]), (["d(y,t,2) = 0", "y = 3 at t=0"], [])],
)
def test_a_flat_solution_does_not_hide_that_there_are_others(physics, constant):
    verdict = ls.verdict(ls.solve("y", "t=0:5", physics=physics, constant=constant))
    assert (verdict.status, verdict.estimate.undetermined) == ("open", constant)


def test_a_poor_minimum_is_left_for_other_weights():
    blasius = [
        "2*d(f,x,3) + f*d(f,x,2) = 0",
        "f = 0 at x=0",
        "d(f,x) = 0 at x=0",
        "d(f,x) = 1 at x=8",
    ]
    project = ls.solve("f", "x=0:8", physics=blasius)
    assert project.model.outputs([[8.0]]).item() == pytest.approx(8 - 1.7208, abs=1e-3)


def test_a_target_that_spans_decades_is_solved_as_its_logarithm():
    project = ls.solve("y", "t=0:20", physics=["d(y,t) = y", "y = 1 at t=0"], log="y")
    assert_allclose(project.model.outputs([[1.0], [20.0]])[:, 0], np.exp([1, 20]), rtol=1e-4)


def test_conditions_that_conflict_at_a_corner_are_named():
    physics = ["d(u,t) = d(u,x,2)", "u = 1 at t=0", "u = 0 at x=0", "u = 1 at x=1"]
    verdict = ls.verdict(ls.solve("u", ["x=0:1", "t=0:1"], physics=physics, epochs=5))
    assert (
        "u = 1 at t=0 and u = 0 at x=0 ask for different values at x = 0, t = 0" in verdict.reason
    )


@pytest.mark.parametrize(("ends", "reason"), [("0:1e308", "lie within"), ("0:1e-300", "too short")])
def test_a_range_that_would_overflow_is_refused(ends, reason):
    with pytest.raises(ls.LayerscopeError, match=reason):
        ls.solve("u", f"x={ends}", physics="d(u,x,2) = u", epochs=1)


def test_a_huge_coefficient_still_gives_finite_weights():
    project = ls.solve("u", "x=0:1", physics="d(u,x,2) = 1e300*u", hidden=[3], epochs=1)
    assert np.isfinite(project.model.network.parameters).all()


def test_a_constant_that_drops_out_of_its_term_is_not_determined():
    physics = ["d(u + k,x) = 1", "u = 0 at x=0"]
    project = ls.solve("u", "x=0:1", physics=physics, constant="k", hidden=[3], epochs=20)
    assert ls.verdict(project).constants["k"].error is None


def test_a_huge_start_of_a_constant_overflows_nothing():
    settings = {"constant": "k=3e300", "optimizer": "adam", "hidden": [3], "epochs": 2}
    project = ls.solve("u", "x=0:1", physics="u = k*exp(-x)", **settings)
    assert np.isfinite(project.model.network.parameters).all()
