"""A slider and a field for each input, and a picker of data rows."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QSlider, QWidget

from layerscope.data.split import PARTS
from layerscope.model.variable import Variable
from layerscope.settings import Spec
from layerscope_app.controls.fields import ChoiceBox, NumberBox
from layerscope_app.controls.widgets import (
    Fold,
    Readout,
    Slot,
    as_tip,
    button,
    column,
    explained,
    holding,
    label,
    row,
)
from layerscope_app.document.document import Document
from layerscope_app.panels.forecast import Forecast
from layerscope_app.panels.pad import Pad
from layerscope_app.theme.look import look
from layerscope_app.words import pretty, significant

_PAGE = 8
_NOTCHES = 1000
_TIP = "The probe: the one input that every z and y on screen is worked out for."


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the sidebar


class InputRow(QWidget):
    def __init__(self, document: Document, index: int, variable: Variable, short: bool) -> None:
        super().__init__()
        self._probe, self._index = document.probe, index
        self._span = document.probe.spans[index]
        title = pretty(variable.title)
        name = Readout()
        name.setText(title)
        name.setToolTip(as_tip(title))
        self._slider: QSlider | None = None
        self._box: ChoiceBox | NumberBox
        if variable.categories is not None:
            spec = Spec(
                title, _TIP, choices={str(i): text for i, text in enumerate(variable.labels)}
            )
            self._box = ChoiceBox(
                document, spec, lambda: str(int(self._value)), lambda code: self._move(int(code))
            )
            self._box.setPlaceholderText("(not in training)")
            self.setLayout(row(name, self._box))
            return
        low, high = self._span
        spec = Spec(title, _TIP, above=0) if variable.log else Spec(title, _TIP)
        self._box = NumberBox(
            document,
            spec,
            lambda: self._value,
            self._move,
            (high - low) / 100,
            lambda value: significant(value, 6 if high - low > abs(value) / 1e3 else 15),
        )
        self._box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self._box.setFixedWidth(look.px(72))
        self._slider = explained(_Slider(Qt.Orientation.Horizontal), f"{title} slider", _TIP)
        self._slider.setRange(0, _NOTCHES)
        self._slider.setSingleStep(_NOTCHES // 100)
        self._slider.setPageStep(_NOTCHES // 10)
        self._slider.valueChanged.connect(self._slide)
        if short:
            name.setFixedWidth(look.px(22))
            self.setLayout(row(name, self._slider, self._box))
        else:
            self.setLayout(row(column(name, self._slider, spacing=0), self._box))

    @property
    def _value(self) -> float:
        values = self._probe.values
        return float(values[self._index]) if self._index < len(values) else 0.0

    def refresh(self) -> None:
        self._box.refresh()
        if self._slider and not self._slider.isSliderDown():
            low, high = self._span
            with QSignalBlocker(self._slider):
                self._slider.setValue(
                    round(_NOTCHES * min(1, max(0, (self._value - low) / (high - low))))
                )

    def _slide(self, notch: int) -> None:
        low, high = self._span
        self._probe.move({self._index: low + (high - low) * notch / _NOTCHES}, snap=True)

    def _move(self, value: float) -> None:
        self._probe.move({self._index: value})


class ProbePanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._probe = document, document.probe
        self._page = 0
        self._rows: list[InputRow] = []
        self._content, self._range = Slot(), label(role="note")
        self._picked = Readout(12, colour=look.colours.muted)
        self._truth = Readout(12, colour=look.colours.muted)
        turn, pick = self._turn_page, self._probe.pick_next
        tip = "Put the probe on a training or validation row. Clicking a point in a plot does too."
        self._pager = holding(
            row(
                self._range,
                None,
                button("‹", "Earlier inputs.", partial(turn, -1), "small", "Earlier inputs"),
                button("›", "Later inputs.", partial(turn, 1), "small", "Later inputs"),
                spacing=3,
            )
        )
        self._picker = holding(
            row(
                button("‹", tip, partial(pick, -1), "small", "Previous row"),
                button("›", tip, partial(pick, 1), "small", "Next row"),
                column(self._picked, self._truth, spacing=0),
                spacing=4,
            )
        )
        self.setLayout(
            column(label("Inputs", "heading"), self._content, self._picker, Forecast(document))
        )
        self._built: object = None
        self._probe.columns_changed.connect(self._follow_columns)
        self._probe.moved.connect(self._refresh)
        self._build()

    def _turn_page(self, direction: int) -> None:
        self._page = (self._page + direction) % -(-len(self._probe.values) // _PAGE)
        self._build()

    def _follow_columns(self) -> None:
        """Dragging a point brings new rows with every move, and the sliders can stay."""
        if self._built != self._subject():
            self._build()
        self._refresh()

    def _subject(self) -> object:
        setup = self._document.snapshot.setup
        return setup.preparation.inputs, setup.spans, setup.dataset is None

    def _build(self) -> None:
        inputs, self._built = self._probe.preparation.inputs, self._subject()
        if self._page * _PAGE >= len(inputs):
            self._page = 0
        shown = range(len(inputs))[self._page * _PAGE :][:_PAGE]
        short = all(len(inputs[index].title) <= 3 for index in shown)
        self._rows = [InputRow(self._document, index, inputs[index], short) for index in shown]
        if side := self._probe.preparation.picture_side:
            pad = Pad(self._document, side)
            pixels = Fold("Each pixel", column(self._pager, *self._rows))
            if self._page:
                pixels.toggle()
            self._content.fill(
                column(pad, row(button("Clear", "Wipe the pad.", pad.clear), None), pixels)
            )
        else:
            self._content.fill(column(self._pager, *self._rows))
        self._range.setText(f"{shown[0] + 1}–{shown[-1] + 1} of {len(inputs):,}")
        self._pager.setVisible(len(inputs) > _PAGE)
        self._picker.setVisible(self._document.snapshot.setup.dataset is not None)
        self._refresh()

    def _refresh(self) -> None:
        for each in self._rows:
            each.refresh()
        dataset, picked = self._document.snapshot.setup.dataset, self._probe.row
        self._truth.setVisible(picked is not None)
        if dataset is None or picked is None:
            self._picked.setText("Pick a data row")
            return
        self._picked.setText(f"Row {picked + 1:,} · {PARTS[dataset.split.part[picked]]}")
        rows = self._probe.pickable
        if len(rows) < len(dataset.open_rows):
            place = np.searchsorted(rows, picked) + 1
            self._picked.setText(f"Row {picked + 1:,} · {place} of {len(rows):,} in the cell")
        truths = (dataset.table[name].text(picked, 6) for name in dataset.usage.targets)
        self._truth.setText("true: " + ", ".join(truths))
