"""The open project. Views give it commands and hear what changed; they never see each other.

`setup` is what the user last chose, and forms show it. `snapshot` is what the worker last
published, and everything drawn comes from it alone.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Signal

from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.experiments.kept_runs import Experiments
from layerscope.model.dataset import Holdout
from layerscope.network.activations import ACTIVATIONS
from layerscope.project.project import Project
from layerscope.project.snapshot import Snapshot
from layerscope.settings import values_of
from layerscope.setup.changes import Effect, effect_of
from layerscope.setup.description import physics_settings
from layerscope.setup.options import configured
from layerscope.setup.setup import Setup
from layerscope.training.losses import LOSSES
from layerscope_app.document.edits.undo import UndoEntry, UndoStack
from layerscope_app.document.inspection.ablation import Ablation
from layerscope_app.document.inspection.importance import InputRanking
from layerscope_app.document.inspection.intervals import Intervals
from layerscope_app.document.inspection.probe import Probe
from layerscope_app.document.inspection.staging import Staging
from layerscope_app.document.inspection.verdicts import Verdicts
from layerscope_app.document.inspection.viewing import Viewing
from layerscope_app.document.inspection.worksheet import Worksheet
from layerscope_app.document.notices import Notice, Notices
from layerscope_app.document.worker.connection import WorkerConnection
from layerscope_app.document.worker.jobs import Jobs
from layerscope_app.document.worker.time_slicing import TimeSlicer


class Document(QObject):
    setup_changed = Signal()
    frame = Signal()
    frame_shown = Signal()
    """Every view has followed the frame, and has the tabs of its project."""
    selection_changed = Signal()
    pointed_node_changed = Signal()
    experiments_changed = Signal()
    lesson_changed = Signal()
    about_to_be_replaced = Signal(bool)
    """With whether Undo does it. Opening a project does not say so, since it asks first."""
    replaced = Signal()
    """Other data or another network took the place of the project."""
    opened = Signal()
    """It came from a file, so Undo no longer leads to any earlier one."""

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.setup, self.experiments = project.setup, project.experiments
        self.lesson = project.lesson
        """The place and the answers in the lesson that this project belongs to."""
        self.notices = Notices(self)
        self.steps = UndoStack(self)
        self._slicer = TimeSlicer(self)
        self.jobs = Jobs(self._slicer, self.notices.refuse, self)
        self.connection = WorkerConnection(project, self._slicer, self)
        self.staging = Staging(self)
        self.staging.concealment_changed.connect(self._show_frame)
        self.probe = Probe(self.snapshot, self)
        self.viewing = Viewing(self.snapshot, self.probe, self.staging, self)
        self.worksheet = Worksheet(self.snapshot, self.probe, self)
        self.intervals = Intervals(self.snapshot, self.jobs, self)
        self.verdicts = Verdicts(self.snapshot, self.jobs, self)
        self.ablation = Ablation(self.connection, self.notices, self)
        self.replaced.connect(self.ablation.switch_all_on)
        self.importance = InputRanking(self.snapshot, self.jobs, self.probe, self)
        self.selected_node: NodeRef | None = None
        self.selected_parameter: Parameter | None = None
        self.pointed_node: NodeRef | None = None
        self.connection.frame.connect(self._show_frame)
        self.connection.about_to_train.connect(self._settle_in_the_past)
        self.connection.view_changed.connect(self._follow_view)
        self.holdouts: dict[tuple[str, int], Holdout] = {}
        """For each table seen so far, so that opening it again does not hide that."""
        self._note_data()

    @property
    def snapshot(self) -> Snapshot:
        return self.connection.snapshot

    def close(self) -> None:
        self._slicer.close()
        self.jobs.close()
        self.connection.close()

    def select(self, node: NodeRef | None, parameter: Parameter | None = None) -> None:
        if (node, parameter) != (self.selected_node, self.selected_parameter):
            self.selected_node, self.selected_parameter = node, parameter
            self.selection_changed.emit()

    def point_at(self, node: NodeRef | None) -> None:
        """The node under the pointer, whose response the output plot shows meanwhile."""
        if node != self.pointed_node:
            self.pointed_node = node
            self.pointed_node_changed.emit()

    def toggle_training(self) -> None:
        if self.connection.running:
            self.connection.pause()
        else:
            self.connection.play()

    def reset(self) -> None:
        self.connection.pause()
        self.apply("Reset", self.setup, Project.reset, new_run=True)

    def edit_run(
        self,
        label: str,
        change: Callable[[Project], Project],
        setup: Setup | None = None,
        gesture: object = None,
    ) -> None:
        """`setup` is the one that `change` leads to, if that is not the present one."""
        self.apply(label, setup or self.setup, change, gesture=gesture)

    def new_weights(self) -> None:
        setup = self.setup.with_training(seed=(self.setup.training.seed + 1) % 2**32)
        setup = replace(setup, pretrained=False)
        self.begin("New weights", setup, lambda _: Project.begin(setup))

    def begin(
        self, label: str, setup: Setup, start: Callable[[Project], Project], replacing: bool = False
    ) -> None:
        """Replace the run by another one, paused. `replacing` leaves the whole project behind."""
        self.connection.pause()
        self.ablation.switch_all_on()
        if replacing:
            self.about_to_be_replaced.emit(False)
        self.apply(label, setup, start, new_run=True)
        if replacing:
            step = self.steps.done[-1]
            step.replacing, step.experiments = True, vars(Experiments())
            self._swap_experiments(step)
            step.lesson, self.lesson = self.lesson, None
            self.replaced.emit()

    def change_experiments(self, label: str, **changes: Any) -> None:
        self.steps.push(step := UndoEntry(label, self.setup, False, experiments=changes))
        self._swap_experiments(step)

    def show_experiments(self, experiments: Experiments) -> None:
        self.experiments = experiments
        self.experiments_changed.emit()

    def change_lesson(self, **changes: Any) -> None:
        """Undo does not take back an answer."""
        assert self.lesson
        self.lesson = replace(self.lesson, **changes)
        self.lesson_changed.emit()

    def fetch(self) -> Future[Project]:
        """A copy of the run to be saved, with its lesson."""
        probe, row = tuple(self.probe.values.tolist()), self.probe.row
        lesson = self.lesson and replace(self.lesson, probe=probe, row=row)
        return self.connection.worker.fetch(lesson=lesson)

    def open(self, project: Project) -> None:
        """Undo does not reach back into the project before."""
        self.connection.pause()
        self.connection.edit(lambda _: project, new_run=True)
        self.connection.look_at(rewound=None)
        self.jobs.cancel("sweep")
        self.show_experiments(project.experiments)
        self.lesson = project.lesson
        self.steps.clear()
        self.select(None)
        self._adopt(project.setup)
        self.replaced.emit()
        self.opened.emit()

    def set_training(self, **values: Any) -> None:
        old, setup = self.setup, self.setup.with_training(**values)
        if setup.training != old.training:
            label = ", ".join(setup.training.differences_from(old.training))
            self.apply(label, setup, lambda p: p.edited(setup), whole=setup.graph != old.graph)
            if setup.graph != old.graph:
                output = ACTIVATIONS[setup.graph.layers[-1].activation].label
                self.tell(f"This loss needs probabilities, so the output is now {output}.")
            if "optimizer" not in values:
                self._tell_of_other_optimizer(old)

    def configure(self, label: str, settings: dict[str, Any], anew: bool) -> None:
        """Apply settings by name, to this run or to one from fresh weights."""
        old, setup = self.setup, configured(self.setup, **settings)
        effect = Effect.REDRAWS if anew else effect_of(old, setup)
        remarks = []
        if effect is Effect.RESTARTS and self.snapshot.epoch:
            remarks.append("That began a new run.")
        if effect is not Effect.GOES_ON:
            setup = replace(setup, pretrained=False) if anew else setup
            self.begin(label, setup, lambda project: project.after(effect, setup))
        elif setup.graph != old.graph:
            self.reshape(label, setup)
        elif (setup.physics, values_of(setup)) != (old.physics, values_of(old)):
            mark = label if setup.physics != old.physics else ""
            self.apply(label, setup, lambda project: project.edited(setup, mark), whole=False)
        else:
            self.set_training(**setup.training.as_values())
        new_defaults = setup.dtype != old.dtype or (setup.equations and not old.equations)
        if setup.dataset and old.equations and not setup.equations:
            remarks.append("Without an equation, the network only fits the rows.")
        elif setup.dataset and setup.physics and new_defaults:
            remarks.append(physics_settings(setup))
        if remarks:
            self.tell(" ".join(remarks))
        elif "optimizer" not in settings:
            self._tell_of_other_optimizer(old)

    def reshape(self, label: str, setup: Setup) -> None:
        """Change layers or derived inputs. Training goes on."""
        old = self.setup
        if setup.graph == old.graph and setup.preparation is old.preparation:
            return
        self.apply(label, setup, lambda project: project.edited(setup, label))
        output = ACTIVATIONS[setup.graph.layers[-1].activation]
        if setup.training.loss != old.training.loss:
            self.tell(
                f"{LOSSES[old.training.loss].label} needs probabilities, which a {output.label} "
                "output does not give, so the loss is now the mean squared error."
            )
        self._tell_of_other_optimizer(old)

    def _tell_of_other_optimizer(self, old: Setup) -> None:
        was, now = old.training.optimizer, self.setup.training.optimizer
        if type(was) is not type(now):
            self.tell(f"{was.label} cannot take that, so the optimizer is now {now.label}.")

    def set_value(
        self, parameter: Parameter, value: float | Array, gesture: object = None, label: str = ""
    ) -> None:
        """One weight or bias, or a block of them that starts there."""
        graph, values = self.setup.graph, np.atleast_2d(value)
        if not parameter.exists(graph):
            return
        if values.size == 1 and parameter.is_cut(graph):
            raise LayerscopeError("This edge is cut, so it stays at zero. Restore it first.")
        if values.size == 1 and parameter.source in self.ablation.off:
            raise LayerscopeError("This edge comes from a node that is off. Switch it on first.")
        if not np.abs(values).max() <= float(np.finfo(np.float32).max):
            raise LayerscopeError("A weight or bias must lie within ±3e38.")
        room = parameter.block(graph, np.empty(graph.length, bool), values.shape).shape
        if room != values.shape:
            sizes = [" × ".join(map(str, shape)) for shape in (values.shape, room)]
            raise LayerscopeError(f"The block is {sizes[0]}, but only {sizes[1]} fit from here.")
        kind = "a block" if values.size > 1 else "a weight" if parameter.source else "a bias"
        label = label or f"Edit {kind}"
        mark, member = "" if self.steps.continues(gesture) else label, self.connection.view.member
        self.apply(
            label,
            self.setup,
            lambda p: p.with_value(parameter, value, mark, member),
            gesture=gesture,
        )

    def undo(self) -> None:
        if self.steps.done:
            self._cross(self.steps.move(self.steps.done, self.steps.undone), undoing=True)

    def redo(self) -> None:
        if self.steps.undone:
            self._cross(self.steps.move(self.steps.undone, self.steps.done), undoing=False)

    def apply(
        self,
        label: str,
        setup: Setup,
        change: Callable[[Project], Project],
        *,
        whole: bool = True,
        new_run: bool = False,
        gesture: object = None,
    ) -> None:
        """One undoable edit. Undoing one that is not `whole` restores only the setup."""
        past = self.connection.view.rewound if whole else None

        def apply(present: Project) -> Project:
            return change(present if past is None else present.rewound(past))

        if self.steps.continues(gesture):
            self.connection.edit(apply, new_run)
        else:
            self.steps.push(step := UndoEntry(label, self.setup, whole, gesture))
            self.connection.edit(step.parking(apply) if whole else apply, new_run)
        if whole:
            self.connection.look_at(rewound=None)
        self._adopt(setup)

    def _settle_in_the_past(self) -> None:
        if (epoch := self.connection.view.rewound) is not None:
            self.edit_run(f"Rewind to epoch {epoch:,}", lambda project: project)

    def _follow_view(self) -> None:
        if self.connection.view.rewound is None:
            self.notices.clear("rewound")

    def _swap_experiments(self, step: UndoEntry) -> None:
        old, changes = self.experiments, step.experiments
        if "sweep" in changes:
            self.jobs.cancel("sweep")
        step.experiments = {name: getattr(old, name) for name in changes}
        self.show_experiments(replace(old, **changes))

    def _cross(self, step: UndoEntry, undoing: bool) -> None:
        self.jobs.cancel("data")
        if step.replacing:
            self.about_to_be_replaced.emit(undoing)
        setup, step.setup = step.setup, self.setup
        if step.whole:
            self.connection.pause()
            self.connection.edit(step.swap, new_run=True)
            self.connection.look_at(rewound=None)
        else:
            self.connection.edit(lambda project: project.edited(setup))
        self._adopt(setup)
        self._swap_experiments(step)
        if step.replacing:
            step.lesson, self.lesson = self.lesson, step.lesson
            self.replaced.emit()

    def _adopt(self, setup: Setup) -> None:
        self.notices.clear("refusal", "mended", "done")
        old, self.setup = self.setup, setup
        self.connection.look_at(member=min(self.connection.view.member, setup.ensemble - 1))
        self.ablation.keep_within(setup.graph)
        if setup.dataset is not old.dataset:
            self._note_data()
        self.setup_changed.emit()

    def _note_data(self) -> None:
        if dataset := self.setup.dataset:
            self.holdouts[dataset.table.name, len(dataset.table)] = dataset.holdout

    def tell(self, text: str) -> None:
        """What a command did beyond what was asked."""
        self.notices.post("mended", Notice(text, mends=(("Undo", self.undo),)))

    def _show_frame(self) -> None:
        snapshot = self.snapshot
        graph, node, parameter = snapshot.setup.graph, self.selected_node, self.selected_parameter
        self.selected_node = node if node and node.exists(graph) else None
        if self.pointed_node and not self.pointed_node.exists(graph):
            self.pointed_node = None
        self.selected_parameter = parameter if parameter and parameter.exists(graph) else None
        for part in (self.probe, self.viewing, self.worksheet):
            with QSignalBlocker(part):  # no view may look before all three have the new snapshot
                part.follow(snapshot)
        if self.probe.renewed:  # before a job's bar appears, which resizes and so redraws the plots
            self.probe.columns_changed.emit()
        self.intervals.follow(snapshot)
        self.verdicts.follow(snapshot)
        self.importance.follow(snapshot)
        if self.probe.renewed:
            self.viewing.changed.emit()
        self.frame.emit()
        self.ablation.announce()  # a notice resizes the views, so they must have the frame by now
        self.frame_shown.emit()
