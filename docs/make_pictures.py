"""Remakes the manual's pictures from the real window: ./run pictures"""

import math
import os
import tempfile
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QSplitter

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef
from layerscope.experiments.kept_runs import Experiments
from layerscope_app.cli.launch import start_qt
from layerscope_app.window import Window

PICTURES = Path(__file__).with_name("pictures")
SPRING = "d(x,t,2) + 0.4*d(x,t) + 4*x = 0"


def opened(project, size=(1440, 860)):
    window = Window(project)
    window.resize(*size)
    window.show()
    window.findChild(QSplitter).setSizes([256, size[0] - 606, 350])
    return window


def shot(window):
    document = window.document
    while document.connection.running or document.jobs.pending or not document.connection.settled:
        QApplication.processEvents(QEventLoop.WaitForMoreEvents)
    for _ in range(5):
        QApplication.processEvents()
    return ImageQt.fromqpixmap(window.grab()).convert("RGB")


def close(window):
    window.document.close()
    window.recovery.close()


def still(name, window):
    shot(window).quantize(dither=Image.Dither.NONE).save(PICTURES / f"{name}.png", optimize=True)
    close(window)


def animation():
    window = opened(ls.open_project("circle"), (1280, 760))
    document, frames = window.document, [shot(window)]
    for epochs in [1] * 10 + [2] * 10 + [5] * 6:
        document.connection.play(epochs, paced=False)
        frames.append(shot(window))
    document.select(NodeRef(2, 2))
    for step in range(16):
        angle, radius = 0.66 + step / 5, 1.14 + 1.2 * math.sin(math.pi * step / 15)
        document.probe.move({0: radius * math.cos(angle), 1: radius * math.sin(angle)}, snap=True)
        frames.append(shot(window))
    close(window)
    palette = frames[-1].quantize()
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [900, *[130] * (len(rest) - 1), 2000]
    first.save(
        PICTURES / "window.gif", save_all=True, append_images=rest, duration=durations, loop=0
    )


def main():
    start_qt()
    qInstallMessageHandler(lambda *_: None)  # the offscreen platform remarks on every window
    PICTURES.mkdir(exist_ok=True)
    animation()

    window = opened(ls.train("penguins", epochs=60))
    window.document.viewing.choose(panel="backward")
    window.document.select(NodeRef(2, 1))
    still("window", window)

    project = ls.train("concrete")
    sweep = ls.sweep(project, {"lr": [0.003, 0.01, 0.03], "hidden": [[8], [32, 32]]}, repeats=2)
    window = opened(project)
    window.document.show_experiments(Experiments(sweep=sweep))
    window.experiment_commands.show("sweep")
    still("sweep", window)

    spiral = ls.train("spiral", hidden=[8, 6, 2], epochs=300)
    for name, shown in {"spaces": spiral, "effects": project, "landscape": spiral}.items():
        window = opened(shown)
        window.document.viewing.show_plot(name)
        still(name, window)

    still("physics", opened(ls.train("oscillator", noise=0.05, physics=SPRING, range="t=0:8")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"LAYERSCOPE_HOME": home, "QT_QPA_PLATFORM": "offscreen"}
        main()
