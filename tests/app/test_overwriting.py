"""No command or function loses a run, a project's rows or someone else's file."""

import errno
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
from PIL import Image

import layerscope as ls
from layerscope.storage import saving
from layerscope.storage.loading import load_project
from layerscope_app.cli import sweep, train
from layerscope_app.cli.main import main

PROGRAM = [sys.executable, "-m", "layerscope_app"]
TABLE = "x,y\n" + "".join(f"{n},{n * n}\n" for n in range(40))
SWEEP = "sweep xor --epochs 2 --lr 0.01 --lr 0.1 --jobs 1"
OLD = Path(__file__).parents[1] / "engine"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals and named pipes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TABLE)


def run(words):
    return main(words.split())


def project(name="p"):
    return load_project(Path(f"{name}.layerscope"))


def before(monkeypatch, owner, name, action):
    usual = getattr(owner, name)

    def changed(*arguments, **keywords):
        action()
        return usual(*arguments, **keywords)

    monkeypatch.setattr(owner, name, changed)


@pytest.mark.parametrize("words", ["train xor --epochs 2 --test", SWEEP])
def test_a_closed_pipe_on_both_streams_loses_nothing(words):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, *words.split(), "--out", "p.layerscope"]
    assert subprocess.call(command, stdout=writer, stderr=writer) == 0
    os.close(writer)
    assert project().state.epoch == 2
    assert project().dataset.holdout.test_seen == ("--test" in words)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs /dev/full")
@pytest.mark.parametrize(
    "words",
    [
        "train xor --epochs 1",
        "describe t.csv",
        "predict p.layerscope t.csv",
        "runs p.layerscope",
        "lesson",
        "--version",
        "export --help",
    ],
)
def test_a_full_disk_on_standard_output_gets_one_line(words, monkeypatch):
    ls.save(ls.train("t.csv", target="y", epochs=1), "p.layerscope")
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        patch.setattr(sys, "stderr", errors := io.StringIO())
        assert run(words) == 2
    assert errors.getvalue().endswith(f"not written: {os.strerror(errno.ENOSPC)}.\n")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_run_and_a_second_one_spares_the_save(name, monkeypatch):
    number = signal.Signals[name]
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the tests were started with this signal ignored")
    before(monkeypatch, ls.Trainer, "advance", lambda: signal.raise_signal(number))
    before(monkeypatch, saving, "replacing", lambda: signal.raise_signal(number))
    monkeypatch.setattr(train, "scores", lambda *_: {})
    assert run("train xor --epochs 1000000 --json --out p.layerscope") == 128 + number
    assert project().state.steps > 0


def test_ctrl_c_while_the_best_settings_train_keeps_the_sweep(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    before(monkeypatch, sweep, "best_of", interrupt)
    assert run(f"{SWEEP} --out p.layerscope") == 130
    assert len(project().experiments.sweep.outcomes) == 2


def test_a_failed_save_still_reports(monkeypatch, capsys):
    def fail():
        raise OSError(errno.ENOSPC, "No space left")

    before(monkeypatch, os, "fsync", fail)
    assert run("train xor --epochs 2 --json --out p.layerscope") == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["epochs"] == 2
    assert "not saved: No space left" in err


def test_a_file_that_changed_during_the_run_stays_and_so_does_the_run(monkeypatch, capsys):
    other = ls.train("moons", epochs=1)
    before(monkeypatch, train, "_train", lambda: ls.save(other, "p.layerscope"))
    assert run("train xor --epochs 2 --out p.layerscope") == 2
    assert "p-2.layerscope" in capsys.readouterr().err
    assert [project(name).dataset.table.name for name in ("p", "p-2")] == ["moons", "xor"]


@pytest.mark.parametrize(
    "words", ["train xor --epochs 3 --keep-run a", "train xor --epochs 1 --no-data", SWEEP]
)
def test_dropping_kept_runs_is_refused_before_the_work(words, monkeypatch, capsys):
    assert run("train xor --epochs 2 --keep-run a --out p.layerscope") == 0
    assert run("train p.layerscope --epochs 2 --keep-run b --out p.layerscope") == 0
    with monkeypatch.context() as patch:
        before(patch, ls.Trainer, "run", lambda: pytest.fail("it trained"))
        assert run(f"{words} --out p.layerscope") == 2
    assert "“a”, “b”" in capsys.readouterr().err.replace(" and", ",")
    assert run(f"{words} --out p.layerscope --force") == 0
    assert "b" not in [each.name for each in project().experiments.runs]


def test_only_the_rows_of_the_project_being_worked_on_need_force():
    shutil.copy(OLD / "version-1.layerscope", "p.layerscope")
    assert run("train xor --epochs 1 --out p.layerscope") == 0
    os.link("p.layerscope", "link.layerscope")
    assert run("train p.layerscope --epochs 1 --no-data --out link.layerscope") == 2
    with pytest.raises(ls.LayerscopeError, match="lose its rows"):
        ls.save(ls.load("p.layerscope"), "p.layerscope")
    assert project().setup.dataset
    ls.save(ls.load("p.layerscope"), "link.layerscope", force=True)
    assert run("train moons --epochs 1 --no-data --out p.layerscope") == 0
    assert project().setup.dataset is project("link").setup.dataset is None


def test_python_needs_force_for_a_table_and_for_kept_runs():
    trained = ls.train("xor", epochs=1)
    ls.save(trained.keep("a"), "p.layerscope")
    ls.save(ls.train("p.layerscope", epochs=1), "p.layerscope")
    for write in (
        lambda **force: ls.save(trained, "p.layerscope", **force),
        lambda **force: ls.save(trained.model, "t.csv", **force),
        lambda **force: ls.export(trained, "t.csv", "onnx", **force),
    ):
        Path("t.csv").write_text(TABLE)
        with pytest.raises(ls.LayerscopeError, match="force=True"):
            write()
        assert Path("t.csv").read_text() == TABLE
        write(force=True)
    assert not project().experiments.runs


def write_foreign(path):
    picture = Image.new("RGB", (9, 9))
    match path.suffix:
        case ".onnx":
            graph = onnx.helper.make_graph([], "g", [], [])
            onnx.save(onnx.helper.make_model(graph, producer_name="pytorch"), path)
        case ".safetensors":
            safetensors.numpy.save_file({"w": np.ones(2)}, path, {"format": "pt"})
        case ".py":
            path.write_text("import layerscope\n")
        case ".svg":
            path.write_text('<?xml version="1.0"?>\n<svg>\n<title>Mine</title></svg>')
        case ".csv":
            path.write_text("epoch,train_loss,val_loss\n1,2,3\n")
        case _:
            picture.save(path, dpi=(300, 300), duration=120, loop=0)


@pytest.mark.parametrize("ending", ["onnx", "safetensors", "py", "svg", "pdf", "png", "csv", "gif"])
def test_an_export_replaces_only_its_own_kind(ending, themed):
    ls.save(ls.train("xor", epochs=2), "p.layerscope")
    write_foreign(path := Path(f"out.{ending}"))
    content = path.read_bytes()
    assert run(f"export p.layerscope {path}") == 2
    assert path.read_bytes() == content
    assert run(f"export p.layerscope {path} --force") == 0
    assert path.read_bytes() != content
    assert run(f"export p.layerscope {path}") == 0


def test_an_onnx_file_of_an_earlier_version_is_replaced():
    shutil.copy(OLD / "exported.onnx", "m.onnx")
    ls.export(ls.Network(7, [ls.Layer(1)]), "m.onnx")
    assert ls.load("m.onnx").network.inputs == 7


@posix
@pytest.mark.parametrize(
    "words", ["describe {} --json", "train {} --target y --epochs 1", "predict p.layerscope {}"]
)
def test_a_piped_table_reads_as_its_file_does(words, capsys):
    ls.save(ls.train("t.csv", target="y", epochs=1), "p.layerscope")
    assert run(words.format("t.csv")) == 0
    expected = capsys.readouterr().out.splitlines()[-1]
    reader, writer = os.pipe()
    os.write(writer, TABLE.encode())
    os.close(writer)
    assert run(words.format(f"/dev/fd/{reader}")) == 0
    os.close(reader)
    assert capsys.readouterr().out.splitlines()[-1] == expected
