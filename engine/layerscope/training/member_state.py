"""How one network's run is going: its schedule, its best epoch and its patience."""

import math
from dataclasses import dataclass, field, replace

from layerscope.arrays import Array
from layerscope.training.schedules import ScheduleState


@dataclass(frozen=True)
class Best:
    epoch: int
    score: float
    """Lower is better: the validation loss, or minus the validation accuracy."""
    parameters: Array


@dataclass
class MemberState:
    """Each member of an ensemble has its own, so that it runs as it would alone."""

    schedule: ScheduleState = field(default_factory=ScheduleState)
    best: Best | None = None
    waited: int = 0
    """Epochs since the validation score last improved."""
    to_beat: float | None = None
    kept_epoch: int | None = None
    """The earlier epoch whose weights a stop brought back, until training goes on."""
    stopped_early: bool = False
    """Whether it has stopped early, and waits for the other members."""

    def copy(self) -> "MemberState":
        return replace(self, schedule=replace(self.schedule))

    def judge(self, epoch: int, score: float, parameters: Array, margin: float) -> None:
        """`margin` is the share by which a score must improve to renew the patience."""
        if score < (self.best.score if self.best else math.inf):
            self.best = Best(epoch, score, parameters.copy())
        self.waited += 1
        if score < (math.inf if self.to_beat is None else self.to_beat):
            self.waited, self.to_beat = 0, score - margin * abs(score)

    def keep_best(self, epoch: int, parameters: Array) -> None:
        if self.best and self.best.epoch < epoch:
            parameters[...] = self.best.parameters
            self.kept_epoch = self.best.epoch

    def forget_best(self) -> None:
        self.best, self.waited, self.to_beat, self.stopped_early = None, 0, None, False
