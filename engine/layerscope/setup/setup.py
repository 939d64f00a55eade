"""Everything that the user has chosen: data, layers and settings. A setup is always trainable."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from layerscope import limits
from layerscope.arrays import Array
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.model.preparation import Preparation
from layerscope.model.uncertainty import INTERVAL
from layerscope.network.editing import reconnected
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.physics.scaling import scaled_for
from layerscope.physics.settings import Physics
from layerscope.physics.start import suit_to_terms
from layerscope.physics.terms import Terms
from layerscope.randomness import member_seeds
from layerscope.settings import DTYPE, ENSEMBLE, Settings, setting, specs, values_of
from layerscope.setup.recipes import (
    TO_FIT,
    TO_TUNE,
    TO_WATCH,
    Recipe,
    affordable,
    first_order_recipe,
    kind_of_recipe,
    needs_first_order,
    recipe_for,
    to_solve_slowly,
)
from layerscope.training.examples import EVEN_ODDS
from layerscope.training.losses import LOSSES, check_pairing
from layerscope.training.settings import THRESHOLD, Training, checked_threshold
from layerscope.training.solvers import LevenbergMarquardt


@lru_cache(4)
def _terms(physics: Physics, preparation: Preparation, dtype: str) -> Terms:
    terms = Terms(physics, preparation, dtype)
    terms.check()
    return terms


@dataclass(frozen=True)
class Setup(Settings):
    preparation: Preparation
    graph: Graph
    training: Training
    dataset: Dataset | None = None
    dtype: str = setting("float32", DTYPE)
    ensemble: int = setting(1, ENSEMBLE)
    physics: Physics = field(default_factory=Physics)
    interval: int | None = setting(None, INTERVAL)
    threshold: float = setting(EVEN_ODDS, THRESHOLD)
    imported: bool = False
    """Whether the network came from another program."""
    pretrained: bool = False
    """Whether runs start from weights that came with a model, and not from fresh ones."""
    former_usage: Usage | None = None
    """For a model without its rows: how their columns were used, so that a new table is alike."""
    merged: bool = False
    """Whether an ensemble predicts as one wider network, as the default for a table does."""

    def __post_init__(self) -> None:
        super().__post_init__()
        training = self.training
        check_pairing(training.loss, self.graph.layers[-1])
        training.optimizer.check(self.graph, training.loss)
        self.graph.check_members(self.ensemble)
        self.physics.check(self.preparation)
        if self.interval and self.preparation.classes:
            raise LayerscopeError("An interval is for a regression, and this task has classes.")
        self._pass_on_to_preparation()
        if self.physics and self.trainable:
            self.terms  # noqa: B018 (it refuses a term that has no value)
        if self.dataset is None:
            return
        if self.preparation.classes is None:
            for wanted, what in (
                (training.loss == "cross-entropy", "Cross-entropy"),
                (training.early_stop == "accuracy", "Stopping on accuracy"),
                (training.class_weights != "equal", "Weighing classes"),
            ):
                if wanted:
                    raise LayerscopeError(f"{what} is for classes, and this is a regression.")
        if "batch_size" not in training.optimizer.ignores:
            rows = min(self.train_rows, training.batch_size or self.train_rows)
            limits.SIGNALS.check(
                self.ensemble * rows * self.graph.nodes, f"A batch of {rows:,} rows"
            )

    def _pass_on_to_preparation(self) -> None:
        """A model and its exports have no setup, so the preparation carries these for them."""
        old = self.preparation
        threshold = checked_threshold(self.threshold, old.two_classes)
        reweighted = bool(old.classes) and self.training.class_weights == "balanced"
        solved = self.physics.solved_ranges(old) if self.trainable else old.solved_ranges
        if (old.threshold, old.reweighted, old.solved_ranges) != (threshold, reweighted, solved):
            new = replace(old, threshold=threshold, reweighted=reweighted, solved_ranges=solved)
            object.__setattr__(self, "preparation", new)

    @classmethod
    def for_data(cls, dataset: Dataset, recipe: Recipe | None = None) -> "Setup":
        """The output layer and the loss follow the task."""
        recipe = recipe or recipe_for(dataset)
        preparation, training = dataset.preparation, recipe.training
        outputs = len(preparation.output_names)
        if preparation.classes is None:
            early_stop = "off" if training.early_stop == "off" else "loss"
            # A constant target is its own centre, which a layer of zeros gives exactly.
            constant = dataset.usage.scaled and all(t.low == t.high for t in preparation.targets)
            output = Layer(outputs, "linear", initialiser="zeros" if constant else "auto")
            training = replace(training, loss="mse", class_weights="equal", early_stop=early_stop)
        else:
            output = Layer(outputs, _probabilities(outputs))
            training = replace(training, loss="cross-entropy")
        graph = reconnected(len(preparation.nodes), [*recipe.hidden, output])
        merged = recipe.ensemble > 1
        return cls(
            preparation, graph, training, dataset, recipe.dtype, recipe.ensemble, merged=merged
        )

    @classmethod
    def from_sizes(cls, text: str, activation: str = "sigmoid") -> "Setup":
        """A network without data, from sizes such as "3-100-2". It runs in float64."""
        inputs, *sizes = parse_sizes(text) or [0]
        if not sizes:
            raise LayerscopeError("Give the inputs and at least one layer, such as 2-3-1.")
        layers = [*(Layer(size, activation) for size in sizes[:-1]), Layer(sizes[-1], "linear")]
        graph = Graph(inputs, tuple(layers))
        return cls(Preparation.plain(inputs, sizes[-1]), graph, TO_WATCH.training, None, "float64")

    @property
    def trainable(self) -> bool:
        """Whether there are rows to train on, or terms that need none."""
        return self.dataset is not None or (self.physics.standalone and bool(self.physics))

    @property
    def train_rows(self) -> int:
        return len(self.dataset.rows["train"]) if self.dataset else 0

    @property
    def uses_curvature(self) -> bool:
        return isinstance(self.training.optimizer, LevenbergMarquardt)

    @property
    def ignores(self) -> frozenset[str]:
        """The settings that mean nothing to this run."""
        found = self.training.optimizer.ignores
        if self.equations and self.uses_curvature:
            found |= {"loss", "patience", "class_weights", "threshold"}
        if self.physics.standalone:
            found |= {"loss", "batch_size", "class_weights", "threshold", "interval"}
        return found

    @property
    def first_order_training(self) -> Training:
        """What Levenberg–Marquardt gives way to, when asked for something that it cannot take."""
        old = self.training
        usual = (first_order_recipe(self.dataset) if self.dataset else TO_FIT).training
        if self.equations:
            usual = to_solve_slowly(self.train_rows)
        return replace(
            usual, loss=old.loss, class_weights=old.class_weights, l2=old.l2 or 0.0, seed=old.seed
        )

    @property
    def subject(self) -> str:
        """What is predicted. Scores and curves compare only within one subject."""
        names = ", ".join(f"log {t.name}" if t.log else t.name for t in self.preparation.targets)
        return names + (f" in {self.dataset.table.name}" if self.dataset else "")

    @property
    def terms(self) -> Terms:
        return self.terms_in(self.dtype)

    def terms_in(self, dtype: str) -> Terms:
        return _terms(self.physics, self.preparation, dtype)

    @cached_property
    def equations(self) -> tuple[object, ...]:
        """What defines the solution, if terms do. A run cannot go on under other ones."""
        physics = self.physics
        if not physics.to_solve(self.preparation):
            return ()
        equations = [law.text for law in physics.laws(self.preparation) if law.equation]
        return (physics.standalone, *equations, *physics.ranges, *physics.constants)

    @property
    def given_noise(self) -> float | None:
        """With a σ column: the variance of a row of weight 1, in the network's units."""
        dataset = self.dataset
        return 1 / dataset.mean_precision if dataset and dataset.usage.sigmas else None

    def starting_constants(self) -> Array:
        """NaN where training is to find a start."""
        starts = np.array([each.start for each in self.physics.constants], np.float64)
        return np.tile(starts, (self.ensemble, 1)) if self.ensemble > 1 and len(starts) else starts

    def afresh_with_terms(self, dataset: Dataset) -> "Setup":
        """The table's own recipe. Bounds and trends stay, with the digits that they need."""
        fresh = Setup.for_data(dataset).with_training(seed=self.training.seed)
        dtype = self.dtype if self.physics else fresh.dtype
        return replace(fresh, physics=self.physics, dtype=dtype, interval=self.interval)

    def scaled_for_equations(self) -> "Setup":
        dataset = self.dataset
        if not self.equations or not dataset or dataset.from_model or not dataset.usage.scaled:
            return self
        preparation = scaled_for(self.physics, self.preparation)
        dataset = replace(dataset, preparation=preparation)
        return replace(self, preparation=preparation, dataset=dataset)

    @property
    def unknown_rows(self) -> bool:
        """Whether the starting weights may have been trained on any of the rows."""
        provenance = self.dataset.provenance if self.dataset else None
        return self.pretrained and not (provenance and provenance.complete)

    def fresh_parameters(self) -> Array:
        seed = self.training.seed
        drawn = self.graph.draw(seed, self.dtype, self.ensemble)
        if self.trainable and self.equations:
            rows = self.dataset.examples("train", self.dtype) if self.dataset else None
            seeds = member_seeds(seed, self.ensemble)
            for flat, own in zip(np.atleast_2d(drawn), seeds, strict=True):
                suit_to_terms(self.graph, flat, self.terms, rows, own)
        return drawn

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """What sliders and plots show of each input: the training rows, and the terms' range."""
        inputs = self.preparation.inputs
        if self.physics.standalone:  # beyond its range, a solution means nothing
            return [(v.low, v.high) if v.low < v.high else v.span for v in inputs]
        if not self.physics:
            return [variable.span for variable in inputs]
        return [
            replace(v, low=min(v.low, low), high=max(v.high, high)).span
            for v, (low, high) in zip(inputs, self.physics.bounds(self.preparation), strict=True)
        ]

    def with_layers(self, layers: Iterable[Layer]) -> "Setup":
        """A loss that the new output does not suit gives way to the mean squared error."""
        graph = reconnected(self.graph.inputs, layers)
        if graph.outputs != self.graph.outputs:
            raise LayerscopeError("The data sets the size of the output layer.")
        training = self.training
        if self.uses_curvature and graph.length > limits.CURVATURE.most:
            training = self.first_order_training
        if not LOSSES[training.loss].suits(graph.layers[-1]):
            training = replace(training, loss="mse")
        preparation = self.preparation
        if preparation.log_softmax and graph.layers[-1].activation != "softmax":
            preparation = replace(preparation, log_softmax=False)
        return replace(self, graph=graph, training=training, preparation=preparation)

    def with_layer(self, layer_id: int, **values: Any) -> "Setup":
        if "activation" in values:
            values.setdefault("alpha", None)
        layers = self.graph.layers
        return self.with_layers(replace(x, **values) if x.id == layer_id else x for x in layers)

    def with_training(self, **values: Any) -> "Setup":
        """An output that the new loss does not suit is made to give the classes' probabilities."""
        leaves = self.uses_curvature and needs_first_order(values)
        training = (self.first_order_training if leaves else self.training).changed(**values)
        graph = self.graph
        *hidden, output = graph.layers
        if not LOSSES[training.loss].suits(output):
            output = replace(output, activation=_probabilities(output.size))
            graph = replace(graph, layers=(*hidden, output))
        return replace(self, graph=graph, training=training)

    def with_preparation(self, preparation: Preparation, dataset: Dataset | None) -> "Setup":
        """For columns that give the same outputs. A cut edge follows its input node."""
        moved = self.preparation.places_in(preparation)

        def follow(layer: Layer) -> Layer:
            cuts = [(s, i if s else moved[i], j) for s, i, j in layer.cuts]
            return replace(layer, cuts=tuple((s, i, j) for s, i, j in cuts if i is not None))

        graph = reconnected(len(preparation.nodes), map(follow, self.graph.layers))
        return replace(self, preparation=preparation, graph=graph, dataset=dataset)

    def with_data(self, dataset: Dataset) -> "Setup":
        """Other rows. The layers and settings stay, unless these call for another recipe."""
        old, new = self.preparation, dataset.preparation
        same_task = (old.classes is None) == (new.classes is None)
        loses_physics = self.physics and not (same_task and _names(old) <= _names(new))
        same_table = self.dataset is not None and self.dataset.table.name == dataset.table.name
        same_classes = (old.targets[0].name, old.classes) == (new.targets[0].name, new.classes)
        threshold = self.threshold if same_table and same_classes else EVEN_ODDS
        if self.equations and not loses_physics:
            return self._with_data_for_equations(dataset)
        if self.physics.standalone:
            return Setup.for_data(dataset).with_training(seed=self.training.seed)
        if _default_for(dataset) != _default_for(self.dataset):
            if self.physics and not loses_physics:
                return self.afresh_with_terms(dataset)
            fresh = Setup.for_data(dataset).with_training(seed=self.training.seed)
            return replace(fresh, threshold=threshold)
        interval = None if new.classes else self.interval
        if loses_physics:
            fresh = Setup.for_data(dataset).with_training(seed=self.training.seed)
            return replace(fresh, interval=interval)
        if same_task and self.dataset and len(new.output_names) == self.graph.outputs:
            kept = replace(self, interval=interval, threshold=threshold)
            return kept.with_preparation(new, dataset)
        fresh = Setup.for_data(dataset, Recipe(self.graph.layers[:-1], self.training))
        fresh = replace(fresh, physics=self.physics, dtype=self.dtype, merged=self.merged)
        own: dict[str, Any] = values_of(self) | {"interval": interval, "threshold": threshold}
        return replace(fresh, **own)

    def _with_data_for_equations(self, dataset: Dataset) -> "Setup":
        """The equations chose the layers and the solver, so the table's recipe has no say."""
        preparation, graph = dataset.preparation, self.graph
        nodes, outputs = len(preparation.nodes), len(preparation.targets)
        new = replace(self, physics=replace(self.physics, standalone=False))
        if outputs == graph.outputs:
            return new.with_preparation(preparation, dataset).scaled_for_equations()
        graph = reconnected(
            nodes, [*(replace(x, cuts=()) for x in graph.layers[:-1]), Layer(outputs)]
        )
        new = replace(new, preparation=preparation, graph=graph, dataset=dataset)
        return new.scaled_for_equations()

    def attached(self, dataset: Dataset) -> "Setup":
        """Rows for a network that had none. They must have been prepared to fit it."""
        *hidden, output = self.graph.layers
        if (
            dataset.preparation.classes
            and not self.preparation.from_data
            and output.activation == "linear"
        ):
            output = replace(output, activation=_probabilities(output.size))
        graph = replace(self.graph, layers=(*hidden, output))
        entropy = dataset.preparation.classes and LOSSES["cross-entropy"].suits(output)
        too_many_rows = self.uses_curvature and not affordable(graph, len(dataset.rows["train"]))
        training = TO_TUNE if too_many_rows else self.training
        training = replace(training, loss="cross-entropy" if entropy else "mse")
        if not dataset.preparation.classes:
            early_stop = "off" if training.early_stop == "off" else "loss"
            training = replace(training, class_weights="equal", early_stop=early_stop)
        return replace(
            self,
            preparation=dataset.preparation,
            graph=graph,
            training=training,
            dataset=dataset,
            physics=replace(self.physics, standalone=False),
            threshold=self.threshold if dataset.preparation.two_classes else EVEN_ODDS,
            former_usage=None,
        )


def _default_for(dataset: Dataset | None) -> tuple[object, ...]:
    optimizer = recipe_for(dataset).training.optimizer if dataset else TO_WATCH.training.optimizer
    return kind_of_recipe(dataset), optimizer


def parse_sizes(text: str) -> list[int]:
    """Layer sizes from "16,16" or "3-100-2". "none" or "0" gives no layers."""
    if text.strip().lower() in ("", "none", "0"):
        return []
    words = re.split(r"\s*[-–−→,;x×]\s*|\s+", text.strip())
    if not all(words):
        raise LayerscopeError(f"Sizes are whole numbers, such as 16,16 or 3-100-2; not {text!r}.")
    return [specs(Layer)["size"].parse(word) for word in words]


def _probabilities(outputs: int) -> str:
    return "sigmoid" if outputs == 1 else "softmax"


def _names(preparation: Preparation) -> set[tuple[str, str]]:
    """The quantities that a physics term may name, with their roles."""
    inputs = {("input", v.name) for v in preparation.inputs if v.categories is None}
    return inputs | {("target", target.name) for target in preparation.targets}
