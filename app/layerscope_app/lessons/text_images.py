"""Formulas and pictures as images for a lesson's text. None stands for one that cannot be drawn."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QByteArray, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QImageReader, QPainter
from PySide6.QtSvg import QSvgRenderer

from layerscope import limits
from layerscope_app.theme.look import font, look

_FORMULA_SIZE = 15.5
"""Its letters are then as tall as those of the text."""
_TALLEST = 320
_MOST_LAYOUTS = 10_000
"""Of a formula's parts. That many take about a second."""


@dataclass(frozen=True)
class TextImage:
    image: QImage
    font: QFont
    """Qt lets an image reach below the baseline by this font's descent."""


def formula_image(latex: str, display: bool, width: int, ratio: float) -> TextImage | None:
    svg = _formula_svg(latex, display, _FORMULA_SIZE * look.zoom, look.colours.ink)
    renderer = QSvgRenderer(QByteArray(svg)) if svg else None
    if renderer is None or renderer.viewBoxF().isEmpty():
        return None
    box = renderer.viewBoxF()  # the baseline is at y = 0
    scale = min(1, width / box.width(), look.px(_TALLEST) / box.height())
    size = box.size() * scale
    depth = max(0, scale * box.bottom())
    fonts = (font(pixels) for pixels in count(look.px(13)))
    deep_enough = next(each for each in fonts if QFontMetrics(each).descent() >= min(depth, 200))
    above = math.ceil(max(0, -scale * box.top()))
    height = above + QFontMetrics(deep_enough).descent()
    image = _blank(QSizeF(width if display else size.width(), height), ratio)
    left = (width - size.width()) / 2 if display else 0
    with QPainter(image) as painter:
        renderer.render(painter, QRectF(QPointF(left, above + scale * box.top()), size))
    return TextImage(image, deep_enough)


def picture_image(name: str, content: bytes, width: int, ratio: float) -> TextImage | None:
    """A picture lies on white, unless it takes its colour from the text."""
    draw = _svg_image if name.lower().endswith(".svg") else _raster_image
    image = draw(content, width, ratio)
    return None if image is None else TextImage(image, font(look.px(13)))


def _raster_image(content: bytes, width: int, ratio: float) -> QImage | None:
    buffer = QBuffer()
    buffer.setData(content)
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    if reader.format() not in (b"png", b"jpeg") or (picture := reader.read()).isNull():
        return None
    image = _blank(_fitted(QSizeF(picture.size()), width), ratio)
    image.fill(QColor("white"))
    scaled = picture.scaled(image.size(), mode=Qt.TransformationMode.SmoothTransformation)
    scaled.setDevicePixelRatio(ratio)
    with QPainter(image) as painter:
        painter.drawImage(0, 0, scaled)
    return image


def _svg_image(content: bytes, width: int, ratio: float) -> QImage | None:
    renderer = QSvgRenderer(QByteArray(content.replace(b"currentColor", look.colours.ink.encode())))
    if not renderer.isValid() or renderer.defaultSize().isEmpty():
        return None
    size = _fitted(QSizeF(renderer.defaultSize()), width)
    image = _blank(size, ratio)
    if b"currentColor" not in content:
        image.fill(QColor("white"))
    with QPainter(image) as painter:
        renderer.render(painter, QRectF(0, 0, size.width(), size.height()))
    return image


@lru_cache(512)
def _formula_svg(latex: str, display: bool, size: float, colour: str) -> bytes | None:
    from ziamath.config import config  # start-up does not need them
    from ziamath.tex import tex2mml
    from ziamath.zmath import Latex

    config.svg2 = False  # Qt draws no <symbol>
    # ziamath 0.13 stretches a bracket without bound around a displayed sum that has a limit below.
    inline = not display or (r"\left" in latex and r"\sum" in latex)
    try:
        limits.FORMULA.check(len(latex), "The formula")
        if _layouts(ElementTree.fromstring(tex2mml(latex))) > _MOST_LAYOUTS:
            return None
        return Latex(latex, size=size, inline=inline, color=colour).svg().encode()
    except Exception:  # bad LaTeX raises errors of many kinds, with no common base
        return None


def _layouts(part: ElementTree.Element) -> int:
    """ziamath lays out what a row holds twice, so each nested group doubles its time."""
    return 1 + (2 if part.tag.endswith("mrow") else 1) * sum(map(_layouts, part))


def _fitted(size: QSizeF, width: int) -> QSizeF:
    return size * min(look.zoom, width / size.width(), look.px(_TALLEST) / size.height())


def _blank(size: QSizeF, ratio: float) -> QImage:
    sides = (max(1, math.ceil(side * ratio)) for side in (size.width(), size.height()))
    image = QImage(next(sides), next(sides), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image
