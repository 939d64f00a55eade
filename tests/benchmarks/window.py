"""The real window at 1440 × 900: start-up, stalls, frames and epochs a second. Needs a display."""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from layerscope.opening import open_project
from layerscope_app.cli.launch import start_qt
from layerscope_app.window import Window

os.environ["LAYERSCOPE_HOME"] = (HOME := tempfile.TemporaryDirectory()).name
# The program calls gc.freeze just before its event loop. Nothing is imported ahead of its turn.
UNTIL_PAINTED = """
import gc, os
def leave_once_painted(freeze=gc.freeze):
    from layerscope_app.diagram.canvas import Canvas
    from PySide6.QtCore import QEvent, QObject, QTimer
    from PySide6.QtWidgets import QApplication
    class Leave(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Paint:
                QTimer.singleShot(0, lambda: os._exit(0))
            return False
    for widget in QApplication.allWidgets():
        if isinstance(widget, Canvas):
            widget.installEventFilter(Leave(widget))
    freeze()
gc.freeze = leave_once_painted
from layerscope_app.cli.main import main
main([])
"""
BARE_QT = """
import os
from PySide6.QtWidgets import QApplication
import pyqtgraph
app = QApplication([]); plot = pyqtgraph.PlotWidget(); plot.show(); app.processEvents(); os._exit(0)
"""
SPIRAL = {"hidden": [8, 8], "batch_size": 10}
BIG = {"hidden": [1024, 256], "batch_size": 64, "early_stop": "off"}
# name, source, pace, settings
CASES = [
    ("2-8-8-1, batch 10", "spiral", "max", SPIRAL),
    ("8-32-32-1", "concrete", "max", {"optimizer": "adam", "early_stop": "off"}),
    ("64-200-100-10", "digits", "max", {"hidden": [200, 100], "early_stop": "off"}),
    ("784-1024-256-10", "pictures", "max", BIG),
    ("default, Watch", "circle", "watch", {}),
]
SECONDS = 4


class Watcher(QObject):
    """Counts a widget's paints, and times the gaps between ticks of a 2 ms timer."""

    def __init__(self, widget):
        super().__init__(widget)
        self.paints, self.ticks = 0, []
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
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
        start_qt()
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


def project_for(source, settings):
    if source != "pictures":
        return open_project(source, **settings)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 256, (4000, 784))).add_prefix("p")
    return open_project(
        table.assign(y=rng.integers(0, 10, 4000)), target="y", task="classes", **settings
    )


def speed_alone(project, seconds):
    """Epochs a second without a window."""
    trainer, start = project.copy().trainer, time.perf_counter()
    trainer.run(10**6, lambda: time.perf_counter() - start < seconds)
    epochs = trainer.state.epoch + trainer.state.row / project.setup.train_rows
    return epochs / (time.perf_counter() - start)


def speed_in_window(window, watcher, pace, seconds):
    """Frames a second, the longest stall, and the epochs a second that reach the screen."""
    connection, start = window.document.connection, time.perf_counter()
    connection.set_pace(pace)
    connection.play()
    frames, stall = watcher.watch(seconds)
    shown = connection.snapshot
    epochs = shown.epoch + shown.row / shown.setup.train_rows
    return frames, stall, epochs / (time.perf_counter() - start)


def print_rows(cores):
    """The speed without a window is taken before and after, in case the machine's load changes."""
    for name, source, pace, settings in CASES:
        project = project_for(source, settings)
        before = speed_alone(project, SECONDS / 4)
        window, watcher = opened(project.copy())
        busy = time.thread_time()
        frames, stall, epochs = speed_in_window(window, watcher, pace, SECONDS)
        cost = 1000 * (time.thread_time() - busy) / max(1, frames * SECONDS)
        close(window)
        alone = (before + speed_alone(project, SECONDS / 4)) / 2
        share = f"{epochs / alone:.0%}" if pace == "max" else "–"
        print(
            f"{name:19} {cores:>5} {share:>17} {frames:9.0f} {stall:9.0f} "
            f"{epochs:9.1f} {cost:12.1f}",
            flush=True,
        )


def main():
    ours, bare = launch_time(UNTIL_PAINTED), launch_time(BARE_QT)
    print(f"Launch to painted: {ours:.2f} s, {ours / bare:.1f} times an empty pyqtgraph window")
    print(f"{'':19} cores  of Trainer alone  frames/s  stall ms  epochs/s  CPU ms/frame")
    print_rows("all")
    if hasattr(os, "sched_setaffinity"):
        # In a process of its own, since BLAS counts the cores when NumPy is imported.
        pinned = (
            f"import os, sys; os.sched_setaffinity(0, [{max(os.sched_getaffinity(0))}]); "
            "sys.path.insert(0, sys.argv[1]); import window; window.print_rows('one')"
        )
        subprocess.run([sys.executable, "-c", pinned, Path(__file__).parent], check=True)
