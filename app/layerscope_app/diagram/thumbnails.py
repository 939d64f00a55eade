"""Each node's response over the plotted inputs, as a small map or curve."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from layerscope.analysis.response import Response
from layerscope.arrays import Array
from layerscope.model.model import Model
from layerscope.network.activations import ACTIVATIONS
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import look


class Thumbnails:
    """Made for one response. A column's pictures are coloured together, when first drawn."""

    def __init__(self, model: Model, response: Response) -> None:
        self._model, self.response = model, response
        self._pictures: dict[tuple[int, int], QImage | Array] = {}
        self._extents: dict[int, float] = {}

    def fills(self, column: int, y: Array) -> Array:
        """A pixel for each node, for where there is no room for pictures."""
        if column not in self._extents:
            largest = 1 if self._bounded(column) else np.abs(self.response.columns[column]).max()
            self._extents[column] = float(largest) if 1 < largest < np.inf else 1
        shares = y / self._extents[column]
        if not self._bounded(column):  # a few large values would leave the rest blank
            shares = np.sign(shares) * np.sqrt(np.abs(shares))
        return look.colours.shades(shares)

    def prepare(self, column: int, nodes: list[int]) -> None:
        nodes = [node for node in nodes if (column, node) not in self._pictures]
        if not nodes:
            return
        if self._shows_weights(column):
            side = self._model.preparation.picture_side or 1
            weights = self._model.network.weights[0][: side**2, nodes].T.reshape(-1, side, side)
            shades = look.colours.shades(
                weights / np.abs(weights).max((1, 2), keepdims=True).clip(1e-30)
            )
            self._pictures.update(
                {(column, n): image(s) for n, s in zip(nodes, shades, strict=True)}
            )
            return
        values = self.response.columns[column][nodes]
        if values.shape[-1] > 40:
            values = values[..., 2::5] if values.ndim == 2 else values[:, 1::2, 1::2]
        with np.errstate(all="ignore"):
            if not self._bounded(column):
                largest = np.abs(values).max(tuple(range(1, values.ndim)), keepdims=True)
                values = np.nan_to_num(values / np.maximum(1, largest))
        if values.ndim == 2:
            pictures = list(np.nan_to_num(values))
        else:
            pictures = [image(shades[::-1]) for shades in self._shades(column, nodes, values)]
        self._pictures.update({(column, n): p for n, p in zip(nodes, pictures, strict=True)})

    def paint(self, painter: QPainter, box: QRectF, column: int, node: int, probe: Array) -> None:
        picture, colours = self._pictures[column, node], look.colours
        if isinstance(picture, QImage) and self._shows_weights(column):
            painter.drawImage(box, picture)
            return
        across, *up = (
            min(1, max(0, (probe[axis] - ticks[0]) / ((ticks[-1] - ticks[0]) or 1)))
            for axis, ticks in zip(self.response.axes, self.response.ticks, strict=True)
        )
        if isinstance(picture, QImage):
            painter.drawImage(box, picture)
            height = up[0]
        else:
            self._paint_curve(painter, box, picture)
            height = 0.5 + 0.42 * picture[round(across * (len(picture) - 1))]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.ink))
        dot = QPointF(box.left() + across * box.width(), box.bottom() - height * box.height())
        painter.drawEllipse(dot, box.width() / 22, box.width() / 22)

    def _shades(self, column: int, nodes: list[int], values: Array) -> Array:
        classes, layers = self._model.preparation.classes, self._model.network.layers
        gives_probabilities = layers[-1].activation in ("sigmoid", "softmax")
        if not (classes and column == len(layers) and gives_probabilities):
            return look.colours.shades(values)
        values = np.nan_to_num(values)
        if layers[-1].size == 1:
            return look.colours.class_shades(np.stack([1 - values, values]), 0.7)
        return look.colours.tints(np.array(nodes)[:, None, None], 0.7 * values)

    def _paint_curve(self, painter: QPainter, box: QRectF, values: Array) -> None:
        colours, middle = look.colours, box.center().y()
        xs = np.linspace(box.left(), box.right(), len(values)).tolist()
        painter.fillRect(box, QColor(colours.canvas))
        for colour, part in (
            (colours.positive, values.clip(0)),
            (colours.negative, values.clip(None, 0)),
        ):
            outline = map(QPointF, xs, (middle - 0.42 * box.height() * part).tolist())
            shade = QColor(colour)
            shade.setAlphaF(0.6)
            painter.setPen(QPen(Qt.PenStyle.NoPen))
            painter.setBrush(shade)
            painter.drawPolygon(
                QPolygonF([QPointF(xs[0], middle), *outline, QPointF(xs[-1], middle)])
            )

    def _shows_weights(self, column: int) -> bool:
        return column == 1 and self._model.preparation.picture_side is not None

    def _bounded(self, column: int) -> bool:
        layers = self._model.network.layers
        return column > 0 and ACTIVATIONS[layers[column - 1].activation].bounded
