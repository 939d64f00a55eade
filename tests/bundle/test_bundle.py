"""The program that `./run bundle` built, with an empty home and no Python on the path.

Set LAYERSCOPE_BUNDLE to try a copy elsewhere. On Linux the window needs a display, or xvfb-run.
"""

import csv
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope.project.lesson_progress import Answer, LessonProgress
from layerscope.showing import READY

FOLDER = Path(os.environ.get("LAYERSCOPE_BUNDLE", Path(__file__).parents[2] / "dist/Layerscope"))
PROGRAM = WINDOW = FOLDER / "layerscope"
LICENCES = FOLDER / "Third-party licences.txt"
if sys.platform == "win32":
    PROGRAM, WINDOW = FOLDER / "layerscope.exe", FOLDER / "Start Layerscope.exe"
elif sys.platform == "darwin":
    PROGRAM = WINDOW = FOLDER.with_suffix(".app") / "Contents/MacOS/layerscope"
    LICENCES = PROGRAM.parents[1] / "Resources" / LICENCES.name
KEPT_VARIABLES = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "WINDIR", "TEMP", "TMP", "TMPDIR")


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (home := tmp_path / "home").mkdir()
    variables = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    variables |= dict.fromkeys(("HOME", "USERPROFILE", "PATH"), str(home))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return lambda *command: subprocess.Popen(command, env=variables, encoding="utf-8", **pipes)


@pytest.fixture
def run(start):
    def output_of(*arguments, program=PROGRAM):
        process = start(program, *arguments)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        assert "Traceback" not in errors
        return output

    return output_of


@pytest.fixture
def table(start):
    rows = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (60, 2)), columns=["x", "load"])
    return rows.assign(wear=3 + rows.x * rows.load)


def test_a_workbook_is_fitted_and_exported(run, table):
    table.to_excel("bench.xlsx", index=False)
    run("train", "bench.xlsx", "--target", "wear", "--out", "fit.layerscope")
    for name in ("fit.onnx", "fit.safetensors", "fit.py", "fit.html", "fit.pdf", "fit.gif"):
        run("export", "fit.layerscope", name)
    assert "bench.xlsx" in Path("fit.html").read_text("utf-8")
    table[["x", "load"]].to_csv("new.csv", index=False)
    rows = list(csv.DictReader(run("predict", "fit.onnx", "new.csv").splitlines()))
    column = next(name for name in rows[0] if "wear" in name)
    assert [float(row[column]) for row in rows] == pytest.approx(list(table.wear), abs=0.05)


def test_an_old_encoding_is_recognised(run, table):
    names = ["температура воздуха", "давление в трубе", "износ детали"]
    table.to_csv("old.csv", header=names, index=False, encoding="cp1251")
    assert names[0] in run("describe", "old.csv")


def test_an_equation_is_solved(run):
    terms = ("--physics", "d(y,t) = -y", "--physics", "y = 1 at t=0")
    solved = json.loads(run("solve", "--target", "y", "--range", "t=0:2", *terms, "--json"))
    assert solved["verdict"]["good"]


def test_a_sweep_runs_in_several_processes(run):
    grid = ("--lr", "0.01", "--lr", "0.03", "--epochs", "5", "--jobs", "2")
    runs = json.loads(run("sweep", "iris", *grid, "--json"))["runs"]
    assert len({each["score"] for each in runs}) == 2


def test_a_lesson_is_marked(run):
    assert run("lesson").split() == list(lesson_files())
    lesson = load_lesson("one-neuron")
    answer = Answer(lesson.questions[0].ask.question, "A weight", tries=1)
    progress = LessonProgress(lesson.source, {0: answer})
    ls.save(replace(lesson.prepared(), lesson=progress), "mine.layerscope")
    (row,) = csv.DictReader(run("mark", "one-neuron", "mine.layerscope").splitlines())
    assert (row["status"], row["right"]) == ("marked", "1")


def test_the_window_opens(start):
    ls.save(ls.train("iris", epochs=1), "iris.layerscope")
    with start(WINDOW, "--handed-over", "iris.layerscope") as window:
        first_line = window.stdout.readline()
        window.kill()
        assert first_line.strip() == READY, window.stderr.read()


def test_what_the_window_loads_later_is_there(run):
    code = Path(__file__).with_name("inside_bundle.py").read_text("utf-8")
    assert run("-c", code, program=WINDOW).strip() == "complete"


def test_licences_are_those_of_what_is_bundled():
    text = LICENCES.read_text("utf-8")
    listed = {line.split()[0].lower() for line in text.split("\n\n")[1].splitlines()}
    assert {"python", "qt", "numpy", "scipy", "onnx", "ziamath", "pyside6_essentials"} <= listed
    assert not {"pytest", "pyarrow", "mypy"} & listed
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text
