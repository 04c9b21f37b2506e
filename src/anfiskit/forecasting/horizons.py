"""The rules that are learned from the user's table: one fuzzy system for each horizon."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.grid import Grid
from anfiskit.forecasting.regression import Regression
from anfiskit.forecasting.spread import ResidualDistribution
from anfiskit.fuzzy import FuzzySystem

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
    """What is learned for one horizon."""

    system: FuzzySystem
    spread: ResidualDistribution
    errors: Floats  # each case's standardised held-out error, or NaN
    relative_error: float = 1.0  # their mean size, over that of damped growth's


class TrainingSet:
    """The past origins that every horizon learns from, with weights that average 1, and a grid.

    They are the dates of each series that have a value or, of many, a sample by weight.
    """

    def __init__(self, features: Features, n_rules: int, seed: int) -> None:
        usable = features.observed & (np.cumsum(features.observed, axis=1) > _WARM_UP)
        origins, series = np.nonzero(usable.T)
        age = (origins[-1] - origins) / features.panel.period.span
        weights = features.scales.weights[series] * 0.5 ** (age / _HALF_LIFE)
        cases = Cases(series, origins, np.ones(len(series), np.int64))
        if len(weights) > (size := _SAMPLE + _SHARE_OF_MORE * len(weights)):
            chances = np.minimum(size * weights / weights.sum(), 1)
            drawn = np.random.default_rng(seed).random(len(chances)) < chances
            cases, weights = cases.take(drawn), weights[drawn] / chances[drawn]
        self.features, self.seed = features, seed
        self.cases, self.weights = cases, weights / weights.mean()
        self.grid = Grid.placed(n_rules, features.inputs(cases, features.names), self.weights)
        n_series, n_dates = features.observed.shape
        now = Cases(*np.broadcast_arrays(np.arange(n_series), n_dates - 1, 1))
        self._present = features.inputs(now, features.names)

    def learn(self, horizon: int, tuning: Mapping[str, Any]) -> Horizon:
        """Learn a horizon's system, and its errors on held-out blocks of time.

        `tuning` holds the `FitOptions` by which the grid's terms are moved, if they are.
        """
        features, names = self.features, self.features.names
        cases, weights = self.cases._replace(steps=horizon * self.cases.steps), self.weights
        # From one day to the next, errors grow slowly: much of each is that day's own noise.
        reach = 1 + (horizon - 1) / np.sqrt(features.panel.period.span)
        prior = features.carried_trend(horizon) * (np.array(names) == "trend")
        answered, errors = features.is_answered(cases), np.full(len(weights), np.nan)
        if enough := answered.sum() >= _FEWEST_CASES:
            cases = cases.take(answered)
            weights = weights[answered] * features.exposure(cases).clip(max=1)
        X = features.inputs(cases, names)
        # With too few outcomes, the prior is all that there is to learn.
        change = features.outcomes(cases) - X[:, 0] if enough else X @ prior
        penalties = self._penalties(X, weights, reach)
        regression = Regression(names, X, change, weights, cases.origins, prior, *penalties)
        if not enough:
            return Horizon(
                regression.solve(self.grid)[0], ResidualDistribution.guess(reach), errors
            )

        system, held_out = regression.solve(regression.tuned(self.grid, tuning, self.seed))
        forecasts, outcomes = features.forecasts(cases, held_out), X[:, 0] + change
        noise = features.noise(cases)
        spread = ResidualDistribution.fit(forecasts, outcomes, noise, weights, reach)
        errors[answered] = spread.standardised(forecasts, outcomes, noise)
        weights = weights * ((forecasts + outcomes) / 2) ** 3  # to the data's own units
        own, damped = np.abs(change - [held_out, X @ prior]) @ weights
        return Horizon(system, spread, errors, own / damped if damped else 1.0)

    def _penalties(self, X: Floats, weights: Floats, reach: float) -> tuple[float, float]:
        """Penalise the shared model and the departures: more, if the present is unlike the cases.

        Slopes fitted to a calm spell are wild guides to the wave that follows it.
        """
        varies = (deviation := X.std(axis=0)) > 1e-9
        scores = (self._present - X.mean(axis=0))[:, varies] / deviation[varies]
        caution = max(1.0, float(np.median(np.square(scores).sum(axis=1))) / X.shape[1])
        # Inputs that all series share are seen once a date, however many series repeat them.
        repeats, span = min(len(scores), 50), self.features.panel.period.span
        shared = caution * _SHARED_PENALTY * np.sqrt(reach) + repeats
        return shared, caution * _DEPARTURE_PENALTY * span + _DEPARTURE_PER_CASE * weights.sum()
