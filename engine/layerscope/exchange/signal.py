"""A value in a foreign network: for each row, an affine function of earlier nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from layerscope.arrays import Array


@dataclass(frozen=True, eq=False)
class Projection:
    """Some of a signal's columns each hold one node of a source, times a factor."""

    source: int
    nodes: Array
    columns: Array
    factors: Array
    filled: bool = False
    """Whether the gaps in these nodes have been filled on the way here."""

    def part(self, which: Array) -> "Projection":
        return replace(
            self, nodes=self.nodes[which], columns=self.columns[which], factors=self.factors[which]
        )


@dataclass(frozen=True, eq=False)
class Signal:
    """It is (Σ y W + bias) · scale + shift over `weights`, or its projections plus the shift."""

    shift: Array
    projections: tuple[Projection, ...] = ()
    weights: dict[int, Array] = field(default_factory=dict)
    """By source."""
    bias: Array | float = 0.0
    scale: Array | float = 1.0

    @classmethod
    def of(cls, source: int, size: int) -> "Signal":
        every = np.arange(size)
        return cls(np.zeros(size), (Projection(source, every, every, np.ones(size)),))

    @classmethod
    def joined(cls, parts: Sequence["Signal"]) -> "Signal":
        """Side by side. None may have weights."""
        starts = accumulate((part.width for part in parts), initial=0)
        projections = (
            replace(projection, columns=projection.columns + start)
            for part, start in zip(parts, starts, strict=False)
            for projection in part.projections
        )
        return cls(np.concatenate([part.shift for part in parts]), tuple(projections))

    @property
    def width(self) -> int:
        return len(self.shift)

    def affine(self, scale: Array | float, shift: Array | float) -> "Signal":
        if self.weights and np.all(scale == 1) and np.all(self.scale == 1):
            return replace(self, bias=self.bias + shift)
        each = np.broadcast_to(scale, self.width)
        projections = tuple(
            replace(x, factors=x.factors * each[x.columns]) for x in self.projections
        )
        return replace(
            self,
            shift=self.shift * scale + shift,
            projections=projections,
            scale=self.scale * scale,
        )

    def picked(self, columns: Array) -> "Signal":
        """These columns of a signal without weights."""
        projections = []
        for projection in self.projections:
            places = np.full(self.width, -1)
            places[projection.columns] = np.arange(len(projection.columns))
            if len(kept := np.flatnonzero((found := places[columns]) >= 0)):
                projections.append(replace(projection.part(found[kept]), columns=kept))
        return Signal(self.shift[columns], tuple(projections))

    def summed(self) -> "Signal":
        """One column: the sum of those of a signal without weights."""
        projections = (
            replace(projection.part(np.array([place])), columns=np.zeros(1, int))
            for projection in self.projections
            for place in range(len(projection.nodes))
        )
        return Signal(self.shift.sum(keepdims=True), tuple(projections))

    def lone_projections(self) -> list[Projection]:
        """The part of each projection that has its columns to itself."""
        counts = np.zeros(self.width, int)
        for projection in self.projections:
            counts[projection.columns] += 1
        return [projection.part(counts[projection.columns] == 1) for projection in self.projections]
