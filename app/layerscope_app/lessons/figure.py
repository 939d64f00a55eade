"""What the lessons' plotted figures share: a plot, its key, a caption and sliders."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSlider

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.settings import Spec
from layerscope_app.controls.fields import NumberBox
from layerscope_app.controls.throttle import Throttle
from layerscope_app.controls.widgets import column, explained, label, row
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.theme.look import look

_NOTCHES = 100


class LessonFigure(PlotFigure):
    SLIDERS: tuple[tuple[str, str, float, float, float], ...] = ()
    """For each, its name, its tooltip, and its least, greatest and first value."""

    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        super().__init__()
        self.document = document
        self.plot, self.key, self.caption = (
            Plot("Lesson figure"),
            Key(),
            label(role="note", wrap=True),
        )
        self.caption.setFixedHeight(look.px(32))
        self._curves: dict[tuple[int, object], Any] = {}
        self._drawn: set[tuple[int, object]] = set()
        self._kept = lesson_player.sliders
        self._controls: list[tuple[QSlider, NumberBox]] = []
        self.box = column(self.key, self.plot, self.caption, spacing=2)
        self.box.setStretchFactor(self.plot, 1)
        for place, (name, tip, least, most, _) in enumerate(self.SLIDERS):
            slider = explained(QSlider(Qt.Orientation.Horizontal), f"{name} slider", tip)
            slider.setMaximum(_NOTCHES)
            slider.valueChanged.connect(partial(self._slide, place))
            spec = Spec(name, tip, least=least, most=most)
            box = NumberBox(
                document, spec, partial(self._value, place), partial(self._set, place), 0.05
            )
            box.setFixedWidth(look.px(66))
            self._controls.append((slider, box))
            self.box.addLayout(row(label(name), slider, box))
        self.setLayout(self.box)
        self._throttle = Throttle(self, document, self._refresh)
        document.frame.connect(self._throttle.request)
        document.probe.moved.connect(self._throttle.request)
        lesson_player.slid.connect(self._set_sliders)

    @property
    def values(self) -> list[float]:
        return [self._kept.get(name, first) for name, *_, first in self.SLIDERS]

    def draw(self) -> None:
        raise NotImplementedError

    def slid(self, place: int, before: float, value: float) -> None:
        """For a figure whose sliders change more than the figure."""

    def curve(
        self,
        name: object,
        xs: Array,
        ys: Array,
        colour: str,
        width: float = 2,
        dashed: bool = False,
        plot: Plot | None = None,
    ) -> None:
        plot = plot or self.plot
        key = id(plot), name
        if key not in self._curves:
            style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            self._curves[key] = plot.put(
                pg.PlotCurveItem(pen=pg.mkPen(colour, width=width, style=style), antialias=True), 2
            )
        self._curves[key].setData(xs, ys.clip(-1e4, 1e4), connect="finite")
        self._drawn.add(key)

    def dots(
        self,
        name: object,
        xs: Array,
        ys: Array,
        colour: str,
        size: int = 8,
        plot: Plot | None = None,
    ) -> None:
        plot = plot or self.plot
        key = id(plot), name
        if key not in self._curves:
            item = pg.ScatterPlotItem(size=look.px(size), brush=colour, pen=None)
            self._curves[key] = plot.put(item, 1)
        self._curves[key].setData(xs, np.nan_to_num(ys).clip(-1e4, 1e4))
        self._drawn.add(key)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _value(self, place: int) -> float:
        return self.values[place]

    def _set(self, place: int, value: float) -> None:
        (name, _, least, most, _), before = self.SLIDERS[place], self.values
        self._kept[name] = min(most, max(least, value))
        self.slid(place, before[place], self._kept[name])
        self._refresh()

    def _slide(self, place: int, notch: int) -> None:
        """The slider is finer at small values, where the figure changes most."""
        _, _, least, most, _ = self.SLIDERS[place]
        self._set(place, round(least + (most - least) * (notch / _NOTCHES) ** 3, 2))

    def _set_sliders(self, values: list[float]) -> None:
        for place, value in enumerate(values[: len(self.SLIDERS)]):
            self._set(place, value)

    def _refresh(self) -> None:
        for (slider, box), (_, _, least, most, _), value in zip(
            self._controls, self.SLIDERS, self.values, strict=True
        ):
            box.refresh()
            if not slider.isSliderDown() and not slider.hasFocus():
                with QSignalBlocker(slider):
                    slider.setValue(round(_NOTCHES * ((value - least) / (most - least)) ** (1 / 3)))
        self._drawn.clear()
        try:
            self.draw()
        except LayerscopeError as error:
            self.caption.setText(str(error))
        for key, curve in self._curves.items():
            curve.setVisible(key in self._drawn)
