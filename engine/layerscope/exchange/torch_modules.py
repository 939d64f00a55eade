"""A torch.nn.Sequential as a model. PyTorch is not imported."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.exchange.assembly import Assembly
from layerscope.exchange.signal import Signal
from layerscope.model.model import Model
from layerscope.model.variable import Variable

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_OF_TORCH = {
    "Sigmoid": "sigmoid",
    "Tanh": "tanh",
    "ReLU": "relu",
    "SiLU": "silu",
    "Softmax": "softmax",
    "LogSoftmax": "softmax",
}


def _refusal(module: Any, how: str = "") -> LayerscopeError:
    return LayerscopeError(
        f"{type(module).__name__}{how} cannot be converted. Layerscope shows Linear layers with "
        "its own activations, batch normalisation and dropout."
    )


def from_torch(thing: Any) -> Model:
    modules = list(_flattened(thing))
    first = next((each for each in modules if type(each).__name__ == "Linear"), None)
    if first is None:
        raise _refusal(modules[0] if modules else thing)
    assembly, rows = Assembly(), np.random.default_rng(0).normal(size=(16, first.in_features))
    signal = assembly.take([Variable("")] * first.in_features)
    theirs = _run(thing, rows)  # first, since a pruned layer's weight is brought up to date by it
    for module in modules:
        if type(module).__name__ == "LogSoftmax" and module is not modules[-1]:
            raise _refusal(module, " before the output")
        signal = _through(module, signal, assembly)
    dtype = "float64" if first.weight.element_size() == 8 else "float32"
    model = assembly.model(signal, dtype, log_softmax=type(modules[-1]).__name__ == "LogSoftmax")
    ours = model.in_float64().outputs(rows)  # hooks and subclasses can change what a module does
    if (
        theirs.size != ours.size
        or np.abs(ours.ravel() - theirs.ravel()).max() > 1e-3 * np.abs(ours).max()
    ):
        raise LayerscopeError(
            "This module does not compute what its layers say. Their sizes may not fit, or a hook "
            "or a subclass may change the result."
        )
    return model


def _run(module: Any, rows: Array) -> Array:
    """As in evaluation, leaving the module as it was. Nothing comes back if it cannot run."""
    modes = {each: each.training for each in module.modules()}
    try:
        return _array(module.eval()(next(module.parameters()).new_tensor(rows)))
    except (RuntimeError, ValueError):
        return np.empty(0)
    finally:
        for each, mode in modes.items():
            each.training = mode


def _flattened(module: Any) -> Iterator[Any]:
    if any(kind.__name__ == "Sequential" for kind in type(module).__mro__):
        for each in module:
            yield from _flattened(each)
    elif type(module).__module__.startswith("torch.nn"):
        yield module
    else:
        raise LayerscopeError(
            f"{type(module).__name__} has a forward of its own. If it is made of dense layers, "
            "export it with torch.onnx.export and open that file."
        )


def _through(module: Any, signal: Signal, assembly: Assembly) -> Signal:
    name = type(module).__name__
    if name in ("Identity", "Flatten", "Dropout", "AlphaDropout"):
        return signal
    if name == "Linear" and module.in_features == signal.width:
        product = assembly.product(signal, _array(module.weight).T)
        return product if module.bias is None else product.affine(1, _array(module.bias))
    if name == "BatchNorm1d" and module.running_var is not None:
        factor = 1 / np.sqrt(_array(module.running_var) + module.eps)
        signal = signal.affine(factor, -_array(module.running_mean) * factor)
        return (
            signal.affine(_array(module.weight), _array(module.bias)) if module.affine else signal
        )
    if name in _OF_TORCH:
        return assembly.activated(signal, _OF_TORCH[name])
    if name == "LeakyReLU":
        return assembly.activated(signal, "leaky_relu", module.negative_slope)
    if name == "ELU":
        return assembly.activated(signal, "elu", module.alpha)
    if name == "PReLU" and module.num_parameters == 1:
        return assembly.activated(signal, "leaky_relu", module.weight.item())
    if name == "SELU":
        return assembly.activated(signal, "elu", _SELU_ALPHA).affine(_SELU_SCALE, 0)
    if name == "CELU":
        return assembly.activated(signal, "elu", None, (1 / module.alpha, 0)).affine(
            module.alpha, 0
        )
    if name == "GELU":
        return assembly.activated(signal, "gelu" if module.approximate == "tanh" else "gelu_erf")
    if name == "Softplus" and module.threshold >= 15:
        return assembly.activated(signal, "softplus", None, (module.beta, 0)).affine(
            1 / module.beta, 0
        )
    raise _refusal(module)


def _array(tensor: Any) -> Array:
    values: Array = tensor.detach().cpu().double().numpy()
    return values
