"""The members of a forecast: the table's rules, and those that are blended into them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.grid import evaluate, input_names
from anfiskit.forecasting.smoothing import lagged_by, trailing_mean
from anfiskit.forecasting.spread import ResidualDistribution, t_quantiles
from anfiskit.fuzzy import FuzzySystem

# What each input of the table's rules stands for. Any other is a covariate.
_REASONS = {
    "level": ("level", "volatility"),
    "noise": ("surprise", "week_gap"),
    "growth": (
        *("growth", "trend", "last_change", "previous_change", "earlier_change"),
        *("last_jump", "previous_jump"),
    ),
    "others": ("shared_last_change", "shared_previous_change", "shared_earlier_change"),
    "season": ("yearly_change", "year_sine", "year_cosine"),
}
_REASON_OF = {name: reason for reason, names in _REASONS.items() for name in names}

# A series is steady if its autocorrelation is below the first, and is not if above the second.
_STEADY, _WANDERING = 0.1, 0.3
# A steady level has no weight on this many periods, and its full weight on the second number.
_TOO_FEW, _ENOUGH = 12, 52
_MOST_WEIGHT = 0.9  # even a series that has never moved may start to
# On the square root of a count, counting noise has a deviation of ½. Some series have less.
_LEAST_NOISE = 0.35


class Member(Protocol):
    """A way to forecast the series of some `Features`, on the scale of their roots."""

    def quantiles(self, cases: Cases, levels: Floats, without: Collection[str] = ()) -> Floats:
        """Return roots, shaped (cases, levels), with the inputs of some reasons set to zero."""

    def weight(self, cases: Cases, sharpness: Floats) -> Floats:
        """Return its share of each forecast. The members before it divide the rest.

        `sharpness` is the log of the width of their interval over that of its own.
        """


@dataclass(frozen=True)
class TableRules:
    """The rules that were learned from the user's table, with the spread of their errors."""

    features: Features
    systems: Sequence[FuzzySystem]
    spreads: Sequence[ResidualDistribution]

    def quantiles(self, cases: Cases, levels: Floats, without: Collection[str] = ()) -> Floats:
        """See `Member`."""
        roots = np.empty((len(cases.steps), len(levels)))
        horizons = cases.steps.clip(max=len(self.systems))  # the last answers for any later
        for horizon in np.unique(horizons).tolist():
            rows = horizons == horizon
            some, system = cases.take(rows), self.systems[horizon - 1]
            names = input_names(system)
            kept = [_REASON_OF.get(name, "covariates") not in without for name in names]
            change, _ = evaluate(system, self.features.inputs(some, names) * kept)
            forecasts, noise = self.features.forecasts(some, change), self.features.noise(some)
            widen = np.sqrt(some.steps / horizon)
            roots[rows] = self.spreads[horizon - 1].quantiles(forecasts, noise, levels, widen)
        return roots


@dataclass(frozen=True)
class SteadyLevel:
    """The mean and its noise, for a series whose whole recent history is no more than that."""

    features: Features

    def quantiles(self, cases: Cases, levels: Floats, without: Collection[str] = ()) -> Floats:
        """See `Member`."""
        mean, noise, n = (part[cases.series] for part in self._summary)
        periods = cases.steps if self.features.cumulative else 1
        centre = np.sqrt(mean**2 + noise**2 * (1 - 1 / periods))
        size = noise * np.sqrt(1 / periods + 1 / n)
        # Noise has shorter tails than a forecast's errors: these are nearly the normal's.
        multiples = 1.7 * np.arcsinh(t_quantiles(levels) / 1.8)
        return np.sqrt(np.maximum(centre[:, None] + np.outer(size, multiples), 0))

    def weight(self, cases: Cases, sharpness: Floats) -> Floats:
        """See `Member`. Rules that are much the sharper know something, such as a covariate."""
        return self.steadiness[cases.series] * np.interp(sharpness, (-0.3, -0.1), (0, 1))

    @cached_property
    def steadiness(self) -> Floats:
        """Each series' weight, by how little it wanders and for how long it has not."""
        (mean, noise, n), squares = self._summary, self.features.adjusted**2
        scores = self.features.observed * (squares - mean[:, None]) / noise[:, None]
        before = lagged_by(trailing_mean(scores, 3), 1)
        steady = np.interp((scores * before).sum(axis=1) / n, (_STEADY, _WANDERING), (1, 0))
        # Varying less than counts do is evidence however short the series.
        still = 1 - np.sqrt((scores**2).sum(axis=1) / (n - 1).clip(1))
        long = np.maximum(np.interp(n, (_TOO_FEW, _ENOUGH), (0, 1)), still)
        # A last value far from the mean may be the start of something.
        usual = np.interp(np.abs(scores[:, -1]), (3, 4), (1, 0))
        return np.asarray(_MOST_WEIGHT * steady * long * usual)

    @cached_property
    def _summary(self) -> tuple[Floats, Floats, Floats]:
        """Each series' mean and deviation on the square root, and its number of values."""
        observed, squares = self.features.observed, self.features.adjusted**2
        n, mean = observed.sum(axis=1), np.average(squares, axis=1, weights=observed)
        variance = (observed * (squares - mean[:, None]) ** 2).sum(axis=1) / (n - 1).clip(1)
        least = _LEAST_NOISE**2 / self.features.scales.size
        return mean, np.sqrt(np.maximum(variance, least)), n
