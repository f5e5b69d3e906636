"""The perceptron and the tagger."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score

from ._callbacks import run_prediction
from ._dataset import Array, Dataset, Matrix, address
from ._estimator import Labeller, Options, all_or_nothing, drop, fitted, require
from ._fit_callbacks import notify_callbacks
from ._kernel import KernelMachine
from ._library import call, lib
from ._linear import LinearClassifier
from ._model import Model
from ._table import Table

# Most data cannot be separated, so running out of epochs is no cause for a warning.
_ENDS = ("converged", "iteration_limit")


@dataclass(eq=False, repr=False, kw_only=True)
class Perceptron(KernelMachine, LinearClassifier):
    """The plain, averaged or voted perceptron, with any kernel."""

    variant: str = "plain"
    kernel: str | Callable[..., Any] = "linear"
    multi_class: str = "ovr"
    fit_intercept: bool = True
    shuffle: bool = True
    eta0: float = 1.0
    random_state: int | np.random.RandomState | None = 0
    penalty: None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15
    tol: float | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 5
    warm_start: bool = False

    _kind = "perceptron"
    _usual_ends = _ENDS

    mistakes_ = fitted(lambda _, model: model.array("mistakes")[0].astype(int))

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        require(options, penalty=None, early_stopping=False)
        if not self.eta0 > 0:
            raise ValueError(f"eta0 must be positive, not {self.eta0!r}")
        drop(options, "eta0", "alpha", "l1_ratio", "tol", "validation_fraction", "n_iter_no_change")

    def _train(
        self,
        dataset: Dataset,
        sample_weight: ArrayLike | None,
        earlier: Model | None = None,
        **more: Any,
    ) -> None:
        """A row's weight is its step, and a warm start is the model to go on from."""
        if self.eta0 > 0 and self.eta0 != 1:
            if isinstance(dataset, Table):
                dataset.refuse(eta0=self.eta0)
            sample_weight = self.eta0 * np.asarray(1 if sample_weight is None else sample_weight)
        if not earlier and (earlier := self._warm_start()):
            more["classes"] = earlier.options["classes"]
        super()._train(dataset, sample_weight, earlier, **more)


@dataclass(eq=False, repr=False, kw_only=True)
class Tagger(Labeller):
    """Labels the rows of sequences together. X has a row for each token, and `lengths` cuts the
    rows into sequences; without it, each row stands alone."""

    variant: str = "averaged"
    shuffle: bool = True

    _kind = "tagger"
    _usual_ends = _ENDS
    _format = "sequences"

    coef_ = fitted(lambda _, model: model.array("weights"))
    intercept_ = fitted(lambda _, model: model.array("intercepts")[0])
    transitions_ = fitted(lambda _, model: model.array("transitions"))
    mistakes_ = fitted(lambda _, model: model.array("mistakes")[0].astype(int))

    @all_or_nothing
    @notify_callbacks
    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        dataset, labels = self._examples(X, y, lengths=lengths)
        self._train(dataset, sample_weight)
        self._record_targets(labels)
        return self._warn()

    def n_best(
        self, X: Matrix, n: int, lengths: ArrayLike | None = None, pins: Any = None
    ) -> tuple[Array, Array]:
        """Rows x n indices into `classes_`, and sequences x n scores; -1 and -inf past the last
        labelling. `pins` has for each row the label that it must get, or None."""
        model, dataset = self._fitted_model(), self._borrow(X, reset=False)
        if isinstance(dataset, Table):
            dataset.refuse(lengths=lengths)
        else:
            dataset.set_sequences(lengths)
        classes = None if pins is None else self._pinned_classes(pins, dataset.shape[0])
        labels = np.empty((dataset.shape[0], n), np.int32)
        scores = np.empty((lib.lc_dataset_sequences(dataset), n))
        pointer = None if classes is None else address(classes)
        tag = partial(
            call,
            lib.lc_tag,
            model,
            dataset,
            pointer,
            n,
            self._threads(),
            address(labels),
            address(scores),
            labels.size,
        )
        run_prediction(tag)
        return labels, scores

    def _pinned_classes(self, pins: Any, rows: int) -> Array:
        places = {None: -1} | {label: k for k, label in enumerate(self.classes_.tolist())}
        if len(pins) != rows or not set(pins) <= places.keys():
            raise ValueError("pins must have, for each row, one of the classes or None")
        return np.array([places[label] for label in pins], np.int32)

    def predict(self, X: Matrix, lengths: ArrayLike | None = None, pins: Any = None) -> Array:
        best = self.n_best(X, 1, lengths, pins)[0]
        return self.classes_.take(best[:, 0])

    def score(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        if y is None:
            return self._measure(X, y, sample_weight=sample_weight, lengths=lengths)["accuracy"]
        return float(accuracy_score(y, self.predict(X, lengths), sample_weight=sample_weight))
