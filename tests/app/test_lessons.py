"""Each lesson is played in the window, and each effect that it claims is checked."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt

import layerscope as ls
from layerscope.analysis import demonstrations
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli.main import main

STEP = '[[step]]\ntext = ""\ndo = ""\nnotice = ""\n'
SEEDS = pytest.mark.parametrize("seed", [None, 1, 2])


class Student:
    def __init__(self, ui, name, seed):
        self.ui, self.lesson_player, self._fresh = ui, ui.window.lesson_player, True
        self.lesson_player.open(load_lesson(name, seed))
        ui.settle()

    def step(self):
        """Go on to the next step, and do it. Returns the driver."""
        ui = self.ui
        if not self._fresh:
            ui.click("Next step")
        self._fresh = False
        if self.lesson_player.step.action:
            ui.click("Do it for me")
            ui.qtbot.waitUntil(lambda: not ui.document.connection.running, timeout=30000)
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
    yield lambda name, seed=None: students.append(Student(launch(), name, seed)) or students[-1]
    assert all(
        each.lesson_player.place == len(each.lesson_player.lesson.contents.step) - 1
        for each in students
    )


def findings(ui):
    return [finding.name for finding in ui.document.viewing.findings]


def test_a_step_brings_the_settings_of_the_skipped_ones(launch):
    student = Student(ui := launch(), "dying-relus", None)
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


@pytest.mark.parametrize("seed", [None, 1])
def test_physics(study, seed):
    student, t = study("physics", seed), np.linspace(8 / 3, 8, 50)[:, None]
    errors, losses = [], []
    for _ in range(3):
        snapshot = student.step().snapshot
        errors.append(np.std(snapshot.model.outputs(t) - snapshot.setup.dataset.sample.truth(t)))
        losses.append(snapshot.history.validation[-1])
    assert errors[1] < min(errors[0], errors[2]) / 20
    assert losses[2] > 10 * max(losses[:2])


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


@SEEDS
def test_why_nonlinearity(study, seed):
    student = study("why-nonlinearity", seed)
    ui = student.step()
    student.claims(f"{ui.network.parameter_count} parameters")
    assert_allclose(
        demonstrations.collapsed(ui.network)[:-1], np.linalg.multi_dot(list(ui.network.weights))
    )
    assert f"{abs(ui.document.probe.signals.z[-1].item()):.4f}]" in ui.window.results.figure.text()
    assert student.step().snapshot.history.train[-1] > 0.67
    assert findings(ui) == ["Linear stack"]
    assert student.step().snapshot.history.validation_accuracy[-1] > 0.95


def test_small_signals(study):
    student, x = (
        study("small-signals"),
        np.column_stack([np.linspace(-3, 3, 50), np.full(50, 0.7)]),
    )
    first, gaps = student.ui.network.weights[0], []
    for scale in (0.1, 0.05, 3):
        net = student.step().network
        (w1, w2), (b1, b2) = net.weights, net.biases
        assert_allclose(w1, scale * first)
        k0, k = b2[0] + (w2[:, 0] * (2 + b1)).sum() / 4, (w1 * w2[:, 0]).sum(1) / 4
        assert_allclose(np.hstack(demonstrations.small_signal_line(net)), [k0, *k])
        gaps.append(np.abs(net.predict(x)[:, 0] - k0 - x @ k).max())
    assert gaps[0] < 0.02 < 1 < gaps[2]
    assert gaps[0] / gaps[1] == pytest.approx(8, rel=0.1)


@SEEDS
def test_the_expected_signal(study, seed):
    student = study("expected-signal", seed)
    for peaks in (1, 2, 2):
        figure = student.step().window.results.figure
        signal = demonstrations.ExpectedSignal(*figure.values)
        z, y = signal.sample(seed or 0)
        assert z.var() == pytest.approx(figure.values[0] ** 2 + figure.values[1] ** 2, rel=0.08)
        grid = np.linspace(0.1, 0.9, 801)
        density = signal.density_of_y(grid)
        assert np.trapezoid(density, grid) == pytest.approx(
            ((y > 0.1) & (y < 0.9)).mean(), abs=0.03
        )
        assert (density.argmax() == 400) == (peaks == 1)
        assert y.mean() == pytest.approx(0.5, abs=0.03)
    assert y.std() == pytest.approx(0.5, abs=0.02)
    assert np.isfinite(signal.density_of_y(np.array([1e-300, 1 - 1e-16]))).all()
    for length, dips in ((0.99, False), (1.01, True)):
        beside, middle = demonstrations.ExpectedSignal(length, 1).density_of_y(
            np.array([0.49, 0.5])
        )
        assert (beside > middle) == dips


@SEEDS
def test_any_curve(study, seed):
    student = study("any-curve", seed)
    assert student.step().snapshot.history.validation[-1] > 0.3
    ui = student.step()
    assert ui.snapshot.history.validation[-1] < 0.02
    assert ui.window.results.curves.height() > 200
    parts, total = demonstrations.contributions(ui.network, np.linspace(-3, 3, 9)[:, None])
    assert_allclose(parts.sum(1) + ui.network.biases[1], total)
    far = student.step().network.predict(np.linspace(8, 11.14, 20))
    assert (np.diff(np.sign(np.diff(far[:, 0]))) != 0).sum() < 2


@SEEDS
def test_softmax(study, seed):
    student = study("softmax", seed)
    assert student.step().document.probe.signals.output.sum() == pytest.approx(1)
    early, late = student.step().snapshot.history, student.step().snapshot.history
    assert early.train_accuracy[-1] > late.train_accuracy[-1] - 0.03 > 0.9
    assert late.train[-1] < early.train[-1] / 4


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


@SEEDS
def test_dying_relus(study, seed):
    student = study("dying-relus", seed)
    assert student.ui.document.viewing.training_pass.stages[0].y.all()
    ui = student.step()
    assert (ui.document.viewing.training_pass.stages[0].y == 0).mean() > 0.2
    for expected, learns in (
        (["Dead nodes"], False),
        (None, True),
        (["Vanishing gradients"], False),
    ):
        accuracy = student.step().snapshot.history.validation_accuracy[-1]
        assert (accuracy > 0.85) if learns else (accuracy < 0.7)
        assert expected is None or findings(ui) == expected
    assert findings(student.step()) == ["Exploding gradients"]
    assert student.step().snapshot.history.validation_accuracy[-1] > 0.95
    assert findings(ui) == []


@SEEDS
def test_the_optimizers_race(study, seed):
    student = study("optimizers", seed)

    def paths():
        return student.step().window.results.figure.paths

    def distance(path):
        return np.hypot(*(path[-1] - [2, 0]))

    def jitter(path):
        return np.abs(np.diff(path[-20:], 2, axis=0)).mean()

    usual = paths()
    assert_allclose(student.ui.network.parameters, usual["sgd"][-1])
    assert distance(usual["sgd"]) < 0.1
    assert usual["momentum"][:, 0].max() > usual["momentum"][-1, 0] + 0.1
    for name in ("adagrad", "rmsprop", "adam"):
        assert np.abs(np.divide(*(usual[name][1] - usual[name][0]))) == pytest.approx(1, abs=1e-3)
    assert min(map(distance, paths().values())) > 0.5
    assert jitter(paths()["sgd"]) > 0.3
    assert jitter(paths()["sgd"]) > 50 * jitter(usual["sgd"])


@SEEDS
def test_overfitting(study, seed):
    student = study("overfitting", seed)
    assert "1,185" in student.lesson_player.step.text
    assert student.ui.network.parameter_count == 1185
    plain = student.step().snapshot.history
    assert findings(student.ui) == ["Overfitting"]
    for _ in ("L2", "dropout"):
        mended = student.step().snapshot.history
        assert mended.train[-1] > 2 * plain.train[-1]
        assert mended.validation[-1] < plain.validation[-1] / 2
    stopped = student.step().snapshot
    assert stopped.history.validation[stopped.kept_epoch - 1] < plain.validation[-1] / 3
    assert "test set seen" in student.step().window.results.scores.caption.text()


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
    student = Student(launch(), tmp_path / "own.toml", None)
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
    student = Student(launch(), "small-signals", None)
    ui, first = student.ui, student.ui.network.weights[0]
    student.step()
    ui.press(Qt.Key_F5)
    ui.window.resize(1280, 720)
    assert ui.control("scale").text() == "0.1"
    ui.type("scale", 2)
    assert_allclose(ui.network.weights[0], 2 * first)
    assert (ui.window.width(), ui.window.height()) == (1280, 720)
