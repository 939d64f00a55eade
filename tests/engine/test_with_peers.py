"""Real PyTorch modules and scikit-learn models, directly and through their own exporters."""

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import skl2onnx
import torch
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)
from torch import nn
from torch.nn.utils import prune

import layerscope as ls
from layerscope.api import opened_model

pytestmark = pytest.mark.filterwarnings("ignore")
X = np.random.default_rng(0).normal(1, 2, (40, 4)).astype(np.float32)
Y = X[:, 0] * X[:, 1]


def sequential():
    torch.manual_seed(0)
    between = [nn.GELU("tanh"), nn.SiLU(), nn.Softplus(2.0), nn.ELU(0.5), nn.LeakyReLU(0.2)]
    between += [nn.GELU(), nn.SELU(), nn.CELU(0.7), nn.PReLU()]
    module = nn.Sequential(
        nn.Flatten(),
        nn.BatchNorm1d(4),
        *(
            nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), each, nn.Dropout())
            for each in between
        ),
        nn.Linear(4, 3, bias=False),
        nn.LogSoftmax(1),
    )
    module(torch.from_numpy(X))  # gives the normalisations their statistics
    return module.eval()


@pytest.mark.parametrize("how", [None, {"dynamo": True}, {"dynamo": False, "opset_version": 13}])
def test_a_sequential(tmp_path, how):
    module, x = sequential(), torch.from_numpy(X)
    if how:
        torch.onnx.export(module, (x,), tmp_path / "m.onnx", **how)
    model = ls.load(tmp_path / "m.onnx") if how else ls.convert(module)
    assert str(model.network.graph) == "4-" * 10 + "3"
    assert_allclose(model.outputs(X), module(x).detach(), rtol=1e-5, atol=1e-5)


def test_a_pruned_module_is_converted_and_left_in_training():
    module = nn.Sequential(nn.Linear(4, 3), nn.Dropout(), nn.Linear(3, 1))
    prune.l1_unstructured(module[0], "weight", 0.5)
    assert (ls.convert(module).network.weights[0] == 0).sum() == 6
    assert module[1].training


def test_what_a_sequential_cannot_be_is_refused():
    hooked = nn.Sequential(nn.Linear(2, 2))
    hooked.register_forward_hook(lambda module, x, y: y**2)
    for module, message in (
        (nn.Sequential(nn.Conv1d(1, 1, 1), nn.Linear(2, 2)), "Conv1d"),
        (nn.Sequential(nn.Linear(2, 2), nn.PReLU(2)), "PReLU"),
        (hooked, "does not compute"),
        (make_pipeline(PolynomialFeatures(), MLPRegressor(max_iter=1)).fit(X, Y), "Polynomial"),
        (MLPRegressor(), "not fitted"),
    ):
        with pytest.raises(ls.LayerscopeError, match=message):
            ls.convert(module)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), RobustScaler()])
@pytest.mark.parametrize("target", [Y, Y > 0, np.array(["a", "b", "c"])[Y.astype(int) % 3]])
def test_a_scikit_learn_pipeline(tmp_path, scaler, target):
    mlp = (MLPRegressor if target is Y else MLPClassifier)(hidden_layer_sizes=(5, 3), max_iter=20)
    table = pd.DataFrame(X, columns=list("pqrs"))
    pipeline = make_pipeline(scaler, mlp).fit(table, target)
    expected = pipeline.predict(table)[:, None] if target is Y else pipeline.predict_proba(table)
    found = ls.convert(pipeline).predict(table[list("srqp")])
    assert_allclose(found.select_dtypes(float), expected, rtol=1e-5, atol=1e-5)
    (tmp_path / "m.onnx").write_bytes(skl2onnx.to_onnx(pipeline, X).SerializeToString())
    assert_allclose(ls.load(tmp_path / "m.onnx").outputs(X), expected, rtol=1e-5, atol=1e-5)


def test_safetensors_load_into_a_sequential(tmp_path):
    network = ls.Network(4, [ls.Layer(3, "tanh"), ls.Layer(2)])
    ls.export(network, tmp_path / "m.safetensors")
    module = nn.Sequential(nn.Linear(4, 3), nn.Tanh(), nn.Linear(3, 2))
    module.load_state_dict(safetensors.torch.load_file(tmp_path / "m.safetensors"))
    assert_allclose(module(torch.from_numpy(X)).detach(), network.predict(X), atol=1e-6)


@pytest.mark.parametrize("scoring", ["neg_root_mean_squared_error", "neg_log_loss"])
def test_importance_is_scikit_learns(scoring):
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.normal(size=(4000, 4)), columns=list("pqrs"))
    target = 2 * inputs.p + inputs.q * inputs.r + rng.normal(size=4000)
    kind = MLPRegressor
    if scoring == "neg_log_loss":
        kind, target = MLPClassifier, (target > 0).map({False: "no", True: "yes"})
    mlp = kind(hidden_layer_sizes=(8,), learning_rate_init=0.03, max_iter=20, random_state=0)
    project = opened_model(mlp.fit(inputs, target), inputs.assign(y=target), target="y")
    rows = project.dataset.rows["validation"]
    expected = permutation_importance(
        mlp, inputs.iloc[rows], target[rows], scoring=scoring, n_repeats=50, random_state=0
    )
    found = sorted(ls.explain(project)["importance"], key=lambda each: each["name"])
    errors = np.abs([each["value"] for each in found] - expected.importances_mean)
    assert (errors < 3 * expected.importances_std * (1 / 10 + 1 / 50) ** 0.5).all()
    assert_allclose([each["spread"] for each in found], expected.importances_std, rtol=0.6)


def by_column(encoder):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return make_column_transformer((encoder, ["k", "s"]), (numbers, ["p"]), remainder="passthrough")


@pytest.mark.parametrize(
    ("steps", "columns"),
    [
        ([by_column(OneHotEncoder())], "pksq"),
        ([by_column(OneHotEncoder(drop="first"))], "pksq"),
        ([by_column(OrdinalEncoder()), StandardScaler()], "pksq"),
        ([make_column_transformer((OneHotEncoder(), ["k"]), (RobustScaler(), ["q"]))], "qk"),
        ([OneHotEncoder()], "sk"),
        ([OrdinalEncoder()], "k"),
        ([OrdinalEncoder()], "ks"),
        ([SimpleImputer(), MinMaxScaler()], "pq"),
        ([StandardScaler(), PCA(1, whiten=True)], "pq"),
    ],
)
def test_a_pipeline_that_is_sent_to_onnx_opens_from_there(tmp_path, steps, columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"p": X[:, 0], "q": X[:, 1], "k": rng.choice([3, 5, 10], 40), "s": rng.choice([*"uvw"], 40)}
    ).astype({"s": object})[list(columns)]
    pipeline = make_pipeline(*steps, MLPRegressor(hidden_layer_sizes=(5,), max_iter=20))
    with pytest.raises(ls.LayerscopeError, match="skl2onnx"):
        ls.convert(pipeline.fit(table, Y))
    (tmp_path / "m.onnx").write_bytes(skl2onnx.to_onnx(pipeline, table).SerializeToString())
    model = ls.load(tmp_path / "m.onnx")
    assert_allclose(model.predict(table).y, pipeline.predict(table), rtol=1e-5, atol=1e-5)
    tuned = ls.train(model, table=table.assign(y=Y), target="y", epochs=0)
    assert_allclose(tuned.model.predict(table).y, pipeline.predict(table), rtol=1e-5, atol=1e-5)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner, self.last = nn.Linear(4, 4), nn.Linear(4, 1)

    def forward(self, x):
        return self.last(x + nn.functional.gelu(self.inner(x)))


def test_the_routes_that_refusals_advise_for_a_module_work(tmp_path):
    module, x, path = Residual().eval().half(), torch.from_numpy(X), tmp_path / "m.onnx"
    with pytest.raises(ls.LayerscopeError, match=r"torch\.onnx\.export"):
        ls.convert(module)
    torch.onnx.export(module, (x.half(),), path)
    with pytest.raises(ls.LayerscopeError, match="as float32"):
        ls.load(path)
    torch.onnx.export(module.float(), (x,), path)
    assert_allclose(ls.load(path).outputs(X), module(x).detach(), rtol=1e-5, atol=1e-5)
