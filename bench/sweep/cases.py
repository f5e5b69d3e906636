"""Each model of the sweep, with its peers. An entrant gives None for rows that it cannot take."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from math import inf
from typing import Any

import numpy as np
from scipy import sparse

from ..data import Data, Vector
from ..r_class import Session, nearest_score, random_rows
from ..race import OURS, Quality, Trial, score
from ..races.lvq import GLVQ_PER_CLASS, sklvq
from .rows import Task

Entrant = Callable[[Data], Trial | None]

LINEAR_ROWS, KERNEL_ROWS, GRAM_ROWS = 30_000, 2_000, 1_000
EPOCHS, PER_CLASS = 10, 5


@dataclass(frozen=True)
class Case:
    name: str
    task: Task
    rows: int  # the usual number
    entrants: Mapping[str, Entrant]


def judged(data: Data) -> Callable[[Any], Quality]:
    regression = data.y.dtype.kind == "f"
    return lambda model: Quality(score(model.predict(data.test_x), data.test_y, regression))


def estimator(path: str, most_sparse_rows: float = inf, **parameters: Any) -> Entrant:
    def enter(data: Data) -> Trial | None:
        if sparse.issparse(data.x) and len(data.y) > most_sparse_rows:
            return None
        module, _, name = path.rpartition(".")
        kind = getattr(import_module(module), name)
        return Trial(lambda: kind(**parameters).fit(data.x, data.y), judged(data))

    return enter


def same_call(path: str, onedal: bool = False, **parameters: Any) -> dict[str, Entrant]:
    """Only the import differs."""
    entrants = {
        OURS: estimator(f"linclass.{path.partition('.')[2]}", **parameters),
        "scikit-learn": estimator(f"sklearn.{path}", **parameters),
    }
    if onedal:
        entrants["oneDAL"] = estimator(f"sklearnex.{path}", **parameters)
    return entrants


def liblinear(solver: str) -> Entrant:
    """Its rows are converted before the clock starts."""

    def enter(data: Data) -> Trial:
        api = import_module("liblinear.liblinearutil")
        problem = api.problem(data.y, sparse.csr_matrix(data.x, dtype=np.float64))
        threads = "" if solver == "4" else f"-m {len(os.sched_getaffinity(0))}"

        def judge(model: Any) -> Quality:
            rows = sparse.csr_matrix(data.test_x, dtype=np.float64)
            return Quality(score(np.array(api.predict([], rows, model, "-q")[0]), data.test_y))

        return Trial(lambda: api.train(problem, f"-q -c 1 -B 1 -s {solver} {threads}"), judge)

    return enter


def linear(name: str, task: Task, entrants: dict[str, Entrant], *solvers: str) -> Case:
    others = {f"LIBLINEAR -s {solver}": liblinear(solver) for solver in solvers}
    return Case(name, task, LINEAR_ROWS, entrants | others)


def logistic(name: str, task: Task, *solvers: str) -> Case:
    path = "linear_model.LogisticRegression"
    newton = {"scikit-learn newton-cg": estimator(f"sklearn.{path}", solver="newton-cg")}
    return linear(name, task, same_call(path, True, max_iter=1000) | newton, *solvers)


def liblinear_only(name: str, task: Task, path: str, solver: str, **parameters: Any) -> Case:
    """scikit-learn's solver is an older LIBLINEAR on one core."""
    return linear(name, task, {OURS: estimator(f"linclass.{path}", **parameters)}, solver)


def probit(data: Data) -> Trial | None:
    """statsmodels has no penalty, and so no answer where the rows are separable."""
    if sparse.issparse(data.x) or len(data.y) < LINEAR_ROWS:
        return None
    api = import_module("statsmodels.api")
    x, test_x = (api.add_constant(rows.astype(np.float64)) for rows in (data.x, data.test_x))
    return Trial(
        lambda: api.Probit(data.y, x).fit(
            method="lbfgs", maxiter=1000, disp=False, skip_hessian=True
        ),
        lambda fitted: Quality(score(test_x @ fitted.params > 0, data.test_y)),
    )


def perceptron(variant: str) -> Case:
    epochs: dict[str, Any] = {"max_iter": EPOCHS, "tol": None}
    steps: dict[str, Any] = {"learning_rate": "constant", "eta0": 1, "penalty": None}
    peer = estimator(
        "sklearn.linear_model.SGDClassifier",
        loss="perceptron",
        average=variant == "averaged",
        n_jobs=-1,
        **epochs,
        **steps,
    )
    ours = estimator("linclass.Perceptron", variant=variant, **epochs)
    return linear(f"{variant} perceptron", Task.FIVE_CLASSES, {OURS: ours, "scikit-learn": peer})


def machine(name: str, task: Task, kind: str, **parameters: Any) -> Case:
    onedal, parameters["cache_size"] = task != Task.OUTLIERS, 2000
    entrants = same_call(f"svm.{kind}", onedal, **parameters)
    if onedal:  # on sparse rows scikit-learn is far behind it, and would take minutes over more
        entrants["scikit-learn"] = estimator(f"sklearn.svm.{kind}", KERNEL_ROWS, **parameters)
    return Case(name, task, KERNEL_ROWS, entrants)


def kernel_ridge(kernel: str, rows: int = GRAM_ROWS) -> Case:
    entrants = same_call("kernel_ridge.KernelRidge", kernel=kernel)
    return Case(f"kernel-ridge, {kernel}", Task.REGRESSION, rows, entrants)


def kohonen(rule: str, in_r: str) -> Case:
    def r_class(data: Data) -> Trial | None:
        if sparse.issparse(data.x):
            return None
        session, rows = Session(data), random_rows(data, PER_CLASS, 0)

        def fit() -> Vector:
            session.start(rows)
            return session.train(in_r, EPOCHS)

        return Trial(fit, lambda book: Quality(nearest_score(data, book, data.y[rows])))

    ours = estimator("linclass.LVQ", rule=rule, prototypes_per_class=PER_CLASS, max_iter=EPOCHS)
    return Case(f"lvq, {rule}", Task.FIVE_CLASSES, KERNEL_ROWS, {OURS: ours, "R class": r_class})


def generalised(rule: str) -> Case:
    def peer(data: Data) -> Trial | None:
        return None if sparse.issparse(data.x) else sklvq(rule)(data)

    ours = estimator(
        "linclass.LVQ",
        0 if rule == "gmlvq" else inf,
        rule=rule,
        prototypes_per_class=GLVQ_PER_CLASS,
    )
    return Case(f"lvq, {rule}", Task.FIVE_CLASSES, GRAM_ROWS, {OURS: ours, "sklvq": peer})


TWO, FIVE = Task.TWO_CLASSES, Task.FIVE_CLASSES

CASES = [
    logistic("logistic", TWO, "0 -R"),
    logistic("softmax", FIVE),
    liblinear_only("logistic, l1", TWO, "LogisticRegression", "6 -R", l1_ratio=1),
    linear("probit", TWO, {OURS: estimator("linclass.ProbitRegression"), "statsmodels": probit}),
    linear("linear-svm", TWO, same_call("svm.LinearSVC", dual=False), "2 -R", "1"),
    liblinear_only("linear-svm, hinge", TWO, "LinearSVC", "3", loss="hinge"),
    liblinear_only("linear-svm, l1", TWO, "LinearSVC", "5 -R", penalty="l1"),
    liblinear_only("linear-svm, joint", FIVE, "LinearSVC", "4", multi_class="crammer_singer"),
    linear("ridge", Task.REGRESSION, same_call("linear_model.Ridge", True)),
    linear("ridge, classes", FIVE, same_call("linear_model.RidgeClassifier")),
    *map(perceptron, ("averaged", "plain")),
    *(
        machine(f"svm, {kernel}", TWO, "SVC", kernel=kernel)
        for kernel in ("rbf", "linear", "poly", "sigmoid")
    ),
    machine("svm, classes", FIVE, "SVC"),
    machine("svm, nu", TWO, "NuSVC", nu=0.3),
    machine("svr", Task.REGRESSION, "SVR"),
    machine("svr, nu", Task.REGRESSION, "NuSVR"),
    machine("one-class", Task.OUTLIERS, "OneClassSVM", nu=0.1),
    *map(kernel_ridge, ("rbf", "laplacian", "poly", "linear")),
    kernel_ridge("sigmoid", 400),  # scikit-learn takes minutes over ten thousand rows
    kohonen("olvq1", "olvq1"),
    kohonen("lvq3", "lvq3"),
    *map(generalised, ("glvq", "gmlvq")),
]
