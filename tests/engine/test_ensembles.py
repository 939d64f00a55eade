import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.training import checkpoints as checkpoints

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (4000, 1))
NOISY = pd.DataFrame({"x": X[:, 0], "y": np.sin(2 * X[:, 0]) + RNG.normal(0, 0.2, len(X))})


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ("circle", {"epochs": 20}),
        ("blobs", {"epochs": 10, "dropout": 0.2, "l2": 0.01, "l1": 0.001, "skip": [(0, 3)]}),
        ("hills", {"epochs": 10, "clip": 0.05, "optimizer": "adamw", "freeze": [1]}),
        ("sine", {"patience": 4, "schedule": "plateau", "schedule_length": 2, "lr": 0.1}),
        ("iris", {"patience": 5, "early_stop": "accuracy", "class_weights": "balanced"}),
        ("oscillator", {"epochs": 4, "physics": "d(x,t,2) = -4*x", "range": "t=0:8"}),
    ],
)
def test_each_member_equals_its_single_run(data, settings):
    settings = {"dtype": "float64", **settings}
    ensemble = ls.train(data, ensemble=3, seed=7, **settings)
    singles = [ls.train(data, seed=7 + k, **settings) for k in range(3)]
    assert_allclose(ensemble.state.parameters, [s.state.parameters for s in singles], atol=1e-6)
    assert ensemble.state.epoch == max(single.state.epoch for single in singles)
    first = [single.state.history.validation[0] for single in singles]
    curve = ensemble.state.history.curve
    assert_allclose(
        [curve(name)[0] for name in ("validation_lowest", "validation", "validation_highest")],
        [min(first), np.mean(first), max(first)],
    )


def test_predictions_are_the_mean_and_the_spread_comes_only_on_request():
    model = ls.fit(NOISY[:300], target="y", ensemble=4, epochs=5)
    rows = NOISY[:9]
    each = np.array([model.member(k).predict(rows).y for k in range(4)])
    assert list(model.predict(rows)) == ["y", "flags"]
    found = model.predict(rows, spread=True)
    assert_allclose(found.y, each.mean(0))
    assert_allclose(found["y spread between seeds"], each.std(0, ddof=1))
    with pytest.raises(ls.LayerscopeError, match="Only an ensemble"):
        model.member(0).predict(rows, spread=True)


def test_an_ensemble_goes_on_from_its_file_bit_for_bit(tmp_path):
    settings = {"ensemble": 3, "patience": 6, "dropout": 0.1, "lr": 0.1}
    whole = ls.train("moons", **settings)
    part = ls.open_project("moons", **settings)
    part.trainer.run(go_on=lambda: not any(each.stopped_early for each in part.state.members))
    assert 0 < part.state.epoch < whole.state.epoch
    ls.save(part, tmp_path / "a.layerscope")
    assert_array_equal(ls.train(tmp_path / "a.layerscope").state.parameters, whole.state.parameters)


@pytest.mark.parametrize("level", [60, 90])
def test_an_interval_covers_what_it_promises(level):
    project = ls.train(NOISY, target="y", interval=level, shares=(30, 30, 40), epochs=40)
    (reported,) = ls.scores(project, test=True)["test"].intervals
    held = NOISY.iloc[project.dataset.rows["test"]]
    found = project.model.predict(held)
    inside = held.y.to_numpy() >= found[f"y {level}% low"]
    inside &= held.y.to_numpy() <= found[f"y {level}% high"]
    assert inside.mean() == pytest.approx(level / 100, abs=0.035)
    assert reported.covered == pytest.approx(inside.mean(), abs=0.002)
    gaussian = {60: 0.8416, 90: 1.6449}[level]
    assert reported.width == pytest.approx(2 * 0.2 * gaussian, rel=0.12)


def test_an_interval_of_a_log_is_a_factor_and_is_saved_without_the_rows(tmp_path):
    table = NOISY[:600].assign(y=np.exp(NOISY.y[:600]))
    model = ls.fit(table, target="y", log="y", epochs=20)
    ls.save(model, tmp_path / "m.layerscope")
    found = ls.load(tmp_path / "m.layerscope").predict(table[:5], interval=80)
    assert_allclose(found.iloc[:, :3], model.predict(table[:5], interval=80).iloc[:, :3], rtol=1e-5)
    assert_allclose(found["y 80% high"] / found.y, found.y / found["y 80% low"])


def test_an_interval_is_refused_for_classes():
    with pytest.raises(ls.LayerscopeError, match="regression"):
        ls.train("circle", interval=90)


def test_a_rewound_run_goes_on_as_it_did(tmp_path):
    project = ls.train("moons", epochs=300, dropout=0.1, schedule="plateau")
    ls.save(project, tmp_path / "a.layerscope")
    for past in (project.rewound(101), ls.open_project(tmp_path / "a.layerscope", rewind=101)):
        assert past.state.epoch == 100
        past.trainer.run()
        assert_array_equal(past.state.parameters, project.state.parameters)
        assert_array_equal(past.state.history.table, project.state.history.table)
    assert_array_equal(project.rewound(0).state.parameters, project.start)


def test_rewinding_keeps_the_present_settings_and_marks_them():
    project = ls.train(ls.train("moons", epochs=20), epochs=20, optimizer="sgd")
    past = project.rewound(10)
    assert [(m.epoch, m.text[:10]) for m in past.state.history.marks] == [(10, "SGD at 0.1")]
    assert len(past.trainer.run(5)) == 15


@pytest.mark.parametrize("room", [1, 2, 9, 400])
def test_checkpoints_thin_out_within_their_budget(monkeypatch, room):
    project = ls.open_project("xor", rows=20)
    monkeypatch.setattr(checkpoints, "BUDGET", room * project.state.nbytes)
    project.trainer.run(1500, go_on=lambda: len(project.state.checkpoints.epochs) <= room)
    epochs = project.state.checkpoints.epochs
    assert project.state.epoch == 1500
    if room > 2:
        assert np.diff([*epochs, 1500]).max() <= 2 * 1500 / min(room - 1, 128)


def test_kept_runs_are_saved_with_their_own_rows(tmp_path):
    first = ls.train("hills", epochs=5).keep("plain")
    other = ls.train("hills", epochs=7, derived="x1*x2", shares=(50, 30, 20)).keep("derived")
    project = ls.train(first, hidden=[3], epochs=2)
    project = type(project)(
        project.setup,
        project.state,
        project.start,
        first.experiments.keeping(other.experiments["derived"]),
    )
    ls.save(project, tmp_path / "a.layerscope")
    opened = ls.open_project(tmp_path / "a.layerscope")
    for name, run in (("plain", first), ("derived", other)):
        restored = opened.restored(name)
        assert_array_equal(restored.state.parameters, run.state.parameters)
        assert_array_equal(restored.dataset.split.part, run.dataset.split.part)
        rmse = ls.scores(restored)["validation"]["RMSE"].value
        assert opened.experiments[name].score.value == pytest.approx(rmse)
