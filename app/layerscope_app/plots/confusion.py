"""For classes: how many rows of each true class were given each class."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from layerscope.analysis.fit import PartRows, visible_parts
from layerscope.analysis.scores import confusion, precision_and_recall
from layerscope.arrays import Array
from layerscope.settings import Spec
from layerscope.training.examples import EVEN_ODDS
from layerscope_app.controls.fields import ChoiceBox
from layerscope_app.controls.labels import CENTRE, Labels, face
from layerscope_app.controls.widgets import Readout, Slot, column, elided, explained, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import font, look
from layerscope_app.words import counted

_MOST = 3000
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Matrix(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.counts: Array = np.zeros((0, 0), int)
        self._rows = self._true = self._called = np.zeros(0, int)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        tip = (
            "A row for each true class, and a column for each predicted one. Recall is the share "
            "of a row that is right, and precision the share of a column. Click a cell to probe "
            "its rows."
        )
        explained(self, "Confusion matrix", tip)

    def show_rows(self, rows: PartRows) -> None:
        model = self._document.snapshot.predictor
        outputs = rows.predicted(model)
        self._rows, self._true = rows.rows, rows.true[:, 0]
        self._called = model.preparation.chosen_classes(outputs)
        self.counts = confusion(rows.true, self._called, outputs.shape[1])
        self.update()

    def cell(self, true: float, called: float) -> QRectF:
        count, names = len(self.counts), self._document.snapshot.setup.preparation.classes or ("",)
        left = look.px(min(84, 26 + 6.5 * max(map(len, names))))
        width = (self.width() - left - look.px(42)) / count
        height = min(look.px(56), (self.height() - look.px(54)) / count)
        return QRectF(left + called * width, look.px(34) + true * height, width, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        first, point = self.cell(0, 0), event.position()
        true, called = (
            (point.y() - first.top()) // first.height(),
            (point.x() - first.left()) // first.width(),
        )
        if len(rows := self._rows[(self._true == true) & (self._called == called)]):
            self._document.probe.pick(int(rows[0]), among=rows)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        names, counts = self._document.snapshot.setup.preparation.classes or (), self.counts
        if not names or len(names) != len(counts):
            return
        colours, count, first = look.colours, len(counts), self.cell(0, 0)
        whole, size = first.united(self.cell(count - 1, count - 1)), look.px(11)
        shares = np.sqrt(counts / np.maximum(1, counts.sum(1, keepdims=True)))
        painter.drawImage(
            whole, image(colours.tints(np.indices(counts.shape)[1], 0.5 * shares), painter)
        )
        painter.setPen(QColor(colours.line))
        painter.drawRect(whole)
        painter.setFont(font(size, tabular=False))
        painter.setPen(QColor(colours.muted))
        painter.drawText(QRectF(whole.left(), 0, whole.width(), look.px(16)), _CENTRE, "predicted")
        painter.drawText(QPointF(0, whole.top() - 5), "true")
        if first.height() < size or first.width() < 1.6 * size:
            return
        painter.drawText(QPointF(whole.right() + 7, whole.top() - 5), "recall")
        painter.drawText(
            QPointF(0, whole.bottom() + size + 3),
            "precision" if whole.left() > 4.6 * size else "prec.",
        )
        labels, small = Labels(), face(size, tabular=False)
        for k, (name, precision, recall) in enumerate(
            zip(names, *precision_and_recall(counts), strict=True)
        ):
            box = first.translated(k * first.width(), k * first.height())
            for place, text in (
                (QRectF(box.left(), whole.top() - look.px(17), box.width(), look.px(16)), name),
                (QRectF(0, box.top(), whole.left() - 2, box.height()), name),
                (
                    QRectF(whole.right(), box.top(), look.px(42), box.height()),
                    _percent(recall, 99),
                ),
                (
                    QRectF(box.left(), whole.bottom(), box.width(), look.px(18)),
                    _percent(precision, box.width()),
                ),
            ):
                shortened = elided(text, size, int(place.width()))
                labels.within(place, CENTRE, shortened, small, colours.muted)
        digits = face(look.px(14 if count < 6 else 11), tabular=False)
        for true, called in np.argwhere(counts if count > 5 else counts + 1).tolist():
            box = first.translated(called * first.width(), true * first.height())
            labels.within(box, CENTRE, str(counts[true, called]), digits, colours.ink)
        labels.paint(painter)


def _percent(share: float, room: float) -> str:
    if np.isnan(share):
        return "–"
    sign = "%" if room > look.px(34) else ""
    return f"{100 * share:.0f}{sign}"


class Confusion(QWidget):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document = document
        self.matrix, self._chooser = Matrix(document), Slot()
        self._count = Readout(12, colour=look.colours.muted)
        self._part = "validation"
        self._built: object = None
        self._parts: dict[str, PartRows] = {}
        layout = column(row(self._chooser, self._count), self.matrix, spacing=2)
        layout.setStretchFactor(self.matrix, 1)
        self.setLayout(layout)
        document.frame.connect(self._refresh)
        scoring.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def figure_size(self) -> QSize:
        bottom = self.matrix.cell(len(self.matrix.counts), 0).top()
        return QSize(self.matrix.width() + 16, round(bottom) + look.px(34))

    def paint_figure(self, painter: QPainter) -> None:
        painter.translate(8, 8)
        self.matrix.paint(painter)
        painter.setFont(font(look.px(11), bold=True, tabular=False))
        painter.drawText(0, look.px(12), f"{self._part}, {self._count.text()}")

    def _choose(self, part: str) -> None:
        self._part = part
        self._refresh()

    def _refresh(self) -> None:
        setup = self._document.snapshot.setup
        if setup.dataset is None or not setup.preparation.classes or not self.isVisible():
            return
        parts, work = visible_parts(setup.dataset), setup.ensemble * setup.graph.length
        if self._built != (setup.dataset, parts, work):
            self._built = setup.dataset, parts, work
            self._parts = {
                part: PartRows.chosen(setup.dataset, part, work, _MOST) for part in parts
            }
            self._part = self._part if self._part in parts else parts[-1]
            spec = Spec(
                "Counted rows", "The rows that the matrix counts.", choices={p: p for p in parts}
            )
            box = ChoiceBox(self._document, spec, lambda: self._part, self._choose)
            box.setFixedWidth(look.px(110))
            self._chooser.fill(box)
        rows = self._parts[self._part]
        count = counted(rows.of, "row")
        if len(rows.rows) < rows.of:
            count = f"{len(rows.rows):,} of {count}"
        if setup.threshold != EVEN_ODDS:
            count += f", threshold {setup.threshold:g}"
        self._count.setText(count)
        self.matrix.show_rows(rows)
