"""What a lesson's step does to the window: concealed answers, its controls and its highlight."""

import re

import numpy as np
import pytest
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.errors import LayerscopeError
from layerscope_app.diagram.scene import Hit
from layerscope_app.document.inspection.viewing import PANELS
from layerscope_app.panels.highlight import Outline
from layerscope_app.plot_table import PLOTS

# One row through a linear 2-1-1 network, worked out by hand. No two numbers are alike.
X, T, RATE = np.array([1.3, 2.1]), 1.7, 0.03
W1, B1, W2, B2 = np.array([1.9, 0.83]), 0.41, 1.57, -0.62
HIDDEN = X @ W1 + B1
Y = HIDDEN * W2 + B2
DELTA = Y - T
LOSS = DELTA**2 / 2
GRADIENTS = [HIDDEN * DELTA, X[0] * W2 * DELTA]
STEPS = [W2 - RATE * GRADIENTS[0], RATE * GRADIENTS[0]]
BACKWARD = [DELTA, W2 * DELTA, *GRADIENTS, *STEPS]


def texts_of(ui, monkeypatch):
    """All that the window paints or offers as a tooltip, in every view and panel."""
    texts, draw, document = [], QPainter.drawText, ui.document
    nodes = [NodeRef(1, 0), NodeRef(2, 0)]

    def record(painter, *arguments):
        texts.extend(each for each in arguments if isinstance(each, str))
        return draw(painter, *arguments)

    def record_shaped(painter, place, shaped, draw=QPainter.drawStaticText):
        texts.append(shaped.text())
        return draw(painter, place, shaped)

    def look():
        ui.settle()
        ui.window.grab()
        for widget in ui.window.findChildren(QWidget):
            if widget.isVisible():
                for name in ("toolTip", "accessibleName", "text", "toPlainText"):
                    if callable(read := getattr(widget, name, None)):
                        texts.append(read())

    with monkeypatch.context() as patch:
        patch.setattr(QPainter, "drawText", record)
        patch.setattr(QPainter, "drawStaticText", record_shaped)
        document.viewing.give_centre_to("neurons")
        for node, edges in zip(nodes, ("signal", "gradient"), strict=True):
            document.select(node)
            document.viewing.choose(edges=edges)
            edge = Parameter(node, NodeRef(node.layer - 1, 0))
            for panel in PANELS:
                document.viewing.choose(panel=panel)
                look()
            texts.extend(ui.canvas.scene.describe(hit) for hit in (Hit(node), Hit(node, edge)))
        document.worksheet.walk_to(4)
        look()
        document.worksheet.walk_to(None)
        for name, entry in PLOTS.items():
            if entry.offered(document.setup):
                document.viewing.give_centre_to(name)
                look()
    return " ".join(texts).replace("−", "-")


def shown_of(values, text):
    """Those that stand in the text with two decimals or more, under either sign."""
    numbers = set(re.findall(r"\d+\.\d\d+", text))
    return [v for v in values if any(f"{abs(v):.{len(n.split('.')[1])}f}" == n for n in numbers)]


def test_no_view_gives_an_answer_away(launch, monkeypatch, tmp_path):
    (table := tmp_path / "row.csv").write_text("x1,x2,t\n1.3,2.1,1.7\n")
    ui = launch(
        table,
        target="t",
        task="regression",
        hidden=[1],
        activation="linear",
        scaled=False,
        use=["x1", "x2"],
        shares=[100, 0, 0],
        loss="half-squared",
        optimizer="sgd",
        lr=RATE,
        dtype="float64",
    )
    document = ui.document
    for layer, weights, bias in ((1, W1[:, None], B1), (2, W2, B2)):
        document.set_value(Parameter(NodeRef(layer, 0), NodeRef(layer - 1, 0)), weights)
        document.set_value(Parameter(NodeRef(layer, 0)), bias)
    for part in ("Every δ", "Finite difference", "Update"):
        document.worksheet.toggle_fold(part)
    everything = [HIDDEN, Y, LOSS, *BACKWARD]
    text = texts_of(ui, monkeypatch)
    assert shown_of(everything, text) == everything
    assert "5 parameters" in text
    for asked, concealed in (
        ([("z", 1)], everything),
        ([("delta", 2), ("loss", 0)], [LOSS, *BACKWARD]),
        ([("dw", 2)], GRADIENTS + STEPS),
        ([("new_w", 2), ("parameters", 0)], STEPS),
    ):
        document.staging.conceal(asked)
        text = texts_of(ui, monkeypatch)
        assert shown_of(everything, text) == [v for v in everything if v not in concealed]
    assert not re.search(r"\d parameter|of 5 directions", text)


def in_sight(widget):
    return widget.visibleRegion().boundingRect().height() == widget.height()


def test_a_step_shows_its_controls_and_outlines_one(launch):
    ui = launch()
    ui.window.resize(1280, 720)
    staging = ui.document.staging
    staging.show_controls(["inputs"])
    assert [ui.control(n).isVisible() for n in ("x₁ slider", "Train", "Loss")] == [1, 0, 0]
    ui.click("All controls")
    assert ui.control("Train").isVisible()
    assert ui.control("Loss").isVisible()
    staging.show_controls(["data", "inputs"])
    staging.highlight("Patience")  # in a hidden group, folded, and far down
    ui.wait_until(lambda: in_sight(ui.control("Patience")))
    assert ui.control("Patience").findChild(Outline).isVisible()
    ui.window.arrangement.toggle("presenting")
    ui.wait_until(lambda: in_sight(ui.control("Patience")))
    staging.clear()
    ui.wait_until(lambda: not ui.window.findChildren(Outline))
    with pytest.raises(LayerscopeError, match="must be among"):
        staging.show_controls(["sliders"])


def test_backward_leads_with_the_probe_and_walk_leaves_it(launch):
    ui = launch()
    probe = ui.document.probe.values.copy()
    for _ in range(5):
        ui.click("Walk on")
    assert ui.document.probe.values.tolist() == probe.tolist()
    sheet = ui.window.mathematics.backward.sheet
    assert f"x ≈ [{probe[0]:.4f}{probe[1]:.4f}]" in sheet.text()
    assert "Adam" not in sheet.text()
    ui.click("Update")
    ui.wait_until(lambda: "Adam" in sheet.text())
    assert not re.search(r"\b[gt]\b", sheet.text().split("Adam")[1])


def test_a_loss_that_hardly_moves_looks_flat(launch):
    ui = launch(optimizer="sgd", lr=1e-5, epochs=10)
    ui.train_until_it_stops()
    curves = ui.window.results.curves
    low, high = curves.plot.box.viewRange()[1]
    assert high - low >= np.log10(2)
    assert 0 < np.ptp(curves.curves["train"].getData()[1]) < 0.02 * (high - low)
