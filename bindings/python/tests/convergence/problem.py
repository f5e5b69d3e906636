"""A training set with the kind and options to fit to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

REGRESSION_KINDS = ("ridge", "linear-svr", "elastic-net")
KINDS = ("logistic", "probit", "linear-svm", *REGRESSION_KINDS)


@dataclass(frozen=True)
class Problem:
    kind: str
    options: dict[str, Any]
    features: np.ndarray | sparse.csr_array
    targets: np.ndarray  # real values, or class indices from 0
    row_weights: np.ndarray | None = None
    traits: tuple[str, ...] = ()

    @property
    def is_regression(self):
        return self.kind in REGRESSION_KINDS

    @property
    def loss(self):
        """The name of the loss. For a multinomial model, that of its binary counterpart."""
        if self.kind in ("ridge", "elastic-net"):
            return "squared_error"
        if self.kind == "linear-svm" and self.options.get("multiclass") == "joint":
            return "hinge"
        return self.options.get("loss", self.kind)

    def densify_features(self):
        return self.features.toarray() if sparse.issparse(self.features) else self.features

    def describe(self):
        shape = "x".join(map(str, self.features.shape))
        options = (f"{name}={value}" for name, value in self.options.items())
        return " ".join([self.kind, shape, *options, *self.traits])
