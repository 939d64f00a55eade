"""The Lessons menu."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from layerscope.lessons.files import LESSON_ENDING, lesson_files
from layerscope_app.controls.widgets import menu_item
from layerscope_app.document.document import Document
from layerscope_app.document.finished_lessons import best_so_far
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.files.commands import FileCommands

_TITLES = {
    "dying-relus": "Dying ReLUs",
    "thirteen-parameters": "2-3-1, all sigmoid",  # its name answers its first question
}


def lessons_menu(document: Document, lesson_player: LessonPlayer, files: FileCommands) -> QMenu:
    def load(name: str | Path) -> None:
        from layerscope.lessons.lesson import load_lesson  # start-up does not need its library

        document.jobs.start(
            "data", "Opening the lesson", lambda _: load_lesson(name), lesson_player.open
        )

    def choose(name: str | Path) -> None:
        """Between lessons it asks only about answers, since Undo leads back."""
        if lesson_player.lesson and not (document.lesson and document.lesson.answers):
            load(name)
        else:
            files.replacing(partial(load, name))

    files.lesson_chosen.connect(choose)
    menu = QMenu("&Lessons")
    items = {name: menu_item(menu, name, partial(choose, name)) for name in lesson_files()}
    menu.addSeparator()
    go_on = menu_item(menu, "Go on with this project's lesson", lesson_player.resume)

    def refresh() -> None:
        for number, (name, item) in enumerate(items.items(), 1):
            item.setText(f"{number}.  {_title(name)}{_standing(name)}")
        offer_to_go_on()

    def offer_to_go_on() -> None:
        go_on.setVisible(document.lesson is not None and lesson_player.lesson is None)

    menu.aboutToShow.connect(refresh)
    lesson_player.changed.connect(offer_to_go_on)  # it may change while the menu is open
    refresh()
    menu_item(
        menu,
        "Open a lesson file…",
        lambda: files.ask_for_file("Open a lesson", f"Lessons (*{LESSON_ENDING})", choose),
    )
    return menu


def _title(name: str) -> str:
    return _TITLES.get(name) or name.capitalize().replace("-", " ")


def _standing(name: str) -> str:
    """After a tab, a menu sets text in a column at its right."""
    right, questions = best_so_far(name)
    if not right:
        return ""
    return "\t✓ done" if right >= questions else f"\t{right} of {questions}"
