"""One fuzzy system for each horizon: its rules, what it learns from, and its errors."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.forecasting.features import Cases, Features
from anfiskit.forecasting.spread import Spread
from anfiskit.fuzzy import FuzzySystem, Term
from anfiskit.learning import Partition, Problem, Recipe, learn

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
DEFAULT_RULES = 6
# More rows than this tell a few rules nothing new, so a sample keeps the cost of learning flat.
_MOST_CASES = 40_000
_FEWEST_CASES = 5
_WARM_UP = 2
TUNE = dict(
    sh=10.0, shs=1.0, shh=0.5, lam=0.02, la0=30.0, wid=1.5, hl=1e9, wp=1.0, k=1, eps=0.2, mode=1
)


@dataclass(frozen=True)
class Lessons:
    """The past forecasts that every horizon learns from, with their inputs and weights."""

    features: Features
    cases: Cases
    weights: Floats

    @classmethod
    def gather(cls, features: Features, seed: int) -> "Lessons":
        """Take every series at every date that has a value and a little history, in time order."""
        usable = features.observed & (np.cumsum(features.observed, axis=1) > _WARM_UP)
        origins, series = np.nonzero(usable.T)
        cases = Cases(series, origins, np.ones(len(series), np.int64))
        if len(series) > _MOST_CASES:
            sample = np.random.default_rng(seed).choice(len(series), _MOST_CASES, replace=False)
            cases = cases.take(np.sort(sample))
        age = (usable.shape[1] - cases.origins) / features.panel.period.span
        weights = features.scales.weights[cases.series] ** TUNE["wp"] * 0.5 ** (age / TUNE["hl"])
        return cls(features, cases, weights / weights.mean())

    def grid(self, n_rules: int) -> Partition:
        """Lay a grid of named terms over level and growth, the first two inputs."""
        X = self.features.inputs(self.cases, list(_WORDS))
        antecedents = np.zeros((n_rules, len(self.features.names)), np.int64)
        numbers = [range(1, count + 1) if count > 1 else [0] for count in GRIDS[n_rules]]
        antecedents[:, :2] = list(product(*numbers))
        terms = {
            j: _terms(name, count, X[:, j], self.weights)
            for j, (name, count) in enumerate(zip(_WORDS, GRIDS[n_rules], strict=True))
            if count > 1
        }
        return Partition(terms, antecedents)

    def learn(self, horizon: int, recipe: Recipe, seed: int) -> tuple[FuzzySystem, Spread]:
        """Learn a horizon's system, and the spread of its errors on held-out blocks of time."""
        features, names = self.features, self.features.names
        cases = self.cases._replace(steps=horizon * self.cases.steps)
        arrived = np.pad(features.observed, ((0, 0), (0, horizon)))
        answered = arrived[cases.series, cases.origins + horizon]
        span = features.panel.period.span
        steps = 1 + (horizon - 1) / np.sqrt(span)  # daily errors are mostly one day's noise
        sloped = [j for j, name in enumerate(names) if name != "growth"]
        prior = features.carried_trend(horizon) * (np.array(names) == "trend")
        if teachable := answered.sum() >= _FEWEST_CASES:
            cases = cases.take(answered)
            X, outcomes = features.inputs(cases, names), features.outcomes(cases)
            weights = self.weights[answered] * features.exposure(cases).clip(max=1)
        else:  # The history is too short for this horizon, so the prior is all there is to learn.
            X, weights = features.inputs(cases, names), self.weights
            outcomes = X[:, 0] + X @ prior

        def build(weights, loss):
            return Problem.build(
                X,
                outcomes - X[:, 0],
                names=names,
                outputs=["change"],
                loss=loss,
                weights=weights,
                premise=[0, 1],
                consequent=sloped,
                time=cases.origins,
                prior=np.r_[0, prior[sloped]],
                penalty=TUNE["k"] * (TUNE["la0"] + TUNE["lam"] * weights.sum()),
                shared_penalty=TUNE["k"]
                * (TUNE["sh"] * steps ** TUNE["shh"] + TUNE["shs"] * len(features.panel.names)),
                bounded=False,
                seed=seed,
            )

        def robust(r):
            w = weights / np.maximum(
                abs(r), TUNE["eps"] * np.average(abs(r), weights=weights) + 1e-12
            )
            return w * weights.sum() / w.sum()

        mode = TUNE["mode"]
        if mode == "abs":
            learned = learn(build(weights, "absolute"), recipe)
        else:
            r = outcomes - X[:, 0] - X @ prior
            for _ in range(mode):
                first = learn(
                    build(robust(r), "squared"),
                    Recipe(Partition({}, np.zeros((1, len(names)), int)), max_iter=0),
                )
                r = outcomes - X[:, 0] - first.system.predict(X)
            learned = learn(build(robust(r), "squared"), recipe)
        if not teachable:
            return learned.system, Spread.guess(steps)
        forecasts, noise = X[:, 0] + learned.fit.out_of_fold()[:, 0], features.noise(cases)
        return learned.system, Spread.fit(forecasts, outcomes, noise, weights, steps)


def _terms(name: str, count: int, x: Floats, weights: Floats) -> tuple[Term, ...]:
    """Space Gaussian terms evenly: growth's about zero, so that "falling" means what it says."""
    centre = 0.0 if name == "growth" else np.average(x, weights=weights)
    deviation = max(np.sqrt(np.average((x - centre) ** 2, weights=weights)), 1e-6)
    centres = centre + deviation * np.linspace(-1, 1, count) * np.sqrt((count + 1) / 3) * 1.05
    width = float(centres[1] - centres[0]) * TUNE["wid"] / 2
    words = zip(_WORDS[name][count], centres.tolist(), strict=True)
    return tuple(Term(word, "gaussian", (middle, width)) for word, middle in words)
