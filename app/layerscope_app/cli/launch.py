"""Starting Qt and the window."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from layerscope.errors import LayerscopeError
from layerscope.opening import NamedSettings
from layerscope.project.project import Project
from layerscope_app import system

if TYPE_CHECKING:
    from layerscope.lessons.lesson import Lesson
    from layerscope_app.controls.application import Application


def start_qt(windowless: bool = False) -> "Application":
    if not (windowless or system.has_display()):
        raise LayerscopeError(
            "there is no display to open the window on. `layerscope train` works without one."
        )
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler

        from layerscope_app.controls.application import Application, drawing_platform
    except ImportError as error:
        raise LayerscopeError(system.advice() or str(error)) from None
    from layerscope_app.theme.look import apply_theme

    def explain_instead_of_aborting(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            reason = system.advice() or "the display cannot be reached, so the window cannot open."
            print(f"layerscope: {reason}", file=sys.stderr, flush=True)
            os._exit(1)

    if isinstance(running := Application.instance(), Application):
        return running
    # Qt would share each large fill among threads, and waiting for them costs more than it saves.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    qInstallMessageHandler(explain_instead_of_aborting)
    options = ["-platform", drawing_platform()] if windowless else []
    application = Application(["layerscope", *options])
    qInstallMessageHandler(None)
    application.setApplicationName("Layerscope")
    apply_theme(application)
    return application


def open_window(
    project: Project,
    pace: str,
    path: Path | None = None,
    table: tuple[Path, NamedSettings] | None = None,
    lesson: "Lesson | None" = None,
    shown: Callable[[], object] = lambda: None,
) -> int:
    """`path` is the file that the project came from, and `table` one to preview."""
    application = start_qt()
    from layerscope_app.lessons.tour import offer_tour_once
    from layerscope_app.window import Window

    window = Window(project, path)
    application.file_opened.connect(window.files.open_from_desktop)
    window.document.connection.set_pace(pace)
    if not (path or table or lesson):
        offer_tour_once(window.document, window.take_tour)
    window.show()
    if table:
        window.files.open(*table)
    if lesson:
        window.lesson_player.open(lesson)
    shown()
    return run_until_closed()


def run_until_closed() -> int:
    gc.freeze()  # later garbage collections skip start-up's objects
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return start_qt().exec()
