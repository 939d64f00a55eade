"""The left column: a lesson that stays in sight, over the data, inputs, cost and training."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from layerscope_app.controls.control_group import ControlGroup
from layerscope_app.controls.widgets import button, column, holding, scrolling
from layerscope_app.document.document import Document
from layerscope_app.panels.data_panel import DataPanel
from layerscope_app.panels.physics_panel import EquationPanel
from layerscope_app.panels.probe_panel import ProbePanel
from layerscope_app.panels.training_panel import TrainingPanel

_LEAST_FOR_SETTINGS = 0.2
"""Their share of the height beside a long lesson text, unless they need less."""


class Sidebar(QWidget):
    def __init__(
        self, document: Document, file_buttons: Callable[[], list[QWidget]], lesson: QWidget
    ) -> None:
        super().__init__()
        self._staging = staging = document.staging
        panels = {
            "equation": EquationPanel(document),
            "data": DataPanel(document, file_buttons),
            "inputs": ProbePanel(document),
            "training": TrainingPanel(document),
        }
        groups = [ControlGroup(staging, name, panel) for name, panel in panels.items()]
        self._show_all = button(
            "+  All controls",
            "Bring back the controls that this step does not need.",
            lambda: staging.show_controls(None),
            "quiet",
            "All controls",
        )
        self._lesson, self._top = lesson, scrolling(holding(column(lesson)))
        self._settings = holding(column(*groups, self._show_all, None, margin=11, spacing=12))
        settings = scrolling(self._settings)
        self.setLayout(column(self._top, settings, spacing=0))
        for part in (self, settings):  # or a long text would make the window taller
            part.setMinimumHeight(1)
        staging.controls_changed.connect(self._follow_controls)
        self._follow_controls()
        for watched in (self, lesson, self._settings):
            watched.installEventFilter(self)
        self._fit_lesson()

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() in (
            kinds.Resize,
            kinds.LayoutRequest,
            kinds.ShowToParent,
            kinds.HideToParent,
        ):
            self._fit_lesson()
        return False

    def _follow_controls(self) -> None:
        self._show_all.setVisible(self._staging.controls is not None)

    def _fit_lesson(self) -> None:
        wanted = 0 if self._lesson.isHidden() else self._lesson.heightForWidth(self.width())
        kept = min(round(_LEAST_FOR_SETTINGS * self.height()), self._settings.sizeHint().height())
        self._top.setFixedHeight(max(0, min(wanted, self.height() - kept)))
