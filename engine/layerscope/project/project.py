"""A setup together with its run. Edits give a new project and leave the old one whole, for undo."""

from dataclasses import dataclass, field, replace

import numpy as np

from layerscope.analysis.node_sum import Parameter
from layerscope.analysis.traced_step import TracedStep
from layerscope.arrays import Array
from layerscope.display import Displayed, Grid
from layerscope.errors import LayerscopeError
from layerscope.experiments.kept_runs import Experiments, KeptRun
from layerscope.model.dataset import Dataset
from layerscope.model.model import Model
from layerscope.model.predictor import Summary
from layerscope.project.lesson_progress import LessonProgress
from layerscope.randomness import member_seeds
from layerscope.setup.changes import Effect, carried, restart_from
from layerscope.setup.recipes import TO_TUNE
from layerscope.setup.run import Run
from layerscope.setup.setup import Setup
from layerscope.spelling import counted
from layerscope.training.checkpoints import Checkpoints
from layerscope.training.examples import Examples
from layerscope.training.losses import LOSSES


@dataclass(frozen=True, eq=False)
class Project(Run, Displayed):
    experiments: Experiments = field(default_factory=Experiments)
    summary: Summary = field(default_factory=Summary)
    """For a model without its rows. An edit of the weights voids its uncertainty."""
    lesson: LessonProgress | None = None
    """As it was opened, or is to be saved. Meanwhile the window keeps it apart from the run."""

    __repr__ = Displayed.__repr__

    def display(self) -> list[str | Grid]:
        setup, subject = self.setup, "Project"
        if setup.dataset:
            rows = (f"{len(each):,} {part}" for part, each in setup.dataset.rows.items())
            subject += f" on {setup.dataset.table.name} (rows: {', '.join(rows)})"
        epochs = counted(self.state.epoch, "epoch")
        found = [f"{subject}: {epochs} of {setup.training.optimizer.label}"]
        found += [f"Term: {term.formula}" for term in setup.physics.terms]
        if runs := self.experiments.runs:
            found.append(counted(len(runs), "kept run"))
        return [*found, *self.model.display()]

    @classmethod
    def around(cls, model: Model) -> "Project":
        """For a model that has no rows or run here."""
        network, preparation = model.network, model.preparation
        entropy = preparation.classes and LOSSES["cross-entropy"].suits(network.layers[-1])
        setup = Setup(
            preparation,
            network.graph,
            replace(
                TO_TUNE,
                loss="cross-entropy" if entropy else "mse",
                class_weights="balanced" if preparation.reweighted else "equal",
            ),
            dtype=str(network.dtype),
            ensemble=network.members,
            interval=model.interval,
            threshold=preparation.threshold,
            imported=True,
            pretrained=True,
            former_usage=model.usage,
            merged=model.merged,
        )
        return replace(
            cls.begin(setup, network.parameters.copy()),
            summary=model.summary(),
        )

    @property
    def model(self) -> Model:
        model = super().model
        return model if self.setup.dataset else replace(model, calibration=self.summary)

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
        return self._followed_by(Project.copy_of(self.experiments[name]))

    def rewound(self, epoch: int) -> "Project":
        """The run as it was at the checkpoint nearest to `epoch`, under the present settings."""
        if (then := self.state.checkpoints.nearest(epoch, self.state.epoch)) is None:
            return self.copy()
        setup, state = self.setup, self.state.at(then)
        state.adapt(then.settings, setup.training, setup.train_rows)
        threshold = self.state.history.threshold_at(then.epoch, setup.threshold)
        state.adapt_threshold(threshold, setup.threshold, setup.training, setup.train_rows)
        return replace(self, state=state)

    def reset(self) -> "Project":
        return Project.begin(self.setup, self.start)

    def restarted(self, setup: Setup) -> "Project":
        """A new run under other settings or rows. It goes back to this run's start if it can."""
        start = restart_from(self.start, self.setup, setup)
        return self._followed_by(Project.begin(setup, start))

    def after(self, effect: Effect, setup: Setup, label: str = "") -> "Project":
        """Under other settings, whose `effect_of` is known."""
        if effect is Effect.REDRAWS:
            return self._followed_by(Project.begin(setup))
        return self.restarted(setup) if effect is Effect.RESTARTS else self.edited(setup, label)

    def with_rows(self, dataset: Dataset) -> "Project":
        """A new run from the present weights, on rows that were prepared to fit them."""
        trained = self.setup.pretrained or self.state.started
        setup = replace(self.setup.attached(dataset), pretrained=trained)
        return self._followed_by(Project.begin(setup, self.state.parameters))

    def edited(self, setup: Setup, label: str = "") -> "Project":
        """The same run under new settings, layers or derived inputs, marked on its curves."""
        old, state, start = self.setup, self.state.copy(), self.start
        summary = self.summary
        state.adapt(old.training, setup.training, setup.train_rows, label)
        state.adapt_threshold(old.threshold, setup.threshold, setup.training, setup.train_rows)
        same_columns = setup.preparation.shares_columns_with(old.preparation)
        if setup.graph != old.graph or not same_columns:
            state.parameters, start = (
                carried(each, old, setup) for each in (state.parameters, start)
            )
            state.note_edit()
            state.restart_optimizer(setup.training)
            state.forget_best()
            state.restart_schedule()
            state.checkpoints = Checkpoints()
            summary = Summary(support=summary.support if same_columns else None)
        if setup.physics != old.physics:
            state.forget_best()
            state.rounds = {}
        return Project(setup, state, start, self.experiments, summary, self.lesson)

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
        return replace(
            self, state=state, start=start, summary=Summary(support=self.summary.support)
        )

    def stepped_on(self, rows: Examples) -> "Project":
        """After one step of the optimizer on rows that are not the project's own."""
        training = self.setup.training
        with np.errstate(all="ignore"):
            traced_step = TracedStep.of(self.model.network, rows, training)
            state, _ = traced_step.stepped(self.state, training.optimizer.rate)
        if not all(np.isfinite(each).all() for each in (state.parameters, *state.solver.values())):
            raise LayerscopeError("That step would make a weight infinite. Lower the rate.")
        state.note_edit()
        return replace(self, state=state, summary=Summary())

    def _followed_by(self, other: "Project") -> "Project":
        """Another run takes over the kept runs and the answers to a lesson."""
        return replace(other, experiments=self.experiments, lesson=self.lesson)
