"""Each lesson is played once in the window. tests/engine/test_lesson_claims.py checks training."""

import re
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt

import layerscope as ls
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli.main import main

STEP = '[[step]]\ntext = ""\ndo = ""\nnotice = ""\n'


class Student:
    def __init__(self, ui, name, most_epochs=None):
        self.ui, self.lesson_player, self._fresh = ui, ui.window.lesson_player, True
        lesson = load_lesson(name)
        for step in lesson.contents.step:
            if most_epochs and step.action:
                step.action.epochs = min(step.action.epochs, most_epochs)
        self.lesson_player.open(lesson)
        ui.settle()

    def step(self):
        """Go on to the next step, and do it. Returns the driver."""
        ui = self.ui
        if not self._fresh:
            ui.click("Next step")
        self._fresh = False
        if self.lesson_player.step.action:
            ui.click("Do it for me")
            ui.wait_until(lambda: not ui.document.connection.running)
            ui.settle()
        assert "refusal" not in ui.document.notices.shown
        assert not ui.window.grab().isNull()
        return ui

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
    student = Student(ui := launch(), "dying-relus")
    ui.click("Next step")
    student.step()
    assert ui.network.layers[0].activation == "relu"
    assert "Dead nodes" in findings(ui)


def test_one_neuron(study):
    student = study("one-neuron")
    for z in (1.5, -4.5, -1.5):
        assert student.step().document.probe.signals.z[0] == z
    assert student.ui.canvas.scene.layout.ones
    signals = student.step().document.probe.signals
    assert (signals.z[0], signals.output) == (-1.5, 0)


def test_physics(study):
    student = study("physics", most_epochs=3)
    snapshots = [student.step().snapshot for _ in range(4)]
    assert [snapshot.epoch for snapshot in snapshots] == [3, 3, 3, 3]
    wanted = student.lesson_player.lesson.settings_by_step()
    assert [each.setup.physics for each in snapshots] == [each.setup.physics for each in wanted]


def test_thirteen_parameters(study):
    student = study("thirteen-parameters")
    assert student.step().network.parameter_count == 13
    signals = student.step().document.probe.signals
    student.claims(*(f"{value:.4f}" for value in (*signals.y[0][0], signals.output.item())))
    ui = student.step()
    assert ui.document.selected_parameter.value(ui.network) == ui.network.weights[0][1, 2]
    assert re.findall(r"\d+ × \d", student.step().window.mathematics.matrix.sheet.text())[:2] == [
        "4 × 2",
        "2 × 3",
    ]


def test_shapes(study):
    student = study("shapes")
    assert student.step().network.graph.parameter_counts == (400, 202)
    for shapes in (
        ["5 × 3", "3 × 100", "1 × 100", "5 × 100"],
        ["5 × 100", "100 × 2", "1 × 2", "5 × 2"],
    ):
        text = student.step().window.mathematics.matrix.sheet.text()
        assert re.findall(r"\]_(\d+ × (?:100|\d))", text)[:4] == shapes


def test_why_nonlinearity(study):
    student = study("why-nonlinearity")
    ui = student.step()
    student.claims(f"{ui.network.parameter_count} parameters")
    assert f"{abs(ui.document.probe.signals.z[-1].item()):.4f}]" in ui.window.results.figure.text()
    assert findings(student.step()) == ["Linear stack"]
    assert student.step().snapshot.history.validation_accuracy[-1] > 0.95


def test_small_signals(study):
    student = study("small-signals")
    first = student.ui.network.weights[0]
    for scale in (0.1, 0.05, 3):
        assert_allclose(student.step().network.weights[0], scale * first)


def test_the_expected_signal(study):
    student = study("expected-signal")
    for sliders in ([0.5, 0.5], [2, 1], [30, 1]):
        assert list(student.step().window.results.figure.values) == sliders


def test_any_curve(study):
    student = study("any-curve", most_epochs=3)
    student.step()
    ui = student.step()
    assert str(ui.network.graph) == "1-16-1"
    assert ui.window.results.curves.height() > 200
    assert student.step().document.probe.values == [8]


def test_softmax(study):
    student = study("softmax", most_epochs=5)
    assert student.step().document.probe.signals.output.sum() == pytest.approx(1)
    assert [student.step().snapshot.epoch for _ in range(2)] == [5, 10]


def test_backpropagation_by_hand(study):
    student = study("backpropagation")
    ui = student.step()
    sheet = ui.window.mathematics.backward.sheet
    assert ui.equation().endswith("0.2689")
    for numbers in (("−0.7311", "−0.3655"), ("−0.1828", "−0.3655")):
        student.step()
        student.claims(*numbers)
        assert all(number in sheet.text() for number in (*numbers, "0.2672"))
    assert "≈ −0.0672" in sheet.text()
    assert student.step().network.weights[0][1, 0] == pytest.approx(-0.0672, abs=1e-4)
    assert ui.snapshot.history.train[0] < 0.2672


def test_dying_relus(study):
    student = study("dying-relus")
    shown = [findings(student.step()) for _ in range(6)]
    assert shown[1] == ["Dead nodes"]
    assert shown[3:] == [["Vanishing gradients"], ["Exploding gradients"], []]


def test_the_optimizers_race(study):
    student = study("optimizers")
    paths = [student.step().window.results.figure.paths["sgd"]]
    assert_allclose(student.ui.network.parameters, paths[0][-1])
    paths += [student.step().window.results.figure.paths["sgd"] for _ in range(3)]
    assert len({tuple(path[1]) for path in paths}) == 4


def test_overfitting(study):
    student = study("overfitting", most_epochs=3)
    for _ in range(4):
        assert student.step().snapshot.epoch == 3
    assert "test set seen" in student.step().window.results.scores.caption.text()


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
    student = Student(launch(), tmp_path / "own.toml")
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
    assert len(lesson_files()) == 13
    assert main(["lesson", "nothing"]) == 2


def test_a_lesson_survives_a_new_look_and_fits_a_projector(launch):
    student = Student(launch(), "small-signals")
    ui, first = student.ui, student.ui.network.weights[0]
    student.step()
    ui.press(Qt.Key_F5)
    ui.window.resize(1280, 720)
    assert ui.control("scale").text() == "0.1"
    ui.type("scale", 2)
    assert_allclose(ui.network.weights[0], 2 * first)
    assert (ui.window.width(), ui.window.height()) == (1280, 720)
