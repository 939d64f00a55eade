"""The prediction at the probe, where it is more than the diagram's output: a mean, a band."""

from PySide6.QtWidgets import QWidget

from layerscope.training.examples import EVEN_ODDS
from layerscope_app.controls.widgets import Readout, column, elided, explained, label
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look
from layerscope_app.words import pretty, significant, within

_MOST_TARGETS = 3


class Forecast(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.lines = [Readout(12, colour=look.colours.ink) for _ in range(4 * _MOST_TARGETS)]
        self.flag = label(wrap=True)
        self.flag.setStyleSheet(f"color: {look.colours.validation}")
        explained(self.flag, "Flag", "The training rows say little about these inputs.")
        self.setLayout(column(*self.lines, self.flag, spacing=0))
        document.intervals.changed.connect(self._refresh)
        document.frame.connect(self._refresh)
        document.viewing.changed.connect(self._refresh)
        document.probe.moved.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        setup = self._document.snapshot.setup
        intervals = self._document.intervals
        qualified = setup.preparation.reweighted or setup.threshold != EVEN_ODDS
        texts = self._texts() if setup.ensemble > 1 or intervals.level or qualified else []
        if self._document.staging.concealed.output:
            texts = []
        flag = intervals.flag(self._document.probe.values)
        self.setVisible(bool(texts or flag))
        for place, line in enumerate(self.lines):
            line.setVisible(place < len(texts))
            line.setText("".join(texts[place : place + 1]))
        self.flag.setVisible(bool(flag))
        self.flag.setText(flag[:1].upper() + flag[1:])

    def _texts(self) -> list[str]:
        setup, probe = self._document.snapshot.setup, self._document.probe
        values, mean = probe.mean_prediction, "mean " if setup.ensemble > 1 else ""
        wanted = setup.ensemble > 1 and self._document.viewing.choices.spread
        spread = probe.spread if wanted else None

        def disagreement(k: int) -> list[str]:
            return [] if spread is None else [f"seeds differ by ± {significant(spread[k], 2)}"]

        if classes := setup.preparation.classes:
            k = int(setup.preparation.chosen_classes(values))
            texts = [self._fitted(f"{mean}P({classes[k]}) = {values[k]:.3f}")]
            if setup.threshold != EVEN_ODDS:
                texts.append(self._fitted(f"threshold for {classes[1]} = {setup.threshold:g}"))
            if setup.preparation.reweighted:
                texts.append("reweighted by class weights")
            return texts + disagreement(k)
        intervals, texts = self._document.intervals, []
        bounds = intervals.bounds(probe.values[None])
        for k, target in enumerate(setup.preparation.targets[:_MOST_TARGETS]):
            extent = (target.high - target.low) / 10
            texts.append(self._fitted(f"{mean}{pretty(target.name)} = {within(values[k], extent)}"))
            if bounds:
                for name, ends in (("interval", bounds.whole), ("for the curve", bounds.curve)):
                    low, high = (within(end, extent) for end in ends[:, 0, k])
                    texts.append(f"{intervals.level}% {name}: {low} to {high}")
            elif intervals.level and self._document.snapshot.running:
                texts.append(f"{intervals.level}% interval: when paused")
            texts += disagreement(k)
        return texts

    def _fitted(self, text: str) -> str:
        return elided(text, look.px(12), max(look.px(200), self.width() - 10))
