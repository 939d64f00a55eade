"""The step of the open lesson, at the top of the sidebar."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QPushButton, QScrollArea, QWidget

from layerscope_app.controls.widgets import Slot, button, column, holding, label, row, scrolling
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.plots.results import Results
from layerscope_app.theme.look import look

if TYPE_CHECKING:  # start-up has no lesson, so these are imported when one opens
    from layerscope_app.lessons.question_box import QuestionBox
    from layerscope_app.lessons.rich_text import RichText


class LessonPane(Slot):
    def __init__(self, document: Document, lesson_player: LessonPlayer, results: Results) -> None:
        super().__init__()
        self._document, self._lesson_player, self._results = document, lesson_player, results
        self._figure: object = None
        self._notice: QWidget | None = None
        self._question: QuestionBox | None = None
        self._result: QLabel | None = None
        self._head: QWidget | None = None
        self._body: QScrollArea | None = None
        self._live: list[tuple[RichText, str]] = []
        """The texts that quote the network's numbers."""
        self._fill_soon = QTimer(self, singleShot=True, interval=100)
        self._fill_soon.timeout.connect(self._fill_in)
        self._scroll_soon = QTimer(self, singleShot=True, interval=30)  # after the new layout
        self._scroll_soon.timeout.connect(self._scroll_to_reply)
        lesson_player.changed.connect(self._refresh)
        lesson_player.shown.connect(self._focus_question)
        lesson_player.answering.changed.connect(self._show_notice)
        lesson_player.answering.changed.connect(self._show_result)
        document.frame.connect(self._follow_network)
        document.probe.moved.connect(self._follow_network)
        self._refresh()

    def hasHeightForWidth(self) -> bool:
        """It can do with less than `heightForWidth`, since its text scrolls."""
        return False

    def heightForWidth(self, width: int) -> int:
        if not (self._head and self._body and (text := self._body.widget())):
            return 0
        # Room for the scroll bar, or it would make the text taller and so never go away.
        narrower = width - self._body.verticalScrollBar().sizeHint().width()
        return self._head.heightForWidth(width) + text.heightForWidth(narrower)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A scroll area does not pass on that its content has grown."""
        if event.type() == QEvent.Type.LayoutRequest:
            QCoreApplication.postEvent(self, QEvent(QEvent.Type.LayoutRequest))
        return False

    def _refresh(self) -> None:
        lesson_player = self._lesson_player
        self.setVisible(lesson_player.lesson is not None)
        if self._figure != (lesson_player.figure, id(lesson_player.lesson)):
            self._figure = lesson_player.figure, id(lesson_player.lesson)
            self._results.show_figure(self._make_figure())
        self._live, self._notice, self._question, self._result = [], None, None, None
        if lesson_player.lesson is None:
            return
        step = lesson_player.step
        close = button(
            "×",
            "Close the lesson. The network and your answers stay.",
            lesson_player.close,
            "small",
            "Close the lesson",
        )
        head = row(label(lesson_player.lesson.contents.title, "heading", wrap=True), close)
        buttons, forward = self._buttons()
        self._head = holding(column(head, buttons, spacing=4))  # it stays put as the text scrolls
        self._head.setContentsMargins(10, 10, 10, 6)
        layout = column(self._rich(step.text), spacing=6)
        layout.setContentsMargins(10, 0, 10, 10)
        if step.do:
            layout.addWidget(self._section("Do", self._rich(step.do)))
        if step.ask:
            from layerscope_app.lessons.question_box import QuestionBox

            self._question = QuestionBox(lesson_player.answering, self._rich)
            self._question.replied.connect(self._scroll_soon.start)
            layout.addWidget(self._section("Question", self._question))
        if step.notice:
            self._notice = self._section("Notice", self._rich(step.notice))
            layout.addWidget(self._notice)
        lesson = lesson_player.lesson
        if lesson.questions and lesson_player.place == len(lesson.contents.step) - 1:
            self._result = label(wrap=True)
            layout.addWidget(self._section("Your result", self._result))
        layout.addStretch()
        self._body = scrolling(text := holding(layout))
        self._body.setMinimumHeight(1)
        for part in (text, self._body.viewport()):
            part.setAutoFillBackground(False)
        text.installEventFilter(self)
        frame = QFrame()
        frame.setProperty("role", "notice")
        frame.setLayout(column(self._head, self._body, spacing=0))
        frame.setMinimumWidth(look.px(280))
        self._show_notice()
        self._show_result()
        self.fill(frame)
        frame.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        (forward if forward.isEnabled() else frame).setFocus()
        self._focus_question()

    def _focus_question(self) -> None:
        """Again once the step is shown, since a view that takes the centre takes the focus."""
        if self._question and self._lesson_player.answering.is_open:
            self._question.setFocus()

    def _make_figure(self) -> QWidget | None:
        if self._lesson_player.lesson is None:
            return None
        from layerscope_app.lessons.figures import figure_for

        return figure_for(self._document, self._lesson_player)

    def _buttons(self) -> tuple[QLayout, QPushButton]:
        """Their row, and the one for the next step."""
        lesson_player, place = self._lesson_player, self._lesson_player.place
        assert lesson_player.lesson
        count, go_to = len(lesson_player.lesson.contents.step), lesson_player.go_to
        back = button("‹", "The step before.", partial(go_to, place - 1), "small", "Previous step")
        forward = button(
            "Next ›", "The next step.", partial(go_to, place + 1), "primary", "Next step"
        )
        back.setEnabled(place > 0)
        forward.setEnabled(place < count - 1)
        tip = "Carry out this step."
        if lesson_player.action_meets_goal:
            tip += " It counts as seeing the worked answer."
        do_it = button("Do it for me", tip, lesson_player.act)
        if lesson_player.step.action is None:
            do_it.hide()
        counter = label(f"{place + 1}/{count}", "note")
        return row(do_it, None, counter, back, forward, spacing=4), forward

    def _section(self, title: str, content: QWidget) -> QWidget:
        return holding(column(label(title, "heading"), content, spacing=2))

    def _rich(self, text: str) -> "RichText":
        from layerscope_app.lessons.rich_text import RichText

        lesson_player = self._lesson_player
        assert lesson_player.lesson
        rich = RichText(lesson_player.answering.filled_in(text), lesson_player.lesson.source.files)
        if rich.text() != text:
            self._live.append((rich, text))
        return rich

    def _follow_network(self) -> None:
        if self._live and not self._fill_soon.isActive():
            self._fill_soon.start()

    def _fill_in(self) -> None:
        for rich, text in self._live:
            rich.set_text(self._lesson_player.answering.filled_in(text))

    def _show_notice(self) -> None:
        """It may give the answer away, and it speaks of the lesson's own numbers."""
        answering = self._lesson_player.answering
        if self._notice:
            self._notice.setHidden(answering.is_open or answering.practising)

    def _show_result(self) -> None:
        lesson, solved = self._lesson_player.lesson, self._lesson_player.answering.solved
        if not (self._result and lesson):
            return
        text = f"{len(solved)} of {len(lesson.questions)} right."
        if left := [str(place + 1) for place in lesson.questions if place not in solved]:
            steps = "step" if len(left) == 1 else "steps"
            text += f" Still open: {steps} {', '.join(left)}."
        self._result.setText(f"{text} To hand in your answers, choose File ▸ Save.")

    def _scroll_to_reply(self) -> None:
        """As far down as leaves the field in sight."""
        if self._question and self._body and (text := self._body.widget()):
            field = self._question.focusProxy() or self._question
            top = field.mapTo(text, field.rect().topLeft()).y()
            self._body.verticalScrollBar().setValue(top - look.px(4))
