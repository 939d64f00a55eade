"""Results at a prompt and in a notebook."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import layerscope as ls

NAME = "<b>wear & tear</b>"
X = np.random.default_rng(0).normal(size=60)
TABLE = pd.DataFrame({"load": X, NAME: 2 * X})


@pytest.fixture(scope="module")
def project():
    return ls.train(TABLE, target=NAME, epochs=3)


def text_of(result):
    return " ".join(ElementTree.fromstring(result._repr_html_()).itertext())


def test_names_stay_text(project):
    found = ls.scores(project)
    for result in (project, project.model, found, found["train"]):
        assert NAME in repr(result)
        assert NAME in text_of(result)
        assert len(repr(result).splitlines()) < 20
    assert "<b>" not in project.model.predict(TABLE)._repr_html_()
    assert f"{found['validation']['MAE'].value:.4g}".split("e")[0] in text_of(found)


def test_a_sweep_shows_its_best_row_first():
    sweep = ls.sweep("circle", {"lr": [1e-6, 0.1]}, jobs=1, epochs=10)
    assert [line.split()[0] for line in repr(sweep).splitlines()[2:]] == ["0.1", "1e-06"]
    assert "2 of 2 runs" in text_of(sweep)


def test_a_verdict_shows_its_terms():
    project = ls.train("sine", physics=["y < 5"], epochs=1)
    verdict = ls.verdict(project)
    for text in (repr(verdict), text_of(verdict)):
        assert verdict.headline in text
        assert "y < 5" in text


def test_zero_epochs_only_score(project):
    again = ls.train(project, epochs=0)
    assert again.state.epoch == 3
    assert ls.scores(again) == ls.scores(project)
    with pytest.raises(ls.LayerscopeError, match="epochs=0"):
        ls.scores(project.model)
    attached = ls.train(project.model, table=TABLE, target=NAME, epochs=0)
    assert attached.model.network.equals(project.model.network)
    assert ls.scores(attached)["train"].rows == 42
