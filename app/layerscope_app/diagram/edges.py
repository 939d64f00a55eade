"""Which edges are drawn, and along which lines. No Qt."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from layerscope.analysis.node_sum import NodeRef, Parameter, strongest
from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope_app.diagram.layout import Layout

MOST_IN_A_GAP = 300
_MOST_IN_ALL = 2400
_MOST_IN_A_SKIP = 48
_MOST_OF_A_NODE = 48
_MOST_BETWEEN_TILES = 160
_MOST_OVER_TILES = 10
ONE = -1
"""Stands for the fixed input that carries the bias."""
_BEND = np.linspace(0, 1, 7)


@dataclass(frozen=True)
class Bundle:
    """Edges from one layer to another."""

    source: int
    target: int
    i: Array
    j: Array
    values: Array
    points: Array
    """Edges × points along each × (x, y)."""
    left_out: int = 0
    tiled: bool = False
    """Whether either layer is a block of tiles."""

    def parameter(self, edge: int) -> Parameter:
        node, i = NodeRef(self.target, int(self.j[edge])), int(self.i[edge])
        return Parameter(node, NodeRef(self.source, i) if i != ONE else None)

    @property
    def segments(self) -> Array:
        """Edges × segments × (x₁, y₁, x₂, y₂)."""
        return np.concatenate([self.points[:, :-1], self.points[:, 1:]], axis=2)


@dataclass(frozen=True)
class Edges:
    plain: list[Bundle]
    highlighted: list[Bundle]
    """The edges of the selected node."""
    cut: list[Bundle]
    """Also those from nodes that are switched off."""

    def nearest(self, x: float, y: float, reach: float = 5) -> Parameter | None:
        """A highlighted edge wins over the others."""
        for bundles in (self.highlighted, self.plain + self.cut):
            found = [
                (float(distances.min()), bundle, int(distances.argmin()))
                for bundle in bundles
                if len(distances := _distances(bundle.points, np.array([x, y])))
            ]
            distance, bundle, edge = min(found, key=lambda each: each[0], default=(np.inf, None, 0))
            if bundle and distance <= reach:
                return bundle.parameter(edge)
        return None


def choose_edges(
    graph: Graph,
    matrices: Sequence[Array],
    layout: Layout,
    width: float,
    selected: NodeRef | None,
    threshold: float = 0,
    off: Collection[NodeRef] = (),
) -> Edges:
    """`matrices` has a value for each weight and bias. Gaps out of sight get no edges."""
    gaps = list(_gaps(graph, matrices, layout, width, off))
    edges = Edges([], [], [])
    for gap in gaps:
        source, target, values = gap.source, gap.target, gap.values
        index = graph.index(target)
        if layout.ones is not None and source == graph.ids[index] and graph.layers[index].bias:
            biases = _Gap(layout, source, target, matrices[index][-1:], np.empty((0, 2)), [])
            _add_biases(edges, biases, selected, threshold)
        most = _MOST_BETWEEN_TILES if gap.tiled else MOST_IN_A_GAP
        if (source, target) in layout.lanes:
            most = _MOST_IN_A_SKIP
        i, j = np.divmod(
            strongest(values, min(most, max(8, _MOST_IN_ALL // len(gaps)))), values.shape[1]
        )
        strong = np.abs(values[i, j]) >= threshold
        edges.plain.append(gap.uncut(i[strong], j[strong]))
        if len(gap.cuts):
            edges.cut.append(gap.bundle(*gap.cuts.T))
        if gap.off and not gap.tiled:
            j = np.arange(min(values.shape[1], _MOST_OF_A_NODE))
            edges.cut.append(gap.bundle(np.repeat(gap.off, len(j)), np.tile(j, len(gap.off))))
        if selected and selected.layer in (source, target):
            edges.highlighted.append(gap.of_node(selected))
    return edges


def edges_of(
    node: NodeRef,
    graph: Graph,
    matrices: Sequence[Array],
    layout: Layout,
    width: float,
    off: Collection[NodeRef],
) -> list[Bundle]:
    """A node's strongest edges, in and out."""
    gaps = _gaps(graph, matrices, layout, width, off)
    return [gap.of_node(node) for gap in gaps if node.layer in (gap.source, gap.target)]


def _gaps(
    graph: Graph, matrices: Sequence[Array], layout: Layout, width: float, off: Collection[NodeRef]
) -> Iterator["_Gap"]:
    for target, layer, sources, matrix in zip(
        graph.ids[1:], graph.layers, graph.sources, matrices, strict=True
    ):
        for source, rows in sources.items():
            if layout.columns[source].x < width and layout.columns[target].x > 0:
                cuts = np.array([c[1:] for c in layer.cuts if c[0] == source], int).reshape(-1, 2)
                silent = [node.node for node in off if node.layer == source]
                yield _Gap(layout, source, target, matrix[rows], cuts, silent)


def _add_biases(edges: Edges, gap: "_Gap", selected: NodeRef | None, threshold: float) -> None:
    j = strongest(gap.values, _MOST_OF_A_NODE)
    j = j[np.abs(gap.values[0, j]) >= threshold]
    edges.plain.append(gap.bundle(np.full_like(j, ONE), j))
    if selected and selected.layer == gap.target:
        edges.highlighted.append(gap.bundle(np.array([ONE]), np.array([selected.node])))


@dataclass(frozen=True)
class _Gap:
    layout: Layout
    source: int
    target: int
    values: Array
    cuts: Array
    off: list[int]
    """The source's nodes that are switched off."""

    @property
    def tiled(self) -> bool:
        return self.layout.columns[self.source].tiled or self.layout.columns[self.target].tiled

    def of_node(self, node: NodeRef) -> Bundle:
        """In a block they go on to the tiles: to the node's own side, and the others' centres."""
        start, end = self.layout.columns[self.source], self.layout.columns[self.target]
        incoming = node.layer == self.target
        most = _MOST_OVER_TILES if (start if incoming else end).tiled else _MOST_OF_A_NODE
        others = strongest(self.values[:, node.node] if incoming else self.values[node.node], most)
        own = np.full_like(others, node.node)
        bundle = self.uncut(others, own) if incoming else self.uncut(own, others)
        points = bundle.points.copy()
        if start.tiled:
            points[:, 0, 0] = start.xs[bundle.i] + (0 if incoming else start.card.width / 2)
        if end.tiled:
            points[:, -1, 0] = end.xs[bundle.j] - (end.card.width / 2 if incoming else 0)
        return replace(bundle, points=points)

    def uncut(self, i: Array, j: Array) -> Bundle:
        if self.off:
            on = ~np.isin(i, self.off)
            i, j = i[on], j[on]
        if len(self.cuts):
            width = self.values.shape[1]
            whole = ~np.isin(i * width + j, self.cuts @ [width, 1])
            i, j = i[whole], j[whole]
        return self.bundle(i, j)

    def bundle(self, i: Array, j: Array) -> Bundle:
        points = route(self.layout, self.source, self.target, i, j)
        rows, columns = self.values.shape
        cuts = sum(row not in self.off for row in self.cuts[:, 0].tolist())
        left_out = (rows - len(self.off)) * columns - cuts - len(i)
        values = self.values[i, j]
        return Bundle(self.source, self.target, i, j, values, points, left_out, self.tiled)


def route(layout: Layout, source: int, target: int, i: Array, j: Array) -> Array:
    """A straight line, or for a skip a curve up to its lane, along it and down again."""
    start, end = layout.columns[source], layout.columns[target]
    y0, y1 = start.y[i, None], end.y[j, None]
    if layout.ones is not None and len(i) and i[0] == ONE:
        xs, ys = np.array([start.x, end.left]), np.hstack([np.full_like(y0, layout.ones), y1])
    elif (source, target) not in layout.lanes:
        xs, ys = np.array([start.right, end.left]), np.hstack([y0, y1])
    else:
        ids = list(layout.columns)
        after = layout.columns[ids[ids.index(source) + 1]]
        before = layout.columns[ids[ids.index(target) - 1]]
        place = (i * len(end.y) + j + 0.5) / (len(start.y) * len(end.y))
        lane = layout.lanes[source, target] + (place[:, None] - 0.5) * 14
        ease = _BEND * _BEND * (3 - 2 * _BEND)
        xs = np.concatenate(
            [
                start.right + _BEND * (after.left - start.right),
                before.right + _BEND * (end.left - before.right),
            ]
        )
        ys = np.hstack([y0 + ease * (lane - y0), lane + ease * (y1 - lane)])
    return np.stack([np.broadcast_to(xs, ys.shape), ys], axis=2)


def _distances(points: Array, pointer: Array) -> Array:
    along, to_pointer = np.diff(points, axis=1), pointer - points[:, :-1]
    share = ((along * to_pointer).sum(2) / np.maximum((along**2).sum(2), 1e-9)).clip(0, 1)
    distances: Array = np.linalg.norm(to_pointer - share[..., None] * along, axis=2).min(1)
    return distances
