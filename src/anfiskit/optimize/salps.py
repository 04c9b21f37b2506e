"""The Salp Swarm Algorithm."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class SSA(Optimizer):
    """Salp Swarm (Mirjalili et al. 2017), following its authors' code.

    The first half of the chain leads: x = best ± 2 exp(-(4 t/T)²) (span U + lower). Each of the
    rest moves halfway to the salp before it, which has already moved. Every move is kept. As in
    the original, the leaders' step depends on where the box lies, not only on its size.
    """

    def ask(self, run: Run) -> Floats:
        """Move the leaders, and the chain after them."""
        chain, leaders = run.points.copy(), run.population // 2
        chain[:leaders] = leading_moves(run, leaders)
        for salp in range(leaders, run.population):
            chain[salp] = (chain[salp] + chain[salp - 1]) / 2
        return chain

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Keep every move."""
        run.points, run.scores = points, scores


def leading_moves(run: Run, count: int) -> Floats:
    """Scatter points round the best one, ever more closely as the run goes on."""
    reach: float = 2 * np.exp(-((4 * run.elapsed) ** 2))
    signed = np.where(run.rng.random((count, len(run.span))) < 0.5, reach, -reach)
    moved: Floats = run.best + signed * run.uniform(count)
    return moved
