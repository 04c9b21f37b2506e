"""The Flower Pollination Algorithm."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run

# Mantegna's method: u / |v|^(1 / exponent) has Lévy tails when v is standard normal and u has
# this standard deviation.
LEVY_EXPONENT = 1.5
LEVY_DEVIATION = 0.6965745


@dataclass(kw_only=True)
class FPA(Optimizer):
    """Flower pollination (Yang 2012), following its author's code.

    A global move is x + L (x - best), with L a Lévy step for each coordinate. A local move adds a
    random share of the difference between two other flowers to the flower's last trial point.
    Moves that are no worse are kept. The best point is refreshed after each generation, not
    after each flower.

    Parameters
    ----------
    local : float
        The chance of a local move.
    """

    local: float = 0.8

    def start(self, run: Run) -> None:
        """Take the first population as the last trial."""
        self._trials = run.points.copy()

    def ask(self, run: Run) -> Floats:
        """Pollinate each flower, locally or globally."""
        is_local = run.rng.random((run.population, 1)) < self.local
        return np.where(is_local, self._trials + local_steps(run), global_moves(run))

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Keep the moves that are no worse."""
        self._trials = points
        run.keep_improved(points, scores)


def global_moves(run: Run) -> Floats:
    """Take a Lévy flight from each member, in proportion to its distance from the best."""
    u, v = run.rng.standard_normal((2, *run.points.shape))
    flights = 0.01 * LEVY_DEVIATION * u / np.abs(v) ** (1 / LEVY_EXPONENT)
    moved: Floats = run.points + flights * (run.points - run.best)
    return moved


def local_steps(run: Run) -> Floats:
    """Give each member a random share of the difference between two others."""
    first, second = run.points[run.others(2)]
    steps: Floats = run.rng.random((run.population, 1)) * (first - second)
    return steps
