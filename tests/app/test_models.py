import io
import os
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

import layerscope as ls
from layerscope_app.cli.main import main

X = np.random.default_rng(0).normal(size=(80, 3))


@pytest.fixture
def foreign(tmp_path):
    """An ONNX file with one dead node, and a table for it."""
    network = ls.Network(3, [ls.Layer(4, "relu"), ls.Layer(2, "softmax")])
    network.biases[0][2] = -99
    ls.export(network, tmp_path / "net.onnx")
    table = pd.DataFrame(X, columns=list("abc")).assign(label=np.where(X[:, 0] > 0, "up", "down"))
    table.to_csv(tmp_path / "rows.csv", index=False)
    return network, tmp_path / "net.onnx", tmp_path / "rows.csv"


def test_a_model_is_opened_inspected_given_rows_and_exported(launch, foreign, tmp_path):
    (network, path, rows), ui = foreign, launch()
    ui.press(Qt.Key_O, Qt.ControlModifier)
    ui.pick_file(path)
    assert_array_equal(ui.network.parameters, network.parameters)
    assert ui.window.windowTitle().startswith("net")
    assert ui.window.storage.path is None  # so that Save does not write over the ONNX file
    ui.document.viewing.choose(panel="health")
    assert ui.window.mathematics.health.inactive.text() == "Hidden 1, 1 of 4 may be dead: node 3"

    ui.window.files.open(rows)
    ui.settle()
    ui.click("Use these columns")
    assert_array_equal(ui.network.parameters, network.parameters)
    assert ui.document.setup.preparation.classes == ("down", "up")
    ui.type("Epoch limit", 5)
    ui.train_until_it_stops()
    next(a for a in ui.window.findChildren(QAction) if a.text() == "As NumPy source…").trigger()
    ui.pick_file(tmp_path / "out.py")
    found = runpy.run_path(str(tmp_path / "out.py"))["outputs"](X)
    assert_allclose(found, ui.snapshot.model.outputs(X), atol=1e-6)


def test_a_bad_model_or_a_table_that_does_not_fit_loses_nothing(launch, foreign, tmp_path):
    network, path, _ = foreign
    ui = launch(path)
    (tmp_path / "bad.onnx").write_bytes(path.read_bytes()[:99])
    ui.window.files.open(tmp_path / "bad.onnx")
    ui.settle()
    assert "bad.onnx cannot be opened" in ui.notices
    (tmp_path / "other.csv").write_text("x,y\n" + "".join(f"{n},{n * n}\n" for n in range(30)))
    ui.window.files.open(tmp_path / "other.csv")
    ui.settle()
    ui.click("Use these columns")
    assert "inputs are 3" in ui.control("Columns").window().importing.error
    assert_array_equal(ui.network.parameters, network.parameters)


def test_models_on_the_command_line(foreign, tmp_path, capsys):
    network, path, rows = foreign
    assert main(["predict", str(path), str(rows)]) == 2
    assert "3 inputs by position" in capsys.readouterr().err
    assert main(["predict", str(path), str(rows), "--ignore", "label"]) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert_allclose(found.iloc[:, :2], network.predict(X), atol=1e-6)
    assert (
        main(["train", str(path), "--table", str(rows), "--target", "label", "--epochs", "0"]) == 0
    )
    assert "after 0 epochs" in capsys.readouterr().out
    out = str(tmp_path / "tuned.layerscope")
    assert main(["train", str(path), "--table", str(rows), "--target", "label", "--out", out]) == 0
    assert main(["export", out, str(tmp_path / "tuned.onnx")]) == 0
    tuned = ls.load(tmp_path / "tuned.onnx").predict(rows)
    assert (tuned.label == pd.read_csv(rows).label).mean() > 0.9


def test_show_opens_a_window_of_its_own(monkeypatch, tmp_path):
    windows, popen = [], subprocess.Popen
    monkeypatch.setenv("LAYERSCOPE_HOME", str(tmp_path))
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: windows.append(popen(*a, **k)) or windows[-1]
    )
    ls.show(ls.Network(2, [ls.Layer(1)]), wait=False)
    assert windows[0].poll() is None
    windows[0].kill()
    windows[0].wait()
    # With a wrong platform instead, Qt would wait behind a message box on Windows.
    (tmp_path / "PySide6.py").write_text("raise ImportError('Qt is défait')", "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(ls.LayerscopeError, match="did not open: Qt is défait"):
        ls.show(ls.Network(2, [ls.Layer(1)]))


def test_start_up_loads_no_library_of_a_rare_feature():
    code = "import sys, layerscope_app.cli.window, layerscope_app.window; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"onnx", "safetensors", "joblib", "distributed", "pandas", "msgspec"} & {*loaded}
