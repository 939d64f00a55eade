"""After each epoch: each member's rate, its best weights, and whether the run stops."""

import itertools
import math
from dataclasses import replace

import numpy as np

from layerscope.training.history import Mark
from layerscope.training.metrics import EpochMetrics
from layerscope.training.schedules import SCHEDULES
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState

AT_THE_LIMIT = "it reached the epoch limit"

POOR_MEMBERS = "Poor members take a better one's weights"
"""How the mark on the curves begins."""


class Stopping:
    def __init__(self, settings: Training, state: TrainingState, steps_per_epoch: int) -> None:
        self._settings, self._state = settings, state
        self._early = settings.early_stop != "off"
        span = max(10, math.ceil(200 / steps_per_epoch))
        self._patience = settings.patience or settings.optimizer.patience or 6 * span
        self._length = settings.schedule_length or SCHEDULES[settings.schedule].length or span
        self.stopped: str | None = None
        """Why the last epoch ended the run, if it did."""

    def rates(self) -> list[float]:
        """NaN for an optimizer that has none."""
        settings = self._settings
        share, lr = SCHEDULES[settings.schedule].share, settings.optimizer.rate or math.nan
        length, factor = self._length, settings.schedule_factor
        return [lr * share(each.schedule, length, factor) for each in self._state.members]

    @property
    def epochs_left(self) -> float:
        """Until the settings stop the run, should the validation score never improve again."""
        to_limit = (self._settings.epochs or 0) - self._state.epoch
        waited = min(each.waited for each in self._state.members if not each.stopped_early)
        to_stop = self._patience - waited if self._early else math.inf
        return min(to_limit if to_limit > 0 else math.inf, to_stop)

    def go_on(self) -> None:
        self.stopped = None
        for member in self._state.members:
            member.kept_epoch = member.kept_epoch if member.stopped_early else None

    def judge(self, metrics: EpochMetrics, ramping: bool) -> bool:
        """The epoch that was just measured. Returns whether any member stopped.

        While physics terms are still ramping up, scores are not yet comparable.
        """
        state, settings = self._state, self._settings
        epoch, margin, stops = state.epoch + 1, 0 if settings.patience else 1e-3, False
        none_stopped = not any(member.stopped_early for member in state.members)
        for member, parameters, loss, score in zip(
            state.members,
            np.atleast_2d(state.parameters),
            metrics.train_losses,
            metrics.scores(settings.early_stop == "accuracy"),
            strict=True,
        ):
            if member.stopped_early or (ramping and settings.schedule == "plateau"):
                continue
            member.schedule.observe(loss, self._length)
            if not ramping:
                member.judge(epoch, score, parameters, margin)
            if self._early and member.waited >= self._patience:
                member.stopped_early, member.waited = True, 0
            if self._early and (member.stopped_early or epoch == settings.epochs):
                member.keep_best(epoch, parameters)
                stops = True
        if stops and all(member.stopped_early for member in state.members):
            self.stopped = f"the {metrics.judged_rows} {settings.early_stop} stopped improving"
            for member in state.members:
                member.stopped_early = False
        elif epoch == settings.epochs:
            self.stopped = AT_THE_LIMIT
        elif stops and none_stopped:  # the mean curve is about to jump
            state.history.marks += (Mark(epoch, "Members begin to stop at their best"),)
        return stops

    def follow_solver(self, settled: bool) -> None:
        """In place of `judge`, for a solver that knows by itself when it is done."""
        self._state.forget_best()  # an earlier optimizer's best must not replace the solution
        if self._early and settled:
            self.stopped = "the solution stopped improving"
        elif self._state.epoch + 1 == self._settings.epochs:
            self.stopped = AT_THE_LIMIT

    def replace_poor_members(self, metrics: EpochMetrics) -> bool:
        """Once the run has stopped and its members are measured. Returns whether there were any."""
        state, cutoff = self._state, self._settings.member_cutoff
        if not (self.stopped and cutoff):
            return False
        scores = np.nan_to_num(metrics.scores(accuracy=False), nan=np.inf)
        ranked = np.argsort(scores, kind="stable")
        good = max(1, int((scores <= cutoff * scores.min()).sum()))
        for poor, better in zip(ranked[good:], itertools.cycle(ranked[:good])):
            for values in (state.parameters, *state.solver.values(), *state.of_equations()):
                values[poor] = values[better]
            stopped_early = state.members[poor].stopped_early
            state.members[poor] = replace(state.members[better].copy(), stopped_early=stopped_early)
        if poor_ones := ", ".join(str(index + 1) for index in sorted(ranked[good:])):
            text = f"{POOR_MEMBERS}: {poor_ones}"
            state.history.marks += (Mark(state.epoch + 1, text),)
        return good < len(scores)

    def keep_best(self) -> None:
        state = self._state
        for member, each in zip(state.members, np.atleast_2d(state.parameters), strict=True):
            if self._early:
                member.keep_best(state.epoch, each)
