"""Test log-loss of the default for classes, against logistic regression and gradient boosting."""

import logging
import os
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import layerscope as ls
from layerscope_resources import FOLDER

SPLITS = 5
FILES = {"winequality-red.csv": "quality", "auto-mpg.data": "origin", "penguins.csv": "sex"}


def tables():
    for name in ("iris", "wine", "breast_cancer"):
        yield name, getattr(datasets, f"load_{name}")(as_frame=True).frame, "target"
    yield "penguins", FOLDER / "data" / "penguins.csv", "species"
    diabetes = datasets.load_diabetes(as_frame=True).frame
    yield "diabetes, above the median", diabetes.assign(target=diabetes.target > 140), "target"
    folder = Path(os.environ.get("LAYERSCOPE_TABLES", "."))
    yield from ((name, folder / name, t) for name, t in FILES.items() if (folder / name).exists())


def log_losses(source, target, seed, **settings):
    """Ours, the two peers', and our seconds. The peers get the validation rows too."""
    began = time.perf_counter()
    project = ls.train(
        source, target=target, task="classes", split_by="random", split_seed=seed, **settings
    )
    seconds = time.perf_counter() - began
    train, held, test = (project.dataset.examples(part, "float64") for part in project.dataset.rows)
    x, t = np.vstack([train.x, held.x]), np.concatenate([train.classes, held.classes])
    peers = LogisticRegression(max_iter=1000), HistGradientBoostingClassifier(random_state=0)
    found = [project.model.mean_for(test.x), *(p.fit(x, t).predict_proba(test.x) for p in peers)]
    rows = np.arange(len(test))
    return *(-np.log(p[rows, test.classes].clip(1e-12)).mean() for p in found), seconds


def main(**settings):
    logging.getLogger("layerscope").disabled = True
    print(f"{'':28}   ours  logistic  boosting  over the better  seconds")
    ratios = []
    for name, source, target in tables():
        with warnings.catch_warnings(action="ignore"):
            runs = [log_losses(source, target, seed, **settings) for seed in range(SPLITS)]
        ours, logistic, boosting, seconds = np.mean(runs, 0)
        ratios.append(ours / min(logistic, boosting))
        print(
            f"{name:28}{ours:7.3f}{logistic:10.3f}{boosting:10.3f}{ratios[-1]:17.2f}{seconds:9.1f}"
        )
    print(f"Geometric mean: {geometric_mean(ratios):.2f}")
