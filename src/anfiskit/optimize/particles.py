"""Particle swarm optimisation."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run


@dataclass(kw_only=True)
class PSO(Optimizer):
    """Particle swarm (Kennedy and Eberhart 1995), set as in Yarpiz's much-copied ANFIS trainer.

    v <- w v + cognitive U (own best - x) + social U (best - x), then x <- x + v, with U uniform on
    [0, 1] for each coordinate. A particle bounces off the bounds.

    Parameters
    ----------
    inertia, damping : float
        The first w, and its factor for each generation.
    cognitive, social : float
        The pull of a particle's own best point, and of the swarm's.
    max_speed : float
        The longest step, as a share of the box.
    """

    inertia: float = 1.0
    damping: float = 0.99
    cognitive: float = 1.0
    social: float = 2.0
    max_speed: float = 0.1

    def start(self, run: Run) -> None:
        """Start at rest. From here on, `run.points` holds each particle's own best."""
        self._positions = run.points.copy()
        self._velocities = np.zeros_like(run.points)
        self._inertia = self.inertia
        self._fastest = np.tile(self.max_speed * run.span, (run.population, 1))
        self._fastest_back = -self._fastest

    def ask(self, run: Run) -> Floats:
        """Accelerate and move every particle."""
        positions, velocities = self._positions, self._velocities
        own, shared = run.rng.random((2, *positions.shape))
        velocities *= self._inertia
        own *= run.points - positions
        shared *= run.best - positions
        velocities += self.cognitive * own + self.social * shared
        np.minimum(velocities, self._fastest, out=velocities)
        np.maximum(velocities, self._fastest_back, out=velocities)
        self._inertia *= self.damping
        positions += velocities
        return positions

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Turn back the particles that hit a bound, and note new own bests."""
        np.negative(self._velocities, out=self._velocities, where=points != self._positions)
        self._positions = points
        run.keep_improved(points, scores)
