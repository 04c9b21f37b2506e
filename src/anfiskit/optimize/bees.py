"""The Artificial Bee Colony."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class ABC(Optimizer):
    """Artificial Bee Colony (Karaboga 2005). The population is the food sources.

    A bee shifts one coordinate of its source by up to its distance from another source, and keeps
    an improvement. Employed bees visit every source; as many onlookers then favour the good ones.
    The source that has failed most often is abandoned once it passes `limit` failures.

    The fitness 1 / (1 + score) and the default limit are a reconstruction. The bees of a phase
    fly together, where the original sends them one by one.
    """

    limit: int = 100

    def start(self, run: Run) -> None:
        """Begin with the employed bees."""
        self._failures = np.zeros(run.population, dtype=np.int64)
        self._onlooking = False

    def ask(self, run: Run) -> Floats:
        """Send out the employed bees and any scout, or else the onlookers."""
        size, rng = run.population, run.rng
        bees = np.arange(size)
        self._sources = sources = _favoured_sources(run) if self._onlooking else bees
        partners = (sources + rng.integers(1, size, size)) % size
        changed = rng.integers(len(run.span), size=size)
        points = run.points[sources]
        distances = points[bees, changed] - run.points[partners, changed]
        points[bees, changed] += rng.uniform(-1, 1, size) * distances
        exhausted = self._failures.argmax()
        if not self._onlooking and self._failures[exhausted] > self.limit:
            points[exhausted] = run.points[exhausted] = run.uniform(1)[0]
            run.scores[exhausted], self._failures[exhausted] = np.inf, 0
        return points

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Move each source to the best improvement that its bees found."""
        sources = self._sources
        improved = scores < run.scores[sources]
        np.minimum.at(run.scores, sources, scores)
        winners = improved & (scores == run.scores[sources])
        run.points[sources[winners]] = points[winners]
        self._failures += np.bincount(sources, minlength=run.population)
        self._failures[sources[winners]] = 0
        self._onlooking = not self._onlooking


def _favoured_sources(run: Run) -> Ints:
    """Sweep the sources, stopping at each by its fitness, until every onlooker has one."""
    size = 1 + np.abs(np.nan_to_num(run.scores))
    fitness = np.where(run.scores < 0, size, 1 / size)
    chance = 0.1 + 0.9 * (fitness / fitness.max())
    stops = np.empty(0, dtype=np.int64)
    while len(stops) < run.population:
        stops = np.append(stops, np.flatnonzero(run.rng.random(run.population) < chance))
    return stops[: run.population]
