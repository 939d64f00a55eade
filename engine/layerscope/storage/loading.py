"""Reading a project. Every size is checked before its memory is taken, and nothing is run."""

import math
import struct
import tokenize
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.provenance import Provenance
from layerscope.data.split import Split
from layerscope.data.table import Column, Table
from layerscope.errors import LayerscopeError
from layerscope.experiments.kept_runs import Experiments, KeptRun
from layerscope.experiments.sweep import Sweep
from layerscope.model.dataset import Dataset, Holdout
from layerscope.model.preparation import Preparation
from layerscope.physics.rounds import Round, empty_rounds
from layerscope.progress import Progress, unwatched
from layerscope.project.project import Project
from layerscope.settings import specs
from layerscope.setup.run import Run
from layerscope.setup.setup import Setup
from layerscope.storage import migrations, schema, summaries
from layerscope.storage.lesson_progress import read_lesson
from layerscope.training.checkpoints import Checkpoint, Checkpoints
from layerscope.training.epoch_state import EpochState
from layerscope.training.history import CURVES, History
from layerscope.training.member_state import Best, MemberState
from layerscope.training.settings import Training
from layerscope.training.state import TrainingState

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, struct.error, tokenize.TokenError, msgspec.DecodeError),
    *(ValueError, KeyError, TypeError, EOFError, RuntimeError, SyntaxError, AttributeError),
)
_PIECE = 2**22


def load_project(path: Path, progress: Progress = unwatched) -> Project:
    try:
        with zipfile.ZipFile(path) as archive:
            return _Loader(archive, progress).project()
    except LayerscopeError as error:
        reason = str(error)
    except OSError as error:
        reason = f"{error.strerror or 'It is damaged'}."
    except _DAMAGE as error:
        reason = f"It is cut short, damaged or not a Layerscope project ({error})."
    raise LayerscopeError(f"{path.name} cannot be opened. {reason}")


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(what)


class _Loader:
    def __init__(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        self._archive, self._progress = archive, progress
        self._size, self._done = sum(each.file_size for each in archive.infolist()), 0
        limits.UNPACKED.check(self._size, "Unpacked, it")
        limits.DESCRIPTION.check(archive.getinfo("project.json").file_size, "Its description")
        self._tables: dict[str, Table] = {}
        self._holdout = Holdout()
        self._version = schema.VERSION

    def project(self) -> Project:
        text = self._archive.read("project.json")
        version = msgspec.json.decode(text, type=schema.Stamp).version
        if not 1 <= version <= schema.VERSION:
            raise LayerscopeError(
                f"It has format version {version}, and this Layerscope reads up to "
                f"{schema.VERSION}. It needs a newer Layerscope."
            )
        if version < schema.VERSION:
            text = msgspec.json.encode(migrations.description(msgspec.json.decode(text), version))
        self._version = version
        saved = msgspec.json.decode(text, type=schema.Saved)
        limits.KEPT.check(len(saved.kept), "It")
        project = Project(**vars(self._run(saved, "")))
        runs = tuple(
            KeptRun(
                **vars(self._run(each.project, f"kept/{number}/")), name=each.name, score=each.score
            )
            for number, each in enumerate(saved.kept)
        )
        _require(all(run.setup.trainable for run in runs), "a kept run has no data")
        summary = summaries.read_summary(saved, project.setup, self._array)
        experiments = Experiments(runs, self._sweep(saved.sweep) if saved.sweep else None)
        lesson = read_lesson(saved.lesson, self._array, self._run) if saved.lesson else None
        return replace(project, experiments=experiments, summary=summary, lesson=lesson)

    def _sweep(self, saved: schema.SavedSweep) -> Sweep:
        base = self._setup(saved.base, "sweep/")
        start = self._parameters("sweep/start", base) if saved.has_start else None
        sweep = Sweep(
            base, saved.axes, saved.fixed, saved.repeats, saved.folds, saved.outcomes, start
        )
        _require(max(saved.outcomes, default=0) < sweep.planned, "the sweep is out of range")
        return sweep

    def _setup(self, saved: schema.SavedSetup, folder: str) -> Setup:
        graph, preparation = saved.graph, saved.preparation
        preparation.check(graph)
        _require(saved.settings.keys() <= specs(Setup).keys(), "a setting is unknown")
        return Setup(
            preparation,
            graph,
            Training.from_values(saved.training),
            self._dataset(saved.data, preparation, folder) if saved.data else None,
            physics=saved.physics,
            imported=saved.imported,
            pretrained=saved.pretrained,
            former_usage=saved.former_usage,
            merged=saved.merged,
            **saved.settings,
        )

    def _run(self, saved: schema.SavedProject, folder: str) -> Run:
        setup, run = self._setup(saved, folder), saved.run
        now = self._state(run, setup, setup.training, folder)
        checkpoints = Checkpoints(tuple(self._checkpoints(run, setup, folder)))
        epochs = (0, *checkpoints.epochs, *(int(mark.epoch) - 1 for mark in run.marks))
        _require(max(epochs) <= run.epochs, "the run is out of range")
        _require(run.curves[: len(CURVES)] == CURVES, "a curve is missing")
        table = self._array(f"{folder}history", "float64", len(run.curves), run.epochs)
        history = History(table, run.marks, run.curves)
        state = TrainingState(**vars(now), history=history, checkpoints=checkpoints)
        return Run(setup, state, self._parameters(f"{folder}start", setup))

    def _checkpoints(self, run: schema.SavedRun, setup: Setup, folder: str) -> list[Checkpoint]:
        if self._version == 1:
            return migrations.checkpoints_of_version_1(run, setup, self._array)
        found = []
        for each in run.checkpoints:
            epoch, settings = each.state.epochs, Training.from_values(each.training)
            then = self._state(each.state, setup, settings, f"{folder}checkpoints/{epoch}/")
            found.append(Checkpoint(epoch, settings, then))
        return found

    def _state(
        self, saved: schema.SavedState, setup: Setup, settings: Training, folder: str
    ) -> EpochState:
        members = saved.members
        _require(len(members) == setup.ensemble, "a member is missing")
        _require(saved.row <= setup.train_rows, "the run is out of range")
        _require(not all(each.stopped_early for each in members), "no member trains")
        parameters = self._parameters(f"{folder}parameters", setup)
        has_best = any(each.best for each in members)
        best = self._parameters(f"{folder}best", setup) if has_best else parameters
        states = []
        for each, weights in zip(members, np.atleast_2d(best), strict=True):
            latest = max(each.kept_epoch or 0, each.best[0] if each.best else 0)
            _require(latest <= saved.epochs, "the run is out of range")
            counts = each.schedule.epochs, each.schedule.plateaus
            _require(0 <= min(counts) <= max(counts) < 2**32, "the schedule is out of range")
            states.append(
                MemberState(
                    each.schedule,
                    Best(*each.best, weights) if each.best else None,
                    *(each.waited, each.to_beat, each.kept_epoch, each.stopped_early),
                )
            )
        empty = settings.optimizer.empty_state(parameters)
        if self._version < 3:
            solver = migrations.solver_before_version_3(empty, parameters, folder, self._array)
        else:
            solver = {
                name: self._array(f"{folder}solver/{name}", like.dtype.name, *like.shape)
                for name, like in empty.items()
            }
        state = EpochState(
            parameters, solver, states, saved.steps, saved.row, saved.edited, saved.ramp
        )
        if (starts := setup.starting_constants()).size:
            state.constants = self._array(f"{folder}constants", "float64", *starts.shape)
        if saved.has_rounds:
            for name, like in empty_rounds(parameters, starts.shape[-1]).items():
                state.rounds[name] = self._array(f"{folder}rounds/{name}", "float64", *like.shape)
                _require(np.isfinite(state.rounds[name]).all(), "the solver is out of range")
            rounds = (Round.read(state.rounds_of(member)) for member in range(setup.ensemble))
            _require(all(each.plausible for each in rounds), "the solver is out of range")
        return state

    def _parameters(self, name: str, setup: Setup) -> Array:
        members = [setup.ensemble] if setup.ensemble > 1 else []
        values = self._array(name, setup.dtype, *members, setup.graph.length)
        _require(np.isfinite(values).all(), "a weight is not finite")
        setup.graph.clear_absent(values)
        return values

    def _dataset(self, data: schema.SavedData, preparation: Preparation, folder: str) -> Dataset:
        if data.folder not in self._tables:
            self._tables[data.folder] = self._table(data, preparation)
        table = self._tables[data.folder]
        parts = self._parts(f"{folder}split", len(table))
        _require((parts == 0).any(), "a bad split")
        split = Split(parts, data.crossing, data.copies, data.equal_by_chance)
        provenance = None
        if known := data.provenance:
            provenance = Provenance(
                self._parts(f"{folder}provenance/parts", len(table)),
                self._array(f"{folder}provenance/absent_hashes", "uint64", known.absent_rows),
                self._parts(f"{folder}provenance/absent_parts", known.absent_rows),
                known.complete,
            )
        self._holdout.test_seen |= data.test_seen
        dataset = Dataset(
            table,
            data.usage,
            split,
            preparation,
            data.sample,
            data.from_model,
            self._holdout,
            provenance,
        )
        dataset.check()
        return dataset

    def _parts(self, name: str, rows: int) -> Array:
        parts = self._array(name, "int8", rows)
        _require(np.isin(parts, (-1, 0, 1, 2)).all(), "a bad split")
        return parts

    def _table(self, data: schema.SavedData, preparation: Preparation) -> Table:
        limits.COLUMNS.check(len(data.columns), "Its table")
        limits.CELLS.check(data.rows * len(data.columns), "Its table")
        columns = []
        for index, saved in enumerate(data.columns):
            values = self._array(f"{data.folder}columns/{index}", "float64", data.rows)
            column = Column(saved.name, saved.kind, values, saved.labels, saved.unit)
            low, high = (0, len(saved.labels) - 1) if column.coded else (-1e308, 1e308)
            _require(not ((values < low) | (values > high)).any(), "a value is out of range")
            columns.append(column)
        marks = preparation.missing_marks, preparation.kept_values
        return Table(data.name, tuple(columns), data.notices, data.named, *marks)

    def _array(self, name: str, dtype: str, *shape: int) -> Array:
        stored, entry = np.dtype(dtype).newbyteorder("<"), self._archive.getinfo(f"{name}.npy")
        with self._archive.open(entry) as file:
            _require(np.lib.format.read_magic(file) == (1, 0), f"{name} is not an array")
            header = np.lib.format.read_array_header_1_0(file)
            size = math.prod(shape) * stored.itemsize
            fits = header == (shape, False, stored) and entry.file_size - file.tell() == size
            _require(fits, f"{name} has the wrong shape")
            _require(self._done + size <= self._size, f"{name} is used twice")
            raw = np.empty(size, np.uint8)
            for start in range(0, size, _PIECE):
                self._progress((self._done + start) / self._size)
                raw[start : start + _PIECE] = np.frombuffer(file.read(_PIECE), np.uint8)
        self._done += size
        return raw.view(stored).reshape(shape).astype(dtype, copy=False)
