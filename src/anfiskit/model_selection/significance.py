"""Whether a gap between two models' errors is more than chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from anfiskit.arrays import Floats

SIGNIFICANCE = 0.05


class Gap(NamedTuple):
    """One model's score minus another's, and the two-sided p-value of that difference."""

    difference: float
    p_value: float

    @property
    def is_real(self) -> bool:
        """Whether chance is an unlikely cause."""
        return self.p_value < SIGNIFICANCE


def paired_p_value(differences: Floats, overlap: float) -> float:
    """Return the two-sided p-value of Nadeau and Bengio's (2003) corrected resampled t-test.

    Splits of one table share rows, so their errors are not independent, and a plain t-test finds
    any difference significant if it is given enough of them. The correction takes the variance of
    the mean as (1 / n + overlap) s² in place of s² / n.

    Parameters
    ----------
    differences : ndarray of shape (n,)
        One model's error minus the other's, on each unit: a split, a patient or a row.
    overlap : float
        A unit's rows for each training row. Zero gives the plain paired t-test.

    Examples
    --------
    >>> differences = np.array([1.0, 2.0, 3.0, 2.0, 0.0])
    >>> round(paired_p_value(differences, 0), 3), round(paired_p_value(differences, 0.25), 3)
    (0.035, 0.105)
    """
    n = len(differences)
    if n < 2:
        return np.nan
    error = np.sqrt((1 / n + overlap) * differences.var(ddof=1))
    if error == 0:
        return float(not differences.any())
    return float(2 * stdtr(n - 1, -abs(differences.mean()) / error))


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that a threshold bounds the chance of any false finding among them all.

    >>> holm(np.array([0.01, 0.04, 0.03])).round(2)
    array([0.03, 0.06, 0.06])
    """
    order = p_values.argsort()
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
