"""Shows what was understood of a table, and lets every guess be corrected."""

import re
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QLineEdit, QProgressBar, QStackedWidget, QTableView, QWidget

from layerscope.data.reading.options import ENCODING, Pasted, Reading
from layerscope.data.usage import Usage
from layerscope.settings import Spec, specs
from layerscope_app.controls.fields import ChoiceBox, NumberBox
from layerscope_app.controls.widgets import (
    Item,
    Slot,
    button,
    column,
    explained,
    label,
    notice_line,
    row,
    tab_bar,
)
from layerscope_app.document.document import Document
from layerscope_app.document.files.importing import Importing
from layerscope_app.files.column_list import ColumnList, RowModel
from layerscope_app.theme.look import look
from layerscope_app.words import table_size


def _titled(control: QWidget) -> Item:
    return column(label(control.accessibleName(), "note"), control, spacing=2)


class Preview(QDialog):
    def __init__(self, document: Document, importing: Importing, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self.importing = document, importing
        importing.setParent(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Open a table" if importing.source else "Columns")
        self._title, self._remarks = label(role="heading"), label(role="note", wrap=True)
        self._options, self._questions = Slot(), Slot()
        self._boxes: list[ChoiceBox | NumberBox] = []
        self._sheets: list[str] | None = None
        self._marks: QLineEdit | None = None

        self._columns, self._rows, rows = (
            ColumnList(document, importing),
            RowModel(self),
            QTableView(),
        )
        rows.setModel(self._rows)
        rows.setTabKeyNavigation(False)
        pages, tabs = (
            QStackedWidget(),
            tab_bar("Preview", "The columns, or the first rows as they were read.", ["Columns"]),
        )
        pages.addWidget(self._columns)
        pages.addWidget(rows)
        if importing.source:  # once a table is split, its test rows stay hidden
            tabs.addTab("First rows")
        tabs.currentChanged.connect(pages.setCurrentIndex)

        self._task = ChoiceBox(
            document,
            specs(Usage)["task"],
            lambda: importing.draft and importing.draft.task,
            partial(importing.set_usage, "task"),
        )
        self._task.setFixedWidth(look.px(130))
        self._target, self._guess = Slot(), label("(a guess)", "problem")
        self._bar = QProgressBar(textVisible=False)
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._show_progress)
        self._use = button(
            "Use these columns",
            "Split the rows, and set up a network for them.",
            importing.accept,
            "primary",
        )
        cancel = button("Cancel", "Leave the open project as it is.", self.reject)
        footer = row(
            label("Predict", "heading"),
            self._target,
            self._guess,
            8,
            label("Task"),
            self._task,
            12,
            self._bar,
            None,
            cancel,
            self._use,
        )
        layout = column(
            self._title,
            self._options,
            self._questions,
            row(tabs, None),
            pages,
            self._remarks,
            footer,
            margin=16,
            spacing=8,
        )
        layout.setStretchFactor(pages, 1)
        self.setLayout(layout)
        self.resize(
            min(look.px(1060), parent.width() - 40), min(look.px(700), parent.height() - 40)
        )
        importing.changed.connect(self._refresh)
        importing.finished.connect(self.accept)
        self.rejected.connect(importing.cancel)
        self._refresh()

    def _build_options(self, sheets: list[str]) -> None:
        importing, self._boxes = self.importing, []

        def shown(name: str) -> object:
            return getattr(
                importing.found.understood
                if importing.found and not importing.busy
                else importing.reading,
                name,
            )

        offered = dict(specs(Reading))
        del offered["short_rows"], offered["totals"]  # they are asked where they matter
        if sheets:
            del offered["separator"]
            offered = {
                "sheet": Spec("Sheet", "The sheet to read.", choices={s: s for s in sheets})
            } | offered
        elif not isinstance(importing.source, Pasted):
            offered = {"encoding": ENCODING} | offered
        for name, spec in offered.items():
            kind = ChoiceBox if spec.choices else NumberBox
            write = partial(lambda name, value: importing.reread(**{name: value}), name)
            self._boxes.append(kind(self._document, spec, partial(shown, name), write))
        tip = "Further values that mean a gap, such as -200. Put a semicolon between them."
        self._marks = marks = explained(QLineEdit(), "Missing marks", tip)
        marks.editingFinished.connect(
            lambda: importing.reread(
                missing=tuple(filter(None, re.split(r"\s*;\s*", marks.text().strip())))
            )
        )
        layout = row(*map(_titled, (*self._boxes, marks)), spacing=10)
        for place in range(layout.count()):
            layout.setStretch(place, 1)
        self._options.fill(layout)

    def _refresh(self) -> None:
        importing = self.importing
        table = importing.draft.table if importing.draft else None
        sheets = importing.found.sheets if importing.found else self._sheets or []
        if importing.source and sheets != self._sheets:
            self._sheets = sheets
            self._build_options(sheets)
        for box in (*self._boxes, self._task):
            box.refresh()
        if self._marks:
            self._marks.setText("; ".join(importing.reading.missing))
        title = importing.source.name if importing.source else "Columns"
        if table:
            title = table_size(table)
        self._title.setText(title)
        self._remarks.setText(" ".join(table.notices) if table else "")

        lines = [
            notice_line(text, True, ()) for text in (importing.error, importing.role_error) if text
        ]
        for question in importing.questions[:3]:
            answers = [(each.label, partial(importing.answer, each)) for each in question.answers]
            lines.append(notice_line(question.text, True, answers))
        self._questions.fill(column(*lines, spacing=2))
        self._questions.setVisible(bool(lines))
        self._offer_targets()
        self._columns.refresh()
        self._rows.show_table(table)
        self._use.setEnabled(importing.ready)
        self._bar.setVisible(importing.busy)
        if importing.busy:
            self._poll.start()
        else:
            self._poll.stop()

    def _offer_targets(self) -> None:
        draft = self.importing.draft
        targets = draft.named("target") if draft else ()
        names = {name: name for name in draft.table.names} if draft else {}
        spec = Spec(
            "Predict", "The target. For several, set their roles in the list.", choices=names
        )
        chosen = targets[0] if len(targets) == 1 else None
        box = ChoiceBox(self._document, spec, lambda: chosen, self.importing.set_target)
        box.setPlaceholderText(", ".join(targets))
        box.refresh()
        box.setFixedWidth(look.px(210))
        self._target.fill(box)
        self._guess.setVisible(bool(draft and draft.guessed_target))

    def _show_progress(self) -> None:
        shares = [job.share for job in self._document.jobs.pending if job.topic == "data"]
        self._bar.setValue(round(100 * shares[-1]) if shares else 0)
