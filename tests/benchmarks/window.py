"""The real window at 1440 × 900: start-up, stalls, frames and epochs a second. Needs a display."""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from layerscope.opening import open_project
from layerscope_app.theme.look import apply_theme
from layerscope_app.window import Window

os.environ["LAYERSCOPE_HOME"] = (HOME := tempfile.TemporaryDirectory()).name
UNTIL_PAINTED = """
import os, sys
from layerscope_app.cli.main import main
from layerscope_app.diagram.canvas import Canvas
from PySide6.QtCore import QTimer
paint = Canvas.paintEvent
Canvas.paintEvent = lambda *a: (paint(*a), QTimer.singleShot(0, lambda: os._exit(0)))[0]
main(sys.argv[1:])
"""
BARE_QT = """
import os
from PySide6.QtWidgets import QApplication
import pyqtgraph
app = QApplication([]); plot = pyqtgraph.PlotWidget(); plot.show(); app.processEvents(); os._exit(0)
"""
SPIRAL = {"hidden": [8, 8], "batch_size": 10}
PANELS = ("matrix", "backward", "health")
BIG = {"hidden": [1024, 256], "batch_size": 64, "early_stop": "off"}
# name, source, pace, settings, how the network is shown
CASES = [
    ("default, Slow", "circle", "slow", {}, {}),
    ("default, Watch", "circle", "watch", {}, {}),
    ("default, Max", "circle", "max", {}, {}),
    ("spiral 8,8, batch 10", "spiral", "max", SPIRAL, {}),
    ("digits 200,100, batch 64", "digits", "max", {"hidden": [200, 100]}, {}),
    ("784-1024-256-10", "pictures", "max", BIG, {}),
    ("  its matrices", "pictures", "max", BIG, {"view": "matrices"}),
    ("  its blocks", "pictures", "max", BIG, {"view": "blocks"}),
    ("  its signals, sorted", "pictures", "max", BIG, {"edges": "signal", "sort": True}),
    ("  its gradients", "pictures", "max", BIG, {"edges": "gradient"}),
    ("  with Backward", "pictures", "max", BIG, {"panel": "backward"}),
    ("  with Health", "pictures", "max", BIG, {"panel": "health"}),
    *((f"default, Watch, {p}", "circle", "watch", {}, {"panel": p}) for p in PANELS),
    *((f"spiral 8,8, {p}", "spiral", "max", SPIRAL, {"panel": p}) for p in PANELS),
    *(
        (f"digits 200,100, {p}", "digits", "max", {"hidden": [200, 100]}, {"panel": p})
        for p in PANELS
    ),
    ("concrete 32,32, Watch", "concrete", "watch", {"optimizer": "adam"}, {}),
    *(
        (f"concrete, lm, {p}", "concrete", "max", {"epochs": 9999}, {"panel": p})
        for p in ("forward", *PANELS)
    ),
    ("circle 12,12,12, Watch", "circle", "watch", {"hidden": [12] * 3}, {}),
    ("circle, 63 layers of 6", "circle", "max", {"hidden": [6] * 63}, {}),
    ("  its matrices", "circle", "max", {"hidden": [6] * 63}, {"view": "matrices"}),
    ("  its blocks", "circle", "max", {"hidden": [6] * 63}, {"view": "blocks"}),
    ("circle 4096,16", "circle", "max", {"hidden": [4096, 16]}, {}),
    ("circle 4096,4096", "circle", "max", {"hidden": [4096, 4096]}, {}),
]


class Watcher(QObject):
    """Counts a widget's paints, and times the gaps between ticks of a 2 ms timer."""

    def __init__(self, widget):
        super().__init__(widget)
        self.paints, self.ticks = 0, []
        widget.installEventFilter(self)

    def eventFilter(self, checks_health, event):
        self.paints += event.type() == QEvent.Paint
        return False

    def watch(self, seconds=None, until=None):
        """Frames a second, and the longest stall in milliseconds."""
        self.paints, ticks, loop = 0, [time.perf_counter()], QEventLoop()

        def tick():
            ticks.append(time.perf_counter())
            if until() if until else ticks[-1] - ticks[0] > seconds:
                loop.quit()

        timer = QTimer(interval=2, timerType=Qt.PreciseTimer, timeout=tick)
        timer.start()
        loop.exec()
        timer.stop()
        return self.paints / (ticks[-1] - ticks[0]), 1000 * np.diff(ticks).max()


def opened(project, **choices):
    if not QApplication.instance():
        apply_theme(QApplication([]))
        gc.freeze()
    window = Window(project)
    window.show()
    window.document.viewing.choose(**choices)
    canvas = window.diagrams.shown.canvas
    watcher = Watcher(canvas.viewport() if hasattr(canvas, "viewport") else canvas)
    watcher.watch(0.5)
    return window, watcher


def close(window):
    window.document.close()
    window.recovery.close()
    window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    gc.collect()


def launch_time(code):
    times = []
    for _ in range(6):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def repaint_time(act):
    """Median milliseconds from an action to the end of all the painting that it causes."""
    times = []
    for count in range(60):
        start = time.perf_counter()
        act(count)
        for _ in range(3):
            QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def project_for(source, settings):
    if source != "pictures":
        return open_project(source, **settings)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 256, (4000, 784))).add_prefix("p")
    return open_project(
        table.assign(y=rng.integers(0, 10, 4000)), target="y", task="classes", **settings
    )


def train(name, project, pace, choices):
    alone = project.copy().trainer
    start = time.perf_counter()
    alone.run(10**6, lambda: time.perf_counter() - start < 1)
    rows = project.setup.train_rows
    full_speed = (alone.state.epoch + alone.state.row / rows) / (time.perf_counter() - start)

    window, watcher = opened(project, **choices)
    view = window.diagrams.shown
    zooming = repaint_time(lambda count: view.zoom_by(1.1 if count < 30 else 1 / 1.1))
    view.fit()
    probing = repaint_time(lambda count: window.document.probe.move({0: count / 30}))
    connection = window.document.connection
    connection.set_pace(pace)
    connection.play()
    frames, stall = watcher.watch(4)
    epochs = (connection.snapshot.epoch + connection.snapshot.row / rows) / 4
    print(
        f"{name:26} {probing:8.1f} {zooming:8.1f} {frames:9.0f} {stall:9.0f} "
        f"{epochs:9.1f} {epochs / full_speed:15.0%}"
    )
    close(window)


def main():
    ours, bare = launch_time(UNTIL_PAINTED), launch_time(BARE_QT)
    print(f"Launch to painted: {ours:.2f} s, {ours / bare:.1f} times an empty pyqtgraph window")
    print(f"{'':26} probe ms  zoom ms  frames/s  stall ms  epochs/s  of Trainer alone")
    for name, source, pace, settings, choices in CASES:
        train(name, project_for(source, settings), pace, choices)
