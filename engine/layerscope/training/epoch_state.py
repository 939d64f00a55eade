"""All that a run needs to go on, without its past. A checkpoint holds one."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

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
    constants: Array = field(default_factory=lambda: np.empty(0))
    """The unknown constants, with a row for each member if there are any. NaN until started."""
    rounds: SolverState = field(default_factory=dict)
    """What the solver of equations keeps. It is empty until that has taken a step."""

    @property
    def nbytes(self) -> int:
        """Of the weights, the best weights and the solver's state."""
        arrays = *self.solver.values(), *self.rounds.values()
        return 2 * self.parameters.nbytes + sum(each.nbytes for each in arrays)

    def solver_of(self, member: int) -> SolverState:
        """Views of one network's part."""
        return self._part(self.solver, member)

    def rounds_of(self, member: int) -> SolverState:
        return self._part(self.rounds, member)

    def constants_of(self, member: int) -> Array:
        found: Array = self.constants[member] if self.constants.ndim > 1 else self.constants
        return found

    def of_equations(self) -> list[Array]:
        """The further arrays that have a part for each member."""
        return [each for each in (self.constants, *self.rounds.values()) if each.size]

    def _part(self, arrays: SolverState, member: int) -> SolverState:
        if self.parameters.ndim == 1:
            return arrays
        return {name: values[member] for name, values in arrays.items()}

    def copy(self) -> Self:
        return replace(
            self,
            parameters=self.parameters.copy(),
            solver={name: values.copy() for name, values in self.solver.items()},
            members=[each.copy() for each in self.members],
            constants=self.constants.copy(),
            rounds={name: values.copy() for name, values in self.rounds.items()},
        )

    def return_to(self, earlier: "EpochState") -> None:
        """In place, since recorded plans hold the arrays. The members' states stay."""
        self.parameters[...] = earlier.parameters
        for name, values in self.solver.items():
            values[...] = earlier.solver[name]
        if self.rounds or earlier.rounds or self.constants.size:
            self.constants[...] = earlier.constants
            self.rounds = {name: values.copy() for name, values in earlier.rounds.items()}
        self.steps, self.row, self.ramp = earlier.steps, earlier.row, earlier.ramp
