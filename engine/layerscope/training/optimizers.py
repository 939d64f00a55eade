"""The table of optimizers, with PyTorch's update rules and defaults. A new one is one class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy import add, divide, multiply, sqrt, square

from layerscope.arrays import Array
from layerscope.network.plan import Plan
from layerscope.settings import Settings, Spec, setting, specs

RATE = Spec(
    "Learning rate",
    "The size η of each step. Too small crawls; too large overshoots or diverges.",
    above=0,
    most=1e6,
)
EPSILON = Spec("ε", "Keeps the division finite where gradients are zero.", least=1e-30, most=1e6)

OPTIMIZERS: dict[str, type["Optimizer"]] = {}


def _memory(default: float, label: str, what: str) -> Any:
    return setting(default, Spec(label, f"The share of {what} kept each step.", least=0, below=1))


@dataclass(frozen=True)
class Optimizer(Settings, ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    formula: ClassVar[str]
    good_rate: ClassVar[float]
    """The rate that the window and the command line start from."""
    moments: ClassVar[int] = 0
    """How many arrays of memory the rule keeps."""

    lr: float = setting(1e-3, RATE)

    def __init_subclass__(cls) -> None:
        cls.label = cls.__name__
        cls.name = cls.__name__.lower()
        OPTIMIZERS[cls.name] = cls

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        """The numbers that change from step to step. `change` receives them as `k`."""
        return (rate,)

    def remembered(self, memory: Sequence[float], step: int) -> dict[str, float]:
        """One parameter's memory after `step` steps, as the formula names it."""
        return {}

    @abstractmethod
    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        """Record into `out` what this step takes off the parameters `w`, given the gradient."""


def _decay_and_add(do: Plan, memory: Array, decay: float, new: Array) -> Array:
    do(multiply, memory, decay, out=memory)
    return do(add, memory, new, out=memory)


def _over_root(do: Plan, top: Array, squares: Array, k: Sequence[Array], out: Array) -> None:
    """k₀ · top / (√squares + k₁)"""
    do(sqrt, squares, out=out)
    do(add, out, k[1], out=out)
    do(divide, top, out, out=out)
    do(multiply, out, k[0], out=out)


@dataclass(frozen=True)
class SGD(Optimizer):
    formula = "w ← w − η g"
    good_rate = 0.1

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        do(multiply, g, k[0], out=out)


@dataclass(frozen=True)
class Momentum(Optimizer):
    """Polyak's heavy ball."""

    formula = "v ← μ v + g\nw ← w − η v"
    good_rate = 0.02
    moments = 1

    momentum: float = _memory(0.9, "Momentum μ", "the velocity")

    def remembered(self, memory: Sequence[float], step: int) -> dict[str, float]:
        return {"v": memory[0]}

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        do(multiply, _decay_and_add(do, memory[0], self.momentum, g), k[0], out=out)


@dataclass(frozen=True)
class Nesterov(Momentum):
    """Momentum that looks one step ahead."""

    formula = "v ← μ v + g\nw ← w − η (g + μ v)"

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        do(multiply, _decay_and_add(do, memory[0], self.momentum, g), self.momentum, out=out)
        do(add, out, g, out=out)
        do(multiply, out, k[0], out=out)


@dataclass(frozen=True)
class AdaGrad(Optimizer):
    """Duchi, Hazan and Singer, 2011."""

    formula = "s ← s + g²\nw ← w − η g / (√s + ε)"
    good_rate = 0.1
    moments = 1

    lr: float = setting(1e-2, RATE)
    eps: float = setting(1e-10, EPSILON)

    def remembered(self, memory: Sequence[float], step: int) -> dict[str, float]:
        return {"s": memory[0]}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        return rate, self.eps

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        squares = memory[0]
        _over_root(do, g, do(add, squares, do(square, g, out=out), out=squares), k, out)


@dataclass(frozen=True)
class RMSprop(Optimizer):
    """Tieleman and Hinton, 2012. The memory is s / (1 − ρ), which saves a multiplication."""

    formula = "s ← ρ s + (1 − ρ) g²\nw ← w − η g / (√s + ε)"
    good_rate = 0.005
    moments = 1

    lr: float = setting(1e-2, RATE)
    rho: float = _memory(0.99, "ρ", "the mean squared gradient")
    eps: float = setting(1e-8, EPSILON)

    def remembered(self, memory: Sequence[float], step: int) -> dict[str, float]:
        return {"s": memory[0] * (1 - self.rho)}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        root = math.sqrt(1 - self.rho)
        return rate / root, self.eps / root

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        _over_root(do, g, _decay_and_add(do, memory[0], self.rho, do(square, g, out=out)), k, out)


@dataclass(frozen=True)
class Adam(Optimizer):
    """Kingma and Ba, 2015. The memory is m / (1 − β₁) and s / (1 − β₂), which saves two calls."""

    formula = (
        "m ← β₁ m + (1 − β₁) g\ns ← β₂ s + (1 − β₂) g²\n"
        "M = m / (1 − β₁ᵗ)\nS = s / (1 − β₂ᵗ)\nw ← w − η M / (√S + ε)"
    )
    good_rate = 0.01
    moments = 2

    beta1: float = _memory(0.9, "β₁", "the mean gradient")
    beta2: float = _memory(0.999, "β₂", "the mean squared gradient")
    eps: float = setting(1e-8, EPSILON)

    def remembered(self, memory: Sequence[float], step: int) -> dict[str, float]:
        m, s, step = memory[0] * (1 - self.beta1), memory[1] * (1 - self.beta2), max(1, step)
        return {"m": m, "s": s, "M": m / (1 - self.beta1**step), "S": s / (1 - self.beta2**step)}

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        to_mean = (1 - self.beta1) / (1 - self.beta1**step)
        to_root = math.sqrt((1 - self.beta2) / (1 - self.beta2**step))
        return rate * to_mean / to_root, self.eps / to_root

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        mean = _decay_and_add(do, memory[0], self.beta1, g)
        squares = _decay_and_add(do, memory[1], self.beta2, do(square, g, out=out))
        _over_root(do, mean, squares, k, out)


@dataclass(frozen=True)
class AdamW(Adam):
    """Loshchilov and Hutter, 2019. The decay is apart from L2, and includes the biases."""

    formula = Adam.formula + " − η λ w"

    weight_decay: float = setting(
        1e-2,
        Spec(
            "Weight decay λ", "Shrinks every weight and bias by η λ each step.", least=0, most=1e6
        ),
    )

    def coefficients(self, rate: float, step: int) -> tuple[float, ...]:
        return *super().coefficients(rate, step), rate * self.weight_decay

    def change(
        self, do: Plan, w: Array, g: Array, memory: Array, k: Sequence[Array], out: Array
    ) -> None:
        super().change(do, w, g, memory, k, out)
        do(add, out, do(multiply, w, k[2]), out=out)


OPTIMIZER = Spec(
    "Optimizer", "The rule that turns the gradient g into a change of weights.", choices=OPTIMIZERS
)
OPTIMIZER_SETTINGS = {name: s for kind in OPTIMIZERS.values() for name, s in specs(kind).items()}
