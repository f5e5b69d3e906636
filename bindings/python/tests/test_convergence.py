"""A subset of `python -m convergence`, and checks of its reference solver and its verdicts."""

from dataclasses import replace

import numpy as np
import pytest
from convergence.fitting import Fit, fit_problem
from convergence.generator import MODELS, generate_problem
from convergence.objective import build_objectives
from convergence.problem import Problem
from convergence.reference import compute_optimum
from convergence.verdict import judge_fit
from scipy import optimize, stats
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.standard_normal((60, 4))
ROW_WEIGHTS = RANDOM.uniform(0.5, 2, 60)
TARGETS = FEATURES @ [1, -2, 0, 0.5] + RANDOM.standard_normal(60)
TWO_CLASSES, THREE_CLASSES = np.digitize(TARGETS, [0]), np.digitize(TARGETS, [-1, 1])

STRICT = {"tol": 1e-11, "max_iter": 1_000_000}
NO_INTERCEPT = {"C": 2, "fit_intercept": False}
SQUARED_TUBE = NO_INTERCEPT | {"loss": "squared_epsilon_insensitive", "epsilon": 0.3}
MIXED = {"alpha": 0.1, "l1_ratio": 0.7}

PEERS = [
    ("logistic", {"C": 1}, TWO_CLASSES, LogisticRegression(**STRICT)),
    ("logistic", {"C": 1, "multiclass": "joint"}, THREE_CLASSES, LogisticRegression(**STRICT)),
    (
        "logistic",
        {"C": 1, "l1_ratio": 0.5},
        TWO_CLASSES,
        LogisticRegression(l1_ratio=0.5, solver="saga", **STRICT),
    ),
    ("linear-svm", {"C": 2, "loss": "hinge"}, TWO_CLASSES, SVC(C=2, kernel="linear", **STRICT)),
    (
        "linear-svm",
        NO_INTERCEPT | {"loss": "squared_hinge", "multiclass": "ovr"},
        THREE_CLASSES,
        LinearSVC(**NO_INTERCEPT, **STRICT),
    ),
    ("ridge", {"alpha": 3}, TARGETS, Ridge(alpha=3)),
    ("ridge", {"alpha": 3, "positive": True}, TARGETS, Ridge(alpha=3, positive=True, **STRICT)),
    (
        "linear-svr",
        {"C": 2, "loss": "epsilon_insensitive", "epsilon": 0.3},
        TARGETS,
        SVR(C=2, epsilon=0.3, kernel="linear", **STRICT),
    ),
    ("linear-svr", SQUARED_TUBE, TARGETS, LinearSVR(**SQUARED_TUBE, **STRICT)),
    ("elastic-net", MIXED, TARGETS, ElasticNet(**MIXED, **STRICT)),
    (
        "elastic-net",
        MIXED | {"positive": True},
        TARGETS,
        ElasticNet(positive=True, **MIXED, **STRICT),
    ),
]


def convert_estimator(problem, estimator):
    """The fit of a scikit-learn estimator, with the reference as its reported objective."""
    estimator.fit(problem.features, problem.targets, problem.row_weights)
    weights = np.atleast_2d(estimator.coef_).T
    intercepts = np.broadcast_to(estimator.intercept_, weights.shape[1])
    return Fit(weights, intercepts, compute_optimum(problem), "converged", 0, "", 0)


@pytest.mark.parametrize("number", range(3 * len(MODELS)))
def test_fit_converges_within_its_gap_bound(number):
    problem = generate_problem(number)
    verdict = judge_fit(problem, fit_problem(problem), compute_optimum(problem))
    assert verdict.converged
    assert not verdict.violations
    assert not verdict.has_weak_reference


@pytest.mark.parametrize(("kind", "options", "targets", "estimator"), PEERS)
def test_reference_matches_scikit_learn(kind, options, targets, estimator):
    problem = Problem(kind, options, FEATURES, targets, ROW_WEIGHTS)
    fit = convert_estimator(problem, estimator)
    # LIBSVM caches its kernel in float32.
    tolerance = 1e-6 if isinstance(estimator, (SVC, SVR)) else 1e-9
    assert -1e-9 < judge_fit(problem, fit, fit.objective).true_gap < tolerance


def test_reference_matches_scipy_for_probit():
    def compute_objective(weights):
        margins = (2 * TWO_CLASSES - 1) * (FEATURES @ weights)
        return weights @ weights / 2 - 2 * stats.norm.logcdf(margins).sum()

    expected = optimize.minimize(compute_objective, np.zeros(4)).fun
    problem = Problem("probit", NO_INTERCEPT, FEATURES, TWO_CLASSES)
    assert compute_optimum(problem) == pytest.approx(expected, rel=1e-9)


def test_reference_crammer_singer_of_two_classes_is_half_the_hinge_at_twice_c():
    joint = Problem("linear-svm", {"C": 1, "multiclass": "joint"}, FEATURES, TWO_CLASSES)
    hinge = replace(joint, options={"C": 2, "loss": "hinge"})
    assert compute_optimum(joint) == pytest.approx(compute_optimum(hinge) / 2, rel=1e-9)


def test_reference_matches_the_closed_form_of_a_badly_scaled_hard_margin():
    features = np.array([[-3e8], [-1e8], [1e8], [2e8]]) + 1e10
    problem = Problem("linear-svm", {"C": 1e6, "loss": "hinge"}, features, np.array([0, 0, 1, 1]))
    assert compute_optimum(problem) == pytest.approx(0.5e-16, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"gap_bound": 1e-9}, ["gap above gap_bound"]),
        ({"gap_bound": 1e-9, "stop_reason": "stalled"}, []),
        ({"gap_bound": 1e-3}, ["gap_bound too large"]),
        ({"objective": np.nan}, ["wrong objective"]),
    ],
)
def test_verdict_detects_violations(changes, expected):
    problem = Problem("ridge", {"alpha": 3}, FEATURES, TARGETS)
    inexact = convert_estimator(problem, Ridge(alpha=3.01))
    objective = build_objectives(problem)[0].evaluate(inexact.weights, inexact.intercepts)
    fit = replace(inexact, **{"objective": objective, "gap_bound": 1e-5} | changes)
    assert judge_fit(problem, fit, compute_optimum(problem)).violations == expected
