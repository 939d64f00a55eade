"""`layerscope mark`: a row of CSV for each project that was handed in."""

import csv
import sys
from pathlib import Path

from layerscope.errors import LayerscopeError
from layerscope.lessons.lesson import load_lesson
from layerscope.lessons.marking import mark_file
from layerscope.model.prediction import as_text_cell
from layerscope.opening import ENDING, is_project
from layerscope_app.cli.options import Parser
from layerscope_app.words import printable

_EXAMPLES = """examples:
  layerscope mark backpropagation handed-in > marks.csv
  layerscope mark my-lesson.toml one.layerscope two.layerscope

Each answer is worked out again from the network that was saved with it. That is no guard
against cheating: a file can be copied, and its count of tries edited."""
_FOR_EACH_STEP = ("", " answer", " tries", " worked answer seen")


def main(arguments: list[str]) -> int:
    parser = Parser("mark", "Check the answers in saved lessons, and write CSV.", _EXAMPLES)
    parser.add_argument("lesson", metavar="LESSON", help="A bundled lesson, or a .toml file.")
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="Saved projects, or folders of them."
    )
    values = parser.values(arguments)
    lesson = load_lesson(values["lesson"])
    if not (questions := lesson.questions):
        raise LayerscopeError(f"“{lesson.contents.title}” asks no question.")
    paths = [path for given in values["files"] for path in _projects_at(given)]
    heads = [f"step {place + 1}{what}" for place in questions for what in _FOR_EACH_STEP]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["file", "status", "right", "questions", *heads, "remark"])
    for path in paths:
        marks = mark_file(lesson, path)
        cells: list[object] = [path, marks.status]
        if marks.by_step:
            cells += [marks.right, len(questions)]
        else:
            cells += ["", len(questions), *("" for _ in heads)]
        for mark in marks.by_step.values():
            answer = mark.answer
            seen = "yes" if answer.worked_seen else "no"
            cells += [mark.result, answer.given, answer.tries, seen]
        writer.writerow(_cell(each) for each in (*cells, marks.remark))
    return 0


def _projects_at(path: Path) -> list[Path]:
    """Course platforms give each student a folder, and Windows' shells do not expand a *."""
    if not path.is_dir():
        return [path]
    if found := sorted(each for each in path.rglob("*") if is_project(each)):
        return found
    raise LayerscopeError(f"The folder {path} holds no {ENDING} file.")


def _cell(value: object) -> str:
    """On one line, even for a file's name that is not valid text."""
    text = printable(str(value).encode(errors="replace").decode())
    return as_text_cell(" ".join(text.split("\n")))
