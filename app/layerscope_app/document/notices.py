"""Messages shown in the window. Each topic holds one, until it is resolved or dismissed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from layerscope.errors import LayerscopeError


@dataclass(frozen=True)
class Notice:
    text: str
    alarming: bool = False
    mends: tuple[tuple[str, Callable[[], None]], ...] = ()
    """A label and an action for each button beside it."""
    lasting: bool = False
    """Whether it describes a state that still holds, and so cannot be dismissed."""


class Notices(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.shown: dict[str, Notice] = {}

    def post(self, topic: str, notice: Notice) -> None:
        self.shown[topic] = notice
        self.changed.emit()

    def clear(self, *topics: str) -> None:
        if [self.shown.pop(topic) for topic in topics if topic in self.shown]:
            self.changed.emit()

    def refuse(self, text: str) -> None:
        self.post("refusal", Notice(text, alarming=True))

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Show bad input as a notice."""
        try:
            yield
        except LayerscopeError as error:
            self.refuse(str(error))
