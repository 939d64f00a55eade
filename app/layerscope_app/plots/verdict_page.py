"""The verdict in plain words, with the constants, their correlations, χ²/N and each term."""

import html

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QShowEvent, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from layerscope.arrays import Array
from layerscope.physics.fresh_residuals import TermResidual
from layerscope_app.controls.throttle import Throttle
from layerscope_app.controls.widgets import explained
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.document.inspection.verdicts import Verdicts
from layerscope_app.theme.look import font, look
from layerscope_app.words import fixed, percent, significant

_TIP = (
    "A solution is good only if every term holds at fresh points, the rows agree with it, nothing "
    "is left open, and a run from other weights arrives at it too. A constant's error is one "
    "standard error. A term's residual is a share of the solution's spread."
)


class VerdictPage(QTextBrowser):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._verdicts, self._html = document.verdicts, ""
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFont(font(look.px(12), tabular=False))
        explained(self, "Verdict", _TIP)
        throttle = Throttle(self, document, self._show)
        for signal in (document.frame, document.verdicts.changed):
            signal.connect(throttle.request)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def fill_at_once(self) -> None:
        self._verdicts.judge_at_once()

    def figure_size(self) -> QSize:
        return self._page().size().toSize()

    def paint_figure(self, painter: QPainter) -> None:
        self._page().drawContents(painter)

    def _page(self) -> QTextDocument:
        page = QTextDocument(defaultFont=self.font(), documentMargin=look.px(16))
        page.setHtml(_written(self._verdicts))
        page.setTextWidth(look.px(520))
        return page

    def _show(self) -> None:
        if (text := _written(self._verdicts)) != self._html:
            self._html, place = text, self.verticalScrollBar().value()
            self.setHtml(text)
            self.verticalScrollBar().setValue(place)


def _written(verdicts: Verdicts) -> str:
    headline, reason = map(html.escape, verdicts.words)
    verdict, colours = verdicts.verdict, look.colours
    style = f"color:{colours.of_verdict(verdicts.good)}; font-size:{look.px(14)}px"
    parts = [f"<div><b style='{style}'>{headline}</b><br>{reason}</div>"]
    numbers = [[name, text] for name, text in verdicts.constants.items()]
    if (chi_squared := verdicts.chi_squared_per_row) is not None:
        numbers.append(["χ²/N", significant(chi_squared, 4)])
    if numbers:
        parts.append(_table(["constant", "value ± standard error"], numbers))
    if len(verdicts.constants) > 1 and (matrix := verdicts.correlations) is not None:
        parts.append(_correlations(list(verdicts.constants), matrix))
    if verdict:
        parts.append(_table(["residual of", "mean", "worst"], list(map(_term, verdict.terms))))
    return f"<body style='color:{colours.ink}'>{''.join(parts)}</body>"


def _correlations(names: list[str], matrix: Array) -> str:
    """The matrix is symmetric, so only the part below its diagonal."""
    rows = [
        [name, *(fixed(value, 3) for value in matrix[place, :place].tolist())]
        for place, name in enumerate(names)
    ]
    return _table(["correlation", *names[:-1]], rows[1:])


def _term(term: TermResidual) -> list[str]:
    return [term.formula, percent(term.mean), percent(term.worst)]


def _table(heads: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str], colour: str) -> str:
        first, *others = map(html.escape, cells)
        numbers = "".join(f"<td align=right style='white-space:pre'> {x}</td>" for x in others)
        return f"<tr style='color:{colour}'><td>{first}</td>{numbers}</tr>"

    lines = [line(heads, look.colours.muted), *(line(each, look.colours.ink) for each in rows)]
    return f"<table width=99% cellpadding=1 style='margin-top:7px'>{''.join(lines)}</table>"
