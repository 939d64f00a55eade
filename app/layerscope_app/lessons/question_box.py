"""A step's question, with the field or the choices, and what came of the answer."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QRadioButton, QWidget

from layerscope_app.controls.widgets import button, column, explained, label, row
from layerscope_app.document.answering import Answering
from layerscope_app.lessons.rich_text import RichText
from layerscope_app.theme.look import look


class QuestionBox(QWidget):
    replied = Signal()
    """A hint or the worked answer has appeared."""

    def __init__(self, answering: Answering, rich: Callable[[str], RichText]) -> None:
        """`rich` makes a text whose {{formulas}} follow the network."""
        super().__init__()
        assert answering.question
        self._answering, self._ask = answering, (ask := answering.question.ask)
        self._field = explained(
            QLineEdit(maxLength=200, placeholderText="Your answer"),
            "Your answer",
            "A number or a sum, such as −0.25, 0,5 or 1/3. Enter checks it.",
        )
        self._choices = [QRadioButton() for _ in ask.choices]
        check = button("Check", "Check the answer.", answering.check, "primary", "Check the answer")
        buttons: list[QWidget] = []
        if ask.worked or not ask.goal:
            tip = "Before a right answer, the saved project notes that you saw it."
            buttons.append(button("Show the answer", tip, answering.show_worked))
        if ask.new_numbers:
            tip = "The same exercise with other numbers. The next step has the lesson's own again."
            buttons.append(button("New numbers", tip, answering.new_numbers))
        self._verdict, self.reply = label(role="heading"), rich("")
        self._problem = label(role="problem", wrap=True)
        layout = column(rich(ask.question), spacing=5)
        if ask.number:
            self._field.textEdited.connect(self._give)
            self._field.returnPressed.connect(answering.check)
            layout.addLayout(row(self._field, check))
            self.setFocusProxy(self._field)
        else:
            for number, text in enumerate(ask.choices):
                layout.addLayout(self._choice(number, rich(text)))
            buttons.insert(0, check)
            self.setFocusProxy(check)
        layout.addLayout(row(*buttons, None))
        for part in (self._problem, self._verdict, self.reply):
            layout.addWidget(part)
        self.setLayout(layout)
        answering.changed.connect(self._refresh)
        self._refresh()

    def _choice(self, number: int, words: RichText) -> QLayout:
        text = self._ask.choices[number]
        choice = explained(self._choices[number], f"Choice {number + 1}", text)
        choice.setToolTip("")
        choice.clicked.connect(partial(self._give, text))
        words.clicked.connect(choice.click)
        choice.setFixedSize(look.px(16), look.px(17))
        layout = row(choice, words, spacing=5)
        layout.setAlignment(choice, Qt.AlignmentFlag.AlignTop)
        return layout

    def _give(self, text: str, *_: object) -> None:
        self._answering.given = text

    def _refresh(self) -> None:
        answering, outcome = self._answering, self._answering.outcome
        if answering.question is None or answering.question.ask is not self._ask:
            return
        if self._field.text() != answering.given:
            self._field.setText(answering.given)
        for choice, text in zip(self._choices, self._ask.choices, strict=True):
            choice.setChecked(text == answering.given)
        verdict, colour = "", look.colours.ink
        if outcome:
            verdict = "✓ Right" if outcome.right else "✗ Not yet"
            colour = look.colours.of_verdict(outcome.right)
        elif answering.worked:
            verdict = "Worked answer"
        elif answering.is_solved and not answering.practising:
            verdict, colour = "✓ Answered", look.colours.positive
        self._verdict.setStyleSheet(f"color: {colour}")
        for part, text in ((self._verdict, verdict), (self._problem, answering.problem)):
            part.setText(text)
            part.setVisible(bool(text))
        self.reply.set_text(answering.filled_in(outcome.remark) if outcome else answering.worked)
        if outcome or answering.worked or answering.problem:
            self.replied.emit()
