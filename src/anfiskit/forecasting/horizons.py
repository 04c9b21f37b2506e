"""The rules that are learned from the user's table: one fuzzy system for each horizon."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.regression import Grid, Regression
from anfiskit.forecasting.spread import ResidualDistribution
from anfiskit.fuzzy import FuzzySystem, Term

_WORDS = {
    "level": {2: ("low", "high"), 3: ("low", "medium", "high")},
    "growth": {
        2: ("falling", "rising"),
        3: ("falling", "steady", "rising"),
        4: ("plunging", "falling", "rising", "surging"),
        5: ("plunging", "falling", "steady", "rising", "surging"),
    },
}
# For each number of rules, the number of terms of level and of growth.
GRIDS = {1: (1, 1), 2: (1, 2), 3: (1, 3), 4: (2, 2), 6: (2, 3), 8: (2, 4), 9: (3, 3)}
GRIDS |= {10: (2, 5), 12: (3, 4), 15: (3, 5)}
DEFAULT_RULES = 9

_WARM_UP = 2  # the first values of a series show no change yet
_HALF_LIFE = 150  # of a case's weight, in weeks, or in periods if those are longer
# Series move together, so a few thousand cases hold nearly all that a panel can teach.
_SAMPLE, _SHARE_OF_MORE = 3_000, 0.01
_FEWEST_CASES = 5
# Penalties, in cases' worth of weight. That on the rules' departures grows with the cases, as
# more series over the same few waves add little evidence that the rules differ.
_SHARED_PENALTY = 15.0
_DEPARTURE_PENALTY, _DEPARTURE_PER_CASE = 50.0, 0.025


class Horizon(NamedTuple):
    """What is learned for one horizon.

    Attributes
    ----------
    errors : array
        Each case's standardised held-out error, or NaN.
    relative_error : float
        The mean size of held-out errors, over that of damped growth's.
    """

    system: FuzzySystem
    spread: ResidualDistribution
    errors: Floats
    relative_error: float = 1.0


@dataclass(frozen=True)
class TrainingSet:
    """The past origins that every horizon learns from, and their weights, which average 1."""

    features: Features
    cases: Cases
    weights: Floats
    seed: int

    @classmethod
    def gather(cls, features: Features, seed: int) -> "TrainingSet":
        """Take each date of each series that has a value. Of many, take a sample by weight."""
        usable = features.observed & (np.cumsum(features.observed, axis=1) > _WARM_UP)
        origins, series = np.nonzero(usable.T)
        age = (origins[-1] - origins) / features.panel.period.span
        weights = features.scales.weights[series] * 0.5 ** (age / _HALF_LIFE)
        cases = Cases(series, origins, np.ones(len(series), np.int64))
        if len(weights) > (size := _SAMPLE + _SHARE_OF_MORE * len(weights)):
            chances = np.minimum(size * weights / weights.sum(), 1)
            drawn = np.random.default_rng(seed).random(len(chances)) < chances
            cases, weights = cases.take(drawn), weights[drawn] / chances[drawn]
        return cls(features, cases, weights / weights.mean(), seed)

    def grid(self, n_rules: int) -> Grid:
        """Lay a grid of named terms over level and growth, the first two inputs."""
        X, counts = self.features.inputs(self.cases, list(_WORDS)), GRIDS[n_rules]
        terms = (
            _terms(name, count, x, self.weights) if count > 1 else ()
            for name, count, x in zip(_WORDS, counts, X.T, strict=True)
        )
        numbers = product(*(range(1, n + 1) if n > 1 else [0] for n in counts))
        return Grid(tuple(terms), np.array(list(numbers)))

    def learn(self, horizon: int, grid: Grid, tuning: Mapping[str, Any]) -> Horizon:
        """Learn a horizon's system, and its errors on held-out blocks of time.

        `tuning` holds the `FitOptions` by which the grid's terms are moved, if they are.
        """
        features, names = self.features, self.features.names
        cases = self.cases._replace(steps=horizon * self.cases.steps)
        # From one day to the next, errors grow slowly: much of each is that day's own noise.
        reach = 1 + (horizon - 1) / np.sqrt(features.panel.period.span)
        prior = features.carried_trend(horizon) * (np.array(names) == "trend")
        answered, errors = features.is_answered(cases), np.full(len(self.weights), np.nan)
        if answered.sum() < _FEWEST_CASES:  # the prior is all that there is to learn
            X = features.inputs(cases, names)
            regression = self._regression(cases, X, X @ prior, self.weights, prior, reach)
            return Horizon(regression.solve(grid)[0], ResidualDistribution.guess(reach), errors)

        cases = cases.take(answered)
        X, outcomes = features.inputs(cases, names), features.outcomes(cases)
        weights = self.weights[answered] * features.exposure(cases).clip(max=1)
        regression = self._regression(cases, X, outcomes - X[:, 0], weights, prior, reach)
        system, held_out = regression.solve(regression.tuned(grid, tuning, self.seed))
        forecasts, noise = features.forecasts(cases, held_out), features.noise(cases)
        spread = ResidualDistribution.fit(forecasts, outcomes, noise, weights, reach)
        errors[answered] = spread.standardised(forecasts, outcomes, noise)
        weights = weights * ((forecasts + outcomes) / 2) ** 3  # to the data's own units
        own, damped = np.abs(regression.change - [held_out, X @ prior]) @ weights
        return Horizon(system, spread, errors, own / damped if damped else 1.0)

    def _regression(
        self, cases: Cases, X: Floats, change: Floats, weights: Floats, prior: Floats, reach: float
    ) -> Regression:
        caution, span = self._extrapolation_distance(X), self.features.panel.period.span
        # Inputs that all series share are seen once a date, however many series repeat them.
        repeats = min(len(self.features.observed), 50)
        shared = caution * _SHARED_PENALTY * np.sqrt(reach) + repeats
        departure = caution * _DEPARTURE_PENALTY * span + _DEPARTURE_PER_CASE * weights.sum()
        names = self.features.names
        return Regression(names, X, change, weights, cases.origins, prior, shared, departure)

    def _extrapolation_distance(self, X: Floats) -> float:
        """Measure how far the present lies from the cases learned from: 1 if it is among them.

        Slopes fitted to a calm spell are wild guides to the wave that follows it.
        """
        n_series, n_dates = self.features.observed.shape
        now = Cases(
            np.arange(n_series), np.full(n_series, n_dates - 1), np.ones(n_series, np.int64)
        )
        distances = self.features.inputs(now, self.features.names) - X.mean(axis=0)
        varies = (spread := X.std(axis=0)) > 1e-9
        squares = np.square(distances[:, varies] / spread[varies]).sum(axis=1)
        return max(1.0, float(np.median(squares)) / X.shape[1])


def _terms(name: str, count: int, x: Floats, weights: Floats) -> tuple[Term, ...]:
    """Space Gaussian terms evenly: growth's about zero, so that "falling" means what it says."""
    centre = 0.0 if name == "growth" else np.average(x, weights=weights)
    deviation = max(np.sqrt(np.average((x - centre) ** 2, weights=weights)), 1e-6)
    centres = centre + deviation * np.linspace(-1, 1, count) * np.sqrt(count / 2)
    width = 0.625 * float(centres[1] - centres[0])
    words = zip(_WORDS[name][count], centres.tolist(), strict=True)
    return tuple(Term(word, "gaussian", (middle, width)) for word, middle in words)
