"""Equations: errors and times beside DeepXDE, and whether each verdict is right.

The times include the verdict. Without DeepXDE installed, its columns are left out.
"""

import importlib.util
import time

import pandas as pd

import equation_problems as problems
import layerscope as ls
from deepxde_peer import PEERS


def solved(problem, seed=0):
    """The project, its verdict, its error and the seconds."""
    settings = {"target": problem.targets, "range": problem.ranges, "physics": problem.physics}
    settings |= {"constant": problem.constants, "seed": seed}
    if problem.sigma:
        settings["sigma"] = problem.sigma
    start = time.perf_counter()
    if problem.rows:
        project = ls.train(pd.DataFrame(problem.rows()), **settings)
    else:
        project = ls.solve(**settings)
    verdict = ls.verdict(project)
    seconds = time.perf_counter() - start
    error = float("nan")
    if problem.truth:
        predicted = project.model.outputs(problems.check_points(problem))
        error = problems.solution_error(problem, predicted)
    return project, verdict, error, seconds


def is_right(problem, verdict, error):
    if verdict.good:
        return problem.expect != "not good" and not error > 0.01
    return problem.expect != "good"


def targets():
    print(f"{'worst of three seeds':20}    error  seconds  good  DeepXDE's error  seconds   ratio")
    for problem in problems.TARGETS:
        projects, verdicts, errors, times = zip(
            *(solved(problem, seed) for seed in range(3)), strict=True
        )
        if problem.true_constants:
            errors = [problems.constant_error(problem, each.constants) for each in projects]
        line = f"{problem.name:20} {max(errors):8.0e} {max(times):8.1f}"
        line += f" {sum(each.good for each in verdicts):5}"
        if problem.name in PEERS and importlib.util.find_spec("deepxde"):
            error, seconds = PEERS[problem.name]()
            line += f" {error:16.0e} {seconds:8.0f} {max(times) / seconds:7.3f}"
        print(line, flush=True)


def verdicts():
    wrong = 0
    suite = [*problems.UNITS, *problems.OTHERS, *problems.UNTUNED]
    for problem in suite:
        _, verdict, error, seconds = solved(problem)
        remark = "" if is_right(problem, verdict, error) else "the wrong verdict"
        wrong += bool(remark)
        print(
            f"{problem.name:50} {error:8.0e} {seconds:6.1f} s  {verdict.status} {remark}",
            flush=True,
        )
    print(f"Wrong verdicts: {wrong} of {len(suite)}")


def main():
    solved(problems.OTHERS[0])  # the first solution imports SciPy
    targets()
    verdicts()
