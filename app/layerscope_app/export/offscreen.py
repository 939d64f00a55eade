"""Views of a project that are never on screen, for the command line and for animations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from layerscope.atomic import replacing
from layerscope.errors import LayerscopeError
from layerscope.progress import Progress, unwatched
from layerscope.project.project import Project
from layerscope.project.snapshot import Activity, Snapshot, View
from layerscope_app.controls.figure import Figure, FilledByJob
from layerscope_app.controls.widgets import Place
from layerscope_app.diagram.stack import Diagrams
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.export.figures import as_image
from layerscope_app.plot_table import CURVES, PLOTS
from layerscope_app.plots.printing import paint_plot
from layerscope_app.plots.results import Results
from layerscope_app.theme.look import font, look

_FRAME_MILLISECONDS = 120


class OffscreenViews(QObject):
    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self.document = document = Document(project, self)
        self._diagrams, self._results = (
            Diagrams(document),
            Results(document, Scoring(document), ExperimentCommands(document)),
        )
        for widget, size in ((self._diagrams, QSize(860, 620)), (self._results, QSize(480, 860))):
            _show_offscreen(widget, size * look.zoom)
        self._centre = Place()
        _show_offscreen(self._centre, QSize(1000, 640) * look.zoom)

    def close(self) -> None:
        self.document.close()
        for each in (self._diagrams, self._results, self._centre, self):
            each.deleteLater()

    def figure(self, name: str) -> Figure:
        self.document.viewing.show_plot(name)
        place = PLOTS[name].place
        if place in ("output", "centre"):
            self.document.intervals.size_at_once()
        if name in ("map", "importance", "effects"):
            self.document.importance.compute_at_once()
        if place == "centre":
            self._centre.show_only(self._results.pages[name])
        if place == "curves" and not self._project.state.epoch:
            raise LayerscopeError(f"This project has no {name} curves.")
        if place == "diagram":
            view: Any = self._diagrams.shown
        else:
            view = self._results.pages[CURVES if place == "curves" else name]
        if layout := view.layout():
            layout.activate()
        if isinstance(view, FilledByJob):
            view.fill_at_once()
        figure: Figure = view
        return figure

    def frames(self) -> Iterator[QImage]:
        """The diagram, the output and the curves at each of the run's checkpoints."""
        state, last = self._project.state, self.document.snapshot
        if not state.checkpoints.epochs:
            raise LayerscopeError(
                "There is no run to animate. Train first; a very large network keeps no frames."
            )
        diagram, plots = self.figure("neurons"), (self.figure("map"), self.figure("loss"))
        for epoch in (
            each.epoch for each in state.checkpoints.spread_out() if each.epoch < state.epoch
        ):
            self.document.connection.show(
                Snapshot.of(self._project.rewound(epoch), View(), Activity())
            )
            yield _composed(diagram, plots, f"Epoch {epoch:,}")
        self.document.connection.show(last)
        caption = f"Epoch {state.epoch:,}"
        if last.kept_epoch:
            caption += f", with the weights of {last.kept_epoch}"
        yield _composed(diagram, plots, caption)


def _show_offscreen(widget: QWidget, size: QSize) -> None:
    widget.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    widget.resize(size)
    widget.show()


def _composed(diagram: Figure, plots: tuple[Any, ...], caption: str) -> QImage:
    left = as_image(diagram, 1)
    each = QSize(look.px(380), left.height() // 2)
    frame = left.copy(0, 0, left.width() + each.width(), left.height())
    with QPainter(frame) as painter:
        painter.translate(left.width(), 0)
        painter.fillRect(0, 0, each.width(), left.height(), QColor(look.colours.paper))
        painter.setPen(QColor(look.colours.ink))
        painter.setFont(font(look.px(14), bold=True))
        painter.drawText(-left.width() // 2, left.height() - look.px(12), caption)
        for view in plots:
            paint_plot(painter, view.plot, view.key, each, colour_bar=view.colour_bar)
            painter.translate(0, each.height())
    return frame


def write_animation(frames: list[QImage], path: Path, progress: Progress = unwatched) -> None:
    from PIL import Image  # start-up does not need it

    def pictures() -> Iterator[Image.Image]:
        for done, frame in enumerate(frames):
            progress(done / len(frames))
            rgb = frame.convertToFormat(QImage.Format.Format_RGB888)
            picture = Image.frombytes(
                "RGB",
                (rgb.width(), rgb.height()),
                bytes(rgb.constBits()),
                "raw",
                "RGB",
                rgb.bytesPerLine(),
            )
            yield picture.quantize(method=Image.Quantize.FASTOCTREE)

    rest = pictures()
    durations = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [2000]
    with replacing(path) as draft:
        next(rest).save(draft, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
