"""Logistic and softmax regression with C = 1."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from ..data import SETS, Data, Matrix, Vector, fashion, svmlight
from ..native import Model
from ..race import OURS, Entrant, Quality, Race, Trial, prediction, score


def judge(data: Data, weights: Vector, intercepts: Vector, passes: int | None = None) -> Quality:
    weights = weights.astype(np.float64)

    def scores(x: Matrix) -> Any:
        margins = x @ weights.T + intercepts
        return np.hstack([np.zeros_like(margins), margins]) if len(weights) == 1 else margins

    classes, codes = np.unique(data.y, return_inverse=True)
    train = scores(data.x)
    loss = np.sum(logsumexp(train, axis=1) - train[np.arange(len(codes)), codes])
    return Quality(
        score=score(classes[scores(data.test_x).argmax(axis=1)], data.test_y),
        objective=float(loss + np.sum(weights**2) / 2),
        flops=passes and 4.0 * passes * data.x.size * len(weights),
    )


def ours(data: Data) -> Trial:
    return Trial(
        lambda: Model("logistic", data.x, data.y),
        lambda m: judge(data, m.array("weights"), m.array("intercepts"), m.iterations + 1),
    )


def estimator(package: str, solver: str, dtype: str) -> Entrant:
    def enter(data: Data) -> Trial:
        kind = import_module(f"{package}.linear_model").LogisticRegression
        x = data.x.astype(dtype, copy=False)
        return Trial(
            lambda: kind(solver=solver, max_iter=10_000).fit(x, data.y),
            lambda model: judge(data, model.coef_, model.intercept_),
        )

    return enter


def liblinear(data: Data) -> Trial:
    """Its rows are converted before the clock starts, and its intercept is not penalised."""
    api = import_module("liblinear.liblinearutil")
    problem = api.problem(data.y, sparse.csr_matrix(data.x))
    threads = len(os.sched_getaffinity(0))

    def read(model: Any) -> Quality:
        weights, intercept = model.get_decfun(int(np.argmax(model.get_labels())))
        return judge(data, np.array([weights]), np.array([intercept]))

    return Trial(lambda: api.train(problem, f"-q -s 0 -c 1 -B 1 -R -m {threads}"), read)


def fit_race(name: str, peers: str, target: float = 2) -> Race:
    entrants: dict[str, Entrant] = {OURS: ours}
    for peer in peers.split():
        if peer == "LIBLINEAR":
            entrants["LIBLINEAR multi-core"] = liblinear
        elif peer == "oneDAL":
            entrants["oneDAL lbfgs, float32"] = estimator("sklearnex", "lbfgs", "float32")
        else:
            for dtype in ("float32", "float64"):
                entrants[f"scikit-learn {peer}, {dtype}"] = estimator("sklearn", peer, dtype)
    return Race(f"logistic-{name}", *SETS[name], entrants, target)


def predict_race(name: str, work: str, load: Callable[[Path | None], Data]) -> Race:
    def peer(package: str) -> Entrant:
        return prediction(lambda data: estimator(package, "lbfgs", data.x.dtype.name)(data).work())

    entrants = {
        OURS: prediction(lambda data: ours(data).work()),
        "scikit-learn": peer("sklearn"),
        "oneDAL": peer("sklearnex"),
    }
    return Race(f"logistic-predict-{name}", work, lambda f: load(f).head(2000), entrants)


DENSE = "lbfgs newton-cg oneDAL"
TWO_CLASSES = "lbfgs newton-cg newton-cholesky LIBLINEAR"

RACES = [
    fit_race("fashion", DENSE, 15),
    fit_race("letter", f"{DENSE} newton-cholesky", 4),
    fit_race("a9a", TWO_CLASSES),
    fit_race("sector", "lbfgs newton-cg saga", 4),
    fit_race("usps", DENSE),
    fit_race("w8a", TWO_CLASSES),
    fit_race("heart", TWO_CLASSES),
    predict_race("fashion", "10,000 x 784, 10 classes", lambda _: fashion()),
    predict_race("a9a", "16,281 x 123, sparse", lambda f: svmlight(f, "a9a")),
]
