"""Flower pollination with salp moves."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run
from anfiskit.optimize.flowers import global_moves, local_steps
from anfiskit.optimize.salps import leading_moves


@dataclass(kw_only=True)
class FPASSA(Optimizer):
    """Flower pollination improved with Salp Swarm (Al-qaness et al. 2020): a reconstruction.

    We could not confirm the scheme against its authors' code. Here a member makes the global move
    of `FPA` or else, by the toss of a coin, its local move or the move of a leading salp in `SSA`.
    Moves that are no worse are kept.

    Parameters
    ----------
    local : float
        The chance of a local or salp move.
    """

    local: float = 0.2

    def ask(self, run: Run) -> Floats:
        """Make one of the three moves with each member."""
        draw = run.rng.random((run.population, 1))
        salps, flowers = leading_moves(run, run.population), run.points + local_steps(run)
        nearby = np.where(draw < self.local / 2, salps, flowers)
        return np.where(draw < self.local, nearby, global_moves(run))
