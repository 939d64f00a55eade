"""The Lessons menu."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from layerscope.lessons.files import lesson_files
from layerscope_app.controls.widgets import menu_item
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.files.commands import FileCommands


def lessons_menu(document: Document, lesson_player: LessonPlayer, files: FileCommands) -> QMenu:
    def load(name: str | Path) -> None:
        from layerscope.lessons.lesson import load_lesson  # start-up does not need its library

        document.jobs.start(
            "data", "Opening the lesson", lambda _: load_lesson(name), lesson_player.open
        )

    def choose(name: str | Path) -> None:
        """Between lessons there is no question, since Undo leads back."""
        if lesson_player.lesson:
            load(name)
        else:
            files.replacing(partial(load, name))

    menu = QMenu("&Lessons")
    for number, name in enumerate(lesson_files(), 1):
        words = name.capitalize().replace("relus", "ReLUs").replace("-", " ")
        menu_item(menu, f"{number}.  {words}", partial(choose, name))
    menu.addSeparator()
    menu_item(
        menu,
        "Open a lesson file…",
        lambda: files.ask_for_file("Open a lesson", "Lessons (*.toml)", choose),
    )
    return menu
