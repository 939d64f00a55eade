"""The lesson under way: which step it is at, and what its steps do to the document."""

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.analysis.node_sum import NodeRef, Parameter, source_of
from layerscope.errors import LayerscopeError
from layerscope.project.project import Project
from layerscope.setup.description import differing
from layerscope.setup.options import configured
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring

if TYPE_CHECKING:
    from layerscope.lessons.contents import Action, LessonStep, Show
    from layerscope.lessons.lesson import Lesson


class LessonPlayer(QObject):
    changed = Signal()
    slid = Signal(list)
    """A step moves its figure's sliders."""

    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__(document)
        self._document, self._scoring = document, scoring
        self.lesson: Lesson | None = None
        self.place = 0
        self._acted = -1
        self.figure = "none"
        self.sliders: dict[str, float] = {}
        """The figures' sliders by name. They outlive the figures, which a new theme rebuilds."""
        self._waiting: list[Callable[[], None]] = []
        document.frame.connect(self._go_on)
        document.replaced.connect(self.close)

    @property
    def step(self) -> "LessonStep":
        assert self.lesson is not None
        return self.lesson.contents.step[self.place]

    def open(self, lesson: "Lesson") -> None:
        """Undo leads back to the project before."""
        document = self._document
        self._begin(lesson.prepared(), replacing=True)
        document.worksheet.forget()
        document.viewing.choose(
            view="neurons", panel="forward", edges="weight", bias_node=False, sort=False
        )
        document.select(None)
        self._then(document.probe.restart)
        self.lesson, self.sliders, self._acted = lesson, {}, -1
        self.go_to(0)

    def close(self) -> None:
        self.lesson, self.figure, self._waiting = None, "none", []
        self.changed.emit()

    def go_to(self, place: int) -> None:
        """Going back shows what the steps up to there asked for."""
        assert self.lesson is not None
        steps = self.lesson.contents.step[: place + 1]
        self.place = place
        self.figure = next((s.show.figure for s in reversed(steps) if s.show.figure), "none")
        self.changed.emit()  # first, since a new figure takes the tab that `plot` may ask for
        self._then(lambda: self._show(self.step.show))

    def act(self) -> None:
        action, document = self.step.action, self._document
        if not (action and self.lesson):
            return
        with document.notices.refusing():
            if action.project:
                self._begin(self.lesson.prepared(action.project))
            else:
                self._catch_up(self.lesson, action)
            self._acted = self.place
            if action.set or action.restart:
                document.configure("Lesson step", action.set or {}, action.restart)
            self._then(lambda: self._finish(action))

    def _catch_up(self, lesson: "Lesson", action: "Action") -> None:
        """A step's claims rest on the settings of those before it, which may have been skipped."""
        passed = lesson.contents.step[self._acted + 1 : self.place]
        if self.place < self._acted or any(
            s.action and (s.action.set or s.action.project) for s in passed
        ):
            wanted = next(islice(lesson.settings_by_step(), self.place, None))
            if differing([wanted.setup, configured(self._document.setup, **action.set or {})]):
                self._begin(wanted)

    def _begin(self, project: Project, replacing: bool = False) -> None:
        self._document.jobs.cancel("data")
        self._document.begin("Lesson", project.setup, lambda _: project, replacing)

    def _then(self, work: Callable[[], None]) -> None:
        """Run `work` once the window shows the edits made so far."""
        self._waiting.append(work)
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting and self._document.connection.settled:
            with self._document.notices.refusing():
                self._waiting.pop(0)()

    def _show(self, show: "Show") -> None:
        document, graph = self._document, self._document.snapshot.setup.graph
        names = ("view", "panel", "edges", "bias_node")
        document.viewing.choose(
            **{n: value for n in names if (value := getattr(show, n)) is not None}
        )
        if show.panel == "backward" and document.setup.dataset:
            document.worksheet.choose("backward", "batch")
        if show.x:
            document.worksheet.type_rows(
                np.array(show.x, object), np.array(show.t, object) if show.t else None
            )
        if show.node:
            layer, number = show.node
            node = NodeRef(graph.ids[min(layer, len(graph.layers))], max(0, number - 1))
            edge = None
            if show.edge and layer and show.edge <= graph.fan_ins[graph.index(node.layer)]:
                edge = Parameter(node, source_of(graph, graph.index(node.layer), show.edge - 1))
            if node.exists(graph):
                document.select(node, edge)
        if show.plot is not None:
            document.viewing.show_plot(show.plot)

    def _finish(self, action: "Action") -> None:
        document = self._document
        if action.value is not None and document.selected_node:
            document.set_value(
                document.selected_parameter or Parameter(document.selected_node), action.value
            )
        if action.probe:
            if (
                len(action.probe) != len(document.probe.values)
                or not np.isfinite(action.probe).all()
            ):
                raise LayerscopeError("This step's probe does not fit the network's inputs.")
            document.probe.move(dict(enumerate(action.probe)))
        if action.sliders:
            self.slid.emit(action.sliders)
        if action.walk:
            document.worksheet.walk_to(action.walk)
        for _ in range(action.steps):
            document.connection.step()
        if action.epochs:
            document.connection.play(action.epochs)
        if action.test:
            self._scoring.reveal_test()
