"""`layerscope mark`: a row of CSV for each project that was handed in."""

import csv
import sys
from pathlib import Path

from layerscope.errors import LayerscopeError
from layerscope.lessons.lesson import load_lesson
from layerscope.lessons.marking import mark_file
from layerscope.model.prediction import as_text_cell
from layerscope_app.cli.options import Parser
from layerscope_app.words import printable

_EXAMPLES = """examples:
  layerscope mark backpropagation handed-in/*.layerscope > marks.csv
  layerscope mark my-lesson.toml one.layerscope two.layerscope

Each answer is worked out again from the network that was saved with it. That is no guard
against cheating: a file can be copied, and its count of tries edited."""
_FOR_EACH_STEP = ("", " answer", " tries", " worked answer seen")


def main(arguments: list[str]) -> int:
    parser = Parser("mark", "Check the answers in saved lessons, and write CSV.", _EXAMPLES)
    parser.add_argument("lesson", metavar="LESSON", help="A bundled lesson, or a .toml file.")
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="Saved projects.")
    values = parser.values(arguments)
    lesson = load_lesson(values["lesson"])
    if not (questions := lesson.questions):
        raise LayerscopeError(f"“{lesson.contents.title}” asks no question.")
    heads = [f"step {place + 1}{what}" for place in questions for what in _FOR_EACH_STEP]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["file", "status", "right", "questions", *heads, "remark"])
    for path in values["files"]:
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


def _cell(value: object) -> str:
    """On one line, even for a file's name that is not valid text."""
    text = printable(str(value).encode(errors="replace").decode())
    return as_text_cell(" ".join(text.split("\n")))
