"""Effects: the small plots, in the order of their importance, under Find inputs."""

import math
from functools import partial

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import QWidget

from layerscope.analysis.input_search import FoundInputs, Goal, find_inputs
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox, NumberBox
from layerscope_app.controls.widgets import Readout, Slot, button, column, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.document.notices import Notice
from layerscope_app.plots.effects_canvas import EffectsCanvas
from layerscope_app.plots.panel_canvas import write
from layerscope_app.theme.look import look
from layerscope_app.words import pretty, significant, within

_MOST_PANELS = 16
_GOAL = Spec(
    "Goal",
    "What Find inputs looks for.",
    choices={"highest": "highest", "lowest": "lowest", "value": "a value"},
)
_WANTED = Spec("Wanted output", "The output that Find inputs is to reach.")
_FIND = (
    "Move the unlocked inputs to reach the goal, staying where there are training rows. "
    "That is what the network predicts there, which need not be what changing them would cause."
)


class EffectsView(QWidget):
    def __init__(self, document: Document, scoring: Scoring) -> None:
        super().__init__()
        self._document, self._probe = document, document.probe
        self.canvas = EffectsCanvas(document)
        self.headline, self.remark = Readout(13, bold=True), Readout(11, colour=look.colours.muted)
        self._controls = Slot()
        self._goal, self._wanted = "highest", 0.0
        self._order: list[int] = []
        self._page = 0
        self._columns: object = None
        self._turn = button("More inputs ›", "Show the next inputs.", self._turn_page, "quiet")
        head = row(self.headline, self._turn)
        head.setStretchFactor(self.headline, 1)
        layout = column(self._controls, head, self.canvas, self.remark, spacing=4)
        layout.setStretchFactor(self.canvas, 1)
        self.setLayout(layout)
        for signal in (
            document.frame,
            document.probe.moved,
            document.intervals.changed,
            document.importance.changed,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def figure_size(self) -> QSize:
        count = len(self.canvas.inputs)
        columns = min(4, count)
        return (
            QSize(max(420, 70 + 190 * columns), 56 + 205 * math.ceil(count / columns)) * look.zoom
        )

    def paint_figure(self, painter: QPainter) -> None:
        size, left, line = self.figure_size(), Qt.AlignmentFlag.AlignLeft, look.px(20)
        box = QRectF(look.px(10), look.px(4), size.width() - look.px(20), line)
        write(painter, box, self.headline.text(), 13, left, look.colours.ink, True)
        write(painter, box.translated(0, line), self.remark.text(), 11, left)
        painter.translate(0, look.px(48))
        self.canvas.paint_all(painter, QSizeF(size - QSize(look.px(12), look.px(52))))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        if (columns := self._present_columns()) != self._columns:
            self._columns = columns
            self._start_afresh()
        if not self._document.snapshot.running:  # the plots keep their places during training
            self._document.importance.request()
            self._order = self._document.importance.order
        first = self._page * _MOST_PANELS
        self.canvas.inputs = self._order[first : first + _MOST_PANELS]
        self.canvas.outdate()
        self.headline.setText(self._prediction())
        self.remark.setText(self._remarks())

    def _present_columns(self) -> object:
        """`_columns` are those last shown, and fall behind while the view is hidden."""
        setup = self._document.snapshot.setup
        return setup.preparation.inputs, setup.preparation.targets, id(setup.dataset)

    def _start_afresh(self) -> None:
        preparation, canvas = self._probe.preparation, self.canvas
        self._order, self._page = list(range(len(preparation.inputs))), 0
        self._turn.setVisible(len(self._order) > _MOST_PANELS)
        canvas.locked = set()
        self._choose_output(int(len(preparation.classes or ()) == 2))

    def _choose_output(self, output: int) -> None:
        preparation = self._probe.preparation
        self.canvas.output = output
        self.canvas.start_afresh()
        typical = 0.5 if preparation.classes else preparation.targets[output].typical
        self._wanted = float(f"{typical:.3g}")
        self._build_controls()
        self._refresh()

    def _build_controls(self) -> None:
        document, names = self._document, self._output_names()
        boxes: list[QWidget] = []
        if len(names) > 1:
            choices = {str(k): name for k, name in enumerate(names)}
            spec = Spec(
                "Shown output", "The target or class that these plots show.", choices=choices
            )
            boxes.append(
                ChoiceBox(
                    document,
                    spec,
                    lambda: str(self.canvas.output),
                    lambda k: self._choose_output(int(k)),
                )
            )
        boxes.append(ChoiceBox(document, _GOAL, lambda: self._goal, self._choose_goal))
        self._value = NumberBox(document, _WANTED, lambda: self._wanted, self._want)
        for box, width in zip((self._value, *reversed(boxes)), (76, 84, 150), strict=False):
            box.setFixedWidth(look.px(width))
        *output, goal = boxes
        find = button("Find inputs", _FIND, self._find)
        self._controls.fill(row(*output, None, label("Goal", "muted"), goal, self._value, find))
        self._value.setVisible(self._goal == "value")

    def _output_names(self) -> list[str]:
        preparation = self._probe.preparation
        if preparation.classes:
            return [f"P({name})" for name in preparation.classes]
        return [pretty(target.name) for target in preparation.targets]

    def _choose_goal(self, goal: str) -> None:
        self._goal = goal
        self._value.setVisible(goal == "value")

    def _want(self, value: float) -> None:
        self._wanted = value

    def _turn_page(self) -> None:
        self._page = (self._page + 1) % math.ceil(len(self._order) / _MOST_PANELS)
        self._refresh()

    def _find(self) -> None:
        self._value.clearFocus()  # which takes what was typed
        self._document.connection.pause()
        goal: Goal = self._wanted
        if self._goal != "value":
            goal = "highest" if self._goal == "highest" else "lowest"
        model, canvas = self._document.snapshot.predictor, self.canvas
        work = partial(
            find_inputs, model, self._probe.values, goal, canvas.output, {*canvas.locked}
        )
        self._document.jobs.start(
            "search", "Finding inputs", work, partial(self._go, self._columns)
        )

    def _go(self, columns: object, found: FoundInputs) -> None:
        if columns != self._present_columns():
            return
        self._probe.move_all(found.values)
        if not found.reached:
            name = self._output_names()[self.canvas.output]
            text = (
                f"No inputs within the data were found to give {name} = "
                f"{significant(self._wanted)}. The nearest give {significant(found.output)}."
            )
            self._document.notices.post("done", Notice(text))

    def _prediction(self) -> str:
        probe, k = self._probe, self.canvas.output
        name, value = self._output_names()[k], probe.mean_prediction[k]
        if probe.preparation.classes:
            return f"{name} = {value:.3f}"
        target = probe.preparation.targets[k]
        extent = target.high - target.low
        text = f"{name} = {within(value, extent)} {target.unit}".rstrip()
        if bounds := self._document.intervals.bounds(probe.values[None]):
            low, high = (within(end, extent) for end in bounds.whole[:, 0, k])
            text += f"  ({low} to {high})"
        return text

    def _remarks(self) -> str:
        intervals, shown = self._document.intervals, len(self.canvas.inputs)
        remarks = []
        if flag := intervals.flag(self._probe.values):
            remarks.append(f"the probe: {flag}")
        if shown < len(self._order):
            first = self._page * _MOST_PANELS
            remarks.append(f"inputs {first + 1} to {first + shown} of {len(self._order):,}")
        if self.canvas.logarithmic:
            remarks.append("log scale")
        if intervals.level:
            waiting = ", when paused" if self._document.snapshot.running else ""
            remarks.append(f"band: {intervals.level}% of new rows{waiting}")
        if self._probe.preparation.from_data:
            remarks.append("grey: outside the data")
        return " · ".join(remarks)
