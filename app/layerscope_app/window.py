"""Puts the parts together, and nothing else."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from layerscope.project.project import Project
from layerscope_app.centre import Centre
from layerscope_app.controls.widgets import menu_item
from layerscope_app.diagram.stack import Diagrams
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.document.files.recovery import Recovery
from layerscope_app.document.files.replaced_work import ReplacedWork
from layerscope_app.document.files.storage import Storage
from layerscope_app.document.inspection.scoring import Scoring
from layerscope_app.document.lesson_player import LessonPlayer
from layerscope_app.document.worker.stop_notices import StopNotices
from layerscope_app.experiments.panel import ExperimentsPanel, experiments_menu
from layerscope_app.export.menu import ExportMenu
from layerscope_app.export.report_command import ask_for_report
from layerscope_app.files.commands import FileCommands
from layerscope_app.lessons.menu import lessons_menu
from layerscope_app.lessons.pane import LessonPane
from layerscope_app.lessons.tour import take_tour
from layerscope_app.mathematics.panel import MathematicsPanel
from layerscope_app.panels.arrangement import Arrangement
from layerscope_app.panels.help import help_menu
from layerscope_app.panels.highlight import Highlight
from layerscope_app.panels.member_bar import MemberBar
from layerscope_app.panels.menus import EditMenu, train_menu, view_menu
from layerscope_app.panels.notice_bar import NoticeBar
from layerscope_app.panels.sidebar import Sidebar
from layerscope_app.panels.status import StatusBar
from layerscope_app.panels.toolbar import Toolbar
from layerscope_app.panels.verdict_bar import VerdictBar
from layerscope_app.plots.results import Results

if TYPE_CHECKING:
    from layerscope_app.lessons.recording_bar import RecordingBar


class Window(QMainWindow):
    def __init__(self, project: Project, path: Path | None = None) -> None:
        super().__init__()
        self.document = document = Document(project, self)
        self.storage = Storage(document, path)
        self.arrangement = Arrangement(self)
        self._scoring = Scoring(document)
        self.lesson_player = LessonPlayer(document, self._scoring)
        self.replaced = ReplacedWork(document, self.storage, self.lesson_player)
        self.files = FileCommands(document, self.storage, self.replaced, self)
        self.recovery = Recovery(document, self.storage, self.replaced, self.files.leaving)
        StopNotices(document)
        self.experiment_commands = ExperimentCommands(document)
        self._may_close = False
        self.recording_bar: RecordingBar | None = None
        self.highlight = Highlight(document, self)
        self._build_views()
        self._build_menus()
        self.setAcceptDrops(True)
        self.arrangement.restyled.connect(self._build_views)
        self.lesson_player.changed.connect(self._make_room)
        self._scoring.changed.connect(self.storage.changed)
        self.storage.changed.connect(self._show_title)
        self._show_title()

    def _build_views(self) -> None:
        """Views hold no state worth keeping, so a new theme simply builds them again."""
        document = self.document
        for old in self.findChildren(Toolbar):
            self.removeToolBar(old)
            old.deleteLater()
        self.addToolBar(Toolbar(document))
        if self.recording_bar:
            self.recording_bar.rebuild()
            self._place_recording_bar(self.recording_bar)
        self.setStatusBar(StatusBar(document))
        self.diagrams, self.mathematics = Diagrams(document), MathematicsPanel(document)
        self.results = Results(document, self._scoring, self.experiment_commands)
        side = Sidebar(
            document, self.files.buttons, LessonPane(document, self.lesson_player, self.results)
        )
        bars: list[QWidget] = [MemberBar(document), VerdictBar(document), NoticeBar(document)]
        self.centre = Centre(document, self.diagrams, self.results, self.mathematics, bars)
        self.experiments = ExperimentsPanel(
            document, self.experiment_commands, in_place_of=self.centre.beneath
        )
        self.centre.column.addWidget(self.experiments)
        splitter = QSplitter(Qt.Orientation.Horizontal, handleWidth=1)
        for part in (side, self.centre, self.results):
            splitter.addWidget(part)
        self.setCentralWidget(splitter)
        self.arrangement.manage(
            splitter,
            {"sidebar": side, "equation": self.centre.mathematics_place, "results": self.results},
        )
        self._make_room()
        self.highlight.renew()
        self.diagrams.shown.setFocus()

    def _make_room(self) -> None:
        self.arrangement.make_room(self.lesson_player.lesson is not None)

    def _build_menus(self) -> None:
        document = self.document
        self.export = ExportMenu(
            document,
            self.files,
            {
                "view in the centre": lambda: self.centre.shown,
                "diagram": lambda: self.diagrams.shown,
                "output plot": lambda: self.results.shown,
                "curves": lambda: self.results.curves,
            },
        )
        edit = EditMenu(document)
        menu_item(edit, "Paste a table", self.files.paste, ["Ctrl+V"])
        view = view_menu(
            document,
            lambda: self.results.enlarge(),
            lambda factor: self.centre.zoom_by(factor),
            lambda: self.centre.fit(),
        )
        menu_item(view, "Walk on", lambda: self.mathematics.walk(1), ["Ctrl+Right"])
        menu_item(view, "Walk back", lambda: self.mathematics.walk(-1), ["Ctrl+Left"])
        view.addSeparator()
        self.arrangement.fill(view)
        lessons = lessons_menu(document, self.lesson_player, self.files)
        menu_item(lessons, "Record a lesson", self.record)
        menus = [
            self.files.menu(self.export, lambda: ask_for_report(document, self.files)),
            edit,
            view,
            train_menu(document),
            experiments_menu(document, self.experiment_commands),
            lessons,
        ]
        for menu in (*menus, help_menu(self, menus, self.take_tour)):
            menu.setParent(self, menu.windowFlags())
            self.menuBar().addMenu(menu)
            self.addActions(menu.actions())

    def record(self) -> None:
        from layerscope_app.document.lesson_recorder import LessonRecorder  # not for start-up
        from layerscope_app.lessons.recording_bar import RecordingBar

        if self.recording_bar is None:
            recorder = LessonRecorder(
                self.document, self._scoring, self.lesson_player, lambda: self.results.front_plot
            )
            self.recording_bar = RecordingBar(recorder, self.files, self)
            self._place_recording_bar(self.recording_bar)
        self.recording_bar.show()

    def _place_recording_bar(self, bar: "RecordingBar") -> None:
        self.addToolBar(bar)
        self.insertToolBarBreak(bar)

    def take_tour(self) -> None:
        take_tour(self.document, self.lesson_player, self.files)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        event.setAccepted(self.files.take(event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        bar = self.recording_bar
        unsaved = self.storage.unsaved or self.replaced.unsaved or (bar and bar.recorder.unsaved)
        if self._may_close or not unsaved:
            self.arrangement.remember()
            self.export.stop()
            self.document.close()
            self.recovery.close()
        else:
            event.ignore()
            ask_about_projects = partial(self.files.leaving, self._close_for_good)
            if bar:
                bar.leaving(ask_about_projects)
            else:
                ask_about_projects()

    def _close_for_good(self) -> None:
        self._may_close = True
        self.close()

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.files.stem.replace('[*]', '[*][*]')}[*] – Layerscope")
        self.setWindowModified(self.storage.unsaved)
