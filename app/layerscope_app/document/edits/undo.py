"""The undo stack. It is bounded by memory, which Qt's cannot be."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.model.dataset import Dataset
from layerscope.project.lesson_progress import LessonProgress
from layerscope.project.project import Project
from layerscope.setup.setup import Setup
from layerscope.training.checkpoints import Checkpoint

BUDGET = 500 * 2**20


@dataclass(eq=False)
class UndoEntry:
    """What lies on the other side of an edit. Undo and redo both swap it with the present."""

    label: str
    setup: Setup
    whole: bool
    """Whether the training state is swapped too, and not the settings alone."""
    gesture: object = None
    """Edits with the same gesture, such as those of one drag, are one step."""
    experiments: dict[str, Any] = field(default_factory=dict)
    """The kept runs or the sweep, if the edit changed them."""
    replacing: bool = False
    """Whether another project took this one's place."""
    lesson: LessonProgress | None = None
    """That of the replaced project."""
    project: Project | None = None
    """Only the worker's thread writes it."""

    def parking(self, change: Callable[[Project], Project]) -> Callable[[Project], Project]:
        def apply(present: Project) -> Project:
            changed = change(present)
            self.project = present.copy()
            return changed

        return apply

    def swap(self, present: Project) -> Project:
        return self.parking(lambda _: self.project or present)(present)


class UndoStack(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.done: list[UndoEntry] = []
        self.undone: list[UndoEntry] = []
        self.complete = True
        """Whether the steps still reach back to the project as it was opened."""

    def continues(self, gesture: object) -> bool:
        last = self.done[-1].gesture if self.done and not self.undone else None
        return gesture is not None and gesture is last

    def push(self, step: UndoEntry) -> None:
        self.done.append(step)
        self.undone.clear()
        total, datasets, counted = 0, set[Dataset](), set[Checkpoint]()
        for kept, old in enumerate(reversed(self.done)):
            setup = old.setup
            if old.whole:
                checkpoints = set(old.project.state.checkpoints.entries if old.project else ())
                total += _state_bytes(setup) * (1 + len(checkpoints - counted))
                counted |= checkpoints
            if setup.dataset and setup.dataset not in datasets:
                if datasets:  # the latest is in use anyway
                    total += setup.dataset.nbytes
                datasets.add(setup.dataset)
            if total > BUDGET and kept:
                del self.done[:-kept]
                self.complete = False
                break
        self.changed.emit()

    def clear(self) -> None:
        self.done.clear()
        self.complete = True
        self.undone.clear()
        self.changed.emit()

    def move(self, source: list[UndoEntry], destination: list[UndoEntry]) -> UndoEntry:
        destination.append(source.pop())
        self.changed.emit()
        return destination[-1]


def _state_bytes(setup: Setup) -> int:
    """Of the weights, the start, the best weights and the solver's state."""
    one = np.empty(1, setup.dtype)
    solver = setup.training.optimizer.empty_state(one).values()
    for_each = 3 * one.nbytes + sum(each.nbytes for each in solver)
    return for_each * setup.ensemble * setup.graph.length
