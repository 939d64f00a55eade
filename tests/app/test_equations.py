from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit
from scipy.optimize import curve_fit

from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.experiments.landscape import TrainingCost
from layerscope.opening import NamedSettings
from layerscope_app.document.edits import data_edits, rewinding
from layerscope_app.document.edits.equation_examples import EXAMPLES
from layerscope_app.export.figures import as_image
from layerscope_app.export.offscreen import OffscreenViews
from layerscope_app.panels.verdict_bar import VerdictBar
from layerscope_app.plot_table import PLOTS

LAW = "y = a*exp(-k*t)"


def new_equation(launch, name):
    ui = launch()
    next(each for each in ui.window.findChildren(QAction) if each.text() == name).trigger()
    ui.settle()
    return ui


def headline(ui):
    return ui.window.findChild(VerdictBar).headline.text()


def show(ui, name):
    ui.document.viewing.show_plot(name)
    ui.settle()


def visit_every_view(ui):
    for name, entry in PLOTS.items():
        if entry.offered(ui.snapshot.setup) and name != "landscape":
            show(ui, name)
            assert not ui.window.grab().isNull()
    ui.document.viewing.put_in_centre(None)
    for panel in ("backward", "matrix", "health"):
        ui.document.viewing.choose(panel=panel)
        ui.settle()
    for page in ("runs", "sweep", None):
        ui.window.experiment_commands.show(page)
        assert not ui.window.grab().isNull()


@pytest.fixture
def decay(tmp_path):
    t = np.linspace(0, 4, 30)
    y = 3 * np.exp(-0.7 * t) + np.random.default_rng(0).normal(0, 0.02, 30)
    path = tmp_path / "decay.csv"
    np.savetxt(path, np.c_[t, y, np.full(30, 0.02)], delimiter=",", header="t,y,s", comments="")
    return path, t, y


def test_an_equation_is_typed_solved_judged_kept_and_reopened(launch, tmp_path):
    ui = new_equation(launch, "Blank")
    assert not ui.control("Train").isEnabled()
    ui.type("Functions", "n")
    ui.type("Inputs", "t=0:2")
    ui.type("New term", "d(n,t) = -n")
    ui.type("New term", "n = 5 at t=0")
    assert not ui.control("Loss").isVisible()
    assert not ui.control("Patience").isVisible()
    ui.train_until_it_stops()
    assert headline(ui) == "The solution is good."
    response = ui.document.probe.response
    assert_allclose(response.outputs.ravel(), 5 * np.exp(-response.ticks[0]), rtol=2e-3)
    ui.click("Keep the run")
    assert len(ui.document.experiments.runs) == 1
    visit_every_view(ui)

    ui.window.storage.save(path := tmp_path / "n.layerscope")
    ui.settle()
    solved = ui.network.parameters
    rewinding.rewind(ui.document, 1)
    ui.settle()
    assert headline(ui) != "The solution is good."
    ui = launch(path)
    assert_array_equal(ui.network.parameters, solved)
    assert headline(ui) == "The solution is good."

    shown = []
    ui.document.frame.connect(lambda: shown.append(headline(ui)))
    ui.document.set_value(Parameter(NodeRef(1, 0)), 3.0)
    ui.wait_until(lambda: ui.snapshot.edited)
    assert shown[-1] == "Checking…"
    ui.settle()
    assert headline(ui) == "The equations are not solved."


def test_the_residual_is_drawn_over_the_range_with_its_worst_place(launch):
    ui = new_equation(launch, "Heat in a rod")
    visit_every_view(ui)
    show(ui, "terms")
    plot = ui.window.results.pages["terms"]
    assert plot.picture.isVisible()
    assert np.abs(plot.shown.values).max() == pytest.approx(plot.shown.term.worst, rel=0.1)
    up, across = np.unravel_index(np.abs(plot.shown.values).argmax(), plot.shown.values.shape)
    worst = plot.shown.ticks[0][across], plot.shown.ticks[1][up]
    assert_allclose(np.ravel(plot.worst.getData()), worst, atol=0.1)
    ui.choose("Term", "u = sin(pi*x) at t=0")
    x, residuals = plot.curve.getData()
    misses = ui.snapshot.predictor.predict(np.c_[x, 0 * x])["u"] - np.sin(np.pi * x)
    assert_allclose(residuals / np.abs(residuals).max(), misses / np.abs(misses).max(), atol=1e-6)

    ui.type("Inputs", "x=0:1")
    assert [term.formula for term in ui.document.setup.physics.terms] == [
        "u = 0 at x=0",
        "u = 0 at x=1",
    ]
    assert "removed" in ui.notices
    ui.document.undo()
    assert len(ui.document.setup.physics.terms) == 4


def test_unknown_names_become_constants_and_are_measured_on_every_row(launch, decay):
    path, t, y = decay
    ui = launch(path, target="y", sigma="s")
    before = ui.document.setup
    ui.click("Physics")
    ui.type("New term", LAW)
    assert ui.control("Make constants").text() == "Make a, k constants"
    ui.click("Make constants")
    assert ui.document.setup.train_rows == 30
    assert "Every row trains" in ui.notices
    ui.document.undo()
    assert ui.document.setup is before
    ui.document.redo()
    ui.type("Start of k", "0.5")
    assert [each.start for each in ui.document.setup.physics.constants] == [None, 0.5]
    ui.train_until_it_stops()

    def law(t, a, k):
        return a * np.exp(-k * t)

    values, covariance = curve_fit(law, t, y, sigma=np.full(30, 0.02), absolute_sigma=True)
    errors = np.sqrt(np.diag(covariance))
    found = ui.document.verdicts.verdict.constants
    assert_allclose([each.value for each in found.values()], values, rtol=1e-3)
    assert ui.control(f"k = {found['k']}").isVisible()
    show(ui, "verdict")
    text = ui.window.results.pages["verdict"].toPlainText()
    assert f"{covariance[0, 1] / errors.prod():.3f}"[:3] in text
    assert f"{np.mean(np.square((law(t, *values) - y) / 0.02)):.4g}"[:4] in text
    show(ui, "constants")
    ui.choose("Shown alone", "k")
    curves = ui.window.results.curves
    assert list(curves.curves) == ["k"]
    _, low, high = curves._made().ranges["k"]
    assert (high - low)[-1] / 2 == pytest.approx(errors[1], rel=0.05)

    show(ui, "correlations")
    (line,) = curves._made().lines
    assert line.values[-1] == pytest.approx(covariance[0, 1] / errors.prod(), abs=0.02)

    views = OffscreenViews(ui.snapshot.run, ui.window)
    for name in ("verdict", "terms", "constants", "chi-squared", "correlations"):
        assert not as_image(views.figure(name), 1).isNull()
    views.close()

    solving = ui.document.setup
    data_edits.revise(ui.document, "Split", shares=(70, 15, 15))
    ui.settle()
    split = ui.document.setup
    assert (split.physics, split.graph) == (solving.physics, solving.graph)
    assert split.training == solving.training
    assert split.preparation == split.scaled_for_equations().preparation
    ui.type("New term", "y >= 0")
    assert ui.document.setup.train_rows == 21
    ui.click("Remove term 2")
    ui.click("Remove term 1")
    plain = ui.document.setup
    assert (plain.graph, plain.training) == (before.graph, before.training)
    assert plain.preparation == before.preparation


def test_two_rows_become_a_quantity_when_a_term_is_typed(launch, tmp_path):
    (path := tmp_path / "ends.csv").write_text("x,y\n0,0\n100,100\n")
    ui = launch(path, target="y")
    assert ui.document.setup.preparation.classes
    ui.click("Physics")
    ui.type("New term", "d(y,x,2) = 0")
    assert "quantity" in ui.notices
    assert len(ui.document.steps.done) == 1
    ui.train_until_it_stops()
    assert ui.snapshot.predictor.predict([[30.0]])["y"][0] == pytest.approx(30, rel=1e-3)


def test_a_table_with_the_same_names_joins_an_equation(launch, decay):
    ui = new_equation(launch, "Blank")
    ui.type("Functions", "y")
    ui.type("Inputs", "t=0:6")
    ui.type("New term", "d(y,t) = -k*y")
    ui.click("Make constants")
    alone = ui.document.setup
    ui.window.files.open(decay[0], NamedSettings.sorted_from(target="y", sigma="s"))
    ui.settle()
    setup = ui.document.setup
    assert setup.physics == replace(alone.physics, standalone=False)
    assert (setup.train_rows, setup.training) == (30, alone.training)
    assert "Every row trains" in ui.notices


def test_a_cancelled_check_gives_no_verdict_until_it_is_asked_for_again(launch):
    ui = new_equation(launch, "Pendulum")
    ui.document.frame.connect(ui.document.jobs.cancel)
    ui.click("Step")
    assert headline(ui) == "Not checked."
    ui.click("Check")
    assert headline(ui) == "The equations are not solved."


def test_the_landscape_holds_the_constants_at_their_values(launch):
    ui = new_equation(launch, "Energy level in a box")
    ui.train_until_it_stops()
    setup, theta = ui.snapshot.setup, ui.network.parameters
    assert ui.snapshot.constants == pytest.approx([2 * np.pi**2], rel=1e-4)
    assert TrainingCost(setup, theta, None, ui.snapshot.constants)(theta) < 1e-6
    assert TrainingCost(setup, theta, None, np.array([17.0]))(theta) > 1e-3


@pytest.mark.parametrize("example", EXAMPLES[1:], ids=lambda each: each.label)
def test_each_example_is_ready_to_solve(example):
    setup = example.setup()
    assert setup.trainable
    assert setup.equations


def test_the_plots_know_of_other_columns_before_a_verdict_is_begun(launch):
    """The verdict's bar resizes them, which draws them again."""
    ui = new_equation(launch, "Pendulum")
    document, told = ui.document, []
    document.connection.play(1, paced=False)
    ui.wait_until(lambda: ui.snapshot.epoch)
    data_edits.new_network(document, "2-3-2")
    ui.settle()
    document.undo()
    document.probe.columns_changed.connect(lambda: told.append("columns"))
    document.verdicts.changed.connect(lambda: told.append("verdict"))
    ui.wait_until(lambda: "verdict" in told)
    assert told[0] == "columns"


def test_no_tab_of_the_curves_is_cut_off_on_a_small_screen(launch):
    ui = launch("oscillator", physics=["d(x,t,2) + g*d(x,t) + k*x = 0"], constant=["g", "k"])
    ui.window.resize(1280, 720)
    tabs = ui.window.results.curves.tabs
    ui.click("More: Curve")
    next(each for each in tabs.menu.actions() if each.text() == "Correlations").trigger()
    tabs.menu.close()
    ui.settle()
    assert tabs.bar.tabText(tabs.bar.currentIndex()) == "Correlations"
    assert tabs.bar.tabRect(tabs.bar.count() - 1).right() <= tabs.bar.width()


def test_the_example_of_a_law_uses_the_table_s_names(launch):
    assert launch("oscillator").control("New term").placeholderText() == "such as x = a*exp(-k*t)"


def test_after_an_edit_the_focus_is_in_no_field_that_space_would_overwrite(launch):
    ui = launch("oscillator", physics="d(x,t,2) + 4*x = 0")
    ui.control("Range").setFocus()
    ui.type("Range", "t=0:8")
    assert ui.document.setup.physics.ranges
    assert not isinstance(ui.window.focusWidget(), QLineEdit)
