"""Each view in the centre while training at Watch pace, and a drag in Effects. Needs a display."""

import numpy as np
import pandas as pd

from drawing import repaint_time
from layerscope.api import train
from layerscope.opening import open_project
from window import close, opened

VIEWS = (None, "map", "spaces", "effects", "landscape", "importance", "roc", "calibration")


def watch(source, name):
    window, watcher = opened(open_project(source, early_stop="off", epochs=None))
    document, frames = window.document, []
    document.viewing.put_in_centre(name)
    watcher.watch(0.5)
    document.frame.connect(lambda: frames.append(None))
    document.connection.play()
    _, stall = watcher.watch(4)
    rate, epochs = len(frames) / 4, document.snapshot.epoch / 4
    print(f"{source:8} {name or 'neurons':12} {rate:9.0f} {stall:9.0f} {epochs:9.0f}")
    close(window)


def drag():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(500, 13))).add_prefix("x")
    rows["y"] = np.sin(rows.x0) + rows.x1 * rows.x2 + rng.normal(0, 0.1, 500)
    window, watcher = opened(train(rows, target="y"))
    document = window.document
    document.viewing.put_in_centre("effects")
    watcher.watch(2)
    assert window.centre.shown.canvas.effects[0].band is not None
    taken = repaint_time(lambda count: document.probe.move({3: count / 30}))
    print(f"A drag in Effects on 13 inputs, with bands: {taken:.0f} ms")
    close(window)


def main():
    drag()
    print(f"{'':21}  frames/s  stall ms  epochs/s")
    for source in ("circle", "digits"):
        for name in VIEWS:
            watch(source, name)
