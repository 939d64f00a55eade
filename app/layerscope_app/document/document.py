"""The open project. Views give it commands and hear what changed; they never see each other.

`setup` is what the user last chose, and forms show it. `snapshot` is what the worker last
published, and everything drawn comes from it alone.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Signal

from layerscope.analysis.terms import NodeRef, Parameter
from layerscope.arrays import Array
from layerscope.data.dataset import Secrecy
from layerscope.errors import LayerscopeError
from layerscope.network.activations import ACTIVATIONS
from layerscope.project.description import physics_settings
from layerscope.project.experiments import Experiments
from layerscope.project.options import configured, starts_anew
from layerscope.project.project import Project
from layerscope.project.setup import Setup
from layerscope.project.snapshot import Snapshot
from layerscope.training.losses import LOSSES
from layerscope_app.document.jobs import Jobs
from layerscope_app.document.link import Link
from layerscope_app.document.notices import Notice, Notices
from layerscope_app.document.probe import Probe
from layerscope_app.document.turns import Turns
from layerscope_app.document.undo import Step, UndoStack
from layerscope_app.document.viewing import Viewing
from layerscope_app.document.worksheet import Worksheet


class Document(QObject):
    setup_changed = Signal()
    frame = Signal()
    selection_changed = Signal()
    experiments_changed = Signal()
    about_to_be_replaced = Signal(bool)
    """With whether Undo does it. Opening a project does not say so, since it asks first."""
    replaced = Signal()
    """Other data or another network took the place of the project."""
    opened = Signal()
    """It came from a file, so Undo no longer leads to any earlier one."""

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.setup, self.experiments = project.setup, project.experiments
        self.notices = Notices(self)
        self.steps = UndoStack(self)
        self._turns = Turns(self)
        self.jobs = Jobs(self._turns, self.notices.refuse, self)
        self.link = Link(project, self._turns, self)
        self.probe = Probe(self.snapshot, self)
        self.viewing = Viewing(self.snapshot, self.probe, self)
        self.worksheet = Worksheet(self.snapshot, self.probe, self)
        self.selected_node: NodeRef | None = None
        self.selected_parameter: Parameter | None = None
        self.link.frame.connect(self._show_frame)
        self.link.about_to_train.connect(self._settle_in_the_past)
        self.link.view_changed.connect(self._follow_view)
        self.secrecies: dict[tuple[str, int], Secrecy] = {}
        """For each table seen so far, so that opening it again does not hide that."""
        self._note_data()

    @property
    def snapshot(self) -> Snapshot:
        return self.link.snapshot

    def close(self) -> None:
        self._turns.close()
        self.jobs.close()
        self.link.close()

    def select(self, node: NodeRef | None, parameter: Parameter | None = None) -> None:
        if (node, parameter) != (self.selected_node, self.selected_parameter):
            self.selected_node, self.selected_parameter = node, parameter
            self.selection_changed.emit()

    def toggle_training(self) -> None:
        if self.link.running:
            self.link.pause()
        else:
            self.link.play()

    def reset(self) -> None:
        self.link.pause()
        self._apply("Reset", self.setup, Project.reset, new_run=True)

    def edit_run(self, label: str, change: Callable[[Project], Project]) -> None:
        self._apply(label, self.setup, change)

    def new_weights(self) -> None:
        setup = self.setup.with_training(seed=(self.setup.training.seed + 1) % 2**32)
        setup = replace(setup, pretrained=False)
        self.begin("New weights", setup, lambda _: Project.begin(setup))

    def reseed(self, seed: int) -> None:
        """A model that came with its weights keeps them."""
        setup = self.setup.with_training(seed=seed)
        self.begin(f"Seed {seed}", setup, lambda project: project.restarted(setup))

    def begin(
        self, label: str, setup: Setup, start: Callable[[Project], Project], replacing: bool = False
    ) -> None:
        """Replace the run by another one, paused. `replacing` leaves the whole project behind."""
        self.link.pause()
        if replacing:
            self.about_to_be_replaced.emit(False)
        self._apply(label, setup, start, new_run=True)
        if replacing:
            step = self.steps.done[-1]
            step.replacing, step.experiments = True, vars(Experiments())
            self._swap_experiments(step)
            self.replaced.emit()

    def change_experiments(self, label: str, **changes: Any) -> None:
        self.steps.push(step := Step(label, self.setup, False, experiments=changes))
        self._swap_experiments(step)

    def show_experiments(self, experiments: Experiments) -> None:
        self.experiments = experiments
        self.experiments_changed.emit()

    def open(self, project: Project) -> None:
        """Undo does not reach back into the project before."""
        self.link.pause()
        self.link.edit(lambda _: project, new_run=True)
        self.link.look_at(rewound=None)
        self.jobs.cancel("sweep")
        self.show_experiments(project.experiments)
        self.steps.clear()
        self.select(None)
        self._adopt(project.setup)
        self.replaced.emit()
        self.opened.emit()

    def set_training(self, **values: Any) -> None:
        old, setup = self.setup, self.setup.with_training(**values)
        if setup.training != old.training:
            label = ", ".join(setup.training.differences_from(old.training))
            self._apply(label, setup, lambda p: p.edited(setup), whole=setup.graph != old.graph)
            if setup.graph != old.graph:
                output = ACTIVATIONS[setup.graph.layers[-1].activation].label
                self.tell(f"This loss needs probabilities, so the output is now {output}.")

    def configure(self, label: str, settings: dict[str, Any], anew: bool) -> None:
        """Apply settings by name, to this run or to one from fresh weights."""
        old, setup = self.setup, configured(self.setup, **settings)
        was_trained = self.snapshot.epoch > 0
        if anew:
            setup = replace(setup, pretrained=False)
            self.begin(label, setup, lambda _: Project.begin(setup))
        elif starts_anew(old, setup):
            self.begin(label, setup, lambda project: project.restarted(setup))
        elif setup.graph != old.graph:
            self.reshape(label, setup)
        elif (setup.physics, setup.interval) != (old.physics, old.interval):
            mark = label * (setup.physics != old.physics)
            self._apply(label, setup, lambda project: project.edited(setup, mark), whole=False)
        else:
            self.set_training(**setup.training.as_values())
        remarks = ["That began a new run."] * (was_trained and starts_anew(old, setup) and not anew)
        if setup.physics and (setup.dtype != old.dtype or (setup.equations and not old.equations)):
            remarks.append(physics_settings(setup))
        if remarks:
            self.tell(" ".join(remarks))

    def reshape(self, label: str, setup: Setup) -> None:
        """Change layers or derived inputs. Training goes on."""
        old = self.setup
        if setup.graph == old.graph and setup.preparation is old.preparation:
            return
        self._apply(label, setup, lambda project: project.edited(setup, label))
        output = ACTIVATIONS[setup.graph.layers[-1].activation]
        if setup.training.loss != old.training.loss:
            self.tell(
                f"{LOSSES[old.training.loss].label} needs probabilities, which a {output.label} "
                "output does not give, so the loss is now the mean squared error."
            )

    def set_value(
        self, parameter: Parameter, value: float | Array, gesture: object = None, label: str = ""
    ) -> None:
        """One weight or bias, or a block of them that starts there."""
        graph, values = self.setup.graph, np.atleast_2d(value)
        if not parameter.exists(graph):
            return
        if values.size == 1 and parameter.is_cut(graph):
            raise LayerscopeError("This edge is cut, so it stays at zero. Restore it first.")
        if not np.abs(values).max() <= float(np.finfo(np.float32).max):
            raise LayerscopeError("A weight or bias must lie within ±3e38.")
        room = parameter.block(graph, np.empty(graph.length, bool), values.shape).shape
        if room != values.shape:
            sizes = [" × ".join(map(str, shape)) for shape in (values.shape, room)]
            raise LayerscopeError(f"The block is {sizes[0]}, but only {sizes[1]} fit from here.")
        kind = "a block" if values.size > 1 else "a weight" if parameter.source else "a bias"
        label = label or f"Edit {kind}"
        mark, member = "" if self.steps.continues(gesture) else label, self.link.view.member
        self._apply(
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

    def _apply(
        self,
        label: str,
        setup: Setup,
        change: Callable[[Project], Project],
        *,
        whole: bool = True,
        new_run: bool = False,
        gesture: object = None,
    ) -> None:
        past = self.link.view.rewound if whole else None

        def apply(present: Project) -> Project:
            return change(present if past is None else present.rewound(past))

        if self.steps.continues(gesture):
            self.link.edit(apply, new_run)
        else:
            self.steps.push(step := Step(label, self.setup, whole, gesture))
            self.link.edit(step.parking(apply) if whole else apply, new_run)
        if whole:
            self.link.look_at(rewound=None)
        self._adopt(setup)

    def _settle_in_the_past(self) -> None:
        if (epoch := self.link.view.rewound) is not None:
            self.edit_run(f"Rewind to epoch {epoch:,}", lambda project: project)

    def _follow_view(self) -> None:
        if self.link.view.rewound is None:
            self.notices.clear("rewound")

    def _swap_experiments(self, step: Step) -> None:
        old, changes = self.experiments, step.experiments
        if "sweep" in changes:
            self.jobs.cancel("sweep")
        step.experiments = {name: getattr(old, name) for name in changes}
        self.show_experiments(replace(old, **changes))

    def _cross(self, step: Step, undoing: bool) -> None:
        self.jobs.cancel("data")
        if step.replacing:
            self.about_to_be_replaced.emit(undoing)
        setup, step.setup = step.setup, self.setup
        if step.whole:
            self.link.pause()
            self.link.edit(step.swap, new_run=True)
            self.link.look_at(rewound=None)
        else:
            self.link.edit(lambda project: project.edited(setup))
        self._adopt(setup)
        self._swap_experiments(step)
        if step.replacing:
            self.replaced.emit()

    def _adopt(self, setup: Setup) -> None:
        self.notices.clear("refusal", "mended", "done")
        old, self.setup = self.setup, setup
        self.link.look_at(member=min(self.link.view.member, setup.ensemble - 1))
        if setup.dataset is not old.dataset:
            self._note_data()
        self.setup_changed.emit()

    def _note_data(self) -> None:
        if dataset := self.setup.dataset:
            self.secrecies[dataset.table.name, len(dataset.table)] = dataset.secrecy

    def tell(self, text: str) -> None:
        """What a command did beyond what was asked."""
        self.notices.post("mended", Notice(text, mends=(("Undo", self.undo),)))

    def _show_frame(self) -> None:
        snapshot = self.snapshot
        graph, node, parameter = snapshot.setup.graph, self.selected_node, self.selected_parameter
        self.selected_node = node if node and node.exists(graph) else None
        self.selected_parameter = parameter if parameter and parameter.exists(graph) else None
        for part in (self.probe, self.viewing, self.worksheet):
            with QSignalBlocker(part):  # no view may look before all three have the new snapshot
                part.follow(snapshot)
        if self.probe.renewed:
            self.probe.columns_changed.emit()
            self.viewing.changed.emit()
        self.frame.emit()
