"""Every score with its row count and interval, beside the two baselines."""

import html

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QTextBrowser

from layerscope_app.controls.widgets import explained
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scored, Scoring
from layerscope_app.theme.look import font, look
from layerscope_app.words import counted, coverage_in_full, moment, score, score_interval

_WHILE_TRAINING = 700
"""Milliseconds between refreshes."""


class ScoreTable(QTextBrowser):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, self._scoring = document, scoring
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFont(font(look.px(12), tabular=False))
        tip = (
            "Scores in the table's own units. The confidence interval (CI) holds 95% "
            "of bootstrap resamples of the "
            "rows. A network is worth having only if it beats both baselines: a linear model, and "
            "always guessing the mean or the commonest class."
        )
        explained(self, "Scores", tip)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(scoring.refresh)
        document.frame.connect(self._request)
        scoring.changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _request(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start(_WHILE_TRAINING if self._document.connection.running else 0)

    def _show(self) -> None:
        if self.isVisible():
            place = self.verticalScrollBar().value()
            scored = filter(None, (self._scoring.test, self._scoring.latest))
            self.setHtml("".join(map(_table, scored)))
            self.verticalScrollBar().setValue(place)
            self._request()


def _table(scored: Scored) -> str:
    colours, preparation = look.colours, scored.snapshot.setup.preparation

    def line(cells: list[str], colour: str) -> str:
        first, *others = cells
        numbers = "".join(f"<td align=right style='white-space:pre'>{cell}</td>" for cell in others)
        return f"<tr style='color:{colour}'><td>{first}</td>{numbers}</tr>"

    lines = []
    for name, part in reversed(scored.parts.items()):
        seen = ", already seen" if name == "test" and scored.test_seen_before else ""
        lines.append(
            f"<tr><td colspan=5 style='padding-top:5px'>"
            f"<b style='color:{colours.of_part(name)}'>{name}</b>"
            f" · {counted(part.rows, 'row')} · {moment(scored.snapshot)}{seen}</td></tr>"
        )
        constant = "commonest" if preparation.classes else "mean"
        lines.append(line(["", "network", "95% CI", "linear", constant], colours.muted))
        for each in part.scores:
            if len(preparation.targets) > 1 and each.name == part.scores[0].name:
                lines.append(f"<tr><td colspan=5><i>{html.escape(each.target)}</i></td></tr>")
            linear, baseline = (score(each.name, v, 3) for v in (each.linear, each.constant))
            cells = [
                each.label,
                f"<b>{score(each.name, each.value, 3)}</b>",
                score_interval(each).replace("%", ""),
                linear,
                baseline,
            ]
            lines.append(line(cells, colours.ink))
        lines += [f"<tr><td colspan=5>{html.escape(text)}</td></tr>" for text in part.remarks]
    intervals = [found for part in scored.parts.values() for found in part.intervals]
    remarks = []
    for found in intervals:
        target = f"{found.target}: " if len(intervals) > 1 else ""
        remarks.append(html.escape(target + coverage_in_full(found)))
    return f"<table width=99% cellpadding=1>{''.join(lines)}</table>{'<br>'.join(remarks)}"
