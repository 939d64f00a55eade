"""A setup together with its run. Edits give a new project and leave the old one whole, for undo."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from layerscope.analysis.node_sum import Parameter
from layerscope.analysis.traced_step import TracedStep
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.experiments.kept_runs import Experiments, KeptRun
from layerscope.model.dataset import Dataset
from layerscope.model.intervals import ResidualQuantiles
from layerscope.model.model import Model
from layerscope.network.network import Network
from layerscope.physics.cost import PhysicsCost
from layerscope.randomness import member_seeds
from layerscope.setup.changes import carried, start_for
from layerscope.setup.recipes import TO_TUNE
from layerscope.setup.setup import Setup
from layerscope.training.checkpoints import Checkpoints
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES
from layerscope.training.state import TrainingState
from layerscope.training.trainer import Trainer


@dataclass(frozen=True, eq=False)
class Project:
    setup: Setup
    state: TrainingState
    start: Array
    """The parameters that the run started from."""
    experiments: Experiments = field(default_factory=Experiments)
    margins: ResidualQuantiles | None = None
    """For a model without its rows. An edit of the weights voids them."""

    @classmethod
    def begin(cls, setup: Setup, start: Array | None = None) -> "Project":
        """A run at epoch 0, from the given parameters or from fresh ones of the setup's seed."""
        if start is None:
            setup = replace(setup, pretrained=False) if setup.pretrained else setup
            start = setup.fresh_parameters()
        start = start.astype(setup.dtype, copy=False)
        return cls(setup, TrainingState.begin(start.copy(), setup.training), start)

    @classmethod
    def around(cls, model: Model) -> "Project":
        """For a model that has no rows or run here."""
        network, preparation = model.network, model.preparation
        entropy = preparation.classes and LOSSES["cross-entropy"].suits(network.layers[-1])
        setup = Setup(
            preparation,
            network.graph,
            replace(TO_TUNE, loss="cross-entropy" if entropy else "mse"),
            dtype=str(network.dtype),
            ensemble=network.members,
            interval=model.interval,
            imported=True,
            pretrained=True,
            former_usage=model.usage,
        )
        return replace(cls.begin(setup, network.parameters.copy()), margins=model.margins())

    @property
    def model(self) -> Model:
        """The live model: training changes it in place."""
        setup = self.setup
        network = Network.around(setup.graph, self.state.parameters)
        return Model(
            setup.preparation,
            network,
            setup.interval,
            setup.dataset or self.margins,
            setup.unknown_rows,
            setup.dataset.usage if setup.dataset else setup.former_usage,
        )

    @property
    def dataset(self) -> Dataset:
        if self.setup.dataset is None:
            raise LayerscopeError("This network has no data to train on. Give it a table.")
        return self.setup.dataset

    @cached_property
    def trainer(self) -> Trainer:
        setup, network = self.setup, self.model.network
        trainer = Trainer(
            network,
            *self.dataset.for_training(setup.dtype),
            settings=setup.training,
            state=self.state,
            extra=PhysicsCost(setup.physics, setup.terms, network) if setup.physics else None,
        )
        trainer.keeps_checkpoints = True
        return trainer

    def add_physics(self, network: Network, gradient: Array) -> float:
        """The terms of the coming step, for these weights or ones near them. Returns their cost."""
        setup = self.setup
        extra = PhysicsCost(setup.physics, setup.terms, network) if setup.physics else None
        return self.trainer.add_extra_gradient(gradient, extra)

    def copy(self) -> "Project":
        """Without the trainer's buffers, and unaffected by further training."""
        return replace(self, state=self.state.copy())

    def member(self, index: int) -> "Project":
        """One member of an ensemble as a run of its own, to be read only."""
        setup = self.setup
        if setup.ensemble == 1:
            return self
        seed = member_seeds(setup.training.seed, setup.ensemble)[index]
        alone = replace(setup, ensemble=1, training=replace(setup.training, seed=seed))
        return Project(alone, self.state.member(index), self.start[index])

    def keep(self, name: str = "") -> "Project":
        """With a copy of the present run among the kept ones."""
        return replace(self, experiments=self.experiments.keeping(KeptRun.of(self, name)))

    def restored(self, name: str) -> "Project":
        return replace(self.experiments[name].project.copy(), experiments=self.experiments)

    def rewound(self, epoch: int) -> "Project":
        """The run as it was at the checkpoint nearest to `epoch`, under the present settings."""
        now = self.state
        if (then := now.film.nearest(epoch, now.epoch)) is None:
            return self.copy()
        state = then.state.copy()
        state.history, state.film = now.history.until(then.epoch), now.film.until(then.epoch)
        state.adapt(then.settings, self.setup.training)
        changes = self.setup.training.differences_from(then.settings)
        state.mark(", ".join(changes), self.setup.train_rows)
        return replace(self, state=state)

    def reset(self) -> "Project":
        return Project.begin(self.setup, self.start)

    def restarted(self, setup: Setup) -> "Project":
        """A new run under other settings or rows. It goes back to this run's start if it can."""
        old = self.setup
        start = None
        if old.pretrained:
            start = start_for(setup, old, self.start)
        elif _draw_of(old) == _draw_of(setup):
            was_typed = not np.array_equal(self.start, old.fresh_parameters())
            start = self.start if was_typed else None
        return replace(Project.begin(setup, start), experiments=self.experiments)

    def with_rows(self, dataset: Dataset) -> "Project":
        """A new run from the present weights, on rows that were prepared to fit them."""
        trained = self.setup.pretrained or self.state.started
        setup = replace(self.setup.attached(dataset), pretrained=trained)
        return replace(Project.begin(setup, self.state.parameters), experiments=self.experiments)

    def edited(self, setup: Setup, label: str = "") -> "Project":
        """The same run under new settings, layers or derived inputs, marked on its curves."""
        old, state, start, margins = self.setup, self.state.copy(), self.start, self.margins
        state.adapt(old.training, setup.training)
        if setup.graph != old.graph or setup.preparation is not old.preparation:
            state.parameters, start = (
                carried(each, old, setup) for each in (state.parameters, start)
            )
            state.note_edit()
            state.restart_optimizer(setup.training)
            state.forget_best()
            state.restart_schedule()
            state.film, margins = Checkpoints(), None
        if setup.physics != old.physics:
            state.forget_best()
        changes = [label] * bool(label) + setup.training.differences_from(old.training)
        state.mark(", ".join(changes), setup.train_rows)
        return Project(setup, state, start, self.experiments, margins)

    def with_value(
        self, parameter: Parameter, value: float | Array, label: str = "", member: int = 0
    ) -> "Project":
        """With a weight or bias changed, or a block from there on.

        Before training, that is where the run starts from.
        """
        state, values = self.state.copy(), np.atleast_2d(value)
        flat = np.atleast_2d(state.parameters)[member]
        parameter.block(self.setup.graph, flat, values.shape)[...] = values
        self.setup.graph.clear_absent(flat)
        state.note_edit()
        state.mark(label, self.setup.train_rows)
        start = self.start if state.started else state.parameters.copy()
        return Project(self.setup, state, start, self.experiments)

    def stepped_on(self, rows: Examples) -> "Project":
        """After one step of the optimizer on rows that are not the project's own."""
        training = self.setup.training
        with np.errstate(all="ignore"):
            traced_step = TracedStep.of(self.model.network, rows, training)
            state, _ = traced_step.stepped(self.state, training.optimizer.lr)
        if not (np.isfinite(state.parameters).all() and np.isfinite(state.memory).all()):
            raise LayerscopeError("That step would make a weight infinite. Lower the rate.")
        state.note_edit()
        return Project(self.setup, state, self.start, self.experiments)


def _draw_of(setup: Setup) -> tuple[object, ...]:
    """What decides a setup's fresh weights."""
    equations = setup.equations if setup.dataset else ()
    return setup.graph, setup.ensemble, setup.training.seed, equations
