"""Test RMSE and time of the default for a table, against the best of four peers.

The peers are fitted to the training and validation rows together. LAYERSCOPE_TABLES may name a
folder with any of the real tables in problems.py.
"""

import logging
import time
import warnings
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

import layerscope as ls
from peers import PEERS
from problems import FUNCTIONS, HELD_OUT, sources

SEEDS = (4, 5)


def timed(work, *arguments, **settings):
    began = time.perf_counter()
    return work(*arguments, **settings), time.perf_counter() - began


def compared(source, settings, fresh, seed):
    """Our error over the best peer's and over Adam's, our time over the GP's, and our seconds."""
    ours, seconds = timed(ls.train, source, split_seed=seed, **settings)
    adam = ls.train(source, split_seed=seed, optimizer="adam", **settings)
    dataset, preparation = ours.dataset, ours.setup.preparation
    train, held, test = (dataset.examples(part, "float64") for part in dataset.rows)
    new, true = test.x, test.t
    if fresh is not None:
        new = preparation.encode(fresh.to_numpy()[:, :-1])
        true = preparation.encode_targets(fresh.to_numpy()[:, -1:])

    def error(predicted):
        return np.sqrt(np.mean((predicted - true) ** 2))

    x, t, errors, times = np.vstack([train.x, held.x]), np.vstack([train.t, held.t]), {}, {}
    for name, peer in PEERS.items():
        each = [timed(peer, x, target, new) for target in t.T]
        errors[name] = error(np.column_stack([predicted for predicted, _ in each]))
        times[name] = sum(taken for _, taken in each)
    own, of_adam = (error(run.model.network.predict(new)) for run in (ours, adam))
    return own / min(errors.values()), own / of_adam, seconds / times["GP"], seconds


def main():
    logging.getLogger("layerscope").disabled = True
    ls.train("concrete", epochs=1)  # imports are not timed
    found = {}
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for seed in SEEDS:
            for name, *problem in sources(seed):
                found.setdefault(name, []).append(compared(*problem, seed))
    means = {
        name: list(map(geometric_mean, zip(*runs, strict=True))) for name, runs in found.items()
    }
    exact = [name for name in FUNCTIONS if not FUNCTIONS[name][-1]]
    groups = {"all": means, "held out": HELD_OUT & means.keys(), "noise-free": exact}
    groups["the others"] = means.keys() - exact
    for label, names in groups.items():
        columns = zip(*(means[name] for name in names), strict=True)
        means = means | {f"{label} ({len(names)})": list(map(geometric_mean, columns))}
    print(f"{'':28}over the best peer   over Adam   time over GP   seconds")
    for name, (over_peer, over_adam, over_gp, seconds) in means.items():
        print(f"{name:28}{over_peer:18.2f}{over_adam:12.2f}{over_gp:15.2f}{seconds:10.1f}")
