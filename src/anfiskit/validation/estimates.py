"""Confidence intervals from each row's influence on an estimate.

An estimate's error is about the mean of its rows' influences. Summing those by patient gives the
cluster-robust variance that resampling patients would give, in one pass over the rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.wording import number

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A value with its 95% interval. What the rows do not define is NaN."""

    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        """Make the estimate of something that is known, such as a count."""
        return cls(value, value, value)

    def excludes(self, value: float) -> bool:
        """Say whether a value lies outside the interval."""
        return self.lower > value or self.upper < value

    def written(self, write: Callable[[float], str] = number) -> str:
        """Write the value and any interval.

        >>> Estimate(0.5, 0.25, 0.75).written(), Estimate().written()
        ('0.5 (0.25 to 0.75)', '')
        """
        value, lower, upper = ("" if math.isnan(each) else write(each) for each in self)
        return f"{value} ({lower} to {upper})" if self.lower < self.upper else value


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in independent units, such as patients. `units` numbers each row's, from 0."""

    units: Ints

    @cached_property
    def n_units(self) -> int:
        """The number of units that have rows."""
        return int(np.count_nonzero(np.bincount(self.units)))

    def estimate(
        self, value: float, influence: Floats, scale: Literal["linear", "log", "logit"] = "linear"
    ) -> Estimate:
        """Give a value an interval that is symmetric on a scale where it has no bounds."""
        reach = self._quantile * math.sqrt(self._variance(influence))
        ends = np.array([-reach, reach])
        with np.errstate(all="ignore"):  # a value at its bound has no interval
            if scale == "log":
                ends = value * np.exp(ends / value)
            elif scale == "logit":
                ends = expit(logit(value) + ends / (value * (1 - value)))
            else:
                ends = value + ends
        return Estimate(float(value), *ends.tolist())

    def mean(self, values: Floats, scale: Literal["linear", "log"] = "linear") -> Estimate:
        """Estimate a mean."""
        return self.estimate(mean := values.mean(), values - mean, scale)

    def ratio(self, above: Floats, below: Floats) -> Estimate:
        """Estimate the ratio of two positive means."""
        if not (divisor := below.mean()) > 0:
            return Estimate()
        ratio = above.mean() / divisor
        return self.estimate(ratio, (above - ratio * below) / divisor, "log")

    def share(self, hits: Bools, among: Bools | None = None) -> Estimate:
        """Estimate a proportion, by Wilson's interval on the effective number of rows."""
        among = np.ones(len(hits), bool) if among is None else among
        if not (count := int(np.count_nonzero(among))):
            return Estimate()
        share = np.count_nonzero(hits & among) / count
        variance = self._variance((hits - share) * among * (len(hits) / count))
        if variance > 0:
            effective = min(share * (1 - share) / variance, count)
        else:
            effective = Sample(self.units[among]).n_units
        pull = self._quantile**2 / effective
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        lower, upper = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return Estimate(share, min(max(lower, 0), share), max(min(upper, 1), share))

    @cached_property
    def _quantile(self) -> float:
        return float(stdtrit(self.n_units - 1, (1 + CONFIDENCE) / 2))

    def _variance(self, influence: Floats) -> float:
        count = self.n_units
        sums = influence if count == len(influence) else np.bincount(self.units, influence)
        return float(sums @ sums) / len(influence) ** 2 * count / (count - 1 or math.nan)
