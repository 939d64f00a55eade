"""Seeded mutations of good inputs. Each must give a result or a clear refusal, within caps."""

import json
import random
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest

import layerscope as ls
from layerscope.data.reading.read import read
from layerscope.experiments.kept_runs import Experiments
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope.setup.description import differing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
MEMORY = 2**30
TABLES = [
    "x,y,kind\n" + "".join(f"{n / 7:.3f},{n * n},{'ab'[n % 2]}\n" for n in range(30)),
    'Title\n\nt;T;"when"\ns;K;\n'
    + "".join(f"{n};28,{n};0{n % 9 + 1}.02.2024\n" for n in range(20)),
    "# a  b  c\n" + "".join(f"{n:4} {n * 1e3:9.2e}  {'' if n % 5 else '?'}\n" for n in range(20)),
]
PIECES = [*"\n\r\t,;\"'#% .-+e0123456789()[]=*/^<>\0é", "NA", "1e999", "\n\n", "inf", "2024-13-45"]
WORDS = [
    *"xty()+-*/^=<>,' ",
    "d(",
    "d(x,t)",
    "d(y,t,2)",
    "sin(",
    "log(",
    "sqrt(",
    "1e308",
    "0",
    "2.5",
    ">=",
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    10**6,
    2**63,
    1e308,
    -0.5,
    "",
    "x",
    "softmax",
    [],
    [0],
    {},
    [[]],
]


@pytest.fixture
def trials(stress):
    """Seeded generators, under a cap on the memory beyond what is in use now."""
    import resource

    old = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + MEMORY, old[1]))
    yield lambda count: map(random.Random, range(count * (60 if stress else 1)))
    resource.setrlimit(resource.RLIMIT_AS, old)


def mutated(rng, text, pieces=PIECES):
    for _ in range(rng.choice([1, 1, 2, 4, 20])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 40])
        new = rng.choice([rng.choice(pieces), text[:0], text[start:end] * rng.choice([2, 50])])
        text = text[:start] + new + text[end:]
    return text


def mutate_tree(rng, tree):
    while True:
        key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
        if not (isinstance(tree[key], dict | list) and tree[key] and rng.random() < 0.93):
            break
        tree = tree[key]
    tree.pop(key) if rng.random() < 0.15 else tree.__setitem__(key, rng.choice(VALUES))


def test_tables(trials, tmp_path):
    path, opened = tmp_path / "t.csv", 0
    for rng in trials(150):
        path.write_bytes(mutated(rng, rng.choice(TABLES)).encode(rng.choice(["utf-8", "cp1252"])))
        with suppress(ls.LayerscopeError):
            table = read(path).table
            assert {len(column.values) for column in table.columns} == {len(table)}
            opened += 1
            ls.fit(path, target=2, epochs=1).predict(path)
    assert opened


def test_formulas(trials):
    table, opened = (
        pd.DataFrame({"t": range(12), "x": np.arange(12) ** 2, "y": np.cos(range(12))}),
        0,
    )
    for rng in trials(150):
        law = mutated(rng, rng.choice(["d(x,t,2) + 4*sin(y) = t^2", "0 <= x/y <= exp(-t)"]), WORDS)
        with suppress(ls.LayerscopeError):
            model = ls.fit(table, target=["x", "y"], physics=law, epochs=2)
            assert np.isfinite(model.network.parameters).all()
            opened += 1
        with suppress(ls.LayerscopeError):
            ls.fit(table, target="y", derived=law.partition("=")[2], epochs=1)
    assert opened


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_projects(trials, tmp_path):
    project = ls.train(
        "sine", rows=40, epochs=2, ensemble=2, interval=50, physics="d(y,x) >= 0"
    ).keep()
    sweep = ls.sweep(project, {"lr": [0.1, 0.2]}, jobs=1, epochs=1)
    experiments = Experiments(project.experiments.runs, sweep)
    ls.save(
        ls.Project(project.setup, project.state, project.start, experiments),
        path := tmp_path / "p.layerscope",
    )
    with zipfile.ZipFile(path) as archive:
        whole, parts, opened = (
            path.read_bytes(),
            {n: archive.read(n) for n in archive.namelist()},
            0,
        )
    for rng in trials(300):
        changed, odd_bytes = dict(parts), [bytes([n]) for n in (0, 1, 57, 127, 255)]
        if (how := rng.random()) < 0.8:
            mutate_tree(rng, tree := json.loads(parts["project.json"]))
            changed["project.json"] = json.dumps(tree)
        else:
            changed[name] = mutated(rng, parts[name := rng.choice(list(parts))], odd_bytes)
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in changed.items():
                archive.writestr(name, content)
        if how > 0.9:
            path.write_bytes(mutated(rng, whole, odd_bytes))
        with suppress(ls.LayerscopeError):
            found = ls.open_project(path)
            opened += 1
            differing([found.setup, *(run.setup for run in found.experiments.runs)])
            if sweep := found.experiments.sweep:
                [sweep.setup_at(row.values) for row in sweep.rows if row.status]
            found.model.predict(pd.DataFrame({"x": [0.5]}))
            found.rewound(1).trainer.run(1)
            ls.save(found, tmp_path / "again.layerscope")
    assert opened


def test_lessons(trials, tmp_path):
    texts = [path.read_text("utf-8") for path in lesson_files().values()]
    spelled = [*map(json.dumps, VALUES[1:]), "nan", "inf", "[[1, 2], [3]]", '"../x"']
    path, opened = tmp_path / "l.toml", 0
    for rng in trials(100):
        lines = rng.choice(texts).splitlines()
        place = rng.choice([n for n, line in enumerate(lines) if " = " in line])
        *before, last = lines[place].split(" = ", rng.randint(1, 4))
        rest = last[min((last.index(end) for end in ",}" if end in last), default=len(last)) :]
        lines[place] = " = ".join([*before, rng.choice(spelled) + rest * (len(before) > 1)])
        text = "\n".join(lines)
        path.write_text(mutated(rng, text) if rng.random() < 0.2 else text, "utf-8")
        with suppress(ls.LayerscopeError):
            load_lesson(path).prepared()
            opened += 1
    assert opened


def test_onnx_graphs(trials, tmp_path):
    layers = [ls.Layer(3, "gelu"), ls.Layer(3, "elu"), ls.Layer(2, "softmax", skips=[0])]
    ls.export(ls.Network(3, layers), path := tmp_path / "m.onnx")
    carded, opened = onnx.load(path), 0
    operators = [schema.name for schema in onnx.defs.get_all_schemas()]
    operators += [node.op_type for node in carded.graph.node] * 10
    for rng in trials(400):
        proto = onnx.load_from_string(carded.SerializeToString())
        graph = proto.graph
        names = [x.name for x in graph.initializer] + [node.output[0] for node in graph.node]
        for _ in range(rng.choice([1, 1, 3])):
            node, tensor, how = (
                rng.choice(graph.node),
                rng.choice(graph.initializer),
                rng.randrange(6),
            )
            if how == 0:
                node.op_type = rng.choice(operators)
            elif how == 1:
                node.input[rng.randrange(len(node.input))] = rng.choice(names)
            elif how == 2:
                name = rng.choice(["axis", "alpha", "transA", "to", "perm", "value"])
                node.attribute.append(
                    onnx.helper.make_attribute(name, rng.choice([0, 1, -2, 0.5, "x"]))
                )
            elif how == 3:
                tensor.dims[:] = rng.choice(
                    [tensor.dims[::-1], [*tensor.dims, 1], [0], [2**40], [-1]]
                )
            elif how == 4:
                graph.input[0].type.tensor_type.shape.dim[rng.randrange(2)].dim_value = rng.choice(
                    [0, 1, 3, 2**40]
                )
            else:
                graph.output[0].name = rng.choice(names)
        content = proto.SerializeToString()
        path.write_bytes(
            mutated(rng, content, [b"\0", b"\xff", b"9"]) if rng.random() < 0.2 else content
        )
        with suppress(ls.LayerscopeError):
            model = ls.load(path)
            opened += 1
            assert_same_as_onnxruntime(model, path)
    assert opened


def assert_same_as_onnxruntime(model, path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(str(path), options)
        (given,) = session.get_inputs()
        shape = [size if isinstance(size, int) and size else 3 for size in given.shape]
        x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
        theirs = session.run(None, {given.name: x})[0]
    except Exception:  # it is stricter about what is valid
        return
    if np.isfinite(theirs).all():
        ours = model.outputs(x.reshape(len(x), -1).astype(float))
        np.testing.assert_allclose(ours.ravel(), theirs.ravel(), rtol=1e-4, atol=1e-4)
