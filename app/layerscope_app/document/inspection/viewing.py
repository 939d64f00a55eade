"""How the network is shown, and the numbers that follow from that choice. None of it is undone."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.analysis.backward import (
    Pass,
    backpropagate,
    random_signals,
    second_look,
    training_sample,
)
from layerscope.analysis.health import (
    Finding,
    InactiveNodes,
    diagnose,
    gradient_sizes,
    inactive_nodes,
)
from layerscope.analysis.quantities import QUANTITIES, by_activity, carried
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.network.network import Network, Signals
from layerscope.project.snapshot import Snapshot
from layerscope.settings import Settings, Spec, setting
from layerscope.training.examples import Examples
from layerscope.training.history import History
from layerscope_app.document.inspection.probe import Probe
from layerscope_app.document.inspection.staging import Staging
from layerscope_app.plot_table import (
    CURVES,
    LESSON_FIGURE,
    MATHEMATICS,
    PLOTS,
    offered_plot,
    plots_at,
)

VIEWS = {name: entry.title for name, entry in plots_at("diagram").items()}
PANELS = {"forward": "Forward", "matrix": "Matrix form", "backward": "Backward", "health": "Health"}
_MOST_PARAMETERS_TO_CHECK = 2_000_000
_HISTORY_SECONDS = 0.004
"""Seconds to spend on earlier epochs' gradients before returning to the event loop."""


@dataclass(frozen=True)
class Choices(Settings):
    view: str = setting(
        "neurons", Spec("View", "Three pictures of the same network.", choices=VIEWS)
    )
    panel: str = setting(
        "forward", Spec("Panel", "The mathematics behind the picture.", choices=PANELS)
    )
    edges: str = setting(
        "weight", Spec("Edges", "What the edges' colours and widths show.", choices=QUANTITIES)
    )
    threshold: float = setting(
        0.0, Spec("Hide edges below", "Weaker edges are counted, but not drawn.", least=0)
    )
    sort: bool = setting(
        False,
        Spec("Sort by activity", "Put the hidden nodes with the largest mean |y| on top.", bool),
    )
    spread: bool = setting(
        False,
        Spec(
            "Spread between seeds",
            "Shows how far the members disagree, in the curve plot and in predictions. It is no "
            "error bar: members can agree and all be wrong. For that, see the interval.",
            bool,
        ),
    )
    bias_node: bool = setting(
        False, Spec("Bias as a weight", "Draw each bias as an edge from a fixed input of 1.", bool)
    )


class Viewing(QObject):
    changed = Signal()
    centre_changed = Signal()
    plot_requested = Signal(str)
    """The name of an output plot or of training curves, whose tab should come to the front."""

    def __init__(self, snapshot: Snapshot, probe: Probe, staging: Staging, parent: QObject) -> None:
        super().__init__(parent)
        self.choices = Choices()
        self.centre: str | None = None
        """The plot or panel that has the centre, if the diagram has not."""
        self._snapshot, self._probe, self._staging = snapshot, probe, staging
        self._sample: Examples | None = None
        self._pass: Pass | None = None
        self._inactive: InactiveNodes | None = None
        self._findings: list[Finding] | None = None
        self._sizes: dict[int, tuple[Array, Array]] = {}
        """By epoch, a checkpoint's parameters and the gradient's sizes there."""
        self.gradients_pending = False
        self._orders: dict[int, Array] | None = None

    def choose(self, **changes: Any) -> None:
        if changes.get("edges") == "gradient" and self._snapshot.setup.dataset is None:
            raise LayerscopeError("A gradient needs data. Choose some first.")
        if "edges" in changes:
            changes.setdefault("threshold", 0)  # it was in the units of another quantity
        if (choices := replace(self.choices, **changes)) != self.choices:
            self.choices, self._orders = choices, None
            self.changed.emit()

    def show_plot(self, name: str) -> None:
        """Bring any plot of the table to the front of its place."""
        place = offered_plot(name, self._snapshot.setup).place
        if place == "diagram":
            self.choose(view=name)
            self.put_in_centre(None)
        elif place == "centre":
            self.put_in_centre(name)
        else:
            self.plot_requested.emit(name)

    def give_centre_to(self, name: str) -> None:
        """Any plot or panel by its name, or "diagram", "output", "mathematics" or "figure"."""
        name = {"diagram": self.choices.view, "output": "map"}.get(name, name)
        if name in PANELS:
            self.choose(panel=name)
            name = MATHEMATICS
        if name in (CURVES, MATHEMATICS, LESSON_FIGURE):
            self.put_in_centre(name)
            return
        self.show_plot(name)
        if (place := PLOTS[name].place) in ("output", "curves"):
            self.put_in_centre(CURVES if place == "curves" else name)

    def put_in_centre(self, name: str | None) -> None:
        if name != self.centre:
            self.centre = name
            self.centre_changed.emit()

    def toggle_centre(self, name: str) -> None:
        self.put_in_centre(None if self.centre == name else name)

    def follow(self, snapshot: Snapshot) -> None:
        old, member = self._snapshot.setup, self._snapshot.view.member
        self._snapshot, self._pass = snapshot, None
        if snapshot.setup is not old or snapshot.view.member != member:
            self._sample, self._sizes = None, {}
        if snapshot.setup is not old or not snapshot.running:  # nodes hold still during training
            self._orders = self._inactive = None
        self._findings = None
        if snapshot.setup.dataset is None and self.choices.edges == "gradient":
            self.choose(edges="weight")

    @property
    def training_pass(self) -> Pass | None:
        """Forward and backward over the training rows, or a fixed sample, without dropout."""
        setup, network = self._snapshot.setup, self._snapshot.model.network
        if self._pass is None and setup.dataset:
            self._sample = self._sample or training_sample(setup.dataset, network, setup.training)
            self._pass = backpropagate(network, self._sample, setup.training)
        return self._pass

    @property
    def findings(self) -> list[Finding]:
        snapshot, rows = self._snapshot, self.training_pass
        if self._findings is None:
            setup, history = snapshot.setup, History() if snapshot.kept_epoch else snapshot.history
            self._findings = diagnose(setup.graph, setup.training, history, rows)
            self._inactive = self._inactive if self.checks_health else None
        return self._findings

    @property
    def inactive(self) -> InactiveNodes | None:
        setup = self._snapshot.setup
        if not (self.choices.panel == "health" or (self.checks_health and setup.dataset)):
            return None
        if self._inactive is None and (self.checks_health or self._findings is not None):
            signals = self.sampled_signals
            self._inactive = found = inactive_nodes(setup.graph, signals)
            suspects = any(marks.any() for marks in found.dead.values())
            if suspects and self.checks_health and len(signals.x) != setup.train_rows:
                closer = second_look(self._snapshot.model, setup.dataset)
                for layer, marks in inactive_nodes(setup.graph, closer).dead.items():
                    found.dead[layer] &= marks
        return self._inactive

    @property
    def sampled_signals(self) -> Signals:
        """Over the training pass, or without data over random inputs."""
        rows = self.training_pass
        return rows.signals if rows else random_signals(self._snapshot.model)

    @property
    def checks_health(self) -> bool:
        """Whether health is checked automatically: only while paused, for small networks."""
        return (
            not self._snapshot.running
            and self._snapshot.setup.graph.length < _MOST_PARAMETERS_TO_CHECK
        )

    def gradient_history(self) -> tuple[Array, Array]:
        """Epochs, and each layer's gradient length then. Each call adds some checkpoints."""
        snapshot, now = self._snapshot, self.training_pass
        assert now is not None
        checkpoints, until = snapshot.checkpoints, time.perf_counter() + _HISTORY_SECONDS
        parameters_at = {
            c.epoch: c.state.parameters
            for c in checkpoints.spread_out()
            if c.epoch < snapshot.epoch
        }
        self._sizes = {
            e: each for e, each in self._sizes.items() if parameters_at.get(e) is each[0]
        }
        for epoch in parameters_at.keys() - self._sizes.keys():
            if time.perf_counter() < until:
                network = Network.around(snapshot.setup.graph, parameters_at[epoch]).member(
                    snapshot.view.member
                )
                self._sizes[epoch] = (
                    parameters_at[epoch],
                    gradient_sizes(backpropagate(network, now.examples, snapshot.setup.training)),
                )
        self.gradients_pending = len(self._sizes) < len(parameters_at)
        epochs = sorted(self._sizes)
        return np.array([*epochs, snapshot.epoch]), np.array(
            [*(self._sizes[e][1] for e in epochs), gradient_sizes(now)]
        )

    @property
    def edges(self) -> str:
        """What the edges show: the choice, or the weights while that is concealed."""
        concealed, chosen = self._staging.concealed, self.choices.edges
        unknown = {"signal": concealed.output, "gradient": concealed.gradients}
        return "weight" if unknown.get(chosen) else chosen

    @property
    def edge_values(self) -> list[Array]:
        """For each layer, a value for every weight, and then a row for the biases."""
        network, shown = self._snapshot.model.network, self.edges
        if shown == "signal":
            return carried(network, self._probe.signals)
        if shown == "gradient" and self.training_pass:
            return network.graph.blocks(self.training_pass.gradient.parameters)
        flat = (
            network.parameters - self._snapshot.start if shown == "change" else network.parameters
        )
        return network.graph.blocks(flat)

    @property
    def orders(self) -> dict[int, Array]:
        if self._orders is None:
            network, self._orders = self._snapshot.model.network, {}
            if self.choices.sort:
                rows = self.training_pass
                signals = rows.signals if rows else self._probe.signals
                self._orders = by_activity(network, signals)
        return self._orders
