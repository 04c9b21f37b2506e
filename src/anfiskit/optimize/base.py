"""What an optimiser is, and what it sees of a run."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Protocol

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError


class Run:
    """The state of one search, shared by the driver, the optimiser and a callback.

    Attributes
    ----------
    points, scores : ndarray of shape (population, n_coordinates) and (population,)
        The population. The driver draws and scores the first; after that it is the optimiser's.
    lower, upper, span : ndarray of shape (n_coordinates,)
        The box that is searched, and its size.
    best, best_score : ndarray of shape (n_coordinates,) and float
        The best point so far.
    nfev, max_evals : int
        Evaluations made, and allowed.
    rng : numpy.random.Generator
        The only source of chance that an optimiser may use.
    """

    def __init__(
        self, lower: Floats, upper: Floats, population: int, max_evals: int, seed: int | None
    ) -> None:
        self.lower, self.upper, self.span = lower, upper, upper - lower
        self.population, self.max_evals, self.nfev = population, max_evals, 0
        self.rng = np.random.default_rng(seed)
        self.points = self.uniform(population)
        self.scores = np.full(population, np.inf)
        self.best, self.best_score = self.points[0].copy(), np.inf

    @property
    def elapsed(self) -> float:
        """The papers' t / T for the coming generation, as a share of the budget, in (0, 1]."""
        return min(1.0, self.nfev / max(1, self.max_evals - self.population))

    def uniform(self, count: int) -> Floats:
        """Draw points evenly from the box."""
        return self.lower + self.span * self.rng.random((count, len(self.span)))

    def clip(self, points: Floats) -> Floats:
        """Bring points inside the box. A NaN coordinate lands on a bound."""
        inside: Floats = np.fmax(np.fmin(points, self.upper), self.lower)
        return inside

    def others(self, count: int) -> Ints:
        """Pick distinct partners for each member, never itself: shape (count, population)."""
        size = self.population
        if size <= count:
            raise InputError(f"This optimiser needs a population of at least {count + 1}.")
        # Seat the members in a ring at random. Each takes those a few random places further on.
        ring = self.rng.permutation(size)
        places = 1 + self.rng.permutation(size - 1)[:count, None]
        partners: Ints = ring[(ring.argsort() + places) % size]
        return partners

    def keep_improved(self, points: Floats, scores: Floats, members: slice = slice(None)) -> None:
        """Move each member to its new point, unless that is worse."""
        held = self.scores[members]
        np.copyto(self.points[members], points, where=(scores <= held)[:, None])
        np.minimum(held, scores, out=held)


class AskTell(Protocol):
    """All that `minimize` needs of an optimiser. A `start(run)` method is optional."""

    def ask(self, run: Run, /) -> Floats:
        """Propose any number of points, one to a row. The driver clips them to the box."""

    def tell(self, run: Run, points: Floats, scores: Floats, /) -> None:
        """Learn the scores of the clipped points. Lower is better, and none is NaN."""


@dataclass
class Optimizer:
    """The base of the built-in optimisers, whose dataclass fields are their settings.

    Every run works on its own copy, so state may be kept on `self`.
    """

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not field.default and not (
                isinstance(value, Real) and 0 <= float(value) < np.inf
            ):
                setting = f"{type(self).__name__}'s {field.name}"
                raise InputError(f"{setting} must be a number, zero or more, not {value!r}.")

    def start(self, run: Run) -> None:
        """Prepare, once the first population has been scored."""

    def ask(self, run: Run) -> Floats:
        """Propose points, one to a row."""
        raise NotImplementedError

    def tell(self, run: Run, points: Floats, scores: Floats) -> None:
        """Move each member to its new point, unless that is worse."""
        run.keep_improved(points, scores)
