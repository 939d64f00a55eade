"""DeepXDE on PyTorch and one thread, with the networks, points and steps of its own examples.

Each of `PEERS` gives (error, seconds). The error is `constant_error` for Lorenz's constants and
`solution_error` for the rest. The seconds cover building and training, not imports or scoring.
"""

import contextlib
import io
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from equation_problems import TARGETS, Problem, check_points, constant_error, solution_error


@dataclass(frozen=True)
class Example:
    """A problem as DeepXDE takes it. Every network has three tanh layers of `width` nodes."""

    data: object
    width: int
    adam_steps: int
    then_lbfgs: bool = False
    initializer: str = "Glorot uniform"
    constants: dict = field(default_factory=dict)


def _rod(dde, problem: Problem, residual, start, **counts):
    """An equation in x and t, with u = start(x) at first and u = 0 at both ends."""
    region = dde.geometry.GeometryXTime(
        dde.geometry.Interval(*problem.ranges["x"]), dde.geometry.TimeDomain(*problem.ranges["t"])
    )
    conditions = [
        dde.icbc.DirichletBC(region, lambda points: 0, lambda point, at_end: at_end),
        dde.icbc.IC(region, lambda points: start(points[:, :1]), lambda point, at_start: at_start),
    ]
    return dde.data.TimePDE(region, residual, conditions, **counts)


def _initial_values(dde, span, values):
    def condition(i):
        return dde.icbc.IC(span, lambda t: values[i], lambda t, at_start: at_start, component=i)

    return [condition(i) for i in range(len(values))]


def _diffusion(dde, problem: Problem) -> Example:
    def residual(points, u):
        x, t = points.split(1, dim=1)
        source = (np.pi**2 - 1) * (-t).exp() * (np.pi * x).sin()
        return dde.grad.jacobian(u, points, j=1) - dde.grad.hessian(u, points, i=0, j=0) - source

    data = _rod(
        dde,
        problem,
        residual,
        lambda x: np.sin(np.pi * x),
        num_domain=40,
        num_boundary=20,
        num_initial=10,
    )
    return Example(data, width=32, adam_steps=10_000)


def _burgers(dde, problem: Problem) -> Example:
    def residual(points, u):
        u_x, u_t = (dde.grad.jacobian(u, points, j=j) for j in range(2))
        return u_t + u * u_x - 0.01 / np.pi * dde.grad.hessian(u, points, i=0, j=0)

    data = _rod(
        dde,
        problem,
        residual,
        lambda x: -np.sin(np.pi * x),
        num_domain=2540,
        num_boundary=80,
        num_initial=160,
    )
    return Example(data, width=20, adam_steps=15_000, then_lbfgs=True, initializer="Glorot normal")


def _beam(dde, problem: Problem) -> Example:
    span = dde.geometry.Interval(*problem.ranges["x"])

    def derivative(x, y, order):
        for _ in range(order):
            y = dde.grad.jacobian(y, x)
        return y

    def vanishes(order, end):
        return dde.icbc.OperatorBC(
            span,
            lambda x, y, _: derivative(x, y, order),
            lambda x, at_end: at_end and np.isclose(x[0], end),
        )

    conditions = [vanishes(0, end=0), vanishes(1, end=0), vanishes(2, end=1), vanishes(3, end=1)]
    data = dde.data.PDE(
        span, lambda x, y: derivative(x, y, 4) + 1, conditions, num_domain=10, num_boundary=2
    )
    return Example(data, width=20, adam_steps=10_000)


def _pair(dde, problem: Problem) -> Example:
    def residuals(t, state):
        a, b = state.split(1, dim=1)
        a_t, b_t = (dde.grad.jacobian(state, t, i=i) for i in range(2))
        return [a_t - b, b_t + a]

    span = dde.geometry.TimeDomain(*problem.ranges["t"])
    conditions = _initial_values(dde, span, (0, 1))
    data = dde.data.PDE(span, residuals, conditions, num_domain=35, num_boundary=2)
    return Example(data, width=50, adam_steps=20_000)


def _lorenz(dde, problem: Problem) -> Example:
    constants = {name: dde.Variable(1.0) for name in problem.constants}
    a, b, c = constants.values()

    def residuals(t, state):
        x, y, z = state.split(1, dim=1)
        x_t, y_t, z_t = (dde.grad.jacobian(state, t, i=i) for i in range(3))
        return [x_t - a * (y - x), y_t - (x * (b - z) - y), z_t - (x * y - c * z)]

    rows = problem.rows()
    times = rows["t"][:, None]
    span = dde.geometry.TimeDomain(*problem.ranges["t"])
    conditions = _initial_values(dde, span, (-8, 7, 27))
    for i, target in enumerate(problem.targets):
        conditions.append(dde.icbc.PointSetBC(times, rows[target][:, None], component=i))
    data = dde.data.PDE(span, residuals, conditions, num_domain=400, num_boundary=2, anchors=times)
    return Example(data, width=40, adam_steps=20_000, then_lbfgs=True, constants=constants)


EXAMPLES = {
    "diffusion": _diffusion,
    "beam": _beam,
    "pair": _pair,
    "burgers": _burgers,
    "lorenz constants": _lorenz,
}


def run(name: str, steps: int | None = None, seed: int = 0) -> tuple[float, float]:
    """Train one example. `steps` cuts each optimizer short, to try a script out."""
    os.environ["DDE_BACKEND"] = "pytorch"
    import deepxde as dde
    import torch

    torch.set_num_threads(1)
    # PyTorch imports much of itself when it makes its first optimizer; keep that off the clock.
    torch.optim.Adam([torch.zeros(1)])
    dde.config.set_random_seed(seed)
    # By default, L-BFGS takes up to 15,000 steps and looks at that limit only every 1,000.
    dde.optimizers.LBFGS_options.update(maxiter=steps or 15_000, iter_per_step=steps or 1000)
    problem = next(problem for problem in TARGETS if problem.name == name)

    started = time.perf_counter()
    example = EXAMPLES[name](dde, problem)
    sizes = [len(problem.ranges), *[example.width] * 3, len(problem.targets)]
    model = dde.Model(example.data, dde.nn.FNN(sizes, "tanh", example.initializer))
    unknowns = list(example.constants.values())
    with contextlib.redirect_stdout(io.StringIO()):
        model.compile("adam", lr=0.001, external_trainable_variables=unknowns)
        model.train(iterations=steps or example.adam_steps)
        if example.then_lbfgs:
            model.compile("L-BFGS", external_trainable_variables=unknowns)
            model.train()
    seconds = time.perf_counter() - started

    if example.constants:
        found = {symbol: value.item() for symbol, value in example.constants.items()}
        return constant_error(problem, found), seconds
    return solution_error(problem, model.predict(check_points(problem))), seconds


PEERS: dict[str, Callable[[], tuple[float, float]]] = {
    name: partial(run, name) for name in EXAMPLES
}
