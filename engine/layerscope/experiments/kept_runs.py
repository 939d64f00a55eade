"""What a project keeps beside its present run: earlier runs, and the latest sweep."""

from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING

from layerscope import limits
from layerscope.analysis.validation_score import ValidationScore, merit
from layerscope.errors import LayerscopeError
from layerscope.experiments.sweep import Sweep
from layerscope.progress import Progress, unwatched
from layerscope.training.checkpoints import Checkpoints

if TYPE_CHECKING:
    from layerscope.project.project import Project


@dataclass(frozen=True, eq=False)
class KeptRun:
    name: str
    project: "Project"
    """It is never changed, and has no experiments of its own."""
    merit: ValidationScore | None
    """None without validation rows."""

    @classmethod
    def of(cls, project: "Project", name: str = "", progress: Progress = unwatched) -> "KeptRun":
        if not project.state.epoch:
            raise LayerscopeError("There is no run to keep yet. Train first.")
        run = replace(project.copy(), experiments=Experiments())
        film, dataset = run.state.film, run.dataset
        run.state.film = Checkpoints(
            tuple(dict.fromkeys([*film.checkpoints[:1], *film.spread_out(2)]))
        )
        scored = merit(run.model, dataset, progress) if len(dataset.rows["validation"]) else None
        return cls(name, run, scored)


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
