"""What Spaces, Effects, Find inputs and Landscape show, against closed forms."""

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.analysis.effects import effects, with_bands
from layerscope.analysis.input_search import find_inputs
from layerscope.analysis.spaces import Spaces
from layerscope.experiments.landscape import Landscape, TrainingCost, WeightPlane
from layerscope.model.flags import flags_for
from layerscope.opening import open_project


def spaces_of(project):
    return Spaces(project.model, project.setup.dataset, project.setup.spans)


def trained(source, epochs, **settings):
    project = open_project(source, **settings)
    project.trainer.run(epochs)
    return project


def test_two_nodes_are_exact_and_more_lie_on_their_principal_components():
    project = trained("moons", 30, hidden=[7, 2])
    spaces = spaces_of(project)
    wide, narrow = project.model.signals(spaces.raw).y[:2]
    first, second, last = spaces.spaces
    assert first.rows == pytest.approx(spaces.raw)
    assert last.rows == pytest.approx(narrow, abs=1e-6)
    variances = np.linalg.eigvalsh(np.cov(wide.T))
    assert second.plane.share == pytest.approx(variances[-2:].sum() / variances.sum(), abs=1e-4)
    assert second.rows.var(0, ddof=1) == pytest.approx(variances[:-3:-1], rel=1e-2)
    assert not set(spaces.rows) & set(project.dataset.rows["test"])
    assert spaces.place(spaces.raw[5])[1] == pytest.approx(second.rows[5], abs=1e-5)


@pytest.mark.parametrize("source", ["circle", "iris", "hills"])
def test_the_last_plane_alone_gives_each_rows_prediction(source):
    project = trained(source, 10, hidden=[6, 5], optimizer="adam", ensemble=1)
    spaces = spaces_of(project)
    last = spaces.spaces[-1]
    assert spaces.outputs(last, last.rows) == pytest.approx(
        project.model.outputs(spaces.raw), abs=1e-4
    )


def test_the_planes_neither_flip_nor_jump_and_stay_near_the_best():
    project = open_project("spiral", hidden=[8, 8, 6])
    spaces = spaces_of(project)
    for _ in range(150):
        before = spaces.spaces
        project.trainer.run(1)
        spaces.update(project.model)
        for old, new in zip(before, spaces.spaces, strict=True):
            assert np.diag(old.plane.basis.T @ new.plane.basis).min() > 0.97
    for kept, fresh in zip(spaces.spaces, spaces_of(project).spaces, strict=True):
        assert kept.plane.share > fresh.plane.share - 0.02


@pytest.fixture(scope="module")
def ridge():
    """y peaks at a = 0.3. b and c move together, so b high with c low is beyond the data."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 300))
    c, kind = b + rng.normal(0, 0.05, 300), rng.choice(["p", "q", "r"], 300)
    y = -2 * (a - 0.3) ** 2 + b - c + (kind == "q") + rng.normal(0, 0.01, 300)
    rows = pd.DataFrame({"a": a, "b": b, "c": c, "kind": kind, "y": y})
    return ls.fit(rows, target="y", ensemble=1, epochs=40)


def test_effects_follow_the_truth_with_the_band_of_predict(ridge):
    probe = np.array([0.0, 0.2, 0.2, 0])
    found = effects(ridge, probe, {0: (-1, 1), 3: (0, 2)})
    along_a, kinds = with_bands(
        found, ridge, probe, lambda raw: ridge.bounds(ridge.uncertainty(), raw, 90)
    )
    assert along_a.outputs[:, 0] == pytest.approx(-2 * (along_a.values - 0.3) ** 2, abs=0.05)
    assert kinds.outputs[:, 0] == pytest.approx([-0.18, 0.82, -0.18], abs=0.03)
    rows = pd.DataFrame({"a": along_a.values, "b": 0.2, "c": 0.2, "kind": "p"})
    ends = ridge.predict(rows, interval=90).filter(regex="low|high").to_numpy().T
    assert along_a.band[..., 0] == pytest.approx(ends, abs=0.005)


def test_found_inputs_reach_the_goal_within_the_data(ridge):
    probe = np.array([-0.5, 0.2, 0.2, 0])
    best = find_inputs(ridge, probe, "highest")
    assert (best.values[0], best.values[3]) == pytest.approx((0.3, 1), abs=0.06)
    assert abs(best.values[1] - best.values[2]) < 0.6
    assert flags_for(ridge.preparation, ridge.support, best.values[None])[0] == ""
    wanted = find_inputs(ridge, probe, -0.5, locked={1, 2, 3})
    assert wanted.reached
    assert wanted.values == pytest.approx([-0.2, 0.2, 0.2, 0], abs=0.02)
    assert not find_inputs(ridge, probe, 5.0, locked={3}).reached


def filled(landscape):
    while not landscape.finished:
        landscape = landscape.filled_further()
    return landscape.grid


def test_the_landscape_of_a_line_is_its_quadratic_bowl():
    project = open_project("sine", hidden=[], l2=0.1, dtype="float64")
    theta, train = project.state.parameters, project.dataset.examples("train", "float64")
    cost, plane = TrainingCost(project.setup, theta, None), WeightPlane.of_weights(theta, 0, 1)
    costs, ws, bs = filled(Landscape.around(cost, plane, np.array([[-1, -1], [2, 1]])))
    errors = ws[:, None] * train.x[:, 0] + bs[:, None, None] - train.t[:, 0]
    assert costs == pytest.approx((errors**2).mean(-1) + 0.05 * ws**2)


def test_the_plane_of_a_path_holds_the_most_and_passes_through_its_end():
    project = trained("circle", 40)
    path = np.array([each.state.parameters for each in project.state.checkpoints.entries], float)
    plane = WeightPlane.of_path(path)
    squares = np.linalg.svd(path - path[-1], compute_uv=False) ** 2
    assert plane.share_of(path, plane.origin) == pytest.approx(squares[:2].sum() / squares.sum())
    cost = TrainingCost(project.setup, path[-1], None)
    assert cost(plane.origin) == pytest.approx(project.state.history.train[-1], rel=1e-5)
