"""One run of a solver: what it works on, its record, and when it should stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from anfiskit.arrays import Floats
from anfiskit.learning.consequents import Consequents
from anfiskit.learning.parameterization import PremiseParameterization
from anfiskit.learning.ridge import Penalty

# Told of each iteration: its number, the most that there may be, and its line of the history.
Watcher = Callable[[int, int, dict[str, float]], None]


@dataclass
class Training:
    """Solvers propose systems. This keeps their errors and the best one, and calls a halt.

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
    max_iter: int
    goal: float = 0.0
    patience: float = math.inf
    watch: Watcher | None = None
    history: dict[str, list[float]] = field(default_factory=dict)
    n_iter: int = 0
    _least: float = math.inf
    _best_iter: int = 0

    def record(
        self, parameters: Floats, coefficients: Floats, loss: float, evaluations: int
    ) -> bool:
        """Note an iteration's system and its loss on the training rows. Return True to stop."""
        problem = self.consequents.problem
        entry = {"train": problem.error(loss, problem.rows), "evaluations": evaluations}
        if (held := problem.validation) is not None:
            held_loss = self.consequents.network.loss(held, parameters, coefficients)
            entry["validation"] = problem.error(held_loss, held)
        for name, value in entry.items():
            self.history.setdefault(name, []).append(value)
        self.n_iter += 1
        if (error := entry.get("validation", entry["train"])) < self._least:
            self._least, self._best_iter = error, self.n_iter
            self.parameters, self.coefficients = parameters, coefficients
        if self.watch:
            self.watch(self.n_iter, self.max_iter, entry)
        stalled = self.n_iter - self._best_iter >= self.patience
        return self.n_iter >= self.max_iter or entry["train"] <= self.goal or stalled

    def solve(self, parameters: Floats, start: Floats) -> Floats:
        """Return the best coefficients for premises that are near those of `start`."""
        return self.consequents.solve(parameters, self.penalty, start, steps=3)

    def cost(self, offsets: Floats, coefficients: Floats) -> float:
        """Return what the penalties on premises and consequents add to the loss."""
        return float(self.premises.cost(offsets)) + self.consequents.cost(
            coefficients, self.penalty
        )
