"""A view that can paint itself on any device, for export."""

from typing import Protocol, runtime_checkable

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter


@runtime_checkable
class Figure(Protocol):
    def figure_size(self) -> QSize: ...

    def paint_figure(self, painter: QPainter) -> None:
        """With its legend, and without controls, a background or the pointer's marks."""


@runtime_checkable
class FilledByJob(Protocol):
    def fill_at_once(self) -> None:
        """Work out now what a job would bring later, for a view that is never on screen."""
