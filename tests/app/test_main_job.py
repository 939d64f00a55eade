"""Edit, probe, train, pause, undo and close, through the real widgets."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.data.builtin import SETS, Sample
from layerscope.opening import open_project
from layerscope.training.history import History
from layerscope_app.document.edits import data_edits, undo
from layerscope_app.words import fixed

LAST_EDGE = Parameter(NodeRef(3, 0), NodeRef(2, 0))


def test_the_whole_path(launch):
    ui = launch()
    ui.type("Hidden 1 size", 7)
    ui.choose("Hidden 2 activation", "ReLU")
    assert "2 → 7 → 4 → 1   ·   58 parameters" in ui.window.statusBar().summary.text()
    ui.type("x₁", -1.25)
    assert ui.document.probe.values[0] == -1.25

    ui.press(Qt.Key_Space)
    ui.train_past(120)
    ui.press(Qt.Key_Space)
    assert not ui.document.connection.running
    assert ui.control("Epoch").text() == f"Epoch {ui.snapshot.epoch:,}"
    assert ui.snapshot.history.validation_accuracy[-1] >= 0.95

    trained = ui.network.parameters
    ui.undo()
    assert (ui.network.layers[1].activation, ui.snapshot.epoch) == ("tanh", 0)
    ui.redo()
    assert_array_equal(ui.network.parameters, trained)

    ui.train_past(ui.snapshot.epoch + 5)
    ui.window.close()
    ui.answer("Don't save")
    assert not [t for t in threading.enumerate() if t.name.startswith("layerscope")]


def test_space_trains_from_a_number_field(launch):
    ui = launch()
    ui.control("Learning rate").setFocus()
    ui.press(Qt.Key_Space)
    assert ui.document.connection.running
    assert ui.control("Learning rate").text() == "0.01"


def test_all_13_parameters_can_be_typed_and_reproduce_y(launch):
    ui = launch()
    ui.press(Qt.Key_N, Qt.ControlModifier)
    ui.type("Sizes", "2-3-1")
    assert not ui.control("Train").isEnabled()
    blocks = np.arange(-4, 5).reshape(3, 3) / 8, np.array([[1], [-2], [0.5], [0.25]])
    for layer, block in enumerate(blocks, 1):
        for j, values in enumerate(block.T):
            ui.qtbot.mouseClick(ui.canvas, Qt.LeftButton, pos=ui.place_of(NodeRef(layer, j)))
            for i, value in enumerate(values[:-1]):
                ui.type("From node", i + 1)
                ui.type("Weight", value)
            ui.type("Bias", values[-1])
    ui.type("x₁", 1)
    ui.type("x₂", -1)
    z = np.array([1, -1, 1]) @ blocks[0]
    y = (np.append(1 / (1 + np.exp(-z)), 1) @ blocks[1]).item()
    assert ui.equation().endswith(f"≈ {fixed(y, 4)}")
    assert ui.canvas.scene.text.numbers(2, 0, 0.25) == [
        ("z", fixed(y)),
        ("y", fixed(y)),
        ("b", "0.25"),
    ]
    ui.qtbot.mouseClick(ui.canvas, Qt.LeftButton, pos=ui.place_of(NodeRef(1, 0)))
    assert " = (−0.5000)·1.0000 + (−0.1250)·(−1.0000) + 0.2500 = −0.1250" in ui.equation()
    assert sum(len(bundle.values) for bundle in ui.canvas.scene.edges.highlighted) == 3

    typed = ui.network.parameters
    ui.choose("Data", "XOR")
    ui.train_past(2)
    ui.click("Reset")
    assert_array_equal(ui.network.parameters, typed)


def test_dragging_an_edge_is_one_undo_step_and_no_point_on_the_curves(launch):
    ui = launch(epochs=3)
    ui.train_until_it_stops()
    before, start = LAST_EDGE.value(ui.network), ui.place_on(LAST_EDGE)
    ui.qtbot.mousePress(ui.canvas, Qt.LeftButton, pos=start)
    for up in (20, 50, 100):
        ui.qtbot.mouseMove(ui.canvas, start - QPoint(0, up))
    ui.qtbot.mouseRelease(ui.canvas, Qt.LeftButton, pos=start - QPoint(0, 100))
    ui.settle()
    assert LAST_EDGE.value(ui.network) == pytest.approx(before + 1, abs=0.006)
    assert (len(ui.snapshot.history), len(ui.snapshot.history.marks)) == (3, 1)
    ui.undo()
    assert LAST_EDGE.value(ui.network) == before


def test_a_resting_pointer_shows_the_live_weight(launch):
    ui = launch()
    ui.qtbot.mouseMove(ui.canvas, ui.place_on(LAST_EDGE))
    ui.wait_until(lambda: ui.canvas.hover is not None)
    first = ui.canvas.scene.describe(ui.canvas.hover)
    ui.train_past(5)
    now = ui.canvas.scene.describe(ui.canvas.hover)
    assert now != first
    assert now.endswith(fixed(LAST_EDGE.value(ui.network), 4))


def test_slider_crosshair_and_row_move_one_probe(launch):
    ui = launch()
    probe, plot = ui.document.probe, ui.window.results.pages["map"].plot
    ui.control("x₂ slider").setValue(1000)
    assert probe.values[1] == pytest.approx(probe.preparation.inputs[1].span[1], abs=0.01)
    corner = plot.mapFromScene(plot.box.mapViewToScene(QPointF(-2.8, 2.6)))
    ui.qtbot.mouseClick(plot.viewport(), Qt.LeftButton, pos=corner)
    assert_allclose(probe.values, [-2.8, 2.6], atol=0.05)
    assert float(ui.control("x₂").text()) == probe.values[1]
    dataset = ui.document.setup.dataset
    for _ in range(30):
        ui.click("Next row")
        assert probe.row not in dataset.rows["test"]
    assert_array_equal(probe.values, dataset.raw_inputs([probe.row])[0])
    assert_array_equal(probe.signals.output, ui.network.forward(probe.values).output)


def test_up_is_positive_in_every_picture(launch):
    ui = launch("hills", hidden=[])
    for i, value in enumerate((0, 1)):
        ui.document.set_value(Parameter(NodeRef(1, 0), NodeRef(0, i)), value)
    ui.settle()
    plot, card = ui.window.results.pages["map"].plot, ui.place_of(NodeRef(1, 0))
    ui.window.results.pages["map"]._dots.hide()
    for picture, top, bottom in (
        (ui.canvas.grab(), card - QPoint(0, 15), card + QPoint(0, 15)),
        (plot.grab(), QPoint(90, 30), QPoint(90, plot.height() - 70)),
    ):
        high, low = (picture.toImage().pixelColor(place) for place in (top, bottom))
        assert high.blue() > high.red()
        assert low.red() > low.blue()


def test_layers_change_during_training_and_all_of_it_undoes(launch):
    ui = launch(pace="watch")
    first = ui.document.setup.graph
    ui.train_past(2)
    ui.click("Add layer 2")
    ui.type("Hidden 2 size", 3)
    ui.click("Hidden 2 options")
    ui.click("Move right")
    assert str(ui.network.graph) == "2-5-4-3-1"
    ui.click("Hidden 1 options")
    ui.click("Remove")
    assert str(ui.network.graph) == "2-4-3-1"
    assert ui.document.connection.running
    assert len(ui.snapshot.history.marks) == 4
    for _ in range(4):
        ui.undo()
    assert ui.network.graph == first
    assert not ui.document.connection.running


def test_a_setting_undoes_alone_and_is_marked(launch):
    ui = launch(pace="watch")
    ui.train_past(2)
    ui.type("Learning rate", 0.05)
    ui.choose("Optimizer", "Momentum")
    epoch = ui.snapshot.epoch
    ui.undo()
    assert ui.document.setup.training.optimizer == ls.Adam(0.05)
    assert ui.document.connection.running
    assert ui.snapshot.epoch >= epoch
    marks = [mark.text for mark in ui.window.results.curves.marks.marks]
    assert marks == ["Learning rate 0.05", "Momentum at 0.02", "Adam at 0.05"]


def test_step_reset_and_new_weights(launch):
    ui = launch()
    first = ui.network.parameters
    ui.click("Step")
    assert (ui.snapshot.epoch, ui.snapshot.row) == (0, 25)
    ui.press(Qt.Key_E, Qt.ControlModifier)
    ui.wait_until(lambda: not ui.document.connection.running)
    assert (ui.snapshot.epoch, ui.snapshot.row) == (1, 0)
    ui.click("Reset")
    assert_array_equal(ui.network.parameters, first)
    ui.click("New weights")
    assert_array_equal(ui.network.parameters, open_project("circle", seed=1).state.parameters)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Learning rate", "-1", "above 0"),
        ("Learning rate", "1,5", "must be a number"),
        ("Batch size", "2.5", "whole number"),
        ("Hidden 1 size", "5000", "4,096"),
        ("Weight", "1e99", "within"),
        ("x₁", "nan", "must be a number"),
        ("Shares", "70,20,20", "adding up to 100"),
    ],
)
def test_a_bad_value_gets_a_message_and_changes_nothing(launch, name, text, message):
    ui = launch()
    setup, shown = ui.document.setup, ui.control(name).text()
    ui.type(name, text)
    assert message in ui.notices
    assert ui.document.setup is setup
    assert not ui.document.steps.done
    assert ui.control(name).text() == shown


def test_a_diverged_run_stops_and_can_be_mended(launch):
    ui = launch("hills", optimizer="sgd", lr=5, activation="linear")
    ui.train_until_it_stops()
    assert "learning rate 5 is probably too high" in ui.notices
    assert np.isfinite(ui.network.parameters).all()
    ui.click("Reset with a tenth of the rate")
    assert (ui.notices, ui.control("Learning rate").text()) == ("", "0.5")


def test_the_loss_and_the_output_mend_each_other(launch):
    ui = launch()
    ui.choose("Output activation", "linear")
    assert ui.document.setup.training.loss == "mse"
    ui.choose("Loss", "Cross-entropy")
    assert ui.control("Output activation").currentText() == "sigmoid"
    ui.choose("Data", "Sine")
    ui.choose("Loss", "Cross-entropy")
    assert "this is a regression" in ui.notices


@pytest.mark.parametrize("name", SETS)
def test_every_set_trains_and_draws(launch, name):
    ui = launch()
    ui.train_past(1)
    ui.choose("Data", SETS[name].label)
    ui.train_past(40)
    history = ui.snapshot.history
    assert ui.snapshot.setup.dataset.table.name.startswith(name)
    assert history.train[-1] < history.train[0]
    assert not ui.window.grab().isNull()


def test_nothing_of_the_old_run_shows_in_the_new(launch):
    ui = launch()
    ui.train_past(20)
    seen = []
    data_edits.new_network(ui.document, "3-100-2")
    ui.document.frame.connect(lambda: seen.append((str(ui.network.graph), ui.snapshot.epoch)))
    ui.settle()
    assert set(seen) == {("3-100-2", 0)}


def test_wide_layers_fold_and_say_what_is_left_out(launch):
    ui = launch(hidden=[10, 130, 200])
    columns = list(ui.canvas.scene.layout.columns.values())
    assert [bool(column.folds) for column in columns] == [False, False, True, True, False]
    bundle = ui.canvas.scene.edges.plain[2]
    assert (len(bundle.values), bundle.left_out) == (300, 25_700)
    assert_array_equal(np.abs(bundle.values), np.sort(np.abs(ui.network.weights[2]), None)[-300:])
    ui.document.select(NodeRef(3, 77))
    assert 77 in ui.canvas.scene.layout.columns[3].shown


def test_skips_cuts_frozen_layers_and_derived_inputs(launch):
    ui = launch()
    before = ui.network.weights[0]
    ui.click("Derived inputs")
    ui.click("x₁²")
    ui.type("Formula", "sin(x1 * x2)")
    assert_allclose(ui.document.probe.signals.x, [[0.9, 0.7, 0.81, np.sin(0.63)]], rtol=1e-6)
    assert_array_equal(ui.network.weights[0][:2], before)
    ui.click("Output options")
    for name in ("Input", "Frozen", "Bias"):
        ui.click(name)
    ui.qtbot.keyClick(ui.control("Bias"), Qt.Key_Escape)
    ui.click("Cut")
    assert ui.network.layers[2] == ls.Layer(
        1, "sigmoid", skips=[0], frozen=True, bias=False, cuts=[(2, 0, 0)], id=3
    )
    skip = ui.canvas.scene.edges.plain[-1]
    cards = ui.canvas.scene.layout.columns[1]
    assert skip.points[:, 6, 1].max() < cards.y.min() - ui.canvas.scene.layout.card.height / 2


def test_dropped_nodes_show_at_slow_pace(launch):
    ui = launch(pace="slow", hidden=[12], dropout=0.5)
    before = ui.canvas.grab().toImage()
    ui.click("Train")
    ui.wait_until(lambda: ui.snapshot.masks is not None)
    mask, after = ui.snapshot.masks[0], ui.canvas.grab().toImage()
    assert set(mask) == {0, 2}
    for node, kept in enumerate(mask):
        place = ui.place_of(NodeRef(1, node))
        saturation = [each.pixelColor(place).hsvSaturation() for each in (before, after)]
        assert saturation[0] < 80 or (saturation[1] > 50) == bool(kept)


def test_test_rows_stay_hidden_until_asked_for(launch):
    ui = launch(epochs=50)
    dataset, scores = ui.document.setup.dataset, ui.window.results.scores
    ui.train_until_it_stops()
    plotted = ui.window.results.pages["map"]._dots.data["x"]
    assert not np.isin(dataset.raw_inputs(dataset.rows["test"])[:, 0], plotted).any()
    assert not scores.test.isVisible()
    ui.click("Test score")
    assert scores.test.text().startswith("Test accuracy")
    assert "seen" not in scores.test.text()
    ui.click("Test score")
    assert "already seen" in scores.test.text()


@pytest.mark.parametrize("log", [True, False])
def test_the_finite_history_stays_visible(launch, log):
    ui = launch()
    curves, history = ui.window.results.curves, History()
    for loss in (1, 0, 1e27, np.nan):
        history.append((loss, loss, 0.5, 0.5, 1))
    if not log:
        ui.click("Log scale")
    object.__setattr__(ui.snapshot, "whole_history", history)
    ui.document.frame.emit()
    _, heights = curves.curves["train"].getData()
    low, high = curves.plot.box.viewRange()[1]
    assert np.isfinite(heights[:3]).all()
    assert low <= heights[1] < heights[0] <= high
    assert not curves.grab().isNull()


def test_pausing_within_a_long_epoch(launch):
    ui = launch(batch_size=1)
    data_edits.open_sample(ui.document, Sample(rows=300_000))
    ui.settle()
    ui.click("Train")
    ui.click("Train")
    assert ui.snapshot.epoch == 0
    assert ui.snapshot.row > 0


def test_the_oldest_undo_steps_go_past_the_budget(launch, monkeypatch):
    ui = launch()
    monkeypatch.setattr(undo, "BUDGET", 3 * 44 * 5 * 4)
    for _ in range(5):
        ui.click("New weights")
    assert [step.setup.training.seed for step in ui.document.steps.done] == [2, 3, 4]


def test_every_control_teaches(launch):
    window = launch("iris").window
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QSlider
    controls = [each for kind in kinds for each in window.findChildren(kind) if each.isVisible()]
    assert len(controls) > 30
    assert [each for each in controls if not (each.toolTip() and each.accessibleName())] == []
