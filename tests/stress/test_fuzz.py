"""Seeded mutations of good inputs. Each must give a result or a clear refusal, within caps."""

import csv
import json
import random
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest

import layerscope as ls
from layerscope.data.reading.read import read
from layerscope.experiments.kept_runs import Experiments
from layerscope.lessons.attachments import is_plain_svg
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import lesson_from, load_lesson
from layerscope.lessons.practice import with_new_numbers
from layerscope.project.lesson_progress import Answer, LessonProgress, Situation
from layerscope.setup.description import differing
from layerscope_app.cli.main import main
from layerscope_app.lessons.rich_text import RichText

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
EQUATIONS = [
    ["d(u,x) = -u", "u = 1 at x=0"],
    ["-0.5*d(u,x,2) = k*u", "u = 0 at x=0", "u = 0 at x=1", "d(u,x) = 1 at x=0"],
    ["u = k*exp(-x)", "d((1 + x)*d(u,x),x) + 3*u = 0 at x=1"],
    ["d(u,t) = 0.1*d(u,x,2)", "u = sin(pi*x) at t=0", "u = 0 at x=0, t=0"],
]
OF_EQUATIONS = [
    *"uxk-*/^=,:0",
    " at ",
    " at x=2",
    "*u",
    "*k",
    "*0",
    "/0",
    "/x",
    "^99",
    "e300",
    "e-300",
    "+log(u)",
    "+sqrt(-x)",
    "+d(u,x,4)",
    "pi",
]
QUANTITIES = [
    *("x[1]", "t[1]", "z[1,2]", "y[2,1]", "slope[1,1]", "w[1,1,2]", "b[2,1]", "loss", "g[1,1]"),
    *("delta[1,2]", "dw[1,1,1]", "db[2,1]", "new_w[2,1,1]", "new_b[1,1]", "rate", "parameters"),
    *("weights[1]", "biases", "nodes[0]", "layers", "epochs", "dead_nodes", "train_loss"),
    *("validation_accuracy", "train_r2", "validation_rmse", "constant[1]"),
]
OF_QUANTITIES = [*"0123-,[]/*^ ", "99", "/0", "e308", "+loss", "log(", "%"]
STARTS = [
    'sizes = "2-2-1"',
    'data = "xor"\nrows = 20\nhidden = [2]\nensemble = 2\noptimizer = "lbfgs"',
    'data = "penguins"\nhidden = [2]\nactivation = "relu"\ndropout = 0.2',
    'data = "sine"\nrows = 12\nhidden = [2]\nphysics = "y = k*sin(x)"\nconstant = "k"',
]
LESSON = """title = "Own"
[project]
data = "line.csv"
target = "y"
hidden = [2]
[[step]]
text = "![a dot](dot.svg) $x^2$"
ask = { question = "With {{x[1]}}?", number = "dw[1,1,1]", new_numbers = true }
[[step]]
text = "Pick."
ask = { question = "Which?", choices = ["a", "b"], answer = 2 }
[[step]]
text = "Fit."
ask = { question = "Fit it.", goal = ["train_r2 >= 0.9"], keep = ["hidden"] }
"""
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'
TEXT = r"""*A* node: $z = \sum_i w_i x_i$ ![a dot](dot.svg) `code`

$$\left(\frac{\partial C}{\partial w}\right)^2 = \sqrt{\begin{pmatrix}1&2\end{pmatrix}}$$
- <b>one</b>"""
OF_TEXT = [*"$\\{}^_&![]()`*|#\n\ufffc\0😀", "$$", r"\left(", r"\frac", r"\hspace{1e9em}", "\\\\"]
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

    pd.Series(["text"])  # Arrow reserves a gigabyte of addresses at its first use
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


def damaged(path, trials):
    """Leaves another damaged version of the project at its path for each trial."""
    whole, odd_bytes = path.read_bytes(), [bytes([n]) for n in (0, 1, 57, 127, 255)]
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for rng in trials:
        changed = dict(parts)
        if (how := rng.random()) < 0.8:
            tree = json.loads(parts["project.json"])
            mutate_tree(rng, tree["lesson"] if tree.get("lesson") and how < 0.6 else tree)
            changed["project.json"] = json.dumps(tree)
        else:
            changed[name] = mutated(rng, parts[name := rng.choice(list(parts))], odd_bytes)
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in changed.items():
                archive.writestr(name, content)
        if how > 0.9:
            path.write_bytes(mutated(rng, whole, odd_bytes))
        yield rng


def at_a_typical_probe(project):
    setup = project.setup
    target = np.eye(1, setup.graph.outputs)[0]
    return Situation(project, tuple(setup.preparation.typical.tolist()), tuple(target.tolist()))


def test_tables(trials, tmp_path):
    path, opened = tmp_path / "t.csv", 0
    for rng in trials(100):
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
    for rng in trials(80):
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
    opened = 0
    for _ in damaged(path, trials(150)):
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


def test_equations(trials):
    table, solved = pd.DataFrame({"x": np.arange(8) / 7, "u": np.exp(-np.arange(8) / 7)}), 0
    for rng in trials(30):
        terms = rng.choice(EQUATIONS)
        texts = {
            "physics": list(terms),
            "range": ["x=0:1", "t=0:1"] if "t=0" in terms[1] else ["x=0:1"],
            "constant": [rng.choice(["k", "k=3"])] if "k" in terms[0] else [],
        }
        changed = texts[rng.choice(["physics", *filter(texts.get, texts)])]
        text = changed[place := rng.randrange(len(changed))]
        cut = rng.choice([len(text), rng.randrange(len(text))])
        inserted = text[:cut] + rng.choice(OF_EQUATIONS) + text[cut:]
        changed[place] = mutated(rng, text, OF_EQUATIONS) if rng.random() < 0.3 else inserted
        settings = texts | {"hidden": [3], "epochs": 2, "ensemble": rng.choice([1, 1, 2])}
        settings["optimizer"] = rng.choice(["lm", "lm", "adam", "lbfgs"])
        with suppress(ls.LayerscopeError):
            if rng.random() < 0.5:
                project = ls.solve("u", **settings)
            else:
                project = ls.train(table[: rng.choice([1, 3, 8])], target="u", **settings)
            assert np.isfinite(project.model.network.parameters).all()
            solved += 1
            if rng.random() < 0.3:
                json.dumps(ls.verdict(project).as_values(), allow_nan=False)
    assert solved


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("with_rows", [False, True])
def test_projects_with_constants(trials, tmp_path, with_rows):
    settings = {"hidden": [3], "epochs": 4, "constant": "k=1", "range": "x=0:1"}
    settings["physics"] = ["d(y,x) = k*y", "y = 1 at x=0", "y = 2 at x=1"]
    project = ls.train("sine", rows=12, **settings) if with_rows else ls.solve("y", **settings)
    ls.save(project.keep(), path := tmp_path / "p.layerscope")
    opened = 0
    for rng in damaged(path, trials(40)):
        with suppress(ls.LayerscopeError):
            found = ls.open_project(path)
            opened += 1
            found.model.predict([[0.5]])
            ls.save(found, tmp_path / "again.layerscope")
            rng.choice([found, found.rewound(1)]).trainer.run(1)
            if rng.random() < 0.05:
                ls.verdict(found)
    assert opened


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_handed_in_projects(trials, tmp_path, capsys):
    (tmp_path / "line.csv").write_text("x,y\n" + "".join(f"{n},{n / 3}\n" for n in range(20)))
    (tmp_path / "dot.svg").write_text(PICTURE)
    (own := tmp_path / "own.toml").write_text(LESSON)
    lesson = load_lesson(own)
    situation = replace(at_a_typical_probe(project := lesson.prepared()), row=2)
    answers = {
        place: Answer(question.ask.question, "b" if place else "0.5", situation, tries=1)
        for place, question in lesson.questions.items()
    }
    progress = LessonProgress(lesson.source, answers, before_practice=situation)
    ls.save(replace(project, lesson=progress), path := tmp_path / "p.layerscope")
    statuses = set()
    for _ in damaged(path, trials(50)):
        assert main(["mark", str(own), str(path)]) == 0
        (row,) = csv.DictReader(capsys.readouterr().out.splitlines())
        statuses.add(row["status"])
        with suppress(ls.LayerscopeError):
            if progress := ls.open_project(path).lesson:
                lesson_from(progress.source)
    assert statuses >= {"marked", "unreadable"}


def test_questions(trials, tmp_path):
    path, asked = tmp_path / "l.toml", 0
    for rng in trials(80):
        formula, other, given = (
            mutated(rng, text, OF_QUANTITIES) if rng.random() < 0.3 else text
            for text in (*rng.choices(QUANTITIES, k=2), "-1,25")
        )
        ask = rng.choice(
            [
                f"number = '{formula}'\nnew_numbers = true",
                f"number = '{formula}'\nmistakes = [{{ number = '{other}', hint = 'No.' }}]",
                f"goal = ['{formula} >= {other}']\nworked = '{{{{{other}}}}}'",
            ]
        )
        step = f"[[step]]\ntext = 'T'\n[step.ask]\nquestion = 'Q'\n{ask}"
        path.write_text(f"title = 'T'\n[project]\n{rng.choice(STARTS)}\n{step}", "utf-8")
        with suppress(ls.LayerscopeError):
            lesson = load_lesson(path)
            question, situation = lesson.questions[0], at_a_typical_probe(lesson.prepared())
            asked += 1
            if question.ask.new_numbers:
                numbers = np.random.default_rng(rng.randrange(99))
                situation = with_new_numbers(question, situation, numbers)
            question.worked(situation)
            question.judge(given, situation)
    assert asked


def test_texts_and_pictures(trials, qapp):
    for rng in trials(10):
        picture = mutated(rng, PICTURE, [*"0-9e.%", "e9"]) if rng.random() < 0.3 else PICTURE
        files = {"dot.svg": picture.encode()} if is_plain_svg(picture.encode()) else {}
        text = RichText(mutated(rng, TEXT, OF_TEXT), files)
        assert 0 < text.heightForWidth(240) < 100_000


def test_lessons(trials, tmp_path):
    texts = [path.read_text("utf-8") for path in lesson_files().values()]
    spelled = [*map(json.dumps, VALUES[1:]), "nan", "inf", "[[1, 2], [3]]", '"../x"']
    path, opened = tmp_path / "l.toml", 0
    for rng in trials(50):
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
    for rng in trials(250):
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
