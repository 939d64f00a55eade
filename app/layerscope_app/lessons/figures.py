"""The figures that a lesson's step can ask for."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from layerscope.analysis import demonstrations as shown
from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.analysis.points import plotted_points
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.network.network import Network
from layerscope.training.solvers import OPTIMIZERS
from layerscope_app.controls.formula import Atom, Group, Lines, matrix, remark, symbol
from layerscope_app.controls.sheet import Sheet
from layerscope_app.document.document import Document
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.lessons.comparisons import Activations, ErrorSignals, Tuning
from layerscope_app.lessons.drawings import NestedSum, Neuron
from layerscope_app.lessons.figure import LessonFigure
from layerscope_app.plots.map_item import MapItem
from layerscope_app.plots.plot import Plot
from layerscope_app.theme.colours import channels, image, mixed, pixels
from layerscope_app.theme.look import look
from layerscope_app.words import fixed, moment, pretty, significant


def collapse(document: Document, lesson_player: LessonPlayer) -> QWidget:
    def write() -> Lines:
        network = document.snapshot.model.network
        block, depth = shown.collapsed(network), len(network.layers)
        product: Group = [symbol("W", number) for number in range(1, min(depth, 6) + 1)]
        x = document.probe.signals.x
        return [
            remark(f"At {moment(document.snapshot)}, all the layers are this one:"),
            [
                [symbol("W"), Atom(" = "), *product, Atom("⋯" if depth > 6 else "")],
                [Atom(" ≈ "), matrix(block[:-1], signed=True)],
            ],
            [[symbol("b"), Atom(" ≈ "), matrix(block[-1:], signed=True)]],
            remark("At the probe, it gives the output's z:"),
            [
                [
                    symbol("x"),
                    Atom(" "),
                    symbol("W"),
                    Atom(" + "),
                    symbol("b"),
                    Atom(" ≈ "),
                    matrix(
                        shown.through(block, x),
                        shape=False,
                        concealed=document.staging.concealed.output,
                    ),
                ]
            ],
        ]

    return Sheet(document, "Lesson figure", write)


def _along_first_input(document: Document) -> tuple[Array, Array]:
    probe = document.probe
    return shown.along_first_input(probe.preparation, probe.values, probe.spans[0])


def _padded(values: Array) -> tuple[float, float]:
    low, high = np.nan_to_num([values.min(), values.max()]).clip(-1e4, 1e4)
    margin = 0.1 * (high - low) or 1
    return low - margin, high + margin


class SmallSignal(LessonFigure):
    SLIDERS = (("scale", "Multiplies W¹ and b¹ of the real network.", 0.02, 3, 1),)
    _base: Array | None = None

    def slid(self, place: int, before: float, value: float) -> None:
        document, network = self.document, self.document.snapshot.model.network
        present = network.graph.blocks(network.parameters)[0]
        # While an earlier move is on its way, the screen is behind the slider.
        if self._base is None or document.connection.settled:
            self._base = present / before
        if self._base.shape != present.shape:
            return
        node, scaled = NodeRef(network.graph.ids[1], 0), self._base * value
        with document.notices.refusing():
            for source, block in ((NodeRef(0, 0), scaled[:-1]), (None, scaled[-1:])):
                document.set_value(Parameter(node, source), block, self, "Scale the first layer")

    def draw(self) -> None:
        network, colours = self.document.snapshot.model.network, look.colours
        k0, k = shown.small_signal_line(network)
        along, x = _along_first_input(self.document)
        true, line = network.predict(x)[:, 0], shown.through(np.append(k, k0), x)
        self.curve("true", along, true, colours.ink, 3)
        self.curve("line", along, line, colours.validation, 2, dashed=True)
        self.plot.show_range(along[[0, -1]], _padded(true))
        self.plot.across.name(pretty(self.document.probe.preparation.inputs[0].name))
        self.key.show_entries(
            [("true output", colours.ink, "-"), ("k₀ + Σ kᵢxᵢ", colours.validation, "-")]
        )
        slopes = ", ".join(fixed(each, 4) for each in k[:4])
        self.caption.setText(
            f"k₀ ≈ {fixed(k0, 4)}, k ≈ ({slopes}). The widest gap is "
            f"{significant(np.abs(true - line).max(), 2)}."
        )


class Contributions(LessonFigure):
    def draw(self) -> None:
        network, colours = self.document.snapshot.model.network, look.colours
        along, x = _along_first_input(self.document)
        parts, total = shown.contributions(network, x)
        for node, values in enumerate(parts.T[:24]):
            self.curve(node, along, values, colours.of_class(node), 1)
        heights = np.append(parts, total)
        if dataset := self.document.snapshot.setup.dataset:
            points = plotted_points(dataset, (0,), 0)
            targets = dataset.preparation.targets[0].to_network(points.target)
            self.dots("data", points.x, targets, colours.faded_train, 4)
            heights = np.append(heights, targets)
        self.curve("sum", along, total, colours.ink, 3)
        self.plot.show_range(along[[0, -1]], _padded(heights))
        self.plot.across.name(pretty(self.document.probe.preparation.inputs[0].name))
        self.key.show_entries(
            [
                ("each node's w·y", colours.of_class(0), "-"),
                ("sum + bias", colours.ink, "-"),
                ("data", colours.faded_train, "o"),
            ]
        )
        caption = f"At {moment(self.document.snapshot)}."
        if parts.shape[1] > 24:
            caption += " The first 24 nodes are drawn."
        self.caption.setText(caption)


class Beyond(LessonFigure):
    """The curve and its interval, over twice the span of the rows."""

    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        super().__init__(document, lesson_player)
        shade = mixed(look.colours.validation, look.colours.paper, 0.25)
        edges = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.band = self.plot.put(pg.FillBetweenItem(*edges, shade))
        document.intervals.changed.connect(self._throttle.request)

    def draw(self) -> None:
        document, colours = self.document, look.colours
        dataset, (low, high) = document.snapshot.setup.dataset, document.probe.spans[0]
        self.band.hide()
        if not dataset or dataset.preparation.classes or len(dataset.preparation.inputs) > 1:
            raise LayerscopeError("This figure needs data with one input, and a quantity to fit.")
        along = np.linspace(low - (high - low) / 2, high + (high - low) / 2, 241)
        points = plotted_points(dataset, (0,), 0)
        self.dots("data", points.x, points.target, colours.faded_train, 4)
        self.curve(
            "network", along, document.snapshot.predictor.outputs(along[:, None])[:, 0], colours.ink
        )
        entries = [("network", colours.ink, "-")]
        if dataset.sample and dataset.sample.truth:
            self.curve(
                "truth", along, dataset.sample.truth(along), colours.of_class(0), 1.5, dashed=True
            )
            entries.append(("truth", colours.of_class(0), "-"))
        if bounds := document.intervals.bounds(along[:, None]):
            for edge, values in zip(self.band.curves, bounds.whole, strict=True):
                edge.setData(along, values[:, 0].clip(-1e4, 1e4))
            self.band.show()
            entries.append((f"{document.intervals.level}% interval", colours.validation, "s"))
        least, most = _padded(points.target)
        self.plot.show_range(along[[0, -1]], (1.5 * least - most / 2, 1.5 * most - least / 2))
        self.plot.across.name(pretty(dataset.preparation.inputs[0].name))
        self.key.show_entries(entries)
        self.caption.setText(f"At {moment(document.snapshot)}.")


class ExpectedSignal(LessonFigure):
    SLIDERS = (
        ("|x|", "The length of the input vector. It moves the probe.", 0, 30, 0.5),
        ("s", "The standard deviation of the bias. It scales the real node's too.", 0.05, 3, 1),
    )
    _bias_in_spreads = 1.0

    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        super().__init__(document, lesson_player)
        self._of_z = Plot("Density of z")
        self.box.insertWidget(1, self._of_z, 1)
        for plot in (self._of_z, self.plot):
            plot.setMinimumHeight(60)

    @property
    def values(self) -> list[float]:
        return [round(float(np.linalg.norm(self.document.probe.values)), 6), super().values[1]]

    def slid(self, place: int, before: float, value: float) -> None:
        document, probe = self.document, self.document.probe
        if place == 0:
            direction = probe.values if probe.values.any() else np.ones(len(probe.values))
            probe.move_all(value * direction / np.linalg.norm(direction))
            return
        network = document.snapshot.model.network
        bias = Parameter(NodeRef(network.graph.ids[1], 0))
        if document.connection.settled:  # otherwise the screen is behind the slider
            self._bias_in_spreads = bias.value(network) / before
        with document.notices.refusing():
            document.set_value(bias, value * self._bias_in_spreads, self)

    def draw(self) -> None:
        signal, colours = shown.ExpectedSignal(*self.values), look.colours
        real = self.document.probe.signals
        z, y = signal.sample(self.document.snapshot.setup.training.seed)
        reach = 4 * signal.sigma
        for plot, name, sample, span, density, own in (
            (self._of_z, "p(z)", z, (-reach, reach), signal.density_of_z, real.z[0][0, :1]),
            (self.plot, "p(y)", y, (0, 1), signal.density_of_y, real.y[0][0, :1]),
        ):
            edges, heights = shown.density(sample, span)
            along = np.linspace(span[0], span[1], 601)[1:-1]
            self.curve(
                "sample",
                edges.repeat(2)[1:-1],
                heights.repeat(2),
                colours.faded_train,
                1.5,
                plot=plot,
            )
            self.curve(
                "exact",
                along,
                density(along).clip(0, 2 * heights.max()),
                colours.validation,
                plot=plot,
            )
            self.dots("own", own, 0.06 * heights.max(keepdims=True), colours.ink, 10, plot)
            spare = 0.04 * (span[1] - span[0])
            plot.show_range((span[0] - spare, span[1] + spare), (0, 1.15 * heights.max()))
            plot.across.name(name[2])
            plot.up.name(name)
        self.key.show_entries(
            [
                (f"{len(z):,} random nodes", colours.faded_train, "-"),
                ("exact", colours.validation, "-"),
                ("the diagram's", colours.ink, "o"),
            ]
        )
        peaks = "two peaks" if signal.sigma**2 > 2 else "one peak"
        self.caption.setText(
            f"σ² = {signal.sigma**2:.2f}: {peaks}. y has mean {y.mean():.3f} and spread "
            f"{y.std():.3f}."
        )


class Race(LessonFigure):
    _raced: object = None

    def __init__(self, document: Document, lesson_player: LessonPlayer) -> None:
        super().__init__(document, lesson_player)
        self._surface = self.plot.put(MapItem())
        self.paths: dict[str, Array] = {}

    def draw(self) -> None:
        snapshot, colours = self.document.snapshot, look.colours
        setup = snapshot.setup
        train = setup.dataset and setup.dataset.examples("train", setup.dtype)
        if not train:
            raise LayerscopeError("This figure needs data.")
        if self._raced != (id(setup), snapshot.start[:2].tolist()):
            start = Network.around(setup.graph, snapshot.start)
            self.paths = shown.race(start, train, setup.training)
            self._raced = id(setup), snapshot.start[:2].tolist()
            ws, bs = (
                np.linspace(each - 1.1, each + 1.1, 64)
                for each in np.add(snapshot.start, [0.6, -0.6])
            )
            cost = np.sqrt(
                np.nan_to_num(shown.cost_surface(start, train, setup.training.loss, ws, bs))
            )
            shares = np.round(12 * (cost - cost.min()) / (np.ptp(cost) or 1))[..., None] / 24
            shades = pixels(
                channels(colours.paper)
                + shares * (channels(colours.muted) - channels(colours.paper))
            )
            self._surface.show_picture(image(shades), QRectF(ws[0], bs[0], 2.2, 2.2))
            self.plot.show_range(ws[[0, -1]], bs[[0, -1]])
        for place, (name, path) in enumerate(self.paths.items()):
            self.curve(name, path[:, 0], path[:, 1], colours.of_class(place))
            ring = path[-1] @ [1, 1j] + 0.03 * np.exp(1j * np.linspace(0, 2 * np.pi, 13))
            self.curve((name, "end"), ring.real, ring.imag, colours.of_class(place), 3)
        w, b = snapshot.model.network.parameters
        arms = 0.06 * np.array([[-1, 1, 0, 0, 0], [0, 0, 0, 1, -1]])
        self.curve("now", w + arms[0], b + arms[1], colours.ink)
        self.plot.across.name("weight")
        self.plot.up.name("bias")
        self.key.show_entries(
            [
                (OPTIMIZERS[name].label, colours.of_class(i), "-")
                for i, name in enumerate(self.paths)
            ]
        )
        self.caption.setText(
            f"{shown.RACE_STEPS} steps each, ending in a ring, over the training loss "
            "in grey. The cross "
            "is the network on screen."
        )


_FIGURES: dict[str, Callable[[Document, LessonPlayer], QWidget]] = {
    "collapse": collapse,
    "small-signal": SmallSignal,
    "expected-signal": ExpectedSignal,
    "contributions": Contributions,
    "race": Race,
    "neuron": Neuron,
    "nested-sum": NestedSum,
    "activations": Activations,
    "error-signals": ErrorSignals,
    "tuning": Tuning,
    "beyond": Beyond,
}


def figure_for(document: Document, lesson_player: LessonPlayer) -> QWidget | None:
    return (
        _FIGURES[lesson_player.figure](document, lesson_player)
        if lesson_player.figure in _FIGURES
        else None
    )
