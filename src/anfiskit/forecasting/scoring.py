"""Scores for quantile forecasts, as forecast hubs compute them."""

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.arrays import Floats

# The median and the ends of 11 central intervals.
HUB_LEVELS = (0.01, 0.025, *(k / 20 for k in range(1, 20)), 0.975, 0.99)
# Quantiles reach a whole count only to within rounding, and must still be seen to cover it.
COVERAGE_TOLERANCE = 1e-9


def weighted_interval_score(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> Floats:
    """Return the weighted interval score (Bracher et al., 2021) of each forecast.

    It is twice the mean pinball loss, (1[y < q] - level) (q - y), in the units of the data. Where
    all the quantiles coincide it is the absolute error. Levels lie along the last axis.

    Examples
    --------
    >>> weighted_interval_score([80], [100 * np.array(HUB_LEVELS)], HUB_LEVELS).round(2)
    array([15.29])
    """
    excess = np.asarray(quantiles, dtype=float) - np.asarray(actual, dtype=float)[..., None]
    return np.asarray(2 * np.mean(((excess > 0) - np.asarray(levels)) * excess, axis=-1))


def score_parts(
    actual: Floats, median: Floats, quantiles: Floats, levels: ArrayLike
) -> dict[str, Floats]:
    """Return the weighted interval score, and the three parts that add up to it.

    Dispersion is the score that a forecast would get if its median came true.
    """
    wis = weighted_interval_score(actual, quantiles, levels)
    dispersion = weighted_interval_score(median, quantiles, levels)
    return {
        "wis": wis,
        "dispersion": dispersion,
        "overprediction": np.where(actual < median, wis - dispersion, 0.0),
        "underprediction": np.where(actual < median, 0.0, wis - dispersion),
    }


def covers(actual: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> Floats:
    """Return 1 for a value within its interval, ends included, 0 outside, and NaN with no interval.

    >>> covers([1, 5], [1, 1], [3, 3])
    array([1., 0.])
    """
    margin = np.minimum(np.subtract(actual, lower), np.subtract(upper, actual))
    return np.asarray(np.heaviside(margin + COVERAGE_TOLERANCE * np.abs(actual), 1))


def relative_wis(wis: ArrayLike, baseline_wis: ArrayLike) -> Floats:
    """Divide mean scores by the baseline's on the same tasks. NaN where that one was perfect."""
    baseline_wis = np.asarray(baseline_wis, dtype=float)
    return np.asarray(np.divide(wis, np.where(baseline_wis > 0, baseline_wis, np.nan)))
