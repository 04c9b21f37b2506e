"""Beetle Antennae Search with Cauchy exploration."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Run
from anfiskit.optimize.beetle import BAS


@dataclass(kw_only=True)
class CESBAS(BAS):
    """Beetle search with Cauchy exploration (Zivkovic et al. 2021): a reconstruction.

    We could not confirm the scheme against its authors' code. Here every member is a beetle of
    `BAS`, and in the first half of the run one that has stopped improving makes a Cauchy jump.

    Parameters
    ----------
    patience : int
        The steps without improvement that bring a jump.
    jump : float
        The scale of the jump, as a share of the box.
    """

    patience: int = 3
    jump: float = 0.1

    def start(self, run: Run) -> None:
        """Place the beetles."""
        self._beetles = run.points.copy()
        self._failures = np.zeros(run.population, dtype=np.int64)

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Step towards the better antenna, and jump where stuck."""
        positions, reached = points[: run.population], scores[: run.population]
        self._failures = np.where(reached < run.scores, 0, self._failures + 1)
        run.points, run.scores = positions, reached
        super().tell(run, points, scores)
        if run.elapsed <= 0.5:
            stuck = self._failures >= self.patience
            jumps = self.jump * run.span * run.rng.standard_cauchy((stuck.sum(), len(run.span)))
            self._beetles[stuck] = run.clip(self._beetles[stuck] + jumps)
            self._failures[stuck] = 0
