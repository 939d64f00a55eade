"""The questions that come before work is lost. They never block, and Cancel changes nothing."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Action = Callable[[], object]
_BUTTONS = QMessageBox.StandardButton


def ask_to_save(window: QWidget, text: str, save: Action, discard: Action) -> None:
    box = _box(window, "Unsaved work", text)
    box.addButton(_BUTTONS.Save).clicked.connect(lambda: save())
    discarding = box.addButton(_BUTTONS.Discard)
    discarding.setText("Don't save")
    discarding.clicked.connect(lambda: discard())
    box.setDefaultButton(_BUTTONS.Save)
    box.open()


def ask_to_replace(
    window: QWidget, loss: str, replace: Action, save_as: Action | None = None
) -> None:
    box, roles = _box(window, "Replace the file?", loss), QMessageBox.ButtonRole
    box.addButton("Replace", roles.DestructiveRole).clicked.connect(lambda: replace())
    box.setDefaultButton(_BUTTONS.Cancel)
    if save_as:
        save_as_button = box.addButton("Save as…", roles.AcceptRole)
        save_as_button.clicked.connect(lambda: save_as())
        box.setDefaultButton(save_as_button)
    box.open()


def _box(window: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, _BUTTONS.Cancel, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
