"""What a project keeps beside its present run: earlier runs, and the latest sweep."""

from dataclasses import dataclass, replace
from itertools import count

from layerscope import limits
from layerscope.analysis.validation_score import ValidationScore, validation_score
from layerscope.errors import LayerscopeError
from layerscope.experiments.sweep import Sweep
from layerscope.progress import Progress, unwatched
from layerscope.setup.run import Run
from layerscope.training.checkpoints import Checkpoints


@dataclass(frozen=True, eq=False)
class KeptRun(Run):
    """It is never changed."""

    name: str = ""
    score: ValidationScore | None = None
    """None without validation rows."""

    @classmethod
    def of(cls, run: Run, name: str = "", progress: Progress = unwatched) -> "KeptRun":
        if not run.state.epoch:
            raise LayerscopeError("There is no run to keep yet. Train first.")
        kept, checkpoints = cls.copy_of(run), run.state.checkpoints
        few = dict.fromkeys([*checkpoints.entries[:1], *checkpoints.spread_out(2)])
        kept.state.checkpoints = Checkpoints(tuple(few))
        if kept.setup.dataset is None or not len(kept.dataset.rows["validation"]):
            return replace(kept, name=name)
        return replace(kept, name=name, score=validation_score(kept.model, kept.dataset, progress))


@dataclass(frozen=True)
class Experiments:
    runs: tuple[KeptRun, ...] = ()
    sweep: Sweep | None = None

    def check_room(self, name: str) -> None:
        limits.KEPT.check(len(self.runs) + 1, "With this one, the project")
        if name.casefold() in (run.name.casefold() for run in self.runs):
            raise LayerscopeError(f"A kept run is already called “{name}”.")

    def keeping(self, run: KeptRun) -> "Experiments":
        """A run without a name gets the next number."""
        self.check_room(run.name)
        taken = {each.name for each in self.runs}
        free = (name for n in count(len(self.runs) + 1) if (name := f"Run {n}") not in taken)
        return replace(self, runs=(*self.runs, replace(run, name=run.name or next(free))))

    def without(self, run: KeptRun) -> "Experiments":
        return replace(self, runs=tuple(each for each in self.runs if each is not run))

    def __getitem__(self, name: str) -> KeptRun:
        for run in self.runs:
            if run.name.casefold() == name.casefold():
                return run
        names = ", ".join(run.name for run in self.runs) or "none"
        raise LayerscopeError(f"No kept run is called “{name}”. The kept runs are: {names}.")
