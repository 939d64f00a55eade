"""The walk-through in the diagram: which numbers are known yet, and the moving signals."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope_app.diagram.edges import ONE, Edges
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look


@dataclass(frozen=True)
class Walk:
    reached: int
    """The last column whose z and y are known."""
    deltas: dict[int, Array]
    """For each column that the backward pass has reached."""
    layer: int
    """The id of the layer that the signals are moving to."""

    @classmethod
    def of(cls, document: Document) -> "Walk | None":
        stage, graph = document.worksheet.walk, document.snapshot.setup.graph
        depth = len(graph.layers)
        if stage is None:
            return None
        if stage <= depth:
            return cls(stage, {}, graph.ids[stage])
        try:
            stages = document.worksheet.traced_step("probe").rows.stages
        except LayerscopeError:  # the panel says why
            return None
        first = 2 * depth + 1 - stage
        return cls(
            depth, {n: stages[n - 1].delta[0] for n in range(first, depth + 1)}, graph.ids[first]
        )

    def paint_signals(
        self, painter: QPainter, edges: Edges, sent: dict[int, Array], share: float
    ) -> None:
        """A dot on each edge, as large as the w·y or w·δ that it carries. `sent` is by layer id."""
        backward = bool(self.deltas)
        dots: list[tuple[list[float], float]] = []
        for bundle in edges.plain:
            if (bundle.source if backward else bundle.target) != self.layer or (
                backward and ONE in bundle.i
            ):
                continue
            signal = (
                sent[bundle.target][bundle.j]
                if backward
                else np.append(sent[bundle.source], 1)[bundle.i]
            )
            place = (1 - share if backward else share) * (bundle.points.shape[1] - 1)
            start = min(int(place), bundle.points.shape[1] - 2)
            a, b = bundle.points[:, start], bundle.points[:, start + 1]
            dots += zip(
                (a + (place - start) * (b - a)).tolist(),
                np.nan_to_num(bundle.values * signal).tolist(),
                strict=True,
            )
        largest = max((abs(value) for _, value in dots), default=0) or 1
        painter.setPen(QColor(look.colours.paper))
        for point, value in dots:
            painter.setBrush(QColor(look.colours.signed(value)))
            radius = look.px(2) + look.px(5) * (abs(value) / largest) ** 0.5
            painter.drawEllipse(QPointF(*point), radius, radius)
