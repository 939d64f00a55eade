"""Whole epochs through Trainer.run, curves included, against scikit-learn and PyTorch."""

import statistics
import time
import tracemalloc
import warnings
from itertools import pairwise

import numpy as np
import torch
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

import layerscope as ls
from layerscope.network.activations import ACTIVATIONS
from layerscope.training import solvers
from layerscope.training.losses import LOSSES

FIRST_ORDER = {name: kind for name, kind in solvers.OPTIMIZERS.items() if kind().rate}

# sizes, batch, training rows, epochs a timing
ROWS = [
    ((2, 8, 8, 1), 10, 500, 20),
    ((13, 64, 64, 1), 32, 2048, 10),
    ((64, 128, 64, 10), 64, 4096, 5),
    ((784, 256, 128, 10), 128, 12800, 2),
]
NEARBY = [
    ((3, 10, 6, 2), 8, 350, 20),
    ((2, 6, 6, 6, 1), 12, 500, 20),
    ((20, 50, 70, 2), 40, 1500, 10),
    ((50, 100, 100, 5), 50, 3000, 5),
    ((600, 300, 100, 8), 100, 8000, 2),
]


def data(sizes, rows):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, sizes[0]), np.float32)
    t = np.tanh(x @ rng.standard_normal((sizes[0], sizes[-1]), np.float32) / sizes[0] ** 0.5)
    return x, t


def trainer(sizes, batch, rows, activation="relu", loss="mse", optimizer="adam", dropout=0):
    """With a validation set a fifth the size of the training set, which the peers are spared."""
    x, t = data(sizes, rows + rows // 5)
    output = "linear"
    if loss == "cross-entropy":
        output, t = ("softmax", t.argmax(1)) if sizes[-1] > 1 else ("sigmoid", t > 0)
    hidden = [ls.Layer(size, activation, dropout=dropout) for size in sizes[1:-1]]
    net = ls.Network(sizes[0], [*hidden, ls.Layer(sizes[-1], output)])
    return ls.Trainer(
        net,
        (x[:rows], t[:rows]),
        (x[rows:], t[rows:]),
        loss=loss,
        optimizer=FIRST_ORDER[optimizer](lr=1e-3),
        batch_size=batch,
    )


def scikit_learn(sizes, batch, rows):
    x, t = data(sizes, rows)

    def run(epochs):
        model = MLPRegressor(
            hidden_layer_sizes=sizes[1:-1],
            batch_size=batch,
            max_iter=epochs,
            alpha=0,
            n_iter_no_change=10**9,
        )
        with warnings.catch_warnings(action="ignore"):
            model.fit(x, t.squeeze())

    return run


def pytorch(sizes, batch, rows):
    x, t = map(torch.from_numpy, data(sizes, rows))
    parts = [part for n, m in pairwise(sizes) for part in (torch.nn.Linear(n, m), torch.nn.ReLU())]
    model = torch.nn.Sequential(*parts[:-1])
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def run(epochs):
        for _ in range(epochs):
            for chosen in torch.randperm(rows).split(batch):
                optimizer.zero_grad()
                torch.nn.functional.mse_loss(model(x[chosen]), t[chosen]).backward()
                optimizer.step()

    return run


def bare_products(sizes, batch, rows):
    """Only the matrix products of the training steps, on warm buffers."""
    y = [data((size, 1), batch)[0] for size in sizes]
    w = [data((m, 1), n)[0] for n, m in pairwise(sizes)]
    products = [(y[i], w[i]) for i in range(len(w))] + [(y[i].T, y[i + 1]) for i in range(len(w))]
    products += [(y[i + 1], w[i].T) for i in range(1, len(w))]
    products = [(left.dot, right, left @ right) for left, right in products]

    def run(epochs):
        for _ in range(epochs * -(-rows // batch)):
            for dot, right, out in products:
                dot(right, out)

    return run


def per_step(runs, batch, rows, epochs):
    """Median microseconds a step for each run. They take turns, so that drift hits all alike."""
    times = [[] for _ in runs]
    for _ in range(6):
        for run, found in zip(runs, times, strict=True):
            start = time.perf_counter()
            run(epochs)
            found.append((time.perf_counter() - start) / (epochs * -(-rows // batch)) * 1e6)
    return [statistics.median(found[1:]) for found in times]


def name(sizes, batch):
    return f"{'-'.join(map(str, sizes))}, batch {batch}"


def peers():
    print(f"{'µs a step':30} Layerscope  sklearn  PyTorch  faster by  ÷ bare products")
    for sizes, batch, rows, epochs in ROWS + NEARBY:
        others = [make(sizes, batch, rows) for make in (scikit_learn, pytorch, bare_products)]
        runs = [trainer(sizes, batch, rows).run, *others]
        ours, scikit, torch_, bare = per_step(runs, batch, rows, epochs)
        print(
            f"{name(sizes, batch):30} {ours:10.1f} {scikit:8.0f} {torch_:8.0f} "
            f"{min(scikit, torch_) / ours:9.2f}× {ours / bare:15.2f}"
        )


def choices():
    print("Cost of each choice, as a multiple of the Adam and ReLU step (the dearest four)")
    tables = {"activation": ACTIVATIONS, "loss": LOSSES, "optimizer": FIRST_ORDER, "dropout": [0.1]}
    for sizes, batch, rows, epochs in ROWS:
        plain, costs = trainer(sizes, batch, rows).run, {}
        for setting, table in tables.items():
            for choice in table:
                other = trainer(sizes, batch, rows, **{setting: choice}).run
                usual, time_taken = per_step([plain, other], batch, rows, max(1, epochs // 2))
                costs[f"{setting} {choice}"] = time_taken / usual
        dearest = sorted(costs, key=costs.get, reverse=True)[:4]
        print(f"{name(sizes, batch):30}", ", ".join(f"{c} {costs[c]:.2f}" for c in dearest))


def scaling():
    sizes, batch, rows, epochs = ROWS[1]
    old, young = trainer(sizes, batch, rows, optimizer="adam"), trainer(sizes, batch, rows)
    old.network.biases[0][::2] = -3  # nodes that fire now and then, and die
    old.run(3000)
    late, early = per_step([old.run, young.run], batch, rows, epochs)
    print(f"A step after {old.state.steps:,} steps costs {late / early:.2f} times an early one")
    tracemalloc.start()
    young.run(10)
    before = tracemalloc.get_traced_memory()[0]
    young.run(500)
    print(f"500 more epochs take {tracemalloc.get_traced_memory()[0] - before:,} bytes")
    tracemalloc.stop()
    costs = {
        n: per_step([trainer(sizes, batch, n).run], batch, n, 1)[0] for n in (10**4, 10**5, 10**6)
    }
    for few, many in pairwise(costs):
        print(f"{many:,} rows cost {10 * costs[many] / costs[few]:.1f} times {few:,} rows")


def main():
    torch.set_num_threads(1)
    with threadpool_limits(1):
        peers()
        choices()
        scaling()
