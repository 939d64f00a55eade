"""Everything that a run needs to go on. Saving, undo and rewinding copy this one thing."""

from dataclasses import dataclass, field, replace

import numpy as np

from layerscope.arrays import Array
from layerscope.training.checkpoints import Checkpoints
from layerscope.training.history import History, Mark
from layerscope.training.member_state import MemberState
from layerscope.training.schedules import ScheduleState
from layerscope.training.settings import Training


@dataclass
class TrainingState:
    parameters: Array
    """Flat, or with a row for each member of an ensemble."""
    memory: Array
    """The optimizer's arrays, each in the shape of the parameters."""
    members: list[MemberState]
    steps: int = 0
    """Steps since the optimizer's memory was empty."""
    row: int = 0
    """Training rows already used in the epoch under way."""
    edited: bool = False
    """Whether weights or layers were edited after the curves were last measured."""
    grown: float = 0.0
    """How far the physics terms have come in, from 0 to 1."""
    history: History = field(default_factory=History)
    film: Checkpoints = field(default_factory=Checkpoints)

    @classmethod
    def begin(cls, parameters: Array, settings: Training) -> "TrainingState":
        members = [MemberState() for _ in np.atleast_2d(parameters)]
        return cls(parameters, _empty_memory(parameters, settings), members)

    @property
    def epoch(self) -> int:
        """The number of finished epochs."""
        return len(self.history)

    @property
    def started(self) -> bool:
        return bool(self.epoch or self.row)

    @property
    def best_epoch(self) -> int | None:
        """None for an ensemble, whose members each have their own."""
        best = self.members[0].best
        return best.epoch if best and len(self.members) == 1 else None

    @property
    def kept_epoch(self) -> int | None:
        return self.members[0].kept_epoch if len(self.members) == 1 else None

    @property
    def nbytes(self) -> int:
        """Of the weights, the best weights and the optimizer's memory."""
        return 2 * self.parameters.nbytes + self.memory.nbytes

    def copy(self) -> "TrainingState":
        return replace(
            self,
            parameters=self.parameters.copy(),
            memory=self.memory.copy(),
            members=[each.copy() for each in self.members],
            history=self.history.copy(),
        )

    def moment(self) -> "TrainingState":
        """A copy without the past."""
        return replace(self.copy(), history=History(), film=Checkpoints())

    def member(self, index: int) -> "TrainingState":
        """One member of an ensemble, as views of this state."""
        return replace(
            self,
            parameters=self.parameters[index],
            memory=self.memory[:, index],
            members=[self.members[index]],
            film=Checkpoints(),
        )

    def restart_optimizer(self, settings: Training) -> None:
        self.memory, self.steps = _empty_memory(self.parameters, settings), 0

    def restart_schedule(self) -> None:
        for member in self.members:
            member.schedule = ScheduleState()

    def note_edit(self) -> None:
        self.edited = True
        for member in self.members:
            member.kept_epoch = None

    def forget_best(self) -> None:
        """For changes after which earlier scores or weights are no longer comparable."""
        for member in self.members:
            member.forget_best()

    def adapt(self, old: Training, new: Training) -> None:
        """Drop whatever a change of settings has made meaningless."""
        if replace(old.optimizer, lr=new.optimizer.lr) != new.optimizer:
            self.restart_optimizer(new)
        if _schedule_inputs(old) != _schedule_inputs(new):
            self.restart_schedule()
        if _yardstick(old) != _yardstick(new):
            self.forget_best()
        if (old.early_stop, old.patience) != (new.early_stop, new.patience):
            for member in self.members:
                member.waited, member.resting = 0, False

    def mark(self, text: str, rows: int) -> None:
        """Note a change on the curves of a run under way, which has `rows` training rows."""
        if self.started and text:
            self.history.marks += (Mark(self.epoch + self.row / rows, text),)


def _empty_memory(parameters: Array, settings: Training) -> Array:
    return np.zeros((settings.optimizer.moments, *parameters.shape), parameters.dtype)


def _schedule_inputs(s: Training) -> tuple[object, ...]:
    return s.optimizer.lr, s.schedule, s.schedule_length, s.schedule_factor, s.loss


def _yardstick(s: Training) -> tuple[object, ...]:
    return s.loss, s.class_weights, s.early_stop == "accuracy"
