"""What matters, in the window and on the command line."""

import json

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope_app.cli.main import main


@pytest.fixture
def table(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("pqrs"))
    rows.assign(y=3 * rows.s + rows.r).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


SETTINGS = {"target": "y", "hidden": [], "optimizer": "sgd", "lr": 0.05, "ensemble": 1}


def test_the_plot_follows_training_and_rewinding_but_only_while_shown(launch):
    ui = launch("circle", epochs=30)
    ranking = ui.document.importance
    ui.train_until_it_stops()
    assert ranking.latest is None

    ui.document.viewing.show_plot("importance")
    ui.settle()
    plot = ui.control("Importance plot").parent()
    assert plot.shown.as_values() == ls.explain(ls.train("circle", epochs=30))
    trained = plot.shown.inputs[0].value
    ui.document.connection.look_at(rewound=0)
    ui.settle()
    assert ranking.is_current
    assert plot.shown.inputs[0].value < trained / 2
    assert not plot.grab().isNull()


def test_a_slice_turns_to_what_matters_only_once_training_stops(launch, table):
    ui = launch(table, early_stop="off", **SETTINGS)
    probe, ranking = ui.document.probe, ui.document.importance
    ui.train_past(20)
    ranking.compute_at_once()
    assert (ranking.order[:2], probe.axes) == ([3, 2], (0, 1))
    ui.click("Train")
    assert probe.axes == (3, 2)

    ui.choose("Across", "p")
    ui.train_past(ui.snapshot.epoch + 2)
    ui.click("Train")
    assert probe.axes == (0, 2)


def test_a_saved_project_opens_on_what_matters_and_explains_itself(launch, table, capsys):
    saved = table.with_suffix(".layerscope")
    ls.save(ls.train(table, epochs=20, **SETTINGS), saved)
    assert launch(saved).document.probe.axes == (3, 2)

    assert main(["explain", str(saved), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == ls.explain(saved)
    assert main(["explain", str(saved)]) == 0
    assert "rise in RMSE when shuffled, over 30 validation rows" in capsys.readouterr().out
    assert main(["export", str(saved), str(table.with_suffix(".svg")), "--view", "importance"]) == 0
    assert "rise in RMSE when shuffled" in table.with_suffix(".svg").read_text("utf-8")
