"""Convex functions of affine pieces, of which every loss and penalty is one.

Row i of a term has the pieces `slopes[i] @ inputs[i] + offsets[i]`. The inputs are the row's
scores for a loss, and a single weight for a penalty.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Term:
    """Subclasses define `reduce_pieces`, and `differentiate` if they are smooth.

    `differentiate` returns each row's gradient with respect to its inputs, and a matrix R for
    which R.T @ R is the Hessian. Neither includes `costs`.
    """

    costs: np.ndarray  # (rows,)
    slopes: np.ndarray  # (rows, pieces, inputs)
    offsets: np.ndarray  # (rows, pieces)

    def apply_slopes(self, inputs):
        return np.einsum("rpi,ri->rp", self.slopes, inputs)

    def combine_slopes(self, coefficients):
        return np.einsum("rpi,rp->ri", self.slopes, coefficients)

    def compute_pieces(self, inputs):
        return self.apply_slopes(inputs) + self.offsets

    def evaluate(self, inputs):
        return self.costs @ self.reduce_pieces(self.compute_pieces(inputs))

    def bound_change(self, inputs, errors):
        """To first order, the most that the value changes if `inputs` move by `errors`."""
        pieces = self.compute_pieces(inputs)
        raised = pieces + np.einsum("rpi,ri->rp", np.abs(self.slopes), errors)
        return self.costs @ np.abs(self.reduce_pieces(raised) - self.reduce_pieces(pieces))


class Maximum(Term):
    exponent = 1

    def reduce_pieces(self, pieces):
        return pieces.max(axis=1) ** self.exponent


class SquaredMaximum(Maximum):
    exponent = 2


class Square(Term):
    def reduce_pieces(self, pieces):
        return pieces[:, 0] ** 2

    def differentiate(self, pieces):
        return self.combine_slopes(2 * pieces), np.sqrt(2) * self.slopes


class LogSumExp(Term):
    def reduce_pieces(self, pieces):
        return np.logaddexp.reduce(pieces, axis=1)

    def differentiate(self, pieces):
        probabilities = np.exp(pieces - self.reduce_pieces(pieces)[:, None])
        gradient = self.combine_slopes(probabilities)
        return gradient, np.sqrt(probabilities)[..., None] * (self.slopes - gradient[:, None])


class Probit(Term):
    """-log Phi(-z) of one piece z, in float64: SciPy has no wider version."""

    def reduce_pieces(self, pieces):
        return -special.log_ndtr(-pieces[:, 0].astype(float))

    def differentiate(self, pieces):
        hazard = np.sqrt(2 / np.pi) / special.erfcx(pieces.astype(float) / np.sqrt(2))
        curvature = np.clip(hazard * (hazard - pieces), 0, 1)
        return self.combine_slopes(hazard), np.sqrt(curvature)[..., None] * self.slopes


def build_scalar_term(term_type, costs, pieces):
    """A term of one input, from (slope, offset) pairs of scalars or of one value for each row."""
    slopes, offsets = (
        np.stack([np.broadcast_to(value, costs.shape) for value in values], 1, dtype=np.longdouble)
        for values in zip(*pieces, strict=True)
    )
    return term_type(costs, slopes[..., None], offsets)
