"""An export reads the cells of its training file as `predict` does."""

import csv
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import layerscope as ls

# Each list holds the spellings of one category.
CATEGORIES = {
    "gap marks": [["u"], ["v"], ["?", "NA", "", " ? ", "null", "\\N"]],
    "own mark": [["u"], ["v"], ["lost", "", "-200"]],
    "letter case": [["Male", "Male", "MALE", "male", "male."], ["female.", "female.", "Female"]],
    "padding": [[" male", "male ", "\tmale", "\u00a0male"], [" no answer "]],
    "short codes": [["AA"], ["Aa"], ["aa"], ["Na"], ["NA"]],
    "odd case": [["Mcdonald", "Mcdonald", "MCDONALD"], ["McDonald"], ["other"]],
    "accents": [["Été", "E\u0301te\u0301", "ÉTÉ"], ["Straße", "STRASSE"], ["abc", "ａｂｃ"]],
    "signs": [["a+b"], ["a.b"], ["axb"], ["(\\E"], ["."], ["-"], [""]],
    "numbers": [["1"], ["02"], ["2.50"], ["-3"], ["", "-200"]],
    "truth": [["TRUE", "true"], ["FALSE", "False"]],
    "truth and gaps": [["true"], ["false"], [""]],
}


def write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def as_users_read(path):
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return pd.read_csv(path), [dict(zip(header, row, strict=True)) for row in rows]


def check_source(model, path, torch):
    expected = model.predict(path).y
    frame, records = as_users_read(path)
    for kind in ("numpy", "torch") if torch else ("numpy",):
        ls.export(model, code := path.with_name("m.py"), kind)
        predict = runpy.run_path(str(code))["predict"]
        for rows in (frame, records, [[*each.values()][:-1] for each in records]):
            assert_allclose(predict(rows)[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize("case", CATEGORIES)
def test_every_spelling_of_a_category(tmp_path, pytestconfig, case):
    cells = [(cell, y) for y, group in enumerate(CATEGORIES[case]) for cell in group] * 12
    x = np.random.default_rng(0).normal(size=len(cells))
    rows = [(a, cell, a + y) for a, (cell, y) in zip(x, cells, strict=True)]
    path = write(tmp_path / "t.csv", ["x", " Kind ", "y"], rows)
    model = ls.fit(path, target="y", kinds={"Kind": "category"}, missing=["lost", -200], epochs=3)
    assert len(model.preparation.inputs[1].categories) == len(CATEGORIES[case])
    expected = model.predict(path)
    assert not expected["flags"].str.contains("unseen").any()
    check_source(model, path, pytestconfig.getoption("--torch"))

    ls.export(model, exported := tmp_path / "m.onnx")
    onnx.checker.check_model(str(exported), full_check=True)
    session = onnxruntime.InferenceSession(str(exported))
    for frame in map(pd.DataFrame, as_users_read(path)):
        feed = {"x": x[:, None].astype(np.float32), "Kind": frame[[" Kind "]].to_numpy(object)}
        assert_allclose(session.run(None, feed)[0][:, 0], expected.y, atol=1e-5)
    assert ls.load(exported).preparation == model.preparation


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("w", lambda n: ["?", "NA", "-", "n.d.", "lost", "-200"][n // 7 % 6] if n % 7 == 0 else n),
        ("w", lambda n: f" {n} "),
        ("w", lambda n: f"{n * 1234.5:,}"),
        ("w", lambda n: f"−{n},5"),
        ("w", lambda n: f"{n}%"),
        ("w", lambda n: f"${n}"),
        ("w", lambda n: f"{n} mm"),
        ("w (m/s)", str),
        ("w [m]", str),
    ],
)
def test_every_spelling_of_a_number_in_source(tmp_path, pytestconfig, header, spell):
    rows = [(spell(n * 17 % 61), np.sin(n)) for n in range(60)]
    path = write(tmp_path / "t.csv", [header, "y"], rows)
    model = ls.fit(path, target="y", missing=["lost", -200], epochs=3)
    check_source(model, path, pytestconfig.getoption("--torch"))


def test_source_refuses_what_it_would_have_to_guess(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["t", "T", "y"])
    ls.export(ls.fit(table, target="y", epochs=1), tmp_path / "m.py")
    predict = runpy.run_path(str(tmp_path / "m.py"))["predict"]
    with pytest.raises(KeyError, match="'t'"):
        predict({"T": [1]})
    for cell in ("high", "1,234"):
        with pytest.raises(ValueError, match="must hold numbers"):
            predict({"t": [cell], "T": [1]})


def test_a_rows_category_does_not_hang_on_the_other_rows():
    table = pd.DataFrame({"sex": ["Male", "Female"] * 20, "y": np.arange(40.0) ** 0.5})
    model = ls.fit(table, target="y", epochs=1)
    found = model.predict(pd.DataFrame({"sex": ["male.", "male.", "Male"]}))
    assert_allclose(found.y, model.predict(table).y[0])


def test_an_export_of_version_0_2_with_categories_opens_whole():
    model = ls.load(Path(__file__).with_name("exported-categories.onnx"))
    assert [each.categories for each in model.preparation.inputs] == [None, ("u", "v", "")]
    assert [each.name for each in model.preparation.derived] == ["x^2"]
