"""A million rows of 20 columns, against pandas.read_csv, and through the window."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QApplication

from layerscope.data.reading.read import read
from layerscope.opening import open_project
from window import close, opened

ROWS, COLUMNS = 1_000_000, 20
PEAK = """
import sys, pandas, layerscope.opening as opening
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
opening.open_project(sys.argv[1], target="c19").trainer
print(peak() - before)
"""


def timed(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[1]


def in_python(name, path, **dialect):
    peer = timed(lambda: pd.read_csv(path, **dialect))
    reading = timed(lambda: read(path))
    ready = timed(lambda: open_project(path, target="c19").trainer)
    print(f"{name:24} {peer:8.2f} {reading / peer:8.2f}× {ready / peer:14.2f}×")


def in_the_window(path):
    window, watcher = opened(open_project("circle"))
    document = window.document

    def stage(name, act, done=lambda: not document.jobs.pending and document.connection.settled):
        start = time.perf_counter()
        act()
        _, stall = watcher.watch(until=done)
        print(
            f"window, {name:22} {time.perf_counter() - start:6.2f} s, longest stall {stall:4.0f} ms"
        )

    stage("to the preview", lambda: window.files.open(path))
    stage("to ready", QApplication.activeModalWidget().importing.accept)
    document.connection.set_pace("max")
    stage("three epochs", document.connection.play, lambda: document.snapshot.epoch >= 3)
    stage("pause", document.connection.pause, lambda: document.connection.settled)
    window.document.viewing.show_plot("scores")
    stage("scores", lambda: None, lambda: "RMSE" in window.results.pages["scores"].toPlainText())
    stage("save", lambda: window.storage.save(path.with_suffix(".layerscope")))
    stage("reopen", lambda: window.storage.open(path.with_suffix(".layerscope")))
    close(window)


def main():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, COLUMNS)).round(5)).add_prefix("c")
    mixed = frame.assign(c0=rng.choice(["red", "green", "deep blue"], ROWS))
    mixed.loc[::11, ["c3", "c19"]] = np.nan
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "big.csv")
        print(f"{'':24} pandas s  reading  ready to train")
        mixed.to_csv(path, index=False, sep=";", decimal=",")
        in_python("words, gaps, 1;2,5", path, sep=";", decimal=",")
        frame.to_csv(path, index=False)
        in_python("plain numbers", path)
        if sys.platform == "linux":
            peak = int(subprocess.check_output([sys.executable, "-c", PEAK, path]))
            print(f"Peak memory: {peak / (ROWS * COLUMNS * 8):.1f} times the float64 numbers")
        in_the_window(path)
