"""A scrolling page of formulas, which is worked out only while it is in sight."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from layerscope.analysis.node_sum import Parameter
from layerscope.errors import LayerscopeError
from layerscope_app.controls.formula import Lines, Placed, Typesetter, remark
from layerscope_app.controls.throttle import Throttle
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

_SIZE, _SMALLEST = 13, 11


class _Page(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.typesetter = Typesetter(look.px(_SIZE))
        self.placed: Placed = []

    def paintEvent(self, event: QPaintEvent) -> None:
        visible_rect = QRectF(event.rect())
        seen = [
            (atom, box)
            for atom, box in self.placed
            if box.bottom() >= visible_rect.top() and box.top() <= visible_rect.bottom()
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.typesetter.paint(painter, seen, self._document.selected_parameter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for atom, box in self.placed:
            if isinstance(atom.link, Parameter) and box.contains(event.position()):
                self._document.select(atom.link.to, atom.link)


class Sheet(QScrollArea):
    needs_room = Signal()

    def __init__(self, document: Document, name: str, write: Callable[[], Lines]) -> None:
        super().__init__(widgetResizable=True)
        self._write, self._page = write, _Page(document)
        self._document = document
        self.wanted_height = 0
        """At full size. It does not shrink during training, which would make the window jump."""
        self.setWidget(self._page)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.refresh = Throttle(self, document, self._set)
        for signal in (
            document.frame,
            document.selection_changed,
            document.probe.moved,
            document.worksheet.changed,
        ):
            signal.connect(self.refresh.request)

    def lines(self) -> Lines:
        try:
            return self._write()
        except LayerscopeError as error:
            return [remark(str(error))]

    def text(self) -> str:
        return "".join(str(atom) for atom, _ in self._page.placed)

    def showEvent(self, event: QShowEvent) -> None:
        self._set()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refresh.request()

    def _set(self) -> None:
        page, lines = self._page, self.lines()
        sizes = range(look.px(_SIZE), _SMALLEST - 1, -1)
        extent = self._lay_out(lines, sizes[0])
        wanted = extent.height()
        if self._document.snapshot.running:
            wanted = max(wanted, self.wanted_height)
        if wanted != self.wanted_height:
            self.wanted_height = wanted
            self.needs_room.emit()
        room = self.maximumViewportSize()
        for size in sizes[1:]:  # smaller type is better than scrolling
            if extent.boundedTo(room) != extent:
                extent = self._lay_out(lines, size)
        page.setMinimumSize(extent)
        page.update()

    def _lay_out(self, lines: Lines, size: int) -> QSize:
        page = self._page
        page.typesetter = Typesetter(size)
        page.placed = page.typesetter.lay_out(lines, self.width() - 12)
        return QSize(
            int(max((box.right() for _, box in page.placed), default=0)),
            int(max((box.bottom() for _, box in page.placed), default=0)),
        )
