"""Remakes the manual's pictures from the real window: ./run pictures

Given the names of some of the `MAKERS`, this script runs only those.
"""

import contextlib
import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageQt
from PySide6.QtCore import QEventLoop, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSplitter

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef
from layerscope.experiments.kept_runs import Experiments
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli.launch import start_qt
from layerscope_app.cli.main import main as run_command
from layerscope_app.document.edits import data_edits
from layerscope_app.files.preview import Preview
from layerscope_app.window import Window

PICTURES = Path(__file__).resolve().with_name("pictures")
SPRING = "d(x,t,2) + g*d(x,t) + k*x = 0"
ROD = ["-d(u,x,2) = pi^2*sin(pi*x)", "u = 0 at x=0", "u = 0 at x=1"]


def opened(project, size=(1280, 760)):
    window = Window(project)
    window.resize(*size)
    window.show()
    window.findChild(QSplitter).setSizes([256, size[0] - 606, 350])
    return window


def settle(window):
    document = window.document
    while document.connection.running or document.jobs.pending or not document.connection.settled:
        QApplication.processEvents(QEventLoop.WaitForMoreEvents)
    for _ in range(5):
        QApplication.processEvents()


def shot(window):
    settle(window)
    return ImageQt.fromqpixmap(window.grab()).convert("RGB")


def close(window):
    window.document.close()
    window.recovery.close()


def save(name, image):
    """With a thin frame, since the window is as white as the page."""
    image = ImageOps.expand(image.convert("RGB"), 2, "#b8c0cc")
    image = image.quantize(method=Image.Quantize.MEDIANCUT)
    image.save(PICTURES / f"{name}.png", optimize=True)


def still(name, window):
    settle(window)
    QTest.qWait(600)  # some texts and the status bar follow on a timer
    save(name, shot(window))
    close(window)


def first_block(page, language):
    text = PICTURES.with_name(page).read_text("utf-8")
    return text.split(f"```{language}\n")[1].split("```")[0]


def animation():
    window = opened(ls.open_project("circle"))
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
    palette = frames[-1].quantize(method=Image.Quantize.MEDIANCUT)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [900, *[130] * (len(rest) - 1), 2000]
    first.save(
        PICTURES / "window.gif", save_all=True, append_images=rest, duration=durations, loop=0
    )


def window_pictures():
    window = opened(ls.train("circle", epochs=60))
    window.document.select(NodeRef(2, 2))
    still("window", window)

    window = opened(ls.open_project("circle"))
    data_edits.new_network(window.document, "2-3-1")
    settle(window)
    window.document.worksheet.type_rows(np.array([[1, 2]], object), np.array([[1]], object))
    window.document.viewing.choose(panel="backward")
    window.document.select(NodeRef(1, 0))
    still("backward", window)


def view_pictures():
    spiral = ls.train("spiral", hidden=[8, 6, 2], epochs=300)
    for name in ("spaces", "landscape"):
        window = opened(spiral)
        window.document.viewing.show_plot(name)
        still(name, window)


def table_pictures():
    project = ls.train("concrete")
    for name, plot in {"table": "fit", "effects": "effects"}.items():
        window = opened(project)
        window.document.viewing.give_centre_to(plot)
        still(name, window)

    sweep = ls.sweep(project, {"lr": [0.003, 0.01, 0.03], "hidden": [[8], [32, 32]]}, repeats=2)
    window = opened(project, (1440, 860))
    window.document.show_experiments(Experiments(sweep=sweep))
    window.experiment_commands.show("sweep")
    still("sweep", window)


def reading_picture():
    """Of the file that the page itself prints."""
    Path("tea.txt").write_text(first_block("reading.md", "text"), "utf-8")
    window = opened(ls.open_project("circle"))
    window.files.open(Path("tea.txt"))
    preview = window.findChild(Preview)
    preview.resize(1000, 400)
    settle(window)
    save("reading", ImageQt.fromqpixmap(preview.grab()))
    close(window)


def kept_runs_picture():
    narrow = ls.train("spiral", epochs=300).keep("narrow")
    window = opened(ls.train(narrow, hidden=[16, 16], epochs=300).keep("wide"))
    window.experiment_commands.show("runs")
    still("kept-runs", window)


def equation_pictures():
    spring = ls.train(
        "oscillator", rows=60, noise=0.02, physics=SPRING, constant=["g", "k"], range="t=0:8"
    )
    rod = ls.solve("u", {"x": (0, 1)}, physics=ROD)
    for name, project in {"physics": spring, "verdict": rod}.items():
        window = opened(project)
        window.document.viewing.give_centre_to("map")
        window.document.verdicts.ask()
        settle(window)
        window.document.viewing.show_plot("verdict")
        still(name, window)


def lesson_picture():
    window = opened(ls.open_project("circle"))
    window.lesson_player.open(load_lesson(lesson_files()["thirteen-parameters"]))
    settle(window)
    window.lesson_player.go_to(1)
    still("lesson", window)


def model_picture():
    network = ls.Network(4, [ls.Layer(6, "relu"), ls.Layer(1)])
    network.biases[0][[1, 4]] = -20  # two nodes that no input wakes
    ls.export(network, "model.onnx")
    window = opened(ls.open_project("model.onnx"))
    window.document.viewing.choose(panel="health")
    still("model", window)


def exported_picture():
    """What the first example of the command line writes."""
    ls.save(ls.train("penguins", epochs=100), "penguins.layerscope")
    run_command(["export", "penguins.layerscope", "importance.png", "--view", "importance"])
    with Image.open("importance.png") as figure:
        save("importance", figure.resize((figure.width // 2, figure.height // 2)))


def python_picture():
    """What `ls.show` opens after the page's first example."""
    names = {}
    exec(first_block("python.md", "python"), names)
    window = opened(names["project"])
    window.document.viewing.show_plot("map")
    still("python", window)


MAKERS = (
    animation,
    window_pictures,
    view_pictures,
    table_pictures,
    reading_picture,
    kept_runs_picture,
    equation_pictures,
    lesson_picture,
    model_picture,
    exported_picture,
    python_picture,
)


def main(names):
    start_qt()
    qInstallMessageHandler(lambda *_: None)  # the offscreen platform remarks on every window
    for make in MAKERS:
        if not names or make.__name__ in names:
            make()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        os.environ |= {"LAYERSCOPE_HOME": home, "QT_QPA_PLATFORM": "offscreen"}
        main(sys.argv[1:])
