"""The rows that the mathematics is worked for, and the walk-through."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.analysis.traced_step import TracedStep
from layerscope.arrays import Array, rows_of
from layerscope.errors import LayerscopeError
from layerscope.project.project import Project
from layerscope.project.snapshot import Snapshot
from layerscope.training.examples import Examples
from layerscope_app.document.inspection.probe import Probe

SOURCES = {"probe": "probe", "batch": "coming mini-batch", "typed": "typed rows"}
_MOST_PRODUCTS = 300_000_000
_MOST_TYPED = 1000


class Worksheet(QObject):
    changed = Signal()
    walked = Signal()

    def __init__(self, snapshot: Snapshot, probe: Probe, parent: QObject) -> None:
        super().__init__(parent)
        self._snapshot, self._probe = snapshot, probe
        self._chosen = {"matrix": "probe", "backward": "probe"}
        self._typed: tuple[Array, Array] | None = None
        self.columns = False
        """Whether vectors stand as columns, as in y = f(Wᵀx + b)."""
        self.row = 0
        self.unfolded: frozenset[str] = frozenset()
        """The parts of the backward pass that are shown beside the chain."""
        self.walk: int | None = None
        """0 at the input, up to the depth at the output, and on from there back to layer 1."""

    def source(self, page: str) -> str:
        chosen = self._chosen[page]
        return "probe" if chosen == "batch" and self._snapshot.setup.dataset is None else chosen

    def choose(self, page: str, source: str) -> None:
        if source == "batch" and self._snapshot.setup.dataset is None:
            raise LayerscopeError("Without data there is no mini-batch.")
        self._chosen[page], self.row = source, 0
        self.changed.emit()

    def set_columns(self, columns: bool) -> None:
        self.columns = columns
        self.changed.emit()

    def toggle_fold(self, part: str) -> None:
        self.unfolded ^= {part}
        self.changed.emit()

    def set_row(self, row: int) -> None:
        self.row = row
        self.changed.emit()

    @property
    def typed(self) -> tuple[Array, Array]:
        """X and T as the network sees them. Until some are typed, the probe with the target 1."""
        return self._typed or (self._probe.signals.x, np.eye(1, self._snapshot.setup.graph.outputs))

    def type_rows(self, x: Array, t: Array | None) -> None:
        """Where the inputs are not scaled, the diagram shows the first row too."""
        graph = self._snapshot.setup.graph
        x = rows_of(x, graph.inputs, self._snapshot.setup.dtype, "X")
        t = (
            np.resize(self.typed[1], (len(x), graph.outputs))
            if t is None
            else rows_of(t, graph.outputs, x.dtype, "T")
        )
        if len(x) != len(t) or len(x) > _MOST_TYPED:
            raise LayerscopeError(
                f"X has {len(x):,} rows and T has {len(t):,}; they need the same, and "
                f"{_MOST_TYPED:,} at most."
            )
        self._typed, self.row = (x, t), 0
        self._chosen = dict.fromkeys(self._chosen, "typed")
        if not any(v.scaled or v.categories for v in self._probe.preparation.inputs):
            self._probe.move_all(x[0, : len(self._probe.values)].astype(float))
        self.changed.emit()

    def forget(self) -> None:
        self._chosen, self._typed, self.row = {"matrix": "probe", "backward": "probe"}, None, 0
        self.unfolded = frozenset()
        self.walk_to(None)

    def follow(self, snapshot: Snapshot) -> None:
        old, new = self._snapshot.setup.graph, snapshot.setup.graph
        self._snapshot = snapshot
        if (old.inputs, old.outputs) != (new.inputs, new.outputs):
            self._typed = None
        if self.walk is not None and (snapshot.running or new != old):
            self.walk = None

    @property
    def project(self) -> Project:
        if self._snapshot.project is None:
            raise LayerscopeError("This network is too large to follow while it trains. Pause it.")
        return self._snapshot.project

    def traced_step(self, source: str) -> TracedStep:
        network, setup = self._snapshot.model.network, self._snapshot.setup
        if source == "batch":
            trainer = self.project.trainer
            _check_size(network.graph.length, trainer.batch_size)
            examples, noise = trainer.coming_batch()
            return TracedStep.of(
                network,
                examples,
                setup.training,
                noise,
                trainer.add_extra,
                self.project.state.solver,
            )
        rows = self.typed if source == "typed" else (self._probe.signals.x, self.probe_target())
        _check_size(network.graph.length, len(rows[0]))
        examples = Examples.checked(rows, network, "typed")
        if setup.training.loss == "cross-entropy":
            examples.check_probabilities(network.layers[-1].activation)
        return TracedStep.of(network, examples, setup.training)

    def walk_to(self, stage: int | None) -> None:
        last = 2 * len(self._snapshot.setup.graph.layers)
        self.walk = stage if stage is not None and 0 <= stage <= last else None
        self.walked.emit()

    def probe_target(self) -> Array:
        dataset, row = self._snapshot.setup.dataset, self._probe.row
        if dataset is None or row is None:
            return self.typed[1][:1]
        return dataset.preparation.encode_targets(dataset.raw_targets(np.array([row])))


def _check_size(parameters: int, rows: int) -> None:
    if parameters * (rows + 40) > _MOST_PRODUCTS or rows > 20_000:
        raise LayerscopeError(
            "That is too much to work out here. Take fewer rows, or a smaller network."
        )
