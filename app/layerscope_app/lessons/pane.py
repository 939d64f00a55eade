"""The step of the open lesson, at the top of the sidebar."""

import re
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from layerscope_app.controls.widgets import Slot, button, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.lessons.figures import figure_for
from layerscope_app.plots.results import Results
from layerscope_app.theme.look import look


class LessonPane(Slot):
    def __init__(self, document: Document, lesson_player: LessonPlayer, results: Results) -> None:
        super().__init__()
        self._document, self._lesson_player, self._results = document, lesson_player, results
        self._figure: object = None
        lesson_player.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        lesson_player = self._lesson_player
        self.setVisible(lesson_player.lesson is not None)
        if self._figure != (lesson_player.figure, id(lesson_player.lesson)):
            self._figure = lesson_player.figure, id(lesson_player.lesson)
            self._results.show_figure(figure_for(self._document, lesson_player))
        if lesson_player.lesson is None:
            return
        step, count = lesson_player.step, len(lesson_player.lesson.contents.step)
        title = label(lesson_player.lesson.contents.title, "heading", wrap=True)
        head = row(
            title,
            button(
                "×",
                "Close the lesson. The network stays.",
                lesson_player.close,
                "small",
                "Close the lesson",
            ),
        )
        back = button(
            "‹",
            "The step before.",
            partial(lesson_player.go_to, lesson_player.place - 1),
            "small",
            "Previous step",
        )
        forward = button(
            "Next ›",
            "The next step.",
            partial(lesson_player.go_to, lesson_player.place + 1),
            "primary",
            "Next step",
        )
        back.setEnabled(lesson_player.place > 0)
        forward.setEnabled(lesson_player.place < count - 1)
        do_it = button("Do it for me", "Carry out this step.", lesson_player.act)
        frame = QFrame()
        frame.setProperty("role", "notice")
        words = [_unbroken(text) for text in (step.text, step.do, step.notice)]
        frame.setLayout(
            column(
                head,
                row(
                    do_it,
                    None,
                    label(f"{lesson_player.place + 1}/{count}", "note"),
                    back,
                    forward,
                    spacing=4,
                ),  # above the text, so that they stay put from step to step
                label(words[0], wrap=True),
                label("Do", "heading"),
                label(words[1], wrap=True),
                label("Notice", "heading"),
                label(words[2], wrap=True),
                margin=10,
                spacing=4,
            )
        )
        frame.setMinimumWidth(look.px(280))
        do_it.setVisible(step.action is not None)
        self.fill(frame)
        frame.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        (forward if forward.isEnabled() else frame).setFocus()


def _unbroken(text: str) -> str:
    """One paragraph, in which a line never ends in the middle of a formula's term."""
    joined = re.sub(r" ([−×/≈=←]) ", "\u00a0\\1\u00a0", " ".join(text.split()))
    return re.sub(r"(?<=\S)/(?=\S)", "/\u2060", joined)
