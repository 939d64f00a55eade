"""Tiles, the scales, switching nodes off, and the diagram in a small place."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QApplication

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.errors import LayerscopeError
from layerscope.network.ablation import ablated
from layerscope.network.graph import Graph
from layerscope.project.quick_scores import quick_scores
from layerscope_app.diagram.layout import Viewport, arrange
from layerscope_app.diagram.matrix_painting import cell_box
from layerscope_app.diagram.stack import Diagrams
from layerscope_app.diagram.tile_painting import node_box
from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.export.figures import as_image


def hover(widget, point):
    event = QMouseEvent(QEvent.MouseMove, point, point, Qt.NoButton, Qt.NoButton, Qt.NoModifier)
    QApplication.sendEvent(widget, event)


def centre_of(canvas, node):
    return node_box(canvas.scene.layout.columns[node.layer], node.node).center()


def by_hand(network, x, off):
    """The output of a tanh network with a sigmoid at its end."""
    for number, (w, b) in enumerate(zip(network.weights, network.biases, strict=True), 1):
        z = x @ w + b
        x = np.tanh(z)
        x[:, [node.node for node in off if node.layer == number]] = 0
    return 1 / (1 + np.exp(-z))


@pytest.mark.parametrize("size", [(330, 300, True), (690, 330, False), (1300, 800, False)])
@pytest.mark.parametrize("hidden", [[13], [32, 32], [100, 17]])
def test_every_node_of_a_wide_layer_has_a_tile_of_its_own(size, hidden):
    width, height, compact = size
    graph = Graph(2, tuple(map(ls.Layer, [*hidden, 1])))
    layout = arrange(graph, Viewport(width, height, compact=compact))
    assert all(a.right < b.left for a, b in itertools.pairwise(layout.columns.values()))
    for layer, count in enumerate(hidden, 1):
        for node in range(count):
            box = node_box(layout.columns[layer], node).adjusted(1, 1, -1, -1)
            assert 0 < box.top() < box.bottom() < height
            for corner in (box.topLeft(), box.bottomRight()):
                assert layout.node_at(corner.x(), corner.y()) == (layer, node, False)


def test_a_tile_shows_its_nodes_response_and_pointing_lights_its_edges(launch):
    ui = launch(hidden=[20, 14])
    canvas, w = ui.canvas, ui.network.weights
    picture = as_image(ui.window.diagrams.views["neurons"], 1)
    on_screen = canvas.grab().toImage()
    assert picture.width() == on_screen.width()
    (left, right), (low, high) = ui.document.probe.spans
    corner = np.array([left + 0.15 * (right - left), low + 0.85 * (high - low)])
    for node, y in enumerate(np.tanh(corner @ w[0])):
        box = node_box(canvas.scene.layout.columns[1], node)
        place = box.topLeft() + QPointF(box.width(), box.height()) * 0.15
        for image, down in ((on_screen, 0), (picture, 26)):
            colour = QColor(image.pixel(place.toPoint() + QPoint(0, down)))
            assert abs(y) < 0.3 or (colour.blue() > colour.red()) == (y > 0)

    node = NodeRef(2, 9)
    hover(canvas, centre_of(canvas, node))
    assert ui.document.pointed_node == node
    incoming, outgoing = canvas.scene.lit_edges(node)
    assert set(incoming.i) == set(np.argsort(-np.abs(w[1][:, 9]))[:10])
    assert_array_equal(outgoing.values, w[2][9])
    assert canvas.grab().toImage() != on_screen
    QApplication.sendEvent(canvas, QEvent(QEvent.Leave))
    assert ui.document.pointed_node is None


def test_weights_that_grow_look_stronger_and_signals_have_their_own_scale(launch):
    ui = launch(activation="relu")
    edge, widths = Parameter(NodeRef(1, 0), NodeRef(0, 0)), []
    unchanged = ui.canvas.scene.style
    for value in (0.5, 2, 4, 9):
        ui.document.set_value(edge, value)
        ui.settle()
        style = ui.canvas.scene.style
        assert style == unchanged
        widths.append(style.pen(style.levels(np.array([value]))[0]).widthF())
    assert (np.diff(widths) > 0).all()
    ui.document.viewing.choose(view="matrices")
    ui.document.set_value(edge, 100)
    ui.settle()
    canvas = ui.window.diagrams.views["matrices"].canvas
    assert canvas.scales.weights == unchanged.scale
    assert canvas.scales.signals >= 90
    hover(canvas.viewport(), cell_box(canvas.arranged.find(1, "y"), 0, 2).center())
    assert ui.document.pointed_node == NodeRef(2, 2)


def test_ablation_silences_skips_and_only_one_member():
    layers = [ls.Layer(3, "tanh"), ls.Layer(2, "tanh"), ls.Layer(1, skips=(1,))]
    network = ls.Network(2, layers, ensemble=2)
    x = np.random.default_rng(0).normal(size=(5, 2))
    first, second, third = network.member(1).weights
    y = np.tanh(x @ first) * [1, 0, 1]
    found = ablated(network, [(1, 1)], member=1).predict_each(x)
    assert_allclose(found[1], np.hstack([np.tanh(y @ second), y]) @ third, atol=1e-6)
    assert_array_equal(found[0], network.predict_each(x)[0])


def test_nodes_switch_off_while_training_and_under_rewind_and_the_run_keeps_them(launch):
    ui, off = launch(epochs=12), {NodeRef(1, 2), NodeRef(2, 0)}
    ui.document.select(NodeRef(1, 2))
    ui.click("Switch node")
    assert "Hidden 1, node 3 is off" in ui.notices
    hover(ui.canvas, centre_of(ui.canvas, NodeRef(2, 0)))
    ui.qtbot.keyClick(ui.canvas, Qt.Key_O)
    ui.train_until_it_stops()
    assert "2 nodes are off" in ui.notices
    with pytest.raises(LayerscopeError, match="off"):
        ui.document.set_value(Parameter(NodeRef(2, 1), NodeRef(1, 2)), 1)

    dataset = ui.document.setup.dataset
    rows = dataset.examples("validation", "float32")
    for epoch in (None, 4):
        rewind(ui.document, epoch)
        ui.settle()
        whole = ui.document.connection.fetch_shown().result().model.network
        assert whole.equals(ui.snapshot.intact.network)
        assert whole.weights[1].all()
        response = ui.document.probe.response
        expected = by_hand(whole, response.raw, off)
        assert_allclose(response.outputs[1].ravel(), expected[:, 0], atol=1e-5)
        right = (by_hand(whole, rows.x, off) > 0.5) == rows.t
        assert quick_scores(ui.snapshot.predictor, dataset).values["validation"] == right.mean()

    dict(ui.document.notices.shown["switched off"].mends)["Switch on"]()
    ui.settle()
    assert ui.network.equals(whole)
    assert "off" not in ui.notices


def test_a_node_that_takes_the_place_of_one_that_was_off_is_on(launch):
    ui = launch()
    ui.document.ablation.toggle(NodeRef(1, 4))
    ui.document.ablation.toggle(NodeRef(3, 0))
    ui.settle()
    assert ui.snapshot.view.off == {NodeRef(1, 4)}
    ui.type("Hidden 1 size", 4)
    ui.type("Hidden 1 size", 5)
    assert not ui.snapshot.view.off
    ui.document.ablation.toggle(NodeRef(1, 0))
    ui.document.new_weights()
    ui.settle()
    assert not ui.snapshot.view.off


def test_in_a_small_place_the_views_drop_their_controls_and_nodes_can_be_picked(launch):
    ui = launch()
    diagrams = Diagrams(ui.document)
    ui.qtbot.addWidget(diagrams)
    diagrams.show()
    for name, view in diagrams.views.items():
        ui.document.viewing.choose(view=name)
        diagrams.resize(300, 140)
        ui.settle()
        assert (view.width(), view.height()) == (300, 140)
        assert view.canvas.size() == view.size()
    ui.document.viewing.choose(view="neurons")
    ui.settle()
    canvas, node = diagrams.shown.canvas, NodeRef(1, 4)
    ui.qtbot.mouseClick(canvas, Qt.LeftButton, pos=centre_of(canvas, node).toPoint())
    assert ui.document.selected_node == node
    diagrams.resize(690, 430)
    ui.settle()
    assert canvas.scene.layout.card.numbered
    assert canvas.height() < 380
