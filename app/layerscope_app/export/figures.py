"""Writing a view as SVG, PDF or PNG."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from layerscope.atomic import replacing
from layerscope_app.controls.figure import Figure
from layerscope_app.theme.look import font, look

FORMATS = ("svg", "pdf", "png")
_DOTS_AN_INCH = 96
_SHARPNESS = 3


@dataclass(frozen=True)
class Captioned:
    """A figure with one more line beneath it."""

    figure: Figure
    caption: str

    def figure_size(self) -> QSize:
        return self.figure.figure_size() + QSize(0, look.px(20))

    def paint_figure(self, painter: QPainter) -> None:
        painter.setPen(QColor(look.colours.ink))
        painter.setFont(font(look.px(12), tabular=False))
        painter.drawText(look.px(12), self.figure_size().height() - look.px(8), self.caption)
        self.figure.paint_figure(painter)


@contextmanager
def _on_paper() -> Iterator[None]:
    colours = look.colours
    look.colours = replace(colours, canvas=colours.paper)
    try:
        yield
    finally:
        look.colours = colours


def _paint(figure: Figure, device: QPaintDevice) -> None:
    size = figure.figure_size()
    with _on_paper(), QPainter(device) as painter:
        painter.fillRect(0, 0, size.width(), size.height(), QColor(look.colours.paper))
        figure.paint_figure(painter)


def as_image(figure: Figure, sharpness: float = _SHARPNESS) -> QImage:
    picture = QImage(figure.figure_size() * sharpness, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(sharpness)
    _paint(figure, picture)
    picture.setDevicePixelRatio(1)
    for set_density in (picture.setDotsPerMeterX, picture.setDotsPerMeterY):
        set_density(round(_DOTS_AN_INCH * sharpness / 0.0254))
    return picture


def as_vectors(figure: Figure, kind: str) -> bytes:
    size, buffer = figure.figure_size(), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QPdfWriter
    if kind == "svg":
        device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first that can clip
        device.setOutputDevice(buffer)
        device.setSize(size)
        device.setViewBox(QRect(0, 0, size.width(), size.height()))
    else:
        device = QPdfWriter(buffer)
        inches = QSizeF(size) / _DOTS_AN_INCH
        device.setPageSize(
            QPageSize(inches, QPageSize.Unit.Inch, matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch)
        )
        device.setPageMargins(QMarginsF())
    device.setResolution(_DOTS_AN_INCH)
    device.setTitle("Layerscope")
    _paint(figure, device)
    content = bytes(buffer.data().data())
    # A reader may lack the program's font.
    return (
        content.replace(
            b'font-family="Inter"', b'font-family="Inter, Helvetica, Arial, sans-serif"'
        )
        if kind == "svg"
        else content
    )


def write(content: QImage | bytes, path: Path) -> None:
    """Safe off the GUI thread."""
    with replacing(path) as draft:
        if isinstance(content, bytes):
            draft.write_bytes(content)
        elif not content.save(str(draft), "PNG"):  # type: ignore[call-overload]
            raise OSError("the picture could not be written")


def rendered(figure: Figure, kind: str) -> QImage | bytes:
    return as_image(figure) if kind == "png" else as_vectors(figure, kind)
