"""The estimators, and scikit-learn's own models as ours."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, PowerTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import layerscope as ls

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 2))
Y = X[:, 0] * X[:, 1]
QUICK = {"hidden": (6,), "optimizer": "lm", "epochs": 15, "ensemble": 1}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.timeout(900)
@pytest.mark.parametrize("kind", [ls.Regressor, ls.Classifier])
def test_scikit_learns_own_checks(kind, stress):
    results = check_estimator(kind() if stress else kind((4,), epochs=6, ensemble=1))
    assert sum(each["status"] == "passed" for each in results) > 45


def test_a_search_over_a_pipeline_finds_that_a_product_needs_a_hidden_layer():
    pipeline = make_pipeline(StandardScaler(), ls.Regressor(**QUICK))
    search = GridSearchCV(pipeline, {"regressor__hidden": [(), (6,)]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"regressor__hidden": (6,)}
    assert search.best_score_ > 0.9
    assert cross_val_score(ls.Classifier(**QUICK), X, Y > 0, cv=2).min() > 0.75


def test_a_frame_may_have_categories_and_gaps(tmp_path):
    alloy = RNG.choice(["steel", "brass", None], 120)
    frame = pd.DataFrame(
        {
            "id": np.where(X[:, 1] > 1.5, np.nan, X[:, 0]),
            "alloy": alloy,
            "batch": pd.Categorical(RNG.choice([1, 2], 120)),
            "oiled": pd.array([True, False, None] * 40),
            "day": pd.date_range("2020-01-01", periods=120),
            "count": pd.array([1, None, 3, -9999] * 30),
            "empty": np.nan,
        }
    )
    wear = (frame.id.fillna(0) + 3 * (alloy == "brass") - 2 * pd.isna(alloy)).rename("wear")
    fitted = pickle.loads(pickle.dumps(ls.Regressor(**QUICK).fit(frame, wear)))
    assert fitted.score(frame, wear) > 0.98
    assert_allclose(fitted.predict(frame[5:6]), fitted.predict(frame)[5:6])
    assert np.isfinite(fitted.predict(frame.assign(alloy="tin"))).all()
    ls.save(fitted, tmp_path / "m.layerscope")
    found = ls.load(tmp_path / "m.layerscope").predict(frame, keep=[-9999])
    assert_allclose(found.wear, fitted.predict(frame))


@pytest.mark.parametrize(
    ("settings", "rows"),
    [({"epochs": 2}, [120, 0, 0]), ({"epochs": 2, "settings": {"patience": 1}}, [102, 18, 0])],
)
def test_rows_are_held_back_only_to_stop_early(settings, rows):
    dataset = ls.Regressor(**settings).fit(X, Y).model_.calibration
    assert [len(each) for each in dataset.rows.values()] == rows


def test_labels_keep_their_type_and_order():
    labels = np.array([10, 2, 33])[np.digitize(X[:, 0], [-0.5, 0.5])]
    fitted = ls.Classifier(**QUICK).fit(X, labels)
    assert_array_equal(fitted.classes_[fitted.predict_proba(X).argmax(1)], fitted.predict(X))
    assert (fitted.predict(X) == labels).mean() > 0.9


def test_the_rest_needs_no_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; from layerscope import *; import layerscope"
    said = subprocess.check_output([sys.executable, "-c", f"{code}; print(layerscope.__version__)"])
    assert said.decode().strip() == ls.__version__


def mlp(**settings):
    return MLPRegressor(hidden_layer_sizes=(3,), tol=10, n_iter_no_change=1, **settings)


@pytest.mark.parametrize("targets", [np.exp(Y), np.exp(X) * [1e-6, 1e6]])
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"transformer": StandardScaler()},
        {"transformer": make_pipeline(MinMaxScaler(), StandardScaler())},
        {"func": np.log, "inverse_func": np.exp},
        {"func": np.log10, "inverse_func": lambda y: 10**y},
        {"func": lambda y: -np.log(y), "inverse_func": lambda y: np.exp(-y)},
    ],
)
def test_transformed_targets_come_out_in_their_own_units(how, targets, tmp_path):
    inner = TransformedTargetRegressor(
        make_pipeline(MinMaxScaler(), mlp(learning_rate_init=1e-9)), **how
    )
    theirs = make_pipeline(StandardScaler(), inner).fit(X, targets)
    ls.save(theirs, tmp_path / "m.layerscope")
    found = ls.load(tmp_path / "m.layerscope").outputs(X)
    assert_allclose(found, theirs.predict(X).reshape(found.shape), rtol=1e-7)


@pytest.mark.parametrize(
    "model",
    [
        TransformedTargetRegressor(mlp(), transformer=PowerTransformer()),
        TransformedTargetRegressor(mlp(), func=np.log1p, inverse_func=np.expm1),
        make_pipeline(PolynomialFeatures(), mlp()),
        make_pipeline(StandardScaler(), ls.Regressor(epochs=1)),
    ],
)
def test_what_onnx_cannot_bring_either_is_not_sent_there(model):
    with pytest.raises(ls.LayerscopeError, match="cannot be converted") as refusal:
        ls.convert(model.fit(X, np.exp(Y)))
    assert "onnx" not in str(refusal.value).lower()
