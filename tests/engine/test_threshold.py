import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_array_equal

import layerscope as ls
from layerscope.analysis.validation_score import validation_score
from layerscope.model.preparation import REWEIGHTED
from layerscope.opening import open_project

ROWS = np.random.default_rng(0).uniform(-3, 3, (200, 2)).astype(np.float32)


@pytest.fixture(scope="module")
def project():
    return ls.train("circle", noise=0.5, epochs=15, threshold=0.6, class_weights="balanced")


@pytest.fixture(scope="module")
def wanted(project):
    second = project.model.outputs(ROWS)[:, 1]
    assert ((second > 0.5) & (second < 0.6)).any()
    return np.array(project.setup.preparation.classes)[(second > 0.6).astype(int)]


def at(project, threshold):
    return project.edited(replace(project.setup, threshold=threshold))


def test_scores_and_curves_choose_classes_at_the_threshold(project):
    dataset = project.dataset
    rows = dataset.rows["validation"]
    second, true = project.model.outputs_at(dataset, rows)[:, 1], dataset.raw_targets(rows)[:, 0]
    accuracy = np.mean((second > 0.6) == true)
    assert accuracy != np.mean((second > 0.5) == true)
    found = ls.scores(project)["validation"]
    assert found["accuracy"].value == pytest.approx(accuracy)
    assert np.sum(found.confusion, 0)[1] == (second > 0.6).sum()
    assert "tuned on these rows" in found.remarks[0]
    assert validation_score(project.model, dataset).value == accuracy
    assert project.state.history.validation_accuracy[-1] == accuracy


@pytest.mark.parametrize("ending", ["layerscope", "onnx", "safetensors"])
def test_it_comes_back_from_a_file(project, wanted, tmp_path, ending):
    write = ls.save if ending == "layerscope" else ls.export
    write(project, path := tmp_path / f"model.{ending}")
    found = ls.load(path).predict(ROWS)
    assert_array_equal(found.iloc[:, 0], wanted)
    assert REWEIGHTED in found.attrs["notices"]
    if ending == "onnx":
        labels, _ = onnxruntime.InferenceSession(path).run(None, {"input": ROWS})
        assert_array_equal(labels, wanted)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_exported_source_has_it(project, wanted, tmp_path, library):
    pytest.importorskip(library)
    ls.export(project, path := tmp_path / "model.py", library)
    assert_array_equal(runpy.run_path(str(path))["predict"](ROWS), wanted)


def test_predict_takes_another_one(project):
    found = project.model.predict(ROWS, threshold=0.4)
    second = project.setup.preparation.classes[1]
    assert_array_equal(found.iloc[:, 0] == second, found[f"P({second})"] > 0.4)


def test_a_change_leaves_training_alone_and_is_marked_once(project):
    changed, same = at(at(project, 0.2), 0.3), project.copy()
    assert [mark.text for mark in changed.state.history.marks] == ["Threshold 0.3"]
    assert not at(changed, 0.6).state.history.marks
    for each in (changed, same):
        each.trainer.run(3)
    assert_array_equal(changed.state.parameters, same.state.parameters)
    history = changed.state.history
    assert [history.threshold_at(epoch, 0.3) for epoch in (15, 16)] == [0.6, 0.3]
    assert changed.rewound(8).state.history.threshold_at(8, 0.3) == 0.6


def test_it_belongs_to_its_two_classes(project):
    setup = project.setup
    assert setup.with_data(project.dataset.revised(split_seed=1)).preparation.threshold == 0.6
    for other in ("xor", "sine"):
        assert setup.with_data(open_project(other).dataset).preparation.threshold == 0.5
    for name, threshold in (("sine", 0.3), ("penguins", 0.3), ("circle", 1)):
        with pytest.raises(ls.LayerscopeError, match="hreshold"):
            open_project(name, threshold=threshold)


def test_the_saved_version_3_project_opens_whole():
    old = open_project(Path(__file__).with_name("version-3.layerscope"))
    assert (old.state.epoch, old.setup.threshold, old.setup.preparation.reweighted) == (
        6,
        0.5,
        True,
    )
    assert [run.name for run in old.experiments.runs] == ["first"]
    assert old.model.outputs(np.array([[0.5, 0.5]]))[0, 1] == pytest.approx(0.69967431, abs=1e-6)
    old.trainer.run(5)
    assert old.state.parameters[0] == pytest.approx(0.6087227, abs=1e-5)
