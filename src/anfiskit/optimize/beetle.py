"""Beetle Antennae Search."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run

# The original shrinks its lengths by 0.95 in each of 100 iterations. We spread the same shrinkage
# over the budget, or the beetle would stand still for most of a long run.
SHRINKAGE = 0.95**100


@dataclass(kw_only=True)
class BAS(Optimizer):
    """Beetle Antennae Search (Jiang and Li 2017), with its lengths scaled to the box and budget.

    One beetle, starting from the best of the first population, faces a random way, scores the
    tips of its two antennae, and steps towards the better. Its own position is scored as well.

    Parameters
    ----------
    step, antenna : float
        The first lengths, as shares of the box.
    """

    step: float = 0.3
    antenna: float = 0.3

    def start(self, run: Run) -> None:
        """Place the beetle."""
        self._beetles = run.best[None].copy()

    def ask(self, run: Run) -> Floats:
        """Propose each beetle's position, and the tips of its antennae."""
        heading = run.rng.uniform(-1, 1, self._beetles.shape)
        heading /= np.sqrt((heading * heading).sum(axis=1, keepdims=True))
        self._heading = heading * (run.span * SHRINKAGE**run.elapsed)
        reach = self.antenna * self._heading
        return np.concatenate([self._beetles, self._beetles + reach, self._beetles - reach])

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Step towards the better antenna."""
        _, ahead, behind = scores.reshape(3, -1, 1)
        way = (ahead < behind).astype(np.float64) - (behind < ahead)
        self._beetles = run.clip(self._beetles + self.step * way * self._heading)
