"""Checkpoints of a run, which thin out so as to stay within a fixed memory."""

from collections.abc import Callable
from dataclasses import dataclass

from layerscope.training.epoch_state import EpochState
from layerscope.training.settings import Training

BUDGET = 64 * 2**20
_EVENLY_SPACED = 128
_EARLY = 100
"""Room for four more checkpoints in each doubling of the epoch, where training moves fastest."""


@dataclass(frozen=True, eq=False)
class Checkpoint:
    epoch: int
    settings: Training
    state: EpochState
    """It is never changed."""


@dataclass(frozen=True)
class Checkpoints:
    entries: tuple[Checkpoint, ...] = ()

    @property
    def epochs(self) -> list[int]:
        return [each.epoch for each in self.entries]

    def after(
        self, now: int, settings: Training, nbytes: int, copy_state: Callable[[], EpochState]
    ) -> "Checkpoints":
        """With a checkpoint of the epoch `now`, if one is due. The first always stays."""
        room = BUDGET // nbytes
        if room < 2:
            return self
        early = room >= _EVENLY_SPACED + _EARLY
        stride = 1 << (now // min(room - 1, _EVENLY_SPACED)).bit_length()

        def stays(epoch: int) -> bool:
            return epoch % stride == 0 or (early and _is_round(epoch))

        if self.entries and not stays(now):
            return self
        first, later = self.entries[:1], self.entries[1:]
        kept = [each for each in later if stays(each.epoch)]
        return Checkpoints((*first, *kept, Checkpoint(now, settings, copy_state())))

    def nearest(self, epoch: float, latest: int) -> Checkpoint | None:
        """None if the run's `latest` epoch is as near."""
        found = min(self.entries, key=lambda each: abs(each.epoch - epoch), default=None)
        return found if found and abs(found.epoch - epoch) < abs(latest - epoch) else None

    def until(self, epoch: int) -> "Checkpoints":
        return Checkpoints(tuple(each for each in self.entries if each.epoch <= epoch))

    def spread_out(self, growth: float = 1.12) -> list[Checkpoint]:
        """Some of the checkpoints from epoch 1 on, ever further apart."""
        chosen: list[Checkpoint] = []
        for each in self.entries:
            if each.epoch >= (chosen[-1].epoch * growth if chosen else 1):
                chosen.append(each)
        return chosen


def _is_round(epoch: int) -> bool:
    """1 to 8, then 10, 12, 14, 16, 20, 24 and so on."""
    return epoch % (1 << max(0, epoch.bit_length() - 3)) == 0
