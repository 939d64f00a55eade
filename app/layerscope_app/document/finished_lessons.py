"""How far the user has ever got in each bundled lesson. It is remembered between starts."""

from layerscope.lessons.files import lesson_files
from layerscope_app.document.files.preferences import preferences


def best_so_far(name: str) -> tuple[int, int]:
    """The right answers, and the questions. Both are 0 for a lesson that was not begun."""
    saved = preferences()
    right, questions = (str(saved.value(f"lessons/{name}/{key}")) for key in ("right", "questions"))
    return (int(right), int(questions)) if right.isdecimal() and questions.isdecimal() else (0, 0)


def note_answers(file_name: str, right: int, questions: int) -> None:
    for name, path in lesson_files().items():
        if path.name == file_name and right > best_so_far(name)[0]:
            saved = preferences()
            saved.setValue(f"lessons/{name}/right", right)
            saved.setValue(f"lessons/{name}/questions", questions)
