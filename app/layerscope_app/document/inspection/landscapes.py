"""The landscape of the run on screen. Jobs fill it in, and it is made anew as the run moves on."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from layerscope.analysis.node_sum import Parameter
from layerscope.arrays import Array
from layerscope.experiments.kept_runs import KeptRun
from layerscope.experiments.landscape import Landscape, TrainingCost, WeightPlane
from layerscope.progress import Progress, unwatched
from layerscope.project.snapshot import Snapshot
from layerscope.training.checkpoints import Checkpoints
from layerscope_app.document.document import Document

_TOPIC = "landscape"
_SIDE_WHILE_TRAINING, _REST = 33, 400
_SHARES_THE_PLANE = 0.8
_LEAST_REACH = 1.5
"""How far the plane of two weights reaches to either side of them."""


def trained_parameters(snapshot: Snapshot) -> Array:
    """Of the member on screen with every node on, since training knows of none that is off."""
    return snapshot.intact.member(snapshot.view.member).network.parameters.astype(np.float64)


@dataclass(frozen=True)
class Request:
    """What a landscape is made from."""

    snapshot: Snapshot
    weights: tuple[Parameter, Parameter] | None
    """None for the plane of the path."""
    kept: tuple[KeptRun, ...]

    @property
    def theta(self) -> Array:
        return trained_parameters(self.snapshot)

    def path(self) -> Array:
        """The whole run, also while an earlier epoch is looked at."""
        snapshot = self.snapshot
        past = _path(snapshot.checkpoints, snapshot.view.member) or [snapshot.start]
        return np.array(past if snapshot.view.rewound is not None else [*past, self.theta], float)


@dataclass(frozen=True)
class Picture:
    request: Request
    landscape: Landscape
    path: Array
    share: float
    """Of the path, that lies in the plane."""
    kept: dict[str, Array]
    """The paths of the kept runs that share the plane."""


class Landscapes(QObject):
    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.shown: Picture | None = None
        self._coming: Picture | None = None
        self._weights: tuple[Parameter, Parameter] | None = None
        self._wanted = False
        self._rest = QTimer(self, singleShot=True, interval=_REST)
        self._rest.timeout.connect(self._go_on)

    def follow(self, weights: tuple[Parameter, Parameter] | None) -> None:
        """Keep the landscape up to date, along these weights or else on the plane of the path."""
        self._wanted, self._weights = True, weights
        if (
            self.shown
            and self.shown.request.snapshot.setup.graph != self._request.snapshot.setup.graph
        ):
            self.shown = None
        self._go_on()

    def stop(self) -> None:
        self._wanted = False
        self._document.jobs.cancel(_TOPIC)

    def fill_at_once(self) -> None:
        self._document.jobs.cancel(_TOPIC)
        picture = self._coming if self._is_current(self._coming) else None
        while picture is None or not picture.landscape.finished:
            picture = _further(picture, self._request, None, unwatched)
        self.shown = self._coming = picture
        self.changed.emit()

    @property
    def _request(self) -> Request:
        return Request(self._document.snapshot, self._weights, self._document.experiments.runs)

    def _go_on(self) -> None:
        document, coming = self._document, self._coming
        busy = any(job.topic == _TOPIC and not job.cancelled for job in document.jobs.pending)
        if busy or not self._wanted or not document.snapshot.setup.trainable:
            return
        if self._is_current(coming):
            if coming and coming.landscape.finished:
                return
        elif not (document.snapshot.running and coming and self._same_question(coming)):
            coming = None
        elif _is_enough(coming):
            if self._rest.isActive():
                return
            coming = None
        before = (
            self.shown.landscape.plane if self.shown and not self.shown.request.weights else None
        )
        document.jobs.start(
            _TOPIC, "", partial(_further, coming, self._request, before), self._take
        )

    def _take(self, picture: Picture) -> None:
        self._coming, shown = picture, self.shown
        # While the same question is only refreshed, a coarse grid would flicker in.
        first = shown is None or not self._same_question(shown)
        if picture.landscape.side and self._same_question(picture):
            coarser = shown is not None and picture.landscape.side < shown.landscape.side
            if first or not coarser or _is_enough(picture):
                self.shown = picture
                self._rest.start()
                self.changed.emit()
        self._go_on()

    def _same_question(self, picture: Picture) -> bool:
        old, new = picture.request, self._request
        was, now = old.snapshot, new.snapshot
        return (old.weights, old.kept, was.view.member) == (
            new.weights,
            new.kept,
            now.view.member,
        ) and was.setup is now.setup

    def _is_current(self, picture: Picture | None) -> bool:
        if picture is None or not self._same_question(picture):
            return False
        old, new, landscape = picture.request, self._request, picture.landscape
        if old.snapshot.checkpoints is not new.snapshot.checkpoints:
            return False
        if new.weights is None:
            return new.snapshot.view.rewound is not None or np.array_equal(old.theta, new.theta)
        held = ~landscape.plane.basis.any(0)
        return np.array_equal(old.theta[held], new.theta[held]) and landscape.holds(
            landscape.plane.flatten(new.theta)
        )


def _is_enough(picture: Picture) -> bool:
    return picture.landscape.finished or picture.landscape.side >= _SIDE_WHILE_TRAINING


def _path(checkpoints: Checkpoints, member: int) -> list[Array]:
    return [np.atleast_2d(each.state.parameters)[member] for each in checkpoints.entries]


def _further(
    picture: Picture | None, request: Request, before: WeightPlane | None, progress: Progress
) -> Picture:
    picture = picture or _begun(request, before)
    return replace(picture, landscape=picture.landscape.filled_further(progress))


def _begun(request: Request, before: WeightPlane | None) -> Picture:
    snapshot, theta, path = request.snapshot, request.theta, request.path()
    graph = snapshot.setup.graph
    if request.weights:
        plane = WeightPlane.of_weights(theta, *(each.place(graph) for each in request.weights))
        end, around = theta, plane.flatten(theta) + _LEAST_REACH * np.array([[-1], [1]])
    else:
        plane = WeightPlane.of_path(path, before)
        end, around = plane.origin, np.zeros((1, 2))
    kept = {}
    for run in request.kept:
        if run.setup.graph == graph:
            own = np.array(
                [*_path(run.state.checkpoints, 0), np.atleast_2d(run.state.parameters)[0]]
            )
            if plane.share_of(own, end) >= _SHARES_THE_PLANE:
                kept[run.name] = plane.flatten(own)
    flat = plane.flatten(path)
    solver = snapshot.project.state.solver if snapshot.project else None
    cost = TrainingCost(snapshot.setup, theta, solver, snapshot.constants)
    landscape = Landscape.around(cost, plane, np.vstack([flat, around, *kept.values()]))
    return Picture(request, landscape, flat, plane.share_of(path, end), kept)
