"""`layerscope [DATA]`: the window."""

import argparse
from importlib.metadata import version
from pathlib import Path

from layerscope.data.builtin import SETS
from layerscope.data.reading.options import QuestionError
from layerscope.errors import LayerscopeError
from layerscope.lessons.files import is_lesson
from layerscope.opening import NamedSettings, is_built_in, is_model, is_project, open_project
from layerscope.project.worker import PACE
from layerscope.showing import READY
from layerscope_app.cli.launch import open_window
from layerscope_app.cli.main import COMMANDS
from layerscope_app.cli.options import Parser, add_settings, add_spec

_EXAMPLES = """examples:
  layerscope
  layerscope spiral --hidden 8,8 --activation relu --pace max
  layerscope measurements.csv --target strength

other commands, each with its own --help:
""" + "\n".join(f"  layerscope {name:9} {what}" for name, what in COMMANDS.items())
_READ_AT_ONCE = 10 * 2**20
"""A larger table is read behind the window, with progress and Cancel."""


def main(arguments: list[str]) -> int:
    parser = Parser("", "Build, probe and train a neural network, and see inside it.", _EXAMPLES)
    parser.add_argument(
        "data",
        nargs="?",
        metavar="DATA",
        help=f"A table, a project, an ONNX model, a lesson file, or one of {', '.join(SETS)}.",
    )
    parser.add_argument("--version", action="store_true", help="Print the version.")
    parser.add_argument("--handed-over", help=argparse.SUPPRESS)
    add_spec(parser, "pace", PACE)
    add_settings(parser)
    values = parser.values(arguments)
    if values.pop("version", False):
        print(f"layerscope {version('layerscope')}")
        return 0
    if handed := values.pop("handed_over", None):  # by layerscope.show, which then deletes the file
        return open_window(open_project(handed), "watch", shown=lambda: print(READY, flush=True))
    pace, source = values.pop("pace", "watch"), values.pop("data", "circle")
    if is_lesson(source):
        from layerscope.lessons.lesson import load_lesson  # start-up does not need its library

        if values:
            raise LayerscopeError("A lesson brings its own settings, so give it none.")
        lesson = load_lesson(source)
        return open_window(lesson.prepared(), pace, lesson=lesson)
    path = Path(source)
    is_table = path.is_file() and not (
        is_built_in(source) or is_project(source) or is_model(source)
    )
    if not is_table or ("target" in values and path.stat().st_size <= _READ_AT_ONCE):
        try:
            project = open_project(source, **values)
        except QuestionError:
            if not is_table:
                raise
        else:
            return open_window(
                project, pace, path if is_project(source) or is_model(source) else None
            )
    return open_window(
        open_project("circle"), pace, table=(path, NamedSettings.sorted_from(**values))
    )
