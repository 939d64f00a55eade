"""The Qt application, which macOS hands the files that are opened from the Finder."""

import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    file_opened = Signal(Path)

    def __init__(self, arguments: list[str]) -> None:
        super().__init__(arguments)
        self._own_arguments = {Path(each).absolute() for each in sys.orig_argv}

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return super().event(event)
        path = Path(event.file()).absolute()
        if path in self._own_arguments:  # macOS reports these too, once, the script among them
            self._own_arguments.remove(path)
        else:
            self.file_opened.emit(path)
        return True


def drawing_platform() -> str:
    """Qt's platform for figures without a window. On Windows, `offscreen` finds no fonts."""
    return "windows" if sys.platform == "win32" else "offscreen"
