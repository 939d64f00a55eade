import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.words import significant


def shown(ui, name):
    ui.document.viewing.show_plot(name)
    ui.settle()
    return ui.window.results.pages[name]


def drag(ui, plot, *points):
    places = [plot.mapFromScene(plot.box.mapViewToScene(QPointF(*each))) for each in points]
    ui.qtbot.mousePress(plot.viewport(), Qt.LeftButton, pos=places[0])
    for place in places[1:]:
        ui.qtbot.mouseMove(plot.viewport(), place)
    ui.qtbot.mouseRelease(plot.viewport(), Qt.LeftButton, pos=places[-1])
    ui.settle()


def test_a_dragged_threshold_holds_and_undoes_in_one_step(launch):
    ui = launch(epochs=12)
    ui.train_until_it_stops()
    dataset, weights = ui.document.setup.dataset, ui.network.parameters.copy()
    ui.document.probe.pick(row := int(dataset.rows["train"][0]))
    page = shown(ui, "calibration")
    assert set(page.found) == {"train", "validation"}
    ui.click("Test score")
    assert "test" in page.found
    drag(ui, page.plot, (0.3, 0.5), (0.45, 0.5), (0.6, 0.5))
    threshold = ui.snapshot.predictor.preparation.threshold
    assert threshold == pytest.approx(0.6, abs=0.011)
    assert (ui.document.probe.row, page.isVisible()) == (row, True)
    assert np.array_equal(ui.network.parameters, weights)
    assert not ui.window.results.scores.test.isVisible()
    second = ui.snapshot.predictor.outputs_at(dataset, dataset.rows["validation"])[:, 1]
    assert shown(ui, "confusion").matrix.counts[:, 1].sum() == (second > threshold).sum()
    ui.undo()
    assert ui.snapshot.setup.threshold == 0.5
    roc = shown(ui, "roc")
    curve = roc.curves["validation"]
    drag(ui, roc.plot, (1, 1))
    assert curve.place_of(ui.snapshot.setup.threshold) == len(curve.cuts) - 1
    assert roc.handle.place == QPointF(1, 1)


def test_several_classes_stand_against_the_rest_and_follow_a_rewind(launch):
    ui = launch("penguins", epochs=8, optimizer="adam")
    ui.train_until_it_stops()
    page = shown(ui, "precision-recall")
    assert tuple(page.curves) == ui.document.setup.preparation.classes
    drag(ui, page.plot, (0.5, 0.5))
    assert not ui.document.steps.done
    ui.choose("Plotted class", "Chinstrap")
    trained = page.curves["validation"].area
    rewind(ui.document, 0)
    ui.settle()
    assert page.curves["validation"].area < trained


def test_the_number_under_a_curve_is_that_curves(launch):
    ui = launch(epochs=5)
    ui.train_until_it_stops()
    scores, history = ui.window.results.scores, ui.snapshot.history
    assert scores.caption.text() == "Cross-entropy at epoch 5"
    assert scores.values[1].text() == significant(history.validation[-1], 3)
    ui.document.viewing.show_plot("accuracy")
    assert scores.values[0].text() == f"{history.train_accuracy[-1]:.1%}"
    shown(ui, "roc")
    ui.type("Threshold", 0.3)
    assert ui.snapshot.setup.threshold == 0.3
    assert scores.caption.text() == "Accuracy for threshold 0.5 at epoch 5"


def test_zoomed_curves_show_each_epoch(launch):
    ui = launch(epochs=600, rows=40, hidden=[2])
    ui.train_until_it_stops()
    curves = ui.window.results.curves
    curves.plot.box.setRange(xRange=(100, 120), padding=0)
    epochs, heights = curves.curves["train"].getData()
    assert np.array_equal(epochs, np.arange(100, 121))
    assert np.allclose(10**heights, ui.snapshot.history.train[99:120])
