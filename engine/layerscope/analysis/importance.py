"""Permutation importance: how much worse a model does when one input is shuffled among the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerscope.analysis.correlations import Correlation, strong_correlations
from layerscope.analysis.points import plotted_rows
from layerscope.analysis.scores import UNKNOWN_ROWS
from layerscope.arrays import Array
from layerscope.model.dataset import Dataset
from layerscope.model.predictor import Predictor
from layerscope.model.preparation import Preparation
from layerscope.names import listed
from layerscope.progress import Progress, unwatched
from layerscope.randomness import Purpose, stream
from layerscope.training.losses import LOSSES

_PRODUCTS = 10**10
"""The multiplications to spend. Shuffles are cut down to fit them first, and then rows."""
_PRODUCTS_A_NODE = 50
"""What copying and activating one value costs, in multiplications."""
_FEWEST_REPEATS, _MOST_REPEATS = 3, 10
_FEWEST_ROWS, _MOST_ROWS = 50, 2000
_FEWEST_TO_SHUFFLE = 5
_LEAST_PROBABILITY = 1e-7
"""About what float32 can tell from zero in 1 − p."""


@dataclass(frozen=True)
class InputImportance:
    index: int
    """Its place among the model's inputs."""
    name: str
    value: float
    spread: float
    """The standard deviation between shuffles."""


@dataclass(frozen=True)
class Importance:
    inputs: tuple[InputImportance, ...]
    """Greatest first."""
    measure: str
    unit: str
    part: str
    """The rows that were shuffled: "validation", "train", or "random" for a model without any."""
    rows: int
    available_rows: int
    repeats: int
    correlated: tuple[Correlation, ...]
    unknown_rows: bool

    @property
    def order(self) -> list[int]:
        """The inputs' places, greatest first."""
        return [each.index for each in self.inputs]

    @property
    def title(self) -> str:
        return f"{self.measure} ({self.unit})" if self.unit else self.measure

    @property
    def rows_in_words(self) -> str:
        count = f"{self.rows:,}"
        if self.rows < self.available_rows:
            count += f" of {self.available_rows:,}"
        kinds = {"validation": "validation rows", "train": "training rows"}
        return f"{count} {kinds.get(self.part, 'random inputs')}"

    def pairs_in_words(self, most: int) -> str:
        names = {each.index: each.name for each in self.inputs}
        pairs = [
            f"{names[pair.first]} with {names[pair.second]} ({pair.strength:.2f})"
            for pair in self.correlated
        ]
        return listed(pairs, most)

    @property
    def remarks(self) -> list[str]:
        """What a reader must know in order to trust the ranking."""
        found = []
        if self.part == "random":
            found.append(
                "This model has no rows, so this is how far each input moves the output over "
                "random inputs, drawn evenly within their ranges."
            )
        if self.part == "train":
            found.append(
                "There are too few validation rows, so the training rows stand in. "
                "An input that the network only memorised may then seem to matter."
            )
        if self.unknown_rows:
            found.append(UNKNOWN_ROWS)
        if self.correlated:
            found.append(
                f"Strongly correlated: {self.pairs_in_words(5)}. The network may lean on either "
                "input of a pair, and shuffling one makes unlikely rows, so judge them together."
            )
        return found

    def as_values(self) -> dict[str, Any]:
        """As `explain` gives it."""
        names = {each.index: each.name for each in self.inputs}
        return {
            "importance": [
                {"name": each.name, "value": each.value, "spread": each.spread}
                for each in self.inputs
            ],
            "shuffling": {
                "measure": self.measure,
                "unit": self.unit,
                "part": self.part,
                "rows": self.rows,
                "repeats": self.repeats,
                "remarks": self.remarks,
            },
            "correlated": [
                {"names": [names[pair.first], names[pair.second]], "strength": pair.strength}
                for pair in self.correlated
            ],
        }


@dataclass(frozen=True)
class _Error:
    measure: str
    unit: str
    of: Callable[[Array], float]
    """From the model's outputs for the rows."""


def importance(
    model: Predictor, dataset: Dataset | None, progress: Progress = unwatched
) -> Importance:
    """On the validation rows, or else the training rows, or else random inputs."""
    unknown_rows, model = model.unknown_rows, model.as_one()
    preparation = model.preparation
    part, available = "random", _MOST_ROWS
    if dataset:
        part = "validation" if len(dataset.rows["validation"]) >= _FEWEST_TO_SHUFFLE else "train"
        available = len(dataset.rows[part])
    count, repeats = _affordable(model, available)
    with np.errstate(all="ignore"):
        if dataset:
            rows = plotted_rows(dataset.rows[part], count)
            raw = dataset.raw_inputs(rows)
            error = _against_targets(model, dataset.raw_targets(rows))
        else:
            raw, available = _random_inputs(preparation, count), count
            error = _against_itself(preparation, model.outputs(raw))
        rises = _rises(model, raw, error, repeats, progress)
        values, spreads = rises.mean(1), rises.std(1, ddof=1)
    inputs = tuple(
        InputImportance(i, preparation.inputs[i].name, float(values[i]), float(spreads[i]))
        for i in np.argsort(-values, kind="stable").tolist()
    )
    return Importance(
        inputs,
        error.measure,
        error.unit,
        part,
        count,
        available,
        repeats,
        tuple(strong_correlations(dataset)) if dataset else (),
        unknown_rows and part == "validation",
    )


def _affordable(model: Predictor, available: int) -> tuple[int, int]:
    """How many rows, and how many shuffles of each input."""
    graph = model.network.graph
    one_row = model.network.members * (graph.length + _PRODUCTS_A_NODE * graph.nodes)
    passes = _PRODUCTS // (one_row * len(model.preparation.inputs))
    rows = min(available, _MOST_ROWS, max(_FEWEST_ROWS, passes // _FEWEST_REPEATS))
    return rows, min(_MOST_REPEATS, max(_FEWEST_REPEATS, passes // rows))


def _rises(model: Predictor, raw: Array, error: _Error, repeats: int, progress: Progress) -> Array:
    """Inputs × shuffles. Every input gets the same shuffles, so that they compare fairly."""
    preparation = model.preparation
    orders = [stream(0, Purpose.IMPORTANCE, k).permutation(len(raw)) for k in range(repeats)]
    x = preparation.encode(raw).astype(model.network.dtype)
    columns = np.array([node.column for node in preparation.nodes])

    def shuffled(index: int, order: Array) -> Array:
        if preparation.derived:  # they must follow the column
            rows = raw.copy()
            rows[:, index] = raw[order, index]
            return preparation.encode(rows).astype(x.dtype)
        encoded, nodes = x.copy(), np.flatnonzero(columns == index)
        encoded[:, nodes] = x[np.ix_(order, nodes)]
        return encoded

    rises = np.empty((len(preparation.inputs), repeats))
    unshuffled = error.of(model.mean_for(x))
    for index, repeat in np.ndindex(rises.shape):
        progress((index * repeats + repeat) / rises.size)
        outputs = model.mean_for(shuffled(index, orders[repeat]))
        rises[index, repeat] = error.of(outputs) - unshuffled
    return rises


def _random_inputs(preparation: Preparation, count: int) -> Array:
    rng, columns = stream(0, Purpose.SAMPLE), []
    for variable in preparation.inputs:
        if variable.categories is None:
            low, high = variable.to_network(np.array([variable.low, variable.high]))
            columns.append(variable.from_network(low + (high - low) * rng.random(count)))
        else:
            columns.append(rng.integers(len(variable.categories), size=count).astype(np.float64))
    return np.column_stack(columns)


def _against_targets(model: Predictor, true: Array) -> _Error:
    preparation = model.preparation
    if preparation.classes is None:
        return _distance("rise in RMSE when shuffled", preparation, true)
    classes = true[:, 0].astype(np.intp)

    def error_rate(outputs: Array) -> float:
        return float((preparation.chosen_classes(outputs) != classes).mean())

    def cross_entropy(outputs: Array) -> float:
        of_true_class = _probabilities(preparation, outputs)[np.arange(len(classes)), classes]
        return float(-np.log(of_true_class.clip(_LEAST_PROBABILITY)).mean())

    if LOSSES["cross-entropy"].suits(model.network.layers[-1]):
        return _Error("rise in cross-entropy when shuffled", "", cross_entropy)
    return _Error("rise in error rate when shuffled", "", error_rate)


def _against_itself(preparation: Preparation, unshuffled: Array) -> _Error:
    if preparation.classes is None:
        return _distance("RMS change of the output", preparation, unshuffled)
    before = _probabilities(preparation, unshuffled)
    return _Error(
        "RMS change of the probabilities",
        "",
        lambda outputs: _rms(_probabilities(preparation, outputs) - before),
    )


def _distance(measure: str, preparation: Preparation, wanted: Array) -> _Error:
    """Several targets have several units, so each counts in its own standard deviations."""
    scales, unit = np.ones(1), preparation.targets[0].unit
    if len(preparation.targets) > 1:
        scales, unit = np.where(wanted.std(0) > 0, wanted.std(0), 1), "target SDs"
    return _Error(measure, unit, lambda outputs: _rms((outputs - wanted) / scales))


def _probabilities(preparation: Preparation, outputs: Array) -> Array:
    return np.exp(outputs) if preparation.log_softmax else outputs


def _rms(values: Array) -> float:
    return float(np.sqrt(np.square(values).mean()))
