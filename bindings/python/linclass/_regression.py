"""The lasso, the elastic net and linear support vector regression."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import get_config

from ._dataset import Matrix
from ._estimator import Options, Regressor, drop, fitted
from ._library import Output
from ._linear import LeastSquaresRegressor, LinearSolverMixin
from ._model import Model


@dataclass(eq=False, repr=False)
class _ElasticNet(LeastSquaresRegressor):
    alpha: float | str = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    positive: bool = False
    tol: float | None = None
    warm_start: bool = False
    precompute: bool | ArrayLike = False
    copy_X: bool = True
    selection: str = "cyclic"

    _kind = "elastic-net"
    _search_defaults: ClassVar[Options] = {"alpha": "auto"}

    @fitted
    def sparse_coef_(self, model: Model) -> Matrix:
        uses_arrays = get_config()["sparse_interface"] == "sparray"
        return (sparse.csr_array if uses_arrays else sparse.csr_matrix)(model.array("weights"))

    @fitted
    def dual_gap_(self, model: Model) -> Any:
        """`gap_bound_` in the objective's units. With several targets, it bounds each one's gap."""
        gap, target_count = self.gap_bound_ * self.objective_, model.width(Output.PREDICTION)
        return gap if target_count == 1 else np.full(target_count, gap)

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        drop(options, "precompute", "copy_X", "selection")


@dataclass(eq=False, repr=False, kw_only=True)
class ElasticNet(_ElasticNet):
    """Least squares with an L1 and an L2 penalty. Each target is fitted independently."""

    l1_ratio: float = 0.5


class Lasso(_ElasticNet):
    """Least squares with an L1 penalty. Each target is fitted independently."""

    l1_ratio: ClassVar[float] = 1.0

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        options["l1_ratio"] = self.l1_ratio


@dataclass(eq=False, repr=False, kw_only=True)
class LinearSVR(LinearSolverMixin, Regressor):
    """Linear support vector regression. Its intercept is not penalised.

    C="auto" and epsilon="auto" follow the target's scale.
    """

    epsilon: float | str = 0.0
    C: float | str = 1.0
    loss: str = "epsilon_insensitive"
    fit_intercept: bool = True
    tol: float | None = None
    warm_start: bool = False
    dual: bool | str = "auto"
    intercept_scaling: float = 1.0

    _kind = "linear-svr"
    _many_targets = False
    _search_defaults: ClassVar[Options] = {"C": "auto", "epsilon": "auto"}

    coef_ = fitted(lambda _, model: model.array("weights")[0])
    intercept_ = fitted(lambda _, model: model.array("intercepts")[0])

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        drop(options, "dual", "intercept_scaling")
