"""The tour: a bundled lesson, which the first start offers once."""

from collections.abc import Callable

from layerscope_app.document.document import Document
from layerscope_app.document.files.preferences import preferences
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.document.notices import Notice
from layerscope_app.files.commands import FileCommands
from layerscope_resources import FOLDER

TOUR = FOLDER / "tour.toml"


def take_tour(document: Document, lesson_player: LessonPlayer, files: FileCommands) -> None:
    def load() -> None:
        from layerscope.lessons.lesson import load_lesson  # start-up does not need its library

        document.notices.clear("tour")
        document.jobs.start(
            "data", "Opening the tour", lambda _: load_lesson(TOUR), lesson_player.open
        )

    files.replacing(load)


def offer_tour_once(document: Document, take: Callable[[], None]) -> None:
    """The offer goes away by itself once the user trains or opens something else."""
    saved = preferences()
    if saved.value("tour offered", False, bool):
        return
    saved.setValue("tour offered", True)
    text = "New here? A tour takes one minute. It is also under Help."
    document.notices.post("tour", Notice(text, mends=(("Take the tour", take),)))
    for signal in (document.connection.about_to_train, document.replaced):
        signal.connect(lambda: document.notices.clear("tour"))
