"""Learning vector quantisation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_X_y

from ._dataset import Array, Dataset, Matrix
from ._estimator import OnlineClassifier, Options, drop, fitted
from ._library import Output, lib
from ._model import Model
from ._params import Params, by_label


def _labelled_rows(pair: tuple[ArrayLike, ArrayLike]) -> Dataset:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ValueError("initial_prototypes must be a pair: rows and their labels")
    rows, labels = check_X_y(*pair, accept_sparse="csr", dtype=np.float64)
    dataset = Dataset.borrow(rows)
    dataset.set_labels(labels)
    return dataset


@dataclass(eq=False, repr=False, kw_only=True)
class LVQ(OnlineClassifier):
    """The class of the nearest prototype. `initial_prototypes` is a pair: rows and labels."""

    rule: str = "glvq"
    prototypes_per_class: int | Sequence[int] | Mapping[Any, int] | None = None
    init: str | None = None
    initial_prototypes: tuple[ArrayLike, ArrayLike] | None = None
    distance: str = "euclidean"
    learning_rate: float | None = None
    schedule: str | None = None
    shuffle: bool = True
    window: float | None = None
    epsilon: float | None = None
    steepness: float | None = None
    rank: int | None = None
    locality: str | None = None
    tol: float | None = None
    warm_start: bool = False

    _kind = "lvq"
    _takes_classes = False

    prototypes_ = fitted(lambda _, model: model.array("prototypes"))
    omega_ = fitted(lambda _, model: model.array("omega"))

    @fitted
    def prototype_labels_(self, model: Model) -> Array:
        return np.asarray(self.classes_[model.array("prototype_classes")[0].astype(np.intp)])

    @fitted
    def relevances_(self, model: Model) -> Array:
        relevances = model.array("relevances")
        return relevances[0] if len(relevances) == 1 else relevances

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        drop(options, "initial_prototypes")
        counts = by_label(self.prototypes_per_class)
        options["prototypes_per_class"] = ",".join(map(str, counts)) if np.ndim(counts) else counts

    def _lend_start(self, params: Params) -> None:
        if self._warm_start():
            super()._lend_start(params)
            params.set("prototypes_per_class", "auto")  # these two only shaped the first fit
            params.set("init", "kmeans")
        elif self.initial_prototypes is not None:
            params.lend(lib.lc_params_borrow_prototypes, _labelled_rows(self.initial_prototypes))

    def confidence(self, X: Matrix) -> Array:
        """From 0 on a border between classes to 1 at a prototype."""
        return self._values(X, Output.CONFIDENCE)

    def winner(self, X: Matrix) -> Array:
        """Each row's nearest prototype."""
        return self._values(X, Output.WINNER).astype(np.intp)

    def projection(self, X: Matrix) -> Array:
        """For gmlvq, the coordinates along the metric's directions, the leading one first."""
        return self._output(X, Output.PROJECTION)
