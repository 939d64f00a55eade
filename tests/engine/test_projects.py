import errno
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import layerscope as ls
from layerscope import limits
from layerscope.opening import open_project
from layerscope.storage.loading import load_project

VERSION_1 = Path(__file__).with_name("version-1.layerscope")
SETTINGS = {
    "dropout": 0.1,
    "schedule": "plateau",
    "schedule_length": 3,
    "skip": [(0, 3)],
    "derived": '"body mass (g)"^2',
}


def rewritten(source, path, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def with_json(path, edit):
    def change(name, content):
        if name != "project.json":
            return content
        edit(saved := json.loads(content))
        return json.dumps(saved)

    return rewritten(VERSION_1, path, change)


def test_a_run_goes_on_bit_for_bit_after_reopening(tmp_path):
    whole, half = (ls.train("penguins", epochs=n, **SETTINGS) for n in (100, 50))
    half.trainer.step()
    ls.save(half, tmp_path / "half.layerscope")
    resumed = ls.train(tmp_path / "half.layerscope", epochs=50)
    assert_array_equal(resumed.state.parameters, whole.state.parameters)
    assert_array_equal(resumed.state.history.table, whole.state.history.table)
    assert_array_equal(resumed.reset().state.parameters, whole.start)
    assert resumed.setup.preparation == whole.setup.preparation


def test_the_saved_version_1_project_opens_whole():
    project = load_project(VERSION_1)
    assert (project.state.epoch, project.state.row, len(project.dataset.table)) == (20, 8, 40)
    assert project.setup.training.optimizer == ls.AdamW(0.02)
    assert project.state.history.marks[0].text == "Learning rate 0.02"
    assert project.dataset.holdout.test_seen
    (w1, w2), (b1, b2) = project.model.network.weights, project.model.network.biases
    x, _ = project.setup.preparation.inputs
    read = np.array([(0.5 - x.centre) / x.spread, 0, 1])
    y = np.append(np.tanh(read @ w1 + b1), read) @ w2 + b2
    (target,) = project.setup.preparation.targets
    found = project.model.predict(pd.DataFrame({"x": [0.5], "kind": ["q"]}))
    assert found.y[0] == pytest.approx(y.item() * target.spread + target.centre)
    assert len(project.trainer.run(1)) == 21


def test_the_saved_version_2_project_opens_whole():
    project = load_project(VERSION_1.with_name("version-2.layerscope"))
    setup, experiments = project.setup, project.experiments
    assert (setup.ensemble, setup.interval, setup.physics.terms[0].formula) == (2, 50, "y<=1")
    assert [run.name for run in experiments.runs] == ["first"]
    assert len(experiments.sweep.rows) == 2
    assert project.model.outputs(np.array([[0.5]])).item() == pytest.approx(-0.02071562, abs=1e-6)
    epoch = project.state.epoch
    assert len(project.trainer.run(1)) == epoch + 1


@pytest.mark.parametrize(
    ("version", "rewind", "place", "weight"),
    [(1, {}, 1, -0.81354183), (1, {"rewind": 4}, 1, -0.83128315), (2, {}, 0, 0.72301608)],
)
def test_released_projects_go_on_to_the_weights_that_0_2_reached(
    tmp_path, version, rewind, place, weight
):
    old = VERSION_1.with_name(f"version-{version}.layerscope")
    ls.save(load_project(old), new := tmp_path / "new.layerscope")
    for path in (old, new):
        project = open_project(path, **rewind)
        project.trainer.run(5)
        assert project.state.parameters.ravel()[place] == pytest.approx(weight, abs=1e-5)


def test_a_model_without_data_predicts_and_takes_a_table(tmp_path):
    table = pd.DataFrame({"x": np.linspace(0, 1, 50), "y": np.linspace(0, 1, 50) ** 2})
    model = ls.fit(table, target="y", epochs=5)
    ls.save(model, path := tmp_path / "m.layerscope")
    assert not [name for name in zipfile.ZipFile(path).namelist() if name.startswith("columns")]
    assert ls.load(path).predict(table).equals(model.predict(table))
    attached = open_project(path, table=(table * 3).rename(columns=str.upper))
    assert attached.setup.preparation == model.preparation
    assert_array_equal(attached.state.parameters, model.network.parameters)
    assert len(attached.trainer.run(1)) == 1


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    project, path = load_project(VERSION_1), tmp_path / "p.layerscope"
    ls.save(project, path)
    before = path.read_bytes()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(ls.LayerscopeError, match="not saved: No space"):
        ls.save(project.reset(), path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda saved: saved.update(version=99), "newer Layerscope"),
        (lambda saved: saved["data"].update(rows=10**9), "limit is 50,000,000"),
        (lambda saved: saved["graph"]["layers"][0].update(size=10**6), "4,096"),
        (lambda saved: saved["run"].update(epochs=10**9), "wrong shape"),
        (lambda saved: saved["graph"].update(inputs=9), "do not fit"),
        (lambda saved: saved["training"].update(optimizer="os.system"), "Optimizer must be"),
        (lambda saved: saved["data"]["columns"][1].update(labels=[]), "out of range"),
    ],
)
def test_a_bad_project_is_refused(tmp_path, edit, message):
    with pytest.raises(ls.LayerscopeError, match=message):
        load_project(with_json(tmp_path / "p.layerscope", edit))


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([print], object))
    path = rewritten(
        VERSION_1,
        tmp_path / "p",
        lambda name, old: pickled.getvalue() if name == "start.npy" else old,
    )
    with pytest.raises(ls.LayerscopeError, match="start has the wrong shape"):
        load_project(path)


def test_an_oversized_archive_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED", limits.Limit(1000, "bytes"))
    with pytest.raises(ls.LayerscopeError, match="limit is 1,000"):
        load_project(VERSION_1)


@settings(max_examples=150)
@given(st.integers(0, VERSION_1.stat().st_size - 1), st.integers(0, 255))
def test_a_cut_or_damaged_file_is_refused_or_unharmed(tmp_path_factory, place, flip):
    content = bytearray(VERSION_1.read_bytes())
    content[place] ^= flip
    path = tmp_path_factory.getbasetemp() / "damaged.layerscope"
    path.write_bytes(content if flip else content[:place])
    try:
        project = load_project(path)
    except ls.LayerscopeError:
        return
    assert_array_equal(project.state.parameters, load_project(VERSION_1).state.parameters)
