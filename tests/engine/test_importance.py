"""Permutation importance against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association, crosstab

import layerscope as ls
from layerscope.analysis.importance import importance

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(RNG.normal(size=(6000, 3)) * [1, 10, 1], columns=["a", "b", "idle"])
ROWS["kind"] = RNG.choice(["p", "q", "r"], len(ROWS))
LINEAR = {"target": "y", "hidden": [], "optimizer": "lm", "l2": 0, "ensemble": 1, "epochs": 8}


def values(found):
    return {each["name"]: each["value"] for each in found["importance"]}


def test_a_term_of_an_exact_fit_matters_by_root_two_times_its_deviation():
    step = ROWS.kind.map({"p": -1, "q": 0, "r": 1})
    project = ls.train(ROWS.assign(y=3 * ROWS.a - 0.2 * ROWS.b + step), **LINEAR)
    found = ls.explain(project)
    expected = {"a": 3 * 2**0.5, "b": 2 * 2**0.5, "kind": (4 / 3) ** 0.5, "idle": 0}
    assert list(values(found)) == list(expected)
    assert values(found) == pytest.approx(expected, rel=0.05, abs=1e-3)
    assert 0 < found["importance"][0]["spread"] < 0.2
    assert (found["shuffling"]["part"], found["shuffling"]["rows"]) == ("validation", 900)
    assert found["correlated"] == []
    assert found == ls.explain(project) == ls.explain(project.model)


def test_a_derived_input_follows_its_columns():
    project = ls.train(ROWS.assign(y=ROWS.a * ROWS.b), derived="a*b", **LINEAR)
    expected = {"a": 10 * 2**0.5, "b": 10 * 2**0.5, "kind": 0, "idle": 0}
    assert values(ls.explain(project)) == pytest.approx(expected, rel=0.1, abs=1e-3)


def test_several_targets_count_in_their_own_deviations():
    project = ls.train(ROWS.assign(y=ROWS.a, z=1000 * ROWS.b), **LINEAR | {"target": ["y", "z"]})
    expected = {"a": 1, "b": 1, "kind": 0, "idle": 0}
    assert values(ls.explain(project)) == pytest.approx(expected, abs=0.05)


def test_without_rows_it_is_the_change_over_random_inputs(tmp_path):
    network = ls.Network(3, [ls.Layer(1)])
    network.weights[0] = [[1], [-4], [0]]
    ls.export(network, tmp_path / "m.onnx")
    found = ls.explain(tmp_path / "m.onnx")
    # Two even draws between −3 and 3 differ by √6 in the root mean square.
    assert values(found) == pytest.approx({"x2": 4 * 6**0.5, "x1": 6**0.5, "x3": 0}, rel=0.03)
    assert "random inputs" in found["shuffling"]["remarks"][0]

    table = ROWS[["a", "b", "idle"]].assign(y=ROWS.a - 4 * ROWS.b)
    found = ls.explain(tmp_path / "m.onnx", table, target="y")
    assert values(found) == pytest.approx({"b": 40 * 2**0.5, "a": 2**0.5, "idle": 0}, rel=0.05)


@pytest.mark.parametrize(("shares", "part"), [((70, 15, 15), "validation"), ((85, 0, 15), "train")])
def test_test_rows_stay_out(shares, part):
    project = ls.open_project(ROWS[:200].assign(y=ROWS.a), target="y", shares=shares)
    before = ls.explain(project)
    for name in ("a", "b", "y"):
        project.dataset.table[name].values.flags.writeable = True
        project.dataset.table[name].values[project.dataset.rows["test"]] = 1e6
    assert project.dataset.raw_inputs(project.dataset.rows["test"]).max() == 1e6
    assert ls.explain(project) == before
    assert before["shuffling"]["part"] == part
    assert not project.dataset.holdout.test_seen


def test_correlated_numbers_and_categories_are_pointed_out():
    rows, rng = ROWS[:1000], np.random.default_rng(1)
    table = rows.assign(
        twin=-rows.a + 0.3 * rng.normal(size=1000),
        alias=rows.kind.where(rng.random(1000) < 0.92, "p"),
        side=np.where(rows.b > 3, "high", np.where(rows.b < -3, "low", "middle")),
        y=rng.normal(size=1000),
    )
    project = ls.open_project(table, target="y")
    train = table.iloc[project.dataset.rows["train"]]
    expected = {
        ("a", "twin"): -train.a.corr(train.twin),
        ("kind", "alias"): association(crosstab(train.kind, train.alias).count),
        ("b", "side"): train.groupby("side").b.transform("mean").std() / train.b.std(),
    }
    found = {tuple(each["names"]): each["strength"] for each in ls.explain(project)["correlated"]}
    assert found == pytest.approx(expected, rel=1e-4)


def test_many_rows_are_sampled_and_it_says_so():
    project = ls.open_project(ROWS.assign(y=ROWS.a), shares=(10, 90, 0), **LINEAR)
    found = importance(project.model, project.dataset)
    assert found.rows_in_words == "2,000 of 5,400 validation rows"


def test_outputs_that_are_no_probabilities_are_judged_by_their_errors():
    table = ROWS[:2000].assign(y=np.where(ROWS.a[:2000] > 0, "up", "down"))
    project = ls.train(table, output_activation="linear", loss="mse", **LINEAR)
    found = importance(project.model, project.dataset)
    assert found.measure == "rise in error rate when shuffled"
    assert (found.inputs[0].name, found.inputs[0].value) == ("a", pytest.approx(0.5, abs=0.06))
