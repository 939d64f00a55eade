"""`layerscope lesson`: open a lesson, or list them."""

from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import load_lesson
from layerscope_app.cli.launch import open_window
from layerscope_app.cli.options import Parser

_EXAMPLES = """examples:
  layerscope lesson
  layerscope lesson overfitting
  layerscope lesson my-lesson.toml"""


def main(arguments: list[str]) -> int:
    parser = Parser("lesson", "Open a lesson. Without a name, list the bundled ones.", _EXAMPLES)
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="A bundled lesson, or a .toml file."
    )
    name = parser.values(arguments).get("name")
    if name is None:
        print("\n".join(lesson_files()))
        return 0
    lesson = load_lesson(name)
    return open_window(lesson.prepared(), "watch", lesson=lesson)
