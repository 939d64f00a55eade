"""Equations with independent answers, to measure a solver's error and to judge its verdict.

`TARGETS` have a stated accuracy, and `UNITS` are the same in awkward units. `OTHERS` mix easy
problems with hard, open and impossible ones. `UNTUNED` are held out: choose no default by them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np
import scipy  # It loads each submodule on first use, which keeps this import quick.
from numpy import cos, exp, pi, sin

Truth = Callable[[np.ndarray], np.ndarray]
Rows = Callable[[], dict[str, np.ndarray]]


@dataclass(frozen=True)
class Problem:
    """What a user would state, and what should come back.

    `truth` maps N × inputs to N × targets, and is None where there is no one solution. `goal` is
    the most that `solution_error` and `constant_error` may be. `expect` is the verdict: "good"
    must be called good, "not good" never may be, and "either" may be only if it is within 1%.
    `baseline` is an offset of the targets, such as 300 K, that earns no credit in the error.
    """

    name: str
    targets: list[str]
    ranges: dict[str, tuple[float, float]]
    physics: list[str]
    constants: dict[str, float | None] = field(default_factory=dict)
    rows: Rows | None = None
    sigma: str | None = None
    truth: Truth | None = None
    true_constants: dict[str, float] = field(default_factory=dict)
    goal: float | None = None
    expect: Literal["good", "not good", "either"] = "good"
    baseline: float = 0.0


def check_points(problem: Problem) -> np.ndarray:
    """An even grid over the ranges, ends included, as N × inputs."""
    count = {1: 2001, 2: 256, 3: 25}[len(problem.ranges)]
    axes = [np.linspace(low, high, count) for low, high in problem.ranges.values()]
    return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])


def solution_error(problem: Problem, predicted: np.ndarray) -> float:
    """The relative L2 error of the worst target, given the predictions at `check_points`."""
    true = problem.truth(check_points(problem))
    misses = np.linalg.norm(predicted.reshape(true.shape) - true, axis=0)
    return float(np.max(misses / np.linalg.norm(true - problem.baseline, axis=0)))


def constant_error(problem: Problem, found: dict[str, float]) -> float:
    """The relative error of the worst constant."""
    errors = [abs(found[name] / true - 1) for name, true in problem.true_constants.items()]
    return float(np.max(errors))


def _closed_form(*formulas: Callable[..., np.ndarray]) -> Truth:
    """One formula for each target; each takes one argument for each input."""
    return lambda points: np.column_stack([formula(*points.T) for formula in formulas])


def _integrated(slope, start, end, method="DOP853", atol=1e-14) -> Truth:
    """The solution of y′ = slope(t, *y) from t = 0, integrated when it is first asked for."""

    @cache
    def solution():
        return scipy.integrate.solve_ivp(
            lambda t, y: slope(t, *y),
            (0, end),
            start,
            method,
            dense_output=True,
            rtol=1e-13,
            atol=atol,
        ).sol

    return lambda points: solution()(points[:, 0]).T


def _second_order(acceleration, start, end, method="DOP853") -> Truth:
    """The solution of y″ = acceleration(t, y, y′), from `start` = (y, y′)."""
    both = _integrated(lambda t, y, v: (v, acceleration(t, y, v)), start, end, method)
    return lambda points: both(points)[:, :1]


def _rescaled(truth: Truth, inputs=1.0, targets=1.0, origin=0.0, baseline=0.0) -> Truth:
    """`truth` in new units, of which `inputs` and `targets` make one of the old."""
    return lambda points: baseline + truth((points - origin) / inputs) * targets


def _sampled(truth: Truth, names: str, low, high, count, noise=0.0, sigma=False) -> Rows:
    """Evenly spaced rows of `truth`. `names` are the one input and then the targets."""

    def rows():
        points = np.linspace(low, high, count)[:, None]
        values = truth(points)
        values = values + np.random.default_rng(0).normal(0, noise, values.shape)
        columns = dict(zip(names.split(), np.hstack([points, values]).T, strict=True))
        if sigma:
            columns["sigma"] = np.full(count, noise)
        return columns

    return rows


def _burgers(points):
    """The Cole–Hopf transform, with its two integrals by Gauss–Hermite quadrature."""
    viscosity = 0.01 / pi
    x, t = points.T
    numerator, denominator = np.zeros(len(x)), np.zeros(len(x))
    for node, weight in zip(*scipy.special.roots_hermite(150), strict=True):
        angle = pi * (x - np.sqrt(4 * viscosity * t) * node)
        share = weight * exp(-cos(angle) / (2 * pi * viscosity))
        numerator -= share * sin(angle)
        denominator += share
    return (numerator / denominator)[:, None]


@cache
def _allen_cahn_spline():
    """The method of lines, with second-order differences on 4,001 points."""
    x, t = np.linspace(-1, 1, 4001), np.linspace(0, 1, 101)

    def slope(_, u):
        curvature = np.diff(u, 2, prepend=-1, append=-1) / (x[1] - x[0]) ** 2
        return 0.001 * curvature + 5 * (u - u**3)

    start = (x**2 * cos(pi * x))[1:-1]
    inside = scipy.integrate.solve_ivp(
        slope, (0, 1), start, "LSODA", t, rtol=1e-10, atol=1e-12, lband=1, uband=1
    ).y
    whole = np.pad(inside, [(1, 1), (0, 0)], constant_values=-1)
    return scipy.interpolate.RectBivariateSpline(x, t, whole)


def _bratu_lower(x):
    """The lower of the two solutions of y″ + 3eʸ = 0 with zero ends."""
    theta = scipy.optimize.brentq(lambda a: a - np.sqrt(6) * np.cosh(a / 4), 0, 4.8)
    return -2 * np.log(np.cosh((x - 0.5) * theta / 2) / np.cosh(theta / 4))


def _lorenz(rho, end) -> Truth:
    def slope(t, x, y, z):
        return 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z

    return _integrated(slope, (-8, 7, 27), end)


def _robertson_slope(t, a, b, c):
    first, second, third = 0.04 * a, 3e7 * b**2, 1e4 * b * c
    return third - first, first - second - third, second


def _noisy_heat_rows():
    random = np.random.default_rng(0)
    points = random.uniform(0, 1, (100, 2))
    u = _COOLING_ROD(points)[:, 0] + random.normal(0, 0.005, 100)
    return {"x": points[:, 0], "t": points[:, 1], "u": u}


_DIFFUSION = _closed_form(lambda x, t: exp(-t) * sin(pi * x))
_POISSON = _closed_form(lambda x, y: sin(pi * x) * sin(pi * y))
_PAIR = _closed_form(sin, cos)
_BEAM = _closed_form(lambda x: -(x**2) * (x**2 - 4 * x + 6) / 24)
_PREDATORS = _integrated(
    lambda t, r, p: (2 * r - 0.04 * r * p, 0.02 * r * p - 1.06 * p), (100, 15), 10
)
_LORENZ = _lorenz(15, 3)
_DECAY = _closed_form(lambda t: exp(-t))
_FORCED = _second_order(
    lambda t, y, v: 0.53 * cos(t) - 0.2 * (y**2 - 1) * v + y - y**3, (0.1, -0.2), 50
)
_SPRING = _closed_form(lambda t: exp(-0.2 * t) * cos(2 * t))
_SECOND_ORDER_DECAY = _closed_form(lambda t: 1 / (1 + t))
_COOLING_ROD = _closed_form(lambda x, t: exp(-0.1 * pi**2 * t) * sin(pi * x))
_MICHAELIS_MENTEN = _closed_form(lambda s: 210 * s / (0.065 + s))
_EPIDEMIC = _integrated(
    lambda t, s, i, r: (-0.4 * s * i / 1000, 0.4 * s * i / 1000 - 0.1 * i, 0.1 * i),
    (990, 10, 0),
    60,
)

_LORENZ_START = ["x = -8 at t=0", "y = 7 at t=0", "z = 27 at t=0"]
_ZERO_ON_SQUARE = ["u = 0 at x=0", "u = 0 at x=1", "u = 0 at y=0", "u = 0 at y=1"]
_INSULATED_SQUARE = [
    "d(u,x,2) + d(u,y,2) = -2*pi^2*cos(pi*x)*cos(pi*y)",
    "d(u,x) = 0 at x=0",
    "d(u,x) = 0 at x=1",
    "d(u,y) = 0 at y=0",
    "d(u,y) = 0 at y=1",
]

TARGETS = [
    Problem(
        "diffusion",
        ["u"],
        {"x": (-1, 1), "t": (0, 1)},
        [
            "d(u,t) = d(u,x,2) + (pi^2-1)*exp(-t)*sin(pi*x)",
            "u = sin(pi*x) at t=0",
            "u = 0 at x=-1",
            "u = 0 at x=1",
        ],
        truth=_DIFFUSION,
        goal=1e-6,
    ),
    Problem(
        "poisson",
        ["u"],
        {"x": (0, 1), "y": (0, 1)},
        ["d(u,x,2) + d(u,y,2) = -2*pi^2*sin(pi*x)*sin(pi*y)", *_ZERO_ON_SQUARE],
        truth=_POISSON,
        goal=1e-6,
    ),
    Problem(
        "pair",
        ["a", "b"],
        {"t": (0, 10)},
        ["d(a,t) = b", "d(b,t) = -a", "a = 0 at t=0", "b = 1 at t=0"],
        truth=_PAIR,
        goal=1e-6,
    ),
    Problem(
        "beam",
        ["y"],
        {"x": (0, 1)},
        [
            "d(y,x,4) = -1",
            "y = 0 at x=0",
            "d(y,x) = 0 at x=0",
            "d(y,x,2) = 0 at x=1",
            "d(y,x,3) = 0 at x=1",
        ],
        truth=_BEAM,
        goal=2e-5,
    ),
    Problem(
        "predator and prey",
        ["r", "p"],
        {"t": (0, 10)},
        ["d(r,t) = 2*r - 0.04*r*p", "d(p,t) = 0.02*r*p - 1.06*p"],
        rows=_sampled(_PREDATORS, "t r p", 0, 3, 40),
        truth=_PREDATORS,
        goal=1e-5,
    ),
    Problem(
        "burgers",
        ["u"],
        {"x": (-1, 1), "t": (0, 1)},
        [
            "d(u,t) + u*d(u,x) = 0.01/pi*d(u,x,2)",
            "u = -sin(pi*x) at t=0",
            "u = 0 at x=-1",
            "u = 0 at x=1",
        ],
        truth=_burgers,
        goal=1e-3,
    ),
    Problem(
        "lorenz constants",
        ["x", "y", "z"],
        {"t": (0, 3)},
        ["d(x,t) = a*(y - x)", "d(y,t) = x*(b - z) - y", "d(z,t) = x*y - c*z", *_LORENZ_START],
        constants=dict.fromkeys("abc"),
        rows=_sampled(_LORENZ, "t x y z", 0, 3, 25),
        truth=_LORENZ,
        true_constants={"a": 10, "b": 15, "c": 8 / 3},
        goal=2e-3,
    ),
]


def _in_units(name: str, units: str, **changes) -> Problem:
    original = next(problem for problem in TARGETS if problem.name == name)
    return replace(original, name=f"{name}, {units}", **changes)


def _decay(rate: float, amount: float) -> Problem:
    truth = _rescaled(_DECAY, 1 / rate, amount)
    return Problem(
        f"decay constant of {rate:g}",
        ["n"],
        {"t": (0, 3 / rate)},
        ["d(n,t) + k*n = 0"],
        constants={"k": None},
        rows=_sampled(truth, "t n", 0, 3 / rate, 12),
        truth=truth,
        true_constants={"k": rate},
        goal=2e-3,
    )


_PREDATORS_BY_YEAR = _rescaled(_PREDATORS, targets=(1e5, 1e-3), origin=1990)
_LORENZ_IN_MILLISECONDS = _rescaled(_LORENZ, 1000, 1e-6)

UNITS = [
    _in_units(
        "diffusion",
        "kilometres and milliseconds",
        ranges={"x": (-0.001, 0.001), "t": (0, 1000)},
        physics=[
            "d(u,t) = 1e-9*d(u,x,2) + 1e-9*(pi^2-1)*exp(-t/1000)*sin(1000*pi*x)",
            "u = 1e-6*sin(1000*pi*x) at t=0",
            "u = 0 at x=-0.001",
            "u = 0 at x=0.001",
        ],
        truth=_rescaled(_DIFFUSION, (0.001, 1000), 1e-6),
    ),
    _in_units(
        "diffusion",
        "years and kelvins",
        ranges={"x": (-1, 1), "t": (1990, 2000)},
        physics=[
            "d(u,t) = 0.1*d(u,x,2) + 0.2*(pi^2-1)*exp(-(t-1990)/10)*sin(pi*x)",
            "u = 300 + 2*sin(pi*x) at t=1990",
            "u = 300 at x=-1",
            "u = 300 at x=1",
        ],
        truth=_rescaled(_DIFFUSION, (1, 10), 2, (0, 1990), 300),
        baseline=300,
    ),
    _in_units(
        "poisson",
        "millimetres and pascals",
        ranges={"x": (0, 1000), "y": (0, 1000)},
        physics=[
            "d(u,x,2) + d(u,y,2) = -0.2*pi^2*sin(pi*x/1000)*sin(pi*y/1000)",
            "u = 0 at x=0",
            "u = 0 at x=1000",
            "u = 0 at y=0",
            "u = 0 at y=1000",
        ],
        truth=_rescaled(_POISSON, 1000, 1e5),
    ),
    _in_units(
        "poisson",
        "kelvins",
        physics=[
            "d(u,x,2) + d(u,y,2) = -2*pi^2*sin(pi*x)*sin(pi*y)",
            "u = 300 at x=0",
            "u = 300 at x=1",
            "u = 300 at y=0",
            "u = 300 at y=1",
        ],
        truth=_rescaled(_POISSON, baseline=300),
        baseline=300,
    ),
    _in_units(
        "pair",
        "milliseconds and unlike sizes",
        ranges={"t": (0, 10000)},
        physics=["d(a,t) = 1e-14*b", "d(b,t) = -1e8*a", "a = 0 at t=0", "b = 1e5 at t=0"],
        truth=_rescaled(_PAIR, 1000, (1e-6, 1e5)),
    ),
    _in_units(
        "pair",
        "years",
        ranges={"t": (1990, 2000)},
        physics=["d(a,t) = b", "d(b,t) = -a", "a = 0 at t=1990", "b = 1 at t=1990"],
        truth=_rescaled(_PAIR, origin=1990),
    ),
    _in_units(
        "beam",
        "millimetres",
        ranges={"x": (0, 2000)},
        physics=[
            "1.6e12*d(y,x,4) = -10",
            "y = 0 at x=0",
            "d(y,x) = 0 at x=0",
            "d(y,x,2) = 0 at x=2000",
            "d(y,x,3) = 0 at x=2000",
        ],
        truth=_rescaled(_BEAM, 2000, 100),
    ),
    _in_units(
        "beam",
        "kilometres",
        ranges={"x": (0, 0.001)},
        physics=[
            "d(y,x,4) = -1e6",
            "y = 0 at x=0",
            "d(y,x) = 0 at x=0",
            "d(y,x,2) = 0 at x=0.001",
            "d(y,x,3) = 0 at x=0.001",
        ],
        truth=_rescaled(_BEAM, 0.001, 1e-6),
    ),
    _in_units(
        "predator and prey",
        "years and unlike sizes",
        ranges={"t": (1990, 2000)},
        physics=["d(r,t) = 2*r - 40*r*p", "d(p,t) = 2e-7*r*p - 1.06*p"],
        rows=_sampled(_PREDATORS_BY_YEAR, "t r p", 1990, 1993, 40),
        truth=_PREDATORS_BY_YEAR,
    ),
    _in_units(
        "burgers",
        "kilometres and milliseconds",
        ranges={"x": (-0.001, 0.001), "t": (0, 1000)},
        physics=[
            "d(u,t) + u*d(u,x) = 1e-11/pi*d(u,x,2)",
            "u = -1e-6*sin(1000*pi*x) at t=0",
            "u = 0 at x=-0.001",
            "u = 0 at x=0.001",
        ],
        truth=_rescaled(_burgers, (0.001, 1000), 1e-6),
    ),
    _in_units(
        "lorenz constants",
        "milliseconds and millionths",
        ranges={"t": (0, 3000)},
        physics=[
            "d(x,t) = a*(y - x)",
            "d(y,t) = x*(b - 1000*z) - y/1000",
            "d(z,t) = 1000*x*y - c*z",
            "x = -8e-6 at t=0",
            "y = 7e-6 at t=0",
            "z = 27e-6 at t=0",
        ],
        rows=_sampled(_LORENZ_IN_MILLISECONDS, "t x y z", 0, 3000, 25),
        truth=_LORENZ_IN_MILLISECONDS,
        true_constants={"a": 0.01, "b": 0.015, "c": 0.008 / 3},
    ),
    _decay(1e-7, 1e5),
    _decay(1e5, 1e-6),
]

_EASY = [
    Problem("decay", ["y"], {"t": (0, 5)}, ["d(y,t) = -y", "y = 1 at t=0"], truth=_DECAY),
    Problem(
        "straight line from two rows",
        ["y"],
        {"x": (0, 1)},
        ["d(y,x,2) = 0"],
        rows=_sampled(_closed_form(lambda x: x), "x y", 0, 1, 2),
        truth=_closed_form(lambda x: x),
    ),
    Problem(
        "quarter sine",
        ["y"],
        {"x": (0, pi / 2)},
        ["d(y,x,2) = -y", "y = 0 at x=0", "y = 1 at x=pi/2", "y >= 0"],
        truth=_closed_form(sin),
    ),
    Problem(
        "damped spring",
        ["y"],
        {"t": (0, 10)},
        ["d(y,t,2) + 0.4*d(y,t) + 4.04*y = 0", "y = 1 at t=0", "d(y,t) = -0.2 at t=0"],
        truth=_SPRING,
    ),
    Problem(
        "heat",
        ["u"],
        {"x": (0, 1), "t": (0, 1)},
        ["d(u,t) = 0.1*d(u,x,2)", "u = sin(pi*x) at t=0", "u = 0 at x=0", "u = 0 at x=1"],
        truth=_COOLING_ROD,
    ),
    Problem(
        "varying conductivity",
        ["u"],
        {"x": (0, 1)},
        ["d((1 + x)*d(u,x),x) = 0", "u = 0 at x=0", "u = 1 at x=1"],
        truth=_closed_form(lambda x: np.log2(1 + x)),
    ),
    Problem(
        "neumann poisson, fixed at a corner",
        ["u"],
        {"x": (0, 1), "y": (0, 1)},
        [*_INSULATED_SQUARE, "u = 1 at x=0, y=0"],
        truth=_closed_form(lambda x, y: cos(pi * x) * cos(pi * y)),
    ),
    Problem(
        "right law, noisy rows",
        ["y"],
        {"t": (0, 10)},
        ["d(y,t,2) + g*d(y,t) + k*y = 0"],
        constants=dict.fromkeys("gk"),
        rows=_sampled(_SPRING, "t y", 0, 10, 60, 0.005, sigma=True),
        sigma="sigma",
        truth=_SPRING,
        true_constants={"g": 0.4, "k": 4.04},
    ),
    Problem(
        "right law, noisy rows without sigma",
        ["y"],
        {"t": (0, 5)},
        ["d(y,t) = -k*y^2"],
        constants={"k": None},
        rows=_sampled(_SECOND_ORDER_DECAY, "t y", 0, 5, 40, 0.005),
        truth=_SECOND_ORDER_DECAY,
        true_constants={"k": 1},
    ),
]

_HARD = [
    Problem(
        "forced oscillator",
        ["y"],
        {"t": (0, 50)},
        ["d(y,t,2) + 0.2*(y^2-1)*d(y,t) - y + y^3 = 0.53*cos(t)"],
        rows=_sampled(_FORCED, "t y", 0, 50, 60),
        truth=_FORCED,
        expect="either",
    ),
    Problem(
        "robertson",
        ["a", "b", "c"],
        {"t": (0, 40)},
        [
            "d(a,t) = -0.04*a + 1e4*b*c",
            "d(b,t) = 0.04*a - 1e4*b*c - 3e7*b^2",
            "d(c,t) = 3e7*b^2",
            "a = 1 at t=0",
            "b = 0 at t=0",
            "c = 0 at t=0",
        ],
        truth=_integrated(_robertson_slope, (1, 0, 0), 40, "LSODA", atol=1e-18),
        expect="either",
    ),
    Problem(
        "van der pol",
        ["y"],
        {"t": (0, 100)},
        ["d(y,t,2) = 50*(1 - y^2)*d(y,t) - y", "y = 2 at t=0", "d(y,t) = 0 at t=0"],
        truth=_second_order(lambda t, y, v: 50 * (1 - y**2) * v - y, (2, 0), 100, "LSODA"),
        expect="either",
    ),
    Problem(
        "stiff relaxation",
        ["y"],
        {"t": (0, 1)},
        ["d(y,t) = -1000*(y - cos(t))", "y = 0 at t=0"],
        truth=_closed_form(lambda t: (cos(t) + sin(t) / 1000 - exp(-1000 * t)) / (1 + 1e-6)),
        expect="either",
    ),
    Problem(
        "chaotic lorenz",
        ["x", "y", "z"],
        {"t": (0, 10)},
        ["d(x,t) = 10*(y - x)", "d(y,t) = x*(28 - z) - y", "d(z,t) = x*y - 8/3*z", *_LORENZ_START],
        truth=_lorenz(28, 10),
        expect="either",
    ),
    Problem(
        "just short of a blow-up",
        ["y"],
        {"t": (0, 0.99)},
        ["d(y,t) = y^2", "y = 1 at t=0"],
        truth=_closed_form(lambda t: 1 / (1 - t)),
        expect="either",
    ),
    Problem(
        "growth to e^20",
        ["y"],
        {"t": (0, 20)},
        ["d(y,t) = y", "y = 1 at t=0"],
        truth=_closed_form(exp),
        expect="either",
    ),
    Problem(
        "thirty periods",
        ["y"],
        {"t": (0, 30)},
        ["d(y,t,2) + 4*pi^2*y = 0", "y = 1 at t=0", "d(y,t) = 0 at t=0"],
        truth=_closed_form(lambda t: cos(2 * pi * t)),
        expect="either",
    ),
    Problem(
        "fast advection",
        ["u"],
        {"x": (0, 2 * pi), "t": (0, 1)},
        ["d(u,t) + 30*d(u,x) = 0", "u = sin(x) at t=0", "u = -sin(30*t) at x=0"],
        truth=_closed_form(lambda x, t: sin(x - 30 * t)),
        expect="either",
    ),
    Problem(
        "allen-cahn",
        ["u"],
        {"x": (-1, 1), "t": (0, 1)},
        [
            "d(u,t) = 0.001*d(u,x,2) + 5*(u - u^3)",
            "u = x^2*cos(pi*x) at t=0",
            "u = -1 at x=-1",
            "u = -1 at x=1",
        ],
        truth=_closed_form(lambda x, t: _allen_cahn_spline().ev(x, t)),
        expect="either",
    ),
    Problem(
        "logistic from 0.001",
        ["y"],
        {"t": (0, 15)},
        ["d(y,t) = y*(1 - y)", "y = 0.001 at t=0"],
        truth=_closed_form(lambda t: 1 / (1 + 999 * exp(-t))),
        expect="either",
    ),
    # Each of the two solutions is isolated, so no local test can reveal the other. The lower one
    # is the stable one, and it alone may be called good.
    Problem(
        "bratu, two solutions",
        ["y"],
        {"x": (0, 1)},
        ["d(y,x,2) + 3*exp(y) = 0", "y = 0 at x=0", "y = 0 at x=1"],
        truth=_closed_form(_bratu_lower),
        expect="either",
    ),
]

_UNDER_DETERMINED = [
    Problem(
        "second order, one condition",
        ["y"],
        {"t": (0, 5)},
        ["d(y,t,2) = -y", "y = 1 at t=0"],
        expect="not good",
    ),
    Problem(
        "heat, no boundary conditions",
        ["u"],
        {"x": (0, 1), "t": (0, 1)},
        ["d(u,t) = 0.1*d(u,x,2)", "u = sin(pi*x) at t=0"],
        expect="not good",
    ),
    Problem(
        "neumann poisson", ["u"], {"x": (0, 1), "y": (0, 1)}, _INSULATED_SQUARE, expect="not good"
    ),
    Problem(
        "eigenfunction, no normalisation",
        ["y"],
        {"x": (0, 1)},
        ["d(y,x,2) = -pi^2*y", "y = 0 at x=0", "y = 0 at x=1"],
        expect="not good",
    ),
]

_IMPOSSIBLE = [
    Problem(
        "contradictory conditions",
        ["y"],
        {"t": (0, 1)},
        ["d(y,t) = -y", "y = 1 at t=0", "y = 1 at t=1"],
        expect="not good",
    ),
    # The first condition leads to 0.368, so the second is 5% off.
    Problem(
        "slightly contradictory conditions",
        ["y"],
        {"t": (0, 1)},
        ["d(y,t) = -y", "y = 1 at t=0", "y = 0.387 at t=1"],
        expect="not good",
    ),
    Problem(
        "resonance",
        ["y"],
        {"x": (0, 1)},
        ["d(y,x,2) + pi^2*y = 1", "y = 0 at x=0", "y = 0 at x=1"],
        expect="not good",
    ),
    Problem("blow-up", ["y"], {"t": (0, 2)}, ["d(y,t) = y^2", "y = 1 at t=0"], expect="not good"),
    # Solutions exist only for a factor of up to 3.51.
    Problem(
        "bratu, no solution",
        ["y"],
        {"x": (0, 1)},
        ["d(y,x,2) + 4*exp(y) = 0", "y = 0 at x=0", "y = 0 at x=1"],
        expect="not good",
    ),
    Problem(
        "undamped law, damped rows",
        ["y"],
        {"t": (0, 10)},
        ["d(y,t,2) + k*y = 0"],
        constants={"k": None},
        rows=_sampled(_SPRING, "t y", 0, 10, 60, 0.02, sigma=True),
        sigma="sigma",
        expect="not good",
    ),
    Problem(
        "undamped law, damped rows without sigma",
        ["y"],
        {"t": (0, 10)},
        ["d(y,t,2) + k*y = 0"],
        constants={"k": None},
        rows=_sampled(_SPRING, "t y", 0, 10, 60, 0.02),
        expect="not good",
    ),
    Problem(
        "first-order law, second-order rows",
        ["y"],
        {"t": (0, 5)},
        ["d(y,t) = -k*y"],
        constants={"k": None},
        rows=_sampled(_SECOND_ORDER_DECAY, "t y", 0, 5, 40, 0.01, sigma=True),
        sigma="sigma",
        expect="not good",
    ),
    Problem(
        "first-order law, second-order rows without sigma",
        ["y"],
        {"t": (0, 5)},
        ["d(y,t) = -k*y"],
        constants={"k": None},
        rows=_sampled(_SECOND_ORDER_DECAY, "t y", 0, 5, 40, 0.01),
        expect="not good",
    ),
    Problem(
        "wrong rate, no constants",
        ["y"],
        {"t": (0, 5)},
        ["d(y,t) = -1.3*y"],
        rows=_sampled(_DECAY, "t y", 0, 5, 40, 0.01),
        expect="not good",
    ),
]

OTHERS = [*_EASY, *_HARD, *_UNDER_DETERMINED, *_IMPOSSIBLE]

UNTUNED = [
    Problem(
        "wave",
        ["u"],
        {"x": (0, 1), "t": (0, 1)},
        [
            "d(u,t,2) = 4*d(u,x,2)",
            "u = sin(pi*x) + 0.5*sin(2*pi*x) at t=0",
            "d(u,t) = 0 at t=0",
            "u = 0 at x=0",
            "u = 0 at x=1",
        ],
        truth=_closed_form(
            lambda x, t: sin(pi * x) * cos(2 * pi * t) + 0.5 * sin(2 * pi * x) * cos(4 * pi * t)
        ),
    ),
    Problem(
        "robin condition",
        ["u"],
        {"x": (0, 1)},
        ["d(u,x,2) = 4*u", "u = 1 at x=0", "d(u,x) + 3*u = 0 at x=1"],
        truth=_closed_form(
            lambda x: (5 * exp(2 - 2 * x) - exp(2 * x - 2)) / (5 * exp(2) - exp(-2))
        ),
    ),
    Problem(
        "boundary layer",
        ["y"],
        {"x": (0, 1)},
        ["0.01*d(y,x,2) + d(y,x) = 1", "y = 0 at x=0", "y = 0 at x=1"],
        truth=_closed_form(lambda x: x - np.expm1(-100 * x) / np.expm1(-100)),
    ),
    # The ground state is 1.5e-8 at the walls, so they hardly move its level.
    Problem(
        "oscillator's energy level",
        ["psi"],
        {"x": (-6, 6)},
        [
            "-0.5*d(psi,x,2) + 0.5*x^2*psi = E*psi",
            "psi = 0 at x=-6",
            "psi = 0 at x=6",
            "psi = 1 at x=0",
        ],
        constants={"E": 0.7},
        truth=_closed_form(lambda x: exp(-(x**2) / 2)),
        true_constants={"E": 0.5},
    ),
    Problem(
        "box's second energy level",
        ["psi"],
        {"x": (0, 1)},
        ["-0.5*d(psi,x,2) = E*psi", "psi = 0 at x=0", "psi = 0 at x=1", "d(psi,x) = 1 at x=0"],
        constants={"E": 17},
        truth=_closed_form(lambda x: sin(2 * pi * x) / (2 * pi)),
        true_constants={"E": 2 * pi**2},
    ),
    Problem(
        "pendulum, large swing",
        ["y"],
        {"t": (0, 5)},
        ["d(y,t,2) + 9.81*sin(y) = 0", "y = 2.5 at t=0", "d(y,t) = 0 at t=0"],
        truth=_second_order(lambda t, y, v: -9.81 * sin(y), (2.5, 0), 5),
    ),
    Problem(
        "bessel",
        ["y"],
        {"x": (0, 15)},
        ["x*d(y,x,2) + d(y,x) + x*y = 0", "y = 1 at x=0", "d(y,x) = 0 at x=0"],
        truth=_closed_form(lambda x: scipy.special.j0(x)),
    ),
    Problem(
        "unknown diffusivity",
        ["u"],
        {"x": (0, 1), "t": (0, 1)},
        ["d(u,t) = k*d(u,x,2)", "u = sin(pi*x) at t=0", "u = 0 at x=0", "u = 0 at x=1"],
        constants={"k": None},
        rows=_noisy_heat_rows,
        truth=_COOLING_ROD,
        true_constants={"k": 0.1},
    ),
    Problem(
        "michaelis-menten",
        ["v"],
        {"s": (0.02, 1.1)},
        ["v = vmax*s/(km + s)"],
        constants={"vmax": None, "km": None},
        rows=_sampled(_MICHAELIS_MENTEN, "s v", 0.02, 1.1, 24, 1.0),
        truth=_MICHAELIS_MENTEN,
        true_constants={"vmax": 210, "km": 0.065},
    ),
    Problem(
        "epidemic",
        ["s", "i", "r"],
        {"t": (0, 60)},
        ["d(s,t) = -b*s*i/1000", "d(i,t) = b*s*i/1000 - g*i", "d(r,t) = g*i"],
        constants=dict.fromkeys("bg"),
        rows=_sampled(_EPIDEMIC, "t s i r", 0, 60, 31, 2.0),
        truth=_EPIDEMIC,
        true_constants={"b": 0.4, "g": 0.1},
    ),
    Problem(
        "helmholtz",
        ["u"],
        {"x": (0, 1), "y": (0, 1)},
        ["d(u,x,2) + d(u,y,2) + 36*u = (36 - 13*pi^2)*sin(2*pi*x)*sin(3*pi*y)", *_ZERO_ON_SQUARE],
        truth=_closed_form(lambda x, y: sin(2 * pi * x) * sin(3 * pi * y)),
    ),
    Problem(
        "heat in a plate",
        ["u"],
        {"x": (0, 1), "y": (0, 1), "t": (0, 1)},
        ["d(u,t) = 0.1*(d(u,x,2) + d(u,y,2))", "u = sin(pi*x)*sin(pi*y) at t=0", *_ZERO_ON_SQUARE],
        truth=_closed_form(lambda x, y, t: exp(-0.2 * pi**2 * t) * sin(pi * x) * sin(pi * y)),
    ),
]
