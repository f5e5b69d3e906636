"""A penalised linear problem, and the objective by which every solution is evaluated."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Literal

import numpy as np

from ..data import Data, Vector
from ..race import Quality, score

type Solution = tuple[Vector, float]  # the weights and the intercept


@dataclass(frozen=True)
class Problem:
    """`logistic` has an L1 penalty. `linear-svr` has no intercept, as in LIBLINEAR."""

    kind: Literal["logistic", "elastic-net", "linear-svr"]
    data: Data
    values: Vector  # of C or alpha, from the strongest penalty; one for a single fit
    l1_ratio: float = 1.0
    epsilon: float = 0.1

    def compute_objective(self, value: float, solution: Solution) -> float:
        weights, intercept = solution
        outputs, y = self.data.x @ weights + intercept, self.data.y
        l1_norm, l2_penalty = np.abs(weights).sum(), weights @ weights / 2
        if self.kind == "logistic":
            return float(l1_norm + value * np.logaddexp(0, (1 - 2 * y) * outputs).sum())
        if self.kind == "linear-svr":
            return float(l2_penalty + value * (np.abs(y - outputs) - self.epsilon).clip(0).sum())
        penalty = self.l1_ratio * l1_norm + (1 - self.l1_ratio) * l2_penalty
        return float(np.mean((y - outputs) ** 2) / 2 + value * penalty)

    def evaluate_solutions(self, solutions: list[Solution]) -> Quality:
        """Returns the last solution's test score, and the geometric mean of the objectives."""
        objectives = [
            self.compute_objective(value, solution)
            for value, solution in zip(self.values, solutions, strict=True)
        ]
        weights, intercept = solutions[-1]
        outputs, is_regression = self.data.test_x @ weights + intercept, self.kind != "logistic"
        predictions = outputs if is_regression else outputs > 0
        return Quality(
            score(predictions, self.data.test_y, is_regression), geometric_mean(objectives)
        )
