"""The project at one moment, as the window shows it."""

from dataclasses import dataclass, replace

import numpy as np

from layerscope.analysis.node_sum import NodeRef
from layerscope.arrays import Array
from layerscope.model.model import Model
from layerscope.network.ablation import ablated
from layerscope.network.graph import Graph
from layerscope.project.project import Project
from layerscope.setup.setup import Setup
from layerscope.training.checkpoints import Checkpoints
from layerscope.training.history import History

_COPIED_WHOLE = 100_000


@dataclass(frozen=True)
class View:
    """Which network of a run is looked at. It changes nothing."""

    member: int = 0
    rewound: int | None = None
    """The epoch of a checkpoint."""
    off: frozenset[NodeRef] = frozenset()
    """The member's hidden nodes that are switched off."""


def is_hidden(node: NodeRef, graph: Graph) -> bool:
    return node.layer in graph.ids[1:-1] and node.exists(graph)


@dataclass(frozen=True)
class Activity:
    """What the worker is doing."""

    revision: int = 0
    """How many messages it had handled."""
    running: bool = False
    masks: list[Array | None] | None = None
    """The dropout masks of the last batch's first row, when training goes a batch at a time."""
    stopped: str | None = None
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class Snapshot(Activity):
    """Nothing in it changes afterwards."""

    setup: Setup
    view: View
    predictor: Model
    """With all the members of an ensemble, and without the nodes that are switched off."""
    intact: Model
    """The predictor with every node on: for the test score, and for whatever goes into a file."""
    model: Model
    """The member that is looked at."""
    start: Array
    """The parameters that this member started from."""
    all_starts: Array
    """Those of every member."""
    project: Project | None
    """This member with its solver's state, unless the network is large and training."""
    run: Project | None
    """Likewise, with all the members."""
    constants: Array
    """The unknown constants' values; in an ensemble, the mean."""
    history: History
    whole_history: History
    """It goes on past a rewound epoch, as the checkpoints do."""
    checkpoints: Checkpoints
    row: int
    best_epoch: int | None
    kept_epoch: int | None
    edited: bool

    @classmethod
    def of(cls, live: Project, view: View, activity: Activity, hurried: bool = False) -> "Snapshot":
        off = frozenset(node for node in view.off if is_hidden(node, live.setup.graph))
        view = replace(view, member=min(view.member, live.setup.ensemble - 1), off=off)
        light = hurried and live.state.parameters.size > _COPIED_WHOLE
        if view.rewound is not None:
            shown = live.rewound(view.rewound)
        else:
            shown = live if light else live.copy()
        state, model = shown.state, shown.model
        predictor = intact = (
            replace(model, network=model.network.copy()) if shown is live else model
        )
        if off:
            nodes = [(node.layer, node.node) for node in off]
            predictor = replace(intact, network=ablated(intact.network, nodes, view.member))
        member = shown.member(view.member)
        return cls(
            **vars(activity),
            setup=live.setup,
            view=view,
            predictor=predictor,
            intact=intact,
            model=predictor.member(view.member),
            start=member.start,
            all_starts=live.start,
            project=None if shown is live else member,
            run=None if shown is live else shown,
            constants=np.array(list(shown.constants.values())),
            history=state.history.copy(),
            whole_history=live.state.history.copy(),
            checkpoints=live.state.checkpoints,
            row=state.row,
            best_epoch=state.best_epoch,
            kept_epoch=state.kept_epoch,
            edited=state.edited,
        )

    @property
    def epoch(self) -> int:
        return len(self.history)
