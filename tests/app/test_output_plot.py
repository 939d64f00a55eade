"""The map and the curve: what they mark, and drawing on them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QPointF, QRectF, Qt

from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.storage.loading import load_project
from layerscope.storage.saving import save_project
from layerscope_app.plots.printing import lines_within


def output(ui):
    return ui.window.results.pages["map"]


def drag(ui, *places):
    plot = output(ui).plot
    first, *rest = (plot.mapFromScene(plot.box.mapViewToScene(QPointF(*at))) for at in places)
    ui.qtbot.mousePress(plot.viewport(), Qt.LeftButton, pos=first)
    for place in rest:
        before = ui.document.setup.dataset
        ui.qtbot.mouseMove(plot.viewport(), place)
        ui.wait_until(lambda before=before: ui.document.setup.dataset is not before)
    ui.qtbot.mouseRelease(plot.viewport(), Qt.LeftButton)
    ui.settle()


def last_row(ui):
    return [column.values[-1] for column in ui.snapshot.setup.dataset.table.columns]


def test_a_straight_border_with_its_wrong_rows_on_equal_scales(launch):
    ui = launch("moons", hidden=[])
    view, dataset = output(ui), ui.document.setup.dataset
    assert not view.wrong.rings.isVisible()
    for i, value in enumerate((1, -2)):
        ui.document.set_value(Parameter(NodeRef(1, 0), NodeRef(0, i)), value)
    ui.settle()
    xs, ys = view.map.border.getData()
    assert_allclose(xs[1:-1], 2 * ys[1:-1], atol=1e-3)
    rows = dataset.raw_inputs(dataset.open_rows)
    wrong = (rows @ [1, -2] > 0) != dataset.raw_targets(dataset.open_rows)[:, 0]
    assert_array_equal(view.wrong.rings.getData()[0], rows[wrong, 0])
    assert f"{wrong.sum()} wrong" in [text for text, _, _ in view.key.entries]
    across, up = view.plot.box.viewPixelSize()
    assert across == pytest.approx(up, rel=0.01)
    assert_allclose(view.plot.box.viewRange(), ui.document.probe.spans, atol=0.05)


def test_pointing_at_a_hidden_node_shows_its_response(launch):
    ui = launch("sine")
    view, node = output(ui), NodeRef(1, 2)
    assert_allclose(view.curves.truth.yData, np.sin(2 * view.curves.truth.xData))
    ui.document.point_at(node)
    assert view.key.entries[0][0] == "Hidden 1, node 3"
    w, b = (Parameter(node, source).value(ui.network) for source in (NodeRef(0, 0), None))
    assert view.ring.y() == pytest.approx(np.tanh(w * view.ring.x() + b), abs=1e-5)
    ui.document.point_at(None)
    assert view.key.entries[0][0] == "network"


def test_points_are_added_dragged_and_removed_while_training(launch):
    ui = launch("circle", pace="watch", rows=20)
    first = ui.document.setup.dataset
    ui.click("Draw")
    ui.choose("Drawing tool", "Add inside")
    ui.train_past(2)
    drag(ui, (-2, 2), (-1.9, 1.5), (2, -2))
    assert_allclose(last_row(ui), [2, -2, 1], atol=0.05)
    assert ui.document.connection.running
    assert ui.snapshot.epoch >= 2
    ui.choose("Drawing tool", "Remove points")
    drag(ui, (2, -2))
    assert len(ui.snapshot.setup.dataset.table) == 20
    ui.undo()
    assert_allclose(last_row(ui), [2, -2, 1], atol=0.05)
    ui.undo()
    assert ui.snapshot.setup.dataset is first


def test_a_typed_formula_is_saved_and_can_be_cleared_and_drawn_on(launch, tmp_path):
    ui = launch("formula", noise=0)
    ui.type("Formula", "y = x^2")
    x, y = last_row(ui)
    assert y == pytest.approx(x**2)
    save_project(ui.snapshot.project, tmp_path / "p.layerscope")
    assert load_project(tmp_path / "p.layerscope").dataset.truth(np.array([3.0])) == 9
    ui.type("Formula", "x +")
    assert "In the formula" in ui.notices
    assert last_row(ui) == [x, y]
    ui.click("Draw")
    ui.click("Clear")
    drag(ui, (0, 8))
    assert len(ui.snapshot.setup.dataset.table) == 2
    assert_allclose(last_row(ui), [0, 8], atol=0.1)
    assert not output(ui).curves.truth.isVisible()
    ui.choose("Data", "Sine")
    assert ui.document.setup.dataset.usage.shares == (70, 15, 15)


def test_sigma_bars_and_residuals_against_an_input(launch, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("t,v,s\n" + "".join(f"{t / 2},{t % 7 + t / 9},0.25\n" for t in range(30)))
    ui = launch(path, target="v", sigma="s")
    assert_allclose(np.diff(output(ui).sigma_bars.yData)[::2], 0.5)
    ui.document.viewing.show_plot("residuals")
    ui.choose("Residuals against", "t")
    across, _ = ui.window.results.pages["residuals"].dots["train"].getData()
    assert_array_equal(across, ui.document.setup.dataset.rows["train"] / 2)


def test_an_exported_line_is_cut_at_the_axes():
    points = np.array([[-1, 1], [1, 1], [1, 5], [3, 5], [3, 1], [np.nan, np.nan], [2, 2], [2, 3]])
    expected = [[[0, 1], [1, 1], [1, 4]], [[3, 4], [3, 1]], [[2, 2], [2, 3]]]
    for line, known in zip(lines_within(points, QRectF(0, 0, 4, 4)), expected, strict=True):
        assert_allclose(line, known, atol=1e-5)


def test_an_ensemble_trains_on_a_cleared_table(launch):
    ui = launch("sine", pace="watch", ensemble=2)
    ui.click("Draw")
    ui.click("Clear")
    ui.train_past(2)
    assert not ui.window.results.curves.bands["validation"].isVisible()
