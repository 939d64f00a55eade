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
    """It is (Σ y W + bias) · scale + shift over `weights`, or else its links plus the shift."""

    shift: Array
    links: tuple[Projection, ...] = ()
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
        links = (
            replace(link, columns=link.columns + start)
            for part, start in zip(parts, starts, strict=False)
            for link in part.links
        )
        return cls(np.concatenate([part.shift for part in parts]), tuple(links))

    @property
    def width(self) -> int:
        return len(self.shift)

    def affine(self, scale: Array | float, shift: Array | float) -> "Signal":
        if self.weights and np.all(scale == 1) and np.all(self.scale == 1):
            return replace(self, bias=self.bias + shift)
        each = np.broadcast_to(scale, self.width)
        links = tuple(replace(x, factors=x.factors * each[x.columns]) for x in self.links)
        return replace(
            self, shift=self.shift * scale + shift, links=links, scale=self.scale * scale
        )

    def picked(self, columns: Array) -> "Signal":
        """These columns of a signal without weights."""
        links = []
        for link in self.links:
            places = np.full(self.width, -1)
            places[link.columns] = np.arange(len(link.columns))
            if len(kept := np.flatnonzero((found := places[columns]) >= 0)):
                links.append(replace(link.part(found[kept]), columns=kept))
        return Signal(self.shift[columns], tuple(links))

    def lone_links(self) -> list[Projection]:
        """The part of each link that has its columns to itself."""
        counts = np.zeros(self.width, int)
        for link in self.links:
            counts[link.columns] += 1
        return [link.part(counts[link.columns] == 1) for link in self.links]
