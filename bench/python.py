"""The races' fits and predictions through the Python package, as most users will time them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from .data import Matrix, Vector

CLASSES = {
    "logistic": "LogisticRegression",
    "probit": "ProbitRegression",
    "linear-svm": "LinearSVC",
    "perceptron": "Perceptron",
    "tagger": "Tagger",
    "ridge": "Ridge",
    "svm": "SVC",
    "svr": "SVR",
    "one-class": "OneClassSVM",
    "kernel-ridge": "KernelRidge",
    "lvq": "LVQ",
    "linear-svr": "LinearSVR",
    "elastic-net": "ElasticNet",
}
PARAMETERS = {"seed": "random_state", "multiclass": "multi_class"}

# Where the package follows scikit-learn's defaults, these are the library's.
DEFAULTS: dict[str, dict[str, Any]] = {
    "perceptron": {"variant": "averaged", "multi_class": "joint"},
    "svr": {"C": "auto", "epsilon": "auto"},
    "kernel-ridge": {"kernel": "rbf", "fit_intercept": True},
}


def create_estimator(kind: str, y: Vector, options: Mapping[str, object]) -> Any:
    parameters = {PARAMETERS.get(name, name): value for name, value in options.items()}
    classifies = "ridge" in kind and y.dtype.kind == "i"  # as the library does, given labels
    estimator = getattr(import_module("linclass"), CLASSES[kind] + "Classifier" * classifies)
    return estimator(**DEFAULTS.get(kind, {}) | parameters)


def fit(
    kind: str, x: Matrix, y: Vector, lengths: Vector | None, options: Mapping[str, object]
) -> Any:
    model = create_estimator(kind, y, options)
    return model.fit(x, y) if lengths is None else model.fit(x, y, lengths)


def fit_path(kind: str, x: Matrix, y: Vector, values: Vector, options: Mapping[str, object]) -> Any:
    return import_module("linclass").fit_path(create_estimator(kind, y, options), x, y, values)
