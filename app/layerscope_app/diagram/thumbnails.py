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
        self._tiles: dict[tuple[int, int], Array] = {}
        self._extents: dict[int, float] = {}
        self._axes = [
            (axis, float(ticks[0]), float(ticks[-1] - ticks[0]) or 1)
            for axis, ticks in zip(response.axes, response.ticks, strict=True)
        ]

    def fills(self, column: int, y: Array) -> Array:
        """A pixel for each node, for where there is no room for pictures."""
        return look.colours.shades(self.shares(column, y))

    def shares(self, column: int, y: Array) -> Array:
        """Each node's y, as a share of the column's full colour."""
        if column not in self._extents:
            largest = 1 if self._bounded(column) else np.abs(self.response.columns[column]).max()
            self._extents[column] = float(largest) if 1 < largest < np.inf else 1
        shares = y / self._extents[column]
        if not self._bounded(column):  # a few large values would leave the rest blank
            shares = np.sign(shares) * np.sqrt(np.abs(shares))
        return shares

    def prepare(self, column: int, nodes: list[int]) -> None:
        nodes = [node for node in nodes if (column, node) not in self._pictures]
        if not nodes:
            return
        if self.shows_weights(column):
            pictures: list[QImage | Array] = [image(each) for each in self._weight_shades(nodes)]
        else:
            values = self.response.columns[column][nodes]
            if values.shape[-1] > 40:
                values = values[..., 2::5] if values.ndim == 2 else values[:, 1::2, 1::2]
            values = self._normalised(column, values)
            if values.ndim == 2:
                pictures = list(np.nan_to_num(values))
            else:
                pictures = [image(shades[::-1]) for shades in self._shades(column, nodes, values)]
        self._pictures.update({(column, n): p for n, p in zip(nodes, pictures, strict=True)})

    def tiles(self, column: int, nodes: list[int], side: int) -> Array:
        """The pictures of a whole hidden layer, as nodes × side × side pixels."""
        if (column, side) not in self._tiles:
            if self.shows_weights(column):
                shades = self._weight_shades(nodes)
            else:
                values = self._normalised(column, self.response.columns[column][nodes], side)
                if values.ndim == 2:
                    values = _filled_curves(values)
                shades = look.colours.shades(values[:, ::-1])
            picked = _nearest(shades.shape[1], side)
            self._tiles[column, side] = shades.take(picked, 1).take(picked, 2)
        return self._tiles[column, side]

    def place_of(self, probe: Array) -> list[float]:
        """The probe's share of the way along each axis."""
        return [
            min(1, max(0, (probe.item(axis) - low) / length)) for axis, low, length in self._axes
        ]

    def paint(self, painter: QPainter, box: QRectF, column: int, node: int, probe: Array) -> None:
        picture, colours = self._pictures[column, node], look.colours
        if isinstance(picture, QImage) and self.shows_weights(column):
            painter.drawImage(box, picture)
            return
        across, *up = self.place_of(probe)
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

    def _weight_shades(self, nodes: list[int]) -> Array:
        side = self._model.preparation.picture_side or 1
        weights = self._model.network.weights[0][: side**2, nodes].T.reshape(-1, side, side)
        return look.colours.shades(weights / np.abs(weights).max((1, 2), keepdims=True).clip(1e-30))

    def _normalised(self, column: int, values: Array, side: int | None = None) -> Array:
        """With `side`, only that many samples along each axis, or fewer if a map has no more."""
        axes, kept = tuple(range(1, values.ndim)), values
        if side and (values.ndim == 2 or side < values.shape[1]):
            for axis in axes:
                kept = kept.take(_nearest(values.shape[axis], side), axis)
        if self._bounded(column):
            return kept
        with np.errstate(all="ignore"):
            largest = np.abs(values).max(axes, keepdims=True)
            shares: Array = kept / np.maximum(1, largest)
        return np.where(np.isnan(shares), 0, shares)

    def _shades(self, column: int, nodes: list[int], values: Array) -> Array:
        classes, layers = self._model.preparation.classes, self._model.network.layers
        gives_probabilities = layers[-1].activation in ("sigmoid", "softmax")
        if not (classes and column == len(layers) and gives_probabilities):
            return look.colours.shades(values)
        values = np.where(np.isnan(values), 0, values)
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

    def shows_weights(self, column: int) -> bool:
        return column == 1 and self._model.preparation.picture_side is not None

    def _bounded(self, column: int) -> bool:
        layers = self._model.network.layers
        return column > 0 and ACTIVATIONS[layers[column - 1].activation].bounded


def _nearest(length: int, count: int) -> Array:
    """The places of `count` evenly spread samples among `length` values."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def _filled_curves(values: Array) -> Array:
    """Square pictures, rising: the signed share of each pixel between zero and the curve."""
    side = values.shape[1]
    levels = (np.arange(side)[:, None] + 0.5 - side / 2).astype(np.float32)
    heights = 0.42 * side * np.nan_to_num(values[:, None, :])
    covered: Array = (heights - levels + 0.5).clip(0, 1) - (0.5 - levels).clip(0, 1)
    return 0.8 * covered
