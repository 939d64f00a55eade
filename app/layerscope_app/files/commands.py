"""The File menu's commands. Dialogs never block, so training goes on behind them."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMessageBox, QWidget

from layerscope.data.reading.options import Pasted
from layerscope.exchange.formats import FORMATS, READERS
from layerscope.project.opening import ENDING, Wishes, is_model, is_project
from layerscope_app.controls.widgets import as_caption, button, menu_item
from layerscope_app.document.document import Document
from layerscope_app.document.importing import Importing
from layerscope_app.document.predicting import predict_to_file
from layerscope_app.document.preferences import recent_files
from layerscope_app.document.storage import Storage
from layerscope_app.files.new_network import ask_for_sizes
from layerscope_app.files.preview import Preview

_TABLE_ENDINGS = "*.csv *.tsv *.txt *.dat *.data *.xlsx *.xlsm *.xls *.ods"
_MODEL_ENDINGS = " ".join(f"*{ending}" for ending in READERS)
_TABLES = f"Tables ({_TABLE_ENDINGS});;All files (*)"
_ANYTHING = (
    f"Tables, projects and models ({_TABLE_ENDINGS} *{ENDING} {_MODEL_ENDINGS});;All files (*)"
)
_PROJECTS = f"Layerscope projects (*{ENDING})"


class FileCommands(QObject):
    def __init__(self, document: Document, storage: Storage, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._storage, self._window = document, storage, window

    def menu(self, export: QMenu) -> QMenu:
        menu = QMenu("&File")
        menu_item(
            menu, "New network…", lambda: ask_for_sizes(self._document, self._window), ["Ctrl+N"]
        )
        menu_item(menu, "Open…", self.ask_to_open, ["Ctrl+O"])
        recent = menu.addMenu("Open recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        menu.addSeparator()
        menu_item(menu, "Save", self.save, ["Ctrl+S"])
        menu_item(menu, "Save as…", self.save_as, ["Ctrl+Shift+S"])
        menu_item(menu, "Save the model without its data…", self._save_model)
        menu.addSeparator()
        menu_item(menu, "Predict for a table…", self._predict, ["Ctrl+P"])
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
        if dataset and not dataset.borrowed and not (dataset.sample and dataset.sample.toy):
            tip = "Choose the inputs, targets and uncertainties, or take logarithms."
            found.append(button("Columns…", tip, partial(self.preview, None)))
        return found

    def ask_to_open(self) -> None:
        self.ask_for_file("Open", _ANYTHING, self.open)

    def open(self, path: Path, wishes: Wishes | None = None) -> None:
        if is_project(path) or is_model(path):
            self.leaving(lambda: self._storage.open(path))
        else:
            self.preview(path, wishes)

    def preview(self, source: Path | Pasted | None, wishes: Wishes | None = None) -> None:
        """Play on a built-in set is given up without a question, since Undo brings it back."""

        def show() -> None:
            Preview(self._document, Importing(self._document, source, wishes), self._window).open()

        dataset = self._document.setup.dataset
        if source and (self._storage.path or (dataset and not dataset.sample)):
            self.leaving(show)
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
        name = self.stem + ENDING
        self.ask_for_file(
            "Save the project", _PROJECTS, lambda path: self._storage.save(_ended(path), then), name
        )

    def leaving(self, go_on: Callable[[], object]) -> None:
        """Ask about unsaved work first. Cancel changes nothing, not even a run under way."""
        if not self._storage.unsaved:
            go_on()
            return
        buttons = QMessageBox.StandardButton
        box = QMessageBox(
            QMessageBox.Icon.NoIcon,
            "Unsaved work",
            "Save this project first? Otherwise its changes are lost.",
            buttons.Save | buttons.Discard | buttons.Cancel,
            self._window,
        )
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.button(buttons.Discard).setText("Don't save")
        box.button(buttons.Discard).clicked.connect(lambda: go_on())
        box.button(buttons.Save).clicked.connect(lambda: self.save(go_on))
        box.open()

    @property
    def stem(self) -> str:
        dataset, path = self._document.setup.dataset, self._storage.origin
        return path.stem if path else Path(dataset.table.name).stem if dataset else "network"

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

    def _save_model(self) -> None:
        name = f"{self.stem} model{ENDING}"
        self.ask_for_file(
            "Save the model", _PROJECTS, lambda path: self._storage.save_model(_ended(path)), name
        )

    def _export_model(self, name: str) -> None:
        kind, write = FORMATS[name], partial(self._storage.export_model, name=name)
        stem = re.sub(r"\W", "_", self.stem) if kind.ending == ".py" else self.stem
        if (origin := self._storage.origin) and origin.suffix.lower() == kind.ending:
            stem += " exported"
        self.ask_for_file(
            "Export the model", f"{kind.label} (*{kind.ending})", write, stem + kind.ending
        )

    def _predict(self) -> None:
        def ask_where(table: Path) -> None:
            write = partial(predict_to_file, self._document, table)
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
