"""What the program remembers between starts."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

_MOST_RECENT = 8


def home() -> Path:
    usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("LAYERSCOPE_HOME") or Path(usual, "layerscope"))


def preferences() -> QSettings:
    return QSettings(str(home() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    names = preferences().value("recent", [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.resolve(), *recent_files()])
    preferences().setValue("recent", [str(each) for each in paths][:_MOST_RECENT])
