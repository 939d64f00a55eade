"""The one input that all views share, and what the network on screen makes of it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, Signal

from layerscope.analysis.importance import Importance
from layerscope.analysis.response import Response, respond
from layerscope.arrays import Array
from layerscope.model.preparation import Preparation
from layerscope.model.variable import Variable
from layerscope.network.network import Signals
from layerscope.project.snapshot import Snapshot
from layerscope_app.words import decimals_for


class Probe(QObject):
    moved = Signal()
    columns_changed = Signal()
    """The data, the inputs or the plotted axes are new."""

    def __init__(self, snapshot: Snapshot, parent: QObject) -> None:
        super().__init__(parent)
        self._snapshot = snapshot
        self._signals: Signals | None = None
        self._response: Response | None = None
        self.renewed = False
        """Whether the latest snapshot brought other columns or rows."""
        self.values: Array = np.empty(0)
        self.axes: tuple[int, ...] = ()
        self._axes_chosen = False
        self.row: int | None = None
        self._among: Array | None = None
        self._start_afresh()

    @property
    def preparation(self) -> Preparation:
        return self._snapshot.model.preparation

    @property
    def signals(self) -> Signals:
        if self._signals is None:
            self._signals = self._snapshot.model.signals(self.values[None])
        return self._signals

    @property
    def prediction(self) -> Array:
        """The shown member's targets in their own units, or each class's probability."""
        found: Array = self.preparation.decode(self.signals.output)[0]
        return found

    @property
    def mean_prediction(self) -> Array:
        if self._snapshot.setup.ensemble == 1:
            return self.prediction
        found: Array = self._snapshot.predictor.mean_for(self.signals.x)[0]
        return found

    @property
    def spread(self) -> Array:
        """The standard deviation of an ensemble's predictions."""
        found: Array = self._snapshot.predictor.each_for(self.signals.x).std(0, ddof=1)[0]
        return found

    @property
    def spans(self) -> list[tuple[float, float]]:
        return self._snapshot.setup.spans

    @property
    def response(self) -> Response:
        if self._response is None:
            self._response = respond(
                self._snapshot.predictor,
                self._snapshot.view.member,
                self.values,
                self.axes,
                self.spans,
            )
        return self._response

    @property
    def axes_are_free(self) -> bool:
        """Whether there is a choice of axes, and the user has not made it."""
        return len(self.values) > 2 and not self._axes_chosen

    @property
    def pickable(self) -> Array:
        """The rows that the arrows step through."""
        dataset = self._snapshot.setup.dataset
        if self._among is not None:
            return self._among
        return dataset.open_rows if dataset else np.arange(0)

    def follow(self, snapshot: Snapshot) -> None:
        old, self._snapshot = self._snapshot.setup, snapshot
        self._signals = self._response = None
        new = snapshot.setup
        same_columns = old.preparation.shares_columns_with(new.preparation)
        self.renewed = not same_columns or old.dataset is not new.dataset
        self.renewed |= old.physics != new.physics and old.spans != new.spans
        if not self.renewed:
            return
        if _identity(old.preparation) == _identity(self.preparation):
            self.row = self._among = None
            self.values = self.values.clip(*np.array(self.spans).T)
        else:
            self._start_afresh()

    def move(self, changes: dict[int, float], snap: bool = False) -> None:
        """`snap` rounds a dragged value to the digits that its field shows."""
        values = self.values.copy()
        for index, value in changes.items():
            variable = self.preparation.inputs[index]
            snapped = snap or variable.categories is not None
            values[index] = _snapped(variable, value) if snapped else value
        self.move_all(values)

    def restart(self) -> None:
        self._start_afresh()
        self._signals = self._response = None
        self.columns_changed.emit()
        self.moved.emit()

    def move_all(self, values: Array) -> None:
        self.row = self._among = None
        self._go_to(values)

    def pick(self, row: int, among: Array | None = None) -> None:
        self.row, self._among = row, among
        self._go_to(self._row_values(row))

    def put_back(self, values: Sequence[float], row: int | None) -> None:
        """Where it was saved, as far as that fits the project."""
        dataset = self._snapshot.setup.dataset
        if row is not None and dataset and row in dataset.open_rows:
            self.pick(row)
        elif len(values) == len(self.values):
            self.move(dict(enumerate(values)))

    def pick_next(self, direction: int) -> None:
        rows = self.pickable
        if len(rows):
            here = -(direction > 0) if self.row is None else int(np.searchsorted(rows, self.row))
            self.pick(int(rows[(here + direction) % len(rows)]), self._among)

    def set_axis(self, position: int, index: int) -> None:
        axes = list(self.axes)
        if index in axes:
            axes[axes.index(index)] = axes[position]
        axes[position] = index
        self._axes_chosen = True
        self._show_axes(axes)

    def propose_axes(self, importance: Importance) -> None:
        """The two inputs that matter most, unless they lead the present ones only by chance."""
        best = importance.inputs[:2]
        present = [each for each in importance.inputs if each.index in self.axes]
        if any(new.value - new.spread > old.value for new, old in zip(best, present, strict=True)):
            self._show_axes([each.index for each in best])

    def _show_axes(self, axes: list[int]) -> None:
        self.axes, self._response = tuple(axes), None
        self.columns_changed.emit()
        self.moved.emit()

    def _go_to(self, values: Array) -> None:
        if np.delete(values != self.values, self.axes).any():
            self._response = None
        self.values, self._signals = values, None
        self.moved.emit()

    def _start_afresh(self) -> None:
        inputs = self.preparation.inputs
        telling = sorted(
            range(len(inputs)),
            key=lambda i: (inputs[i].categories is not None, inputs[i].low == inputs[i].high),
        )
        self.axes, self._axes_chosen = tuple(telling[:2]), False
        if side := self.preparation.picture_side:  # the corners are blank
            self.axes = side * (side // 2) + side // 2, side * (side // 3) + side // 2
        self.values = np.array([_snapped(variable, variable.typical) for variable in inputs])
        for axis, start in zip(self.axes, (0.9, 0.7), strict=False):
            variable = inputs[axis]
            if (
                not (variable.scaled or side)
                and variable.categories is None
                and variable.low < 0 < variable.high
            ):
                self.values[axis] = min(start, variable.high)  # at zero every term would vanish
        self.row = self._among = None
        dataset = self._snapshot.setup.dataset
        if dataset and not (dataset.sample and dataset.sample.toy):  # the mean scales to all zeros
            self.row = int(dataset.rows["train"][0])
            self.values = self._row_values(self.row)

    def _row_values(self, row: int) -> Array:
        dataset = self._snapshot.setup.dataset
        assert dataset is not None
        values = dataset.raw_inputs(np.array([row]))[0]
        return np.where(np.isnan(values), self.preparation.typical, values)


def _snapped(variable: Variable, value: float) -> float:
    low, high = variable.span
    rounded = round(value, 0 if variable.categories else decimals_for(high - low))
    return value if variable.log and rounded <= 0 else rounded


def _identity(preparation: Preparation) -> list[object]:
    return [(variable.name, variable.categories) for variable in preparation.inputs]
