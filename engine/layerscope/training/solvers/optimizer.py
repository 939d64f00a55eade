"""What every optimizer is: its settings, and the arrays that it keeps from step to step."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.settings import Settings
from layerscope.training.objective import Objective

SolverState = dict[str, Array]
"""Arrays under the optimizer's own names. In an ensemble each has a leading axis of members."""


@dataclass(frozen=True)
class Optimizer(Settings, ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    formula: ClassVar[str]
    ignores: ClassVar[frozenset[str]] = frozenset()
    """The settings of a run that mean nothing to it. The window hides them."""
    patience: ClassVar[int | None] = None
    """The automatic patience in epochs, where it does not depend on the number of batches."""
    sets_penalties: ClassVar[bool] = False
    """Whether it can set the L2 penalties itself, which it keeps in its state as `penalties`."""

    def __init_subclass__(cls) -> None:
        cls.label = vars(cls).get("label", cls.__name__)
        cls.name = vars(cls).get("name", cls.__name__.lower())

    @classmethod
    def usual(cls) -> Self:
        """As the window and the command line start it."""
        return cls()

    @property
    def rate(self) -> float | None:
        """The learning rate, if it has one."""
        return None

    def keeps_state_of(self, old: "Optimizer") -> bool:
        """Whether a run can go on with the arrays that `old` has built up."""
        return self == old

    def check(self, graph: Graph, loss: str) -> None:
        """Refuse a problem that it cannot take."""

    def load(self) -> None:
        """Import the libraries that its steps need."""

    @abstractmethod
    def empty_state(self, parameters: Array) -> SolverState: ...


@dataclass(frozen=True)
class FullBatch(Optimizer):
    """It takes one step an epoch, on all the training rows, and finds the step's length itself."""

    ignores = frozenset(
        ("batch_size", "clip", "schedule", "schedule_length", "schedule_factor", "l1", "dropout")
    )

    @abstractmethod
    def step(self, objective: Objective, theta: Array, state: SolverState) -> None:
        """Move one network's `theta` and `state` in place. At a minimum, `theta` stays."""

    @abstractmethod
    def shown(self, state: SolverState) -> dict[str, float]:
        """One network's state in a few numbers, as the formula names them."""
