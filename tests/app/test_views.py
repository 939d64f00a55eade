"""The three views, what edges show, the pad, the look, and exports."""

import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QToolButton

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.network.graph import Graph
from layerscope_app.cli.main import main
from layerscope_app.diagram.blocks import nested_formula
from layerscope_app.diagram.layout import Viewport, arrange
from layerscope_app.diagram.matrix_painting import cell_box
from layerscope_app.export.figures import as_vectors
from layerscope_app.plots.curve_items import Band
from layerscope_app.theme.colours import DARK, LIGHT, channels
from layerscope_app.theme.look import look


def drawn(ui, gap):
    bundle = ui.canvas.scene.edges.plain[gap]
    return bundle.values, bundle.i, bundle.j


def export(ui, words, path):
    next(action for action in ui.window.export.actions() if words in action.text()).trigger()
    ui.pick_file(path)
    ui.wait_until(path.exists)


def test_edges_show_signal_gradient_and_change(launch):
    ui = launch(epochs=3, l2=0.1)
    first = ui.network.weights[1]
    ui.train_until_it_stops()
    ui.choose("Edges", "change")
    values, i, j = drawn(ui, 1)
    assert_array_equal(values, (ui.network.weights[1] - first)[i, j])
    ui.choose("Edges", "signal w·y")
    ui.type("x₁", -2)
    values, i, j = drawn(ui, 0)
    assert_allclose(values, np.array([-2, 0.7])[i] * ui.network.weights[0][i, j], rtol=1e-6)
    ui.choose("Edges", "gradient")
    values, i, j = drawn(ui, 1)
    trainer = ui.document.connection.worker.fetch().result().trainer
    assert_allclose(values, trainer.gradient().weights[1][i, j], rtol=1e-4, atol=1e-7)


def test_threshold_sorting_and_the_bias_as_a_weight(launch):
    ui = launch(epochs=3, hidden=[9])
    ui.train_until_it_stops()
    ui.click("Diagram options")
    ui.type("Hide edges below", 0.5)
    weak = (np.abs(ui.network.weights[0]) < 0.5).sum()
    assert ui.canvas.scene.edges.plain[0].left_out == weak > 0
    ui.type("Hide edges below", 0)
    ui.click("Sort by activity")
    x = ui.document.setup.dataset.examples("train", "float32").x
    activity = np.abs(ui.network.forward(x).y[0]).mean(0)
    assert ui.canvas.scene.layout.columns[1].shown == list(np.argsort(-activity))
    ui.click("Bias as a weight")
    values, _, j = drawn(ui, 0)
    assert_array_equal(values, ui.network.biases[0][j])
    assert ui.canvas.scene.edges.plain[0].parameter(0) == Parameter(NodeRef(1, j[0]))


def test_detail_follows_the_zoom_and_any_node_can_be_edited_by_keyboard(launch):
    ui = launch(hidden=[4096])
    for key in (Qt.Key_Right, Qt.Key_End, Qt.Key_Up):
        ui.press(key)
    ui.press(Qt.Key_Down, Qt.ShiftModifier)
    assert 4094 in ui.canvas.scene.layout.columns[1].shown
    ui.press(Qt.Key_Return)
    ui.type("Weight", 7)
    assert ui.network.weights[0][0, 4094] == 7
    details = []
    for _ in range(13):
        details.append(ui.canvas.scene.layout.card.detail)
        ui.click("Zoom out")
    assert [detail for detail, _ in itertools.groupby(details)] == ["wide", "tall", "tile", "strip"]


@pytest.mark.parametrize("size", [(660, 330), (800, 560), (2400, 1500)])
@pytest.mark.parametrize("hidden", [[5, 4], [12, 12], [13, 4096], [8] * 6, [3] * 63])
@pytest.mark.parametrize("zoom", [None, 0.3, 2])
def test_nodes_never_overlap_or_leave_the_view(size, hidden, zoom):
    layout = arrange(
        Graph(20, tuple(map(ls.Layer, [*hidden, 10]))), Viewport(*size, zoom), (18, 14)
    )
    columns = list(layout.columns.values())
    assert all(a.right < b.left for a, b in itertools.pairwise(columns))
    assert zoom or (columns[0].left > 0 and columns[-1].right < size[0])
    for column in columns:
        half = column.card.height / 2
        spans = [(y - half, y + half) for y in set(column.y[column.shown])]
        edges = np.array(sorted(spans + [(fold.top, fold.bottom) for fold in column.folds])).ravel()
        assert (np.diff([0, *edges, size[1]]) >= -0.51).all()


def test_matrices_share_the_selection_and_take_blocks(launch):
    ui = launch()
    ui.press(Qt.Key_2, Qt.ControlModifier)
    canvas = ui.window.diagrams.views["matrices"].canvas
    shapes = [(patch.rows, patch.columns) for patch in canvas.arranged.patches[5:10]]
    assert shapes == [(1, 5), (5, 4), (1, 4), (1, 4), (1, 4)]
    ui.qtbot.mouseClick(
        canvas.viewport(),
        Qt.LeftButton,
        pos=cell_box(canvas.arranged.find(1, "W"), 3, 1).center().toPoint(),
    )
    assert ui.document.selected_parameter == Parameter(NodeRef(2, 1), NodeRef(1, 3))

    before = ui.network.weights[1]
    QApplication.clipboard().setText("1\t2,5\r\n-3\t4e-1\r\n")
    ui.press(Qt.Key_V, Qt.ControlModifier)
    assert_allclose(ui.network.weights[1][3:, 1:3], [[1, 2.5], [-3, 0.4]])
    ui.press(Qt.Key_Down, Qt.ShiftModifier)
    ui.press(Qt.Key_C, Qt.ControlModifier)
    assert QApplication.clipboard().text() == "1.0\n-3.0\n"
    QApplication.clipboard().setText("1\n2\n3")
    ui.press(Qt.Key_V, Qt.ControlModifier)
    assert "3 × 1, but only 2 × 1 fit" in ui.notices
    ui.undo()
    assert_array_equal(ui.network.weights[1], before)


def test_zooming_a_large_matrix_reaches_numbers_at_the_selection(launch):
    ui = launch(hidden=[900, 700])
    ui.document.select(NodeRef(2, 650), Parameter(NodeRef(2, 650), NodeRef(1, 800)))
    ui.press(Qt.Key_2, Qt.ControlModifier)
    canvas = ui.window.diagrams.views["matrices"].canvas
    for _ in range(24):
        ui.click("Zoom in")
    box = cell_box(canvas.arranged.find(1, "W"), 800, 650)
    assert box.width() > 30
    assert canvas.visible_rect.intersects(box)


def test_the_nested_formula():
    graph = Graph(2, (ls.Layer(3, "tanh"), ls.Layer(2, "softmax", skips=[0], bias=False)))
    assert (
        "".join(str(a) for group in nested_formula(graph) for a in group)
        == "y^2 = softmax([tanh(x W^1 + b^1), x] W^2)"
    )


def test_a_drawn_one_is_recognised(launch):
    ui = launch("digits", epochs=15)
    ui.train_until_it_stops()
    ui.click("Clear")
    pad = ui.control("Drawing pad")
    ui.qtbot.mousePress(pad, Qt.LeftButton, pos=QPoint(64, 6))
    ui.qtbot.mouseMove(pad, QPoint(64, 122))
    ui.qtbot.mouseRelease(pad, Qt.LeftButton, pos=QPoint(64, 122))
    picture = ui.document.probe.values.reshape(8, 8)
    assert picture[:, 3:5].min() > 8
    assert not picture[:, :2].any()
    assert ui.document.probe.prediction.argmax() == 1


def test_the_look_and_the_folded_panels_are_remembered(launch):
    ui = launch(pace="watch")
    ui.train_past(2)
    for key, modifier in (
        (Qt.Key_D, Qt.ControlModifier),
        (Qt.Key_F9, Qt.NoModifier),
        (Qt.Key_F5, Qt.NoModifier),
    ):
        ui.press(key, modifier)
    ui.train_past(ui.snapshot.epoch + 2)
    assert ui.control("Train").font().pixelSize() >= 16
    ui.window.arrangement.remember()
    look.colours = LIGHT
    window = launch().window
    assert look.colours == DARK
    assert not window.results.isVisible()
    assert window.grab().toImage().pixelColor(700, 12).name() == DARK.paper


@pytest.mark.parametrize("presenting", [False, True])
def test_everything_fits_at_1280_by_720(launch, presenting):
    ui = launch("penguins")
    if presenting:
        ui.press(Qt.Key_F5)
    ui.window.resize(1280, 720)
    ui.settle()
    assert (ui.window.width(), ui.window.height()) == (1280, 720)
    ui.wait_until(lambda: ui.control("View").isVisible())  # a resize may build the views again
    assert not any(
        each.isVisible() for each in ui.window.findChildren(QToolButton, "qt_toolbar_ext_button")
    )


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_colours_stay_apart_for_colour_blind_readers(colours):
    """By Viénot, Brettel and Mollon's projections for protanopia and deuteranopia."""
    for red, green in ((0.112, 0.888), (0.293, 0.707)):
        for group in (
            (colours.positive, colours.negative),
            (colours.train, colours.validation),
            colours.classes[:3],
        ):
            linear = np.array([(channels(each) / 255) ** 2.2 for each in group])
            seen = np.column_stack([linear[:, :2] @ [red, green], linear[:, 2]]) ** (1 / 2.2)
            assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2)) > 0.16


def test_the_list_of_shortcuts(launch):
    ui = launch()
    ui.press(Qt.Key_F1)
    assert re.search(r"Space\s+Train or pause", ui.control("Shortcuts").toPlainText())


def test_exports_from_the_window(launch, tmp_path):
    ui = launch(epochs=6)
    ui.train_until_it_stops()
    export(ui, "diagram as", tmp_path / "n.svg")
    texts = [each.text for each in ElementTree.parse(tmp_path / "n.svg").findall(".//{*}text")]
    assert {"5 tanh", "weight", ui.canvas.scene.text.numbers(3, 0, 0)[0][1]} <= set(texts)
    export(ui, "CSV", tmp_path / "c.csv")
    assert_array_equal(
        pd.read_csv(tmp_path / "c.csv").validation_loss, ui.snapshot.history.validation
    )
    export(ui, "GIF", tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as checkpoints:
        assert checkpoints.n_frames == 6
    ui.press(Qt.Key_C, Qt.ControlModifier | Qt.ShiftModifier)
    assert QApplication.clipboard().image().width() == 3 * ui.canvas.width()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    x = np.random.default_rng(0).uniform(-1, 1, (80, 2))
    table = pd.DataFrame({"<a & b>": x[:, 0], "up": x[:, 1], "y": x[:, 1]})
    path = tmp_path_factory.mktemp("saved") / "p.layerscope"
    ls.save(ls.train(table, target="y", hidden=[3], epochs=60), path)
    return str(path)


@pytest.mark.parametrize(
    "view", ["neurons", "matrices", "blocks", "map", "fit", "residuals", "loss"]
)
def test_export_command(launch, saved, tmp_path, view):
    for kind in ("svg", "pdf", "png"):
        assert main(["export", saved, str(tmp_path / f"f.{kind}"), "--view", view]) == 0
    texts = [each.text for each in ElementTree.parse(tmp_path / "f.svg").findall(".//{*}text")]
    assert len(texts) > 6
    assert ("<a & b>" in texts) == (view in ("neurons", "map"))
    assert b"/Font" in (tmp_path / "f.pdf").read_bytes()
    with Image.open(tmp_path / "f.png") as picture:
        pixels = np.array(picture, int)
    assert pixels.std() > 5
    if view == "map":
        blueness = (pixels[..., 2] - pixels[..., 0]).mean(1)
        assert blueness[200] > 20 > -20 > blueness[-250]


@pytest.mark.parametrize(
    ("view", "text"),
    [
        ("spaces", "Hidden 1 · 5 tanh"),
        ("effects", "Gentoo"),
        ("landscape", "training cost"),
        ("roc", "false positive rate"),
        ("precision-recall", "recall"),
        ("calibration", "Brier"),
    ],
)
def test_the_views_of_what_was_learnt_export(launch, tmp_path, view, text):
    ls.save(ls.train("penguins", epochs=3), project := tmp_path / "p.layerscope")
    assert main(["export", str(project), str(tmp_path / "f.svg"), "--view", view]) == 0
    assert text in (tmp_path / "f.svg").read_text("utf-8")


def test_a_figure_says_that_a_node_is_off_unless_it_shows_the_run(launch, tmp_path):
    ui = launch()
    ui.document.ablation.toggle(NodeRef(1, 2))
    ui.settle()
    for name, said in (("output plot", True), ("curves", False)):
        export(ui, f"{name} as", path := tmp_path / f"{name}.svg")
        assert ("Hidden 1, node 3 is off." in path.read_text("utf-8")) == said


def test_a_zoomed_band_stays_within_the_axes_of_an_svg(launch):
    ui = launch("sine", interval=90, epochs=3)
    ui.train_until_it_stops()
    view = ui.window.results.pages["map"]
    (band, *_) = [each for each in view.plot.items_put if isinstance(each, Band)]
    assert band.isVisible()
    view.plot.zoom_by(8)
    svg = ElementTree.fromstring(as_vectors(view, "svg"))
    clipped = svg.findall(".//{*}g[@clip-path]//{*}g[@fill-opacity]")
    assert any(0 < float(group.get("fill-opacity")) < 1 and len(group) for group in clipped)


def test_export_refuses_what_the_project_lacks(launch, saved, tmp_path, capsys):
    assert main(["export", saved, str(tmp_path / "f.svg"), "--view", "confusion"]) == 2
    assert main(["export", saved, str(tmp_path / "f.doc")]) == 2
    assert "no confusion view" in capsys.readouterr().err
    assert not list(tmp_path.glob("f.*"))
