"""Everything that a run needs to go on. Saving, undo and rewinding copy this one thing."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from layerscope.arrays import Array
from layerscope.training.checkpoints import Checkpoint, Checkpoints
from layerscope.training.epoch_state import EpochState
from layerscope.training.history import History, Mark
from layerscope.training.member_state import MemberState
from layerscope.training.schedules import ScheduleState
from layerscope.training.settings import Training


@dataclass
class TrainingState(EpochState):
    history: History = field(default_factory=History)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    @classmethod
    def begin(cls, parameters: Array, settings: Training) -> "TrainingState":
        members = [MemberState() for _ in np.atleast_2d(parameters)]
        return cls(parameters, settings.optimizer.empty_state(parameters), members)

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

    def copy(self) -> Self:
        other = super().copy()
        other.history = self.history.copy()
        return other

    def without_past(self) -> EpochState:
        """A copy."""
        return EpochState(*(getattr(self, each.name) for each in fields(EpochState))).copy()

    def keep_checkpoint(self, settings: Training) -> None:
        """Of the present epoch, if one is due."""
        self.checkpoints = self.checkpoints.after(
            self.epoch, settings, self.nbytes, self.without_past
        )

    def at(self, checkpoint: Checkpoint) -> "TrainingState":
        return TrainingState(
            **vars(checkpoint.state.copy()),
            history=self.history.until(checkpoint.epoch),
            checkpoints=self.checkpoints.until(checkpoint.epoch),
        )

    def member(self, index: int) -> "TrainingState":
        """One member of an ensemble, as views of this state."""
        return replace(
            self,
            parameters=self.parameters[index],
            solver=self.solver_of(index),
            members=[self.members[index]],
            constants=self.constants_of(index),
            rounds=self.rounds_of(index),
            checkpoints=Checkpoints(),
        )

    def restart_optimizer(self, settings: Training) -> None:
        self.solver, self.steps = settings.optimizer.empty_state(self.parameters), 0
        self.rounds = {}

    def restart_schedule(self) -> None:
        for member in self.members:
            member.schedule = ScheduleState()

    def note_edit(self) -> None:
        self.edited, self.rounds = True, {}
        for member in self.members:
            member.kept_epoch = None

    def forget_best(self) -> None:
        """For changes after which earlier scores or weights are no longer comparable."""
        for member in self.members:
            member.forget_best()

    def adapt(self, old: Training, new: Training, rows: int, label: str = "") -> None:
        """Mark a change of settings on the curves, and drop whatever it has made meaningless."""
        changes = filter(None, [label, *new.differences_from(old)])
        self.mark(", ".join(changes), rows, new_loss=old.loss != new.loss)
        if not new.optimizer.keeps_state_of(old.optimizer) or (old.l2 is None) != (new.l2 is None):
            self.restart_optimizer(new)
        if _schedule_inputs(old) != _schedule_inputs(new):
            self.restart_schedule()
        if _yardstick(old) != _yardstick(new):
            self.forget_best()
        if (old.early_stop, old.patience) != (new.early_stop, new.patience):
            for member in self.members:
                member.waited, member.stopped_early = 0, False

    def mark(self, text: str, rows: int, new_loss: bool = False) -> None:
        """Note a change on the curves of a run under way, which has `rows` training rows."""
        if self.started and text:
            self.history.marks += (Mark(self.epoch + self.row / max(1, rows), text, new_loss),)

    def adapt_threshold(self, old: float, new: float, settings: Training, rows: int) -> None:
        """Past accuracies stay as they were measured, so the change is marked on the curves."""
        if old == new or not self.started:
            return
        if settings.early_stop == "accuracy":
            self.forget_best()
        epoch, marks = self.epoch + self.row / max(1, rows), self.history.marks
        if marks and int(marks[-1].epoch) == self.epoch and marks[-1].former_threshold:
            old, marks = marks[-1].former_threshold, marks[:-1]  # nothing was measured between
        if old != new:
            marks += (Mark(epoch, f"Threshold {new:g}", former_threshold=old),)
        self.history.marks = marks


def _schedule_inputs(s: Training) -> tuple[object, ...]:
    return s.optimizer.rate, s.schedule, s.schedule_length, s.schedule_factor, s.loss


def _yardstick(s: Training) -> tuple[object, ...]:
    return s.loss, s.class_weights, s.early_stop == "accuracy"
