"""What project.json holds. docs/file-format.md describes it."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from layerscope.analysis.validation_score import ValidationScore
from layerscope.data.builtin import Sample
from layerscope.data.usage import Usage
from layerscope.experiments.sweep import RunResult
from layerscope.model.preparation import Preparation
from layerscope.model.uncertainty import Calibration
from layerscope.network.graph import Graph
from layerscope.physics.settings import Physics
from layerscope.training.history import CURVES, Mark
from layerscope.training.schedules import ScheduleState

VERSION = 4
Count = Annotated[int, Meta(ge=0, le=2**32 - 1)]
Step = Annotated[int, Meta(ge=-1, lt=50)]


class Stamp(Struct):
    format: Literal["layerscope"]
    version: int


class SavedColumn(Struct):
    name: str
    kind: Annotated[str, Meta(pattern="^(number|category|date|text)$")]
    labels: tuple[str, ...]
    unit: str


class SavedProvenance(Struct):
    absent_rows: Count
    complete: bool


class SavedData(Struct):
    name: str
    rows: Count
    columns: Annotated[list[SavedColumn], Meta(min_length=1)]
    named: bool
    notices: tuple[str, ...]
    usage: Usage
    sample: Sample | None
    from_model: bool
    crossing: Count
    test_seen: bool
    folder: str = ""
    """Of the columns' arrays, which kept runs share."""
    copies: Count = 0
    equal_by_chance: Count = 0
    provenance: SavedProvenance | None = None


class SavedMember(Struct):
    schedule: ScheduleState
    best: tuple[Count, float] | None
    waited: Count
    to_beat: float | None
    kept_epoch: Count | None
    stopped_early: bool = False


class SavedState(Struct, kw_only=True):
    epochs: Count
    row: Count
    steps: Annotated[int, Meta(ge=0, le=2**53)]
    edited: bool
    ramp: Annotated[float, Meta(ge=0, le=1)]
    members: tuple[SavedMember, ...]
    has_rounds: bool = False


class SavedCheckpoint(Struct):
    training: dict[str, Any]
    state: SavedState


class SavedRun(SavedState, kw_only=True):
    marks: tuple[Mark, ...]
    curves: tuple[str, ...] = CURVES
    checkpoints: Annotated[tuple[SavedCheckpoint, ...], Meta(max_length=1000)] = ()


class SavedSetup(Struct, kw_only=True):
    graph: Graph
    settings: dict[str, Any]
    preparation: Preparation
    training: dict[str, Any]
    data: SavedData | None
    physics: Physics = field(default_factory=Physics)
    imported: bool = False
    pretrained: bool = False
    former_usage: Usage | None = None
    merged: bool = False


class SavedProject(SavedSetup, kw_only=True):
    run: SavedRun


class SavedKept(Struct):
    name: str
    score: ValidationScore | None
    project: SavedProject


class SavedSweep(Struct):
    base: SavedSetup
    axes: dict[str, list[Any]]
    fixed: dict[str, Any]
    repeats: int
    folds: int | None
    outcomes: dict[Count, RunResult]
    has_start: bool = False


class SavedUncertainty(Struct):
    learnt: tuple[Calibration, ...]
    given: tuple[Calibration, ...] = ()
    rows: Count = 0
    effective: float | None = None
    all_layers: bool = True
    parameters: Count = 0
    """How many each member's posterior covers."""


class SavedSupport(Struct):
    rows: Annotated[int, Meta(ge=1)]
    clusters: Annotated[int, Meta(ge=1)]
    directions: Annotated[int, Meta(ge=1)]
    reach: float


class SavedSource(Struct):
    name: str
    text: str
    files: dict[str, Count]
    """Their sizes in bytes."""


class SavedSituation(Struct):
    project: SavedProject
    probe: tuple[float, ...]
    target: tuple[float, ...]
    row: Count | None


class SavedAnswer(Struct):
    question: str
    given: str
    situation: SavedSituation | None
    tries: Count
    worked_seen: bool


class SavedLesson(Struct):
    source: SavedSource
    answers: Annotated[dict[Count, SavedAnswer], Meta(max_length=50)]
    place: Count
    reached: Step
    acted: Step
    origin: Step
    closed: bool
    before_practice: SavedSituation | None
    probe: tuple[float, ...]
    row: Count | None


class Saved(SavedProject, kw_only=True):
    format: Literal["layerscope"]
    version: int
    uncertainty: SavedUncertainty | None = None
    support: SavedSupport | None = None
    kept: tuple[SavedKept, ...] = ()
    sweep: SavedSweep | None = None
    lesson: SavedLesson | None = None
