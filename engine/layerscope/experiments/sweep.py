"""A grid of settings, and what its runs have scored so far."""

import itertools
import math
import statistics
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from layerscope import limits
from layerscope.analysis.scores import score
from layerscope.analysis.validation_score import ValidationScore, check_rankable
from layerscope.arrays import Array
from layerscope.display import Displayed, Grid
from layerscope.errors import LayerscopeError
from layerscope.experiments.axes import spelled, title
from layerscope.settings import Settings, Spec, setting
from layerscope.setup.changes import start_for
from layerscope.setup.options import configured_afresh, stopping_by_itself
from layerscope.setup.setup import Setup
from layerscope.spelling import counted

OF_THE_ROWS = ("shares", "sigma")
"""The settings of the data that a sweep can vary."""


@dataclass(frozen=True)
class RunResult:
    """Of one run. It has either a score or a problem."""

    score: ValidationScore | None
    epochs: int
    seconds: float
    problem: str | None = None
    diverged: bool = False


@dataclass(frozen=True)
class Row:
    """One point of the grid, over its finished repeats and folds."""

    values: dict[str, Any]
    outcomes: list[RunResult]
    planned: int

    @property
    def problem(self) -> str | None:
        return next((each.problem for each in self.outcomes if each.problem), None)

    @property
    def scores(self) -> list[float]:
        return [each.score.value for each in self.outcomes if each.score]

    @property
    def score(self) -> float | None:
        """None if a run failed, since the mean of the others would flatter it."""
        count = len(self.scores)
        return sum(s / count for s in self.scores) if count and not self.problem else None

    @property
    def deviation(self) -> float | None:
        return statistics.stdev(self.scores) if self.score and len(self.scores) > 1 else None

    @property
    def epochs(self) -> int:
        return round(statistics.fmean(each.epochs for each in self.outcomes))

    @property
    def status(self) -> str:
        if self.problem:
            return "diverged" if any(each.diverged for each in self.outcomes) else "failed"
        done = len(self.outcomes)
        return "finished" if done == self.planned else f"{done} of {self.planned} runs"

    @property
    def rank_key(self) -> tuple[bool, bool, float]:
        """A row that was cut short has had other rows or seeds, so it follows the whole ones."""
        total = sum(each.score.badness / len(self.outcomes) for each in self.outcomes if each.score)
        return self.score is None, len(self.outcomes) < self.planned, total


def swept_score(measure: str, row: Row) -> str:
    if row.score is None:
        return row.status
    text = score(measure, row.score)
    if row.deviation is not None:
        text += f" ± {score(measure, row.deviation, 2)}"
    return text if row.status == "finished" else f"{text} ({row.status})"


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed, Settings):
    base: Setup
    axes: dict[str, list[Any]]
    fixed: dict[str, Any] = field(default_factory=dict)
    """Settings of every run. They are applied together with the axes, which they may hang on."""
    repeats: int = setting(
        1,
        Spec(
            "Repeats",
            "Runs each point of the grid with this many seeds, to show how much is luck.",
            int,
            least=1,
            most=1000,
        ),
    )
    folds: int | None = setting(
        None,
        Spec(
            "Folds",
            "Cross-validation: the training and validation rows are dealt into this many folds, "
            "and each is held out once. No fold holds a test row.",
            int,
            least=2,
            most=100,
            blank="off",
        ),
    )
    outcomes: dict[int, RunResult] = field(default_factory=dict)
    """By the run's number."""
    start: Array | None = None
    """The weights that every run starts from, if `base` is pretrained."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.base.dataset is None:
            raise LayerscopeError("A sweep needs data.")
        for name, values in self.axes.items():
            if not values or len({repr(value) for value in values}) < len(values):
                raise LayerscopeError(f"The values of {name} must be one or more, all different.")
        limits.RUNS.check(self.planned, "The sweep")

    @property
    def runs_a_point(self) -> int:
        return self.repeats * (self.folds or 1)

    @property
    def planned(self) -> int:
        return math.prod(map(len, self.axes.values())) * self.runs_a_point

    @property
    def ranked_on(self) -> str:
        return f"{self.folds} folds" if self.folds else "the validation rows"

    @property
    def measure(self) -> str:
        return next((each.score.name for each in self.outcomes.values() if each.score), "score")

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        grid = itertools.product(*self.axes.values())
        return [dict(zip(self.axes, values, strict=True)) for values in grid]

    @cached_property
    def rows(self) -> list[Row]:
        """Best first. A point with no finished run has no row."""
        by_point: dict[int, list[RunResult]] = {}
        for number in sorted(self.outcomes):
            by_point.setdefault(number // self.runs_a_point, []).append(self.outcomes[number])
        found = [Row(self.points[p], each, self.runs_a_point) for p, each in by_point.items()]
        return sorted(found, key=lambda row: row.rank_key)

    @property
    def headline(self) -> str:
        done = f"{len(self.outcomes):,} of {counted(self.planned, 'run')}"
        text = f"{done}, ranked on {self.ranked_on}."
        return (
            f"{text} ± is the standard deviation between runs." if self.runs_a_point > 1 else text
        )

    @property
    def ranking(self) -> Grid:
        rows = [
            [
                *(spelled(name, value) for name, value in row.values.items()),
                swept_score(self.measure, row),
                f"{row.epochs:,}",
            ]
            for row in self.rows
        ]
        return Grid([*map(title, self.axes), self.measure, "epochs"], rows, len(self.axes))

    @property
    def failures(self) -> list[str]:
        problems = (row.problem for row in self.rows if row.status == "failed")
        return list(dict.fromkeys(filter(None, problems)))

    def display(self) -> list[str | Grid]:
        return [self.headline, self.ranking, *self.failures]

    def having(self, outcomes: dict[int, RunResult]) -> "Sweep":
        return replace(self, outcomes=self.outcomes | outcomes)

    def setup_at(self, values: dict[str, Any]) -> Setup:
        settings, setup, dataset = self.fixed | values, self.base, self.base.dataset
        assert dataset is not None
        if changes := {name: settings.pop(name) for name in OF_THE_ROWS if name in settings}:
            sigma = changes.get("sigma")
            revised = dataset.revised(
                shares=tuple(changes.get("shares", dataset.usage.shares)),
                sigmas=(dataset.table[sigma].name,) if sigma else dataset.usage.sigmas,
            )
            if not np.array_equal(revised.rows["test"], dataset.rows["test"]):
                raise LayerscopeError("Every split of a sweep must keep the same test share.")
            setup = setup.with_preparation(revised.preparation, revised).scaled_for_equations()
            dataset = revised
        if not self.folds:
            check_rankable(dataset)
        return configured_afresh(setup, **settings)

    def start_of(self, setup: Setup) -> Array | None:
        """For one of its runs. None stands for fresh weights."""
        return start_for(setup, self.base, self.start)

    def adopted(self, row: Row) -> Setup:
        """A run repeats, so training this gives the very network that was scored."""
        return stopping_by_itself(self.setup_at(row.values), 0)

    def check(self) -> None:
        """Some points may be refused, as α for tanh is. If all are, it is a mistake."""
        refusals = []
        for values in self.points:
            try:
                self.setup_at(values)
            except LayerscopeError as error:
                refusals.append(error)
            else:
                return
        raise refusals[0]

    def best_over(self, names: tuple[str, ...]) -> dict[tuple[int, ...], Row]:
        """For each place along these axes, the best row over the other axes."""
        return {
            tuple(self.axes[name].index(row.values[name]) for name in names): row
            for row in reversed(self.rows)
        }
