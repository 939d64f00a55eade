"""What the ROC, precision–recall and calibration plots share: their rows, class and threshold."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent

from layerscope.analysis.fit import PartRows, visible_parts
from layerscope.arrays import Array
from layerscope.settings import Spec
from layerscope.training.settings import THRESHOLD
from layerscope_app.controls.fields import ChoiceBox, field
from layerscope_app.controls.widgets import Readout, Slot, as_tip, column, holding, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits.training_edits import set_threshold
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.look import look
from layerscope_app.words import counted, moment

_MOST_ROWS = 5000
_MARGIN = 0.04
_ALL = "all"
_DRAG = "Drag to move the threshold."


@dataclass(frozen=True)
class Predicted:
    """The rows of one part."""

    classes: Array
    """The true ones."""
    probabilities: Array

    def against_the_rest(self, index: int) -> tuple[Array, Array]:
        return self.classes == index, self.probabilities[:, index]


class ClassPlot(PlotFigure):
    """Subclasses draw the parts, and say which threshold a point of the plot stands for."""

    def __init__(self, document: Document, scoring: Scoring, name: str, tip: str) -> None:
        super().__init__()
        self._document, self._tip = document, tip
        self.plot, self.key = Plot(name), Key()
        self.plot.setMinimumHeight(look.px(90))
        self.plot.show_range((-_MARGIN, 1 + _MARGIN), (-_MARGIN, 1 + _MARGIN))
        self.summary = Readout(12)
        self.caveats = [Readout(11, colour=look.colours.muted) for _ in range(2)]
        self.shown_class: int | None = None
        """The class that stands against the rest. None is all of them."""
        self.tuning_part = "validation"
        """The rows on which the threshold is set, which are never the test rows."""
        self.names: tuple[str, ...] = ()
        self._rows: dict[str, PartRows] = {}
        self._built: object = None
        self._gesture = object()
        box = field(
            document,
            THRESHOLD,
            lambda: document.setup.threshold,
            lambda value: set_threshold(document, value),
        )
        box.setFixedWidth(look.px(76))
        self._threshold, self._chooser = holding(row(label("Threshold", "muted"), box)), Slot()
        head = row(self._threshold, self._chooser, self.summary, spacing=8)
        head.setStretchFactor(self.summary, 1)
        layout = column(head, self.key, self.plot, *self.caveats, spacing=2)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.pointed.connect(self._drag)
        document.frame.connect(self._refresh)
        scoring.changed.connect(self._refresh)

    def all_classes_title(self) -> str | None:
        """None if the plot cannot show this many classes at once."""
        raise NotImplementedError

    def draw(self, parts: dict[str, Predicted], threshold: float | None) -> list[str]:
        """Returns a line to go below, if there is one. Only two classes have a threshold."""
        raise NotImplementedError

    def threshold_near(self, x: float, y: float) -> float | None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _drag(self, x: float, y: float, pressed: bool) -> None:
        if pressed:
            self._gesture = object()
        two = len(self.names) == 2 and self._document.setup.preparation.two_classes
        if two and (threshold := self.threshold_near(x, y)) is not None:
            set_threshold(self._document, threshold, self._gesture)

    def _choose(self, choice: str) -> None:
        self.shown_class = None if choice == _ALL else int(choice)
        self._refresh()

    def _offer(self, names: tuple[str, ...]) -> None:
        self.names, two = names, len(names) == 2
        self._threshold.setVisible(two)
        self._chooser.setVisible(not two)
        self.plot.setToolTip(as_tip(f"{self._tip} {_DRAG}" if two else self._tip))
        self.plot.setCursor(
            Qt.CursorShape.PointingHandCursor if two else Qt.CursorShape.ArrowCursor
        )
        if two:
            self.shown_class = 1
            return
        title = self.all_classes_title()
        self.shown_class = None if title else 0
        choices = {_ALL: title} if title else {}
        choices |= {str(index): name for index, name in enumerate(names)}
        box = ChoiceBox(
            self._document,
            Spec("Plotted class", "The class that is set against all the others.", choices=choices),
            lambda: _ALL if self.shown_class is None else str(self.shown_class),
            self._choose,
        )
        box.setFixedWidth(look.px(124))
        self._chooser.fill(box)

    def _refresh(self) -> None:
        snapshot = self._document.snapshot
        setup, model = snapshot.setup, snapshot.predictor
        dataset, names = setup.dataset, setup.preparation.classes
        if dataset is None or not names or not self.isVisible():
            return
        if names != self.names:
            self._offer(names)
        shown, work = visible_parts(dataset), model.network.parameters.size
        if self._built != (dataset, shown, work):
            self._built = dataset, shown, work
            self._rows = {part: PartRows.chosen(dataset, part, work, _MOST_ROWS) for part in shown}
            self.tuning_part = "validation" if "validation" in shown else "train"
        parts = {
            part: Predicted(rows.true[:, 0].astype(int), np.nan_to_num(rows.predicted(model)))
            for part, rows in self._rows.items()
        }
        caveats = self.draw(parts, setup.threshold if len(names) == 2 else None)
        if sampled := [len(each.rows) for each in self._rows.values() if len(each.rows) < each.of]:
            caveats.append(f"Up to {counted(sampled[0], 'row')} a part.")
        for line, text in zip_longest(self.caveats, caveats):
            line.setText(text or "")
            line.setVisible(bool(text))
        self.note = " ".join([f"At {moment(snapshot)}.", *caveats])
