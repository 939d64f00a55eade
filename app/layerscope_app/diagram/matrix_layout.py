"""Where the matrices of y · W + b = z → y go, a line for each layer. Pure geometry."""

from dataclasses import dataclass

from layerscope.network.graph import Graph

PARTS = ("read", "W", "b", "z", "y")
SIGNS = ("", "·", "+", "=", "→")
_WIDEST, _TALLEST, _THINNEST = 50, 28, 7
_SIGN, _TITLE, _SPACE, _MARGIN = 20, 22, 14, 14
_NARROWEST = 44
"""Room for a title over a matrix of one column."""


@dataclass(frozen=True)
class Patch:
    layer: int
    """Its place in the network's layers."""
    part: str
    rows: int
    columns: int
    left: float
    top: float
    cell_width: float
    cell_height: float

    @property
    def width(self) -> float:
        return self.columns * self.cell_width

    @property
    def height(self) -> float:
        return self.rows * self.cell_height

    def place_of(self, x: float, y: float) -> tuple[float, float]:
        """In rows and columns, which may lie outside."""
        return (y - self.top) / self.cell_height, (x - self.left) / self.cell_width

    def distance(self, x: float, y: float) -> float:
        across = max(self.left - x, 0, x - self.left - self.width)
        return across + max(self.top - y, 0, y - self.top - self.height)

    def in_sight(self, left: float, top: float, width: float, height: float) -> tuple[range, range]:
        (first_row, first_column), (row, column) = (
            self.place_of(left, top),
            self.place_of(left + width, top + height),
        )
        return (
            range(max(0, int(first_row)), min(self.rows, int(row + 1))),
            range(max(0, int(first_column)), min(self.columns, int(column + 1))),
        )


@dataclass(frozen=True)
class MatrixLayout:
    patches: list[Patch]
    width: float
    height: float
    narrowest: float
    """The least room that a matrix takes, for its title."""

    def find(self, layer: int, part: str) -> Patch:
        return self.patches[layer * len(PARTS) + PARTS.index(part)]

    def nearest(self, x: float, y: float) -> Patch:
        return min(self.patches, key=lambda patch: patch.distance(x, y))

    @property
    def smallest_cell(self) -> float:
        return min(patch.cell_width for patch in self.patches)


def arrange_matrices(
    graph: Graph, width: float, height: float, zoom: float, unit: float, compact: bool = False
) -> MatrixLayout:
    """At zoom 1 each line fits the width. `unit` scales the type and the spaces."""
    narrowest = (_NARROWEST / 2 if compact else _NARROWEST) * unit
    sizes = [(n, layer.size) for n, layer in zip(graph.fan_ins, graph.layers, strict=True)]
    spare = width - unit * (2 * _MARGIN + 4 * _SIGN)
    cells = []
    for n, m in sizes:
        room = spare - 4 * narrowest if n > 16 * m else spare
        cells.append(min(_WIDEST * unit, max(room, 40) / (n + 4 * m)))
    cells = [
        min(cell, max(spare - narrowest, 40) / (4 * m))
        for cell, (_, m) in zip(cells, sizes, strict=True)
    ]
    least = (14 if compact else 90) * len(sizes)
    room = max(height - unit * (_MARGIN + (_TITLE + _SPACE) * len(sizes)), least)
    natural = sum(min(cell, _TALLEST * unit) * n for cell, (n, _) in zip(cells, sizes, strict=True))
    squeeze = min(1, room / natural)

    air = min(36 * unit, max(0, room - natural) / (len(sizes) + 1))
    patches, top, widest = [], _MARGIN * unit / 2, 0.0
    for layer, (cell, (n, m)) in enumerate(zip(cells, sizes, strict=True)):
        tall = min(cell, _TALLEST * unit) * squeeze * zoom
        cell = (cell if cell > _TALLEST * unit else cell * squeeze) * zoom
        top, left = top + _TITLE * unit + air, _MARGIN * unit
        for part, rows, columns in zip(PARTS, (1, n, 1, 1, 1), (n, m, m, m, m), strict=True):
            cell_width, cell_height = max(cell, _THINNEST / columns), max(tall, _THINNEST / rows)
            patches.append(Patch(layer, part, rows, columns, left, top, cell_width, cell_height))
            left += max(columns * cell_width, narrowest) + _SIGN * unit
        top += max(n * tall, _THINNEST) + _SPACE * unit
        widest = max(widest, left + (_MARGIN - _SIGN) * unit)
    return MatrixLayout(patches, widest, top, narrowest)
