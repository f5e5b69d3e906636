"""The model and the rows that a picture is of."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._dataset import Array, Matrix
from .._estimator import Estimator
from .._library import Output, lib
from .._metrics import Metrics
from .._table import Table


class Subject:
    """A fitted estimator, or the best of a search."""

    def __init__(self, model: Any) -> None:
        self.estimator = getattr(model, "best_estimator_", model)
        if not isinstance(self.estimator, Estimator):
            raise TypeError(f"this needs a fitted linclass estimator, not {type(model).__name__}")
        self.model = self.estimator._fitted_model()
        self.classes: Array = self.model.classes
        self.width: int = lib.lc_model_columns(self.model)

    def array(self, name: str) -> Array:
        if not self.model.has(name):
            raise ValueError(f"this {type(self.estimator).__name__} has no {name}")
        return self.model.array(name)

    def column_name(self, index: int) -> str:
        if name := lib.lc_model_column_name(self.model, index):
            return str(name.decode(errors="backslashreplace"))
        if hasattr(self.estimator, "feature_names_in_"):
            return str(self.estimator.feature_names_in_[index])
        return f"column {index + lib.lc_model_index_base(self.model)}"

    def output(self, rows: Matrix, output: Output) -> Array:
        return self.model.output(rows, output, self.estimator._threads())


class Examples(Subject):
    """With rows and their answers: arrays, or a table, whose rows may lack an answer."""

    def __init__(self, model: Any, x: Matrix, y: ArrayLike | None) -> None:
        super().__init__(model)
        self.rows = self.estimator._rows(x)
        self._y = None if y is None else np.asarray(y)
        if self._y is not None and len(self._y) != self.rows.shape[0]:
            raise ValueError(f"there are {len(self._y)} answers for {self.rows.shape[0]} rows")
        self._x = x if self._y is not None or not isinstance(self.rows, Table) else self.rows

    @cached_property
    def metrics(self) -> Metrics:
        return self.estimator._measure(self._x, self._y)  # type: ignore[no-any-return]

    @cached_property
    def _labels(self) -> list[Any]:
        if self._y is not None:
            return list(self._y.ravel().tolist())
        return (
            list(self.rows.labels) if isinstance(self.rows, Table) else [None] * self.rows.shape[0]
        )

    @cached_property
    def labelled(self) -> Array:
        return np.array([label is not None for label in self._labels])

    @cached_property
    def codes(self) -> Array:
        """Each row's class, or -1."""
        classes = list(enumerate(self.classes.tolist()))
        places = {form: k for k, label in classes for form in (label, str(label))}
        return np.array([places.get(label, -1) for label in self._labels])

    @cached_property
    def targets(self) -> Array:
        if self._y is not None:
            return self._y.astype(float).reshape(len(self._y), -1)
        return self.rows.targets if isinstance(self.rows, Table) else np.empty((0, 0))

    def answers(self, output: Output) -> tuple[Array, Array]:
        """The classes of the rows that have labels, and the model's output for them."""
        if not len(self.classes) or not self.model.width(output):
            raise ValueError(f"this model gives no {output.name.lower()} of classes")
        if not self.labelled.any():
            raise ValueError("the rows have no labels")
        return self.codes[self.labelled], self.output(self.rows, output)[self.labelled]
