"""The latest values of the curves on show, and the test score on request."""

import math
from itertools import zip_longest

from PySide6.QtWidgets import QWidget

from layerscope.model.dataset import Dataset
from layerscope.project.quick_scores import quick_scores
from layerscope.project.snapshot import Snapshot
from layerscope_app.controls.widgets import Readout, button, column, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.plots.curve_sets import PARTS, CurveSet, CurveSource, Line, loss
from layerscope_app.theme.look import look
from layerscope_app.words import UNKNOWN, counted, coverage, moment, score, significant


class ScoreLine(QWidget):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, self._scoring, colours = document, scoring, look.colours
        self._shown = loss(CurveSource(document))
        self.caption = Readout(12, colour=colours.muted)
        self.labels = [Readout(11, colour=colours.muted) for _ in PARTS]
        self.values = [Readout(13, True) for _ in PARTS]
        self.test, self.coverage = Readout(12), Readout(12)
        self.intact = Readout(12, colour=colours.muted)
        tip = (
            "Score the rows that were held back. Do it once, at the end: choices made after "
            "seeing this score make it look better than it is."
        )
        self.reveal = button("Test score", tip, scoring.reveal_test)
        pairs = (column(*pair, spacing=0) for pair in zip(self.labels, self.values, strict=True))
        scores = row(*pairs, self.reveal)
        self.setLayout(
            column(self.caption, scores, self.intact, self.test, self.coverage, spacing=0)
        )
        document.frame.connect(self._refresh)
        scoring.changed.connect(self._refresh)
        self._refresh()

    def follow(self, shown: CurveSet) -> None:
        """The curves whose numbers it gives."""
        self._shown = shown
        self._refresh()

    def _refresh(self) -> None:
        snapshot = self._document.snapshot
        dataset, epoch = snapshot.setup.dataset, snapshot.kept_epoch or snapshot.epoch
        if dataset and snapshot.view.off:
            caption, cells, intact = _without_nodes(snapshot, dataset)
            self.intact.setText(intact)
        else:
            lines = [line for line in self._shown.lines if line.recorded_as]
            caption = self._caption(snapshot, epoch, len(lines))
            cells = [(line.label, self._value(snapshot, epoch, line)) for line in lines]
        concealed = self._document.staging.concealed.loss
        if concealed:
            cells = [(name, UNKNOWN) for name, _ in cells]
        self.intact.setVisible(bool(dataset and snapshot.view.off) and not concealed)
        if dataset and dataset.holdout.test_seen:
            caption += " · test set seen"
        standalone = snapshot.setup.physics.standalone
        if not snapshot.setup.trainable:
            caption = "No terms to solve" if standalone else "No data to train on"
        self.caption.setText(caption)
        self.reveal.setHidden(standalone)
        for name, value, cell in zip_longest(self.labels, self.values, cells[: len(self.values)]):
            name.setText(cell[0] if cell else "")
            value.setText(cell[1] if cell else "")
        self.reveal.setEnabled(bool(dataset and len(dataset.rows["test"])))
        self._show_test()

    def _caption(self, snapshot: Snapshot, epoch: int, lines: int) -> str:
        if not epoch:
            return "Press Space to train"
        if snapshot.edited:
            return f"Edited after epoch {epoch:,}; see Scores"
        caption = f"{self._shown.name} at epoch {epoch:,}"
        if snapshot.setup.ensemble > 1:
            caption += ", average member"
        if lines > len(self.values):
            caption += f", {len(self.values)} of {lines}"
        return caption

    def _value(self, snapshot: Snapshot, epoch: int, line: Line) -> str:
        curve = snapshot.history.curve(line.recorded_as)
        if snapshot.edited or not 0 < epoch <= len(curve) or math.isnan(value := curve[epoch - 1]):
            return "–"
        digits = 6 if self._shown.settling else 3
        return f"{value:.1%}" if self._shown.percent else significant(float(value), digits)

    def _show_test(self) -> None:
        test = None if self._document.staging.concealed.loss else self._scoring.test
        self.test.setVisible(test is not None)
        intervals = test.parts["test"].intervals if test else ()
        self.coverage.setVisible(bool(intervals))
        self.coverage.setText(coverage(intervals[0]) if intervals else "")
        if test:
            found = test.parts["test"].scores[0]
            seen = ", already seen" if test.test_seen_before else ""
            value = score(found.name, found.value)
            if test.snapshot.setup.unknown_rows:
                seen += "; it may have trained on these rows"
            self.test.setText(f"Test {found.name} {value} at {moment(test.snapshot)}{seen}")


def _without_nodes(snapshot: Snapshot, dataset: Dataset) -> tuple[str, list[tuple[str, str]], str]:
    """The curves are the whole network's, so these scores are measured on the spot."""
    now, whole = (quick_scores(model, dataset) for model in (snapshot.predictor, snapshot.intact))
    name = now.name
    caption = f"{name[0].upper()}{name[1:]} with {counted(len(snapshot.view.off), 'node')} off"
    if now.sampled:
        caption += ", on a sample"
    cells = [(part, score(name, value, 3)) for part, value in now.values.items()]
    before = " and ".join(score(name, value, 3) for value in whole.values.values())
    return caption, cells, f"With every node: {before}"
