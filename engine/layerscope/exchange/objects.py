"""A fitted scikit-learn MLP or a torch.nn.Sequential as a model. Neither library is imported."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.exchange.assembly import Assembly
from layerscope.exchange.signal import Signal
from layerscope.model.model import Model
from layerscope.model.variable import Variable

_OF_SKLEARN = {
    "identity": "linear",
    "logistic": "sigmoid",
    "tanh": "tanh",
    "relu": "relu",
    "softmax": "softmax",
}
_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_OF_TORCH = {
    "Sigmoid": "sigmoid",
    "Tanh": "tanh",
    "ReLU": "relu",
    "SiLU": "silu",
    "Softmax": "softmax",
    "LogSoftmax": "softmax",
}


def converted(thing: Any) -> Model:
    libraries = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    if "torch" in libraries:
        return _from_torch(thing)
    if "sklearn" in libraries:
        return _from_sklearn(thing)
    raise LayerscopeError(
        f"A {type(thing).__name__} is neither a scikit-learn MLP nor a torch.nn.Sequential."
    )


def _refusal(thing: Any, how: str = "") -> LayerscopeError:
    return LayerscopeError(
        f"{type(thing).__name__}{how} cannot be converted. The model may still open through ONNX."
    )


def _from_sklearn(thing: Any) -> Model:
    thing = getattr(thing, "best_estimator_", thing)
    steps = [step for _, step in thing.steps] if hasattr(thing, "steps") else [thing]
    *scalers, mlp = [step for step in steps if step not in (None, "passthrough")]
    if type(mlp).__name__ not in ("MLPClassifier", "MLPRegressor"):
        raise _refusal(mlp)
    if not hasattr(mlp, "coefs_"):
        raise LayerscopeError(f"This {type(mlp).__name__} is not fitted yet.")
    if mlp.out_activation_ not in _OF_SKLEARN:
        raise _refusal(mlp, f" with an {mlp.out_activation_} output")
    names, assembly = getattr(thing, "feature_names_in_", None), Assembly()
    columns = [""] * len(mlp.coefs_[0]) if names is None else names
    signal = assembly.take([Variable(str(name)) for name in columns])
    for scaler in scalers:
        signal = signal.affine(*_scaling(scaler))
    activations = [mlp.activation] * (len(mlp.coefs_) - 1) + [mlp.out_activation_]
    for weights, bias, name in zip(mlp.coefs_, mlp.intercepts_, activations, strict=True):
        signal = assembly.activated(
            assembly.product(signal, weights).affine(1, bias), _OF_SKLEARN[name]
        )
    one_label = hasattr(mlp, "classes_") and (mlp.out_activation_ == "softmax" or signal.width == 1)
    classes = [str(each) for each in mlp.classes_.tolist()] if one_label else None
    return assembly.model(
        signal, str(mlp.coefs_[0].dtype), named=names is not None, classes=classes
    )


def _scaling(scaler: Any) -> tuple[Array | float, Array | float]:
    if type(scaler).__name__ not in _SCALERS or getattr(scaler, "clip", False):
        raise _refusal(scaler)
    if hasattr(scaler, "min_"):
        return scaler.scale_, scaler.min_
    centre = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    factor = 1.0 if scaler.scale_ is None else 1 / scaler.scale_
    return factor, 0.0 if centre is None else -centre * factor


def _from_torch(thing: Any) -> Model:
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
            "This module does not compute what its layers say. Export it as ONNX."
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
            f"{type(module).__name__} has a forward of its own. Export it with torch.onnx.export."
        )


def _through(module: Any, signal: Signal, assembly: Assembly) -> Signal:
    name = type(module).__name__
    if name in ("Identity", "Flatten", "Dropout"):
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
    if name == "GELU" and module.approximate == "tanh":
        return assembly.activated(signal, "gelu")
    if name == "Softplus" and module.threshold >= 15:
        return assembly.activated(signal, "softplus", None, (module.beta, 0)).affine(
            1 / module.beta, 0
        )
    raise _refusal(module, " in its erf form" if name == "GELU" else "")


def _array(tensor: Any) -> Array:
    values: Array = tensor.detach().cpu().double().numpy()
    return values
