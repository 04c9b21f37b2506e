"""Differential evolution."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class DE(Optimizer):
    """Differential evolution, DE/rand/1/bin (Storn and Price 1997).

    A member's trial takes coordinates from a + weight (b - c), for three other members, and
    replaces it if no worse. The defaults are the customary ones, a reconstruction of the paper's.

    Parameters
    ----------
    weight : float
        The share of the difference that is added, often called F.
    crossover : float
        The chance that a coordinate is taken, often called CR. One always is.
    """

    weight: float = 0.5
    crossover: float = 0.9

    def ask(self, run: Run) -> Floats:
        """Make a trial point for each member."""
        size, width = run.points.shape
        a, b, c = run.points[run.others(3)]
        taken = run.rng.random((size, width)) < self.crossover
        taken[np.arange(size), run.rng.integers(width, size=size)] = True
        return np.where(taken, a + self.weight * (b - c), run.points)
