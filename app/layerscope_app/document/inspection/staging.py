"""What a lesson's step asks of the window: numbers to conceal, controls to show, one to outline."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, Signal

from layerscope.analysis.concealment import Concealment
from layerscope.errors import LayerscopeError

CONTROL_GROUPS = ("equation", "data", "inputs", "training", "run", "optimizer")
"""The sidebar's panels, then the toolbar's buttons and its settings."""


class Staging(QObject):
    concealment_changed = Signal()
    controls_changed = Signal()
    highlight_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.concealed = Concealment()
        self.controls: frozenset[str] | None = None
        """The groups in sight, or None for all."""
        self.highlighted = ""

    def conceal(self, asked: Iterable[tuple[str, int]]) -> None:
        """Takes what `Concealment.of` does. With nothing asked, every number is back."""
        if (concealed := Concealment.of(asked)) != self.concealed:
            self.concealed = concealed
            self.concealment_changed.emit()

    def show_controls(self, groups: Iterable[str] | None) -> None:
        controls = None if groups is None else frozenset(groups)
        if controls and (unknown := controls.difference(CONTROL_GROUPS)):
            raise LayerscopeError(
                f"The controls must be among {', '.join(CONTROL_GROUPS)}, not {min(unknown)!r}."
            )
        if controls != self.controls:
            self.controls = controls
            self.controls_changed.emit()

    def shows(self, group: str) -> bool:
        return self.controls is None or group in self.controls

    def highlight(self, label: str | None) -> None:
        """Outline the control of this label, and scroll it into sight."""
        self.highlighted = label or ""
        self.highlight_changed.emit()

    def clear(self) -> None:
        self.conceal(())
        self.show_controls(None)
        self.highlight(None)
