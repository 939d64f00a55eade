"""Which rows the network learns from, and how they are split."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from layerscope.data.builtin import Sample
from layerscope.data.table import Table
from layerscope.data.usage import Usage, parse_shares
from layerscope.model.dataset import Dataset
from layerscope.settings import specs
from layerscope_app.controls.fields import ChoiceBox, field
from layerscope_app.controls.set_pictures import SET_PICTURE, set_picture, set_tables
from layerscope_app.controls.widgets import Fold, Item, Slot, column, explained, form, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits import data_edits
from layerscope_app.document.notices import Notice
from layerscope_app.theme.look import font, look
from layerscope_app.words import counted


class SplitBar(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setFixedHeight(look.px(38))
        explained(
            self,
            "Split",
            "Only training rows shape the model. Validation rows show how it does on rows it has "
            "not learned from. Test rows stay hidden until you ask for their score.",
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        dataset, colours = self._document.setup.dataset, look.colours
        counts = (
            {part: len(rows) for part, rows in dataset.rows.items() if len(rows)} if dataset else {}
        )
        least = {part: look.px(54 if part == "validation" else 40) for part in counts}
        spare, x = self.width() + 2 - sum(least.values()), 0.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for part, count in counts.items():
                width = least[part] + spare * count / sum(counts.values())
                box = QRectF(x, 0, width - 2, look.px(20))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.of_part(part)))
                painter.drawRoundedRect(box, 4, 4)
                painter.setPen(QColor(colours.paper))
                painter.setFont(font(look.px(11), bold=True, tabular=False))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{count:,}")
                painter.setPen(QColor(colours.muted))
                painter.setFont(font(look.px(11)))
                painter.drawText(box.translated(0, look.px(19)), Qt.AlignmentFlag.AlignCenter, part)
                x += width


class SetChooser(ChoiceBox):
    """The open list has a picture of each set. A job loads their rows when it first opens."""

    picture_size = SET_PICTURE

    def showPopup(self) -> None:
        if self.itemIcon(0).isNull():
            blank = QPixmap(SET_PICTURE)
            blank.fill(Qt.GlobalColor.transparent)
            self.setIconSize(QSize(0, 0))
            for index in range(self.count()):
                self.setItemIcon(index, blank)
            self._document.jobs.start(
                "set pictures", "", lambda _: set_tables(), self._add_pictures
            )
        super().showPopup()

    def _add_pictures(self, tables: dict[str, Table]) -> None:
        if isValid(self):  # a new theme may have replaced it meanwhile
            for name, table in tables.items():
                self.setItemIcon(self.findData(name), set_picture(table))


class DataPanel(QWidget):
    def __init__(self, document: Document, file_buttons: Callable[[], list[QWidget]]) -> None:
        super().__init__()
        self._noted: object = None
        self._document, self._file_buttons = document, file_buttons
        self._chooser = SetChooser(
            document,
            specs(Sample)["name"],
            lambda: self._sample and self._sample.name,
            lambda name: self._resample(name=name),
        )
        self._summary, self._details = label(role="note", wrap=True), Slot()
        self._shares: QLineEdit | None = None
        self._formula: QLineEdit | None = None
        self._built: object = ()
        self._described: Dataset | None = None
        self.setLayout(column(label("Data", "heading"), self._chooser, self._details))
        document.setup_changed.connect(self._refresh)
        self._refresh()

    @property
    def _dataset(self) -> Dataset | None:
        return self._document.setup.dataset

    @property
    def _sample(self) -> Sample | None:
        return self._dataset.untouched_sample if self._dataset else None

    def _resample(self, **changes: Any) -> None:
        former = self._dataset.sample if self._dataset else None
        sample = replace(former or Sample(), **changes)
        if sample != self._sample:
            data_edits.open_sample(self._document, sample)

    def _refresh(self) -> None:
        dataset, sample = self._dataset, self._sample
        none = (
            "None needed" if self._document.setup.physics.standalone else "Choose data to train on"
        )
        self._chooser.setPlaceholderText(dataset.table.name if dataset else none)
        self._chooser.refresh()
        if dataset is not self._described:
            self._described = dataset
            self._describe()
        kind: object = dataset and (
            bool(sample and sample.toy),
            bool(dataset.sample and dataset.sample.toy),
            bool(sample and sample.name == "formula"),
            dataset.usage.group,
            dataset.from_model,
        )
        kind = kind or (self._document.setup.imported,)
        if kind != self._built:
            self._built = kind
            self._build()
        if sample and self._formula and not self._formula.isModified():
            self._formula.setText(sample.formula)
        if dataset and self._shares:
            preparation = dataset.preparation
            outputs = counted(len(preparation.targets), "target")
            if preparation.classes:
                outputs = counted(len(preparation.classes), "class", "classes")
            parts = (
                counted(len(dataset.table), "row"),
                counted(len(preparation.inputs), "input"),
                outputs,
            )
            self._summary.setText(" · ".join(parts))
            self._shares.setText(",".join(f"{share:g}" for share in dataset.usage.shares))
        self.update()

    def _describe(self) -> None:
        document, dataset = self._document, self._dataset
        document.notices.clear("split_by", "equal_rows")
        for choice in dataset.split_choices if dataset else ():
            change = {choice.setting: choice.value}
            overrule = choice.instead, partial(data_edits.revise, document, "Split", **change)
            document.notices.post(choice.setting, Notice(choice.text, mends=(overrule,)))
        noted = (dataset.table, dataset.notices) if dataset else None
        if noted == self._noted:  # it may have been dismissed
            return
        self._noted = noted
        document.notices.clear("data")
        if dataset and dataset.notices:
            mend = "Treat as classes", lambda: data_edits.revise(document, "Task", task="classes")
            notice = Notice(" ".join(dataset.notices), mends=(mend,) if dataset.task_notice else ())
            document.notices.post("data", notice)

    def _build(self) -> None:
        dataset, sample = self._dataset, self._sample
        items: list[Item] = [row(*self._file_buttons())]
        self._summary, self._shares = label(role="note", wrap=True), None
        self._formula = None
        if sample and sample.name == "formula":
            tip = (
                "A formula of x, or of x1 and x2, such as exp(-x^2). The rows are drawn from it "
                "for inputs from −3 to 3, with noise. Press Enter to use it."
            )
            self._formula = explained(QLineEdit(), "Formula", tip)
            self._formula.editingFinished.connect(self._use_formula)
            items.insert(0, row(label("y ="), self._formula))
        if dataset:
            tip = "The percentages of training, validation and test rows. Changing them restarts."
            self._shares = explained(QLineEdit(), "Shares", tip)
            self._shares.editingFinished.connect(self._resplit)
            rare = [self._shares, *map(self._usage_field, ("split_by", "equal_rows", "split_seed"))]
            items += [self._summary, SplitBar(self._document)]
            if sample and sample.toy:
                size, noise = map(self._sample_field, ("rows", "noise"))
                items.append(row(label("Rows"), size, label("Noise"), noise))
            elif not (dataset.sample and dataset.sample.toy):
                items.append(form(self._usage_field("task")))
            items.append(Fold("Split", form(*rare)))
        elif self._document.setup.imported:
            items.append(
                label("Open a table to score this model, or to train it on.", "note", True)
            )
        self._details.fill(column(*items))

    def _sample_field(self, name: str) -> QWidget:
        return field(
            self._document,
            specs(Sample)[name],
            lambda: getattr(self._sample or Sample(), name),
            lambda value: self._resample(**{name: value}),
        )

    def _usage_field(self, name: str) -> QWidget:
        spec, dataset = specs(Usage)[name], self._dataset
        if name == "split_by" and spec.choices and dataset and dataset.usage.group is None:
            spec = replace(spec, choices={k: v for k, v in spec.choices.items() if k != "group"})
        return field(
            self._document,
            spec,
            lambda: self._dataset and getattr(self._dataset.usage, name),
            lambda value: data_edits.revise(self._document, spec.label, **{name: value}),
        )

    def _use_formula(self) -> None:
        """A formula that is refused stays in its field, to be mended."""
        if self._formula and self._formula.isModified():
            self._formula.setModified(False)
            text = re.sub(r"^\s*y\s*=", "", self._formula.text()).strip()
            with self._document.notices.refusing():
                self._resample(formula=text)
                if self._formula.hasFocus():  # or Space would be typed, and not train
                    self._chooser.setFocus()

    def _resplit(self) -> None:
        if self._shares and self._shares.isModified():
            with self._document.notices.refusing():
                data_edits.revise(self._document, "Split", shares=parse_shares(self._shares.text()))
            self._refresh()
