import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import layerscope as ls
from layerscope.opening import open_project
from layerscope_app import system
from layerscope_app.cli import train
from layerscope_app.cli.main import main

PROGRAM = [sys.executable, "-c", "import sys, layerscope_app.cli.main as m; sys.exit(m.main())"]


def trained(capsys, *arguments):
    assert main(["train", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("pace", ["slow", "watch", "max"])
def test_python_the_command_line_and_the_window_agree_bit_for_bit(
    launch, capsys, monkeypatch, pace
):
    epochs, rows = (2, 14) if pace == "slow" else (12, 200)
    dataset = open_project("moons", rows=rows).dataset
    parts = [
        (each.x, each.t)
        for each in (dataset.examples(p, "float32") for p in ("train", "validation"))
    ]
    net = ls.Network(2, [ls.Layer(5, "elu", dropout=0.2), ls.Layer(1, "sigmoid")], seed=3)
    ls.Trainer(
        net, *parts, loss="cross-entropy", optimizer=ls.Adam(0.02), batch_size=6, seed=3
    ).run(epochs)

    projects, run = [], train._train
    monkeypatch.setattr(train, "_train", lambda p, *rest: projects.append(p) or run(p, *rest))
    words = "--hidden 5 --activation elu --dropout 0.2 --lr 0.02 --batch 6 --seed 3"
    trained(capsys, "moons", "--rows", rows, "--epochs", epochs, *words.split())
    assert_array_equal(projects[0].state.parameters, net.parameters)

    settings = {"activation": "elu", "dropout": 0.2, "lr": 0.02, "batch_size": 6, "seed": 3}
    ui = launch("moons", pace, rows=rows, hidden=[5], epochs=epochs, **settings)
    ui.click("Step")
    if pace != "max":
        ui.click("Train")
        ui.click("Train")
    ui.train_until_it_stops()
    assert ui.snapshot.epoch == epochs
    assert_array_equal(ui.network.parameters, net.parameters)


def test_it_stops_by_itself_and_hides_the_test_score(capsys):
    report = trained(capsys, "iris")
    assert report["kept_epoch"] < report["epochs"] < 10_000
    assert report["validation"]["scores"][0]["value"] > 0.9
    assert "test" not in report
    assert "test" in trained(capsys, "iris", "--test", "--epochs", 1)


def test_the_layer_graph_from_options(capsys):
    words = "--hidden 3,3 --skip 0:3 --no-bias 1 --cut 2:1:1 --freeze 1 --derive x1*x2 --batch full"
    report = trained(
        capsys, "xor", "--epochs", 2, "--optimizer", "AdamW", "--beta1", 0.5, *words.split()
    )
    assert report["network"] == [3, 3, 3, 1]
    assert report["parameters"] == 9 + 11 + 7
    assert report["settings"]["beta1"] == 0.5


def test_a_csv_gives_a_good_fit_in_its_own_units(capsys, tmp_path):
    x = np.random.default_rng(0).uniform([0, 1000], [1, 3000], (300, 2))
    table = np.column_stack([500 + x[:, 0] ** 2 * x[:, 1], x])
    np.savetxt(tmp_path / "t.csv", table, delimiter=",", header="[b]force,a,b", comments="")
    assert main(["train", str(tmp_path / "t.csv"), "--target", "1"]) == 0
    assert "[b]force" in capsys.readouterr().out
    rmse = trained(capsys, tmp_path / "t.csv", "--target", "[B]force")["validation"]["scores"][0]
    assert rmse["value"] < 20 < 200 < rmse["linear"] < rmse["constant"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--lr fast", "Learning rate must be a number"),
        ("--hidden 4,,4", "such as 16,16"),
        ("--hidden 4096,4096,4096", "limit is 20,000,000"),
        ("--pace warp", "one of slow, watch, max"),
        ("--colour red", "unrecognized"),
        ("train circle --activation swish", "one of linear"),
        ("train circle --optimizer sgd --beta1 0.5", "SGD has no setting"),
        ("train circle --skip 1:2", "pass over a layer"),
        ("train circle --split 50,50,50", "adding up to 100"),
        ("train circle --derive x1^^2", "x1^▸^2"),
        ("train circle --output-activation relu --loss cross-entropy", "needs probabilities"),
        ("train sine --loss cross-entropy", "regression"),
        ("train nowhere.csv --target y", "nowhere.csv"),
    ],
)
def test_bad_input_gets_one_line(capsys, words, message):
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_divergence_is_reported_with_its_cause(capsys):
    assert (
        main(["train", "hills", "--optimizer", "sgd", "--lr", "0.3", "--l2", "10", "--json"]) == 1
    )
    out, err = capsys.readouterr()
    assert json.loads(out)["stopped"] == "it diverged"
    assert "L2 penalty 10" in err


def test_ctrl_c_reports_the_run_so_far(capsys, monkeypatch):
    advance = ls.Trainer.advance

    def interrupted(trainer, steps):
        if trainer.state.epoch == 6 and len(trainer.network.layers) > 1:
            signal.raise_signal(signal.SIGINT)
        advance(trainer, steps)

    monkeypatch.setattr(ls.Trainer, "advance", interrupted)
    assert main(["train", "circle", "--epochs", "1000000"]) == 130
    assert "after 7 epochs" in capsys.readouterr().out


def test_train_does_not_load_qt():
    code = "import sys, layerscope_app.cli.main as m; m.main('train xor --epochs 1'.split())"
    result = subprocess.run(
        [sys.executable, "-c", code + "; sys.exit('PySide6' in sys.modules)"],
        capture_output=True,
        check=False,
    )
    assert result.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("more", [{}, {"DISPLAY": ":987"}])
def test_without_a_display_it_says_so(more):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {key: value for key, value in os.environ.items() if key not in hidden} | more
    result = subprocess.run(PROGRAM, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode > 0
    assert result.stderr.startswith("layerscope: ")
    assert "display" in result.stderr or "system libraries" in result.stderr


def test_missing_libraries_get_one_command(monkeypatch):
    monkeypatch.setattr(system, "missing_libraries", lambda: ["libxcb-cursor.so.0"])
    monkeypatch.setattr(system.shutil, "which", lambda name: name == "apt-get")
    assert system.advice().endswith("sudo apt-get install -y libxcb-cursor0")
