"""Files as laboratories and other programs write them."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope import limits
from layerscope.data.reading.options import Pasted, Reading
from layerscope.data.reading.read import read
from layerscope.data.roles import guess_target, reasons_unused

X, Y = [0.5, 1.06, 1.62, 2.03, 2.59, 3.0], [100.0, 104.2, 108.4, 109.8, 114.0, 115.4]


def rows(form):
    return "".join(
        form.format(x=x, y=y, n=n) + "\n" for n, (x, y) in enumerate(zip(X, Y, strict=True), 1)
    )


PLAIN = "x,y\n" + rows("{x},{y}")


def table_of(content, **options):
    found = read(Pasted(content), Reading(**options))
    reasons = reasons_unused(found.table)
    assert found.open_questions(name for name, why in reasons.items() if not why) == []
    return found.table


def used(table):
    reasons = reasons_unused(table)
    return {c.name: c.values.tolist() for c in table.columns if not reasons[c.name]}


REPORT = (
    "Dataset Name:  Trial\nData:          1 Response Variable  (y = volume)\n"
    + "These data are the result of a study, and were kept by us.\n" * 500
    + "".join(f"  b{n} =   500   250   2.3894E+02  2.7070E+00\n" for n in range(9))
    + "\nDegrees of Freedom:        12\n\n"
)
LABVIEW = "Channels\t1\t\nY_Unit_Label\tVolts\t\n***End_of_Header***\t\t\nx\ty\tComment\n"
LAYOUTS = {
    "a long report above": REPORT + "Data:   x    y\n" + rows("   {x}E0   {y}E0"),
    "many settings above": "".join(f"Key_{n},{n}\n" for n in range(700)) + "\n" + PLAIN,
    "commas over spaces": "% x, y\n" + rows("  {x}  {y}"),
    "a label in a comment": "# Columns: x y\n" + rows("{x} {y}"),
    "R's row names": "x,y\n" + rows("{n},{x},{y}"),
    "a note and units": "x,y\nprobe one,probe two\nm,W/m2\n" + rows("{x},{y}"),
    "some units": "  x      y\n       degC\n" + rows("{x:4}  {y}"),
    "two lines, repeated": "A b\nx y\n" + rows("{x} {y}").replace("2.03", "\nA b\nx y\n2.03"),
    "an empty last column": "x\ty\tComment\n" + rows("{x}\t{y}"),
    "a remark in one row": "x\ty\tComment\n" + rows("{x}\t{y}").replace("108.4", "108.4\tagain"),
    "settings below": PLAIN + "\n##### Extended Information\nOperator,night shift\nSpeed,400\n",
    "remarks after each row": "!x\ty\n" + rows("{x}\t{y}\n! Impedance\t50.0"),
    "a count as a unit": "\tx\ty\n\t#\ts\n" + rows("\t{x}\t{y}"),
    "spaces around commas": "x , y\n" + rows("{x} ,    {y}"),
    "Fortran": "x y\n" + rows("{x}D00 {y}D+0"),
    "ARFF": "% a note\n@RELATION r\n@attribute 'x' REAL\n@attribute y numeric\n@data\n"
    + rows("{x},{y}"),
    "Orange": "x\ty\tn\nc\tcontinuous\tc\n\tclass\tmeta\n" + rows("{x}\t{y}\t{n}"),
    "Orange on one line": "C#x\tcC#y\tmS#n\n" + rows("{x}\t{y}\tr{n}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_data_is_found_and_then_its_names(layout):
    assert used(table_of(LAYOUTS[layout])) == {"x": X, "y": Y}


@pytest.mark.parametrize(
    "above", ["# Please cite us", "# hour   mean wind   air temp   (twice)", "year,a,b,c,d,e", "a"]
)
def test_names_that_do_not_fit_are_not_taken(above):
    table = table_of(f"{above}\n" + rows("{x} {y} {x}" if "#" in above else "{x},{y},{x}"))
    assert table.names == ["column 1", "column 2", "column 3"]
    assert len(table) == 6


def test_no_option_shifts_a_name():
    with pytest.raises(ls.LayerscopeError, match="one name for each of the 2 columns"):
        read(Pasted("a b c\n" + rows("{x} {y}")), Reading(header=1))
    assert table_of("Data: y x\n" + rows("{y} {x}"), header=1)["x"].values.tolist() == X


def test_each_of_two_tables_can_be_chosen():
    content = PLAIN + "\np,q\n" + "1,2\n3,5\n" * 2
    question = read(Pasted(content)).questions[0]
    first, second = (read(Pasted(content), each.applied(Reading())) for each in question.answers)
    assert (first.table.names, len(first.table), first.questions) == (["x", "y"], 6, [])
    assert (second.table.names, len(second.table), second.questions) == (["p", "q"], 4, [])


def test_labview_segments_units_and_decimal_commas():
    names = LABVIEW.replace("x\ty", "X_Value\tU")
    head = "LabVIEW Measurement\t\nDecimal_Separator\t,\n***End_of_Header***\t\n\t\n"
    table = table_of(head + names + "0,500\t1,250\n\t\n" + names + "1,000\t2,500\n")
    assert used(table) == {"X_Value": [0.5, 1], "U": [1.25, 2.5]}
    assert table["U"].unit == "Volts"


def test_arff_kinds_quotes_and_gaps():
    table = table_of(
        "@relation r\n@attribute 'the note' string\n@attribute day date\n@attribute k {0, 1}\n"
        "@data\n'a, b',2024-01-05,1\n% a remark\n'it\\'s',?,0\n"
    )
    assert [(c.name, c.kind, c.missing) for c in table.columns] == [
        ("the note", "text", 0),
        ("day", "date", 1),
        ("k", "category", 0),
    ]
    assert table["the note"].labels == ("a, b", "it's")


def test_orange_names_the_target():
    table = table_of("k\tx\nd\tc\nclass\t\n1\t0.5\n2\t0.7\n")
    assert (guess_target(table, reasons_unused(table)), table["k"].kind) == ("k", "category")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1.177D02", 117.7),
        ("0.5000-105", 0.5e-105),
        ("−3.1", -3.1),
        ("(3.1)", -3.1),
        ("3.1-", -3.1),
        ("*****", np.nan),
    ],
)
def test_spellings_of_a_number(cell, value):
    np.testing.assert_equal(table_of(f"a,b\n1.5,1\n{cell},2\n2.5,3\n")["a"].values[1], value)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["00:05:00", "36:00:01.5"], [300, 129601.5]),
        (["9:30", "1:15 PM"], [34200, 47700]),
        (["01:02.5", "00:59.0"], [62.5, 59]),
        (["0 days 00:05:00", "1 days 02:00:00"], [300, 93600]),
        (["1h 30m", "PT45S"], [5400, 45]),
        (["18.00.00", "19.30.00"], [64800, 70200]),
    ],
)
def test_clock_times_and_durations_are_seconds(cells, values):
    column = table_of("time,y\n" + "".join(f"{cell},1.5\n" for cell in cells))["time"]
    assert (column.values.tolist(), column.unit) == (values, "s")


def test_fields_that_have_run_together():
    table = table_of("a b c\n1   0*****\n2   3    7\n3**********\n4 1.5-2.25\n5 6 7\n6 7 8\n")
    np.testing.assert_equal(table["b"].values, [0, 3, np.nan, 1.5, 6, 7])
    np.testing.assert_equal(table["c"].values, [np.nan, 7, np.nan, -2.25, 7, 8])


def test_codes_stay_text():
    wells = table_of("well,y\n1E1,1\n2E1,2\n1F1,3\n3E2,4\n")["well"]
    assert {*wells.labels} == {"1E1", "2E1", "1F1", "3E2"}
    tickets = ["A/5 21171", "113803", "373450", "PC 17599", "330877", "17463"]
    lines = (f"{ticket},{x},{y}\n" for ticket, x, y in zip(tickets, X, Y, strict=True))
    assert used(table_of("Ticket,x,y\n" + "".join(lines))) == {"x": X, "y": Y}


def test_na_among_codes_is_a_category():
    table = pd.DataFrame({"region": ["EU", "NA", "AS"] * 9, "y": [1.0, 5, 9] * 9})
    model = ls.fit(Pasted(table.to_csv(index=False)), target="y", epochs=1)
    assert model.preparation.inputs[0].categories == ("AS", "EU", "NA")
    assert list(model.predict(Pasted("region,k\nNA,1\n"))["flags"]) == [""]
    assert table_of("sex,y\nMALE,1\nNA,2\nFEMALE,3\n")["sex"].missing == 1


def test_settings_beside_the_data_start_unused():
    beside = ["Record Length,12", "Source,CH1", ",", "Gain,1e-3", ",", ","]
    lines = (f"{each},,{x},{y},\n" for each, x, y in zip(beside, X, Y, strict=True))
    assert list(used(table_of("".join(lines))).values()) == [X, Y]


@pytest.mark.parametrize(
    ("first", "others", "is_input"),
    [
        ([1000025, 1002945, 1015425, 1016277, 1017023, 1017122], 2, False),
        ([270, 275, 280, 285, 290, 295], 2, True),
        ([1700000003, 1700000064, 1700000122, 1700000189, 1700000241, 1700000302], 2, True),
        ([0, 1, 2, 3, 4, 5], 2, False),
        ([0, 1, 2, 3, 4, 5], 1, True),
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_a_first_column_without_a_name(first, others, is_input, named):
    table = pd.DataFrame({"y": Y, "x": X}, first).iloc[:, :others]
    found = used(table_of(table.to_csv(header=named)))
    assert ("column 1" in found) == is_input or (named and first[0] > 1e9)


@pytest.mark.parametrize(
    ("content", "count"),
    [
        ("t,p\n" + "".join(f"{1700000000 + 60 * n},{101320 + n}\n" for n in range(12)), 12),
        ("a,b,y\n1,1,2\n1,3,4\n3,1,4\n3,3,6\n2,2,4\n", 5),
        ("a,b\n1,1\n1,1\n2,2\n4,4\n8,8\n16,16\n", 6),
        ("name,a,b\nAnn,1,2\nBob,5,3\nMax,4,3\n", 3),
        ("state,a,b\nND,1,2\nMN,5,3\nSD,4,7\n", 3),
        ("test,a\nSodium,1\nCholesterol Total,5\nUrea,4\n", 3),
        ("name,a,b\nAnn,1,2\nBob,5,3\nMean,3,2.5\nMax,5,3\n", 2),
        (PLAIN + "1.8,108.6333\n", 6),
    ],
)
def test_no_row_is_dropped_on_a_coincidence(content, count):
    assert len(table_of(content)) == count


def test_a_total_that_does_not_add_up_is_asked_about():
    content = "firm,a\nShell,1\nBP,5\nTotal,4\n"
    (question,) = read(Pasted(content)).questions
    assert [len(table_of(content, totals=each.value)) for each in question.answers] == [2, 3]


def test_predict_gives_a_row_for_every_row():
    model = ls.fit(Pasted("z," + PLAIN.replace("\n", "\n1.5,")[:-4]), target="z", epochs=1)
    assert len(model.predict(Pasted(PLAIN + "10.8,651.8\n"))) == 7


def zipped(content, *names):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names or ("folder/t.csv", "__MACOSX/._t.csv"):
            archive.writestr(name, content)
    return file.getvalue()


def as_npy(values):
    np.save(file := io.BytesIO(), values, allow_pickle=True)
    return file.getvalue()


FILES = {
    "t.csv.gz": gzip.compress(PLAIN.encode()),
    "t.csv.bz2": bz2.compress(PLAIN.encode()),
    "t.xz": lzma.compress(PLAIN.encode("utf-16")),
    "t.zip": zipped(PLAIN),
    "t.npy": as_npy(np.array([X, Y], ">f8").T),
    "named.npy": as_npy(np.rec.fromarrays([X, Y], names="x,y")),
    "t.parquet": pd.DataFrame({"x": X, "y": Y}).set_index("x").to_parquet(),
    "text.xls": PLAIN.replace(",", "\t").encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_packed_and_binary_files(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    table = read(tmp_path / name).table
    assert list(used(table).values()) == [X, Y]
    assert (table.name, table.named) == (name, name != "t.npy")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped("", "model/data.pkl", "model/version"), "a PyTorch file: export it to ONNX"),
        (pickle.dumps([1]), "a Python pickle"),
        (b"\x89HDF\r\n\x1a\n\0\0", "an HDF5 file"),
        (b"%PDF-1.4\n", "a PDF document"),
        (b'[{"x": 1, "y": 2}]', "JSON"),
        (zipped(PLAIN, "a.csv", "b.csv"), "a zip archive of a.csv, b.csv"),
        (FILES["t.csv.gz"][:-12], "damaged"),
        (FILES["t.parquet"][:-12], "damaged"),
        (as_npy(np.array([{}, 1], object)), "Python objects"),
        (as_npy(np.zeros((2, 2, 2))), "rows × columns"),
        (np.random.default_rng(0).bytes(2000), "neither text nor"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_is_not_read_is_named(content, message, tmp_path):
    (tmp_path / "t.dat").write_bytes(content)
    with pytest.raises(ls.LayerscopeError, match=message):
        read(tmp_path / "t.dat")


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_packed_file_past_the_limit_is_refused(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", limits.Limit(1000, "cells"))
    (tmp_path / "t").write_bytes(pack(b"1,2\n" * 10**6))
    with pytest.raises(ls.LayerscopeError, match="unpacks to more than 1,000 cells"):
        read(tmp_path / "t")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["u −", "v"], "utf-8"),
        (["Größe", "µm"], "cp1252"),
        (["siła", "ugięcie"], "cp1250"),
        (["сила", "ход"], "cp1251"),
        (["温度", "サンプル"], "cp932"),
        (["温度", "压力"], "gb18030"),
        (["x", "y"], "utf-16-le"),
    ],
)
def test_encodings_are_detected_and_named(names, encoding, tmp_path):
    (tmp_path / "t.csv").write_bytes(PLAIN.replace("x,y", ",".join(names)).encode(encoding))
    found = read(tmp_path / "t.csv")
    assert (found.table.names, found.understood.encoding) == (names, encoding)


def test_the_encoding_can_be_overruled(tmp_path):
    (tmp_path / "t.csv").write_bytes(PLAIN.replace("x,y", "δύναμη,y").encode("cp1253"))
    assert read(tmp_path / "t.csv", Reading(encoding="Windows-1253")).table.names[0] == "δύναμη"
    with pytest.raises(ls.LayerscopeError, match="Not all of it is utf-8"):
        read(tmp_path / "t.csv", Reading(encoding="utf-8"))
    with pytest.raises(ls.LayerscopeError, match="no encoding called"):
        Reading(encoding="zlib")
