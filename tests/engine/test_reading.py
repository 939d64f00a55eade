import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import layerscope as ls
from layerscope import limits
from layerscope.data.reading import blocks
from layerscope.data.reading.options import Pasted, Reading
from layerscope.data.reading.read import read
from layerscope.data.roles import reasons_unused

NAMES = ["site", "t", "T °C"]
ROWS = [
    ["north", 1, 28.7],
    ["south", 2, -3.25],
    ["north", 3, None],
    ["east", 4, 1250.5],
    ["south", 5, 0.5],
]


def text(separator=",", decimal=".", gap="", names=NAMES, quote=""):
    def spell(cell):
        return gap if cell is None else str(cell).replace(".", decimal)

    rows = [names, *ROWS] if names else ROWS
    return "".join(separator.join(f"{quote}{spell(c)}{quote}" for c in row) + "\n" for row in rows)


def read_text(content, **options):
    return read(Pasted(content), Reading(**options))


def cells(table):
    return [[column.text(row) for column in table.columns] for row in range(len(table))]


def assert_is_the_table(found, names=NAMES):
    assert found.questions == []
    assert found.table.names == names
    assert [column.kind for column in found.table.columns] == ["category", "number", "number"]
    assert cells(found.table) == [
        ["" if cell is None else str(cell) for cell in row] for row in ROWS
    ]


HEAD, BODY = text().split("\n", 1)
SAVED_AS = {
    "clean": text(),
    "semicolons and decimal commas": text(";", ","),
    "tabs": text("\t"),
    "bars": text("|"),
    "quoted decimal commas": text(",", ",", quote='"'),
    "spaces after commas": text(", "),
    "spaces": text("   ", gap="?", names=["site", "t", '"T °C"']),
    "spaces with a spaced name": text("   ", gap="NaN"),
    "aligned with a blank cell": "site  t  T_°C\n"
    + "".join(f"{a:6}{b}  {c or ''}\n" for a, b, c in ROWS),
    "a trailing separator": text().replace("\n", ",\n"),
    "an empty first column": "".join(f",{line}\n" for line in text().splitlines()),
    "padding": text(";").replace("\n", ";;,,\n") + ";;;;,\n" * 3,
    "empty rows": text().replace("\nsouth", "\n\n,,\n  \nsouth"),
    "a title": "Results, 2024\n\n" + text(),
    "a page of notes": 'Taken by the 5" probe, as before, in 3 runs\n'
    + "More notes, and so on\n" * 60
    + text(),
    "settings above": "Gain,2\nOperator,night shift\n" + text(),
    "Excel's separator line": "sep=;\n" + text(";"),
    "names in a comment": "# run 7\n# -------\n# " + text(),
    "comments between": text().replace("\neast", "\n# recalibrated\neast"),
    "units": f"{HEAD}\n,s,°C\n{BODY}",
    "bracketed units": f"{HEAD}\n[-],[tick],[grad]\n{BODY}",
    "group names": ",measured,\n" + text(),
    "a note below": text() + "\nSource: our own measurements\n",
    "a mean and an SD": text() + "Mean,3,319.1\nSD,1.6,621\n",
    "a sum without a label": text() + ",15,1276.45\n",
    "a subtotal": text().replace("\neast", "\nnorth Total,4,28.7\neast"),
    "markdown": "".join(f"| {line} |\n" for line in text(" | ").splitlines()).replace(
        "\n", "\n|---|---|---|\n", 1
    ),
    "a total": text() + "Total,15,1276.45\n",
    "a repeated header": text().replace("\neast", f"\n{HEAD}\neast"),
    "thousands": text(";", ",").replace("1250,5", "1.250,5"),
    "units in the cells": re.sub(r"(\.\d+)", r"\1 °C", text()),
    "one unit": f"{HEAD}\n,,(°C)\n{BODY}",
    "a true minus": text().replace("-3", "−3"),
    "another case": text().replace("north,3", " NORTH ,3"),
    **{
        f"gap {mark}": text(gap=mark) for mark in ("NA", "?", "n/a", "-", "#DIV/0!", "null", "None")
    },
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_as_people_save_it(how):
    names = ["site", "t", "T_°C"] if how.startswith("aligned") else NAMES
    assert_is_the_table(read_text(SAVED_AS[how]), names)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, ending):
    (tmp_path / "t.CSV").write_bytes(text().replace("\n", ending).encode(encoding))
    assert_is_the_table(read(tmp_path / "t.CSV"))


def test_no_header():
    assert_is_the_table(read_text(text(names=None)), ["column 1", "column 2", "column 3"])


def test_what_was_skipped_is_said():
    found = read_text("A title\n" + SAVED_AS["units"] + "Total,15,3\n")
    assert found.table["t"].unit == "s"
    assert found.table.notices == (
        "Lines skipped above the table: 1.",
        "Line 3 was read as units.",
        "Skipped as a total: line 9.",
    )


@pytest.mark.parametrize(
    ("content", "names", "expected"),
    [
        ("t;T\n1;28,7\n", ["t", "T"], [["1", "28.7"]]),
        ("T\n28,7\n3,5\n", ["T"], [["28.7"], ["3.5"]]),
        ("1,2\n3,4\n", ["column 1", "column 2"], [["1", "2"], ["3", "4"]]),
        ("x\n1.5\n?\n2.5\n", ["x"], [["1.5"], [""], ["2.5"]]),
        ("a,a\n1,2\n", ["a", "a (2)"], [["1", "2"]]),
        (
            '"x" "y"\n"r1" 1 2\n"r2" 3 4\n',
            ["row names", "x", "y"],
            [["r1", "1", "2"], ["r2", "3", "4"]],
        ),
        ("lab,2001,2002,2003\na,5,1,7\n", ["lab", "2001", "2002", "2003"], [["a", "5", "1", "7"]]),
        (
            'k,v\n"a\nb",5%\n#2,6%\nNone,7%\n',
            ["k", "v"],
            [["a\nb", "5"], ["#2", "6"], ["None", "7"]],
        ),
        ("x,y\n0.000000000000000012345678901,1\n", ["x", "y"], [["1.2345678901e-17", "1"]]),
    ],
)
def test_small_tables(content, names, expected):
    table = read_text(content).table
    assert (table.names, cells(table)) == (names, expected)


def test_a_mostly_empty_column_holds_numbers():
    column = read_text("a,b\n" + "1,\n" * 900 + "2,0.5\n3,1.5\n").table["b"]
    assert (column.kind, list(column.known())) == ("number", [0.5, 1.5])


def test_categories_retyped_as_numbers_keep_their_values():
    column = read_text("a,b\n2,1\n1,1\n", kinds={"A": "category"}).table["a"]
    assert column.labels == ("1", "2")
    assert list(column.as_kind("number").values) == [2, 1]


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y %H:%M"]
)
def test_dates(spelling):
    days = pd.date_range("2024-01-05", periods=20)
    found = read_text("day,y\n" + "".join(f"{day:{spelling}},1\n" for day in days))
    assert found.questions == []
    assert [row[0] for row in cells(found.table)] == [f"{day:%Y-%m-%d}" for day in days]


@pytest.mark.parametrize(
    ("content", "message", "answer", "expected"),
    [
        ("x,y\n1,2\nabout 3,4\n5,6\n", "line 3 has “about 3”", 0, ["1", "", "5"]),
        ("x,y\n1,2\ninf,4\n5,6\n", "line 3 has “inf”", 0, ["1", "", "5"]),
        ("x;y\n1,234;2\n5;6\n", "line 2 has 1,234", 0, ["1.234", "5"]),
        ("x;y\n1,234;2\n5;6\n", "line 2 has 1,234", 1, ["1234", "5"]),
        ("x;y\n6.100;1.5\n3,16;2.5\n", "line 2 has 6.100", 1, ["6.1", "3.16"]),
        ("x,y\n5%,1\n0.06,2\n7%,3\n", "line 3 has “0.06”", 0, ["5", "", "7"]),
        ("a,b\n" + "1,2\n" * 5 + "c,d\n" + "3,4\n" * 9, "two tables", 1, ["3"] * 9),
        (
            "x\n500\n4400\n2000\n" + "9999\n" * 3,
            "9999 appears 3",
            0,
            ["500", "4400", "2000", "", "", ""],
        ),
        ("x,y\n01/02/2024,2\n", "two ways", 1, ["2024-01-02"]),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "Line 3 has fewer cells", 0, ["1", "4", "6"]),
        ("x\n1\n-200\n2\n-200\n3\n", "-200 appears 2 times", 0, ["1", "", "2", "", "3"]),
        ("x\n1\n-200\n2\n-200\n3\n", "--keep=-200", 1, ["1", "-200", "2", "-200", "3"]),
        ("x\n1.5\n9999.0\n2\n3\n", "--missing=9999", 0, ["1.5", "", "2", "3"]),
    ],
)
def test_doubts_name_the_cause_and_can_be_answered(content, message, answer, expected):
    (question,) = read_text(content).questions
    assert message in str(question)
    found = read(Pasted(content), question.answers[answer].applied(Reading()))
    assert found.questions == []
    assert [row[0] for row in cells(found.table)] == expected


@pytest.mark.parametrize(
    "values",
    [
        [0] * 50 + [900, 950, 990, 1000],
        [1, 10, 100, 1000] * 5,
        [-1, 0, 1, 2] * 5,
        [-20, -10, 0, 10, 20] * 4,
        [*range(90, 100)] * 2,
    ],
)
def test_ordinary_extremes_are_no_codes(values):
    assert read(pd.DataFrame({"x": values})).questions == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "Line 3 opens a quotation mark"),
        ('d,x\nA,1\n",2\nB,3\n",4\n', "Line 3 opens a quotation mark"),
        (",".join(["1"] * 2001) + "\n", "limit is 2,000"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(ls.LayerscopeError, match=message):
        read_text(content)


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", limits.Limit(14, "cells"))
    with pytest.raises(ls.LayerscopeError, match="15 cells; the limit is 14"):
        read_text(text())


@pytest.mark.parametrize("separator", [",", ";", "  "])
def test_blocks_of_a_long_file_agree_and_keep_line_numbers(monkeypatch, separator):
    monkeypatch.setattr(blocks, "_BYTES", 500)
    values = np.random.default_rng(0).normal(size=(3000, 2))
    lines = [separator.join(map(repr, row)) for row in values.tolist()]
    lines[1000:1000] = ["", "# a remark"]
    lines[2000] = f"oops{separator}1"
    found = read_text("\n".join([f"a{separator}b", *lines]))
    values[1998] = np.nan, 1
    assert_array_equal([column.values for column in found.table.columns], values.T)
    assert "line 2,002" in found.questions[0].text


def test_an_old_excel_file_with_a_title():
    table = read(Path(__file__).with_name("old-excel.xls")).table
    assert list(table.names) == ["load", "kind", "wear"]
    assert table["wear"].known().tolist() == [2, 6.25]


def test_a_workbook_with_notes_padding_and_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Measured in", 2024])
    sheet = book.create_sheet("data")
    for row in ([], [None, "A title"], *([None, *row] for row in [NAMES, *ROWS])):
        sheet.append(row)
    book.create_sheet("empty")
    book.save(tmp_path / "t.xlsx")
    found = read(tmp_path / "t.xlsx")
    assert_is_the_table(found)
    assert (found.understood.sheet, found.understood.header, found.sheets) == (
        "data",
        3,
        ["Sheet", "data"],
    )
    assert_is_the_table(read(tmp_path / "t.xlsx", Reading(sheet="2", header=3)))
    with pytest.raises(ls.LayerscopeError, match="no sheet “other”"):
        read(tmp_path / "t.xlsx", Reading(sheet="other"))


def test_an_open_document_sheet(tmp_path):
    def cell(value):
        if isinstance(value, str):
            inner = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{inner}</table:table-cell>'
        kind = "" if value is None else f'office:value-type="float" office:value="{value}"'
        return f"<table:table-cell {kind}/>"

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [NAMES, *ROWS]
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="s">{rows}'
            "</table:table></office:document-content>",
        )
    assert_is_the_table(read(tmp_path / "t.ods"))


def test_a_sheet_that_spans_too_much_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ls.LayerscopeError, match="50,000,000"):
        read(tmp_path / "t.xlsx")


def test_a_data_frame():
    assert_is_the_table(read(pd.DataFrame(ROWS, columns=NAMES)))


def test_columns_that_start_unused():
    n, noise = np.arange(30), np.random.default_rng(0).random(30)
    columns = {
        "ID": n * 7,
        "No": n,
        "t": n,
        "y": noise,
        "dy": noise,
        "y_err": noise,
        "delta 15 N": noise,
    }
    columns |= {
        "lab": ["A"] * 30,
        "name": [f"p{i}" for i in n],
        "day": pd.date_range("2024-01-01", periods=30),
    }
    reasons = reasons_unused(read(pd.DataFrame(columns)).table)
    assert [name for name, reason in reasons.items() if not reason] == ["t", "y", "delta 15 N"]
    assert "error bar" in reasons["dy"]


PIECES = st.sampled_from(
    [*'\n\n\n,,;\t "#-.%|\0', "1", "2.5", "3,5", "a", "NA", "1e999", "01/02/2024", "é"]
)


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=40), st.sampled_from([None, 0, 1, 3]))
def test_any_text_gives_a_table_or_a_refusal(pieces, header):
    try:
        table = read_text("".join(pieces), header=header).table
    except ls.LayerscopeError:
        return
    assert {len(column.values) for column in table.columns} == {len(table)}
    assert len(set(table.names)) == len(table.columns)


def test_the_index_and_merged_cells_that_pandas_writes(tmp_path):
    frame = pd.DataFrame({"g": list("aaabbb"), "k": [1, 2, 3] * 2, "y": np.arange(6) ** 0.5})
    assert "row index" in reasons_unused(read_text(frame.to_csv()).table)["column 1"]
    frame.set_index(["g", "k"]).to_excel(tmp_path / "t.xlsx")
    assert [row[0] for row in cells(read(tmp_path / "t.xlsx").table)] == list("aaabbb")


BODY = "".join(f"{n},0.{n % 7}5,0.{n % 5}1,0.{n % 3}2,0.{n % 4}3\n" for n in range(12))


@pytest.mark.parametrize(
    ("head", "names"),
    [
        (",a,a,b,b\n,mean,std,mean,std\ng,,,,\n", ["g", "a mean", "a std", "b mean", "b std"]),
        ("n,a,,b,\n,low,high,low,high\n", ["n", "a low", "a high", "b low", "b high"]),
        ('"TOA5","x","CR1000"\nn,a,b,c,d\nRN,Deg C,%,volts,volts\n,Avg,Smp,Max,Avg\n', [*"nabcd"]),
        ("400,412.5,450,532,633\n", ["400", "412.5", "450", "532", "633"]),
    ],
)
def test_headers_of_several_lines_or_of_numbers(head, names):
    table = read(Pasted(head + BODY)).table
    assert (table.names, len(table)) == (names, 12)
