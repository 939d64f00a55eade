"""Rows edited by hand, rows from a formula, and the lines on a map."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from layerscope.analysis import decision
from layerscope.analysis.contours import contour_lines
from layerscope.analysis.points import are_alike
from layerscope.data.builtin import Sample
from layerscope.errors import LayerscopeError
from layerscope.model import drawing
from layerscope.model.dataset import Dataset
from layerscope.model.variable import Variable
from layerscope.opening import open_project
from layerscope.project.drawn_rows import with_drawn_rows
from layerscope.setup.attaching import fitted_to
from layerscope.storage.loading import load_project
from layerscope.storage.saving import save_project

GRID = np.linspace(-2, 2, 41)
X, Y = np.meshgrid(GRID, GRID)


def rows_in(dataset, part):
    rows = dataset.rows[part]
    return np.column_stack([dataset.raw_inputs(rows), dataset.raw_targets(rows)])


def drawn(project, dataset):
    return with_drawn_rows(project, replace(project.setup, dataset=dataset), "Draw")


def test_contours_follow_a_known_surface():
    points = contour_lines(np.hypot(X, 2 * Y), GRID, GRID, 1.5)
    assert_allclose(np.hypot(points[:, 0], 2 * points[:, 1]), 1.5, atol=0.01)
    assert np.isnan(contour_lines(np.abs(X), GRID, GRID, 1.05)[:, 0]).sum() == 1
    assert contour_lines(X, GRID, GRID, 9).shape == (0, 2)


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_the_border_lies_where_the_probability_meets_the_threshold(threshold):
    second = 1 / (1 + np.exp(-8 * (X - 0.03)))
    preparation = replace(Dataset.built_in(Sample()).preparation, threshold=threshold)
    shares = decision.balanced_at_threshold(preparation, np.stack([1 - second, second]))
    expected = 0.03 + np.log(threshold / (1 - threshold)) / 8
    assert_allclose(decision.border(shares, GRID, GRID)[:, 0], expected)


def test_three_classes_have_all_their_borders():
    points = decision.border(np.exp([-X - 1.05, 0 * X, X - 0.55]), GRID, GRID)
    assert set(points[np.isfinite(points[:, 0]), 0].round(6)) == {-1.05, 0.55}


def test_like_inputs_share_a_unit_and_a_size():
    metres = Variable("a", "m", low=0, high=10)
    assert are_alike(metres, Variable("b", "m", low=100, high=108))
    assert not are_alike(metres, Variable("b", "s", low=0, high=10))
    assert not are_alike(metres, Variable("b", "m", low=0, high=1))
    assert not are_alike(Variable("age", low=20, high=70), Variable("height", low=150, high=200))


def test_drawn_rows_leave_every_other_row_in_its_part():
    before = Dataset.built_in(Sample("circle", rows=60))
    train = rows_in(before, "train")
    after = drawing.with_row_added(before, [2, 2], 1)
    after = drawing.with_row_moved(after, before.rows["train"][1], [-1, 0.5])
    after = drawing.with_row_removed(after, before.rows["train"][0])
    for each in (after, after.revised(derived=("x1*x2",))):
        expected = [[-1, 0.5, train[1, 2]], *train[2:], [2, 2, 1]]
        assert_array_equal(rows_in(each, "train"), expected)
        for part in ("validation", "test"):
            assert_array_equal(rows_in(each, part), rows_in(before, part))
    assert_array_equal(rows_in(before, "train"), train)
    assert after.table.name == "edited circle"
    with pytest.raises(LayerscopeError, match="Only training and validation"):
        drawing.with_row_removed(before, before.rows["test"][0])


def test_a_cleared_table_keeps_a_row_of_each_class():
    few = drawing.cleared(Dataset.built_in(Sample("blobs")))
    assert sorted(rows_in(few, "train")[:, 2]) == [0, 1, 2]
    assert len(few.table) == 3
    with pytest.raises(LayerscopeError, match="last training row of its class"):
        drawing.with_row_removed(few, 0)


@pytest.mark.parametrize("optimizer", ["adam", "lbfgs", "lm"])
def test_a_run_goes_on_with_drawn_rows_and_is_saved(optimizer, tmp_path):
    x = np.linspace(0, 1, 30)
    source = tmp_path / "line.csv"
    pd.DataFrame({"x": x, "y": 2 * x, "s": 0.1, "note": "a"}).to_csv(source, index=False)
    text = source.read_bytes()
    project = open_project(
        str(source), target="y", sigma="s", hidden=[], optimizer=optimizer, early_stop="off"
    )
    project.trainer.run(5)
    edited = drawn(project, drawing.with_row_added(project.dataset, [0.5], 40))
    assert_array_equal(edited.state.parameters, project.state.parameters)
    save_project(edited, tmp_path / "p.layerscope")
    again = load_project(tmp_path / "p.layerscope")
    assert_array_equal(rows_in(again.dataset, "train")[-1], [0.5, 40])
    assert again.dataset.sigmas([30]) == 0.1
    for each in (project, again):
        each.trainer.run(20)
    middle = np.array([[0.5]])
    assert again.model.outputs(middle) > project.model.outputs(middle)
    assert source.read_bytes() == text


def test_removing_rows_within_an_epoch_lets_it_finish():
    project = open_project("sine", rows=10, batch_size=6)
    project.trainer.advance(1)
    dataset = project.dataset
    for _ in range(4):
        dataset = drawing.with_row_removed(dataset, dataset.rows["train"][0])
    assert len(drawn(project, dataset).trainer.run(2)) == 2


def test_a_formula_gives_rows_where_it_has_a_value():
    dataset = Dataset.built_in(Sample("formula", 2000, 0.1, "log(x)"))
    x, y = (column.values for column in dataset.table.columns)
    assert len(x) == 2000
    assert np.std(y - np.log(x)) == pytest.approx(0.1, rel=0.1)
    assert_allclose(dataset.truth(x), np.log(x))
    table, _ = Sample("formula", noise=0, formula="x1 - x2").load()
    assert_allclose(table["y"].values, table["x1"].values - table["x2"].values)
    for bad in ("sin(", "q", "sqrt(-1 - x^2)"):
        with pytest.raises(LayerscopeError):
            Sample("formula", formula=bad).load()


def test_a_removed_row_is_no_test_row_when_its_table_comes_back():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["x", "y"])
    project = open_project(rows, target="y", hidden=[3], optimizer="adam")
    train, dataset = project.dataset.rows["train"], project.dataset
    project.trainer.run(1)
    for row in train[:4:-1]:
        dataset = drawing.with_row_removed(dataset, row)
    setup = replace(project.setup, dataset=dataset)
    again = fitted_to(setup, project.dataset.table, replace(dataset.usage, split_seed=5))
    assert set(train) <= set(again.rows["train"])
