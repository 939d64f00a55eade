"""Writing a project: a zip archive of one JSON file and NumPy arrays."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict

from layerscope.arrays import Array
from layerscope.atomic import Stamp, replacing
from layerscope.data.table import Table
from layerscope.experiments.sweep import Sweep
from layerscope.model.dataset import Dataset
from layerscope.progress import Progress, unwatched
from layerscope.project.project import Project
from layerscope.settings import values_of
from layerscope.setup.run import Run
from layerscope.setup.setup import Setup
from layerscope.storage import schema, summaries
from layerscope.storage.lesson_progress import pack_lesson
from layerscope.training.epoch_state import EpochState
from layerscope.training.member_state import MemberState


def save_project(
    project: Project, path: Path, progress: Progress = unwatched, expected: Stamp | None = None
) -> None:
    packer = _Packer()
    description = msgspec.json.format(msgspec.json.encode(packer.whole(project)), indent=1)
    with replacing(path, expected) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("project.json", description)
        for done, (name, values) in enumerate(packer.arrays.items()):
            progress(done / len(packer.arrays))
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                portable = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
                np.lib.format.write_array(file, portable, (1, 0), allow_pickle=False)


def without_data(project: Project, progress: Progress = unwatched) -> Project:
    """The model and the settings alone."""
    if project.setup.physics.standalone:  # it has no data to leave out
        return project
    trained = project.setup.pretrained or project.state.started
    setup = replace(
        project.setup, dataset=None, pretrained=trained, former_usage=project.model.usage
    )
    bare = Project.begin(setup, project.state.parameters)
    bare.state.constants[...] = project.state.constants
    return replace(bare, summary=project.model.summary(progress))


class _Packer:
    """Describes the parts of a project, and collects their arrays under folders."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._tables: dict[Table, str] = {}

    def whole(self, project: Project) -> schema.Saved:
        main, sweep = self._project(project, ""), project.experiments.sweep
        lesson = project.lesson
        kept = tuple(
            schema.SavedKept(run.name, run.score, self._project(run, f"kept/{number}/"))
            for number, run in enumerate(project.experiments.runs)
        )
        return schema.Saved(
            format="layerscope",
            version=schema.VERSION,
            uncertainty=summaries.pack_uncertainty(project.summary.uncertainty, self.arrays),
            support=summaries.pack_support(project.summary.support, self.arrays),
            kept=kept,
            sweep=self._sweep(sweep) if sweep else None,
            lesson=pack_lesson(lesson, self.arrays, self._project) if lesson else None,
            **asdict(main),
        )

    def _sweep(self, sweep: Sweep) -> schema.SavedSweep:
        base = self._setup(sweep.base, "sweep/")
        has_start = sweep.start is not None
        if sweep.start is not None:
            self.arrays["sweep/start"] = sweep.start
        return schema.SavedSweep(
            base, sweep.axes, sweep.fixed, sweep.repeats, sweep.folds, sweep.outcomes, has_start
        )

    def _project(self, project: Run, folder: str) -> schema.SavedProject:
        state, history = project.state, project.state.history
        self.arrays |= {f"{folder}start": project.start, f"{folder}history": history.table}
        checkpoints = tuple(
            schema.SavedCheckpoint(
                each.settings.as_values(),
                self._state(each.state, each.epoch, f"{folder}checkpoints/{each.epoch}/"),
            )
            for each in state.checkpoints.entries
        )
        run = schema.SavedRun(
            marks=history.marks,
            curves=history.names,
            checkpoints=checkpoints,
            **asdict(self._state(state, state.epoch, folder)),
        )
        return schema.SavedProject(run=run, **asdict(self._setup(project.setup, folder)))

    def _state(self, state: EpochState, epoch: int, folder: str) -> schema.SavedState:
        self.arrays[f"{folder}parameters"] = state.parameters
        self.arrays |= {f"{folder}solver/{name}": each for name, each in state.solver.items()}
        self.arrays |= {f"{folder}rounds/{name}": each for name, each in state.rounds.items()}
        if state.constants.size:
            self.arrays[f"{folder}constants"] = state.constants
        if any(member.best for member in state.members):
            pairs = zip(state.members, np.atleast_2d(state.parameters), strict=True)
            best = [s.best.parameters if s.best else own for s, own in pairs]
            self.arrays[f"{folder}best"] = np.stack(best) if len(best) > 1 else best[0]
        return schema.SavedState(
            epochs=epoch,
            row=state.row,
            steps=state.steps,
            edited=state.edited,
            ramp=state.ramp,
            members=tuple(map(_member, state.members)),
            has_rounds=bool(state.rounds),
        )

    def _setup(self, setup: Setup, folder: str) -> schema.SavedSetup:
        return schema.SavedSetup(
            graph=setup.graph,
            settings=values_of(setup),
            preparation=setup.preparation,
            training=setup.training.as_values(),
            data=self._data(setup.dataset, folder) if setup.dataset else None,
            physics=setup.physics,
            imported=setup.imported,
            pretrained=setup.pretrained,
            former_usage=setup.former_usage,
            merged=setup.merged,
        )

    def _data(self, dataset: Dataset, folder: str) -> schema.SavedData:
        table = dataset.table
        shared = self._tables.setdefault(table, folder)
        self.arrays[f"{folder}split"] = dataset.split.part
        self.arrays |= {f"{shared}columns/{i}": each.values for i, each in enumerate(table.columns)}
        provenance = None
        if known := dataset.provenance:
            for name in ("parts", "absent_hashes", "absent_parts"):
                self.arrays[f"{folder}provenance/{name}"] = getattr(known, name)
            provenance = schema.SavedProvenance(len(known.absent_parts), known.complete)
        return schema.SavedData(
            table.name,
            len(table),
            [schema.SavedColumn(c.name, c.kind, c.labels, c.unit) for c in table.columns],
            table.named,
            table.notices,
            dataset.usage,
            dataset.sample,
            dataset.from_model,
            dataset.split.crossing,
            dataset.holdout.test_seen,
            shared,
            dataset.split.copies,
            dataset.split.equal_by_chance,
            provenance,
        )


def _member(member: MemberState) -> schema.SavedMember:
    best = member.best
    values: dict[str, Any] = vars(member) | {"best": best and (best.epoch, best.score)}
    return schema.SavedMember(**values)
