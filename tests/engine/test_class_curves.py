import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest, norm

from layerscope.analysis.class_curves import precision_recall_curve, reliability, roc_curve


def honest_rows(count, decimals=12):
    rng = np.random.default_rng(0)
    probabilities = rng.random(count).round(decimals)
    return rng.random(count) < probabilities, probabilities


@pytest.mark.parametrize("decimals", [1, 12])
def test_the_curves_are_those_of_scikit_learn(decimals):
    metrics = pytest.importorskip("sklearn.metrics")
    calibration = pytest.importorskip("sklearn.calibration")
    rows = honest_rows(300, decimals)
    roc, ours = roc_curve(*rows), precision_recall_curve(*rows)
    assert_allclose(
        [roc.across, roc.up, roc.cuts], metrics.roc_curve(*rows, drop_intermediate=False)
    )
    assert roc.area == pytest.approx(metrics.roc_auc_score(*rows))
    precision, recall, _ = metrics.precision_recall_curve(*rows)
    assert_allclose([ours.across[1:], ours.up[1:]], [recall[-2::-1], precision[-2::-1]])
    assert ours.area == pytest.approx(metrics.average_precision_score(*rows))
    found = reliability(*rows, 7)
    assert_allclose(
        [found.observed, found.predicted], calibration.calibration_curve(*rows, n_bins=7)
    )
    assert found.brier == pytest.approx(metrics.brier_score_loss(*rows))


def test_two_normal_classes_have_the_known_area():
    positive = np.arange(40_000) % 4 == 0
    scores = np.random.default_rng(0).normal(positive.astype(float))
    assert roc_curve(positive, scores).area == pytest.approx(norm.cdf(0.5**0.5), abs=0.01)
    guesses = np.full(len(positive), 0.3)
    assert roc_curve(positive, guesses).area == 0.5
    assert precision_recall_curve(positive, guesses).area == 0.25
    assert np.isnan(roc_curve(positive[1:4], scores[1:4]).area)


def test_honest_probabilities_lie_on_the_diagonal():
    found = reliability(*honest_rows(50_000), 10)
    assert_allclose(found.observed, found.predicted, atol=0.02)
    assert found.brier == pytest.approx(1 / 6, abs=0.003)
    few = reliability(np.arange(9) < 2, np.full(9, 0.3), 10)
    assert_allclose([*few.low, *few.high], binomtest(2, 9).proportion_ci(method="wilson"), 1e-6)


def test_each_point_has_a_threshold_that_gives_it():
    positive, probabilities = honest_rows(50)
    curve = roc_curve(positive, probabilities)
    for place in range(len(curve.cuts)):
        threshold = curve.threshold_at(place)
        assert curve.place_of(threshold) == place
        assert curve.up[place] == np.mean(probabilities[positive] > threshold)
    certain = roc_curve(positive, positive.astype(float))
    assert [certain.threshold_at(place) for place in range(3)] == [0.999999, 0.5, 1e-6]
