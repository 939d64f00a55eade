"""A saved or imported model stays the model that its user means."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.analysis.scores import UNKNOWN_ROWS
from layerscope.storage.saving import without_data


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 2)), columns=["a", "b"])
    return table.assign(y=table.a * table.b, s=rng.uniform(1, 2, count), lot=np.arange(count) // 5)


def parts(project, table):
    return pd.Series(project.dataset.split.part, table.index)


def through_a_file(project, tmp_path):
    ls.save(project, tmp_path / "p.layerscope")
    return tmp_path / "p.layerscope"


@pytest.mark.parametrize(
    "as_saved", [lambda t: t, lambda t: t.round(4), lambda t: t.assign(y=-t.y)]
)
def test_rows_keep_their_part_when_others_come_and_go(as_saved, tmp_path):
    table, added = rows(200), rows(100, seed=1).set_axis(range(200, 300))
    first = ls.train(table, target="y", ignore=["s", "lot"], epochs=2, split_seed=4)
    edited = as_saved(pd.concat([table[20:], added]).sample(frac=1, random_state=0))
    second = ls.open_project(through_a_file(first, tmp_path), edited, split_seed=9)
    now = parts(second, edited)
    assert_array_equal(now[table.index[20:]], parts(first, table)[20:])
    assert list(np.bincount(now[added.index])) == [70, 15, 15]
    assert_array_equal(second.state.parameters, first.state.parameters)
    assert ls.scores(second, test=True)["test"].remarks == ()
    trained = second.dataset.provenance.parts == 0
    assert not second.dataset.revised(shares=(20, 40, 40)).split.part[trained].any()
    assert not second.dataset.fold(1, 3).split.part[trained].any()
    assert not second.dataset.revised(shares=(100, 0, 0)).split.part.any()


def test_rows_are_remembered_across_a_table_that_lacks_them(tmp_path):
    table = rows(100)
    first = ls.train(table, target="y", epochs=1).keep("first")
    second = ls.train(first, table=rows(50, seed=1), epochs=1)
    third = ls.open_project(through_a_file(second, tmp_path), table[::-1])
    assert not parts(third, table[::-1])[first.dataset.rows["train"]].any()
    assert [run.name for run in third.experiments.runs] == ["first"]


def test_a_model_in_python_knows_its_rows():
    table = rows(100)
    first = ls.train(table, target="y", epochs=1)
    again = ls.train(first.model, table=table[::-1], epochs=1)
    assert_array_equal(again.dataset.split.part[::-1], first.dataset.split.part)
    assert not again.model.unknown_rows


@pytest.mark.parametrize("with_rows", [True, False])
def test_the_group_the_order_and_sigma_are_remembered(with_rows, tmp_path):
    table = rows(200)
    more = pd.concat([table, rows(200, seed=1)], ignore_index=True)

    def again(**settings):
        first = ls.train(table, target="y", epochs=1, **settings)
        saved = through_a_file(first if with_rows else without_data(first), tmp_path)
        return first, ls.open_project(saved, more)

    first, second = again(group="lot", sigma="s")
    assert second.dataset.usage.sigmas == ("s",)
    assert (parts(second, more).groupby(more.lot).nunique() == 1).all()
    assert not with_rows or list(second.dataset.split.part) == list(first.dataset.split.part) * 2
    _, second = again(split_by="order")
    assert list(second.dataset.split.part) == [0] * 280 + [1] * 60 + [2] * 60


def test_a_model_without_its_rows_holds_nothing_of_them_and_says_so(tmp_path):
    second = ls.train(ls.train(rows(100), target="y", epochs=1), table=rows(50, 1), epochs=1)
    path = through_a_file(without_data(second), tmp_path)
    arrays = {name.split(".")[0] for name in zipfile.ZipFile(path).namelist()}
    assert not {name for name in arrays if name.startswith(("provenance", "columns", "split"))}
    found = ls.scores(ls.open_project(path, rows(100)), test=True)
    assert found["test"].remarks == (UNKNOWN_ROWS,)
    afresh = ls.open_project(path, rows(100), new_weights=True)
    assert ls.scores(afresh, test=True)["test"].remarks == ()


@pytest.fixture
def imported(tmp_path):
    network = ls.Network(2, [ls.Layer(6, "tanh"), ls.Layer(1)], seed=77)
    ls.export(network, tmp_path / "m.onnx")
    table = rows(80)[["a", "b"]]
    return tmp_path / "m.onnx", table.assign(y=network.predict(table)[:, 0]), network


@pytest.mark.parametrize(
    "settings", [{"dtype": "float64"}, {"seed": 3}, {"ensemble": 3}, {"split_seed": 2}]
)
def test_a_new_run_starts_from_the_imported_weights(imported, settings, tmp_path):
    path, table, network = imported
    project = ls.open_project(path, table, target="y", **settings)
    for member in np.atleast_2d(project.state.parameters):
        assert_allclose(member, network.parameters)
    assert ls.scores(project, test=True)["test"].remarks == (UNKNOWN_ROWS,)
    if "split_seed" not in settings:
        tuned = through_a_file(ls.train(path, table=table, target="y", epochs=2), tmp_path)
        assert_array_equal(ls.open_project(tuned, **settings).start, project.start)


def test_fresh_weights_come_only_on_request(imported):
    path, table, network = imported
    with pytest.raises(ls.LayerscopeError, match="--new-weights"):
        ls.open_project(path, table, target="y", hidden=[4])
    fresh = ls.open_project(path, table, target="y", new_weights=True)
    assert_array_equal(fresh.start, ls.Network(2, network.layers).parameters)
    assert ls.open_project(path, table, target="y", new_weights=True, hidden=[4]).start.size == 17


def test_a_sweep_starts_from_the_imported_weights(imported, tmp_path):
    path, table, network = imported
    settings = {"table": table, "target": "y", "epochs": 1, "jobs": 1, "repeats": 2}
    sweep = ls.sweep(path, {"lr": [1e-7, 1e-6]}, **settings)
    assert max(row.score for row in sweep.rows) < 1e-4
    reopened = ls.open_project(through_a_file(ls.best_of(sweep), tmp_path))
    assert_allclose(ls.best_of(reopened.experiments.sweep).start, network.parameters)
    assert ls.sweep(path, {"lr": [1e-7]}, new_weights=True, **settings).rows[0].score > 0.1


def test_a_second_target_keeps_the_interval_and_the_precision():
    project = ls.open_project(rows(100), target="y", interval=80, dtype="float64", ensemble=2)
    dataset = project.dataset.revised(inputs=("a", "b"), targets=("y", "s"))
    setup = project.setup.with_data(dataset)
    assert (setup.graph.outputs, setup.interval, setup.dtype, setup.ensemble) == (
        2,
        80,
        "float64",
        2,
    )


@pytest.mark.parametrize("role", [{"target": "T"}, {"target": "y", "ignore": "T"}])
def test_another_column_never_stands_in_for_an_input(role):
    table = rows(40).rename(columns={"a": "t", "b": "T"})
    model = ls.fit(table, epochs=1, **role)
    with pytest.raises(ls.LayerscopeError, match="needs “t”"):
        model.predict(table.drop(columns="t"))


def test_a_row_is_flagged_where_a_constant_has_changed(tmp_path):
    table = rows(40).assign(pressure=1.013, gas="argon")
    model = ls.load(through_a_file(without_data(ls.train(table, target="y", epochs=1)), tmp_path))
    new = table.mean(numeric_only=True).to_frame().T.loc[[0] * 4]
    new = new.assign(pressure=[1.013, 2, np.nan, 1.013], gas=["Argon", "argon", None, "neon"])
    flags = [text.rpartition(": ")[2] for text in model.predict(new)["flags"]]
    assert flags == ["", "pressure", "", "gas"]
    assert len(model.predict(new.drop(columns=["pressure", "gas"]))) == 4


def test_a_row_without_a_logarithm_costs_no_other_its_prediction():
    model = ls.fit(rows(40)[["s", "y"]], target="y", log="s", epochs=1)
    found = model.predict(pd.DataFrame({"s": [1.5, 0]}))
    assert list(found.y.isna()) == [False, True]
    assert "no logarithm" in found["flags"][1]


def test_a_constant_target_is_a_quantity():
    model = ls.fit(rows(60).assign(y=7.5), target="y")
    assert_allclose(model.predict(rows(60)).y, 7.5)


@pytest.mark.parametrize("count", [20, 1000])
@pytest.mark.parametrize(("column", "typed"), [("a", 123456.7), ("y", -900.0)])
def test_a_mistyped_cell_is_asked_about(count, column, typed, tmp_path):
    table = rows(count)[["a", "b"]].assign(y=lambda t: t.a + t.b)
    table.loc[11, column] = typed
    table.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(ls.LayerscopeError, match=f"Line 13 has {typed:.7g} in “{column}”"):
        ls.open_project(path, target="y")
    assert ls.open_project(path, target="y", missing=typed).dataset.table[column].missing == 1
    assert ls.open_project(path, target="y", keep=typed).dataset.table[column].missing == 0
    assert len(ls.fit(table.drop(11), target="y", epochs=1).predict(path)) == count


def test_heavy_tails_are_not_asked_about(stress):
    from layerscope.data.reading.read import read

    rng, asked, columns = np.random.default_rng(0), 0, 1000 if stress else 50
    for count in (15, 50, 300, 3000):
        size = count, columns
        for values in (
            rng.lognormal(0, 1, size),
            rng.lognormal(0, 3, size),
            rng.pareto(1, size),
            rng.standard_cauchy(size),
            rng.lognormal(0, 2, size) * (rng.random(size) < 0.2),
        ):
            asked += sum(
                question.only_for_training for question in read(pd.DataFrame(values)).questions
            )
    assert asked <= 0.003 * 20 * columns


def test_a_large_network_predicts_in_blocks_what_it_gives_in_float64():
    model = ls.convert(ls.Network(300, [ls.Layer(400, "gelu_erf"), ls.Layer(2)]))
    x = np.random.default_rng(0).normal(size=(1100, 300))
    x[1099, 7] = np.nan
    expected = model.in_float64().network.forward(np.nan_to_num(x)).output
    found = model.predict(x)
    np.testing.assert_allclose(found[["y1", "y2"]], expected, atol=1e-4)
    np.testing.assert_allclose(model.outputs(x), expected, atol=1e-4)
    assert found["flags"].tolist() == [""] * 1099 + ["gap filled: x8"]
