"""All that a run needs to go on, without its past. A checkpoint holds one."""

from dataclasses import dataclass, replace
from typing import Self

from layerscope.arrays import Array
from layerscope.training.member_state import MemberState
from layerscope.training.solvers.optimizer import SolverState


@dataclass
class EpochState:
    parameters: Array
    """Flat, or with a row for each member of an ensemble."""
    solver: SolverState
    members: list[MemberState]
    steps: int = 0
    """Steps since the solver's state was empty."""
    row: int = 0
    """Training rows already used in the epoch under way."""
    edited: bool = False
    """Whether weights or layers were edited after the curves were last measured."""
    ramp: float = 0.0
    """How far the physics terms have been ramped up, from 0 to 1."""

    @property
    def nbytes(self) -> int:
        """Of the weights, the best weights and the solver's state."""
        return 2 * self.parameters.nbytes + sum(each.nbytes for each in self.solver.values())

    def solver_of(self, member: int) -> SolverState:
        """Views of one network's part."""
        if self.parameters.ndim == 1:
            return self.solver
        return {name: values[member] for name, values in self.solver.items()}

    def copy(self) -> Self:
        return replace(
            self,
            parameters=self.parameters.copy(),
            solver={name: values.copy() for name, values in self.solver.items()},
            members=[each.copy() for each in self.members],
        )

    def return_to(self, earlier: "EpochState") -> None:
        """In place, since recorded plans hold the arrays. The members' states stay."""
        self.parameters[...] = earlier.parameters
        for name, values in self.solver.items():
            values[...] = earlier.solver[name]
        self.steps, self.row, self.ramp = earlier.steps, earlier.row, earlier.ramp
