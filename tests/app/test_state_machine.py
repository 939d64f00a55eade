"""Seeded random use of the real window, checked after every action. --stress makes 10,000."""

import random
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, QUrl
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef
from layerscope.data.builtin import Sample
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope.lessons.marking import mark_file
from layerscope.network.activations import ACTIVATIONS
from layerscope_app.controls.figure import Figure
from layerscope_app.document.edits import data_edits, rewinding
from layerscope_app.document.edits.equation_examples import EXAMPLES
from layerscope_app.export.figures import as_image
from layerscope_app.lessons.step_form import StepForm
from layerscope_app.panels.manual import Manual
from layerscope_app.plot_table import CURVES, MATHEMATICS, PLOTS, plots_at
from layerscope_app.plots.drawing_tools import DrawingTools
from layerscope_app.plots.effects_view import EffectsView
from layerscope_app.words import UNKNOWN, fixed

NUMBERS = ["0", "1", "2", "3", "13", "40", "60", "0.5", "-3", "1e30", "1e-30", "abc", ""]
TEXTS = [
    "y >= 0",
    "d(y,x,2) = -4*y",
    "d(x,t) = -x",
    "x=-5:5",
    "t=0:8",
    "60,20,20",
    "x1*x2",
    "(",
    "",
]
TERMS = [
    "d({y},{x}) = -k*{y}",
    "d({y},{x},2) + 4*{y} = 0",
    "{y} = a*exp(-k*{x})",
    "{y} = 1 at {x}=0",
    "d({y},{x}) = 0 at {x}=1",
    "{y} = 0 at {x}=1e9",
    "log({y}) = 1/{x}",
    "{y} >= 0",
]
RANGES = ["{x}=0:2", "{x}=-pi:pi", "{x}=0:1, s=0:1", "{x}=1:1", "{x}=0:1e30", "{x}=0:1e-30"]
SETTINGS = {
    "optimizer": ["adam", "sgd", "lbfgs", "lm"],
    "ensemble": [1, 2, 3],
    "hidden": [[], [1], [5], [4, 4]],
    "activation": ["relu", "sin", "tanh"],
    "dtype": ["float32", "float64"],
}
QUESTIONS = [
    {"Ask for": "None"},
    {"Ask for": "A number", "Formula": "y[1,1]"},
    {"Ask for": "A number", "Formula": "parameters"},
    {"Ask for": "A number", "Formula": "constant[1] + dw[1,1,1]"},
    {"Ask for": "A choice", "Choices": "a | Not a.\nb", "Right choice": "2"},
    {"Ask for": "A goal", "Goal": "train_loss <= 1"},
]
KEYS = [
    Qt.Key_Left,
    Qt.Key_Right,
    Qt.Key_Up,
    Qt.Key_Down,
    Qt.Key_End,
    Qt.Key_Return,
    Qt.Key_PageDown,
]
ASKS_FOR_FILES = ("Open", "Save", "Quit", "Predict", "Export", "Paste", "Add a picture")
PLOTS_FOR_THE_CENTRE = [*plots_at("centre"), *plots_at("output")]


def by_hand(network, x):
    """The forward pass, from the public weights."""
    ys, zs = {0: x}, []
    with np.errstate(all="ignore"):
        for layer, w, b in zip(network.layers, network.weights, network.biases, strict=True):
            read = np.concatenate([list(ys.values())[-1], *(ys[each] for each in layer.skips)])
            zs.append(z := read @ w.astype(float) + b)
            ys[layer.id] = (
                np.exp(z - np.logaddexp.reduce(z))
                if layer.activation == "softmax"
                else ACTIVATIONS[layer.activation].curve(z, layer.alpha)[0]
            )
    return zs, list(ys.values())[1:]


class Machine:
    """Each rule is one thing that a person can do. `first` is what undoing everything restores."""

    def __init__(self, launch, rng, folder, interest):
        self.judged = None, None
        self.rules = USES | INTERESTS[interest]
        self.launch, self.rng, self.folder, self.saved = launch, rng, folder, None
        self.open(rng.choice(["circle", "sine", "oscillator", "penguins"]))

    def open(self, source):
        self.ui = self.launch(source, pace="watch")
        self.window, self.document, self.qtbot = self.ui.window, self.ui.document, self.ui.qtbot
        self.document.connection.about_to_train.connect(lambda: setattr(self, "trained", True))
        self.remember()

    def remember(self):
        self.first, self.trained = (self.ui.snapshot, self.document.experiments), False

    @property
    def popup(self):
        return QApplication.activePopupWidget() or QApplication.activeModalWidget()

    def one(self, kind, wanted=lambda _: True):
        found = (self.popup or self.window).findChildren(kind)
        return self.rng.choice(
            [w for w in found if w.isVisible() and w.isEnabled() and wanted(w)] or [None]
        )

    def choose(self):
        if box := self.one(QComboBox, QComboBox.count):
            box.setCurrentIndex(self.rng.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def type_number(self):
        if box := self.one(QAbstractSpinBox):
            box.selectAll()
            self.qtbot.keyClicks(box, self.rng.choice(NUMBERS))
            self.qtbot.keyClick(box, self.rng.choice([Qt.Key_Return, Qt.Key_Up, Qt.Key_Down]))

    def type_text(self):
        """Never a cluster's address, which would be dialled."""
        if line := self.one(QLineEdit, lambda w: w.accessibleName() not in ("", "Cluster")):
            line.selectAll()
            self.qtbot.keyClicks(line, self.rng.choice(TEXTS))
            self.qtbot.keyClick(line, Qt.Key_Return)

    def press_button(self):
        if button := self.one(QAbstractButton, lambda b: not b.text().startswith(ASKS_FOR_FILES)):
            button.click()

    def switch_tab(self):
        if tabs := self.one(QTabBar):
            tabs.setCurrentIndex(self.rng.choice([*filter(tabs.isTabVisible, range(tabs.count()))]))

    def slide(self):
        if slider := self.one(QSlider):
            slider.setValue(self.rng.randint(slider.minimum(), slider.maximum()))

    def drag(self):
        rng, window = self.rng, self.window
        point = QPoint(rng.randrange(260, window.width()), rng.randrange(140, window.height() - 80))
        target = window.childAt(point)
        if target and not self.popup and not isinstance(target, QAbstractButton | QComboBox):
            place = target.mapFrom(window, point)
            self.qtbot.mousePress(target, Qt.LeftButton, pos=place)
            self.qtbot.mouseMove(target, place + QPoint(rng.choice([0, -40]), rng.choice([0, 30])))
            self.qtbot.mouseRelease(target, Qt.LeftButton, pos=place)

    def press_key(self):
        self.qtbot.keyClick(self.window.diagrams.shown.canvas, self.rng.choice(KEYS))

    def use_menu(self):
        actions = [a for a in self.window.actions() if a.text() and not a.text()[0].isdigit()]
        chosen = self.rng.choice([a for a in actions if not a.text().startswith(ASKS_FOR_FILES)])
        if chosen.isVisible():  # trigger() would reach a hidden item, which no user can
            chosen.trigger()

    def give_the_centre(self):
        self.show_in_centre(*PLOTS_FOR_THE_CENTRE, CURVES, MATHEMATICS)

    def show_in_centre(self, *names):
        """One of these views, if the project has any."""
        setup = self.ui.snapshot.setup
        offered = [name for name in names if name not in PLOTS or PLOTS[name].offered(setup)]
        if offered and not self.popup:
            self.document.viewing.put_in_centre(self.rng.choice(offered))
            return self.window.centre.shown
        return None

    def drag_in(self, widget):
        start, end = (
            QPoint(self.rng.randrange(widget.width()), self.rng.randrange(widget.height()))
            for _ in range(2)
        )
        self.qtbot.mousePress(widget, Qt.LeftButton, pos=start)
        self.qtbot.mouseMove(widget, end)
        self.qtbot.mouseRelease(widget, Qt.LeftButton, pos=end)

    def zoom(self):
        self.window.centre.zoom_by(self.rng.choice([0.1, 0.7, 1.5, 30]))
        if isinstance(shown := self.window.centre.shown, Figure):
            as_image(shown, 0.3)

    def switch_a_node(self):
        graph = self.ui.snapshot.setup.graph
        layer = self.rng.choice(graph.ids)
        self.document.ablation.toggle(NodeRef(layer, self.rng.randrange(graph.sizes[layer])))

    def drag_the_threshold(self):
        if view := self.show_in_centre("roc", "precision-recall", "calibration"):
            self.drag_in(view.plot.viewport())

    def draw(self):
        if view := self.show_in_centre("map"):
            tools = view.findChild(DrawingTools)
            if tools.toggle.isVisible() and not tools.active:
                tools.toggle.click()
            self.drag_in(view.plot.viewport())

    def find_inputs(self):
        if isinstance(view := self.show_in_centre("effects"), EffectsView):  # or it is concealed
            self.drag_in(view.canvas)
            self.ui.control("Find inputs").click()

    def train(self):
        self.document.toggle_training()

    def undo(self):
        self.rng.choice([self.document.undo, self.document.undo, self.document.redo])()

    def start_over(self):
        data_edits.new_network(self.document, self.rng.choice(["1-1", "2-3-1", "64-5-10"]))

    def use(self, name):
        """The control of this name, if it can be reached."""
        return self.one(QWidget, lambda w: w.accessibleName() == name)

    def click(self, *names):
        if button := self.one(QAbstractButton, lambda b: b.accessibleName() in names):
            button.click()

    def enter(self, name, text):
        if line := self.one(QLineEdit, lambda w: w.accessibleName() == name):
            line.selectAll()
            self.qtbot.keyClicks(line, text)
            self.qtbot.keyClick(line, Qt.Key_Return)

    def trigger(self, text):
        next(a for a in self.window.findChildren(QAction) if a.text() == text).trigger()

    def new_equation(self):
        self.close_popups()
        self.trigger(self.rng.choice(EXAMPLES).label)

    def in_its_names(self, texts):
        preparation = self.document.setup.preparation
        x, y = (self.rng.choice(part).name for part in (preparation.inputs, preparation.targets))
        return self.rng.choice(texts).format(x=x, y=y).encode("ascii", "replace").decode()

    def type_a_term(self):
        self.enter("New term", self.in_its_names(TERMS))
        self.click("Make constants")

    def type_a_range(self):
        self.enter(self.rng.choice(["Inputs", "Range"]), self.in_its_names(RANGES))

    def change_a_setting(self):
        name = self.rng.choice(list(SETTINGS))
        with self.document.notices.refusing():
            self.document.configure(name, {name: self.rng.choice(SETTINGS[name])}, False)

    def change_the_data(self):
        if self.document.setup.dataset and self.rng.random() < 0.5:
            shares = self.rng.choice([(100, 0, 0), (60, 20, 20), (50, 0, 50)])
            data_edits.revise(self.document, "Split", shares=shares)
        else:
            sample = Sample(self.rng.choice(["sine", "oscillator", "circle"]), rows=30)
            data_edits.open_sample(self.document, sample)

    def train_a_little(self):
        """It pauses, so that a verdict is begun."""
        if self.document.setup.trainable:
            self.document.connection.play(2, paced=False)
            self.wait_a_little(lambda: not self.document.connection.running)

    def wait_a_little(self, done):
        for _ in range(100):
            if not done():
                self.qtbot.wait(2)

    def rewind(self):
        rewinding.rewind(self.document, self.rng.choice([0, 1, 3, 50, None]))

    def open_a_lesson(self):
        self.close_popups()
        self.window.lesson_player.open(load_lesson(self.rng.choice(list(lesson_files()))))

    def follow_the_lesson(self):
        player = self.window.lesson_player
        if not player.lesson:
            self.open_a_lesson()
        elif self.rng.random() < 0.4:
            self.click("Previous step", "Do it for me")
        elif player.place + 1 < len(player.lesson.contents.step):
            self.click("Next step")

    def answer(self):
        answering = self.window.lesson_player.answering
        if not answering.question:
            return
        right = answering.filled_in("{{" + (answering.question.ask.number or "0") + "}}")
        self.enter("Your answer", self.rng.choice([right.replace("−", "-"), *NUMBERS[-3:], "2"]))
        self.click(*(f"Choice {n}" for n in range(1, 13)))
        self.click("Check the answer", "Show the answer", "New numbers")

    def record_a_step(self):
        self.close_popups()
        self.window.record()
        self.click("Add as a step", self.rng.choice(["Edit…", ""]))
        self.wait_a_little(lambda: self.popup)
        if not isinstance(self.popup, StepForm):
            return
        words = {"Text": "See $x^2$ at {{x[1]}}.", "Do": self.rng.choice(["", "Try."])}
        for name, text in (words | self.rng.choice(QUESTIONS) | {"Question": "Well?"}).items():
            if isinstance(field := self.use(name), QComboBox):
                field.setCurrentText(text)
            elif isinstance(field, QPlainTextEdit):
                field.setPlainText(text)
            elif field:
                field.setText(text)
        self.click("Keep the step")
        self.wait_a_little(lambda: not self.document.jobs.pending)

    def use_the_recording(self):
        self.close_popups()
        if (bar := self.window.recording_bar) and bar.recorder.recording.steps:
            if self.rng.random() < 0.2:
                bar.recorder.save(self.folder / "recorded.toml", lambda: None)
            else:
                self.click("Try it out", "Move earlier", "Move later", "Remove")

    def read_the_manual(self):
        """Only links within it, since others would start a browser."""
        self.trigger("Manual")
        manual = self.window.findChildren(Manual)[-1]
        links = re.findall(r"\]\(([\w./#-]+)\)", manual.page.path.read_text("utf-8"))
        if links := [link for link in links if not link.endswith(".png")]:
            manual.follow(QUrl(self.rng.choice(links)))
        self.qtbot.keyClicks(line := manual.findChild(QLineEdit), self.rng.choice(TEXTS))
        self.qtbot.keyClick(line, Qt.Key_Return)
        line.clear()
        self.rng.choice(manual.findChildren(QAbstractButton)).click()
        manual.resize(self.rng.randrange(300, 1000), 500)

    def save(self):
        """In whatever state it is, and then once more at rest, to compare with."""
        self.window.storage.save(self.folder / "p.layerscope")
        self.come_to_rest()
        self.document.connection.look_at(rewound=None)
        self.window.storage.save(self.folder / "p.layerscope")
        self.ui.settle()
        if self.popup:  # the file holds kept runs of an earlier project
            self.ui.answer("Replace")
            self.ui.settle()
        self.saved, player = self.ui.snapshot, self.window.lesson_player
        if player.lesson:
            marks = mark_file(player.lesson, self.folder / "p.layerscope").by_step
            assert {n for n in marks if marks[n].result == "right"} == player.answering.solved

    def load(self):
        if self.saved:
            self.undo_everything()
            self.window.storage.open(self.folder / "p.layerscope")
            self.ui.settle()
            self.same_weights(self.saved)
            self.remember()

    def load_a_model(self):
        self.undo_everything()
        ls.export(self.ui.snapshot.intact, self.folder / "m.safetensors")
        before = self.ui.snapshot
        self.window.storage.open(self.folder / "m.safetensors")
        self.ui.settle()
        self.same_weights(before)
        self.remember()

    def close(self):
        """Without coming to rest: training and jobs may be under way."""
        self.close_popups()
        self.window.close()
        while self.popup:  # one question for each project that was replaced unsaved
            self.ui.answer("Don't save")
        assert not self.window.isVisible()
        self.open(self.folder / "p.layerscope" if self.saved else "sine")

    def close_popups(self):
        for each in self.window.findChildren(QWidget):
            if each.isWindow():
                each.close()
        while isinstance(self.popup, QMessageBox):  # a step's form asks about what was typed
            self.ui.answer("Don't save")

    def come_to_rest(self):
        self.close_popups()
        self.window.experiment_commands.cancel()
        self.ui.settle()
        self.document.connection.pause()
        self.ui.settle()

    def same_weights(self, snapshot):
        ours, theirs = (each.intact.network for each in (self.ui.snapshot, snapshot))
        assert_array_equal(ours.parameters, theirs.parameters)

    def undo_everything(self):
        self.come_to_rest()
        complete = self.document.steps.complete
        while self.document.steps.done:
            self.document.undo()
        self.document.connection.look_at(rewound=None)
        self.ui.settle()
        snapshot, experiments = self.first
        if complete:
            assert self.document.setup is self.ui.snapshot.setup is snapshot.setup
            assert self.document.experiments.runs == experiments.runs
        if complete and not self.trained:
            self.same_weights(snapshot)

    def check_the_screen(self):
        """The text of the cards, against a pass worked out afresh."""
        snapshot, scene = self.ui.snapshot, self.ui.canvas.scene
        network = snapshot.model.network
        assert np.isfinite(network.parameters).all()
        if not self.ui.canvas.isVisible() or scene.walk:
            return
        assert scene.snapshot is snapshot
        raw = self.document.probe.values[None]
        fresh = snapshot.model.signals(raw)
        answering = self.window.lesson_player.answering
        asked = answering.question.concealed if answering.is_open else []
        first = min((n for name, n in asked if name in ("z", "y") and n), default=np.inf)
        for column, (z, y) in enumerate(zip(fresh.z, fresh.y, strict=True), 1):
            texts = [fixed(z[0, 0]), fixed(y[0, 0])] if column < first else [UNKNOWN] * 2
            assert scene.text.numbers(column, 0, 0)[:2] == [*zip("zy", texts, strict=True)]
        if max(np.abs(each).max() for each in (network.parameters, fresh.x, *fresh.z)) < 30:
            zs, ys = by_hand(network, snapshot.model.preparation.encode(raw)[0])
            assert_allclose(np.hstack(fresh.z + fresh.y)[0], np.hstack(zs + ys), atol=0.005)

    def check_the_verdict(self):
        """None outlives the weights, terms and rows that it was reached for."""
        verdict, now = self.document.verdicts.verdict, self.ui.snapshot
        old, then = self.judged
        if verdict and verdict is old:
            assert now.setup.physics == then.setup.physics
            assert now.setup.dataset is then.setup.dataset
            assert_array_equal(now.predictor.network.parameters, then.predictor.network.parameters)
        self.judged = verdict, now

    def act(self):
        if self.popup and self.rng.random() < 0.3:
            self.popup.close()
        self.rng.choices(list(self.rules), list(self.rules.values()))[0](self)
        if self.rng.random() < 0.7:  # otherwise the next action meets a window that is behind
            self.qtbot.wait(1)
        QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        self.check_the_screen()
        self.check_the_verdict()


USES = {
    Machine.choose: 15,
    Machine.type_number: 15,
    Machine.type_text: 5,
    Machine.press_button: 20,
    Machine.switch_tab: 8,
    Machine.slide: 3,
    Machine.drag: 12,
    Machine.press_key: 3,
    Machine.use_menu: 9,
    Machine.give_the_centre: 5,
    Machine.zoom: 3,
    Machine.switch_a_node: 3,
    Machine.drag_the_threshold: 2,
    Machine.draw: 3,
    Machine.find_inputs: 2,
    Machine.train: 3,
    Machine.undo: 4,
    Machine.rewind: 1,
    Machine.start_over: 0.5,
    Machine.new_equation: 0.3,
    Machine.open_a_lesson: 0.5,
    Machine.read_the_manual: 0.5,
    Machine.save: 0.8,
    Machine.load: 0.5,
    Machine.load_a_model: 0.2,
    Machine.close: 0.5,
}
"""How often each rule is used."""
INTERESTS = {
    "networks": {},
    "equations": {
        Machine.new_equation: 5,
        Machine.type_a_term: 12,
        Machine.type_a_range: 4,
        Machine.change_a_setting: 10,
        Machine.change_the_data: 4,
        Machine.train_a_little: 12,
        Machine.rewind: 5,
        Machine.undo: 8,
    },
    "lessons": {
        Machine.open_a_lesson: 4,
        Machine.follow_the_lesson: 40,
        Machine.answer: 40,
        Machine.save: 2,
        Machine.load: 2,
    },
    "recording": {
        Machine.record_a_step: 10,
        Machine.use_the_recording: 6,
        Machine.follow_the_lesson: 3,
        Machine.answer: 5,
        Machine.new_equation: 1,
        Machine.change_a_setting: 3,
        Machine.change_the_data: 2,
        Machine.train_a_little: 5,
    },
}


@pytest.mark.parametrize(("seed", "interest"), list(enumerate(INTERESTS)))
def test_random_use_keeps_the_screen_true_and_undoes(launch, tmp_path, stress, seed, interest):
    machine = Machine(launch, random.Random(seed + 100 * stress), tmp_path, interest)
    for _ in range(2500 if stress else 90):
        machine.act()
    machine.undo_everything()
