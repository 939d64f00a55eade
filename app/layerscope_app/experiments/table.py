"""A sortable table of plain text, in which a click on a row's verb acts on that row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from layerscope_app.controls.widgets import as_tip, explained
from layerscope_app.theme.look import font, look


@dataclass(frozen=True)
class Cell:
    text: str
    order: tuple[float, ...] = ()
    """What it is sorted by, before its text."""
    tip: str = ""
    colour: str = ""
    action: Callable[[], object] | None = None


class _Item(QTableWidgetItem):
    def __init__(self, cell: Cell) -> None:
        super().__init__(" ".join(cell.text.split())[:60])
        self.cell = cell
        self.setToolTip(as_tip(cell.tip or cell.text))
        if cell.colour:
            self.setForeground(QColor(cell.colour))
        if cell.action:
            face = QFont(font(look.px(13), bold=True, tabular=False))
            face.setUnderline(True)
            self.setFont(face)

    def __lt__(self, other: QTableWidgetItem) -> bool:
        assert isinstance(other, _Item)
        return (self.cell.order, self.cell.text) < (other.cell.order, other.cell.text)


class Table(QTableWidget):
    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        explained(self, name, tip)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(look.px(25))
        head = self.horizontalHeader()
        head.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        head.setStretchLastSection(True)
        head.setResizeContentsPrecision(50)
        head.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.itemClicked.connect(self._act)

    def show_rows(self, heads: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        self.setSortingEnabled(False)
        self.setColumnCount(len(heads))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(heads)
        for line, cells in enumerate(rows):
            for place, cell in enumerate(cells):
                self.setItem(line, place, _Item(cell))
        self.setSortingEnabled(True)
        self.resizeColumnsToContents()
        for place in range(len(heads) - 1):
            self.setColumnWidth(place, self.columnWidth(place) + look.px(10))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._act(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _act(self, item: QTableWidgetItem | None) -> None:
        if isinstance(item, _Item) and item.cell.action:
            item.cell.action()


def valued(text: str) -> Cell:
    """Numbers, and lists of them, are sorted as numbers."""
    try:
        return Cell(text, tuple(map(float, text.split(","))))
    except ValueError:
        return Cell(text)
