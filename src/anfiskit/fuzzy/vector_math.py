"""Exponentials and logarithms in plain arithmetic, accurate to a unit or two in the last place.

A loop that calls the C library's `exp` handles one row at a time. With these it handles four or
eight, and memberships stop being the cost of inference.
"""

import math

import numpy as np

from anfiskit.fuzzy.compiling import step

# ln 2 in two parts. The first has enough trailing zeros to be multiplied by an exponent exactly.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LOG2_E = 1 / math.log(2)
# Adding this rounds to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2**52
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SMALLEST_NORMAL = float(np.finfo(np.float64).tiny)
# Power series, highest terms first, two at a time.
_EXP_SERIES = tuple((1 / math.factorial(k), 1 / math.factorial(k - 1)) for k in range(13, 0, -2))
_ATANH_SERIES = tuple((2 / k, 2 / (k - 2)) for k in range(19, 0, -4))


@step
def _series(pairs: tuple[tuple[float, float], ...], x: float) -> float:
    """Apply Horner's rule in x squared, which halves the chain of steps that wait on each other."""
    total = 0.0
    for odd, even in pairs:
        total = total * (x * x) + (odd * x + even)
    return total


@step
def exp(x: float) -> float:
    """Return e**x for x up to 709. Results too small for a normal float are 0."""
    rounded = x * _LOG2_E + _ROUNDER
    twos = rounded - _ROUNDER
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    series = _series(_EXP_SERIES, rest)
    power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return 0.0 if x < -708.0 else series * power_of_two


@step
def log(x: float) -> float:
    """Return ln x, or minus infinity for anything below the smallest normal float."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = _series(_ATANH_SERIES, ratio * ratio)
    twos = float(np.int32(exponent))
    result = twos * _LN2_HIGH + (series * ratio + twos * _LN2_LOW)
    return -math.inf if x < _SMALLEST_NORMAL else float(result)


@step
def log_sigmoid(z: float) -> tuple[float, float]:
    """Return ln(1 / (1 + e**-z)), and its derivative, which is one minus the sigmoid."""
    small = exp(-abs(z))
    total = 1.0 + small
    inverse = 1.0 / total
    log_total = log(total) + (small - (total - 1.0)) * inverse  # restores what the sum rounded off
    return (z if z < 0 else 0.0) - log_total, (1.0 if z < 0 else small) * inverse
