"""Compares what a fit reports with its weights and with the reference."""

from dataclasses import dataclass

import numpy as np

from .fitting import Fit
from .objective import build_objectives

_SMOOTH_TOL = 1e-6
_NONSMOOTH_TOL = 1e-4
_NONSMOOTH_LOSSES = ("hinge", "epsilon_insensitive")
_MAX_GAP_BOUND = 1e-4  # 100 tol for a smooth loss, and tol for the others
_SUMMATION_ERROR = 1e-12
_WEAK_REFERENCE_GAP = -1e-7


@dataclass(frozen=True)
class Verdict:
    """The gap and the errors are relative to the objective of the fit's weights."""

    fit: Fit
    tol: float
    true_gap: float
    objective_error: float
    rounding_error: float

    @property
    def converged(self):
        return self.fit.stop_reason == "converged"

    @property
    def is_inaccurate(self):
        return not self.true_gap <= 3 * self.tol + self.rounding_error

    @property
    def has_weak_reference(self):
        return self.true_gap < _WEAK_REFERENCE_GAP

    @property
    def violations(self):
        """Each requirement is stated as what must hold, so that NaN violates it."""
        # Single-precision products may move the reported objective by a tenth of `tol`.
        holds = {"wrong objective": self.objective_error <= self.tol / 10 + self.rounding_error}
        if self.converged:
            bound = self.fit.gap_bound
            holds["gap above gap_bound"] = self.true_gap <= bound + self.rounding_error
            holds["gap_bound too large"] = bound <= _MAX_GAP_BOUND
        return [name for name, is_met in holds.items() if not is_met]


def judge_fit(problem, fit, optimum):
    objectives = build_objectives(problem)
    weights = np.split(fit.weights, len(objectives), axis=1)
    parts = list(zip(objectives, weights, np.split(fit.intercepts, len(objectives)), strict=True))
    value = sum(objective.evaluate(*solution) for objective, *solution in parts)
    rounding = sum(objective.bound_rounding_error(*solution) for objective, *solution in parts)
    return Verdict(
        fit,
        tol=_NONSMOOTH_TOL if problem.loss in _NONSMOOTH_LOSSES else _SMOOTH_TOL,
        true_gap=float(1 - optimum / value),
        objective_error=float(abs(1 - fit.objective / value)),
        rounding_error=float(rounding / value) + _SUMMATION_ERROR,
    )
