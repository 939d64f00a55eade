"""The part of a recorded step's form in which its question is chosen."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QWidget

from layerscope.errors import LayerscopeError
from layerscope.settings import Spec
from layerscope_app.controls.widgets import explained, form
from layerscope_app.theme.look import look

_KINDS = {"": "None", "number": "A number", "choices": "A choice", "goal": "A goal"}
_TOLERANCE = Spec("Tolerance", "How far off an answer may be.", least=0)
_HINT_MARK = " | "


def line_field(name: str, tip: str, example: str, text: str) -> QLineEdit:
    return explained(QLineEdit(text, placeholderText=example), name, tip)


def text_field(name: str, tip: str, example: str, text: str, lines: int) -> QPlainTextEdit:
    field = explained(QPlainTextEdit(text, placeholderText=example), name, tip)
    field.setTabChangesFocus(True)
    field.setFixedHeight(look.px(17 * lines + 12))
    return field


def _lines(field: QPlainTextEdit) -> list[str]:
    return [line.strip() for line in field.toPlainText().splitlines() if line.strip()]


class QuestionForm(QWidget):
    def __init__(self, ask: dict[str, Any]) -> None:
        super().__init__()
        self._kind = explained(QComboBox(), "Ask for", "What the student must answer here.")
        for kind, title in _KINDS.items():
            self._kind.addItem(title, kind)
        tip = "In it, {{x[1]}} stands for the present value of that quantity."
        self._question = line_field("Question", tip, "", ask.get("question", ""))
        tip = (
            "The right answer, as a formula of the live network: z[l,j], y[l,j], w[l,i,j], b[l,j], "
            "delta[l,j], dw[l,i,j], loss, parameters, and more in the manual's page on lessons."
        )
        example = "y[2,1] is the output of layer 2, node 1"
        self._number = line_field("Formula", tip, example, ask.get("number", ""))
        tolerance = f"{ask.get('tolerance', 0.001):g}"
        self._tolerance = line_field("Tolerance", _TOLERANCE.help, "", tolerance)
        tip = "Offer the same exercise with other weights and inputs."
        self._new_numbers = explained(QCheckBox(), "New numbers", tip)
        self._new_numbers.setChecked(ask.get("new_numbers", False))
        pairs = zip(ask.get("choices", ()), ask.get("hints", ()), strict=True)
        choices = "\n".join(_HINT_MARK.join(filter(None, pair)) for pair in pairs)
        example = "One a line. A wrong one | with its hint after a bar"
        self._choices = text_field("Choices", example, example, choices, 4)
        tip = "The number of the line with the right choice."
        self._answer = line_field("Right choice", tip, "1 is the first", str(ask.get("answer", "")))
        example = "One a line, such as validation_accuracy >= 0.95 or parameters <= 60"
        self._goal = text_field("Goal", example, example, "\n".join(ask.get("goal", ())), 3)
        self._hint = line_field("Hint", "Shown after a wrong answer.", "", ask.get("hint", ""))
        tip = "Shown on request. For a single quantity it is otherwise written from the network."
        self._worked = line_field("Worked answer", tip, "", ask.get("worked", ""))
        self._own: dict[str, list[QWidget]] = {
            "number": [self._number, self._tolerance, self._new_numbers],
            "choices": [self._choices, self._answer],
            "goal": [self._goal],
        }
        own = [field for fields in self._own.values() for field in fields]
        self.fields = [self._kind, self._question, *own, self._hint, self._worked]
        self._kind.setCurrentIndex(self._kind.findData(next((k for k in _KINDS if k in ask), "")))

    def lay_out_under(self, *above: QWidget) -> None:
        """In one form, so that all the labels line up."""
        self._form = form(*above, *self.fields)
        self.setLayout(self._form)
        self._kind.currentIndexChanged.connect(self._show_fields)
        self._show_fields()

    def ask(self) -> dict[str, Any]:
        """The step's `ask` table, which is empty if it has no question."""
        kind = self._kind.currentData()
        if not kind:
            return {}
        words = {"question": self._question, "hint": self._hint, "worked": self._worked}
        ask: dict[str, Any] = {
            key: f.text().strip() for key, f in words.items() if f.text().strip()
        }
        if kind == "number":
            ask["number"] = self._number.text().strip()
            ask["tolerance"] = _TOLERANCE.parse(self._tolerance.text())
            if self._new_numbers.isChecked():
                ask["new_numbers"] = True
        elif kind == "goal":
            ask["goal"] = _lines(self._goal)
        else:
            ask |= self._choice_keys()
        if not (ask.get("question") and ask[kind]):
            raise LayerscopeError("Give the question, and its formula or goal.")
        return ask

    def _choice_keys(self) -> dict[str, Any]:
        parts = [line.partition(_HINT_MARK) for line in _lines(self._choices)]
        if len(parts) < 2:
            raise LayerscopeError("Give at least two choices, one a line.")
        right = Spec("The right choice", "", int, least=1, most=len(parts))
        return {
            "choices": [choice for choice, _, _ in parts],
            "answer": right.parse(self._answer.text()),
            "hints": [hint for _, _, hint in parts],
        }

    def _show_fields(self) -> None:
        kind = self._kind.currentData()
        shown = [self._question, *self._own[kind], self._hint, self._worked] if kind else []
        for field in self.fields[1:]:
            self._form.setRowVisible(field, field in shown)
