"""Every diagram and panel, and extreme networks: probing, zooming and training. Needs a display."""

import statistics
import time

from PySide6.QtWidgets import QApplication

from window import BIG, SPIRAL, close, opened, project_for, speed_alone, speed_in_window

PANELS = ("matrix", "backward", "health")
# name, source, pace, settings, how the network is shown
CASES = [
    ("default, Slow", "circle", "slow", {}, {}),
    ("default, Watch", "circle", "watch", {}, {}),
    ("default, Max", "circle", "max", {}, {}),
    ("spiral 8,8, batch 10", "spiral", "max", SPIRAL, {}),
    ("digits 200,100, batch 64", "digits", "max", {"hidden": [200, 100]}, {}),
    ("784-1024-256-10", "pictures", "max", BIG, {}),
    ("  its matrices", "pictures", "max", BIG, {"view": "matrices"}),
    ("  its blocks", "pictures", "max", BIG, {"view": "blocks"}),
    ("  its signals, sorted", "pictures", "max", BIG, {"edges": "signal", "sort": True}),
    ("  its gradients", "pictures", "max", BIG, {"edges": "gradient"}),
    ("  with Backward", "pictures", "max", BIG, {"panel": "backward"}),
    ("  with Health", "pictures", "max", BIG, {"panel": "health"}),
    *((f"default, Watch, {p}", "circle", "watch", {}, {"panel": p}) for p in PANELS),
    *((f"spiral 8,8, {p}", "spiral", "max", SPIRAL, {"panel": p}) for p in PANELS),
    *(
        (f"digits 200,100, {p}", "digits", "max", {"hidden": [200, 100]}, {"panel": p})
        for p in PANELS
    ),
    ("concrete 32,32, Watch", "concrete", "watch", {"optimizer": "adam"}, {}),
    *(
        (f"concrete, lm, {p}", "concrete", "max", {"epochs": 9999}, {"panel": p})
        for p in ("forward", *PANELS)
    ),
    ("circle 12,12,12, Watch", "circle", "watch", {"hidden": [12] * 3}, {}),
    ("circle, 63 layers of 6", "circle", "max", {"hidden": [6] * 63}, {}),
    ("  its matrices", "circle", "max", {"hidden": [6] * 63}, {"view": "matrices"}),
    ("  its blocks", "circle", "max", {"hidden": [6] * 63}, {"view": "blocks"}),
    ("circle 4096,16", "circle", "max", {"hidden": [4096, 16]}, {}),
    ("circle 4096,4096", "circle", "max", {"hidden": [4096, 4096]}, {}),
]


def repaint_time(act):
    """Median milliseconds from an action to the end of all the painting that it causes."""
    times = []
    for count in range(60):
        start = time.perf_counter()
        act(count)
        for _ in range(3):
            QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def train(name, project, pace, choices):
    full_speed = speed_alone(project, 1)
    window, watcher = opened(project, **choices)
    view = window.diagrams.shown
    zooming = repaint_time(lambda count: view.zoom_by(1.1 if count < 30 else 1 / 1.1))
    view.fit()
    probing = repaint_time(lambda count: window.document.probe.move({0: count / 30}))
    frames, stall, epochs = speed_in_window(window, watcher, pace, 4)
    print(
        f"{name:26} {probing:8.1f} {zooming:8.1f} {frames:9.0f} {stall:9.0f} "
        f"{epochs:9.1f} {epochs / full_speed:15.0%}"
    )
    close(window)


def main():
    print(f"{'':26} probe ms  zoom ms  frames/s  stall ms  epochs/s  of Trainer alone")
    for name, source, pace, settings, choices in CASES:
        train(name, project_for(source, settings), pace, choices)
