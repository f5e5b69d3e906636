"""Fits a problem with linclass, through the layer below the estimators."""

import time
from dataclasses import dataclass

import numpy as np
from linclass._dataset import Dataset
from linclass._library import lib
from linclass._model import Model
from linclass._params import Params

_TIME_LIMIT_SECONDS = 10


@dataclass(frozen=True)
class Fit:
    weights: np.ndarray  # (columns, functions)
    intercepts: np.ndarray
    objective: float
    stop_reason: str
    gap_bound: float
    plan: str
    seconds: float


def fit_problem(problem):
    dataset = _build_dataset(problem)
    params = Params.of_kind(problem.kind, problem.options | {"time_limit": _TIME_LIMIT_SECONDS})
    start = time.perf_counter()
    model = Model.fit(dataset, params, earlier=None, kernel=None, verbose=False)
    seconds = time.perf_counter() - start
    return Fit(
        weights=model.array("weights").T,
        intercepts=model.array("intercepts")[0],
        objective=lib.lc_model_objective(model),
        stop_reason=lib.lc_model_stop_reason(model).decode(),
        gap_bound=lib.lc_model_gap_bound(model),
        plan=model.plan or "",
        seconds=seconds,
    )


def _build_dataset(problem):
    dataset = Dataset.borrow(problem.features)
    if problem.is_regression:
        dataset.set_targets(problem.targets)
    else:
        dataset.set_labels(problem.targets)
    if problem.row_weights is not None:
        dataset.set_weights(problem.row_weights)
    return dataset
