"""The Reptile Search Algorithm, as its authors coded it and as they printed it."""

from dataclasses import dataclass

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.optimize.base import Optimizer, Run

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(kw_only=True)
class RSA(Optimizer):
    """Reptile Search (Abualigah et al. 2022), following its authors' MATLAB code.

    Each quarter of the run has its own move. With B the best point, x a member, r a random
    member, U uniform on [0, 1] and k one of -1, 0 and 1, coordinate by coordinate:

    1. high walk: B - B P beta - R U
    2. belly walk: B r E U
    3. coordination: B P U
    4. cooperation: B - B P eps - R U

    where P = alpha + (x - mean(x)) / (B span + eps), R = B - r / (B + eps) and E = 2 k (1 - t/T).
    The first member stays put, and the others move only if that is no worse. The authors refresh
    B after each member; we do so after each generation, so that one call scores them all.

    These moves pull towards the origin: where the optimum lies elsewhere, RSA can lose to random
    sampling.
    """

    alpha: float = 0.1
    beta: float = 0.005

    def ask(self, run: Run) -> Floats:
        """Make this quarter's move with every member but the first."""
        return self._move(run, run.points[1:], quarter=int(4 * run.elapsed))

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Keep the moves that are no worse."""
        run.keep_improved(points, scores, members=slice(1, None))

    def _move(self, run: Run, members: Floats, quarter: int) -> Floats:
        best: Floats = run.best
        chance: Floats = run.rng.random(members.shape)
        if quarter == 1:
            sense = 2 * int(run.rng.integers(-1, 2)) * self._fading(run)
            return sense * best * _random_members(run, len(members)) * chance
        centred = members - members.sum(axis=1, keepdims=True) / len(best)
        hunting: Floats = best * self.alpha + centred * (best / (best * run.span + EPSILON))
        if quarter == 2:
            return hunting * chance
        reduction = self._reduction(best, _random_members(run, len(members))) * chance
        if quarter == 0:
            return self._high_walk(best, hunting) - reduction
        return best - hunting * EPSILON - reduction

    def _high_walk(self, best: Floats, hunting: Floats) -> Floats:
        return best - hunting * self.beta

    def _reduction(self, best: Floats, others: Floats) -> Floats:
        return best - others / (best + EPSILON)

    def _fading(self, run: Run) -> float:
        return 1 - run.elapsed


@dataclass(kw_only=True)
class PrintedRSA(RSA):
    """Reptile Search by the equations as published, which differ from its authors' code.

    In the notation of `RSA`: the high walk is B (-B P) beta - R U, R = (B - r) / (B + eps) and
    E = 2 k (1 - 1/T). Every member moves, for better or worse. The pull towards the origin is
    stronger still.
    """

    beta: float = 0.1

    def ask(self, run: Run) -> Floats:
        """Make this quarter's move with every member."""
        return self._move(run, run.points, quarter=int(np.ceil(4 * run.elapsed)) - 1)

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Keep every move."""
        run.points, run.scores = points, scores

    def _high_walk(self, best: Floats, hunting: Floats) -> Floats:
        return -best * self.beta * hunting

    def _reduction(self, best: Floats, others: Floats) -> Floats:
        return (best - others) / (best + EPSILON)

    def _fading(self, run: Run) -> float:
        generations = max(1.0, run.max_evals / run.population - 1)
        return 1 - 1 / generations


def _random_members(run: Run, count: int) -> Floats:
    """Make points whose every coordinate comes from its own random member."""
    size, width = run.points.shape
    # Scaling uniform draws takes half the time of Generator.integers at these sizes.
    donors = (size * run.rng.random((count, width))).astype(np.intp)
    mixed: Floats = run.points.take(donors * width + np.arange(width))
    return mixed
