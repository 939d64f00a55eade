"""Intervals and flags, counted on fresh rows of a known truth. `--stress` takes more tables."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import layerscope as ls

TRUTHS = [
    (1, lambda x: np.sin(3 * x[:, 0]), 0.2),
    (2, lambda x: np.sin(2 * x[:, 0]) * x[:, 1], 0.1),
    (5, lambda x: x[:, 0] + x[:, 1] ** 2 + 0.5 * x[:, 2] * x[:, 3], 0.3),
    (3, lambda x: x @ [1, -0.5, 0.3], 0.5),
    (8, lambda x: np.tanh(2 * x[:, 0]) + 0.3 * x[:, 1], 0.2),
]
FAR = "far from the training rows"


def inside(predicted, y):
    return (predicted["y 90% low"] <= y) & (y <= predicted["y 90% high"])


def counted(fit, rows, seed):
    """The coverage, the width over the ideal, and the share of flagged rows."""
    (inputs, truth, noise), rng = TRUTHS[seed % len(TRUTHS)], np.random.default_rng([seed, rows])

    def drawn(count):
        shape = count, inputs
        x = rng.uniform(-1, 1, shape) if seed % 2 else rng.normal(0, 0.6, shape)
        return pd.DataFrame(x).add_prefix("x").assign(y=truth(x) + noise * rng.normal(size=count))

    model, new = fit(drawn(rows)), drawn(500)
    found = model.predict(new, interval=90)
    width = (found["y 90% high"] - found["y 90% low"]).mean() / (2 * 1.645 * noise)
    return inside(found, new.y).mean(), width, (found["flags"] != "").mean()


def by_default(table):
    return ls.fit(table, target="y")


def after_a_sweep(table):
    return ls.best_of(ls.sweep(table, {"lr": [0.003, 0.01, 0.03]}, jobs=1, target="y")).model


@pytest.mark.timeout(900)
@pytest.mark.parametrize("rows", [30, 60, 130, 400])
@pytest.mark.parametrize("fit", [by_default, after_a_sweep])
def test_a_90_percent_interval_covers_90_percent(fit, rows, stress):
    tables = 100 if stress else 5 if rows > 60 else 10
    found = np.array([counted(fit, rows, seed) for seed in range(tables)])
    covered, width, flagged = found.mean(0)
    print(f"\n{fit.__name__}, {rows} rows: {covered:.3f} covered, {width:.2f} wide, {flagged:.3f}")
    luck = 0 if stress else 2 * found[:, 0].std() / tables**0.5
    assert 0.87 - luck <= covered <= 0.94 + luck
    assert flagged <= 0.03
    if fit is by_default and rows >= 130:
        assert np.median(found[:, 1]) <= 1.25


def uneven(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    s = 0.01 + 0.5 * x**3
    return pd.DataFrame({"x": x, "s": s, "y": np.sin(4 * x) + s * rng.normal(size=rows)})


@pytest.mark.parametrize("settings", [{"ignore": "s"}, {"sigma": "s"}])
def test_the_band_follows_uneven_noise(settings):
    model, new = ls.fit(uneven(600, 0), target="y", **settings), uneven(5000, 1)
    for given in (new, new.drop(columns="s")):
        fifths = inside(model.predict(given, interval=90), new.y).groupby(new.x // 0.2).mean()
        assert fifths.between(0.8, 0.97).all()


def test_a_new_tables_sigma_sets_the_width():
    model = ls.fit(uneven(300, 0), target="y", sigma="s")
    found = model.predict(pd.DataFrame({"x": 0.5, "s": [1.0, 2.0]}), interval=90)
    assert_allclose(found["y 90% high"] - found.y, [1.645, 3.29], rtol=0.2)


def test_in_a_gap_the_band_holds_the_truth_and_rows_are_flagged_without_the_data(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.random(200) + rng.choice([0, 3], 200)
    table = pd.DataFrame({"x": x, "y": np.sin(3 * x) + 0.02 * rng.normal(size=200)})
    model = ls.fit(table, target="y")
    ls.save(model, path := tmp_path / "m.layerscope")
    new = pd.DataFrame({"x": [0.5, *np.linspace(1.4, 2.6, 20), 9]})
    found = ls.load(path).predict(new, interval=90)
    pd.testing.assert_frame_equal(found, model.predict(new, interval=90))
    assert inside(found, np.sin(3 * new.x))[1:-1].all()
    assert list(found["flags"]) == ["", *[FAR] * 20, "outside the training range: x"]
    assert list(model.predict(new).columns) == ["y", "flags"]
    with zipfile.ZipFile(path) as archive:
        support = np.load(archive.open("support/centres.npy"))
    assert len(support) <= len(table) / 20


def test_a_combination_that_never_occurs_is_flagged():
    rng = np.random.default_rng(0)
    a = rng.random(300)
    table = pd.DataFrame({"a": a, "b": a + 0.05 * rng.normal(size=300), "y": a > 0.5})
    new = pd.DataFrame({"a": [0.2, 0.2], "b": [0.2, 0.8]})
    assert list(ls.fit(table, target="y", epochs=1).predict(new)["flags"]) == ["", FAR]
