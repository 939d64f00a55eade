"""The prediction at the probe, where it is more than the diagram's output: a mean, an interval."""

from PySide6.QtWidgets import QWidget

from layerscope_app.controls.widgets import Readout, column, elided
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look
from layerscope_app.words import pretty, significant, within

_MOST_TARGETS = 3


class Forecast(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.lines = [Readout(12, colour=look.colours.ink) for _ in range(3 * _MOST_TARGETS)]
        self.setLayout(column(*self.lines, spacing=0))
        document.frame.connect(self._refresh)
        document.viewing.changed.connect(self._refresh)
        document.probe.moved.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        setup = self._document.snapshot.setup
        wanted = setup.ensemble > 1 or setup.interval is not None
        self.setVisible(wanted)
        if wanted:
            texts = self._texts()
            for place, line in enumerate(self.lines):
                line.setVisible(place < len(texts))
                line.setText("".join(texts[place : place + 1]))

    def _texts(self) -> list[str]:
        setup, probe = self._document.snapshot.setup, self._document.probe
        values, mean = probe.mean_prediction, "mean " * (setup.ensemble > 1)
        wanted = setup.ensemble > 1 and self._document.viewing.choices.spread
        spread = probe.spread if wanted else None

        def disagreement(k: int) -> list[str]:
            return [] if spread is None else [f"seeds differ by ± {significant(spread[k], 2)}"]

        if classes := setup.preparation.classes:
            k = int(values.argmax())
            return [self._fitted(f"{mean}P({classes[k]}) = {values[k]:.3f}"), *disagreement(k)]
        ends, texts = probe.bounds(values[None]), []
        for k, target in enumerate(setup.preparation.targets[:_MOST_TARGETS]):
            extent = (target.high - target.low) / 10
            texts.append(self._fitted(f"{mean}{pretty(target.name)} = {within(values[k], extent)}"))
            if ends is not None:
                low, high = (within(end, extent) for end in ends[:, 0, k])
                texts.append(f"{setup.interval}% interval: {low} to {high}")
            texts += disagreement(k)
        return texts

    def _fitted(self, text: str) -> str:
        return elided(text, look.px(12), max(look.px(200), self.width() - 10))
