"""Scikit-learn estimators that train as `fit` does, but hold back no test rows."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from layerscope.arrays import Array
from layerscope.data.reading.collectors import as_days
from layerscope.data.table import Column, Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import Dataset
from layerscope.opening import NamedSettings
from layerscope.project.project import Project
from layerscope.setup.options import configured_afresh, stopping_by_itself
from layerscope.setup.setup import Setup

_NUMBERS_WITH_GAPS = ("floating", "integer", "mixed-integer-float", "decimal")
"""What pandas calls a column of objects that are numbers or None."""


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        hidden: Sequence[int] | None = None,
        *,
        activation: str | None = None,
        optimizer: str | None = None,
        lr: float | None = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        l2: float | str | None = None,
        dropout: float | None = None,
        ensemble: int | None = None,
        validation_fraction: float = 0.15,
        random_state: int | np.random.RandomState | None = 0,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.optimizer = optimizer
        self.lr = lr
        self.batch_size = batch_size
        self.epochs = epochs
        self.l2 = l2
        self.dropout = dropout
        self.ensemble = ensemble
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.settings = settings

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _inputs(self, X: Any, fitting: bool) -> list[Column]:
        """The reader's guesses are left out: every column is an input, of the type that it has."""
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=fitting, skip_check_array=True)
            if X.empty:
                raise LayerscopeError("The table is empty.")
            cells = [column for _, column in X.items()]
        else:
            numbers = validate_data(
                self, X, reset=fitting, dtype=np.float64, ensure_all_finite="allow-nan"
            )
            cells = list(numbers.T)
        unnamed = [f"x{place + 1}" for place in range(len(cells))]
        return list(map(_column, getattr(self, "feature_names_in_", unnamed), cells))

    def _check_given(self, y: Any) -> None:
        if y is None:
            name = type(self).__name__
            raise LayerscopeError(f"{name} requires y to be passed, but the target y is None.")

    def _train(self, inputs: list[Column], targets: list[Column], task: str) -> Self:
        check_consistent_length(inputs[0].values, targets[0].values)
        if len(targets[0].values) < 2:
            raise LayerscopeError("1 sample is too few to train on.")
        if not 0 <= self.validation_fraction < 1:
            raise LayerscopeError("validation_fraction must be at least 0, and below 1.")
        named, table = self._named_settings(), Table("the rows", (*inputs, *targets))

        def setup_holding_back(share: float) -> Setup:
            usage = Usage(
                inputs=tuple(column.name for column in inputs),
                targets=tuple(column.name for column in targets),
                if_varying=tuple(column.name for column in inputs if column.missing),
                task=task,
                shares=(100 - 100 * share, 100 * share, 0),
                split_by="random",
                split_seed=named["seed"],
            )
            setup = configured_afresh(Setup.for_data(Dataset.prepare(table, usage)), **named)
            return stopping_by_itself(setup, 0)

        setup = setup_holding_back(self.validation_fraction)
        if setup.training.early_stop == "off":
            setup = setup_holding_back(0)
        project = Project.begin(setup)
        self.history_ = project.trainer.run()
        self.model_ = project.model
        return self

    def _named_settings(self) -> dict[str, Any]:
        given = {name: each for name, each in self.get_params(False).items() if each is not None}
        del given["validation_fraction"]
        seed = given.pop("random_state", None)
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        others = given.pop("settings", {})
        named = NamedSettings.sorted_from(**{"seed": int(seed), **others, **given})
        if of_rows := [*named.reading, *named.drawing, *named.usage]:
            raise LayerscopeError(f"An estimator takes X as it is, so {of_rows[0]} cannot be set.")
        return named.setup

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        columns = {column.name: column for column in self._inputs(X, fitting=False)}
        raw = [variable.read(columns[variable.name]) for variable in self.model_.preparation.inputs]
        return self.model_.for_new_rows().outputs(np.array(raw).T)


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A network that predicts one or more quantities. X may have categories and gaps.

    The parameters are keywords of `layerscope.fit`, and None leaves one to its default for the
    table. `settings` holds any others. `validation_fraction` of the rows decide when to stop; with
    `epochs` there is no early stop, and all rows train. Fitting sets `model_` and `history_`.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        self._check_given(y)
        inputs = self._inputs(X, fitting=True)
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self._target_shape = values.shape[1:]
        columns = values.reshape(len(values), -1).T
        names = _target_names(y, len(columns), inputs)
        targets = [Column(n, "number", c.copy()) for n, c in zip(names, columns, strict=True)]
        return self._train(inputs, targets, "regression")

    def predict(self, X: Any) -> Array:
        return self._outputs(X).reshape(-1, *self._target_shape)


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A network that predicts a class. It takes what `Regressor` takes."""

    def fit(self, X: Any, y: Any) -> Self:
        self._check_given(y)
        inputs = self._inputs(X, fitting=True)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        (name,) = _target_names(y, 1, inputs)
        target = Column(name, "category", codes.astype(np.float64), tuple(map(str, self.classes_)))
        return self._train(inputs, [target], "classes")

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)

    def predict(self, X: Any) -> Array:
        probabilities = self._outputs(X)
        labels: Array = self.classes_[self.model_.preparation.chosen_classes(probabilities)]
        return labels


def _column(name: str, cells: Any) -> Column:
    series = pd.Series(cells).infer_objects()
    if series.dtype.kind == "M":
        return Column(name, "date", as_days(series))
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    if series.dtype.kind in "fiu" or pd.api.types.infer_dtype(series) in _NUMBERS_WITH_GAPS:
        values = series.to_numpy(np.float64, copy=True, na_value=np.nan)
        assert_all_finite(values, allow_nan=True, input_name="X")
        return Column(name, "number", values)
    texts = series.astype(object).map(str, na_action="ignore")
    codes, labels = pd.factorize(texts.mask(texts == ""), sort=True)
    return Column(name, "category", np.where(codes < 0, np.nan, codes), tuple(labels))


def _target_names(y: Any, count: int, inputs: list[Column]) -> list[str]:
    """Their own, if they have any, made to differ from those of the inputs."""
    own = list(y.columns) if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
    if not all(isinstance(name, str) for name in own):
        own = [f"y{place + 1}" for place in range(count)] if count > 1 else ["y"]
    taken, names = {column.name for column in inputs}, []
    for name in map(str, own):
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names
