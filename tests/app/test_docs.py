"""The manual's commands and code, run in a folder with the files that they name."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

import layerscope as ls
from layerscope import limits
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli import launch as launching
from layerscope_app.cli.main import COMMANDS, main
from layerscope_app.window import Window

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page])


def close_the_window():
    (window,) = (
        w for w in QApplication.topLevelWidgets() if isinstance(w, Window) and w.isVisible()
    )
    window.grab()
    window.document.close()
    window.hide()
    window.deleteLater()
    return 0


@pytest.fixture
def folder(tmp_path, monkeypatch, launch):
    """A command that opens the window gets a real one, without the event loop that would block."""
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (60, 2)), columns=["x", "load"])
    table.to_csv("new.csv", index=False)
    table.assign(wear=3 + table.x * table.load).to_csv("bench.csv", index=False)
    Path("tea.txt").write_text(blocks("reading.md", "text")[0], "utf-8")
    ls.save(ls.train("bench.csv", target="wear", epochs=3), "fit.layerscope")
    ls.export(ls.Network(2, [ls.Layer(4, "relu"), ls.Layer(1)]), "model.onnx")
    monkeypatch.setattr(launching, "run_until_closed", close_the_window)
    monkeypatch.setattr(ls, "show", lambda *args, **kwargs: None)  # it has a test of its own


@pytest.mark.parametrize("page", [name for name in PAGES if blocks(name, "console")])
def test_commands_run(page, folder, capsys):
    for line in "".join(blocks(page, "console")).splitlines():
        program, *words = shlex.split(line.partition(" > ")[0], comments=True)
        assert program in ("layerscope", "./run")
        if words != ["test"]:
            assert main(words) == 0, f"{line}\n{capsys.readouterr().err}"


@pytest.mark.parametrize("page", [name for name in PAGES if blocks(name, "python")])
def test_code_runs(page, folder, pytestconfig):
    names = {}
    for code in blocks(page, "python"):
        if "import torch" not in code or pytestconfig.getoption("--torch"):
            exec(code, names)
    assert names["ls"] is ls


def test_the_example_lesson_opens(tmp_path):
    (tmp_path / "own.toml").write_text(blocks("lessons.md", "toml")[0], "utf-8")
    assert len(load_lesson(tmp_path / "own.toml").contents.step) == 2


def test_every_command_lesson_and_limit_is_named():
    assert [
        name for name in COMMANDS if f"`layerscope {name}" not in PAGES["command-line.md"]
    ] == []
    assert [name for name in lesson_files() if f"`{name}`" not in PAGES["lessons.md"]] == []
    numbers = [each.most for each in vars(limits).values() if isinstance(each, limits.Limit)]
    assert [most for most in numbers if f" {most:,} |" not in PAGES["file-format.md"]] == []


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        for target in re.findall(r"\]\((?!https:)([^)#]+)", re.sub(r"(?s)```.*?```", "", text)):
            assert (folder / target).exists(), f"{name}: {target}"
