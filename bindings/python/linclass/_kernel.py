"""Support vector machines and kernel ridge."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import OutlierMixin
from sklearn.metrics.pairwise import pairwise_kernels

from ._callbacks import Kernel
from ._dataset import Array, Dataset, Matrix
from ._estimator import (
    Classifier,
    Options,
    Regressor,
    RowEstimator,
    all_or_nothing,
    drop,
    fitted,
)
from ._fit_callbacks import notify_callbacks
from ._library import Output, lib
from ._model import Model
from ._params import by_target
from ._table import is_path

# As in scikit-learn, a kernel pays no heed to the parameters that it does not have.
_USERS = {
    "gamma": ("rbf", "poly", "laplacian", "sigmoid"),
    "degree": ("poly",),
    "coef0": ("poly", "sigmoid"),
}


@dataclass(eq=False, repr=False, kw_only=True)
class KernelMachine(RowEstimator):
    kernel: str | Callable[..., Any] = "rbf"
    gamma: float | str | None = "scale"
    degree: int = 3
    coef0: float = 0.0

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        name = "callback" if callable(self.kernel) else self.kernel
        options["kernel"] = name = "poly" if name == "polynomial" else name
        options["gamma"] = "auto" if self.gamma is None else self.gamma
        drop(options, *(parameter for parameter, users in _USERS.items() if name not in users))

    def _kernel(self) -> Kernel | None:
        return Kernel(self.kernel) if callable(self.kernel) else None


@dataclass(eq=False, repr=False, kw_only=True)
class _SVM(KernelMachine):
    tol: float | None = None
    cache_size: float | None = None
    shrinking: bool = True
    warm_start: bool = False

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        drop(options, "shrinking", "cache_size")
        if self.cache_size is not None and self.memory_mb is None:
            options["memory_mb"] = int(np.ceil(self.cache_size))

    def _borrow(self, x: Matrix, reset: bool = True) -> Dataset:
        if reset:
            self._sparse = sparse.issparse(x)
        return super()._borrow(x, reset)

    def _order(self, model: Model) -> Array | slice:
        """Where the model has each support vector, in the order that they are shown in."""
        return slice(None)

    @fitted
    def support_(self, model: Model) -> Array:
        return np.asarray(model.array("support")[0, self._order(model)], np.int32)

    @fitted
    def support_vectors_(self, model: Model) -> Matrix:
        if self.kernel == "precomputed":
            return np.empty((0, 0))
        read = model.sparse_array if vars(self).get("_sparse") else model.array
        return read("support_vectors")[self._order(model)]

    n_support_ = fitted(lambda _, model: np.array([model.array("support").size], np.int32))
    dual_coef_ = fitted(lambda _, model: model.array("dual_coef"))
    coef_ = fitted(lambda _, model: model.array("weights"))
    intercept_ = fitted(lambda _, model: model.array("intercepts")[0])


@dataclass(eq=False, repr=False, kw_only=True)
class _SVC(_SVM, Classifier):
    """scikit-learn groups the support vectors by class, and with more than two classes makes the
    earlier of each pair the positive one. The attributes follow it."""

    decision_function_shape: str = "ovr"
    break_ties: bool = False
    multi_class: str = "ovo"

    _kind = "svm"

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        if self.decision_function_shape not in ("ovr", self.multi_class):
            raise ValueError(
                f"decision_function_shape={self.decision_function_shape!r} is not supported"
            )
        drop(options, "decision_function_shape", "break_ties")

    def _in_pairs(self, model: Model) -> bool:
        return bool(model.options["multiclass"] == "ovo" and model.width(Output.MARGINS) > 1)

    def _by_class(self, model: Model) -> bool:
        """Whether each vector serves the pairs of one class. Landmarks serve them all."""
        paired = self._in_pairs(model) or model.width(Output.MARGINS) == 1
        return paired and model.options["landmarks"] == "none"

    def _terms(self, model: Model) -> tuple[Any, Array, Array]:
        """The coefficients, and for each its vector's class and the other class of its pair."""
        terms = model.sparse_array("dual_coef").tocoo()
        count = int(np.sqrt(2 * terms.shape[0])) + 1
        earlier, later = (side[terms.row] for side in np.triu_indices(count, 1))
        return (
            terms,
            np.where(terms.data > 0, later, earlier),
            np.where(terms.data > 0, earlier, later),
        )

    def _vector_classes(self, model: Model) -> Array:
        if not self._by_class(model):
            return np.zeros(model.array("support").size, int)
        terms, own, _ = self._terms(model)
        classes = np.empty(terms.shape[1], int)
        classes[terms.col] = own
        return classes

    def _order(self, model: Model) -> Array:
        return np.argsort(self._vector_classes(model), kind="stable")

    @fitted
    def dual_coef_(self, model: Model) -> Array:
        if not (self._in_pairs(model) and self._by_class(model)):
            return self._signed(model, model.array("dual_coef")[:, self._order(model)])
        terms, own, other = self._terms(model)
        packed = np.zeros((int(np.sqrt(2 * terms.shape[0])), terms.shape[1]))
        packed[other - (other > own), terms.col] = -terms.data
        return packed[:, self._order(model)]

    n_support_ = fitted(
        lambda self, model: np.bincount(self._vector_classes(model)).astype(np.int32)
    )
    coef_ = fitted(lambda self, model: self._signed(model, model.array("weights")))
    intercept_ = fitted(lambda self, model: self._signed(model, model.array("intercepts")[0]))

    def _signed(self, model: Model, values: Array) -> Array:
        return -values if self._in_pairs(model) else values

    def decision_function(self, X: Matrix) -> Array:
        if self.decision_function_shape == "ovo":
            return self._signed(self._fitted_model(), self._values(X, Output.MARGINS))
        return super().decision_function(X)


@dataclass(eq=False, repr=False, kw_only=True)
class SVC(_SVC):
    """C-support vector classification."""

    C: float = 1.0
    landmarks: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class NuSVC(_SVC):
    """Nu-support vector classification."""

    nu: float = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class _SVR(_SVM, Regressor):
    C: float | str = 1.0

    _kind = "svr"
    _many_targets = False
    _search_defaults: ClassVar[Options] = {"C": "auto", "epsilon": "auto"}


@dataclass(eq=False, repr=False, kw_only=True)
class SVR(_SVR):
    """Epsilon-support vector regression. C="auto" and epsilon="auto" follow the target's scale."""

    epsilon: float | str = 0.1
    landmarks: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class NuSVR(_SVR):
    """Nu-support vector regression."""

    nu: float = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class OneClassSVM(OutlierMixin, _SVM):  # type: ignore[misc]
    """Tells rows like the training ones, 1, from outliers, -1."""

    nu: float = 0.5

    _kind = "one-class"

    offset_ = fitted(lambda _, model: -model.array("intercepts")[0])

    @all_or_nothing
    @notify_callbacks
    def fit(self, X: Matrix, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        X = self._read(X, label="none") if is_path(X) else X
        self._train(self._borrow(X), sample_weight)
        return self._warn()

    def predict(self, X: Matrix) -> Array:
        return np.where(self._values(X, Output.PREDICTION), 1, -1)

    def decision_function(self, X: Matrix) -> Array:
        return self._values(X, Output.SCORES)

    def score_samples(self, X: Matrix) -> Array:
        return np.asarray(self.decision_function(X) + self.offset_)


@dataclass(eq=False, repr=False)
class _KernelRidge(KernelMachine):
    alpha: ArrayLike = 1
    _: KW_ONLY
    kernel: str | Callable[..., Any] = "linear"
    gamma: float | str | None = None
    coef0: float = 1
    kernel_params: dict[str, Any] | None = None
    landmarks: int | None = None
    fit_intercept: bool = False
    solver: str = "auto"
    tol: float | None = None

    _kind = "kernel-ridge"
    _search_defaults: ClassVar[Options] = {"fit_intercept": True}

    alpha_ = fitted(lambda _, model: model.alpha)
    coef_ = fitted(lambda _, model: model.array("weights"))
    intercept_ = fitted(lambda _, model: model.array("intercepts")[0])

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        options["alpha"] = by_target("alpha", self.alpha)
        options["task"] = "classify" if isinstance(self, Classifier) else "regress"
        if options.pop("kernel_params") and not callable(self.kernel):
            raise ValueError("kernel_params applies only to a callable kernel")

    def _kernel(self) -> Kernel | None:
        """Here, as in scikit-learn, a callable takes two rows."""
        if not callable(self.kernel):
            return None
        return Kernel(partial(pairwise_kernels, metric=self.kernel, **self.kernel_params or {}))


@dataclass(eq=False, repr=False)
class KernelRidgeClassifier(_KernelRidge, Classifier):
    """Kernel ridge on targets of 1 for a class and -1 for the rest, with the defaults of SVC."""

    _: KW_ONLY
    kernel: str | Callable[..., Any] = "rbf"
    gamma: float | str | None = "scale"
    fit_intercept: bool = True


@dataclass(eq=False, repr=False)
class KernelRidge(_KernelRidge, Regressor):
    """Ridge regression with a kernel. alpha="auto" picks the penalty by leave-one-out."""

    def _borrow(self, x: Matrix, reset: bool = True) -> Dataset:
        dataset = super()._borrow(x, reset)
        if reset:
            self._row_count = lib.lc_dataset_rows(dataset)
        return dataset

    @fitted
    def dual_coef_(self, model: Model) -> Array:
        """One for each training row."""
        if not model.has("support"):
            raise AttributeError(
                "a linear kernel is solved for coef_ instead of dual_coef_, which would be "
                "sample_weight * (y - predict(X)) / alpha"
            )
        support = model.array("support")[0].astype(np.intp)
        rows = vars(self).get("_row_count", support.max(initial=-1) + 1)
        coefficients = np.zeros((rows, model.width(Output.PREDICTION)))
        coefficients[support] = model.array("dual_coef").T
        return coefficients[:, 0] if self._flat else coefficients
