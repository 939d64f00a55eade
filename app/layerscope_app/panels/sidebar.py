"""The left column: a lesson that stays in sight, over the data, inputs, cost and training."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from layerscope_app.controls.widgets import column, holding, scrolling
from layerscope_app.document.document import Document
from layerscope_app.panels.data_panel import DataPanel
from layerscope_app.panels.physics_panel import EquationPanel
from layerscope_app.panels.probe_panel import ProbePanel
from layerscope_app.panels.training_panel import TrainingPanel

_MOST_FOR_A_LESSON = 0.8


class Sidebar(QWidget):
    def __init__(
        self, document: Document, file_buttons: Callable[[], list[QWidget]], lesson: QWidget
    ) -> None:
        super().__init__()
        panels = (
            EquationPanel(document),
            DataPanel(document, file_buttons),
            ProbePanel(document),
            TrainingPanel(document),
        )
        self._lesson, self._top = lesson, scrolling(holding(column(lesson)))
        settings = scrolling(holding(column(*panels, None, margin=11, spacing=12)))
        self.setLayout(column(self._top, settings, spacing=0))
        for checks_health in (self, lesson):
            checks_health.installEventFilter(self)
        self._fit_lesson()

    def eventFilter(self, checks_health: object, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() in (
            kinds.Resize,
            kinds.LayoutRequest,
            kinds.ShowToParent,
            kinds.HideToParent,
        ):
            self._fit_lesson()
        return False

    def _fit_lesson(self) -> None:
        wanted = 0 if self._lesson.isHidden() else self._lesson.heightForWidth(self.width())
        self._top.setFixedHeight(max(0, min(wanted, round(_MOST_FOR_A_LESSON * self.height()))))
