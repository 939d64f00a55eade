"""The views of the network, of which one is shown."""

from PySide6.QtWidgets import QStackedWidget

from layerscope_app.diagram.frame import DiagramView
from layerscope_app.document.document import Document
from layerscope_app.plot_table import plots_at


class Diagrams(QStackedWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._viewing = document.viewing
        self.views: dict[str, DiagramView] = {
            name: entry.make(document) for name, entry in plots_at("diagram").items()
        }
        for view in self.views.values():
            self.addWidget(view)
        self._viewing.changed.connect(self._follow)
        self._follow()

    @property
    def shown(self) -> DiagramView:
        return self.views[self._viewing.choices.view]

    def _follow(self) -> None:
        self.setCurrentWidget(self.shown)
