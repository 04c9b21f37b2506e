"""Filters along the dates of many series at once: level, trend, and the weekday pattern."""

import numpy as np
from scipy.signal import lfilter

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.tables.series.panel import shifted

# The gains of Holt's filter, for level and trend: from trusting the last value to doubting it.
_GAINS = ((1.0, 0.6), (0.8, 0.3), (0.5, 0.12), (0.25, 0.03))
# A filter with 12% more error than another gets half its weight.
_SHARPNESS = 6
_FIRST_TRUST = 0.5  # in a pattern that has been seen only once
_TINY = 1e-9


def lagged_by(table: Floats, periods: int) -> Floats:
    """Return each date's value so many periods before, or else that at the nearer end."""
    return table[:, (np.arange(table.shape[1]) - periods).clip(0, table.shape[1] - 1)]


def fading_mean(table: Floats, half_life: float) -> Floats:
    """Average each date with those before it, which count half every `half_life` periods."""
    decay = [1, -(0.5 ** (1 / half_life))]
    return np.asarray(lfilter([1], decay, table) / lfilter([1], decay, np.ones(table.shape[1])))


def trailing_mean(table: Floats, length: int) -> Floats:
    """Average each date with the `length` - 1 before it, or as many as there are."""
    sums = lfilter(np.ones(length), [1, 0], table)  # given [1] alone, it loops over rows in Python
    return np.asarray(sums / np.minimum(np.arange(table.shape[1]) + 1, length))


def smooth(table: Floats, damping: float, half_life: float) -> Floats:
    """Blend damped-trend filters, at each date, by how well each has lately forecast one step.

    Return three tables: the level, its change per period, and the error of the step before.
    """
    sums, total = np.zeros((3, *table.shape)), np.zeros(table.shape)
    for level_gain, trend_gain in _GAINS:
        # Holt's recursion, restated as one linear filter from the values to its own errors.
        feedback = [1, level_gain + damping * (trend_gain - 1) - 1, damping * (1 - level_gain)]
        error = lfilter([1, -1 - damping, damping], feedback, table - table[:, :1])
        weight = (fading_mean(np.abs(error), half_life) + _TINY) ** -_SHARPNESS
        sums[0] += weight * (table - (1 - level_gain) * error)
        sums[1] += weight * lfilter([trend_gain], [1, -damping], error)
        sums[2] += weight * error
        total += weight
    sums /= total
    return sums


class Pattern:
    """How each weekday, or each month of the year, stands to the mean of its cycle.

    A factor is the fading mean of that weekday's ratios to the week centred on it. It is shrunk
    towards 1 by how badly earlier factors predicted those ratios, so noise makes no pattern.
    """

    def __init__(self, counts: Floats, observed: Bools, cycle: int) -> None:
        self.cycle, self.delay = cycle, cycle // 2
        mean = trailing_mean(counts, cycle)
        centred = shifted(mean if cycle % 2 else trailing_mean(mean, 2), -self.delay, 0)
        # The first dates have no centred mean, so the growth just after them is run backwards.
        mirrored = (2 * self.delay - np.arange(self.delay)).clip(max=mean.shape[1] - 1 - self.delay)
        first = centred[:, self.delay, None]
        centred[:, : self.delay] = first * (first + 1) / (centred[:, mirrored] + 1)
        weight = observed * centred / (centred + 5)  # ratios of small counts are mostly noise
        excess = np.minimum(counts / (centred + _TINY), cycle) - 1

        decay = np.r_[1, np.zeros(cycle - 1), -(0.5 ** (1 / 3))]
        usual = lfilter([1], decay, weight * excess) / (lfilter([1], decay, weight) + 0.01)
        predicted = shifted(usual, cycle, 0)
        hits, claims, variance = (
            fading_mean(weight * product, 4 * cycle)
            for product in (excess * predicted, predicted**2, excess**2)
        )
        prior = 0.1 * variance + _TINY
        trust = ((hits + _FIRST_TRUST * prior) / (claims + prior)).clip(0, 1)
        self._factors: Floats = np.maximum(1 + trust * usual, 0)

    def factor(self, series: Ints, origins: Ints, steps: Ints | int) -> Floats:
        """Return the factors `steps` after the origins, as they could be known at the origins."""
        newest = origins - self.delay
        date = newest - (newest - origins - steps) % self.cycle
        # The first dates have no cycle behind them, so they borrow from the second.
        borrowed = date % self.cycle + self.cycle
        borrowed -= self.cycle * (borrowed >= self._factors.shape[1])
        date = np.where(date < self.cycle, borrowed, date)
        return np.asarray(self._factors[series, date.clip(max=self._factors.shape[1] - 1)])
