"""An activation that is added to its one file, in a copy of the source, works everywhere."""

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


def test_adding_an_activation_touches_one_file(tmp_path):
    shutil.copytree(ROOT / "engine/layerscope", tmp_path / "layerscope")
    with (tmp_path / "layerscope/network/activations.py").open("a", encoding="utf-8") as file:
        file.write(ENTRY)
    environment = os.environ | {"LAYERSCOPE_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", USE], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
