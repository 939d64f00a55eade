"""Controls that a lesson's step may hide together."""

from PySide6.QtWidgets import QLayout, QWidget

from layerscope_app.controls.widgets import column
from layerscope_app.document.inspection.staging import Staging


class ControlGroup(QWidget):
    def __init__(self, staging: Staging, name: str, content: QWidget | QLayout) -> None:
        """`name` is one of `CONTROL_GROUPS`."""
        super().__init__()
        self._staging, self.name = staging, name
        self.setLayout(column(content))
        staging.controls_changed.connect(self._follow)
        if not staging.shows(name):
            self.hide()

    def _follow(self) -> None:
        self.setVisible(self._staging.shows(self.name))
