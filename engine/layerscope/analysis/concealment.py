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
    slopes: bool = False
    loss: bool = False
    gradients: bool = False
    update: bool = False
    """Whether a weight's next value is concealed, and the optimizer's arithmetic for it."""
    parameter_count: bool = False

    @classmethod
    def of(cls, asked: Iterable[tuple[str, int]]) -> "Concealment":
        """The asked quantities, each a name and a layer, and all that is computed from them.

        The names are those of a lesson's formulas. One that cannot be worked out by hand, such as
        x, w or train_loss, stays in sight.
        """
        asked = list(asked)

        def layers(*names: str) -> list[int]:
            return [layer for name, layer in asked if name in names]

        forward = [layer for layer in layers("z", "y") if layer > 0]
        deltas = layers("slope", "g", "delta", "db")  # a bias's gradient is its δ
        gradients = bool(forward or deltas or layers("dw"))
        return cls(
            forward_from=min(forward, default=math.inf),
            deltas_to=math.inf if forward else max(deltas, default=0),
            slopes=bool(layers("slope")),
            loss=bool(forward or layers("loss")),
            gradients=gradients,
            update=gradients or bool(layers("new_w", "new_b")),
            parameter_count=bool(layers("parameters", "weights", "biases")),
        )

    def signal(self, layer: int) -> bool:
        return layer >= self.forward_from

    def slope(self, layer: int) -> bool:
        return self.slopes or self.signal(layer)

    def delta(self, layer: int) -> bool:
        return layer <= self.deltas_to

    @property
    def output(self) -> bool:
        return self.forward_from < math.inf
