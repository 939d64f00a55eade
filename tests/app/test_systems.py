"""What differs on Windows and macOS, acted out on any system."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QFileOpenEvent, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtWidgets import QApplication, QTextBrowser

import layerscope as ls
from layerscope import atomic
from layerscope_app.cli import launch as launching
from layerscope_app.cli.main import main
from layerscope_app.controls import key_names
from layerscope_app.controls.application import Application
from layerscope_app.lessons.rich_text import RichText
from layerscope_app.panels import help as help_menu
from layerscope_app.panels.manual import Page, manual_pages
from layerscope_app.theme.look import look
from layerscope_app.window import Window

PLACE = QPointF(120, 90)


def hold_open(monkeypatch, tries, meanwhile=lambda: None):
    """As on Windows, where another program's open file refuses to be replaced."""
    usual, refusals = Path.replace, iter(range(tries))

    def replace(draft, target):
        if next(refusals, None) is None:
            return usual(draft, target)
        meanwhile()
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(atomic, "_PAUSES", [0] * 6)


def write(path, expected=None):
    with atomic.replacing(path, expected) as draft:
        draft.write_text("new")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    return tmp_path / "a.csv"


def test_a_save_waits_for_a_file_that_is_open_for_a_moment(old, monkeypatch):
    hold_open(monkeypatch, 3)
    write(old)
    assert old.read_text() == "new"


def test_a_file_that_stays_open_is_kept_with_a_plain_message(old, monkeypatch):
    hold_open(monkeypatch, 99)
    with pytest.raises(ls.LayerscopeError, match=r"a\.csv was not saved.*another program"):
        write(old)
    assert [each.read_text() for each in old.parent.iterdir()] == ["old"]


def test_what_the_other_program_wrote_meanwhile_is_kept(old, monkeypatch):
    hold_open(monkeypatch, 1, lambda: old.write_text("theirs"))
    with pytest.raises(atomic.FileChangedError):
        write(old, atomic.stamp_of(old))
    assert old.read_text() == "theirs"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks a file that is open")
def test_a_file_that_is_really_open(old):
    with old.open(), pytest.raises(ls.LayerscopeError, match="another program"):
        write(old)
    assert [each.read_text() for each in old.parent.iterdir()] == ["old"]


def test_a_locked_folder_is_found_before_the_work(tmp_path, monkeypatch, capsys):
    def deny(path):
        raise PermissionError(errno.EACCES, "Access is denied")

    atomic.check_writable(tmp_path / "p.layerscope")
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(Path, "touch", deny)
    monkeypatch.setattr(ls.Trainer, "advance", lambda *_: pytest.fail("it trained"))
    assert main(["train", "xor", "--out", str(tmp_path / "p.layerscope")]) == 2
    assert "cannot be written: Access is denied" in capsys.readouterr().err


def test_the_closed_pipe_of_windows_is_no_failure(monkeypatch, capsys):
    def refuse(text):
        raise OSError(errno.EINVAL, "Invalid argument")

    with Path(os.devnull).open("w") as pipe, monkeypatch.context() as patch:
        pipe.write = refuse
        patch.setattr(sys, "stdout", pipe)
        assert main(["lesson"]) == 0
    assert capsys.readouterr().err == ""


SWEEP_UNTIL_CTRL_C = """
import os, signal, sys
from layerscope_app.cli import main, sweep
signal.signal(signal.SIGINT, signal.default_int_handler)
sweep.Progress.advance = lambda *_: os.killpg(0, signal.SIGINT)
sys.exit(main.main("sweep xor --epochs 200 --lr 0.01 --lr 0.1 --repeats 20 --jobs 2".split()))
"""


@pytest.mark.skipif(os.name != "posix", reason="it signals a group of processes")
def test_ctrl_c_in_a_sweep_with_several_processes_is_quiet():
    command = [sys.executable, "-c", SWEEP_UNTIL_CTRL_C]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert done.returncode == 130
    assert "Traceback" not in done.stderr


def pinch(widget, factor):
    kind, device = Qt.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    in_window, on_screen = widget.mapTo(widget.window(), PLACE), widget.mapToGlobal(PLACE)
    event = QNativeGestureEvent(
        kind, device, 2, in_window, in_window, on_screen, np.log(factor), QPointF()
    )
    QApplication.sendEvent(widget, event)


def scroll(widget, x, y, modifier=Qt.NoModifier):
    """With two fingers."""
    for phase, shift in (
        (Qt.ScrollBegin, QPoint()),
        (Qt.ScrollUpdate, QPoint(x, y)),
        (Qt.ScrollEnd, QPoint()),
    ):
        event = QWheelEvent(
            PLACE, widget.mapToGlobal(PLACE), shift, shift * 2, Qt.NoButton, modifier, phase, False
        )
        QApplication.sendEvent(widget, event)


def test_fingers_zoom_and_pan_a_plot(launch):
    plot = launch("sine").window.results.pages["map"].plot
    surface, box = plot.viewport(), plot.box
    whole, fixed = np.array(box.viewRange()), box.mapSceneToView(PLACE)
    scroll(surface, 0, 60)
    assert np.array(box.viewRange()) == pytest.approx(whole)
    pinch(surface, 2)
    assert np.ptp(box.viewRange(), axis=1) == pytest.approx(np.ptp(whole, axis=1) / 2)
    assert (box.mapViewToScene(fixed) - PLACE).manhattanLength() < 3
    scroll(surface, 20, 30)
    assert np.ptp(box.viewRange(), axis=1) == pytest.approx(np.ptp(whole, axis=1) / 2)
    assert (box.mapViewToScene(fixed) - PLACE - QPointF(20, 30)).manhattanLength() < 3
    scroll(surface, 0, 60, Qt.ControlModifier)
    assert np.ptp(box.viewRange(), axis=1) == pytest.approx(np.ptp(whole, axis=1) / 2.5)


def test_fingers_zoom_and_pan_the_diagram_and_the_matrices(launch):
    ui = launch(hidden=[8] * 6)
    canvas, before = ui.canvas, ui.canvas.scene.layout.zoom
    pinch(canvas, 1.5)
    zoomed = canvas.scene.layout
    assert zoomed.zoom == pytest.approx(1.5 * before)
    scroll(canvas, 1, 40)
    scroll(canvas, -15, 1)
    assert (canvas.scene.layout.zoom, canvas.scene.layout.pan) == (zoomed.zoom, zoomed.pan + 15)

    ui.press(Qt.Key_2, Qt.ControlModifier)
    matrices = ui.window.diagrams.shown.canvas
    cell = matrices.arranged.smallest_cell
    pinch(matrices.viewport(), 3)
    assert matrices.arranged.smallest_cell > 2 * cell
    cell, corner = matrices.arranged.smallest_cell, matrices.visible_rect.topLeft()
    scroll(matrices.viewport(), 0, -25)
    assert matrices.arranged.smallest_cell == cell
    assert matrices.visible_rect.topLeft() == corner + QPointF(0, 25)


def test_a_file_from_the_finder_opens(launch, qtbot, tmp_path, monkeypatch):
    ls.save(ls.train("xor", epochs=2), path := tmp_path / "mine.layerscope")

    def use_the_window():
        (window,) = (w for w in QApplication.topLevelWidgets() if isinstance(w, Window))
        QApplication.sendEvent(Application.instance(), QFileOpenEvent(str(path)))
        qtbot.waitUntil(lambda: window.storage.path == path, timeout=60_000)
        assert window.document.setup.dataset.table.name == "xor"
        window.document.close()
        window.deleteLater()
        return 0

    monkeypatch.setattr(launching, "run_until_closed", use_the_window)
    assert main([]) == 0


def test_the_programs_own_arguments_are_not_opened_again(qapp, qtbot):
    with qtbot.assertNotEmitted(qapp.file_opened):
        QApplication.sendEvent(qapp, QFileOpenEvent(sys.orig_argv[-1]))


def as_on_a_mac(keys):
    return keys.toString().replace("Ctrl+", "⌘").replace("Alt+", "⌥").replace("Shift+", "⇧")


def test_a_mac_has_its_own_keys_in_every_text_and_its_menus_whole(launch, monkeypatch):
    for module in (key_names, help_menu):
        monkeypatch.setattr(module, "native_name", as_on_a_mac)
    lesson = RichText("Press Ctrl+Shift+Z or Alt+1, not Ctrl-C or `Ctrl+Z`.")
    assert lesson.document(400).toPlainText() == "Press ⌘⇧Z or ⌥1, not Ctrl-C or Ctrl+Z."
    ui, page, shown = launch(), Page(), ""
    for path in manual_pages():
        page.load(path)
        shown += page.toPlainText()
    ui.press(Qt.Key_F1)
    shown += QApplication.activePopupWidget().findChild(QTextBrowser).toPlainText()
    QApplication.activePopupWidget().close()
    assert "⌘Z" in shown
    assert "⌘A" in shown
    assert "Ctrl+" not in shown
    (panel,) = (a for a in ui.window.findChildren(QAction) if a.text() == "Settings panel")
    assert panel.menuRole() == QAction.NoRole


def test_menus_have_the_programs_font_and_grow_with_it(launch):
    ui = launch()
    ui.window.resize(1920, 1080)
    for presenting in (False, True):
        if presenting:
            ui.press(Qt.Key_F5)
        for widget in (ui.window.menuBar(), ui.window.statusBar(), ui.control("Train")):
            assert (widget.font().family(), widget.font().pixelSize()) == ("Inter", look.px(13))
    assert look.zoom > 1
