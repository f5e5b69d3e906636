"""The library's metrics, and scikit-learn's names for them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.ctypeslib import as_array

from ._dataset import Array
from ._library import Handle, lib, names


class Metrics(Handle):
    def __init__(self, model: Handle, dataset: Handle, threads: int) -> None:
        super().__init__(lib.lc_metrics_free, lib.lc_evaluate, model, dataset, threads)

    def __getitem__(self, name: str) -> float:
        return float(lib.lc_metrics_value(self, name.encode()))

    @property
    def overall(self) -> dict[str, float]:
        return {name: self[name] for name in names(lib.lc_metrics_name, self)}

    @property
    def classes(self) -> list[str]:
        """The model's, and then any other labels of the rows."""
        return names(lib.lc_metrics_class_name, self)

    def by_class(self, name: str) -> Array:
        each = range(len(self.classes))
        return np.array([lib.lc_metrics_class_value(self, k, name.encode()) for k in each])

    def confusion(self, classes: list[int]) -> Array:
        """Among these classes, with a row for each actual one. NaN if there are too many in all."""
        if not (weights := lib.lc_metrics_confusion(self)):
            return np.full((len(classes), len(classes)), np.nan)
        return as_array(weights, (len(self.classes),) * 2)[np.ix_(classes, classes)]


class Scoring(NamedTuple):
    metric: str
    convert: Callable[[Any], Any] = np.positive  # to a score, of which more is better


_SCORINGS = {
    "accuracy": Scoring("accuracy"),
    "balanced_accuracy": Scoring("balanced_accuracy"),
    "f1": Scoring("f1"),
    "f1_macro": Scoring("f1"),
    "f1_micro": Scoring("accuracy"),
    "matthews_corrcoef": Scoring("mcc"),
    "roc_auc": Scoring("auc"),
    "roc_auc_ovr": Scoring("auc"),
    "neg_log_loss": Scoring("log_loss", np.negative),
    "r2": Scoring("r2"),
    "neg_mean_absolute_error": Scoring("mae", np.negative),
    "neg_mean_squared_error": Scoring("rmse", lambda rmse: -np.square(rmse)),
    "neg_root_mean_squared_error": Scoring("rmse", np.negative),
    "sequence_accuracy": Scoring("sequence_accuracy"),
    "chunk_f1": Scoring("chunk_f1"),
}


def find_scoring(name: Any) -> Scoring:
    if not isinstance(name, str) or name not in _SCORINGS:
        raise ValueError(
            f"scoring={name!r} is not supported; it must be one of {', '.join(_SCORINGS)}. "
            "GridSearchCV takes any other"
        )
    return _SCORINGS[name]


def check_meaning(name: str, answers: Array, probabilities: bool) -> None:
    """Refuses a name where the library's metric is not what scikit-learn means by it."""
    fault = None
    if name in ("f1", "f1_macro", "roc_auc"):
        classes = sorted(set(answers.ravel().tolist()) - {None})
        if name == "f1_macro" and len(classes) == 2:
            fault = "needs more than two classes; use 'f1'"
        elif name != "f1_macro" and len(classes) > 2:
            fault = f"needs two classes; use {'f1_macro' if name == 'f1' else 'roc_auc_ovr'!r}"
        elif name == "f1" and classes[:1] in ([1], ["1"]):
            fault = "would score the label 1, but the later of two classes is the positive one"
    elif name == "roc_auc_ovr" and not probabilities:
        fault = "needs a model with probabilities; set probability=True"
    elif name == "neg_root_mean_squared_error" and answers.size > len(answers):
        fault = "needs one target; use 'neg_mean_squared_error'"
    if fault:
        raise ValueError(f"scoring={name!r} {fault}")
