"""The preview's list of columns, and its view of the rows."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from layerscope.data.draft import ROLE, Draft
from layerscope.data.reading.options import KIND
from layerscope.data.table import Table
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox, Field, TickBox
from layerscope_app.controls.widgets import as_tip, holding, row
from layerscope_app.document.document import Document
from layerscope_app.document.files.importing import Importing
from layerscope_app.theme.look import font, look
from layerscope_app.words import column_values

Index = QModelIndex | QPersistentModelIndex
_LOG = Spec("Log", "Use the logarithm, for values that span several powers of ten.", bool)
_WIDTHS = {"Column": 210, "Kind": 108, "Role": 124, "Log": 40, "Missing": 72, "Values": 190, "": 0}


class ColumnList(QTableWidget):
    """A line for each column. Only the lines in sight are filled, since there may be 2,000."""

    def __init__(self, document: Document, importing: Importing) -> None:
        super().__init__(0, len(_WIDTHS))
        self._document, self._importing = document, importing
        self._table: Table | None = None
        self._controls: dict[int, tuple[Field, Field, Field]] = {}
        self.setHorizontalHeaderLabels(list(_WIDTHS))
        for index, width in enumerate(_WIDTHS.values()):
            self.setColumnWidth(index, look.px(width))
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().setDefaultSectionSize(look.px(33))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setAccessibleName("Columns")
        self.verticalScrollBar().valueChanged.connect(self.refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refresh()

    def refresh(self) -> None:
        draft = self._importing.draft
        table = draft.table if draft else None
        if table is not self._table:
            if not (table and self._table and table.names == self._table.names):
                self.setRowCount(0)
                self._controls.clear()
            self._table = table
            self.setRowCount(len(table.columns) if table else 0)
            self._values: dict[int, str] = {}
        first = max(0, self.rowAt(0))
        for line in range(first, min(self.rowCount(), first + self.height() // look.px(33) + 1)):
            if draft:
                self._fill(line, draft)

    def _fill(self, line: int, draft: Draft) -> None:
        column = draft.table.columns[line]
        name, role = column.name, draft.role(column.name)
        if line not in self._controls:
            self._controls[line] = self._made(name)
            for place, control in enumerate(self._controls[line], 1):
                self.setCellWidget(line, place, self._centred(control))
        for control in self._controls[line]:
            control.refresh()
        self._controls[line][2].setEnabled(draft.can_log(name))
        if line not in self._values:
            self._values[line] = column_values(column)
        note = (
            f"unused because {draft.reasons[name]}"
            if role == "unused" and draft.reasons[name]
            else ""
        )
        if name == draft.guessed_target:
            note = "a guess: is this the one to predict?"
        for place, text in (
            (0, column.title),
            (4, f"{column.missing:,}"),
            (5, self._values[line]),
            (6, note),
        ):
            item = QTableWidgetItem(" ".join(text.split()))
            item.setToolTip(text and as_tip(text))
            item.setFont(
                font(look.px(13), bold=role == "target" and place in (0, 6), tabular=False)
            )
            item.setForeground(QColor(look.colours.muted if role == "unused" else look.colours.ink))
            self.setItem(line, place, item)

    def _made(self, name: str) -> tuple[Field, Field, Field]:
        document, importing = self._document, self._importing

        def of_draft(read: Any) -> Any:
            draft = importing.draft
            return read(draft) if draft and draft.table.get(name) else None

        controls = (
            ChoiceBox(
                document,
                KIND,
                partial(of_draft, lambda d: d.table[name].kind),
                partial(importing.set_kind, name),
            ),
            ChoiceBox(
                document,
                ROLE,
                partial(of_draft, lambda d: d.role(name)),
                partial(importing.set_role, name),
            ),
            TickBox(
                document,
                _LOG,
                partial(of_draft, lambda d: name in d.logs),
                partial(importing.set_log, name),
            ),
        )
        for control in controls:
            control.setAccessibleName(f"{control.accessibleName()} of {name}")
        return controls

    def _centred(self, control: QWidget) -> QWidget:
        layout = row(control)
        layout.setContentsMargins(4, 0, 4, 0)
        return holding(layout)


class RowModel(QAbstractTableModel):
    """The first rows, as they were understood."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._table: Table | None = None

    def show_table(self, table: Table | None) -> None:
        if table is not self._table:
            self.beginResetModel()
            self._table = table
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return min(200, len(self._table)) if self._table else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._table.columns) if self._table else 0

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if self._table and role == Qt.ItemDataRole.DisplayRole:
            return self._table.columns[index.column()].text(index.row()) or "·"
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if not self._table or role != Qt.ItemDataRole.DisplayRole:
            return None
        return (
            self._table.names[section]
            if orientation == Qt.Orientation.Horizontal
            else str(section + 1)
        )
