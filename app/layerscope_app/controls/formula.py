"""Lines of mathematics with stacked indices, fractions and matrices. They wrap between groups."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from layerscope.arrays import Array
from layerscope_app.controls.labels import Labels, advance, face
from layerscope_app.theme.colours import pen
from layerscope_app.theme.look import look
from layerscope_app.words import worked


@dataclass(frozen=True)
class Atom:
    text: str
    over: str = ""
    under: str = ""
    italic: bool = False
    bold: bool = False
    colour: str = ""
    link: object = None
    """What a click on it selects."""
    drawn: bool = False
    """A bracket or a fraction's bar, drawn to the size of its box."""

    def __str__(self) -> str:
        over = f"^{self.over}" if self.over else ""
        under = f"_{self.under}" if self.under else ""
        return self.text + over + under


@dataclass(frozen=True)
class Fraction:
    top: list[Atom]
    bottom: list[Atom]


@dataclass(frozen=True)
class Matrix:
    cells: list[list[Atom]]
    caption: str = ""


Item = Atom | Fraction | Matrix
Group = list[Item]
Lines = list[list[Group]]
Placed = list[tuple[Atom, QRectF]]


def symbol(letter: str, over: object = "", under: object = "") -> Atom:
    return Atom(letter, str(over), str(under), italic=True)


def remark(text: str) -> list[Group]:
    """Prose, which may wrap at any word."""
    return [[Atom(word + " ", colour=look.colours.muted)] for word in text.split()]


def matrix(
    values: Array,
    rows: int = 5,
    columns: int = 5,
    signed: bool = False,
    shape: bool = True,
    concealed: bool = False,
) -> Matrix:
    """Past `rows` or `columns`, dots stand for the rest."""
    cut_rows, cut_columns = values.shape[0] > rows, values.shape[1] > columns
    shown = values[: rows - 1 if cut_rows else rows, : columns - 1 if cut_columns else columns]
    cells = [
        [Atom(worked(v, concealed), colour=look.colours.signed(v) if signed else "") for v in line]
        for line in shown.tolist()
    ]
    if cut_columns:
        for line in cells:
            line.append(Atom("⋯"))
    if cut_rows:
        dots = [Atom("⋮")] * shown.shape[1]
        cells.append([*dots, Atom("")] if cut_columns else dots)
    return Matrix(cells, f"{values.shape[0]:,} × {values.shape[1]:,}" if shape else "")


class Typesetter:
    def __init__(self, size: int) -> None:
        self.size, self._index = size, face(round(size * 0.72))
        self.line_height = round(size * 1.75)

    def lay_out(self, lines: Sequence[Sequence[Group]], width: float) -> Placed:
        placed: Placed = []
        top = 0.0
        for groups in lines:
            line: Placed = []
            x = 0.0
            for group in groups:
                parts, length = self._side_by_side(group)
                if x + length > width and x > self.size * 2:
                    top = self._place_line(line, top, placed)
                    line, x = [], self.size * 2
                line += [(atom, box.translated(x, 0)) for atom, box in parts]
                x += length
            top = self._place_line(line, top, placed)
        return placed

    def _place_line(self, line: Placed, top: float, placed: Placed) -> float:
        """A line's boxes are centred on zero until its height is known. Returns its bottom."""
        above = -min((box.top() for _, box in line), default=0)
        placed += [(atom, box.translated(0, top + above)) for atom, box in line]
        return top + above + max((box.bottom() for _, box in line), default=self.size / 2)

    def _side_by_side(self, items: Sequence[Item]) -> tuple[Placed, float]:
        placed: Placed = []
        x = 0.0
        for item in items:
            if isinstance(item, Atom):
                width = self._width(item)
                placed.append((item, QRectF(x, -self.line_height / 2, width, self.line_height)))
            else:
                parts, width = (
                    self._fraction(item) if isinstance(item, Fraction) else self._matrix(item)
                )
                placed += [(atom, box.translated(x, 0)) for atom, box in parts]
            x += width
        return placed, x

    def _fraction(self, fraction: Fraction) -> tuple[Placed, float]:
        halves = [self._side_by_side(half) for half in (fraction.top, fraction.bottom)]
        width = max(each for _, each in halves) + 6
        top, bottom = (
            [(atom, box.translated((width - own) / 2, shift * self.size)) for atom, box in parts]
            for (parts, own), shift in zip(halves, (-0.72, 0.78), strict=True)
        )
        return [*top, (Atom("/", drawn=True), QRectF(1, 0, width - 2, 0)), *bottom], width

    def _matrix(self, whole: Matrix) -> tuple[Placed, float]:
        pitch, gap = self.size * 1.3, self.size * 0.6
        widths = [max(map(self._width, column)) + gap for column in zip(*whole.cells, strict=True)]
        height, width = pitch * len(whole.cells), sum(widths) + gap + 4
        placed = [(Atom("[", drawn=True), QRectF(2, -height / 2, 4, height))]
        for i, cells in enumerate(whole.cells):
            right = 2.0
            for cell, column in zip(cells, widths, strict=True):
                right += column
                middle, own = (i + 0.5) * pitch - height / 2, self._width(cell)
                left = right - own
                if cell.text == "⋮":  # centred, while numbers are aligned right
                    left -= (column - own - gap) / 2
                placed.append(
                    (cell, QRectF(left, middle - self.line_height / 2, own, self.line_height))
                )
        placed.append((Atom("]", drawn=True), QRectF(width - 6, -height / 2, 4, height)))
        if whole.caption:
            caption = Atom("", under=whole.caption, colour=look.colours.muted)
            own = self._width(caption)
            placed.append(
                (
                    caption,
                    QRectF((width - own) / 2, height / 2 - self.size * 0.6, own, self.line_height),
                )
            )
        return placed, width

    def paint(self, painter: QPainter, placed: Placed, highlighted: object = None) -> None:
        labels = Labels()
        for atom, box in placed:
            if highlighted is not None and atom.link == highlighted:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(look.colours.line))
                painter.drawRoundedRect(box.adjusted(-1, 2, 1, -2), 4, 4)
            colour = atom.colour or look.colours.ink
            if atom.drawn:
                painter.setPen(pen(colour, 1))
                side = box.left() if atom.text == "[" else box.right()
                ends = [QLineF(box.left(), y, box.right(), y) for y in {box.top(), box.bottom()}]
                painter.drawLines([*ends, QLineF(side, box.top(), side, box.bottom())])
                continue
            x, base = box.left(), box.top() + self.size * 1.22
            own = face(self.size, atom.bold, atom.italic)
            labels.at(x, base, atom.text, own, colour)
            if atom.over or atom.under:
                x += advance(atom.text, own)
                labels.at(x + 1, base - self.size * 0.42, atom.over, self._index, colour)
                labels.at(x, base + self.size * 0.3, atom.under, self._index, colour)
        labels.paint(painter)

    def _width(self, atom: Atom) -> float:
        width = advance(atom.text, face(self.size, atom.bold, atom.italic))
        if atom.over or atom.under:
            width += 2 + max(advance(atom.over, self._index), advance(atom.under, self._index))
        return width
