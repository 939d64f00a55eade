"""The verdict's headline, always in sight under the centre."""

from PySide6.QtWidgets import QWidget

from layerscope_app.controls.widgets import Readout, button, label, row
from layerscope_app.document.document import Document
from layerscope_app.theme.look import font, look


class VerdictBar(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.headline, self.reason = label(), Readout(12, colour=look.colours.muted)
        self.headline.setFont(font(look.px(13), bold=True, tabular=False))
        self._check = button("Check", "Judge this solution.", document.verdicts.ask)
        tip = "The verdict in full, with each term and constant."
        self._details = button("Details", tip, lambda: document.viewing.show_plot("verdict"))
        layout = row(self.headline, self.reason, self._check, self._details)
        layout.setContentsMargins(16, 4, 14, 4)
        self.setLayout(layout)
        for signal in (document.frame, document.verdicts.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        setup, verdicts = self._document.snapshot.setup, self._document.verdicts
        wanted = setup.physics.standalone or (bool(setup.physics) and setup.trainable)
        if not wanted or self.parent():  # without a parent, it would open as a window
            self.setVisible(wanted)
        if not wanted:
            return
        headline, reason = verdicts.words
        if headline != self.headline.text():
            self.headline.setText(headline)
            self.headline.setStyleSheet(f"color: {look.colours.of_verdict(verdicts.good)}")
        self.reason.setText(reason)
        self._check.setVisible(verdicts.can_ask)
        self._details.setEnabled(setup.trainable)
