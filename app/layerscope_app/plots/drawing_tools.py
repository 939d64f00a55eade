"""Adding, moving and removing rows with the pointer, on the map or the curve."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from layerscope.analysis.points import plotted_points
from layerscope.model import drawing
from layerscope.model.dataset import Dataset
from layerscope.model.variable import Variable
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox, NumberBox
from layerscope_app.controls.widgets import Slot, button, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.edits import drawing_edits
from layerscope_app.plots.plot import Plot
from layerscope_app.theme.look import look
from layerscope_app.words import decimals_for, pretty

_REMOVE = "remove"
_MILLISECONDS_A_MOVE = 15


class DrawingTools(Slot):
    """The line of tools, which `toggle` shows and hides."""

    def __init__(self, document: Document, plot: Plot) -> None:
        super().__init__()
        self._document, self._plot = document, plot
        tip = (
            "Add, move and remove points by hand, even while the network trains. New points are "
            "training rows. Test rows, and the table's own file, stay as they are."
        )
        self.toggle = button("Draw", tip, lambda: self._switch(not self.active), "quiet")
        height = look.px(16)
        self.toggle.setStyleSheet(
            f"min-height: {height}px; max-height: {height}px; font-size: {look.px(12)}px;"
            "font-weight: 600;"
        )
        self.active = False
        self._tool, self._value = "0", 0.0
        self._built: object = None
        self._gesture = object()
        self._held: int | None = None
        self._place = 0.0, 0.0
        self._dataset: Dataset | None = None
        """As the gesture last left it. Its row numbers mean nothing in any other."""
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS_A_MOVE)
        self._timer.timeout.connect(self._drag)
        self.hide()
        document.replaced.connect(self._put_away)

    def _put_away(self) -> None:
        self._switch(False)

    def follow_data(self) -> None:
        setup = self._document.snapshot.setup
        possible = setup.dataset is not None and drawing.can_draw(setup.dataset)
        self.toggle.setVisible(possible)
        self._switch(self.active and possible)

    def point(self, x: float, y: float, pressed: bool) -> None:
        """Moves come faster than frames, so only the latest of each few is carried out."""
        if pressed and self._timer.isActive():
            self._drag()
        self._place = x, y
        if pressed:
            self._press()
        elif not self._timer.isActive():
            self._timer.start()

    def _switch(self, active: bool) -> None:
        self.active = active
        self.toggle.setText("Done" if active else "Draw")
        preparation = self._document.probe.preparation
        if active and preparation is not self._built:
            self._built = preparation
            self._build()
        self.setVisible(active)

    def _build(self) -> None:
        document, preparation = self._document, self._document.probe.preparation
        target = preparation.targets[0]
        self._tool, self._value = "0", _rounded(target, target.high)
        tools = {str(k): f"Add {name}" for k, name in enumerate(target.labels or ["a point"])}
        spec = Spec(
            "Drawing tool",
            "What a click does. While adding, drag any point to move it.",
            choices=tools | {_REMOVE: "Remove points"},
        )
        items: list[QWidget] = [
            ChoiceBox(document, spec, lambda: self._tool, lambda to: setattr(self, "_tool", to))
        ]
        if len(preparation.inputs) == 2 and not preparation.classes:
            spec = Spec("New value", "The target of the points that you add.")
            step = 10.0 ** (1 - decimals_for(target.span[1] - target.span[0]))
            value = NumberBox(
                document, spec, lambda: self._value, lambda to: setattr(self, "_value", to), step
            )
            items += [label(f"{pretty(target.name)[:10]} =", "muted"), value]
        tip = "Start a drawing of your own. One point of each class stays, as training needs it."
        items.append(button("Clear", tip, lambda: drawing_edits.clear(document)))
        self.fill(row(*items, spacing=4))
        self.setMaximumWidth(look.px(380))

    def _press(self) -> None:
        self._gesture, self._held = object(), None
        self._dataset = dataset = self._document.setup.dataset
        if dataset is None or not dataset.preparation.shares_columns_with(
            self._document.probe.preparation
        ):
            self._dataset = None
        elif self._tool == _REMOVE:
            self._drag()
        elif (near := self._row_under_pointer(dataset)) is not None:
            self._held = near
        else:
            inputs, target = self._under_pointer(dataset)
            if target is None:
                target = int(self._tool) if dataset.preparation.classes else self._value
            with self._document.notices.refusing():
                self._apply("Add a point", drawing.with_row_added(dataset, inputs, target))
                self._held = len(dataset.table)

    def _drag(self) -> None:
        self._timer.stop()
        dataset = self._dataset
        if dataset is None or dataset is not self._document.setup.dataset:
            return
        with self._document.notices.refusing():
            if self._held is not None:
                moved = drawing.with_row_moved(dataset, self._held, *self._under_pointer(dataset))
                self._apply("Move a point", moved)
            elif self._tool == _REMOVE and (near := self._row_under_pointer(dataset)) is not None:
                self._apply("Remove points", drawing.with_row_removed(dataset, near))

    def _apply(self, label: str, dataset: Dataset) -> None:
        drawing_edits.redraw(self._document, label, dataset, self._gesture)
        self._dataset = dataset

    def _row_under_pointer(self, dataset: Dataset) -> int | None:
        points = plotted_points(dataset, self._document.probe.axes, 0)
        near = self._plot.nearest(points.x, points.y, *self._place)
        return None if near is None else int(points.rows[near])

    def _under_pointer(self, dataset: Dataset) -> tuple[list[float], float | None]:
        """The inputs, and the target too if that is what the plot's height stands for."""
        preparation = dataset.preparation
        along = dict(zip(self._document.probe.axes, self._place, strict=False))
        inputs = [_rounded(variable, along[i]) for i, variable in enumerate(preparation.inputs)]
        if len(inputs) == 2 or preparation.classes:
            return inputs, None
        return inputs, _rounded(preparation.targets[0], self._place[1])


def _rounded(variable: Variable, value: float) -> float:
    """To a few thousand steps across the plot, which is finer than its pixels."""
    low, high = variable.span
    return round(value, decimals_for(high - low) + 1)
