"""Blue is positive and orange negative. Classes, and train and validation, have their own."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QWidget

from layerscope.arrays import Array


@dataclass(frozen=True)
class Palette:
    paper: str
    canvas: str
    line: str
    ink: str
    muted: str
    positive: str
    negative: str
    train: str
    validation: str
    test: str
    problem: str
    classes: tuple[str, ...]

    def signed(self, value: float) -> str:
        return self.positive if value > 0 else self.negative if value < 0 else self.muted

    def of_class(self, index: int) -> str:
        return self.classes[index % len(self.classes)]

    @cached_property
    def faded_train(self) -> str:
        """For the many training points, so that what is drawn over them stands out."""
        return mixed(self.train, self.paper, 0.5).name()

    def of_verdict(self, good: bool | None) -> str:
        return self.muted if good is None else self.positive if good else self.problem

    def of_part(self, part: str) -> str:
        return str(getattr(self, part))

    @cached_property
    def ramp(self) -> Array:
        """255 pixels, from −1 through 0 to +1."""
        shares = np.linspace(-1, 1, 255)[:, None]
        ends = np.where(shares < 0, channels(self.negative), channels(self.positive))
        return pixels(channels(self.paper) + 0.8 * np.abs(shares) * (ends - channels(self.paper)))

    def shades(self, shares: Array) -> Array:
        """Pixels for values from −1 to 1."""
        places = (np.where(np.isnan(shares), 0, shares).clip(-1, 1) * 127 + 127.5).astype(np.uint8)
        found: Array = self.ramp.take(places)
        return found

    def class_shades(self, probabilities: Array, strength: float) -> Array:
        """Pixels for classes × … probabilities: the likeliest class, as strong as it is sure."""
        count = len(probabilities)
        with np.errstate(all="ignore"):
            sureness = np.fmax((probabilities.max(0) * count - 1) / (count - 1), 0).clip(max=1)
        # Along the first axis, argmax is many times slower than a comparison.
        likeliest = probabilities[1] > probabilities[0] if count == 2 else probabilities.argmax(0)
        return self.tints(likeliest, strength * sureness)

    def tints(self, classes: Array, strength: Array) -> Array:
        found: Array = self._tints.take(
            classes % len(self.classes) * 64 + (strength * 63.5).astype(np.intp)
        )
        return found

    @cached_property
    def _tints(self) -> Array:
        paper, shares = channels(self.paper), np.linspace(0, 1, 64)[:, None]
        return np.concatenate(
            [pixels(paper + shares * (channels(c) - paper)) for c in self.classes]
        )


LIGHT = Palette(
    paper="#ffffff",
    canvas="#f4f6f9",
    line="#d3d9e2",
    ink="#1c2430",
    muted="#5c6880",
    positive="#1c62b9",
    negative="#c95f00",
    train="#334155",
    validation="#0b8f84",
    test="#7d889b",
    problem="#b3261e",
    classes=(
        *("#7a44b0", "#5c9e1e", "#e0709a", "#6b4a2b", "#c9a800"),
        *("#35b6c9", "#a01a3c", "#7f7f7f", "#17574a", "#b59cf0"),
    ),
)
DARK = Palette(
    paper="#1b2029",
    canvas="#12161d",
    line="#364052",
    ink="#e8ecf3",
    muted="#9aa6ba",
    positive="#5aa2f5",
    negative="#f59a3c",
    train="#d5dce6",
    validation="#12b0a0",
    test="#8793a7",
    problem="#ff8a80",
    classes=(
        *("#b184ea", "#93d44f", "#ff9ac0", "#b98d62", "#ecd040"),
        *("#5fd7e8", "#ee5878", "#aaaaaa", "#3fae97", "#dccfff"),
    ),
)


def channels(colour: str) -> Array:
    return np.array(list(bytes.fromhex(colour[1:])), float)


def pixels(rgb: Array) -> Array:
    red, green, blue = np.moveaxis(rgb.round().astype(np.uint32), -1, 0)
    packed: Array = 0xFF000000 | red << 16 | green << 8 | blue
    return packed


def mixed(colour: str, background: str, share: float) -> QColor:
    rgb = channels(background) + share * (channels(colour) - channels(background))
    return QColor(*rgb.round().astype(int).tolist())


@lru_cache(256)
def pen(colour: str, width: float) -> QPen:
    """It is shared, so it must not be changed."""
    return QPen(QColor(colour), width)


def image(packed: Array, crisp_for: QPainter | None = None) -> QImage:
    """An image that owns its pixels. The first row is at the top.

    Viewers of SVG and PDF blur a small image, so for those `crisp_for` repeats its pixels.
    """
    if crisp_for and not isinstance(crisp_for.device(), QWidget | QImage):
        for axis in (0, 1):
            packed = packed.repeat(max(1, 600 // packed.shape[axis]), axis)
    rows = np.ascontiguousarray(packed, np.uint32)
    height, width = rows.shape
    return QImage(rows.data, width, height, 4 * width, QImage.Format.Format_RGB32).copy()
