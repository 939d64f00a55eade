"""Where every node goes. Pure geometry: no Qt, no weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from layerscope.arrays import Array
from layerscope.network.graph import Graph

MOST_CARDS = 12
"""A hidden layer with more nodes becomes tiles. Any other folds, where nodes show numbers."""
MOST_TILES = 128
_SMALLEST_TILE, _LARGEST_TILE = 7, 46
_FULL_PITCH = 165
_FULL_HEIGHT = 52
_MARGIN = 14
_LANE = 16

Detail = Literal["wide", "flat", "tall", "tile", "strip"]


@dataclass(frozen=True)
class Viewport:
    width: float
    height: float
    zoom: float | None = None
    """None fits the whole network."""
    pan: float = 0.0
    first: Mapping[int, int] = field(default_factory=dict)
    """For each folded layer, how many nodes are folded away above those in sight."""
    type_size: float = 1.0
    compact: bool = False
    """Whether there are no layer editors above, which need wide margins."""


@dataclass(frozen=True)
class Card:
    """The shape of a node. Wide, flat and tall cards hold numbers; a tile is a picture alone."""

    detail: Detail
    width: float
    height: float
    picture: float
    text: int
    gap: float

    @property
    def numbered(self) -> bool:
        return self.detail in ("wide", "flat", "tall")

    @property
    def pitch(self) -> float:
        return self.height + self.gap


@dataclass(frozen=True)
class Fold:
    """Nodes drawn as the stripes of one box."""

    nodes: Array
    top: float
    bottom: float

    def node_at(self, y: float) -> int:
        place = (y - self.top) / (self.bottom - self.top) * len(self.nodes)
        return int(self.nodes[int(np.clip(place, 0, len(self.nodes) - 1))])


@dataclass(frozen=True)
class Column:
    id: int
    x: float
    width: float
    card: Card
    xs: Array
    y: Array
    """With `xs`, the centre of every node, folded or not."""
    shown: list[int]
    folds: list[Fold]
    first: int
    across: int = 0
    """The tiles in each row, if the layer is a block of tiles."""

    @property
    def tiled(self) -> bool:
        return self.across > 0

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2


@dataclass(frozen=True)
class Layout:
    card: Card
    columns: dict[int, Column]
    lanes: dict[tuple[int, int], float]
    """The height at which each skip connection passes over the layers between its ends."""
    zoom: float
    pitch: float
    pan: float
    overflow: float
    """How much wider than the viewport the network is."""
    captions_below: bool
    ones: float | None
    """The height of the fixed inputs of 1, if they are drawn."""

    def node_at(self, x: float, y: float) -> tuple[int, int, bool] | None:
        """The layer's id, the node, and whether it is folded away."""
        for column in self.columns.values():
            if column.left <= x <= column.right:
                card = column.card
                reach = (card.pitch if column.tiled else card.height) / 2
                for node in column.shown:
                    beside = column.tiled and abs(column.xs[node] - x) > reach
                    if abs(column.y[node] - y) <= reach and not beside:
                        return column.id, node, False
                for fold in column.folds:
                    if fold.top <= y <= fold.bottom:
                        return column.id, fold.node_at(y), True
        return None


def arrange(
    graph: Graph,
    view: Viewport,
    name_lengths: tuple[int, int] = (0, 0),
    orders: Mapping[int, Array] | None = None,
    ones: bool = False,
    picture_side: int | None = None,
) -> Layout:
    """`name_lengths` has the characters of the longest input and output name.

    `picture_side` is given if the inputs are the pixels of a square picture.
    """
    gaps = len(graph.layers)
    skips = [
        (s, i) for i, layer in zip(graph.ids[1:], graph.layers, strict=True) for s in layer.skips
    ]
    skips.sort(key=lambda skip: graph.index(skip[0]) - graph.index(skip[1]))
    lanes = {skip: 12.0 + _LANE * min(lane, 3) for lane, skip in enumerate(skips)}
    top = max(lanes.values(), default=-8) + _LANE
    foot = (8 if view.compact else 20) + (30 if ones else 0)
    room = max(60, view.height - top - foot * view.type_size)

    pitch = max(1, view.width - (70 if view.compact else 150)) / gaps
    largest = max(view.type_size, min(view.width / 1100, view.height / 680, 2.2))
    zoom = view.zoom or min(largest, pitch / _FULL_PITCH)
    pitch = max(pitch, _FULL_PITCH * zoom)
    crowd = max((n for n in graph.sizes.values() if n <= MOST_CARDS), default=1)
    card = _card(zoom, pitch, room / crowd if view.zoom is None else np.inf)
    if view.compact and view.zoom is None:
        card = _tile(min(44, pitch * 0.5, room / crowd * 0.85), pitch)

    letters = min(name_lengths[0], 18) * card.text * 0.56 + card.picture + 10
    input_width = card.width
    if card.numbered:
        input_width = max(
            card.width, min(letters, card.width + max(0, pitch - card.width - 84 * zoom))
        )
    pixels = None
    if picture_side and picture_side**2 == graph.inputs <= MOST_TILES:
        pixel = min(_LARGEST_TILE / 2, 0.5 * pitch / picture_side, room / picture_side) // 1
        if pixel >= 5:
            pixels = Card("tile", pixel - 1, pixel - 1, pixel - 1, 10, 1)
            input_width = pixel * picture_side
    below = graph.outputs * (card.pitch + card.text * 1.5) <= room
    caption = min(name_lengths[1], 14) * card.text * 0.6 if card.numbered else 0
    editor = 0 if view.compact else view.type_size
    left = _MARGIN + max(input_width / 2, 44 * editor)
    right = _MARGIN + max(card.width / 2 + (0 if below else caption), caption * 0.7, 48 * editor)
    overflow = max(0, _FULL_PITCH * zoom * gaps + left + right - view.width) if view.zoom else 0
    pan = float(np.clip(view.pan, 0, overflow))
    step = (view.width + overflow - left - right) / gaps
    if step > 420 * zoom and card.numbered:  # very long edges read no better
        left, step = left + gaps * (step - 420 * zoom) / 2, 420 * zoom

    columns = {}
    for index, (layer_id, size) in enumerate(graph.sizes.items()):
        order = (orders or {}).get(layer_id, np.arange(size))
        x = round(left + index * step - pan)
        if not index and pixels and picture_side:
            columns[layer_id] = _block(layer_id, order, pixels, picture_side, x, top + room / 2)
            continue
        if 0 < index < gaps and MOST_CARDS < size <= MOST_TILES:
            neighbour = input_width if index == 1 else card.width
            width = min(0.62 * step, 1.6 * step - neighbour)
            tile, across = _tiling(size, width, room, _LARGEST_TILE * max(1, zoom))
            if tile.width >= _SMALLEST_TILE:
                columns[layer_id] = _block(layer_id, order, tile, across, x, top + room / 2)
                continue
        spaced = replace(card, gap=card.gap + card.text * 1.5) if index == gaps and below else card
        own = card if index else replace(card, width=input_width)
        columns[layer_id] = Column(
            layer_id,
            x,
            own.width,
            own,
            np.full(size, x),
            *_stack(order, spaced, top, room, view.first.get(layer_id, 0)),
        )
    lowest = max(each.y.max() + each.card.height / 2 for each in list(columns.values())[:-1])
    level = min(lowest, top + room) + 18 * view.type_size if ones else None
    return Layout(card, columns, lanes, zoom, pitch, pan, overflow, below, level)


def _card(zoom: float, pitch: float, room_each: float) -> Card:
    height = min(_FULL_HEIGHT * zoom, room_each - 3)
    if zoom >= 0.9 and 24 <= height < 36:
        height = 2 * (height // 2)
        return Card("flat", height + 92, height, height, 10, 2)
    if zoom >= 0.76:
        height, text = max(36, 2 * (height // 2)), max(10, round(height / 4.3))
        return Card("wide", height + 2 * round(text * 2.45), height, height, text, 3)
    if zoom >= 0.48 and room_each >= 80:
        return Card("tall", 54, 76, 38, 10, 4)
    return _tile(min(40, 64 * zoom, pitch * 0.5, room_each * 0.85), pitch)


def _tile(size: float, pitch: float) -> Card:
    if size < 5:
        return Card("strip", max(3, min(36, pitch * 0.4)), 0, 0, 10, 0)
    return Card("tile", size, size, size, 10, size / 6)


def _tiling(count: int, width: float, height: float, largest: float) -> tuple[Card, int]:
    """Large tiles that fit, and how many go in a row. Full rows are worth a little size."""

    def pitch_for(across: int) -> int:
        return int(min(largest, width / across, height / math.ceil(count / across)))

    def merit(across: int) -> float:
        return pitch_for(across) * (0.88 if count % across else 1)

    across = max(range(2, MOST_CARDS + 1), key=merit)
    pitch = pitch_for(across)
    gap = max(1, round(pitch / 11))
    return Card("tile", pitch - gap, pitch - gap, pitch - gap, 10, gap), across


def _block(layer_id: int, order: Array, tile: Card, across: int, x: float, y: float) -> Column:
    """Tiles in reading order around (x, y), on whole pixels."""
    rows, places = np.divmod(np.argsort(order), across)
    width, height = (n * tile.pitch - tile.gap for n in (across, rows.max() + 1))
    left, top = round(x - width / 2), round(y - height / 2)
    xs, ys = left + places * tile.pitch + tile.width / 2, top + rows * tile.pitch + tile.height / 2
    return Column(layer_id, left + width / 2, width, tile, xs, ys, order.tolist(), [], 0, across)


def _stack(
    order: Array, card: Card, top: float, room: float, first: int
) -> tuple[Array, list[int], list[Fold], int]:
    count, y = len(order), np.empty(len(order))
    fitting = 0 if card.detail == "strip" else int((room + card.gap) / card.pitch)
    if count <= (min(fitting, MOST_CARDS) if card.numbered else fitting):
        pitch = min(card.pitch * 1.75, (room - card.height) / max(1, count - 1))
        y[order] = np.round(top + room / 2 + (np.arange(count) - (count - 1) / 2) * pitch)
        return y, order.tolist(), [], 0

    shown = 0
    if fitting:
        shown = int(min(room * 0.76, room - 48) / card.pitch)
        shown = max(1, min(shown, count - 2, MOST_CARDS - 2 if card.numbered else shown))
    first = int(np.clip(first, 0, count - shown)) if shown else 0
    hidden = order[:first], order[first + shown :]
    folded_room = min(room - shown * card.pitch, max(48, 14 * (count - shown)))
    heights = [folded_room if len(nodes) else 0 for nodes in hidden]
    if all(heights):
        heights[0] = float(np.clip(folded_room * first / (count - shown), 22, folded_room - 22))
        heights[1] = folded_room - heights[0]
    start = top + (room - folded_room - shown * card.pitch) / 2
    in_sight = order[first : first + shown]
    y[in_sight] = np.round(start + heights[0] + (np.arange(shown) + 0.5) * card.pitch)
    tops = start, start + heights[0] + shown * card.pitch
    folds = []
    for nodes, upper, height in zip(hidden, tops, heights, strict=True):
        if len(nodes):
            folds.append(Fold(nodes, upper + 2, upper + height - 2))
            y[nodes] = upper + 2 + (np.arange(len(nodes)) + 0.5) / len(nodes) * (height - 4)
    return y, in_sight.tolist(), folds, first
