"""Layerscope's engine: feed-forward networks in NumPy. It never imports Qt."""

import importlib
from typing import TYPE_CHECKING, Any

from layerscope.api import (
    best_of,
    convert,
    explain,
    export,
    fit,
    load,
    save,
    scores,
    show,
    solve,
    sweep,
    train,
    verdict,
)
from layerscope.errors import DivergedError, LayerscopeError
from layerscope.model.model import Model
from layerscope.network.layer import Layer
from layerscope.network.network import Network, Signals
from layerscope.opening import open_equation, open_project
from layerscope.project.project import Project
from layerscope.training import solvers
from layerscope.training.history import History
from layerscope.training.settings import Training
from layerscope.training.solvers import *  # noqa: F403 (every optimizer in the table)
from layerscope.training.trainer import Trainer

if TYPE_CHECKING:
    from layerscope.estimators import Classifier as Classifier
    from layerscope.estimators import Regressor as Regressor

    __version__: str
else:

    def __getattr__(name: str) -> Any:
        """These are slow to import, and the estimators need scikit-learn, which is optional."""
        if name in ("Classifier", "Regressor"):
            return getattr(importlib.import_module("layerscope.estimators"), name)
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("layerscope")
        raise AttributeError(f"module 'layerscope' has no attribute {name!r}")


__all__ = [
    "DivergedError",
    "History",
    "Layer",
    "LayerscopeError",
    "Model",
    "Network",
    "Project",
    "Signals",
    "Trainer",
    "Training",
    "best_of",
    "convert",
    "explain",
    "export",
    "fit",
    "load",
    "open_equation",
    "open_project",
    "save",
    "scores",
    "show",
    "solve",
    "sweep",
    "train",
    "verdict",
]
__all__ += solvers.__all__
