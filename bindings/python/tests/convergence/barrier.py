"""Each term's part in an iteration of the primal-dual interior-point method.

An iteration calls `linearise`, then `set_direction`, then `compute_change` for each trial step
length, and then `advance`. `mu` is the barrier parameter.
"""

import numpy as np

from .terms import Maximum

_BOUNDARY_FRACTION = 0.99
_SLACK_AGREEMENT = 1e-3


def create_state(term, mu):
    """The state of `term` where all its inputs are zero."""
    return EpigraphState(term, mu) if isinstance(term, Maximum) else SmoothState(term)


def count_constraints(term):
    return term.offsets.size if isinstance(term, Maximum) else 0


def _limit_step(values, direction):
    """The longest step, up to 1, that keeps `values` safely positive."""
    return 1 / max(1, (-direction / values).max() / _BOUNDARY_FRACTION)


class SmoothState:
    """A twice differentiable term needs no barrier."""

    def __init__(self, term):
        self.term, self.pieces = term, term.offsets

    def linearise(self, mu):
        """Returns the gradient and the root of the Hessian of each row."""
        gradient, root = self.term.differentiate(self.pieces)
        costs = self.term.costs
        self.gradient = costs[:, None] * gradient
        return self.gradient, np.sqrt(costs)[:, None, None] * root

    def set_direction(self, input_step, mu):
        """Returns the directional derivative and the longest feasible step length."""
        self.piece_step = self.term.apply_slopes(input_step)
        return (self.gradient * input_step).sum(), 1

    def compute_change(self, length, mu):
        after = self.term.reduce_pieces(self.pieces + length * self.piece_step)
        return self.term.costs @ (after - self.term.reduce_pieces(self.pieces))

    def advance(self, inputs, length, mu):
        self.pieces = self.term.compute_pieces(inputs)


class EpigraphState:
    """A maximum, as the least `bound` of each row that is above all of the row's pieces.

    The bounds are eliminated from the Newton system, which leaves one in the inputs alone.
    """

    def __init__(self, term, mu):
        self.term = term
        largest = term.offsets.max(axis=1)
        margin = (mu * term.offsets.shape[1] / term.costs) ** (1 / term.exponent)
        self.bounds = largest + margin
        self.slacks = largest[:, None] - term.offsets + margin[:, None]
        self.duals = mu / self.slacks

    def linearise(self, mu):
        term, ratios, forces = self.term, self.duals / self.slacks, mu / self.slacks
        derivative = term.exponent * term.costs * self.bounds ** (term.exponent - 1)
        curvature = 2 * (term.exponent - 1) * term.costs
        self.pivots = ratios.sum(axis=1) + curvature
        self.residuals = derivative - forces.sum(axis=1)
        self.mean_slopes = term.combine_slopes(ratios / self.pivots[:, None])
        self.gradient = term.combine_slopes(forces) + self.residuals[:, None] * self.mean_slopes
        mean = self.mean_slopes[:, None]
        roots = (
            np.sqrt(ratios)[..., None] * (term.slopes - mean),
            np.sqrt(curvature)[:, None, None] * mean,
        )
        return self.gradient, np.concatenate(roots, axis=1)

    def set_direction(self, input_step, mu):
        correction = self.residuals / self.pivots
        self.bound_step = (self.mean_slopes * input_step).sum(axis=1) - correction
        self.slack_step = self.bound_step[:, None] - self.term.apply_slopes(input_step)
        derivative = (self.gradient * input_step).sum() - self.residuals @ correction
        return derivative, _limit_step(self.slacks, self.slack_step)

    def compute_change(self, length, mu):
        exponent = self.term.exponent
        change = (self.bounds + length * self.bound_step) ** exponent - self.bounds**exponent
        return (
            self.term.costs @ change - mu * np.log1p(length * self.slack_step / self.slacks).sum()
        )

    def advance(self, inputs, length, mu):
        dual_step = (mu - self.duals * self.slack_step) / self.slacks - self.duals
        self.duals = self.duals + _limit_step(self.duals, dual_step) * dual_step
        self.bounds = self.bounds + length * self.bound_step
        # Updated slacks accumulate rounding error, and recomputed ones can cancel to nothing.
        updated = self.slacks + length * self.slack_step
        recomputed = self.bounds[:, None] - self.term.compute_pieces(inputs)
        is_accurate = np.abs(recomputed - updated) < _SLACK_AGREEMENT * updated
        self.slacks = np.where(is_accurate, recomputed, updated)
