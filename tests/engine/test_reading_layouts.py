"""A known table, written in random layouts, is read as that table or asked about."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import layerscope as ls
from layerscope.data.reading.options import Reading
from layerscope.data.reading.read import read

NAMES = {
    "utf-8": ["load", "ΔT", "wear_µm", "speed", "x", "y", "Höhe", "flow", "温度", "depth"],
    "utf-8-sig": ["load", "ΔT", "speed", "x", "y", "depth", "mass"],
    "utf-16": ["load", "ΔT", "speed", "x", "y", "сила", "mass"],
    "cp1252": ["Länge", "Größe", "durée", "speed", "x", "y", "mass"],
    "cp1250": ["siła", "ugięcie", "długość", "masa", "x", "y", "czas"],
    "cp1251": ["сила", "ход", "время", "масса", "x", "y", "длина"],
    "cp932": ["温度", "圧力", "サンプル", "時間", "x", "y", "長さ"],
    "gb18030": ["温度", "压力", "时间", "长度", "x", "y", "质量"],
}
PROSE = [
    "Bench report",
    "These readings were taken by the night shift, in 3 runs; see the log.",
    "Please cite us",
    "Date: 2024-03-01",
    "Operator: night shift",
    "Model:   y = b1*(1-exp[-b2*x])  +  e",
    "  b1 =   500   250   2.3894E+02  2.7070E+00",
    "Number of Observations:      14",
    'The 5" probe was used',
    "",
    "-----------------",
]
UNITS = ["m", "s", "kg", "W/m2", "kPa", "mV", "Hz"]
SEPARATORS = [",", ", ", ";", "\t", "|", " ", "    "]


def spellings(rng):
    """Ways to write one column's numbers, each of which keeps two decimals."""
    ways = [
        "{:.2f}".format,
        "{:.8E}".format,
        lambda value: f"{value:.8E}".replace("E+", "D").replace("E", "D"),
        lambda value: f"{value:.2f}".replace("-", "−"),
        lambda value: f"({-value:.2f})" if value < 0 else f"{value:.2f}",
        lambda value: f"{-value:.2f}-" if value < 0 else f"{value:.2f}",
    ]
    return ways[0] if rng.random() < 0.6 else rng.choice(ways)


@dataclass
class Written:
    text: str
    encoding: str
    names: list | None
    columns: list


def written(seed):
    rng = random.Random(seed)
    encoding, separator = rng.choice(list(NAMES)), rng.choice(SEPARATORS)
    width, count = rng.randint(2, 6), rng.choice([3, 4, 5, 8, 12, 40, 300])
    names = rng.sample(NAMES[encoding], width)
    decimal = "," if "," not in separator and rng.random() < 0.3 else "."
    gap = rng.choice(["NA", "?", "***", "nan"] + ([""] if separator.strip(" ") else []))
    columns, texts = [], []
    for place in range(width):
        kind = rng.choice(["real", "real", "real", "whole", "word"]) if place != 1 else "real"
        if kind == "word":
            values = cells = [rng.choice(["oak", "elm", "ash"]) for _ in range(count)]
        elif kind == "whole":
            values = [rng.randint(0, 900) for _ in range(count)]
            cells = list(map(str, values))
        else:
            values = [round(rng.gauss(0, 40), 2) or 0.5 for _ in range(count)]
            spell = spellings(rng)
            if "−" in spell(-1) and not encoding.startswith("utf"):
                spell = "{:.2f}".format
            cells = [spell(value).replace(".", decimal) for value in values]
            if count > 4 and place > 0 and rng.random() < 0.3:
                row = rng.randrange(count)
                values[row], cells[row] = np.nan, gap
        columns.append(values)
        texts.append(cells)

    def line(cells):
        if separator == "    ":
            return "".join(cell.rjust(18) for cell in cells)
        return separator.join(cells)

    sign = rng.choice(["", "", "", "# ", "% "])
    label = "Data:  " if separator == "    " and rng.random() < 0.3 else ""
    header = [sign + label + line(names)]
    if rng.random() < 0.25:
        header.append(sign + line([rng.choice(UNITS) for _ in names]))
    if rng.random() < 0.15:
        header, names = [], None
    preamble = [rng.choice(PROSE) for _ in range(rng.choice([0, 0, 1, 3, 70]))]
    if preamble and not header:  # the last line could not be told from names otherwise
        preamble.append(PROSE[1])
    if sign:
        preamble = [sign + each for each in preamble]
    elif rng.random() < 0.2 and (header or not isinstance(columns[0][0], str)):
        preamble += [line(["Gain", "2"]), line(["Rate", "100"])]
    rows = [line(cells) for cells in zip(*texts, strict=True)]
    for extra in (["# recalibrated"], [""], header):
        if rng.random() < 0.2:
            at = rng.randrange(1, len(rows))
            rows[at:at] = ["\n".join(extra)]
    footer = rng.choice([[], [], [], ["", "Source: our own measurements"], ["End of the run"]])
    text = "\n".join([*preamble, *header, *rows, *footer]) + "\n"
    return Written(text.replace("\n", rng.choice(["\n", "\r\n"])), encoding, names, columns)


def fault_in_reading(case, path):
    path.write_bytes(case.text.encode(case.encoding))
    try:
        found = read(path)
        if not case.encoding.startswith("utf") and found.understood.encoding != case.encoding:
            found = read(path, Reading(encoding=case.encoding))
    except ls.LayerscopeError:
        return "asked"
    if found.questions:
        return "asked"
    table = found.table
    numbered = [f"column {n + 1}" for n in range(len(case.columns))]
    if table.names != (case.names or numbered):
        return f"names {table.names}"
    for column, wanted in zip(table.columns, case.columns, strict=True):
        if isinstance(wanted[0], str):
            same = [column.text(row) for row in range(len(table))] == wanted
        else:
            same = not column.coded and np.array_equal(column.values, wanted, equal_nan=True)
        if not same:
            return f"values of {column.name}"
    return None


@pytest.mark.parametrize("part", range(2))
def test_any_layout_gives_the_table_or_a_question(part, stress, tmp_path):
    seeds = range(part, 20_000 if stress else 300, 2)
    faults = {seed: fault_in_reading(written(seed), tmp_path / "t.txt") for seed in seeds}
    assert {seed: each for seed, each in faults.items() if each not in (None, "asked")} == {}
    assert list(faults.values()).count("asked") < 0.03 * len(seeds)
