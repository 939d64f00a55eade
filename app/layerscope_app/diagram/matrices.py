"""The matrix view: each layer as y · W + b = z → y."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from layerscope_app.controls.key_names import with_native_keys
from layerscope_app.controls.widgets import Readout, column
from layerscope_app.diagram.frame import LEGEND_HEIGHT, DiagramView, Legend
from layerscope_app.diagram.matrix_canvas import MatrixCanvas
from layerscope_app.diagram.matrix_painting import paint_colour_bar
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look


class MatrixView(DiagramView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.canvas = canvas = MatrixCanvas(document)
        self._legends = (
            Legend("The scale of W and b. It stays the same as they grow.", self._paint_weights),
            Legend("The scale of y and z, set by the largest y.", self._paint_signals),
        )
        self._hint = Readout(11, colour=look.colours.muted)
        self.setLayout(column(canvas, self.footer(*self._legends, self._hint), spacing=0))
        self.setFocusProxy(canvas)
        canvas.rearranged.connect(self._follow)

    def zoom_by(self, factor: float) -> None:
        self.canvas.zoom_by(factor)

    def fit(self) -> None:
        self.canvas.fit()

    def set_compact(self, compact: bool) -> None:
        self.canvas.compact = compact
        super().set_compact(compact)

    def figure_size(self) -> QSize:
        visible_rect = self._exported()
        return QSize(
            round(visible_rect.width()), round(visible_rect.height()) + look.px(LEGEND_HEIGHT + 4)
        )

    def paint_figure(self, painter: QPainter) -> None:
        visible_rect = self._exported()
        painter.save()
        painter.translate(-visible_rect.topLeft())
        painter.setClipRect(visible_rect)
        self.canvas.matrices.paint(painter, visible_rect)
        painter.restore()
        painter.translate(look.px(6), visible_rect.height())
        self._paint_weights(painter)
        painter.translate(self._legends[0].width() + look.px(6), 0)
        self._paint_signals(painter)

    def _paint_weights(self, painter: QPainter) -> None:
        paint_colour_bar(painter, self.canvas.scales.weights, "weights")

    def _paint_signals(self, painter: QPainter) -> None:
        paint_colour_bar(painter, self.canvas.scales.signals, "signals")

    def _exported(self) -> QRectF:
        """Everything, or what is in sight if zoomed in."""
        whole = QRectF(0, 0, self.canvas.arranged.width, self.canvas.arranged.height)
        return (
            whole
            if whole.width() <= self.canvas.width()
            else self.canvas.visible_rect.intersected(whole)
        )

    def _follow(self) -> None:
        cell = self.canvas.arranged.smallest_cell
        for legend in self._legends:
            legend.show_for(self.canvas.scales)
        if cell < 0.5:
            self._hint.setText("each pixel is one of its cells · zoom in for numbers")
        elif cell < 28:
            self._hint.setText("zoom in for numbers")
        else:
            self._hint.setText(
                with_native_keys("double-click to edit · Ctrl+C and Ctrl+V move blocks")
            )
