"""Model files and data files."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._dataset import Array, Matrix
from ._estimator import Estimator, Labeller
from ._kernel import SVC, SVR, KernelRidge, KernelRidgeClassifier, NuSVC, NuSVR, OneClassSVM
from ._library import Field, FilePath, c_path, lib
from ._linear import LinearSVC, LogisticRegression, ProbitRegression, Ridge, RidgeClassifier
from ._lvq import LVQ
from ._model import Model
from ._params import read_options
from ._perceptron import Perceptron, Tagger
from ._regression import ElasticNet, Lasso, LinearSVR
from ._table import Table

_PARAMETERS = {"multiclass": "multi_class", "seed": "random_state", "threads": "n_jobs"}
_CLASSES = (
    LogisticRegression,
    ProbitRegression,
    LinearSVC,
    Perceptron,
    Tagger,
    LVQ,
    SVC,
    SVR,
    OneClassSVM,
    Ridge,
    KernelRidge,
    LinearSVR,
    ElasticNet,
)


def _class_for(model: Model) -> type[Estimator]:
    kind = next(kind for kind in _CLASSES if kind._kind == lib.lc_model_kind(model).decode())
    variants: dict[type, type[Estimator]] = {}
    if model.options.get("nu", "none") != "none":
        variants = {SVC: NuSVC, SVR: NuSVR}
    elif kind is ElasticNet and model.options["l1_ratio"] == 1:
        return Lasso
    elif len(model.classes):
        variants = {Ridge: RidgeClassifier, KernelRidge: KernelRidgeClassifier}
    return variants.get(kind, kind)


def _restore_parameters(estimator: Estimator, model: Model) -> None:
    """None stays where it stands for the option's value. For gamma it would stand for `auto`."""
    parameters = estimator.get_params()
    defaults = read_options(lib.lc_model_params(model), Field.DEFAULT)
    for option, value in model.options.items():
        name = _PARAMETERS.get(option, option)
        if name in parameters and (
            parameters[name] is not None or value != defaults[option] or name == "gamma"
        ):
            setattr(estimator, name, value)


def load(path: FilePath, kernel: Callable[[Array, Array], Any] | None = None) -> Any:
    """A fitted estimator from a model file. A callable kernel is not saved, and is given again."""
    return _estimator_for(Model(lib.lc_model_load, c_path(path)), kernel)


def import_model(path: FilePath, n_features: int | None = None) -> Any:
    """A fitted estimator from a model file of LIBSVM or LIBLINEAR.

    LIBSVM's file has no width: `n_features` gives it, if no support vector uses the last column.
    """
    return _estimator_for(Model(lib.lc_model_import, c_path(path), n_features or 0), None)


def _estimator_for(model: Model, kernel: Callable[[Array, Array], Any] | None) -> Estimator:
    estimator = _class_for(model)()
    _restore_parameters(estimator, model)
    if (model.options.get("kernel") == "callback") != callable(kernel):
        raise ValueError("load takes a kernel if, and only if, the model had a callable one")
    if kernel:
        estimator.set_params(kernel=kernel)
    estimator._adopt(model.bind(estimator._kernel()))
    estimator.n_features_in_ = lib.lc_model_columns(model)
    if isinstance(estimator, Labeller):
        estimator.classes_ = model.classes
    return estimator


def read_table(source: Any, *, model: Any = None, verbose: bool = True, **options: Any) -> Table:
    """Reads a CSV or TSV file, any other data file of the command's, or a pandas frame.

    The options are the reader's, such as `label`, `ignore`, `weights` and `encoding`. The table
    learns its own encoding, for `fit`; or takes that of a fitted `model`. Likely mistakes are
    warned of as DataWarning, and if `verbose` the other notes go to standard error.
    """
    estimator = getattr(model, "best_estimator_", model)
    fitted = None if model is None else estimator._fitted_model()
    return Table(source, fitted, options).announce(verbose)


def load_svmlight(
    path: FilePath, zero_based: bool | str = "auto", n_features: int | None = None
) -> tuple[Matrix, Array]:
    """Compressed sparse rows, and labels that are numbers or else text. The file may be gzipped."""
    if zero_based not in (True, False, "auto"):
        raise ValueError(f"zero_based must be True, False or 'auto', not {zero_based!r}")
    base = zero_based if zero_based == "auto" else int(not zero_based)
    table = read_table(path, verbose=False, format="svmlight", index_base=base)
    x = table.to_csr()
    if n_features is not None:
        if n_features < x.shape[1]:
            raise ValueError(f"n_features is {n_features}, but the file has {x.shape[1]} columns")
        x.resize(x.shape[0], n_features)
    if table.targets.shape[1]:
        return x, table.targets[:, 0]
    return x, np.array([label for label in table.labels if label is not None])
