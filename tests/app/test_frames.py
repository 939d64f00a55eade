"""What a frame costs, and how painting and training share the time."""

import time

import pytest
from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from layerscope.project.worker import NextFrame
from layerscope_app.controls.labels import CENTRE, LEFT, RIGHT, Labels, face
from layerscope_app.document.worker.frame_clock import FrameClock
from layerscope_app.theme.look import font


def simulated(cost, pace, speed=1.0):
    """Frames and training's share of the processor, of which the program gets `speed`."""
    clock, now, used, frames = FrameClock(), 0.0, 0.0, 0
    while now < 60:
        clock.begin(now, used)
        now, used, frames = now + cost, used + cost, frames + 1  # a thread that wakes goes first
        wanted = clock.end(now, used, pace)
        now = max(wanted.due, now + (wanted.work / speed if pace == "max" else 0))
    return frames / now, 1 - used / (used + speed * (now - used))


@pytest.mark.parametrize("speed", [1, 0.3])
@pytest.mark.parametrize("cost", [0.002, 0.008, 0.013, 0.04, 0.2])
def test_training_keeps_its_share_however_slow_the_painting(cost, speed):
    frames, share = simulated(cost, "max", speed)
    assert share > 0.69
    assert frames > (20 if cost < 0.014 and speed == 1 else 0.5)


def test_watch_pace_has_a_frame_for_each_epoch_while_painting_can_keep_up():
    assert simulated(0.014, "watch")[0] > 60


def test_an_edit_is_shown_without_waiting_for_the_next_frame(launch, qtbot, monkeypatch):
    ui = launch()
    monkeypatch.setattr(FrameClock, "end", lambda *_: NextFrame(time.perf_counter() + 1000))
    connection = ui.document.connection
    connection.play()
    qtbot.waitUntil(lambda: connection.settled)
    connection.edit(lambda project: project)
    qtbot.waitUntil(lambda: connection.settled)
    assert ui.snapshot.running


def test_training_lays_nothing_out(launch):
    class Requests(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.LayoutRequest:
                layouts.append(watched)
            return False

    ui = launch()
    layouts, connection = [], ui.document.connection
    for epochs in range(4):
        connection.play(1, paced=False)
        ui.settle()
        if epochs == 0:
            ui.window.installEventFilter(Requests(ui.window))
            connection.running_changed.disconnect()  # the Train button's new text does ask for one
    assert (ui.snapshot.epoch, layouts) == (4, [])


@pytest.mark.parametrize(
    ("side", "flag"), [(LEFT, Qt.AlignLeft), (CENTRE, Qt.AlignHCenter), (RIGHT, Qt.AlignRight)]
)
def test_a_label_looks_as_qt_draws_it_and_markup_stays_text(launch, side, flag):
    launch()  # for its fonts
    box, text = QRectF(3, 2.3, 150, 21), "<b>x₁</b> −0.25"
    ours, qts = (QImage(160, 30, QImage.Format_RGB32) for _ in range(2))
    ours.fill(Qt.white), qts.fill(Qt.white)
    with QPainter(ours) as painter:
        labels = Labels()
        labels.within(box, side, text, face(13), "#000000")
        labels.paint(painter)
    with QPainter(qts) as painter:
        painter.setFont(font(13))
        painter.drawText(box, flag | Qt.AlignVCenter, text)
    assert ours == qts
