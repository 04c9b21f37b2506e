"""Biogeography-Based Optimisation."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class BBO(Optimizer):
    """Biogeography-Based Optimisation (Simon 2008), in the form of Hsu et al. (2023).

    Habitats are ranked. Emigration rates fall evenly from 1 for the best to 0 for the worst, and
    immigration is one minus that. A coordinate immigrates from a habitat drawn by emigration rate,
    and may then be redrawn at random. New and old habitats compete for survival.

    The paper leaves two details open, and ours are a reconstruction: mutation applies to each
    coordinate, and a habitat that only repeats another's score survives last.

    Parameters
    ----------
    mutation : float, optional
        The chance that a coordinate is redrawn. By default the paper's 0.1 or, past ten
        coordinates, one coordinate to a habitat on average.
    """

    mutation: float | None = None

    def start(self, run: Run) -> None:
        """Rank the habitats and fix the rate of each rank."""
        emigration = np.linspace(1, 0, run.population)
        self._immigration = 1 - emigration[:, None]
        self._roulette = np.cumsum(emigration / emigration.sum())[:-1]
        self._mutation = min(0.1, 1 / len(run.span)) if self.mutation is None else self.mutation
        _survive(run, run.points, run.scores)

    def ask(self, run: Run) -> Floats:
        """Migrate, then mutate."""
        migrates, donor, mutates = run.rng.random((3, *run.points.shape))
        migrants = run.points[self._roulette.searchsorted(donor), np.arange(len(run.span))]
        habitats = np.where(migrates < self._immigration, migrants, run.points)
        return np.where(mutates < self._mutation, run.uniform(run.population), habitats)

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Keep the best of the new and old habitats."""
        _survive(run, np.concatenate([points, run.points]), np.concatenate([scores, run.scores]))


def _survive(run: Run, points: Floats, scores: Floats) -> None:
    """Rank habitats with repeats last, or copies of the best would soon fill the population."""
    ranked = scores.argsort(kind="stable")
    repeats = np.append(False, scores[ranked[1:]] == scores[ranked[:-1]])
    kept = ranked[repeats.argsort(kind="stable")[: run.population]]
    run.points, run.scores = points[kept], scores[kept]
