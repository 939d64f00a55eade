"""A fitted scikit-learn MLP, with the steps around it, as a model. Scikit-learn is not imported."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.exchange.assembly import Assembly
from layerscope.model.model import Model
from layerscope.model.variable import Variable

_ACTIVATIONS = {
    "identity": "linear",
    "logistic": "sigmoid",
    "tanh": "tanh",
    "relu": "relu",
    "softmax": "softmax",
    "exp": "linear",  # the target is then marked as logarithmic
}
_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder")


def from_sklearn(thing: Any) -> Model:
    (*scalers, mlp), of_targets = _unwrapped(thing)
    if isinstance(getattr(mlp, "model_", None), Model) and not (scalers or of_targets):
        own: Model = mlp.model_
        return own
    if not hasattr(mlp, "n_features_in_") and hasattr(mlp, "fit"):
        raise LayerscopeError(f"This {_name(mlp)} is not fitted yet.")
    if hasattr(mlp, "model_") or _name(mlp) not in ("MLPClassifier", "MLPRegressor"):
        raise LayerscopeError(
            f"{_name(mlp)} cannot be converted here. It takes an MLPRegressor or MLPClassifier, "
            "also in a pipeline, or one of Layerscope's own estimators alone."
        )
    if other := [step for step in scalers if not _is_scaler(step)]:
        message = f"{_name(other[0])} cannot be converted."
        if not of_targets and mlp.out_activation_ != "exp" and _open_through_onnx(scalers):
            message += " Export the pipeline with skl2onnx.to_onnx, and open that file."
        raise LayerscopeError(message)

    names, assembly = getattr(thing, "feature_names_in_", None), Assembly()
    columns = [""] * len(mlp.coefs_[0]) if names is None else names
    signal = assembly.take([Variable(str(name)) for name in columns])
    for scaler in scalers:
        signal = signal.affine(*_scaling(scaler))
    *hidden, output = zip(mlp.coefs_, mlp.intercepts_, strict=True)
    for weights, bias in hidden:
        z = assembly.product(signal, weights).affine(1, bias)
        signal = assembly.activated(z, _ACTIVATIONS[mlp.activation])
    z = assembly.product(signal, output[0]).affine(1, output[1])
    signal = assembly.activated(z, _ACTIVATIONS[mlp.out_activation_])
    log = mlp.out_activation_ == "exp"
    for transformer in reversed(of_targets):
        if log:
            raise LayerscopeError(
                "Targets that are transformed before their log cannot be converted."
            )
        scale, shift, log = _inverse(transformer, signal.width)
        signal = signal.affine(scale, shift)
    one_label = hasattr(mlp, "classes_") and (mlp.out_activation_ == "softmax" or signal.width == 1)
    classes = [str(each) for each in mlp.classes_.tolist()] if one_label else None
    model = assembly.model(
        signal, str(mlp.coefs_[0].dtype), named=names is not None, classes=classes
    )
    if not log:
        return model
    targets = tuple(map(_logarithmic, model.preparation.targets))
    return replace(model, preparation=replace(model.preparation, targets=targets))


def _name(thing: Any) -> str:
    return type(thing).__name__


def _unwrapped(thing: Any) -> tuple[list[Any], list[Any]]:
    """The steps that the inputs go through, and the transformers of the targets."""
    if hasattr(thing, "best_estimator_"):
        return _unwrapped(thing.best_estimator_)
    if _name(thing) == "TransformedTargetRegressor" and hasattr(thing, "regressor_"):
        steps, of_targets = _unwrapped(thing.regressor_)
        return steps, [thing.transformer_, *of_targets]
    if not hasattr(thing, "steps"):
        return [thing], []
    parts = [_unwrapped(step) for _, step in thing.steps if step not in (None, "passthrough")]
    return [step for steps, _ in parts for step in steps], parts[-1][1] if parts else []


def _is_scaler(step: Any) -> bool:
    return _name(step) in _SCALERS and not getattr(step, "clip", False)


def _open_through_onnx(steps: list[Any]) -> bool:
    """Encoders and imputers do so only on the columns as they come."""
    for place, step in enumerate(steps):
        if _is_scaler(step) or _name(step) == "PCA":
            continue
        if place > 0:
            return False
        if _name(step) == "ColumnTransformer":
            branches = [each for _, each, _ in step.transformers] + [step.remainder]
            opens = all(
                _open_through_onnx(_unwrapped(b)[0]) for b in branches if not isinstance(b, str)
            )
        elif _name(step) == "SimpleImputer":
            opens = step.missing_values is np.nan and not step.add_indicator
        else:
            opens = _name(step) in _ENCODERS and not (step.min_frequency or step.max_categories)
        if not opens:
            return False
    return True


def _scaling(scaler: Any) -> tuple[Array | float, Array | float]:
    if hasattr(scaler, "min_"):
        return scaler.scale_, scaler.min_
    centre = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    factor = 1.0 if scaler.scale_ is None else 1 / scaler.scale_
    return factor, 0.0 if centre is None else -centre * factor


def _inverse(transformer: Any, targets: int) -> tuple[Array, Array, bool]:
    """The scale and shift with which its inverse is scale · y + shift, and whether it is the
    exponential of that. It is tried on numbers, since it may hold any function."""
    rng = np.random.default_rng(0)
    for log, farthest in ((False, 1e6), (True, 20)):
        y = rng.uniform(-1, 1, (200, targets)) * np.geomspace(0.01, farthest, 200)[:, None]
        y[0], y[1] = 0, 1
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            try:
                values = np.asarray(transformer.inverse_transform(y), np.float64).reshape(y.shape)
            except ValueError:  # it overflows, or changes the number of targets
                continue
            values = np.log(values) if log else values
            scale, shift = values[1] - values[0], values[0]
            error = np.abs(scale * y + shift - values)
        if np.isfinite(error).all() and (error <= 1e-9 * (np.abs(scale * y) + np.abs(shift))).all():
            return scale, shift, log
    raise LayerscopeError(
        f"The targets' {_name(transformer)} cannot be converted: it is neither a scaling nor a "
        "plain logarithm."
    )


def _logarithmic(target: Variable) -> Variable:
    typical, low, high = map(math.exp, (target.typical, target.low, target.high))
    return replace(target, log=True, typical=typical, low=low, high=high)
