"""The bar under the toolbar while a lesson is being recorded."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QMainWindow, QToolBar

from layerscope.lessons.recording import WindowState
from layerscope_app.controls.widgets import button, explained, label, row
from layerscope_app.document.lesson_recorder import LessonRecorder
from layerscope_app.files.commands import FileCommands
from layerscope_app.files.questions import ask_to_replace, ask_to_save
from layerscope_app.lessons.step_form import StepForm


class RecordingBar(QToolBar):
    def __init__(self, recorder: LessonRecorder, files: FileCommands, window: QMainWindow) -> None:
        super().__init__("Recording", movable=False)
        self.recorder, self._files, self._window = recorder, files, window
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        recorder.changed.connect(self._refresh)
        recorder.would_lose.connect(self._ask_to_replace)
        self.rebuild()

    def rebuild(self) -> None:
        """For a new theme."""
        recorder = self.recorder
        title = explained(QLineEdit(recorder.recording.title), "Title", "The lesson's title.")
        title.textEdited.connect(recorder.rename)
        self._steps = explained(QComboBox(), "Steps", "A new step goes after the one picked here.")
        self._steps.setPlaceholderText("Set the window up, then add it as a step")
        self._steps.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._steps.activated.connect(recorder.pick)
        earlier, later = partial(recorder.move, -1), partial(recorder.move, 1)
        self._earlier = button("↑", "Move this step earlier.", earlier, "small", "Move earlier")
        self._later = button("↓", "Move this step later.", later, "small", "Move later")
        edit = button("Edit…", "Change this step.", partial(self._open_form, editing=True))
        remove = button("Remove", "Take this step out.", recorder.remove)
        tip = "Play the lesson from its start. Undo leads back to your project."
        try_out = button("Try it out", tip, recorder.try_out)
        save = button("Save the lesson…", "As a file for Lessons ▸ Open a lesson file.", self.save)
        self._need_a_step = edit, remove, try_out, save
        tip = "Capture what has changed since the step before, and type its text."
        add = button("Add as a step", tip, partial(self._open_form, editing=False), "primary")
        end = button("×", "Stop recording.", self._ask_to_end, "small", "Stop recording")
        layout = row(label("Recording", "heading"), title, 8, add, self._steps, edit)
        layout.addLayout(row(self._earlier, self._later, remove, 8, try_out, save, end))
        layout.setStretchFactor(title, 1)
        layout.setStretchFactor(self._steps, 2)
        frame = QFrame()
        frame.setLayout(layout)
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        self.addWidget(frame)
        self._refresh()

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        recorder = self.recorder
        stem = re.sub(r"\W+", "-", recorder.recording.title.lower()).strip("-") or "lesson"
        name = str(recorder.path or f"{stem}.toml")
        write = partial(recorder.save, then=then)
        self._files.ask_for_file("Save the lesson", "Lessons (*.toml)", write, name)

    def leaving(self, go_on: Callable[[], object]) -> None:
        if self.recorder.unsaved:
            text = "Save the lesson that you are recording? Otherwise it is lost."
            ask_to_save(self._window, text, lambda: self.save(go_on), go_on)
        else:
            go_on()

    def _ask_to_end(self) -> None:
        self.leaving(self._end)

    def _end(self) -> None:
        self.recorder.clear()
        self.hide()
        self.rebuild()

    def _ask_to_replace(self, loss: str, replace: Callable[[], object]) -> None:
        ask_to_replace(self._window, loss, replace, self.save)

    def _open_form(self, editing: bool) -> None:
        def show(now: WindowState) -> None:
            StepForm(self.recorder, now, editing, self._window).open()

        self.recorder.capture(show)

    def _refresh(self) -> None:
        steps, place = self.recorder.recording.steps, self.recorder.place
        self._steps.clear()
        for number, step in enumerate(steps, 1):
            self._steps.addItem(f"{number}.  {' '.join(step.words['text'].split())[:60]}")
        self._steps.setCurrentIndex(place if steps else -1)
        for each in self._need_a_step:
            each.setEnabled(bool(steps))
        self._earlier.setEnabled(place > 0)
        self._later.setEnabled(place < len(steps) - 1)
