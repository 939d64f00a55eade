"""The table of optimizers. A new one is one file here, and one name in this table."""

from layerscope.settings import Spec, specs
from layerscope.training.solvers.first_order import (
    SGD,
    AdaGrad,
    Adam,
    AdamW,
    Momentum,
    Nesterov,
    RMSprop,
)
from layerscope.training.solvers.lbfgs import LBFGS
from layerscope.training.solvers.levenberg_marquardt import LevenbergMarquardt
from layerscope.training.solvers.optimizer import Optimizer

__all__ = [  # noqa: RUF022 (the order of the menu)
    "SGD",
    "Momentum",
    "Nesterov",
    "AdaGrad",
    "RMSprop",
    "Adam",
    "AdamW",
    "LBFGS",
    "LevenbergMarquardt",
]

OPTIMIZERS: dict[str, type[Optimizer]] = {
    kind.name: kind for kind in (globals()[name] for name in __all__)
}
OPTIMIZER = Spec(
    "Optimizer", "The rule that turns the gradient G into a change of weights.", choices=OPTIMIZERS
)
OPTIMIZER_SETTINGS = {name: s for kind in OPTIMIZERS.values() for name, s in specs(kind).items()}
