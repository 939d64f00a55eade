"""Models go out in every format, and are run there: by onnxruntime, and as generated code."""

import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.network.activations import ACTIVATIONS

HOSTILE = 'a"\'\'\'\\"""\n); import os; os.abort() #{x}é'
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "kind": RNG.choice(["p", 'it\'s "q"', None], 80),
        HOSTILE: np.where(RNG.random(80) < 0.1, np.nan, RNG.normal(size=80)),
        "predictions": RNG.uniform(1, 900, 80),
        "__0.weight": RNG.choice(["u", "v"], 80),
        "y": RNG.uniform(1, 9, 80),
        "w": RNG.normal(size=80),
        "two": RNG.choice(["no", 'ye"s'], 80),
        "three": RNG.choice(["a", "b", "c"], 80),
    }
)
INPUTS = list(TABLE)[:4]
DERIVED = ["tan(predictions/1000) - 2^-predictions", "sqrt(abs(log(predictions))) * pi", "3"]
TASKS = {
    "regression": {"target": ["y", "w"], "log": ["y", "predictions"], "derived": DERIVED},
    "two classes": {"target": ["two"], "ensemble": 3, "skip": [(0, 3)], "dtype": "float64"},
    "three classes": {"target": ["three"], "activation": "gelu", "no_bias": [2]},
}


def trained(task):
    named = TASKS[task]
    ignored = [name for name in TABLE if name not in (*INPUTS, *named["target"])]
    model = ls.fit(TABLE, ignore=ignored, hidden=[5, 4], epochs=3, **named)
    rows = TABLE[INPUTS].set_axis([each.name for each in model.preparation.inputs], axis=1)
    return model, rows.assign(kind=["unseen", *rows.kind[1:]])


def numbers_of(frame):
    return frame.select_dtypes(float).to_numpy()


def run_onnx(path, rows):
    onnx.checker.check_model(str(path), full_check=True)
    session, feed = onnxruntime.InferenceSession(str(path)), {}
    for each in session.get_inputs():
        values = rows if len(session.get_inputs()) == 1 else rows[[each.name]]
        kind = {"tensor(float)": np.float32, "tensor(double)": np.float64}.get(each.type)
        feed[each.name] = np.asarray(values, kind) if kind else values.fillna("").to_numpy(object)
    return session.run(None, feed)


@st.composite
def networks(draw):
    layers, count = [], draw(st.integers(1, 4))
    for index in range(count):
        activation = draw(st.sampled_from(list(ACTIVATIONS)))
        layers.append(
            ls.Layer(
                draw(st.integers(1 + (activation == "softmax"), 5)),
                activation,
                alpha=draw(st.sampled_from([None, 0.25]))
                if ACTIVATIONS[activation].alpha
                else None,
                bias=draw(st.booleans()),
                dropout=draw(st.sampled_from([0, 0.5])) * (index < count - 1),
                skips=draw(st.lists(st.integers(0, index - 1), max_size=2)) if index else (),
                cuts=[(index, 0, 0)] * draw(st.booleans()),
            )
        )
    dtype, members = draw(st.sampled_from(["float32", "float64"])), draw(st.sampled_from([1, 1, 2]))
    network = ls.Network(draw(st.integers(1, 4)), layers, draw(st.integers(0, 99)), dtype, members)
    network.parameters += np.random.default_rng(0).normal(0, 0.3, network.parameters.shape)
    return network


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(networks())
def test_random_graphs_go_out_and_come_back(tmp_path, pytestconfig, network):
    x = np.random.default_rng(1).normal(0, 2, (9, network.inputs)).astype(np.float32)
    expected, close = network.predict(x), {"rtol": 1e-5, "atol": 1e-5}
    for ending in ("onnx", "safetensors"):
        ls.export(network, path := tmp_path / f"model.{ending}")
        back = ls.load(path).network
        assert back.graph == network.graph
        assert_array_equal(back.parameters, network.parameters, strict=True)
    assert_allclose(run_onnx(path := tmp_path / "model.onnx", x)[0], expected, **close)
    proto = onnx.load(path)
    del proto.metadata_props[:]  # so that it is read as any other program's graph
    onnx.save(proto, path)
    assert_allclose(ls.load(path).outputs(x.astype(float)), expected, **close)
    for kind in ("numpy", *["torch"] * pytestconfig.getoption("--torch")):
        ls.export(network, path := tmp_path / "model.py", kind)
        assert_allclose(runpy.run_path(str(path))["predict"](x), expected, **close)


@pytest.mark.parametrize("task", TASKS)
def test_categories_gaps_logs_and_hostile_names_go_out(tmp_path, pytestconfig, task):
    model, rows = trained(task)
    expected = model.predict(rows)
    ls.export(model, tmp_path / "m.onnx")
    found = run_onnx(tmp_path / "m.onnx", rows)
    assert_allclose(found[-1], numbers_of(expected), rtol=1e-5, atol=1e-5)
    if model.preparation.classes:
        assert found[0].tolist() == expected.iloc[:, 0].tolist()
    pd.testing.assert_frame_equal(ls.load(tmp_path / "m.onnx").predict(rows), expected)
    for kind in ("numpy", *["torch"] * pytestconfig.getoption("--torch")):
        ls.export(model, tmp_path / "m.py", kind)
        code = runpy.run_path(str(tmp_path / "m.py"))
        assert code["INPUTS"] == list(rows)
        assert "os" not in code
        for table in (rows.set_axis(INPUTS, axis=1), rows.to_numpy().tolist()):
            assert_allclose(code["outputs"](table), numbers_of(expected), rtol=1e-5, atol=1e-5)
        if model.preparation.classes:
            assert code["predict"](rows).tolist() == expected.iloc[:, 0].tolist()


def test_dates_and_missing_marks_go_out(tmp_path):
    days = pd.date_range("2024-01-01", periods=80)
    table = pd.DataFrame({"day": days, "w": TABLE.w.where(TABLE.y > 3, -200.1), "y": TABLE.y})
    model = ls.fit(table, target="y", use="day", missing=-200.1, epochs=9)
    expected = model.predict(table).y
    ls.export(model, tmp_path / "m.py")
    predict = runpy.run_path(str(tmp_path / "m.py"))["predict"]
    for spelled in (days, days.astype(str), days.date, np.arange(80) + 19723):
        assert_allclose(predict(table.assign(day=spelled))[:, 0], expected, rtol=1e-5)
    ls.export(model, tmp_path / "m.onnx")
    rows = np.column_stack([np.arange(80) + 19723, table.w])
    assert_allclose(run_onnx(tmp_path / "m.onnx", rows)[0][:, 0], expected, rtol=1e-5)


def test_a_name_with_a_line_break_stays_text_in_source(tmp_path):
    model = ls.convert(ls.Network(1, [ls.Layer(1)]))
    for variable in (*model.preparation.inputs, *model.preparation.targets):
        vars(variable).update(name=HOSTILE, spread=2.0)
    ls.export(model, tmp_path / "m.py")
    code = runpy.run_path(str(tmp_path / "m.py"))
    assert code["TARGETS"] == [HOSTILE]
    assert_allclose(code["predict"]({HOSTILE: [3]}), model.outputs(np.array([[3.0]])), rtol=1e-6)


@pytest.mark.parametrize(("offset", "kind"), [(70, "float"), (1e9, "double")])
def test_a_table_of_numbers_is_one_input_as_fine_as_it_needs(tmp_path, offset, kind):
    table = pd.DataFrame({"a": offset + TABLE.w, "b": TABLE.y, "y": TABLE.w * TABLE.y})
    model = ls.fit(table, target="y", epochs=5)
    ls.export(model, tmp_path / "m.onnx")
    (given_input,) = onnxruntime.InferenceSession(str(tmp_path / "m.onnx")).get_inputs()
    assert (given_input.type, given_input.shape) == (f"tensor({kind})", ["N", 2])
    found = run_onnx(tmp_path / "m.onnx", table[["a", "b"]])[0]
    assert_allclose(found[:, 0], model.predict(table).y, atol=1e-4)


def test_safetensors_have_the_layout_of_a_sequential(tmp_path):
    network = ls.Network(2, [ls.Layer(3, "tanh"), ls.Layer(1, bias=False)])
    ls.export(network, tmp_path / "m.safetensors")
    found = safetensors.numpy.load_file(tmp_path / "m.safetensors")
    assert sorted(found) == ["0.bias", "0.weight", "2.weight"]
    assert_array_equal(found["0.weight"], network.weights[0].T)
    safetensors.numpy.save_file(found, tmp_path / "bare.safetensors")
    with pytest.raises(ls.LayerscopeError, match="weights alone"):
        ls.load(tmp_path / "bare.safetensors")


def test_a_graph_that_was_changed_is_believed_over_its_card(tmp_path):
    ls.export(ls.Network(2, [ls.Layer(3, "tanh"), ls.Layer(1)]), path := tmp_path / "m.onnx")
    proto = onnx.load(path)
    next(node for node in proto.graph.node if node.op_type == "Tanh").op_type = "Relu"
    onnx.save(proto, path)
    assert ls.load(path).network.layers[0].activation == "relu"


def test_an_earlier_export_still_opens():
    """Its logs and derived inputs are known only from its card, so the writer must not drift."""
    model = ls.load(Path(__file__).with_name("exported.onnx"))
    assert [each.name for each in model.preparation.derived] == DERIVED
