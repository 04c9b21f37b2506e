"""A real-coded genetic algorithm."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class GA(Optimizer):
    """A real-coded genetic algorithm. There is no canonical one; this is Yarpiz's ANFIS trainer's.

    Parents are drawn by roulette on exp(-pressure score / worst score seen). Two parents give
    a p1 + (1 - a) p2 and its mirror, with a uniform on [-overshoot, 1 + overshoot]. The best of
    the old members, children and mutants survive. We also allow negative and infinite scores.

    Parameters
    ----------
    children, mutants : float
        How many to make in a generation, as shares of the population.
    pressure, overshoot : float
        As above.
    mutated, noise : float
        The share of a mutant's coordinates that get normal noise, and its size as a share of
        the box.
    """

    children: float = 0.4
    mutants: float = 0.7
    pressure: float = 8.0
    overshoot: float = 0.7
    mutated: float = 0.15
    noise: float = 0.1

    def start(self, run: Run) -> None:
        """Note the worst score."""
        self._worst = _worst_finite(run.scores)

    def ask(self, run: Run) -> Floats:
        """Breed children and mutants."""
        return np.concatenate([*self._cross(run), self._mutate(run)])

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Keep the best of old and new."""
        self._worst = max(self._worst, _worst_finite(scores))
        points, scores = np.concatenate([run.points, points]), np.concatenate([run.scores, scores])
        kept = scores.argsort(kind="stable")[: run.population]
        run.points, run.scores = points[kept], scores[kept]

    def _cross(self, run: Run) -> tuple[Floats, Floats]:
        pairs = round(self.children * run.population / 2)
        floor = np.min(run.scores, where=np.isfinite(run.scores), initial=0.0)
        costs = (run.scores.clip(floor, self._worst) - floor) / (self._worst - floor or 1.0)
        roulette = np.exp(-self.pressure * (costs - costs.min())).cumsum()
        first, second = run.points[roulette.searchsorted(roulette[-1] * run.rng.random((2, pairs)))]
        blend = run.rng.uniform(-self.overshoot, 1 + self.overshoot, first.shape) * (first - second)
        return second + blend, first - blend

    def _mutate(self, run: Run) -> Floats:
        count, width = round(self.mutants * run.population), len(run.span)
        mutants = run.points[run.rng.integers(run.population, size=count)]
        genes = run.rng.random((count, width)).argsort()[:, : int(np.ceil(self.mutated * width))]
        noise = self.noise * run.span[genes] * run.rng.standard_normal(genes.shape)
        mutants[np.arange(count)[:, None], genes] += noise
        return mutants


def _worst_finite(scores: Floats) -> float:
    return float(np.max(scores, where=np.isfinite(scores), initial=0.0))
