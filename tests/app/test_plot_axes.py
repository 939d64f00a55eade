"""Tick labels are whole however long they are, and pyqtgraph uses our binding of Qt."""

import os
import subprocess
import sys
from itertools import combinations

import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from layerscope_app.plots.plot import Key, Plot
from layerscope_app.plots.printing import paint_plot

RANGES = [(0, 1), (1e9, 1e9 + 2), (-1e9 - 0.02, -1e9), (1e12, 1e12 + 0.5)]
PAGE = QSize(520, 440)


class Recorder(QPainter):
    """Keeps the box that each upright text covers."""

    def __init__(self, image):
        super().__init__(image)
        self.boxes = []

    def drawText(self, box, flags, text):
        if text and not self.transform().isRotating():
            self.boxes.append(self.boundingRect(box, flags, text))


def plot_of(qtbot, span):
    qtbot.addWidget(plot := Plot("plot"))
    plot.up.name("height")
    plot.show_range(span, span)
    plot.resize(PAGE)
    plot.show()
    plot.grab()
    return plot


@pytest.mark.parametrize("span", RANGES)
def test_on_screen(qtbot, themed, span):
    plot = plot_of(qtbot, span)
    image = QImage(PAGE, QImage.Format_RGB32)
    with QPainter(image) as painter:
        for axis in (plot.up, plot.across):
            boxes = [box for box, _, _ in axis.generateDrawSpecs(painter)[2]]
            assert len(boxes) >= 2  # pyqtgraph leaves out a label that does not fit
            assert not any(a.intersects(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("span", RANGES)
def test_in_a_figure(qtbot, themed, span):
    plot, image = plot_of(qtbot, span), QImage(PAGE, QImage.Format_RGB32)
    qtbot.addWidget(key := Key())
    with Recorder(image) as painter:
        paint_plot(painter, plot, key, PAGE)
    assert len(painter.boxes) >= 4
    assert all(box.left() >= 18 and box.right() <= PAGE.width() for box in painter.boxes)
    assert not any(a.intersects(b) for a, b in combinations(painter.boxes, 2))


def test_another_binding_in_the_environment_is_overruled():
    code = "from layerscope_app.plots.plot import pg; print(pg.Qt.QT_LIB)"
    environment = {**os.environ, "PYQTGRAPH_QT_LIB": "PyQt6"}
    found = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert found.strip() == "PySide6"
