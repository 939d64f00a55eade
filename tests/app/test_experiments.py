import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QPointF, Qt

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.project.project import Project
from layerscope_app.cli.main import main
from layerscope_app.document.edits import data_edits

SPRING = "d(x,t,2) + 0.4*d(x,t) + 4*x = 0"


def drag_to(ui, epoch):
    plot = ui.window.results.curves.plot
    point = plot.mapFromScene(
        plot.box.mapViewToScene(QPointF(epoch, plot.box.viewRect().center().y()))
    )
    ui.qtbot.mouseClick(plot.viewport(), Qt.LeftButton, pos=point)
    ui.settle()


def click_cell(ui, table, row, column):
    place = table.visualItemRect(table.item(row, column)).center()
    ui.qtbot.mouseClick(table.viewport(), Qt.LeftButton, pos=place)
    ui.settle()


def texts(table):
    columns = range(table.columnCount())
    heads = [table.horizontalHeaderItem(column).text() for column in columns]
    return [{heads[c]: table.item(r, c).text() for c in columns} for r in range(table.rowCount())]


def reopened(ui, launch, tmp_path):
    ui.window.storage.save(tmp_path / "a.layerscope")
    ui.settle()
    return launch(tmp_path / "a.layerscope")


def test_dragging_along_the_curve_shows_that_epoch_and_training_goes_on_from_it(launch):
    ui = launch(epochs=40)
    ui.train_until_it_stops()
    end, steps = ui.network.parameters, len(ui.document.steps.done)
    drag_to(ui, 12)
    assert ui.control("Epoch").text() == "Epoch 12"
    assert "epoch 12 of 40" in ui.notices
    assert_array_equal(ui.network.parameters, ls.train("circle", epochs=12).state.parameters)
    ui.click("Back to the end")
    assert_array_equal(ui.network.parameters, end)
    assert (len(ui.document.steps.done), "epoch 12" in ui.notices) == (steps, False)

    drag_to(ui, 12)
    ui.type("Learning rate", 0.1)
    assert ui.snapshot.epoch == 12
    ui.train_until_it_stops()
    expected = ls.train(ls.train("circle", epochs=12), lr=0.1, epochs=28)
    assert_array_equal(ui.network.parameters, expected.state.parameters)
    ui.undo()
    assert_array_equal(ui.network.parameters, end)


def test_an_edit_while_rewound_is_an_edit_of_what_is_shown(launch):
    ui = launch(epochs=20)
    ui.train_until_it_stops()
    ui.press(Qt.Key_BracketLeft, Qt.ControlModifier)
    shown = ui.network.parameters
    ui.document.set_value(Parameter(NodeRef(3, 0)), 5.0)
    ui.settle()
    assert ui.snapshot.epoch == 19
    assert_array_equal(ui.network.parameters, [*shown[:-1], 5])


def test_runs_are_kept_compared_restored_and_saved(launch, tmp_path):
    ui = launch("hills", epochs=15)
    ui.train_until_it_stops()
    ui.click("Keep the run")
    first = ui.network.parameters
    ui.type("L2 penalty", 0.1)
    ui.click("Reset")
    ui.train_until_it_stops()
    ui.click("Keep the run")
    ui = reopened(ui, launch, tmp_path)
    ui.press(Qt.Key_K, Qt.ControlModifier | Qt.ShiftModifier)
    table = ui.window.experiments.runs.table
    rows = texts(table)
    assert list(rows[0]) == ["Restore", "Validation RMSE", "Epochs", "L2 penalty", ""]
    assert [row["L2 penalty"] for row in rows] == ["0", "0.1"]
    rmse = ls.scores(ls.train("hills", epochs=15))["validation"]["RMSE"].value
    assert float(rows[0]["Validation RMSE"]) == pytest.approx(rmse, abs=1e-4)
    assert list(ui.window.results.curves.curves) == ["train", "validation", "Run 1", "Run 2"]
    click_cell(ui, table, 0, 0)
    assert_array_equal(ui.network.parameters, first)
    assert ui.control("L2 penalty").text() == "0"
    click_cell(ui, table, 1, 4)
    assert table.rowCount() == 1
    ui.choose("Data", "Moons")
    assert (table.rowCount(), ui.window.storage.path) == (0, None)
    ui.undo()
    ui.undo()
    assert table.rowCount() == 2


def test_the_diagram_shows_one_member_and_the_plots_their_mean(launch):
    ui = launch("sine", epochs=10)
    ui.type("Ensemble", 3)
    ui.type("Interval, %", 80)
    ui.train_until_it_stops()
    ui.type("Member", 3)
    singles = [ls.fit("sine", epochs=10, seed=seed) for seed in range(3)]
    assert_allclose(ui.network.parameters, singles[2].network.parameters, atol=1e-4)
    probe, results = ui.document.probe, ui.window.results
    mean = np.mean([model.outputs(probe.values[None]) for model in singles])
    assert probe.mean_prediction[0] == pytest.approx(mean, abs=1e-4)
    assert results.curves.bands["validation"].isVisible()
    assert (
        results.pages["map"].curves.interval.isVisible(),
        results.pages["map"].curves.spread.isVisible(),
    ) == (
        True,
        False,
    )
    ui.click("Spread between seeds")
    assert "spread between seeds" in [text for text, _, _ in results.pages["map"].key.entries]
    ui.click("Test score")
    assert "80% interval covers" in results.scores.coverage.text()
    before = ui.snapshot.predictor.network.parameters
    ui.document.set_value(Parameter(NodeRef(3, 0)), 5.0)
    ui.settle()
    assert np.argwhere(ui.snapshot.predictor.network.parameters != before)[:, 0].tolist() == [2]


def test_a_term_is_typed_mended_and_worked_out_in_the_backward_pass(launch):
    ui = launch("oscillator")
    ui.click("Physics")
    ui.type("New term", "d(x,t,2) + 4x = 0")
    assert ui.control("New term").cursorPosition() == 12
    assert not ui.document.setup.physics
    ui.type("New term", SPRING)
    assert "float64" in ui.notices
    ui.type("Range", "t=0:8")
    assert ui.document.probe.response.ticks[0][-1] > 8
    ui.choose("Optimizer", "Adam")
    ui.type("Epoch limit", 40)
    expected = Project.begin(ui.document.setup)
    ui.train_until_it_stops()
    while not expected.trainer.stopped:
        expected.trainer.advance(1)
    assert_array_equal(ui.network.parameters, expected.state.parameters)
    ui.window.results.curves.tabs.chosen.emit("physics")
    assert list(ui.window.results.curves.curves) == [SPRING]

    drag_to(ui, 30)
    weight, worksheet = Parameter(NodeRef(2, 1), NodeRef(1, 2)), ui.document.worksheet
    traced_step, project = worksheet.traced_step("batch"), worksheet.project
    gradient = weight.value(traced_step.rows.gradient)
    assert traced_step.finite_difference(weight) == pytest.approx(gradient, rel=0.02)
    change = traced_step.change(weight, project.state, project.trainer.rate)
    ui.click("Step")
    assert weight.value(ui.network) == pytest.approx(change.new, abs=1e-12)


def test_a_sweep_is_run_sorted_saved_and_adopted(launch, tmp_path):
    ui = launch("hills", epochs=10, optimizer="sgd")
    ui.press(Qt.Key_G, Qt.ControlModifier)
    ui.type("Swept values 1", "0.1, 0.02, 900")
    ui.type("Swept values 2", "10 4,4")
    ui.click("Run the sweep")
    ui = reopened(ui, launch, tmp_path)
    ui.press(Qt.Key_G, Qt.ControlModifier)
    page, grid = ui.window.experiments.sweep, {"lr": [0.1, 0.02, 900], "hidden": [[10], [4, 4]]}
    expected = ls.sweep("hills", grid, epochs=10, optimizer="sgd", jobs=1).rows
    assert [row.score for row in ui.document.experiments.sweep.rows] == [r.score for r in expected]
    assert texts(page.table)[-1]["RMSE"] == "diverged"
    assert len(page.map.rows) == 6
    assert not page.map.grab().isNull()
    page.table.sortByColumn(3, Qt.AscendingOrder)
    assert [row["Hidden"] for row in texts(page.table)] == ["4,4"] * 3 + ["10"] * 3
    page.table.sortByColumn(1, Qt.AscendingOrder)
    click_cell(ui, page.table, 0, 0)
    ui.wait_until(lambda: not ui.document.connection.running)
    adopted = ls.train("hills", epochs=10, optimizer="sgd", **expected[0].values)
    assert_array_equal(ui.network.parameters, adopted.state.parameters)


def test_results_for_another_target_are_set_apart_and_adopting_them_says_so(launch):
    ui = launch("hills", epochs=3)
    ui.train_until_it_stops()
    ui.click("Keep the run")
    ui.press(Qt.Key_G, Qt.ControlModifier)
    ui.click("Remove swept setting 2")
    ui.click("Run the sweep")
    page = ui.window.experiments.sweep
    ui.type("Interval, %", 80)
    click_cell(ui, page.table, 0, 0)
    ui.wait_until(lambda: not ui.document.connection.running)
    assert ui.document.setup.interval == 80
    assert "mended" not in ui.document.notices.shown
    data_edits.revise(ui.document, "Predict x2", inputs=("x1",), targets=("x2",))
    ui.settle()
    assert "An earlier sweep" in page.progress.text()
    assert "Run 1" not in ui.window.results.curves.curves
    click_cell(ui, page.table, 0, 0)
    assert "as the sweep had them: inputs, targets" in ui.notices


def test_a_reopened_sweep_shows_its_repeats_and_folds(launch, tmp_path):
    sweep = ls.sweep("hills", {"lr": [0.1, 0.01]}, epochs=1, repeats=2, folds=3, jobs=1)
    ls.save(ls.best_of(sweep), tmp_path / "swept.layerscope")
    ui = launch(tmp_path / "swept.layerscope")
    ui.press(Qt.Key_G, Qt.ControlModifier)
    assert [ui.control(name).text() for name in ("Repeats", "Folds")] == ["2", "3"]
    assert ui.window.experiments.sweep.progress.text() == "12 of 12 runs, on 3 folds"


def test_cancel_keeps_the_finished_runs(launch):
    ui = launch()
    ui.press(Qt.Key_G, Qt.ControlModifier)
    ui.click("Remove swept setting 2")
    ui.choose("Swept setting 1", "Epoch limit")
    ui.type("Swept values 1", "2 3 100000000")
    ui.control("Run the sweep").click()
    ui.wait_until(lambda: len(ui.document.experiments.sweep.outcomes) == 2)
    ui.wait_until(ui.control("Cancel the sweep").isVisible)
    ui.click("Cancel the sweep")
    assert ui.window.experiments.sweep.progress.text().startswith("2 of 3 runs")
    assert ui.control("Finish it").isVisible()


def test_experiments_on_the_command_line(tmp_path, capsys):
    def run(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    out = str(tmp_path / "a.layerscope")
    grid = [
        "--hidden",
        "2",
        "--hidden",
        "6,6",
        "--lr",
        "0.03",
        "--optimizer",
        "sgd",
        "--optimizer",
        "adam",
    ]
    runs = run("sweep", "circle", *grid, "--epochs", "15", "--jobs", "1", "--out", out)["runs"]
    assert runs[0]["settings"] == {"hidden": [6, 6], "optimizer": "adam"}
    assert [each["score"] for each in runs] == sorted(
        (each["score"] for each in runs), reverse=True
    )
    assert len(ls.open_project(out).experiments.sweep.rows) == 4
    report = run("train", out, "--rewind", "5", "--epochs", "2", "--keep-run", "a", "--out", out)
    assert (report["epochs"], report["settings"]["lr"]) == (7, 0.03)
    run("train", out, "--ensemble", "2", "--epochs", "3", "--keep-run", "b", "--out", out)
    assert [each["settings"]["Ensemble"] for each in run("runs", out)["runs"]] == ["1", "2"]
    assert run("train", out, "--restore", "a", "--epochs", "1")["epochs"] == 8
