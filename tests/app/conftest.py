import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from layerscope.analysis.node_sum import NodeRef
from layerscope.opening import open_project
from layerscope_app.controls.application import Application
from layerscope_app.theme.colours import LIGHT
from layerscope_app.theme.look import apply_theme, look
from layerscope_app.window import Window


class Driver:
    """Uses a window as a person does: controls by their names, nodes by their places."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.document = qtbot, window, window.document

    @property
    def canvas(self):
        return self.window.diagrams.views["neurons"].canvas

    @property
    def snapshot(self):
        return self.document.snapshot

    @property
    def network(self):
        return self.snapshot.model.network

    @property
    def notices(self):
        return " ".join(notice.text for notice in self.document.notices.shown.values())

    def wait_until(self, condition):
        """It has no deadline, so that a slow machine passes. pytest-timeout ends a hang."""
        while not condition():
            self.qtbot.wait(1)

    def settle(self):
        document = self.document
        self.wait_until(lambda: not document.jobs.pending and document.connection.settled)
        QApplication.processEvents()

    def control(self, name):
        root = QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window
        found = [w for w in root.findChildren(QWidget) if w.accessibleName() == name]
        found = [w for w in found if w.isVisible()] or found
        assert found, f"no control called {name}"
        return found[-1]

    def click(self, name):
        control = self.control(name)
        self.qtbot.mouseClick(control, Qt.LeftButton, pos=QPoint(8, control.height() // 2))
        self.settle()

    def type(self, name, text):
        control = self.control(name)
        control.selectAll()
        self.qtbot.keyClicks(control, str(text))
        self.qtbot.keyClick(control, Qt.Key_Return)
        self.settle()

    def choose(self, name, text):
        box = self.control(name)
        assert box.findText(text) >= 0
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())
        self.settle()

    def press(self, key, modifier=Qt.NoModifier):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        self.qtbot.keyClick(self.window.focusWidget(), key, modifier)
        self.settle()

    def undo(self):
        self.press(Qt.Key_Z, Qt.ControlModifier)

    def redo(self):
        self.press(Qt.Key_Y, Qt.ControlModifier)

    def train_past(self, epoch):
        if not self.document.connection.running:
            self.click("Train")
        self.wait_until(lambda: self.snapshot.epoch >= epoch)

    def train_until_it_stops(self):
        self.click("Train")
        self.wait_until(lambda: not self.document.connection.running)
        self.settle()

    def place_of(self, node: NodeRef):
        column = self.canvas.scene.layout.columns[node.layer]
        return QPointF(column.left + 8, column.y[node.node]).toPoint()

    def place_on(self, edge):
        columns = self.canvas.scene.layout.columns
        start, end = columns[edge.source.layer], columns[edge.to.layer]
        a, b = (
            QPointF(start.right, start.y[edge.source.node]),
            QPointF(end.left, end.y[edge.to.node]),
        )
        return (a + (b - a) * 0.4).toPoint()

    def answer(self, text):
        """Press a button of the question on screen."""
        box = QApplication.activeModalWidget()
        next(each for each in box.buttons() if each.text().replace("&", "") == text).click()

    def pick_file(self, path):
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.settle()

    def equation(self):
        return "".join(str(atom) for atom, _ in self.window.mathematics.forward.equation.placed())


@pytest.fixture(scope="session")
def qapp_cls():
    return Application


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)
    gc.collect()
    gc.freeze()  # so that the collection after each test skips the imported modules


@pytest.fixture
def launch(qtbot, themed, tmp_path, monkeypatch):
    """Opens windows, and fails the test if closing them leaves a thread behind."""
    windows = []
    monkeypatch.setenv("LAYERSCOPE_HOME", str(tmp_path / "home"))

    def open_window(source="circle", pace="max", **settings):
        windows.append(window := Window(open_project(str(source), **settings)))
        window.document.connection.set_pace(pace)
        window.resize(1440, 900)
        window.show()
        window.activateWindow()
        driver = Driver(qtbot, window)
        driver.settle()
        return driver

    yield open_window
    for window in windows:
        window.export.stop()
        window.document.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    if (look.colours, look.zoom) != (LIGHT, 1):
        look.colours, look.zoom = LIGHT, 1
        apply_theme(QApplication.instance())
    gc.collect()
    assert not [t.name for t in threading.enumerate() if t.name.startswith("layerscope")]
