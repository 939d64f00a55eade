"""The document's notices, each with buttons for its remedies."""

from functools import partial

from PySide6.QtWidgets import QFrame

from layerscope_app.controls.widgets import Slot, column, notice_line
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice


class NoticeBar(Slot):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._notices = document.notices
        self._notices.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        shown = self._notices.shown
        self.fill(column(*(self._line(*each) for each in shown.items()), spacing=1))
        self.setVisible(bool(shown))

    def _line(self, topic: str, notice: Notice) -> QFrame:
        dismiss = "Dismiss", partial(self._notices.clear, topic)
        mends = list(notice.mends)
        if not notice.lasting:
            mends.append(dismiss)
        return notice_line(notice.text, notice.alarming, mends)
