"""Ten minutes at Max pace, then five seconds paused. Needs a display, and Linux for the memory."""

import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from layerscope.opening import open_project
from window import close, opened


def resident_megabytes():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def main():
    window, watcher = opened(open_project("spiral", hidden=[8, 8], batch_size=10))
    connection = window.document.connection
    connection.set_pace("max")
    connection.play()
    print("minute     epoch  frames/s  stall ms  memory MB  history MB")
    for minute in range(1, 11):
        frames, stall = watcher.watch(60)
        history = connection.snapshot.history.table.nbytes / 2**20
        print(
            f"{minute:6} {connection.snapshot.epoch:9,} {frames:9.0f} {stall:9.0f} "
            f"{resident_megabytes():10.0f} {history:11.0f}",
            flush=True,
        )
    connection.pause()
    watcher.watch(15)  # the spare copy for recovery is written meanwhile
    loop, before = QEventLoop(), time.process_time()
    QTimer.singleShot(5000, loop.quit)
    loop.exec()
    print(f"Paused: {(time.process_time() - before) / 5:.2%} of a core")
    close(window)
