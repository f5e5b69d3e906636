"""Ridge and RBF kernel ridge, on one-hot targets; and ridge on ill-conditioned data."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from ..data import Data, Matrix, Vector, dense_file, fashion
from ..native import Model
from ..race import OURS, Entrant, Quality, Race, Trial, score
from ..synthetic import make_random_walks

BAND = 2000


def one_hot(data: Data) -> Vector:
    return np.asarray(data.y[:, None] == np.unique(data.y), np.float64)


def accuracy(data: Data, values: Vector) -> float:
    return score(np.unique(data.y)[values.argmax(axis=1)], data.test_y)


def kernel_race(
    name: str, work: str, load: Callable[[Path | None], Data], gamma: float, target: float = 2
) -> Race:
    alpha = 0.1

    def judge(data: Data, coefficients: Vector) -> Quality:
        x, a = data.x.astype(np.float64), coefficients.astype(np.float64)

        def values(rows: Matrix) -> Vector:
            bands = (rows[first : first + BAND] for first in range(0, len(rows), BAND))
            return np.vstack([rbf_kernel(band, x, gamma=gamma) @ a for band in bands])

        fitted = values(x)
        objective = np.sum((fitted - one_hot(data)) ** 2) + alpha * np.sum(a * fitted)
        return Quality(
            accuracy(data, values(data.test_x)), float(objective), float(x.size * len(x))
        )

    def ours(data: Data) -> Trial:
        targets = one_hot(data)
        return Trial(
            lambda: Model(
                "kernel-ridge", data.x, targets, True, alpha=alpha, gamma=gamma, fit_intercept=False
            ),
            lambda model: judge(data, model.array("dual_coef").T),
        )

    def peer(dtype: str) -> Entrant:
        def enter(data: Data) -> Trial:
            x, targets = data.x.astype(dtype), one_hot(data).astype(dtype)
            return Trial(
                lambda: KernelRidge(alpha=alpha, kernel="rbf", gamma=gamma).fit(x, targets),
                lambda model: judge(data, model.dual_coef_),
            )

        return enter

    entrants = {OURS: ours, "scikit-learn, float32": peer("float32")}
    return Race(
        f"kernel-ridge-{name}", f"{work}, alpha {alpha}, gamma {gamma}", load, entrants, target
    )


def linear_race(name: str, work: str, load: Callable[[Path | None], Data], width: int) -> Race:
    def targets_of(data: Data) -> Vector:
        return np.ascontiguousarray(one_hot(data)[:, :width])

    def judge(data: Data, weights: Vector, intercepts: Vector) -> Quality:
        w = np.atleast_2d(weights).astype(np.float64)
        objective = np.sum((data.x @ w.T + intercepts - targets_of(data)) ** 2) + np.sum(w**2)
        return Quality(
            accuracy(data, data.test_x @ w.T + intercepts) if width > 1 else None, float(objective)
        )

    def ours(data: Data) -> Trial:
        targets = targets_of(data)
        return Trial(
            lambda: Model("ridge", data.x, targets, True),
            lambda model: judge(data, model.array("weights"), model.array("intercepts")),
        )

    def peer(package: str) -> Entrant:
        def enter(data: Data) -> Trial:
            kind: Any = import_module(f"{package}.linear_model").Ridge
            x, targets = data.x.astype(np.float32), targets_of(data).astype(np.float32)
            return Trial(
                lambda: kind().fit(x, targets),
                lambda model: judge(data, model.coef_, model.intercept_),
            )

        return enter

    entrants = {
        OURS: ours,
        "scikit-learn, float32": peer("sklearn"),
        "oneDAL, float32": peer("sklearnex"),
    }
    return Race(f"ridge-{name}", work, load, entrants)


def create_random_walk_race() -> Race:
    """The Gram matrix is too ill-conditioned for float32."""

    def evaluate_fit(data: Data, weights: Vector, intercept: float) -> Quality:
        outputs = data.x @ weights + intercept
        objective = np.sum((outputs - data.y) ** 2) + weights @ weights
        return Quality(score(outputs, data.y, regression=True), float(objective))

    def create_our_trial(data: Data) -> Trial:
        return Trial(
            lambda: Model("ridge", data.x, data.y, True),
            lambda fit: evaluate_fit(data, fit.array("weights")[0], fit.array("intercepts").item()),
        )

    def create_peer_trial(data: Data) -> Trial:
        return Trial(
            lambda: Ridge().fit(data.x, data.y),
            lambda fit: evaluate_fit(data, fit.coef_, fit.intercept_),
        )

    entrants = {OURS: create_our_trial, "scikit-learn, float64": create_peer_trial}
    return Race(
        "ridge-walks", "1,500 x 1,200, random walks", lambda _: make_random_walks(), entrants
    )


RACES = [
    kernel_race("fashion", "20,000 x 784, 10 targets", lambda _: fashion().head(20_000), 0.0102, 5),
    kernel_race("usps", "7,291 x 256, 10 targets", dense_file("usps"), 0.005, 3),
    kernel_race("dna", "2,000 x 180, 3 targets", dense_file("dna.scale"), 0.01),
    linear_race("fashion", "60,000 x 784, 10 targets", lambda _: fashion(), 10),
    linear_race("fashion-one", "60,000 x 784, 1 target", lambda _: fashion(), 1),
    create_random_walk_race(),
]
