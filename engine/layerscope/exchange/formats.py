"""The table of model formats. Their libraries are slow to import, so each loads when first used."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from layerscope.atomic import replacing
from layerscope.errors import LayerscopeError
from layerscope.model.model import Model


@dataclass(frozen=True)
class Format:
    label: str
    ending: str
    module: str
    writer: str = "content"
    reader: str | None = None
    """The module whose `read` opens it."""


FORMATS = {
    "onnx": Format("ONNX", ".onnx", "onnx_writing", reader="onnx_reading"),
    "safetensors": Format("safetensors", ".safetensors", "weights_file", reader="weights_file"),
    "numpy": Format("NumPy source", ".py", "source", "for_numpy"),
    "torch": Format("PyTorch source", ".py", "source", "for_torch"),
}
READERS = {each.ending: each.reader for each in FORMATS.values() if each.reader}


def format_for(path: Path) -> str | None:
    return next(
        (name for name, each in FORMATS.items() if each.ending == path.suffix.lower()), None
    )


def read_model(path: Path) -> Model:
    module = importlib.import_module(f"{__package__}.{READERS[path.suffix.lower()]}")
    try:
        model: Model = module.read(path)
    except (LayerscopeError, OSError) as error:
        reason = f"{error.strerror or error}." if isinstance(error, OSError) else error
        raise LayerscopeError(f"{path.name} cannot be opened. {reason}") from None
    return model


def chosen_format(path: Path, name: str | None) -> str:
    name = name or format_for(path)
    if name is None or name not in FORMATS:
        raise LayerscopeError(
            f"A model's file must end in .onnx, .safetensors or .py, or its format be one of "
            f"{', '.join(FORMATS)}."
        )
    return name


def write_model(model: Model, path: Path, name: str | None = None) -> None:
    chosen = FORMATS[chosen_format(path, name)]
    content = getattr(importlib.import_module(f"{__package__}.{chosen.module}"), chosen.writer)(
        model.as_one()
    )
    with replacing(path) as draft:
        draft.write_bytes(content)
