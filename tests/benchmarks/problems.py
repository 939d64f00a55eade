"""Regression tables for the fit benchmark: real ones, and standard test functions.

Those in HELD_OUT played no part in choosing the default recipe.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy import cos, exp, log, pi, sin, sqrt

from layerscope_resources import FOLDER

FILES = {
    "winequality-red.csv": {"target": "quality", "task": "regression"},
    "auto-mpg.data": {"target": "mpg"},
    "ENB2012_data.xlsx": {"target": ["Y1", "Y2"]},
    "AirQualityUCI_cut.csv": {"target": "C6H6(GT)", "missing": -200, "split_by": "random"},
    "Carnot_uncertain_long.csv": {"target": 3, "split_by": "random"},
    "test_peak.dat": {"target": "y", "split_by": "random"},
    "Gauss3.dat": {"target": "y", "split_by": "random"},
    "naval_cut.txt": {"target": 18, "ignore": 17},
    "penguins.csv": {"target": "body_mass_g"},
}
HELD_OUT = {
    *("AirQualityUCI_cut.csv", "Gauss3.dat", "penguins.csv", "friedman 3", "piston"),
    *("wing weight", "franke", "gramacy-lee", "arrhenius", "robot arm"),
}


def friedman_1(a, b, c, d, e, *_):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    spread = log(r / rw)
    return (
        2 * pi * tu * (hu - hl) / spread / (1 + 2 * length * tu / (spread * rw**2 * kw) + tu / tl)
    )


def piston(m, s, v0, k, p0, ta, t0):
    force = p0 * s + 19.62 * m - k * v0 / s
    v = s / (2 * k) * (sqrt(force**2 + 4 * k * p0 * v0 * ta / t0) - force)
    return 2 * pi * sqrt(m / (k + s**2 * p0 * v0 * ta / (t0 * v**2)))


def wing_weight(s, fuel, a, sweep, q, taper, tc, n, gross, paint):
    c = cos(np.radians(sweep))
    shape = (a / c**2) ** 0.6 * q**0.006 * taper**0.04 * (100 * tc / c) ** -0.3
    return 0.036 * s**0.758 * fuel**0.0035 * shape * (n * gross) ** 0.49 + s * paint


def franke(x, y):
    x, y = 9 * x, 9 * y
    return (
        0.75 * exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def branin(x, y):
    return (y - 5.1 * (x / 2 / pi) ** 2 + 5 * x / pi - 6) ** 2 + 10 * (1 - 1 / 8 / pi) * cos(x) + 10


def robot_arm(*columns):
    return np.abs((columns[3:] * exp(1j * np.cumsum(columns[:3], 0))).sum(0))


UNIT = (0, 1)
CIRCUIT = [(0, 100), (40 * pi, 560 * pi), UNIT, (1, 11)]
WELL = [(0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110), (63, 116), (700, 820)]
CYLINDER = [(30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 11e4), (290, 296), (340, 360)]
WING = [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18), (2.5, 6)]
# name: (function, the inputs' ranges, rows, the noise as a share of the function's spread)
FUNCTIONS = {
    "friedman 1": (friedman_1, [UNIT] * 10, 500, 0.2),
    "friedman 1, exact": (friedman_1, [UNIT] * 10, 1000, 0),
    "friedman 2": (lambda r, w, h, c: np.hypot(r, w * h - 1 / (w * c)), CIRCUIT, 200, 0.3),
    "friedman 3": (lambda r, w, h, c: np.arctan((w * h - 1 / (w * c)) / r), CIRCUIT, 400, 0.1),
    "borehole": (borehole, [*WELL, (1120, 1680), (9855, 12045)], 300, 0),
    "piston": (piston, CYLINDER, 600, 0),
    "wing weight": (wing_weight, [*WING, (1700, 2500), (0.025, 0.08)], 250, 0.02),
    "ishigami": (
        lambda a, b, c: sin(a) * (1 + 0.1 * c**4) + 7 * sin(b) ** 2,
        [(-pi, pi)] * 3,
        600,
        0,
    ),
    "branin": (branin, [(-5, 10), (0, 15)], 150, 0),
    "franke": (franke, [UNIT] * 2, 400, 0.05),
    "robot arm": (robot_arm, [(0, 2 * pi)] * 3 + [UNIT] * 3, 2000, 0.05),
    "twelve periods": (lambda t: sin(24 * pi * t) + t, [UNIT], 600, 0.25),
    "ring-down": (lambda t: exp(-3 * t) * cos(30 * t), [UNIT], 200, 0.05),
    "gramacy-lee": (lambda x: sin(10 * pi * x) / (2 * x) + (x - 1) ** 4, [(0.5, 2.5)], 300, 0.03),
    "egg crate": (lambda x, y: sin(3 * x) * cos(2 * y), [(-2, 2)] * 2, 1000, 0.1),
    "power law": (lambda x, y: y * x**-2.5, [(0.15, 3), (1, 2)], 400, 0.005),
    "arrhenius": (lambda t, e: exp(-e / t), [(300, 600), (3000, 5000)], 300, 0),
    "front": (lambda x, y: np.tanh(30 * (x - y**2)), [UNIT] * 2, 500, 0.05),
    "noisy plane": (lambda *x: sum(v / (k + 1) for k, v in enumerate(x)), [UNIT] * 15, 300, 0.7),
    "few rows": (lambda x, y, z: exp(x) * y + z, [UNIT] * 3, 60, 0.15),
}
FRESH_ROWS = 2000


def drawn(name, seed, rows=None):
    function, ranges, usual_rows, noise = FUNCTIONS[name]
    rng = np.random.default_rng(seed)
    x = rng.uniform(*np.transpose(ranges), (rows or usual_rows, len(ranges)))
    spread = function(
        *np.random.default_rng(0).uniform(*np.transpose(ranges), (9999, len(ranges))).T
    ).std()
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(y=function(*x.T) + noise * spread * rng.normal(size=len(x)))


def sources(seed):
    """Each table's name, source and settings, and fresh rows to test on where there are any."""
    yield "concrete", FOLDER / "data" / "concrete.csv", {"target": 9}, None
    folder = Path(os.environ.get("LAYERSCOPE_TABLES", "."))
    for name, settings in FILES.items():
        if (folder / name).exists():
            yield name, folder / name, settings, None
    for name in FUNCTIONS:
        yield name, drawn(name, seed), {"target": "y"}, drawn(name, 1000 + seed, FRESH_ROWS)
