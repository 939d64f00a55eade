"""Ensembles against one network, two cores against one, and physics terms against none."""

import statistics
import subprocess
import sys
import time

import numpy as np
import pandas as pd

import layerscope as ls
from layerscope.experiments.sweep import Sweep
from window import close, opened

ENSEMBLES = [
    ((2, 8, 8, 1), 500, 10, 32),
    ((3, 10, 6, 2), 350, 8, 16),
    ((13, 64, 64, 1), 2048, 32, 8),
]
SWEEP = "sweep concrete --lr .003 --lr .01 --hidden 16,16 --hidden 32,32 --folds 4 --epochs"
W = np.sqrt(3.96)
# the law, the end of the range, the true solution
LAWS = [
    ("d(x,t,2) + 0.4*d(x,t) + 4*x = 0", 8, lambda t: np.exp(-0.2 * t) * np.cos(W * t)),
    (
        "d(x,t,2) + 400*d(x,t) + 4e6*(x - 300) = 0",
        8e-3,
        lambda t: 300 + np.exp(-200 * t) * np.cos(1e3 * W * t),
    ),
    ("d(x,t,2) = -9*x", 8, lambda t: np.sin(3 * t)),
    ("d(x,t) = x*(1 - x/1000)", 12, lambda t: 1000 / (1 + 99 * np.exp(-t))),
    ("d(x,t,2) + 2*d(x,t)/t + x = 0", 15, lambda t: np.sinc(t / np.pi)),
    ("d(x,t) = -2*(t - 2)*x", 4, lambda t: np.exp(-((t - 2) ** 2))),
    ("d(x,t,4) = 16*x", 6, lambda t: np.cos(2 * t)),
]


def ensembles():
    print(f"{'network':12} members  activation  times one network")
    for (inputs, *hidden, outputs), rows, batch, members in ENSEMBLES:
        x = np.random.default_rng(0).normal(size=(rows * 6 // 5, inputs))
        t = np.sin(x[:, :outputs] * x[:, -1:])
        for activation in ("relu", "tanh"):
            layers = [*(ls.Layer(size, activation) for size in hidden), ls.Layer(outputs)]
            networks = [ls.Network(inputs, layers, ensemble=count) for count in (1, members)]
            data = (x[:rows], t[:rows]), (x[rows:], t[rows:])
            trainers = [ls.Trainer(network, *data, batch_size=batch) for network in networks]
            ratios = []
            for _ in range(7):
                one, all_of_them = (timed(trainer.run, 50_000 // rows) for trainer in trainers)
                ratios.append(all_of_them / one)
            print(
                f"{networks[0].graph!s:12} {members:7} {activation:>11} "
                f"{statistics.median(ratios):18.2f}"
            )


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def sweeps():
    program = [sys.executable, "-c", "import sys, layerscope_app.cli.main as m; sys.exit(m.main())"]
    for epochs in (300, 3000):
        one, two = (
            timed(subprocess.check_output, [*program, *SWEEP.split(), str(epochs), "--jobs", jobs])
            for jobs in "12"
        )
        print(
            f"16 runs of {epochs:,} epochs: {one:.1f} s on one core; two are {one / two:.2f} times"
        )
    project = ls.open_project("circle")
    window, watcher = opened(project)
    experiment_commands = window.experiment_commands
    experiment_commands.show("sweep")
    watcher.watch(0.3)
    window.document.connection.play()
    grid = {"lr": [0.003, 0.01, 0.03], "hidden": [[8], [16, 16]]}
    experiment_commands.start(Sweep(project.setup, grid, {"epochs": 400}, repeats=10), None)
    frames, stall = watcher.watch(until=lambda: not experiment_commands.sweeping)
    print(
        f"Training at Watch pace beside a sweep: {frames:.0f} frames a second, stall {stall:.0f} ms"
    )
    close(window)


def physics():
    print(f"{'in the window, at Max pace':44} seconds  error beyond  times lower than without")
    for law, end, true in LAWS:
        t, beyond = np.linspace(0, end / 3, 60), np.linspace(end / 3, end, 200)
        table = pd.DataFrame({"t": t, "x": true(t)})
        window, watcher = opened(
            ls.open_project(table, target="x", physics=law, range=f"t=0:{end}")
        )
        connection = window.document.connection
        connection.set_pace("max")
        connection.play()
        seconds = timed(watcher.watch, None, lambda connection=connection: not connection.running)
        ours, plain = (
            np.sqrt(np.mean((model.outputs(beyond[:, None])[:, 0] - true(beyond)) ** 2))
            for model in (connection.snapshot.model, ls.fit(table, target="x"))
        )
        print(f"{law:44} {seconds:7.1f} {ours:13.2g} {plain / ours:25,.0f}")
        close(window)


def main():
    ensembles()
    sweeps()
    physics()
