"""Questions against a hand calculation, and marking from a file's contents."""

import csv
import io
import math
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerscope.errors import LayerscopeError
from layerscope.lessons.expressions import typed_number
from layerscope.lessons.lesson import load_lesson
from layerscope.lessons.practice import with_new_numbers
from layerscope.opening import open_project
from layerscope.project.lesson_progress import Answer, LessonProgress, Situation
from layerscope.storage.saving import save_project
from layerscope_app.cli.main import main

BY_HAND = """title = "By hand"
[project]
sizes = "2-2-1"
loss = "half-squared"
optimizer = "sgd"
lr = 0.3
layers = [{ W = [[0.5, -0.4], [-0.2, 0.7]], b = [0.3, -0.6] }, { W = [[1.5], [-1.0]], b = [0.2] }]
"""
CIRCLE = 'title = "Circle"\n[project]\ndata = "circle"\nhidden = [4]\nlr = 0.1\n'
GOAL = 'goal = ["validation_accuracy >= 0.9", "parameters <= 20"]'


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


Z1, Z2 = 0.5 * 0.8 - 0.2 * 2 + 0.3, -0.4 * 0.8 + 0.7 * 2 - 0.6
Y = 1.5 * sigmoid(Z1) - sigmoid(Z2) + 0.2
DELTA = (Y - 1) * 1.5 * sigmoid(Z1) * (1 - sigmoid(Z1))


@pytest.fixture
def lesson(tmp_path):
    def write(*asks, head=BY_HAND, text=""):
        steps = [
            f"[[step]]\ntext = '{text}'\n[step.ask]\nquestion = 'Q{number}'\n{ask}\n"
            for number, ask in enumerate(asks)
        ]
        (tmp_path / "own.toml").write_text(head + "".join(steps), "utf-8")
        return load_lesson(tmp_path / "own.toml")

    return write


def at_probe(project):
    return Situation(project, (0.8, 2.0), (1.0,))


def trained(project):
    while project.state.epoch < 30:
        project.trainer.advance(1)
    return at_probe(project)


@pytest.mark.parametrize(
    ("formula", "right"),
    [
        ("z[1,2]", Z2),
        ("y[2, 1]", Y),
        ("slope[1,1]", sigmoid(Z1) * (1 - sigmoid(Z1))),
        ("loss", (Y - 1) ** 2 / 2),
        ("g[1,2]", 1 - Y),
        ("delta[1,1]", DELTA),
        ("dw[1,2,1]", 2 * DELTA),
        ("new_w[1,2,1]", -0.2 - 0.3 * 2 * DELTA),
        ("new_b[2,1]", 0.2 - 0.3 * (Y - 1)),
        ("parameters", 9),
        ("weights[1] * x[2] + exp(b[2,1])", 8 + math.exp(0.2)),
    ],
)
def test_numbers_and_worked_answers_agree_with_a_hand_calculation(lesson, formula, right):
    own = lesson(f'number = "{formula}"')
    question, situation = own.questions[0], at_probe(own.prepared())
    assert question.judge(f"{right:.3f}", situation).right
    assert not question.judge(f"{right + 0.002:.4f}", situation).right
    last = question.worked(situation).rpartition("= ")[2]
    assert typed_number(last) == pytest.approx(right, abs=5e-5)


@pytest.mark.parametrize(
    ("formula", "wrong", "hint"),
    [
        ("z[1,2]", Z2 + 0.6, "forget the bias"),
        ("y[1,2]", sigmoid(Z2 + 0.6), "forget the bias"),
        ("y[1,2]", Z2, "pass through the activation"),
        ("z[1,1]", 0.5 * 0.8 - 0.4 * 2 + 0.3, "transposed"),
        ("y[2,1]", 1.5 * Z1 - Z2 + 0.2, "not its sum z"),
        ("delta[1,1]", (Y - 1) * 1.5, "f′"),
        ("dw[1,2,1]", -2 * DELTA, "sign"),
        ("new_w[1,2,1]", -0.2 + 0.3 * 2 * DELTA, "uphill"),
        ("loss", (Y - 1) ** 2, "factor of 2"),
        ("parameters", 6, "also has a bias"),
        ("parameters", 40, "the lecturer's"),
        ("parameters", 77, "in general"),
    ],
)
def test_the_hint_fits_the_mistake(lesson, formula, wrong, hint):
    own = lesson(
        f'number = "{formula}"\nhint = "in general"\n'
        """mistakes = [{ number = "20 * x[2]", hint = "the lecturer's" }]"""
    )
    outcome = own.questions[0].judge(f"{wrong:.4f}", at_probe(own.prepared()))
    assert not outcome.right
    assert hint in outcome.remark


def test_numbers_are_read_as_people_type_them():
    texts = ("−0,25", " –.25 ", "-1/4", "−25 %", "-2,5e−1")
    assert [typed_number(text) for text in texts] == [-0.25] * 5
    assert (typed_number("1,202"), typed_number("1,202", is_count=True)) == (1.202, 1202)
    for text in ("", "y[2,1]", "nan", "1/0", "1,2,3", "__import__('os')"):
        with pytest.raises(LayerscopeError, match="Type a number"):
            typed_number(text)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        ('number = "y[3,1]"', "has no y"),
        ('number = "y[2,0]"', "has no y"),
        ('number = "y"', r"Write y\[l,j\]"),
        ('number = "open(1)"', "no quantity"),
        ('number = "y[2,1] +"', "is missing"),
        ('number = "1"\nhint = "{{w[1]}}"', "Write w"),
        ('number = "1"\nchoices = ["a", "b"]', "just one"),
        ('choices = ["a", "b"]\nanswer = 3', "from 1 to 2"),
        ('goal = ["parameters"]', "one comparison"),
        ('goal = ["validation_accuracy > 0"]', "no data"),
        ('goal = ["parameters < 3"]\nkeep = ["colour"]', "no setting"),
    ],
)
def test_a_faulty_question_is_refused_when_the_lesson_loads(lesson, ask, message):
    with pytest.raises(LayerscopeError, match=f"Step 1: .*{message}"):
        lesson(ask)


def test_pictures_come_only_from_the_lessons_folder(lesson, tmp_path):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "outside.svg").write_text("<svg/>")
    if os.name == "posix":  # Windows lets only administrators make links
        (inner / "link.svg").symlink_to(tmp_path / "outside.svg")
    (inner / "nested.svg").write_text('<svg><image href="../outside.svg"/></svg>')
    (inner / "notes.txt").write_text("text")
    names = ("../outside.svg", tmp_path / "outside.svg", "link.svg", "nested.svg", "notes.txt")
    for name in (*names, "https://example.invalid/a.png"):
        (inner / "own.toml").write_text(f"{BY_HAND}[[step]]\ntext = '![a]({name})'")
        with pytest.raises(LayerscopeError, match="The picture"):
            load_lesson(inner / "own.toml")
    assert lesson('number = "1"', text="![a](outside.svg)").source.files == {
        "outside.svg": b"<svg/>"
    }


def test_a_goal_counts_only_on_the_lessons_task(lesson):
    own = lesson(f'{GOAL}\nkeep = ["lr"]', 'goal = ["train_loss < 9"]', head=CIRCLE)
    question = own.questions[0]

    def judged(question=question, **changes):
        project = own.prepared(own.contents.project | changes)
        return question.judge("", trained(project))

    assert not question.judge("", at_probe(own.prepared())).right
    assert judged().right
    assert "✗ parameters: 33" in judged(hidden=[8]).remark
    assert "✗ parameters: 34" in judged(ensemble=2).remark
    for changes, message in (
        ({"data": "xor"}, "own data"),
        ({"noise": 0.01}, "own data"),
        ({"split_seed": 5}, "own split"),
        ({"shares": [96, 2, 2]}, "own split"),
        ({"lr": 0.2}, "Learning rate"),
    ):
        with pytest.raises(LayerscopeError, match=message):
            judged(**changes)
    with pytest.raises(LayerscopeError, match="own loss"):
        judged(own.questions[1], loss="mse")


def test_new_numbers_change_the_answer(lesson):
    own = lesson('number = "y[2,1]"', 'number = "parameters"')
    for question, old in zip(own.questions.values(), (Y, 9), strict=True):
        other = with_new_numbers(question, at_probe(own.prepared()), np.random.default_rng(0))
        assert not question.judge(str(old), other).right
        assert question.judge(question.worked(other).rpartition("= ")[2], other).right


def test_marking_works_each_answer_out_again(lesson, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = lesson('number = "parameters"', 'choices = ["=a", "b"]\nanswer = 2', GOAL, head=CIRCLE)
    fresh, good = at_probe(own.prepared()), trained(own.prepared())
    elsewhere = trained(own.prepared(own.contents.project | {"split_seed": 1}))

    def hand_in(name, answers, source=own.source):
        project = replace(own.prepared(), lesson=LessonProgress(source, answers))
        save_project(project, tmp_path / f"{name}.layerscope")

    hand_in(
        "good",
        {
            0: Answer("Q0", "17", fresh, 2),
            1: Answer("Q1", "b", None, 1, worked_seen=True),
            2: Answer("Q2", "", good.kept(), 1),
        },
    )
    # Its own copy of the lesson has another key, which counts for nothing.
    bent = replace(own.source, text=own.source.text.replace("answer = 2", "answer = 1"))
    hand_in("=bad", {1: Answer("Q1", "=a", None, 1), 2: Answer("Q2", "", elsewhere, 1)}, bent)
    hand_in("other", {}, load_lesson("shapes").source)
    save_project(open_project("xor"), tmp_path / "plain.layerscope")
    (tmp_path / "cut.layerscope").write_bytes((tmp_path / "good.layerscope").read_bytes()[:900])
    with (
        zipfile.ZipFile("good.layerscope") as whole,
        zipfile.ZipFile("lacking.layerscope", "w") as part,
    ):
        for name in whole.namelist():
            if name != "lesson/answers/2/parameters.npy":
                part.writestr(name, whole.read(name))
    assert main(["train", "good.layerscope", "--epochs", "1", "--out", "good.layerscope"]) == 0
    assert main(["train", "good.layerscope", "--no-data", "--out", "good.layerscope"]) == 2
    assert "its answers to a lesson" in capsys.readouterr().err

    names = ("good", "=bad", "other", "plain", "cut", "lacking", "absent")
    assert main(["mark", "own.toml", *(f"{name}.layerscope" for name in names)]) == 0
    right, wrong, *rest = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (right["right"], right["questions"], right["step 1 tries"]) == ("3", "3", "2")
    assert [right[f"step {n} worked answer seen"] for n in (1, 2)] == ["no", "yes"]
    assert [wrong[f"step {n}"] for n in (1, 2, 3)] == ["unanswered", "wrong", "wrong"]
    assert (wrong["file"], wrong["step 2 answer"]) == ("'=bad.layerscope", "'=a")
    assert "another version" in wrong["remark"]
    assert "own split" in wrong["remark"]
    assert [row["status"] for row in rest] == ["other lesson", "no lesson", *["unreadable"] * 3]

    Path("class/one").mkdir(parents=True)
    assert main(["mark", "own.toml", "class"]) != 0
    assert "holds no .layerscope file" in capsys.readouterr().err
    Path("good.layerscope").rename("class/one/good.layerscope")
    Path("class/notes.txt").touch()
    assert main(["mark", "own.toml", "class"]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (Path(row["file"]), row["right"]) == (Path("class/one/good.layerscope"), "3")
