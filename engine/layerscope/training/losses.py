"""The table of losses. A new one is one class and one entry here."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy import add, maximum, minimum, multiply, square, subtract

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.network.activations import ACTIVATIONS, softplus
from layerscope.network.layer import Layer
from layerscope.network.plan import Plan


class Loss(ABC):
    """A sum of terms, one for each row and output, times `factor(outputs)` over the rows."""

    label: ClassVar[str]
    formula: ClassVar[str]
    slope: ClassVar[str]
    """The derivative for one of N rows and K outputs."""
    at_z: ClassVar[bool] = False
    """Whether `slopes` are taken with respect to z, and not y."""
    slope_factor: ClassVar[float] = 1
    """A constant left out of `slopes`, where it would cost a call."""
    has_curvature: ClassVar[bool] = False
    """Whether `curvature_roots` holds for it."""

    @abstractmethod
    def terms(self, do: Plan, z: Array, y: Array, t: Array, activation: str) -> Array: ...

    def slopes(self, do: Plan, y: Array, t: Array) -> Array:
        return do(subtract, y, t)

    def curvature_roots(self, y: Array, activation: str) -> list[Array]:
        """For each row, vectors s such that Σ s sᵀ is the derivative of its `slopes`."""
        return [np.broadcast_to(unit, y.shape) for unit in np.eye(y.shape[1])]

    def factor(self, outputs: int) -> float:
        return 1 / outputs

    def suits(self, output: Layer) -> bool:
        return True


class MeanSquared(Loss):
    label = "Mean squared error"
    slope = "2 (y − t) / (N K)"
    formula = "(y − t)², averaged over rows and outputs"
    slope_factor = 2
    has_curvature = True

    def terms(self, do: Plan, z: Array, y: Array, t: Array, activation: str) -> Array:
        return do(square, do(subtract, y, t))


class HalfSquared(MeanSquared):
    label = "Half squared error"
    slope = "(y − t) / N"
    formula = "½ Σ (y − t)² over the outputs, averaged over rows, as textbooks have it"

    def factor(self, outputs: int) -> float:
        return 0.5


class MeanAbsolute(Loss):
    label = "Mean absolute error"
    slope = "sign(y − t) / (N K)"
    formula = "|y − t|, averaged over rows and outputs; outliers pull less than under a square"

    def terms(self, do: Plan, z: Array, y: Array, t: Array, activation: str) -> Array:
        return do(np.absolute, do(subtract, y, t))

    def slopes(self, do: Plan, y: Array, t: Array) -> Array:
        return do(np.sign, do(subtract, y, t))


class Huber(Loss):
    label = "Huber"
    slope = "clip(y − t, ±1) / (N K)"
    formula = "½ (y − t)² up to an error of 1, and |y − t| − ½ beyond, averaged"

    def terms(self, do: Plan, z: Array, y: Array, t: Array, activation: str) -> Array:
        clipped = self.slopes(do, y, t)
        return do(multiply, clipped, do(subtract, do(subtract, y, t), do(multiply, clipped, 0.5)))

    def slopes(self, do: Plan, y: Array, t: Array) -> Array:
        return do(minimum, do(maximum, do(subtract, y, t), -1), 1)


class CrossEntropy(Loss):
    label = "Cross-entropy"
    slope = "(y − t) / N"
    formula = "−ln of the probability given to the true class, averaged over rows"
    at_z = True
    has_curvature = True

    def terms(self, do: Plan, z: Array, y: Array, t: Array, activation: str) -> Array:
        if activation == "softmax":  # t · (ln Σ eᶻ − z)
            shifted = do(subtract, z, do.across(maximum, z))
            log_sum = do(np.log, do.across(add, do(np.exp, shifted)))
            return do(multiply, t, do(subtract, log_sum, shifted, out=shifted))
        tail = np.empty_like(z)  # ln(1 + e^−|z|) + max(0, z) − tz, in an order that keeps digits
        softplus(do, do(np.negative, do(np.absolute, z)), tail, 0)
        return do(add, tail, do(subtract, do(maximum, z, 0), do(multiply, t, z)))

    def curvature_roots(self, y: Array, activation: str) -> list[Array]:
        units = np.eye(y.shape[1])
        if activation == "softmax":  # diag y − y yᵀ = Σₖ yₖ (eₖ − y)(eₖ − y)ᵀ
            return [np.sqrt(y[:, k, None]) * (unit - y) for k, unit in enumerate(units)]
        return [np.sqrt(y * (1 - y)) * unit for unit in units]

    def factor(self, outputs: int) -> float:
        return 1

    def suits(self, output: Layer) -> bool:
        return output.activation in ("sigmoid", "softmax")


LOSSES: dict[str, Loss] = {
    "mse": MeanSquared(),
    "mae": MeanAbsolute(),
    "huber": Huber(),
    "half-squared": HalfSquared(),
    "cross-entropy": CrossEntropy(),
}


def check_pairing(loss: str, output: Layer) -> None:
    if output.activation == "softmax" and output.size == 1:
        raise LayerscopeError("Softmax over a single output node is always 1. Use sigmoid.")
    if not LOSSES[loss].suits(output):
        raise LayerscopeError(
            f"{LOSSES[loss].label} needs probabilities, which a "
            f"{ACTIVATIONS[output.activation].label} output does not give. "
            "Use a sigmoid or softmax output, or another loss."
        )
