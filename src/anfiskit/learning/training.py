"""One run of a solver: what it works on, its record, and when it should stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.problem import Problem
from anfiskit.learning.ridge import Penalty

# Told of each iteration: its number, the most that there may be, and its line of the history.
Watcher = Callable[[int, int, dict[str, float]], None]


@dataclass
class History:
    """The errors of each iteration, as people read them. There may be `most` iterations."""

    most: int
    watch: Watcher | None = None
    lines: dict[str, list[float]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines.get("train", ()))

    def add(
        self, problem: Problem, loss: float, held_loss: float, evaluations: float
    ) -> dict[str, float]:
        """Note the summed losses on a problem's rows and on any validation rows."""
        entry = {"train": problem.error(loss, problem.rows), "evaluations": evaluations}
        if problem.validation is not None:
            entry["validation"] = problem.error(held_loss, problem.validation)
        for name, value in entry.items():
            self.lines.setdefault(name, []).append(value)
        if self.watch:
            self.watch(len(self), self.most, entry)
        return entry


@dataclass
class Training:
    """Solvers propose systems. This keeps their errors and the best one, and says when to stop.

    The best system is that with the least error on the problem's validation rows or, if it has
    none, on the training rows.

    Attributes
    ----------
    parameters, coefficients : array
        The best so far, and at first the start.
    goal : float
        Training stops at this error.
    patience : float
        Training stops after this many iterations without a better system.
    """

    consequents: Consequents
    premises: PremiseParameterization
    penalty: Penalty
    parameters: Floats
    coefficients: Floats
    history: History
    goal: float = 0.0
    patience: float = math.inf
    _least: float = math.inf
    _best_iter: int = 0

    def record(
        self, parameters: Floats, coefficients: Floats, loss: float, evaluations: int
    ) -> bool:
        """Note an iteration's system and its loss on the training rows. Return True to stop."""
        problem, held_loss = self.consequents.problem, math.nan
        if problem.validation is not None:
            held_loss = self.consequents.network.loss(problem.validation, parameters, coefficients)
        entry = self.history.add(problem, loss, held_loss, evaluations)
        n_iter = len(self.history)
        if (error := entry.get("validation", entry["train"])) < self._least:
            self._least, self._best_iter = error, n_iter
            self.parameters, self.coefficients = parameters, coefficients
        stalled = n_iter - self._best_iter >= self.patience
        return n_iter >= self.history.most or entry["train"] <= self.goal or stalled

    def cost(self, offsets: Floats, coefficients: Floats) -> float:
        """Return what the penalties on premises and consequents add to the loss."""
        return float(self.premises.cost(offsets)) + self.consequents.cost(
            coefficients, self.penalty
        )
