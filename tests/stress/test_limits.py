"""Each stated limit, at its value and just above. The large ones run only with --stress."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.api import planned_sweep
from layerscope.data.reading.read import read
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson


def used(network):
    return ls.Trainer(network, (np.ones((2, network.inputs)), np.ones((2, 1)))).run(1)


def table(path, rows, columns):
    with path.open("w") as file:
        file.write(",".join(f"c{n}" for n in range(columns)) + "\n")
        file.writelines(f"{n % 7}," * (columns - 1) + "1\n" for n in range(rows))
    return read(path)


def kept(count, path):
    project = ls.train("xor", rows=20, epochs=1)
    for _ in range(count):
        project = project.keep()
    ls.save(project, path.with_suffix(".layerscope"))
    return ls.open_project(path.with_suffix(".layerscope"))


def lesson(size, path):
    text = lesson_files()["softmax"].read_bytes()
    path.write_bytes(text + b"#" * (size - len(text)))
    return load_lesson(path)


def line(size, path):
    path.write_text("#" * (size - 1) + "\nx,y\n1,2\n3,4\n", newline="\r\n")
    return read(path)


def categories(count, path):
    frame = pd.DataFrame(
        {"c": pd.Categorical(np.arange(2 * count) % count), "y": np.arange(2.0 * count)}
    )
    return ls.fit(frame, target="y", epochs=1, shares=(100, 0, 0))


def parameters(count, path):
    """(1 + inputs) · 4000 + 4001 · 4000 + 4001, less the cut edges."""
    cuts = [(2, node, 0) for node in range(20_000_001 - count)]
    layers = [ls.Layer(4000), ls.Layer(4000), ls.Layer(1, cuts=cuts)]
    network = ls.Network(997, layers)
    assert network.parameter_count == count
    return used(network)


def signals(count, path):
    rows = -(-count // 4000)  # a network of 4,000 nodes
    x = np.zeros((rows, 1), np.float32)
    return ls.Network(1, [ls.Layer(3998), ls.Layer(1)]).forward(x)


SMALL = {
    "layers": (64, lambda n, _: used(ls.Network(1, [ls.Layer(1, "tanh")] * n))),
    "nodes": (4096, lambda n, _: used(ls.Network(1, [ls.Layer(n), ls.Layer(1)]))),
    "categories": (4096, categories),
    "columns": (2000, lambda n, path: table(path, 3, n)),
    "formula": (1000, lambda n, _: ls.fit("sine", derived=("x" + "+x" * 499).ljust(n), epochs=1)),
    "line": (1_000_000, line),
    "lesson": (200_000, lesson),
    "members": (256, lambda n, _: ls.fit("xor", rows=20, ensemble=n, epochs=1)),
    "terms": (32, lambda n, _: ls.fit("sine", physics=[f"y <= {k}" for k in range(n)], epochs=1)),
    "kept runs": (32, kept),
    "sweep": (10_000, lambda n, _: planned_sweep("xor", {"seed": range(n)})),
}
LARGE = {
    "parameters": (20_000_000, parameters),
    "cells": (50_000_000, lambda n, path: table(path, -(-n // 100), 100)),
    "signals": (250_000_000, signals),
}


@pytest.mark.parametrize("name", [*SMALL, *LARGE])
def test_a_limit_is_allowed_and_one_more_is_refused_by_name(name, tmp_path, stress):
    limit, attempt = (SMALL | LARGE)[name]
    with pytest.raises(ls.LayerscopeError, match=f"{limit:,}"):
        attempt(limit + 1, tmp_path / "file.csv")
    if stress or name in SMALL:
        attempt(limit, tmp_path / "file.csv")


@pytest.mark.parametrize(
    ("name", "limit"), [("m.onnx", 400_000_000), ("m.safetensors", 400_000_000)]
)
def test_an_oversized_model_is_refused_unread(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    with pytest.raises(ls.LayerscopeError, match=f"{limit:,}"):
        ls.load(tmp_path / name)


@pytest.mark.parametrize(
    ("entry", "limit"), [("project.json", 250_000_000), ("x.npy", 2_000_000_000)]
)
def test_a_project_that_unpacks_too_far_is_refused_unread(tmp_path, entry, limit):
    with zipfile.ZipFile(tmp_path / "p.layerscope", "w") as archive:
        archive.writestr(entry, "")
        archive.getinfo(entry).file_size = limit + 1
    with pytest.raises(ls.LayerscopeError, match=f"{limit:,}"):
        ls.load(tmp_path / "p.layerscope")
