"""Which numbers would give away the answer to an open question."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Concealment:
    """Whole layers are concealed, since a softmax's other outputs tell the one that is asked for.

    Layers count from 1. By default nothing is concealed.
    """

    forward_from: float = math.inf
    """z, y and f′ are concealed in this layer and the later ones."""
    deltas_to: float = 0
    """g and δ are concealed in this layer and the earlier ones."""
    loss: bool = False
    gradients: bool = False
    update: bool = False
    """Whether a weight's next value is concealed, and the optimizer's arithmetic for it."""
    parameter_count: bool = False

    @classmethod
    def of(cls, asked: Iterable[tuple[str, int]]) -> "Concealment":
        """The asked quantities, each a name and a layer, and all that is computed from them.

        The names are z, y, delta, gradient, loss, update and parameters; the last four ignore the
        layer. Any other, such as x, w or b, is given with the question and stays in sight.
        """
        asked = list(asked)
        names = {name for name, _ in asked}
        forward = [layer for name, layer in asked if name in ("z", "y") and layer > 0]
        deltas = [layer for name, layer in asked if name == "delta"]
        gradients = bool(forward or deltas) or "gradient" in names
        return cls(
            forward_from=min(forward, default=math.inf),
            deltas_to=math.inf if forward else max(deltas, default=0),
            loss=bool(forward) or "loss" in names,
            gradients=gradients,
            update=gradients or "update" in names,
            parameter_count="parameters" in names,
        )

    def signal(self, layer: int) -> bool:
        return layer >= self.forward_from

    def delta(self, layer: int) -> bool:
        return layer <= self.deltas_to

    @property
    def output(self) -> bool:
        return self.forward_from < math.inf
