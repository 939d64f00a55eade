"""Equations from the command line and from Python, and what can be done with their projects."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

import layerscope as ls
from layerscope_app.cli.main import main

RELEASED = Path(__file__).parents[1] / "engine" / "version-3-physics.layerscope"
ROD = ["--target", "u", "--range", "x=-1:1", "--physics", "-d(u,x,2)=2", "--physics", "u=0 at x=-1"]
FAR_END = ["--physics", "u = 0 at x=1"]
DECAY = ["--target", "n", "--sigma", "s", "--physics", "d(n,t) = -k*n", "--constant", "k"]


def output(*words):
    with redirect_stdout(io.StringIO()) as out:
        assert main(list(map(str, words))) == 0
    return out.getvalue()


def facts(*words):
    return json.loads(output(*words, "--json"))


@pytest.fixture(scope="module")
def rod(tmp_path_factory):
    path = tmp_path_factory.mktemp("rod") / "rod.layerscope"
    return path, facts("solve", *ROD, *FAR_END, "--out", path)


@pytest.fixture(scope="module")
def decay(tmp_path_factory):
    folder, t = tmp_path_factory.mktemp("decay"), np.linspace(0, 4, 30)
    n = 5 * np.exp(-0.3 * t) + np.random.default_rng(0).normal(0, 0.02, len(t))
    pd.DataFrame({"t": t, "n": n, "s": 0.02}).to_csv(folder / "decay.csv", index=False)
    path = folder / "decay.layerscope"
    return path, output("train", folder / "decay.csv", *DECAY, "--range", "t=0:12", "--out", path)


def test_solve_gives_a_verdict_and_a_project_that_predicts_and_exports(rod, tmp_path):
    path, report = rod
    assert report["verdict"]["status"] == "good"
    for term in report["physics"]:
        assert {"formula", "weight", "value"} < term.keys()
        assert term["holds"]
        assert term["mean"] <= term["worst"] < 1e-3
    x = np.array([[-1], [0.3], [1], [1.2]])
    output("export", path, tmp_path / "rod.onnx")
    for file in (path, tmp_path / "rod.onnx"):
        predicted = ls.load(file).predict(x)
        assert_allclose(predicted.u[:3], 1 - x[:3, 0] ** 2, atol=1e-4)
        assert list(predicted["flags"]) == ["", "", "", "outside the range of the equations: x"]
    assert facts("explain", path)["importance"][0]["name"] == "x"


def test_a_solved_project_rewinds_goes_on_and_keeps_runs(rod, tmp_path):
    out = tmp_path / "more.layerscope"
    report = facts("train", rod[0], "--rewind", 4, "--epochs", 2, "--keep-run", "a", "--out", out)
    assert report["epochs"] == 6
    assert ls.open_project(out, restore="a").state.epoch == 6
    assert "a" in output("runs", out).splitlines()[-1].split()


def test_no_term_holds_where_a_condition_is_missing():
    report = facts("solve", *ROD, "--epochs", 40)
    assert report["verdict"]["status"] == "open"
    assert [term["holds"] for term in report["physics"]] == [False, False]


def test_a_constant_is_as_curve_fit_finds_it(decay):
    path, summary = decay
    table = pd.read_csv(path.with_suffix(".csv"))
    (_, k), covariance = curve_fit(
        lambda t, a, k: a * np.exp(-k * t), table.t, table.n, sigma=table.s, absolute_sigma=True
    )
    report, error = facts("train", path, "--epochs", 0), covariance[1, 1] ** 0.5
    assert report["constants"] == {
        "k": {"value": pytest.approx(k, abs=error / 10), "error": pytest.approx(error, rel=0.05)}
    }
    assert report["split"]["rows"] == {"train": 30, "validation": 0, "test": 0}
    for words in (f"k = {k:.3f}"[:-1], "χ²/N = ", "Every row trains, since", "solution is good"):
        assert words in summary


def test_rows_within_the_range_are_not_flagged_even_without_the_data(decay, tmp_path):
    model = ls.load(decay[0])
    ls.save(model, tmp_path / "alone.layerscope")
    for each in (model, ls.load(tmp_path / "alone.layerscope")):
        flags = each.predict([[2], [11.9], [13]])["flags"]
        assert list(flags) == ["", "", "outside the range of the equations: t"]
    only_measured = ls.open_project(decay[0], physics_weight=0).model
    assert only_measured.predict([[11.9]])["flags"][0] == "outside the training range: t"


def test_the_report_has_the_verdict_and_the_constants(qapp, decay, tmp_path):
    output("export", decay[0], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "The solution is good." in page
    (line,) = (line for line in decay[1].splitlines() if line.startswith("k = "))
    assert f"fitted together with the weights: {line}" in page


@pytest.mark.parametrize(
    ("rows", "settings", "trains"),
    [
        (12, {"physics": "d(x,t) = -x"}, 12),
        (40, {"physics": "d(x,t) = -x"}, 28),
        (40, {"physics": "x = a*t", "constant": "a"}, 40),
        (40, {"physics": "x = a*t", "constant": "a", "shares": (50, 25, 25)}, 20),
        (10, {"physics": "d(x,t) ≤ 0"}, 7),
        (10, {"physics": "d(x,t) = 0 at t=0"}, 7),
    ],
)
def test_which_rows_train_is_the_same_for_a_table_and_a_built_in_set(rows, settings, trains):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(rows, 2)), columns=["t", "x"])
    own = ls.open_project(table, target="x", **settings)
    built_in = ls.open_project("oscillator", rows=rows, **settings)
    assert own.setup.train_rows == built_in.setup.train_rows == pytest.approx(trains, abs=1)


def test_one_row_is_an_initial_value():
    table, law = pd.DataFrame({"t": [0], "y": [2]}), "d(y,t) = -y"
    with pytest.raises(ls.LayerscopeError, match="--range t=0:10"):
        ls.train(table, target="y", physics=law)
    model = ls.fit(table, target="y", physics=law, range="t=0:3", epochs=40)
    assert model.predict([[2]]).y[0] == pytest.approx(2 * np.exp(-2), abs=1e-3)


def test_a_released_project_opens_whole_and_goes_on_under_either_optimizer():
    old = ls.open_project(RELEASED)
    assert_allclose(old.model.predict([[1], [5]]).x, [-0.0685843981, -0.2030024728])
    assert [len(curve) for curve in old.state.history.terms.values()] == [12, 12]
    further = ls.train(old, epochs=20)
    assert (further.state.epoch, further.setup.training.optimizer.name) == (32, "adam")
    before, solved = ls.verdict(old).terms[0].mean, ls.train(old, optimizer="lm")
    assert ls.verdict(solved).terms[0].mean < before / 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["solve"], "--target u --range x=0:1"),
        (["solve", *ROD[:4]], "Give the equations"),
        (["solve", *ROD[:4], "--physics", "d(u,x) = k*u"], "--constant k"),
        (["train", "oscillator", "--physics", "d(x,t) = g*x"], "--constant g"),
        (["train", "oscillator", "--physics", "d(x,t) = x", "--l2", "auto"], "suits no equation"),
        (["train", "ROD", "--test"], "needs rows"),
        (["train", "ROD", "--interval", "90"], "has none"),
        (["sweep", "ROD", "--hidden", "4", "--hidden", "8"], "has none"),
    ],
)
def test_a_refusal_says_why(rod, capsys, words, message):
    assert main([str(rod[0]) if word == "ROD" else word for word in words]) == 2
    assert message in capsys.readouterr().err


def test_python_refuses_clearly(rod):
    with pytest.raises(ls.LayerscopeError, match="no rows to score"):
        ls.scores(ls.open_project(rod[0]))
    for settings in ({"skip": "0:3"}, {"skip": (0, 3)}, {"cut": [(1, 1)]}):
        with pytest.raises(ls.LayerscopeError, match="is a list such as"):
            ls.train("sine", **settings)
