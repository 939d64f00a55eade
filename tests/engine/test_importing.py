"""Graphs as other programs write them, against onnxruntime."""

import os
import re

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper

import layerscope as ls

RNG = np.random.default_rng(0)
X = RNG.normal(0, 3, (7, 4)).astype(np.float32)
SHAPES = {"W": (4, 4), "U": (4, 4), "V": (4, 3), "V8": (8, 3), "V1": (4, 1), "b": (4,), "c": (3,)}
CONSTANTS = {name: RNG.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}
CONSTANTS |= {"p": RNG.uniform(0.5, 2, 4).astype(np.float32), "labels": np.array([7, 3, 5])}
LAYER = "z = Gemm<transB=1>(x, W, b) \n {} \n y = MatMul(h, V)"


def written(tmp_path, body, signature="(float[N,4] x) => (float[N,?] y)", opset=20):
    """`#0.5` is a constant, and `#[1,2]` a list of whole numbers."""
    constants = dict(CONSTANTS)

    def named(match):
        name = f"k{len(constants)}"
        constants[name] = np.array(eval(match[1]), np.int64 if "[" in match[1] else np.float32)
        return name

    body = re.sub(r"#(\[.*?\]|[-\d.e]+)", named, body)
    head = f'<ir_version: 9, opset_import: ["" : {opset}, "ai.onnx.ml" : 1]>'
    proto = onnx.parser.parse_model(f"{head} g {signature} {{ {body} }}")
    used = {name for node in proto.graph.node for name in node.input}
    proto.graph.initializer.extend(
        numpy_helper.from_array(constants[n], n) for n in used & {*constants}
    )
    onnx.save(proto, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def agrees(path, x=X):
    model, (theirs,) = ls.load(path), onnxruntime.InferenceSession(str(path)).run(["y"], {"x": x})
    ours = model.in_float64().outputs(x.reshape(-1, 4).astype(float))
    assert_allclose(ours, theirs.reshape(ours.shape), rtol=1e-5, atol=1e-5)
    return model


@pytest.mark.parametrize(
    ("spelling", "activation", "alpha"),
    [
        ("h = Identity(z)", "linear", None),
        ("h = Max(z, #0)", "relu", None),
        ("h = Clip(z, #0)", "relu", None),
        ("h = PRelu(z, #0.25)", "leaky_relu", 0.25),
        ("a = Mul(z, #0.2) h = Max(a, z)", "leaky_relu", 0.2),
        ("s = Sigmoid(z) h = Mul(z, s)", "silu", None),
        ("s = Softplus(z) g = Greater(z, #20) h = Where(g, z, s)", "softplus", None),
        ("a = Mul(z, #2) s = Softplus(a) h = Div(s, #2)", "softplus", None),
        ("n = Neg(z) e = Exp(n) d = Add(e, #1) h = Reciprocal(d)", "sigmoid", None),
        ("a = Mul(z, #3) h = Sin(a)", "sin", None),
        ("h = Celu<alpha=0.7>(z)", "elu", None),
        ("h = Selu(z)", "elu", 1.673263),
        ("h = Gelu(z)", "gelu_erf", None),
        (
            "d = Div(z, #1.41421356) e = Erf(d) o = Add(e, #1) m = Mul(z, o) h = Mul(m, #0.5)",
            "gelu_erf",
            None,
        ),
        (
            "f = Mul(#0.5, z) d = Mul(z, #0.70710678) e = Erf(d) o = Add(#1, e) h = Mul(f, o)",
            "gelu_erf",
            None,
        ),
        ('h = Gelu<approximate="tanh">(z)', "gelu", None),
        (
            "c3 = Pow(z, #3) a = Mul(#0.044715, c3) i = Add(z, a) j = Mul(#0.79788456, i) "
            "t = Tanh(j) o = Add(t, #1) f = Mul(#0.5, o) h = Mul(z, f)",
            "gelu",
            None,
        ),
        (
            "g = Greater(z, #0) u = Cast<to=1>(g) n = Not(g) d = Cast<to=1>(n) e = Elu(z) "
            "a = Mul(#0.5, e) l = Mul(a, d) r = Mul(u, e) h = Add(r, l)",
            "elu",
            0.5,
        ),
        ("n = BatchNormalization(z, b, b, b, p) r = Relu(n) h = Dropout(r)", "relu", None),
        ("r = Tanh(z) h = BatchNormalization(r, b, b, b, p)", "tanh", None),
        ("h = Softmax(z)", "softmax", None),
    ],
)
def test_each_spelling_of_an_activation_is_one_layer(tmp_path, spelling, activation, alpha):
    first, _ = agrees(written(tmp_path, LAYER.format(spelling))).network.layers
    assert (first.activation, first.alpha) == (activation, alpha)


@pytest.mark.parametrize(
    ("body", "sizes", "skips"),
    [
        ("z = MatMul(x, W) h = Relu(z) j = Concat<axis=1>(x, h) y = MatMul(j, V8)", "4-4-3", (0,)),
        (LAYER.format("a = Relu(z) m = MatMul(a, U) t = Tanh(m) h = Add(a, t)"), "4-4-4-3", (1,)),
        ("z = MatMul(x, W) h = Relu(z) m = MatMul(h, U) y = Sub(m, x)", "4-4-4", (0,)),
        (LAYER.format("r = Relu(z) h = Tanh(r)"), "4-4-4-3", ()),
        ("g = Gather<axis=1>(x, #[3,3,0,1]) y = Gemm<alpha=2.0, beta=0.5>(g, V, c)", "4-3", ()),
        ("s = Sub(b, x) m = MatMul(s, V) y = Mul(m, #-2)", "4-3", ()),
        ("m = MatMul(x, V) s = Softmax(m) y = Log(s)", "4-3", ()),
    ],
)
def test_joins_and_sums_become_skip_connections(tmp_path, body, sizes, skips):
    network = agrees(written(tmp_path, body)).network
    assert (str(network.graph), network.layers[-1].skips) == (sizes, skips)


def test_scaling_before_and_after_stays_out_of_the_weights(tmp_path):
    body = "s = Sub(x, b) d = Div(s, p) m = Gemm(d, V, c) t = Mul(m, #50) y = Add(t, c)"
    model = agrees(written(tmp_path, body))
    assert_allclose(model.network.weights[0], CONSTANTS["V"], rtol=1e-6)
    assert_allclose([each.centre for each in model.preparation.inputs], CONSTANTS["b"])
    assert [each.spread for each in model.preparation.targets] == [50] * 3


@pytest.mark.parametrize(
    ("shape", "x", "start"),
    [
        ("N,2,2", X.reshape(7, 2, 2), "f = Flatten(x)"),
        ("7,1,4", X.reshape(7, 1, 4), "f = Reshape(x, #[7,-1])"),
        ("4", X[0], "f = Unsqueeze(x, #[0])"),
        (
            "N,2,2",
            X.reshape(7, 2, 2),
            "s = Shape(x) n = Slice(s, #[0], #[1]) t = Concat<axis=0>(n, #[-1]) f = Reshape(x, t)",
        ),
    ],
)
def test_inputs_of_any_shape_are_flattened(tmp_path, shape, x, start):
    signature = f"(float[{shape}] x) => (float[?,3] y)"
    assert agrees(written(tmp_path, f"{start} y = MatMul(f, V)", signature), x).network.inputs == 4


def test_log_softmax_keeps_what_a_probability_would_lose(tmp_path):
    model = agrees(written(tmp_path, "m = MatMul(x, V) y = LogSoftmax(m)"), 1000 * X)
    assert model.network.layers[-1].activation == "softmax"
    ls.save(model, tmp_path / "m.layerscope")
    ls.export(ls.load(tmp_path / "m.layerscope"), tmp_path / "again.onnx")
    (again,) = onnxruntime.InferenceSession(str(tmp_path / "again.onnx")).run(None, {"input": X})
    assert_allclose(again, model.outputs(X), atol=1e-5)


@pytest.mark.parametrize(
    "scores",
    [
        "m = MatMul(x, V) y = Softmax(m) l = Identity(labels)",
        "m = MatMul(x, V1) s = Sigmoid(m) n = Sub(#1, s) y = Concat<axis=1>(n, s) l = "
        "Identity(#[7,3])",
    ],
)
def test_a_classifiers_tail_gives_its_labels(tmp_path, scores):
    tail = (
        "a = ArgMax<axis=1>(y) e = ai.onnx.ml.ArrayFeatureExtractor(l, a) label = Reshape(e, #[-1])"
    )
    path = written(tmp_path, f"{scores} {tail}", "(float[N,4] x) => (int64[N] label, float[N,?] y)")
    labels = onnxruntime.InferenceSession(str(path)).run(None, {"x": X})[0]
    assert agrees(path).predict(pd.DataFrame(X))["class"].tolist() == labels.astype(str).tolist()


@pytest.mark.parametrize(
    ("middle", "named"),
    [
        ("h = Conv(z, W)", "Conv"),
        ("h = LayerNormalization(z, b)", "LayerNormalization"),
        ("d = Div(z, #1.5) e = Erf(d) o = Add(e, #1) h = Mul(z, o)", "Erf"),
        ("h = Clip(z, #0, #6)", "Clip"),
        ("h = Clip(z, #0, #1e9)", "Clip"),
        ("s = Softplus(z) g = Greater(z, #5) h = Where(g, z, s)", "Where"),
        ("h = Abs(z)", "Abs"),
        ("h = PRelu(z, p)", "PRelu"),
        ("h = Mul(z, x)", "Mul"),
        ("t = Transpose(z) a = MatMul(z, t) h = MatMul(a, z)", "Transpose"),
        ("h = Softmax<axis=0>(z)", "Softmax"),
        ("h = LogSoftmax(z)", "MatMul"),
        ("i = Cast<to=7>(z) h = Cast<to=1>(i)", "Cast"),
        ("i = Cast<to=10>(z) h = Cast<to=1>(i)", "Cast"),
        ("s = Shape<end=1>(z) n = Cast<to=1>(s) h = Div(z, n)", "Div"),
        ("h = Reshape(z, #[4,-1])", "MatMul"),
        ("h = Gather<axis=0>(z, #[0])", "Gather"),
        ("h = BatchNormalization<training_mode=1>(z, b, b, b, p)", "BatchNormalization"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, middle, named):
    with pytest.raises(ls.LayerscopeError, match=f"It uses [\\w, ]*{named}"):
        ls.load(written(tmp_path, LAYER.format(middle)))


def test_side_files_are_read_only_from_the_models_folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    path = written(folder, LAYER.format("h = Relu(z)"))
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="w.bin", size_threshold=0)
    agrees(path)
    (folder / "w.bin").rename(tmp_path / "w.bin")
    with pytest.raises(ls.LayerscopeError, match="missing from its folder"):
        ls.load(path)
    locations = ["../w.bin", str(tmp_path / "w.bin")]
    if os.name == "posix":  # Windows lets only administrators make links
        (folder / "w.bin").symlink_to(tmp_path / "w.bin")
        locations.append("w.bin")
    for location in locations:
        proto = onnx.load(path, load_external_data=False)
        for tensor in proto.graph.initializer:
            tensor.external_data[0].value = location
        path.write_bytes(proto.SerializeToString())
        with pytest.raises(ls.LayerscopeError, match="outside its folder"):
            ls.load(path)


def test_damaged_and_oversized_files_are_refused(tmp_path):
    path = written(tmp_path, "y = MatMul(x, V)")
    whole = path.read_bytes()
    for content in (b"", b"x,y\n1,2\n", whole[:-20]):
        path.write_bytes(content)
        with pytest.raises(ls.LayerscopeError, match="damaged"):
            ls.load(path)
    proto = onnx.load_from_string(whole)
    proto.graph.initializer[0].dims[:] = [10**6, 10**6]
    onnx.save(proto, path)
    with pytest.raises(ls.LayerscopeError, match="limit is 50,000,000"):
        ls.load(path)


@pytest.mark.parametrize(
    ("matrix", "classes"), [("V", [0, 2]), ("V", ["a", "b", "c"]), ("V1", None)]
)
def test_a_table_is_attached_with_the_models_own_weights_and_scaling(tmp_path, matrix, classes):
    path = written(tmp_path, f"s = Sub(x, b) d = Div(s, p) y = MatMul(d, {matrix})")
    table = pd.DataFrame(RNG.normal(size=(90, 4)), columns=list("pqrs")).assign(q=1.0)
    before = ls.load(path).outputs(table.to_numpy())
    table["t"] = RNG.choice(classes, 90) if classes else table.p
    project = ls.open_project(path, table=table, target="t")
    after = project.model.outputs(table.iloc[:, :4].to_numpy())
    assert_array_equal(after.argmax(1), before.argmax(1)) if classes else assert_allclose(
        after, before
    )
    assert "in this order: p, q, r, s" in project.dataset.notices[0]
    assert_allclose(
        ls.load(path).predict(table.iloc[:, :4].to_numpy()).iloc[:, 0], before[:, 0], atol=1e-5
    )
    with pytest.raises(ls.LayerscopeError, match="no new log"):
        ls.open_project(path, table=table, target="t", log="q")
    history = project.trainer.run(30)
    assert history.train[-1] < history.train[0]
    with pytest.raises(ls.LayerscopeError, match=r"inputs are 4, .* offers 1"):
        ls.open_project(path, table=table[["p", "t"]], target="t")


IMPUTER = "ai.onnx.ml.Imputer<imputed_value_floats=[{}], replaced_value_float=nan>"
WHOLE_INPUT = "(int64[N,4] x) => (float[N,?] y)"


@pytest.mark.parametrize(
    "start",
    [
        f"a = {IMPUTER.format(1.0)}(x) f = {IMPUTER.format(5.0)}(a)",
        f"a = {IMPUTER.format(1.0)}(x) m = Mul(a, p) f = {IMPUTER.format(5.0)}(m)",
        f"m = Mul(x, p) f = {IMPUTER.format(5.0)}(m)",
        f"a = {IMPUTER.format(2.0)}(x) d = {IMPUTER.format(2.0)}(x) f = Add(a, d)",
        f"n = IsNaN(x) a = Where(n, #3, x) f = {IMPUTER.format(5.0)}(a)",
    ],
)
def test_a_gap_gets_its_first_fill(tmp_path, start):
    agrees(written(tmp_path, f"{start} y = MatMul(f, V)"), np.where(X > 1, np.nan, X))


@pytest.mark.parametrize(
    ("start", "named"),
    [
        ("f = ai.onnx.ml.Imputer<imputed_value_floats=[1.0]>(x)", "Imputer"),  # it replaces zeros
        (f"a = {IMPUTER.format(1.0)}(x) d = {IMPUTER.format(5.0)}(x) f = Add(a, d)", "Imputer"),
        (
            f"g = Gather<axis=1>(x, #[0,0,1,2]) f = {IMPUTER.format('1.0,2.0,3.0,4.0')}(g)",
            "Imputer",
        ),
        ("f = Dropout<is_test=0>(x)", "is_test"),
        ("f = Cast<to=1, novel=1>(x)", "novel"),
        ("f = Clip<min=0.0>(x)", "min"),  # an operand since opset 11
        ("f = Elu<alpha=2>(x)", "alpha"),
        ("f = Gemm<transA=1>(x, W)", "transA"),
        ("a = ArgMax<axis=1, select_last_index=1>(x) f = Identity(a)", "select_last_index"),
    ],
)
def test_settings_that_are_not_followed_are_refused(tmp_path, start, named):
    with pytest.raises(ls.LayerscopeError, match=f"It uses .*{named}"):
        ls.load(written(tmp_path, f"{start} y = MatMul(f, V)"))


@pytest.mark.parametrize(
    "start", ["f = Dropout(x)", "f = BatchNormalization(x, b, b, b, p)", "f = Gelu(x)"]
)
def test_old_opsets_have_their_own_defaults_and_operators(tmp_path, start):
    with pytest.raises(ls.LayerscopeError, match="It uses"):
        ls.load(written(tmp_path, f"{start} y = MatMul(f, V)", opset=6))


@pytest.mark.parametrize(
    ("middle", "opset"),
    [
        *((f"h = {name}(z)", 20) for name in ("LeakyRelu", "Elu", "Celu", "Selu", "Flatten")),
        ("h = Softmax(z)", 11),
        ("h = Clip<min=0.0>(z)", 10),
        ("h = Dropout<ratio=0.3>(z)", 10),
        ("h = Gemm<alpha=2.0, beta=3.0, transA=0>(z, U, b)", 20),
        ("h = BatchNormalization<epsilon=0.5, momentum=0.1, spatial=1>(z, b, b, b, p)", 7),
        ("q = Div(#[-7], #[2]) k = Cast<to=1>(q) h = Mul(z, k)", 20),
        ("q = Pow(#[2], #0.5) k = Cast<to=1>(q) h = Mul(z, k)", 20),
        ("q = CastLike(#2.5, #[1]) k = CastLike(q, z) h = Div(z, k)", 20),
        ("k = Slice(p, #[-9], #[-9], #[0], #[-1]) h = Mul(z, k)", 20),
    ],
)
def test_attributes_and_their_defaults(tmp_path, middle, opset):
    agrees(written(tmp_path, LAYER.format(middle), opset=opset))


def test_integers_are_divided_only_once_they_are_floats(tmp_path):
    body = "a = Add(x, #[1]) f = Cast<to=1>(a) d = Div(f, #2) y = MatMul(d, V)"
    agrees(written(tmp_path, body, WHOLE_INPUT), X.astype(np.int64))
    body = "a = Add(x, #[1]) d = Div(a, #[2]) f = Cast<to=1>(d) y = MatMul(f, V)"
    with pytest.raises(ls.LayerscopeError, match="Div on integers"):
        ls.load(written(tmp_path, body, WHOLE_INPUT))


def test_a_zipmap_must_have_the_predicted_labels(tmp_path):
    body = (
        "m = MatMul(x, V) s = Softmax(m) a = ArgMax<axis=1, select_last_index=0>(s) "
        "label = Gather(labels, a) y = ai.onnx.ml.ZipMap<classlabels_int64s={}>(s)"
    )
    signature = "(float[N,4] x) => (int64[N,1] label, seq(map(int64, float)) y)"
    model = ls.load(written(tmp_path, body.format([7, 3, 5]), signature))
    assert model.preparation.classes == ("7", "3", "5")
    with pytest.raises(ls.LayerscopeError, match="ZipMap"):
        ls.load(written(tmp_path, body.format([3, 5, 7]), signature))


COLUMNS = "a = Gather<axis=1>(x, #[0]) k = Gather<axis=1>(x, #[1]) r = Gather<axis=1>(x, #[2,3]) "
ONE_HOT = (
    "i = Cast<to=7>(k) o = ai.onnx.ml.OneHotEncoder<cats_int64s=[10,3,5,-1,7]>(i) e = Flatten(o) "
)


def test_a_one_hot_column_of_numbers_becomes_categories_in_its_place(tmp_path):
    path = written(tmp_path, f"{COLUMNS} {ONE_HOT} j = Concat<axis=1>(e, r, a) y = MatMul(j, V8)")
    x = X.copy()
    x[:, 1] = [3, 5, 10, -1, 7, 3, 4]
    found = ls.load(path).predict(x)
    (theirs,) = onnxruntime.InferenceSession(str(path)).run(None, {"x": x})
    assert_allclose(found.iloc[:, :3], theirs, rtol=1e-5, atol=1e-5)
    assert found["flags"].tolist() == [""] * 6 + ["unseen category: x2"]


def test_an_input_cannot_be_both_a_number_and_categories(tmp_path):
    path = written(tmp_path, f"{COLUMNS} {ONE_HOT} j = Concat<axis=1>(e, r, k) y = MatMul(j, V8)")
    with pytest.raises(ls.LayerscopeError, match="both as a number and as categories"):
        ls.load(path)


def test_an_ordinal_encoder_gives_each_category_its_number(tmp_path):
    encoder = "LabelEncoder<keys_floats=[0.1,2.0,7.0], values_int64s=[2,0,1], default_int64=-4>"
    body = f"i = ai.onnx.ml.{encoder}(k) e = Cast<to=1>(i) j = Concat<axis=1>(r, e, a)"
    path = written(tmp_path, f"{COLUMNS} {body} y = MatMul(j, V)")
    proto = onnx.load(path)
    proto.opset_import[1].version = 2
    onnx.save(proto, path)
    x = X.astype(float)
    x[:, 1] = [0.1, 2, 7, 7, 2, 0.1, 3]
    (theirs,) = onnxruntime.InferenceSession(str(path)).run(None, {"x": x.astype(np.float32)})
    assert_allclose(ls.load(path).predict(x).iloc[:, :3], theirs, rtol=1e-5, atol=1e-5)
