"""The File menu's commands. Dialogs never block, so training goes on behind them."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from layerscope.atomic import same_file
from layerscope.data.reading.options import Pasted
from layerscope.exchange.formats import FORMATS, READERS
from layerscope.lessons.files import LESSON_ENDING, is_lesson
from layerscope.opening import ENDING, NamedSettings, is_model, is_project
from layerscope_app.controls.widgets import as_caption, button, menu_item
from layerscope_app.document.document import Document
from layerscope_app.document.edits.equation_examples import EXAMPLES
from layerscope_app.document.edits.physics_edits import new_equation
from layerscope_app.document.files.importing import Importing
from layerscope_app.document.files.predicting import predict_to_file
from layerscope_app.document.files.preferences import recent_files, remember_file
from layerscope_app.document.files.replaced_work import ReplacedProject, ReplacedWork
from layerscope_app.document.files.storage import Storage
from layerscope_app.files.new_network import ask_for_sizes
from layerscope_app.files.preview import Preview
from layerscope_app.files.questions import ask_to_replace, ask_to_save

_TABLE_ENDINGS = (
    "*.csv *.tsv *.txt *.dat *.data *.xlsx *.xlsm *.xls *.ods *.arff *.tab *.lvm *.npy *.parquet "
    "*.gz *.bz2 *.xz *.zip"
)
_MODEL_ENDINGS = " ".join(f"*{ending}" for ending in READERS)
_TABLES = f"Tables ({_TABLE_ENDINGS});;All files (*)"
_ANYTHING = (
    "Tables, projects, models and lessons "
    f"({_TABLE_ENDINGS} *{ENDING} {_MODEL_ENDINGS} *{LESSON_ENDING});;All files (*)"
)
_PROJECTS = f"Layerscope projects (*{ENDING})"


class FileCommands(QObject):
    lesson_chosen = Signal(Path)

    def __init__(
        self, document: Document, storage: Storage, replaced: ReplacedWork, window: QWidget
    ) -> None:
        super().__init__(window)
        self._document, self._storage, self._window = document, storage, window
        self._replaced = replaced
        storage.would_lose.connect(self._ask_before_saving)

    def menu(self, export: QMenu, report: Callable[[], object]) -> QMenu:
        menu = QMenu("&File")
        menu_item(
            menu, "New network…", lambda: ask_for_sizes(self._document, self._window), ["Ctrl+N"]
        )
        equations = menu.addMenu("New equation")
        for example in EXAMPLES:
            menu_item(equations, example.label, partial(new_equation, self._document, example))
        menu_item(menu, "Open…", self.ask_to_open, ["Ctrl+O"])
        recent = menu.addMenu("Open recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        menu.addSeparator()
        menu_item(menu, "Save", self.save, ["Ctrl+S"])
        menu_item(menu, "Save as…", self.save_as, ["Ctrl+Shift+S"])
        menu_item(menu, "Save the model without its data…", self._save_model)
        menu.addSeparator()
        menu_item(menu, "Predict for a table…", self._predict, ["Ctrl+P"])
        menu_item(menu, "Write a report…", report)
        export.setParent(menu, export.windowFlags())
        menu.addMenu(export)
        models = menu.addMenu("Export the model")
        for name, kind in FORMATS.items():
            menu_item(models, f"As {kind.label}…", partial(self._export_model, name))
        menu.addSeparator()
        menu_item(menu, "Quit", self._window.close, ["Ctrl+Q"])
        return menu

    def buttons(self) -> list[QWidget]:
        """For the data panel."""
        tip = "Train on your own data. You can also drop a file on the window, or paste cells."
        found: list[QWidget] = [button("Open a table…", tip, self.ask_to_open)]
        dataset = self._document.setup.dataset
        if dataset and not dataset.from_model and not (dataset.sample and dataset.sample.toy):
            tip = "Choose the inputs, targets and uncertainties, or take logarithms."
            found.append(button("Columns…", tip, partial(self.preview, None)))
        return found

    def ask_to_open(self) -> None:
        self.ask_for_file("Open", _ANYTHING, self.open)

    def open(self, path: Path, named: NamedSettings | None = None) -> None:
        if is_project(path) or is_model(path):
            self.leaving(lambda: self._storage.open(path))
        elif is_lesson(path):
            self.lesson_chosen.emit(path)
        else:
            self.preview(path, named)

    def open_from_desktop(self, path: Path) -> None:
        """It may come at any time, even while a dialog about the open project waits."""
        if QApplication.activeModalWidget():
            self._document.notices.refuse(f"{path.name} was not opened: close the dialog first.")
        else:
            self.open(path)

    def preview(self, source: Path | Pasted | None, named: NamedSettings | None = None) -> None:
        """A project on a built-in set is replaced without a question: Undo brings it back."""

        def show() -> None:
            importing = Importing(self._document, source, named)
            preview = Preview(self._document, importing, self._window)
            preview.rejected.connect(self._replaced.forget_answer)
            preview.open()

        dataset = self._document.setup.dataset
        if source and (self._storage.path or (dataset and not dataset.sample)):
            self.replacing(show)
        else:
            show()

    def paste(self) -> None:
        if not self.take(QApplication.clipboard().mimeData()):
            self._document.notices.refuse(
                "There is no table on the clipboard. Copy some cells first."
            )

    def take(self, data: QMimeData | None) -> bool:
        """Open a dropped or pasted file, or cells."""
        if data and (files := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]):
            self.open(Path(files[0]))
        elif data and "\n" in data.text().strip():
            self.preview(Pasted(data.text()))
        else:
            return False
        return True

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self._storage.path:
            self._storage.save(self._storage.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        self._ask_where_to_save(self.stem, lambda path: self._storage.save(path, then))

    def replacing(self, go_on: Callable[[], object]) -> None:
        """Ask about the open project first. Cancel changes nothing, not even a run under way."""

        def answered() -> None:
            self._replaced.answered = self._storage.version
            go_on()

        if self._storage.unsaved:
            text = "Save this project first? Otherwise its changes are lost."
            ask_to_save(self._window, text, lambda: self.save(answered), answered)
        else:
            go_on()

    def leaving(self, go_on: Callable[[], object]) -> None:
        """Before the undo history is lost, ask about this project and those it replaced."""

        def ask_about(waiting: list[ReplacedProject]) -> None:
            if not waiting:
                go_on()
                return
            work, rest = waiting[-1], waiting[:-1]

            def saved(path: Path) -> None:
                remember_file(path)
                self._replaced.release(work)
                ask_about(rest)

            def write(path: Path) -> None:
                self._storage.write(path, work.project, work.experiments, saved)

            ask_to_save(
                self._window,
                f"Your earlier work on {work.name} was never saved. Save it first?",
                lambda: self._ask_where_to_save(work.name, write),
                lambda: ask_about(rest),
            )

        def ask_about_all() -> None:
            self._replaced.forget_answer()
            ask_about(self._replaced.unsaved)

        self.replacing(ask_about_all)

    def exporting(self, path: Path, kind: str, write: Callable[[Path], object]) -> None:
        """Ask first if the file there is not one that Layerscope wrote in that format."""
        from layerscope.storage.overwriting import loss_from_export  # start-up does not need it

        if loss := loss_from_export(path, kind):
            ask_to_replace(self._window, loss, partial(write, path))
        else:
            write(path)

    @property
    def stem(self) -> str:
        return self._storage.stem

    def ask_for_file(
        self, title: str, kinds: str, chosen: Callable[[Path], object], name: str | None = None
    ) -> None:
        """With a `name` to suggest, it asks where to save."""
        folder = next((path.parent for path in recent_files() if path.parent.is_dir()), Path.cwd())
        dialog = QFileDialog(self._window, title, str(folder), kinds)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if name:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(Path(name).suffix)
            dialog.selectFile(name)
            dialog.filterSelected.connect(partial(_follow_filter, dialog))
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.accepted.connect(lambda: chosen(Path(dialog.selectedFiles()[0])))
        dialog.open()

    def _ask_where_to_save(self, stem: str, write: Callable[[Path], object]) -> None:
        self.ask_for_file(
            "Save the project", _PROJECTS, lambda path: write(_ended(path)), stem + ENDING
        )

    def _ask_before_saving(
        self, loss: str, anyway: Callable[[], object], save_to: Callable[[Path], object]
    ) -> None:
        save_as = partial(self._ask_where_to_save, f"{self.stem}-2", save_to)
        ask_to_replace(self._window, loss, anyway, save_as)

    def _save_model(self) -> None:
        name = f"{self.stem} model{ENDING}"
        self.ask_for_file(
            "Save the model", _PROJECTS, lambda path: self._storage.save_model(_ended(path)), name
        )

    def _export_model(self, name: str) -> None:
        kind, export = FORMATS[name], partial(self._storage.export_model, name=name)
        write = partial(self.exporting, kind=name, write=export)
        stem = re.sub(r"\W", "_", self.stem) if kind.ending == ".py" else self.stem
        if (origin := self._storage.origin) and origin.suffix.lower() == kind.ending:
            stem += " exported"
        self.ask_for_file(
            "Export the model", f"{kind.label} (*{kind.ending})", write, stem + kind.ending
        )

    def _predict(self) -> None:
        def ask_where(table: Path) -> None:
            def write(out: Path) -> None:
                if same_file(out, table):
                    text = "The predictions would overwrite the table. Choose another name."
                    self._document.notices.refuse(text)
                else:
                    predict = partial(predict_to_file, self._document, table)
                    self.exporting(out, "predictions", predict)

            self.ask_for_file(
                "Save the predictions", "CSV (*.csv)", write, f"{table.stem} predictions.csv"
            )

        self.ask_for_file("Predict for a table", _TABLES, ask_where)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu_item(menu, as_caption(str(path)), partial(self.open, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)


def _ended(path: Path) -> Path:
    return path if is_project(path) else path.with_name(path.name + ENDING)


def _follow_filter(dialog: QFileDialog, chosen: str) -> None:
    dialog.setDefaultSuffix(chosen.rpartition(".")[2].rstrip(")"))
