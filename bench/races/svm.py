"""RBF support vector machines: fitting, and predicting a test set."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from ..data import Data, Matrix, Vector, dense_file, fashion, svmlight
from ..native import Model
from ..race import OURS, Entrant, Quality, Race, Trial, prediction, score

EPSILON = 0.1
CACHE_MB = 2000

# The rows of one function's support vectors, and their coefficients.
Terms = tuple[Vector, Vector]


@dataclass(frozen=True)
class Machine:
    c: float
    gamma: float | str = "scale"
    regression: bool = False

    def dual_objective(self, data: Data, functions: list[Terms]) -> float:
        x = data.x.astype(np.float64, copy=False)
        gamma = self.gamma
        if gamma == "scale":
            variance = (x.multiply(x).mean() - x.mean() ** 2) if sparse.issparse(x) else x.var()
            gamma = 1 / (x.shape[1] * variance)
        total = 0.0
        for rows, values in functions:
            used, b = x[rows[values != 0]], values[values != 0].astype(np.float64)
            for first in range(0, len(b), 2000):
                band = slice(first, first + 2000)
                total += b[band] @ rbf_kernel(used[band], used, gamma=gamma) @ b / 2
            size = np.abs(b).sum()
            total += EPSILON * size - values @ data.y[rows] if self.regression else -size
        return float(total)

    def fit_ours(self, data: Data) -> Model:
        if self.regression:
            options = {"C": self.c, "gamma": self.gamma, "epsilon": EPSILON, "tol": 1e-3}
            return Model("svr", data.x, data.y, True, None, **options)
        return Model("svm", data.x, data.y, False, C=self.c, gamma=self.gamma)

    def fit_peer(self, package: str, x: Matrix, y: Vector) -> Any:
        kind = getattr(import_module(f"{package}.svm"), "SVR" if self.regression else "SVC")
        return kind(C=self.c, gamma=self.gamma, cache_size=CACHE_MB).fit(x, y)

    def ours(self, data: Data) -> Trial:
        def judge(model: Model) -> Quality:
            support = model.array("support")[0].astype(np.intp)
            functions = [(support[row != 0], row[row != 0]) for row in model.array("dual_coef")]
            # Optimality needs each support vector's kernel value with every row of its problem.
            sizes = np.unique(data.y, return_counts=True)[1]
            pair_sizes = [int(a + b) for a, b in combinations(sizes, 2)]
            rows = [len(data.y)] if self.regression else pair_sizes
            values = sum(len(terms[0]) * n for terms, n in zip(functions, rows, strict=True))
            return Quality(
                score(model.predict(data.test_x), data.test_y, self.regression),
                self.dual_objective(data, functions),
                2.0 * values * data.x.size / len(data.y),
            )

        return Trial(lambda: self.fit_ours(data), judge)

    def peer_terms(self, data: Data, model: Any) -> list[Terms]:
        """Unpacks LIBSVM's layout, where a vector has one coefficient for each other class."""
        values = (
            model.dual_coef_.toarray() if sparse.issparse(model.dual_coef_) else model.dual_coef_
        )
        support = np.asarray(model.support_, np.intp)
        if self.regression:
            return [(support, values[0])]
        classes = np.searchsorted(model.classes_, data.y[support])
        return [
            (
                np.concatenate([support[classes == a], support[classes == b]]),
                np.concatenate([abs(values[b - 1, classes == a]), -abs(values[a, classes == b])]),
            )
            for a, b in combinations(range(len(model.classes_)), 2)
        ]

    def peer(self, package: str, form: Callable[[Data], Data]) -> Entrant:
        def enter(data: Data) -> Trial:
            own = form(data)

            def judge(model: Any) -> Quality:
                # LIBSVM would take minutes over the test rows of the larger races.
                slow = package == "sklearn" and own.test_x.size * len(model.support_) > 2e10
                return Quality(
                    None
                    if slow
                    else score(model.predict(own.test_x), data.test_y, self.regression),
                    self.dual_objective(data, self.peer_terms(data, model)),
                )

            return Trial(lambda: self.fit_peer(package, own.x, data.y), judge)

        return enter


def narrow_dense(data: Data) -> Data:
    return data.dense().astype(np.float32)


def fit_race(
    name: str, work: str, load: Callable[[Path | None], Data], machine: Machine, dense: bool = True
) -> Race:
    entrants = {
        OURS: machine.ours,
        "LIBSVM in scikit-learn": machine.peer("sklearn", lambda data: data),
    }
    if dense:
        entrants["oneDAL, float32"] = machine.peer("sklearnex", narrow_dense)
    if "sparse" in work:
        entrants["oneDAL, sparse float32"] = machine.peer(
            "sklearnex", lambda data: data.astype(np.float32)
        )
    return Race(f"svm-{name}", work, load, entrants)


def predict_race(name: str, work: str, load: Callable[[Path | None], Data]) -> Race:
    machine = Machine(10)
    entrants = {
        OURS: prediction(machine.fit_ours),
        "oneDAL, float32": prediction(lambda data: machine.fit_peer("sklearnex", data.x, data.y)),
    }
    return Race(f"svm-predict-{name}", work, lambda folder: narrow_dense(load(folder)), entrants)


def shirt(_: Path | None) -> Data:
    data = fashion()
    train, test = np.isin(data.y, (0, 6)), np.isin(data.test_y, (0, 6))
    return Data(data.x[train], data.y[train], data.test_x[test], data.test_y[test])


def cadata(folder: Path | None) -> Data:
    data = svmlight(folder, "cadata").dense()
    x, y = ((values - values.mean(axis=0)) / values.std(axis=0) for values in (data.x, data.y))
    return Data(x, y, x, y)


RACES = [
    fit_race("fashion", "60,000 x 784, 10 classes, C 10", lambda _: fashion(), Machine(10)),
    fit_race("shirt", "12,000 x 784, C 10", shirt, Machine(10)),
    fit_race(
        "a9a",
        "32,561 x 123, sparse, C 1, gamma 0.05",
        lambda f: svmlight(f, "a9a"),
        Machine(1, 0.05),
    ),
    fit_race(
        "w8a",
        "49,749 x 300, sparse, C 10, gamma 0.05",
        lambda f: svmlight(f, "w8a"),
        Machine(10, 0.05),
    ),
    fit_race("ijcnn12", "49,990 x 22, C 32, gamma 2", dense_file("ijcnn12"), Machine(32, 2)),
    fit_race("letter", "15,000 x 16, 26 classes, C 10", dense_file("letter.scale"), Machine(10)),
    fit_race("usps", "7,291 x 256, 10 classes, C 10", dense_file("usps"), Machine(10)),
    fit_race("cadata", "SVR, 20,640 x 8, standardised, C 10", cadata, Machine(10, regression=True)),
    fit_race(
        "sector",
        "6,412 x 55,197, text, 105 classes, C 10",
        lambda f: svmlight(f, "sector"),
        Machine(10),
        dense=False,
    ),
    fit_race("heart", "270 x 13, C 1", dense_file("heart_scale"), Machine(1)),
    predict_race("fashion", "10,000 x 784", lambda _: fashion()),
    predict_race("letter", "5,000 x 16", dense_file("letter.scale")),
]
