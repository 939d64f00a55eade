"""safetensors: the weights in PyTorch's layout, with the layers and columns as metadata."""

from pathlib import Path

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.exchange.card import KEY, card_of, model_from, tensors
from layerscope.model.model import Model


def content(model: Model) -> bytes:
    arrays = {name: np.ascontiguousarray(view) for name, view in tensors(model.network)}
    return safetensors.numpy.save(arrays, {"format": "pt", KEY: card_of(model)})


def read(path: Path) -> Model:
    limits.MODEL_FILE.check(path.stat().st_size, "It")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if card := (file.metadata() or {}).get(KEY):
                return model_from(card, file.get_tensor)
    except (safetensors.SafetensorError, msgspec.DecodeError, ValueError, TypeError) as error:
        raise LayerscopeError(f"It is cut short or damaged ({error}).") from None
    raise LayerscopeError(
        "It holds weights alone, and not how the layers are joined. Export the model as ONNX."
    )
