"""The optimizers that move each weight by its own gradient, with PyTorch's rules and defaults.

They are recorded for speed. `layerscope.reference` has the same rules as a textbook prints them.
In the formulas, G is the gradient ∂C/∂w and n counts the steps, since g is ∂C/∂y and t the target.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy import add, divide, multiply, sqrt, square

from layerscope.arrays import Array
from layerscope.network.plan import Plan
from layerscope.settings import Spec, setting
from layerscope.training.solvers.optimizer import Optimizer, SolverState

Coefficients = Mapping[str, Array]
RATE = Spec(
    "Learning rate",
    "The size η of each step. Too small crawls; too large overshoots or diverges.",
    above=0,
    most=1e6,
)
EPSILON = Spec("ε", "Keeps the division finite where gradients are zero.", least=1e-30, most=1e6)


def _memory(default: float, label: str, what: str) -> Any:
    return setting(default, Spec(label, f"The share of {what} kept each step.", least=0, below=1))


@dataclass(frozen=True)
class FirstOrder(Optimizer):
    good_rate: ClassVar[float]
    """The rate that the window and the command line start from."""
    moments: ClassVar[tuple[str, ...]] = ()
    """The names of its arrays, each in the shape of the parameters."""
    coefficient_names: ClassVar[tuple[str, ...]] = ("rate",)

    lr: float = setting(1e-3, RATE)

    @classmethod
    def usual(cls) -> Self:
        return cls(cls.good_rate)

    @property
    def rate(self) -> float:
        return self.lr

    def keeps_state_of(self, old: Optimizer) -> bool:
        return isinstance(old, FirstOrder) and replace(old, lr=self.lr) == self

    def empty_state(self, parameters: Array) -> SolverState:
        return {name: np.zeros_like(parameters) for name in self.moments}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        """The numbers that change from step to step. `change` receives them by name in `k`."""
        return (rate,)

    def shown(self, state: Mapping[str, float], step: int) -> dict[str, float]:
        """One parameter's state after `step` steps, as the formula names it."""
        return {}

    @abstractmethod
    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        """Record into `out` what this step takes off the parameters `w`, given the gradient."""


def _decay_and_add(do: Plan, memory: Array, decay: float, new: Array) -> Array:
    do(multiply, memory, decay, out=memory)
    return do(add, memory, new, out=memory)


def _over_root(do: Plan, top: Array, squares: Array, k: Coefficients, out: Array) -> None:
    """rate · top / (√squares + eps)"""
    do(sqrt, squares, out=out)
    do(add, out, k["eps"], out=out)
    do(divide, top, out, out=out)
    do(multiply, out, k["rate"], out=out)


@dataclass(frozen=True)
class SGD(FirstOrder):
    formula = "w ← w − η G"
    good_rate = 0.1

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        do(multiply, gradient, k["rate"], out=out)


@dataclass(frozen=True)
class Momentum(FirstOrder):
    """Polyak's heavy ball."""

    formula = "v ← μ v + G\nw ← w − η v"
    good_rate = 0.02
    moments = ("velocity",)

    momentum: float = _memory(0.9, "Momentum μ", "the velocity")

    def shown(self, state: Mapping[str, float], step: int) -> dict[str, float]:
        return {"v": state["velocity"]}

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        velocity = _decay_and_add(do, state["velocity"], self.momentum, gradient)
        do(multiply, velocity, k["rate"], out=out)


@dataclass(frozen=True)
class Nesterov(Momentum):
    """Momentum that looks one step ahead."""

    formula = "v ← μ v + G\nw ← w − η (G + μ v)"

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        velocity = _decay_and_add(do, state["velocity"], self.momentum, gradient)
        do(multiply, velocity, self.momentum, out=out)
        do(add, out, gradient, out=out)
        do(multiply, out, k["rate"], out=out)


@dataclass(frozen=True)
class AdaGrad(FirstOrder):
    """Duchi, Hazan and Singer, 2011."""

    formula = "s ← s + G²\nw ← w − η G / (√s + ε)"
    good_rate = 0.1
    moments = ("squares",)
    coefficient_names = ("rate", "eps")

    lr: float = setting(1e-2, RATE)
    eps: float = setting(1e-10, EPSILON)

    def shown(self, state: Mapping[str, float], step: int) -> dict[str, float]:
        return {"s": state["squares"]}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        return rate, self.eps

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        squares = state["squares"]
        _over_root(
            do, gradient, do(add, squares, do(square, gradient, out=out), out=squares), k, out
        )


@dataclass(frozen=True)
class RMSprop(FirstOrder):
    """Tieleman and Hinton, 2012. It keeps s / (1 − ρ), which saves a multiplication."""

    formula = "s ← ρ s + (1 − ρ) G²\nw ← w − η G / (√s + ε)"
    good_rate = 0.005
    moments = ("squares",)
    coefficient_names = ("rate", "eps")

    lr: float = setting(1e-2, RATE)
    rho: float = _memory(0.99, "ρ", "the mean squared gradient")
    eps: float = setting(1e-8, EPSILON)

    def shown(self, state: Mapping[str, float], step: int) -> dict[str, float]:
        return {"s": state["squares"] * (1 - self.rho)}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        root = math.sqrt(1 - self.rho)
        return rate / root, self.eps / root

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        squares = _decay_and_add(do, state["squares"], self.rho, do(square, gradient, out=out))
        _over_root(do, gradient, squares, k, out)


@dataclass(frozen=True)
class Adam(FirstOrder):
    """Kingma and Ba, 2015. It keeps m / (1 − β₁) and s / (1 − β₂), which saves two calls."""

    formula = (
        "m ← β₁ m + (1 − β₁) G\ns ← β₂ s + (1 − β₂) G²\n"
        "M = m / (1 − β₁ⁿ)\nS = s / (1 − β₂ⁿ)\nw ← w − η M / (√S + ε)"
    )
    good_rate = 0.01
    moments = ("mean", "squares")
    coefficient_names: ClassVar[tuple[str, ...]] = ("rate", "eps")

    beta1: float = _memory(0.9, "β₁", "the mean gradient")
    beta2: float = _memory(0.999, "β₂", "the mean squared gradient")
    eps: float = setting(1e-8, EPSILON)

    def shown(self, state: Mapping[str, float], step: int) -> dict[str, float]:
        m, s, step = (
            state["mean"] * (1 - self.beta1),
            state["squares"] * (1 - self.beta2),
            max(1, step),
        )
        return {"m": m, "s": s, "M": m / (1 - self.beta1**step), "S": s / (1 - self.beta2**step)}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        to_mean = (1 - self.beta1) / (1 - self.beta1**step)
        to_root = math.sqrt((1 - self.beta2) / (1 - self.beta2**step))
        return rate * to_mean / to_root, self.eps / to_root

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        mean = _decay_and_add(do, state["mean"], self.beta1, gradient)
        squares = _decay_and_add(do, state["squares"], self.beta2, do(square, gradient, out=out))
        _over_root(do, mean, squares, k, out)


@dataclass(frozen=True)
class AdamW(Adam):
    """Loshchilov and Hutter, 2019. The decay is apart from L2, and includes the biases."""

    formula = Adam.formula + " − η λ w"
    coefficient_names = ("rate", "eps", "decay")

    weight_decay: float = setting(
        1e-2,
        Spec(
            "Weight decay λ", "Shrinks every weight and bias by η λ each step.", least=0, most=1e6
        ),
    )

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        return *super().coefficients(rate, step), rate * self.weight_decay

    def change(
        self, do: Plan, w: Array, gradient: Array, state: SolverState, k: Coefficients, out: Array
    ) -> None:
        super().change(do, w, gradient, state, k, out)
        do(add, out, do(multiply, w, k["decay"]), out=out)
