"""The form in which a recorded step gets its text, its pictures and its question."""

import re
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLayout, QWidget

from layerscope.errors import LayerscopeError
from layerscope.lessons.recording import RecordedStep, WindowState
from layerscope_app.controls.widgets import button, column, explained, label, row
from layerscope_app.document.lesson_recorder import LessonRecorder
from layerscope_app.files.questions import ask_to_save
from layerscope_app.lessons.question_form import QuestionForm, line_field, text_field
from layerscope_app.theme.look import look


class StepForm(QDialog):
    def __init__(
        self, recorder: LessonRecorder, now: WindowState, editing: bool, window: QWidget
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("Edit the step" if editing else "Add as a step")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._recorder, self._now, self._editing = recorder, now, editing
        self._step = recorder.recording.steps[recorder.place] if editing else RecordedStep(now)
        self._pictures, words = dict(self._step.pictures), self._step.words
        tip = "Markdown, with *emphasis*, lists, and formulas such as $z = wx + b$."
        self._text = text_field("Text", tip, tip, words.get("text", ""), 6)
        tip = (
            "What the student should do. Your changes since the step before then become "
            "“Do it for me”. If this is empty, they happen as soon as the step is reached."
        )
        example = "If this is empty, your changes happen by themselves"
        self._do = line_field("Do", tip, example, words.get("do", ""))
        tip = "What to look at afterwards. It is hidden while a question is open."
        self._notice = line_field("Notice", tip, "", words.get("notice", ""))
        self._question = QuestionForm(self._step.ask)
        self._question.lay_out_under(self._text, self._do, self._notice)
        name, tip = "Take the window as it is now", "Otherwise the step keeps what it captured."
        self._retake = explained(QCheckBox(name), name, tip)
        self._problem = label(role="problem", wrap=True)
        buttons = row(
            button("Add a picture…", "It is saved beside the lesson.", self._ask_for_picture),
            self._retake,
            None,
            button("Cancel", "Leave the lesson as it was.", self.reject),
            button("Keep the step", "Check the step, and keep it.", self._keep, "primary"),
        )
        self._question.setMinimumWidth(look.px(580))
        layout = column(self._question, self._problem, buttons, margin=14, spacing=8)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self._retake.setVisible(editing)
        self._problem.hide()
        self._text.setFocus()

    def reject(self) -> None:
        self._recorder.cancel_check()
        if self._text.document().isModified():
            ask_to_save(self, "Keep what you have typed?", self._keep, super().reject)
        else:
            super().reject()

    def _keep(self) -> None:
        try:
            self._recorder.put(self._filled_in(), self._editing, self.accept, self._refuse)
        except LayerscopeError as error:
            self._refuse(str(error))

    def _filled_in(self) -> RecordedStep:
        typed = {
            "text": self._text.toPlainText(),
            "do": self._do.text(),
            "notice": self._notice.text(),
        }
        words = {key: text.strip() for key, text in typed.items() if text.strip()}
        if "text" not in words:
            raise LayerscopeError("Give the step some text.")
        ask = self._question.ask()
        used = {n: each for n, each in self._pictures.items() if f"({n})" in f"{words}{ask}"}
        state = self._now if self._retake.isChecked() else self._step.state
        return replace(self._step, state=state, words=words, ask=ask, pictures=used)

    def _refuse(self, text: str) -> None:
        self._problem.setText(text)
        self._problem.show()

    def _ask_for_picture(self) -> None:
        dialog = QFileDialog(self, "Add a picture", "", "Pictures (*.png *.jpg *.jpeg *.svg)")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.accepted.connect(lambda: self._add_picture(Path(dialog.selectedFiles()[0])))
        dialog.open()

    def _add_picture(self, path: Path) -> None:
        try:
            picture = path.read_bytes()
        except OSError as error:
            self._refuse(f"{path.name} cannot be read: {error.strerror}.")
            return
        steps = self._recorder.recording.steps
        taken = {name: each for step in steps for name, each in step.pictures.items()}
        taken |= self._pictures
        name = plain = re.sub(r"[^a-z0-9.]+", "-", path.name.lower())
        number = 1
        while taken.get(name, picture) != picture:
            number += 1
            name = f"{number}-{plain}"
        self._pictures[name] = picture
        description = re.sub(r"[\W_]+", " ", path.stem)
        self._text.insertPlainText(f"\n\n![{description}]({name})\n\n")
