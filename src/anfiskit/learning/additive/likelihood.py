"""The loss of a sum of rules, and the numbers that minimise it under a ridge penalty."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from anfiskit.arrays import Floats
from anfiskit.learning.gauss_newton import newton
from anfiskit.learning.ridge import solve_symmetric

_CONJUGATE_STEPS = 6


class Quadratic(NamedTuple):
    """A loss near some scores. Row i's Hessian is taken to be ``curvature[i] * diag(scales)``.

    That is exact but for three or more classes, and lets all outputs share one Gram matrix.
    """

    residuals: Floats  # the negative gradient, shaped (outputs, rows)
    curvature: Floats
    scales: Floats


@dataclass(frozen=True)
class Likelihood:
    """Targets shaped (outputs, rows), which are numbers, or the indicators of classes.

    Attributes
    ----------
    precisions : array or None
        For numbers, the inverse of each one's noise variance. None stands for classes.
    """

    y: Floats
    weights: Floats
    precisions: Floats | None

    def means(self, scores: Floats) -> Floats:
        """Apply the inverse link."""
        if self.precisions is not None:
            return scores
        if len(scores) == 1:
            return np.asarray(expit(scores))
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))

    def deviance(self, scores: Floats) -> float:
        """Return twice the negative log likelihood, up to a constant."""
        if self.precisions is not None:
            return float(self.precisions @ (self.y - scores) ** 2 @ self.weights)
        if len(scores) == 1:
            normaliser = np.maximum(scores[0], 0) + np.log1p(np.exp(-np.abs(scores[0])))
        else:
            most = scores.max(axis=0)
            normaliser = most + np.log(np.exp(scores - most).sum(axis=0))
        return float(2 * (normaliser - (self.y * scores).sum(axis=0)) @ self.weights)

    def quadratic(self, scores: Floats) -> Quadratic:
        """Expand the loss around some scores."""
        means = self.means(scores)
        residuals = (self.y - means) * self.weights
        if self.precisions is not None:
            return Quadratic(residuals * self.precisions[:, None], self.weights, self.precisions)
        scales = np.ones(len(scores))
        curvature = (means * (1 - means)).sum(axis=0) / max(len(scores) - 1, 1)
        return Quadratic(residuals, (curvature + 1e-9) * self.weights, scales)

    def penalised(self, strengths: Floats, penalties: Floats, adds: Floats) -> float:
        """Return the deviance and the ridge penalty of `adds`, shaped (rules, outputs)."""
        squares = penalties @ adds**2
        penalty = squares.sum() if self.precisions is None else squares @ self.precisions
        return self.deviance(adds.T @ strengths) + float(penalty)

    def solve(self, strengths: Floats, penalties: Floats, start: Floats) -> Floats:
        """Minimise `penalised` by Newton's method."""

        def propose(adds: Floats) -> Floats:
            scores = adds.T @ strengths
            residuals, curvature, scales = self.quadratic(scores)
            gram = weighted_gram(strengths, curvature) + np.diag(penalties)
            gradient = strengths @ residuals.T / scales - penalties[:, None] * adds
            if self.precisions is None and len(scores) > 1:
                return adds + self._softmax_step(strengths, penalties, scores, gram, gradient)
            return adds + solve_symmetric(gram, gradient)

        if self.precisions is not None:
            return propose(start)
        return newton(lambda adds: self.penalised(strengths, penalties, adds), propose, start)

    def _softmax_step(
        self, strengths: Floats, penalties: Floats, scores: Floats, gram: Floats, gradient: Floats
    ) -> Floats:
        """Find Newton's step by conjugate gradients, with the shared Gram as preconditioner.

        The full Hessian would cost the square of the number of classes.
        """
        chances, inverse = self.means(scores), solve_symmetric(gram, np.eye(len(gram)))
        step, direction, last = np.zeros_like(gradient), np.zeros_like(gradient), np.inf
        for _ in range(_CONJUGATE_STEPS):
            eased = inverse @ gradient
            if (size := np.vdot(gradient, eased)) < 1e-3:
                break
            direction, last = eased + size / last * direction, size
            moved = direction.T @ strengths * chances
            moved = (moved - chances * moved.sum(axis=0)) * self.weights
            product = strengths @ moved.T + penalties[:, None] * direction
            length = size / np.vdot(direction, product)
            step, gradient = step + length * direction, gradient - length * product
        return step


def weighted_gram(strengths: Floats, weights: Floats) -> Floats:
    """Return ``strengths @ diag(weights) @ strengths.T``, by a symmetric product."""
    rooted = strengths * np.sqrt(weights).astype(strengths.dtype)
    return np.asarray(rooted @ rooted.T, float)
