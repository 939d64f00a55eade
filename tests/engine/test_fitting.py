"""Splits, the preparation of columns, scores and predictions."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.formulas.parsing import parse
from layerscope.model.prediction import write_csv
from layerscope.opening import open_project


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b, kind = rng.uniform(0, 1, 300), rng.uniform(1, 2, 300), rng.choice(["p", "q"], 300)
    return pd.DataFrame({"a": a, "b": b, "kind": kind, "y": np.sin(4 * a) + b + (kind == "p")})


def test_only_training_rows_shape_the_model(frame):
    frame.loc[::9, "a"] = np.nan
    settings = {"target": "y", "epochs": 60, "derived": "a*b", "schedule_length": 2}
    plain = ls.train(frame, **settings)
    for part in ("validation", "test"):
        frame.loc[plain.dataset.rows[part][3]] = 1e9, 1e9, f"new in {part}", 1e9
    changed = ls.train(frame, **settings, keep=1e9)
    assert changed.setup.preparation.inputs == plain.setup.preparation.inputs
    assert changed.setup.preparation.targets == plain.setup.preparation.targets
    assert_array_equal(changed.state.parameters, plain.state.parameters)
    assert plain.state.history.rate[-1] < 0.02


def test_scaling_gaps_and_categories(frame):
    frame["same"] = 14.62
    frame.loc[::7, ["a", "kind"]] = None
    frame.loc[5, "y"] = None
    dataset = open_project(frame, target="y", use="same", log="b").dataset
    x, rows = dataset.examples("train", "float64").x, frame.iloc[dataset.rows["train"]]
    assert_allclose(x[:, 0], ((rows.a - rows.a.mean()) / rows.a.std(ddof=0)).fillna(0), atol=1e-12)
    assert_allclose(x[:, 1], (np.log(rows.b) - np.log(rows.b).mean()) / np.log(rows.b).std(ddof=0))
    assert_array_equal(x[:, 2:5].T, [rows.kind == "p", rows.kind == "q", rows.kind.isna()])
    assert not x[:, 5].any()
    assert dataset.notices == ["Rows left out because they have no target: 1."]


def test_units_do_not_matter(frame):
    def r2(table):
        return ls.scores(ls.train(table, target="y", epochs=80))["validation"]["R²"].value

    plain = r2(frame)
    assert plain > 0.99
    assert r2(
        frame.assign(a=frame.a * 1e-15, b=frame.b * 1e-15, y=frame.y * 1e-15)
    ) == pytest.approx(plain, abs=1e-3)
    assert r2(frame.assign(a=frame.a + 1e9, y=frame.y + 1e9)) == pytest.approx(plain, abs=1e-3)


def test_a_random_split_is_stratified_and_keeps_twins_together(frame):
    frame["kind"] = np.where(np.arange(300) < 40, "p", "q")
    part = open_project(frame, target="kind").dataset.split.part
    assert (list(np.bincount(part[:40])), list(np.bincount(part))) == ([28, 6, 6], [210, 45, 45])
    part = open_project(pd.concat([frame, frame]), target="y", seed=5).dataset.split.part
    assert_array_equal(part[:300], part[300:])


def test_splits_in_order_and_by_group_report_twins(frame):
    dataset = open_project(pd.concat([frame, frame[:7]]), target="y", split_by="order").dataset
    assert (np.diff(dataset.split.part) >= 0).all()
    assert "repeat a training row: 7" in dataset.notices[0]
    dataset = open_project(frame.assign(run=np.arange(300) % 20), target="y", group="run").dataset
    assert (dataset.split.part.reshape(15, 20) == dataset.split.part[:20]).all()
    assert list(np.bincount(dataset.split.part[:20])) == [14, 3, 3]
    assert "run" not in dataset.usage.inputs


@pytest.mark.parametrize("log", [(), ("y",)])
def test_sigma_gives_the_weighted_least_squares_line(log):
    rng = np.random.default_rng(0)
    x, sigma = rng.uniform(0, 1, 200), rng.uniform(0.1, 3, 200)
    y = 50 + 30 * x + sigma * rng.normal(size=200)
    table = pd.DataFrame({"x": x, "y": y, "s": sigma})
    settings = {
        "hidden": [],
        "batch_size": None,
        "optimizer": "momentum",
        "dtype": "float64",
        "schedule": "constant",
    }
    project = ls.train(
        table, target="y", sigma="s", log=log, shares=(100, 0, 0), epochs=900, **settings
    )
    line = np.polyval(np.polyfit(x, np.log(y) if log else y, 1, w=(y if log else 1) / sigma), x)
    expected = np.exp(line) if log else line
    assert_allclose(project.model.predict(table[["x"]]).y, expected, rtol=1e-8)
    chi = ls.scores(project)["train"]["χ²/N"]
    assert (chi.value, chi.linear) == pytest.approx(
        [(((expected - y) / sigma) ** 2).mean()] * 2, rel=1e-6
    )


@pytest.mark.parametrize(("bad", "said"), [(0, "0"), (-1, "-1"), (None, "missing")])
def test_a_bad_sigma_is_refused_with_its_row(frame, bad, said):
    frame["s"] = 1.0
    frame.loc[41, "s"] = bad
    with pytest.raises(ls.LayerscopeError, match=f"row 42 it is {said}"):
        open_project(frame, target="y", sigma="s")


def test_scores_equal_their_definitions(frame):
    project = ls.train(frame, target="y", epochs=2)
    train, held = (frame.iloc[project.dataset.rows[part]] for part in ("train", "validation"))
    error, found = (
        project.model.predict(held).y.to_numpy() - held.y,
        ls.scores(project)["validation"],
    )
    assert found.rows == 45
    assert found["RMSE"].value == pytest.approx(np.sqrt((error**2).mean()), rel=1e-5)
    assert found["R²"].value == pytest.approx(1 - (error**2).mean() / held.y.var(ddof=0), rel=1e-5)
    assert found["MAE"].constant == pytest.approx((held.y - train.y.mean()).abs().mean())
    design = [np.column_stack([t.a, t.b, t.kind == "p", np.ones(len(t))]) for t in (train, held)]
    line = design[1] @ np.linalg.lstsq(design[0], train.y)[0]
    assert found["MAE"].linear == pytest.approx((held.y - line).abs().mean(), rel=1e-5)
    assert found["MAE"].high - found["MAE"].low == pytest.approx(
        2 * 1.96 * error.abs().sem(), rel=0.2
    )
    assert not project.dataset.holdout.test_seen


def test_class_scores_equal_their_definitions(frame):
    frame["y"] = pd.cut(frame.y, 3, labels=["low", "mid", "top"])
    project = ls.train(frame, target="y", epochs=2)
    held = frame.iloc[project.dataset.rows["test"]]
    predictions, found = project.model.predict(held), ls.scores(project, test=True)["test"]
    counts = np.array(
        [
            [((held.y.to_numpy() == a) & (predictions.y == b)).sum() for b in held.y.cat.categories]
            for a in held.y.cat.categories
        ]
    )
    assert found.confusion == counts.tolist()
    assert found["accuracy"].value == pytest.approx(counts.trace() / 45, abs=0.02)
    assert found["recall"].value == pytest.approx((counts.diagonal() / counts.sum(1)).mean())
    assert_allclose(predictions.iloc[:, 1:4].sum(axis=1), 1)
    assert project.dataset.holdout.test_seen


def test_columns_match_by_name_and_odd_rows_are_flagged(frame, tmp_path):
    frame.to_csv(tmp_path / "train.csv", index=False, encoding="utf-8-sig")
    model = ls.fit(tmp_path / "train.csv", target="y", epochs=5, missing=-200)
    (tmp_path / "new.csv").write_text("KIND;B;note;A\nP;1,5;x;0,5\nr;9;y;0,5\nq;1,5;z;-200\n")
    found = model.predict(tmp_path / "new.csv")
    alone = model.predict(pd.DataFrame({"a": [0.5], "b": [1.5], "kind": ["p"]}))
    assert found.y[0] == pytest.approx(alone.y[0], rel=1e-14)
    assert list(found["flags"]) == [
        "",
        "outside the training range: b; unseen category: kind",
        "gap filled: a",
    ]
    with pytest.raises(ls.LayerscopeError, match="needs “a”"):
        model.predict(frame.drop(columns="a"))


def test_a_table_without_names_matches_by_position(frame, tmp_path):
    frame[["y", "a", "b"]].to_csv(tmp_path / "train.csv", index=False, header=False)
    frame[["a", "b"]].to_csv(tmp_path / "new.csv", index=False, header=False)
    model = ls.fit(tmp_path / "train.csv", target=1, epochs=1)
    assert model.predict(tmp_path / "new.csv").equals(model.predict(tmp_path / "train.csv"))


def test_written_text_stays_text_and_numbers_keep_their_digits():
    file = io.StringIO()
    write_csv(pd.DataFrame({"=cmd()": ["+x", "-1", "@a,b"], "p": [0.1 + 0.2, -1e-300, 2.0]}), file)
    assert file.getvalue() == "'=cmd(),p\n'+x,0.30000000000000004\n-1,-1e-300\n\"'@a,b\",2.0\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-a^2", -4),
        ("2^a^3", 256),
        ("1 - a - 3", -4),
        ('"b c" / a * 2', 5),
        ("SIN(pi/A)", 1),
        ("a**-1", 0.5),
    ],
)
def test_formulas(text, value):
    assert parse(text, ["a", "b c"])(np.array([[2.0, 5.0]])) == pytest.approx([value])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a +", "character 4"),
        ("(a", "closing"),
        ("a b", "a ▸b"),
        ("exit()", "not a number input"),
        ("(" * 400, "nests"),
        ("a" * 1001, "1,000"),
    ],
)
def test_a_formulas_mistake_is_pointed_out(text, message):
    with pytest.raises(ls.LayerscopeError, match=message):
        parse(text, ["a"])


def test_one_column_never_feeds_two_inputs(frame):
    model = ls.fit(frame.rename(columns={"a": "T", "b": "t"}), target="y", epochs=1)
    with pytest.raises(ls.LayerscopeError, match="needs “t”"):
        model.predict(pd.DataFrame({"T": [1], "kind": ["p"]}))


def test_two_columns_of_one_name_are_not_guessed_between():
    model = ls.fit("sine", epochs=1)
    with pytest.raises(ls.LayerscopeError, match="two columns called “x”"):
        model.predict(pd.DataFrame([[1.0, 2.0]], columns=["x", "x"]))
