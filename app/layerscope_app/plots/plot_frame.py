"""A plot with its colour bar. A map of equal scales keeps its shape, in the middle of the room."""

from PySide6.QtCore import QEvent, QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerscope_app.plots.colour_bar import ColourBar
from layerscope_app.plots.plot import Plot


class PlotFrame(QWidget):
    arranged = Signal()

    def __init__(self, plot: Plot, colour_bar: ColourBar) -> None:
        super().__init__()
        self._plot, self._bar = plot, colour_bar
        self._aspect: float | None = None
        for each in (plot, colour_bar):
            each.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(plot.minimumHeight())
        # The axes take more or less room as their labels change.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.arrange)
        plot.box.sigResized.connect(self._arrange_soon)

    def _arrange_soon(self) -> None:
        self._soon.start()

    def keep_aspect(self, aspect: float | None) -> None:
        """The width of the area within the axes over its height. With None it fills the room."""
        self._aspect = aspect
        self.arrange()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest or isinstance(event, QResizeEvent):
            self.arrange()
        return super().event(event)

    def arrange(self) -> None:
        plot, bar = self._plot, self._bar
        beside = 0 if bar.isHidden() else bar.width()
        size = QSize(self.width() - beside, self.height())
        if self._aspect:
            plot.plotItem.layout.activate()
            axes = (plot.plotItem.size() - plot.box.size()).toSize()
            room = (size - axes).expandedTo(QSize(1, 1))
            height = min(room.height(), room.width() / self._aspect)
            size = axes + QSize(round(height * self._aspect), round(height))
        left = (self.width() - beside - size.width()) // 2
        plot.setGeometry(left, 0, size.width(), size.height())
        bar.setGeometry(left + size.width(), 0, bar.width(), size.height())
        self.arranged.emit()
