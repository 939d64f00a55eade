"""File ▸ Export."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu

from layerscope.errors import LayerscopeError
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope.training.history import write_curves
from layerscope_app.controls.figure import Figure
from layerscope_app.controls.widgets import menu_item
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice
from layerscope_app.export import figures
from layerscope_app.export.offscreen import OffscreenViews, write_animation
from layerscope_app.files.commands import FileCommands
from layerscope_app.plots.printing import PlotFigure
from layerscope_app.words import nodes_off

_PICTURES = ";;".join(f"{kind.upper()} (*.{kind})" for kind in figures.FORMATS)


class ExportMenu(QMenu):
    def __init__(
        self, document: Document, files: FileCommands, views: dict[str, Callable[[], object]]
    ) -> None:
        """`views` gives, for each name, whatever that part of the window shows at the moment."""
        super().__init__("Export a figure")
        self._document, self._files = document, files
        self._offscreen: OffscreenViews | None = None
        for name, view in views.items():
            menu_item(
                self, f"The {name} as SVG, PDF or PNG…", partial(self._ask_for_figure, name, view)
            )
        self.addSeparator()
        for name, view in views.items():
            menu_item(
                self,
                f"Copy the {name}",
                partial(self._copy, view),
                ["Ctrl+Shift+C"] if name == "view in the centre" else [],
            )
        self.addSeparator()
        menu_item(self, "The curves as CSV…", partial(self._ask, "csv", self._write_curves))
        menu_item(self, "The run as an animated GIF…", partial(self._ask, "gif", self._animate))

    def stop(self) -> None:
        if self._offscreen:
            self._offscreen.close()
            self._offscreen = None

    def _ask(self, kind: str, write: Callable[[Path], None]) -> None:
        chosen = partial(self._files.exporting, kind=kind, write=write)
        self._files.ask_for_file(
            "Export", f"{kind.upper()} (*.{kind})", chosen, f"{self._files.stem}.{kind}"
        )

    def _ask_for_figure(self, name: str, view: Callable[[], object]) -> None:
        def write(path: Path) -> None:
            with self._document.notices.refusing():
                kind = path.suffix[1:].lower()
                if kind not in figures.FORMATS:
                    raise LayerscopeError("A figure's name must end in .svg, .pdf or .png.")
                content = figures.rendered(self._figure(view()), kind)
                start = partial(self._start, work=lambda _: figures.write(content, path))
                self._files.exporting(path, kind, start)

        self._files.ask_for_file("Export", _PICTURES, write, f"{self._files.stem} {name}.svg")

    def _copy(self, view: Callable[[], object]) -> None:
        with self._document.notices.refusing():
            QApplication.clipboard().setImage(figures.as_image(self._figure(view())))

    def _write_curves(self, path: Path) -> None:
        self._start(path, partial(write_curves, self._document.snapshot.history, path))

    def _animate(self, path: Path) -> None:
        def begin(project: Project) -> None:
            self.stop()
            self._offscreen = offscreen = OffscreenViews(project, self)
            capture(offscreen, offscreen.frames(), [])

        def capture(
            offscreen: OffscreenViews, frames: Iterator[QImage], taken: list[QImage]
        ) -> None:
            """One frame per event-loop pass, since only the GUI thread may paint the views."""
            frame = None
            with self._document.notices.refusing():
                frame = next(frames, None) if offscreen is self._offscreen else None
            if frame is not None:
                QTimer.singleShot(1, self, partial(capture, offscreen, frames, [*taken, frame]))
            elif offscreen is self._offscreen:
                self.stop()
                if taken:
                    self._start(path, partial(write_animation, taken, path))

        fetched = self._document.connection.worker.fetch()
        self._document.jobs.start("export", "", lambda _: fetched.result(), begin)

    def _start(self, path: Path, work: Callable[[Progress], None]) -> None:
        done = partial(self._document.notices.post, "done", Notice(f"{path.name} was written."))
        self._document.jobs.start(f"export {path}", f"Writing {path.name}", work, lambda _: done())

    def _figure(self, view: object) -> Figure:
        if not isinstance(view, Figure):
            raise LayerscopeError("This tab is text, not a figure. Select it and copy it instead.")
        snapshot = self._document.snapshot
        if snapshot.view.off and not (isinstance(view, PlotFigure) and view.shows_training):
            return figures.Captioned(view, f"{nodes_off(snapshot)}.")
        return view
