"""The sizes past which Layerscope refuses, before it takes the memory."""

from dataclasses import dataclass

from layerscope.errors import LayerscopeError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, count: int, subject: str) -> None:
        if count > self.most:
            raise LayerscopeError(
                f"{subject} has {count:,} {self.unit}; the limit is {self.most:,}."
            )


LAYERS = Limit(64, "layers")
NODES = Limit(4096, "nodes")
PARAMETERS = Limit(20_000_000, "parameters")
CURVATURE = Limit(2000, "parameters")
SIGNALS = Limit(250_000_000, "signals (rows × nodes)")
COLUMNS = Limit(2000, "columns")
CELLS = Limit(50_000_000, "cells")
FORMULA = Limit(1000, "characters")
LINE = Limit(1_000_000, "characters")
UNPACKED = Limit(2_000_000_000, "bytes")
DESCRIPTION = Limit(250_000_000, "bytes")
LESSON = Limit(200_000, "bytes")
PICTURE = Limit(10_000_000, "bytes")
TERMS = Limit(32, "physics terms")
UNKNOWNS = Limit(16, "unknown constants")
NEIGHBOURS = Limit(128, "neighbours")
RUNS = Limit(10_000, "runs")
KEPT = Limit(32, "kept runs")
MODEL_FILE = Limit(400_000_000, "bytes")
OPERATORS = Limit(100_000, "operators")
CONSTANTS = Limit(50_000_000, "stored numbers")
LINKS = Limit(10_000, "parts")
