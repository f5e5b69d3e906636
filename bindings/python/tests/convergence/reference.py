"""The reference solver: damped Newton steps along the central path of a barrier.

Iterates and gradients are in extended precision. Each step comes from a float64 QR factorisation
of the Hessian's root, which is invariant to column scales and does not square the condition number.
The result is the objective of actual weights, so it is an upper bound on the optimum.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg

from .barrier import count_constraints, create_state
from .objective import build_objectives
from .terms import Maximum, Square, build_scalar_term

_TOLERANCE = 1e-10  # of the barrier's duality gap, relative to the objective
_CENTRING = 0.1  # the Newton decrement, relative to that gap, at which the barrier is reduced
_BARRIER_REDUCTION = 0.1
_ARMIJO_FRACTION = 1e-4
_MAX_ITERATIONS = 1000
_MAX_BACKTRACKS = 60


def compute_optimum(problem):
    """The least objective of `problem`, summed over its class problems."""
    objectives = map(_centre_columns, build_objectives(problem))
    return float(sum(each.evaluate(*_minimise(each)) for each in objectives))


def _centre_columns(objective):
    """An objective with the same optimum. A median is a data value, so it subtracts exactly."""
    if not objective.fit_intercept:
        return objective
    medians = np.sort(objective.features, axis=0)[len(objective.features) // 2]
    return replace(objective, features=objective.features - medians)


def _minimise(objective):
    """Returns the weights and the intercepts."""
    iterate = _Iterate(objective)
    gap = iterate.initial_gap
    for _ in range(_MAX_ITERATIONS):
        decrement = iterate.take_step(gap / iterate.constraint_count)
        target = _TOLERANCE * objective.evaluate(*iterate.get_solution())
        if decrement <= _CENTRING * gap:
            if gap <= target:
                return iterate.get_solution()
            gap *= _BARRIER_REDUCTION
    raise ArithmeticError(f"the reference did not converge in {_MAX_ITERATIONS} iterations")


def _build_penalties(objective, initial_value):
    """Terms with one row for each weight."""
    ones = np.ones(objective.features.shape[1] * objective.function_count, np.longdouble)
    l1_strength = negative_slope = objective.l1_strength
    if objective.positive:
        # An exact penalty: by Cauchy-Schwarz, twice a bound on the squared error's gradient.
        column_squares = objective.loss.costs @ objective.features**2
        negative_slope = l1_strength + 4 * np.sqrt(initial_value * (1 + column_squares))
    penalties = [build_scalar_term(Square, objective.l2_strength / 2 * ones, [(1, 0)])]
    if np.any(negative_slope):
        penalties.append(build_scalar_term(Maximum, ones, [(l1_strength, 0), (-negative_slope, 0)]))
    return penalties


class _Iterate:
    """The weights with the intercepts as a last row, and the state of each term."""

    def __init__(self, objective):
        self.objective = objective
        self.design = np.column_stack([objective.features, np.ones(len(objective.features))])
        self.values = np.zeros((self.design.shape[1], objective.function_count), np.longdouble)
        self.initial_gap = objective.evaluate(*self.get_solution())
        terms = [objective.loss, *_build_penalties(objective, self.initial_gap)]
        self.constraint_count = max(1, sum(map(count_constraints, terms)))
        self.states = [create_state(t, self.initial_gap / self.constraint_count) for t in terms]
        # A joint loss is invariant to a common shift of its intercepts, so the last stays zero.
        intercept_count = max(1, objective.function_count - 1) if objective.fit_intercept else 0
        self.free_count = self.values[:-1].size + intercept_count

    def get_solution(self):
        weights = self.values[:-1]
        return np.maximum(weights, 0) if self.objective.positive else weights, self.values[-1]

    def take_step(self, mu):
        """Returns the squared Newton decrement before the step."""
        step = self._solve_newton_system(*self._linearise(mu))
        directions = [state.set_direction(inputs, mu) for state, inputs in self._pair_inputs(step)]
        derivatives, limits = zip(*directions, strict=True)
        length = self._search_line(sum(derivatives), min(limits), mu)
        self.values += length * step
        for state, inputs in self._pair_inputs(self.values):
            state.advance(inputs, length, mu)
        return -sum(derivatives)

    def _pair_inputs(self, values):
        """Each state with its inputs: the scores for the loss, and the weights for a penalty."""
        loss, *penalties = self.states
        weights = values[:-1].reshape(-1, 1)
        return [(loss, self.design @ values), *((state, weights) for state in penalties)]

    def _linearise(self, mu):
        """The gradient, and a matrix J for which J.T @ J is the Hessian."""
        (row_gradients, row_roots), *penalties = (state.linearise(mu) for state in self.states)
        gradient = (self.design.T @ row_gradients).ravel()
        weight_count = self.values[:-1].size
        gradient[:weight_count] += sum(each for each, _ in penalties).ravel()
        curvatures = sum((root**2).sum(axis=(1, 2)) for _, root in penalties)
        triangles = np.linalg.qr(row_roots.astype(float), mode="r")
        loss_root = np.einsum("rpf,rc->rpcf", triangles, self.design.astype(float))
        penalty_root = (
            np.eye(weight_count, gradient.size) * np.sqrt(curvatures, dtype=float)[:, None]
        )
        return gradient, np.vstack([loss_root.reshape(-1, gradient.size), penalty_root])

    def _solve_newton_system(self, gradient, root):
        free, step = slice(self.free_count), np.zeros_like(gradient)
        triangle = np.linalg.qr(root[:, free], mode="r")
        step[free] = linalg.cho_solve((triangle, False), -gradient[free].astype(float))
        return step.reshape(self.values.shape)

    def _search_line(self, derivative, length, mu):
        for _ in range(_MAX_BACKTRACKS):
            change = sum(state.compute_change(length, mu) for state in self.states)
            if change <= _ARMIJO_FRACTION * length * derivative:
                return length
            length /= 2
        return 0
