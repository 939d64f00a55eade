"""The steps between a table's columns and a network's nodes, in both directions."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.reading.cells import numbers_among
from layerscope.data.reading.options import Reading
from layerscope.data.roles import named_like_an_id, varies
from layerscope.data.table import Column, Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.formulas.formula import Formula
from layerscope.formulas.parsing import parse
from layerscope.model.images import picture_side, scaled_alike
from layerscope.model.variable import Variable
from layerscope.names import listed, plain
from layerscope.network.graph import Graph
from layerscope.parallel import mapped
from layerscope.progress import Progress
from layerscope.training.examples import EVEN_ODDS, classes_of
from layerscope.training.settings import checked_threshold

FARTHEST = 1e15
"""Scaled inputs are held within this, so that their squares fit float32."""
REWEIGHTED = (
    "The probabilities are reweighted: balanced class weights make them those of a table in "
    "which all classes are equally common."
)


def by_position(names: Sequence[str]) -> str:
    return f"The model's inputs have no names, so they go in this order: {listed(names, 8)}."


@dataclass(frozen=True)
class InputNode:
    """An input node, and the variable that feeds it."""

    name: str
    variable: Variable
    column: int
    """The variable's place among the inputs, and then the derived inputs."""


@dataclass(frozen=True)
class Preparation:
    inputs: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    derived: tuple[Variable, ...] = ()
    """Each is named by its formula."""
    from_data: bool = True
    """False for a network built from sizes or imported, whose columns have no real ranges."""
    missing_marks: tuple[str, ...] = ()
    kept_values: tuple[str, ...] = ()
    """As in the training table, so that new tables are read alike."""
    named: bool = False
    """Whether an imported network came with its inputs' names."""
    node_for_each_class: bool = False
    """Whether even two classes have a node each, as in some imported networks."""
    log_softmax: bool = False
    """Whether the logarithm of the output layer's softmax is what comes out."""
    constants: tuple[Variable, ...] = ()
    """Unused columns that had one value in all training rows. The model holds only for that."""
    lookalikes: tuple[str, ...] = ()
    """Other columns of the training table whose names differ from an input's only in case."""
    threshold: float = EVEN_ODDS
    """Of two classes, the second is chosen where its probability is above this.

    This and `reweighted` follow the `Setup`. Read them from a setup or a model, not a dataset.
    """
    reweighted: bool = False
    """Whether the probabilities are learned under balanced class weights."""
    solved_ranges: tuple[tuple[float, float], ...] = ()
    """Each input's low and high, where equations define the targets. It follows the `Setup` too."""

    @classmethod
    def plain(cls, inputs: int, outputs: int) -> "Preparation":
        """For a network without data: x1, x2, … go in as they are, and y1, y2, … come out."""
        return cls(
            tuple(Variable(f"x{place + 1}") for place in range(inputs)),
            tuple(Variable(f"y{place + 1}" if outputs > 1 else "y") for place in range(outputs)),
            from_data=False,
        )

    @classmethod
    def learned(cls, table: Table, usage: Usage, train: Array, progress: Progress) -> "Preparation":
        def learn(name: str) -> Variable:
            if usage.task == "classes" if name in usage.targets else table[name].coded:
                return Variable.of_categories(table[name].as_categories(), train)
            column, log = table[name].as_numbers(), name in usage.logs
            Variable(name, log=log).read(column)  # refuses what has no logarithm
            return Variable.of_numbers(column, train, log, usage.scaled)

        inputs = mapped(learn, usage.inputs, len(train) * len(usage.inputs), progress)
        if usage.scaled and picture_side(inputs):
            inputs = scaled_alike(inputs)
        targets = tuple(map(learn, usage.targets))
        others = [column for column in table.columns if column.name not in usage.inputs]
        spellings = {plain(name) for name in usage.inputs}
        preparation = cls(
            tuple(inputs),
            targets,
            missing_marks=table.missing_marks,
            kept_values=table.kept_values,
            constants=_constants([c for c in others if c.name not in usage.columns], train),
            lookalikes=tuple(c.name for c in others if plain(c.name) in spellings),
        )
        if not usage.derived:
            return preparation
        raw = np.column_stack([values[train] for values in preparation.read_inputs(table)])
        return preparation.deriving(usage.derived, raw, usage.scaled)

    def deriving(self, texts: tuple[str, ...], train: Array | None, scaled: bool) -> "Preparation":
        """With these derived inputs, scaled from the raw training rows if there are any."""
        result = replace(self, derived=tuple(Variable(text) for text in texts))
        derived = []
        for text, formula in zip(texts, result.formulas, strict=True):
            if train is None:
                derived.append(Variable(text))
                continue
            with np.errstate(all="ignore"):
                values = formula(self._filled(train))
            if not np.isfinite(values).all():
                raise LayerscopeError(f"{text} has no finite value in some training rows.")
            column = Column(text, "number", values)
            derived.append(Variable.of_numbers(column, slice(None), False, scaled))
        return replace(self, derived=tuple(derived))

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.targets[0].categories

    @property
    def two_classes(self) -> bool:
        return len(self.classes or ()) == 2

    @property
    def output_threshold(self) -> float:
        """The threshold in the terms of `decode`, which may give logarithms."""
        return math.log(self.threshold) if self.log_softmax else self.threshold

    @property
    def threshold_notice(self) -> str | None:
        """None where the likeliest class is chosen."""
        if self.classes is None or self.threshold == EVEN_ODDS:
            return None
        return f"“{self.classes[1]}” is chosen where its probability is above {self.threshold:g}."

    def chosen_classes(self, probabilities: Array) -> Array:
        """The index of each row's class, from what `decode` gives. The last axis is the classes."""
        threshold = EVEN_ODDS if self.threshold == EVEN_ODDS else self.output_threshold
        return classes_of(probabilities, threshold).astype(np.intp, copy=False)

    def shares_columns_with(self, other: "Preparation") -> bool:
        """Whether it is the other, or a copy that differs only in what follows the `Setup`."""
        names = {each.name for each in fields(self)} - {"threshold", "reweighted", "solved_ranges"}
        return all(getattr(self, name) is getattr(other, name) for name in names)

    @cached_property
    def nodes(self) -> tuple[InputNode, ...]:
        """A number is one node, and a category input has one for each category."""
        found = []
        for column, variable in enumerate((*self.inputs, *self.derived)):
            names = [f"{variable.name} = {label}" for label in variable.labels] or [variable.name]
            found += [InputNode(name, variable, column) for name in names]
        limits.NODES.check(len(found), "With one for each category, the input layer")
        return tuple(found)

    @property
    def output_names(self) -> tuple[str, ...]:
        """Two classes share one node, the probability of the second."""
        if self.classes is None:
            return tuple(target.name for target in self.targets)
        return self.classes[len(self.classes) == 2 and not self.node_for_each_class :]

    @cached_property
    def picture_side(self) -> int | None:
        return picture_side(self.inputs)

    @cached_property
    def typical(self) -> Array:
        return np.array([variable.typical for variable in self.inputs])

    @property
    def missing_codes(self) -> list[float]:
        """The missing marks that are numbers."""
        return numbers_among(self.missing_marks)

    def scaled_sigmas(self, sigmas: Array, targets: Array) -> Array:
        """The σ of raw targets, carried through their logarithm and scaling."""
        stretch = np.where([target.log for target in self.targets], targets, 1)
        found: Array = sigmas / (stretch * [target.spread for target in self.targets])
        return found

    def like_training(self, reading: Reading) -> Reading:
        """With the training table's kinds of input and marks for a gap."""
        # As text, a column keeps each spelling, and the model's own categories then decide.
        kinds = {
            each.name: "text" if each.categories else each.kind
            for each in self.inputs
            if not each.name.startswith("column ")
        }
        return replace(
            reading,
            kinds=tuple((kinds | dict(reading.kinds)).items()),
            missing=(*self.missing_marks, *reading.missing),
            keep=(*self.kept_values, *reading.keep),
        )

    def places_in(self, other: "Preparation") -> list[int | None]:
        """For each input node, where the other has the node of that name."""
        places = {node.name: place for place, node in enumerate(other.nodes)}
        return [places.get(node.name) for node in self.nodes]

    def input_columns(self, table: Table) -> list[Column]:
        """They match by name, in any order or letter case, or by position where there are none."""
        unnamed = not table.named and all(v.name.startswith("column ") for v in self.inputs)
        by_name = table.named and all(table.get(v.name) for v in self.inputs)
        as_many = len(table.columns) == len(self.inputs)
        if not by_name and (unnamed or not (self.from_data or (self.named and table.named))):
            if as_many:
                return list(table.columns)
            if not self.from_data:
                raise LayerscopeError(
                    f"The model takes {len(self.inputs):,} inputs by position, and {table.name} "
                    f"has {len(table.columns):,} columns. Leave out the others with --ignore."
                )
        found = [table.get(variable.name) for variable in self.inputs]
        takers = Counter(found)
        # T stands in for t only if it was no column of its own in the training table.
        taken = {*self.lookalikes, *(each.name for each in (*self.inputs, *self.targets))}
        if absent := [
            f"“{v.name}”"
            for v, column in zip(self.inputs, found, strict=True)
            if column is None
            or (column.name != v.name and (takers[column] > 1 or column.name in taken))
        ]:
            raise LayerscopeError(
                f"The model needs {listed(absent)}, which {table.name} lacks. {table.listing()}"
            )
        for place, column in enumerate(table.columns, 1):
            name = column.name.removesuffix(f" ({place})")  # as the reader tells twins apart
            if name != column.name and takers[table.get(name)] and not takers[column]:
                raise LayerscopeError(
                    f"{table.name} has two columns called “{name}”. Rename one, or leave the "
                    f"second out with --ignore {place}."
                )
        return [table[variable.name] for variable in self.inputs]

    def read_inputs(self, table: Table) -> list[Array]:
        pairs = zip(self.inputs, self.input_columns(table), strict=True)
        return [variable.read(column) for variable, column in pairs]

    def encode(self, raw: Array) -> Array:
        """Raw rows, with NaN for gaps, as the network's inputs."""
        logs, centres, spreads, places, numbers = self._arrays
        with np.errstate(all="ignore"):
            values = self._filled(raw)
            if self.derived:
                values = np.column_stack([values, *(f(values) for f in self.formulas)])
            if logs.size:
                values[:, logs] = np.log(values[:, logs])
            values -= centres
            values /= spreads
        if not -FARTHEST <= values.min(initial=0) <= values.max(initial=0) <= FARTHEST:
            values = np.nan_to_num(values).clip(-FARTHEST, FARTHEST)
        if numbers.all():
            return values
        x = np.zeros((len(raw), len(self.nodes)))
        x[:, places[numbers]] = values[:, numbers]
        codes = values[:, ~numbers].round().astype(np.intp)
        rows, columns = np.nonzero(codes >= 0)
        x[rows, places[~numbers][columns] + codes[rows, columns]] = 1
        return x

    def encode_targets(self, raw: Array) -> Array:
        if self.classes is None:
            return np.column_stack([t.to_network(raw[:, i]) for i, t in enumerate(self.targets)])
        one_hot: Array = (raw == np.arange(len(self.classes))).astype(np.float64)
        return one_hot[:, -len(self.output_names) :]

    def decode(self, output: Array) -> Array:
        """A network's output in the targets' units, or as one probability for each class."""
        if self.log_softmax:
            with np.errstate(divide="ignore"):
                logarithms: Array = np.log(output.astype(np.float64))
            return logarithms
        if self.classes is None:
            return np.stack(
                [t.from_network(output[..., i]) for i, t in enumerate(self.targets)], -1
            )
        output = output.astype(np.float64)
        return np.concatenate([1 - output, output], -1) if output.shape[-1] == 1 else output

    def check(self, graph: Graph) -> None:
        """For one that was read from a file. Raises ValueError."""
        if not (self.inputs and self.targets):
            raise ValueError("there are no columns")
        for each in (*self.inputs, *self.derived, *self.targets):
            ranged = each.spread > 0 and each.low <= each.high and (each.low > 0 or not each.log)
            coded = each.categories is None or (
                0 <= each.typical < len(each.categories) and not each.scaled
            )
            if not (ranged and coded):
                raise ValueError(f"the scaling of {each.name} is out of range")
        try:
            checked_threshold(self.threshold, self.two_classes)
        except LayerscopeError:
            raise ValueError("the threshold is out of range") from None
        self.encode(self.typical[None])
        if (len(self.nodes), len(self.output_names)) != (graph.inputs, graph.outputs):
            raise ValueError("the columns do not fit the network")

    def _filled(self, raw: Array) -> Array:
        values = np.array(raw, np.float64)
        if (gaps := np.isnan(raw)).any():
            np.copyto(values, self.typical, where=gaps)
        return values

    @cached_property
    def formulas(self) -> list[Formula]:
        names = [v.name if v.categories is None else None for v in self.inputs]
        return [parse(variable.name, names) for variable in self.derived]

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        variables = (*self.inputs, *self.derived)
        widths = np.array([len(v.labels) or 1 for v in variables])
        return (
            np.flatnonzero([v.log for v in variables]),
            np.array([v.centre for v in variables]),
            np.array([v.spread for v in variables]),
            np.cumsum(widths) - widths,
            np.array([v.categories is None for v in variables]),
        )


def _constants(unused: Sequence[Column], train: Array) -> tuple[Variable, ...]:
    """Ids and dates are left out, since every new row has another."""
    found = []
    for column in unused:
        if column.kind not in ("number", "category") or named_like_an_id(column):
            continue
        if len(column.known(train)) and not varies(column, train):
            if column.coded:
                found.append(Variable.of_categories(column, train))
            else:
                found.append(Variable.of_numbers(column, train, log=False, scaled=False))
    return tuple(found)
