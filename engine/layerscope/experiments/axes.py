"""The settings that a sweep can vary: how their values are typed and shown."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from layerscope.errors import LayerscopeError
from layerscope.network.layer import Layer
from layerscope.physics.settings import Term
from layerscope.settings import Spec, specs
from layerscope.setup.options import FOR_ALL_LAYERS, FOR_HIDDEN
from layerscope.setup.setup import Setup, parse_sizes
from layerscope.training.settings import Training
from layerscope.training.solvers import OPTIMIZER, OPTIMIZER_SETTINGS

_USUAL = {
    "lr": "0.003 0.01 0.03",
    "hidden": "8 16,16 32,32",
    "activation": "tanh relu silu",
    "l2": "0 0.0001 0.001 0.01",
    "batch_size": "16 64 full",
    "dropout": "0 0.1 0.3",
    "optimizer": "sgd momentum adam",
    "seed": "0 1 2 3",
    "physics_weight": "0.1 1 10",
}


@dataclass(frozen=True)
class Axis:
    label: str
    help: str
    parse: Callable[[str], Any]
    usual: str
    """Values to start from."""
    blank: str = "none"


def _axes() -> dict[str, Axis]:
    of_layers = {name: specs(Layer)[name] for name in (*FOR_HIDDEN, *FOR_ALL_LAYERS)}
    every: dict[str, Spec] = {"optimizer": OPTIMIZER, **specs(Setup)}
    every |= of_layers | OPTIMIZER_SETTINGS | specs(Training)
    del every["interval"]  # it changes no score
    every["physics_weight"] = specs(Term)["weight"]
    found = {
        name: Axis(
            "Physics weight" if name == "physics_weight" else spec.label,
            f"Each is {spec.allowed}.",
            spec.parse,
            _USUAL.get(name, " ".join(spec.choices or ())),
            spec.blank or "none",
        )
        for name, spec in every.items()
    }
    found["hidden"] = Axis("Hidden", "16,16 is two layers of 16.", parse_sizes, _USUAL["hidden"])
    return {name: found[name] for name in (*_USUAL, *found)}


AXES = _axes()


def parse_axis(name: str, text: str) -> list[Any]:
    """Spaces or semicolons part the values. So do commas, except within layer sizes."""
    words = re.split(r",?\s+|;" if name == "hidden" else r"[,;\s]", text.strip())
    if not any(words):
        raise LayerscopeError(f"Give {title(name)} some values, with spaces between them.")
    return [AXES[name].parse(word) for word in words if word]


def title(name: str) -> str:
    return AXES[name].label if name in AXES else name.replace("_", " ").capitalize()


def spelled(name: str, value: Any) -> str:
    """As it is typed."""
    if isinstance(value, list | tuple):
        return ",".join(spelled(name, each) for each in value) or "none"
    if value is None:
        return AXES[name].blank if name in AXES else "none"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
