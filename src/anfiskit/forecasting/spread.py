"""From a forecast to its quantiles, by the errors made on dates that were held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import stdtr, stdtrit

from anfiskit.arrays import Floats

# Errors are tabulated against Student's t with 4 degrees of freedom, whose mean size is 1.
_FREEDOM = 4
_KNOTS = np.sinh(np.linspace(-2.5, 2.5, 51))
# Before any error is seen, one step's is about half the counting noise plus half the volatility,
# and a share of the way that the trend would lead.
_PRIOR_SLOPE, _PRIOR_TREND_SLOPE = 0.5, 0.2
# A short history has seldom held a turning point, so the guess has longer tails than the t's.
_PRIOR_TAILS = 0.2
_PRIOR_ERRORS = 40  # how many independent errors that guess, and the t shape, are worth
# Held-out errors understate those to come, as their rules had also seen later dates.
_CAUTION = 1.15
_STILL = 1e-6  # a volatility below this is rounding: the series has not moved for a long time
# A first move after a still spell would otherwise give volatility a slope without bound.
_MOST_VOLATILITY_SLOPE = 10


@dataclass(frozen=True, eq=False)
class ResidualDistribution:
    """The distribution of one horizon's errors.

    Errors are measured between squared roots, that is on the square root of the counts, where a
    wide interval's upper end does not explode.

    Attributes
    ----------
    slopes : array, shape (4,)
        An error's expected size, per unit of each column of `Features.noise`.
    floor : float
        The least expected size.
    multiples : array
        The quantiles of errors over their expected sizes, at fixed levels. The median is 0.
    """

    slopes: Floats
    floor: float
    multiples: Floats

    @classmethod
    def guess(cls, steps: float, n_errors: float = 0) -> Self:
        """Return what to expect `steps` ahead, before errors are seen. The fewer, the wider."""
        slope = _PRIOR_SLOPE * np.sqrt(steps)
        multiples = _KNOTS * (1 + _PRIOR_TAILS * np.abs(_KNOTS)) * (1 + 1 / np.sqrt(n_errors + 1))
        return cls(np.array([0, slope, slope, _PRIOR_TREND_SLOPE]), 0.0, multiples)

    @classmethod
    def fit(
        cls, forecasts: Floats, outcomes: Floats, noise: Floats, weights: Floats, steps: float
    ) -> Self:
        """Learn from held-out forecasts, `steps` ahead, and blend that with the guess."""
        # A place with nothing to report is always forecast exactly, which says nothing of the rest.
        if (moving := noise[:, 2] > _STILL).any():
            forecasts, outcomes, noise, weights = (
                part[moving] for part in (forecasts, outcomes, noise, weights)
            )
        n_independent = len(outcomes) / np.sqrt(steps)
        trust = n_independent / (n_independent + _PRIOR_ERRORS)
        guess = cls.guess(steps, n_independent)
        errors, sources = outcomes**2 - forecasts**2, _sources(forecasts, noise)
        sizes = np.ones(len(errors))
        for _ in range(2):  # the second pass weighs each error by the size that the first expects
            # The trend gets no fitted slope: one learned at a wave's onset would swamp its peak.
            fitted = nnls(sources[:, :-1] / sizes[:, None], np.abs(errors) / sizes)[0]
            fitted[2] = min(fitted[2], _MOST_VOLATILITY_SLOPE * np.sqrt(steps))
            blended = trust * np.r_[fitted, 0] + (1 - trust) * guess.slopes
            floor = 0.2 * float(np.mean(sources @ blended))
            sizes = np.maximum(sources @ blended, floor or 1.0)
        seen = _weighted_quantiles(errors / sizes, weights, stdtr(_FREEDOM, _KNOTS))
        multiples = trust * (seen - seen[len(seen) // 2]) + (1 - trust) * guess.multiples
        return cls(blended, floor, _CAUTION * multiples)

    def quantiles(self, forecasts: Floats, noise: Floats, levels: Floats, widen: Floats) -> Floats:
        """Return the roots at each level, shaped (forecasts, levels)."""
        t = t_quantiles(levels)
        multiples = np.interp(t, _KNOTS, self.multiples) * np.maximum(np.abs(t) / _KNOTS[-1], 1)
        sizes = widen * self._sizes(forecasts, noise)
        squares: Floats = forecasts[:, None] ** 2 + np.outer(sizes, multiples)
        return np.sqrt(np.maximum(squares, 0))

    def standardised(self, forecasts: Floats, outcomes: Floats, noise: Floats) -> Floats:
        """Divide errors by their expected sizes."""
        return np.asarray((outcomes**2 - forecasts**2) / self._sizes(forecasts, noise).clip(_STILL))

    def _sizes(self, forecasts: Floats, noise: Floats) -> Floats:
        sizes: Floats = _sources(forecasts, noise) @ self.slopes
        return np.maximum(sizes, self.floor)


def t_quantiles(levels: Floats) -> Floats:
    """Return the quantiles of the Student's t that errors are tabulated against."""
    return np.where(levels == 0.5, 0, stdtrit(_FREEDOM, levels))


def _sources(forecasts: Floats, noise: Floats) -> Floats:
    """Carry noise from the roots to their squares."""
    return 2 * forecasts[:, None] * noise


def _weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.interp(levels * weights.sum(), below, values[order]))
