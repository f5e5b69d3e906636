"""Linear classifiers, kernel machines and LVQ, as scikit-learn estimators."""

from importlib import import_module
from types import ModuleType

from ._files import import_model, load, load_svmlight, read_table
from ._kernel import SVC, SVR, KernelRidge, KernelRidgeClassifier, NuSVC, NuSVR, OneClassSVM
from ._library import lib
from ._linear import LinearSVC, LogisticRegression, ProbitRegression, Ridge, RidgeClassifier
from ._lvq import LVQ
from ._path import fit_path
from ._perceptron import Perceptron, Tagger
from ._regression import ElasticNet, Lasso, LinearSVR
from ._scopes import checkpoint, workers
from ._search import SearchCV
from ._table import DataWarning, Table

__version__: str = lib.lc_version().decode()

__all__ = [
    "LVQ",
    "SVC",
    "SVR",
    "DataWarning",
    "ElasticNet",
    "KernelRidge",
    "KernelRidgeClassifier",
    "Lasso",
    "LinearSVC",
    "LinearSVR",
    "LogisticRegression",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "Perceptron",
    "ProbitRegression",
    "Ridge",
    "RidgeClassifier",
    "SearchCV",
    "Table",
    "Tagger",
    "checkpoint",
    "fit_path",
    "import_model",
    "load",
    "load_svmlight",
    "read_table",
    "workers",
]


def __getattr__(name: str) -> ModuleType:
    """`plot` is imported on first use, since it needs matplotlib."""
    if name == "plot":
        return import_module(".plot", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
