"""What the trainer asks of the loop that moves the weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.training.examples import Examples
from layerscope.training.extra_cost import ExtraCost
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState

MakeExtra = Callable[[Network], ExtraCost]


@dataclass(frozen=True)
class Problem:
    """What a solver works on. It changes `state`, of which `network` shows the parameters."""

    network: Network
    train: Examples
    settings: Training
    state: TrainingState
    make_extra: MakeExtra | None = None


class Solver(ABC):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        rows = len(problem.train)
        self.batch_size = min(problem.settings.batch_size or rows, rows)

    def begin_epoch(self, extra: ExtraCost, yield_control: Callable[[], None] | None) -> None:
        extra.begin_epoch(self.problem.train, self.problem.state.ramp, yield_control)

    @property
    def settled(self) -> bool | None:
        """Whether more steps would gain nothing. None leaves that to the validation score."""
        return None

    def own_curves(self) -> dict[str, float]:
        """What only this solver can measure at an epoch's end."""
        return {}

    @abstractmethod
    def advance(
        self, steps: int, rates: list[float], yield_control: Callable[[], None] | None
    ) -> None:
        """Take up to `steps` steps at the members' `rates`, but none past the epoch's end."""

    @abstractmethod
    def add_extra(self, extra: ExtraCost, gradient: Array) -> float:
        """The extra terms as the coming step takes them. Returns their cost, over all members."""

    @abstractmethod
    def coming_rows(self) -> Array:
        """Of a single network's next step."""

    def coming_noise(self, noise: Array) -> Array | None:
        """`noise`, filled with the numbers behind the next step's dropout masks, if it has any."""
        return None

    def last_masks(self, member: int) -> list[Array | None]:
        """For each layer with dropout, the mask of the first row of the latest batch."""
        return [None for _ in self.problem.network.layers]
