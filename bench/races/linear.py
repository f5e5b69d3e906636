"""Linear SVMs and L1 penalties with C = 1, beside LIBLINEAR and scikit-learn's copy of it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from ..data import SETS, Data, Vector
from ..native import Model
from ..race import OURS, Entrant, Quality, Race, Trial, score

Loss = Callable[[Vector, Vector], Vector]  # of the scores, and of ±1 for each of them


@dataclass(frozen=True)
class Objective:
    name: str
    kind: str
    options: dict[str, str]
    loss: Loss
    solvers: tuple[str, ...]  # LIBLINEAR's; -R leaves the intercept unpenalised where it can
    scikit_learn: dict[str, str] | None = None

    def judge(self, data: Data, weights: Vector, intercepts: Vector) -> Quality:
        classes = np.unique(data.y)
        signs = np.where(data.y[:, None] == classes[-len(weights) :], 1.0, -1.0)
        l1 = self.options.get("penalty") == "l1"
        penalty = np.sum(np.abs(weights)) if l1 else np.sum(weights**2) / 2
        test = data.test_x @ weights.T + intercepts
        best = test.argmax(axis=1) if len(weights) > 1 else (test[:, 0] > 0).astype(np.intp)
        return Quality(
            score(classes[best], data.test_y),
            float(penalty + np.sum(self.loss(data.x @ weights.T + intercepts, signs))),
        )


def hinge(scores: Vector, signs: Vector) -> Vector:
    return np.asarray(np.maximum(0, 1 - signs * scores))


def squared_hinge(scores: Vector, signs: Vector) -> Vector:
    return hinge(scores, signs) ** 2


def joint_hinge(scores: Vector, signs: Vector) -> Vector:
    return np.asarray((scores + (signs < 0)).max(axis=1) - scores[signs > 0])


def logistic(scores: Vector, signs: Vector) -> Vector:
    return np.asarray(np.logaddexp(0, -signs * scores))


def liblinear(objective: Objective, solver: str) -> Entrant:
    """Its rows are converted before the clock starts. Its joint solver has no threads."""

    def enter(data: Data) -> Trial:
        api = import_module("liblinear.liblinearutil")
        problem = api.problem(data.y, sparse.csr_matrix(data.x))
        threads = "" if solver == "4" else f"-m {len(os.sched_getaffinity(0))}"

        def read(model: Any) -> Quality:
            order = np.argsort(model.get_labels())
            functions = [model.get_decfun(int(k)) for k in order[len(order) == 2 :]]
            weights, intercepts = zip(*functions, strict=True)
            return objective.judge(data, np.array(weights), np.array(intercepts))

        return Trial(lambda: api.train(problem, f"-q -c 1 -B 1 -s {solver} {threads}"), read)

    return enter


def race(objective: Objective, name: str) -> Race:
    def ours(data: Data) -> Trial:
        return Trial(
            lambda: Model(objective.kind, data.x, data.y, False, None, **objective.options),
            lambda model: objective.judge(data, model.array("weights"), model.array("intercepts")),
        )

    def scikit_learn(data: Data) -> Trial:
        estimator = import_module("sklearn.svm").LinearSVC(**objective.scikit_learn or {})
        return Trial(
            lambda: estimator.fit(data.x, data.y),
            lambda model: objective.judge(data, model.coef_, model.intercept_),
        )

    entrants: dict[str, Entrant] = {OURS: ours}
    for solver in objective.solvers:
        if name != "fashion" or solver != "1":  # the dual solver takes minutes to give up there
            entrants[f"LIBLINEAR multi-core -s {solver}"] = liblinear(objective, solver)
    if objective.scikit_learn is not None:
        entrants["scikit-learn"] = scikit_learn
    return Race(f"{objective.name}-{name}", *SETS[name], entrants)


SQUARED = Objective("linear-svm", "linear-svm", {}, squared_hinge, ("2 -R", "1"), {})
HINGE = Objective("hinge", "linear-svm", {"loss": "hinge"}, hinge, ("3",))
JOINT = Objective("crammer-singer", "linear-svm", {"multiclass": "joint"}, joint_hinge, ("4",))
L1_SVM = Objective("l1-svm", "linear-svm", {"penalty": "l1"}, squared_hinge, ("5 -R",))
L1_LOGISTIC = Objective(
    "l1-logistic", "logistic", {"penalty": "l1", "multiclass": "ovr"}, logistic, ("6 -R",)
)

RACES = [
    *(race(SQUARED, name) for name in ("fashion", "sector", "a9a", "usps", "w8a")),
    *(race(HINGE, name) for name in ("fashion", "sector", "a9a", "usps", "letter", "dna")),
    *(race(JOINT, name) for name in ("sector", "usps", "letter", "pendigits")),
    *(
        race(objective, name)
        for objective in (L1_SVM, L1_LOGISTIC)
        for name in ("sector", "a9a", "usps", "letter")
    ),
]
