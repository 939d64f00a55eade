"""A table made ready to train on: its roles, its split and the preparation of its columns."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.builtin import Sample
from layerscope.data.dependence import with_chosen_split
from layerscope.data.equal_rows import FEW_VALUES
from layerscope.data.provenance import Provenance, RawRows
from layerscope.data.roles import task_notice, with_varying_inputs
from layerscope.data.split import PARTS, Split, fold, split_rows
from layerscope.data.split_notices import SplitChoice, provenance_notice, split_choices
from layerscope.data.table import Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.preparation import Preparation
from layerscope.model.support import MOST_ROWS, Support
from layerscope.model.variable import UNSEEN
from layerscope.parallel import mapped
from layerscope.progress import Progress, between, unwatched
from layerscope.randomness import Purpose, stream
from layerscope.training.examples import Examples

MOST_POINTS = 1500
"""Up to this many training and validation rows, a plot shows them all."""
DRAWING = "drawing"
"""The name of a table that was drawn from the start."""
_CELLS_AT_ONCE = 2**17


@dataclass
class Holdout:
    """Whether the test rows were ever scored. Undo and new splits share it, so it never resets."""

    test_seen: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    usage: Usage
    split: Split
    preparation: Preparation
    sample: Sample | None = None
    """The built-in set that the table came from."""
    from_model: bool = False
    """Whether the preparation came with a model, and not from these rows."""
    holdout: Holdout = field(default_factory=Holdout)
    provenance: Provenance | None = None
    """For a model that was trained on an earlier table."""

    @classmethod
    def prepare(
        cls,
        table: Table,
        usage: Usage,
        progress: Progress = unwatched,
        sample: Sample | None = None,
        preparation: Preparation | None = None,
        provenance: Provenance | None = None,
    ) -> "Dataset":
        for name in usage.logs:
            if name not in (*usage.inputs, *usage.targets) or table[name].coded:
                raise LayerscopeError(f"“{name}” is not a number input or target, so has no log.")
        if any(table[name].missing == len(table) for name in usage.targets):
            raise LayerscopeError(f"No row of {table.name} has a target.")
        usage = with_chosen_split(table, usage)
        earlier = provenance.parts if provenance else None
        split = split_rows(table, usage, between(progress, 0, 0.6), earlier)
        usage = with_varying_inputs(table, usage, split.rows("train"))
        learned = preparation or Preparation.learned(
            table, usage, split.rows("train"), between(progress, 0.6, 1)
        )
        from_model = preparation is not None
        dataset = cls(table, usage, split, learned, sample, from_model, provenance=provenance)
        dataset.check()
        return dataset

    @classmethod
    def built_in(cls, sample: Sample, **settings: Any) -> "Dataset":
        table, usage = sample.load(**settings)
        return cls.prepare(table, usage, sample=sample)

    def revised(self, progress: Progress = unwatched, **changes: Any) -> "Dataset":
        if "split_by" in changes:
            changes["split_guessed"] = False
        if "inputs" in changes:
            changes["if_varying"] = ()
        usage = replace(self.usage, **changes)
        if self.from_model and (usage.task, usage.derived) != (self.usage.task, self.usage.derived):
            raise LayerscopeError("This model keeps the columns and the task that it came with.")
        if changes.keys() == {"derived"}:  # training goes on, so every row must keep its part
            train = self.raw_inputs(self.rows["train"])
            preparation = self.preparation.deriving(usage.derived, train, usage.scaled)
            dataset = replace(self, usage=usage, preparation=preparation)
            dataset.check()
            return dataset
        kept = self.preparation if self.from_model else None
        dataset = self.prepare(self.table, usage, progress, self.sample, kept, self.provenance)
        return replace(dataset, holdout=self.holdout)

    def fold(self, index: int, folds: int) -> "Dataset":
        """For cross-validation. The columns are prepared afresh, from its own training rows."""
        earlier = self.provenance.parts if self.provenance else None
        split = fold(self.table, self.usage, self.split, index, folds, earlier)
        preparation = self.preparation
        if not self.from_model:
            preparation = Preparation.learned(
                self.table, self.usage, split.rows("train"), unwatched
            )
        dataset = replace(self, split=split, preparation=preparation)
        dataset.check()
        return dataset

    def __getstate__(self) -> dict[str, Any]:
        """What is worked out from the rows stays behind when they go to another process."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def check(self) -> None:
        preparation, used = self.preparation, self.split.part >= 0
        limits.SIGNALS.check(len(self.table) * len(preparation.nodes), "The encoded table")
        for name in self.usage.columns:
            self.table[name]  # refuses a name that the table lacks
        if (
            any(np.isnan(values[used]).any() for values in self._target_columns)
            or not self._input_columns
        ):
            raise LayerscopeError("A row without a target is in the split.")
        if preparation.classes is not None:
            target = self.table[self.usage.targets[0]]
            if len(preparation.classes) < 2:
                raise LayerscopeError(f"The training rows hold only one class of “{target.name}”.")
            if len(preparation.classes) > max(FEW_VALUES, len(self.rows["train"]) // 2):
                raise LayerscopeError(
                    f"“{target.name}” has too many different values to be classes: most occur once."
                )
            if (strange := np.flatnonzero(used & (self._target_columns[0] == UNSEEN))).size:
                raise LayerscopeError(
                    f"The class “{target.text(strange[0])}” of row {strange[0] + 1:,} is in no "
                    "training row, so it cannot be learned."
                )
        for name in self.usage.sigmas:
            column = self.table[name].as_numbers()
            if (bad := np.flatnonzero(used & ~(column.values > 0))).size:
                raise LayerscopeError(
                    f"The uncertainty “{name}” must be above zero, but in row {bad[0] + 1:,} "
                    f"it is {column.text(bad[0]) or 'missing'}."
                )

    @cached_property
    def rows(self) -> dict[str, Array]:
        return {part: self.split.rows(part) for part in PARTS}

    @cached_property
    def open_rows(self) -> Array:
        """The rows that plots and pickers may show without using up the test rows."""
        return np.flatnonzero((self.split.part == 0) | (self.split.part == 1))

    @property
    def untouched_sample(self) -> Sample | None:
        """The built-in set, unless its rows were edited by hand."""
        return self.sample if self.sample and self.sample.name == self.table.name else None

    @property
    def truth(self) -> Callable[[Array], Array] | None:
        """The curve behind a toy set's rows, if they are used as it means them."""
        if self.sample is None or self.table.name == DRAWING or self.preparation.classes:
            return None
        return self.sample.truth if self.usage.targets == (self.table.names[-1],) else None

    @cached_property
    def task_notice(self) -> str | None:
        return None if self.from_model else task_notice(self.table, self.usage)

    @cached_property
    def notices(self) -> list[str]:
        found = [*self.table.notices, *filter(None, [self.task_notice])]
        if left_out := int((self.split.part < 0).sum()):
            found.append(f"Rows left out because they have no target: {left_out:,}.")
        if self.provenance and self.from_model:
            found.append(provenance_notice(self.provenance))
        if self.split.crossing:
            found.append(
                f"Validation or test rows that repeat a training row: {self.split.crossing:,}. "
                "They flatter the scores."
            )
        for part, share in zip(PARTS, self.usage.shares, strict=True):
            if share and not len(self.rows[part]):
                found.append(f"There are too few distinct rows to hold any back for {part}.")
        return found

    @property
    def split_choices(self) -> list[SplitChoice]:
        """The built-in sets keep quiet, since their rows are known to be independent."""
        return [] if self.sample else split_choices(self.usage, self.split)

    @property
    def raw_rows(self) -> RawRows:
        group = self.usage.group
        return RawRows(
            self._input_columns, self._target_columns, self.table[group] if group else None
        )

    def raw_inputs(self, rows: Array) -> Array:
        return _gathered(self._input_columns, rows)

    def raw_targets(self, rows: Array) -> Array:
        return _gathered(self._target_columns, rows)

    def sigmas(self, rows: Array) -> Array | None:
        columns = [self.table[name].as_numbers().values for name in self.usage.sigmas]
        return _gathered(columns, rows) if columns else None

    def examples(self, part: str, dtype: str, progress: Progress = unwatched) -> Examples | None:
        """A part's rows as the network sees them, or None if it has none."""
        rows = self.rows[part]
        if len(rows) and (part, dtype) not in self._examples:
            nodes = len(self.preparation.nodes)
            x_and_one = np.empty((len(rows), nodes + 1), dtype)
            stride = _CELLS_AT_ONCE // nodes

            def encode(start: int) -> None:
                some = slice(start, start + stride)
                x_and_one[some, :-1] = self.preparation.encode(self.raw_inputs(rows[some]))
                x_and_one[some, -1] = 1

            mapped(encode, range(0, len(rows), stride), x_and_one.size, progress)
            weights = self._precision(rows)
            with np.errstate(over="ignore"):
                t = self.preparation.encode_targets(self.raw_targets(rows)).astype(dtype, "F")
                if weights is not None:
                    weights = (weights / self.mean_precision).astype(dtype, "F")
            self._examples[part, dtype] = Examples(x_and_one, t, weights)
        return self._examples.get((part, dtype))

    def for_training(
        self, dtype: str, progress: Progress = unwatched
    ) -> tuple[Examples, Examples | None]:
        """The training and validation rows. They are kept, so a job can encode them ahead."""
        train = self.examples("train", dtype, progress)
        assert train is not None
        return train, self.examples("validation", dtype, progress)

    @cached_property
    def support(self) -> Support | None:
        rows = self.rows["train"]
        if len(rows) > MOST_ROWS:
            rows = stream(0, Purpose.SAMPLE).choice(rows, MOST_ROWS, replace=False)
        return Support.of(self.preparation.encode(self.raw_inputs(rows)).astype(np.float64))

    @property
    def nbytes(self) -> int:
        return len(self.table) * 8 * (len(self.table.columns) + len(self.preparation.nodes))

    def _precision(self, rows: Array) -> Array | None:
        """1 / σ², with σ carried through the target's logarithm and scaling."""
        sigmas = self.sigmas(rows)
        if sigmas is None:
            return None
        return self.preparation.scaled_sigmas(sigmas, self.raw_targets(rows)) ** -2

    @cached_property
    def mean_precision(self) -> float:
        """Weights average 1 over the training rows, so rates and penalties keep their meaning."""
        precision = self._precision(self.rows["train"])
        return 1 if precision is None else float(precision.mean())

    @cached_property
    def _examples(self) -> dict[tuple[str, str], Examples]:
        return {}

    @cached_property
    def _input_columns(self) -> list[Array]:
        return self.preparation.read_inputs(self.table)

    @cached_property
    def _target_columns(self) -> list[Array]:
        return [target.read(self.table[target.name]) for target in self.preparation.targets]


def _gathered(columns: list[Array], rows: Array) -> Array:
    return np.array([values[rows] for values in columns]).T
