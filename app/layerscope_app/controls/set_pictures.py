"""A small picture of each built-in set, drawn from its rows, for the data menu."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from layerscope.arrays import Array
from layerscope.data.builtin import SETS, Sample
from layerscope.data.table import Table
from layerscope_app.theme.colours import image
from layerscope_app.theme.look import look

SET_PICTURE = QSize(44, 32)
_SHARPNESS = 3
_MOST_DOTS = 400
_AXES = {"iris": (2, 3), "penguins": (0, 2), "concrete": (0, -1)}
"""The columns that tell most, where those are not the first two."""


@cache
def set_tables() -> dict[str, Table]:
    """Slow the first time, since the real tables need pandas."""
    return {name: Sample(name).load()[0] for name in SETS}


def set_picture(table: Table) -> QIcon:
    picture = QPixmap(SET_PICTURE * _SHARPNESS)
    picture.setDevicePixelRatio(_SHARPNESS)
    picture.fill(QColor(look.colours.paper))
    with QPainter(picture) as painter:
        if table.name == "digits":
            _draw_digits(painter, table)
        else:
            _draw_dots(painter, table)
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon


def _draw_digits(painter: QPainter, table: Table) -> None:
    pixels = np.column_stack([table[name].values[:6] for name in table.names if name != "digit"])
    sheet = pixels.reshape(2, 3, 8, 8).transpose(0, 2, 1, 3).reshape(16, 24)
    box = QRectF(1, 2, SET_PICTURE.width() - 2, SET_PICTURE.height() - 4)
    painter.drawImage(box, image(look.colours.shades(sheet / sheet.max())))


def _draw_dots(painter: QPainter, table: Table) -> None:
    columns, colours = [table[name] for name in table.names], look.colours
    x, y = (_shares(columns[index].values) for index in _AXES.get(table.name, (0, 1)))
    classes = next((each for each in columns if each.name in ("class", "species")), None)
    if classes is not None:
        inks = [colours.of_class(int(each)) for each in classes.values]
    elif len(columns) == 3:  # a surface
        inks = [colours.signed(each) for each in columns[2].values]
    else:
        inks = [colours.train] * len(x)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    width, height = SET_PICTURE.width() - 4, SET_PICTURE.height() - 4
    for index in np.flatnonzero(np.isfinite(x + y))[:_MOST_DOTS]:
        painter.setBrush(QColor(inks[index]))
        painter.drawEllipse(QPointF(2 + width * x[index], 2 + height * (1 - y[index])), 0.8, 0.8)


def _shares(values: Array) -> Array:
    shares: Array = (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values))
    return shares
