"""Each lesson is played once in the window. tests/engine/test_lesson_claims.py checks training."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt

import layerscope as ls
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli.main import main
from layerscope_app.panels.highlight import Outline

STEP = '[[step]]\ntext = ""\ndo = ""\nnotice = ""\n'
GOAL = "goal"


class Student:
    def __init__(self, ui, name, most_epochs=None):
        self.ui, self.lesson_player, self._fresh = ui, ui.window.lesson_player, True
        self._cut_short = bool(most_epochs)
        lesson = load_lesson(name)
        for step in lesson.contents.step:
            if most_epochs and step.action:
                step.action.epochs = min(step.action.epochs, most_epochs)
        self.lesson_player.open(lesson)
        ui.settle()

    def step(self, answer=None):
        """Go on to the next step, answer it wrongly, do it, and answer it. Returns the driver.

        `answer` is a number worked out on paper, the place of a choice, or GOAL.
        """
        ui = self.ui
        if not self._fresh:
            ui.click("Next step")
        self._fresh = False
        self._finish()
        step = self.lesson_player.step
        assert (answer is None) == (step.ask is None)
        if step.show.highlight:
            ui.wait_until(lambda: not ui.window.highlight._soon.isActive())
            assert any(each.isVisible() for each in ui.window.findChildren(Outline))
        if step.ask and step.ask.number != "constant[1]":  # there is none before training
            wrong = 1 + answer % len(step.ask.choices) if step.ask.choices else -123
            outcome = self.answer(wrong)
            assert not outcome.right
            assert outcome.remark
        if step.action:
            ui.click("Do it for me")
            self._finish()
        if step.ask and (answer is not GOAL or not self._cut_short):
            assert self.answer(answer).right
        assert "refusal" not in ui.document.notices.shown
        assert not ui.window.grab().isNull()
        return ui

    def answer(self, given):
        ask = self.lesson_player.step.ask
        if ask.number:
            self.ui.type("Your answer", given)
        else:
            if ask.choices:
                self.ui.click(f"Choice {given}")
            self.ui.click("Check the answer")
        return self.lesson_player.answering.outcome

    def _finish(self):
        self.ui.settle()
        self.ui.wait_until(lambda: not self.ui.document.connection.running)
        self.ui.settle()

    def claims(self, *texts):
        """The step's own words must hold the numbers that the window shows."""
        assert all(text in self.lesson_player.step.notice for text in texts)


@pytest.fixture
def study(launch):
    students = []

    def begin(name, most_epochs=None):
        students.append(Student(launch(), name, most_epochs))
        return students[-1]

    yield begin
    assert all(
        each.lesson_player.place == len(each.lesson_player.lesson.contents.step) - 1
        for each in students
    )


def findings(ui):
    return [finding.name for finding in ui.document.viewing.findings]


def test_a_step_brings_the_settings_of_the_skipped_ones(launch):
    student = Student(ui := launch(), "physics", most_epochs=1)
    for _ in range(3):
        ui.click("Next step")
    student.step()
    assert ui.snapshot.setup.physics.terms[0].weight == 1


def caption(ui):
    return ui.window.results.figure.caption.text()


def losses(ui):
    """Train and validation, as they stand under the curves."""
    return [float(each.text()) for each in ui.window.results.scores.values[:2] if each.text()]


def test_every_lesson_asks():
    assert [name for name in lesson_files() if not load_lesson(name).questions] == []


def test_one_neuron(study):
    student = study("one-neuron")
    student.step(2)
    for z in (1.5, -4.5, -1.5):
        assert student.step().document.probe.signals.z[0] == z
    assert student.ui.canvas.scene.layout.ones
    student.step(-1)
    signals = student.step().document.probe.signals
    assert (signals.z[0], signals.output) == (-1, 0)


def test_activations(study):
    student = study("activations")
    assert student.step().document.probe.signals.z[0] == 3
    student.step(0.105)
    student.step(2)


def test_thirteen_parameters(study):
    student = study("thirteen-parameters")
    for answer in (13, 0.75, 0.765, -0.5):
        student.step(answer)
    assert re.findall(r"\d+ × \d", student.step().window.mathematics.matrix.sheet.text())[:2] == [
        "4 × 2",
        "2 × 3",
    ]
    student.step(3)


def test_shapes(study):
    student = study("shapes")
    for answer in (400, 602, 3):
        student.step(answer)
    text = student.step().window.mathematics.matrix.sheet.text()
    shapes = ["5 × 3", "3 × 100", "1 × 100", "5 × 100"]
    assert re.findall(r"\]_(\d+ × (?:100|\d))", text)[:4] == shapes
    student.step(137)


def test_why_nonlinearity(study):
    student = study("why-nonlinearity")
    ui = student.step()
    student.claims(f"{ui.network.parameter_count} parameters")
    assert f"{abs(ui.document.probe.signals.z[-1].item()):.4f}]" in ui.window.results.figure.text()
    assert losses(student.step())[0] == pytest.approx(0.69, abs=0.02)
    student.step(GOAL)


def test_small_signals(study):
    student = study("small-signals")
    first = student.ui.network.weights[0]
    student.step(0.52)
    student.step(0.645)
    gaps = []
    for scale, answer in ((0.1, None), (0.05, 8), (3, None)):
        assert_allclose(student.step(answer).network.weights[0], scale * first)
        gaps.append(float(caption(student.ui).split()[-1][:-1].replace("−", "-")))
    assert gaps[0] / gaps[1] == pytest.approx(8, rel=0.15)


def test_the_expected_signal_moves_the_diagram(study):
    student = study("expected-signal")
    student.step(7.25)
    for length, spread, answer, peaks in ((0.5, 0.5, None, 1), (2, 0.5, 1.32, 2), (30, 1, None, 2)):
        ui = student.step(answer)
        assert_allclose(ui.document.probe.values, [0.6 * length, 0.8 * length])
        assert_allclose(ui.network.biases[0], 0.6 * spread)
        assert ("one peak", "two peaks")[peaks - 1] in caption(ui)
    student.step(0.1)


def test_any_curve(study):
    student = study("any-curve", most_epochs=3)
    low, high = student.ui.window.results.figure.plot.box.viewRange()[1]
    assert low < -1.1 < 1.1 < high
    student.step()
    assert str(student.step(GOAL).network.graph) == "1-16-1"
    assert student.step(2).document.probe.values == [8]


def test_untangling(study):
    student = study("untangling", most_epochs=3)
    shapes = [str(student.step(answer).network.graph) for answer in (None, 2, GOAL)]
    assert shapes == ["2-2-1", "2-8-8-2-1", "2-7-4-1"]


def test_softmax(study):
    student = study("softmax", most_epochs=5)
    powers = np.exp(student.ui.document.probe.signals.z[-1][0])
    student.step(round(powers[0] / powers.sum(), 3))
    assert [student.step(answer).snapshot.epoch for answer in (None, 2)] == [5, 10]


def test_outliers(study):
    student = study("outliers")
    slopes = [student.step(answer).network.weights[0].item() for answer in (None, None, 20, 2)]
    assert slopes == pytest.approx([0.48, 0.25, 0.25, 0.48], abs=0.03)


def test_backpropagation_by_hand(study):
    student = study("backpropagation")
    sheet = student.ui.window.mathematics.backward.sheet
    assert student.step(0.5189).equation().endswith("0.5189")
    for answer in (-0.4811, -0.3517, -0.1804):
        student.step(answer)
        student.claims(printed := f"−{-answer}")
        assert printed in sheet.text()
    student.step(-0.0696)
    ui = student.step()
    assert ui.network.weights[0][1, 0] == pytest.approx(-0.0696, abs=1e-4)

    def on_paper():
        x, (hidden, y) = ui.document.probe.values, ui.document.probe.signals.y
        t, slope = ui.document.worksheet.typed[1].item(), hidden[0, 1] * (1 - hidden[0, 1])
        return round(x[0] * (y.item() - t) * ui.network.weights[1][1, 0] * slope, 4)

    student.step(first := on_paper())
    ui.click("New numbers")
    ui.settle()
    assert on_paper() != first
    assert_allclose(ui.document.worksheet.typed[0][0], ui.document.probe.values)
    assert student.answer(on_paper()).right


def test_the_optimizers_race(study):
    student = study("optimizers")
    paths = [student.step().window.results.figure.paths["sgd"]]
    assert_allclose(student.ui.network.parameters, paths[0][-1])
    paths += [student.step(answer).window.results.figure.paths["sgd"] for answer in (None, 2, None)]
    assert len({tuple(path[1]) for path in paths}) == 4


def test_the_landscape(study):
    student = study("landscape")
    crawling, bouncing, second_order = (losses(student.step(each))[0] for each in (None, 2, None))
    assert second_order < min(crawling, bouncing) / 5
    assert student.step(GOAL).network.parameter_count == 31


def test_dying_relus(study):
    student = study("dying-relus")
    assert [findings(student.step()) for _ in range(3)][1] == ["Dead nodes"]
    ui = student.step(65536)
    assert (findings(ui), losses(ui)[0]) == (["Vanishing gradients"], 0.693)
    assert "1e−5 times" in caption(ui)
    assert [findings(student.step()) for _ in range(2)] == [["Exploding gradients"], []]


def test_overfitting(study, stress):
    student = study("overfitting", most_epochs=None if stress else 3)
    plain, *remedied = (losses(student.step(answer))[1] for answer in (2, GOAL, None, None))
    if stress:
        assert max(remedied) < plain / 3
    assert "test set seen" in student.step().window.results.scores.caption.text()


def test_the_test_set(study):
    student = study("test-set")
    assert "45.0% at epoch 10" in student.step().window.results.scores.test.text()
    assert "seed 45: 75% on the test rows, and 47%" in caption(student.step())
    assert "75.0%" in student.step(50).window.results.scores.test.text()


def test_error_bars(study):
    student = study("error-bars")
    student.step()
    student.step(1)
    covered = re.search(r"covers (\d+)", student.step().window.results.scores.coverage.text())
    assert 85 <= int(covered[1]) <= 95
    figure = student.step(3).window.results.figure
    low, high = (edge.getData()[1] for edge in figure.band.curves)
    assert figure.band.isVisible()
    assert (high - low)[-1] > 3 * (high - low)[len(low) // 2]


def test_physics(study):
    student = study("physics", most_epochs=3)
    snapshots = [student.step(answer).snapshot for answer in (None, None, 2, None)]
    assert [snapshot.epoch for snapshot in snapshots] == [3, 3, 3, 3]
    wanted = student.lesson_player.lesson.settings_by_step()
    assert [each.setup.physics for each in snapshots] == [each.setup.physics for each in wanted]


def test_constants(study, stress):
    if not stress:
        pytest.skip("It solves three equations, and each again for its verdict.")
    student = study("constants")
    for answer in (3.97, 120, 2):
        student.step(answer)


@pytest.mark.parametrize(
    ("plot", "message"), [("nothing", "must be one of neurons"), ("fit", "has no fit view")]
)
def test_a_step_that_asks_for_an_absent_plot_says_so(launch, tmp_path, plot, message):
    content = f'title = "t"\nproject = {{data = "xor"}}\n{STEP}show = {{plot = "{plot}"}}'
    (tmp_path / "own.toml").write_text(content)
    assert message in Student(launch(), tmp_path / "own.toml").ui.notices


def test_opening_a_lesson_loses_no_work(launch):
    ui = launch(epochs=3)
    ui.train_until_it_stops()
    trained = ui.network.parameters
    menu = next(each.menu() for each in ui.window.menuBar().actions() if "Lessons" in each.text())
    menu.actions()[0].trigger()
    ui.answer("Don't save")
    ui.settle()
    assert str(ui.network.graph) == "2-1"
    ui.undo()
    assert_array_equal(ui.network.parameters, trained)


def test_the_documented_lesson_opens(launch, tmp_path):
    page = (Path(__file__).parents[2] / "docs/lessons.md").read_text("utf-8")
    (tmp_path / "own.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1], "utf-8")
    student = Student(launch(), tmp_path / "own.toml", most_epochs=100)
    first = student.step().snapshot.history.train[-1]
    assert student.step().snapshot.history.train[-1] < first / 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title = ", "line 1|end of document"),
        ('title = "t"\nproject = {sizes = "2-1"}', "step"),
        (
            'title = "t"\nproject = {data = "../x.csv"}\n' + STEP,
            "beside",
        ),
        (
            'title = "t"\nproject = {sizes = "2-1"}\n' + STEP + "action = {set = {lr = 0}}",
            "above 0",
        ),
    ],
)
def test_a_bad_lesson_is_refused(tmp_path, content, message):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(ls.LayerscopeError, match=message):
        load_lesson(tmp_path / "bad.toml")


def test_the_command_lists_the_lessons(capsys):
    assert main(["lesson"]) == 0
    assert capsys.readouterr().out.split() == list(lesson_files())
    assert len(lesson_files()) == 20
    assert main(["lesson", "nothing"]) == 2


def test_a_lesson_survives_a_new_look_and_fits_a_projector(launch):
    student = Student(launch(), "small-signals")
    ui, first = student.ui, student.ui.network.weights[0]
    for answer in (0.52, 0.645, None):
        student.step(answer)
    ui.press(Qt.Key_F5)
    ui.window.resize(1280, 720)
    assert ui.control("scale").text() == "0.1"
    ui.type("scale", 2)
    assert_allclose(ui.network.weights[0], 2 * first)
    assert (ui.window.width(), ui.window.height()) == (1280, 720)
