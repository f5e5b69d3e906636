"""Logistic and probit regression, the linear SVM and ridge."""

from dataclasses import KW_ONLY, dataclass
from math import inf
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._dataset import Array, Matrix
from ._estimator import (
    Classifier,
    OnlineClassifier,
    Options,
    Regressor,
    RowEstimator,
    drop,
    fitted,
)
from ._library import Output, lib
from ._model import Model
from ._params import by_target
from ._text import warn

# scikit-learn's other solvers all aim at the optimum that `auto` finds.
_SOLVERS = (
    "liblinear",
    "newton-cd",
    "newton-cd-gram",
    "newton-cg",
    "newton-cholesky",
    "sag",
    "saga",
)
_RIDGE_SOLVERS = ("svd", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")

# Its defaults for the parameters that it is retiring are "deprecated".
_SCHEMES: Options = {
    "multinomial": "joint",
    "crammer_singer": "joint",
    "auto": None,
    "deprecated": None,
}
_PENALTIES = {None: "none", "deprecated": "auto"}
_L1_RATIOS = {"l2": 0, "l1": 1, None: 0}
_DEFAULT_L1_RATIOS: dict[str | None, float] = {"l1": 1.0, "elasticnet": 0.5}


class LinearSolverMixin:
    """The bound on the objective's relative suboptimality, or NaN; and the plan, or None."""

    gap_bound_ = fitted(lambda _, model: lib.lc_model_gap_bound(model))
    solver_ = fitted(lambda _, model: model.plan)


class LinearClassifier(OnlineClassifier):
    coef_ = fitted(lambda _, model: model.array("weights"))
    intercept_ = fitted(lambda _, model: model.array("intercepts")[0])


@dataclass(eq=False, repr=False)
class _Penalised(LinearSolverMixin, LinearClassifier):
    penalty: str | None = "auto"
    _: KW_ONLY
    C: float | str = 1.0
    l1_ratio: float | None = None
    fit_intercept: bool = True
    multi_class: str | None = None
    solver: str = "auto"
    tol: float | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    warm_start: bool = False
    dual: bool | str = False
    intercept_scaling: float | str = 1

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        drop(options, "dual", "intercept_scaling")
        options["multiclass"] = _SCHEMES.get(self.multi_class or "auto", self.multi_class)
        options["penalty"] = _PENALTIES.get(self.penalty, self.penalty)
        options["solver"] = "auto" if self.solver in _SOLVERS else self.solver

    def _is_online(self) -> bool:
        return self.solver == "sgd" and super()._is_online()


@dataclass(eq=False, repr=False, kw_only=True)
class _Probabilistic(_Penalised):
    alpha: float = 1.0

    n_iter_ = fitted(lambda _, model: np.array([max(1, lib.lc_model_iterations(model))]))

    def _translate(self, options: Options) -> None:
        """As in scikit-learn, a pure penalty overrides l1_ratio, whose default there is 0."""
        super()._translate(options)
        drop(options, "alpha")
        options["C"] = self._resolve_c()
        options["l1_ratio"] = l1_ratio = vars(self)["l1_ratio"]
        if self.penalty in _L1_RATIOS:
            drop(options, "l1_ratio")
            if l1_ratio not in (None, "auto", 0, _L1_RATIOS[self.penalty]):
                warn(f"l1_ratio={l1_ratio} has no effect with penalty={self.penalty!r}")

    def _set_path_value(self, value: float) -> None:
        self.C, self.alpha = value, 1.0

    def _resolve_c(self) -> float | str:
        """Returns C, or 1 / alpha if alpha is not at its default."""
        if self.alpha == 1:
            return 1.0 if self.C == "deprecated" else self.C
        if self.C not in (1, "deprecated"):
            raise ValueError(f"set alpha or C, not both; got alpha={self.alpha!r}, C={self.C!r}")
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < inf:
            raise ValueError(f"alpha must be a finite number >= 0; got {self.alpha!r}")
        return 1 / float(self.alpha) if self.alpha else inf

    def _has_own_probabilities(self) -> bool:
        return self.multi_class != "ovo"


class LogisticRegression(_Probabilistic):
    """Logistic regression, and softmax regression for more than two classes."""

    _kind = "logistic"

    @property
    def l1_ratio(self) -> float | None:
        """Always a number, because SelectFromModel compares it with 1 in any class of this name."""
        value: float | str | None = vars(self)["l1_ratio"]
        if value is None or isinstance(value, str):  # a loaded model may have "auto"
            return _DEFAULT_L1_RATIOS.get(self.penalty, 0.0)
        return value

    @l1_ratio.setter
    def l1_ratio(self, value: float | None) -> None:
        self.__dict__["l1_ratio"] = value

    def get_params(self, deep: bool = True) -> Options:
        """Returns l1_ratio as it was set, so that in a clone None still follows `penalty`."""
        return {**super().get_params(deep), "l1_ratio": vars(self)["l1_ratio"]}


class ProbitRegression(_Probabilistic):
    """Probit regression, with the parameters of LogisticRegression."""

    _kind = "probit"


@dataclass(eq=False, repr=False)
class LinearSVC(_Penalised):
    """The linear SVM. Its intercept is not penalised."""

    penalty: str | None = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    multi_class: str | None = "ovr"
    dual: bool | str = "auto"

    _kind = "linear-svm"

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        if options["multiclass"] == "joint" and self.loss == "squared_hinge":
            del options["loss"]  # as in scikit-learn, Crammer and Singer's has its own


class _LeastSquares(LinearSolverMixin, RowEstimator):
    @fitted
    def coef_(self, model: Model) -> Array:
        weights = model.array("weights")
        return weights[0] if len(weights) == 1 else weights


class LeastSquaresRegressor(_LeastSquares, Regressor):
    @fitted
    def intercept_(self, model: Model) -> Any:
        return model.array("intercepts")[0, 0] if self._flat else model.array("intercepts")[0]

    def predict(self, X: Matrix) -> Array:
        return self._values(X, Output.PREDICTION)


@dataclass(eq=False, repr=False)
class _Ridge(_LeastSquares):
    alpha: ArrayLike = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    solver: str = "auto"
    tol: float | None = None
    copy_X: bool = True
    positive: bool = False

    _kind = "ridge"

    alpha_ = fitted(lambda _, model: model.alpha)

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        drop(options, "copy_X")
        options["alpha"] = by_target("alpha", self.alpha)
        options["task"] = "classify" if isinstance(self, Classifier) else "regress"
        options["solver"] = "auto" if self.solver in _RIDGE_SOLVERS else self.solver


@dataclass(eq=False, repr=False)
class Ridge(_Ridge, LeastSquaresRegressor):
    """Least squares with a penalty. alpha="auto" picks it by leave-one-out."""


@dataclass(eq=False, repr=False)
class RidgeClassifier(_Ridge, Classifier):
    """Ridge on targets of 1 for a class and -1 for the rest."""

    intercept_ = fitted(lambda _, model: model.array("intercepts")[0])
