"""Lesson figures that compare: activations, a network's layers, and the seeds of a run."""

import numpy as np
from PySide6.QtWidgets import QGridLayout

from layerscope.analysis import demonstrations
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.network.activations import ACTIVATIONS
from layerscope_app.controls.widgets import column, label
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.lessons.figure import LessonFigure
from layerscope_app.plots.plot import Plot
from layerscope_app.theme.look import look
from layerscope_app.words import moment, significant

_COMPARED = ("sigmoid", "tanh", "softplus", "relu", "leaky_relu", "elu")


class Activations(LessonFigure):
    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        super().__init__(document, lesson_player)
        self.box.removeWidget(self.plot)
        self._plots, grid = [self.plot, *map(Plot, _COMPARED[1:])], QGridLayout()
        for place, (name, plot) in enumerate(zip(_COMPARED, self._plots, strict=True)):
            plot.setMinimumHeight(40)
            plot.up.setWidth(look.px(26))
            title = label(ACTIVATIONS[name].label, "heading")
            grid.addLayout(column(title, plot, spacing=0), *divmod(place, 3))
        self.box.insertLayout(1, grid, 1)

    def draw(self) -> None:
        colours, along = look.colours, np.linspace(-4, 4, 401)
        z = self.document.probe.signals.z[0][0, :1].astype(np.float64)
        for name, plot in zip(_COMPARED, self._plots, strict=True):
            curves, here = ACTIVATIONS[name].curve(along), ACTIVATIONS[name].curve(z)
            for k, colour in enumerate((colours.ink, colours.validation)):
                self.curve(k, along, curves[k], colour, plot=plot)
                self.dots(("probe", k), z, here[k], colour, plot=plot)
            plot.show_range((-4.3, 4.3), (-1.2, 1.2) if ACTIVATIONS[name].bounded else (-1.2, 3.2))
        self.key.show_entries(
            [("f(z)", colours.ink, "-"), ("its slope f′(z)", colours.validation, "-")]
        )
        self.caption.setText("z runs across. The dots are at the first node's z.")


class ErrorSignals(LessonFigure):
    def draw(self) -> None:
        rows, colour = self.document.viewing.training_pass, look.colours.ink
        if rows is None:
            raise LayerscopeError("This figure needs data.")
        sizes = demonstrations.error_signal_sizes(rows).clip(1e-30, 1e30)
        layers, logs = np.arange(1, len(sizes) + 1), np.log10(sizes / sizes[-1])
        self.curve("line", layers, logs, colour)
        self.dots("layers", layers, logs, colour)
        reach = max(6, np.abs(logs).max() + 0.5)  # one scale, so that steps can be compared
        self.plot.up.decades = self.plot.across.whole = True
        self.plot.show_range((0.5, len(sizes) + 0.5), (-reach, reach))
        self.plot.across.name("layer")
        self.plot.up.name("size of δ, against the output's")
        self.caption.setText(
            f"δ travels from right to left. At {moment(self.document.snapshot)}, it reaches "
            f"layer 1 with {significant(sizes[0] / sizes[-1], 2)} times its first size."
        )


class Tuning(LessonFigure):
    SLIDERS = (("tries", "How many seeds to choose among.", 1, demonstrations.TRIES, 1),)
    _tried: object = None
    _accuracies: tuple[Array, Array]

    def draw(self) -> None:
        setup, colours = self.document.snapshot.setup, look.colours
        if setup.dataset is None:
            raise LayerscopeError("This figure needs data.")
        if self._tried is not setup:
            self._accuracies = demonstrations.tried_seeds(
                setup.graph, setup.dataset, setup.training
            )
            self._tried = setup
        test, validation = (each[: round(self.values[0])] for each in self._accuracies)
        tries, best = np.arange(1, len(test) + 1), demonstrations.best_so_far(test)
        edges = np.column_stack([tries - 0.5, tries + 0.5]).ravel()
        self.dots("tries", tries, test, colours.test)
        self.curve("test", edges, test[best].repeat(2), colours.ink, 3)
        self.curve("validation", edges, validation[best].repeat(2), colours.validation, 3)
        self.plot.up.percent = self.plot.across.whole = True
        self.plot.show_range((0, demonstrations.TRIES + 1), (0, 1))
        self.plot.across.name("try")
        self.plot.up.name("accuracy")
        self.key.show_entries(
            [
                ("each try's test", colours.test, "o"),
                ("the best so far", colours.ink, "-"),
                ("its validation", colours.validation, "-"),
            ]
        )
        self.caption.setText(
            f"After {demonstrations.TRY_EPOCHS} epochs each, the best is seed {best[-1]}: "
            f"{test[best[-1]]:.0%} on the test rows, and {validation[best[-1]]:.0%} on the "
            "validation rows."
        )
