"""The loss of a sum of rules, and the numbers that minimise it under a ridge penalty."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from anfiskit.arrays import Floats
from anfiskit.learning.gauss_newton import NEWTON_STEPS, newton
from anfiskit.learning.ridge import solve_symmetric

_CONJUGATE_STEPS, _OFFSET_STEPS = 6, 8
# As a share of a target's variance. Below it, rules would be added to mend the rounding of others.
_LEAST_NOISE = 1e-4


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

    @property
    def n_free(self) -> int:
        """How many free numbers a rule has: those for three or more classes sum to 0."""
        return max(1, len(self.y) - (self.precisions is None))

    def with_noise_of(self, scores: Floats, n_fitted: float) -> "Likelihood":
        """Estimate the noise of numbers from the residuals of a fit."""
        if self.precisions is None:
            return self
        total = self.weights.sum()
        noise = (self.y - scores) ** 2 @ self.weights / max(total - n_fitted, total / 4)
        return replace(self, precisions=1 / np.maximum(noise, _LEAST_NOISE))

    def mean_squares(self, adds: Floats) -> Floats:
        """Return each rule's mean squared number, in units of the noise."""
        squares = adds**2 if self.precisions is None else adds**2 * self.precisions
        return np.asarray(squares.sum(axis=1) / self.n_free)

    def offsets(self, scores: Floats) -> Floats:
        """Return what to add to the scores to predict each class as often as it is seen."""
        offsets = np.zeros(len(scores))
        for _ in range(_OFFSET_STEPS):
            chances = self.means(scores + offsets[:, None])
            slopes = (chances * (1 - chances)) @ self.weights * min(len(scores), 2) + 1e-9
            offsets += ((self.y - chances) @ self.weights / slopes).clip(-1, 1)
        return offsets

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
        penalty = self.n_free * penalties @ self.mean_squares(adds)
        return self.deviance(_scores(adds, strengths)) + float(penalty)

    def solve(
        self, strengths: Floats, penalties: Floats, start: Floats | None, gram: Floats | None = None
    ) -> Floats:
        """Minimise `penalised` by Newton's method or, given a `gram` to keep, take a few steps."""

        def propose(adds: Floats) -> Floats:
            scores = _scores(adds, strengths)
            residuals, curvature, scales = self.quadratic(scores)
            hessian = weighted_gram(strengths, curvature) if gram is None else gram
            gradient = strengths @ residuals.T.astype(strengths.dtype) / scales
            gradient -= penalties[:, None] * adds
            if self.n_free < len(scores):
                return adds + self._softmax_step(strengths, penalties, scores, hessian, gradient)
            return adds + solve_symmetric(hessian + np.diag(penalties), gradient)

        start = np.zeros((len(strengths), len(self.y))) if start is None else start
        if self.precisions is not None:
            return propose(start)
        steps = NEWTON_STEPS if gram is None else 3
        return newton(partial(self.penalised, strengths, penalties), propose, start, steps)

    def _softmax_step(
        self, strengths: Floats, penalties: Floats, scores: Floats, gram: Floats, gradient: Floats
    ) -> Floats:
        """Find Newton's step by conjugate gradients, with the shared Gram as preconditioner.

        The full Hessian would cost the square of the number of classes.
        """
        chances, inverse = self.means(scores), inverse_of(gram, penalties)
        step, direction, last = np.zeros_like(gradient), np.zeros_like(gradient), np.inf
        for _ in range(_CONJUGATE_STEPS):
            eased = inverse @ gradient
            if (size := float(np.vdot(gradient, eased))) < 1e-3:
                break
            direction, last = eased + size / last * direction, size
            moved = _scores(direction, strengths) * chances
            moved = (moved - chances * moved.sum(axis=0)) * self.weights
            product = strengths @ moved.T.astype(strengths.dtype) + penalties[:, None] * direction
            length = size / np.vdot(direction, product)
            step, gradient = step + length * direction, gradient - length * product
        return step


def weighted_gram(strengths: Floats, weights: Floats) -> Floats:
    """Return ``strengths @ diag(weights) @ strengths.T``, by a symmetric product."""
    rooted = strengths * np.sqrt(weights).astype(strengths.dtype)
    return np.asarray(rooted @ rooted.T, float)


def inverse_of(gram: Floats, penalties: Floats) -> Floats:
    """Invert a Gram matrix with a ridge penalty."""
    return solve_symmetric(gram + np.diag(penalties), np.eye(len(gram)))


def _scores(adds: Floats, strengths: Floats) -> Floats:
    """Sum the rules, without converting strengths that are in single precision."""
    return np.asarray(adds.T.astype(strengths.dtype) @ strengths, float)
