"""Each feature through Python, the command line and the window, on a table and on ten times it."""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QApplication

import layerscope as ls
from experiments import timed
from layerscope.experiments.sweep import Sweep
from layerscope_app.document.edits.rewinding import rewind
from layerscope_app.document.files.predicting import predict_to_file
from layerscope_app.export import figures
from window import close, opened

ROWS, EPOCHS = (20_000, 200_000), 20
GRID, TREND = {"lr": [0.003, 0.01], "l2": [0, 1e-4]}, "d(y,c1) >= 0"
SPRING = "d(x,t,2)+g*d(x,t)+k*x=0"
OF_SPRING = {"target": "x", "physics": SPRING, "constant": ["g", "k"]}
TRAIN = f"train t.csv --target y --epochs {EPOCHS} --optimizer adam"
COMMANDS = {
    "open a table": "describe t.csv",
    "train": f"{TRAIN} --out c.layerscope",
    "test score": "train c.layerscope --epochs 0 --test",
    "predict": "predict c.layerscope t.csv",
    "export ONNX": "export c.layerscope c.onnx",
    "export a figure": "export c.layerscope c.svg --view fit",
    "save": "train c.layerscope --epochs 0 --out d.layerscope",
    "keep and rewind": "train c.layerscope --epochs 1 --rewind 8 --keep-run a --out d.layerscope",
    "sweep of 4": f"sweep t.csv --target y --epochs {EPOCHS} --lr .003 --lr .01 --l2 0 --l2 1e-4",
    "ensemble of 8": f"{TRAIN} --ensemble 8 --interval 90",
    "a physics term": f"{TRAIN} --physics {TREND.replace(' ', '')}",
    "importance": "explain c.layerscope",
    "report": "export c.layerscope c.html",
    "two constants": f"train s.csv --target x --physics {SPRING} --constant g --constant k",
}


def write_table(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 12)).round(4)).add_prefix("c")
    table["kind"] = rng.choice(["red", "green", "deep blue"], rows)
    table["y"] = (table.c1 + np.sin(table.c2 * table.c3) + rng.normal(0, 0.1, rows)).round(4)
    table.loc[::11, "c5"] = np.nan
    table.to_csv("t.csv", index=False)
    t = np.linspace(0, 10, rows // 100)
    x = np.exp(-0.2 * t) * np.cos(2 * t) + rng.normal(0, 0.05, len(t))
    pd.DataFrame({"t": t, "x": x}).to_csv("s.csv", index=False)


def in_python():
    def train(**settings):
        return ls.train("t.csv", target="y", epochs=EPOCHS, optimizer="adam", **settings)

    project = train()
    calls = {
        "open a table": lambda: ls.open_project("t.csv", target="y"),
        "train": train,
        "test score": lambda: ls.scores(project, test=True),
        "predict": lambda: project.model.predict("t.csv"),
        "export ONNX": lambda: ls.export(project.model, "p.onnx"),
        "save": lambda: ls.save(project, "p.layerscope"),
        "reopen": lambda: ls.open_project("p.layerscope"),
        "keep and rewind": lambda: project.keep().rewound(8),
        "sweep of 4": lambda: ls.sweep("t.csv", GRID, target="y", epochs=EPOCHS),
        "ensemble of 8": lambda: train(ensemble=8, interval=90),
        "a physics term": lambda: train(physics=TREND),
        "importance": lambda: ls.explain(project),
        "two constants": lambda: ls.verdict(ls.train("s.csv", **OF_SPRING)),
    }
    return {name: f"{timed(call):.2f}" for name, call in calls.items()}


def on_the_command_line():
    def run(command):
        program = "import sys, layerscope_app.cli.main as m; sys.exit(m.main())"
        subprocess.run(
            [sys.executable, "-c", program, *command.split()], capture_output=True, check=True
        )

    return {name: f"{timed(run, command):.2f}" for name, command in COMMANDS.items()}


def in_the_window():
    window, watcher = opened(ls.open_project("circle"))
    document, storage, experiment_commands = (
        window.document,
        window.storage,
        window.experiment_commands,
    )
    connection, saved = document.connection, Path("w.layerscope")
    connection.set_pace("max")

    def settled():
        return connection.settled and not (document.jobs.pending or connection.running)

    def measured(*acts):
        stalls = []

        def perform():
            for act in acts:
                stalls.extend([1000 * timed(act), watcher.watch(until=settled)[1]])

        seconds = timed(perform)
        assert "refusal" not in document.notices.shown, document.notices.shown
        return f"{seconds:.2f} ({max(stalls):.0f})"

    def train(**settings):
        document.configure("", {"epochs": EPOCHS, "optimizer": "adam", **settings}, anew=True)
        connection.play()

    features = {
        "open a table": (
            lambda: window.files.open(Path("t.csv")),
            lambda: QApplication.activeModalWidget().importing.accept(),
        ),
        "train": (train,),
        "test score": (window.results.scores.reveal.click,),
        "predict": (lambda: predict_to_file(document, Path("t.csv"), Path("w.csv")),),
        "export ONNX": (lambda: storage.export_model(Path("w.onnx"), "onnx"),),
        "export a figure": (lambda: figures.rendered(window.results.pages["fit"], "svg"),),
        "save": (lambda: storage.save(saved),),
        "reopen": (lambda: storage.open(saved),),
        "keep and rewind": (experiment_commands.keep, lambda: rewind(document, 8)),
        "sweep of 4": (lambda: experiment_commands.start(Sweep(document.setup, GRID), None),),
        "ensemble of 8": (lambda: train(ensemble=8, interval=90),),
        "a physics term": (lambda: train(ensemble=1, physics=TREND),),
    }
    found = {name: measured(*acts) for name, acts in features.items()}
    spring = ls.open_project("s.csv", **OF_SPRING)
    measured(lambda: document.begin("Spring", spring.setup, lambda _: spring, True))
    found["two constants"] = measured(connection.play)
    assert document.verdicts.good
    close(window)
    return found


def main():
    columns = {}
    for rows in ROWS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_table(rows)
            for face in (in_python, on_the_command_line, in_the_window):
                columns[face.__name__.replace("_", " "), rows] = face()
    print("Seconds, and in brackets the window's longest stall in ms")
    print(pd.DataFrame(columns).sort_index(axis=1).fillna("").to_string())
