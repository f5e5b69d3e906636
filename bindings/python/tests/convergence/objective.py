"""The documented objective of each kind, evaluated from weights in extended precision."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .terms import LogSumExp, Maximum, Probit, Square, SquaredMaximum, Term, build_scalar_term

# The relative error allowed in each float64 weight and intercept.
_WEIGHT_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True)
class Objective:
    """One class problem. Weights are (columns, functions), and intercepts (functions,)."""

    features: np.ndarray
    loss: Term
    l1_strength: float  # of |w|_1
    l2_strength: float  # of |w|^2 / 2
    fit_intercept: bool
    positive: bool

    @property
    def function_count(self):
        return self.loss.slopes.shape[2]

    def evaluate(self, weights, intercepts):
        weights = weights.astype(np.longdouble)
        if (self.positive and (weights < 0).any()) or (intercepts.any() and not self.fit_intercept):
            return np.inf
        penalty = self.l1_strength * np.abs(weights) + self.l2_strength * weights**2 / 2
        return self.loss.evaluate(self.features @ weights + intercepts) + penalty.sum()

    def bound_rounding_error(self, weights, intercepts):
        """How far rounding `weights` and `intercepts` to float64 can move the objective."""
        magnitudes = np.abs(self.features) @ np.abs(weights) + np.abs(intercepts)
        scores = self.features @ weights + intercepts
        return self.loss.bound_change(scores, _WEIGHT_ROUNDING * magnitudes)


def build_objectives(problem):
    """One for each class problem, in the order of the model's functions."""
    features = problem.densify_features().astype(np.longdouble)
    row_weights = np.ones(len(features)) if problem.row_weights is None else problem.row_weights
    loss_strength, l1_strength, l2_strength = _get_strengths(problem, row_weights.sum())
    costs = loss_strength * row_weights.astype(np.longdouble)
    constraints = problem.options.get("fit_intercept", True), problem.options.get("positive", False)
    return [
        Objective(features[rows], loss, l1_strength, l2_strength, *constraints)
        for rows, loss in _build_losses(problem, costs)
    ]


def _get_strengths(problem, total_weight):
    """The factors of the weighted loss, of |w|_1 and of |w|^2 / 2."""
    options, ratio = problem.options, problem.options.get("l1_ratio", 0)
    if problem.kind == "ridge":
        return 1, 0, 2 * options["alpha"]
    if problem.kind == "elastic-net":
        return 0.5 / total_weight, options["alpha"] * ratio, options["alpha"] * (1 - ratio)
    return options["C"], ratio, 1 - ratio


def _build_losses(problem, costs):
    """Yields the rows and the loss of each class problem."""
    if problem.is_regression:
        yield slice(None), _build_regression_loss(problem, costs)
    elif problem.options.get("multiclass") == "joint":
        yield slice(None), _build_joint_loss(problem, costs)
    else:
        for rows, positive_class in _split_classes(problem):
            signs = np.where(problem.targets[rows] == positive_class, 1, -1)
            yield rows, _build_binary_loss(problem.loss, costs[rows], signs)


def _split_classes(problem):
    """The rows and the positive class of each binary problem."""
    classes = np.unique(problem.targets)
    if len(classes) == 2:
        return [(slice(None), classes[1])]
    if problem.options["multiclass"] == "ovr":
        return [(slice(None), label) for label in classes]
    return [(np.isin(problem.targets, pair), pair[1]) for pair in combinations(classes, 2)]


def _build_binary_loss(name, costs, signs):
    term_type, pieces = {
        "logistic": (LogSumExp, [(0, 0), (-signs, 0)]),
        "probit": (Probit, [(-signs, 0)]),
        "hinge": (Maximum, [(0, 0), (-signs, 1)]),
        "squared_hinge": (SquaredMaximum, [(0, 0), (-signs, 1)]),
    }[name]
    return build_scalar_term(term_type, costs, pieces)


def _build_joint_loss(problem, costs):
    """Piece k of a row with label y is f_k - f_y, plus the margin of Crammer and Singer."""
    identity = np.eye(problem.targets.max() + 1, dtype=np.longdouble)
    one_hot = identity[problem.targets]
    slopes = identity - one_hot[:, None]
    if problem.loss == "hinge":
        return Maximum(costs, slopes, 1 - one_hot)
    return LogSumExp(costs, slopes, np.zeros_like(one_hot))


def _build_regression_loss(problem, costs):
    targets, epsilon = problem.targets.astype(np.longdouble), problem.options.get("epsilon", 0)
    tube = [(0, 0), (1, -targets - epsilon), (-1, targets - epsilon)]
    term_type, pieces = {
        "squared_error": (Square, [(1, -targets)]),
        "epsilon_insensitive": (Maximum, tube),
        "squared_epsilon_insensitive": (SquaredMaximum, tube),
    }[problem.loss]
    return build_scalar_term(term_type, costs, pieces)
