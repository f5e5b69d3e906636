"""Regularisation paths, in one library call."""

from copy import copy

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ._callbacks import run_fit
from ._dataset import Array, Dataset, Matrix, address
from ._estimator import Classifier, Estimator, Regressor
from ._library import call, lib
from ._model import Model
from ._params import Params


def _convert_values(values: ArrayLike) -> Array:
    array = np.array(values, np.float64)
    if array.ndim != 1 or not array.size:
        raise ValueError(f"values must be a non-empty vector; got shape {array.shape}")
    return array


def _compute_default_values(dataset: Dataset, params: Params, count: int) -> Array:
    if count < 1:
        raise ValueError(f"n_values must be >= 1; got {count}")
    values = np.empty(count)
    call(lib.lc_path_get_default_values, dataset, params, address(values), count)
    return values


def _copy_with_model[E: Estimator](
    template: E, value: float, model: Model, targets: Array | None
) -> E:
    estimator = copy(template)
    estimator._set_path_value(value)
    estimator._adopt(model)
    estimator._record_targets(targets)
    return estimator._warn()


def fit_path[E: Estimator](
    estimator: E,
    x: Matrix,
    y: ArrayLike | None = None,
    values: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    n_values: int = 20,
) -> list[E]:
    """Returns a fitted copy of `estimator` for each of `values`, in the same order.

    The values are those of `C`, or of `alpha` if the estimator has no `C`. Without `values`, the
    library chooses `n_values` of them. The fits share the prepared data, and each starts from the
    solution at the next stronger penalty.
    """
    if not isinstance(estimator, (Classifier, Regressor)):
        name = type(estimator).__name__
        raise TypeError(f"estimator must be a linclass estimator with C or alpha; got {name}")
    template = clone(estimator)
    dataset, targets = template._examples(x, y, sample_weight)
    params, kernel = template._params(**template._options_for(targets)), template._kernel()

    def fit_models() -> tuple[Array, list[Model]]:
        if values is None:
            path_values = _compute_default_values(dataset, params, n_values)
        else:
            path_values = _convert_values(values)
        return path_values, Model.fit_path(dataset, params, path_values)

    path_values, models = run_fit(params, fit_models, kernel, bool(template.verbose))
    return [
        _copy_with_model(template, value, model.bind(kernel), targets)
        for value, model in zip(path_values.tolist(), models, strict=True)
    ]
