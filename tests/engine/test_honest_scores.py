"""The default split, held against fresh rows from the same source. `--stress` takes more seeds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import layerscope as ls


def measured(rng, rows):
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return table.assign(y=np.sin(table.a) + table.b + 0.5 * rng.normal(size=rows))


def passengers(rng, rows):
    cabin, sex = rng.choice(["1st", "2nd", "3rd"], rows), rng.choice(["f", "m"], rows)
    chance = 0.2 + 0.45 * (sex == "f") + 0.2 * (cabin == "1st")
    y = np.where(rng.random(rows) < chance, "yes", "no")
    return pd.DataFrame({"cabin": cabin, "sex": sex, "age": rng.integers(3, size=rows), "y": y})


def patients(rng, rows):
    people = measured(rng, rows // 6).assign(patient_id=lambda t: [f"P{n}" for n in t.index])
    visits = people.loc[people.index.repeat(6)].reset_index(drop=True)
    visits[["a", "b", "c"]] += 0.02 * rng.normal(size=(len(visits), 3))
    return visits


def copied(rng, rows):
    return pd.concat([measured(rng, rows // 3)] * 3).sample(frac=1, random_state=rng)


def drifting(rng, rows):
    """Columns that wander and have nothing to do with each other."""
    values = rng.normal(size=(rows, 4))
    for row in range(1, rows):
        values[row] = 0.97 * values[row - 1] + 0.243 * values[row]
    table = pd.DataFrame(values, columns=["a", "b", "c", "y"])
    return table.assign(date=pd.date_range("2020-01-01", periods=rows))


ADAM = {"optimizer": "adam", "epochs": 100}


def surplus_of_the_test_error(source, seed, **settings):
    """Over the error on fresh rows: later ones in a series, and else those of other subjects."""
    rng = np.random.default_rng(seed)
    table, fresh = source(rng, 300), source(rng, 900)
    if source is drifting:
        whole = source(rng, 345)
        table, fresh = whole[:300], whole[300:]
    project = ls.train(table, target="y", seed=seed, split_seed=seed, **settings)
    test, predicted = ls.scores(project, test=True)["test"], project.model.predict(fresh).y
    if source is passengers:
        return 1 - test["accuracy"].value - np.mean(predicted.to_numpy() != fresh.y.to_numpy())
    return test["MAE"].value - np.abs(predicted.to_numpy() - fresh.y.to_numpy()).mean()


def in_standard_errors(source, seeds, **settings):
    found = [surplus_of_the_test_error(source, seed, **settings) for seed in range(seeds)]
    return np.mean(found) / np.std(found, ddof=1) * np.sqrt(seeds)


@pytest.mark.parametrize("source", [measured, passengers, patients, copied, drifting])
def test_the_test_score_foretells_the_score_on_new_rows(source, stress):
    # The split is what is tested, so the short run takes the quicker optimizer.
    surplus = in_standard_errors(source, 100) if stress else in_standard_errors(source, 15, **ADAM)
    assert surplus > -3
    assert surplus < 3 or source not in (measured, passengers)


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        (patients, {"split_by": "random"}),
        (copied, {"equal_rows": "apart"}),
        (drifting, {"split_by": "random"}),
    ],
)
def test_the_count_would_notice_a_leak(source, settings):
    assert in_standard_errors(source, 15, **ADAM, **settings) < -3


def dataset_of(table, **settings):
    return ls.open_project(table, **{"target": "y", **settings}).dataset


def survey(rng, rows):
    """Ten answers from 1 to 5 that hang together, so that some rows are far from rare."""
    answers = 3 + rng.normal(size=(rows, 1)) + 0.4 * rng.normal(size=(rows, 11))
    return pd.DataFrame(answers.round().clip(1, 5), columns=[*"abcfghijkl", "y"])


def price_list(rng, rows):
    item = rng.integers(25, size=rows)
    return pd.DataFrame({"item": [f"kind {n}" for n in item], "y": np.sqrt(item + 0.1)})


def dummies(rng, rows):
    return pd.get_dummies(passengers(rng, rows), columns=["cabin", "sex", "age"], dtype=int)


def dark_at_night(rng, rows):
    table = measured(rng, rows)
    table[rng.random(rows) < 0.4] = 0
    return table


@pytest.mark.parametrize("source", [passengers, survey, price_list, dummies, dark_at_night])
@pytest.mark.parametrize("rows", [200, 2000])
def test_rows_equal_by_chance_are_dealt_in_the_shares_asked_for(source, rows):
    for seed in range(3):
        split = dataset_of(source(np.random.default_rng(seed), rows), split_seed=seed).split
        assert split.copies <= 0.05 * rows
        assert np.bincount(split.part) == pytest.approx(rows * np.array([0.7, 0.15, 0.15]), abs=2)


def coded_answers(rng, rows):
    return pd.DataFrame(rng.integers(4, size=(rows, 9)), columns=[*"abcfghij", "y"])


def curve(rng, rows):
    return pd.DataFrame({"x": np.arange(rows) * 5, "y": rng.normal(size=rows)})


def doses(rng, rows):
    return pd.DataFrame({"dose": rng.integers(5, size=rows), "y": rng.normal(size=rows)})


@pytest.mark.parametrize("source", [measured, coded_answers, curve, doses])
@pytest.mark.parametrize(("copied_rows", "times"), [(300, 1), (40, 1), (8, 30)])
def test_copies_stay_together(source, copied_rows, times):
    if source is coded_answers and times > 1:
        return  # thirty equal rows of small whole numbers may as well be a common answer
    table = source(np.random.default_rng(0), 300)
    dataset = dataset_of(pd.concat([table, *[table[:copied_rows]] * times]))
    part = dataset.split.part
    assert_array_equal(part[300:], np.tile(part[:copied_rows], times))


@pytest.mark.parametrize("name", ["patient_id", "Subject", "PatientID", "mouse"])
def test_an_id_that_repeats_becomes_the_group(name):
    table = patients(np.random.default_rng(0), 300).rename(columns={"patient_id": name})
    table["visit_id"] = np.arange(300) % 6
    table = table.sample(frac=1, random_state=0)
    dataset = dataset_of(table, ignore=["mouse"] if name == "mouse" else [])
    assert (table.assign(part=dataset.split.part).groupby(name).part.nunique() == 1).all()
    assert name in str(dataset.split_choices[0])
    assert dataset.revised(split_by="random").split_choices == []


def test_few_groups_still_fill_every_part_and_every_class_trains():
    table = measured(np.random.default_rng(0), 120).assign(site=np.arange(120) // 40)
    assert list(np.bincount(dataset_of(table, group="site").split.part)) == [40, 40, 40]
    table = table.assign(site=np.arange(120) // 6, y=["rare"] * 2 + ["p", "q"] * 59)
    for seed in range(12):
        assert dataset_of(table[::-1], group="site", split_seed=seed).split.part[-1] == 0


def test_an_id_that_only_names_the_class_is_no_group():
    table = measured(np.random.default_rng(0), 120).assign(class_id=np.arange(120) % 6)
    table["y"] = "kind " + table.class_id.astype(str)
    assert dataset_of(table).usage.split_by == "random"


@pytest.mark.parametrize("form", ["dated", "newest first", "shuffled", "undated", "timed", "kinds"])
def test_a_series_holds_out_its_end(form):
    table = drifting(np.random.default_rng(0), 400)
    table = {
        "dated": table,
        "newest first": table[::-1],
        "shuffled": table.sample(frac=1, random_state=0),
        "undated": table.drop(columns="date"),
        "timed": table.drop(columns="date").assign(t=np.arange(400) / 10),
        "kinds": table.assign(y=np.where(table.y > table.y.median(), "up", "down")),
    }[form]
    part = pd.Series(dataset_of(table).split.part, table.index).sort_index()
    assert list(part) == [0] * 280 + [1] * 60 + [2] * 60


def test_a_slope_that_drifts_is_a_series():
    table = measured(np.random.default_rng(0), 600).assign(date=pd.date_range("2020", periods=600))
    table["y"] += table.c * np.linspace(-3, 3, 600)
    assert dataset_of(table).usage.split_by == "order"


def test_independent_rows_curves_and_sorted_tables_keep_the_random_split():
    rng, dates = np.random.default_rng(0), pd.date_range("2020", periods=400)
    t, (x1, x2) = np.linspace(0, 9, 400), np.indices((20, 20)).reshape(2, -1) / 7
    alike = measured(rng, 400).assign(b=lambda each: each.a + 0.1 * each.b, y=lambda each: each.a)
    tables = [
        *(measured(rng, rows).assign(date=dates[:rows]) for rows in (12, 30, 100, 400) * 5),
        pd.DataFrame({"t": t, "y": np.sin(t)}),
        pd.DataFrame({"date": dates, "days": t, "y": np.sin(t)}),
        pd.DataFrame({"t": x1, "x": x2, "y": np.sin(x1) * x2}),
        alike.sort_values("a"),
        alike.sort_values("y"),
        alike.assign(y=pd.cut(alike.a, 3, labels=list("qpr")).astype(str)).sort_values("y"),
    ]
    assert {dataset_of(table).usage.split_by for table in tables} == {"random"}
    on_dates = dataset_of(pd.DataFrame({"date": dates, "y": np.sin(t)}), use="date")
    assert on_dates.usage.split_by == "random"


@pytest.mark.parametrize(("usual", "odd"), [(5.0, 6.0), ("p", "q"), (np.nan, 1.0)])
def test_a_held_out_cell_makes_no_input(usual, odd):
    table = measured(np.random.default_rng(0), 100).assign(same=usual)
    plain = ls.train(table, target="y", epochs=2)
    table.loc[plain.dataset.rows["test"][0], "same"] = odd
    changed = ls.train(table, target="y", epochs=2)
    assert changed.setup.preparation == plain.setup.preparation
    assert_array_equal(changed.state.parameters, plain.state.parameters)


def test_scores_say_what_they_are():
    table = measured(np.random.default_rng(0), 600)
    table["y"] = np.where(np.arange(600) % 50, "ok", "fail")
    found = ls.scores(ls.train(table, target="y", epochs=3), test=True)["test"]
    assert found.remarks == ("“fail” is never predicted.",)
    assert (found["recall"].label, found["recall"].value) == ("mean recall", 0.5)
    assert found["recall"].high == 1  # two rows of a class say nothing of its recall


def test_one_or_two_rows_give_no_interval():
    project = ls.train(measured(np.random.default_rng(0), 12), target="y", epochs=1)
    found = ls.scores(project, test=True)["test"]
    assert found.rows == 2
    assert np.isnan([(each.low, each.high) for each in found.scores]).all()


def test_the_interval_of_a_score_counts_subjects_and_not_rows():
    table = patients(np.random.default_rng(0), 1800)
    project = ls.train(table, target="y", epochs=1)
    held = table.iloc[project.dataset.rows["test"]]
    errors = (held.y - project.model.predict(held).y.to_numpy()).abs().groupby(held.patient_id)
    found = ls.scores(project, test=True)["test"]["MAE"]
    assert found.high - found.low == pytest.approx(2 * 1.96 * errors.mean().sem(), rel=0.2)
