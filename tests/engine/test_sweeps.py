import ctypes
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import layerscope as ls
from layerscope.api import planned_sweep
from layerscope.experiments.sweeping import outcomes, setup_of


def table_of(sweep):
    return [(row.values, row.scores, row.status) for row in sweep.rows]


def test_a_grid_is_ranked_by_what_single_runs_score():
    grid = {"optimizer": ["sgd", "adam"], "lr": [0.003, 900]}
    sweep = ls.sweep("hills", grid, epochs=8, repeats=2, seed=3)
    assert [row.status for row in sweep.rows] == ["finished"] * 3 + ["diverged"]
    assert sweep.rows[-1].values == {"optimizer": "sgd", "lr": 900}
    assert sweep.rows[0].score < sweep.rows[1].score < sweep.rows[2].score
    for row in sweep.rows[:3]:
        runs = [ls.train("hills", epochs=8, seed=seed, **row.values) for seed in (3, 4)]
        assert row.scores == pytest.approx([ls.scores(r)["validation"]["RMSE"].value for r in runs])
    assert not sweep.base.dataset.holdout.test_seen
    best = ls.scores(ls.best_of(sweep))["validation"]["RMSE"].value
    assert best == pytest.approx(sweep.rows[0].scores[0])


def test_folds_hold_no_test_row_keep_groups_whole_and_scale_from_their_own_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"]).assign(
        run=np.arange(200) // 8
    )
    project, sweep = planned_sweep(table, {}, target="y", group="run", folds=4)
    folds = [setup_of(sweep, number).dataset for number in range(4)]
    held = np.concatenate([fold.rows["validation"] for fold in folds])
    assert_array_equal(np.sort(held), project.dataset.open_rows)
    for fold in folds:
        train, validation, test = fold.rows.values()
        assert_array_equal(test, project.dataset.rows["test"])
        assert not set(table.run[train]) & set(table.run[validation])
        assert fold.preparation.inputs[0].centre == pytest.approx(table.x[train].mean())


def test_test_rows_have_no_say():
    table = pd.DataFrame({"x": np.arange(100.0), "y": np.arange(100.0) ** 2})
    spoiled = table.copy()
    spoiled.iloc[ls.open_project(table, target="y").dataset.rows["test"], 1] *= 0.5
    found = [
        table_of(ls.sweep(each, {"l2": [0, 1]}, target="y", epochs=3, folds=3, jobs=1))
        for each in (table, spoiled)
    ]
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("grid", "settings", "message"),
    [
        ({"split_seed": [1, 2]}, {}, "same rows"),
        ({"lr": [1, 1]}, {}, "all different"),
        ({"pace": [1, 2]}, {}, "no setting called pace"),
        ({"seed": range(200), "l2": range(200)}, {}, "limit is 10,000"),
        ({"lr": [0.1]}, {"shares": (80, 0, 20)}, "has none"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused(grid, settings, message):
    with pytest.raises(ls.LayerscopeError, match=message):
        ls.sweep("circle", grid, **settings)


def test_a_split_that_would_train_on_test_rows_is_a_failed_row():
    grid = {"shares": [(70, 15, 15), (60, 25, 15), (80, 15, 5)]}
    rows = ls.sweep("circle", grid, epochs=2, jobs=1).rows
    assert [row.status for row in rows] == ["finished", "finished", "failed"]
    assert "same test share" in rows[-1].problem


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback."""
    if sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("Dask waits for the coarse ticks of Windows' clock, which Wine lacks")
    from distributed import Client

    file, dask = str(tmp_path / "scheduler.json"), [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--scheduler-file", file, "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", *local, "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)
        for command in ([*dask, "scheduler", *local, "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(cluster):
    address, workers = cluster
    grid = {"lr": [0.01, 0.03, 0.1], "hidden": [[4], [8, 8]]}
    _, sweep = planned_sweep("concrete", grid, epochs=60, folds=3)
    found = {}
    with closing(outcomes(sweep, scheduler=address)) as results:
        for number, outcome in results:
            found[number] = outcome
            if len(found) == 3:
                workers[0].kill()
    assert len(found) == 18
    assert table_of(sweep.having(found)) == table_of(ls.sweep("concrete", grid, epochs=60, folds=3))
