"""The two second-order loops: Newton's for coefficients, and Levenberg-Marquardt for terms."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.learning.ridge import solve_symmetric

NEWTON_STEPS = 30
# Each loop has converged when a step gains less than this share of the objective.
_NEWTON_TOLERANCE, _MARQUARDT_TOLERANCE = 1e-4, 1e-5
# Where a class looks certain the Hessian is nearly 0, and a step can be vastly too long.
_HALVINGS = 30
_MOST_DAMPING = 1e8


class Scored(Protocol):
    """A candidate solution."""

    @property
    def objective(self) -> float:
        """Its loss plus any penalties."""


Point = TypeVar("Point", bound=Scored)


def newton(
    objective: Callable[[Floats], float],
    propose: Callable[[Floats], Floats],
    start: Floats,
    steps: int = NEWTON_STEPS,
) -> Floats:
    """Minimise a convex objective, where ``propose(x)`` is the end of Newton's step from x.

    A step that does not help is halved until it does.
    """
    current, value = start, objective(start)
    for _ in range(steps):
        proposal = propose(current)
        for _ in range(_HALVINGS):
            if (gain := value - objective(proposal)) >= 0:
                break
            proposal = (current + proposal) / 2
        else:
            break
        if gain <= _NEWTON_TOLERANCE * abs(value):
            return proposal
        current, value = proposal, value - gain
    return current


def levenberg_marquardt(
    point: Point,
    linearise: Callable[[Point], tuple[Floats, Floats]],
    moved: Callable[[Point, Floats], Point],
    damping: float = 1.0,
) -> Iterator[Point]:
    """Yield the start and then ever better points, by damped Gauss-Newton steps, until converged.

    `linearise` gives the objective's Gauss-Newton Hessian and its gradient at a point, and `moved`
    the point that a step leads to. The caller may stop sooner, by leaving the loop.
    """
    yield point
    while True:
        hessian, gradient = linearise(point)
        # Half Marquardt's scaling, half Levenberg's: a parameter that barely matters must not leap.
        scale = np.diag(hessian.diagonal() + hessian.diagonal().mean())
        gain = 0.0
        while not gain > 0:
            if damping > _MOST_DAMPING or not scale.any():
                return
            trial = moved(point, -solve_symmetric(hessian + damping * scale, gradient))
            gain = point.objective - trial.objective
            damping *= 1 / 3 if gain > 0 else 4
        yield (point := trial)
        if gain <= _MARQUARDT_TOLERANCE * point.objective:
            return
