"""The program's icon as a picture, from which PyInstaller makes the .ico and the .icns."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

_SIDE = 1024


def draw_icon(drawing: Path, picture: Path) -> None:
    image = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(drawing)).render(painter)
    if not image.save(str(picture)):
        raise OSError(f"{picture} was not written.")
