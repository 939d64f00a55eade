"""An activation or a plot that is added to its table, in a copy of the source, works everywhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENTRY = """

@_activation(
    "cos",
    "cos z",
    "A wave that starts at its top.",
    ExportForms("np.cos(z)", "Apply(torch.cos)", lambda op, z, alpha: op("Cos", z)),
    bounded=True,
)
def cos(do: Plan, z: Array, y: Array, alpha: float) -> Back:
    do(np.cos, z, out=y)
    return _times_slope(lambda do: do(negative, do(np.sin, z)))
"""
USE = """
import runpy, numpy as np, onnx, layerscope as ls
from layerscope_app.cli.launch import start_qt
from layerscope_app.cli.main import main

assert main("train sine --activation cos --epochs 80 --out p.layerscope".split()) == 0
project, x = ls.open_project("p.layerscope"), np.array([[0.3]])
assert ls.scores(project)["validation"]["R²"].value > 0.8
for name in ("m.onnx", "m.py"):
    ls.export(project, name)
graph = onnx.load("m.onnx")
del graph.metadata_props[:]
onnx.save(graph, "m.onnx")
assert ls.load("m.onnx").network.layers[0].activation == "cos"
assert np.allclose(runpy.run_path("m.py")["predict"](x), project.model.outputs(x), atol=1e-5)

start_qt()
from PySide6.QtWidgets import QComboBox
from layerscope_app.window import Window

window = Window(project)
window.show()
assert "cos" in [box.currentText() for box in window.findChildren(QComboBox)]
window.close()
"""
PLOT_FILE = """
from layerscope_app.controls.widgets import column
from layerscope_app.plots.curve_sets import CurveSet, Line
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure


class Weights(PlotFigure):
    def __init__(self, document, scoring):
        super().__init__()
        self.plot, self.key = Plot("Weights"), Key()
        self.plot.across.name("size of a weight")
        self.setLayout(column(self.key, self.plot))


def gap(source):
    epochs, curves = source.points()
    values = abs(curves["validation"] - curves["train"])
    return CurveSet([Line("difference", "red", epochs, values)])
"""
PLOT_ENTRIES = """
PLOTS["weights"] = PlotEntry("Weights", "output", "plots.extra:Weights")
PLOTS["gap"] = PlotEntry("Gap", "curves", "plots.extra:gap", _has_data)
"""
LESSON = """
title = "New plots"
project = { data = "sine" }
step = [
    { text = "", do = "", notice = "", show = { plot = "weights", figure = "contributions" } },
    { text = "", do = "", notice = "", show = { plot = "gap" } },
]
"""
USE_PLOTS = """
import contextlib, io, sys
from pathlib import Path
import layerscope as ls
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli.launch import start_qt
from layerscope_app.cli.main import main

with contextlib.redirect_stdout(io.StringIO()) as usage:
    assert main(["export", "--help"]) == 0
assert "weights,gap" in usage.getvalue()
assert "PySide6" not in sys.modules

assert main("train sine --epochs 3 --out p.layerscope".split()) == 0
for view, text in (("weights", "size of a weight"), ("gap", "difference")):
    assert main(f"export p.layerscope {view}.svg --view {view}".split()) == 0
    assert text in Path(f"{view}.svg").read_text("utf-8")

application = start_qt()
from layerscope_app.window import Window

window = Window(ls.open_project("sine"))
window.show()
window.lesson_player.open(load_lesson("lesson.toml"))
for place, (tabs, title) in enumerate(
    [(window.results.tabs.bar, "Weights"), (window.results.curves.tabs.bar, "Gap")]
):
    window.lesson_player.go_to(place)
    while not window.document.connection.settled:
        application.processEvents()
    application.processEvents()
    assert tabs.tabText(tabs.currentIndex()) == title
window.document.close()
"""


def run_in(folder, code):
    """The packages in `folder` take the place of the installed ones."""
    environment = os.environ | {"LAYERSCOPE_HOME": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


def test_adding_an_activation_touches_one_file(tmp_path):
    shutil.copytree(ROOT / "engine/layerscope", tmp_path / "layerscope")
    with (tmp_path / "layerscope/network/activations.py").open("a", encoding="utf-8") as file:
        file.write(ENTRY)
    run_in(tmp_path, USE)


def test_adding_a_plot_takes_its_file_and_one_entry(tmp_path):
    package = shutil.copytree(ROOT / "app/layerscope_app", tmp_path / "layerscope_app")
    (package / "plots/extra.py").write_text(PLOT_FILE, "utf-8")
    with (package / "plot_table.py").open("a", encoding="utf-8") as file:
        file.write(PLOT_ENTRIES)
    (tmp_path / "lesson.toml").write_text(LESSON, "utf-8")
    run_in(tmp_path, USE_PLOTS)
