"""Any plot in the centre, zooming, and the views of what the network has learnt."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QLabel

from layerscope.analysis.node_sum import NodeRef
from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.panels.toolbar import Toolbar


def turn_wheel(widget, place, notches):
    event = QWheelEvent(
        QPointF(place),
        QPointF(),
        QPoint(),
        QPoint(0, 120 * notches),
        Qt.NoButton,
        Qt.NoModifier,
        Qt.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)


def train(ui, epochs):
    ui.document.connection.play(epochs, paced=False)
    ui.wait_until(lambda: ui.snapshot.epoch >= epochs and not ui.snapshot.running)
    ui.settle()


def test_each_plot_and_panel_takes_the_centre_and_the_diagram_moves_aside(launch):
    ui = launch()
    window = ui.window
    parts = {
        "plot": window.results.pages["map"],
        "curves": window.results.curves,
        "mathematics": window.mathematics,
    }
    for name, part in parts.items():
        area = part.width() * part.height()
        ui.click(f"Enlarge the {name}")
        assert window.centre.shown is part
        assert part.width() * part.height() > 2 * area
        assert window.diagrams.isVisible()
        assert window.results.isAncestorOf(window.diagrams)
        ui.press(Qt.Key_1, Qt.ControlModifier)
        assert window.centre.isAncestorOf(window.diagrams)
        assert all(each.isVisible() for each in (window.diagrams, *parts.values()))
    assert not {"spaces", "effects", "landscape", "roc"} & window.results.pages.keys()


def test_the_centre_survives_a_new_theme_and_gives_way_to_a_project_without_its_plot(launch):
    ui = launch()
    ui.document.viewing.put_in_centre("confusion")
    ui.window.arrangement.toggle("dark")
    ui.settle()
    assert ui.window.centre.shown is ui.window.results.pages["confusion"]
    ui.choose("Data", "Sine")
    assert ui.window.centre.shown is ui.window.diagrams.shown


def test_a_plot_zooms_about_the_pointer_and_holds_its_zoom_until_fit(launch):
    ui = launch("sine")
    plot, place = ui.window.results.pages["map"].plot, QPoint(120, 90)
    whole, fixed = plot.box.viewRange(), plot.box.mapSceneToView(QPointF(place))
    turn_wheel(plot.viewport(), place, 4)
    train(ui, 2)
    assert np.ptp(plot.box.viewRange()[0]) == pytest.approx(np.ptp(whole[0]) / 1.25**4)
    assert plot.box.mapSceneToView(QPointF(place)).x() == pytest.approx(fixed.x(), abs=0.1)
    ui.click("Fit the plot")
    assert plot.box.viewRange()[0] == pytest.approx(whole[0])


@pytest.mark.parametrize("presenting", [False, True])
def test_nothing_vanishes_or_scrolls_in_a_small_window(launch, presenting):
    ui = launch(hidden=[3])
    ui.window.resize(1280, 720)
    if presenting:
        ui.press(Qt.Key_F5)
    ui.settle()
    assert (ui.window.width(), ui.window.height()) == (1280, 720)
    toolbar = [each for each in ui.window.findChildren(Toolbar) if each.isVisible()][-1]
    for kind in (QAbstractButton, QAbstractSpinBox, QComboBox, QLabel):
        for control in toolbar.findChildren(kind):
            if control.objectName() != "qt_toolbar_ext_button":
                assert control.visibleRegion().boundingRect() == control.rect()
    assert ui.control("Data").isVisible()
    for panel in ("matrix", "backward"):
        ui.document.viewing.choose(panel=panel)
        ui.settle()
        ui.settle()
        sheet = getattr(ui.window.mathematics, panel).sheet
        assert (sheet.verticalScrollBar().maximum(), sheet.horizontalScrollBar().maximum()) == (
            0,
            0,
        )


def test_a_row_is_picked_in_any_space_and_the_spaces_follow_a_rewind(launch):
    ui = launch("moons")
    ui.press(Qt.Key_4, Qt.ControlModifier)
    view = ui.window.centre.shown
    at_first = view.spaces.spaces[-1].plane.share
    train(ui, 30)
    last = view.spaces.spaces[-1]
    row = int(last.rows[:, 1].argmax())
    ui.qtbot.mouseClick(view, Qt.LeftButton, pos=view.panels[-1].point(*last.rows[row]).toPoint())
    assert view.spaces.place(ui.document.probe.values)[-1] == pytest.approx(
        last.rows[row], abs=0.02
    )
    assert ui.document.probe.row in ui.snapshot.setup.dataset.open_rows
    assert view.caption(last).startswith("2 of 4 directions")
    rewind(ui.document, 0)
    ui.settle()
    ui.wait_until(lambda: not view.spaces.spaces[-1].plane.turning)
    assert view.spaces.spaces[-1].plane.share == pytest.approx(at_first, abs=0.02)


def test_dragging_one_effect_moves_the_others_and_locked_inputs_stay(launch):
    ui = launch("concrete", ensemble=1, hidden=[4])
    train(ui, 8)
    ui.press(Qt.Key_5, Qt.ControlModifier)
    canvas, probe = ui.window.centre.shown.canvas, ui.document.probe
    assert canvas.inputs == ui.document.importance.latest.importance.order
    assert ui.window.results.pages["importance"].isVisible()
    first, second = canvas.panels[:2]
    before = canvas.effects[second.key]
    assert before.band is not None
    ui.qtbot.mouseClick(canvas, Qt.LeftButton, pos=first.box.center().toPoint())
    assert probe.values[first.key] == pytest.approx(np.mean(first.across), rel=0.02)
    after = canvas.effects[second.key]
    assert not np.allclose(after.outputs, before.outputs)
    through = np.interp(probe.values[second.key], after.values, after.outputs[:, 0])
    assert through == pytest.approx(probe.mean_prediction[0], rel=0.01)

    held = probe.values[first.key]
    ui.qtbot.mouseClick(canvas, Qt.LeftButton, pos=canvas.lock_box(first).center().toPoint())
    ui.choose("Goal", "a value")
    ui.type("Wanted output", 40)
    ui.click("Find inputs")
    assert probe.mean_prediction[0] == pytest.approx(40, abs=0.1)
    assert probe.values[first.key] == held


def test_the_landscape_shows_the_path_the_kept_runs_and_the_rewound_epoch(launch):
    ui = launch("sine", hidden=[])
    train(ui, 12)
    ui.click("Keep the run")
    ui.press(Qt.Key_6, Qt.ControlModifier)
    view = ui.window.centre.shown
    picture = view.landscapes.shown
    assert picture.landscape.finished
    assert "2 of 2 directions, 100% of the path" in view.caption.text()
    assert picture.kept["Run 1"][[0, -1]] == pytest.approx(picture.path[[0, -1]], abs=1e-6)
    rewind(ui.document, 0)
    ui.settle()
    assert view.landscapes.shown is picture
    assert view.now.pos().toTuple() == pytest.approx(picture.path[0], abs=1e-6)

    ui.choose("Plane", "Two weights")
    view.plot.pointed.emit(0.5, -0.25, True)
    ui.settle()
    assert ui.network.parameters.tolist() == [0.5, -0.25]
    ui.press(Qt.Key_1, Qt.ControlModifier)
    shown = view.landscapes.shown
    train(ui, 5)
    assert view.landscapes.shown is shown


def test_the_landscape_is_that_of_training_whichever_node_is_off(launch):
    ui = launch("sine", hidden=[2])
    train(ui, 5)
    ui.press(Qt.Key_6, Qt.ControlModifier)
    view = ui.window.centre.shown
    picture, now = view.landscapes.shown, view.now.pos()
    ui.document.ablation.toggle(NodeRef(1, 0))
    ui.settle()
    assert (view.landscapes.shown is picture, view.now.pos()) == (True, now)


def test_the_sum_is_written_in_full_when_it_has_the_centre(launch):
    ui = launch("iris", hidden=[16])
    ui.window.resize(1280, 720)
    equation = ui.window.mathematics.forward.equation
    for large in (False, True):
        ui.settle()
        assert ("more" not in ui.equation()) == large
        assert max(box.right() for _, box in equation.placed()) <= equation.width()
        ui.press(Qt.Key_9, Qt.ControlModifier)


def test_inputs_found_for_other_data_leave_the_probe_alone(launch, monkeypatch):
    ui = launch("sine")
    ui.press(Qt.Key_5, Qt.ControlModifier)
    searches = []
    with monkeypatch.context() as patch:
        patch.setattr(ui.document.jobs, "start", lambda *job: searches.append(job))
        ui.control("Find inputs").click()
    ui.press(Qt.Key_1, Qt.ControlModifier)
    ui.choose("Data", "Circle")
    before = ui.document.probe.values.tolist()
    ui.document.jobs.start(*searches[0])
    ui.settle()
    assert ui.document.probe.values.tolist() == before


def test_a_log_target_gets_a_log_scale_in_effects(launch, tmp_path):
    table = tmp_path / "growth.csv"
    table.write_text("t,n\n" + "".join(f"{t},{2**t}\n" for t in range(20)))
    ui = launch(table, target="n", log="n", hidden=[], ensemble=1, epochs=20)
    ui.train_until_it_stops()
    ui.press(Qt.Key_5, Qt.ControlModifier)
    (panel,) = ui.window.centre.shown.canvas.panels
    assert 5 < np.ptp(panel.up) < 9  # decades, of which the rows span almost six
    assert "log scale" in ui.window.centre.shown.remark.text()
