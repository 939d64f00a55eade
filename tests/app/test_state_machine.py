"""Seeded random use of the real window, checked after every action. --stress makes 10,000."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope.network.activations import ACTIVATIONS
from layerscope_app.controls.figure import Figure
from layerscope_app.document.edits import data_edits
from layerscope_app.export.figures import as_image
from layerscope_app.plot_table import CURVES, MATHEMATICS, PLOTS, plots_at
from layerscope_app.plots.drawing_tools import DrawingTools
from layerscope_app.words import fixed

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
KEYS = [
    Qt.Key_Left,
    Qt.Key_Right,
    Qt.Key_Up,
    Qt.Key_Down,
    Qt.Key_End,
    Qt.Key_Return,
    Qt.Key_PageDown,
]
ASKS_FOR_FILES = ("Open", "Save", "Quit", "Predict", "Export", "Paste")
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

    def __init__(self, launch, rng, folder):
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
        if view := self.show_in_centre("effects"):
            self.drag_in(view.canvas)
            self.ui.control("Find inputs").click()

    def train(self):
        self.document.toggle_training()

    def undo(self):
        self.rng.choice([self.document.undo, self.document.undo, self.document.redo])()

    def start_over(self):
        if self.rng.random() < 0.5:
            data_edits.new_network(self.document, self.rng.choice(["1-1", "2-3-1", "64-5-10"]))
        else:
            self.window.lesson_player.open(load_lesson(self.rng.choice(list(lesson_files()))))

    def save(self):
        """In whatever state it is, and then once more at rest, to compare with."""
        self.window.storage.save(self.folder / "p.layerscope")
        self.come_to_rest()
        self.document.connection.look_at(rewound=None)
        self.window.storage.save(self.folder / "p.layerscope")
        self.ui.settle()
        self.saved = self.ui.snapshot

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
        for column, (z, y) in enumerate(zip(fresh.z, fresh.y, strict=True), 1):
            assert scene.text.numbers(column, 0, 0)[:2] == [
                ("z", fixed(z[0, 0])),
                ("y", fixed(y[0, 0])),
            ]
        if max(np.abs(each).max() for each in (network.parameters, fresh.x, *fresh.z)) < 30:
            zs, ys = by_hand(network, snapshot.model.preparation.encode(raw)[0])
            assert_allclose(np.hstack(fresh.z + fresh.y)[0], np.hstack(zs + ys), atol=0.005)

    def act(self):
        if self.popup and self.rng.random() < 0.3:
            self.popup.close()
        rules = {
            self.choose: 15,
            self.type_number: 15,
            self.type_text: 5,
            self.press_button: 20,
            self.switch_tab: 8,
            self.slide: 3,
            self.drag: 12,
            self.press_key: 3,
            self.use_menu: 9,
            self.give_the_centre: 5,
            self.zoom: 3,
            self.switch_a_node: 3,
            self.drag_the_threshold: 2,
            self.draw: 3,
            self.find_inputs: 2,
            self.train: 3,
            self.undo: 4,
            self.start_over: 1,
            self.save: 0.8,
            self.load: 0.5,
            self.load_a_model: 0.2,
            self.close: 0.5,
        }
        self.rng.choices(list(rules), list(rules.values()))[0]()
        if self.rng.random() < 0.7:  # otherwise the next action meets a window that is behind
            self.qtbot.wait(1)
        QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        self.check_the_screen()


@pytest.mark.parametrize("seed", range(4))
def test_random_use_keeps_the_screen_true_and_undoes(launch, tmp_path, stress, seed):
    machine = Machine(launch, random.Random(seed + 100 * stress), tmp_path)
    for _ in range(2500 if stress else 150):
        machine.act()
    machine.undo_everything()
