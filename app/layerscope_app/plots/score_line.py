"""The latest train and validation scores, and the test score on request."""

from PySide6.QtWidgets import QWidget

from layerscope.project.curve_scores import latest_scores
from layerscope.project.quick_scores import quick_scores
from layerscope_app.controls.widgets import Readout, button, column, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.theme.look import look
from layerscope_app.words import counted, coverage, moment, score


class ScoreLine(QWidget):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, self._scoring, colours = document, scoring, look.colours
        self.caption = Readout(12, colour=colours.muted)
        self.values = {
            part: Readout(13, True, colours.of_part(part)) for part in ("train", "validation")
        }
        self.test, self.coverage = Readout(12), Readout(12)
        tip = (
            "Score the rows that were held back. Do it once, at the end: choices made after "
            "seeing this score make it look better than it is."
        )
        self.reveal = button("Test score", tip, scoring.reveal_test)
        scores = row(*self.values.values())
        scores.setStretch(0, 5)
        scores.setStretch(1, 7)
        self.setLayout(
            column(self.caption, row(scores, self.reveal), self.test, self.coverage, spacing=0)
        )
        document.frame.connect(self._refresh)
        scoring.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        snapshot, test = self._document.snapshot, self._scoring.test
        dataset, epoch = snapshot.setup.dataset, snapshot.kept_epoch or snapshot.epoch
        name, values = latest_scores(snapshot.setup, snapshot.history, epoch)
        caption = (
            f"{name[0].upper()}{name[1:]} at epoch {epoch:,}" if epoch else "Press Space to train"
        )
        if epoch and snapshot.setup.ensemble > 1:
            caption += ", average member"
        if epoch and snapshot.edited:
            caption, values = f"Edited after epoch {epoch:,}; see Scores", {}
        if dataset and snapshot.view.off:
            quick = quick_scores(snapshot.predictor, dataset)
            name, values = quick.name, quick.values
            off = counted(len(snapshot.view.off), "node")
            caption = f"{name[0].upper()}{name[1:]} with {off} off"
            if quick.sampled:
                caption += ", on a sample"
        if dataset and dataset.holdout.test_seen:
            caption += " · test set seen"
        self.caption.setText(caption if dataset else "No data to train on")
        for part, readout in self.values.items():
            readout.setText(f"{part} {score(name, values[part], 3) if part in values else '–'}")
        self.reveal.setEnabled(bool(dataset and len(dataset.rows["test"])))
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
