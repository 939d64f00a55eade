"""Nodes as cards, tiles and folds."""

from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from layerscope.analysis.health import InactiveNodes
from layerscope.analysis.node_sum import NodeRef
from layerscope.arrays import Array
from layerscope_app.controls.labels import CENTRE, LEFT, RIGHT, Labels, advance, face
from layerscope_app.controls.widgets import elided
from layerscope_app.diagram.layout import Card, Column, Fold, Layout
from layerscope_app.diagram.node_text import NodeText
from layerscope_app.diagram.thumbnails import Thumbnails
from layerscope_app.diagram.tile_painting import node_box, paint_tiles
from layerscope_app.theme.colours import image, pen
from layerscope_app.theme.look import font, look

_CENTRE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
_SMALLEST_PICTURE = 16
_SMALLEST_WITH_A_WORD = 22


def line_boxes(card: Card, box: QRectF, count: int = 3) -> list[QRectF]:
    """Where z, y and b go on a card."""
    if card.detail == "tall":
        area = box.adjusted(4, card.picture - 2, -4, -2)
    else:
        area = box.adjusted(card.picture + 2, 1.5, -card.text / 2, -1.5)
    if card.detail == "flat" and count == 3:
        upper, lower = line_boxes(card, box, 2)
        half = upper.width() / 2 + 2
        return [
            upper.adjusted(0, 0, -half, 0),
            lower.adjusted(0, 0, -half, 0),
            upper.adjusted(half, 0, 0, 0),
        ]
    height = min(area.height() / count, card.text * 1.45)
    top = area.center().y() - height * count / 2
    return [QRectF(area.left(), top + line * height, area.width(), height) for line in range(count)]


def pill_box(text: str, centre: QPointF, size: int) -> QRectF:
    box = QRectF(0, 0, advance(text, face(size)) + size, size * 1.55)
    box.moveCenter(centre)
    return box


def paint_pill(
    painter: QPainter, text: str, box: QRectF, size: int, colour: str, bold: bool = False
) -> None:
    painter.setPen(QColor(look.colours.ink if bold else look.colours.line))
    painter.setBrush(QColor(look.colours.paper))
    painter.drawRoundedRect(box, size / 2, size / 2)
    painter.setPen(QColor(colour))
    painter.setFont(font(size))
    painter.drawText(box, _CENTRE, text)


def paint_outline(painter: QPainter, column: Column, node: int) -> None:
    if node in column.shown:
        painter.setPen(QPen(QColor(look.colours.ink), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        radius = 1 if column.tiled else min(5, column.card.height / 4)
        painter.drawRoundedRect(node_box(column, node), radius, radius)


@dataclass(frozen=True)
class NodePainter:
    painter: QPainter
    layout: Layout
    text: NodeText
    thumbnails: Thumbnails
    masks: list[Array | None] | None
    selected: NodeRef | None
    inactive: InactiveNodes | None
    off: frozenset[NodeRef]
    labels: Labels = field(default_factory=Labels)

    def paint(self, width: float) -> None:
        hints = QPainter.RenderHint
        self.painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
        for index, column in enumerate(self.layout.columns.values()):
            if column.right < 0 or column.left > width:
                continue
            y = self.text.signals.columns[index][0]
            if column.tiled:
                paint_tiles(self.painter, column, index, self.thumbnails, self.text.probe, y)
            else:
                self._cards(column, index, y)
            self._states(column, self.masks[index - 1] if self.masks and index else None)

    def _cards(self, column: Column, index: int, y: Array) -> None:
        biases = self.text.model.network.biases
        pictured = column.card.picture >= _SMALLEST_PICTURE
        shades = None
        if column.folds or not pictured:
            shades = self.thumbnails.fills(index, y)
            for fold in column.folds:
                self._fold(column, fold, shades)
        if pictured:
            self.thumbnails.prepare(index, column.shown)
        out_of_place = column.folds or column.shown != sorted(column.shown)
        for node in column.shown:
            box = node_box(column, node)
            fill = (
                QColor(look.colours.paper)
                if pictured or shades is None
                else QColor(int(shades[node]))
            )
            self._frame(box, fill, NodeRef(column.id, node) == self.selected)
            if pictured:
                self._contents(box, index, node, float(biases[index - 1][node]) if index else 0)
            if column.card.numbered and index and out_of_place:
                self._number(box, node)
        self.labels.paint(self.painter)

    def _states(self, column: Column, mask: Array | None) -> None:
        """Mark the nodes that are inactive, dropped or switched off, and a selected tile."""
        off = {node.node for node in self.off if node.layer == column.id}
        for node in column.shown:
            if node in off:
                self._switched_off(node_box(column, node), column.card)
            elif mask is not None and not mask[node]:
                self._dropped(node_box(column, node), column.card)
            elif self.inactive and (ailment := self.inactive.label(column.id, node)):
                self._mark(node_box(column, node), column.card, ailment)
        selected = self.selected
        if selected and selected.layer == column.id and (column.tiled or selected.node in off):
            paint_outline(self.painter, column, selected.node)

    def _frame(self, box: QRectF, fill: QColor, selected: bool) -> None:
        colours = look.colours
        self.painter.setPen(pen(colours.ink, 2) if selected else pen(colours.line, 1))
        self.painter.setBrush(fill)
        radius = min(5, box.height() / 4)
        self.painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)

    def _contents(self, box: QRectF, index: int, node: int, bias: float) -> None:
        painter, card, colours = self.painter, self.layout.card, look.colours
        left = box.center().x() - card.picture / 2 if card.detail == "tall" else box.left()
        inset = 3 if card.picture >= 28 else 2
        picture = QRectF(left, box.top(), card.picture, card.picture)
        picture.adjust(inset, inset, -inset, -inset)
        in_words = card.numbered and card.detail != "tall" and self.text.is_category(index, node)
        if not in_words:
            self.thumbnails.paint(painter, picture, index, node, self.text.probe)
        elif self.text.signals.x[0, node]:
            picture.setWidth(4)
            painter.fillRect(picture, QColor(colours.signed(1)))
        if not card.numbered:
            return
        lines = self.text.numbers(index, node, bias)
        if not index and card.detail == "flat":
            lines = [("", " ".join(text for letter, text in lines if not letter)), lines[-1]]
        for (letter, value), place in zip(
            lines, line_boxes(card, box, 3 if index else len(lines)), strict=False
        ):
            if in_words:  # a category's picture is one colour, and its name needs the room
                place.setLeft(box.left() + 11)
            if not letter:
                name = elided(value, card.text, int(place.width()) + 3, True)
                heading = face(card.text, bold=True, tabular=False)
                self.labels.within(place, LEFT, name, heading, colours.ink)
                continue
            if len(letter) == 1 or place.width() > card.text * 6.2:
                self.labels.within(place, LEFT, letter, face(card.text), colours.muted)
            colour = colours.signed(bias) if letter == "b" else colours.ink
            strong = letter in ("y", "scaled", "δ")
            self.labels.within(place, RIGHT, value, face(card.text, strong), colour)
        if index == len(self.layout.columns) - 1:
            self._caption(box, self.text.caption(node))

    def _caption(self, box: QRectF, text: str) -> None:
        size = self.layout.card.text
        if self.layout.captions_below:
            room = max(box.width() + 20, size * 12)
            place = QRectF(box.center().x() - room / 2, box.bottom(), room, size * 1.6)
            side = CENTRE
        else:
            place, side = QRectF(box.right() + 4, box.top(), size * 8.8, box.height()), LEFT
        text, heading = (
            elided(text, size, int(place.width()), True),
            face(size, True, tabular=False),
        )
        self.labels.within(place, side, text, heading, look.colours.ink)

    def _number(self, box: QRectF, node: int) -> None:
        """Draw a node's number, where its position does not reveal it."""
        size = self.layout.card.text
        small = face(size - 2, tabular=False)
        self.labels.at(box.left() + 4, box.top() + size, str(node + 1), small, look.colours.ink)

    def _mark(self, box: QRectF, card: Card, ailment: str) -> None:
        painter, colours = self.painter, look.colours
        colour = QColor(colours.problem if ailment == "dead" else colours.muted)
        painter.setPen(QPen(colour, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box, 4, 4)
        if card.picture >= _SMALLEST_WITH_A_WORD:
            tag = QRectF(
                box.left(), box.top() + card.picture - card.text - 2, card.picture, card.text + 2
            )
            painter.fillRect(tag, colour)
            painter.setPen(QColor(colours.paper))
            painter.setFont(font(card.text - 2, bold=True))
            painter.drawText(
                tag, _CENTRE, ailment if len(ailment) * card.text * 0.46 < card.picture else "sat."
            )

    def _dropped(self, box: QRectF, card: Card) -> None:
        self._veil(box, 0.86)
        self.painter.setFont(font(card.text, bold=True))
        self.painter.drawText(box, _CENTRE, "dropped" if card.numbered else "×")

    def _switched_off(self, box: QRectF, card: Card) -> None:
        self._veil(box, 0.8)
        worded = card.picture >= _SMALLEST_WITH_A_WORD
        text, size = "off" if worded else "×", card.text + 1 if card.numbered else card.text
        tag = pill_box(text, box.center(), size).intersected(box)
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(look.colours.ink))
        self.painter.drawRoundedRect(tag, 4, 4)
        self.painter.setPen(QColor(look.colours.paper))
        self.painter.setFont(font(size, bold=True))
        self.painter.drawText(tag, _CENTRE, text)

    def _veil(self, box: QRectF, opacity: float) -> None:
        veil = QColor(look.colours.canvas)
        veil.setAlphaF(opacity)
        self.painter.setPen(QPen(QColor(look.colours.muted), 1, Qt.PenStyle.DashLine))
        self.painter.setBrush(veil)
        radius = min(5, box.height() / 10)
        self.painter.drawRoundedRect(box, radius, radius)

    def _fold(self, column: Column, fold: Fold, shades: Array) -> None:
        painter, colours, card = self.painter, look.colours, self.layout.card
        box = QRectF(column.left, fold.top, column.width, fold.bottom - fold.top)
        stripes = image(shades[fold.nodes, None], crisp_for=painter)
        if len(fold.nodes) > box.height():  # each pixel is the mean of its nodes
            stripes = stripes.scaled(
                1, int(box.height()), mode=Qt.TransformationMode.SmoothTransformation
            )
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(box, stripes)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QColor(colours.line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        selected = self.selected
        if (
            selected
            and selected.layer == column.id
            and fold.top < column.y[selected.node] < fold.bottom
        ):
            y = column.y[selected.node]
            painter.fillRect(
                QRectF(column.left - 3, y - 1, column.width + 6, 2), QColor(colours.ink)
            )
        if column.shown and self.layout.pitch > 60:
            text = f"{len(fold.nodes):,} more" if card.numbered else f"+{len(fold.nodes):,}"
            if self.inactive and column.id in self.inactive.dead and card.numbered:
                dead = int(self.inactive.dead[column.id][fold.nodes].sum())
                if dead:
                    text += f", {dead:,} dead"
            if off := sum(n.layer == column.id and n.node in fold.nodes for n in self.off):
                text += f", {off:,} off"
            paint_pill(
                painter, text, pill_box(text, box.center(), card.text), card.text, colours.ink
            )
