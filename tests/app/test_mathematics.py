"""The forward, matrix, backward and health pages, and the walk-through."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef, Parameter, activation_around
from layerscope.training.solvers import OPTIMIZERS
from layerscope_app.controls.formula import Atom, Fraction, matrix, symbol
from layerscope_app.controls.latex import as_latex
from layerscope_app.document.edits import data_edits
from layerscope_app.document.inspection import viewing
from layerscope_app.words import worked

EDGE = Parameter(NodeRef(2, 1), NodeRef(1, 2))


def show(ui, panel):
    ui.document.viewing.choose(panel=panel)
    ui.settle()
    return getattr(ui.window.mathematics, panel)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_shown_update_is_what_step_applies(launch, optimizer):
    settings = {
        "dropout": 0.3,
        "l1": 0.01,
        "l2": 0.1,
        "clip": 0.2,
        "batch_size": 200,
        "schedule": "step",
        "schedule_length": 1,
    }
    ui = launch("blobs", optimizer=optimizer, **settings)
    sheet = show(ui, "backward").sheet
    ui.choose("Rows to work", "coming mini-batch")
    ui.click("Update")
    ui.document.select(EDGE.to, EDGE)
    for _ in range(4):
        worksheet = ui.document.worksheet
        traced_step, project = worksheet.traced_step("batch"), worksheet.project
        foretold = traced_step.change(EDGE, project.state, project.trainer.rate).new
        assert f"≈ {worked(foretold)}    Step applies exactly this" in sheet.text()
        assert traced_step.finite_difference(EDGE) == pytest.approx(
            EDGE.value(traced_step.rows.gradient), rel=1e-4
        )
        ui.click("Step")
        assert EDGE.value(ui.network) == foretold


def test_the_chain_of_factors_multiplies_out(launch):
    ui = launch("hills", dropout=0.2, skip=[(1, 3)], dtype="float64")
    traced_step = ui.document.worksheet.traced_step("batch")
    for row in range(5):
        chain = traced_step.chain(NodeRef(1, 2), row)
        assert len(chain.readers) == 5
        assert sum(delta * w for delta, w in chain.readers) * chain.mask == pytest.approx(chain.g)
        assert chain.delta == pytest.approx(chain.g * (1 - chain.y**2)) == chain.g * chain.slope
    signals, deltas = traced_step.factors(EDGE)
    assert signals @ deltas == pytest.approx(traced_step.finite_difference(EDGE), rel=1e-6)


def test_typed_rows_are_hypothetical_and_fill_the_matrix_form(launch):
    ui = launch("hills", hidden=[])
    page = show(ui, "matrix")
    ui.click("Type…")
    for name, text in {"X": "1 2\n3\t4", "T": "0\n1", "W": "[[2], [-1]]", "b": "0.5 1"}.items():
        ui.control(f"Numbers of {name}").setPlainText(text)
    ui.click("Apply")
    assert not ui.document.steps.done
    ui.control("Numbers of b").setPlainText("0.5")
    ui.click("Apply")
    assert (
        "[1.00002.00003.00004.0000]_2 × 2[2.0000−1.0000]_2 × 1 + [0.5000]_1 × 1 ≈ "
        "[0.50002.5000]_2 × 1" in page.sheet.text()
    )
    ui.click("Column form")
    assert "(W^1)^T X + b^1 ≈ [2.0000−1.0000]_1 × 2[1.00003.00002.00004.0000]" in page.sheet.text()
    ui.document.worksheet.toggle_fold("Update")
    text = show(ui, "backward").sheet.text()
    assert "≈ 1.2500" in text
    assert "Hypothetical" in text
    ui.click("LaTeX")
    assert r"\frac{\partial C}{\partial w^{1}_{1,1}}" in QApplication.clipboard().text()


def test_a_student_tabs_in_the_weights_and_steps_without_data(launch, tmp_path):
    ui = launch()
    data_edits.new_network(ui.document, "2-1")
    ui.settle()
    ui.type("Learning rate", 0.5)
    ui.choose("Optimizer", "SGD")
    ui.click("Keep 0.5")
    ui.document.viewing.choose(view="matrices")
    ui.document.select(NodeRef(1, 0), Parameter(NodeRef(1, 0), NodeRef(0, 0)))
    ui.qtbot.keyClick(ui.control("Matrices"), Qt.Key_Return)
    for name, text in (("Weight", "2"), ("Weight", "-1"), ("Bias", "0.5")):
        ui.qtbot.keyClicks(box := ui.control(name), text)
        ui.qtbot.keyClick(box, Qt.Key_Tab)
    ui.settle()
    assert not ui.control("Step").isEnabled()
    ui.document.worksheet.type_rows(np.array([[1, 2]]), np.array([[0]]))
    ui.document.worksheet.toggle_fold("Update")
    assert "Step applies exactly this" in show(ui, "backward").sheet.text()
    ui.click("Step")
    assert ui.network.parameters.tolist() == [1.5, -2, 0]  # y = 0.5, so δ = 1
    ui.window.storage.save(saved := tmp_path / "stepped.layerscope")
    ui.click("Reset")
    assert ui.network.parameters.tolist() == [2, -1, 0.5]
    assert ls.load(saved).network.parameters.tolist() == [1.5, -2, 0]


def test_a_step_by_hand_that_overflows_is_refused(launch):
    ui = launch()
    data_edits.new_network(ui.document, "1-1")
    ui.settle()
    ui.document.worksheet.type_rows(np.array([[1e200]]), np.array([[0]]))
    show(ui, "backward")
    before = ui.network.parameters.copy()
    ui.click("Step")
    assert "infinite" in ui.notices
    assert ui.network.parameters.tolist() == before.tolist()


def test_latex():
    line = [
        [
            symbol("δ", 2, "j"),
            Atom(" ≈ "),
            Fraction([Atom("tanh(")], [Atom("a_b%")]),
            matrix(np.array([[-1, 2e-7]])),
        ]
    ]
    expected = (
        r"& \delta ^{2}_{j}\approx \frac{\text{tanh}(}{a\_b\%}"
        r"\begin{bmatrix}-1.0000 & 2\times 10^{-7}\end{bmatrix}"
    )
    assert as_latex([line]).splitlines()[1] == expected


def test_the_tangent_of_a_softmax_node():
    net = ls.Network(2, [ls.Layer(3, "softmax")], dtype="float64")
    signals = net.forward([1, -2])
    _, _, (z, y, slope) = activation_around(net, signals, NodeRef(1, 1))
    assert_allclose([z, y, slope], [signals.z[0][0, 1], signals.output[0, 1], y * (1 - y)])


def test_the_walk_through_and_an_edit_halfway(launch):
    ui = launch()
    ui.click("Next row")

    def letters(column):
        return dict(ui.canvas.scene.text.numbers(column, 0, 0))

    for _ in range(2):
        ui.click("Walk on")
    assert letters(1)["y"] != "?" == letters(2)["y"]
    for _ in range(3):
        ui.click("Walk on")
    row, dataset = ui.document.probe.row, ui.document.setup.dataset
    error = ui.document.probe.signals.output.item() - dataset.raw_targets([row]).item()
    assert_array_equal(ui.canvas.scene.walk.deltas[3], np.float32([error]))
    assert "δ" not in letters(2)
    ui.click("Walk on")
    assert "δ" in letters(2)
    assert not ui.canvas.grab().isNull()
    ui.type("Hidden 1 size", 6)
    assert ui.canvas.scene.walk is None
    assert len(ui.canvas.scene.layout.columns[1].shown) == 6


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        *((name, {}) for name in ("circle", "xor", "moons", "sine", "hills", "iris")),
        ("circle", {"activation": "relu", "hidden": [8, 8]}),
    ],
)
def test_a_healthy_run_gets_no_notice(launch, source, settings):
    ui = launch(source, epochs=150, **settings)
    assert ui.document.viewing.findings == []
    ui.train_until_it_stops()
    page = show(ui, "health")
    ui.wait_until(lambda: not ui.document.viewing.gradients_pending)
    assert page.findings == []
    assert (page.charts.epochs[0], page.charts.epochs[-1]) == (1, 150)
    assert page.charts.histograms[0][2][0].sum() == ui.network.weights[0].size


def test_dead_and_saturated_nodes_are_marked_and_can_be_mended(launch):
    ui = launch()
    ui.choose("Hidden 2 activation", "ReLU")
    ui.document.set_value(Parameter(NodeRef(1, 0)), 50)
    ui.document.set_value(Parameter(NodeRef(2, 0)), np.full((1, 3), -50))
    page = show(ui, "health")
    inactive = ui.document.viewing.inactive
    assert [inactive.label(*node) for node in ((1, 0), (1, 1), (2, 2))] == [
        "saturated",
        None,
        "dead",
    ]
    assert "of the 4 nodes of hidden 2" in page.findings[0].evidence
    ui.click("Use leaky ReLU")
    assert ui.document.viewing.findings == []


def test_a_hidden_panel_costs_nothing_while_training(launch, monkeypatch):
    ui = launch(pace="watch")
    ui.train_past(1)
    passes = []
    monkeypatch.setattr(viewing, "backpropagate", passes.append)
    monkeypatch.setattr(ui.document.worksheet, "traced_step", passes.append)
    ui.train_past(ui.snapshot.epoch + 15)
    assert passes == []


def test_a_node_that_seldom_fires_is_not_called_dead(launch):
    ui = launch("hills", rows=5000, hidden=[2], activation="relu")
    x = ui.document.setup.dataset.examples("train", "float32").x[:, 0]
    glimpsed = ui.document.viewing.sampled_signals.x[:, 0].max()
    assert glimpsed < x.max()
    ui.document.set_value(Parameter(NodeRef(1, 0), NodeRef(0, 0)), np.array([[1, 1], [0, 0]]))
    ui.document.set_value(Parameter(NodeRef(1, 0)), -np.array([glimpsed, x.max()]))
    ui.settle()
    assert ui.document.viewing.inactive.dead[1].tolist() == [False, True]
