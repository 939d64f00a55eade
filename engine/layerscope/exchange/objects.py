"""Another library's object as a model."""

from typing import Any

from layerscope.errors import LayerscopeError
from layerscope.exchange.sklearn_models import from_sklearn
from layerscope.exchange.torch_modules import from_torch
from layerscope.model.model import Model


def converted(thing: Any) -> Model:
    libraries = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    if "torch" in libraries:
        return from_torch(thing)
    if "sklearn" in libraries:
        return from_sklearn(thing)
    raise LayerscopeError(
        f"A {type(thing).__name__} is neither a scikit-learn MLP nor a torch.nn.Sequential."
    )
