"""Each peer's best solver for a Problem.

A `prepare` function converts the rows to the peer's layout, which is not timed, and returns the
timed function, whose argument is the peer's own tolerance.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from ..data import Matrix, Vector
from .problem import Problem, Solution

# The result may be lazy, so that reading a peer's model is not timed.
type Solver = Callable[[float], Iterable[Solution]]

CPU_COUNT = len(os.sched_getaffinity(0))
MAX_ITERATIONS = 10_000


def to_column_major(x: Matrix) -> Matrix:
    return x.tocsc() if sparse.issparse(x) else np.asfortranarray(x)


def fit_warm_started(estimator: Any, x: Matrix, y: Vector, alphas: Vector) -> list[Solution]:
    solutions = []
    for alpha in alphas:
        estimator.set_params(alpha=alpha, warm_start=True).fit(x, y)
        solutions.append((estimator.coef_.flatten(), np.ravel(estimator.intercept_).item()))
    return solutions


def prepare_centered_path(fit_path: Callable[..., Any], problem: Problem) -> Solver:
    """For the path functions of scikit-learn and celer, which leave centering to the caller."""
    x, y = to_column_major(problem.data.x), problem.data.y

    def solve(tol: float) -> list[Solution]:
        means = np.asarray(x.mean(axis=0)).ravel()
        is_sparse = sparse.issparse(x)
        weights = fit_path(
            x if is_sparse else x - means,
            y - y.mean(),
            alphas=problem.values,
            l1_ratio=problem.l1_ratio,
            tol=tol,
            max_iter=MAX_ITERATIONS,
            **({"X_offset": means, "X_scale": np.ones_like(means)} if is_sparse else {}),
        )[1].T
        return list(zip(weights, y.mean() - weights @ means, strict=True))

    return solve


def prepare_scikit_learn(problem: Problem) -> Solver:
    linear_model = import_module("sklearn.linear_model")
    if problem.kind == "elastic-net":
        return prepare_centered_path(linear_model.enet_path, problem)
    x, y = to_column_major(problem.data.x), problem.data.y
    create_estimator = partial(
        linear_model.LogisticRegression, l1_ratio=1, solver="newton-cd", max_iter=MAX_ITERATIONS
    )
    return lambda tol: fit_warm_started(create_estimator(tol=tol), x, y, 1 / problem.values)


def prepare_celer(problem: Problem) -> Solver:
    """Only for least squares: its logistic regression has no intercept."""
    fit_path = partial(import_module("celer").celer_path, pb="lasso", prune=True)
    return prepare_centered_path(fit_path, problem)


def prepare_skglm(problem: Problem) -> Solver:
    skglm = import_module("skglm")
    x, y = to_column_major(problem.data.x), problem.data.y
    if problem.kind == "logistic":
        create_classifier = partial(skglm.SparseLogisticRegression, max_iter=MAX_ITERATIONS)
        alphas = 1 / (len(y) * problem.values)
        return lambda tol: fit_warm_started(create_classifier(tol=tol), x, y, alphas)

    def solve(tol: float) -> list[Solution]:
        estimator = skglm.ElasticNet(l1_ratio=problem.l1_ratio, tol=tol, max_iter=MAX_ITERATIONS)
        return [(row[:-1], row[-1]) for row in estimator.path(x, y, problem.values)[1].T]

    return solve


def prepare_adelie(problem: Problem, thread_count: int = CPU_COUNT) -> Solver:
    adelie = import_module("adelie")
    x, y = to_column_major(problem.data.x), problem.data.y.astype(np.float64)
    wrap_matrix = adelie.matrix.sparse if sparse.issparse(x) else adelie.matrix.dense
    is_logistic = problem.kind == "logistic"

    def read_solutions(state: Any) -> Iterator[Solution]:
        yield from zip(state.betas.toarray(), state.intercepts, strict=True)

    return lambda tol: read_solutions(
        adelie.grpnet(
            wrap_matrix(x, n_threads=thread_count),
            adelie.glm.binomial(y) if is_logistic else adelie.glm.gaussian(y),
            alpha=problem.l1_ratio,
            lmda_path=1 / (len(y) * problem.values) if is_logistic else problem.values,
            tol=tol,
            irls_tol=tol,
            n_threads=thread_count,
            early_exit=False,
            progress_bar=False,
        )
    )


def prepare_liblinear(problem: Problem) -> Solver:
    """Only for a single fit: its Python interface has no warm start. -s 13 has no threads."""
    api = import_module("liblinear.liblinearutil")
    rows = api.problem(problem.data.y, sparse.csr_matrix(problem.data.x))
    is_logistic = problem.kind == "logistic"
    flags = f"-s 6 -B 1 -R -m {CPU_COUNT}" if is_logistic else f"-s 13 -p {problem.epsilon}"

    def read_solutions(model: Any) -> Iterator[Solution]:
        weights, intercept = model.get_decfun(model.get_labels().index(1) if is_logistic else 0)
        yield np.array(weights), intercept

    return lambda tol: read_solutions(
        api.train(rows, f"-q {flags} -c {problem.values.item()} -e {tol}")
    )
